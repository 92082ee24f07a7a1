//! A derivation as a lecture tells it: which state stands where, and in which order the rules apply.
//!
//! A product has more uses of rules than its author would count. Some are silent, and some only read
//! a node inside a deep rule. Each of those belongs to the nearest use above it that has a state.

use super::derivation::Visit;
use super::{Node, Notation, TreeDerivation};
use crate::strings::Side;
use crate::weight::{Number, Weight};

/// A state, with the weight of the rule that is applied to it and of the uses that belong to that.
pub struct Stop {
    /// The name of the state.
    pub state: String,
    /// The weight, unless that is one.
    pub weight: Option<Number>,
}

/// One use of a rule.
pub struct Event {
    /// The use that it belongs to. That is itself, if it has a state.
    pub owner: usize,
    /// The last use below it, or itself if there is none.
    pub last: usize,
    /// Its state, and then those that an automaton's chain rules pass to.
    pub stops: Vec<Stop>,
}

/// Walks one side from a use, and stops at the uses that the last argument picks.
type Walk<'a> = Box<dyn Fn(Side, usize, &dyn Fn(usize) -> bool) -> Vec<Visit> + 'a>;

/// A derivation, whatever its semiring.
pub struct History<'a> {
    /// The notation of its machine.
    pub notation: Notation,
    /// The uses of rules, in pre-order.
    pub events: Vec<Event>,
    /// The weight of the whole.
    pub weight: Number,
    /// The way to its trees.
    walk: Walk<'a>,
}

impl History<'_> {
    /// Returns the nodes that a use derives on one side, down to the uses that are pending.
    pub fn visits(
        &self,
        side: Side,
        root: usize,
        is_pending: &dyn Fn(usize) -> bool,
    ) -> Vec<Visit> {
        (self.walk)(side, root, is_pending)
    }

    /// Returns the uses that have a state, in the order in which they apply. A `wta` works from the
    /// leaves up, and everything else from the root down.
    pub fn order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        for (user, event) in self.events.iter().enumerate() {
            if event.owner == user {
                order.push(user);
            }
        }
        if self.notation == Notation::Wta {
            order.sort_by_key(|&user| (self.events[user].last, std::cmp::Reverse(user)));
        }
        order
    }
}

/// Returns a weight as a number, unless it is one.
pub fn unless_one<W: Weight>(weight: &W) -> Option<Number> {
    if *weight == W::one() { None } else { Some(weight.to_number()) }
}

impl<W: Weight> TreeDerivation<W> {
    /// Works out its history.
    pub fn history(&self) -> History<'_> {
        let count = self.use_count();
        let names = self.names().in_runs();
        let mut states: Vec<Option<String>> = vec![None; count];
        let root = self.rule(0).head;
        states[0] = names[root.index()].clone().or_else(|| Some(self.names().text(root)));

        let mut owners = vec![0; count];
        let mut weights = vec![W::one(); count];
        for user in 0..count {
            let rule = self.rule(user);
            weights[owners[user]] = weights[owners[user]].times(&rule.weight);
            let silent = rule.silent_links();
            for (link, &callee) in (0..).zip(self.callees(user)) {
                let callee = callee as usize;
                if !silent.contains(&link) {
                    states[callee] = names[rule.link(link).index()].clone();
                }
                owners[callee] = if states[callee].is_some() { callee } else { owners[user] };
            }
        }

        let mut events = Vec::new();
        for (user, state) in states.into_iter().enumerate() {
            let weight = unless_one(&weights[user]);
            let mut stops = Vec::new();
            if let Some(state) = state {
                let chain = self.chain(user, &state, &names);
                stops = chain.unwrap_or_else(|| vec![Stop { state, weight }]);
            }
            events.push(Event { owner: owners[user], last: user, stops });
        }
        for user in (0..count).rev() {
            for &callee in self.callees(user) {
                events[user].last = events[user].last.max(events[callee as usize].last);
            }
        }

        let walk = |side, root, is_pending: &dyn Fn(usize) -> bool| {
            let mut visits = Vec::new();
            self.visit(side, root, is_pending, |visit| visits.push(visit));
            visits
        };
        History {
            notation: self.notation(),
            events,
            weight: self.weight.to_number(),
            walk: Box::new(walk),
        }
    }

    /// Returns the states that chain rules lead through before a use reads its one label. In a product
    /// with a tree, those rules hang from a silent link, each from the one before.
    fn chain(&self, user: usize, state: &str, names: &[Option<String>]) -> Option<Vec<Stop>> {
        let rule = self.rule(user);
        let labels = rule.source.iter().filter(|node| matches!(node, Node::Label(..))).count();
        if labels != 1 || rule.silent_links().len() != 1 {
            return None;
        }
        let mut stops = Vec::new();
        let mut next = *self.callees(user).last()? as usize;
        loop {
            let link = self.rule(next);
            let name = names[link.head.index()].clone()?;
            if stops.is_empty() && name != state {
                return None;
            }
            match *self.callees(next) {
                [after] => {
                    stops.push(Stop { state: name, weight: unless_one(&link.weight) });
                    next = after as usize;
                }
                [] => {
                    let weight = unless_one(&rule.weight.times(&link.weight));
                    stops.push(Stop { state: name, weight });
                    return Some(stops);
                }
                _ => return None,
            }
        }
    }
}
