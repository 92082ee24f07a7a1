//! The features of a transducer that skips to any place, follows one of a few paths, and skips the
//! rest.
//!
//! Each path is a *stencil*. What it writes at one place is packed into a 64-bit key, with a digit
//! for each symbol. The key is a sum of one table entry for each symbol that the stencil reads, so
//! no prefix is ever looked up, and the loops over a string are dense.

use rayon::prelude::*;

use super::{Move, Reader, Trie};
use crate::kernel::codes::Codes;
use crate::strings::StateId;
use crate::symbol::{Label, Symbol};
use crate::weight::Real;

/// The most moves that are followed while paths are listed.
const MOST_MOVES: usize = 200_000;
/// No key has room for what a longer path is likely to write.
const LONGEST_PATH: usize = 64;
/// The most entries of all tables together.
const MOST_ENTRIES: usize = 1 << 24;
/// The nanoseconds that one table takes for one place.
const TABLE_COST: f64 = 1.0;

/// The key of a place where a stencil does not fit, or writes a symbol that has no digit. Sums
/// saturate, so it absorbs whatever is added.
pub const NO_KEY: u64 = u64::MAX;

/// One path through the part of a transducer that does not skip.
#[derive(Clone)]
pub struct Stencil {
    /// What it reads at each offset.
    pub inputs: Vec<Label>,
    /// What it writes.
    pub written: Vec<Written>,
    /// The product of its weights.
    pub weight: f64,
}

/// One symbol that a stencil writes.
#[derive(Clone, Copy)]
pub enum Written {
    /// It is always this symbol.
    Fixed(Symbol),
    /// It is what was read at this offset.
    Copied(usize),
}

impl Stencil {
    /// Returns the stencil with some more output and weight. `read` is the offset that ε copies.
    fn extended(&self, output: &[Symbol], read: usize, weight: &Real) -> Self {
        let mut longer = self.clone();
        for &symbol in output {
            let is_copy = symbol == Symbol::EPSILON;
            longer.written.push(if is_copy {
                Written::Copied(read)
            } else {
                Written::Fixed(symbol)
            });
        }
        longer.weight *= weight.0.to_f64();
        longer
    }
}

/// A stencil over the alphabet of some strings.
pub struct Tables {
    /// The part of the key that the fixed symbols make.
    pub fixed: u64,
    /// For each offset, what each symbol there adds to the key.
    pub offsets: Vec<Vec<u64>>,
    /// The value of each feature that it finds.
    pub weight: f64,
}

/// The paths of a transducer, with the digits of the symbols that they write.
pub struct Stencils {
    stencils: Vec<Stencil>,
    /// The symbols that have digits. A digit is one more than the code here, so that strings of
    /// different lengths have different keys.
    codes: Codes,
}

impl Stencils {
    /// Lists the paths of a reader, if it has that form and all that it can write for strings over
    /// an alphabet fits a key.
    pub fn new(reader: &Reader<Real>, mut codes: Codes) -> Option<Self> {
        let stencils = paths(reader)?;
        for written in stencils.iter().flat_map(|stencil| &stencil.written) {
            if let Written::Fixed(symbol) = *written {
                codes.code(symbol);
            }
        }
        let found = Self { stencils, codes };
        let longest = found.stencils.iter().map(|stencil| stencil.written.len()).max()?;
        found.base().checked_pow(longest as u32)?;
        (found.table_count() * found.codes.len() <= MOST_ENTRIES).then_some(found)
    }

    /// Returns the number of different digits, with the zero that no symbol has.
    pub fn base(&self) -> u64 {
        self.codes.len() as u64 + 1
    }

    /// Counts the offsets of all stencils.
    fn table_count(&self) -> usize {
        self.stencils.iter().map(|stencil| stencil.inputs.len()).sum()
    }

    /// Estimates the nanoseconds for each symbol of a string.
    pub fn symbol_cost(&self) -> f64 {
        (self.table_count() + self.stencils.len()) as f64 * TABLE_COST
    }

    /// Lists the stencils.
    pub fn all(&self) -> &[Stencil] {
        &self.stencils
    }

    /// Returns the symbol of a digit, unless that is zero.
    pub fn symbol(&self, digit: u64) -> Option<Symbol> {
        Some(self.codes.symbols()[digit.checked_sub(1)? as usize])
    }

    /// Returns the digit of a symbol, or [`NO_KEY`].
    pub fn digit(&self, symbol: Symbol) -> u64 {
        self.codes.find(symbol).map_or(NO_KEY, |number| u64::from(number) + 1)
    }

    /// Returns the string of a key.
    pub fn spell(&self, mut key: u64) -> Vec<Symbol> {
        let mut string = Vec::new();
        while let Some(symbol) = self.symbol(key % self.base()) {
            string.push(symbol);
            key /= self.base();
        }
        string.reverse();
        string
    }

