//! The queries on a normal form, which parse the acceptors that were left for last.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Form;
use crate::base::limits::Cap;
use crate::base::{Failure, Result, limits};
use crate::strings::{Beam, LanguageModel, Side, StringMachine, Transducer};
use crate::symbol::Symbol;
use crate::trees::algebra::Facing;
use crate::trees::parses::Parses;
use crate::trees::{Chart, Grammar, Query, TreeDerivation, chart, items, relaxation};
use crate::weight::{Real, Weight};

/// A grammar whose source is still to be parsed against at most one lattice.
struct LastStep<W> {
    /// The grammar.
    grammar: Arc<Grammar<W>>,
    /// The acceptor for the yield of its source.
    lattice: Option<Arc<Transducer<W>>>,
    /// The sides of the grammar that are the machine's input and output.
    facing: Facing,
    /// The limit on the edges of a forest.
    most_edges: Cap,
}

/// Parsing against a back-off model is hopeless long before the usual limit is reached, so it gets
/// this share of it.
const SHARE_WITH_MODEL: usize = 8;

/// Such a parse has about twenty edges for each rule and each state of the model. With a low estimate of
/// that, a hopeless one is refused before it starts.
const EDGES_PER_RULE_AND_STATE: usize = 12;

/// Builds the acceptor for the yield of a grammar's source. Of a back-off model, only the histories
/// that the grammar's own words lead to are built.
fn built_for<W: Weight>(
    grammar: &Grammar<W>,
    acceptor: &StringMachine<W>,
) -> Result<Arc<Transducer<W>>> {
    if !acceptor.has_model() {
        return acceptor.build();
    }
    let mut vocabulary: FxHashSet<Symbol> = grammar.words(Side::Input).collect();
    vocabulary.remove(&Symbol::EPSILON);
    let words = Transducer::loops(vocabulary.into_iter().map(|word| (word.into(), word.into())));
    Ok(Arc::new(acceptor.restrict(Side::Input, &words)?))
}

impl<W: Weight> Form<W> {
    /// Leaves at most one acceptor, on the source, since parsers read only that side.
    fn last_step(&self) -> Result<LastStep<W>> {
        let grammar = self.grammar()?.clone();
        for (side, acceptor) in Side::BOTH.into_iter().zip([&self.source_yield, &self.target_yield])
        {
            if acceptor.is_some() && grammar.copies(side) {
                return Err(Failure::Copying("that side cannot be matched with a sentence"));
            }
        }
        if self.has_yields() {
            grammar.check_applied()?;
        }
        let mut most_edges = Cap::from(&limits::FOREST_SIZE);
        if self.source_yield.iter().chain(&self.target_yield).any(StringMachine::has_model) {
            most_edges.size /= SHARE_WITH_MODEL;
        }
        let lattice = match &self.source_yield {
            Some(acceptor) => Some(built_for(&grammar, acceptor)?),
            None => None,
        };
        let Some(target_yield) = &self.target_yield else {
            return Ok(LastStep { grammar, lattice, facing: self.facing, most_edges });
        };

        let inverse = match lattice {
            Some(lattice) => {
                Parses::deduce(&grammar, &lattice, most_edges)?.to_grammar()?.inverse()
            }
            None => grammar.inverse(),
        };
        let lattice = built_for(&inverse, target_yield)?;
        if target_yield.has_model() && inverse.rules.iter().any(|rule| rule.links.len() > 1) {
            // A back-off model reads any word in any state, so each rule applies from each.
            let pairs = inverse.rules.len().saturating_mul(lattice.state_count());
            let expected = pairs.saturating_mul(EDGES_PER_RULE_AND_STATE);
            limits::within(expected, most_edges, "edges in a parse forest")?;
        }
        Ok(LastStep {
            lattice: Some(lattice),
            grammar: Arc::new(inverse),
            facing: self.facing.after_inversion(),
            most_edges,
        })
    }

    /// Returns the forest of all derivations, whose grammar may be turned round.
    pub fn parses(&self) -> Result<Parses<W>> {
        self.last_step()?.parses()
    }

    /// Returns the sentence of a machine that has one `yields`, of one string.
    pub fn sentence(&self) -> Result<Vec<Symbol>> {
        match (&self.source_yield, &self.target_yield) {
            (Some(acceptor), None) | (None, Some(acceptor)) if !acceptor.has_model() => {
                items::sentence(&*acceptor.build()?)
            }
            _ => Err(Failure::NoChart),
        }
    }

    /// Returns the chart of that sentence.
    pub fn chart(&self) -> Result<Chart> {
        let words = self.sentence()?;
        let step = self.last_step()?;
        Chart::of(&step.grammar, words, step.most_edges)
    }

