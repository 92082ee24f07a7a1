//! The one representation of tree machines: a weighted grammar of derivations, with a term on each
//! side of a rule.
//!
//! An automaton has the same term on both sides. A transducer and a synchronous grammar have
//! different ones, and adjunction is a nonterminal with a parameter.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::chart::{SumTables, Tables};
use super::deduction::Program;
use super::product::RunIndex;
use super::relaxation::Relaxation;
use super::roots::RootIndex;
use super::siblings::MORE_CHILDREN;
use super::{Features, Names, Node, NonterminalId, Notation, Rule, RuleId, Tree};
use crate::base::{Failure, Groups, Result};
use crate::forest::{Forest, NodeId};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A weighted grammar. No weight in it is zero, and start nonterminals have no parameters.
#[derive(Debug)]
pub struct Grammar<W> {
    /// The name of each nonterminal. Names need not differ.
    pub names: Names,
    /// The notation that its author chose, if that is known.
    pub written: Option<Notation>,
    /// The nonterminals with which a derivation can begin, and the weight of doing so.
    pub starts: Vec<(NonterminalId, W)>,
    /// The rules, in the order of their numbers.
    pub rules: Vec<Rule<W>>,
    /// The number of models that the rules' origins refer to.
    pub model_count: u32,
    /// What the weights of the rules were made from. A grammar that is made from this one has none.
    pub features: Option<Features>,
    /// What has been worked out from the rules.
    pub(super) caches: Caches<W>,
}

/// What is worked out from a grammar's rules when first needed, and then kept.
#[derive(Debug)]
pub struct Caches<W> {
    /// The rules of each nonterminal.
    by_head: OnceLock<Groups<RuleId>>,
    /// The answer of [`Grammar::is_automaton`].
    is_automaton: OnceLock<bool>,
    /// The answer of [`Grammar::notation`].
    pub notation: OnceLock<Notation>,
    /// What concerns one side, by [`Side::index`].
    pub sides: [SideCaches; 2],
    /// The index for being the automaton of a product.
    pub runs: OnceLock<RunIndex<W>>,
    /// The sources, compiled for deduction.
    pub program: OnceLock<Program>,
    /// The sources, arranged for the chart, if the chart can work with them.
    pub tables: OnceLock<Option<Tables>>,
    /// The weights, arranged for sums in the chart, if the chart can work with them.
    pub sums: OnceLock<Option<SumTables>>,
    /// The context-free bound on a grammar with parameters, if it has one.
    pub relaxation: OnceLock<Option<Box<Relaxation>>>,
    /// The grammar in binary form, unless it is in that form itself.
    pub binary: OnceLock<Option<Box<Grammar<W>>>>,
}

/// What is worked out from the terms on one side.
#[derive(Debug, Default)]
pub struct SideCaches {
    /// The special nodes that occur.
    survey: OnceLock<Survey>,
    /// Each label, with whether it is that of a leaf.
    pub labels: OnceLock<FxHashSet<(Symbol, bool)>>,
    /// Whether each nonterminal derives just one tree.
    pub has_fixed_trees: OnceLock<bool>,
    /// The rules by their root and first leaf.
    pub roots: OnceLock<RootIndex>,
}

/// Which special nodes the terms on one side have.
#[derive(Debug, Default)]
pub struct Survey {
    /// Whether some term is a string.
    has_strings: bool,
    /// Whether some term has a parameter.
    pub has_parameters: bool,
    /// Whether some term copies or deletes a subtree.
    pub copies: bool,
    /// Whether some node stands for its children.
    pub has_more_children: bool,
}

/// A grammar as one operand of a product or a composition.
pub struct Operand<'a, W> {
    /// The grammar.
    pub grammar: &'a Grammar<W>,
    /// The number of models that come before this grammar's own in the result.
    pub model_offset: u32,
}

// Deriving these would ask the same of `W`.
impl<W> Copy for Operand<'_, W> {}

impl<W> Clone for Operand<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Returns the node for a nonterminal in a forest of a whole grammar, where node zero is the goal.
#[inline]
pub fn node_of(nonterminal: NonterminalId) -> NodeId {
    NodeId(nonterminal.0 + 1)
}

impl<W: Weight> Grammar<W> {
    /// Returns a grammar that counts as one model. Starts and rules of weight zero are dropped.
    pub fn new(
        names: impl Into<Names>,
        starts: Vec<(NonterminalId, W)>,
        rules: Vec<Rule<W>>,
    ) -> Self {
        Self::combined(names.into(), starts, rules, 1)
    }

    /// Returns a grammar whose rules have origins in some number of models.
    pub(super) fn combined(
        names: Names,
        mut starts: Vec<(NonterminalId, W)>,
        mut rules: Vec<Rule<W>>,
        model_count: u32,
    ) -> Self {
        starts.retain(|(_, weight)| !weight.is_zero());
        rules.retain(|rule| !rule.weight.is_zero());
        let caches = Caches {
            by_head: OnceLock::new(),
            is_automaton: OnceLock::new(),
            notation: OnceLock::new(),
            sides: Default::default(),
            runs: OnceLock::new(),
            program: OnceLock::new(),
            tables: OnceLock::new(),
            sums: OnceLock::new(),
            relaxation: OnceLock::new(),
            binary: OnceLock::new(),
        };
        Self { names, written: None, starts, rules, model_count, features: None, caches }
    }

