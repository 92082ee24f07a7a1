//! Pronouncing dictionaries, as those of CMU and Kaldi: a word and its phones on each line.

use super::file::filled_lines;
use super::weights::Scale;
use crate::base::{Error, context};
use crate::strings::{Entries, Transducer};
use crate::symbol::{Symbol, composed, split_words};
use crate::weight::Weight;

/// Reads the transducer from each word, as one symbol, to its phones.
pub fn read<W: Weight>(text: &str) -> Result<Transducer<W>, Error> {
    let text = composed(text);
    let rows = || {
        let lines = filled_lines(&text).filter(|(_, line)| !line.starts_with(";;;"));
        lines.filter_map(|(number, line)| {
            let mut fields = split_words(line).take_while(|&field| field != "#");
            Some((number, fields.next()?, fields.peekable()))
        })
    };
    // A phone may be a whole number, so a probability of 1 shows only in its column.
    let has_column = rows().all(|(_, _, mut rest)| rest.next().is_some_and(is_number))
        && rows().any(|(_, _, mut rest)| rest.any(|field| !is_number(field) || is_fraction(field)));

    let mut entries = Entries::with_capacity(text.len() / 3);
    let mut has_silences = false;
    for (number, word, mut rest) in rows() {
        let weight = match rest.next_if(|field| has_column || is_fraction(field)) {
            Some(field) => Scale::Probabilities.weight(field).map_err(|error| error.at(number))?,
            None => W::one(),
        };
        while rest.next_if(|field| is_fraction(field)).is_some() {
            has_silences = true;
        }
        let phones: Vec<Symbol> = rest.map(Symbol::named).collect();
        if phones.is_empty() {
            let error = Error::format(format!("`{word}` has no phones"));
            return Err(error.at(number).with_hint("put spaces or a tab after the word"));
        }
        entries.add(&[Symbol::named(headword(word))], &phones, weight);
    }
    if has_silences {
        context::note(
            "skipped the numbers after a dictionary's probabilities, which weigh silence",
        );
    }
    Ok(entries.finish()?)
}

/// Tells whether a field is a numeral. Rust would also read `inf` and `nan`.
fn is_number(field: &str) -> bool {
    field.ends_with(|last: char| last.is_ascii_digit()) && field.parse::<f64>().is_ok()
}

/// Tells whether a field is a numeral with a point or an exponent.
fn is_fraction(field: &str) -> bool {
    is_number(field) && field.contains(['.', 'e', 'E'])
}

/// Drops the number of a further pronunciation, as in `read(2)`.
fn headword(word: &str) -> &str {
    match word.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((head, number)) if !head.is_empty() && number.parse::<u32>().is_ok() => head,
        _ => word,
    }
}
