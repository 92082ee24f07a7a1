//! OpenFst's symbol tables, which give names to the numbers on transitions.

use std::fmt::Write;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{file, openfst};
use crate::base::Error;
use crate::symbol::Symbol;

/// OpenFst's tools call ε this, by convention.
pub const EPSILON_NAME: &str = "<eps>";

/// Tables have these names for the characters that their text form cannot hold.
const SPELT_OUT: [(char, &str); 3] = [(' ', "<space>"), ('\t', "<tab>"), ('\n', "<newline>")];

/// Returns the symbol that a name in a table stands for.
pub fn named_symbol(name: &str) -> Symbol {
    match SPELT_OUT.iter().find(|(_, spelt)| *spelt == name) {
        Some(&(character, _)) => Symbol::of_char(character),
        None => Symbol::named(name),
    }
}

/// Returns the name of a symbol in a table, unless that name stands for something else there.
pub fn symbol_name(symbol: Symbol) -> Result<String, Error> {
    if let Some((_, spelt)) =
        SPELT_OUT.iter().find(|(character, _)| symbol.as_char() == Some(*character))
    {
        return Ok((*spelt).into());
    }
    let name = symbol.to_string();
    if name == EPSILON_NAME || named_symbol(&name) != symbol {
        return Err(Error::format(format!(
            "the symbol `{name}` would stand for something else in OpenFst"
        ))
        .with_hint("rename it, or save the machine as .wfm"));
    }
    Ok(name)
}

/// Names with their numbers. The number 0 is ε, whatever its name.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    /// This is the table's own name, which OpenFst passes on but never compares.
    pub title: String,
    /// The entries keep the order of their file, since OpenFst's checksum of a table depends on it.
    entries: Vec<(String, u64)>,
    /// Each number leads to the position of its first entry.
    positions: FxHashMap<u64, usize>,
}

impl SymbolTable {
    /// Makes a table without entries.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Reads a table from a file, in OpenFst's text or binary form.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let bytes = file::read_bytes(path)?;
        let table = if bytes.starts_with(openfst::TABLE_MAGIC) {
            openfst::read_table(&bytes)
        } else {
            file::decode(bytes).and_then(|text| Self::parse(&text))
        };
        table.map_err(|error| error.in_file(path))
    }

    /// Reads lines that each have a name and a number.
    fn parse(text: &str) -> Result<Self, Error> {
        let mut table = Self::new("symbols");
        let mut numbers: FxHashMap<&str, u64> = FxHashMap::default();
        for (line_number, line) in (1..).zip(text.lines()) {
            let fields: Vec<&str> =
                line.split([' ', '\t']).filter(|field| !field.is_empty()).collect();
            let fault = |message: String| Error::format(message).at(line_number);
            let (name, number) = match fields[..] {
                [] => continue,
                [name, number] => (name, number),
                _ => {
                    return Err(fault(
                        "a line of a symbol table has a symbol and its number".into(),
                    ));
                }
            };
            let Some(number) = number.parse().ok().filter(|&number| number <= i32::MAX as u64)
            else {
                return Err(fault(format!("`{number}` is not the number of a label")));
            };
            match numbers.insert(name, number) {
                Some(earlier) if earlier == number => continue,
                Some(earlier) => {
                    return Err(fault(format!("`{name}` already has the number {earlier}")));
                }
                None => {}
            }
            if let Some(other) = table.name(number)
                && number != 0
            {
                return Err(fault(format!("the number {number} already belongs to `{other}`")));
            }
            table.add(name.into(), number);
        }
        Ok(table)
    }

    /// Adds an entry at the end.
    pub fn add(&mut self, name: String, number: u64) {
        self.positions.entry(number).or_insert(self.entries.len());
        self.entries.push((name, number));
    }

    /// Returns the names with their numbers.
    pub fn entries(&self) -> &[(String, u64)] {
        &self.entries
    }

    /// Returns the name of a number.
    pub fn name(&self, number: u64) -> Option<&str> {
        self.positions.get(&number).map(|&position| self.entries[position].0.as_str())
    }

    /// Returns the number of each name.
    pub fn numbers(&self) -> FxHashMap<&str, u64> {
        self.entries.iter().map(|(name, number)| (name.as_str(), *number)).collect()
    }

    /// Writes the table as `fstcompile` reads it.
    pub fn to_text(&self) -> Result<String, Error> {
        let mut text = String::new();
        for (name, number) in &self.entries {
            if name.contains([' ', '\t', '\n', '\r', '\0']) {
                return Err(Error::format(format!(
                    "a symbol table in text cannot hold the symbol {name:?}"
                )));
            }
            let _ = writeln!(text, "{name}\t{number}");
        }
        Ok(text)
    }
}
