//! Which weights of a model sum to one.

use rustc_hash::FxHashMap;

use super::Model;
use crate::strings::Transducer;
use crate::trees::{Grammar, Node};
use crate::weight::{Real, Weight};

/// Which weights sum to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalization {
    /// Those of one state: the probability of a pair.
    Joint,
    /// Those of one state and input: the probability of the output given the input.
    Conditional,
}

/// The weights of a group sum to one together with those of their state that have no group. These
/// read nothing, so they apply whatever the input is.
pub struct Parameter {
    pub weight: Real,
    pub state: usize,
    /// The number of one of the parameters that compete with it for an input.
    pub group: Option<usize>,
}

/// Disjoint sets of parameters: each points towards the least of its set.
struct Rivals(Vec<usize>);

impl Rivals {
    fn least(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.least(a), self.least(b));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Model {
    pub(super) fn parameters(&self, normalization: Normalization) -> Vec<Parameter> {
        let conditional = normalization == Normalization::Conditional;
        match self {
            Self::Tree(_, grammar) => of_grammar(grammar, conditional),
            Self::String(machine) => of_transducer(machine, conditional),
        }
    }
}

fn of_grammar(grammar: &Grammar<Real>, conditional: bool) -> Vec<Parameter> {
    let mut rivals = Rivals((0..grammar.rules.len()).collect());
    if conditional {
        grammar.overlapping_sources(|a, b| rivals.join(a.index(), b.index()));
    }
    let parameters = grammar.rules.iter().enumerate().map(|(at, rule)| Parameter {
        weight: rule.weight,
        state: rule.head.index(),
        group: (conditional && matches!(rule.source[0], Node::Label(..))).then(|| rivals.least(at)),
    });
    parameters.collect()
}

fn of_transducer(machine: &Transducer<Real>, conditional: bool) -> Vec<Parameter> {
    let count = machine.all_transitions().len();
    let mut rivals = Rivals((0..count).collect());
    for state in machine.states().filter(|_| conditional) {
        let mut firsts = FxHashMap::default();
        for t in machine.transitions(state).iter().filter(|t| !t.input.is_epsilon()) {
            rivals.join(*firsts.entry(t.input).or_insert(machine.position(t)), machine.position(t));
        }
        for (class, &own) in firsts.iter().filter(|(label, _)| label.is_class()) {
            let overlapping = firsts.iter().filter(|(label, _)| class.meet(**label).is_some());
            overlapping.for_each(|(_, &other)| rivals.join(own, other));
        }
    }
    let transitions = machine.edges().enumerate().map(|(at, (state, t))| Parameter {
        weight: t.weight,
        state: state.index(),
        group: (conditional && !t.input.is_epsilon()).then(|| rivals.least(at)),
    });
    // A final weight reads the end of the input.
    let finals = machine.states().map(|state| Parameter {
        weight: *machine.final_weight(state),
        state: state.index(),
        group: conditional.then_some(count + state.index()),
    });
    let initial = machine.initial().iter();
    let initial =
        initial.map(|&(_, weight)| Parameter { weight, state: machine.state_count(), group: None });
    transitions.chain(finals).chain(initial).collect()
}

/// Sets the weights in proportion to `counts`; a state or a group that was never used keeps its own
/// proportions. `combine` makes of a state's groups the count that stands against that of reading
/// nothing.
pub fn normalize(
    parameters: &[Parameter],
    weights: &mut [Real],
    counts: &[Real],
    combine: fn(&Real, &Real) -> Real,
) {
    let states = parameters.iter().map(|parameter| parameter.state + 1).max().unwrap_or(0);
    let (mut idle, mut reading) = (vec![Real::zero(); states], vec![Real::zero(); states]);
    // For each group, its count and its weight so far.
    let mut groups = vec![(Real::zero(), Real::zero()); parameters.len()];
    for ((parameter, count), weight) in parameters.iter().zip(counts).zip(&*weights) {
        match parameter.group {
            Some(group) => {
                groups[group] = (groups[group].0.plus(count), groups[group].1.plus(weight))
            }
            None => idle[parameter.state].add(count),
        }
    }
    for (parameter, (count, _)) in parameters.iter().zip(&groups) {
        reading[parameter.state] = combine(&reading[parameter.state], count);
    }
    for ((parameter, count), weight) in parameters.iter().zip(counts).zip(weights) {
        let (reading, total) =
            (reading[parameter.state], reading[parameter.state].plus(&idle[parameter.state]));
        *weight = match parameter.group.map(|group| groups[group]) {
            _ if total.is_zero() => continue,
            None => count.divide(&total),
            Some((own, _)) if !own.is_zero() => count.divide(&own).times(&reading.divide(&total)),
            Some((_, old)) if !old.is_zero() => weight.divide(&old).times(&reading.divide(&total)),
            Some(_) => continue,
        };
    }
}
