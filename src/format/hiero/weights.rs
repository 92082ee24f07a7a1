//! The feature weights of cdec and Joshua, and the features that those decoders compute themselves.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::uncommented_lines;
use crate::base::{self, Error, Groups, Numbering};
use crate::format::fields::not_a_number;
use crate::learn::translation::{RULE_FEATURES, STARTING_LAMBDAS};
use crate::symbol::Symbol;
use crate::trees::{FeatureValue, Features, Node, Rule};

/// Both decoders count each word as this much, in a word penalty.
const WORD: f64 = -std::f64::consts::LOG10_E;
/// Joshua gives a copied word this value of `OOVPenalty`.
const JOSHUA_COPY: f64 = -100.0;
/// Joshua's weights call the glue grammar this.
const JOSHUA_GLUE: &str = "glue";

/// Where a rule comes from, which decides what features it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The rule translates a phrase.
    Phrase,
    /// The rule joins translated phrases into a sentence.
    Glue,
    /// The rule copies one word.
    PassThrough,
}

/// What a decoder can see of a rule, apart from its written features.
#[derive(Clone, Copy)]
pub struct Shape {
    /// This is what the rule is for.
    pub role: Role,
    /// The rule also has this many sentence marks on each side, which count as words but are not in
    /// its terms.
    pub marks: usize,
}

/// A feature that a decoder computes.
#[derive(Clone, Copy)]
enum Computed {
    /// It counts the words of the target.
    Words,
    /// It counts the words of the source.
    SourceWords,
    /// It counts the rules that translate a phrase.
    Phrases,
    /// It counts the rules with so many links.
    Arity(usize),
    /// It has this value for each word that is copied.
    Copying(f64),
}

impl Computed {
    /// Returns the feature that cdec or Joshua has under a name.
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "WordPenalty" => Self::Words,
            "SourceWordPenalty" => Self::SourceWords,
            "PhrasePenalty" => Self::Phrases,
            "PassThrough" => Self::Copying(1.0),
            "OOVPenalty" => Self::Copying(JOSHUA_COPY),
            _ => Self::Arity(name.strip_prefix("Arity_")?.parse().ok()?),
        })
    }

    /// Returns its value for a rule.
    fn value<W>(self, rule: &Rule<W>, shape: Shape) -> f64 {
        match self {
            Self::Words => WORD * (word_count(&rule.target) + shape.marks) as f64,
            Self::SourceWords => WORD * (word_count(&rule.source) + shape.marks) as f64,
            Self::Phrases => f64::from(shape.role == Role::Phrase),
            Self::Arity(links) => f64::from(rule.links.len() == links),
            Self::Copying(value) => value * f64::from(shape.role == Role::PassThrough),
        }
    }
}

/// A weight, as its file gives it.
struct Entry {
    /// This multiplies the feature's value.
    weight: f64,
    /// It stands on this line.
    line: usize,
}

/// The weights of one file, and a record of the features that rules have had.
pub struct FeatureWeights {
    /// The weights are found by the feature's name.
    entries: FxHashMap<String, Entry>,
    /// In Joshua's weights, this is the name of the grammar that is not the glue: `pt` in
    /// `tm_pt_0`.
    joshua_owner: Option<String>,
    /// These features were written on some rule.
    written: Numbering<String>,
}

/// Reads the value of a feature or of a weight.
fn number(text: &str) -> Result<f64, Error> {
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => Err(not_a_number(text)),
    }
}

/// Returns what stands before the number in a name such as `lm_0`.
fn numbered_family(name: &str) -> Option<&str> {
    let (family, number) = name.rsplit_once('_')?;
    number.parse::<usize>().is_ok().then_some(family)
}

/// Returns the grammar's name in one of Joshua's names for a feature that rules give by position.
fn owner(name: &str) -> Option<&str> {
    numbered_family(name)?.strip_prefix("tm_")
}

