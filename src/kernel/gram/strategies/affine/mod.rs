//! Alignments whose gaps have one weight to open and one to extend, in any floating semiring.
//!
//! **Idea.** A cell has three values, for the paths that end in a pair, a deletion and an insertion
//! (Gotoh, "An improved algorithm for matching biological sequences", 1982). The last two are
//! rescaled so that the next pair takes the plain sum of all three. A cell is then about ten
//! operations, which [`rows`] does in registers, with a vector lane for each column.
//!
//! **Fits** an [`Alignment`] whose tables of pairs are multiples of one another, and whose gaps do
//! not depend on the symbols. It is global, or else local and begins and ends with a pair. Products
//! must be of weights that are not negative.
//!
//! **Costs** O(|x| |y| / 8) for a pair, or / 32 in 16 bits.

mod rows;

use fearless_simd::dispatch;

use crate::base::vector_level;
use crate::kernel::gram::algebra::{Algebra, whole_scale};
use crate::kernel::gram::attempts::{Attempts, Program, Short, patience};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::edits::{Alignment, Edits};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::lanes::{Lanes, SMALL_LIMIT, SmallCosts};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, Sweep};
use crate::kernel::gram::steps::{Steps, uniform};
use crate::weight::Wide;
use rows::Rows;

/// The nanoseconds for one cell of a vector of pairs.
const CELL_COST: f64 = 2.2;
/// The most vectors in the weights of all symbols against a group of columns.
const MOST_VECTORS: usize = 4 << 20;
/// The greatest magnitude of a gap's, the start's or an end's cost in 16 bits. Two of them and twice
/// [`SMALL_LIMIT`] must not wrap around.
const LARGEST_SHORT: f64 = 300.0;

/// Offers to run the alignment as a term of a sum in `real`.
pub fn offer(steps: &Steps, corpus: &Corpus) -> Option<Plan> {
    Some(sweep(steps, corpus)?.into_plan(corpus))
}

/// Offers to run the core's three equations, if it is an alignment with affine gaps.
pub fn sweep(steps: &Steps, corpus: &Corpus) -> Option<Sweep> {
    if corpus.alphabet.len() * corpus.longest() > MOST_VECTORS {
        return None;
    }
    let affine = Affine::new(&Alignment::new(steps)?, steps.algebra, steps.skips)?;
    let reach = if affine.is_local() { "local" } else { "global" };
    let attempts = Attempts {
        algebra: steps.algebra,
        short: affine.short(),
        is_mild: affine.patience > 0,
        depth: 1,
        codes: corpus.codes.clone(),
        program: affine,
    };
    let pairing = CELL_COST * corpus.vector_cells(attempts.lane_count()) + 10.0 * corpus.pairs();
    Some(Sweep {
        strategy: Strategy::Affine,
        how: format!("a {reach} alignment with affine gaps"),
        cost: Cost::of_pairing(pairing),
        weigher: Box::new(attempts),
    })
}

/// The gaps in one of the strings.
#[derive(Clone, Copy)]
struct Gap {
    /// The weight of its first symbol, times the factor of the pair after it.
    opening: f64,
    /// The weight of each further symbol.
    extension: f64,
    /// Whether it can open straight after a gap in the other string, as it does after a pair.
    may_follow: bool,
    /// The weight of ending in it.
    end: f64,
}

/// The situation after one kind of gap.
struct Situation<'a> {
    /// The ways to go on.
    edits: &'a Edits,
    /// The weights of its pairs, as a multiple of those after a pair.
    factor: f64,
}

impl Gap {
    /// Finds the weights of a gap, if it is affine. `step` selects those of its kind of step.
    fn new(
        step: fn(&Edits) -> &[f64],
        after_pair: &Edits,
        own: &Situation,
        other: &Situation,
        algebra: Algebra,
    ) -> Option<Self> {
        let zero = algebra.zero();
        let first = uniform(step(after_pair))?;
        let extension = uniform(step(own.edits))?;
        let crossing = algebra.divide(uniform(step(other.edits))?, other.factor)?;
        if first == zero || extension == zero {
            return None;
        }
        if crossing != zero && !algebra.is_close(crossing, first) {
            return None;
        }
        Some(Self {
            opening: algebra.times(first, own.factor)?,
            extension,
            may_follow: crossing != zero,
            end: algebra.divide(own.edits.end, own.factor)?,
        })
    }
}

/// The part of the strings that is aligned.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Both strings are aligned whole, and the start counts as a pair.
    Global,
    /// Any parts are aligned, from one pair to another. Aligning nothing has this weight.
    Local { empty: f64 },
}

/// The program of this strategy.
struct Affine {
    /// The operations on its weights.
    algebra: Algebra,
    /// The part of the strings that is aligned.
    reach: Reach,
    /// The weight of each pair of codes, row by row.
    pairs: Vec<f64>,
    /// The number of codes.
    symbols: usize,
    /// The weight of starting.
    start: f64,
    /// The weight of ending after a pair.
    end: f64,
    /// The gaps that read x.
    deletion: Gap,
    /// The gaps that read y.
    insertion: Gap,
    /// The number of rows from one check of narrow products to the next.
    patience: usize,
}

