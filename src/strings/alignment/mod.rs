//! The best alignment of two long strings, without building x ∘ U ∘ y.
//!
//! A small machine that can both insert and delete without end reaches about every pair of positions.
//! So its paths are scored in a dense [`table`], as Needleman and Wunsch do, of which the [`search`]
//! fills only a band around the best path. For m moves, n states and a band of width w ≤ |y|, that
//! takes O(|x| w m) time and the memory of O(√|x| w n) scores.
//!
//! The table only chooses the path. Its weight comes from the machine's own.

mod search;
mod table;

use self::search::Alignment;
use self::table::Table;
use super::{Builder, Shape, StateId, StringMachine, Transducer, Transition, cascade};
use crate::base::Result;
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Below so many pairs of positions, composing is quick enough.
const FEWEST_CELLS: usize = 10_000;

impl<W: Weight> Transducer<W> {
    /// Returns the machine of only the best path that reads `x` and writes `y`, if a table finds one.
    fn best_alignment(&self, x: &[Symbol], y: &[Symbol]) -> Result<Option<Self>> {
        let Some(table) = Table::new(self, x, y) else { return Ok(None) };
        let Some(Alignment { start, transitions }) = table.best()? else { return Ok(None) };
        let mut builder = Builder::with_states(transitions.len() + 1);
        let starts = self.initial().iter().filter(|(state, _)| *state == start);
        builder.initial.extend(starts.map(|(_, weight)| (StateId(0), weight.clone())));
        let mut inputs = x.iter();
        let mut outputs = y.iter();
        let mut last = start;
        for (at, &position) in transitions.iter().enumerate() {
            let Transition { input, output, weight, next } = &self.all_transitions()[position];
            let input = if input.is_epsilon() { None } else { inputs.next() };
            let output = if output.is_epsilon() { None } else { outputs.next() };
            let [input, output] =
                [input, output].map(|own| own.map_or(Label::EPSILON, |&own| own.into()));
            let step = Transition::new(input, output, weight.clone(), StateId::at(at + 1));
            builder.add(StateId::at(at), step);
            last = *next;
        }
        builder.add_final(StateId::at(transitions.len()), self.final_weight(last).clone());
        Ok(Some(builder.finish()))
    }

    /// Returns the string, if this is the acceptor of one as [`Self::string`] makes it.
    fn only_string(&self) -> Option<Vec<Symbol>> {
        let mut symbols = Vec::new();
        for (state, transition) in self.edges() {
            let is_next = state.index() == symbols.len() && transition.next.0 == state.0 + 1;
            if !is_next || !transition.is_identity() || self.is_final(state) {
                return None;
            }
            symbols.push(transition.input.symbol()?);
        }
        let is_whole = matches!(self.initial(), [(StateId(0), _)])
            && self.is_final(StateId::at(symbols.len()))
            && self.weights().all(|weight| *weight == W::one());
        is_whole.then_some(symbols)
    }
}

impl<W: Weight> StringMachine<W> {
    /// Returns the machine of only the best path, if this is x ∘ U ∘ y and a table finds that sooner
    /// than composing would.
    pub fn best_alignment(&self) -> Result<Option<Transducer<W>>> {
        if W::SEMIRING.is_exact() {
            return Ok(None);
        }
        let parts = cascade::parts(self);
        let [first, inner, middle @ .., last] = &parts[..] else { return Ok(None) };
        let string = |part: &Self| match part.shape() {
            Shape::Leaf(leaf) => leaf.only_string(),
            _ => None,
        };
        let Some(x) = string(first) else { return Ok(None) };
        let Some(y) = string(last).filter(|y| x.len() * y.len() >= FEWEST_CELLS) else {
            return Ok(None);
        };
        let inner = middle.iter().fold(inner.clone(), |left, right| left.compose(right));
        let Some(machine) = inner.build_if_small()? else { return Ok(None) };
        let inserts = machine.topological_order(|_, step| step.input.is_epsilon()).is_none();
        let deletes = machine.topological_order(|_, step| step.output.is_epsilon()).is_none();
        if inserts && deletes { machine.best_alignment(&x, &y) } else { Ok(None) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::Side;
    use crate::strings::testing::symbols;
    use crate::weight::ExactTropical;

    fn cost(whole: i32) -> ExactTropical {
        ExactTropical::from_number(&f64::from(whole).into()).unwrap()
    }

    /// Makes a machine with cycles, classes and costs of both signs.
    fn random_aligner(random: &mut fastrand::Rng) -> Transducer<ExactTropical> {
        let labels = [Label::EPSILON, Label::ANY, symbols("a")[0].into(), symbols("b")[0].into()];
        let mut builder = Builder::with_states(3);
        for state in (0..3).map(StateId) {
            builder.initial.push((state, cost(random.i32(0..4))));
            if random.bool() {
                builder.add_final(state, cost(random.i32(0..4)));
            }
            for _ in 0..5 {
                let input = labels[random.usize(..4)];
                let copies = !input.is_epsilon() && random.u8(..4) == 0;
                let output = if copies { Label::COPY } else { labels[random.usize(..4)] };
                let next = StateId(random.u32(..3));
                if input != Label::EPSILON || output != Label::EPSILON || next > state {
                    builder
                        .add(state, Transition::new(input, output, cost(random.i32(-2..5)), next));
                }
            }
        }
        builder.finish()
    }

    #[test]
    fn the_path_is_as_good_as_the_best_of_the_composition() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut found = 0;
        for _ in 0..300 {
            let machine = random_aligner(&mut random);
            let [x, y] = [0; 2].map(|_| {
                let letters = (0..random.usize(1..12)).map(|_| random.char('a'..='c'));
                letters.map(Symbol::of_char).collect::<Vec<_>>()
            });
            let expected = machine.weigh_pair(&x, &y).unwrap();
            let Some(only) = machine.best_alignment(&x, &y).unwrap() else {
                assert!(expected.is_zero());
                continue;
            };
            let path = only.best_paths(1).unwrap().remove(0);
            assert_eq!((path.side(Side::Input), path.side(Side::Output)), (x, y));
            assert_eq!(path.weight, expected);
            found += 1;
        }
        assert!(found > 100, "{found}");
    }

    #[test]
    fn a_band_holds_the_best_path_between_strings_that_are_near_or_far() {
        let mut random = fastrand::Rng::with_seed(6);
        for round in 0..40 {
            let mut builder = Builder::with_states(1);
            builder.initial.push((StateId(0), cost(0)));
            builder.add_final(StateId(0), cost(1));
            for (input, output, own) in [
                (Label::ANY, Label::COPY, random.i32(-1..=0)),
                (Label::ANY, Label::ANY, random.i32(1..5)),
                (Label::ANY, Label::EPSILON, random.i32(1..5)),
                (Label::EPSILON, Label::ANY, random.i32(0..5)),
            ] {
                builder.add(StateId(0), Transition::new(input, output, cost(own), StateId(0)));
            }
            let machine = builder.finish();
            let x: String = (0..40).map(|_| random.char('a'..='d')).collect();
            let mut y = String::from("a");
            for letter in x.chars() {
                let copies = if random.u32(..50) < round { random.usize(..4) } else { 1 };
                y.extend(std::iter::repeat_n(letter, copies));
            }
            let [x, y] = [symbols(&x), symbols(&y)];
            let only = machine.best_alignment(&x, &y).unwrap().unwrap();
            assert_eq!(only.weigh_pair(&x, &y).unwrap(), machine.weigh_pair(&x, &y).unwrap());
        }
    }
}