/// Tells whether a weight is applied as its decoder would, even if no rule is written with its
/// feature. The language model's is the user's to apply.
fn is_honoured(name: &str) -> bool {
    let is_numbered =
        matches!(numbered_family(name), Some("PhraseModel" | "lm")) || owner(name).is_some();
    Computed::named(name).is_some() || is_numbered || matches!(name, "Glue" | "LanguageModel")
}

/// Counts the words of a term.
fn word_count(term: &[Node]) -> usize {
    term.iter()
        .filter(|node| matches!(node, Node::Label(word, 0) if *word != Symbol::EPSILON))
        .count()
}

/// Lists the first few of some names, each in backquotes.
fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    base::listed(&names.map(|name| format!("`{name}`")).collect::<Vec<_>>())
}

impl FeatureWeights {
    /// Reads a name and a number from each line. As in cdec, the last line for a name counts.
    pub fn read(text: &str) -> Result<Self, Error> {
        let mut weights = Self {
            entries: FxHashMap::default(),
            joshua_owner: None,
            written: Numbering::default(),
        };
        for (line, entry) in uncommented_lines(text) {
            weights.add(entry, line).map_err(|error| error.at(line))?;
        }
        Ok(weights)
    }

    /// Returns the weights that tuning starts from, if a rule has just the features that we extract.
    pub fn starting(features: &[&str]) -> Option<Self> {
        let names = features.iter().map(|feature| feature.split('=').next().unwrap_or_default());
        if !names.eq(RULE_FEATURES) {
            return None;
        }
        let entries = STARTING_LAMBDAS
            .iter()
            .zip(1..)
            .map(|(&(name, weight), line)| (name.into(), Entry { weight, line }));
        Some(Self { entries: entries.collect(), joshua_owner: None, written: Numbering::default() })
    }

    /// Adds the weight on one line.
    fn add(&mut self, entry: &str, line: usize) -> Result<(), Error> {
        let expected = || Error::format("expected a feature's name and its weight");
        let is_separator = |character: char| character.is_ascii_whitespace() || character == '=';
        let (name, value) = entry.rsplit_once(is_separator).ok_or_else(expected)?;
        let name = name.trim_end_matches(is_separator);
        if name.is_empty() || name.contains([' ', '\t']) {
            return Err(expected());
        }
        if let Some(owner) = owner(name)
            && owner != JOSHUA_GLUE
        {
            let first = self.joshua_owner.get_or_insert_with(|| owner.into());
            if first != owner {
                return Err(Error::format(format!(
                    "these weights are for two grammars, `{first}` and `{owner}`, and do not say \
                     which file is which"
                ))
                .with_hint(format!(
                    "give the rules' features names, or weigh all files as `tm_{first}_0` and so \
                     on"
                )));
            }
        }
        self.entries.insert(name.into(), Entry { weight: number(value)?, line });
        Ok(())
    }

    /// Tells whether the features have Joshua's names.
    pub fn are_joshuas(&self) -> bool {
        self.joshua_owner.is_some()
    }

