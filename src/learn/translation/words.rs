//! Word alignment, by two hidden Markov models that are trained to agree (Liang, Taskar and Klein,
//! "Alignment by agreement").
//!
//! # Idea
//! Each model makes the words of one side from those of the other, or from none. It prefers some jumps
//! between the positions that it makes successive words from (Vogel, Ney and Tillmann, 1996). Both are
//! fitted by expectation maximisation, first without jumps, as IBM's Model 1. A link is counted as the
//! product of its posteriors in the two models, so what only one of them likes dies out. Two words are
//! aligned in the end if the mean of those posteriors is high.
//!
//! # Cost
//! A pair of m and n words takes O(mn (m + n)) time in each round, and mn numbers of memory.

use rayon::prelude::*;

use super::{Link, Pair};
use crate::base::{Groups, Numbering, Result, limits};

/// A pair with more words on one side is left without links.
pub const LONGEST_ALIGNED: usize = 250;

/// The number of rounds without jumps.
const PLAIN_ROUNDS: usize = 3;
/// The number of rounds with them.
const JUMPING_ROUNDS: usize = 3;
/// The chance that a word is made from none.
const FROM_NONE: f32 = 0.2;
/// The least mean posterior of a link.
const THRESHOLD: f32 = 0.35;
/// No probability falls below this, so that every pair keeps an alignment.
const LEAST: f32 = 1e-12;
/// So many pairs are one task. Their counts are added in order, so threads do not change the rounding.
const BATCH: usize = 256;
/// So many batches are held at once.
const BATCHES: usize = 32;

/// A parallel text as numbers.
struct Text {
    /// The words of each sentence, on each side.
    words: [Groups<u32>; 2],
    /// For each pair, the number of each source word with each target word, row by row.
    cells: Groups<u32>,
    /// The two words with each of those numbers.
    couples: Numbering<[u32; 2]>,
    /// The number of distinct words on each side.
    sizes: [usize; 2],
}

impl Text {
    /// Numbers the words of some pairs. One with an empty or overlong side is taken to have none.
    fn new(pairs: &[Pair]) -> Result<Self> {
        let mut vocabularies: [Numbering<_>; 2] = Default::default();
        let mut text = Self {
            words: Default::default(),
            cells: Groups::default(),
            couples: Numbering::default(),
            sizes: [0; 2],
        };
        for (at, pair) in pairs.iter().enumerate() {
            limits::proceed()?;
            let is_aligned =
                pair.iter().all(|half| (1..=LONGEST_ALIGNED).contains(&half.words.len()));
            for side in 0..2 {
                let words = if is_aligned { &pair[side].words[..] } else { &[] };
                text.words[side].push(words.iter().map(|&word| vocabularies[side].number(word)));
            }
            let targets = &text.words[1][at];
            let couples = text.words[0][at]
                .iter()
                .flat_map(|&source| targets.iter().map(move |&target| [source, target]));
            text.cells.push(couples.map(|couple| text.couples.number(couple)));
        }
        text.sizes = vocabularies.map(|words| words.len());
        Ok(text)
    }
}

/// The parameters of both models. The first of each two is for making source words.
struct Parameters {
    /// For each couple of words, the chance of making each from the other.
    couples: Vec<[f32; 2]>,
    /// The chance of making each word from none.
    unaligned: [Vec<f32>; 2],
    /// The weight of each jump, where that of staying is in the middle.
    jumps: [Vec<f32>; 2],
}

/// The position among the jumps of that from one position to another. Positions count from one.
fn jump(from: usize, to: usize) -> usize {
    LONGEST_ALIGNED + 1 + to - from
}

/// The number of different jumps.
const JUMPS: usize = 2 * LONGEST_ALIGNED + 3;

/// One model on one pair, with room to work in.
#[derive(Default)]
struct Trellis {
    /// For each word that is made, its chance from none and then from each other word. They become its
    /// posteriors.
    chances: Vec<f32>,
    /// The chance of going from each position to each, where zero is before the first word.
    moves: Vec<f32>,
    /// Before each word, the chance that each position was the last to make one.
    before: Vec<f32>,
    /// For each word, the chance of coming to each position to make it.
    arrivals: Vec<f32>,
    /// For each position, the weight of all that is still to come.
    after: Vec<f32>,
    /// The expected uses of each of the moves, over its chance.
    uses: Vec<f32>,
}

/// Divides some numbers by their sum, and returns that.
fn normalize(numbers: &mut [f32]) -> f32 {
    let sum = numbers.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    for number in numbers {
        *number /= sum;
    }
    sum
}

impl Trellis {
    /// Finds the posteriors if the positions are chosen independently. A row has `width` chances.
    fn solve_plainly(&mut self, width: usize) {
        for row in self.chances.chunks_exact_mut(width) {
            normalize(row);
        }
    }

