//! From symbols to the numbers that label transitions in OpenFst.
//!
//! OpenFst's operations match labels by number. Where two machines both have a table they insist
//! that the tables are equal, and where one has none they check nothing. So every side that we
//! write has a table, which rules out a silent mismatch, and the tables are equal whenever that can
//! be arranged without knowing the other file: all sides with only characters have the very same
//! one, and a side with words has one that depends only on its set of symbols.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::SaveOptions;
use super::symbol_table::{EPSILON_NAME, SymbolTable, named_symbol, symbol_name};
use crate::base::{Error, context};
use crate::strings::{Side, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// This is the title of the table of characters. A label that this table lacks is a code point all
/// the same.
pub const CHARACTERS_TITLE: &str = "wfst code points";

/// The table of characters ends here, after the alphabets from Latin to Arabic. All of Unicode
/// would take 17 MB.
const LAST_LISTED: char = '\u{7FF}';

/// Words are numbered from here, above all code points.
const FIRST_WORD: u32 = char::MAX as u32 + 1;

/// The numbers of the labels on one side of a machine.
pub struct SideNumbers {
    /// A binary file carries this table.
    pub table: Option<Arc<SymbolTable>>,
    /// Each symbol of the side has its number here.
    numbers: FxHashMap<Symbol, u32>,
}

impl SideNumbers {
    /// Numbers one side of a machine without classes.
    pub fn new<W: Weight>(
        machine: &Transducer<W>,
        side: Side,
        options: &SaveOptions,
    ) -> Result<Self, Error> {
        let symbols = symbols_on(machine, side);
        if let Some(table) = options.tables.of(side) {
            return Self::from_table(&symbols, table.clone());
        }
        if options.bare_numbers {
            return Self::bare(&symbols);
        }
        let has_words = symbols.iter().any(|&symbol| code_point(symbol).is_none());
        // A machine that came from a file without tables keeps its numbers, even on a side where
        // all are below ten.
        let keeps_numbers = are_numerals(&symbols)
            && (has_words || {
                let other_side = if side == Side::Input { Side::Output } else { Side::Input };
                let others = symbols_on(machine, other_side);
                are_numerals(&others) && others.iter().any(|symbol| symbol.is_word())
            });
        if keeps_numbers {
            let numbers = Self::bare(&symbols)?.numbers;
            return Ok(Self { table: Some(Arc::new(table_of(&numbers)?)), numbers });
        }
        let numbers = number_by_name(&symbols);
        let is_unlisted = |symbol: &&Symbol| symbol.as_char() > Some(LAST_LISTED);
        if !has_words && let Some(unlisted) = symbols.iter().find(is_unlisted) {
            context::note(format!(
                "the shared table of characters lacks `{unlisted}`: the file composes, but \
                 fstinfo, fstprint and fstdraw need one that is written with ⟦symbols⟧"
            ));
        }
        let table = if has_words { table_of(&numbers)? } else { table_of_characters()? };
        Ok(Self { table: Some(Arc::new(table)), numbers })
    }

    /// Makes each symbol, which must be a numeral, its own label.
    pub fn bare(symbols: &[Symbol]) -> Result<Self, Error> {
        let mut numbers = FxHashMap::default();
        for &symbol in symbols {
            let Some(number) = numeral(symbol) else {
                return Err(Error::format(format!(
                    "the symbol `{symbol}` is not a positive number, as a label must be"
                ))
                .with_hint("leave out ⟦numbers⟧"));
            };
            numbers.insert(symbol, number);
        }
        Ok(Self { table: None, numbers })
    }

    /// Takes the numbers from a table, which must have every symbol.
    fn from_table(symbols: &[Symbol], table: Arc<SymbolTable>) -> Result<Self, Error> {
        let mut numbers = FxHashMap::default();
        for (name, number) in table.entries() {
            if let Ok(number @ 1..) = i32::try_from(*number) {
                numbers.entry(named_symbol(name)).or_insert(number as u32);
            }
        }
        if let Some(missing) = symbols.iter().find(|symbol| !numbers.contains_key(symbol)) {
            return Err(Error::format(format!(
                "the symbol table has no number above 0 for `{missing}`"
            ))
            .with_hint(
                "one table for two machines is made by: wfst compile 'A + B' -o both.syms",
            ));
        }
        Ok(Self { table: Some(table), numbers })
    }

    /// Returns the number of one of the side's labels.
    #[inline]
    pub fn number(&self, label: Label) -> u32 {
        label.symbol().map_or(0, |symbol| self.numbers[&symbol])
    }
}

/// Returns the symbols on one side of a machine, in the order of their names.
pub fn symbols_on<W: Weight>(machine: &Transducer<W>, side: Side) -> Vec<Symbol> {
    let mut distinct = FxHashSet::default();
    let mut last = Label::EPSILON;
    for transition in machine.all_transitions() {
        // Large machines have long runs of ε, or of one label.
        let label = transition.label(side);
        if label != last && !label.is_epsilon() {
            distinct.insert(label);
            last = label;
        }
    }
    let mut symbols: Vec<Symbol> = distinct.into_iter().filter_map(Label::symbol).collect();
    symbols.sort_by_cached_key(|symbol| symbol.name());
    symbols
}

/// Tells whether each symbol could be its own label.
pub fn are_numerals(symbols: &[Symbol]) -> bool {
    symbols.iter().all(|&symbol| numeral(symbol).is_some())
}

/// Makes a table of just these symbols, which are in the order of their names.
pub fn table_for(symbols: &[Symbol]) -> Result<SymbolTable, Error> {
    table_of(&number_by_name(symbols))
}

/// Returns the number that a symbol is, if it is a positive numeral.
fn numeral(symbol: Symbol) -> Option<u32> {
    let name = symbol.name();
    if name.starts_with(['0', '+']) {
        return None;
    }
    name.parse().ok().filter(|&number| number <= i32::MAX as u32)
}

/// Returns the code point of a character. That of NUL would be taken for ε, so NUL is numbered as a
/// word.
fn code_point(symbol: Symbol) -> Option<u32> {
    symbol.as_char().map(u32::from).filter(|&number| number != 0)
}

/// Gives characters their code points, and words the following numbers in turn.
fn number_by_name(symbols: &[Symbol]) -> FxHashMap<Symbol, u32> {
    let mut numbers = FxHashMap::default();
    let mut next_word = FIRST_WORD;
    for &symbol in symbols {
        if let Some(number) = code_point(symbol) {
            numbers.insert(symbol, number);
        } else {
            numbers.insert(symbol, next_word);
            next_word += 1;
        }
    }
    numbers
}

/// Lists ε and the numbered symbols, by increasing number.
fn table_of(numbers: &FxHashMap<Symbol, u32>) -> Result<SymbolTable, Error> {
    let mut sorted: Vec<(&Symbol, &u32)> = numbers.iter().collect();
    sorted.sort_by_key(|&(_, number)| number);
    let mut table = SymbolTable::new("symbols");
    table.add(EPSILON_NAME.into(), 0);
    for (&symbol, &number) in sorted {
        table.add(symbol_name(symbol)?, number.into());
    }
    Ok(table)
}

/// Makes the table that all sides without words share.
fn table_of_characters() -> Result<SymbolTable, Error> {
    let characters: Vec<Symbol> = ('\u{1}'..=LAST_LISTED).map(Symbol::of_char).collect();
    let mut table = table_for(&characters)?;
    table.title = CHARACTERS_TITLE.into();
    Ok(table)
}
