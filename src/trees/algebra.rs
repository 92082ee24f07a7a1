//! The operations on grammars that go rule by rule: sums, scaling, powers, inverses and trimming.

use std::sync::Arc;

use smallvec::smallvec;

use super::grammar::node_of;
use super::rule::{Origin, check_rule_count};
use super::{Grammar, Names, Node, NonterminalId, Rule, RuleId, Term};
use crate::base::{Failure, Numbering, Result};
use crate::strings::Side;
use crate::weight::{Number, Weight};

/// The sides of a grammar that play the parts of input and output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facing {
    /// The side that plays the input.
    pub input: Side,
    /// The side that plays the output.
    pub output: Side,
}

impl Facing {
    /// Each side plays its own part.
    pub const FORWARD: Self = Self { input: Side::Input, output: Side::Output };

    /// One side plays both parts, as in an automaton.
    pub fn only(side: Side) -> Self {
        Self { input: side, output: side }
    }

    /// Returns the side that plays a part.
    #[inline]
    pub fn side(self, part: Side) -> Side {
        match part {
            Side::Input => self.input,
            Side::Output => self.output,
        }
    }

    /// Tells whether one side plays both parts.
    pub fn is_one_sided(self) -> bool {
        self.input == self.output
    }

    /// Returns the facing that shows the same terms once the grammar has been inverted.
    pub fn after_inversion(self) -> Self {
        Self { input: self.input.other(), output: self.output.other() }
    }
}

impl<W: Weight> Grammar<W> {
    /// Returns a grammar with the same rules, and nothing worked out from them yet.
    pub(super) fn copy(&self) -> Self {
        self.with_rules(self.rules.clone())
    }

    /// Returns the grammar with only some of its rules.
    pub(super) fn with_only(&self, rules: &[RuleId]) -> Self {
        let rules = rules.iter().map(|&id| self.rule(id).clone()).collect();
        self.with_rules(rules)
    }

    /// Returns the grammar as a model of its own: each rule is its own origin.
    pub fn into_model(mut self) -> Self {
        for (at, rule) in self.rules.iter_mut().enumerate() {
            rule.origins = smallvec![Origin { model: 0, rule: RuleId::at(at) }];
        }
        Self::new(self.names, self.starts, self.rules)
            .written_as(self.written)
            .with_features(self.features)
    }

    /// Tells whether it has just one start, and that has the weight one.
    pub fn has_plain_start(&self) -> bool {
        matches!(&self.starts[..], [(_, weight)] if *weight == W::one())
    }

    /// Returns the grammar with one new start of weight one, whose rules lead to the old starts.
    pub fn with_one_start(&self) -> Self {
        let start = NonterminalId::at(self.names.len());
        let names = Names::joined(vec![self.names.clone(), vec!["root".to_owned()].into()]);

        let term: Term = Arc::new([Node::Link(0, 0)]);
        let mut rules = Vec::with_capacity(self.starts.len() + self.rules.len());
        for (old, weight) in &self.starts {
            rules.push(Rule::of_automaton(start, weight.clone(), smallvec![*old], term.clone()));
        }
        rules.extend_from_slice(&self.rules);
        self.with_states(names, vec![(start, W::one())], rules)
    }

    /// Returns the grammar without the rules and nonterminals that no derivation uses.
    pub fn trim(mut self) -> Self {
        let mut is_useful = vec![false; self.rules.len() + self.starts.len()];
        for edge in self.forest().useful_edges().items() {
            is_useful[edge.index()] = true;
        }
        let mut is_useful = is_useful.into_iter();
        self.rules.retain(|_| is_useful.next() == Some(true));
        self.starts.retain(|_| is_useful.next() == Some(true));

        let mut kept = Numbering::default();
        let mut renumber = |id: &mut NonterminalId| *id = NonterminalId(kept.number(*id));
        for (start, _) in &mut self.starts {
            renumber(start);
        }
        for rule in &mut self.rules {
            renumber(&mut rule.head);
            for link in &mut rule.links {
                renumber(link);
            }
        }
        let names = self.names.select(kept.keys());
        Self::combined(names, self.starts, self.rules, self.model_count).written_as(self.written)
    }

    /// Returns the grammar with the two sides of each rule exchanged.
    pub fn inverse(&self) -> Self {
        self.with_sides(Facing::FORWARD.after_inversion())
    }

