//! The fold of a kernel T ∘ T⁻¹ whose T has many stencils over a small alphabet, for inspection.
//!
//! Each stencil sums the fixed operands in a table of its own, indexed by the symbols that it looks
//! at. Only then do the entries become features, as sorted keys. The keys that share a prefix are
//! neighbours, so they serve as a trie, from which the acceptor is read off stencil by stencil.

use std::ops::Range;

use rayon::prelude::*;

use super::Sums;
use super::heaviest::{WeightedFeature, heaviest};
use super::masks::keys_of;
use crate::base::{Failure, Groups, Result, limits};
use crate::kernel::Operand;
use crate::kernel::codes::Codes;
use crate::kernel::factors::Sandwich;
use crate::kernel::features::stencils::{NO_KEY, Stencil, Stencils, Tables, Written};
use crate::kernel::features::{Names, Reader};
use crate::strings::{Builder, StateId, StringMachine, Transition};
use crate::symbol::Label;
use crate::weight::{Real, Weight};

/// A stencil's table may have this many entries for each symbol of the fixed operands.
const ENTRIES_PER_SYMBOL: usize = 4;
/// The most entries of one table.
const MOST_ENTRIES: usize = 1 << 24;

/// A feature that raises or lowers a sum.
#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    /// What each unit of its value adds.
    weight: f64,
}

/// One term of a kernel, folded into sorted keys.
pub struct Stenciled {
    stencils: Stencils,
    names: Names,
    /// The features of each sum, sorted by key.
    sums: Vec<Vec<Entry>>,
}

impl Stenciled {
    /// Folds a term, if it has that form and its tables are small beside the fixed operands.
    pub fn new(term: &StringMachine<Real>, sums: &Sums) -> Result<Option<Self>> {
        let Some(Sandwich { coefficient, outer, middle: None }) = Sandwich::of(term) else {
            return Ok(None);
        };
        let Some(alphabet) = Codes::default().extended(&sums.operands) else { return Ok(None) };
        let reader = Reader::of_machine(&outer)?;
        let Some(stencils) = Stencils::new(&reader, alphabet.clone()) else { return Ok(None) };
        let tables = stencils.over(alphabet.symbols());
        let most = MOST_ENTRIES.min(ENTRIES_PER_SYMBOL * Operand::positions(&sums.operands));
        let fits =
            |tables: &Tables| alphabet.len().saturating_pow(looked_at(tables).len() as u32) <= most;
        if tables.len() < 2 || !tables.iter().all(fits) {
            return Ok(None);
        }

        let strings = alphabet.encode(&sums.operands);
        let mut folded = Vec::new();
        let mut held = 0;
        for terms in sums.scaled(|_| coefficient.0.to_f64()).terms().iter() {
            let mut entries = Vec::new();
            for tables in tables.chunks(4 * rayon::current_num_threads()) {
                let own =
                    tables.par_iter().map(|tables| fold(tables, alphabet.len(), &strings, terms));
                entries.extend(own.collect::<Vec<_>>().into_iter().flatten());
                limits::within(
                    held + entries.len(),
                    &limits::FEATURE_VALUES,
                    "weights of features",
                )?;
            }
            // Different stencils may write the same feature.
            entries.par_sort_by_key(|entry: &Entry| entry.key);
            entries.dedup_by(|later, first| {
                let is_same = later.key == first.key;
                if is_same {
                    first.weight += later.weight;
                }
                is_same
            });
            held += entries.len();
            folded.push(entries);
        }
        Ok(Some(Self { stencils, names: Names::new(&reader), sums: folded }))
    }

    /// Gives up to `count` features that raise a sum, the heaviest first.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<WeightedFeature> {
        let entries = &self.sums[sum];
        let name = |at: usize| self.names.legible(&self.stencils.spell(entries[at].key));
        heaviest(entries.iter().map(|entry| entry.weight), count, &name)
    }

    /// Returns the acceptor that gives each string one of the sums.
    pub fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        let entries = &self.sums[sum];
        if !entries.iter().all(|entry| entry.weight.is_finite()) {
            return Err(Failure::Overflow);
        }
        let mut builder = Builder::with_states(2);
        let start = StateId(0);
        let end = StateId(1);
        builder.initial.push((start, Real::one()));
        builder.add_final(end, Real::one());
        for state in [start, end] {
            builder.add(state, Transition::new(Label::ANY, Label::COPY, Real::one(), state));
        }
        for stencil in self.stencils.all() {
            let mut walk =
                Walk { stencils: &self.stencils, stencil, builder: &mut builder, end, tail: None };
            let all = 0..self.stencils.base().pow(stencil.written.len() as u32);
            if let Some(Way { state, weight }) = walk.onward(entries, all, 0, 0) {
                builder.add(start, Transition::epsilon(Real::of(weight * stencil.weight), state));
            }
            builder.check_size(0)?;
        }
        Ok(builder.finish().into())
    }
}

