//! Kernels that compare the two strings position by position, from the left.
//!
//! **Idea.** Such a kernel, like the weighted degree kernel, depends only on the word of bits that
//! tells where the strings agree. With each bit of the symbols' codes stored in a *plane* of its
//! own, 64 of those bits take one exclusive-or for each plane. The core is a weighted automaton
//! over the bits. It is determinized by the subset construction, with a vector of weights as a
//! state, and then run several bits at a time from a table. Since the core may end anywhere, each
//! step gains the weight of the paths that end there, and K(x, y) is the sum of the gains.
//!
//! **Fits** a core that is an [`Agreement`], starts where the strings do, may end anywhere, and
//! reads every symbol of the data.
//!
//! **Costs** a look-up for every four or eight positions of the shorter string. If the core has no
//! small deterministic form, its vector of weights is updated at each position instead.

use crate::base::{Groups, Numbering, Result};
use crate::kernel::gram::agreement::{Agreement, Role};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::steps::Steps;

/// The most states of the deterministic automaton, each weighted by the number of the core's states
/// that it stands for.
const MOST_WORK: usize = 3_000_000;

/// Offers to run the core on the bits that tell where two strings agree.
pub fn offer(steps: &Steps, corpus: &Corpus) -> Option<Plan> {
    if steps.skips != Skips::SUFFIXES {
        return None;
    }
    let core = Agreement::new(steps)?;
    if core.roles.contains(&Role::Unread) {
        return None;
    }
    let automaton = Automaton::new(&core, corpus.longest());
    let cost = cost(&core, automaton.as_ref(), corpus);
    let build: Build = Box::new(move |corpus| {
        let planes = Planes::new(&core.roles, corpus);
        let table = automaton.as_ref().map(Table::new);
        let (_, initial_gain) = start(&core);
        Ok(Box::new(Aligned { core, planes, table, initial_gain }))
    });
    let how = "an automaton over the positions at which two strings agree";
    Some(Plan::new(Strategy::Aligned, how, cost, corpus, build))
}

/// Estimates the cost from the mean lengths of the strings.
fn cost(core: &Agreement, automaton: Option<&Automaton>, corpus: &Corpus) -> Cost {
    let symbol_cost = match automaton {
        Some(automaton) => {
            // A larger table outgrows the cache.
            let look_up = if automaton.steps.len() > 2048 { 3.0 } else { 0.8 };
            let planes = plane_count(&core.roles) as f64;
            look_up / automaton.chunk_bits() as f64 + planes / 100.0
        }
        None => 40.0 + 10.0 * core.moves.items().len() as f64,
    };
    let length = corpus.row_windows(1).min(corpus.column_windows(1));
    Cost::of_pairing(corpus.pairs() * (3.0 + length * symbol_cost))
}

/// The weight of the paths so far that are in one state of the core.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Active {
    /// The state.
    state: usize,
    /// The bits of the weight, which unlike the weight can be hashed.
    bits: u64,
}

impl Active {
    /// Returns the paths in a state with some weight.
    fn new(state: usize, weight: f64) -> Self {
        Self { state, bits: weight.to_bits() }
    }

    /// Returns the weight.
    fn weight(self) -> f64 {
        f64::from_bits(self.bits)
    }
}

/// Returns the paths that go on before anything is read, and the weight of those that end there.
fn start(core: &Agreement) -> (Vec<Active>, f64) {
    let initial = core.initial.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
    settle(core, initial.map(|(state, &weight)| Active::new(state, weight)).collect())
}

/// Returns the paths that go on after one more position, and the weight of those that end there.
fn read(core: &Agreement, paths: &[Active], is_equal: bool) -> (Vec<Active>, f64) {
    let mut next = Vec::new();
    for path in paths {
        next.extend(core.moves[path.state].iter().map(|step| {
            let factor = if is_equal { step.any + step.bonus } else { step.any };
            Active::new(step.to, path.weight() * factor)
        }));
    }
    next.sort_by_key(|path| path.state);
    next.dedup_by(|later, kept| {
        let is_same = later.state == kept.state;
        if is_same {
            *kept = Active::new(kept.state, kept.weight() + later.weight());
        }
        is_same
    });
    settle(core, next)
}

