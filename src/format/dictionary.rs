//! Pronouncing dictionaries, as those of CMU and Kaldi: a word and its phones on each line.

use super::file::filled_lines;
use super::weights::Scale;
use crate::base::Error;
use crate::strings::{Entries, Transducer};
use crate::symbol::{Symbol, composed, split_words};
use crate::weight::Weight;

/// Reads the transducer from each word, as one symbol, to its phones.
pub fn read<W: Weight>(text: &str) -> Result<Transducer<W>, Error> {
    let mut entries = Entries::with_capacity(text.len() / 3);
    for (number, line) in filled_lines(text) {
        if line.starts_with(";;;") {
            continue;
        }
        let line = composed(line);
        let mut fields = split_words(&line).take_while(|&field| field != "#").peekable();
        let Some(word) = fields.next() else { continue };
        // Kaldi's `lexiconp.txt` has a probability before the phones.
        let is_probability = |field: &&str| field.contains('.') && field.parse::<f64>().is_ok();
        let weight = match fields.next_if(is_probability) {
            Some(field) => Scale::Probabilities.weight(field).map_err(|error| error.at(number))?,
            None => W::one(),
        };
        let phones: Vec<Symbol> = fields.map(Symbol::named).collect();
        if phones.is_empty() {
            let error = Error::format(format!("`{word}` has no phones"));
            return Err(error.at(number).with_hint("put spaces or a tab after the word"));
        }
        entries.add(&[Symbol::named(headword(word))], &phones, weight);
    }
    Ok(entries.finish()?)
}

/// Drops the number of a further pronunciation, as in `read(2)`.
fn headword(word: &str) -> &str {
    match word.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((head, number)) if !head.is_empty() && number.parse::<u32>().is_ok() => head,
        _ => word,
    }
}
