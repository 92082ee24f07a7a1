//! Labelled brackets, counted as evalb does with its parameters `COLLINS.prm`.
//!
//! Traces and punctuation are deleted by their tags, and so is any bracket that this leaves empty. Tags
//! are no brackets, labels lose their suffixes, and `PRT` is `ADVP`. A bracket `TOP` does not count, and
//! here neither does `ROOT`.

use std::ops::Range;

use crate::symbol::Symbol;
use crate::trees::{EMPTY_ELEMENT, Tree};

/// The labels that are deleted.
const DELETED: [&str; 8] = ["TOP", "ROOT", EMPTY_ELEMENT, ",", ":", "``", "''", "."];

/// What is compared of a tree.
pub struct Bracketing {
    /// All words but the traces.
    pub words: Vec<Symbol>,
    /// The position among those of each word that is not deleted.
    kept: Vec<usize>,
    /// Each bracket's first word, the word after its last, and its label, in sorted order.
    brackets: Vec<(usize, usize, Symbol)>,
}

impl Bracketing {
    /// Takes a tree apart.
    pub fn of(tree: &Tree) -> Self {
        let mut own = Self { words: Vec::new(), kept: Vec::new(), brackets: Vec::new() };
        // Each open bracket, with its first word and the number of its children that are still to end.
        let mut open: Vec<(Symbol, usize, u32)> = Vec::new();
        let mut nodes = tree.nodes().iter().copied().peekable();
        while let Some((label, arity)) = nodes.next() {
            if arity == 0 {
                own.add_word(label, "");
            } else if let Some((word, _)) = nodes.next_if(|child| arity == 1 && child.1 == 0) {
                own.add_word(word, &label.name());
            } else {
                open.push((label, own.kept.len(), arity));
                continue;
            }
            while let Some((label, start, _)) = open.pop_if(|parent| parent.2 == 1) {
                own.add_bracket(&label.name(), start..own.kept.len());
            }
            if let Some(parent) = open.last_mut() {
                parent.2 -= 1;
            }
        }
        own.brackets.sort_unstable();
        own
    }

    /// Adds a word with its tag. A trace does not even count towards the length of the sentence.
    fn add_word(&mut self, word: Symbol, tag: &str) {
        if tag == EMPTY_ELEMENT || word == Symbol::EPSILON {
            return;
        }
        if !DELETED.contains(&tag) {
            self.kept.push(self.words.len());
        }
        self.words.push(word);
    }

    /// Adds a bracket over some of the kept words, unless it is deleted.
    fn add_bracket(&mut self, label: &str, words: Range<usize>) {
        let category = label.split(['-', '=']).next().unwrap_or(label);
        if !words.is_empty() && !DELETED.contains(&category) {
            let category = if category == "PRT" { "ADVP" } else { category };
            self.brackets.push((words.start, words.end, Symbol::named(category)));
        }
    }
}

/// The brackets of some parses, and of the right trees.
#[derive(Default)]
pub struct BracketCounts {
    /// The number of brackets that both have.
    pub matched: usize,
    /// The number of brackets in the parses.
    pub found: usize,
    /// The number of brackets in the right trees.
    pub expected: usize,
    /// The number of sentences that count.
    pub sentences: usize,
    /// The number of those whose brackets are all right.
    pub exact: usize,
}

impl BracketCounts {
    /// Adds a sentence, unless the two trees differ in what is punctuation. Tells whether it did.
    pub fn add(&mut self, parse: &Bracketing, gold: &Bracketing) -> bool {
        if parse.kept != gold.kept {
            return false;
        }
        let mut unmatched = &gold.brackets[..];
        for bracket in &parse.brackets {
            unmatched = &unmatched[unmatched.partition_point(|own| own < bracket)..];
            if unmatched.first() == Some(bracket) {
                unmatched = &unmatched[1..];
                self.matched += 1;
            }
        }
        self.found += parse.brackets.len();
        self.expected += gold.brackets.len();
        self.sentences += 1;
        self.exact += usize::from(parse.brackets == gold.brackets);
        true
    }
}
