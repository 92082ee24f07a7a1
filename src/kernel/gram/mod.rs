//! Gram matrices in `f64`: a planner that reads the kernel's structure, the strategies that it
//! chooses from, and a driver that computes strips of rows in parallel and hands them on in order.

mod aligned;
mod combine;
mod corpus;
mod driver;
mod explicit;
mod frame;
mod long;
mod panel;
mod plan;
mod product;
mod program;
mod slide;
mod smoothed;
mod spectra;
mod steps;
mod strategy;
mod sweep;
mod underflow;
mod windows;

use std::any::Any;
use std::ops::Range;

pub use long::Piece;
pub use strategy::{Explanation, Strategy};
pub(super) use windows::{Role, Window};

use super::factors::terms;
use super::{Evaluator, Kernel, KernelShape, Operand};
use crate::base::{Failure, Result, limits};
use crate::weight::{Real, Weight, Wide};
use combine::{Checked, Pairs};
use corpus::Corpus;
use plan::Plan;
use underflow::{Loss, Recheck};

/// What to compute, beyond the kernel and the data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Divide K(x, y) by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// Use this strategy for each term that it applies to, whatever it costs. It must apply to some
    /// term.
    pub strategy: Option<Strategy>,
    /// Rows will be asked for one at a time, so that what is loaded for the columns serves only
    /// once.
    pub single_rows: bool,
    /// What to do about entries that are too small for `f64`.
    pub tiny_entries: TinyEntries,
}

/// What becomes of an entry that is not zero, but too small for `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TinyEntries {
    /// It is an error, since someone will read the entry.
    #[default]
    Refused,
    /// It becomes zero, since it is only added to larger ones. A square matrix's diagonal must
    /// still fit.
    Negligible,
}

impl Options {
    /// Refuses a strategy that is asked for, where values are computed one pair at a time.
    pub fn allow_pairs(self) -> Result<()> {
        match self.strategy {
            None | Some(Strategy::Pairs) => Ok(()),
            Some(other) => Err(Failure::UnfitStrategy(other.name())),
        }
    }
}

/// The operands of a matrix: its columns, then its rows unless they are the columns.
pub struct Data<W> {
    operands: Vec<Operand<W>>,
    column_count: usize,
    rows: Range<usize>,
}

impl<W: Weight> Data<W> {
    pub fn new(mut rows: Vec<Operand<W>>, columns: Option<Vec<Operand<W>>>) -> Self {
        let Some(mut operands) = columns else {
            return Self { column_count: rows.len(), rows: 0..rows.len(), operands: rows };
        };
        let column_count = operands.len();
        operands.append(&mut rows);
        Self { column_count, rows: column_count..operands.len(), operands }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.column_count)
    }

    /// Where the rows are among the operands.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    pub fn operands(&self) -> &[Operand<W>] {
        &self.operands
    }

    fn is_square(&self) -> bool {
        self.rows == (0..self.column_count)
    }

    /// Pairs of a position in a row and one in a column.
    fn cells(&self) -> usize {
        let size = |range: Range<usize>| Operand::positions(&self.operands[range]);
        size(self.rows.clone()).saturating_mul(size(0..self.column_count))
    }
}

/// Part of the matrix, to be added to.
struct Block<'a> {
    rows: Range<usize>,
    columns: Range<usize>,
    values: &'a mut [f64],
    /// From one row of `values` to the next.
    stride: usize,
}

impl Block<'_> {
    #[inline(always)]
    fn row(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[(row - self.rows.start) * self.stride..][..self.columns.len()]
    }
}

/// A strategy made ready for the data. An entry's bits never depend on the block that it is
/// computed in.
trait Engine: Send + Sync {
    /// Adds `scale` times the kernel's values. It may leave them unfinished if work is to stop.
    fn add(&self, scale: f64, block: &mut Block) -> Result<()>;
    /// K(x, x) for each of the `count` operands, rows and columns alike.
    fn diagonal(&self, count: usize) -> Result<Vec<f64>>;
}

