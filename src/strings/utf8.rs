//! Sets of UTF-8 byte sequences, and the characters that they encode.

use smallvec::SmallVec;

use crate::symbol::{Class, Label, Symbol};

/// A few bytes.
pub type Bytes = SmallVec<[u8; 8]>;

/// A set of the bytes from 0x80 on, with one bit for each.
pub type ByteSet = u128;

/// The bytes that a path may read at each position of one character.
pub type Pattern = SmallVec<[ByteSet; 4]>;

/// One thing that a path writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    /// A fixed byte.
    Byte(u8),
    /// The byte that the path read at this position of the character.
    Copy(usize),
    /// A symbol that is no byte.
    Whole(Symbol),
}

impl Written {
    /// Returns what an output label writes, unless it is ε.
    pub fn of(label: Label) -> Option<Self> {
        let symbol = label.symbol()?;
        Some(byte(label).map_or(Self::Whole(symbol), Self::Byte))
    }
}

/// Returns the byte that a label stands for.
pub fn byte(label: Label) -> Option<u8> {
    label.symbol()?.as_char()?.try_into().ok()
}

/// Returns the bytes of a set, in increasing order.
pub fn members(set: ByteSet) -> impl Iterator<Item = u8> + Clone {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| 0x80 + rest.trailing_zeros() as u8)
}

/// Returns every sequence with a byte from each set.
pub fn sequences(sets: &[ByteSet]) -> Vec<Bytes> {
    let mut all = vec![Bytes::new()];
    for &set in sets {
        let mut longer = Vec::new();
        for start in &all {
            for byte in members(set) {
                let mut sequence = start.clone();
                sequence.push(byte);
                longer.push(sequence);
            }
        }
        all = longer;
    }
    all
}

/// Returns the character that some bytes encode.
pub fn character(bytes: &[u8]) -> Option<char> {
    std::str::from_utf8(bytes).ok()?.chars().next()
}

/// Returns the label for the characters that match a whole pattern, if any do.
pub fn class_of(pattern: &[ByteSet]) -> Option<Label> {
    let (&last, earlier) = pattern.split_last()?;
    let last_bytes: Vec<u8> = members(last).collect();
    let mut ranges = Vec::new();
    for start in sequences(earlier) {
        for run in last_bytes.chunk_by(|byte, next| byte + 1 == *next) {
            let first = character(&[&start, &run[..1]].concat());
            let last = character(&[&start, &run[run.len() - 1..]].concat());
            ranges.extend(first.zip(last));
        }
    }
    Label::of_class(Class::of_chars(ranges))
}

/// Returns the symbols that some output spells, and the bytes of an incomplete character after
/// them; or nothing if the output cannot be the start of a text. `read` holds the bytes that it may
/// copy.
pub fn spell(written: &[Written], read: &[u8]) -> Option<(Vec<Symbol>, Bytes)> {
    let mut symbols = Vec::new();
    let mut pending = Bytes::new();
    for &item in written {
        match item {
            Written::Byte(byte) => pending.push(byte),
            Written::Copy(position) => pending.push(read[position]),
            Written::Whole(symbol) if pending.is_empty() => symbols.push(symbol),
            Written::Whole(_) => return None,
        }
        match std::str::from_utf8(&pending) {
            Ok(text) => {
                symbols.extend(text.chars().map(Symbol::of_char));
                pending.clear();
            }
            Err(error) if error.error_len().is_some() => return None,
            Err(_) => {}
        }
    }
    Some((symbols, pending))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the set of some bytes.
    fn set(bytes: &[u8]) -> ByteSet {
        bytes.iter().map(|byte| 1 << (byte - 0x80)).sum()
    }

    #[test]
    fn the_class_of_a_pattern_has_the_characters_whose_bytes_match() {
        let firsts = [0xC0, 0xC3, 0xCE];
        let seconds = [0x80, 0x81, 0x82, 0xA9, 0xBF];
        let class = class_of(&[set(&firsts), set(&seconds)]).unwrap();
        for character in '\u{1}'..'\u{900}' {
            let matches = match character.to_string().as_bytes() {
                [first, second] => firsts.contains(first) && seconds.contains(second),
                _ => false,
            };
            assert_eq!(class.matches(Symbol::of_char(character)), matches, "{character:?}");
        }
    }

    #[test]
    fn output_may_stop_inside_a_character_but_not_start_there() {
        let written = [Written::Byte(0xC3), Written::Copy(0), Written::Byte(0xCE)];
        let (symbols, pending) = spell(&written, &[0xA9]).unwrap();
        assert_eq!(symbols, [Symbol::of_char('é')]);
        assert_eq!(pending[..], [0xCE]);
        assert!(spell(&written[1..], &[0xA9]).is_none());
    }
}
