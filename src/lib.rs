#![doc = include_str!("../docs/rust.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Each module uses only those before it.
mod base;

mod symbol;

mod weight;

mod forest;

mod strings;

mod trees;

mod kernel;

mod learn;

mod machine;

mod draw;

mod format;

mod api;

mod syntax;

mod compile;

mod eval;

pub use api::*;
pub use base::context::{Client, Context, ContextBuilder, Notice, Progress};
pub use base::limits::Limit;
pub use base::{Error, ErrorKind, counted, listed};
pub use draw::PictureFormat;
pub use eval::{Checkpoint, Entry, Function, Interpreter, List, Settings, Value};
pub use format::corpus::{Kind as ExampleKind, Layout as ExampleLayout};
pub use format::matrix::MatrixFormat;
pub use format::records::{Columns, DataFormat};
pub use format::{
    Dialect, GrammarFormat, LoadOptions, MachineFormat, Markup, Numerals, Output, SaveOptions,
    Scale, SymbolTable, Tables, TiburonDialect, Tool,
};
pub use kernel::gram::Strategy;
pub use learn::Normalization;
pub use machine::Machine;
pub use strings::Side;
pub use symbol::Tokens;
pub use syntax::ast::{Binary, Comparison, Unary};
pub use syntax::{Diagnostic, Fallback, Parameter, Signature};
pub use trees::{Annotations, ChartItem, Tree, Usage};
pub use weight::{Number, Semiring, SemiringKind, push_float};

/// What an editor or a prompt needs to know of a script that may be only half typed.
pub mod editing {
    pub use crate::eval::{Analysis, Completions, Place, Position, Problem, Word};
    pub use crate::syntax::MOST_ERRORS;
    pub use crate::syntax::outline::*;
}

/// Reading and writing files as the library does: `-` is standard input, gzip is undone, and writes
/// are atomic.
pub mod files {
    pub use crate::format::file::{Batches, Pieces, extension};
    pub use crate::format::grammars::tiburon_hint;
    pub use crate::format::{holds_machine, write};

    /// The name and the text of each example script, and of the data that they read.
    pub static EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
}
