//! Composition of tree transducers, by running the second on the target of each rule of the first.
//!
//! # Idea
//! A nonterminal (q, p) of the result does what q does in the first machine and then p in the
//! second. To find its rules, take a rule of q and let the second machine rewrite that rule's
//! target from state p, as if it were a tree. Where it arrives at a link A in a state s, it stops,
//! and leaves the rest to the nonterminal (A, s). Each way to do this gives one rule, with the
//! first's source and what the second wrote. For example:
//!
//! ```text
//! first:   q(f(x)) → g(h(A(x)))                    weight w
//! second:  p(g(x)) → a(r(x)),  r(h(x)) → b(s(x))   weights u and v
//! result:  (q, p)(f(x)) → a(b((A, s)(x)))          weight w·u·v
//! ```
//!
//! The second machine stops at a link at once, even if it has rules that read nothing: those are
//! applied later, at the root of the link's own rule. So no pair of derivations is counted twice.
//! Silent links of either machine are carried over, with their rules.
//!
//! # Preconditions
//! Neither machine has parameters, and the sides that meet have trees, not strings. Only the first
//! may copy or delete subtrees, and only those of its input.
//!
//! The construction fails if a rule of the second needs to look past the end of a target, into what
//! a link will write. That cannot happen if its left sides have one label each. It also fails if
//! the second can write for ever without reading. In both cases the inverses are composed the other
//! way round, which works for example if the first's targets have one label each. Transducers with
//! deep sides on both are not closed under composition, so no method could always succeed.
//!
//! # Cost
//! Only pairs that can be reached from the starts are made. Each costs the number of ways to
//! rewrite its targets, which is exponential in the size of a target if the second machine has a
//! choice at every node. The limit on a grammar's size stops that.
//!
//! # Sources
//! Baker, "Composition of top-down and bottom-up tree transductions" (1979), for the construction.
//! Maletti, Graehl, Hopkins and Knight, "The power of extended top-down tree transducers" (2009),
//! for its limits.

use smallvec::{SmallVec, smallvec};

use super::grammar::Operand;
use super::names::{Compounds, Part};
use super::notation::joint_notation;
use super::rule::{Origins, rule_budget};
use super::term::subterm_ends;
use super::{Grammar, Node, NonterminalId, Rule, RuleId};
use crate::base::{Budget, Failure, Numbering, Result, deep};
use crate::strings::Side;
use crate::weight::Weight;

/// A nonterminal of the composition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// A nonterminal of the first machine, and the state in which the second reads its target.
    Pair(NonterminalId, NonterminalId),
    /// A silent nonterminal of the first machine.
    First(NonterminalId),
    /// A silent nonterminal of the second machine.
    Second(NonterminalId),
}

/// A rule of the first machine, whose target the second is to rewrite.
struct Target<'a, W> {
    /// The rule.
    rule: &'a Rule<W>,
    /// Where each subterm of its target ends.
    ends: &'a [u32],
}

/// What the second machine makes of part of a target.
struct Output<W> {
    /// The weight of the rules that it applied.
    weight: W,
    /// What it wrote. The links are those of the first machine's rule.
    term: Vec<Node>,
    /// Each of those links, with the state in which the second machine arrived there.
    states: Vec<(u32, NonterminalId)>,
    /// The silent links of the rules that it applied.
    silent: Vec<NonterminalId>,
    /// The origins of those rules.
    origins: Origins,
}

/// For each link of a rule of the second machine, the position in a target that it matches.
type Places = SmallVec<[usize; 8]>;

/// A composition in the making.
struct Composition<'a, W> {
    /// The machine whose targets are rewritten.
    first: Operand<'a, W>,
    /// The machine that rewrites them.
    second: Operand<'a, W>,
    /// The nonterminals so far, which are also the agenda.
    keys: Numbering<Key>,
    /// The rules so far.
    rules: Vec<Rule<W>>,
    /// The count of outputs, partial ones included.
    budget: Budget,
}

impl<W: Weight> Grammar<W> {
    /// Returns this transducer followed by another. The result is trim, and has one derivation for
    /// each pair of derivations that fit.
    pub fn compose(&self, second: &Self) -> Result<Self> {
        self.require_trees(Side::Output)?;
        second.require_trees(Side::Input)?;
        if self.has_parameters() || second.has_parameters() {
            return Err(Failure::NoComposition("one of them has parameters or adjunction"));
        }

        if self.copies(Side::Output) || second.has_copies() {
            return Err(Failure::NoComposition(
                "the second copies or deletes what the first writes",
            ));
        }

        let [first, second] = self.aligned_with(Side::Output, second);
        let offset = first.model_count;
        let cause = match Composition::of(first.as_operand(0), second.as_operand(offset)) {
            Err(Failure::NoComposition(cause)) if !first.copies(Side::Input) => cause,
            other => return other,
        };
        match Composition::of(second.inverse().as_operand(offset), first.inverse().as_operand(0)) {
            Ok(inverse) => Ok(inverse.inverse()),
            Err(_) => Err(Failure::NoComposition(cause)),
        }
    }
}