    /// Finds the posteriors by the forward–backward algorithm, and counts the jumps.
    fn solve(&mut self, width: usize, jumps: &[f32], counts: &mut [f32]) {
        self.moves.clear();
        for from in 0..width {
            let first = self.moves.len();
            self.moves.push(0.0);
            self.moves.extend(&jumps[jump(from, 1)..jump(from, width)]);
            normalize(&mut self.moves[first..]);
        }
        self.forward(width);

        // The sentence ends with a jump past its last position.
        self.after.clear();
        self.after.extend((0..width).map(|from| jumps[jump(from, width)]));
        self.uses.clear();
        self.uses.resize(width * width, 0.0);
        let last = &self.before[self.chances.len()..];
        let total: f32 = last.iter().zip(&self.after).map(|(before, after)| before * after).sum();
        for (from, (before, after)) in last.iter().zip(&self.after).enumerate() {
            counts[jump(from, width)] += before * after / total.max(f32::MIN_POSITIVE);
        }
        self.backward(width);
        let rows = self.uses.chunks_exact(width).zip(self.moves.chunks_exact(width));
        for (from, (uses, moves)) in rows.enumerate() {
            let counts = &mut counts[jump(from, 0)..];
            for ((count, uses), chance) in counts.iter_mut().zip(uses).zip(moves) {
                *count += uses * chance;
            }
        }
    }

    /// Fills in `before` and `arrivals`. The chances before each word are scaled to sum to one.
    fn forward(&mut self, width: usize) {
        self.before.clear();
        self.before.resize(self.chances.len() + width, 0.0);
        self.before[0] = 1.0;
        self.arrivals.clear();
        self.arrivals.resize(self.chances.len(), 0.0);
        let rows = self.chances.chunks_exact(width).zip(self.arrivals.chunks_exact_mut(width));
        for (word, (chances, arrivals)) in rows.enumerate() {
            let (before, next) = self.before[word * width..].split_at_mut(width);
            for (&here, moves) in before.iter().zip(self.moves.chunks_exact(width)) {
                for (arrival, chance) in arrivals.iter_mut().zip(moves) {
                    *arrival += here * chance;
                }
            }
            for ((next, here), (arrival, chance)) in
                next.iter_mut().zip(&*before).zip(arrivals.iter().zip(chances))
            {
                *next = here * chances[0] + arrival * chance;
            }
            normalize(&mut next[..width]);
        }
    }

    /// Turns the chances into posteriors from the last word back, and adds to `uses`.
    fn backward(&mut self, width: usize) {
        let mut onwards = vec![0.0; width];
        for (word, chances) in self.chances.chunks_exact_mut(width).enumerate().rev() {
            let before = &self.before[word * width..][..width];
            let from_none = chances[0];
            for at in 0..width {
                onwards[at] = chances[at] * self.after[at];
                chances[at] = self.arrivals[word * width + at] * onwards[at];
            }
            chances[0] = from_none
                * before.iter().zip(&self.after).map(|(here, after)| here * after).sum::<f32>();
            let total = normalize(chances);
            for weight in &mut onwards {
                *weight /= total;
            }
            let rows = self.moves.chunks_exact(width).zip(self.uses.chunks_exact_mut(width));
            for ((after, here), (moves, uses)) in self.after.iter_mut().zip(before).zip(rows) {
                let moving: f32 =
                    moves.iter().zip(&onwards).map(|(chance, weight)| chance * weight).sum();
                *after = *after * from_none / total + moving;
                for (uses, weight) in uses.iter_mut().zip(&onwards) {
                    *uses += here * weight;
                }
            }
        }
    }
}

/// Whether the models have their jumps yet.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Each word is made from any position alike.
    Plain,
    /// That position depends on the one before.
    Jumping,
}

/// The posteriors of some pairs in a row.
struct Batch {
    /// For each cell, that of its link in each model.
    links: Vec<[f32; 2]>,
    /// For each word, that of being made from none.
    unaligned: [Vec<f32>; 2],
    /// The expected uses of each jump.
    jumps: [Vec<f32>; 2],
}

impl Parameters {
    /// Returns parameters that are all the same, as training starts with them.
    fn uniform(text: &Text) -> Self {
        Self {
            couples: vec![[1.0; 2]; text.couples.len()],
            unaligned: text.sizes.map(|size| vec![1.0; size]),
            jumps: [vec![1.0; JUMPS], vec![1.0; JUMPS]],
        }
    }

