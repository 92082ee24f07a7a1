//! HFST's format for optimized lookup, as its `optimized-lookup/transducer.h` defines it.
//!
//! A state is an *address*: a position in the table of transitions, plus 2³¹, or else in the index.
//! The entry at that position says whether the state is final, and the start is at address 0.
//!
//! In the table of transitions, the state's own follow that entry, up to one without an input. In
//! the index, the state at p reads the symbol s if the entry at p + 1 + s holds s. That entry has
//! the address of the run of transitions that read s. The run of ε also holds the flags.
//!
//! So each entry of the index shows whose it is, and reading takes time linear in the tables.

use super::TOOL;
use crate::base::{Error, Groups};
use crate::format::LoadOptions;
use crate::format::binary::{self, Reader};
use crate::format::xerox::{Costs, Net, is_flag};
use crate::machine::Machine;
use crate::strings::Disallowing;

/// This number is no symbol.
const NO_SYMBOL: u16 = u16::MAX;

/// This number is no address, and no state.
const NONE: u32 = u32::MAX;

/// Addresses from this one on are in the table of transitions.
const FIRST_TRANSITION: u32 = 1 << 31;

/// An entry of the index has so many bytes: a symbol and an address.
const INDEX_SIZE: usize = 6;

/// An entry of the table of transitions.
#[derive(Clone, Copy)]
struct Entry {
    /// It reads the symbol with this number.
    input: u16,
    /// It writes the symbol with this number.
    output: u16,
    /// It leads to this address. In an entry that starts a state, it is 1 if that is final.
    target: u32,
    /// This is its cost, or the final cost of the state that it starts.
    cost: f32,
}

/// The parts of one machine.
pub struct Tables<'a> {
    /// These are the names of its symbols, with their numbers.
    alphabet: Vec<(&'a str, u64)>,
    /// This tells whether transitions and final states have costs.
    is_weighted: bool,
    /// These are the entries of the index.
    index: &'a [[u8; INDEX_SIZE]],
    /// These are the bytes of the table of transitions.
    transitions: &'a [u8],
    /// That table has so many entries.
    transition_count: usize,
}

/// Returns the size of an entry of the table of transitions.
fn entry_size(is_weighted: bool) -> usize {
    if is_weighted { 12 } else { 8 }
}

/// Makes the error for tables that HFST cannot have written.
fn damaged() -> Error {
    binary::damaged(TOOL, "its tables do not fit together")
}

/// Returns the symbol and the address in an entry of the index.
#[inline]
fn index_entry(&[low, high, ref address @ ..]: &[u8; INDEX_SIZE]) -> (u16, u32) {
    (u16::from_le_bytes([low, high]), u32::from_le_bytes(*address))
}

impl<'a> Tables<'a> {
    /// Finds the parts of the next machine, and moves past it.
    pub fn find(reader: &mut Reader<'a>) -> Result<Self, Error> {
        let _input_symbol_count = reader.number(2)?;
        let symbol_count = reader.number(2)?;
        let index_count = reader.number(4)?;
        let transition_count = reader.number(4)?;
        let _counts_of_the_original = reader.take(2, 4)?;
        let is_weighted = reader.number(4)? != 0;
        let _other_properties = reader.take(8, 4)?;
        let mut alphabet = Vec::new();
        for number in 0..symbol_count {
            alphabet.push((reader.text_until(b"\0")?, number));
        }
        Ok(Self {
            alphabet,
            is_weighted,
            index: reader.take(index_count, INDEX_SIZE)?.as_chunks().0,
            transitions: reader.take(transition_count, entry_size(is_weighted))?,
            transition_count: transition_count as usize,
        })
    }

    /// Returns the entry at a position in the table of transitions, unless that is past its end.
    #[inline]
    fn entry(&self, position: usize) -> Option<Entry> {
        let rest = self.transitions.get(position * entry_size(self.is_weighted)..)?;
        let (input, rest) = rest.split_first_chunk()?;
        let (output, rest) = rest.split_first_chunk()?;
        let (target, rest) = rest.split_first_chunk()?;
        Some(Entry {
            input: u16::from_le_bytes(*input),
            output: u16::from_le_bytes(*output),
            target: u32::from_le_bytes(*target),
            cost: if self.is_weighted { f32::from_le_bytes(*rest.first_chunk()?) } else { 0.0 },
        })
    }

    /// Returns where an address is, if the table of transitions is thought of as following the index.
    #[inline]
    fn place(&self, address: u32) -> Option<usize> {
        match address.checked_sub(FIRST_TRANSITION) {
            Some(position) => Some(self.index.len() + position as usize),
            None => Some(address as usize).filter(|&position| position < self.index.len()),
        }
    }

