//! Cutting millions of short lines into words.
//!
//! Where a word ends cannot be predicted, so a branch on it would cost more than all the rest. The
//! ends are collected without one, and a short word is looked up as a single number.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::symbol::Symbol;

/// So many bytes are cut at once, which keeps their ends in the cache.
const STRETCH: usize = 1 << 14;

/// Cuts whole lines into stretches of whole lines.
pub fn stretches(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let least = STRETCH.min(text.len()).checked_sub(1)?;
        let stretch;
        (stretch, text) =
            text.split_at(least + memchr::memchr(b'\n', &text.as_bytes()[least..])? + 1);
        Some(stretch)
    })
}

/// Returns the places of all spaces, tabs and line breaks. As in KenLM, any other white space is
/// part of a word. `room` is only memory to reuse.
pub fn field_ends<'a>(text: &str, room: &'a mut Vec<usize>) -> &'a [usize] {
    const IS_END: [u8; 256] = {
        let mut table = [0; 256];
        table[b' ' as usize] = 1;
        table[b'\t' as usize] = 1;
        table[b'\n' as usize] = 1;
        table
    };
    room.resize(room.len().max(text.len()), 0);
    let mut count = 0;
    for (at, byte) in text.bytes().enumerate() {
        room[count] = at;
        count += usize::from(IS_END[usize::from(byte)]);
    }
    &room[..count]
}

/// A field, with the text that follows it.
pub struct Field<'a> {
    onward: &'a str,
    length: usize,
}

impl<'a> Field<'a> {
    /// Takes a part of a text.
    #[inline]
    pub fn new(text: &'a str, part: Range<usize>) -> Self {
        Self { onward: &text[part.start..], length: part.len() }
    }

    /// Returns the field alone.
    #[inline]
    pub fn text(&self) -> &'a str {
        &self.onward[..self.length]
    }

    /// Returns its bytes as a number, if it is short and enough follow. No text holds a zero byte.
    #[inline]
    fn packed(&self) -> Option<u128> {
        let bytes = self.onward.as_bytes().first_chunk()?;
        (self.length < 16).then(|| u128::from_le_bytes(*bytes) & ((1 << (8 * self.length)) - 1))
    }
}

/// The short words so far. This spares each a look at the table that all threads share.
#[derive(Default)]
pub struct Vocabulary(FxHashMap<u128, Symbol>);

impl Vocabulary {
    /// Returns the symbol that a field names.
    #[inline]
    pub fn symbol(&mut self, field: &Field) -> Symbol {
        match field.packed() {
            Some(key) => *self.0.entry(key).or_insert_with(|| Symbol::named(field.text())),
            None => Symbol::named(field.text()),
        }
    }
}
