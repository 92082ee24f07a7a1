//! A table of rules as a translator.
//!
//! Extracted rules fit only what the text had. So any word may also be copied, and *glue* joins any
//! translations in the order of their sources: the phrases of a sentence, or the children of a node.

use std::sync::Arc;

use super::table::{RULE_FEATURES, Table};
use crate::base::{Groups, Result};
use crate::symbol::Symbol;
use crate::trees::{
    FeatureValue, Features, Grammar, Links, MORE_CHILDREN, Node, NonterminalId, OTHER_WORD, Rule,
    Term,
};
use crate::weight::Weight;

/// This feature counts the extracted rules.
const PHRASE_PENALTY: &str = "PhrasePenalty";
/// This one counts the words of the target.
const WORD_PENALTY: &str = "WordPenalty";
/// This one counts the uses of glue.
const GLUE: &str = "Glue";
/// This one counts the words that are copied.
const PASS_THROUGH: &str = "PassThrough";

/// Each feature of a translator, with its λ before tuning. These suit a language model with λ = 1.
pub const STARTING_LAMBDAS: [(&str, f64); 9] = [
    (RULE_FEATURES[0], 0.5),
    (RULE_FEATURES[1], 0.5),
    (RULE_FEATURES[2], 0.5),
    (RULE_FEATURES[3], 0.5),
    (RULE_FEATURES[4], -0.5),
    (PHRASE_PENALTY, 0.0),
    (WORD_PENALTY, -2.0),
    (GLUE, -1.0),
    (PASS_THROUGH, -10.0),
];

/// Returns the position of a feature among those of a translator.
fn position(feature: &str) -> u32 {
    let found = STARTING_LAMBDAS.iter().position(|(name, _)| *name == feature);
    found.expect("each feature has a starting λ") as u32
}

/// A translator in the making.
struct Builder<'a, W> {
    /// The extracted rules.
    table: &'a Table,
    /// The name of each state so far. Those of the table come first.
    names: Vec<String>,
    /// The rules so far, whose weights are yet to come from their features.
    rules: Vec<Rule<W>>,
    /// The features of each rule.
    values: Groups<FeatureValue>,
}

/// Returns the first links of a rule.
fn links(count: usize) -> impl ExactSizeIterator<Item = Node> {
    (0..count as u32).map(|link| Node::Link(link, 0))
}

impl<W: Weight> Builder<'_, W> {
    /// Adds a state.
    fn state(&mut self, name: String) -> NonterminalId {
        self.names.push(name);
        NonterminalId::at(self.names.len() - 1)
    }

    /// Adds a rule with some features, and its word penalty as cdec counts it.
    fn add(
        &mut self,
        head: NonterminalId,
        links: Links,
        [source, target]: [Term; 2],
        values: impl IntoIterator<Item = (&'static str, f64)>,
    ) {
        let words = target.iter().filter_map(|node| node.word()).count();
        let word_penalty = (WORD_PENALTY, -std::f64::consts::LOG10_E * words as f64);
        let nonzero = values.into_iter().chain([word_penalty]).filter(|&(_, value)| value != 0.0);
        self.values
            .push(nonzero.map(|(name, value)| FeatureValue { feature: position(name), value }));
        self.rules.push(Rule::new(head, W::one(), links, source, target));
    }

    /// Adds a rule that passes to another state.
    fn add_chain(&mut self, head: NonterminalId, next: NonterminalId) {
        let terms = [0, 1].map(|side| self.table.term(side, "S", links(1)));
        self.add(head, [next].into_iter().collect(), terms, []);
    }

    /// Adds glue for some states in a row. Where a side has trees, they go under a label.
    fn add_glue(&mut self, head: NonterminalId, labels: [Symbol; 2], parts: &[NonterminalId]) {
        let terms = [0, 1].map(|side| {
            let mut nodes = Vec::new();
            if self.table.has_trees[side] {
                nodes.push(Node::Label(labels[side], parts.len() as u32));
            }
            nodes.extend(links(parts.len()));
            self.table.term(side, "S", nodes.into_iter())
        });
        self.add(head, parts.into(), terms, [(GLUE, 1.0)]);
    }

    /// Lets a state copy each word.
    fn add_copies(&mut self, head: NonterminalId) {
        for &word in self.table.words.keys().iter().chain(&[Symbol::named(OTHER_WORD)]) {
            let terms =
                [0, 1].map(|side| self.table.term(side, "X", [Node::Label(word, 0)].into_iter()));
            self.add(head, Links::new(), terms, [(PASS_THROUGH, 1.0)]);
        }
    }

    /// Adds Hiero's glue, and returns the start.
    fn glue_strings(&mut self) -> NonterminalId {
        let phrase = NonterminalId(0);
        let sentence = self.state("S".into());
        self.add_chain(sentence, phrase);
        self.add_glue(sentence, [Symbol::EPSILON; 2], &[sentence, phrase]);
        self.add_copies(phrase);
        sentence
    }

    /// Adds the glue for a side with trees, and returns the start.
    fn glue_trees(&mut self) -> NonterminalId {
        let table = self.table;
        let mut states = table.states.keys().to_vec();
        for &label in table.labels.keys() {
            if states.iter().all(|state| state[0] != label) {
                states.push([label; 2]);
                self.state(label.to_string());
            }
        }
        let any = self.state("any".into());
        self.add_copies(any);
        for (state, labels) in (0..).map(NonterminalId).zip(states) {
            self.add_chain(any, state);
            if table.has_trees[0] {
                self.add_glue(state, labels, &[any]);
                self.add_glue(state, labels, &[any, any]);
            }
        }
        if table.has_trees[0] {
            self.add_glue(any, [*MORE_CHILDREN; 2], &[any, any]);
            return any;
        }

        let sentence = self.state("sentence".into());
        let rest = self.state("rest".into());
        for (head, label) in [(sentence, Symbol::named("GLUE")), (rest, *MORE_CHILDREN)] {
            self.add_chain(head, any);
            self.add_glue(head, [label; 2], &[any, rest]);
        }
        sentence
    }
}

impl Table {
    /// Returns the rules with their glue, each feature having its starting λ.
    pub fn translator<W: Weight>(&self) -> Result<Grammar<W>> {
        let name = |labels: &[Symbol; 2]| match labels {
            [Symbol::EPSILON, Symbol::EPSILON] => "X".into(),
            [Symbol::EPSILON, only] | [only, Symbol::EPSILON] => only.to_string(),
            [source, target] => format!("{source}_{target}"),
        };
        let mut builder = Builder {
            table: self,
            names: self.states.keys().iter().map(name).collect(),
            rules: Vec::with_capacity(self.len() + 2 * self.words.len()),
            values: Groups::default(),
        };
        for rule in self.rules(0..self.len()) {
            let values =
                RULE_FEATURES.into_iter().zip(rule.features).chain([(PHRASE_PENALTY, 1.0)]);
            builder.add(rule.head, rule.links, rule.terms, values);
        }
        let start = if self.has_trees == [false; 2] {
            builder.glue_strings()
        } else {
            builder.glue_trees()
        };
        let (names, lambdas) =
            STARTING_LAMBDAS.iter().map(|&(name, lambda)| (name.to_owned(), lambda)).unzip();
        let features = Features { names, lambdas, values: Arc::new(builder.values) };
        Grammar::log_linear(builder.names, start, builder.rules, features)
    }
}
