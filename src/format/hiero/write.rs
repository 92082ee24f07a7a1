//! From extracted rules to text that cdec reads too.

use std::io::Write;
use std::ops::Range;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::{Bracketed, bracketed};
use crate::base::{Error, limits};
use crate::format::Sink;
use crate::learn::translation::{RULE_FEATURES, Table};
use crate::trees::Node;

/// So many rules are one task.
const BATCH: usize = 20_000;
/// So many batches are held at once.
const BATCHES: usize = 16;

/// Writes a line for each rule between two strings. Gzip allows a file to be several in a row, so each
/// batch is compressed on its own.
pub fn write(table: &Table, is_gzipped: bool, sink: Sink) -> Result<(), Error> {
    let encode = |&first: &usize| -> Result<Vec<u8>, Error> {
        let text = lines(table, first..table.len().min(first + BATCH))?;
        if !is_gzipped {
            return Ok(text.into_bytes());
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes())?;
        Ok(encoder.finish()?)
    };
    let firsts: Vec<usize> = (0..table.len()).step_by(BATCH).collect();
    for firsts in firsts.chunks(BATCHES) {
        limits::proceed()?;
        for bytes in firsts.par_iter().map(encode).collect::<Vec<_>>() {
            sink(&bytes?)?;
        }
    }
    Ok(())
}

/// Returns the lines of some rules.
fn lines(table: &Table, positions: Range<usize>) -> Result<String, Error> {
    let mut text = String::new();
    let mut digits = ryu::Buffer::new();
    for rule in table.rules(positions) {
        text.push_str("[X] |||");
        for term in &rule.terms {
            for node in &term[1..] {
                text.push(' ');
                match *node {
                    Node::Label(word, _) => {
                        let word = word.name();
                        check_word(&word)?;
                        text.push_str(&word);
                    }
                    Node::Link(0, _) => text.push_str("[X,1]"),
                    _ => text.push_str("[X,2]"),
                }
            }
            text.push_str(" |||");
        }
        for (name, value) in RULE_FEATURES.iter().zip(rule.features) {
            text.extend([" ", name, "=", digits.format(value).trim_end_matches(".0")]);
        }
        text.push('\n');
    }
    Ok(text)
}

/// Fails if the format would read a word as something else. It has no quotes.
pub fn check_word(word: &str) -> Result<(), Error> {
    let is_gap = bracketed(word)
        .is_some_and(|Bracketed { category, index }| category.is_some() || index.is_some());
    if is_gap
        || word == "|||"
        || word == "<eps>"
        || word.contains(|own: char| own.is_ascii_whitespace())
    {
        return Err(Error::format(format!("Hiero's format cannot hold the word `{word}`"))
            .with_hint("save the rules as .wfm, or spell the word in another way"));
    }
    Ok(())
}