    /// Numbers the start and the destinations in the order of their places. Others get [`NONE`].
    fn number_states(&self) -> Result<Vec<u32>, Error> {
        let mut numbers = vec![NONE; self.index.len() + self.transition_count];
        let entries = (0..self.transition_count).filter_map(|position| self.entry(position));
        let targets = entries.filter(|entry| entry.input != NO_SYMBOL).map(|entry| entry.target);
        for address in targets.chain([0]) {
            let number = self.place(address).and_then(|place| numbers.get_mut(place));
            *number.ok_or_else(damaged)? = 0;
        }
        for (number, count) in numbers.iter_mut().filter(|number| **number != NONE).zip(0..) {
            *number = count;
        }
        Ok(numbers)
    }

    /// Returns the machine.
    pub fn machine(&self, options: &LoadOptions) -> Result<Machine, Error> {
        let numbers = self.number_states()?;
        let (in_index, in_table) = numbers.split_at(self.index.len());
        let runs = self.index.iter().enumerate().filter_map(|(position, entry)| {
            let (symbol, address) = index_entry(entry);
            let owner = position.checked_sub(1 + usize::from(symbol))?;
            let is_used = symbol != NO_SYMBOL && in_index[owner] != NONE;
            is_used.then(|| (in_index[owner] as usize, (symbol, address)))
        });
        let runs = Groups::collect(in_index.iter().filter(|&&own| own != NONE).count(), runs);
        let mut copier = Copier {
            tables: self,
            numbers: &numbers,
            flags: self.alphabet.iter().map(|(name, _)| is_flag(name)).collect(),
            unread: self.transition_count,
            net: Net::new(&self.alphabet, self.transition_count)?,
        };

        for (entry, &state) in self.index.iter().zip(in_index).filter(|(_, own)| **own != NONE) {
            for &(symbol, address) in &runs[state as usize] {
                let position = address.checked_sub(FIRST_TRANSITION).ok_or_else(damaged)?;
                copier.copy_run(position as usize, Some(symbol))?;
            }
            copier.net.end_state(match index_entry(entry) {
                (NO_SYMBOL, NONE) => f32::INFINITY,
                (NO_SYMBOL, bits) if self.is_weighted => f32::from_bits(bits),
                (NO_SYMBOL, _) => 0.0,
                _ => f32::INFINITY,
            })?;
        }
        for position in (0..in_table.len()).filter(|&position| in_table[position] != NONE) {
            let first = self.entry(position).filter(|entry| entry.input == NO_SYMBOL);
            let first = first.ok_or_else(damaged)?;
            copier.copy_run(position + 1, None)?;
            copier.net.end_state(if first.target == 1 { first.cost } else { f32::INFINITY })?;
        }
        let costs = if self.is_weighted { Costs::Tropical } else { Costs::Absent };
        copier.net.finish(Some(0), costs, Disallowing::WhatIsSet, options)
    }
}

/// Copies transitions from the tables to a net.
struct Copier<'a> {
    /// They come from here.
    tables: &'a Tables<'a>,
    /// Each place has the number of its state here.
    numbers: &'a [u32],
    /// This tells for each symbol whether it is a flag.
    flags: Vec<bool>,
    /// So many are left. States share none, so that a small file is a small machine.
    unread: usize,
    /// They go here.
    net: Net,
}

impl Copier<'_> {
    /// Copies the transitions from a position on that belong to one symbol of the index, or else all
    /// up to the next state.
    #[inline]
    fn copy_run(&mut self, mut position: usize, symbol: Option<u16>) -> Result<(), Error> {
        let is_flag = |number: u16| self.flags.get(usize::from(number)) == Some(&true);
        while let Some(Entry { input, output, target, cost }) = self.tables.entry(position) {
            let slot = if is_flag(input) { 0 } else { input };
            if input == NO_SYMBOL || symbol.is_some_and(|symbol| symbol != slot) {
                break;
            }
            // Lookup obeys only the flags that it reads, and prints none.
            let output = match (is_flag(input), is_flag(output) || output == 0) {
                (true, true) => input,
                (false, true) => 0,
                (_, false) => output,
            };
            let next = self.tables.place(target).map_or(NONE, |place| self.numbers[place]);
            self.net.add(input.into(), output.into(), cost, next)?;
            self.unread = self.unread.checked_sub(1).ok_or_else(damaged)?;
            position += 1;
        }
        Ok(())
    }
}
