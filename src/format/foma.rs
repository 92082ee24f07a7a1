//! foma's binary files, which are gzipped text.
//!
//! A file is one or more *nets*. Each has a line of properties that ends in its name, its alphabet
//! with a number and a name on each line, and then its transitions, one state's after another's:
//!
//! | numbers on the line | meaning |
//! | --- | --- |
//! | state, input, output, destination, final | The first transition of a state. |
//! | state, label, destination, final | The same, with one label for both sides. |
//! | input, output, destination | A further transition. |
//! | label, destination | The same, with one label for both sides. |
//!
//! A state without transitions has −1 for those numbers, and a line of only −1 comes last. State 0
//! is the start. This follows `io_net_read` in foma's `io.c`.

use super::binary::{self, Reader};
use super::xerox::{Costs, Net};
use super::{LoadOptions, archive};
use crate::base::Error;
use crate::machine::Machine;
use crate::strings::Disallowing;

/// A net starts with these bytes, and then its version.
pub const MAGIC: &[u8; 10] = b"##foma-net";

/// Errors call the tool this.
const TOOL: &str = "foma";

/// This stands for −1, which is no state and no label.
const NONE: u32 = u32::MAX;

/// Reads the net that the options name, or the only one.
pub fn read(bytes: &[u8], options: &LoadOptions) -> Result<Machine, Error> {
    let mut reader = Reader::new(bytes, TOOL);
    let mut nets = Vec::new();
    loop {
        let net = Stored::find(&mut reader)?;
        nets.push((net.name, net));
        if reader.rest.trim_ascii().is_empty() {
            return archive::choose(nets, options)?.machine(Disallowing::WhatIsPossible, options);
        }
    }
}

/// The parts of one net.
pub struct Stored<'a> {
    /// This is its name.
    name: &'a str,
    /// Its properties say that it has so many transitions.
    transition_count: usize,
    /// These are the names of its symbols, with their numbers.
    alphabet: Vec<(&'a str, u64)>,
    /// These are the lines of its transitions, and perhaps other sections after them.
    states: &'a [u8],
}

impl<'a> Stored<'a> {
    /// Finds the parts of the next net, and moves past it.
    pub fn find(reader: &mut Reader<'a>) -> Result<Self, Error> {
        reader.expect(MAGIC, "the line `##foma-net 1.0##`")?;
        let version = reader.text_until(b"##\n")?.trim();
        if version != "1.0" {
            return Err(Error::format("only version 1.0 of foma's files is supported"));
        }
        reader.expect(b"##props##\n", "the line of properties")?;
        // foma cuts a long name short, perhaps within a character.
        let properties = reader.take_until(b"\n")?;
        let properties = properties.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let fields: Vec<&str> = properties.splitn(13, ' ').collect();
        reader.take_until(b"##sigma##\n")?;

        let mut alphabet = Vec::new();
        loop {
            let line = reader.text_until(b"\n")?;
            if line == "##states##" {
                break;
            }
            // The line of the symbol that is a line break is followed by an empty one.
            if line.is_empty() {
                continue;
            }
            let entry = line.split_once(' ').and_then(|(number, name)| {
                Some((if name.is_empty() { "\n" } else { name }, number.parse().ok()?))
            });
            alphabet.push(entry.ok_or_else(|| reader.damaged("a symbol has no number"))?);
        }
        Ok(Self {
            name: fields.get(12).copied().unwrap_or_default(),
            transition_count: fields.get(1).and_then(|count| count.parse().ok()).unwrap_or(0),
            alphabet,
            states: reader.take_until(b"##end##\n")?,
        })
    }

    /// Reads the transitions, and returns the machine.
    pub fn machine(
        &self,
        disallowing: Disallowing,
        options: &LoadOptions,
    ) -> Result<Machine, Error> {
        let mut net = Net::new(&self.alphabet, self.transition_count.min(self.states.len() / 4))?;
        let mut listed: Vec<u32> = Vec::new();
        let mut final_cost = f32::INFINITY;
        let mut rest = self.states;
        let mut numbers = [0; 5];
        loop {
            let count = read_line(&mut rest, &mut numbers)
                .ok_or_else(|| damaged("a line of its states is malformed"))?;
            let mut transition = &numbers[..count];
            if let [state, inner @ .., is_final] = transition
                && count >= 4
            {
                if listed.last() != Some(state) {
                    if !listed.is_empty() {
                        net.end_state(final_cost)?;
                    }
                    if *state == NONE {
                        break;
                    }
                    listed.push(*state);
                }
                final_cost = if *is_final == 1 { 0.0 } else { f32::INFINITY };
                transition = inner;
            }
            match *transition {
                [.., NONE] if count >= 4 => {}
                [label, next] if !listed.is_empty() => net.add(label, label, 0.0, next)?,
                [input, output, next] if !listed.is_empty() => net.add(input, output, 0.0, next)?,
                _ => return Err(damaged("a line of its states is malformed")),
            }
        }
        let positions = positions(&listed)?;
        if !listed.is_sorted() {
            net.renumber(&positions);
        }
        net.finish(positions.first().copied(), Costs::Absent, disallowing, options)
    }
}

/// Makes the error for a file that foma cannot have written.
fn damaged(what: &str) -> Error {
    binary::damaged(TOOL, what)
}

/// Reads the numbers of a line and returns their count, unless it holds anything else.
#[inline]
fn read_line(rest: &mut &[u8], numbers: &mut [u32; 5]) -> Option<usize> {
    for (count, slot) in numbers.iter_mut().enumerate() {
        let mut length = 0;
        let mut number = 0_u32;
        while let Some(digit @ b'0'..=b'9') = rest.get(length) {
            number = number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
            length += 1;
        }
        if length == 0 && rest.starts_with(b"-1") {
            number = NONE;
            length = 2;
        }
        if !(1..=9).contains(&length) {
            return None;
        }
        *slot = number;
        let separator = *rest.get(length)?;
        *rest = &rest[length + 1..];
        match separator {
            b'\n' => return Some(count + 1),
            b' ' => {}
            _ => return None,
        }
    }
    None
}

/// Returns where each state is in a list, which must have each of them once.
fn positions(listed: &[u32]) -> Result<Vec<u32>, Error> {
    let mut positions = vec![NONE; listed.len()];
    for (&state, position) in listed.iter().zip(0..) {
        match positions.get_mut(state as usize) {
            Some(slot) if *slot == NONE => *slot = position,
            _ => return Err(damaged("a state is missing or listed twice")),
        }
    }
    Ok(positions)
}