pub struct Gram {
    engine: Box<dyn Engine>,
    rows: Range<usize>,
    column_count: usize,
    /// Whether the lower triangle is better copied from the upper than computed.
    mirrored: bool,
    /// Nanoseconds for one row, roughly.
    row_cost: f64,
    /// 1/√K(x, x) for each operand, if values are still to be normalized.
    scales: Option<Vec<f64>>,
    /// The second opinion on tiny entries, if some may have underflowed.
    recheck: Option<Recheck>,
    unit_diagonal: bool,
    /// Whether values are costs, so that infinity is the semiring's zero and no overflow.
    has_costs: bool,
    /// The operands, columns first, whose K(x, x) is zero. Known only when normalizing.
    pub null_operands: Vec<usize>,
}

/// Magnitudes whose products and square roots are safe in `f64`.
const SAFE: Range<f64> = 1e-280..1e280;

impl Gram {
    /// The strategies that [`Self::new`] would choose, and their estimated cost.
    pub fn explain<W: Weight>(
        kernel: &Kernel<W>,
        data: &Data<W>,
        options: Options,
    ) -> Result<Explanation> {
        Ok(match floating(kernel, data) {
            Some((kernel, data)) => {
                checked_plan(kernel, &Corpus::new(data, kernel.is_symmetric(), options))?
                    .explanation
            }
            None => {
                options.allow_pairs()?;
                Explanation::general(
                    data.cells(),
                    &format!("in {}, through features where they are few", W::SEMIRING),
                )
            }
        })
    }

    /// Like [`Self::explain`], for random operands, which it describes.
    pub fn explain_made_up<W: Weight>(kernel: &Kernel<W>) -> Result<String> {
        let (operands, what) = kernel.made_up_operands();
        Ok(format!(
            "for {what}\n{}",
            Self::explain(kernel, &Data::new(operands, None), Options::default())?
        ))
    }

    pub fn new<W: Weight>(kernel: &Kernel<W>, data: &Data<W>, options: Options) -> Result<Self> {
        let has_costs = !W::zero().to_number().is_finite();
        if has_costs && options.normalize {
            return Err(Failure::CostNorm(W::SEMIRING.to_string()));
        }
        let symmetric = kernel.is_symmetric();
        let mirrored = symmetric && data.is_square();
        let gram = |engine, cost: f64, mirrored| Self {
            engine,
            rows: data.rows.clone(),
            column_count: data.column_count,
            mirrored,
            row_cost: cost / data.rows.len().max(1) as f64,
            scales: None,
            recheck: None,
            unit_diagonal: options.normalize && data.is_square(),
            has_costs,
            null_operands: Vec::new(),
        };
        if let Some((kernel, data)) = floating(kernel, data) {
            let corpus = Corpus::new(data, symmetric, options);
            let plan = checked_plan(kernel, &corpus)?;
            let cheap = plan.is_order_free
                && plan.explanation.pairing < corpus.pairs() * driver::MIRROR_COST;
            let mut gram =
                gram((plan.build)(&corpus)?, plan.explanation.pairing, mirrored && !cheap);
            if !options.normalize || gram.prepare_norms(kernel, data)? {
                gram.guard_against_underflow(kernel, data, options)?;
                return Ok(gram);
            }
        }
        options.allow_pairs()?;
        let mut pairs = Pairs::new(Evaluator::new(kernel, data.operands.clone(), data.cells())?);
        pairs.checked = match options.tiny_entries {
            TinyEntries::Refused => Checked::All,
            TinyEntries::Negligible => Checked::Diagonal,
        };
        let null_operands =
            if options.normalize { pairs.normalize(data.operands.len())? } else { Vec::new() };
        Ok(Self {
            null_operands,
            ..gram(Box::new(pairs), Explanation::general(data.cells(), "").pairing, mirrored)
        })
    }

