//! Interpolated modified Kneser–Ney smoothing (Chen and Goodman, "An empirical study of smoothing
//! techniques for language modeling"), with the conventions of KenLM's `lmplz`.
//!
//! An n-gram of the full length, or one that starts a sentence, counts its occurrences. Any other
//! counts the distinct words that come before it. A count c is lowered by a discount D(c), which is
//! the same for all c ≥ 3, and what a history gives up in this way is spread as its shorter history
//! says:
//!
//! p(w | h) = (c(hw) − D(c(hw))) / c(h) + γ(h) p(w | h′), where γ(h) = Σ D(c(hw)) / c(h).
//!
//! Here c(h) is Σ c(hw). Below the empty history, all words are as likely, `</s>` and `<unk>`
//! included. A word that h does not list has only the second term, so γ(h) is its back-off weight.
//!
//! Counting takes one lookup for each word of the text and each length, and the rest one pass over
//! the n-grams.

use crate::base::{Error, Result, context};
use crate::strings::backoff::{Backoff, GramId, MOST_WORDS, Marks, ROOT, Trie};
use crate::symbol::Symbol;
use crate::weight::{Number, Weight};

/// Counts up to this one have a discount of their own.
const DISCOUNTS: usize = 3;

/// The n-grams of some sentences, with their counts.
pub struct Counts {
    trie: Trie,
    order: usize,
    counts: Vec<u64>,
    /// The n-grams that end at the latest word, by length from zero.
    endings: Vec<GramId>,
    sentences: usize,
}

impl Counts {
    /// Starts to count n-grams of up to `order` words.
    pub fn new(order: usize) -> Result<Self, Error> {
        if !(1..=MOST_WORDS).contains(&order) {
            let message =
                format!("the order of a model must be from 1 to {MOST_WORDS}, not {order}");
            return Err(Error::argument(message));
        }
        let mut trie = Trie::with_capacity(0);
        let Marks { begin, end, unknown } = trie.marks;
        for mark in [unknown, begin, end] {
            trie.insert(ROOT, mark, ROOT);
        }
        Ok(Self { counts: vec![0; trie.len()], trie, order, endings: Vec::new(), sentences: 0 })
    }

    /// Counts a sentence, which may have its marks `<s>` and `</s>` already.
    pub fn add(&mut self, sentence: &[Symbol]) -> Result<(), Error> {
        let Marks { begin, end, .. } = self.trie.marks;
        let words = sentence.strip_prefix(&[begin]).unwrap_or(sentence);
        let words = words.strip_suffix(&[end]).unwrap_or(words);
        self.sentences += 1;
        if let Some(mark) = words.iter().find(|&&word| word == begin || word == end) {
            let message = format!("sentence {} has `{mark}` in its middle", self.sentences);
            return Err(Error::argument(message).with_hint("give each sentence on its own"));
        }
        self.endings.clear();
        self.endings.extend([ROOT, self.trie.insert(ROOT, begin, ROOT)]);
        for &word in words.iter().chain([&end]) {
            self.add_word(word);
            self.trie.check_size()?;
        }
        Ok(())
    }

    /// Counts the n-grams that end with the next word.
    fn add_word(&mut self, word: Symbol) {
        self.endings.truncate(self.order);
        let mut shorter = ROOT;
        for ending in &mut self.endings {
            let gram = self.trie.insert(*ending, word, shorter);
            if gram.index() == self.counts.len() {
                self.counts.push(0);
                self.counts[shorter.index()] += 1;
            }
            *ending = shorter;
            shorter = gram;
        }
        // The longest either has the full length or starts the sentence.
        self.counts[shorter.index()] += 1;
        self.endings.push(shorter);
    }

