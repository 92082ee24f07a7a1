//! The one representation of tree machines: a weighted grammar of derivations, with a term on each
//! side of a rule.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Tree;
use super::chart::Tables;
use super::deduction::Program;
use super::roots::RootIndex;
use super::runs::RunIndex;
use crate::base::{Failure, Groups, Numbering, Result, id, limits};
use crate::forest::{Forest, NodeId};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::{Number, Weight};

id! {
    /// A nonterminal, which is also a state of the automaton or transducer that the grammar stands
    /// for.
    NonterminalId
}
id! {
    /// A rule of a grammar.
    RuleId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    /// A label and its number of children. The label ε over children only joins them into a string.
    Label(Symbol, u32),
    /// What the rule's link with this index derives, and the number of arguments that it is given.
    Link(u32, u32),
    /// An argument of the rule's head.
    Parameter(u32),
}

impl Node {
    pub fn arity(self) -> usize {
        match self {
            Self::Label(_, arity) | Self::Link(_, arity) => arity as usize,
            Self::Parameter(_) => 0,
        }
    }
}

/// Nodes in pre-order.
pub type Term = Arc<[Node]>;

/// The position after the subterm that starts at each position.
pub fn subterm_ends(term: &[Node]) -> SmallVec<[u32; 16]> {
    let mut ends = smallvec::smallvec![0; term.len()];
    for at in (0..term.len()).rev() {
        ends[at] = (0..term[at].arity()).fold(at as u32 + 1, |child, _| ends[child as usize]);
    }
    ends
}

/// The positions of a node's children.
pub fn children<'a>(
    term: &[Node],
    ends: &'a [u32],
    at: usize,
) -> impl Iterator<Item = usize> + use<'a> {
    (0..term[at].arity())
        .scan(at + 1, |next, _| Some(std::mem::replace(next, ends[*next] as usize)))
}

/// Each link occurs once in each term, and so does each parameter of that side. A link may also be
/// *silent*, absent from both terms and after the others: it then adds only its weight and its
/// choices, and its own rules have [`Rule::silent`] terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule<W> {
    pub head: NonterminalId,
    pub weight: W,
    pub links: SmallVec<[NonterminalId; 4]>,
    pub source: Term,
    pub target: Term,
    /// The rules of the models that it was made from.
    pub origins: Origins,
}

pub type Origins = SmallVec<[Origin; 2]>;

/// A rule of one of the grammars that a product, a sum or a composition was built from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub model: u32,
    pub rule: RuleId,
}

impl<W> Rule<W> {
    pub fn new(
        head: NonterminalId,
        weight: W,
        links: SmallVec<[NonterminalId; 4]>,
        source: Term,
        target: Term,
    ) -> Self {
        Self { head, weight, links, source, target, origins: Origins::new() }
    }

    /// Its origins, in a list of models that has `offset` others first.
    pub fn origins_after(&self, offset: u32) -> impl Iterator<Item = Origin> {
        self.origins.iter().map(move |origin| Origin { model: origin.model + offset, ..*origin })
    }

    pub fn of_automaton(
        head: NonterminalId,
        weight: W,
        links: SmallVec<[NonterminalId; 4]>,
        term: Term,
    ) -> Self {
        Self::new(head, weight, links, term.clone(), term)
    }

    /// A label over nonterminals.
    pub fn flat(
        head: NonterminalId,
        weight: W,
        label: Symbol,
        links: SmallVec<[NonterminalId; 4]>,
    ) -> Self {
        let children = (0..links.len() as u32).map(|link| Node::Link(link, 0));
        let term =
            std::iter::once(Node::Label(label, links.len() as u32)).chain(children).collect();
        Self::of_automaton(head, weight, links, term)
    }

    pub fn silent(head: NonterminalId, weight: W, links: SmallVec<[NonterminalId; 4]>) -> Self {
        Self::of_automaton(head, weight, links, Arc::new([Node::Label(Symbol::EPSILON, 0)]))
    }

    pub fn term(&self, side: Side) -> &Term {
        if side == Side::Input { &self.source } else { &self.target }
    }

    pub fn silent_links(&self) -> std::ops::Range<u32> {
        self.source.iter().filter(|node| matches!(node, Node::Link(..))).count() as u32
            ..self.links.len() as u32
    }

    /// The links as the source term meets them, then the silent ones: the order in which parsers
    /// find them.
    pub fn links_in_source_order(&self) -> impl Iterator<Item = u32> {
        let written = self
            .source
            .iter()
            .filter_map(|node| if let Node::Link(link, _) = node { Some(*link) } else { None });
        written.chain(self.silent_links())
    }
}

