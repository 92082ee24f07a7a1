//! A tree machine applied to sentences, trees and lattices: parsing and translation.

mod input;
mod prepared;
mod vocabulary;

use super::answers::in_parallel;
use super::{Answer, Corpus, Item, Result, Wanted};
use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::symbol::{Symbol, Tokens};
use crate::trees::Annotations;
use crate::weight::with_weight;
use prepared::Prepared;

/// What a decoder finds for a sentence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Its best source tree.
    Parse,
    /// The yield of its best target tree.
    #[default]
    Translate,
}

/// What becomes of a word that the model lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Unknown {
    /// Its sentence has no result, unless the model has rules of its own for copying such words.
    #[default]
    Rejected,
    /// It is read as this word, such as `<unk>`, or as the class of it that fits, if the model has any.
    ReadAs(String),
    /// It is copied to the result.
    Copied,
}

impl Unknown {
    /// Returns what a word to read them as, or the wish to copy them, asks for.
    pub fn chosen(word: Option<String>, are_copied: bool) -> Result<Self> {
        match word {
            Some(_) if are_copied => {
                Err(Error::setting("give ⟦unknown⟧ or ⟦pass-unknown⟧, not both"))
            }
            Some(word) => Ok(Self::ReadAs(word)),
            None if are_copied => Ok(Self::Copied),
            None => Ok(Self::Rejected),
        }
    }
}

/// How to decode. The default is an exact translation of sentences that are cut into words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DecodeOptions {
    /// What to find.
    pub goal: Goal,
    /// What becomes of unknown words.
    pub unknown: Unknown,
    /// With this, a search with a string language model makes at most so many items for each state and
    /// span. If the rules have parameters, the model only chooses among so many of the best without it.
    pub beam: Option<usize>,
    /// How sentences are cut into symbols, if not into words.
    pub tokens: Option<Tokens>,
    /// Whether each result gets the values of the machine's features.
    pub features: bool,
}

/// A tree machine that is prepared once, and then parses or translates any number of sentences.
///
/// `examples/translate.rs` shows one in use.
pub struct Decoder(Box<dyn Decode>);

/// A prepared machine in some semiring.
trait Decode: Send + Sync {
    fn decode(&self, line: &str, wanted: Wanted) -> Result<Answer>;
    fn decode_item(&self, item: &Item, wanted: Wanted) -> Result<Answer>;
    fn feature_names(&self) -> &[String];
    /// Tells whether some rule reads a word.
    fn knows(&self, word: Symbol) -> bool;
    /// Returns the kinds of treebank annotation that the machine reads.
    fn annotations(&self) -> Annotations;
}

impl Decoder {
    /// Prepares a tree automaton or transducer.
    pub fn new(machine: &Machine, options: &DecodeOptions) -> Result<Self> {
        if options.beam == Some(0) {
            return Err(Error::setting("⟦beam⟧ must be at least one"));
        }
        with_weight!(machine.semiring(), |W| match machine.typed::<W>()? {
            Typed::Tree(machine) => Ok(Self(Box::new(Prepared::new(machine, options)?))),
            other => Err(Error::argument(format!(
                "decoding needs a tree automaton or transducer, but was given {}",
                other.kind()
            ))),
        })
    }

    /// Lists the names of the [features](crate::Hypothesis::features) that results have.
    pub fn feature_names(&self) -> &[String] {
        self.0.feature_names()
    }

    /// Tells whether some rule reads a word.
    pub(super) fn knows(&self, word: Symbol) -> bool {
        self.0.knows(word)
    }

    /// Returns the trees of a treebank without the kinds of annotation that the machine has none of.
    pub fn suited(&self, text: Corpus) -> Corpus {
        if text.has_trees() { text.keeping(self.0.annotations()) } else { text }
    }

    /// Finds the best results for one sentence.
    pub fn decode(&self, sentence: &str, wanted: Wanted) -> Result<Answer> {
        wanted.check()?;
        self.0.decode(sentence, wanted)
    }

    /// Answers many sentences in parallel, in their order. The list ends at the first error.
    pub fn decode_all(&self, sentences: &[&str], wanted: Wanted) -> Vec<Result<Answer>> {
        in_parallel(sentences, 1, &|one| vec![self.decode(one[0], wanted)])
    }

    /// Answers sentences, trees and lattices as [`Self::decode_all`] answers lines. A result's weight
    /// includes that of its path through the lattice. To parse a tree is to parse its words.
    pub fn decode_items(&self, items: &[Item], wanted: Wanted) -> Vec<Result<Answer>> {
        in_parallel(items, 1, &|one| {
            vec![wanted.check().and_then(|()| self.0.decode_item(&one[0], wanted))]
        })
    }
}