    /// Returns the posteriors of a batch of pairs, given the first.
    fn batch(&self, text: &Text, first: usize, stage: Stage) -> Batch {
        let mut batch = Batch {
            links: Vec::new(),
            unaligned: Default::default(),
            jumps: [vec![0.0; JUMPS], vec![0.0; JUMPS]],
        };
        let mut trellis = Trellis::default();
        for pair in (first..text.cells.len()).take(BATCH) {
            let start = batch.links.len();
            batch
                .links
                .extend(text.cells[pair].iter().map(|&couple| self.couples[couple as usize]));
            let links = &mut batch.links[start..];
            let target_count = text.words[1][pair].len();
            for (side, sentences) in text.words.iter().enumerate() {
                let made = &sentences[pair];
                let others = text.words[1 - side][pair].len();
                let cell = |word: usize, other: usize| {
                    if side == 0 {
                        word * target_count + other
                    } else {
                        other * target_count + word
                    }
                };
                // Without jumps, none is just one more position.
                let odds = if stage == Stage::Plain { 1.0 } else { FROM_NONE / (1.0 - FROM_NONE) };
                trellis.chances.clear();
                for (at, &word) in made.iter().enumerate() {
                    trellis.chances.push(odds * self.unaligned[side][word as usize]);
                    trellis.chances.extend((0..others).map(|other| links[cell(at, other)][side]));
                }
                match stage {
                    Stage::Jumping if others > 0 => {
                        trellis.solve(others + 1, &self.jumps[side], &mut batch.jumps[side])
                    }
                    _ => trellis.solve_plainly(others + 1),
                }
                for (at, row) in trellis.chances.chunks_exact(others + 1).enumerate() {
                    batch.unaligned[side].push(row[0]);
                    for (other, &posterior) in row[1..].iter().enumerate() {
                        links[cell(at, other)][side] = posterior;
                    }
                }
            }
        }
        batch
    }

    /// Gives each batch to `take` in order, with the number of its first pair.
    fn for_each_batch(
        &self,
        text: &Text,
        stage: Stage,
        take: &mut dyn FnMut(usize, Batch),
    ) -> Result<()> {
        let firsts: Vec<usize> = (0..text.cells.len()).step_by(BATCH).collect();
        for firsts in firsts.chunks(BATCHES) {
            limits::proceed()?;
            let batches: Vec<Batch> =
                firsts.par_iter().map(|&first| self.batch(text, first, stage)).collect();
            for (&first, batch) in firsts.iter().zip(batches) {
                take(first, batch);
            }
        }
        Ok(())
    }

    /// Does one round of expectation maximisation.
    fn improve(&mut self, text: &Text, stage: Stage) -> Result<()> {
        let mut couples = vec![0.0_f64; text.couples.len()];
        let mut unaligned = text.sizes.map(|size| vec![0.0_f64; size]);
        let mut jumps = [[1.0_f64; JUMPS]; 2];
        self.for_each_batch(text, stage, &mut |first, batch| {
            let cells = &text.cells.items()[text.cells.range(first).start..];
            for (&couple, [one, other]) in cells.iter().zip(batch.links) {
                couples[couple as usize] += f64::from(one * other);
            }
            for side in 0..2 {
                let words = &text.words[side].items()[text.words[side].range(first).start..];
                for (&word, &posterior) in words.iter().zip(&batch.unaligned[side]) {
                    unaligned[side][word as usize] += f64::from(posterior);
                }
                for (count, &uses) in jumps[side].iter_mut().zip(&batch.jumps[side]) {
                    *count += f64::from(uses);
                }
            }
        })?;

        for side in 0..2 {
            let mut totals = vec![0.0; text.sizes[1 - side]];
            for (words, count) in text.couples.keys().iter().zip(&couples) {
                totals[words[1 - side] as usize] += count;
            }
            for ((words, &count), chances) in
                text.couples.keys().iter().zip(&couples).zip(&mut self.couples)
            {
                chances[side] = share(count, totals[words[1 - side] as usize]);
            }
            self.unaligned[side] = shares(&unaligned[side]);
            self.jumps[side] = shares(&jumps[side]);
        }
        Ok(())
    }
}

/// Returns a count's share of a total, as a probability that is never zero.
fn share(count: f64, total: f64) -> f32 {
    ((count / total) as f32).max(LEAST)
}

/// Returns each count's share of their sum.
fn shares(counts: &[f64]) -> Vec<f32> {
    let total = counts.iter().sum();
    counts.iter().map(|&count| share(count, total)).collect()
}

/// Returns the links of each pair, sorted.
pub fn align_words(pairs: &[Pair]) -> Result<Groups<Link>> {
    let text = Text::new(pairs)?;
    let mut parameters = Parameters::uniform(&text);
    for round in 0..PLAIN_ROUNDS + JUMPING_ROUNDS {
        let stage = if round < PLAIN_ROUNDS { Stage::Plain } else { Stage::Jumping };
        parameters.improve(&text, stage)?;
    }
    let mut alignments = Groups::default();
    parameters.for_each_batch(&text, Stage::Jumping, &mut |first, batch| {
        let mut cells = batch.links.into_iter();
        for pair in (first..pairs.len()).take(BATCH) {
            let width = text.words[1][pair].len() as u32;
            let own = (0..).zip(cells.by_ref().take(text.cells[pair].len()));
            let linked = own.filter(|(_, [one, other])| one + other >= 2.0 * THRESHOLD);
            alignments.push(linked.map(|(cell, _)| [cell / width, cell % width]));
        }
    })?;
    Ok(alignments)
}
