//! Rules for words that a grammar does not know.

use rustc_hash::FxHashMap;

use super::{Grammar, Node, Rule, Term};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

impl<W: Weight> Grammar<W> {
    /// With rules that copy each of `words`. Each state gets one for each shape of its rules that turn one word into one
    /// word, weighted as the worst of those. The new rules belong to no model.
    pub fn passing_through(&self, words: &[Symbol]) -> Self {
        let is_word = |node: &Node| matches!(node, Node::Label(word, 0) if *word != Symbol::EPSILON);
        let shape = |term: &Term, word: Symbol| -> Option<Term> {
            let replaced = term.iter().map(|node| if is_word(node) { Node::Label(word, 0) } else { *node });
            (term.iter().filter(|node| is_word(node)).count() == 1).then(|| replaced.collect())
        };
        let (mut rules, mut places) = (self.rules.clone(), FxHashMap::default());
        let lexical = self.rules.iter().filter(|rule| rule.links.is_empty());
        for (rule, &word) in lexical.flat_map(|rule| words.iter().map(move |word| (rule, word))) {
            let [Some(source), Some(target)] = Side::BOTH.map(|side| shape(rule.term(side), word)) else { continue };
            let place = *places.entry((rule.head, source.clone(), target.clone())).or_insert(rules.len());
            if place == rules.len() {
                rules.push(Rule::new(rule.head, rule.weight.clone(), Default::default(), source, target));
            } else if rule.weight.rank(&rules[place].weight).is_lt() {
                rules[place].weight = rule.weight.clone();
            }
        }
        self.with_rules(self.names.clone(), self.starts.clone(), rules)
    }
}
