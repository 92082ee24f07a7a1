//! Back-off n-gram models in ARPA's format, with their exact probabilities.
//!
//! Backing off must happen only for words that a history does not list, which an ε-transition
//! cannot express, and listing every word in every state would be far too large. So the model is D
//! ∘ G ∘ D⁻¹, where D repeats each word once for each order. G tries one copy against each ever
//! shorter history, and passes over it by the class of the words not listed.

mod model;

use model::Model;
use rustc_hash::FxHashMap;

use super::from_score;
use crate::base::{Error, Numbering};
use crate::strings::{Builder, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// Reads the acceptor of sentences, without `<s>` and `</s>`. Words that the model lacks are its
/// `<unk>`, if it has one.
pub fn read<W: Weight>(text: &str) -> Result<StringMachine<W>, Error> {
    let model = Model::parse(text)?;
    let vocabulary = Vocabulary::new(&model);
    let repeat = StringMachine::from(repeater(&model, &vocabulary));
    Ok(repeat.compose(&grammar(&model, &vocabulary)?.into()).compose(&repeat.inverse()))
}

/// An n-gram, seen from its history.
struct Follower<'a> {
    /// This is its last word.
    word: Symbol,
    /// These are all its words.
    words: &'a [Symbol],
    /// This is the logarithm of the last word's probability.
    probability: f64,
}

/// The words that each history lists.
struct Vocabulary<'a> {
    /// Each history leads to the n-grams that continue it with a word of a sentence.
    followers: FxHashMap<&'a [Symbol], Vec<Follower<'a>>>,
    /// This is the model's word for all those that it lacks.
    unknown: Symbol,
    /// These are the symbols that this word stands for.
    unknowns: Class,
    /// This label matches them.
    unknown_label: Label,
    /// Whether each word is first passed on as it is, so that all its copies can be the model's own
    /// word for it. This costs a step, but spares each history that lists the unknown word a class
    /// as large as the vocabulary.
    is_carried: bool,
}

impl<'a> Vocabulary<'a> {
    /// Groups a model's n-grams by their histories.
    fn new(model: &'a Model) -> Self {
        let boundaries = ["<s>", "</s>"].map(Symbol::named);
        let mut unknown = Symbol::named("<unk>");
        if model.find(&[unknown]).is_none() {
            unknown = Symbol::named("<UNK>");
        }
        let mut followers: FxHashMap<&[Symbol], Vec<Follower>> = FxHashMap::default();
        let mut known = Vec::new();
        for (words, entry) in model.grams() {
            let Some((&word, history)) = words.split_last() else { continue };
            if boundaries.contains(&word) {
                continue;
            }
            followers.entry(history).or_default().push(Follower {
                word,
                words,
                probability: entry.probability,
            });
            if history.is_empty() && word != unknown {
                known.push(word);
            }
        }
        let unknowns = Class::any().difference(&Class::of_symbols(known));
        let unknown_label = Label::of_class(unknowns.clone()).unwrap_or(unknown.into());
        let is_carried =
            model.grams().any(|(words, _)| words.len() > 1 && words.last() == Some(&unknown));
        Self { followers, unknown, unknowns, unknown_label, is_carried }
    }

    /// Returns the n-grams that continue a history.
    fn listed(&self, history: &[Symbol]) -> &[Follower<'a>] {
        self.followers.get(history).map_or(&[], Vec::as_slice)
    }

    /// Returns the label for the symbols that a word of the model stands for.
    fn label(&self, word: Symbol) -> Label {
        if word == self.unknown { self.unknown_label } else { word.into() }
    }

    /// Returns the label for the copies of a word of the model.
    fn copy_label(&self, word: Symbol) -> Label {
        if self.is_carried { word.into() } else { self.label(word) }
    }

    /// Returns the label for the symbols that a history does not list, if there are any.
    fn unlisted(&self, history: &[Symbol]) -> Option<Label> {
        let listed = Class::of_symbols(self.listed(history).iter().map(|follower| follower.word));
        let mut rest = Class::any().difference(&listed);
        if listed.contains(self.unknown) && !self.is_carried {
            rest = rest.difference(&self.unknowns);
        }
        Label::of_class(rest)
    }
}

/// Builds D, which repeats each word once for each order.
fn repeater<W: Weight>(model: &Model, vocabulary: &Vocabulary) -> Transducer<W> {
    let start = StateId(0);
    let mut builder = Builder::with_states(1);
    builder.initial.push((start, W::one()));
    builder.add_final(start, W::one());
    for &Follower { word, .. } in vocabulary.listed(&[]) {
        let copied = builder.add_state();
        builder.add(start, Transition::new(vocabulary.label(word), Label::COPY, W::one(), copied));
        builder.add_path(
            copied,
            &[],
            &vec![word; model.order - 1 + usize::from(vocabulary.is_carried)],
            W::one(),
            start,
        );
    }
    builder.finish().contract(1)
}

/// Where G is among the copies of a word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    /// The word has been weighed, and the copies to pass over are its remaining ones.
    Weighed,
    /// The word has yet to be weighed, and the copies to pass over are those for longer histories.
    Searching,
}

/// A state of G.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State<'a> {
    /// The next word is tried after these.
    history: &'a [Symbol],
    /// So many copies are to be passed over first.
    skips: usize,
    /// This says whose copies those are.
    phase: Phase,
}

/// Builds G, which weighs the repeated words.
fn grammar<W: Weight>(model: &Model, vocabulary: &Vocabulary) -> Result<Transducer<W>, Error> {
    let weight = |logarithm: f64| from_score::<W>(logarithm * std::f64::consts::LN_10);
    let beginning = [Symbol::named("<s>")];
    let end = Symbol::named("</s>");
    let mut states = Numbering::<State>::default();
    let mut builder = Builder::with_states(0);
    let start = states.number(State {
        history: model.history(&beginning),
        skips: 0,
        phase: Phase::Weighed,
    });
    builder.initial.push((StateId(start), W::one()));
    while let Some(&State { history, skips, phase }) = states.keys().get(builder.finals.len()) {
        let source = builder.add_state();
        let mut add = |label, weight, next| {
            builder.add(
                source,
                Transition::new(label, Label::COPY, weight, StateId(states.number(next))),
            );
        };
        let copies_before =
            model.order.saturating_sub(history.len() + 1) + usize::from(vocabulary.is_carried);
        if skips > 0 {
            add(Label::ANY, W::one(), State { history, skips: skips - 1, phase });
        } else if phase == Phase::Weighed && copies_before > 0 {
            add(
                Label::ANY,
                W::one(),
                State { history, skips: copies_before - 1, phase: Phase::Searching },
            );
        } else {
            for follower in vocabulary.listed(history) {
                let next = State {
                    history: model.history(follower.words),
                    skips: history.len(),
                    phase: Phase::Weighed,
                };
                add(vocabulary.copy_label(follower.word), weight(follower.probability)?, next);
            }
            if let Some((entry, rest)) = model.find(history).zip(vocabulary.unlisted(history)) {
                let shorter = model.history(&history[1..]);
                let skips = history.len() - shorter.len() - 1;
                add(
                    rest,
                    weight(entry.back_off)?,
                    State { history: shorter, skips, phase: Phase::Searching },
                );
            }
        }
        if skips == 0 && phase == Phase::Weighed {
            let ending =
                model.find(&[end]).map_or(0.0, |_| model.probability(&[history, &[end]].concat()));
            builder.add_final(source, weight(ending)?);
        }
    }
    Ok(builder.finish().trim())
}
