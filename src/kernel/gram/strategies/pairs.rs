//! One pair at a time, by the definition.
//!
//! **Idea.** K(x, y) is the total weight of the paths of x ∘ T ∘ y (Cortes, Haffner and Mohri,
//! "Rational kernels: theory and algorithms", 2004). The [`Evaluator`] sums them in the kernel's
//! own arithmetic, and only the result is rounded to `f64`.
//!
//! **Fits** any kernel and any operands, in any semiring. It also serves for a whole matrix whose
//! terms `f64` cannot hold, and then does the normalizing too. There the evaluator may have shortcuts.
//!
//! **Costs** O(states × |x| |y|) for a pair, with a large constant.

use rayon::prelude::*;

use crate::base::{Failure, Result};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::data::Data;
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::frame::Frame;
use crate::kernel::gram::options::{Options, Strategy, TinyEntries};
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::range::narrowed;
use crate::kernel::{Evaluator, Kernel};
use crate::weight::{Real, Weight, Wide};

/// The nanoseconds for one state at one pair of positions.
const COMPOSITION_COST: f64 = 15.0;
/// The number of states that skip the ends of the two strings.
const SKIPPING_STATES: usize = 4;
/// The number of states that is assumed for a term without a frame.
const UNKNOWN_STATES: usize = 1_000;

/// Returns the plan for any term. Its frame, if it has one, tells its size.
pub fn offer(kernel: Kernel<Real>, frame: Option<&Frame>, corpus: &Corpus) -> Plan {
    let states = frame.map_or(UNKNOWN_STATES, |frame| frame.core.state_count() + SKIPPING_STATES);
    let pairing = COMPOSITION_COST * states as f64 * corpus.share() * corpus.data.cells() as f64;
    let build: Build = Box::new(move |corpus| {
        let evaluator = Evaluator::new(&kernel, corpus.data.operands.clone(), 0)?;
        Ok(Box::new(Pairs { evaluator, scales: None, checked: Checked::None }))
    });
    let how = "three-way composition, one pair at a time";
    Plan::new(Strategy::Pairs, how, Cost::of_pairing(pairing), corpus, build)
}

/// Returns a rough cost for so many pairs of positions, under a kernel that was not analysed.
pub fn unplanned_cost(cells: usize) -> Cost {
    Cost::of_pairing(SKIPPING_STATES as f64 * COMPOSITION_COST * cells as f64)
}

/// The engine of this strategy.
pub struct Pairs<W> {
    /// The kernel and the operands.
    evaluator: Evaluator<W>,
    /// The factor 1/√K(x, x) of each operand, if this engine normalizes.
    scales: Option<Vec<Wide>>,
    /// The entries that must fit `f64` with all their digits.
    checked: Checked,
}

/// The entries for which underflow is an error.
#[derive(Clone, Copy)]
enum Checked {
    /// None are checked, as for one term of a sum.
    None,
    /// Only K(x, x) is checked.
    Diagonal,
    /// Every entry is checked.
    All,
}

impl<W: Weight> Pairs<W> {
    /// Returns the engine for a whole matrix, which normalizes and checks as the options say.
    pub fn for_matrix(evaluator: Evaluator<W>, data: &Data<W>, options: Options) -> Result<Self> {
        let checked = match options.tiny_entries {
            // Beside a diagonal of ones, what `f64` cannot hold is as good as zero.
            TinyEntries::Refused if !options.normalize => Checked::All,
            TinyEntries::Refused | TinyEntries::Negligible => Checked::Diagonal,
        };
        let mut pairs = Self { evaluator, scales: None, checked };
        if options.normalize {
            pairs.scales =
                Some(scales(data.operands.len(), &|at| number(&pairs.evaluator.value(at, at)?))?);
        }
        Ok(pairs)
    }

    /// Returns the operands whose K(x, x) is zero, if this engine normalizes.
    pub fn null_operands(&self) -> Vec<usize> {
        let scales = self.scales.as_deref().unwrap_or_default();
        (0..scales.len()).filter(|&at| scales[at].is_zero()).collect()
    }

    /// Returns an entry of the matrix, given the kernel's value.
    #[inline]
    fn entry(&self, row: usize, column: usize, value: &W) -> Result<f64> {
        let value = match self.scales.as_ref().map(|scales| scales[row] * scales[column]) {
            Some(scale) if scale.is_zero() => Wide::ZERO,
            Some(scale) => number(value)? * scale,
            None => number(value)?,
        };
        let is_checked = match self.checked {
            Checked::None => false,
            Checked::Diagonal => row == column,
            Checked::All => true,
        };
        if is_checked { narrowed(value) } else { Ok(value.to_f64()) }
    }
}

/// Returns the number that a weight is written as.
#[inline]
fn number<W: Weight>(weight: &W) -> Result<Wide> {
    Ok(weight.to_number().checked()?.to_wide())
}

/// Returns 1/√K(x, x) for each of `count` operands, or zero where K(x, x) is zero or infinite.
fn scales(count: usize, own_value: &(dyn Fn(usize) -> Result<Wide> + Sync)) -> Result<Vec<Wide>> {
    let scale = |operand| {
        let own = own_value(operand)?;
        if own.is_negative() {
            return Err(Failure::NegativeNorm);
        }
        Ok(if own.is_zero() || !own.is_finite() { Wide::ZERO } else { own.powf(-0.5) })
    };
    (0..count).into_par_iter().map(scale).collect()
}

impl<W: Weight> Engine for Pairs<W> {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let rows: Vec<usize> = block.rows.clone().collect();
        let columns: Vec<usize> = block.columns.clone().collect();
        let values = self.evaluator.block(&rows, &columns)?;
        for (&row, values) in rows.iter().zip(values.chunks(columns.len().max(1))) {
            for ((sum, &column), value) in block.row(row).iter_mut().zip(&columns).zip(values) {
                *sum += scale * self.entry(row, column, value)?;
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}
