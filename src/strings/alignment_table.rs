//! The best alignment of two long strings, without building x ∘ U ∘ y.
//!
//! A small machine that can both insert and delete without end reaches about every pair of positions.
//! So its paths are scored in a dense table, as Needleman and Wunsch do, with an entry for each
//! position in x, position in y and state. Transitions between the same two states that advance in
//! the same way are one *move*, whose score depends on the two symbols. The moves that read are
//! applied to a whole row at once.
//!
//! Only every √|x|-th row is kept. The path is traced back through one strip of rows at a time, which
//! is computed again from the row above it. For m moves and n states, that takes O(|x| |y| m) time and
//! the memory of O(√|x| |y| n) scores.
//!
//! The table only chooses the path. Its weight comes from the machine's own.

use super::{Builder, Shape, StateId, StringMachine, Transducer, Transition, cascade};
use crate::base::{Numbering, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Below so many pairs of positions, composing is quick enough.
const FEWEST_CELLS: usize = 10_000;
/// A machine with more states or moves than this may well reach few of the entries.
const MOST_MOVES: usize = 64;
/// The score of an entry that no path reaches.
const UNREACHED: f64 = f64::NEG_INFINITY;

/// The transitions between two states that advance in the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Move {
    source: StateId,
    next: StateId,
    reads: bool,
    writes: bool,
}

/// A transition, with its weight as a score.
struct Step {
    /// The number of its move.
    kind: usize,
    /// Its labels and its score.
    transition: Transition<f64>,
}

impl Step {
    /// Whether it may read and write these symbols, where it does read and write.
    fn fits(&self, input: Symbol, output: Symbol) -> bool {
        let Transition { input: reads, output: writes, .. } = self.transition;
        let fits_output = match writes {
            Label::COPY => input == output,
            _ => writes.is_epsilon() || writes.matches(output),
        };
        fits_output && (reads.is_epsilon() || reads.matches(input))
    }
}

/// An entry of the table.
#[derive(Clone, Copy)]
struct Entry {
    read: usize,
    written: usize,
    state: StateId,
}

/// The scores of one position in x: for each state, those of every position in y.
type Row = Vec<f64>;

/// A machine as scores, and the two strings.
struct Table<'a> {
    /// The transitions, in the machine's order.
    steps: Vec<Step>,
    /// The moves.
    moves: Vec<Move>,
    /// The moves that read nothing. Those that write come first, and then the others in their order.
    within_row: Vec<usize>,
    /// The score of starting in each state.
    starts: Vec<f64>,
    /// The score of ending in each state.
    ends: Vec<f64>,
    x: &'a [Symbol],
    y: &'a [Symbol],
    /// The distinct symbols of y.
    letters: Vec<Symbol>,
    /// The place in `letters` of each symbol of y.
    codes: Vec<u32>,
}

