//! Numbers for the symbols of some strings.

use super::Operand;
use crate::base::{Groups, Numbering};
use crate::symbol::Symbol;
use crate::weight::Real;

/// The symbols with numbers below this have a place in a table, which saves hashing them.
const TABLED: usize = 256;

/// Gives symbols *codes* from zero, in the order that they first appear.
#[derive(Clone)]
pub struct Codes {
    all: Numbering<Symbol>,
    /// The codes of the first few characters.
    table: [Option<u32>; TABLED],
}

impl Default for Codes {
    fn default() -> Self {
        Self { all: Numbering::default(), table: [None; TABLED] }
    }
}

impl Codes {
    /// Adds the symbols of some operands, if all are strings.
    pub fn extended(mut self, operands: &[Operand<Real>]) -> Option<Self> {
        for operand in operands {
            for &symbol in operand.as_string()? {
                self.code(symbol);
            }
        }
        Some(self)
    }

    /// Returns the code of a symbol, which is the next one if the symbol is new.
    #[inline(always)]
    pub fn code(&mut self, symbol: Symbol) -> u32 {
        match self.table.get_mut(symbol.number() as usize) {
            Some(Some(code)) => *code,
            Some(place) => *place.insert(self.all.number(symbol)),
            None => self.all.number(symbol),
        }
    }

    /// Returns the code of a symbol, if it has one.
    #[inline(always)]
    pub fn find(&self, symbol: Symbol) -> Option<u32> {
        match self.table.get(symbol.number() as usize) {
            Some(code) => *code,
            None => self.all.find(&symbol),
        }
    }

    /// Writes some strings as codes. All their symbols must have one.
    pub fn encode(&self, operands: &[Operand<Real>]) -> Groups<u32> {
        let mut strings = Groups::with_capacity(Operand::positions(operands));
        for operand in operands {
            let symbols = operand.as_string().unwrap_or_default();
            strings.push(symbols.iter().map(|&symbol| self.find(symbol).unwrap_or_default()));
        }
        strings
    }

    /// Returns the symbols, by code.
    pub fn symbols(&self) -> &[Symbol] {
        self.all.keys()
    }

    /// Counts the symbols.
    pub fn len(&self) -> usize {
        self.all.len()
    }
}