    /// Prepares to check the entries that must not underflow, or checks them at once if they are
    /// few.
    fn guard_against_underflow(
        &mut self,
        kernel: &Kernel<Real>,
        data: &Data<Real>,
        options: Options,
    ) -> Result<()> {
        if options.tiny_entries == TinyEntries::Refused {
            self.recheck = Recheck::new(kernel, data, self.scales.as_deref())?;
        } else if data.is_square() && !options.normalize {
            let loss = Loss::of_kernel(kernel)?;
            let worst = data.operands.iter().map(|operand| loss.share(operand)).fold(0.0, f64::max);
            if Loss::may_underflow(worst, worst) {
                let diagonal = self.engine.diagonal(data.operands.len())?;
                let extreme = extreme_value(kernel, data, &diagonal)?;
                if let Some(value) = extreme {
                    return Err(if value.abs() < Wide::ONE {
                        Failure::Underflow
                    } else {
                        Failure::Overflow
                    });
                }
            }
        }
        Ok(())
    }

    /// Returns false if some K(x, x) is beyond the range of `f64`, so that only wider numbers can
    /// normalize.
    fn prepare_norms(&mut self, kernel: &Kernel<Real>, data: &Data<Real>) -> Result<bool> {
        let diagonal = self.engine.diagonal(data.operands.len())?;
        if extreme_value(kernel, data, &diagonal)?.is_some() {
            return Ok(false);
        }
        if diagonal.iter().any(|&value| SAFE.contains(&-value)) {
            return Err(Failure::NegativeNorm);
        }
        self.null_operands =
            (0..diagonal.len()).filter(|&at| !SAFE.contains(&diagonal[at])).collect();
        self.scales = Some(
            diagonal
                .iter()
                .map(|value| if SAFE.contains(value) { value.sqrt().recip() } else { 0.0 })
                .collect(),
        );
        Ok(true)
    }

    /// 1/√K(x, x) for each operand, or zero where K(x, x) is.
    pub fn scales(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        let mut scales = Vec::new();
        let mut others = Vec::new();
        for operand in operands {
            let scale = kernel.scale_of_long(operand)?;
            if scale.is_none() {
                others.push(operand.clone());
            }
            scales.push(scale);
        }
        let mut planned = Vec::new();
        if !others.is_empty() {
            // The planner only counts pairs, and a diagonal costs about as much as this many
            // columns.
            let columns = others[..others.len().min(64)].to_vec();
            let options = Options {
                normalize: true,
                tiny_entries: TinyEntries::Negligible,
                ..Options::default()
            };
            let gram = Self::new(kernel, &Data::new(others, Some(columns)), options)?;
            planned = gram.scales.ok_or(Failure::Overflow)?.split_off(gram.rows.start);
        }
        let mut planned = planned.into_iter();
        Ok(scales.into_iter().filter_map(|scale| scale.or_else(|| planned.next())).collect())
    }

    /// Of a square matrix.
    pub fn diagonal(&self) -> Result<Vec<f64>> {
        if !self.unit_diagonal {
            return self.engine.diagonal(self.column_count);
        }
        let mut ones = vec![1.0; self.column_count];
        self.null_operands.iter().for_each(|&at| ones[at] = 0.0);
        Ok(ones)
    }

    /// Whether K(x, x) is zero for every row.
    pub fn is_null(&self) -> bool {
        self.engine
            .diagonal(self.rows.end)
            .is_ok_and(|diagonal| diagonal[self.rows.clone()].iter().all(|&value| value == 0.0))
    }
}

/// Plans a matrix, and fails if the strategy that was asked for has no part in it.
fn checked_plan(kernel: &Kernel<Real>, corpus: &Corpus) -> Result<Plan> {
    let plan = plan::plan(kernel, corpus)?;
    if !plan.is_forced {
        corpus.options.allow_pairs()?;
    }
    Ok(plan)
}

/// Gives the first K(x, x) that is not zero, among those that a strategy did not find to be safe in
/// `f64`.
fn extreme_value(
    kernel: &Kernel<Real>,
    data: &Data<Real>,
    diagonal: &[f64],
) -> Result<Option<Wide>> {
    use rayon::prelude::*;
    // A strategy that was told to stop leaves its values unfinished.
    limits::proceed()?;
    let doubtful = (0..diagonal.len()).filter(|&at| !SAFE.contains(&diagonal[at].abs()));
    let doubtful: Vec<_> = doubtful.map(|at| data.operands[at].clone()).collect();
    if doubtful.is_empty() {
        return Ok(None);
    }
    let count = doubtful.len();
    let cells = doubtful.iter().map(|operand| (operand.size() + 1).pow(2)).sum();
    let wide = Evaluator::new(kernel, doubtful, cells)?;
    let values = (0..count)
        .into_par_iter()
        .map(|at| Ok(wide.value(at, at)?.0))
        .collect::<Result<Vec<Wide>>>()?;
    Ok(values.into_iter().find(|value| !value.is_zero()))
}