    /// Returns another grammar, made from the same models and shown in the same notation.
    pub(super) fn with_states(
        &self,
        names: Names,
        starts: Vec<(NonterminalId, W)>,
        rules: Vec<Rule<W>>,
    ) -> Self {
        Self::combined(names, starts, rules, self.model_count).written_as(self.written)
    }

    /// Does as [`Self::with_states`] does, and keeps the nonterminals and the starts.
    pub(super) fn with_rules(&self, rules: Vec<Rule<W>>) -> Self {
        self.with_states(self.names.clone(), self.starts.clone(), rules)
    }

    /// Returns the automaton that gives one tree weight one.
    pub fn of_tree(tree: &Tree) -> Self {
        let mut rules = Vec::new();
        let root = tree.fold(|label, children| {
            let head = NonterminalId::at(rules.len());
            rules.push(Rule::flat(head, W::one(), label, children.into()));
            head
        });
        let names = Names::of_nodes(&mut rules.iter().map(|rule| &rule.links[..]));
        Self::new(names, vec![(root, W::one())], rules)
    }

    /// Returns the grammar as an operand whose models come after `model_offset` others.
    pub(super) fn as_operand(&self, model_offset: u32) -> Operand<'_, W> {
        Operand { grammar: self, model_offset }
    }

    /// Returns the number of nonterminals.
    pub fn nonterminal_count(&self) -> usize {
        self.names.len()
    }

    /// Returns the rule with a number.
    #[inline]
    pub fn rule(&self, id: RuleId) -> &Rule<W> {
        &self.rules[id.index()]
    }

    /// Returns each rule with its number.
    pub fn numbered_rules(&self) -> impl Iterator<Item = (RuleId, &Rule<W>)> + Clone {
        self.rules.iter().enumerate().map(|(at, rule)| (RuleId::at(at), rule))
    }

    /// Returns the rules of a nonterminal, in order.
    pub fn rules_of(&self, head: NonterminalId) -> &[RuleId] {
        let by_head = self.caches.by_head.get_or_init(|| {
            let pairs = self.numbered_rules().map(|(id, rule)| (rule.head.index(), id));
            Groups::collect(self.nonterminal_count(), pairs)
        });
        &by_head[head.index()]
    }

    /// Returns which special nodes one side has, which is found out once.
    pub(super) fn survey(&self, side: Side) -> &Survey {
        self.caches.sides[side.index()].survey.get_or_init(|| {
            let more = *MORE_CHILDREN;
            let mut survey = Survey::default();
            for term in self.rules.iter().map(|rule| rule.term(side)) {
                survey.has_strings |= matches!(term[0], Node::Label(Symbol::EPSILON, 1..));
                for node in term.iter() {
                    match *node {
                        Node::Label(label, _) => survey.has_more_children |= label == more,
                        Node::Parameter(_) => survey.has_parameters = true,
                        Node::Copies(_) | Node::Deleted(_) => survey.copies = true,
                        Node::Link(..) => {}
                    }
                }
            }
            survey
        })
    }

    /// Tells whether some rule has a parameter on either side.
    pub fn has_parameters(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.survey(side).has_parameters)
    }

    /// Tells whether some rule has a silent link.
    pub(super) fn has_silent_links(&self) -> bool {
        self.rules.iter().any(|rule| !rule.silent_links().is_empty())
    }

    /// Returns the nodes of all terms on one side.
    pub(super) fn nodes(&self, side: Side) -> impl Iterator<Item = Node> {
        self.rules.iter().flat_map(move |rule| rule.term(side).iter().copied())
    }

    /// Returns the labels of the leaves on one side, with repeats.
    pub fn words(&self, side: Side) -> impl Iterator<Item = Symbol> {
        self.nodes(side).filter_map(Node::leaf)
    }

    /// Returns the labels of the nodes with children on one side.
    pub fn inner_labels(&self, side: Side) -> FxHashSet<Symbol> {
        let mut labels = FxHashSet::default();
        for node in self.nodes(side) {
            if let Node::Label(label, 1..) = node {
                labels.insert(label);
            }
        }
        labels
    }

    /// Tells whether every rule has the same term on both sides, without parameters.
    pub fn is_automaton(&self) -> bool {
        *self.caches.is_automaton.get_or_init(|| {
            self.rules.iter().all(|rule| rule.source == rule.target)
                && !self.survey(Side::Input).has_parameters
        })
    }

    /// Tells whether some rule has a string, not a tree, on one side.
    pub fn has_strings(&self, side: Side) -> bool {
        self.survey(side).has_strings
    }

    /// Fails if one side has strings. A string is stored with the brackets of its derivation, by
    /// which equal strings would fail to match.
    pub(super) fn require_trees(&self, side: Side) -> Result<()> {
        if self.has_strings(side) { Err(Failure::StringSide) } else { Ok(()) }
    }

    /// Returns the forest of all derivations: one edge for each rule, then one for each start.
    pub fn forest(&self) -> Forest<W> {
        let mut forest = Forest::default();
        for rule in &self.rules {
            let tails = rule.links.iter().copied().map(node_of);
            forest.add_edge(node_of(rule.head), rule.weight.clone(), tails);
        }
        for (start, weight) in &self.starts {
            forest.add_edge(Forest::<W>::GOAL, weight.clone(), [node_of(*start)]);
        }
        forest
    }
}