    /// Returns the discount of each count from zero to three, for each length from zero.
    fn discounts(&self, is_exact: bool) -> Result<Vec<Vec<Number>>> {
        let mut tallies = vec![[0; DISCOUNTS + 2]; self.order + 1];
        for gram in self.trie.ids() {
            let of_length = &mut tallies[usize::from(self.trie[gram].length)];
            if let Some(tally) = of_length.get_mut(self.counts[gram.index()] as usize) {
                *tally += 1;
            }
        }
        let mut all = vec![Vec::new()];
        let mut unsettled = Vec::new();
        for (length, tally) in tallies.iter().enumerate().skip(1) {
            all.push(match estimated_discounts(tally, is_exact)? {
                Some(discounts) => discounts,
                None => {
                    unsettled.push(length.to_string());
                    let half =
                        |count| Number::whole(count, is_exact).divide(&Number::whole(2, is_exact));
                    (0..=DISCOUNTS as i64).map(half).collect::<Result<_>>()?
                }
            });
        }
        if !unsettled.is_empty() {
            context::note(format!(
                "the text does not settle the discounts for n = {}, so they are 0.5, 1 and 1.5",
                unsettled.join(", ")
            ));
        }
        Ok(all)
    }

    /// Returns the model of the sentences so far, in `real` or `exact real`.
    pub fn smooth<W: Weight>(self) -> Result<Backoff<W>, Error> {
        if self.sentences == 0 {
            return Err(Error::argument("there is no sentence to estimate a model from"));
        }
        let is_exact = W::SEMIRING.is_exact();
        let whole = |count: u64| W::from_number(&Number::whole(count as i64, is_exact));
        let mut discounts = Vec::new();
        for of_length in self.discounts(is_exact)? {
            discounts.push(of_length.iter().map(W::from_number).collect::<Result<Vec<_>>>()?);
        }
        let Self { trie, order, counts, .. } = self;
        let discount = |gram: GramId| {
            &discounts[usize::from(trie[gram].length)][DISCOUNTS.min(counts[gram.index()] as usize)]
        };

        let mut totals = vec![0; trie.len()];
        let mut back_weights = vec![W::zero(); trie.len()];
        for gram in trie.ids() {
            let history = trie[gram].history.index();
            totals[history] += counts[gram.index()];
            back_weights[history].add(discount(gram));
        }
        for (weight, &total) in back_weights.iter_mut().zip(&totals) {
            *weight = if total == 0 { W::one() } else { weight.divide(&whole(total)?) };
        }

        // The root holds the weight of each word below it. `<s>` is not among those.
        let minus_one = W::from_number(&Number::whole(-1, is_exact))?;
        let mut weights = Vec::with_capacity(trie.len());
        weights.push(W::one().divide(&whole(trie.of_length(1).count() as u64 - 1)?));
        for gram in trie.ids() {
            let history = trie[gram].history.index();
            let kept = whole(counts[gram.index()])?.plus(&minus_one.times(discount(gram)));
            let spread = back_weights[history].times(&weights[trie[gram].shorter.index()]);
            weights.push(kept.divide(&whole(totals[history])?).plus(&spread));
        }
        weights[ROOT.index()] = W::one();
        back_weights[ROOT.index()] = W::one();
        if let Some(begin) = trie.find(ROOT, trie.marks.begin) {
            weights[begin.index()] = W::one();
        }
        Ok(Backoff { trie: trie.into(), order, weights, back_weights })
    }
}

/// Returns D(c) = c − (c + 1) Y t(c + 1) / t(c), where t(c) n-grams have the count c, and
/// Y = t(1) / (t(1) + 2 t(2)). There are none if one would not be above zero.
fn estimated_discounts(
    tally: &[i64; DISCOUNTS + 2],
    is_exact: bool,
) -> Result<Option<Vec<Number>>> {
    if tally[1..=DISCOUNTS].contains(&0) {
        return Ok(None);
    }
    let whole = |count: i64| Number::whole(count, is_exact);
    let share = whole(tally[1]).divide(&whole(tally[1] + 2 * tally[2]))?;
    let mut discounts = vec![whole(0)];
    for count in 1..=DISCOUNTS {
        let ratio = whole((count as i64 + 1) * tally[count + 1]).divide(&whole(tally[count]))?;
        let discount = whole(count as i64).minus(&share.times(&ratio)?)?;
        if discount.is_negative() || discount.is_zero() {
            return Ok(None);
        }
        discounts.push(discount);
    }
    Ok(Some(discounts))
}
