//! The text formats that hold tree machines.

use super::{Fault, hiero, tiburon};
use crate::trees::Grammar;
use crate::weight::Weight;

/// A text format for a tree machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrammarFormat {
    /// One of Tiburon's four kinds of file.
    Tiburon(tiburon::Dialect),
    /// Synchronous rules, as cdec and Joshua write them.
    Hiero,
}

/// Reads the grammar in a text.
pub fn read<W: Weight>(text: &str, format: GrammarFormat) -> Result<Grammar<W>, Fault> {
    match format {
        GrammarFormat::Tiburon(dialect) => tiburon::read(text, dialect),
        GrammarFormat::Hiero => {
            let mut reader = hiero::Reader::new(None);
            reader.add(text)?;
            reader.finish()
        }
    }
}
