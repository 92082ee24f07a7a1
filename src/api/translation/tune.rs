//! The λs of a tree machine: reading them, setting them, and fitting them for BLEU.

use rustc_hash::FxHashSet;

use super::corpus::{Corpus, First, is_blank};
use super::score::words;
use crate::api::{Answer, DecodeOptions, Decoder, Goal, Item, Result, Text, Wanted};
use crate::base::{Error, Failure, context, listed};
use crate::learn::metrics::{BleuCounts, References};
use crate::learn::translation::mert::{List, Problem};
use crate::machine::{Machine, Typed};
use crate::trees::LogLinear;
use crate::weight::{Weight, with_weight};

/// The beam for a machine with a language model, unless another is given.
const BEAM: usize = 200;

/// So many sentences are translated before their lists are taken in.
const BATCH: usize = 256;

/// A reference looks like the source if the machine reads so many more percent of its words.
const SWAPPED_MARGIN: usize = 25;

/// How to tune.
#[derive(Clone, Debug)]
pub struct TuneOptions {
    /// The λs are changed at most so many times. The default is ten.
    pub iterations: usize,
    /// Each time, so many translations of each sentence are added to its list. The default is 100.
    pub count: usize,
    /// The seed of the random starts and directions.
    pub seed: u64,
    /// How to translate. With a language model, the default is a beam of 200.
    pub decoding: DecodeOptions,
}

impl Default for TuneOptions {
    fn default() -> Self {
        Self { iterations: 10, count: 100, seed: 0, decoding: DecodeOptions::default() }
    }
}

/// A feature of a machine.
struct Feature {
    name: String,
    lambda: f64,
    is_language_model: bool,
}

/// The translations of a text so far.
struct Pool {
    /// The references of each sentence.
    references: Vec<References>,
    /// The translations of each sentence.
    lists: Vec<List>,
    /// All translations in the lists.
    seen: FxHashSet<Seen>,
}

/// What tells one translation in the lists from another.
#[derive(PartialEq, Eq, Hash)]
struct Seen {
    /// The position of its sentence.
    sentence: usize,
    /// Its words.
    text: String,
    /// The bits of its features in single precision, which hides the order that they were summed in.
    features: Vec<u32>,
}

impl Pool {
    /// Adds the translations of a sentence, and returns how the best compares with the references.
    fn add(&mut self, sentence: usize, answer: &Answer) -> BleuCounts {
        let compare =
            |text: &str| self.references[sentence].compare(&words(&Text::words(text).into()));
        let list = &mut self.lists[sentence];
        for hypothesis in answer.hypotheses() {
            let features = hypothesis.features.iter().map(|&own| (own as f32).to_bits()).collect();
            if self.seen.insert(Seen { sentence, text: hypothesis.text.clone(), features }) {
                list.features.extend(&hypothesis.features);
                list.counts.push(compare(&hypothesis.text));
            }
        }
        compare(answer.best().unwrap_or_default())
    }

    /// Translates the sentences at some positions of a text, and returns the BLEU of the best results.
    fn translate(
        &mut self,
        decoder: &Decoder,
        sources: &Corpus,
        positions: &[usize],
        wanted: Wanted,
    ) -> Result<f64> {
        let is_first = self.seen.is_empty();
        let sources = &decoder.suited(sources.clone());
        let mut counts = BleuCounts::default();
        let mut rejections = Vec::new();
        for (batch, own) in positions.chunks(BATCH).enumerate() {
            let items: Vec<Item> = own.iter().map(|&at| sources.items()[at].clone()).collect();
            for ((sentence, &at), answer) in
                (batch * BATCH..).zip(own).zip(decoder.decode_items(&items, wanted))
            {
                let answer = answer.map_err(|error| sources.place(at, error))?;
                counts += self.add(sentence, &answer);
                if let Answer::Rejected(reason) = answer
                    && !is_blank(&sources.items()[at])
                {
                    rejections.push((at, reason));
                }
            }
        }
        if is_first && let Some((at, reason)) = rejections.first() {
            let message = match rejections.len() {
                1 => format!("no result: {reason}"),
                count => format!("no result: {reason}; {count} sentences have none"),
            };
            let error = sources.place(*at, Error::argument(message));
            if self.seen.is_empty() {
                return Err(error);
            }
            context::note(error);
        }
        Ok(counts.bleu())
    }
}

/// Warns if a machine reads far more of the words of a reference than of the source.
fn warn_if_swapped(decoder: &Decoder, sources: &Corpus, reference: &Corpus) {
    let [of_sources, of_reference] = [sources, reference].map(|text| {
        let all: Vec<_> = text.items().iter().flat_map(words).collect();
        let known = all.iter().filter(|&&word| decoder.knows(word)).count();
        100 * known / all.len().max(1)
    });
    if of_reference > of_sources + SWAPPED_MARGIN {
        context::warn(format!(
            "the source and the reference may be swapped: the machine reads {of_sources}% of the \
             words of the source, and {of_reference}% of those of the reference"
        ));
    }
}

