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

use crate::base::{Error, Result, context, limits};
use crate::strings::backoff::{BATCH, Backoff, Gram, GramId, MOST_WORDS, Marks, ROOT, Trie};
use crate::symbol::Symbol;
use crate::weight::{Number, Weight};

/// Counts up to this one have a discount of their own.
const DISCOUNTS: usize = 3;

/// What is known of one n-gram.
#[derive(Clone, Copy, Default)]
struct Entry {
    count: u32,
    /// All its words but the first.
    shorter: GramId,
}

/// A word of a sentence that waits to be counted.
struct Position {
    word: Symbol,
    /// The number of words before it, `<s>` included.
    before: usize,
    /// The longest n-gram so far that ends with it.
    gram: GramId,
}

/// The n-grams of some sentences, with their counts.
pub struct Counts {
    trie: Trie,
    order: usize,
    entries: Vec<Entry>,
    /// The sentences that wait to be counted together, with their marks.
    waiting: Vec<Position>,
    sentences: usize,
    words: usize,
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
            trie.insert(ROOT, mark);
        }
        let entries = vec![Entry::default(); trie.len()];
        Ok(Self { trie, order, entries, waiting: Vec::new(), sentences: 0, words: 0 })
    }

    /// Counts a sentence, which may have its marks `<s>` and `</s>` already.
    pub fn add(&mut self, sentence: &[Symbol]) -> Result<(), Error> {
        let Marks { begin, end, .. } = self.trie.marks;
        let words = self.trie.marks.stripped(sentence);
        self.sentences += 1;
        if let Some(mark) = words.iter().find(|&&word| word == begin || word == end) {
            let message = format!("sentence {} has `{mark}` in its middle", self.sentences);
            return Err(Error::argument(message).with_hint("give each sentence on its own"));
        }
        self.words += words.len() + 1;
        limits::within(self.words, u32::MAX as usize, "words in the text of a model")?;
        for (before, &word) in [begin].iter().chain(words).chain([&end]).enumerate() {
            self.waiting.push(Position { word, before, gram: ROOT });
        }
        if self.waiting.len() >= BATCH {
            self.count_waiting()?;
        }
        Ok(())
    }

    /// Counts the sentences that wait, one length of n-grams at a time, so that their lookups overlap.
    fn count_waiting(&mut self) -> Result<()> {
        let mut grams = Vec::with_capacity(self.waiting.len());
        let mut found = Vec::new();
        for length in 1..=self.order {
            let fits = |position: &Position| position.before + 1 >= length;
            grams.clear();
            let mut history = ROOT;
            for position in &self.waiting {
                if fits(position) {
                    grams.push(Gram { history, word: position.word });
                }
                history = position.gram;
            }
            self.trie.insert_all(&grams, &mut found);
            for (position, &gram) in self.waiting.iter_mut().filter(|own| fits(own)).zip(&found) {
                let shorter = std::mem::replace(&mut position.gram, gram);
                if gram.index() == self.entries.len() {
                    self.entries.push(Entry { count: 0, shorter });
                    self.entries[shorter.index()].count += 1;
                }
            }
            self.trie.check_size()?;
        }
        // The longest n-gram at a position either has the full length or starts the sentence.
        for position in self.waiting.drain(..).filter(|position| position.before > 0) {
            self.entries[position.gram.index()].count += 1;
        }
        Ok(())
    }

    /// Returns the discount of each count from zero to three, for each length from zero.
    fn discounts(&self, lengths: &[u8], is_exact: bool) -> Result<Vec<Vec<Number>>> {
        let mut tallies = vec![[0; DISCOUNTS + 2]; self.order + 1];
        for gram in self.trie.ids() {
            let of_length = &mut tallies[usize::from(lengths[gram.index()])];
            if let Some(tally) = of_length.get_mut(self.entries[gram.index()].count as usize) {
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
    pub fn smooth<W: Weight>(mut self) -> Result<Backoff<W>, Error> {
        if self.sentences == 0 {
            return Err(Error::argument("there is no sentence to estimate a model from"));
        }
        self.count_waiting()?;
        let lengths = self.trie.lengths();
        let is_exact = W::SEMIRING.is_exact();
        let whole = |count: u32| W::from_number(&Number::whole(count.into(), is_exact));
        let mut discounts = Vec::new();
        for of_length in self.discounts(&lengths, is_exact)? {
            discounts.push(of_length.iter().map(W::from_number).collect::<Result<Vec<_>>>()?);
        }
        let Self { trie, order, entries, .. } = self;
        let count = |gram: GramId| entries[gram.index()].count;
        let discount = |gram: GramId| {
            &discounts[usize::from(lengths[gram.index()])][DISCOUNTS.min(count(gram) as usize)]
        };

        let mut totals = vec![0; trie.len()];
        let mut back_weights = vec![W::zero(); trie.len()];
        for gram in trie.ids() {
            let history = trie[gram].history.index();
            totals[history] += count(gram);
            back_weights[history].add(discount(gram));
        }
        for (weight, &total) in back_weights.iter_mut().zip(&totals) {
            *weight = if total == 0 { W::one() } else { weight.divide(&whole(total)?) };
        }

        // The root holds the weight of each word below it. `<s>` is not among those.
        let minus_one = W::from_number(&Number::whole(-1, is_exact))?;
        let mut weights = Vec::with_capacity(trie.len());
        weights.push(W::one().divide(&whole(trie.unigrams().count() as u32 - 1)?));
        for gram in trie.ids() {
            let history = trie[gram].history.index();
            let kept = whole(count(gram))?.plus(&minus_one.times(discount(gram)));
            let spread =
                back_weights[history].times(&weights[entries[gram.index()].shorter.index()]);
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
