//! Reading a model as its text arrives, since that text is as large as the model.

use std::f64::consts::LN_10;

use super::fields::{Field, Vocabulary, field_ends, stretches};
use crate::base::Error;
use crate::format::fields::not_a_number;
use crate::format::foreign;
use crate::strings::backoff::{BATCH, Backoff, Gram, GramId, MOST_WORDS, ROOT, Trie};
use crate::symbol::{Symbol, spell};
use crate::weight::{Weight, from_score};

/// A header that promises more n-grams than this gets no more room in advance.
const MOST_RESERVED: usize = 1 << 24;

/// Gives the next whole lines of a text, or nothing at its end.
type Source<'a> = &'a mut dyn FnMut() -> Result<Option<String>, Error>;

/// The logarithms on a line.
#[derive(Clone, Copy)]
struct Numbers {
    probability: f64,
    back_off: f64,
}

/// Where the numbers of the n-grams go.
trait Sink {
    /// Makes room for so many n-grams.
    fn reserve(&mut self, count: usize);
    /// Takes the numbers of an n-gram, or returns whether they are those that it has for it already.
    fn add(&mut self, gram: GramId, numbers: Numbers) -> Result<bool, Error>;
}

/// The weights of a model so far.
struct Weights<W> {
    weights: Vec<W>,
    back_weights: Vec<W>,
}

impl<W: Weight> Sink for Weights<W> {
    fn reserve(&mut self, count: usize) {
        self.weights.reserve(count);
        self.back_weights.reserve(count);
    }

    fn add(
        &mut self,
        gram: GramId,
        Numbers { probability, back_off }: Numbers,
    ) -> Result<bool, Error> {
        let weight = from_score::<W>(probability * LN_10)?;
        let back_weight = if back_off == 0.0 { W::one() } else { from_score(back_off * LN_10)? };
        if let Some(earlier) = self.weights.get(gram.index()) {
            let earlier_back = self.back_weights.get(gram.index()).map_or_else(W::one, W::clone);
            return Ok(*earlier == weight && earlier_back == back_weight);
        }
        self.weights.resize(gram.index(), W::zero());
        self.weights.push(weight);
        if back_off != 0.0 {
            self.back_weights.resize(gram.index(), W::one());
            self.back_weights.push(back_weight);
        }
        Ok(true)
    }
}

/// Reads a model.
pub fn read<W: Weight>(source: Source) -> Result<Backoff<W>, Error> {
    let mut sink = Weights { weights: vec![W::one()], back_weights: Vec::new() };
    let mut reader = Reader::default();
    reader.read(source, &mut sink)?;

    let Reader { mut trie, order, mut implied, .. } = reader;
    trie.settle();
    implied.sort_by_key(|&gram| trie.links()[gram.index()].length);
    let Weights { weights, back_weights } = sink;
    let mut model = Backoff { trie: trie.into(), order, weights, back_weights };
    for gram in implied {
        let Gram { history, word } = model.trie[gram];
        if history != ROOT
            && let Some((weight, _)) = model.step(model.trie.links()[history.index()].shorter, word)
        {
            let back_weight = model.back_weight(history).map_or_else(W::one, W::clone);
            model.weights[gram.index()] = back_weight.times(&weight);
        }
    }
    Ok(model)
}

/// A line of the current section whose n-gram is yet to be added.
struct Waiting {
    /// Its place in the file, from one.
    line: usize,
    numbers: Numbers,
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
    vocabulary: Vocabulary,
    /// The lines that wait to be looked up together.
    waiting: Vec<Waiting>,
    /// Their words, one line's after another's.
    words: Vec<Symbol>,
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
            vocabulary: Vocabulary::default(),
            waiting: Vec::new(),
            words: Vec::new(),
        }
    }
}

impl Reader {
    /// Reads the text up to `\end\`.
    fn read(&mut self, source: Source, sink: &mut dyn Sink) -> Result<(), Error> {
        let mut number = 0;
        let mut ends = Vec::new();
        while let Some(mut piece) = source()? {
            if !piece.ends_with('\n') {
                piece.push('\n');
            }
            let mut fields = Vec::new();
            for text in stretches(&piece) {
                let mut start = 0;
                for &end in field_ends(text, &mut ends) {
                    if end > start {
                        fields.push(Field::new(text, start..end));
                    }
                    start = end + 1;
                    if text.as_bytes()[end] != b'\n' {
                        continue;
                    }
                    number += 1;
                    if self.add_line(&fields, number, sink)? {
                        return Ok(());
                    }
                    fields.clear();
                }
            }
        }
        Err(Error::format(match self.preamble {
            Some(_) => "this is not an ARPA model: it has no line `\\data\\`",
            None => "this ARPA model is truncated: it has no line `\\end\\`",
        }))
    }

