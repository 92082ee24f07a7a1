//! Which weights of a model sum to one.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::Model;
use crate::strings::{StateId, Transducer};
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

/// One weight of a model.
///
/// The weights of a group sum to one together with those of their state that have no group. These
/// read nothing, so they apply whatever the input is.
pub struct Parameter {
    /// The weight before training.
    pub weight: Real,
    /// The number of the state that it leaves from.
    pub state: usize,
    /// The number of one of the parameters that compete with it for an input.
    pub group: Option<usize>,
}

/// Disjoint sets of parameters that compete for an input.
type Rivals = UnionFind<usize>;

/// Merges the sets of a state's transitions that can read the same symbol.
fn join_overlapping(rivals: &mut Rivals, machine: &Transducer<Real>, state: StateId) {
    let mut firsts = FxHashMap::default();
    for transition in machine.transitions(state) {
        if !transition.input.is_epsilon() {
            let position = machine.position(transition);
            rivals.union(*firsts.entry(transition.input).or_insert(position), position);
        }
    }
    for (class, &own) in firsts.iter().filter(|(label, _)| label.is_class()) {
        for (&label, &other) in &firsts {
            if class.meet(label).is_some() {
                rivals.union(own, other);
            }
        }
    }
}

impl Model {
    /// Lists the parameters, in the order that [`Model`] states.
    pub(super) fn parameters(&self, normalization: Normalization) -> Vec<Parameter> {
        match self {
            Self::Tree(_, grammar) => of_grammar(grammar, normalization),
            Self::String(machine) => of_transducer(machine, normalization),
        }
    }
}

/// Lists a parameter for each rule. Rules compete if their sources can match the same tree.
fn of_grammar(grammar: &Grammar<Real>, normalization: Normalization) -> Vec<Parameter> {
    let is_conditional = normalization == Normalization::Conditional;
    let mut rivals = Rivals::new(grammar.rules.len());
    if is_conditional {
        grammar.overlapping_sources(|one, other| {
            rivals.union(one.index(), other.index());
        });
    }
    let mut parameters = Vec::new();
    for (at, rule) in grammar.rules.iter().enumerate() {
        let has_group = is_conditional && matches!(rule.source[0], Node::Label(..));
        let group = has_group.then(|| rivals.find_mut(at));
        parameters.push(Parameter { weight: rule.weight, state: rule.head.index(), group });
    }
    parameters
}

/// Lists a parameter for each transition, each state's final weight, and each initial weight.
fn of_transducer(machine: &Transducer<Real>, normalization: Normalization) -> Vec<Parameter> {
    let is_conditional = normalization == Normalization::Conditional;
    let mut rivals = Rivals::new(machine.all_transitions().len());
    if is_conditional {
        for state in machine.states() {
            join_overlapping(&mut rivals, machine, state);
        }
    }

    let mut parameters = Vec::new();
    for (at, (state, transition)) in machine.edges().enumerate() {
        let has_group = is_conditional && !transition.input.is_epsilon();
        let group = has_group.then(|| rivals.find_mut(at));
        parameters.push(Parameter { weight: transition.weight, state: state.index(), group });
    }
    // A final weight reads the end of the input, so it is a group of its own.
    for state in machine.states() {
        let group = is_conditional.then_some(parameters.len());
        let weight = *machine.final_weight(state);
        parameters.push(Parameter { weight, state: state.index(), group });
    }
    // The initial weights leave from one more state, before all others.
    for &(_, weight) in machine.initial() {
        parameters.push(Parameter { weight, state: machine.state_count(), group: None });
    }
    parameters
}

/// The sums over the parameters of one group.
#[derive(Clone, Copy)]
struct GroupSums {
    /// The sum of their counts.
    count: Real,
    /// The sum of their weights so far.
    weight: Real,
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
    debug_assert!(weights.len() == parameters.len() && counts.len() == parameters.len());
    let state_count = parameters.iter().map(|parameter| parameter.state + 1).max().unwrap_or(0);

    let mut idle = vec![Real::zero(); state_count];
    let mut groups =
        vec![GroupSums { count: Real::zero(), weight: Real::zero() }; parameters.len()];
    for ((parameter, count), weight) in parameters.iter().zip(counts).zip(&*weights) {
        match parameter.group {
            Some(group) => {
                debug_assert_eq!(parameters[group].state, parameter.state);
                let sums = &mut groups[group];
                sums.count = sums.count.plus(count);
                sums.weight = sums.weight.plus(weight);
            }
            None => idle[parameter.state].add(count),
        }
    }

    // A group has the number of one of its own parameters, and so that parameter's state.
    let mut reading = vec![Real::zero(); state_count];
    for (parameter, sums) in parameters.iter().zip(&groups) {
        reading[parameter.state] = combine(&reading[parameter.state], &sums.count);
    }

    for ((parameter, count), weight) in parameters.iter().zip(counts).zip(weights) {
        let reading = reading[parameter.state];
        let total = reading.plus(&idle[parameter.state]);
        if total.is_zero() {
            continue;
        }
        let Some(group) = parameter.group else {
            *weight = count.divide(&total);
            continue;
        };
        let sums = groups[group];
        if !sums.count.is_zero() {
            *weight = count.divide(&sums.count).times(&reading.divide(&total));
        } else if !sums.weight.is_zero() {
            *weight = weight.divide(&sums.weight).times(&reading.divide(&total));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_sums_to_one_with_what_reads_nothing() {
        let groups = [None, Some(1), Some(1), Some(3), Some(3)];
        let parameters = groups.map(|group| Parameter { weight: Real::one(), state: 0, group });
        let mut weights = [Real::one(); 5];
        // The last group was never used, so it stays even.
        let counts = [4.0, 1.0, 3.0, 0.0, 0.0].map(Real::of);
        normalize(&parameters, &mut weights, &counts, Real::plus);
        assert_eq!(weights.map(|weight| weight.0.to_f64()), [0.5, 0.125, 0.375, 0.25, 0.25]);
    }
}