/// The same kernel and data, if they are in floating `real` and the strategies' `f64` can hold
/// their terms.
fn floating<'a, W: Weight>(
    kernel: &'a Kernel<W>,
    data: &'a Data<W>,
) -> Option<(&'a Kernel<Real>, &'a Data<Real>)> {
    let kernel = (kernel as &dyn Any)
        .downcast_ref()
        .filter(|kernel| has_mild_coefficients(kernel, Wide::ONE));
    kernel.zip((data as &dyn Any).downcast_ref())
}

/// Terms are scaled after they are rounded to `f64`, so a huge coefficient would magnify what
/// underflow lost, and a tiny one be lost itself. `outer` is the product of the coefficients around
/// the kernel.
fn has_mild_coefficients(kernel: &Kernel<Real>, outer: Wide) -> bool {
    const MILD: Range<f64> = SAFE.start..1e50;
    let is_mild = |value: Wide| value.is_zero() || MILD.contains(&value.abs().to_f64());
    let fits = |coefficient: &Real| is_mild(coefficient.0) && is_mild(outer * coefficient.0);
    match kernel.shape() {
        KernelShape::Rational(machine) => {
            terms(machine).iter().all(|(coefficient, _)| fits(coefficient))
        }
        KernelShape::Sum(terms) => {
            terms.iter().all(|(c, term)| fits(c) && has_mild_coefficients(term, outer * c.0))
        }
        KernelShape::Hadamard(factors) => {
            factors.iter().all(|(factor, _)| has_mild_coefficients(factor, outer))
        }
        KernelShape::BothWays(kernel, _) => has_mild_coefficients(kernel, outer),
        KernelShape::SubsetTree(_) => true,
    }
}

impl<W: Weight> Kernel<W> {
    /// Gives the matrix, row by row, as weights. The strategies compute it where `f64` holds it.
    pub fn values(&self, data: &Data<W>) -> Result<Vec<W>> {
        use rayon::prelude::*;
        if let Some(values) = self.planned_matrix(data)? {
            return values.into_iter().map(|value| W::from_number(&value.into())).collect();
        }
        if data.is_square() {
            return Ok(self.matrix(data.operands.clone())?.concat());
        }
        let evaluator = Evaluator::new(self, data.operands.clone(), data.cells())?;
        let row = |row| (0..data.column_count).map(|column| evaluator.value(row, column)).collect();
        Ok(data.rows().into_par_iter().map(row).collect::<Result<Vec<Vec<W>>>>()?.concat())
    }

    /// Gives the matrix, row by row, by the planner's strategies. It gives `None` where the general
    /// evaluation should be used: this is not floating `real`, the job is too small to plan, or it
    /// exceeds `f64` or a strategy's limits.
    fn planned_matrix(&self, data: &Data<W>) -> Result<Option<Vec<f64>>> {
        const WORTH_PLANNING: usize = 50_000;
        let is_worthwhile =
            data.cells() >= WORTH_PLANNING && self.machines().iter().all(|m| m.has_composition());
        if !is_worthwhile || floating(self, data).is_none() {
            return Ok(None);
        }
        let mut values = Vec::new();
        let keep = |strip: &[f64], _: &()| {
            values.extend_from_slice(strip);
            Ok::<_, Failure>(())
        };
        let outcome = Gram::new(self, data, Options::default())
            .and_then(|gram| gram.stream(0..data.shape().0, |_, _, _: &mut ()| {}, keep));
        match outcome {
            Ok(()) => Ok(Some(values)),
            Err(Failure::Overflow | Failure::Underflow | Failure::TooLarge { .. }) => {
                limits::proceed().map(|()| None)
            }
            Err(error) => Err(error),
        }
    }
}