impl<'a, W: Weight> Composition<'a, W> {
    /// Composes two machines by running the second on the targets of the first.
    fn of(first: Operand<'a, W>, second: Operand<'a, W>) -> Result<Grammar<W>> {
        let keys = Numbering::default();
        let mut all = Self { first, second, keys, rules: Vec::new(), budget: rule_budget() };
        let mut starts = Vec::new();
        for (nonterminal, first_weight) in &first.grammar.starts {
            for (state, second_weight) in &second.grammar.starts {
                let start = all.nonterminal(Key::Pair(*nonterminal, *state));
                starts.push((start, first_weight.times(second_weight)));
            }
        }

        let mut names =
            Compounds::new(vec![first.grammar.names.clone(), second.grammar.names.clone()]);
        while let Some(&key) = all.keys.keys().get(names.len()) {
            all.add_rules(NonterminalId::at(names.len()), key)?;
            all.add_name(&mut names, key);
        }
        let model_count = first.grammar.model_count + second.grammar.model_count;
        let grammar = Grammar::combined(names.into(), starts, all.rules, model_count);
        Ok(grammar.written_as(joint_notation(first, second)).trim())
    }

    /// Returns the nonterminal for a key, which goes on the agenda if it is new.
    fn nonterminal(&mut self, key: Key) -> NonterminalId {
        NonterminalId(self.keys.number(key))
    }

    /// Names a nonterminal by its states in the two machines, in the order that those were written.
    fn add_name(&self, names: &mut Compounds, key: Key) {
        match key {
            Key::Pair(own, state) => {
                let mut parts = [Part::State(0, own), Part::State(1, state)];
                if self.second.model_offset < self.first.model_offset {
                    parts.reverse();
                }
                names.push(parts);
            }
            Key::First(silent) => names.push([Part::State(0, silent)]),
            Key::Second(silent) => names.push([Part::State(1, silent)]),
        }
    }

    /// Adds all rules of one nonterminal of the composition.
    fn add_rules(&mut self, head: NonterminalId, key: Key) -> Result<()> {
        let (operand, own, link_key): (_, _, fn(NonterminalId) -> Key) = match key {
            Key::Pair(own, _) | Key::First(own) => (self.first, own, Key::First),
            Key::Second(own) => (self.second, own, Key::Second),
        };
        for &id in operand.grammar.rules_of(own) {
            let rule = operand.grammar.rule(id);
            let outputs = if let Key::Pair(_, state) = key {
                self.outputs(&Target { rule, ends: &subterm_ends(&rule.target) }, 0, state, 0)?
            } else {
                vec![Output { term: rule.target.to_vec(), ..Output::blank() }]
            };

            for output in outputs {
                // The links that the second machine did not arrive at are the silent ones.
                let mut keys: SmallVec<[Key; 4]> =
                    rule.links.iter().copied().map(link_key).collect();
                for (link, state) in output.states {
                    keys[link as usize] = Key::Pair(rule.link(link), state);
                }
                keys.extend(output.silent.into_iter().map(Key::Second));
                let links = keys.into_iter().map(|key| self.nonterminal(key)).collect();
                self.rules.push(Rule {
                    head,
                    weight: rule.weight.times(&output.weight),
                    links,
                    source: rule.source.clone(),
                    target: output.term.into(),
                    origins: rule
                        .origins_after(operand.model_offset)
                        .chain(output.origins)
                        .collect(),
                });
            }
        }
        Ok(())
    }

    /// Returns each way that the second machine, from a state, rewrites the subterm at a position
    /// of a target. `idle` counts the rules just applied that read nothing.
    fn outputs(
        &mut self,
        target: &Target<W>,
        at: usize,
        state: NonterminalId,
        idle: usize,
    ) -> Result<Vec<Output<W>>> {
        let second = self.second.grammar;
        if let root @ Node::Link(link, _) = target.rule.target[at] {
            let states = vec![(link, state)];
            return Ok(vec![Output { term: vec![root], states, ..Output::blank() }]);
        }
        if idle > second.nonterminal_count() {
            // Some state has come round again at the same position.
            let cause = "the second can write without end while reading nothing";
            return Err(Failure::NoComposition(cause));
        }

        let mut all = Vec::new();
        let subterm = &target.rule.target[at..target.ends[at] as usize];
        for id in self.candidates(subterm, state) {
            let rule = second.rule(id);
            if rule.head == state
                && let Some(places) = self.places(target, at, rule)?
            {
                all.extend(self.outputs_by_rule(target, at, rule, &places, idle)?);
            }
        }
        Ok(all)
    }

