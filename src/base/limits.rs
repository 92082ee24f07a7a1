//! Sizes past which work is refused. `docs/limits.md` lists them for users.

use super::{Error, Result};

/// States plus transitions of one string machine.
pub const TRANSDUCER_SIZE: usize = 100_000_000;
/// States of a subset construction, counted with their members.
pub const SUBSET_SIZE: usize = 30_000_000;
/// Rules of one tree machine.
pub const GRAMMAR_SIZE: usize = 10_000_000;
/// Edges of one parse forest.
pub const FOREST_SIZE: usize = 150_000_000;
/// Coefficients that solving a cycle may create.
pub const ELIMINATION_SIZE: usize = 30_000_000;
/// Elements of a list, a range, a repetition or a k-best list.
pub const LIST_LENGTH: usize = 10_000_000;
/// Symbols of a string, or nodes of the trees that one query returns.
pub const STRING_LENGTH: usize = 200_000_000;
/// Calls in progress.
pub const CALL_DEPTH: usize = 20_000;
/// Brackets open at once in a script.
pub const NESTING: usize = 20_000;
/// Bits in the numerator and denominator of an exact number.
pub const EXACT_BITS: usize = 1 << 22;
/// Non-zero feature values held for one Gram matrix.
pub const FEATURE_VALUES: usize = 150_000_000;

/// Counts work against a limit.
#[derive(Clone, Debug)]
pub struct Budget {
    what: &'static str,
    limit: usize,
    spent: usize,
}

impl Budget {
    pub fn new(what: &'static str, limit: usize) -> Self {
        Self { what, limit, spent: 0 }
    }

    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        within(self.spent, self.limit, self.what)
    }

    pub fn spent(&self) -> usize {
        self.spent
    }
}

#[inline]
pub fn within(size: usize, limit: usize, what: &'static str) -> Result<()> {
    if size <= limit { Ok(()) } else { Err(Error::TooLarge { what, limit }) }
}
