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
    let entry_lines = || filled_lines(&text).filter(|(_, line)| !line.starts_with(";;;"));
    let rows = || {
        entry_lines().filter_map(|(number, line)| {
            let mut fields = split_words(line).take_while(|&field| field != "#");
            Some((number, fields.next()?, fields.peekable()))
        })
    };
    // A phone may be a whole number, so a probability of 1 shows only in its column.
    let has_column = rows().all(|(_, _, mut rest)| rest.next().is_some_and(is_number))
        && rows().any(|(_, _, mut rest)| rest.any(|field| !is_number(field) || is_fraction(field)));
    // Where only some lines have a probability, a 1 is one too unless phones are numbers.
    let is_mixed = rows().any(|(_, _, mut rest)| rest.next().is_some_and(is_fraction))
        && rows().all(|(_, _, rest)| rest.skip(1).all(|own| is_fraction(own) || !is_number(own)));
    for (number, line) in entry_lines() {
        check_line(line).map_err(|error| error.at(number))?;
    }

    let mut entries = Entries::with_capacity(text.len() / 3);
    let mut has_silences = false;
    for (number, word, mut rest) in rows() {
        let is_weight =
            |field: &&str| has_column || is_fraction(field) || (is_mixed && is_number(field));
        let weight = match rest.next_if(is_weight) {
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

/// Refuses a line in which a part of the word, or of its probability, would be taken for a phone.
fn check_line(line: &str) -> Result<(), Error> {
    let Some(second) = split_words(line).take_while(|&field| field != "#").nth(1) else {
        return Ok(());
    };
    if second.contains(',') && is_number(&second.replace(',', ".")) {
        return Err(Error::format(format!("`{second}` has a decimal comma"))
            .with_hint("write a probability with a point"));
    }
    if let Some((before, after)) = line.trim().split_once('\t')
        && split_words(before).count() > 1
        && !is_number(second)
        && !before.contains(" #")
        && !after.trim_start().starts_with('#')
    {
        return Err(Error::format(format!("the word `{}` has a space", before.trim()))
            .with_hint("join its parts with _, since spaces part the words of a text"));
    }
    Ok(())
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
