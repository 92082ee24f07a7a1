//! From the numbers that label transitions in OpenFst to symbols.

use std::ops::RangeInclusive;

use super::numbering::CHARACTERS_TITLE;
use super::symbol_table::{SymbolTable, named_symbol};
use crate::base::Error;
use crate::strings::Transducer;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Pynini and Thrax number bracketed symbols, such as `[noun]`, in Unicode's last two planes.
const GENERATED: RangeInclusive<u64> = 0xF_0000..=0x10_FFFF;

/// What labels that are numbers stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numerals {
    /// In text they are names like any other, so `0` is the digit.
    Names,
    /// They stand for what a symbol table says or, without one, for themselves. The number 0 is ε.
    Numbers,
    /// They are the bytes of UTF-8.
    Bytes,
    /// They are code points.
    CodePoints,
}

impl Numerals {
    /// Returns the symbol of a number, given the table of its side.
    pub fn symbol(self, number: u64, table: Option<&SymbolTable>) -> Result<Symbol, Error> {
        if number == 0 {
            return Ok(Symbol::EPSILON);
        }
        let name = table.and_then(|table| table.name(number));
        match (self, name) {
            (Self::Bytes | Self::CodePoints, Some(name)) if GENERATED.contains(&number) => {
                Ok(bracketed(name))
            }
            (Self::Bytes, _) => byte(number),
            (Self::CodePoints, _) => character(number),
            (_, Some(name)) => Ok(named_symbol(name)),
            (_, None) => match table {
                Some(table) if table.title == CHARACTERS_TITLE => character(number),
                Some(_) => {
                    Err(Error::format(format!("the label {number} is not in its symbol table")))
                }
                None => Ok(Symbol::named(itoa::Buffer::new().format(number))),
            },
        }
    }

    /// Completes a machine whose labels came from [`Self::symbol`].
    pub fn finish<W: Weight>(self, machine: Transducer<W>) -> Result<Transducer<W>, Error> {
        let machine = machine.trim();
        if self == Self::Bytes { Ok(machine.decode_utf8()?) } else { Ok(machine) }
    }
}

/// Returns the one symbol that Pynini writes as `[name]`.
pub fn bracketed(name: &str) -> Symbol {
    Symbol::named(&format!("[{name}]"))
}

/// Returns the character that stands for a byte, or else one of Pynini's bracketed symbols.
fn byte(number: u64) -> Result<Symbol, Error> {
    match number {
        ..=0xFF => character(number),
        0xF8FE => Ok(bracketed("BOS")),
        0xF8FF => Ok(bracketed("EOS")),
        // The file has lost the name, and this is how Pynini itself writes a label by its number.
        _ if GENERATED.contains(&number) => Ok(bracketed(&number.to_string())),
        _ => Err(Error::format(format!("the label {number} is not a byte")).with_hint(
            "if the labels are code points, give the option \"unicode\" in place of \"bytes\"",
        )),
    }
}

/// Returns the character with this code point.
fn character(number: u64) -> Result<Symbol, Error> {
    match u32::try_from(number).ok().and_then(char::from_u32) {
        Some(character) => Ok(Symbol::of_char(character)),
        None => Err(Error::format(format!("the label {number} is not a code point"))),
    }
}
