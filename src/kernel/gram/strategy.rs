//! The names of the strategies, and a plan as users see it.

use std::fmt;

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
    /// One pair at a time.
    Pairs,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 8] = [
        Self::Spectra,
        Self::Smoothed,
        Self::Slide,
        Self::Aligned,
        Self::Features,
        Self::Unrolled,
        Self::Program,
        Self::Pairs,
    ];

    /// The name in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// What will run, and what it should cost.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub(super) lines: Vec<String>,
    pub(super) setup: f64,
    pub(super) pairing: f64,
}

/// Nanoseconds for one state at one pair of positions.
pub(super) const COMPOSITION_COST: f64 = 15.0;

impl Explanation {
    pub(super) fn general(cells: usize, how: &str) -> Self {
        let pairing = 4.0 * COMPOSITION_COST * cells as f64;
        Self { lines: vec![format!("pairs: one pair at a time, {how}")], setup: 0.0, pairing }
    }

    pub fn cost(&self) -> f64 {
        self.setup + self.pairing
    }
}

fn duration(nanoseconds: f64) -> String {
    let units = [(3.6e12, "h"), (6e10, "min"), (1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) =
        units.into_iter().find(|&(size, _)| nanoseconds >= size).unwrap_or((1.0, "ns"));
    format!("{:.*} {unit}", usize::from(nanoseconds < 10.0 * size), nanoseconds / size)
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let [all, setup, pairing] = [self.cost(), self.setup, self.pairing].map(duration);
        write!(
            f,
            "estimated cost on one thread: {all} ({setup} to prepare, {pairing} for the pairs), without writing"
        )
    }
}
