//! Runs an alignment with affine gaps for one x against several y at once, row by row.
//!
//! Of the row above, only two values are kept for each position in y: the sum that the next pair
//! multiplies, and the deletions that go on downwards. That sum always includes the weight of
//! starting there, even if it is the algebra's zero. So costs that are added without saturating
//! stay below a bound.

use std::cell::Cell;

use fearless_simd::Simd;

use super::{Affine, Reach};
use crate::base::limits;
use crate::kernel::gram::lanes::Lanes;
use crate::weight::Wide;

/// Some columns, and the row being computed against them.
pub struct Rows<'a, L: Lanes> {
    /// What is run.
    affine: &'a Affine,
    /// The factor of every weight, which makes costs whole.
    scale: f64,
    /// The length of each column.
    lengths: Vec<usize>,
    /// For each symbol of x, its weight against the symbol before each position in y. After those
    /// comes a profile of ones, for the row before the first symbol.
    profiles: Vec<L::Stored>,
    /// The weight of all paths to each cell of the row.
    wholes: Vec<Cell<L::Stored>>,
    /// The weight of the paths that leave each cell of the row by a deletion.
    deletions: Vec<Cell<L::Stored>>,
    /// The weight of the paths that end at each cell of the last row.
    endings: Vec<Cell<L::Stored>>,
}

/// Which gaps can open straight after a gap in the other string.
#[derive(Clone, Copy)]
struct Following {
    /// Whether a deletion can.
    deletion: bool,
    /// Whether an insertion can.
    insertion: bool,
}

/// The weights that every cell needs, in registers.
struct Weights<V> {
    /// The algebra's zero.
    zero: V,
    /// The weight of starting at any cell.
    anywhere: V,
    /// The weight of the first symbol of a deletion.
    deletion_opening: V,
    /// The weight of each further one.
    deletion_extension: V,
    /// The weight of the first symbol of an insertion.
    insertion_opening: V,
    /// The weight of each further one.
    insertion_extension: V,
}

/// The weights of the paths to one cell, by their last step.
struct Paths<V> {
    /// Those that end in a pair.
    paired: V,
    /// Those that end in a deletion.
    deleted: V,
    /// Those that end in an insertion.
    inserted: V,
}

/// What is handed along a row from one cell to the next.
struct Carry<V> {
    /// The weight of all paths to the cell that a pair comes from.
    corner: V,
    /// The weight of the paths that come by an insertion.
    inserted: V,
}

impl<'a, L: Lanes> Rows<'a, L> {
    /// Prepares for one vector of columns. Every weight is multiplied by `scale`.
    pub fn new(affine: &'a Affine, columns: &[&[u32]], scale: f64) -> Self {
        debug_assert!(columns.len() <= L::COUNT);
        let lengths: Vec<usize> = columns.iter().map(|column| column.len()).collect();
        let width = lengths.iter().max().unwrap_or(&0) + 1;
        let outside = affine.symbols as u8;
        let mut codes = vec![outside; width * L::COUNT];
        for (lane, column) in columns.iter().enumerate() {
            for (at, &code) in column.iter().enumerate() {
                codes[(at + 1) * L::COUNT + lane] = code as u8;
            }
        }

        // Outside a column, a local alignment must find no pair, and a global one must not underflow.
        let zero = L::scalar(affine.algebra.zero());
        let one = L::scalar(affine.algebra.one());
        let mut weights = [if affine.is_local() { zero } else { one }; 256];
        let mut profiles = Vec::with_capacity((affine.symbols + 1) * width);
        for row in affine.pairs.chunks_exact(affine.symbols) {
            for (weight, pair) in weights.iter_mut().zip(row) {
                *weight = L::scalar(pair * scale);
            }
            for at in 0..width {
                let codes = &codes[at * L::COUNT..][..L::COUNT];
                profiles.push(L::stored(|lane| weights[usize::from(codes[lane])]));
            }
        }
        profiles.resize(profiles.len() + width, L::stored(|_| one));

        let row = vec![Cell::new(L::stored(|_| zero)); width];
        Self {
            affine,
            scale,
            lengths,
            profiles,
            wholes: row.clone(),
            deletions: row.clone(),
            endings: row,
        }
    }

