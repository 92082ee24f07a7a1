//! Context-dependent rewrite rules, with the meaning that Mohri and Sproat give them ("An efficient
//! compiler for weighted rewrite rules"), built directly and without markers.
//!
//! A rule φ → ψ / λ _ ρ replaces a string of φ by one of ψ where λ comes before it and ρ after it.
//! Here φ → ψ is any transducer, the *change*, and the strings that it reads are its *pattern*. An
//! obligatory rule must apply wherever it can; an optional one need not.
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
//! - Where it passes over a site of an obligatory rule it *bars* φρ: the acceptor of φ starts
//!   there, that of ρ starts wherever φ is complete, and ρ must never reach a final state.
//! - For the longest match, the patterns run beside a replacement as its *rivals*. Those that are
//!   still going when it ends are barred.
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
//! This file prepares the rules, [`promises`] keeps track of contexts, and [`compiler`] builds the
//! states.

mod compiler;
mod promises;

use std::sync::Arc;

use self::compiler::Compiler;
use self::promises::Conditions;
use super::{Side, StateId, StringMachine, Transducer};
use crate::base::{Numbering, Result};
use crate::symbol::{Class, Label, Symbol};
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
    /// The left and the right context. They are acceptors, whose weights are ignored.
    pub contexts: [StringMachine<W>; 2],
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
    /// Whether a site may also be left as it is.
    is_optional: bool,
}

/// All that tells one deterministic, unweighted acceptor from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Outline {
    /// The initial state, unless there are no strings.
    start: Option<StateId>,
    /// The final states.
    finals: Vec<StateId>,
    /// The source, the label and the destination of each transition.
    edges: Vec<(StateId, Label, StateId)>,
}

impl Outline {
    /// Returns the outline of an acceptor.
    fn of<W: Weight>(set: &Transducer<W>) -> Self {
        Self {
            start: set.initial().first().map(|&(state, _)| state),
            finals: set.finals().map(|(state, _)| state).collect(),
            edges: set.edges().map(|(state, step)| (state, step.input, step.next)).collect(),
        }
    }
}

/// Which of the matches that start at one place may be rewritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matches {
    /// Any of them may.
    #[default]
    Any,
    /// Only the longest may.
    Longest,
}

/// Compiles rules that all apply in one pass.
pub fn rewrite<W: Weight>(
    rules: &[RewriteRule<W>],
    direction: Direction,
    matches: Matches,
) -> Result<Transducer<W>> {
    let (rules, conditions) = prepare(rules, direction)?;
    let machine = Compiler::new(&rules, &conditions, direction, matches).compile()?;
    let machine = machine.contract(0).reduce();
    Ok(if direction == Direction::RightToLeft { machine.reverse() } else { machine })
}

/// Builds the changes and the acceptors of some rules. Rules under the same conditions become one,
/// whose change is the sum of theirs.
fn prepare<W: Weight>(
    rules: &[RewriteRule<W>],
    direction: Direction,
) -> Result<(Vec<Rule<W>>, Conditions<W>)> {
    let mut conditions = Conditions::new();
    let mut kinds = Numbering::default();
    let mut groups: Vec<Vec<&RewriteRule<W>>> = Vec::new();
    for rule in rules {
        let (left, right) = direction.order(rule.contexts.each_ref());
        let left = context_set(&*direction.build(left)?)?;
        let right = context_set(&*direction.build(right)?)?;
        let kind = kinds.number((rule.optional, Outline::of(&left), Outline::of(&right))) as usize;
        if kind == groups.len() {
            conditions.lefts.push(left);
            conditions.rights.push(right);
            groups.push(Vec::new());
        }
        groups[kind].push(rule);
    }

    let mut prepared = Vec::new();
    for group in groups {
        let change = if let [only] = group[..] {
            direction.build(&only.change)?
        } else {
            let sum = StringMachine::sum(group.iter().map(|rule| rule.change.clone()).collect());
            Arc::new(direction.build(&sum)?.share_beginnings())
        };
        conditions.patterns.push(smallest_set(&change)?);
        prepared.push(Rule { change, is_optional: group[0].optional });
    }
    Ok((prepared, conditions))
}

/// Returns the deterministic acceptor of a context. Its classes do not hold the boundaries, so that
/// Σ in a context needs a real symbol.
fn context_set<W: Weight>(context: &Transducer<W>) -> Result<Transducer<W>> {
    let ends = Class::of_symbols(boundaries());
    let mut builder = context.skeleton();
    for (state, transition) in context.edges() {
        let label = match transition.input.class() {
            Some(class) => Label::of_class(class.difference(&ends)),
            None => Some(transition.input),
        };
        if let Some(label) = label {
            builder.add(state, transition.relabeled(label, Label::COPY));
        }
    }
    smallest_set(&builder.finish())
}

/// Returns the minimal acceptor of the strings that a machine reads. The result has a state for
/// each set of this one's states that can occur, so a needless state here costs many there.
fn smallest_set<W: Weight>(machine: &Transducer<W>) -> Result<Transducer<W>> {
    machine.support(Side::Input)?.minimize()
}