/// No weight in a grammar is zero, and start nonterminals have no parameters.
#[derive(Debug)]
pub struct Grammar<W> {
    pub names: Vec<String>,
    pub starts: Vec<(NonterminalId, W)>,
    pub rules: Vec<Rule<W>>,
    /// How many models the rules' origins count.
    pub model_count: u32,
    by_head: OnceLock<Groups<RuleId>>,
    is_automaton: OnceLock<bool>,
    has_strings: [OnceLock<bool>; 2],
    pub(super) root_indexes: [OnceLock<RootIndex>; 2],
    pub(super) run_index: OnceLock<RunIndex<W>>,
    pub(super) program: OnceLock<Program>,
    pub(super) tables: OnceLock<Option<Tables>>,
}

impl<W: Weight> Grammar<W> {
    pub fn new(names: Vec<String>, starts: Vec<(NonterminalId, W)>, rules: Vec<Rule<W>>) -> Self {
        Self::combined(names, starts, rules, 1)
    }

    pub(super) fn combined(
        names: Vec<String>,
        mut starts: Vec<(NonterminalId, W)>,
        mut rules: Vec<Rule<W>>,
        model_count: u32,
    ) -> Self {
        starts.retain(|(_, weight)| !weight.is_zero());
        rules.retain(|rule| !rule.weight.is_zero());
        let (by_head, is_automaton, has_strings, root_indexes, run_index, program, tables) =
            Default::default();
        Self {
            names,
            starts,
            rules,
            model_count,
            by_head,
            is_automaton,
            has_strings,
            root_indexes,
            run_index,
            program,
            tables,
        }
    }

    /// Another grammar, made from the same models.
    pub(super) fn with_rules(
        &self,
        names: Vec<String>,
        starts: Vec<(NonterminalId, W)>,
        rules: Vec<Rule<W>>,
    ) -> Self {
        Self::combined(names, starts, rules, self.model_count)
    }

    /// As a model of its own: each rule is its own origin.
    pub fn into_model(mut self) -> Self {
        self.rules.iter_mut().zip(0..).for_each(|(rule, at)| {
            rule.origins = smallvec::smallvec![Origin { model: 0, rule: RuleId(at) }]
        });
        Self::new(self.names, self.starts, self.rules)
    }

    /// With one new start of weight one, whose rules lead to the old starts.
    pub fn with_one_start(&self) -> Self {
        let (start, term): (_, Term) =
            (NonterminalId::at(self.names.len()), Arc::new([Node::Link(0, 0)]));
        let chain = |(old, weight): &(NonterminalId, W)| {
            Rule::of_automaton(start, weight.clone(), smallvec::smallvec![*old], term.clone())
        };
        let rules = self.starts.iter().map(chain).chain(self.rules.iter().cloned()).collect();
        self.with_rules(
            [&self.names[..], &["root".into()]].concat(),
            vec![(start, W::one())],
            rules,
        )
    }

    /// The automaton that gives one tree weight one.
    pub fn of_tree(tree: &Tree) -> Self {
        let mut rules = Vec::new();
        let root = tree.fold(|label, children| {
            let head = NonterminalId::at(rules.len());
            rules.push(Rule::flat(head, W::one(), label, children.into()));
            head
        });
        Self::new(
            (0..rules.len()).map(|node| format!("n{node}")).collect(),
            vec![(root, W::one())],
            rules,
        )
    }

    pub fn nonterminal_count(&self) -> usize {
        self.names.len()
    }

    #[inline]
    pub fn rule(&self, id: RuleId) -> &Rule<W> {
        &self.rules[id.index()]
    }

    pub fn numbered_rules(&self) -> impl Iterator<Item = (RuleId, &Rule<W>)> + Clone {
        self.rules.iter().enumerate().map(|(at, rule)| (RuleId::at(at), rule))
    }

    pub fn rules_of(&self, head: NonterminalId) -> &[RuleId] {
        let group = || {
            Groups::collect(
                self.nonterminal_count(),
                self.numbered_rules().map(|(id, rule)| (rule.head.index(), id)),
            )
        };
        &self.by_head.get_or_init(group)[head.index()]
    }

    pub fn has_parameters(&self) -> bool {
        let mut nodes =
            self.rules.iter().flat_map(|rule| rule.source.iter().chain(rule.target.iter()));
        nodes.any(|node| matches!(node, Node::Parameter(_)))
    }

    /// The leaves of the terms on one side.
    pub fn words(&self, side: Side) -> impl Iterator<Item = Symbol> {
        let nodes = self.rules.iter().flat_map(move |rule| rule.term(side).iter());
        nodes.filter_map(|node| if let Node::Label(word, 0) = node { Some(*word) } else { None })
    }

    /// Returns the labels of the nodes with children on one side.
    pub fn inner_labels(&self, side: Side) -> FxHashSet<Symbol> {
        let nodes = self.rules.iter().flat_map(|rule| rule.term(side).iter());
        nodes
            .filter_map(|node| if let Node::Label(label, 1..) = node { Some(*label) } else { None })
            .collect()
    }

    pub fn is_automaton(&self) -> bool {
        *self.is_automaton.get_or_init(|| {
            self.rules.iter().all(|rule| rule.source == rule.target) && !self.has_parameters()
        })
    }

