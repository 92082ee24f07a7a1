//! The fold of a kernel T ∘ T⁻¹ whose T has many stencils over a small alphabet, for inspection.
//!
//! The stencils that look at the same offsets sum the fixed operands in one table, indexed by the
//! symbols there. Only then do the entries become features, as sorted keys. The keys that share a
//! prefix are neighbours, so they serve as a trie, from which the acceptor is read off stencil by
//! stencil.

use std::collections::BTreeMap;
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
        let mut by_view: BTreeMap<View, Vec<Tables>> = BTreeMap::new();
        for tables in stencils.over(alphabet.symbols()) {
            by_view.entry(View::of(&tables)).or_default().push(tables);
        }
        let most = MOST_ENTRIES.min(ENTRIES_PER_SYMBOL * Operand::positions(&sums.operands));
        let fits = |view: &View| view.size(alphabet.len()) <= most;
        if stencils.all().len() < 2 || !by_view.keys().all(fits) {
            return Ok(None);
        }

        let groups: Vec<(View, Vec<Tables>)> = by_view.into_iter().collect();
        let strings = alphabet.encode(&sums.operands);
        let mut folded = Vec::new();
        let mut held = 0;
        for terms in sums.scaled(|_| coefficient.0.to_f64()).terms().iter() {
            let mut entries = Vec::new();
            for groups in groups.chunks(4 * rayon::current_num_threads()) {
                let own = groups
                    .par_iter()
                    .map(|(view, group)| fold(view, group, alphabet.len(), &strings, terms));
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

/// The part of a window that a stencil looks at.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct View {
    /// The length of the window.
    length: usize,
    /// The offsets at which the stencil tells some symbols of the alphabet apart, or rejects them.
    offsets: Vec<usize>,
}

impl View {
    fn of(tables: &Tables) -> Self {
        let length = tables.offsets.len();
        let is_looked_at = |&offset: &usize| tables.offsets[offset].iter().any(|&part| part != 0);
        Self { length, offsets: (0..length).filter(is_looked_at).collect() }
    }

    /// Returns the number of ways to fill the offsets from an alphabet of `base` symbols.
    fn size(&self, base: usize) -> usize {
        base.saturating_pow(self.offsets.len() as u32)
    }

    /// Counts each of those ways in some strings, each string with its factor.
    fn count(&self, base: usize, strings: &Groups<u32>, terms: &[(u32, f64)]) -> Vec<f64> {
        let mut counts = vec![0.0; self.size(base)];
        let mut places = Vec::new();
        for &(operand, factor) in terms {
            let string = &strings[operand as usize];
            let Some(windows) = (string.len() + 1).checked_sub(self.length) else { continue };
            places.resize(windows, 0);
            keys_of(&self.offsets, base as u32, |offset| &string[offset..], &mut places);
            for &place in &places {
                counts[place as usize] += factor;
            }
        }
        counts
    }

    /// Lists the ways that a stencil accepts.
    fn accepted(&self, tables: &Tables, base: usize) -> Vec<Filling> {
        let mut fillings = vec![Filling { place: 0, key: tables.fixed }];
        for &offset in &self.offsets {
            let mut longer = Vec::with_capacity(fillings.len() * base);
            for filling in fillings {
                for (code, &part) in tables.offsets[offset].iter().enumerate() {
                    let key = filling.key.saturating_add(part);
                    if key != NO_KEY {
                        longer.push(Filling { place: filling.place * base + code, key });
                    }
                }
            }
            fillings = longer;
        }
        fillings
    }
}

/// One way to fill the offsets of a view.
struct Filling {
    /// Its place among the view's counts.
    place: usize,
    /// The key of the feature that a stencil writes for it.
    key: u64,
}

/// Sums what some stencils with the same view write for some strings, each with its factor.
fn fold(
    view: &View,
    group: &[Tables],
    base: usize,
    strings: &Groups<u32>,
    terms: &[(u32, f64)],
) -> Vec<Entry> {
    let counts = view.count(base, strings, terms);
    let mut entries = Vec::new();
    for tables in group {
        for Filling { place, key } in view.accepted(tables, base) {
            if counts[place] != 0.0 {
                entries.push(Entry { key, weight: counts[place] * tables.weight });
            }
        }
    }
    entries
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
