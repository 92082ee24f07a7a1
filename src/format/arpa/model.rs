//! The n-grams of an ARPA file, and the probabilities that they give.

use smallvec::SmallVec;

use crate::base::{Error, Numbering};
use crate::format::foreign;
use crate::symbol::Symbol;

/// The words of one n-gram.
type Words = SmallVec<[Symbol; 4]>;

/// KenLM cuts a line only at these, so any other white space is part of a word.
const SPACES: [char; 2] = [' ', '\t'];

/// The numbers of one n-gram, as logarithms to base ten.
#[derive(Clone, Copy, PartialEq)]
pub struct Entry {
    /// This is the probability of the last word after the others.
    pub probability: f64,
    /// This is the weight of backing off from all the words.
    pub back_off: f64,
}

/// A back-off model.
#[derive(Default)]
pub struct Model {
    /// These are the n-grams of all orders, with their words exactly as written.
    grams: Numbering<Words>,
    /// Each n-gram has its numbers at its own position.
    entries: Vec<Entry>,
    /// The longest n-grams have so many words.
    pub order: usize,
}

impl Model {
    /// Reads the text from `\data\` to `\end\`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        foreign::check_irstlm(text)?;
        let mut lines = (1..)
            .zip(text.lines().map(|line| line.trim_matches(SPACES)))
            .skip_while(|(_, line)| *line != "\\data\\")
            .filter(|(_, line)| !line.is_empty());
        lines
            .next()
            .ok_or_else(|| Error::format("this is not an ARPA model: it has no line `\\data\\`"))?;
        let mut model = Self::default();
        let mut promised = 0_u64;
        let mut found = 0_u64;
        for (number, line) in lines {
            let fault = |message: &str| Error::format(message).at(number);
            if line == "\\end\\" {
                if found != promised {
                    return Err(fault(&format!(
                        "the header promises {promised} n-grams, but there are {found}"
                    )));
                }
                return Ok(model);
            }
            let section = line.strip_prefix('\\').and_then(|rest| rest.strip_suffix("-grams:"));
            if section.is_some_and(|order| order.parse() == Ok(model.order + 1)) {
                model.order += 1;
            } else if model.order == 0 {
                let count = line.strip_prefix("ngram").and_then(|rest| rest.split_once('='));
                let count = count.and_then(|(_, count)| count.trim().parse::<u32>().ok());
                promised += u64::from(
                    count.ok_or_else(|| fault("expected `ngram N=COUNT`, or `\\1-grams:`"))?,
                );
            } else {
                model.add_line(line).map_err(|error| error.at(number))?;
                found += 1;
            }
        }
        Err(Error::format("this ARPA model is truncated: it has no line `\\end\\`"))
    }

    /// Adds the n-gram on a line of the current section.
    fn add_line(&mut self, line: &str) -> Result<(), Error> {
        let fields: SmallVec<[&str; 8]> =
            line.split(SPACES).filter(|field| !field.is_empty()).collect();
        if !(self.order + 1..=self.order + 2).contains(&fields.len()) {
            return Err(Error::format(
                "expected the next section, or a probability, the words and perhaps a back-off \
                 weight",
            ));
        }
        let names = &fields[1..=self.order];
        let words: Words = names.iter().map(|name| Symbol::named(name)).collect();
        let entry = Entry {
            probability: logarithm(fields[0])?,
            back_off: fields.get(self.order + 1).map_or(Ok(0.0), |text| logarithm(text))?,
        };
        // A pruned model may lack an n-gram that a longer one starts with, which is added as
        // backing off gives it.
        for length in 1..words.len() {
            if self.find(&words[..length]).is_none() {
                self.entries
                    .push(Entry { probability: self.probability(&words[..length]), back_off: 0.0 });
                self.grams.number(words[..length].into());
            }
        }
        let position = self.grams.number(words) as usize;
        match self.entries.get(position) {
            None => self.entries.push(entry),
            Some(earlier) if *earlier == entry => {}
            Some(_) => {
                return Err(Error::format(format!(
                    "`{}` is listed twice, with other numbers",
                    names.join(" ")
                )));
            }
        }
        Ok(())
    }

    /// Returns each n-gram with its numbers.
    pub fn grams(&self) -> impl Iterator<Item = (&[Symbol], Entry)> {
        self.grams.keys().iter().map(|words| &words[..]).zip(self.entries.iter().copied())
    }

    /// Returns the numbers of an n-gram, if it is listed.
    pub fn find(&self, words: &[Symbol]) -> Option<Entry> {
        self.grams.find(words).map(|position| self.entries[position as usize])
    }

    /// Returns the logarithm of the probability of the last word after the others, backing off as
    /// needed.
    pub fn probability(&self, words: &[Symbol]) -> f64 {
        if let Some(entry) = self.find(words) {
            return entry.probability;
        }
        if words.len() <= 1 {
            return f64::NEG_INFINITY;
        }
        let back_off = self.find(&words[..words.len() - 1]).map_or(0.0, |history| history.back_off);
        back_off + self.probability(&words[1..])
    }

    /// Returns the longest ending of the words that is a history.
    pub fn history<'a>(&self, words: &'a [Symbol]) -> &'a [Symbol] {
        (0..words.len())
            .map(|start| &words[start..])
            .find(|ending| ending.len() < self.order && self.find(ending).is_some())
            .unwrap_or_default()
    }
}

/// Reads a logarithm, which may be that of zero.
fn logarithm(text: &str) -> Result<f64, Error> {
    match text.parse::<f64>() {
        Ok(value) if value < f64::INFINITY => Ok(value),
        _ => Err(Error::format(format!("`{text}` is not a number"))),
    }
}
