//! Every file format, and how files are read and written.

pub mod alignments;
mod archive;
mod arpa;
mod att;
mod binary;
pub mod block;
pub mod brackets;
pub mod corpus;
mod dictionary;
mod fields;
pub mod file;
mod foma;
mod foreign;
pub mod genome;
pub mod grammars;
mod hfst;
pub mod hiero;
mod labels;
mod lexc;
mod lists;
mod load;
mod machine_format;
pub mod matrix;
pub mod model;
mod numbering;
mod openfst;
mod options;
mod output;
pub mod records;
mod save;
pub mod scores;
mod string_map;
mod symbol_table;
mod tiburon;
mod weights;
mod xerox;

pub use att::{Dialect, Tool};
pub use grammars::GrammarFormat;
pub use labels::Numerals;
pub use load::{holds_machine, load};
pub use machine_format::MachineFormat;
pub use options::{LoadOptions, SaveOptions, Tables};
pub use output::{Output, is_stream, write};
pub use save::{encode, encode_symbols};
pub use string_map::Markup;
pub use symbol_table::SymbolTable;
pub use tiburon::Dialect as TiburonDialect;
pub use weights::Scale;
use weights::{decimal_weight, weight};

use crate::base::{Error, limits};

/// Takes the next bytes of a file.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Fails if a string machine may not have so many states and transitions.
fn check_machine_size(size: usize) -> Result<(), Error> {
    limits::TRANSDUCER_SIZE.check(size, "states and transitions in a string machine")
}
