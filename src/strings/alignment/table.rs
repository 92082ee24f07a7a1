//! The scores of a small machine's paths over two strings, one row at a time.
//!
//! There is an entry for each position in x, position in y and state. Transitions between the same
//! two states that advance in the same way are one *move*, whose score depends on the two symbols.
//! The moves that read are applied to a whole row at once.
//!
//! A row is computed towards a [`Goal`], and keeps only the columns from which that is within reach.
//! What the rest of a path can gain is bounded by the best score of each way to advance, as in A*.
//! No move raises a score plus that bound, so nothing that follows a dropped entry is missed.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::Numbering;
use crate::strings::{StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A machine with more states or moves than this may well reach few of the entries.
const MOST_MOVES: usize = 64;
/// So many scores of moves are worked out beforehand.
const MOST_PREPARED: usize = 1 << 22;
/// The score of an entry that no path reaches.
pub const UNREACHED: f64 = f64::NEG_INFINITY;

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
pub struct Entry {
    pub read: usize,
    pub written: usize,
    pub state: StateId,
}

/// The positions that paths must reach, and the least score that they must have there.
#[derive(Clone, Copy)]
pub struct Goal {
    pub read: usize,
    pub written: usize,
    pub floor: f64,
}

/// The entries of one position in x, for some positions in y.
#[derive(Clone, Default)]
pub struct Row {
    /// The positions in y.
    pub columns: Range<usize>,
    /// For each state, the scores at those positions.
    states: Vec<Vec<f64>>,
}

impl Row {
    /// Returns the score of a state at a position in y.
    pub fn score(&self, state: StateId, written: usize) -> f64 {
        if !self.columns.contains(&written) {
            return UNREACHED;
        }
        self.states[state.index()][written - self.columns.start]
    }

    /// Returns the best score of any state at one of its positions.
    fn best(&self, written: usize) -> f64 {
        let at = written - self.columns.start;
        self.states.iter().map(|scores| scores[at]).fold(UNREACHED, better)
    }

    /// Keeps only some of its columns.
    fn narrow(&mut self, columns: Range<usize>) {
        for scores in &mut self.states {
            scores.truncate(columns.end - self.columns.start);
            scores.drain(..columns.start - self.columns.start);
        }
        self.columns = columns;
    }
}

/// The best score of a transition for each way to advance.
struct Gains {
    reading: f64,
    writing: f64,
    /// That of advancing in both strings, by one transition or by two.
    both: f64,
    neither: f64,
}

/// For each move, its best score for each distinct symbol of y.
type Scores = Vec<Vec<f64>>;

/// A machine as scores, and the two strings.
pub struct Table<'a> {
    /// The transitions, in the machine's order.
    steps: Vec<Step>,
    /// The moves.
    moves: Vec<Move>,
    /// The moves that read nothing. Those that write come first, and then the others in their order.
    within_row: Vec<usize>,
    /// The score of starting in each state.
    pub starts: Vec<f64>,
    /// The score of ending in each state.
    pub ends: Vec<f64>,
    pub x: &'a [Symbol],
    pub y: &'a [Symbol],
    /// The distinct symbols of y.
    letters: Vec<Symbol>,
    /// The place in `letters` of each symbol of y.
    codes: Vec<u32>,
    /// The scores for the first symbols of x, or for all of them if they are few.
    prepared: FxHashMap<Symbol, Scores>,
    gains: Gains,
}

impl<'a> Table<'a> {
    /// Prepares the table for two strings that are not empty, if it suits the machine.
    pub fn new<W: Weight>(
        machine: &Transducer<W>,
        x: &'a [Symbol],
        y: &'a [Symbol],
    ) -> Option<Self> {
        if machine.state_count() > MOST_MOVES || machine.weights().any(W::is_negative) {
            return None;
        }
        let ranks = machine.epsilon_ranks()?;
        let mut moves = Numbering::default();
        let mut steps = Vec::new();
        for (source, transition) in machine.edges() {
            let reads = !transition.input.is_epsilon();
            let writes = !transition.output.is_epsilon();
            let kind = moves.number(Move { source, next: transition.next, reads, writes }) as usize;
            let transition = transition.redirected(transition.weight.score(), transition.next);
            steps.push(Step { kind, transition });
        }
        if moves.len() > MOST_MOVES {
            return None;
        }
        let moves = moves.keys().to_vec();
        let mut within_row: Vec<usize> = (0..moves.len()).filter(|&at| !moves[at].reads).collect();
        within_row.sort_by_key(|&at| (!moves[at].writes, ranks[moves[at].source.index()]));

        let mut starts = vec![UNREACHED; machine.state_count()];
        for (state, weight) in machine.initial() {
            starts[state.index()] = starts[state.index()].max(weight.score());
        }
        let mut letters = Numbering::default();
        let mut table = Self {
            gains: Gains::of(&steps, &moves),
            steps,
            moves,
            within_row,
            starts,
            ends: machine.states().map(|state| machine.final_weight(state).score()).collect(),
            x,
            y,
            codes: y.iter().map(|&symbol| letters.number(symbol)).collect(),
            letters: letters.keys().to_vec(),
            prepared: FxHashMap::default(),
        };
        table.prepare();
        Some(table)
    }

    /// Works out the scores for as many symbols of x as there is room for.
    fn prepare(&mut self) {
        let room = MOST_PREPARED / (1 + self.moves.len() * self.letters.len());
        for &input in self.x {
            if self.prepared.len() < room && !self.prepared.contains_key(&input) {
                self.prepared.insert(input, self.scores(input).into_owned());
            }
        }
    }

