//! Back-off n-gram models: estimating one, and what is done with one.

use crate::api::{Result, Text};
use crate::base::{Error, limits};
use crate::learn::kneser_ney::Counts;
use crate::machine::{Machine, Typed};
use crate::strings::StringMachine;
use crate::strings::backoff::Backoff;
use crate::symbol::{Label, Tokens};
use crate::weight::{ExactReal, Real, Semiring, Weight, with_weight};

/// Returns a model of probabilities as a machine in the semiring of `W`.
fn in_semiring<P: Weight, W: Weight>(model: &Backoff<P>, tokens: Tokens) -> Result<Machine> {
    let converted = model.map_weights(&|weight| {
        W::from_number(&P::SEMIRING.convert(weight.to_number(), W::SEMIRING)?)
    })?;
    Ok(Machine::new(StringMachine::from(converted).into(), Some(tokens)))
}

impl Machine {
    /// Estimates the interpolated modified Kneser–Ney model of some sentences, with n-grams of up
    /// to `order` symbols. It reads words if some sentence has them.
    ///
    /// ```
    /// use wfst::{Machine, Semiring, Text};
    ///
    /// let sentences = ["to be", "not to be"].map(Text::words);
    /// let model = Machine::ngrams(sentences, 2, Semiring::default())?;
    /// assert!((model.total()?.to_f64() - 1.0).abs() < 1e-9);
    /// assert_eq!(model.best(1)?[0].output().to_string(), "to be");
    /// # Ok::<(), wfst::Error>(())
    /// ```
    pub fn ngrams(
        sentences: impl IntoIterator<Item = Text>,
        order: usize,
        semiring: Semiring,
    ) -> Result<Self> {
        let mut counts = Counts::new(order)?;
        let mut has_words = false;
        for sentence in sentences {
            has_words = has_words || sentence.has_words();
            counts.add(&sentence.symbols)?;
        }
        Self::smoothed(counts, semiring, if has_words { Tokens::Words } else { Tokens::Chars })
    }

    fn smoothed(counts: Counts, semiring: Semiring, tokens: Tokens) -> Result<Self> {
        if semiring.is_exact() {
            let model = counts.smooth::<ExactReal>()?;
            return with_weight!(semiring, |W| in_semiring::<_, W>(&model, tokens));
        }
        let model = counts.smooth::<Real>()?;
        if semiring == Real::SEMIRING {
            return Ok(Self::new(StringMachine::from(model).into(), Some(tokens)));
        }
        with_weight!(semiring, |W| in_semiring::<_, W>(&model, tokens))
    }

    /// Returns the ordinary machine for a back-off model, in which backing off is a transition that
    /// reads `label` and writes nothing. The label is one symbol, or ε.
    pub fn with_back_transitions(&self, label: &Text) -> Result<Self> {
        let label = match *label.symbols {
            [] => Label::EPSILON,
            [symbol] => symbol.into(),
            _ => {
                let error = Error::argument(format!("{} is more than one symbol", label.quoted()));
                return Err(error.with_hint("a word such as '#0' goes in single quotes"));
            }
        };
        with_weight!(self.semiring(), |W| {
            let machine = self.string_machine::<W>("`backoff`")?;
            let Some(model) = machine.as_model() else {
                let error = Error::argument("this is no back-off model");
                return Err(error
                    .with_hint("`ngrams` estimates one, and `load` reads one from an .arpa file"));
            };
            Ok(self.result(model.with_back_transitions(label)?))
        })
    }

    /// Returns the lexicon of a dictionary from words to their pronunciations. It reads phones with
    /// disambiguation symbols, and writes any number of words.
    pub fn lexicon(&self) -> Result<Self> {
        let count = self.path_count("`lexicon`")?;
        limits::within(count, &limits::LIST_LENGTH, "entries in a dictionary")?;
        with_weight!(self.semiring(), |W| {
            let entries = self.built::<W>("`lexicon`")?.best_paths(count)?;
            Ok(self.result(Typed::String(StringMachine::lexicon(&entries)?)))
        })
    }

    /// Returns the string machine in which each path has the inverse of its weight.
    pub fn reciprocal(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            let machine = self.string_machine::<W>("`reciprocal`")?;
            Ok(self
                .result(Typed::String(machine.map_weights(&|weight| Ok(W::one().divide(weight)))?)))
        })
    }
}
