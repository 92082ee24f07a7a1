//! Composition of tree transducers, by running the second on the target of each rule of the first
//! (Baker).
//!
//! That succeeds if no rule of the second needs to look past the end of such a target, as when its
//! left sides have one label. Failing that, the inverses are composed the other way round.
//! Transducers with deep sides on both are not closed under composition (Maletti, Graehl, Hopkins
//! and Knight, "The power of extended top-down tree transducers").

use smallvec::SmallVec;

use super::grammar::{Origins, subterm_ends};
use super::{Grammar, Node, NonterminalId, Rule};
use crate::base::{Budget, Failure, Numbering, Result, deep, limits};
use crate::strings::Side;
use crate::weight::Weight;

/// A nonterminal of each machine, or of one alone if it is silent.
type Key = (Option<NonterminalId>, Option<NonterminalId>);

/// What the second machine makes of part of a target.
#[derive(Clone)]
struct Output<W> {
    weight: W,
    /// Its links are those of the first machine's rule.
    term: Vec<Node>,
    /// The second machine's state at each of those.
    states: Vec<(u32, NonterminalId)>,
    silent: Vec<NonterminalId>,
    origins: Origins,
}

struct Composition<'a, W> {
    first: &'a Grammar<W>,
    second: &'a Grammar<W>,
    /// What to add to the model numbers of each.
    offsets: [u32; 2],
    budget: Budget,
}

impl<W: Weight> Grammar<W> {
    /// The result is trim, and has one derivation for each pair of derivations that fit.
    pub fn compose(&self, second: &Self) -> Result<Self> {
        self.require_trees(Side::Output)?;
        second.require_trees(Side::Input)?;
        if self.has_parameters() || second.has_parameters() {
            return Err(Failure::NoComposition("one of them has parameters or adjunction"));
        }
        let attempt = |first, second, offsets| {
            Composition {
                first,
                second,
                offsets,
                budget: Budget::new("rules in a tree machine", &limits::GRAMMAR_SIZE),
            }
            .run()
        };
        match attempt(self, second, [0, self.model_count]) {
            Err(Failure::NoComposition(cause)) => {
                attempt(&second.inverse(), &self.inverse(), [self.model_count, 0])
                    .map(|inverse| inverse.inverse())
                    .map_err(|_| Failure::NoComposition(cause))
            }
            other => other,
        }
    }
}