impl Affine {
    /// Rescales an alignment, if it fits.
    fn new(alignment: &Alignment, algebra: Algebra, skips: Skips) -> Option<Self> {
        let after_pair = &alignment.after_pair;
        let factor = |edits: &Edits| {
            algebra.ratio(edits.pairs.iter().copied(), after_pair.pairs.iter().copied())
        };
        let situation = |edits| Some(Situation { edits, factor: factor(edits)? });
        let deleting = situation(&alignment.after_deletion)?;
        let inserting = situation(&alignment.after_insertion)?;
        let mut affine = Self {
            algebra,
            reach: Reach::Global,
            pairs: after_pair.pairs.clone(),
            symbols: after_pair.deletions.len(),
            start: factor(&alignment.start)?,
            end: after_pair.end,
            deletion: Gap::new(
                |edits| &edits.deletions,
                after_pair,
                &deleting,
                &inserting,
                algebra,
            )?,
            insertion: Gap::new(
                |edits| &edits.insertions,
                after_pair,
                &inserting,
                &deleting,
                algebra,
            )?,
            patience: 0,
        };
        if skips == Skips::BOTH && affine.has_only_inner_gaps(alignment) {
            affine.reach = Reach::Local { empty: alignment.start.end };
        } else if skips != Skips::NONE || alignment.start_as_pair(algebra).is_none() {
            return None;
        }
        if algebra != Algebra::MinPlus {
            affine.patience = affine.patience_for_products()?;
        }
        Some(affine)
    }

    /// Returns whether any parts of the strings are aligned.
    fn is_local(&self) -> bool {
        self.reach != Reach::Global
    }

    /// Returns whether the paths that begin or end with a gap add nothing to a local alignment.
    fn has_only_inner_gaps(&self, alignment: &Alignment) -> bool {
        let algebra = self.algebra;
        let start = &alignment.start;
        let gaps = [self.deletion, self.insertion];
        let mut outer =
            start.deletions.iter().chain(&start.insertions).chain(gaps.iter().map(|gap| &gap.end));
        let has_none = outer.all(|&weight| weight == algebra.zero());
        if algebra == Algebra::SumProduct {
            return has_none && start.end == 0.0;
        }
        // Where only the best path counts, it is enough that leaving out such a gap is no worse.
        let is_no_better = |weight: f64, other: f64| algebra.plus(weight, other) == other;
        let never_pays = |gap: &Gap| {
            is_no_better(algebra.plus(gap.opening, gap.extension), algebra.one())
                && is_no_better(gap.end, self.end)
        };
        has_none || (alignment.start_as_pair(algebra).is_some() && gaps.iter().all(never_pays))
    }

    /// Lists the weights that apply only at the two ends of a path.
    fn outer_weights(&self) -> [f64; 5] {
        let empty =
            if let Reach::Local { empty } = self.reach { empty } else { self.algebra.zero() };
        [self.start, self.end, self.deletion.end, self.insertion.end, empty]
    }

    /// Lists the weights of the gaps' symbols.
    fn gap_weights(&self) -> [f64; 4] {
        let Self { deletion, insertion, .. } = self;
        [deletion.opening, deletion.extension, insertion.opening, insertion.extension]
    }

    /// Lists all weights.
    fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.pairs.iter().copied().chain(self.gap_weights()).chain(self.outer_weights())
    }

    /// Returns the number of rows that narrow products can go unchecked, or `None` if checking whole
    /// rows cannot show that they lost nothing.
    ///
    /// A long gap may underflow unseen. That is harmless if it stays small, and if each of its cells
    /// has a larger summand: the start in a local alignment, and else a pair.
    fn patience_for_products(&self) -> Option<usize> {
        let gaps_grow = self.deletion.extension.max(self.insertion.extension) > 1.0;
        let lacks_pairs = !self.is_local() && self.pairs.contains(&0.0);
        if gaps_grow || lacks_pairs || self.weights().any(|weight| weight < 0.0) {
            return None;
        }
        let others = self.weights().filter(|&weight| weight != 0.0);
        let bits = others.map(|weight| weight.log2().abs()).fold(0.0, f64::max);
        // A few steps are kept for the start, the end and the gaps that open in the last row.
        Some(patience(bits + 2.0).saturating_sub(4))
    }

    /// Returns the bounds for 16 bits, if the weights are costs that can be made small and whole.
    fn short(&self) -> Option<Short> {
        if self.algebra != Algebra::MinPlus {
            return None;
        }
        let scale = whole_scale(self.weights())?;
        let gaps = self.gap_weights();
        let outer = self.outer_weights();
        let is_large = |cost: &f64| cost.is_finite() && (cost * scale).abs() > LARGEST_SHORT;
        if gaps.iter().chain(&outer).any(is_large) {
            return None;
        }
        let most = |costs: &[f64], measure: fn(f64) -> f64| {
            scale * costs.iter().copied().map(measure).fold(0.0, f64::max)
        };
        let for_step = |measure| {
            most(&self.pairs, measure).max(most(&gaps, measure)).max(2.0 * most(&outer, measure))
        };
        Some(Short {
            scale,
            limit: SMALL_LIMIT.into(),
            gain_for_x: for_step(Short::gain),
            gain_for_y: most(&gaps, Short::gain),
            cost_for_symbol: for_step(Short::loss),
        })
    }
}

impl Program for Affine {
    type Short = SmallCosts;

    fn against<L: Lanes>(
        &self,
        columns: &[&[u32]],
        _: usize,
        scale: f64,
    ) -> impl FnMut(&[u32]) -> Option<Vec<Wide>> {
        let rows = Rows::<L>::new(self, columns, scale);
        move |x| dispatch!(vector_level(), simd => rows.run(simd, x))
    }
}
