//! The best parses of a grammar with parameters, found with a context-free bound.
//!
//! # Idea
//! With k parameters, the yield of a nonterminal is k + 1 *segments* round the holes. The *relaxation*
//! makes each segment a nonterminal of its own, and shares each rule's weight among the segments:
//!
//! ```text
//! A(x) → B(u x v)     becomes     A₀ → B₀ u   and   A₁ → v B₁
//! ```
//!
//! Its segments need not agree on a rule, so it has more derivations, but it has each true one at
//! the true score. It is context-free, so the chart finds all of it that lies within a margin of its
//! best. Deduction then parses with only those rules and spans. If the derivations wanted lie within
//! the margin, no better one can have been left out. Otherwise the margin is widened.
//!
//! A rule's weight goes to the segments that it adds something to. Where each foot is at an edge of its
//! tree, the bound is then tight.
//!
//! # Preconditions
//! Each rule has its parameters in the order of their numbers, and the chart applies to the relaxation.
//! Otherwise the functions here return `None`, and general deduction does the work.
//!
//! # Cost
//! The chart takes O(n³) time. Deduction takes O(n⁶) with one parameter if the bound is useless.

use std::sync::Arc;

use super::chart::{self, Near};
use super::parses::Parses;
use super::{Grammar, Links, Node, NonterminalId, Query, Rule, RuleId, TreeDerivation};
use crate::base::Result;
use crate::base::limits::Cap;
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::{Tropical, Weight};

/// The least by which a margin is widened.
const MARGIN_STEP: f64 = 2.0;

/// A context-free grammar that bounds one with parameters.
#[derive(Debug)]
pub struct Relaxation {
    grammar: Arc<Grammar<Tropical>>,
    /// For each nonterminal, the number of its first segment.
    first_segments: Vec<u32>,
    /// For each rule here, the rule that it is a segment of.
    wholes: Vec<RuleId>,
}

/// Something in the yield of a rule.
#[derive(Clone, Copy)]
enum Leaf {
    /// A word of the rule.
    Word(Symbol),
    /// The whole yield of a link without arguments.
    Link(NonterminalId),
    /// A segment of a link with arguments.
    Segment(NonterminalId),
    /// A parameter.
    Hole,
}

impl Relaxation {
    /// Returns the relaxation of a grammar, unless it has none.
    fn new<W: Weight>(grammar: &Grammar<W>) -> Option<Self> {
        let mut ranks = vec![0; grammar.nonterminal_count()];
        for rule in &grammar.rules {
            let parameters = || rule.source.iter().filter_map(|node| node.parameter());
            ranks[rule.head.index()] = parameters().count() as u32;
            if !parameters().is_sorted() {
                return None;
            }
        }
        let mut first_segments = Vec::new();
        let mut segment_count = 0;
        for rank in &ranks {
            first_segments.push(segment_count);
            segment_count += rank + 1;
        }
        let names = super::Names::numbered(segment_count as usize);

        let mut rules = Vec::new();
        let mut wholes = Vec::new();
        for (id, rule) in grammar.numbered_rules() {
            // A nonterminal without rules has only one segment, and its callers derive nothing.
            let fits = |node: &Node| match *node {
                Node::Link(link, arity) => ranks[rule.link(link).index()] == arity,
                _ => true,
            };
            if !rule.source.iter().all(fits) {
                continue;
            }
            let segments_of = |link: &NonterminalId| first_segments[link.index()];
            let links: Vec<u32> = rule.links.iter().map(segments_of).collect();
            let mut leaves = leaves(&rule.source, &links);
            let silent = rule.silent_links().map(|link| NonterminalId(links[link as usize]));
            leaves.extend(silent.map(Leaf::Link));
            let score = Tropical::scoring_as(&rule.weight).ok()?.score();
            add_segments(segments_of(&rule.head), &leaves, score, &mut rules)?;
            wholes.resize(rules.len(), id);
        }
        let mut starts = Vec::new();
        for (start, weight) in &grammar.starts {
            let start = NonterminalId(first_segments[start.index()]);
            starts.push((start, Tropical::scoring_as(weight).ok()?));
        }
        Some(Self { grammar: Arc::new(Grammar::new(names, starts, rules)), first_segments, wholes })
    }