/// Returns those of some paths that can go on, and the weight with which any of them end.
fn settle(core: &Agreement, mut paths: Vec<Active>) -> (Vec<Active>, f64) {
    let gain = paths.iter().map(|path| path.weight() * core.finals[path.state]).sum();
    paths.retain(|path| !core.moves[path.state].is_empty() && path.weight() != 0.0);
    (paths, gain)
}

/// A transition of the deterministic automaton.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The state that it leads to.
    next: u32,
    /// The value that is gained there.
    gain: f64,
}

/// The deterministic form of a core. It starts in state zero.
struct Automaton {
    /// For each state, the step for a different pair and then that for an equal pair.
    steps: Vec<[Step; 2]>,
}

impl Automaton {
    /// Determinizes a core for strings of up to `longest` symbols, unless that takes too much work.
    fn new(core: &Agreement, longest: usize) -> Option<Self> {
        let mut states = Numbering::default();
        states.number(start(core).0);
        let mut steps = Vec::new();
        let mut work = 0;
        for _ in 0..longest {
            for state in steps.len()..states.len() {
                let paths = states.keys()[state].clone();
                work += paths.len() + 16;
                if work > MOST_WORK {
                    return None;
                }
                let mut step = |is_equal| {
                    let (next, gain) = read(core, &paths, is_equal);
                    Step { next: states.number(next), gain }
                };
                steps.push([step(false), step(true)]);
            }
        }
        // States first reached after as many bits as any string has need no steps.
        steps.resize(states.len(), [Step::default(); 2]);
        Some(Self { steps })
    }

    /// Returns the number of bits to read at a time, so that the table stays in the cache.
    fn chunk_bits(&self) -> usize {
        if self.steps.len() <= 128 { 8 } else { 4 }
    }
}

/// The deterministic automaton's steps for several bits at a time.
///
/// Each state has a row. A place in it is up to a chunk of bits, the first of them lowest, below a
/// leading one that tells how many there are.
struct Table {
    /// The number of bits in a full chunk.
    chunk_bits: usize,
    /// For each place, the start of the row of the state that its bits lead to.
    next: Vec<u32>,
    /// For each place, the value that its bits gain.
    gains: Vec<f64>,
}

impl Table {
    /// Runs the automaton on every chunk from every state.
    fn new(automaton: &Automaton) -> Self {
        let chunk_bits = automaton.chunk_bits();
        let row_length = 2_usize << chunk_bits;
        let mut table = Self { chunk_bits, next: Vec::new(), gains: Vec::new() };
        for from in 0..automaton.steps.len() {
            for place in 0..row_length {
                let mut state = from;
                let mut gain = 0.0;
                for bit in 0..place.max(1).ilog2() {
                    let step = automaton.steps[state][place >> bit & 1];
                    state = step.next as usize;
                    gain += step.gain;
                }
                table.next.push((state * row_length) as u32);
                table.gains.push(gain);
            }
        }
        table
    }
}

/// The strings, with each bit of their codes in words of its own.
struct Planes {
    /// For each string as a row and each 64 symbols, one word for each plane.
    rows: Groups<u64>,
    /// The same for each string as a column, where an unmatched symbol has a code that no row has.
    columns: Groups<u64>,
    /// The number of planes.
    count: usize,
    /// The length of each string.
    lengths: Vec<usize>,
}

/// Returns the number of bits in the codes of an alphabet, and in a spare one if it is needed.
fn plane_count(roles: &[Role]) -> usize {
    let codes = roles.len() + usize::from(roles.contains(&Role::Unmatched));
    codes.max(2).next_power_of_two().ilog2() as usize
}

