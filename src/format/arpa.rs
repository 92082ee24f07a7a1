//! Back-off n-gram models in ARPA's format, with their exact probabilities.
//!
//! Backing off must happen only for words that a history does not list, which an ε-transition cannot express, and listing
//! every word in every state would be far too large. So the model is D ∘ G ∘ D⁻¹, where D repeats each word once for each
//! order. G tries one copy against each ever shorter history, and passes over it by the class of the words not listed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Fault, from_score};
use crate::base::Numbering;
use crate::strings::{Builder, StateId, StringMachine, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

type Words = SmallVec<[Symbol; 4]>;

/// Logarithms to base ten: of the last word's probability, and of the weight of backing off from all the words.
#[derive(Clone, Copy)]
struct Entry {
    probability: f64,
    back_off: f64,
}

#[derive(Default)]
struct Model {
    grams: Numbering<Words>,
    entries: Vec<Entry>,
    order: usize,
}

impl Model {
    fn parse(text: &str) -> Result<Self, Fault> {
        let mut lines = (1..)
            .zip(text.lines().map(str::trim_ascii))
            .skip_while(|(_, line)| *line != "\\data\\")
            .filter(|(_, line)| !line.is_empty());
        lines.next().ok_or_else(|| Fault::new("this is not an ARPA model: it has no line `\\data\\`"))?;
        let (mut model, mut promised, mut found) = (Self::default(), 0, 0);
        for (number, line) in lines {
            let fault = |message: &str| Fault::new(message).at(number);
            let logarithm = |text: &str| {
                text.parse()
                    .ok()
                    .filter(|value: &f64| *value < f64::INFINITY)
                    .ok_or_else(|| fault(&format!("`{text}` is not a number")))
            };
            let fields: SmallVec<[&str; 8]> = line.split_ascii_whitespace().collect();
            match (
                line.strip_prefix("ngram ").and_then(|rest| rest.split_once('=')),
                line.strip_prefix('\\').and_then(|rest| rest.strip_suffix("-grams:")),
            ) {
                _ if line == "\\end\\" && found == promised => return Ok(model),
                _ if line == "\\end\\" => {
                    return Err(fault(&format!("the header promises {promised} n-grams, but there are {found}")));
                }
                (Some((_, count)), _) if model.order == 0 => {
                    promised += count.trim().parse::<u32>().map_err(|_| fault("expected `ngram N=COUNT`"))? as usize
                }
                (_, Some(order)) if order.parse() == Ok(model.order + 1) => model.order += 1,
                _ if model.order > 0 && (model.order + 1..=model.order + 2).contains(&fields.len()) => {
                    let entry = Entry {
                        probability: logarithm(fields[0])?,
                        back_off: fields.get(model.order + 1).map_or(Ok(0.0), |text| logarithm(text))?,
                    };
                    model.insert(fields[1..=model.order].iter().map(|word| Symbol::named(word)).collect(), entry);
                    found += 1;
                }
                _ => {
                    return Err(fault(
                        "expected the next section, or a probability, the words and perhaps a back-off weight",
                    ));
                }
            }
        }
        Err(Fault::new("this ARPA model is truncated: it has no line `\\end\\`"))
    }

    /// A pruned model may lack an n-gram that a longer one starts with, which is then added as backing off gives it.
    fn insert(&mut self, words: Words, entry: Entry) {
        for length in 1..words.len() {
            if self.find(&words[..length]).is_none() {
                self.entries.push(Entry { probability: self.probability(&words[..length]), back_off: 0.0 });
                self.grams.number(words[..length].into());
            }
        }
        let at = self.grams.number(words) as usize;
        self.entries.resize(self.grams.len(), entry);
        self.entries[at] = entry;
    }

    fn find(&self, words: &[Symbol]) -> Option<Entry> {
        self.grams.find(words).map(|at| self.entries[at as usize])
    }

    fn probability(&self, words: &[Symbol]) -> f64 {
        match (self.find(words), words) {
            (Some(entry), _) => entry.probability,
            (None, [] | [_]) => f64::NEG_INFINITY,
            (None, [_, shorter @ ..]) => {
                self.find(&words[..words.len() - 1]).map_or(0.0, |history| history.back_off) + self.probability(shorter)
            }
        }
    }

    /// The longest ending of the words that is a history.
    fn history<'a>(&self, words: &'a [Symbol]) -> &'a [Symbol] {
        (0..words.len())
            .map(|start| &words[start..])
            .find(|ending| ending.len() < self.order && self.find(ending).is_some())
            .unwrap_or_default()
    }
}

