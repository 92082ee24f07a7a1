//! Members of a subset that can never be on a best path, where sums select.
//!
//! In (a @ 1)* + (a @ 2)* the second loop falls ever further behind, so the subsets never repeat. But
//! whatever it can read, the first reads at no greater cost, and so it can be dropped.
//!
//! The *lead* of a state p over a state q is a weight that p is sure to gain on q, whatever q goes
//! on to read. It is the value of a game, a weighted simulation: q ends or takes a transition, and p
//! answers with the same labels. The leads start as unbounded, and are lowered in rounds until they
//! agree with the game. One that is still falling after many rounds becomes zero, which claims
//! nothing. A round takes linear time in the pairs of transitions.

use super::members::{Member, Subset};
use super::{StateId, Transducer};
use crate::base::{Groups, Numbering};
use crate::weight::{Rounding, Weight};

/// The game may have about so many pairs of transitions.
const MOST_ANSWERS: usize = 100_000;
/// A lead that falls after so many rounds is given up.
const MOST_ROUNDS: usize = 100;

/// A transition with which the leading state answers one of the other.
struct Answer<W> {
    /// Its weight over that of the other transition.
    ratio: W,
    /// The number of the pair of states that the two lead to.
    next: usize,
}

/// The leads among some pairs of states.
pub(super) struct Dominance<W> {
    pairs: Numbering<(StateId, StateId)>,
    /// The lead of each pair's first state over its second. `None` is unbounded.
    leads: Vec<Option<W>>,
}

impl<W: Weight> Dominance<W> {
    /// Solves the game for the states that share one of some subsets, unless it is too large.
    pub fn new<'a>(
        machine: &Transducer<W>,
        subsets: impl Iterator<Item = &'a [Member<W>]>,
    ) -> Option<Self> {
        let mut pairs = Numbering::default();
        for subset in subsets {
            for first in subset {
                for second in subset {
                    pairs.number((first.state, second.state));
                }
                if pairs.len() > MOST_ANSWERS {
                    return None;
                }
            }
        }
        // For each pair, and each transition of its second state, these are the answers.
        let mut moves: Vec<Groups<Answer<W>>> = Vec::new();
        let mut size = 0;
        while let Some(&(leader, other)) = pairs.keys().get(moves.len()) {
            size += machine.transitions(leader).len() * machine.transitions(other).len();
            if size > 10 * MOST_ANSWERS || pairs.len() > MOST_ANSWERS {
                return None;
            }
            let mut answers = Groups::default();
            for taken in machine.transitions(other) {
                let alike =
                    machine.transitions(leader).iter().filter(|own| own.has_labels_of(taken));
                answers.push(alike.map(|own| Answer {
                    ratio: own.weight.divide(&taken.weight),
                    next: pairs.number((own.next, taken.next)) as usize,
                }));
            }
            moves.push(answers);
        }
        let mut dominance = Self { leads: vec![None; pairs.len()], pairs };
        dominance.solve(machine, &moves);
        Some(dominance)
    }

    /// Lowers the leads until none changes.
    fn solve(&mut self, machine: &Transducer<W>, moves: &[Groups<Answer<W>>]) {
        let rounding = Rounding::of(machine.weights());
        for round in 0.. {
            let mut has_changed = false;
            for (at, answers) in moves.iter().enumerate().rev() {
                let Some(lead) = self.played(machine, self.pairs.keys()[at], answers) else {
                    continue;
                };
                match &self.leads[at] {
                    Some(known) if lead.rank(known).is_ge() || rounding.explains(&lead, known) => {
                        continue;
                    }
                    Some(_) if round > MOST_ROUNDS => self.leads[at] = Some(W::zero()),
                    _ => self.leads[at] = Some(lead),
                }
                has_changed = true;
            }
            if !has_changed {
                return;
            }
        }
    }

    /// Returns the lead of a pair after one move, by the present leads of the others.
    fn played(
        &self,
        machine: &Transducer<W>,
        (leader, other): (StateId, StateId),
        moves: &Groups<Answer<W>>,
    ) -> Option<W> {
        if leader == other {
            return Some(W::one());
        }
        let mut outcomes = Vec::new();
        if machine.is_final(other) {
            outcomes.push(machine.final_weight(leader).divide(machine.final_weight(other)));
        }
        for answers in moves.iter() {
            let best = answers.iter().try_fold(W::zero(), |best, answer| {
                Some(best.plus(&answer.ratio.times(self.leads[answer.next].as_ref()?)))
            });
            outcomes.extend(best);
        }
        outcomes.into_iter().min_by(W::rank)
    }

    /// Tells whether one member is at least as good as another, whatever follows.
    fn beats(&self, leader: &Member<W>, other: &Member<W>) -> bool {
        let pair = self.pairs.find(&(leader.state, other.state));
        let lead = pair.and_then(|at| self.leads[at as usize].as_ref());
        lead.is_some_and(|lead| leader.weight.times(lead).rank(&other.weight).is_ge())
    }

    /// Drops the members that one of those left beats.
    pub fn thin(&self, members: &mut Subset<W>) {
        for at in (0..members.len()).rev() {
            let other = &members[at];
            if members.iter().any(|leader| leader.state != other.state && self.beats(leader, other))
            {
                members.remove(at);
            }
        }
    }
}
