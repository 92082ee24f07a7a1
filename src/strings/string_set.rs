//! The strings of a machine that has finitely many.

use super::{Side, StateId, Transducer};
use crate::base::{Budget, Failure, Result, limits};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A branch of the depth-first search, which keeps one prefix for all branches.
struct Branch {
    /// The length of the prefix that the branch goes on from.
    length: usize,
    /// The symbol that it adds, unless it is the start.
    symbol: Option<Symbol>,
    /// The state that it leads to.
    state: StateId,
}

impl<W: Weight> Transducer<W> {
    /// Returns the distinct strings on one side of the paths, in the order of their symbols' names.
    /// The machine must be trim.
    pub fn strings(
        &self,
        side: Side,
        limit: impl Into<limits::Cap> + Copy,
    ) -> Result<Vec<Vec<Symbol>>> {
        let mut labels = self.all_transitions().iter().map(|transition| transition.label(side));
        let infinite = Failure::Infinite("strings in this machine");
        if labels.any(|label| label.multiplicity().is_none()) {
            return Err(infinite);
        }
        let support = self.support(side)?;
        if !support.is_acyclic() {
            return Err(infinite);
        }
        let mut found = support.inputs(limit.into())?;
        sort_by_names(&mut found);
        Ok(found)
    }

    /// Lists what each path reads, in an acyclic machine without ε or open classes.
    fn inputs(&self, limit: limits::Cap) -> Result<Vec<Vec<Symbol>>> {
        let mut budget = Budget::new("symbols in a list of strings", &limits::STRING_LENGTH);
        let mut found = Vec::new();
        let mut prefix = Vec::new();
        let mut pending = Vec::new();
        for state in self.starts() {
            pending.push(Branch { length: 0, symbol: None, state });
        }
        while let Some(Branch { length, symbol, state }) = pending.pop() {
            prefix.truncate(length);
            prefix.extend(symbol);
            // The last branch is taken first. So the strings come nearly sorted.
            for transition in self.transitions(state).iter().rev() {
                let branch =
                    |symbol| Branch { length: prefix.len(), symbol, state: transition.next };
                match transition.input.class() {
                    Some(class) => pending.extend(class.members().map(Some).map(branch)),
                    None => pending.push(branch(transition.input.symbol())),
                }
            }
            if self.is_final(state) {
                budget.spend(prefix.len())?;
                found.push(prefix.clone());
            }
            limits::within(found.len() + pending.len(), limit, "strings in a list")?;
        }
        Ok(found)
    }

    /// Returns the one string that a trim acceptor has, if it has one path, of weight one.
    pub fn as_string(&self) -> Option<Vec<Symbol>> {
        let [(start, _)] = self.initial() else { return None };
        let mut state = *start;
        let mut symbols = Vec::new();
        while let [only] = self.transitions(state) {
            if self.is_final(state) || only.input.is_class() {
                return None;
            }
            symbols.extend(only.input.symbol());
            state = only.next;
        }
        let is_whole = self.transitions(state).is_empty();
        (is_whole && self.is_unweighted()).then_some(symbols)
    }
}

/// Sorts strings by the names of their symbols.
fn sort_by_names(strings: &mut [Vec<Symbol>]) {
    // Characters are numbered in the order of their names, and words are not.
    if strings.iter().flatten().any(|symbol| symbol.is_word()) {
        strings.sort_by_cached_key(|string| {
            string.iter().map(|symbol| symbol.name()).collect::<Vec<_>>()
        });
    } else {
        strings.sort();
    }
}
