//! What a caller may ask of a Gram matrix.

use crate::base::{Failure, Result};

/// What to compute, beyond the kernel and the data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to divide K(x, y) by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// The strategy for each term that it fits, whatever it costs. It must fit some term.
    pub strategy: Option<Strategy>,
    /// Whether rows will be asked for one at a time, so that what is loaded for the columns serves
    /// only once.
    pub single_rows: bool,
    /// What to do about entries that are too small for `f64`.
    pub tiny_entries: TinyEntries,
}

impl Options {
    /// Fails if these options ask for a strategy other than one pair at a time.
    pub fn allow_pairs(self) -> Result<()> {
        match self.strategy {
            None | Some(Strategy::Pairs) => Ok(()),
            Some(other) => Err(Failure::UnfitStrategy(other.name())),
        }
    }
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

/// A way to compute one term of a Gram matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Counts of windows under masks, multiplied as sparse vectors.
    Spectra,
    /// Counts of windows against counts smoothed over all masks.
    Smoothed,
    /// Windows slid along the diagonals.
    Slide,
    /// An automaton over the positions at which two strings agree.
    Aligned,
    /// Features listed by running the transducer on each string.
    Features,
    /// Features computed by a fixed linear map for each symbol.
    Unrolled,
    /// The product's dynamic program, on several strings at once.
    Program,
    /// An automaton over the equal positions, along each diagonal of a band.
    Band,
    /// The dynamic program along antidiagonals, in any floating semiring.
    Wavefront,
    /// An alignment with affine gaps, in any floating semiring.
    Affine,
    /// An edit distance, by the differences between the cells of its table.
    Deltas,
    /// The dynamic program over the states of two lattices.
    Lattice,
    /// One pair at a time.
    Pairs,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 13] = [
        Self::Spectra,
        Self::Smoothed,
        Self::Slide,
        Self::Aligned,
        Self::Features,
        Self::Unrolled,
        Self::Program,
        Self::Band,
        Self::Wavefront,
        Self::Affine,
        Self::Deltas,
        Self::Lattice,
        Self::Pairs,
    ];

    /// Returns the name in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
