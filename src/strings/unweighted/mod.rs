//! Optimizing a cascade whose weights are all one, such as the rules of a phonology.
//!
//! The general way composes, removes ε, determinizes and minimizes, each time into a new machine
//! with weights and classes. Here the symbols are numbered once for the whole cascade, so that a
//! transition takes eight bytes. One pass makes the deterministic composition ([`product`]), and its
//! states are merged in place ([`merging`]).
//!
//! # The order
//!
//! Composing from the left lets a lexicon restrict the rules after it, but carries a large machine
//! through every one of them. So machines wait on a stack, each much smaller than the one below, and
//! two are composed when they are of like size. Where two later ones make more than the first
//! machine has, the order from the left is taken after all.
//!
//! # When it applies
//!
//! No machine may write a class other than by copying it. Unless sums select, no two paths may have
//! the same pairs of labels, as these would add up to another weight. That is found out on the way.
//! So is work that is out of proportion to the result. In each case the general way takes over.

mod merging;
mod product;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::product::Repeats;
use self::table::{Alphabet, Table};
use super::Transducer;
use crate::base::limits;
use crate::weight::Weight;

/// A machine waits on the stack while the one below is more than so many times its size.
const LIKE_SIZE: usize = 4;
/// Splitting their classes may make the machines so many times larger, besides [`SPLIT_ALLOWANCE`].
const SPLIT_GROWTH: usize = 20;
/// Splitting their classes may always give the machines so many transitions.
const SPLIT_ALLOWANCE: usize = 1_000_000;

/// Returns the composition of some trim machines, deterministic in pairs of labels and minimal as
/// such, if this module applies.
pub fn optimize_cascade<W: Weight>(parts: &[Arc<Transducer<W>>]) -> Option<Transducer<W>> {
    if !parts.iter().all(|part| Table::can_hold(part)) {
        return None;
    }
    let alphabet = Alphabet::new(&mut parts.iter().flat_map(|part| part.labels()))?;
    let given: usize = parts.iter().map(|part| part.size()).sum();
    let split: usize = parts.iter().map(|part| alphabet.step_count(part)).sum();
    if split > SPLIT_GROWTH * given + SPLIT_ALLOWANCE {
        return None;
    }
    let limit = limits::LIST_LENGTH.get().saturating_add(given).min(limits::TRANSDUCER_SIZE.get());
    let repeats = if W::SEMIRING.is_selective() { Repeats::Ignored } else { Repeats::Refused };

    let (first, rest) = parts.split_first()?;
    let first = Table::of(first, &alphabet).compose(&alphabet.identity(), repeats, limit)?;
    let mut stack = Stack { first, waiting: Vec::new(), repeats, limit };
    for part in rest {
        stack.push(Table::of(part, &alphabet))?;
    }
    Some(stack.finish()?.to_transducer(&alphabet))
}

/// A cascade that is partly composed.
struct Stack {
    /// The composition of its first machines.
    first: Table,
    /// What follows that, in order.
    waiting: Vec<Table>,
    /// What becomes of paths with the same labels.
    repeats: Repeats,
    /// The size that no composition may pass.
    limit: usize,
}

impl Stack {
    /// Adds a machine at the end, and composes those of like size.
    fn push(&mut self, table: Table) -> Option<()> {
        self.waiting.push(table);
        while let Some((last, others)) = self.waiting.split_last()
            && LIKE_SIZE * last.size() >= others.last().unwrap_or(&self.first).size()
        {
            self.shorten()?;
        }
        Some(())
    }

    /// Returns the composition of all machines.
    fn finish(mut self) -> Option<Table> {
        while !self.waiting.is_empty() {
            self.shorten()?;
        }
        Some(self.first)
    }

    /// Composes the last two machines or, if that gives too much, the first two.
    fn shorten(&mut self) -> Option<()> {
        if let [.., left, right] = &self.waiting[..]
            && let Some(both) = left.compose(right, self.repeats, self.first.size())
        {
            self.waiting.truncate(self.waiting.len() - 2);
            self.waiting.push(both);
        } else {
            self.first = self.first.compose(&self.waiting.remove(0), self.repeats, self.limit)?;
        }
        Some(())
    }
}
