//! Every path that reads an input, by a depth-first walk that obeys flags as it meets them.
//!
//! This suits an analyser, which has few paths for a word. The walk keeps the setting of each
//! feature and undoes it on the way back, so nothing is expanded. A state is entered only if it may
//! read the next two symbols, which prunes most of the transitions that read nothing.
//!
//! The time is linear in the number of beginnings of paths, which may be exponential or infinite.
//! So the walk gives up after a number of steps, and the caller falls back on composition.

use super::lookahead::{self, Lookahead};
use crate::strings::flags::{Setting, UNSET};
use crate::strings::{Flagged, StateId, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// The walks for one line may enter so many states.
const MOST_STEPS: usize = 100_000;
/// More outputs than this are not worth looking up one by one in the next machine.
const MOST_PASSED_ON: usize = 256;
/// No path is followed for more transitions than this, which any thread's stack can hold.
const MOST_DEPTH: usize = 500;

/// What may be read next.
type Ahead = Lookahead<2>;

/// The walk would take too long, or a path writes any symbol of a class.
pub struct GivenUp;

/// A transducer with the index that makes walking it fast.
pub struct Lookup<W> {
    /// The machine that is walked.
    flagged: Flagged<W>,
    /// What each state may read next, whatever the flags say.
    lookahead: Vec<Ahead>,
}

/// Memory that one thread reuses from walk to walk.
#[derive(Default)]
pub struct Trail {
    /// For each position in the input, what follows it.
    ahead: Vec<Ahead>,
    /// What the current path has written.
    output: Vec<Symbol>,
    /// The setting of each feature on the current path.
    settings: Vec<Setting>,
    /// The number of states that have been entered for the current line.
    pub steps: usize,
    /// Whether each output will be looked up in another machine.
    pub is_passed_on: bool,
}

/// One walk in progress.
struct Walk<'a, W> {
    /// The machine and its index.
    lookup: &'a Lookup<W>,
    /// What the paths must read.
    input: &'a [Symbol],
    /// The current path.
    trail: &'a mut Trail,
    /// The weight and the output of each complete path so far.
    found: &'a mut Vec<(W, Vec<Symbol>)>,
}

impl<W: Weight> Lookup<W> {
    /// Indexes a machine, in about linear time.
    pub fn new(flagged: Flagged<W>) -> Self {
        Self { lookahead: lookahead::of_states(flagged.machine(), |_| true), flagged }
    }

    /// Adds to `found` the output of each path that reads an input, and its weight after `before`.
    pub fn paths(
        &self,
        before: &W,
        input: &[Symbol],
        trail: &mut Trail,
        found: &mut Vec<(W, Vec<Symbol>)>,
    ) -> Result<(), GivenUp> {
        trail.ahead.clear();
        trail.ahead.extend((0..=input.len()).map(|position| Ahead::of_text(&input[position..])));
        trail.output.clear();
        trail.settings.clear();
        trail.settings.resize(self.flagged.flags().feature_count, UNSET);
        let mut walk = Walk { lookup: self, input, trail, found };
        for (state, weight) in self.flagged.machine().initial() {
            walk.visit(*state, 0, &before.times(weight), 0)?;
        }
        Ok(())
    }
}

impl<W: Weight> Walk<'_, W> {
    /// Follows every way on from a state, which the current path has reached at some position.
    fn visit(
        &mut self,
        state: StateId,
        position: usize,
        weight: &W,
        depth: usize,
    ) -> Result<(), GivenUp> {
        self.trail.steps += 1;
        if self.trail.steps > MOST_STEPS || depth > MOST_DEPTH {
            return Err(GivenUp);
        }
        let flagged = &self.lookup.flagged;
        let machine = flagged.machine();
        let silent = machine.reading_nothing(state);
        if let Some(&symbol) = self.input.get(position) {
            let others = &machine.transitions(state)[silent.len()..];
            for transition in Label::matching(others, |transition| transition.input, symbol) {
                if self.may_go_on(transition, position + 1) {
                    let copies = transition.output == Label::COPY;
                    let output = if copies { symbol.into() } else { transition.output };
                    self.take(transition, output, position + 1, weight, depth)?;
                }
            }
        } else if machine.is_final(state) {
            if self.trail.is_passed_on && self.found.len() == MOST_PASSED_ON {
                return Err(GivenUp);
            }
            self.found.push((weight.times(machine.final_weight(state)), self.trail.output.clone()));
        }

        for transition in silent {
            if !self.may_go_on(transition, position) {
                continue;
            }
            let Some(action) = flagged.flags().action(transition.output) else {
                self.take(transition, transition.output, position, weight, depth)?;
                continue;
            };
            let feature = action.feature as usize;
            let before = self.trail.settings[feature];
            if let Some(after) = action.after(before) {
                self.trail.settings[feature] = after;
                self.take(transition, Label::EPSILON, position, weight, depth)?;
                self.trail.settings[feature] = before;
            }
        }
        Ok(())
    }

    /// Whether the input from a position on may be read after a transition.
    #[inline]
    fn may_go_on(&self, transition: &Transition<W>, position: usize) -> bool {
        self.lookup.lookahead[transition.next.index()].admits(&self.trail.ahead[position])
    }

    /// Extends the current path by a transition that writes `output`, and takes it back again.
    #[inline(always)]
    fn take(
        &mut self,
        transition: &Transition<W>,
        output: Label,
        position: usize,
        weight: &W,
        depth: usize,
    ) -> Result<(), GivenUp> {
        let length = self.trail.output.len();
        if !output.is_epsilon() {
            self.trail.output.push(output.symbol().ok_or(GivenUp)?);
        }
        self.visit(transition.next, position, &weight.times(&transition.weight), depth + 1)?;
        self.trail.output.truncate(length);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::Disallowing;
    use crate::strings::testing::{paths, random_flagged, relation, symbols};
    use crate::weight::ExactReal;

    #[test]
    fn the_paths_are_those_of_the_expansion() {
        let mut random = fastrand::Rng::with_seed(22);
        let mut trail = Trail::default();
        let mut total = 0;
        for _ in 0..300 {
            let symbolic = random_flagged(&mut random).into();
            let flagged = Flagged::of_symbols(symbolic, Disallowing::WhatIsSet).unwrap();
            let all = paths(&flagged.expand().unwrap());
            let lookup = Lookup::new(flagged);
            for input in ["", "a", "b", "aa", "ab", "ba", "abb", "bab"].map(symbols) {
                let mut found = Vec::new();
                assert!(lookup.paths(&ExactReal::one(), &input, &mut trail, &mut found).is_ok());
                let expected: Vec<_> =
                    all.iter().filter(|((read, _), _)| *read == input).cloned().collect();
                assert_eq!(found.len(), expected.len());
                total += found.len();
                let found = found.into_iter().map(|(weight, own)| ((input.clone(), own), weight));
                assert_eq!(relation(found.collect()), relation(expected));
                trail.steps = 0;
            }
        }
        assert!(total > 300, "{total}");
    }
}
