//! An input with two outputs, to show why a transducer cannot be determinized.
//!
//! Determinization finds a state that one input reaches with two outputs. The shortest input that
//! leads there, and the shortest that goes on to an end, make a witness. Its outputs are then found
//! by composition, so that what is shown has been checked. All of it takes about linear time.

use std::collections::VecDeque;

use petgraph::graph::DiGraph;

use super::{Side, StateId, Transducer, Transition};
use crate::base::Failure;
use crate::symbol::{Label, Symbol, excerpt};
use crate::weight::{Boolean, Weight};

/// The place where a determinization has found two outputs.
pub struct Fork {
    /// The state of the result that was being expanded.
    pub source: StateId,
    /// What was read from there.
    pub input: Label,
    /// The state of the given machine in which the two paths met, unless both had ended.
    pub meeting: Option<StateId>,
}

/// A machine without its weights, for which the search is compiled only once.
type Plain = Transducer<Boolean>;

impl<W: Weight> Transducer<W> {
    /// Returns the same states and transitions without weights.
    fn unweighted(&self) -> Plain {
        let initial = self.starts().map(|state| (state, Boolean::one())).collect();
        let ending = |state| if self.is_final(state) { Boolean::one() } else { Boolean::zero() };
        let outgoing = |state| {
            self.transitions(state).iter().map(|step| step.redirected(Boolean::one(), step.next))
        };
        let finals = self.states().map(ending).collect();
        Transducer::new(initial, finals, self.states().map(outgoing).collect())
    }

    /// Makes the failure for a fork that was met after `built` had been made of this machine.
    pub(super) fn fails_at(&self, fork: &Fork, built: &Self) -> Failure {
        let machine = self.unweighted();
        let mut input = built.unweighted().input_to(fork.source);
        input.push(fork.input);
        if let Some(meeting) = fork.meeting {
            input.extend(machine.input_from(meeting));
        }
        machine.two_outputs(&input)
    }

    /// Makes the failure for a transition that can write several symbols.
    pub(super) fn fails_through(&self, state: StateId, transition: &Transition<W>) -> Failure {
        let machine = self.unweighted();
        let mut input = machine.input_to(state);
        input.push(transition.input);
        input.extend(machine.input_from(transition.next));
        machine.two_outputs(&input)
    }

    /// Makes the failure for a machine with a loop that writes without reading.
    pub(super) fn fails_by_silent_loop(&self) -> Failure {
        let machine = self.unweighted();
        let state = machine.state_on_silent_loop();
        machine.two_outputs(&[machine.input_to(state), machine.input_from(state)].concat())
    }
}

impl Plain {
    /// Returns the labels that the shortest path from a start to a state reads.
    fn input_to(&self, goal: StateId) -> Vec<Label> {
        let starts: Vec<StateId> = self.starts().collect();
        self.shortest_input(&starts, &|state| state == goal)
    }

    /// Returns the labels that the shortest path from a state to an end reads.
    fn input_from(&self, start: StateId) -> Vec<Label> {
        self.shortest_input(&[start], &|state| self.is_final(state))
    }

    /// Searches breadth first.
    fn shortest_input(&self, starts: &[StateId], is_goal: &dyn Fn(StateId) -> bool) -> Vec<Label> {
        let mut ways_in: Vec<Option<(StateId, Label)>> = vec![None; self.state_count()];
        for &start in starts {
            ways_in[start.index()] = Some((start, Label::EPSILON));
        }
        let mut pending: VecDeque<StateId> = starts.iter().copied().collect();
        let mut input = Vec::new();
        while let Some(mut state) = pending.pop_front() {
            if is_goal(state) {
                while let Some((before, label)) = ways_in[state.index()]
                    && before != state
                {
                    input.push(label);
                    state = before;
                }
                break;
            }
            for transition in self.transitions(state) {
                if ways_in[transition.next.index()].is_none() {
                    ways_in[transition.next.index()] = Some((state, transition.input));
                    pending.push_back(transition.next);
                }
            }
        }
        input.reverse();
        input
    }

    /// Returns a state on a cycle of transitions that read nothing.
    fn state_on_silent_loop(&self) -> StateId {
        let silent = self.edges().filter(|(_, transition)| transition.input.is_epsilon());
        let graph =
            DiGraph::<(), ()>::from_edges(silent.map(|(state, step)| (state.0, step.next.0)));
        for component in petgraph::algo::kosaraju_scc(&graph) {
            if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
                return StateId::at(component[0].index());
            }
        }
        StateId::default()
    }

    /// Makes the failure that shows an input with these labels, and two of its outputs.
    fn two_outputs(&self, labels: &[Label]) -> Failure {
        // The first example of a class may be just the symbol that the other path writes for it.
        for count in [1, 2] {
            let example = |label: &Label| match label.class() {
                Some(class) => class.examples(count).pop(),
                None => label.symbol(),
            };
            let input: Vec<Symbol> = labels.iter().filter_map(example).collect();
            let paths = Self::string(&input).compose(self).and_then(|all| all.best_outputs(2));
            if let Ok([first, second]) = paths.as_deref() {
                let message = format!(
                    "the input {} has several outputs, such as {} and {}",
                    excerpt(&input),
                    excerpt(&first.side(Side::Output)),
                    excerpt(&second.side(Side::Output))
                );
                return Failure::NotDeterminizable(message.into());
            }
        }
        Failure::NotDeterminizable("some input has several outputs".into())
    }
}