impl Table<'_> {
    /// Returns the best score of each move for each of the letters, where it may read a symbol.
    fn scores(&self, input: Symbol) -> Vec<Vec<f64>> {
        let mut scores = vec![vec![UNREACHED; self.letters.len()]; self.moves.len()];
        for step in &self.steps {
            let Transition { input: reads, weight, .. } = step.transition;
            if !reads.is_epsilon() && !reads.matches(input) {
                continue;
            }
            for (score, &letter) in scores[step.kind].iter_mut().zip(&self.letters) {
                if step.fits(input, letter) {
                    *score = score.max(weight);
                }
            }
        }
        scores
    }

    /// Computes the first `width` columns of a row, from the one above unless it is the first.
    fn fill(&self, read: usize, above: &[f64], width: usize, row: &mut Row) {
        row.clear();
        row.resize(self.starts.len() * width, UNREACHED);
        let scores = self.scores(self.x[read.saturating_sub(1)]);
        if read == 0 {
            for (state, &score) in self.starts.iter().enumerate() {
                row[state * width] = score;
            }
        } else {
            let above_width = above.len() / self.starts.len();
            for (own, scores) in self.moves.iter().zip(&scores).filter(|(own, _)| own.reads) {
                let sources = &above[own.source.index() * above_width..][..width];
                let targets = &mut row[own.next.index() * width..][..width];
                if own.writes {
                    for ((target, source), &code) in
                        targets[1..].iter_mut().zip(sources).zip(&self.codes)
                    {
                        *target = better(*target, source + scores[code as usize]);
                    }
                } else {
                    for (target, source) in targets.iter_mut().zip(sources) {
                        *target = better(*target, source + scores[0]);
                    }
                }
            }
        }
        self.move_within(row, width, &scores);
    }

    /// Applies the moves that read nothing to a row, from left to right.
    fn move_within(&self, row: &mut [f64], width: usize, scores: &[Vec<f64>]) {
        let mut moves = Vec::new();
        for &kind in &self.within_row {
            let Move { source, next, writes, .. } = self.moves[kind];
            moves.push((source.index() * width, next.index() * width, writes, &scores[kind][..]));
        }
        for &(source, next, _, scores) in moves.iter().filter(|(_, _, writes, _)| !writes) {
            row[next] = better(row[next], row[source] + scores[0]);
        }
        for (column, &code) in (1..width).zip(&self.codes) {
            for &(source, next, writes, scores) in &moves {
                let before = row[source + column - usize::from(writes)];
                row[next + column] = better(row[next + column], before + scores[code as usize]);
            }
        }
    }

    /// Returns the best path, if there is one.
    fn best(&self) -> Result<Option<Alignment>> {
        let width = self.y.len() + 1;
        let height = self.x.len().isqrt() + 1;
        let mut kept = Vec::new();
        let mut row = Row::new();
        let mut above = Row::new();
        for read in 0..=self.x.len() {
            limits::proceed()?;
            std::mem::swap(&mut row, &mut above);
            self.fill(read, &above, width, &mut row);
            if read % height == 0 {
                kept.push(row.clone());
            }
        }
        let total = |state: usize| row[(state + 1) * width - 1] + self.ends[state];
        let last =
            (0..self.ends.len()).rev().max_by(|&one, &other| total(one).total_cmp(&total(other)));
        let Some(last) = last.filter(|&state| total(state) > UNREACHED) else { return Ok(None) };

        let mut entry =
            Entry { read: self.x.len(), written: self.y.len(), state: StateId::at(last) };
        let mut taken = Vec::new();
        let mut strip = vec![Row::new(); height + 1];
        while let Some(top) = kept.pop() {
            let first = kept.len() * height;
            strip[0] = top;
            for at in 1..=entry.read - first {
                limits::proceed()?;
                let (upper, lower) = strip.split_at_mut(at);
                self.fill(first + at, &upper[at - 1], entry.written + 1, &mut lower[0]);
            }
            // The top row of a strip is entered from the strip above.
            while (entry.read > first || first == 0)
                && let Some((position, before)) = self.step_into(entry, &strip, first)
            {
                taken.push(position);
                entry = before;
            }
        }
        taken.reverse();
        Ok(Some(Alignment { start: entry.state, transitions: taken }))
    }

    /// Finds the last transition of the best path to an entry, and the entry that it leaves. There is
    /// none where the path starts. The strip holds the rows from `first` on.
    fn step_into(&self, entry: Entry, strip: &[Row], first: usize) -> Option<(usize, Entry)> {
        let score = |entry: Entry| {
            let row = &strip[entry.read - first];
            row[entry.state.index() * (row.len() / self.starts.len()) + entry.written]
        };
        let wanted = score(entry);
        if entry.read == 0 && entry.written == 0 && self.starts[entry.state.index()] == wanted {
            return None;
        }
        let input = self.x[entry.read.saturating_sub(1)];
        let output = self.y[entry.written.saturating_sub(1)];
        self.steps.iter().enumerate().find_map(|(position, step)| {
            let Move { source, next, reads, writes } = self.moves[step.kind];
            if next != entry.state || !step.fits(input, output) {
                return None;
            }
            let before = Entry {
                read: entry.read.checked_sub(reads.into())?,
                written: entry.written.checked_sub(writes.into())?,
                state: source,
            };
            // The very same sum made the entry, so no rounding lies between them.
            (score(before) + step.transition.weight == wanted).then_some((position, before))
        })
    }
}

/// Returns the higher score. Unlike `max`, this need not look for NaN.
#[inline]
fn better(first: f64, second: f64) -> f64 {
    if second > first { second } else { first }
}

/// A path of the machine.
struct Alignment {
    start: StateId,
    /// The positions of its transitions.
    transitions: Vec<usize>,
}

impl<W: Weight> Transducer<W> {
    /// Prepares the table for two strings that are not empty, if it suits the machine.
    fn table<'a>(&self, x: &'a [Symbol], y: &'a [Symbol]) -> Option<Table<'a>> {
        if self.state_count() > MOST_MOVES || self.weights().any(W::is_negative) {
            return None;
        }
        let ranks = self.epsilon_ranks()?;
        let mut moves = Numbering::default();
        let mut steps = Vec::new();
        for (source, transition) in self.edges() {
            let reads = !transition.input.is_epsilon();
            let writes = !transition.output.is_epsilon();
            let kind = moves.number(Move { source, next: transition.next, reads, writes }) as usize;
            let transition = transition.redirected(transition.weight.score(), transition.next);
            steps.push(Step { kind, transition });
        }
        let moves = moves.keys().to_vec();
        let mut within_row: Vec<usize> = (0..moves.len()).filter(|&at| !moves[at].reads).collect();
        within_row.sort_by_key(|&at| (!moves[at].writes, ranks[moves[at].source.index()]));

        let mut starts = vec![UNREACHED; self.state_count()];
        for (state, weight) in self.initial() {
            starts[state.index()] = starts[state.index()].max(weight.score());
        }
        let ends = self.states().map(|state| self.final_weight(state).score()).collect();
        let mut letters = Numbering::default();
        let codes = y.iter().map(|&symbol| letters.number(symbol)).collect();
        let letters = letters.keys().to_vec();
        (moves.len() <= MOST_MOVES).then_some(Table {
            steps,
            moves,
            within_row,
            starts,
            ends,
            x,
            y,
            letters,
            codes,
        })
    }

    /// Returns the machine of only the best path that reads `x` and writes `y`, if a table finds one.
    fn best_alignment(&self, x: &[Symbol], y: &[Symbol]) -> Result<Option<Self>> {
        let Some(table) = self.table(x, y) else { return Ok(None) };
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

    /// Makes a machine with cycles, classes and costs of both signs.
    fn random_aligner(random: &mut fastrand::Rng) -> Transducer<ExactTropical> {
        let labels = [Label::EPSILON, Label::ANY, symbols("a")[0].into(), symbols("b")[0].into()];
        let mut builder = Builder::with_states(3);
        let cost = |whole: i32| ExactTropical::from_number(&f64::from(whole).into()).unwrap();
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
}
