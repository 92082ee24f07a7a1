//! Kernels that compare the two strings position by position, from the left.
//!
//! Where the strings agree is a word of bits, found with one exclusive-or for each bit of the
//! symbols' codes. The core is an automaton over those bits; it is determinized, and then run
//! several bits at a time from a table.

use super::corpus::Corpus;
use super::windows::{Agreement, Role};
use super::{Block, Engine};
use crate::base::{Groups, Numbering, Result};

/// States of the deterministic automaton, weighted by the number of the core's states that each
/// stands for.
const MOST_WORK: usize = 3_000_000;

/// The weight in each state of the core that has one, as bits so that it can be hashed.
type Weights = Vec<(usize, u64)>;

pub struct Aligned {
    core: Agreement,
    /// Absent if the core has no small deterministic form.
    automaton: Option<Automaton>,
    /// For each string and each 64 symbols, one word for each bit of their codes.
    planes: Groups<u64>,
    /// The same for a string as a column, where a symbol that matches nothing has a code that no
    /// row has.
    column_planes: Groups<u64>,
    plane_count: usize,
    lengths: Vec<usize>,
}

struct Automaton {
    /// For each state and bit: the next state, and the value gained there.
    steps: Vec<[(u32, f64); 2]>,
}

impl Agreement {
    fn start(&self) -> Weights {
        self.initial
            .iter()
            .enumerate()
            .filter(|(_, weight)| **weight != 0.0)
            .map(|(state, weight)| (state, weight.to_bits()))
            .collect()
    }

    /// What ends in these states, and the weights of those among them that go on.
    fn settle(&self, mut weights: Weights) -> (Weights, f64) {
        let gained = weights
            .iter()
            .map(|&(state, weight)| f64::from_bits(weight) * self.finals[state])
            .sum();
        weights.retain(|&(state, weight)| {
            !self.steps[state].is_empty() && f64::from_bits(weight) != 0.0
        });
        (weights, gained)
    }

    fn read(&self, weights: &Weights, equal: bool) -> (Weights, f64) {
        let mut next: Weights = Vec::new();
        for &(state, weight) in weights {
            let step = |&(to, any, more): &(usize, f64, f64)| {
                (to, (f64::from_bits(weight) * if equal { any + more } else { any }).to_bits())
            };
            next.extend(self.steps[state].iter().map(step));
        }
        next.sort_by_key(|&(state, _)| state);
        next.dedup_by(|later, kept| {
            if later.0 == kept.0 {
                kept.1 = (f64::from_bits(kept.1) + f64::from_bits(later.1)).to_bits();
            }
            later.0 == kept.0
        });
        self.settle(next)
    }

    fn determinize(&self, longest: usize) -> Option<Automaton> {
        let (mut states, mut steps, mut work) = (Numbering::default(), Vec::new(), 0);
        states.number(self.settle(self.start()).0);
        // States first reached after more bits than any string has need no steps.
        for _ in 0..longest {
            for state in steps.len()..states.len() {
                let weights = states.keys()[state].clone();
                work += weights.len() + 16;
                steps.push(
                    [false, true]
                        .map(|equal| self.read(&weights, equal))
                        .map(|(next, gained)| (states.number(next), gained)),
                );
                if work > MOST_WORK {
                    return None;
                }
            }
        }
        steps.resize(states.len(), [(0, 0.0); 2]);
        Some(Automaton { steps })
    }
}

impl Aligned {
    /// The core starts where the strings do, and may end anywhere.
    pub fn new(core: Agreement, corpus: &Corpus) -> Option<Self> {
        if core.roles.contains(&Role::Unread) {
            return None;
        }
        let spare = corpus.alphabet.len() as u32;
        let code_count = corpus.alphabet.len() + usize::from(core.roles.contains(&Role::Unmatched));
        let plane_count = code_count.max(2).next_power_of_two().ilog2() as usize;
        let planes_of = |recode: &dyn Fn(u32) -> u32| {
            let mut planes = Groups::default();
            for string in corpus.codes.iter() {
                let codes: Vec<u32> = string.iter().map(|&code| recode(code)).collect();
                let word = |codes: &[u32], bit: usize| {
                    codes.iter().rev().fold(0, |word, code| word << 1 | u64::from(code >> bit & 1))
                };
                planes.push(
                    codes
                        .chunks(64)
                        .flat_map(|codes| (0..plane_count).map(move |bit| word(codes, bit))),
                );
            }
            planes
        };
        let planes = planes_of(&|code| code);
        let column_planes = planes_of(&|code| {
            if core.roles[code as usize] == Role::Unmatched { spare } else { code }
        });
        let lengths: Vec<usize> = corpus.codes.iter().map(<[u32]>::len).collect();
        Some(Self {
            automaton: core.determinize(lengths.iter().copied().max().unwrap_or(0)),
            core,
            planes,
            column_planes,
            plane_count,
            lengths,
        })
    }