    /// Takes the fields of a line, and returns whether it is the last.
    #[inline]
    fn add_line(
        &mut self,
        fields: &[Field],
        number: usize,
        sink: &mut dyn Sink,
    ) -> Result<bool, Error> {
        let is_gram = self.order > 0 && fields.len() > 1;
        if !is_gram || self.waiting.len() == BATCH {
            self.add_waiting(sink)?;
        }
        let is_last = if is_gram {
            self.add_gram(fields, number).map(|()| false)
        } else {
            self.add_heading(&fields.iter().map(Field::text).collect::<Vec<_>>(), sink)
        };
        is_last.map_err(|error| error.at(number))
    }

    /// Takes a line that holds no n-gram, and returns whether it is the last.
    fn add_heading(&mut self, fields: &[&str], sink: &mut dyn Sink) -> Result<bool, Error> {
        match (&mut self.preamble, fields) {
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
                self.begin_section(sink)?
            }
            (None, _) if self.order == 0 => {
                let line = fields.join(" ");
                let count = line.strip_prefix("ngram").and_then(|rest| rest.split_once('='));
                let count = count.and_then(|(_, count)| count.trim().parse::<u32>().ok());
                let count = count
                    .ok_or_else(|| Error::format("expected `ngram N=COUNT`, or `\\1-grams:`"))?;
                self.promised = self.promised.saturating_add(count as usize);
            }
            (None, _) => return Err(no_gram()),
        }
        Ok(false)
    }

    fn begin_section(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        if self.order == 0 {
            let room = self.promised.min(MOST_RESERVED);
            self.trie = Trie::with_capacity(room);
            sink.reserve(room + 1);
        }
        if self.order == MOST_WORDS {
            return Err(Error::format(format!("an n-gram may have at most {MOST_WORDS} words")));
        }
        self.order += 1;
        Ok(())
    }

    /// Reads the n-gram on a line of the current section, and lets it wait.
    #[inline]
    fn add_gram(&mut self, fields: &[Field], line: usize) -> Result<(), Error> {
        let back_off = match fields.get(self.order + 1..) {
            Some([]) => 0.0,
            Some([field]) => logarithm(field.text())?,
            _ => return Err(no_gram()),
        };
        let numbers = Numbers { probability: logarithm(fields[0].text())?, back_off };
        self.waiting.push(Waiting { line, numbers });
        for field in &fields[1..=self.order] {
            self.words.push(self.vocabulary.symbol(field));
        }
        Ok(())
    }

    /// Adds the n-grams that wait, one word of all of them at a time.
    fn add_waiting(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        let order = self.order.max(1);
        let mut grams = Vec::with_capacity(self.waiting.len());
        let mut found = vec![ROOT; self.waiting.len()];
        for at in 0..self.order {
            let count = self.trie.len();
            grams.clear();
            let lines = found.iter().zip(self.words.chunks(order));
            grams.extend(lines.map(|(&history, words)| Gram { history, word: words[at] }));
            self.trie.insert_all(&grams, &mut found);
            if at + 1 < order {
                self.implied.extend((count..self.trie.len()).map(GramId::at));
            }
        }
        for ((own, words), gram) in self.waiting.iter().zip(self.words.chunks(order)).zip(found) {
            if !sink.add(gram, own.numbers).map_err(|error| error.at(own.line))? {
                let message =
                    format!("`{}` is listed twice, with other numbers", spell(words, true));
                return Err(Error::format(message).at(own.line));
            }
        }
        self.found += self.waiting.len();
        self.waiting.clear();
        self.words.clear();
        Ok(self.trie.check_size()?)
    }
}

fn no_gram() -> Error {
    Error::format(
        "expected the next section, or a probability, the words and perhaps a back-off weight",
    )
}

/// Reads a logarithm, which may be that of zero.
fn logarithm(text: &str) -> Result<f64, Error> {
    match text.parse::<f64>() {
        Ok(value) if value < f64::INFINITY => Ok(value),
        _ => Err(not_a_number(text)),
    }
}