    /// Reads the features that are written on a rule.
    pub fn read_written<'a>(
        &mut self,
        features: impl Iterator<Item = &'a str>,
        role: Role,
    ) -> Result<SmallVec<[FeatureValue; 8]>, Error> {
        let mut values = SmallVec::new();
        let mut unnamed = 0;
        for (position, feature) in features.enumerate() {
            let (feature, value) = if let Some((name, value)) = feature.rsplit_once('=') {
                (self.number_written(name), number(value)?)
            } else if let Some(owner) = &self.joshua_owner {
                // Joshua negates the features that have no name, and does not count the others
                // among them.
                let owner = if role == Role::Glue { JOSHUA_GLUE } else { owner };
                let name = format!("tm_{owner}_{unnamed}");
                unnamed += 1;
                (self.number_written(&name), -number(feature)?)
            } else {
                (self.number_written(&format!("PhraseModel_{position}")), number(feature)?)
            };
            if value != 0.0 {
                values.push(FeatureValue { feature, value });
            }
        }
        Ok(values)
    }

    /// Returns the position of a feature that a rule is written with.
    fn number_written(&mut self, name: &str) -> u32 {
        self.written.find(name).unwrap_or_else(|| self.written.number(name.into()))
    }

    /// Returns the features that a decoder computes and that have a weight, in the order of the file.
    /// Rules may bring their own values for one instead, so all must have been read.
    fn computed(&self) -> Vec<(&String, Computed)> {
        let unwritten = self.entries.keys().filter(|name| self.written.find(*name).is_none());
        let mut all: Vec<_> =
            unwritten.filter_map(|name| Some((name, Computed::named(name)?))).collect();
        all.sort_by_key(|(name, _)| self.entries[*name].line);
        all
    }

    /// Tells whether the weights give one for copying a word.
    pub fn has_pass_through(&self) -> bool {
        self.computed().iter().any(|(_, own)| matches!(own, Computed::Copying(_)))
    }

    /// Returns all features of some rules, given those that are written on each and its shape. They are
    /// in the order of the weights, and those without one come last.
    pub fn features<W>(
        &self,
        rules: &[Rule<W>],
        written: Groups<FeatureValue>,
        shapes: &[Shape],
    ) -> Features {
        let computed = self.computed();
        let found: Vec<&String> =
            self.written.keys().iter().chain(computed.iter().map(|own| own.0)).collect();
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_by_key(|&at| self.entries.get(found[at]).map_or(usize::MAX, |own| own.line));
        let mut positions = vec![0; found.len()];
        for (position, &at) in (0..).zip(&order) {
            positions[at] = position;
        }

        let mut values = Groups::with_room(rules.len(), written.items().len() + 2 * rules.len());
        for ((rule, &shape), written) in rules.iter().zip(shapes).zip(written.iter()) {
            let written = written
                .iter()
                .map(|own| FeatureValue { feature: positions[own.feature as usize], ..*own });
            let others = positions[self.written.len()..].iter().zip(&computed).map(
                |(&feature, (_, own))| FeatureValue { feature, value: own.value(rule, shape) },
            );
            values.push(written.chain(others.filter(|own| own.value != 0.0)));
        }
        let names: Vec<String> = order.iter().map(|&at| found[at].clone()).collect();
        let lambdas = names
            .iter()
            .map(|name| self.entries.get(name).map_or(0.0, |entry| entry.weight))
            .collect();
        Features { names, lambdas, values: values.into() }
    }

    /// Fails if the weights are plainly for other rules than those read so far.
    pub fn check_some_apply(&self) -> Result<(), Error> {
        let has_weight = |name: &String| self.entries.contains_key(name);
        // A glue file is often the only one with a feature, and cdec's weights often leave that one
        // out.
        let names: BTreeSet<&str> =
            self.written.keys().iter().map(String::as_str).filter(|&name| name != "Glue").collect();
        if names.is_empty() || self.written.keys().iter().any(has_weight) {
            return Ok(());
        }
        Err(Error::format(format!(
            "the weights name none of the rules' features: {}",
            listed(names.into_iter())
        ))
        .with_hint("each line of the weights holds a feature's name and a number"))
    }

    /// Fails if a weight would have no effect here, though it may have one in its decoder.
    pub fn check_all_apply(&self) -> Result<(), Error> {
        let mut idle = Vec::new();
        for (name, entry) in &self.entries {
            if entry.weight != 0.0 && self.written.find(name).is_none() && !is_honoured(name) {
                idle.push((entry.line, name.as_str()));
            }
        }
        if idle.is_empty() {
            return Ok(());
        }
        idle.sort_unstable();
        let names = listed(idle.into_iter().map(|(_, name)| name));
        Err(Error::format(format!(
            "the weights name features that no rule has and that cannot be computed here: {names}"
        ))
        .with_hint("to translate without them, delete their lines or make their weights 0"))
    }
}
