//! Questions about a transducer's paths, answered by seeing it as a forest.

use std::collections::BTreeSet;

use super::relabel::ways_to_fill;
use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Budget, Error, Result, limits};
use crate::forest::{Forest, KBest, NodeId};
use crate::symbol::{Label, Symbol};
use crate::weight::{Number, Weight};

#[derive(Clone, Debug, PartialEq)]
pub struct Path<W> {
    pub weight: W,
    pub input: Vec<Symbol>,
    pub output: Vec<Symbol>,
}

impl<W: Weight> Transducer<W> {
    /// One edge for each transition, then for each final state, then for each initial one.
    fn forest(&self, weigh: impl Fn(&Transition<W>) -> Result<W>) -> Result<Forest<W>> {
        let node = |state: StateId| NodeId(state.0 + 1);
        let mut forest = Forest::default();
        for (state, transition) in self.edges() {
            forest.add_edge(node(state), weigh(transition)?, [node(transition.next)]);
        }
        self.finals().for_each(|(state, weight)| forest.add_edge(node(state), weight.clone(), []));
        self.initial()
            .iter()
            .for_each(|(state, weight)| forest.add_edge(Forest::<W>::GOAL, weight.clone(), [node(*state)]));
        Ok(forest)
    }

    /// The sum over all paths. The machine is trim.
    pub fn total(&self) -> Result<W> {
        let ways = |label| ways_to_fill::<W>(label).ok_or(Error::OpenSum);
        self.forest(|t| Ok(t.weight.repeated(ways(t.input)? * ways(t.output)?)))?.total()
    }

    /// Up to `count` paths, best first. Where a path may hold any symbol of a class, it holds an example.
    pub fn best_paths(&self, count: usize) -> Result<Vec<Path<W>>> {
        if self.all_transitions().iter().any(|t| t.input.is_class() || t.output.is_class()) {
            return self.with_examples(count)?.best_paths(count);
        }
        let forest = self.forest(|transition| Ok(transition.weight.clone()))?;
        let mut search = KBest::new(&forest)?;
        let mut budget = Budget::new("symbols in the best paths", limits::STRING_LENGTH);
        let mut paths = Vec::new();
        for whole in search.take(count) {
            let mut path = Path { weight: search.weight(whole).clone(), input: Vec::new(), output: Vec::new() };
            let mut rest = Some(whole);
            while let Some((edge, mut tails)) = rest.map(|id| search.parts(id)) {
                if let Some(transition) = self.all_transitions().get(edge.index()) {
                    path.input.extend(transition.input.symbol());
                    path.output.extend(transition.output.symbol());
                }
                rest = tails.next();
            }
            budget.spend(path.input.len() + path.output.len())?;
            paths.push(path);
        }
        Ok(paths)
    }

    /// With up to `count` instances of each transition in place of its classes.
    fn with_examples(&self, count: usize) -> Result<Self> {
        let examples = |label: Label| -> Vec<Label> {
            label.class().map_or(vec![label], |class| class.examples(count).into_iter().map(Label::from).collect())
        };
        let mut builder = self.skeleton();
        for (state, t) in self.edges() {
            let (inputs, outputs) = (examples(t.input), examples(t.output));
            let pairs = inputs.iter().flat_map(|&input| outputs.iter().map(move |&output| (input, output))).take(count);
            pairs.for_each(|(input, output)| {
                builder.add(state, Transition::new(input, output, t.weight.clone(), t.next))
            });
            builder.check_size(0)?;
        }
        Ok(builder.finish())
    }

    /// The distinct strings on one side of the paths, in the order of their symbols' names. The machine is trim.
    pub fn strings(&self, side: Side, limit: usize) -> Result<Vec<Vec<Symbol>>> {
        let open = self.all_transitions().iter().any(|transition| transition.label(side).multiplicity().is_none());
        let support = self.support(side)?;
        if open || !support.is_acyclic() {
            return Err(Error::Infinite("strings in this machine"));
        }
        let mut found = BTreeSet::new();
        let mut pending: Vec<_> = support.initial().iter().map(|&(state, _)| (state, Vec::new())).collect();
        while let Some((state, prefix)) = pending.pop() {
            for t in support.transitions(state) {
                let symbols =
                    t.input.symbol().into_iter().chain(t.input.class().into_iter().flat_map(|class| class.members()));
                pending.extend(symbols.map(|symbol| (t.next, [&prefix[..], &[symbol]].concat())));
            }
            if support.is_final(state) {
                found.insert((prefix.iter().map(|symbol| symbol.name()).collect::<Vec<_>>(), prefix));
            }
            limits::within(found.len() + pending.len(), limit, "strings in a list")?;
        }
        Ok(found.into_iter().map(|(_, string)| string).collect())
    }

    /// The one string that a trim acceptor has, if it has one path, of weight one.
    pub fn as_string(&self) -> Option<Vec<Symbol>> {
        let [(start, _)] = self.initial() else { return None };
        let (mut state, mut symbols) = (*start, Vec::new());
        while let ([only], false) = (self.transitions(state), self.is_final(state)) {
            symbols.extend(if only.input.is_class() { return None } else { only.input.symbol() });
            state = only.next;
        }
        (self.transitions(state).is_empty() && self.weights().all(|weight| *weight == W::one())).then_some(symbols)
    }

    /// Every path's weight raised to a power, for when the weights of single transitions have no such power.
    pub(super) fn rebalanced_power(&self, exponent: &Number) -> Result<Self> {
        let mut weights = self.forest(|transition| Ok(transition.weight.clone()))?.rebalanced_weights().into_iter();
        let mut next = || weights.next().unwrap_or_else(W::zero).power(exponent);
        let mut builder = Builder::with_states(self.state_count());
        for (state, transition) in self.edges() {
            builder.add(state, transition.redirected(next()?, transition.next));
        }
        for (state, _) in self.finals() {
            builder.add_final(state, next()?);
        }
        for (state, _) in self.initial() {
            builder.initial.push((*state, next()?));
        }
        Ok(builder.finish())
    }
}
