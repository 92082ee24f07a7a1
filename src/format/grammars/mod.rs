//! The text formats that hold tree machines.

mod nltk;

use std::path::Path;

use super::{MachineFormat, file, hiero, tiburon};
use crate::base::Error;
use crate::symbol::quote;
use crate::trees::Grammar;
use crate::weight::Weight;

/// A text format for a tree machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrammarFormat {
    /// This is one of Tiburon's four kinds of file.
    Tiburon(tiburon::Dialect),
    /// This is a context-free grammar of NLTK, with or without probabilities.
    Nltk,
    /// These are synchronous rules, as cdec and Joshua write them.
    Hiero,
}

impl GrammarFormat {
    /// Returns the format that a text is really in, since Tiburon and NLTK share the extension
    /// `.cfg`.
    fn of_text(self, text: &str) -> Self {
        if self == Self::Tiburon(tiburon::Dialect::StringGrammar) && nltk::is_grammar(text) {
            Self::Nltk
        } else {
            self
        }
    }
}

/// Reads the grammar in a text.
pub fn read<W: Weight>(text: &str, format: GrammarFormat) -> Result<Grammar<W>, Error> {
    match format.of_text(text) {
        GrammarFormat::Tiburon(dialect) => tiburon::read(text, dialect),
        GrammarFormat::Nltk => nltk::read(text),
        GrammarFormat::Hiero => {
            let mut reader = hiero::Reader::new(None);
            reader.add(text)?;
            reader.finish()
        }
    }
}

/// Says how to load a file that looks like one of Tiburon's, if its extension names no format.
pub fn tiburon_hint(path: &Path) -> Option<String> {
    if MachineFormat::of(path).is_some() {
        return None;
    }
    let extension = tiburon::guess_dialect(&file::beginning(path)?)?.extension();
    Some(format!(
        "this looks like a file of Tiburon's: give it the extension .{extension}, or write \
         load({}, \"{extension}\")",
        quote(&path.to_string_lossy(), '"')
    ))
}

/// Fails if a file is one of Tiburon's that ties the weights of two rules. Ties matter only to
/// training, and a grammar does not keep them.
pub fn check_untied(path: &Path) -> Result<(), Error> {
    let Some(MachineFormat::Grammar(format)) = MachineFormat::of(path) else { return Ok(()) };
    if !matches!(format, GrammarFormat::Tiburon(_)) || !path.is_file() {
        return Ok(());
    }
    // A binary model is recognised under any name, and has no ties.
    let Ok(text) = file::read_text(path) else { return Ok(()) };
    match tiburon::first_tied_rule(&text) {
        Some(line) => Err(Error::format(
            "this rule is tied to an earlier one, but training cannot tie weights",
        )
        .at(line)
        .with_hint(
            "to train each rule on its own, first save the machine with `wfst compile`, which \
                 drops the ties",
        )
        .in_file(path)),
        None => Ok(()),
    }
}