    fn chunk_bits(&self) -> usize {
        if self.automaton.as_ref().is_some_and(|automaton| automaton.steps.len() <= 128) {
            8
        } else {
            4
        }
    }

    pub fn cost(&self, corpus: &Corpus) -> [f64; 2] {
        let [row, column] = corpus.windows(1);
        let symbol_cost = match &self.automaton {
            Some(automaton) => {
                (if automaton.steps.len() > 2048 { 3.0 } else { 0.8 }) / self.chunk_bits() as f64
                    + self.plane_count as f64 / 100.0
            }
            None => 40.0 + 10.0 * self.core.steps.items().len() as f64,
        };
        [0.0, corpus.pairs() * (3.0 + row.min(column) * symbol_cost)]
    }

    pub fn engine(self) -> Box<dyn Engine> {
        let (bits, mut table) = (self.chunk_bits(), Vec::new());
        for (automaton, state) in self
            .automaton
            .iter()
            .flat_map(|automaton| (0..automaton.steps.len()).map(move |state| (automaton, state)))
        {
            table.extend((0..2_usize << bits).map(|chunk| {
                let (end, gained) =
                    (0..chunk.max(1).ilog2()).fold((state, 0.0), |(state, sum), at| {
                        let (next, gained) = automaton.steps[state][chunk >> at & 1];
                        (next as usize, sum + gained)
                    });
                ((end << (bits + 1)) as u32, gained)
            }));
        }
        let (next, gains) = table.into_iter().unzip();
        Box::new(Ready { base: self.core.settle(self.core.start()).1, aligned: self, next, gains })
    }

    /// Words with a bit set for each position at which the strings agree.
    #[inline(always)]
    fn agreement(&self, x: usize, y: usize) -> impl Iterator<Item = u64> {
        let blocks = self.planes[x]
            .chunks_exact(self.plane_count)
            .zip(self.column_planes[y].chunks_exact(self.plane_count));
        blocks.map(|(x, y)| !x.iter().zip(y).fold(0, |different, (x, y)| different | x ^ y))
    }
}

/// The tables are indexed by a state and by up to a chunk of bits, below a leading one that tells
/// how many.
struct Ready {
    aligned: Aligned,
    base: f64,
    next: Vec<u32>,
    gains: Vec<f64>,
}

impl Ready {
    #[inline(always)]
    fn by_table<const BITS: usize>(&self, x: usize, y: usize) -> f64 {
        let (mut left, mut state, mut sum) =
            (self.aligned.lengths[x].min(self.aligned.lengths[y]), 0, self.base);
        for mut word in self.aligned.agreement(x, y) {
            let mut read = |word: u64, bits: usize| {
                let at = state + (word as usize & ((1 << bits) - 1) | 1 << bits);
                (state, sum) = (self.next[at] as usize, sum + self.gains[at]);
            };
            for _ in 0..left.min(64) / BITS {
                read(word, BITS);
                word >>= BITS;
            }
            if left < 64 {
                read(word, left % BITS);
            }
            left = left.saturating_sub(64);
        }
        sum
    }

    fn by_core(&self, x: usize, y: usize) -> f64 {
        let (core, length) =
            (&self.aligned.core, self.aligned.lengths[x].min(self.aligned.lengths[y]));
        let bits = self
            .aligned
            .agreement(x, y)
            .flat_map(|word| (0..64).map(move |at| word >> at & 1 == 1))
            .take(length);
        let read = |(weights, sum): (Weights, f64), equal| {
            let (next, gained) = core.read(&weights, equal);
            (next, sum + gained)
        };
        bits.fold(core.settle(core.start()), read).1
    }
}

impl Engine for Ready {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        for (row, columns) in block.rows.clone().zip(std::iter::repeat(block.columns.clone())) {
            let entries = block.row(row).iter_mut().zip(columns);
            match (&self.aligned.automaton, self.aligned.chunk_bits()) {
                (None, _) => {
                    entries.for_each(|(value, column)| *value += scale * self.by_core(row, column))
                }
                (_, 8) => entries
                    .for_each(|(value, column)| *value += scale * self.by_table::<8>(row, column)),
                _ => entries
                    .for_each(|(value, column)| *value += scale * self.by_table::<4>(row, column)),
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        super::combine::own_entries(self, count)
    }
}