impl Planes {
    /// Splits the strings of the data into planes.
    fn new(roles: &[Role], corpus: &Corpus) -> Self {
        let count = plane_count(roles);
        let spare = roles.len() as u32;
        let in_column = |&code: &u32| match roles[code as usize] {
            Role::Unmatched => spare,
            Role::Unread | Role::Compared => code,
        };
        let mut rows = Groups::default();
        let mut columns = Groups::default();
        for string in corpus.codes.iter() {
            let recoded: Vec<u32> = string.iter().map(in_column).collect();
            rows.push(Self::words(string, count));
            columns.push(Self::words(&recoded, count));
        }
        Self { rows, columns, count, lengths: corpus.codes.iter().map(<[u32]>::len).collect() }
    }

    /// Returns, for each 64 codes of a string, the word of each of `count` planes.
    fn words(string: &[u32], count: usize) -> impl Iterator<Item = u64> {
        let word = |codes: &[u32], plane: usize| {
            codes.iter().rev().fold(0, |word, code| word << 1 | u64::from(code >> plane & 1))
        };
        string.chunks(64).flat_map(move |codes| (0..count).map(move |plane| word(codes, plane)))
    }

    /// Returns the number of positions that two strings both have.
    #[inline(always)]
    fn common_length(&self, x: usize, y: usize) -> usize {
        self.lengths[x].min(self.lengths[y])
    }

    /// Returns words with a bit set for each position at which two strings agree.
    #[inline(always)]
    fn agreement(&self, x: usize, y: usize) -> impl Iterator<Item = u64> {
        let x_words = self.rows[x].chunks_exact(self.count);
        let y_words = self.columns[y].chunks_exact(self.count);
        let pairs = x_words.zip(y_words);
        pairs.map(|(x, y)| !x.iter().zip(y).fold(0, |different, (x, y)| different | x ^ y))
    }
}

/// The engine of this strategy.
struct Aligned {
    /// The automaton as the kernel has it.
    core: Agreement,
    /// The operands.
    planes: Planes,
    /// The deterministic form, if the core has a small one.
    table: Option<Table>,
    /// The weight of the paths that read nothing.
    initial_gain: f64,
}

impl Aligned {
    /// Returns K(x, y) from a table whose chunks have `BITS` bits.
    #[inline(always)]
    fn by_table<const BITS: usize>(&self, table: &Table, x: usize, y: usize) -> f64 {
        let mut remaining = self.planes.common_length(x, y);
        let mut row = 0;
        let mut sum = self.initial_gain;
        for mut word in self.planes.agreement(x, y) {
            let mut read_bits = |word: u64, bits: usize| {
                let place = row + (word as usize & ((1 << bits) - 1) | 1 << bits);
                row = table.next[place] as usize;
                sum += table.gains[place];
            };
            for _ in 0..remaining.min(64) / BITS {
                read_bits(word, BITS);
                word >>= BITS;
            }
            if remaining < 64 {
                read_bits(word, remaining % BITS);
            }
            remaining = remaining.saturating_sub(64);
        }
        sum
    }

    /// Returns K(x, y) by following the core's paths.
    fn by_core(&self, x: usize, y: usize) -> f64 {
        let length = self.planes.common_length(x, y);
        let (mut paths, mut sum) = start(&self.core);
        for (at, word) in self.planes.agreement(x, y).enumerate() {
            for bit in 0..(length - 64 * at).min(64) {
                let (next, gain) = read(&self.core, &paths, word >> bit & 1 == 1);
                paths = next;
                sum += gain;
            }
        }
        sum
    }
}

impl Engine for Aligned {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        match &self.table {
            Some(table) if table.chunk_bits == 8 => {
                add_each(block, scale, |x, y| self.by_table::<8>(table, x, y));
            }
            Some(table) => add_each(block, scale, |x, y| self.by_table::<4>(table, x, y)),
            None => add_each(block, scale, |x, y| self.by_core(x, y)),
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}

/// Adds `scale` times the value of each row and column to a block.
#[inline(always)]
fn add_each(block: &mut Block, scale: f64, value: impl Fn(usize, usize) -> f64) {
    let columns = block.columns.clone();
    for row in block.rows.clone() {
        for (sum, column) in block.row(row).iter_mut().zip(columns.clone()) {
            *sum += scale * value(row, column);
        }
    }
}
