//! The chart of a sentence as a textbook fills it: every state over every span that it derives.
//!
//! The parsers keep only what may lead to a parse, and the dense one keeps only scores. So this chart
//! is deduced anew, with its dead ends, and also where the sentence has no parse.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::parses::Parses;
use super::{Grammar, NonterminalId};
use crate::base::limits::Cap;
use crate::base::{Failure, Groups, Result};
use crate::forest::{EdgeId, Forest, NodeId};
use crate::strings::Transducer;
use crate::symbol::Symbol;
use crate::weight::{Number, Weight};

/// The part that an item has in the parses of the whole sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The best parse uses it.
    Best,
    /// Only other parses use it.
    Other,
    /// No parse uses it.
    Unused,
}

/// A state that derives some words of a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChartItem {
    /// The name of the state.
    pub state: String,
    /// The number of words before its own.
    pub from: usize,
    /// The number of words up to its last.
    pub to: usize,
    /// For each of its parameters, both ends of the words that the argument derives.
    pub holes: Vec<[usize; 2]>,
    /// The sum over its derivations, which is its inside weight. If no parse uses it, that may diverge,
    /// and is then `inf`, or `-inf` among costs.
    pub weight: Number,
    /// The parses that use it.
    pub usage: Usage,
}

/// A sentence with its items.
pub struct Chart {
    /// The words.
    pub words: Vec<Symbol>,
    /// The items, shortest first and then from the left.
    pub items: Vec<ChartItem>,
}

/// Returns the words of an acceptor that has just one path.
pub fn sentence<W: Weight>(lattice: &Transducer<W>) -> Result<Vec<Symbol>> {
    let [(start, _)] = lattice.initial() else { return Err(Failure::NoChart) };
    let mut state = *start;
    let mut words = Vec::new();
    for _ in 0..lattice.state_count() {
        match (lattice.transitions(state), lattice.is_final(state)) {
            ([], true) => return Ok(words),
            ([only], false) if !only.input.is_class() => {
                words.extend(only.input.symbol().filter(|&word| word != Symbol::EPSILON));
                state = only.next;
            }
            _ => break,
        }
    }
    Err(Failure::NoChart)
}

impl Chart {
    /// Parses a sentence with the sources of a grammar.
    pub(super) fn of<W: Weight>(
        grammar: &Arc<Grammar<W>>,
        words: Vec<Symbol>,
        most_edges: Cap,
    ) -> Result<Self> {
        let mut grammar = grammar.clone();
        if grammar.has_silent_links() {
            grammar = Arc::new(grammar.without_silent_links()?);
        }
        let mut parses =
            Parses::deduce_everywhere(&grammar, &Transducer::string(&words), most_edges)?;
        let states = states(&parses);
        let usages = usages(&parses.forest, states.len())?;

        let totals = all_totals(&mut parses.forest, &states)?;

        let names = grammar.names.distinct();
        let mut items = Vec::new();
        for (node, state) in states.into_iter().enumerate() {
            let Some(state) = state else { continue };
            let weight = match &totals[node] {
                Some(total) => total.to_number().checked()?,
                None if W::SEMIRING.kind().has_costs() => Number::INFINITY.negated(),
                None => Number::INFINITY,
            };
            let span = parses.spans.of(NodeId::at(node));
            items.push(ChartItem::new(names[state.index()].clone(), span, weight, usages[node]));
        }
        Ok(Self::sorted(words, items))
    }

    /// Returns the chart with some items, in any order.
    fn sorted(words: Vec<Symbol>, mut items: Vec<ChartItem>) -> Self {
        items.sort_by(|one, other| one.rank().cmp(&other.rank()));
        Self { words, items }
    }
}

impl ChartItem {
    /// Returns the item over a span, which lists the ends of its holes between its own.
    fn new(state: String, span: &[u32], weight: Number, usage: Usage) -> Self {
        let [from, inner @ .., to] = span else { unreachable!("each item of a state has a span") };
        let holes = inner.chunks(2).map(|hole| [hole[0] as usize, hole[1] as usize]).collect();
        Self { state, from: *from as usize, to: *to as usize, holes, weight, usage }
    }

