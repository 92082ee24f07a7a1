//! Reading a model as its text arrives, since that text is as large as the model.

use std::f64::consts::LN_10;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::Error;
use crate::format::{foreign, from_score};
use crate::strings::backoff::{Backoff, GramId, MOST_WORDS, ROOT, Trie};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Gives the next whole lines of a text, or nothing at its end.
type Source<'a> = &'a mut dyn FnMut() -> Result<Option<String>, Error>;

/// Takes the numbers of each n-gram, or returns whether they are those that it has for it already.
type Sink<'a> = &'a mut dyn FnMut(GramId, Numbers) -> Result<bool, Error>;

/// The logarithms on a line.
#[derive(Clone, Copy)]
struct Numbers {
    probability: f64,
    back_off: f64,
}

/// Reads a model.
pub fn read<W: Weight>(source: Source) -> Result<Backoff<W>, Error> {
    let mut weights = vec![W::one()];
    let mut back_weights = Vec::new();
    let mut reader = Reader::default();
    reader.read(source, &mut |gram, Numbers { probability, back_off }| {
        let weight = from_score::<W>(probability * LN_10)?;
        let back_weight = if back_off == 0.0 { W::one() } else { from_score(back_off * LN_10)? };
        if let Some(earlier) = weights.get(gram.index()) {
            let earlier_back = back_weights.get(gram.index()).map_or_else(W::one, W::clone);
            return Ok(*earlier == weight && earlier_back == back_weight);
        }
        weights.resize(gram.index(), W::zero());
        weights.push(weight);
        if back_off != 0.0 {
            back_weights.resize(gram.index(), W::one());
            back_weights.push(back_weight);
        }
        Ok(true)
    })?;

    let Reader { mut trie, order, mut implied, .. } = reader;
    trie.link();
    implied.sort_by_key(|&gram| trie[gram].length);
    let mut model = Backoff { trie: trie.into(), order, weights, back_weights };
    for gram in implied {
        let history = model.trie[gram].history;
        if history != ROOT
            && let Some((weight, _)) =
                model.step(model.trie[history].shorter, model.trie[gram].word)
        {
            let back_weight = model.back_weight(history).map_or_else(W::one, W::clone);
            model.weights[gram.index()] = back_weight.times(&weight);
        }
    }
    Ok(model)
}

/// The part of reading that does not depend on the semiring.
struct Reader {
    trie: Trie,
    /// The text before `\data\`, until that line has come.
    preamble: Option<String>,
    /// The length of the n-grams in the current section, which is zero in the header.
    order: usize,
    /// The number of n-grams that the header promises.
    promised: usize,
    /// The number of lines of n-grams so far.
    found: usize,
    /// The n-grams that are not listed, but that a listed one starts with. A pruned model may have
    /// some, and they get the weight that backing off gives them.
    implied: Vec<GramId>,
    /// The words so far. This spares each a look at the table that all threads share.
    words: FxHashMap<Box<str>, Symbol>,
    /// The n-grams that the latest one starts with, by length from one.
    latest: Vec<GramId>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            trie: Trie::with_capacity(0),
            preamble: Some(String::new()),
            order: 0,
            promised: 0,
            found: 0,
            implied: Vec::new(),
            words: FxHashMap::default(),
            latest: Vec::new(),
        }
    }
}

/// Cuts a line as KenLM does, for which any other white space is part of a word.
#[inline]
fn fields(line: &str) -> SmallVec<[&str; 8]> {
    let mut fields = SmallVec::new();
    let mut start = 0;
    for (at, &byte) in line.as_bytes().iter().enumerate() {
        if byte == b' ' || byte == b'\t' {
            if at > start {
                fields.push(&line[start..at]);
            }
            start = at + 1;
        }
    }
    if start < line.len() {
        fields.push(&line[start..]);
    }
    fields
}

