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
    for (number, line) in entry_lines(&text) {
        check_line(line).map_err(|error| error.at(number))?;
    }
    let is_weight = if has_whole_probabilities(&text) { is_number } else { is_fraction };

    let mut entries = Entries::with_capacity(text.len() / 3);
    let mut has_silences = false;
    for (number, line) in entry_lines(&text) {
        let mut rest = fields(line).peekable();
        let Some(word) = rest.next() else { continue };
        let weight = match rest.next_if(|field| is_weight(field)) {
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

/// Lists the lines that are neither blank nor a comment, with their numbers.
fn entry_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    filled_lines(text).filter(|(_, line)| !line.starts_with(";;;") && fields(line).next().is_some())
}

/// Lists the fields of a line up to its comment.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    split_words(line).take_while(|&field| field != "#")
}

/// Tells whether a whole number after a word is its probability. It may also be its first phone.
fn has_whole_probabilities(text: &str) -> bool {
    let after_words = || entry_lines(text).map(|(_, line)| fields(line).skip(1));
    let is_whole = |field: &str| is_number(field) && !is_fraction(field);
    let fill_a_column = after_words().all(|mut rest| rest.next().is_some_and(is_number));
    if fill_a_column && !after_words().flatten().all(is_whole) {
        return true;
    }
    // Where only some lines have a probability, a 1 is one too unless phones are numbers.
    after_words().any(|mut rest| rest.next().is_some_and(is_fraction))
        && !after_words().any(|rest| rest.skip(1).any(is_whole))
}

/// Refuses a line in which a part of the word, or of its probability, would be taken for a phone.
fn check_line(line: &str) -> Result<(), Error> {
    let Some(second) = fields(line).nth(1) else {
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
