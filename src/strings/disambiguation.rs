//! A lexicon that can be determinized (Mohri, Pereira and Riley, "Weighted finite-state transducers
//! in speech recognition").
//!
//! A string of phones may be several words, or the start of a longer one. Each such pronunciation
//! gets a last symbol `#1`, `#2` and so on, which tells it from the others. Then none is the
//! beginning of another, so any string of them can be cut in only one way. Sorting brings those that
//! need a symbol next to each other, in O(n log n).

use super::{Entries, Path, Side, StringMachine};
use crate::base::Result;
use crate::symbol::{Symbol, spell};
use crate::weight::Weight;

/// Returns the disambiguation symbol with some number.
fn mark(number: usize) -> Symbol {
    Symbol::named(&format!("#{number}"))
}

impl<W: Weight> StringMachine<W> {
    /// Makes the machine from phones to any number of words, of paths that each read a word and
    /// write its phones. It copies `#0` between words, which a grammar may use for backing off.
    pub fn lexicon(entries: &[Path<W>]) -> Result<Self> {
        let mut rows: Vec<(Vec<Symbol>, Vec<Symbol>, W)> = Vec::new();
        for entry in entries {
            rows.push((entry.side(Side::Output), entry.side(Side::Input), entry.weight.clone()));
        }
        rows.sort_by(|(phones, word, _), (other_phones, other_word, _)| {
            phones.cmp(other_phones).then_with(|| spell(word, true).cmp(&spell(other_word, true)))
        });

        let mut marked = Entries::with_capacity(0);
        let mut homophones = rows.chunk_by(|one, other| one.0 == other.0).peekable();
        while let Some(alike) = homophones.next() {
            let phones = &alike[0].0;
            let is_beginning = homophones.peek().is_some_and(|next| next[0].0.starts_with(phones));
            let needs_mark = alike.len() > 1 || is_beginning || phones.is_empty();
            for ((_, word, weight), number) in alike.iter().zip(1..) {
                let mut input = phones.clone();
                if needs_mark {
                    input.push(mark(number));
                }
                marked.add(&input, word, weight.clone());
            }
        }
        marked.add(&[mark(0)], &[mark(0)], W::one());
        Ok(Self::from(marked.finish()?).star())
    }
}
