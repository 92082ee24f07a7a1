//! Word lists.

use super::{LoadOptions, att, check_machine_size};
use crate::base::{Error, Groups, limits};
use crate::strings::Transducer;
use crate::symbol::{Symbol, Tokens, composed, is_space};
use crate::weight::Weight;

/// Reads one string from each line, and returns their minimal acceptor.
pub fn read<W: Weight>(text: &str, options: &LoadOptions) -> Result<Transducer<W>, Error> {
    // OpenFst's users call its text files .txt.
    if options.format.is_none() && att::is_att_text(text) {
        return Err(Error::format(
            "a .txt file is a list of strings, but this one could as well be AT&T text",
        )
        .with_hint("write load(path, format = \"att\") or load(path, format = \"txt\")"));
    }
    let mut strings = Groups::with_capacity(text.len());
    for line in text.lines() {
        limits::proceed()?;
        let line = line.trim_matches(is_space);
        if line.is_empty() {
            continue;
        }
        match options.tokens.unwrap_or_default() {
            Tokens::Chars => strings.push(composed(line).chars().map(Symbol::of_char)),
            tokens => strings.push(tokens.cut(line)),
        }
    }
    let acceptor = Transducer::of_strings(strings.iter().collect());
    check_machine_size(acceptor.size())?;
    Ok(acceptor)
}
