//! Writing a model, with seven decimal places, which is about what other tools keep.

use std::f64::consts::LN_10;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::base::{Error, Groups, limits};
use crate::format::Sink;
use crate::strings::backoff::{Backoff, GramId, ROOT, Trie};
use crate::weight::Weight;

/// The text is handed on once it has so many bytes.
const BYTES_AT_ONCE: usize = 1 << 18;

/// Writes the text of a model, a part at a time.
pub fn write<W: Weight>(model: &Backoff<W>, sink: Sink) -> Result<(), Error> {
    if model.is_signed() {
        return Err(Error::format("an ARPA file holds logarithms, so no weight may be negative"));
    }
    let weight = |gram: GramId| model.weights[gram.index()].score();
    let back_weight = |gram: GramId| model.back_weights.get(gram.index()).map_or(0.0, W::score);
    lay_out(&model.trie, model.order, &weight, &back_weight, sink)
}

/// Gives the natural logarithm of a weight of each n-gram.
type Scores<'a> = &'a dyn Fn(GramId) -> f64;

fn lay_out(
    trie: &Trie,
    order: usize,
    weight: Scores,
    back_weight: Scores,
    sink: Sink,
) -> Result<(), Error> {
    let mut text = String::new();
    let lengths = trie.lengths();
    let by_length =
        Groups::collect(order + 1, trie.ids().map(|id| (usize::from(lengths[id.index()]), id)));
    text += "\\data\\\n";
    for length in 1..=order {
        let _ = writeln!(text, "ngram {length}={}", by_length[length].len());
    }
    let mut names = FxHashMap::default();
    for gram in trie.unigrams() {
        let name = trie[gram].word.name();
        if name.contains([' ', '\t', '\n', '\r']) {
            let error = Error::format(format!("an ARPA file cannot hold the symbol {name:?}"));
            return Err(
                error.with_hint("for a model of words write `tokens words`, or save it as .wfm")
            );
        }
        names.insert(trie[gram].word, name);
    }

    let mut words = Vec::new();
    for length in 1..=order {
        let _ = write!(text, "\n\\{length}-grams:\n");
        for &gram in &by_length[length] {
            if text.len() >= BYTES_AT_ONCE {
                limits::proceed()?;
                sink(text.as_bytes())?;
                text.clear();
            }
            push_logarithm(&mut text, weight(gram));
            let mut rest = gram;
            while rest != ROOT {
                words.push(trie[rest].word);
                rest = trie[rest].history;
            }
            let mut separator = '\t';
            while let Some(word) = words.pop() {
                text.push(std::mem::replace(&mut separator, ' '));
                text.push_str(names.entry(word).or_insert_with(|| word.name()));
            }
            if length < order {
                text.push('\t');
                push_logarithm(&mut text, back_weight(gram));
            }
            text.push('\n');
        }
    }
    text += "\n\\end\\\n";
    sink(text.as_bytes())
}

/// Adds a natural logarithm as one to base ten.
fn push_logarithm(text: &mut String, score: f64) {
    const UNIT: u64 = 10_000_000;
    let logarithm = score / LN_10;
    if logarithm.abs() > 1e9 {
        let _ = write!(text, "{logarithm:e}");
        return;
    }
    // Whole numbers are written several times faster than floating ones.
    let units = (logarithm.abs() * UNIT as f64 + 0.5) as u64;
    if logarithm < 0.0 && units > 0 {
        text.push('-');
    }
    text.push_str(itoa::Buffer::new().format(units / UNIT));
    if !units.is_multiple_of(UNIT) {
        text.push('.');
        // The leading one keeps the zeros after the point.
        text.push_str(&itoa::Buffer::new().format(UNIT + units % UNIT)[1..]);
    }
}
