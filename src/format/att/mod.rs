//! AT&T text: a transition or a final state on each line.
//!
//! The tools agree on little else. These are their conventions, as their readers and writers have
//! them:
//!
//! | tool | ε | start | weights | a line `--` |
//! | --- | --- | --- | --- | --- |
//! | OpenFst | the number 0, or its name in a table | the first line's state | costs, left out if 0 | |
//! | foma | `@0@` | state 0 | none | |
//! | HFST | `@0@` | state 0 | costs, with six decimals | starts another machine, which lookup also tries |
//! | lttoolbox | `ε` | the first line's state | costs, with six decimals | starts another part of a union |
//! | k2 | 0, and −1 into the final state | state 0 | logarithms of probabilities | |

mod conventions;
mod lines;
mod read;
mod write;

pub use lines::is_att_text;
pub use read::read;
pub use write::{refuse_flag_names, write};

use super::xerox::{EPSILONS as HFST_EPSILONS, IDENTITY, Letter, UNKNOWN, is_flag};

/// The conventions that we can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// ε is `<eps>` or 0, and a space is `<space>`.
    Openfst,
    /// ε is `@0@`, a space is itself, and there are no weights.
    Foma,
    /// ε is `@0@`, and a space is `@_SPACE_@`.
    Hfst,
}

/// The tools whose text we can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The text is for `fstcompile`, or from `fstprint`.
    OpenFst,
    /// The text is for `read att`, or from `write att`.
    Foma,
    /// The text is for `hfst-txt2fst`, or from `hfst-fst2txt`.
    Hfst,
    /// The text is for `lt-comp`, or from `lt-print`.
    Lttoolbox,
    /// The text is for `Fsa.from_str`, or from `to_str`.
    K2,
}

/// OpenFst's tables usually call ε one of these.
const OPENFST_EPSILONS: [&str; 2] = ["<eps>", "<epsilon>"];

/// lttoolbox writes ε as the Greek letter.
const LTTOOLBOX_EPSILON: &str = "ε";

/// k2 puts this label on the transitions into its final state.
const K2_END: &str = "-1";

/// HFST reads the second of each pair as the first, anywhere in a symbol.
const HFST_SPELLINGS: [(&str, &str); 3] =
    [(" ", "@_SPACE_@"), ("\t", "@_TAB_@"), (":", "@_COLON_@")];

/// Tells whether a label is one that only foma and HFST give a meaning.
fn is_hfst_label(name: &str) -> bool {
    name.contains('@')
        && (HFST_EPSILONS.contains(&name)
            || Letter::open(name).is_some()
            || HFST_SPELLINGS.iter().any(|(_, spelt)| name.contains(spelt)))
}

/// Tells whether a field is a whole number as a program prints one.
fn is_numeral(field: &str) -> bool {
    field.parse::<u64>().is_ok() && (field == "0" || !field.starts_with(['0', '+']))
}