    /// Returns what decides its place in the chart.
    fn rank(&self) -> (usize, usize, &str, &[[usize; 2]]) {
        (self.to - self.from, self.from, &self.state, &self.holes)
    }
}

/// Returns the state of each node that rules derive. The list ends with the last such node.
fn states<W: Weight>(parses: &Parses<W>) -> Vec<Option<NonterminalId>> {
    let mut states = Vec::new();
    for edge in parses.forest.edges() {
        if let Some(rule) = parses.rules[edge.index()] {
            let node = parses.forest.head(edge).index();
            states.resize(states.len().max(node + 1), None);
            states[node] = Some(parses.grammar.rule(rule).head);
        }
    }
    states
}

/// Returns the total of each node that has a state, unless that diverges. Fails if the total of the
/// goal does.
fn all_totals<W: Weight>(
    forest: &mut Forest<W>,
    states: &[Option<NonterminalId>],
) -> Result<Vec<Option<W>>> {
    forest.total()?;

    // Totals are found only for what the goal uses, so now it uses everything.
    for (node, state) in states.iter().enumerate() {
        if state.is_some() {
            forest.add_edge(Forest::<W>::GOAL, W::one(), [NodeId::at(node)]);
        }
    }
    if let Some(totals) = unless_divergent(forest)? {
        return Ok(totals.into_iter().map(Some).collect());
    }

    let (incoming, components) = forest.components();
    let mut totals = vec![None; incoming.len()];
    for nodes in components.iter() {
        if let Some(part) = component_forest(forest, &incoming, nodes, &totals)
            && let Some(found) = unless_divergent(&part)?
        {
            for (node, total) in nodes.iter().zip(found.into_iter().skip(1)) {
                totals[node.index()] = Some(total);
            }
        }
    }
    Ok(totals)
}

/// Returns the totals of a forest, unless one of them diverges.
fn unless_divergent<W: Weight>(forest: &Forest<W>) -> Result<Option<Vec<W>>> {
    match forest.totals() {
        Err(Failure::Diverges | Failure::Unbounded) => Ok(None),
        totals => totals.map(Some),
    }
}

/// Returns one component as a forest, whose goal leads to its nodes in order. Tails outside it are
/// multiplied in, so there is no such forest if one of those has no total.
fn component_forest<W: Weight>(
    forest: &Forest<W>,
    incoming: &Groups<EdgeId>,
    nodes: &[NodeId],
    totals: &[Option<W>],
) -> Option<Forest<W>> {
    let renumbered: FxHashMap<NodeId, NodeId> =
        nodes.iter().copied().zip((1..).map(NodeId)).collect();
    let mut part = Forest::default();
    for node in nodes {
        part.add_edge(Forest::<W>::GOAL, W::one(), [renumbered[node]]);
        for &edge in &incoming[node.index()] {
            let mut weight = forest.weight(edge).clone();
            let mut tails = Vec::new();
            for tail in forest.tails(edge) {
                match renumbered.get(tail) {
                    Some(&inside) => tails.push(inside),
                    None => weight = weight.times(totals[tail.index()].as_ref()?),
                }
            }
            if !weight.is_zero() {
                part.add_edge(renumbered[node], weight, tails);
            }
        }
    }
    Some(part)
}

/// Tells for each of the first few nodes which derivations use it.
fn usages<W: Weight>(forest: &Forest<W>, count: usize) -> Result<Vec<Usage>> {
    let mut usages = vec![Usage::Unused; count];
    let mut mark = |edge, usage| {
        if let Some(own) = usages.get_mut(forest.head(edge).index()) {
            *own = usage;
        }
    };
    for &edge in forest.useful_edges().items() {
        mark(edge, Usage::Other);
    }
    // Among weights with signs, no derivation is the best.
    if forest.check_signs().is_ok() {
        for (_, edges) in forest.best(1)? {
            for edge in edges {
                mark(edge, Usage::Best);
            }
        }
    }
    Ok(usages)
}
