//! Rules for words that a grammar does not know.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rule::{Links, Origin};
use super::{Grammar, Node, Rule, Term, Tree};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A rule that turns this word into itself is the pattern for copying the words that its grammar
/// lacks. It is an ordinary rule, so it is saved and scaled with the others. No word of a sentence
/// holds a space, so none is this one.
pub const OTHER_WORD: &str = "<any other word>";

/// Returns the classes of a stand-in that a word is in, the narrowest first, such as `<unk>-Cap-ing`.
///
/// They go by its shape, and by its last three letters, two, one or none. Words in lower case have no
/// shape, so their widest class is the stand-in itself.
pub fn word_classes(word: Symbol, stand_in: Symbol) -> [Symbol; 4] {
    let name = word.name();
    let has = |test: fn(char) -> bool| name.chars().any(test);
    let shape = if has(char::is_numeric) {
        "-Num"
    } else if !has(char::is_alphabetic) {
        "-Sym"
    } else if has(char::is_uppercase) && !has(char::is_lowercase) {
        "-CAPS"
    } else if name.starts_with(char::is_uppercase) {
        "-Cap"
    } else {
        ""
    };
    let dash = if name.contains('-') { "-Dash" } else { "" };
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    [3, 2, 1, 0].map(|length| {
        let ending: String = letters[letters.len().saturating_sub(length)..].iter().collect();
        let has_ending =
            length > 0 && letters.len() > length + 1 && ending.chars().all(char::is_alphabetic);
        // The words without such an ending are a class too.
        let ending = if has_ending { format!("-{ending}") } else { "-".repeat(length) };
        Symbol::named(&format!("{stand_in}{shape}{dash}{ending}"))
    })
}

/// Returns the word of a term that has exactly one.
fn only_word(term: &[Node]) -> Option<Symbol> {
    let mut words = term.iter().filter_map(|node| node.word());
    let first = words.next();
    if words.next().is_none() { first } else { None }
}

/// Tells whether a rule says how to copy a word that its grammar lacks. `other` is [`OTHER_WORD`].
fn is_pattern<W>(rule: &Rule<W>, other: Symbol) -> bool {
    rule.links.is_empty()
        && only_word(&rule.source) == Some(other)
        && only_word(&rule.target) == Some(other)
}

/// Returns a term of one word with another word in its place.
fn with_word(term: &[Node], word: Symbol) -> Term {
    let replace = |&node: &Node| if node.word().is_some() { Node::Label(word, 0) } else { node };
    term.iter().map(replace).collect()
}

impl<W: Weight> Grammar<W> {
    /// Returns the rules that say how to copy a word that the grammar lacks. See [`OTHER_WORD`].
    fn copying_rules(&self) -> impl Iterator<Item = &Rule<W>> {
        let other = Symbol::named(OTHER_WORD);
        self.rules.iter().filter(move |rule| is_pattern(rule, other))
    }

    /// Tells whether the grammar itself says how to copy the words that it lacks.
    pub fn copies_other_words(&self) -> bool {
        self.copying_rules().next().is_some()
    }

    /// Returns the grammar with rules for [`OTHER_WORD`]. Each state gets one for each shape of its
    /// rules that turn one word into one word, weighted as the worst of those. The new rules belong
    /// to no model.
    pub fn copying_other_words(&self) -> Self {
        let other = Symbol::named(OTHER_WORD);
        let mut rules = self.rules.clone();
        // The position in `rules` of the new rule for each head and shape.
        let mut places = FxHashMap::default();
        for rule in &self.rules {
            if !rule.links.is_empty()
                || only_word(&rule.source).is_none()
                || only_word(&rule.target).is_none()
            {
                continue;
            }
            let source = with_word(&rule.source, other);
            let target = with_word(&rule.target, other);
            let place =
                *places.entry((rule.head, source.clone(), target.clone())).or_insert(rules.len());
            if place == rules.len() {
                rules.push(Rule::new(rule.head, rule.weight.clone(), Links::new(), source, target));
            } else if rule.weight.rank(&rules[place].weight).is_lt() {
                rules[place].weight = rule.weight.clone();
            }
        }
        self.with_rules(rules)
    }

    /// Returns the grammar with only the rules that need no words on one side but some, or
    /// [`OTHER_WORD`].
    pub fn for_words(&self, side: Side, words: &[Symbol]) -> Self {
        let special = [Symbol::EPSILON, Symbol::named(OTHER_WORD)];
        let words: FxHashSet<Symbol> = words.iter().copied().chain(special).collect();
        let index = self.root_index(side);
        let wordless = self.names.states().flat_map(|head| index.without_leaves(head));
        let candidates = words.iter().flat_map(|&word| index.with_first_leaf(word)).chain(wordless);
        let fits = |term: &Term| {
            term.iter().filter_map(|node| node.leaf()).all(|word| words.contains(&word))
        };
        let mut rules: Vec<_> =
            candidates.map(|each| each.rule).filter(|&id| fits(self.rule(id).term(side))).collect();
        rules.sort_unstable();
        self.with_only(&rules)
    }

    /// Puts the words of a tree into the rules that copy them.
    ///
    /// This grammar is a machine applied to the tree as it was `read`, with [`OTHER_WORD`] for some of
    /// the words that were `written`. So the tree is its first model, and a rule's origins show which
    /// leaf it reads. The machine must not copy or delete subtrees, as it then has no such origins.
    pub fn with_copied_words(&self, written: &Tree, read: &Tree) -> Self {
        let other = Symbol::named(OTHER_WORD);
        // The automaton of a tree has a rule for each node, from the last one back.
        let replaced_word = |origin: &Origin| {
            let at = written.nodes().len() - 1 - origin.rule.index();
            (written.nodes()[at] != read.nodes()[at]).then(|| written.nodes()[at].0)
        };
        let mut rules = Vec::with_capacity(self.rules.len());
        for rule in &self.rules {
            match rule.origins.iter().filter(|own| own.model == 0).find_map(replaced_word) {
                None => rules.push(rule.clone()),
                Some(word) if is_pattern(rule, other) => {
                    let source = with_word(&rule.source, word);
                    let target = with_word(&rule.target, word);
                    rules.push(Rule { source, target, ..rule.clone() });
                }
                Some(_) => {}
            }
        }
        self.with_rules(rules)
    }

    /// Returns the grammar with a copy of its rules for [`OTHER_WORD`] for each of some words,
    /// which may repeat.
    pub fn passing_through(&self, words: &[Symbol]) -> Self {
        let mut words = words.to_vec();
        words.sort_unstable();
        words.dedup();
        let mut rules = self.rules.clone();
        for pattern in self.copying_rules() {
            for &word in &words {
                let source = with_word(&pattern.source, word);
                let target = with_word(&pattern.target, word);
                rules.push(Rule { source, target, ..pattern.clone() });
            }
        }
        self.with_rules(rules)
    }
}