    /// Returns one grammar with the same derivations.
    pub fn build(&self) -> Result<Arc<Grammar<W>>> {
        let step = self.last_step()?;
        if step.lattice.is_none() {
            return step.turned(step.grammar.clone());
        }
        step.turned(Arc::new(step.parses()?.to_grammar()?))
    }

    /// Returns only the rules of derivations that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Grammar<W>> {
        let step = self.last_step()?;
        let parses = if let Some(lattice) = &step.lattice
            && let Some(near) = chart::near_best(&step.grammar, lattice, -threshold.score())
        {
            near?
        } else {
            step.parses()?
        };
        let pruned = step.turned(Arc::new(parses.prune(threshold)?.to_grammar()?))?;
        Ok(pruned.copy())
    }

    /// Returns the sum of the weights of all derivations.
    pub fn total(&self) -> Result<W> {
        // Where rules copy, the best derivation may be far too large to write out.
        let grammar = self.grammar()?;
        if W::SEMIRING.is_selective() && !grammar.has_copies() {
            // The sum is the best weight, which the chart finds without a whole forest.
            let best = self.select(Query::Best(1))?.pop();
            return Ok(best.map_or_else(W::zero, |best| best.weight));
        }
        let step = self.last_step()?;
        if !W::SEMIRING.is_exact()
            && let Some(lattice) = &step.lattice
            && let Some(total) = step.grammar.total_in_chart(lattice)
        {
            return W::from_number(&Real::SEMIRING.convert(total.to_number(), W::SEMIRING)?);
        }
        step.parses()?.forest.total()
    }

    /// Returns the derivations that a query asks for.
    pub fn select(&self, mut query: Query) -> Result<Vec<TreeDerivation<W>>> {
        let step = self.last_step()?;
        if let Query::Distinct { side, .. } = &mut query {
            *side = step.facing.side(*side);
        }
        let derivations = if let Some(lattice) = &step.lattice
            && let Some(by_chart) = chart::select(&step.grammar, lattice, query)
        {
            by_chart?
        } else if let Some(lattice) = &step.lattice
            && let Some(bounded) =
                relaxation::select(&step.grammar, lattice, query, step.most_edges)
        {
            bounded?
        } else {
            step.parses()?.select(query)?
        };
        Ok(self.own(derivations, step.facing))
    }

    /// Returns the derivations of a transducer that a query asks for, with a model's weight for their
    /// output, among those that cube pruning keeps. A beam that keeps none is widened.
    pub fn select_in_beam(
        &self,
        query: Query,
        model: &LanguageModel<W>,
        mut beam: Beam,
        most_candidates: Cap,
    ) -> Result<Vec<TreeDerivation<W>>> {
        debug_assert!(self.facing == Facing::FORWARD && self.target_yield.is_none());
        let parses = self.parses()?;
        loop {
            let derivations = parses.select_in_beam(query, model, &mut beam, most_candidates)?;
            if !derivations.is_empty() || !beam.has_cut {
                return Ok(self.own(derivations, self.facing));
            }
            beam = beam.widened();
        }
    }

    /// Tells some derivations which models they come from, and which way they face.
    fn own(
        &self,
        mut derivations: Vec<TreeDerivation<W>>,
        facing: Facing,
    ) -> Vec<TreeDerivation<W>> {
        let models = Arc::<[_]>::from(&self.models[..]);
        for derivation in &mut derivations {
            derivation.facing = facing;
            derivation.models = models.clone();
        }
        derivations
    }
}

impl<W: Weight> LastStep<W> {
    /// Returns the complete forest.
    fn parses(&self) -> Result<Parses<W>> {
        match &self.lattice {
            Some(lattice) => Parses::deduce(&self.grammar, lattice, self.most_edges),
            None => {
                self.grammar.check_applied()?;
                Parses::all(&self.grammar)
            }
        }
    }

    /// Turns a grammar made from this step's, so that the machine's input is its source and the
    /// output its target.
    fn turned(&self, grammar: Arc<Grammar<W>>) -> Result<Arc<Grammar<W>>> {
        if self.facing == Facing::FORWARD || grammar.is_automaton() {
            return Ok(grammar);
        }
        let turned = grammar.with_sides(self.facing);
        if self.facing.is_one_sided() && turned.has_parameters() {
            return Err(Failure::NotRegular);
        }
        if self.facing.is_one_sided() && turned.copies(Side::Input) {
            return Err(Failure::Copying("that side has no automaton"));
        }
        Ok(Arc::new(turned))
    }
}