    /// Whether some rule has a string, not a tree, on one side.
    pub fn has_strings(&self, side: Side) -> bool {
        *self.has_strings[side.index()].get_or_init(|| {
            self.rules
                .iter()
                .any(|rule| matches!(rule.term(side)[0], Node::Label(Symbol::EPSILON, 1..)))
        })
    }

    /// A string is stored with the brackets of its derivation, by which equal strings would fail to
    /// match.
    pub(super) fn require_trees(&self, side: Side) -> Result<()> {
        if self.has_strings(side) { Err(Failure::StringSide) } else { Ok(()) }
    }

    fn rule_forest(&self) -> Forest<W> {
        let (node, mut forest) =
            (|nonterminal: &NonterminalId| NodeId(nonterminal.0 + 1), Forest::default());
        self.rules.iter().for_each(|rule| {
            forest.add_edge(node(&rule.head), rule.weight.clone(), rule.links.iter().map(node))
        });
        forest
    }

    /// One edge for each rule, then one for each start.
    pub fn forest(&self) -> Forest<W> {
        let mut forest = self.rule_forest();
        self.starts.iter().for_each(|(start, weight)| {
            forest.add_edge(Forest::<W>::GOAL, weight.clone(), [NodeId(start.0 + 1)])
        });
        forest
    }

    /// Without the rules and nonterminals that no derivation uses.
    pub fn trim(self) -> Self {
        let mut useful = vec![false; self.rules.len() + self.starts.len()];
        self.forest().useful_edges().items().iter().for_each(|edge| useful[edge.index()] = true);
        let (mut rules, mut starts, mut useful) = (self.rules, self.starts, useful.into_iter());
        rules.retain(|_| useful.next() == Some(true));
        starts.retain(|_| useful.next() == Some(true));
        let mut kept = Numbering::default();
        let in_rules = rules
            .iter_mut()
            .flat_map(|rule| std::iter::once(&mut rule.head).chain(&mut rule.links));
        starts
            .iter_mut()
            .map(|(start, _)| start)
            .chain(in_rules)
            .for_each(|id| *id = NonterminalId(kept.number(*id)));
        Self::combined(
            kept.keys().iter().map(|id| self.names[id.index()].clone()).collect(),
            starts,
            rules,
            self.model_count,
        )
    }

    pub fn inverse(&self) -> Self {
        self.with_sides([Side::Output, Side::Input])
    }

    /// With these sides of each rule as its source and target.
    pub fn with_sides(&self, [source, target]: [Side; 2]) -> Self {
        let turned = |rule: &Rule<W>| Rule {
            source: rule.term(source).clone(),
            target: rule.term(target).clone(),
            ..rule.clone()
        };
        self.with_rules(
            self.names.clone(),
            self.starts.clone(),
            self.rules.iter().map(turned).collect(),
        )
    }

    pub fn scale(&self, factor: &W) -> Self {
        let starts =
            self.starts.iter().map(|(start, weight)| (*start, weight.times(factor))).collect();
        self.with_rules(self.names.clone(), starts, self.rules.clone())
    }

    pub fn sum(terms: &[Arc<Self>]) -> Result<Self> {
        let count = terms.iter().map(|term| term.rules.len()).sum();
        limits::within(count, &limits::GRAMMAR_SIZE, "rules in a tree machine")?;
        let (mut names, mut starts, mut rules, mut models) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for term in terms {
            let offset = names.len() as u32;
            let moved = |id: &NonterminalId| NonterminalId(id.0 + offset);
            names.extend_from_slice(&term.names);
            starts.extend(term.starts.iter().map(|(start, weight)| (moved(start), weight.clone())));
            rules.extend(term.rules.iter().map(|rule| Rule {
                head: moved(&rule.head),
                links: rule.links.iter().map(moved).collect(),
                origins: rule.origins_after(models).collect(),
                ..rule.clone()
            }));
            models += term.model_count;
        }
        Ok(Self::combined(names, starts, rules, models))
    }

    /// Converts the weights of the rules, in order, and then those of the starts.
    pub fn map_weights(&self, mut convert: impl FnMut(&W) -> Result<W>) -> Result<Self> {
        let (mut rules, mut starts) = (self.rules.clone(), self.starts.clone());
        for weight in rules
            .iter_mut()
            .map(|rule| &mut rule.weight)
            .chain(starts.iter_mut().map(|(_, weight)| weight))
        {
            *weight = convert(weight)?;
        }
        Ok(self.with_rules(self.names.clone(), starts, rules))
    }

    /// Raises the weight of every derivation to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        self.map_weights(|weight| weight.power(exponent)).or_else(|_| {
            let mut weights = self.forest().rebalanced_weights().into_iter();
            self.map_weights(|_| weights.next().unwrap_or_else(W::zero).power(exponent))
        })
    }
}