    /// Returns the sorted rules of the second machine that might match a subterm. All those of
    /// `state` that do are among them, and there may be some of other states.
    fn candidates(&self, subterm: &[Node], state: NonterminalId) -> Vec<RuleId> {
        // A rule that needs a leaf can only match if the subterm has it, or has a link that may
        // hide it.
        let second = self.second.grammar;
        if subterm.iter().any(|node| matches!(node, Node::Link(..))) {
            return second.rules_of(state).to_vec();
        }
        let index = second.root_index(Side::Input);
        let mut rules: Vec<_> = index.without_leaves(state).iter().map(|each| each.rule).collect();
        for leaf in subterm.iter().filter_map(|node| node.leaf()) {
            rules.extend(index.with_first_leaf(leaf).iter().map(|each| each.rule));
        }
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// Returns the outputs that begin with one rule of the second machine, which matches at a
    /// position: its target, with each choice of an output for each of its links.
    fn outputs_by_rule(
        &mut self,
        target: &Target<W>,
        at: usize,
        rule: &Rule<W>,
        places: &Places,
        idle: usize,
    ) -> Result<Vec<Output<W>>> {
        let mut partial = vec![Output {
            weight: rule.weight.clone(),
            silent: rule.silent_nonterminals().collect(),
            origins: rule.origins_after(self.second.model_offset).collect(),
            ..Output::blank()
        }];
        for &node in rule.target.iter() {
            let Node::Link(link, _) = node else {
                for output in &mut partial {
                    output.term.push(node);
                }
                continue;
            };
            let place = places[link as usize];
            let idle = if place == at { idle + 1 } else { 0 };
            let below = deep(|| self.outputs(target, place, rule.link(link), idle))?;

            // Each link pays a share, so that an output is not counted once for every link.
            let count = partial.len().saturating_mul(below.len());
            self.budget.spend(count / rule.links.len())?;
            let mut longer = Vec::with_capacity(count);
            for before in &partial {
                for after in &below {
                    longer.push(before.followed_by(after));
                }
            }
            partial = longer;
        }
        Ok(partial)
    }

    /// Returns where each link of a rule of the second machine falls, if its source matches a
    /// target at a position. Fails if that depends on what a link of the target will write.
    fn places(&self, target: &Target<W>, mut at: usize, rule: &Rule<W>) -> Result<Option<Places>> {
        let term = &target.rule.target;
        let pattern = &rule.source;
        if matches!(pattern[0], Node::Label(..)) && pattern[0] != term[at] {
            return Ok(None);
        }

        let pattern_ends = subterm_ends(pattern);
        let mut places: Places = smallvec![0; rule.links.len()];
        let mut looks_past = false;
        let mut position = 0;
        while let Some(&wanted) = pattern.get(position) {
            if let Node::Link(link, _) = wanted {
                places[link as usize] = at;
                position += 1;
                at = target.ends[at] as usize;
            } else if term[at] == wanted {
                position += 1;
                at += 1;
            } else if let Node::Link(link, _) = term[at]
                && self.can_write(target.rule.link(link), wanted)
            {
                // This does no harm if the rest of the pattern turns out not to match.
                looks_past = true;
                position = pattern_ends[position] as usize;
                at += 1;
            } else {
                return Ok(None);
            }
        }
        if looks_past {
            return Err(Failure::NoComposition(
                "a left side of the second spans several rules of the first, \
                 and the other way round",
            ));
        }
        Ok(Some(places))
    }

    /// Tells whether a nonterminal of the first machine can write a tree with some root.
    fn can_write(&self, nonterminal: NonterminalId, root: Node) -> bool {
        self.first.grammar.root_index(Side::Output).roots(nonterminal).any(|own| own == root)
    }
}

impl<W: Weight> Output<W> {
    /// Returns the output of applying no rule.
    fn blank() -> Self {
        Self {
            weight: W::one(),
            term: Vec::new(),
            states: Vec::new(),
            silent: Vec::new(),
            origins: Origins::new(),
        }
    }

    /// Returns this output with another written after it.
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