impl<W: Weight> Composition<'_, W> {
    fn run(mut self) -> Result<Grammar<W>> {
        let (first, second, mut keys) = (self.first, self.second, Numbering::<Key>::default());
        let pairs =
            first.starts.iter().flat_map(|one| second.starts.iter().map(move |other| (one, other)));
        let starts = pairs
            .map(|((q, a), (p, b))| (NonterminalId(keys.number((Some(*q), Some(*p)))), a.times(b)))
            .collect();
        let (mut names, mut rules) = (Vec::new(), Vec::new());
        while let Some(&(q, p)) = keys.keys().get(names.len()) {
            let head = NonterminalId::at(names.len());
            let parts = [(first, q), (second, p)]
                .into_iter()
                .filter_map(|(grammar, id)| Some(&*grammar.names[id?.index()]));
            names.push(parts.collect::<Vec<_>>().join("_"));
            let (own, id, offset) = if let Some(q) = q {
                (first, Some(q), self.offsets[0])
            } else {
                (second, p, self.offsets[1])
            };
            for rule in id.into_iter().flat_map(|id| own.rules_of(id)).map(|&id| own.rule(id)) {
                let alone: SmallVec<[Key; 4]> = rule
                    .links
                    .iter()
                    .map(|&link| if q.is_some() { (Some(link), None) } else { (None, Some(link)) })
                    .collect();
                let unchanged = || {
                    vec![Output {
                        weight: W::one(),
                        term: rule.target.to_vec(),
                        states: Vec::new(),
                        silent: Vec::new(),
                        origins: Origins::new(),
                    }]
                };
                let outputs = q.and(p).map_or_else(
                    || Ok(unchanged()),
                    |p| self.outputs(rule, &subterm_ends(&rule.target), 0, p, 0),
                )?;
                for output in outputs {
                    let mut links = alone.clone();
                    output
                        .states
                        .iter()
                        .for_each(|&(link, state)| links[link as usize].1 = Some(state));
                    let links = links
                        .into_iter()
                        .chain(output.silent.iter().map(|&state| (None, Some(state))));
                    rules.push(Rule {
                        head,
                        weight: rule.weight.times(&output.weight),
                        links: links.map(|key| NonterminalId(keys.number(key))).collect(),
                        source: rule.source.clone(),
                        target: output.term.into(),
                        origins: rule.origins_after(offset).chain(output.origins).collect(),
                    });
                }
            }
        }
        Ok(Grammar::combined(names, starts, rules, first.model_count + second.model_count).trim())
    }

    /// Each way that the second machine, from a state, rewrites the subterm at a position of a
    /// rule's target. `idle` counts the rules just applied that read nothing.
    fn outputs(
        &mut self,
        rule: &Rule<W>,
        ends: &[u32],
        at: usize,
        state: NonterminalId,
        idle: usize,
    ) -> Result<Vec<Output<W>>> {
        let blank = Output {
            weight: W::one(),
            term: Vec::new(),
            states: Vec::new(),
            silent: Vec::new(),
            origins: Origins::new(),
        };
        let (second, root) = (self.second, rule.target[at]);
        if let Node::Link(link, _) = root {
            return Ok(vec![Output { term: vec![root], states: vec![(link, state)], ..blank }]);
        }
        if idle > second.nonterminal_count() {
            return Err(Failure::NoComposition(
                "the second can write without end while reading nothing",
            ));
        }
        let index = second.root_index(Side::Input);
        let leaves = rule.target[at..ends[at] as usize]
            .iter()
            .filter_map(|node| if let Node::Label(leaf, 0) = node { Some(leaf) } else { None });
        // A rule that needs a leaf can only match if the target has it, or has a link that may hide
        // it.
        let mut candidates: Vec<_> = match rule.target[at..ends[at] as usize]
            .iter()
            .any(|node| matches!(node, Node::Link(..)))
        {
            true => second.rules_of(state).to_vec(),
            false => leaves
                .filter_map(|leaf| index.by_leaf.get(leaf))
                .flatten()
                .chain(&index.without_leaves[state.index()])
                .map(|&(_, id)| id)
                .collect(),
        };
        candidates.sort_unstable();
        candidates.dedup();
        let mut all = Vec::new();
        for other in
            candidates.into_iter().map(|id| second.rule(id)).filter(|other| other.head == state)
        {
            let Some(places) = self.places(rule, ends, at, other)? else { continue };
            let silent = other.silent_links().map(|link| other.links[link as usize]).collect();
            let mut partial = vec![Output {
                weight: other.weight.clone(),
                silent,
                origins: other.origins_after(self.offsets[1]).collect(),
                ..blank.clone()
            }];
            for &node in other.target.iter() {
                let Node::Link(link, _) = node else {
                    partial.iter_mut().for_each(|output| output.term.push(node));
                    continue;
                };
                let place = places[link as usize];
                let below = deep(|| {
                    self.outputs(
                        rule,
                        ends,
                        place,
                        other.links[link as usize],
                        if place == at { idle + 1 } else { 0 },
                    )
                })?;
                self.budget.spend(partial.len().saturating_mul(below.len()) / other.links.len())?;
                partial = partial
                    .iter()
                    .flat_map(|before| below.iter().map(|after| before.followed_by(after)))
                    .collect();
            }
            all.extend(partial);
        }
        Ok(all)
    }

    /// Where each link of the second machine's rule falls, if its source matches the target at a
    /// position.
    fn places(
        &self,
        rule: &Rule<W>,
        ends: &[u32],
        mut at: usize,
        other: &Rule<W>,
    ) -> Result<Option<SmallVec<[usize; 8]>>> {
        if matches!(other.source[0], Node::Label(..)) && other.source[0] != rule.target[at] {
            return Ok(None);
        }
        let (mut places, other_ends) =
            (smallvec::smallvec![0; other.links.len()], subterm_ends(&other.source));
        let (mut position, mut looks_past) = (0, false);
        while let Some(&wanted) = other.source.get(position) {
            (position, at) = match (wanted, rule.target[at]) {
                (Node::Link(link, _), _) => {
                    places[link as usize] = at;
                    (position + 1, ends[at] as usize)
                }
                (_, Node::Link(link, _))
                    if self
                        .first
                        .root_index(Side::Output)
                        .roots(rule.links[link as usize])
                        .any(|root| root == wanted) =>
                {
                    looks_past = true;
                    (other_ends[position] as usize, at + 1)
                }
                (_, found) if found == wanted => (position + 1, at + 1),
                _ => return Ok(None),
            };
        }
        if looks_past {
            Err(Failure::NoComposition(
                "a left side of the second spans several rules of the first, and the other way round",
            ))
        } else {
            Ok(Some(places))
        }
    }
}

impl<W: Weight> Output<W> {
    fn followed_by(&self, next: &Self) -> Self {
        Self {
            weight: self.weight.times(&next.weight),
            term: [&self.term[..], &next.term].concat(),
            states: [&self.states[..], &next.states].concat(),
            silent: [&self.silent[..], &next.silent].concat(),
            origins: self.origins.iter().chain(&next.origins).copied().collect(),
        }
    }
}
