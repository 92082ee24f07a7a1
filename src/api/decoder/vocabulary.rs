//! The words that a model reads, and what stands in for the others.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::base::context::with_settings_spelt;
use crate::strings::Side;
use crate::symbol::{Label, Spelling, Symbol, Tokens};
use crate::trees::{Tree, TreeDerivation, with_known_brackets, word_classes};
use crate::weight::Weight;

/// The words of a model's input.
pub struct Vocabulary {
    known: FxHashSet<Symbol>,
    /// How they are spelt, which only a sentence outside ASCII asks.
    spelling: OnceLock<Spelling>,
}

impl Vocabulary {
    /// Takes the words, which may repeat.
    pub fn new(words: impl Iterator<Item = Symbol>) -> Self {
        Self { known: words.chain([Symbol::EPSILON]).collect(), spelling: OnceLock::new() }
    }

    /// Tells whether the model reads a word.
    pub fn has(&self, word: Symbol) -> bool {
        self.known.contains(&word)
    }

    /// Cuts a line into words, each spelt as the model spells it.
    pub fn cut(&self, line: &str, tokens: Tokens) -> Vec<Symbol> {
        let words = if line.is_ascii() {
            tokens.cut_as_written(line)
        } else {
            self.spelling().cut(line, tokens)
        };
        words.into_iter().map(|word| with_known_brackets(word, |own| self.has(own))).collect()
    }

    /// Returns one word as the model spells it.
    pub fn respelt(&self, word: Symbol) -> Symbol {
        if self.has(word) {
            return word;
        }
        match self.cut(&word.name(), Tokens::Words)[..] {
            [known] if self.has(known) => known,
            _ => word,
        }
    }

    fn spelling(&self) -> &Spelling {
        self.spelling.get_or_init(|| {
            let words = self.known.iter().filter(|&&word| word != Symbol::EPSILON);
            let mut labels: Vec<Label> = words.map(|&word| word.into()).collect();
            labels.sort_unstable();
            Spelling::new(labels)
        })
    }

    /// Returns what a word is read as: itself if it is known, and else the narrowest class of a
    /// stand-in that the model has.
    pub fn read_as(&self, word: Symbol, stand_in: Option<Symbol>) -> Symbol {
        match stand_in {
            Some(stand_in) if !self.has(word) => word_classes(word, stand_in)
                .into_iter()
                .find(|&class| self.has(class))
                .unwrap_or(stand_in),
            _ => word,
        }
    }
}

/// Says that some words, which may repeat, are unknown.
pub fn unknown_words(words: &[Symbol]) -> String {
    let mut seen = FxHashSet::default();
    let distinct = words.iter().filter(|word| seen.insert(**word));
    let names: Vec<String> = distinct.map(|word| format!("`{word}`")).collect();
    let plural = if names.len() == 1 { "" } else { "s" };
    let advice = with_settings_spelt("see ⟦unknown⟧ and ⟦pass-unknown⟧".into());
    format!("unknown word{plural} {} ({advice})", names.join(", "))
}

/// Returns one side of a derivation that has `read` some words, with those that were `written` back in
/// their places.
pub fn restored<W: Weight>(
    derivation: &TreeDerivation<W>,
    side: Side,
    written: &[Symbol],
    read: &[Symbol],
) -> Tree {
    if written == read {
        return derivation.tree(side);
    }
    let pairs = || written.iter().zip(read);
    let stand_ins: Vec<Symbol> =
        pairs().filter(|(own, seen)| own != seen).map(|(_, &seen)| seen).collect();
    let replaced: Vec<Symbol> =
        pairs().filter(|(_, seen)| stand_ins.contains(seen)).map(|(&own, _)| own).collect();
    let [source, target] = derivation.restored_trees(&stand_ins, &replaced);
    if side == Side::Input { source } else { target }
}