    /// Returns the grammar with some sides of each rule as its source and target.
    pub(super) fn with_sides(&self, facing: Facing) -> Self {
        let turned = |rule: &Rule<W>| Rule {
            source: rule.term(facing.input).clone(),
            target: rule.term(facing.output).clone(),
            ..rule.clone()
        };
        let rules = self.rules.iter().map(turned).collect();
        // One side of a transducer is an automaton, which its author has not written.
        let written = if facing.is_one_sided() { None } else { self.written };
        self.with_rules(rules).written_as(written)
    }

    /// Multiplies the weight of every derivation by a factor.
    pub fn scale(&self, factor: &W) -> Self {
        let starts =
            self.starts.iter().map(|(start, weight)| (*start, weight.times(factor))).collect();
        self.with_states(self.names.clone(), starts, self.rules.clone())
    }

    /// Returns the grammar with the derivations of all the terms, whose nonterminals stay apart.
    pub fn sum(terms: &[Arc<Self>]) -> Result<Self> {
        check_rule_count(terms.iter().map(|term| term.rules.len()).sum())?;
        let mut offset = 0;
        let mut starts = Vec::new();
        let mut rules = Vec::new();
        let mut model_count = 0;
        for term in terms {
            let moved = |id: &NonterminalId| NonterminalId(id.0 + offset);
            starts.extend(term.starts.iter().map(|(start, weight)| (moved(start), weight.clone())));
            rules.extend(term.rules.iter().map(|rule| Rule {
                head: moved(&rule.head),
                links: rule.links.iter().map(moved).collect(),
                origins: rule.origins_after(model_count).collect(),
                ..rule.clone()
            }));
            model_count += term.model_count;
            offset += term.nonterminal_count() as u32;
        }
        let names = Names::joined(terms.iter().map(|term| term.names.clone()).collect());
        let written = terms.iter().find_map(|term| term.written);
        Ok(Self::combined(names, starts, rules, model_count).written_as(written))
    }

    /// Converts the weights of the rules, in order, and then those of the starts.
    pub fn map_weights(&self, mut convert: impl FnMut(&W) -> Result<W>) -> Result<Self> {
        let mut rules = self.rules.clone();
        for rule in &mut rules {
            rule.weight = convert(&rule.weight)?;
        }
        let mut starts = self.starts.clone();
        for (_, weight) in &mut starts {
            *weight = convert(weight)?;
        }
        Ok(self.with_states(self.names.clone(), starts, rules))
    }

    /// Returns the grammar with the same derivations, in which those of each nonterminal have a total
    /// of one.
    pub fn push_weights(&self) -> Result<Self> {
        let mut grammar = self.copy().trim();
        let totals = grammar.forest().totals()?;
        // Where signed weights cancel, nothing can be moved.
        let potential = |nonterminal| match &totals[node_of(nonterminal).index()] {
            total if total.is_zero() => W::one(),
            total => total.clone(),
        };
        for rule in &mut grammar.rules {
            for &link in &rule.links {
                rule.weight = rule.weight.times(&potential(link));
            }
            rule.weight = rule.weight.divide(&potential(rule.head));
        }
        for (start, weight) in &mut grammar.starts {
            *weight = weight.times(&potential(*start));
        }
        Ok(grammar)
    }

    /// Returns the grammar in which the weights of each nonterminal's rules sum to one, as those of
    /// the starts do.
    pub fn normalize(&self) -> Result<Self> {
        let mut grammar = self.without_silent_links()?;
        let mut sums = vec![W::zero(); grammar.nonterminal_count()];
        for rule in &grammar.rules {
            sums[rule.head.index()].add(&rule.weight);
        }
        let mut start_sum = W::zero();
        for (_, weight) in &grammar.starts {
            start_sum.add(weight);
        }
        let share = |weight: &W, sum: &W| {
            if sum.is_zero() { Err(Failure::DivisionByZero) } else { Ok(weight.divide(sum)) }
        };
        for rule in &mut grammar.rules {
            rule.weight = share(&rule.weight, &sums[rule.head.index()])?;
        }
        for (_, weight) in &mut grammar.starts {
            *weight = share(weight, &start_sum)?;
        }
        Ok(grammar)
    }

    /// Raises the weight of every derivation to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        if let Ok(power) = self.map_weights(|weight| weight.power(exponent)) {
            let features = self.features.as_ref().map(|own| own.scaled(exponent.to_f64()));
            return Ok(power.with_features(features));
        }
        // The weight of a whole derivation may have a power although those of its rules have none.
        let mut weights = self.forest().rebalanced_weights().into_iter();
        self.map_weights(|_| weights.next().unwrap_or_else(W::zero).power(exponent))
    }
}