    /// Parses with only the rules and spans that some derivation near the best of the relaxation has.
    fn parses<W: Weight>(
        &self,
        grammar: &Grammar<W>,
        lattice: &Transducer<W>,
        near: &Near,
        most_edges: Cap,
    ) -> Result<Parses<W>> {
        let mut used: Vec<RuleId> = near.rules.iter().map(|own| self.wholes[own.index()]).collect();
        used.sort_unstable();
        used.dedup();
        let admits = |head: NonterminalId, ends: &[StateId]| {
            let mut segments = (self.first_segments[head.index()]..).zip(ends.chunks(2));
            segments.all(|(segment, span)| near.has(NonterminalId(segment), span[0], span[1]))
        };
        Parses::deduce_within(
            &Arc::new(grammar.with_only(&used)),
            lattice,
            Some(&admits),
            most_edges,
        )
    }
}

/// Returns the yield of a term, given the first segment of each link.
fn leaves(term: &[Node], links: &[u32]) -> Vec<Leaf> {
    // Going backwards meets children before their parent, and leaves the first one last.
    let mut yields: Vec<Vec<Leaf>> = Vec::new();
    for &node in term.iter().rev() {
        let mut children = yields.split_off(yields.len() - node.arity());
        children.reverse();
        yields.push(match node {
            Node::Parameter(_) => vec![Leaf::Hole],
            Node::Link(link, 0) => vec![Leaf::Link(NonterminalId(links[link as usize]))],
            Node::Link(link, _) => {
                let first = links[link as usize];
                let mut own = vec![Leaf::Segment(NonterminalId(first))];
                for (segment, argument) in (first + 1..).zip(children) {
                    own.extend(argument);
                    own.push(Leaf::Segment(NonterminalId(segment)));
                }
                own
            }
            _ => node.word().map_or_else(|| children.concat(), |word| vec![Leaf::Word(word)]),
        });
    }
    yields.swap_remove(0)
}

/// Adds a rule for each segment of a yield, whose heads are numbered from `first`.
fn add_segments(
    first: u32,
    leaves: &[Leaf],
    score: f64,
    rules: &mut Vec<Rule<Tropical>>,
) -> Option<()> {
    let segments = leaves.split(|leaf| matches!(leaf, Leaf::Hole));
    let adds = |segment: &[Leaf]| segment.iter().any(|leaf| !matches!(leaf, Leaf::Segment(_)));
    let adding = segments.clone().filter(|segment| adds(segment)).count();
    let sharing = if adding == 0 { segments.clone().count() } else { adding };
    for (head, segment) in (first..).zip(segments) {
        let mut links = Links::new();
        let mut term = vec![Node::Label(Symbol::EPSILON, segment.len() as u32)];
        for &leaf in segment {
            match leaf {
                Leaf::Word(word) => term.push(Node::Label(word, 0)),
                Leaf::Link(link) | Leaf::Segment(link) => {
                    term.push(Node::Link(links.len() as u32, 0));
                    links.push(link);
                }
                Leaf::Hole => {}
            }
        }
        let share = if adding == 0 || adds(segment) { score / sharing as f64 } else { 0.0 };
        rules.push(Rule::of_automaton(
            NonterminalId(head),
            Tropical::new(-share)?,
            links,
            term.into(),
        ));
    }
    Some(())
}

/// Returns the derivations that a query asks for, unless the relaxation does not apply.
pub fn select<W: Weight>(
    grammar: &Grammar<W>,
    lattice: &Transducer<W>,
    query: Query,
    most_edges: Cap,
) -> Option<Result<Vec<TreeDerivation<W>>>> {
    if matches!(query, Query::Sample { .. }) || !grammar.has_parameters() {
        return None;
    }
    let relaxation =
        grammar.caches.relaxation.get_or_init(|| Relaxation::new(grammar).map(Box::new));
    let relaxation = relaxation.as_deref()?;
    let costs = lattice.map_weights(Tropical::scoring_as).ok()?;
    chart::with_margins(&relaxation.grammar, &costs, |near_best| {
        let mut margin = 0.0;
        loop {
            let near = near_best(margin)?;
            let derivations =
                relaxation.parses(grammar, lattice, &near, most_edges)?.select(query)?;
            let wider = MARGIN_STEP.max(1.5 * margin);
            match derivations.last() {
                _ if near.is_complete || query.count() == 0 => return Ok(derivations),
                Some(worst) if derivations.len() == query.count() => {
                    let needed = near.best - worst.weight.score();
                    if needed <= margin {
                        return Ok(derivations);
                    }
                    margin = needed.min(wider);
                }
                _ => margin = wider,
            }
        }
    })
}