impl Reader {
    /// Reads the text up to `\end\`.
    fn read(&mut self, source: Source, sink: Sink) -> Result<(), Error> {
        let mut number = 0;
        while let Some(piece) = source()? {
            for line in piece.lines() {
                number += 1;
                if self.add_line(line, sink).map_err(|error| error.at(number))? {
                    return Ok(());
                }
            }
        }
        Err(Error::format(match self.preamble {
            Some(_) => "this is not an ARPA model: it has no line `\\data\\`",
            None => "this ARPA model is truncated: it has no line `\\end\\`",
        }))
    }

    /// Takes a line, and returns whether it is the last.
    fn add_line(&mut self, line: &str, sink: Sink) -> Result<bool, Error> {
        match (&mut self.preamble, &fields(line)[..]) {
            (_, []) => {}
            (Some(preamble), ["\\data\\"]) => {
                foreign::check_irstlm(&format!("{preamble} \\data\\"))?;
                self.preamble = None;
            }
            (Some(preamble), [first, ..]) if preamble.is_empty() => preamble.push_str(first),
            (Some(_), _) => {}
            (None, ["\\end\\"]) if self.found == self.promised => return Ok(true),
            (None, ["\\end\\"]) => {
                let Self { promised, found, .. } = self;
                return Err(Error::format(format!(
                    "the header promises {promised} n-grams, but there are {found}"
                )));
            }
            (None, [title]) if *title == format!("\\{}-grams:", self.order + 1) => {
                self.begin_section()?
            }
            (None, _) if self.order == 0 => {
                let count = line.trim().strip_prefix("ngram").and_then(|rest| rest.split_once('='));
                let count = count.and_then(|(_, count)| count.trim().parse::<u32>().ok());
                let count = count
                    .ok_or_else(|| Error::format("expected `ngram N=COUNT`, or `\\1-grams:`"))?;
                self.promised = self.promised.saturating_add(count as usize);
            }
            (None, fields) => self.add_gram(fields, sink)?,
        }
        Ok(false)
    }

    fn begin_section(&mut self) -> Result<(), Error> {
        if self.order == 0 {
            self.trie = Trie::with_capacity(self.promised);
        }
        if self.order == MOST_WORDS {
            return Err(Error::format(format!("an n-gram may have at most {MOST_WORDS} words")));
        }
        self.order += 1;
        self.latest.resize(self.order, ROOT);
        Ok(())
    }

    #[inline]
    fn symbol(&mut self, name: &str) -> Symbol {
        if let Some(&symbol) = self.words.get(name) {
            return symbol;
        }
        *self.words.entry(name.into()).or_insert(Symbol::named(name))
    }

    /// Adds the n-gram on a line of the current section.
    fn add_gram(&mut self, fields: &[&str], sink: Sink) -> Result<(), Error> {
        if !(self.order + 1..=self.order + 2).contains(&fields.len()) {
            return Err(Error::format(
                "expected the next section, or a probability, the words and perhaps a back-off \
                 weight",
            ));
        }
        let numbers = Numbers {
            probability: logarithm(fields[0])?,
            back_off: fields.get(self.order + 1).map_or(Ok(0.0), |text| logarithm(text))?,
        };
        let names = &fields[1..=self.order];
        let mut gram = ROOT;
        for (at, name) in names.iter().enumerate() {
            let word = self.symbol(name);
            // In a sorted file, most lines start as the one before does.
            let latest = &self.trie[self.latest[at]];
            if latest.history != gram || latest.word != word {
                let count = self.trie.len();
                self.latest[at] = self.trie.insert(gram, word, ROOT);
                if self.trie.len() > count && at + 1 < self.order {
                    self.implied.push(self.latest[at]);
                }
            }
            gram = self.latest[at];
        }
        self.found += 1;
        self.trie.check_size()?;
        if sink(gram, numbers)? {
            return Ok(());
        }
        Err(Error::format(format!("`{}` is listed twice, with other numbers", names.join(" "))))
    }
}

/// Reads a logarithm, which may be that of zero.
fn logarithm(text: &str) -> Result<f64, Error> {
    match text.parse::<f64>() {
        Ok(value) if value < f64::INFINITY => Ok(value),
        _ => Err(Error::format(format!("`{text}` is not a number"))),
    }
}
