//! Context-dependent rewrite rules, with the meaning that Mohri and Sproat give them ("An efficient
//! compiler for weighted rewrite rules"), built directly and without markers.
//!
//! A rule φ → ψ / λ _ ρ replaces a string of φ by one of ψ where λ comes before it and ρ after it.
//! Here φ → ψ is any transducer, the *change*, and the strings that it reads are its *pattern*. An
//! obligatory rule must apply wherever it can; an optional one need not. A rule may have several
//! contexts, of which one must hold. A rule whose pattern is just ε is an *insertion*. At each
//! position outside a match the insertions have their turn first, and then the other rules.
//!
//! # The idea
//!
//! Mohri and Sproat compose five transducers that insert, check and delete marker symbols. This
//! module builds one machine, which reads from left to right and at each position either starts a
//! replacement or copies a symbol. Whether λ holds is known by then, from running its deterministic
//! acceptor from every earlier position. Whether ρ holds depends on text to come. So the machine
//! guesses, and carries each guess along as a *promise*:
//!
//! - After a replacement it *owes* ρ: the acceptor of ρ starts there, and must reach a final state.
//!   If the left sides of several contexts held, it owes any one of their right sides.
//! - Where it passes over a site of an obligatory rule it *bars* φρ: the acceptor of φ starts
//!   there, that of ρ starts wherever φ is complete, and ρ must never reach a final state.
//! - For the longest or shortest match, the patterns run beside a replacement as its *rivals*. Those
//!   that are still going when it ends are barred, or else the ρ of those that end before it.
//!
//! A path that breaks a promise dies. Take a → b / _ c. On reading `a`, one path writes `b` and
//! owes `c`, and another copies `a` and bars `c`. The next symbol, or the end, leaves just one of
//! them.
//!
//! The promises are determined by the choices so far, so each choice of sites and replacements is
//! exactly one path, and weights are not counted twice. The ends of the string are two symbols that
//! only contexts see. Rules that go from right to left are reversed, and so is their result.
//!
//! # Cost
//!
//! A state holds sets of the acceptors' states, so their number is exponential at worst. Only the
//! reachable ones are built, each with a step for every set of symbols that the rules tell apart.
//!
//! This file prepares the rules, [`promises`] keeps track of contexts with the sets of [`runs`], and
//! [`compiler`] builds the states.

mod compiler;
mod outline;
mod promises;
mod runs;

use std::sync::Arc;

use self::compiler::Compiler;
use self::outline::Outline;
use self::promises::Scope;
use super::{StringMachine, Transducer};
use crate::base::{Numbering, Result};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Returns the symbols that stand for the start and the end of the string in a context. No text has
/// them: they hold a space.
pub fn boundaries() -> [Symbol; 2] {
    ["⟨ BOS", "EOS ⟩"].map(Symbol::named)
}

/// A change, and the conditions under which it applies.
pub struct RewriteRule<W> {
    /// The transducer from what is replaced to what replaces it.
    pub change: StringMachine<W>,
    /// Whether a site may also be left as it is.
    pub optional: bool,
    /// The left and the right side of each context, of which one must hold. They are acceptors,
    /// whose weights are ignored.
    pub contexts: Vec<[StringMachine<W>; 2]>,
}

/// The order in which sites are rewritten, which decides whether contexts see earlier replacements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Left contexts see the output, and right contexts the input.
    #[default]
    LeftToRight,
    /// Right contexts see the output, and left contexts the input.
    RightToLeft,
    /// Both contexts see the input.
    Simultaneous,
}

impl Direction {
    /// Builds a machine so that it reads in this direction.
    fn build<W: Weight>(self, machine: &StringMachine<W>) -> Result<Arc<Transducer<W>>> {
        if self == Self::RightToLeft { machine.reverse()?.build() } else { machine.build() }
    }

    /// Returns a left and a right thing in the order in which this direction meets them.
    fn order<T>(self, [left, right]: [T; 2]) -> (T, T) {
        if self == Self::RightToLeft { (right, left) } else { (left, right) }
    }
}

/// A rule as the compiler needs it, turned so that it reads from left to right.
struct Rule<W> {
    /// The transducer from what is replaced to what replaces it.
    change: Arc<Transducer<W>>,
    /// How it takes part in a pass.
    kind: Kind,
}

/// How a rule takes part in a pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    /// Whether a site may also be left as it is.
    is_optional: bool,
    /// Whether the change never reads anything.
    is_insertion: bool,
}

/// Some rules, as the compiler needs them.
struct Prepared<W> {
    /// What each rule does.
    rules: Vec<Rule<W>>,
    /// Where each rule applies.
    scopes: Vec<Scope>,
    /// The distinct sides of all contexts.
    sides: Numbering<Outline>,
}

/// Which of the matches that start at one place may be rewritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matches {
    /// Any of them may.
    #[default]
    Any,
    /// Only the longest may.
    Longest,
    /// Only the shortest may.
    Shortest,
}

/// Compiles rules that all apply in one pass.
pub fn rewrite<W: Weight>(
    rules: &[RewriteRule<W>],
    direction: Direction,
    matches: Matches,
) -> Result<Transducer<W>> {
    let prepared = prepare(rules, direction)?;
    let machine = Compiler::new(&prepared, direction, matches).compile()?;
    let machine = machine.contract(0).reduce();
    Ok(if direction == Direction::RightToLeft { machine.reverse() } else { machine })
}

/// Builds the changes and the acceptors of some rules. Rules of one kind and with the same contexts
/// become one, whose change is the sum of theirs.
fn prepare<W: Weight>(rules: &[RewriteRule<W>], direction: Direction) -> Result<Prepared<W>> {
    let mut sides = Numbering::default();
    let mut conditions = Numbering::default();
    let mut groups: Vec<Vec<StringMachine<W>>> = Vec::new();
    for rule in rules {
        let mut contexts = Vec::new();
        for context in &rule.contexts {
            let (left, right) = direction.order(context.each_ref());
            let left = sides.number(Outline::of(&*direction.build(left)?)?);
            let right = sides.number(Outline::of(&*direction.build(right)?)?);
            contexts.push([left, right]);
        }
        contexts.sort_unstable();
        contexts.dedup();
        let change = rule.change.build()?;
        let is_insertion = change.all_transitions().iter().all(|step| step.input.is_epsilon());
        let kind = Kind { is_optional: rule.optional, is_insertion };
        let group = conditions.number((kind, contexts)) as usize;
        groups.resize(conditions.len(), Vec::new());
        groups[group].push(rule.change.clone());
    }

    let mut prepared = Prepared { rules: Vec::new(), scopes: Vec::new(), sides };
    for (changes, (kind, contexts)) in groups.into_iter().zip(conditions.keys()) {
        let change = if let [only] = &changes[..] {
            direction.build(only)?
        } else {
            Arc::new(direction.build(&StringMachine::sum(changes))?.share_beginnings())
        };
        prepared.scopes.push(Scope { pattern: Outline::of(&change)?, contexts: contexts.clone() });
        prepared.rules.push(Rule { change, kind: *kind });
    }
    Ok(prepared)
}