    /// Returns a weight in every lane.
    #[inline(always)]
    fn splat<S: Simd>(&self, simd: S, weight: f64) -> L::Vector<S> {
        L::splat(simd, L::scalar(weight * self.scale))
    }

    /// Returns the weights of a symbol of x, or those of the row before the first symbol.
    #[inline(always)]
    fn profile(&self, x: &[u32], row: usize) -> &[L::Stored] {
        let number = if row == 0 { self.affine.symbols } else { x[row - 1] as usize };
        &self.profiles[number * self.wholes.len()..][..self.wholes.len()]
    }

    /// Returns K(x, y) for each column, or `None` if some product is not moderate.
    #[inline(always)]
    pub fn run<S: Simd>(&self, simd: S, x: &[u32]) -> Option<Vec<Wide>> {
        let Affine { algebra, deletion, insertion, start, .. } = *self.affine;
        let is_local = self.affine.is_local();
        let weights = Weights {
            zero: self.splat(simd, algebra.zero()),
            anywhere: self.splat(simd, if is_local { start } else { algebra.zero() }),
            deletion_opening: self.splat(simd, deletion.opening),
            deletion_extension: self.splat(simd, deletion.extension),
            insertion_opening: self.splat(simd, insertion.opening),
            insertion_extension: self.splat(simd, insertion.extension),
        };
        let following =
            Following { deletion: deletion.may_follow, insertion: insertion.may_follow };
        for cell in self.wholes.iter().chain(&self.deletions) {
            cell.set(L::store(simd, weights.zero));
        }

        let mut corner = if is_local { weights.zero } else { self.splat(simd, start) };
        let pairs = [Cell::new(L::store(simd, weights.zero))];
        for row in 0..x.len() + usize::from(is_local) {
            if row % 16 == 0 && limits::proceed().is_err() {
                break;
            }
            let profile = self.profile(x, row);
            let carry = Carry { corner, inserted: weights.zero };
            // With constants for these, the loop has no branch.
            let sum = match following {
                Following { deletion: false, insertion: false } => {
                    self.advance::<S, false, false>(simd, &weights, profile, carry)
                }
                Following { deletion: false, insertion: true } => {
                    self.advance::<S, false, true>(simd, &weights, profile, carry)
                }
                Following { deletion: true, insertion: false } => {
                    self.advance::<S, true, false>(simd, &weights, profile, carry)
                }
                Following { deletion: true, insertion: true } => {
                    self.advance::<S, true, true>(simd, &weights, profile, carry)
                }
            };
            pairs[0].set(L::store(simd, L::plus(simd, sum, L::load(simd, pairs[0].get()))));
            corner = weights.zero;

            let is_safe = if is_local {
                L::are_moderate(simd, &pairs)
            } else {
                row % self.affine.patience.max(1) != 0
                    || (L::are_moderate(simd, &self.wholes)
                        && L::are_moderate(simd, &self.deletions))
            };
            if !is_safe {
                return None;
            }
        }

        match self.affine.reach {
            Reach::Local { empty } => {
                let nothing = self.splat(simd, empty);
                let total =
                    self.ending(simd, L::load(simd, pairs[0].get()), self.affine.end, nothing);
                let total = L::store(simd, total);
                Some((0..self.lengths.len()).map(|lane| L::value(&total, lane)).collect())
            }
            Reach::Global => {
                let carry = Carry { corner, inserted: weights.zero };
                self.finish(simd, &weights, following, self.profile(x, x.len()), carry)
            }
        }
    }