impl Machine {
    fn log_linear<W: Weight>(&self) -> Result<LogLinear<W>> {
        match self.typed::<W>()? {
            Typed::Tree(machine) => Ok(LogLinear::of(machine)?),
            other => Err(Failure::WrongKind {
                operation: "a λ for each feature",
                operand: other.kind().into(),
            }
            .into()),
        }
    }

    fn own_features(&self) -> Result<Vec<Feature>> {
        with_weight!(self.semiring(), |W| {
            let model = self.log_linear::<W>()?;
            let feature = |(at, name): (usize, &String)| Feature {
                name: name.clone(),
                lambda: model.lambdas[at],
                is_language_model: model.is_language_model(at),
            };
            Ok(model.names.iter().enumerate().map(feature).collect())
        })
    }

    fn reweighed(&self, lambdas: &[f64]) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(Self::new(Typed::Tree(self.log_linear::<W>()?.with_lambdas(lambdas)?), self.tokens))
        })
    }

    /// Lists the name and the λ of each feature of a tree machine.
    pub fn lambdas(&self) -> Result<Vec<(String, f64)>> {
        Ok(self.own_features()?.into_iter().map(|own| (own.name, own.lambda)).collect())
    }

    /// Returns a tree machine with other λs for some of its features.
    pub fn with_lambdas(&self, changes: &[(String, f64)]) -> Result<Self> {
        let (names, mut lambdas): (Vec<String>, Vec<f64>) = self.lambdas()?.into_iter().unzip();
        for (name, lambda) in changes {
            let Some(at) = names.iter().position(|own| own == name) else {
                let error = Error::argument(format!("this machine has no feature `{name}`"));
                return Err(error.with_hint(format!("it has {}", listed(&names))));
            };
            if !lambda.is_finite() {
                return Err(Error::argument(format!("the λ of `{name}` must be finite")));
            }
            lambdas[at] = *lambda;
        }
        self.reweighed(&lambdas)
    }

    /// Returns a translator with the λs that gave the best BLEU on a text, of all that were tried.
    ///
    /// `report` gets the number of each iteration from zero, and the BLEU of its translations.
    pub fn tune(
        &self,
        sources: &Corpus,
        references: &[Corpus],
        options: &TuneOptions,
        mut report: impl FnMut(usize, f64) -> Result<()>,
    ) -> Result<Self> {
        if references.is_empty() {
            return Err(Error::argument("tuning needs a reference"));
        }
        let features = self.own_features()?;
        let is_bounded: Vec<bool> = features.iter().map(|own| own.is_language_model).collect();
        let mut lambdas: Vec<f64> = features.iter().map(|own| own.lambda).collect();
        let beam = options.decoding.beam.or(is_bounded.contains(&true).then_some(BEAM));
        let decoding = DecodeOptions {
            goal: Goal::Translate,
            features: true,
            beam,
            ..options.decoding.clone()
        };
        let wanted = Wanted { count: options.count, distinct: true };
        wanted.check()?;

        let texts: Vec<&Corpus> = [sources].into_iter().chain(references).collect();
        let positions = Corpus::in_step(&texts, First::Sources)?;
        let references_of = |at: usize| {
            let own = references
                .iter()
                .zip(&positions[1..])
                .map(|(text, own)| words(&text.items()[own[at]]));
            References::new(&own.collect::<Vec<_>>())
        };
        let mut pool = Pool {
            references: (0..positions[0].len()).map(references_of).collect(),
            lists: positions[0].iter().map(|_| List::default()).collect(),
            seen: FxHashSet::default(),
        };

        let mut best_bleu = f64::NEG_INFINITY;
        let mut best_lambdas = lambdas.clone();
        for iteration in 0..=options.iterations {
            let machine = if iteration == 0 { self.clone() } else { self.reweighed(&lambdas)? };
            let decoder = Decoder::new(&machine, &decoding)?;
            if iteration == 0 {
                warn_if_swapped(&decoder, sources, &references[0]);
            }
            let known = pool.seen.len();
            let bleu = pool.translate(&decoder, sources, &positions[0], wanted)?;
            report(iteration, bleu)?;
            if bleu > best_bleu {
                best_bleu = bleu;
                best_lambdas.clone_from(&lambdas);
            }
            let has_settled = iteration > 1 && pool.seen.len() == known;
            if iteration == options.iterations || has_settled {
                break;
            }
            let seed = options.seed.wrapping_mul(1_000).wrapping_add(iteration as u64);
            lambdas =
                Problem { lists: &pool.lists, is_bounded: &is_bounded }.solve(&lambdas, seed)?;
        }
        self.reweighed(&best_lambdas)
    }
}
