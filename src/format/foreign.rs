//! Files of other tools that we do not read, but can name.

use std::path::Path;

use super::{file, openfst};
use crate::base::Error;

/// So many bytes at the start of a file show what it is. Some binary files start with pages of
/// names.
const HEAD_LENGTH: usize = 1 << 20;

/// A kind of binary file.
struct Kind {
    /// Such a file starts with one of these.
    magics: &'static [&'static [u8]],
    /// The message calls it this.
    name: &'static str,
    /// This says how to get a file that we read.
    hint: &'static str,
}

/// These are the kinds that a magic number shows.
const KINDS: [Kind; 4] = [
    Kind {
        magics: &[b"LTTB"],
        name: "a binary file of lttoolbox",
        hint: "convert it with: lt-print -H FILE > a.att",
    },
    Kind {
        magics: &[openfst::TABLE_MAGIC],
        name: "a binary symbol table of OpenFst",
        hint: "name it beside its machine, as in load(\"a.fst\", \"symbols=FILE\")",
    },
    Kind {
        magics: &[b"mmap lm http://kheafield.com/code"],
        name: "a binary language model of KenLM",
        hint: "load the .arpa file that build_binary made it from",
    },
    Kind {
        magics: &[b"blmt", b"Qblmt"],
        name: "a binary language model of IRSTLM",
        hint: "convert it with: compile-lm --text=yes FILE a.arpa",
    },
];

/// Refuses the contents of a file, after any decompression, if they are binary or in a known format
/// that we lack.
pub fn check(bytes: &[u8]) -> Result<(), Error> {
    let head = &bytes[..bytes.len().min(HEAD_LENGTH)];
    if !is_binary(head) {
        return check_irstlm(&String::from_utf8_lossy(head));
    }
    for kind in &KINDS {
        if kind.magics.iter().any(|magic| head.starts_with(magic)) {
            return Err(Error::format(format!("this is {}", kind.name)).with_hint(kind.hint));
        }
    }
    Err(Error::format("this is a binary file of an unknown kind").with_hint(
        "the binary machines that can be read are .wfm and those of OpenFst, foma and HFST; most \
         tools can write AT&T text, .att",
    ))
}

/// Refuses IRSTLM's variants of ARPA. They differ from it in their first line, and in what their
/// numbers mean.
pub fn check_irstlm(text: &str) -> Result<(), Error> {
    let message = match text.split_ascii_whitespace().next() {
        Some("iARPA") => {
            "this is IRSTLM's intermediate format iARPA, whose numbers are not yet the \
             probabilities"
        }
        Some("qARPA") => {
            "this is IRSTLM's quantized format qARPA, whose numbers are codes and not probabilities"
        }
        _ => return Ok(()),
    };
    if !text.contains("\\data\\") {
        return Ok(());
    }
    Err(Error::format(message)
        .with_hint("make an ARPA file of the unquantized model: compile-lm --text=yes FILE a.arpa"))
}

/// Tells whether [`check`] would refuse a file. This is false for a pipe, which could not be read
/// again.
pub fn is_foreign(path: &Path) -> bool {
    check(&file::first_bytes(path, HEAD_LENGTH)).is_err()
}

/// Tells binary data from text in any encoding. Text has no NUL unless it is UTF-16, and text in an
/// older encoding has no control characters.
fn is_binary(head: &[u8]) -> bool {
    if head.starts_with(&[0xFF, 0xFE]) || head.starts_with(&[0xFE, 0xFF]) {
        return false;
    }
    let is_malformed = std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    head.contains(&0) || (is_malformed && head.iter().any(|&byte| byte < b'\t'))
}