    /// Computes the next row, and returns the weight of its paths that end in a pair.
    #[inline(always)]
    fn advance<S: Simd, const DELETION: bool, const INSERTION: bool>(
        &self,
        simd: S,
        weights: &Weights<L::Vector<S>>,
        profile: &[L::Stored],
        mut carry: Carry<L::Vector<S>>,
    ) -> L::Vector<S> {
        let following = Following { deletion: DELETION, insertion: INSERTION };
        let wholes = &self.wholes[..profile.len()];
        let deletions = &self.deletions[..profile.len()];
        let mut sum = weights.zero;
        for at in 0..profile.len() {
            let pair = L::load(simd, profile[at]);
            let paths = cell::<S, L>(
                simd,
                weights,
                following,
                pair,
                &wholes[at],
                &deletions[at],
                &mut carry,
            );
            sum = L::plus(simd, sum, paths.paired);
        }
        sum
    }

    /// Computes the last row of a global alignment, and returns the value at each column's end.
    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        simd: S,
        weights: &Weights<L::Vector<S>>,
        following: Following,
        profile: &[L::Stored],
        mut carry: Carry<L::Vector<S>>,
    ) -> Option<Vec<Wide>> {
        let affine = self.affine;
        for (at, ending) in self.endings.iter().enumerate() {
            let pair = L::load(simd, profile[at]);
            let paths = cell::<S, L>(
                simd,
                weights,
                following,
                pair,
                &self.wholes[at],
                &self.deletions[at],
                &mut carry,
            );
            let sum = self.ending(simd, paths.paired, affine.end, weights.zero);
            let sum = self.ending(simd, paths.deleted, affine.deletion.end, sum);
            let sum = self.ending(simd, paths.inserted, affine.insertion.end, sum);
            ending.set(L::store(simd, sum));
        }
        if !L::are_moderate(simd, &self.endings) {
            return None;
        }
        let ends = self.lengths.iter().enumerate();
        Some(ends.map(|(lane, &length)| L::value(&self.endings[length].get(), lane)).collect())
    }

    /// Adds to a sum the weight of some paths that end. Those that cannot are left out, since short
    /// costs would wrap around.
    #[inline(always)]
    fn ending<S: Simd>(
        &self,
        simd: S,
        paths: L::Vector<S>,
        end: f64,
        sum: L::Vector<S>,
    ) -> L::Vector<S> {
        if end == self.affine.algebra.zero() {
            return sum;
        }
        L::times_plus(simd, paths, self.splat(simd, end), sum)
    }
}

/// Computes one cell. `whole` and `deletion` hold the values of the cell above, and get its own.
#[inline(always)]
fn cell<S: Simd, L: Lanes>(
    simd: S,
    weights: &Weights<L::Vector<S>>,
    following: Following,
    pair: L::Vector<S>,
    whole: &Cell<L::Stored>,
    deletion: &Cell<L::Stored>,
    carry: &mut Carry<L::Vector<S>>,
) -> Paths<L::Vector<S>> {
    let paired = L::times(pair, carry.corner);
    let deleted = L::load(simd, deletion.get());
    let inserted = carry.inserted;
    carry.corner = L::load(simd, whole.get());

    let not_inserted = L::plus(simd, paired, deleted);
    let all = L::plus(simd, L::plus(simd, not_inserted, weights.anywhere), inserted);
    whole.set(L::store(simd, all));

    let before = if following.deletion { L::plus(simd, paired, inserted) } else { paired };
    let opened = L::times(before, weights.deletion_opening);
    deletion.set(L::store(simd, L::times_plus(simd, deleted, weights.deletion_extension, opened)));

    let before = if following.insertion { not_inserted } else { paired };
    let opened = L::times(before, weights.insertion_opening);
    let next = L::times_plus(simd, inserted, weights.insertion_extension, opened);
    // Storing a wide number brings its digits back into range.
    carry.inserted = L::load(simd, L::store(simd, next));
    Paths { paired, deleted, inserted }
}
