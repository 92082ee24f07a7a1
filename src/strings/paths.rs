//! Questions about a transducer's paths, answered by seeing it as a forest.
//!
//! Each state is a node that derives the paths from it to an end. A transition is an edge with one
//! tail, a final weight is an edge with none, and the goal derives the initial states.

use super::nearby::Nearby;
use super::relabel::ways_to_fill;
use super::{Side, StateId, Transducer, Transition};
use crate::base::{Failure, Groups, Numbering, Result};
use crate::forest::{Forest, NodeId, Selected};
use crate::symbol::{Label, Symbol};
use crate::weight::{Number, Weight};

/// One path from an initial to a final state.
#[derive(Clone, Debug, PartialEq)]
pub struct Path<W> {
    /// The product of the weights along the path.
    pub weight: W,
    /// What each transition reads and writes, unless both are ε.
    pub steps: Vec<[Symbol; 2]>,
}

impl<W> Path<W> {
    /// Returns what the path reads or writes.
    pub fn side(&self, side: Side) -> Vec<Symbol> {
        self.steps
            .iter()
            .map(|step| step[side.index()])
            .filter(|&symbol| symbol != Symbol::EPSILON)
            .collect()
    }
}

/// Picks some derivations from the forest of a machine.
type Choose<'a, W> = &'a dyn Fn(&Transducer<W>, &Forest<W>) -> Result<Vec<Selected<W>>>;

/// Returns the node of a state. Node zero is the goal.
#[inline]
fn node(state: StateId) -> NodeId {
    NodeId(state.0 + 1)
}

impl<W: Weight> Transducer<W> {
    /// Returns the forest with one edge for each transition, then for each final state, then for
    /// each initial one.
    fn forest(&self, weigh: impl Fn(&Transition<W>) -> Result<W>) -> Result<Forest<W>> {
        let mut forest = Forest::with_capacity(self.size() + self.initial().len());
        for (state, transition) in self.edges() {
            forest.add_edge(node(state), weigh(transition)?, [node(transition.next)]);
        }
        for (state, weight) in self.finals() {
            forest.add_edge(node(state), weight.clone(), []);
        }
        for (state, weight) in self.initial() {
            forest.add_edge(Forest::<W>::GOAL, weight.clone(), [node(*state)]);
        }
        Ok(forest)
    }

    /// Returns the forest in which each transition has its own weight.
    fn plain_forest(&self) -> Result<Forest<W>> {
        self.forest(|transition| Ok(transition.weight.clone()))
    }

    /// Returns the sum over all paths. The machine must be trim.
    pub fn total(&self) -> Result<W> {
        if W::SEMIRING.is_selective()
            && let Some(part) = Nearby::new(self).and_then(|near| near.within(&W::one()))
        {
            return part.plain_forest()?.total();
        }
        self.summing_forest()?.total()
    }

    /// Returns, for each state, the sum over the paths from there to an end.
    pub(super) fn totals_to_end(&self) -> Result<Vec<W>> {
        let mut totals = self.summing_forest()?.totals()?;
        totals.remove(Forest::<W>::GOAL.index());
        Ok(totals)
    }

    /// Returns the same paths, with the total of what can follow each state moved before it.
    pub fn push_weights(&self) -> Result<Self> {
        let totals = self.totals_to_end()?;
        // Where signed weights cancel, nothing can be moved.
        let potential = |state: StateId| match &totals[state.index()] {
            total if total.is_zero() => W::one(),
            total => total.clone(),
        };
        let inner = self.edges().map(|(state, transition)| {
            transition.weight.times(&potential(transition.next)).divide(&potential(state))
        });
        let finals = self.finals().map(|(state, weight)| weight.divide(&potential(state)));
        let initial = self.initial().iter().map(|(state, weight)| weight.times(&potential(*state)));
        self.reweighted(inner.chain(finals).chain(initial).map(Ok))
    }

    /// Returns the forest in which each class is counted once for each of its symbols.
    fn summing_forest(&self) -> Result<Forest<W>> {
        if W::SEMIRING.is_selective() || !self.has_classes() {
            return self.plain_forest();
        }
        let ways = |label| ways_to_fill::<W>(label).ok_or(Failure::OpenSum);
        self.forest(|transition| {
            Ok(transition.weight.repeated(ways(transition.input)? * ways(transition.output)?))
        })
    }

    /// Returns up to `count` paths, best first. Where a path may hold any symbol of a class, it
    /// holds an example.
    pub fn best_paths(&self, count: usize) -> Result<Vec<Path<W>>> {
        self.select_best(count, &|_, forest| forest.best(count))
    }

    /// Returns paths like [`Self::best_paths`], but only the best one of each output.
    pub fn best_outputs(&self, count: usize) -> Result<Vec<Path<W>>> {
        self.select_best(count, &|machine, forest| {
            // Outputs are lists that share their ends; the empty one is number zero.
            let mut outputs = Numbering::default();
            outputs.number((Symbol::EPSILON, 0));
            forest.best_distinct(count, &mut |edge, rest| {
                let rest = rest.first().copied().unwrap_or(0);
                let transition = machine.all_transitions().get(edge.index());
                match transition.and_then(|transition| transition.output.symbol()) {
                    Some(symbol) => outputs.number((symbol, rest)),
                    None => rest,
                }
            })
        })
    }