/// The acceptor of sentences, without `<s>` and `</s>`. Words that the model lacks are its `<unk>`, if it has one.
pub fn read<W: Weight>(text: &str) -> Result<StringMachine<W>, Fault> {
    let (model, [first, last, unknown, upper]) =
        (Model::parse(text)?, ["<s>", "</s>", "<unk>", "<UNK>"].map(Symbol::named));
    let unknown = if model.find(&[unknown]).is_none() { upper } else { unknown };
    let mut followers: FxHashMap<&[Symbol], Vec<(&[Symbol], f64)>> = FxHashMap::default();
    for (words, entry) in model
        .grams
        .keys()
        .iter()
        .zip(&model.entries)
        .filter(|(words, _)| ![first, last].contains(&words[words.len() - 1]))
    {
        followers.entry(&words[..words.len() - 1]).or_default().push((words, entry.probability));
    }
    let listed = |history: &[Symbol]| {
        followers
            .get(history)
            .into_iter()
            .flatten()
            .map(|&(words, probability)| (words[words.len() - 1], words, probability))
    };
    let unknowns =
        Class::any().difference(&Class::of_symbols(listed(&[]).map(|(word, ..)| word).filter(|&word| word != unknown)));
    let unknown_label = Label::of_class(unknowns.clone());
    let label = |word: Symbol| unknown_label.filter(|_| word == unknown).unwrap_or(word.into());
    let weight = |logarithm: f64| from_score::<W>(logarithm * std::f64::consts::LN_10);

    let mut repeat = Builder::with_states(1);
    repeat.initial.push((StateId(0), W::one()));
    repeat.add_final(StateId(0), W::one());
    for (word, ..) in listed(&[]) {
        let copied = repeat.add_state();
        repeat.add(StateId(0), Transition::new(label(word), Label::COPY, W::one(), copied));
        repeat.add_path(copied, &[], &vec![word; model.order - 1], W::one(), StateId(0));
    }

    // A history, the copies to pass over before it applies, and whether a word has just been finished.
    let (mut states, mut grammar) = (Numbering::<(&[Symbol], usize, bool)>::default(), Builder::with_states(0));
    let (start, between) = ([first], |history: &[Symbol]| model.order.saturating_sub(history.len() + 1));
    grammar.initial.push((StateId(states.number((model.history(&start), 0, true))), W::one()));
    while let Some(&(history, skips, finishes)) = states.keys().get(grammar.finals.len()) {
        let source = grammar.add_state();
        let mut add = |label, weight, next| {
            grammar.add(source, Transition::new(label, Label::COPY, weight, StateId(states.number(next))))
        };
        match (skips, finishes) {
            (1.., _) => add(Label::ANY, W::one(), (history, skips - 1, finishes)),
            (0, true) if between(history) > 0 => add(Label::ANY, W::one(), (history, between(history) - 1, false)),
            (0, _) => {
                for (word, words, probability) in listed(history) {
                    add(label(word), weight(probability)?, (model.history(words), history.len(), true));
                }
                let mut rest = Class::any().difference(&Class::of_symbols(listed(history).map(|(word, ..)| word)));
                rest = if rest.contains(unknown) { rest } else { rest.difference(&unknowns) };
                if let Some((entry, rest)) = model.find(history).zip(Label::of_class(rest)) {
                    let shorter = model.history(&history[1..]);
                    add(rest, weight(entry.back_off)?, (shorter, history.len() - shorter.len() - 1, false));
                }
            }
        }
        if skips == 0 && finishes {
            let ending = model.find(&[last]).map_or(0.0, |_| model.probability(&[history, &[last]].concat()));
            grammar.add_final(source, weight(ending)?);
        }
    }
    let repeat = StringMachine::from(repeat.finish().contract(1));
    Ok(repeat.compose(&grammar.finish().trim().into()).compose(&repeat.inverse()))
}
