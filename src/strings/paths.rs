//! Questions about a transducer's paths, answered by seeing it as a forest.

use super::relabel::ways_to_fill;
use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Budget, Failure, Numbering, Result, limits};
use crate::forest::{Forest, NodeId, Selected};
use crate::symbol::{Label, Symbol};
use crate::weight::{Number, Weight};

#[derive(Clone, Debug, PartialEq)]
pub struct Path<W> {
    pub weight: W,
    /// What each transition reads and writes, unless both are ε.
    pub steps: Vec<[Symbol; 2]>,
}

impl<W> Path<W> {
    pub fn side(&self, side: Side) -> Vec<Symbol> {
        self.steps
            .iter()
            .map(|step| step[side.index()])
            .filter(|&symbol| symbol != Symbol::EPSILON)
            .collect()
    }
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
        self.initial().iter().for_each(|(state, weight)| {
            forest.add_edge(Forest::<W>::GOAL, weight.clone(), [node(*state)])
        });
        Ok(forest)
    }

    /// The sum over all paths. The machine is trim.
    pub fn total(&self) -> Result<W> {
        self.summing_forest()?.total()
    }

    /// The same paths, with the total of what can follow each state moved before it.
    pub fn push_weights(&self) -> Result<Self> {
        let (totals, forest) = (
            self.summing_forest()?.totals()?,
            self.forest(|transition| Ok(transition.weight.clone()))?,
        );
        // Where signed weights cancel, nothing can be moved.
        let potential = |node: NodeId| {
            if node == Forest::<W>::GOAL || totals[node.index()].is_zero() {
                W::one()
            } else {
                totals[node.index()].clone()
            }
        };
        let pushed = |edge| {
            forest
                .tails(edge)
                .iter()
                .fold(forest.weight(edge).clone(), |weight, &tail| weight.times(&potential(tail)))
                .divide(&potential(forest.head(edge)))
        };
        self.with_edge_weights(forest.edges().map(|edge| Ok(pushed(edge))))
    }

    /// With each class counted once for each of its symbols.
    fn summing_forest(&self) -> Result<Forest<W>> {
        let ways = |label| ways_to_fill::<W>(label).ok_or(Failure::OpenSum);
        self.forest(|t| Ok(t.weight.repeated(ways(t.input)? * ways(t.output)?)))
    }

    /// Up to `count` paths, best first. Where a path may hold any symbol of a class, it holds an
    /// example.
    pub fn best_paths(&self, count: usize) -> Result<Vec<Path<W>>> {
        self.select(count, |_, forest| forest.best(count))
    }

    /// Like [`Self::best_paths`], but only the best path of each output.
    pub fn best_outputs(&self, count: usize) -> Result<Vec<Path<W>>> {
        self.select(count, |machine, forest| {
            // Outputs are lists that share their ends; the empty one is number zero.
            let mut outputs = Numbering::default();
            outputs.number((Symbol::EPSILON, 0));
            forest.best_distinct(count, &mut |edge, rest| {
                let (symbol, rest) = (
                    machine.all_transitions().get(edge.index()).and_then(|t| t.output.symbol()),
                    rest.first().copied().unwrap_or(0),
                );
                symbol.map_or(rest, |symbol| outputs.number((symbol, rest)))
            })
        })
    }

    /// Paths drawn in proportion to their weights.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<Path<W>>> {
        let mut sizes = self
            .all_transitions()
            .iter()
            .map(|t| Some(t.input.multiplicity()? * t.output.multiplicity()?));
        self.select(
            sizes
                .try_fold(1, |most, size| size.map(|size| size.max(most)))
                .ok_or(Failure::OpenSum)?,
            |_, forest| forest.sample(count, seed),
        )
    }

    /// Only the transitions of paths that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Self> {
        let forest = self.forest(|transition| Ok(transition.weight.clone()))?;
        let kept = forest.within(threshold)?;
        self.with_edge_weights(forest.edges().map(|edge| {
            Ok(if kept[edge.index()] { forest.weight(edge).clone() } else { W::zero() })
        }))
    }

    /// The paths that `choose` picks from the forest, once each transition with classes is
    /// `examples` transitions.
    fn select(
        &self,
        examples: usize,
        choose: impl FnOnce(&Self, &Forest<W>) -> Result<Vec<Selected<W>>>,
    ) -> Result<Vec<Path<W>>> {
        let has_classes = self.has_classes();
        let concrete = has_classes.then(|| self.with_examples(examples)).transpose()?;
        let machine = concrete.as_ref().unwrap_or(self);
        let path = |(weight, edges): Selected<W>| {
            let transitions =
                edges.iter().filter_map(|edge| machine.all_transitions().get(edge.index()));
            let step = |t: &Transition<W>| {
                Side::BOTH.map(|side| t.label(side).symbol().unwrap_or_default())
            };
            Path { weight, steps: transitions.filter(|t| !t.is_epsilon()).map(step).collect() }
        };
        let selected =
            choose(machine, &machine.forest(|transition| Ok(transition.weight.clone()))?)?;
        for (weight, _) in &selected {
            weight.check_range()?;
        }
        Ok(selected.into_iter().map(path).collect())
    }

    /// With up to `count` instances of each transition in place of its classes.
    fn with_examples(&self, count: usize) -> Result<Self> {
        let examples = |label: Label| -> Vec<Label> {
            label.class().map_or(vec![label], |class| {
                class.examples(count).into_iter().map(Label::from).collect()
            })
        };
        let mut builder = self.skeleton();
        for (state, t) in self.edges() {
            let (inputs, outputs) = (examples(t.input), examples(t.output));
            builder.check_size(inputs.len().saturating_mul(outputs.len()).min(count))?;
            let pairs = inputs
                .iter()
                .flat_map(|&input| outputs.iter().map(move |&output| (input, output)))
                .take(count);
            pairs.for_each(|(input, output)| {
                builder.add(state, Transition::new(input, output, t.weight.clone(), t.next))
            });
        }
        Ok(builder.finish())
    }

    /// The distinct strings on one side of the paths, in the order of their symbols' names. The
    /// machine is trim.
    pub fn strings(
        &self,
        side: Side,
        limit: impl Into<limits::Cap> + Copy,
    ) -> Result<Vec<Vec<Symbol>>> {
        let open = self
            .all_transitions()
            .iter()
            .any(|transition| transition.label(side).multiplicity().is_none());
        let support = self.support(side)?;
        if open || !support.is_acyclic() {
            return Err(Failure::Infinite("strings in this machine"));
        }
        // Depth first, with one prefix: each entry has the length that it goes on from, and its
        // next symbol.
        let (mut found, mut prefix, mut symbols) = (
            Vec::new(),
            Vec::new(),
            Budget::new("symbols in a list of strings", &limits::STRING_LENGTH),
        );
        let mut pending: Vec<_> =
            support.initial().iter().map(|&(state, _)| (state, 0, None)).collect();
        while let Some((state, length, symbol)) = pending.pop() {
            prefix.truncate(length);
            prefix.extend(symbol);
            for t in support.transitions(state) {
                let symbols = t
                    .input
                    .symbol()
                    .into_iter()
                    .chain(t.input.class().into_iter().flat_map(|class| class.members()));
                pending.extend(symbols.map(|symbol| (t.next, prefix.len(), Some(symbol))));
            }
            if support.is_final(state) {
                symbols.spend(prefix.len())?;
                found.push(prefix.clone());
            }
            limits::within(found.len() + pending.len(), limit, "strings in a list")?;
        }
        // Characters are numbered in the order of their names, and words are not.
        if found.iter().flatten().any(|symbol| symbol.is_word()) {
            found.sort_by_cached_key(|string| {
                string.iter().map(|symbol| symbol.name()).collect::<Vec<_>>()
            });
        } else {
            found.sort_unstable();
        }
        Ok(found)
    }

    /// The one string that a trim acceptor has, if it has one path, of weight one.
    pub fn as_string(&self) -> Option<Vec<Symbol>> {
        let [(start, _)] = self.initial() else { return None };
        let (mut state, mut symbols) = (*start, Vec::new());
        while let ([only], false) = (self.transitions(state), self.is_final(state)) {
            symbols.extend(if only.input.is_class() { return None } else { only.input.symbol() });
            state = only.next;
        }
        (self.transitions(state).is_empty() && self.weights().all(|weight| *weight == W::one()))
            .then_some(symbols)
    }

    /// Every path's weight raised to a power, for when the weights of single transitions have no
    /// such power.
    pub(super) fn rebalanced_power(&self, exponent: &Number) -> Result<Self> {
        let weights = self.forest(|transition| Ok(transition.weight.clone()))?.rebalanced_weights();
        self.with_edge_weights(weights.iter().map(|weight| weight.power(exponent)))
    }

    /// With a new weight for each edge of the forest, and trimmed.
    pub fn with_edge_weights(&self, mut weights: impl Iterator<Item = Result<W>>) -> Result<Self> {
        let mut next = || weights.next().unwrap_or_else(|| Ok(W::zero()));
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
        Ok(builder.finish().trim())
    }
}