/// Lists the offsets at which a stencil tells some symbols of the alphabet apart, or rejects them.
fn looked_at(tables: &Tables) -> Vec<usize> {
    (0..tables.offsets.len())
        .filter(|&at| tables.offsets[at].iter().any(|&part| part != 0))
        .collect()
}

/// Sums what one stencil writes for some strings, each with its factor.
fn fold(tables: &Tables, base: usize, strings: &Groups<u32>, terms: &[(u32, f64)]) -> Vec<Entry> {
    let offsets = looked_at(tables);
    let mut sums = vec![0.0; base.pow(offsets.len() as u32)];
    let mut places = Vec::new();
    for &(operand, factor) in terms {
        let string = &strings[operand as usize];
        let Some(count) = (string.len() + 1).checked_sub(tables.offsets.len()) else { continue };
        places.resize(count, 0);
        keys_of(&offsets, base as u32, |offset| &string[offset..], &mut places);
        for &place in &places {
            sums[place as usize] += factor;
        }
    }

    let mut keys = vec![tables.fixed];
    for &offset in &offsets {
        let parts = &tables.offsets[offset];
        keys = keys
            .iter()
            .flat_map(|key| parts.iter().map(|&part| key.saturating_add(part)))
            .collect();
    }
    let found = keys.into_iter().zip(sums).filter(|&(key, sum)| key != NO_KEY && sum != 0.0);
    found.map(|(key, sum)| Entry { key, weight: sum * tables.weight }).collect()
}

/// A state from which the rest of a stencil is read, and the weight that is still owed on the way
/// there.
#[derive(Clone, Copy)]
struct Way {
    state: StateId,
    weight: f64,
}

/// The making of the states for one stencil.
struct Walk<'a> {
    stencils: &'a Stencils,
    stencil: &'a Stencil,
    builder: &'a mut Builder<Real>,
    /// The state that skips the rest of the string.
    end: StateId,
    /// The state that reads what follows the last copied symbol, once there is one.
    tail: Option<StateId>,
}

impl Walk<'_> {
    /// Makes the states that read from an offset on, once so many symbols have been written. The
    /// features that start with those have `keys`. There is no way if no entry has such a key.
    fn onward(
        &mut self,
        entries: &[Entry],
        keys: Range<u64>,
        written: usize,
        offset: usize,
    ) -> Option<Way> {
        let entries = &entries[entries.partition_point(|entry| entry.key < keys.start)..];
        let mut entries = &entries[..entries.partition_point(|entry| entry.key < keys.end)];
        let first = entries.first()?;
        let unit = (keys.end - keys.start) / self.stencils.base();
        let with_digit = |digit: u64| keys.start + digit * unit..keys.start + (digit + 1) * unit;
        let copied = match self.stencil.written.get(written) {
            None => {
                let state = self
                    .tail
                    .unwrap_or_else(|| self.chain(offset..self.stencil.inputs.len(), self.end));
                self.tail = Some(state);
                return Some(Way { state, weight: first.weight });
            }
            Some(&Written::Fixed(symbol)) => {
                return self.onward(
                    entries,
                    with_digit(self.stencils.digit(symbol)),
                    written + 1,
                    offset,
                );
            }
            Some(&Written::Copied(copied)) => copied,
        };

        let mut state = None;
        while let Some(first) = entries.first() {
            let digit = (first.key - keys.start) / unit;
            let keys = with_digit(digit);
            let (own, later) =
                entries.split_at(entries.partition_point(|entry| entry.key < keys.end));
            entries = later;
            // A shorter feature has the digit zero here.
            if let Some(symbol) = self.stencils.symbol(digit)
                && self.stencil.inputs[copied].matches(symbol)
                && let Some(way) = self.onward(own, keys, written + 1, copied + 1)
            {
                let source = *state.get_or_insert_with(|| self.builder.add_state());
                let weight = Real::of(way.weight);
                self.builder
                    .add(source, Transition::new(symbol.into(), Label::COPY, weight, way.state));
            }
        }
        Some(Way { state: self.chain(offset..copied, state?), weight: 1.0 })
    }

    /// Returns a state that reads what the stencil does at some offsets, and then goes to another.
    fn chain(&mut self, offsets: Range<usize>, mut next: StateId) -> StateId {
        for &input in self.stencil.inputs[offsets].iter().rev() {
            let state = self.builder.add_state();
            self.builder.add(state, Transition::new(input, Label::COPY, Real::one(), next));
            next = state;
        }
        next
    }
}