    /// Returns the key of each string of a trie.
    pub fn keys_of(&self, trie: &Trie) -> Vec<u64> {
        let mut keys: Vec<u64> = vec![0];
        for node in 1..trie.len() {
            let (parent, symbol) = trie.parts(node);
            let shifted = keys[parent as usize].saturating_mul(self.base());
            keys.push(shifted.saturating_add(self.digit(symbol)));
        }
        keys
    }

    /// Lists the features of each string as keys with values. A key may come several times.
    pub fn list(&self, strings: &[&[Symbol]]) -> Vec<Vec<(u64, f64)>> {
        let mut alphabet = Codes::default();
        let mut code = |string: &&[Symbol]| -> Vec<u32> {
            string.iter().map(|&symbol| alphabet.code(symbol)).collect()
        };
        let coded: Vec<Vec<u32>> = strings.iter().map(&mut code).collect();
        let tables = self.over(alphabet.symbols());
        coded.par_iter().map_init(Vec::new, |keys, codes| features(&tables, codes, keys)).collect()
    }

    /// Returns the tables of each stencil over an alphabet.
    pub fn over(&self, alphabet: &[Symbol]) -> Vec<Tables> {
        self.stencils.iter().map(|stencil| self.tables(stencil, alphabet)).collect()
    }

    /// Works out what each symbol of an alphabet adds to a stencil's key, at each offset.
    fn tables(&self, stencil: &Stencil, alphabet: &[Symbol]) -> Tables {
        let mut fixed = 0;
        let mut units = vec![0; stencil.inputs.len()];
        for (place, written) in (0..).zip(stencil.written.iter().rev()) {
            match *written {
                Written::Fixed(symbol) => fixed += self.digit(symbol) * self.base().pow(place),
                Written::Copied(offset) => units[offset] += self.base().pow(place),
            }
        }
        let mut offsets = Vec::new();
        for (input, unit) in stencil.inputs.iter().zip(units) {
            let entry = |&symbol: &Symbol| {
                if input.matches(symbol) { self.digit(symbol).saturating_mul(unit) } else { NO_KEY }
            };
            offsets.push(alphabet.iter().map(entry).collect());
        }
        Tables { fixed, offsets, weight: stencil.weight }
    }
}

/// Lists the features of one string, given as positions in the alphabet. `keys` is scratch space.
fn features(stencils: &[Tables], codes: &[u32], keys: &mut Vec<u64>) -> Vec<(u64, f64)> {
    let mut found = Vec::with_capacity(codes.len() + 1);
    for stencil in stencils {
        let Some(places) = (codes.len() + 1).checked_sub(stencil.offsets.len()) else { continue };
        keys.clear();
        keys.resize(places, stencil.fixed);
        for (offset, table) in stencil.offsets.iter().enumerate() {
            for (key, &code) in keys.iter_mut().zip(&codes[offset..]) {
                *key = key.saturating_add(table[code as usize]);
            }
        }
        keys.retain(|&key| key != NO_KEY);
        found.extend(keys.iter().map(|&key| (key, stencil.weight)));
    }
    found
}

/// Lists the paths of a reader between its skipping of a prefix and of a suffix, unless it does
/// anything else or they are too many.
fn paths(reader: &Reader<Real>) -> Option<Vec<Stencil>> {
    let [(start, weight)] = reader.initial[..] else { return None };
    let waiting = reader
        .all_moves(start)
        .iter()
        .find(|step| step.is_skip() && are_alike(reader, start, step.next))?;

    let mut stencils = Vec::new();
    let mut work = 0;
    let empty = Stencil { inputs: Vec::new(), written: Vec::new(), weight: weight.0.to_f64() };
    let mut pending = vec![(start, empty)];
    while let Some((state, path)) = pending.pop() {
        let offset = path.inputs.len();
        // A path is complete where it ends alike whether or not more input follows.
        let endings = &reader.endings[state.index()];
        let leaving = reader.all_moves(state).iter().find(|step| {
            let next = step.next.index();
            step.is_skip() && reader.is_sink[next] && reader.endings[next] == *endings
        });
        if leaving.is_none() && !endings.is_empty() {
            return None;
        }
        for (output, weight) in endings {
            stencils.push(path.extended(output, offset, weight));
        }

        for step in reader.all_moves(state) {
            let is_waiting = offset == 0 && std::ptr::eq(step, waiting);
            let is_leaving = leaving.is_some_and(|leaving| std::ptr::eq(step, leaving));
            work += 1;
            if work > MOST_MOVES || offset > LONGEST_PATH || (is_waiting && is_leaving) {
                return None;
            }
            if !is_waiting && !is_leaving {
                let mut longer = path.extended(&step.output, offset, &step.weight);
                longer.inputs.push(step.input);
                pending.push((step.next, longer));
            }
        }
    }
    Some(stencils)
}

/// Tells whether two states have the same moves and the same endings.
fn are_alike(reader: &Reader<Real>, one: StateId, other: StateId) -> bool {
    let parts = |step: &Move<Real>| (step.input, step.output.clone(), step.weight, step.next);
    reader.endings[one.index()] == reader.endings[other.index()]
        && reader.all_moves(one).iter().map(parts).eq(reader.all_moves(other).iter().map(parts))
}