    /// Draws paths in proportion to their weights.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<Path<W>>> {
        // Every symbol of a class must have its chance.
        let size = |label: Label| label.multiplicity().ok_or(Failure::OpenSum);
        let mut examples = 1;
        for transition in self.all_transitions() {
            examples = examples.max(size(transition.input)? * size(transition.output)?);
        }
        self.select(examples, &|_, forest| forest.sample(count, seed))
    }

    /// Keeps only the transitions of paths that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Self> {
        let part = Nearby::new(self).and_then(|near| near.within(threshold));
        let machine = part.as_ref().unwrap_or(self);
        let forest = machine.plain_forest()?;
        let kept = forest.within(threshold)?;
        machine.with_edge_weights(forest.edges().map(|edge| {
            Ok(if kept[edge.index()] { forest.weight(edge).clone() } else { W::zero() })
        }))
    }

    /// Returns the `count` best paths by some measure. They are looked for in ever larger parts of
    /// the machine, where that can save time.
    fn select_best(&self, count: usize, choose: Choose<W>) -> Result<Vec<Path<W>>> {
        if let Some(mut near) = Nearby::new(self) {
            while let Some(part) = near.wider() {
                let paths = part.select(count, choose)?;
                if paths.len() == count && paths.last().is_none_or(|last| near.holds(&last.weight))
                {
                    return Ok(paths);
                }
            }
        }
        self.select(count, choose)
    }

    /// Returns the paths that `choose` picks from the forest, once each transition with classes is
    /// `examples` transitions.
    fn select(&self, examples: usize, choose: Choose<W>) -> Result<Vec<Path<W>>> {
        let concrete = if self.has_classes() { Some(self.with_examples(examples)?) } else { None };
        let machine = concrete.as_ref().unwrap_or(self);
        let selected = choose(machine, &machine.plain_forest()?)?;

        let mut paths = Vec::with_capacity(selected.len());
        for (weight, edges) in selected {
            weight.check_range()?;
            let mut steps = Vec::new();
            for edge in edges {
                // The edges after the transitions are the initial and the final weights.
                if let Some(transition) = machine.all_transitions().get(edge.index())
                    && !transition.is_epsilon()
                {
                    steps.push(
                        Side::BOTH.map(|side| transition.label(side).symbol().unwrap_or_default()),
                    );
                }
            }
            paths.push(Path { weight, steps });
        }
        Ok(paths)
    }

    /// Puts up to `count` instances of each transition in place of its classes.
    fn with_examples(&self, count: usize) -> Result<Self> {
        let mut builder = self.skeleton();
        for (state, transition) in self.edges() {
            let inputs = examples(transition.input, count);
            let outputs = examples(transition.output, count);
            let instances = inputs.len().saturating_mul(outputs.len()).min(count);
            builder.check_size(instances)?;
            for at in 0..instances {
                let input = inputs[at / outputs.len()];
                let output = outputs[at % outputs.len()];
                builder.add(state, transition.relabeled(input, output));
            }
        }
        Ok(builder.finish())
    }

    /// Raises every path's weight to a power, for when the weights of single transitions have no
    /// such power.
    pub(super) fn rebalanced_power(&self, exponent: &Number) -> Result<Self> {
        let weights = self.plain_forest()?.rebalanced_weights();
        self.with_edge_weights(weights.iter().map(|weight| weight.power(exponent)))
    }

    /// Returns the trim machine with new weights: those of the transitions, then the final ones,
    /// then the initial ones.
    pub fn with_edge_weights(&self, weights: impl Iterator<Item = Result<W>>) -> Result<Self> {
        Ok(self.reweighted(weights)?.trim())
    }

    /// Does as [`Self::with_edge_weights`] does, but keeps the states that zeros leave dead.
    fn reweighted(&self, mut weights: impl Iterator<Item = Result<W>>) -> Result<Self> {
        let mut next = || weights.next().unwrap_or_else(|| Ok(W::zero()));
        let mut transitions = Groups::with_room(self.state_count(), self.all_transitions().len());
        let mut outgoing = Vec::new();
        for state in self.states() {
            for transition in self.transitions(state) {
                let weight = next()?;
                if !weight.is_zero() {
                    outgoing.push(transition.redirected(weight, transition.next));
                }
            }
            transitions.push(outgoing.drain(..));
        }
        let mut finals = vec![W::zero(); self.state_count()];
        for (state, _) in self.finals() {
            finals[state.index()] = next()?;
        }
        let mut initial = Vec::new();
        for (state, _) in self.initial() {
            initial.push((*state, next()?));
        }
        Ok(Self::new(initial, finals, transitions))
    }
}

/// Returns up to `count` symbols of a class, or else the label itself.
fn examples(label: Label, count: usize) -> Vec<Label> {
    match label.class() {
        Some(class) => class.examples(count).into_iter().map(Label::from).collect(),
        None => vec![label],
    }
}