    /// Returns the scores of the moves, where they may read a symbol.
    fn scores(&self, input: Symbol) -> Cow<'_, Scores> {
        if let Some(scores) = self.prepared.get(&input) {
            return Cow::Borrowed(scores);
        }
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
        Cow::Owned(scores)
    }

    /// Lists the sizes of the transitions' scores, but for zeros.
    pub fn magnitudes(&self) -> impl Iterator<Item = f64> {
        self.steps.iter().map(|step| step.transition.weight.abs()).filter(|&size| size > 0.0)
    }

    /// Returns a bound on the score of a path that reads and writes so many symbols.
    #[inline]
    pub fn most_gain(&self, read: usize, written: usize) -> f64 {
        let Gains { reading, writing, both, neither } = self.gains;
        if neither > 0.0 {
            return f64::INFINITY;
        }
        // Zero times an infinity would be no number.
        let times = |count: usize, gain: f64| if count == 0 { 0.0 } else { count as f64 * gain };
        let paired = read.min(written);
        times(paired, both) + times(read - paired, reading) + times(written - paired, writing)
    }

    /// Computes the row after so many symbols of x, from the one above unless it is the first.
    pub fn fill(&self, read: usize, above: &Row, goal: Goal, row: &mut Row) {
        let scores = self.scores(self.x[read.saturating_sub(1)]);
        let reached = if read == 0 { 0..1 } else { above.columns.start..above.columns.end + 1 };
        row.columns = reached.start..reached.end.min(goal.written + 1);
        row.states.resize(self.starts.len(), Vec::new());
        for (own, &start) in row.states.iter_mut().zip(&self.starts) {
            own.clear();
            own.resize(row.columns.len(), if read == 0 { start } else { UNREACHED });
        }
        if read > 0 {
            self.move_down(above, row, &scores);
        }
        self.move_within(row, &scores);

        let is_hopeful = |row: &Row, written: usize| {
            let score = row.best(written);
            score > UNREACHED
                && score + self.most_gain(goal.read - read, goal.written - written) >= goal.floor
        };
        while row.columns.end <= goal.written && is_hopeful(row, row.columns.end - 1) {
            for own in &mut row.states {
                own.push(UNREACHED);
            }
            row.columns.end += 1;
            self.move_into(row.columns.len() - 1, row, &scores);
        }
        let mut kept = row.columns.clone();
        while !kept.is_empty() && !is_hopeful(row, kept.start) {
            kept.start += 1;
        }
        while !kept.is_empty() && !is_hopeful(row, kept.end - 1) {
            kept.end -= 1;
        }
        row.narrow(kept);
    }

    /// Applies the moves that read. The two rows begin at the same column.
    fn move_down(&self, above: &Row, row: &mut Row, scores: &Scores) {
        let codes = &self.codes[row.columns.start..];
        for (own, scores) in self.moves.iter().zip(scores).filter(|(own, _)| own.reads) {
            let sources = &above.states[own.source.index()];
            let targets = &mut row.states[own.next.index()];
            if own.writes {
                for ((target, source), &code) in targets[1..].iter_mut().zip(sources).zip(codes) {
                    *target = better(*target, source + scores[code as usize]);
                }
            } else {
                let score = scores[0];
                for (target, source) in targets.iter_mut().zip(sources) {
                    *target = better(*target, source + score);
                }
            }
        }
    }

    /// Applies the moves that read nothing to a row, from left to right.
    fn move_within(&self, row: &mut Row, scores: &Scores) {
        // Each entry waits for the one before it, which is much quicker to keep in a register.
        if let [only] = self.within_row[..]
            && self.moves[only].source == self.moves[only].next
        {
            let own = &mut row.states[self.moves[only].next.index()];
            let scores = &scores[only][..];
            let mut before = own[0];
            for (target, &code) in own[1..].iter_mut().zip(&self.codes[row.columns.start..]) {
                before = better(*target, before + scores[code as usize]);
                *target = before;
            }
            return;
        }
        for at in 0..row.columns.len() {
            self.move_into(at, row, scores);
        }
    }

    /// Applies the moves that read nothing and lead into one column, counted from the row's first.
    #[inline]
    fn move_into(&self, at: usize, row: &mut Row, scores: &Scores) {
        let code = self.codes[(row.columns.start + at).saturating_sub(1)] as usize;
        for &kind in &self.within_row {
            let Move { source, next, writes, .. } = self.moves[kind];
            if let Some(from) = at.checked_sub(writes.into()) {
                let score = row.states[source.index()][from] + scores[kind][code];
                let target = &mut row.states[next.index()][at];
                *target = better(*target, score);
            }
        }
    }

    /// Finds the last transition of the best path to an entry, and the entry that it leaves. There is
    /// none where the path starts. The strip holds the rows from `first` on.
    pub fn step_into(&self, entry: Entry, strip: &[Row], first: usize) -> Option<(usize, Entry)> {
        let score = |entry: Entry| strip[entry.read - first].score(entry.state, entry.written);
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

impl Gains {
    fn of(steps: &[Step], moves: &[Move]) -> Self {
        let best = |reads: bool, writes: bool| {
            let is_such =
                |step: &&Step| moves[step.kind].reads == reads && moves[step.kind].writes == writes;
            steps.iter().filter(is_such).map(|step| step.transition.weight).fold(UNREACHED, better)
        };
        let reading = best(true, false);
        let writing = best(false, true);
        let both = better(best(true, true), reading + writing);
        Self { reading, writing, both, neither: best(false, false) }
    }
}

/// Returns the higher score. Unlike `max`, this need not look for NaN.
#[inline]
pub fn better(first: f64, second: f64) -> f64 {
    if second > first { second } else { first }
}
