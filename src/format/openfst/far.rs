//! OpenFst's archives, in which Thrax and Pynini keep their grammars.
//!
//! An archive has a magic number and a version, and then each machine after its name. A *list* ends
//! with an empty name. A *table* ends with the position of each name, and then their count. This
//! follows OpenFst's `sttable.h` and `stlist.h`.

use super::{Stored, TOOL};
use crate::base::Error;
use crate::format::binary::{Reader, number};
use crate::format::labels::Numerals;
use crate::format::symbol_table::SymbolTable;
use crate::format::{LoadOptions, archive};
use crate::machine::Machine;

/// A table starts with these bytes.
pub const TABLE_MAGIC: &[u8; 4] = &2_125_656_924_u32.to_le_bytes();

/// A list starts with these bytes.
pub const LIST_MAGIC: &[u8; 4] = &5_656_924_u32.to_le_bytes();

/// Thrax keeps the names of bracketed symbols in the input table of a machine with this name.
const GENERATED_SYMBOLS: &str = "*StringFstSymbolTable";

/// Reads the machine that the options name, or the only one.
pub fn read(bytes: &[u8], options: &LoadOptions) -> Result<Machine, Error> {
    let mut reader = Reader::new(bytes, TOOL);
    let is_table = bytes.starts_with(TABLE_MAGIC);
    reader.expect(if is_table { TABLE_MAGIC } else { LIST_MAGIC }, "the start of an archive")?;
    if reader.number(4)? != 1 {
        return Err(Error::format("only version 1 of OpenFst's archives is supported"));
    }
    let mut entries = if is_table { entries_of_table(bytes)? } else { entries_of_list(reader)? };

    let mut generated = None;
    if let Some(at) = entries.iter().position(|&(name, _)| name == GENERATED_SYMBOLS) {
        generated = Some(Stored::find(&mut entries.remove(at).1)?);
    }
    let stored = Stored::find(&mut archive::choose(entries, options)?)?;
    let numerals = match options.numerals {
        Some(stated) => stated,
        None => shown_numerals(&stored, options)?,
    };
    let is_text = matches!(numerals, Numerals::Bytes | Numerals::CodePoints);
    let names = generated.as_ref().and_then(Stored::input_table);
    stored.machine(numerals, if is_text { names } else { None }, options)
}

/// Returns the name of each machine of a table, with a reader at its start.
fn entries_of_table(bytes: &[u8]) -> Result<Vec<(&str, Reader<'_>)>, Error> {
    let file = Reader::new(bytes, TOOL);
    let misplaced = || file.damaged("its list of machines is missing");
    let (before, count) = bytes.split_last_chunk::<8>().ok_or_else(misplaced)?;
    let (_, fields) = before.as_rchunks::<8>();
    // The positions also follow their count.
    let first = (fields.len() as u64).checked_sub(number(count)).ok_or_else(misplaced)? as usize;
    if first == 0 || fields[first - 1] != *count {
        return Err(misplaced());
    }
    let mut entries = Vec::new();
    let mut earlier = file.clone();
    for position in &fields[first..] {
        let mut reader = file.clone();
        reader.take(number(position), 1)?;
        if reader.rest.len() > earlier.rest.len() {
            return Err(file.damaged("its machines overlap"));
        }
        entries.push((reader.text()?, reader.clone()));
        earlier = reader;
    }
    Ok(entries)
}

/// Returns the name of each machine of a list, with a reader at its start.
fn entries_of_list(mut reader: Reader<'_>) -> Result<Vec<(&str, Reader<'_>)>, Error> {
    let mut entries = Vec::new();
    loop {
        let name = reader.text()?;
        if name.is_empty() {
            return Ok(entries);
        }
        entries.push((name, reader.clone()));
        Stored::find(&mut reader)?;
    }
}

/// Settles what the labels of a machine stand for. Without a table they are bytes, which is the
/// default of Thrax and Pynini.
fn shown_numerals(stored: &Stored, options: &LoadOptions) -> Result<Numerals, Error> {
    let given = options.tables.input.as_deref().or(options.tables.output.as_deref());
    let table: Option<&SymbolTable> = given.or(stored.input_table()).or(stored.output_table());
    match table.map(|table| table.title.as_str()) {
        Some("**Byte symbols") => return Ok(Numerals::Bytes),
        Some("**UTF8 symbols") => return Ok(Numerals::CodePoints),
        Some(_) => return Ok(Numerals::Numbers),
        None => {}
    }
    let mut has_first_byte = false;
    let mut has_later_byte = false;
    let mut are_bytes = true;
    for arc in stored.states().flat_map(|(_, arcs)| arcs) {
        for label in [arc.input, arc.output] {
            has_first_byte |= (0xC2..=0xF4).contains(&label);
            has_later_byte |= (0x80..=0xBF).contains(&label);
            are_bytes &= label <= 0xFF || Numerals::Bytes.symbol(label.into(), None).is_ok();
        }
    }
    if are_bytes && has_first_byte == has_later_byte {
        return Ok(Numerals::Bytes);
    }
    Err(Error::format("this machine has no symbol table, and its labels are not bytes of UTF-8")
        .with_hint("write load(path, labels = \"unicode\") or load(path, labels = \"numbers\")"))
}
