//! Hiero grammars as cdec and Joshua write them: `[X] ||| source ||| target ||| features`.
//!
//! Those decoders add to the rules of the files: glue that joins phrases into a sentence, rules
//! that copy a word, and penalties. Here all of that becomes rules and weights of the one grammar,
//! so it is saved and scaled with the rest.

mod weights;
mod write;

use std::path::Path;

use smallvec::SmallVec;
pub use weights::FeatureWeights;
use weights::{Role, Shape};
pub use write::{check_word, write};

use super::file;
use crate::base::{Error, Groups, Numbering};
use crate::symbol::Symbol;
use crate::trees::{
    FeatureValue, Grammar, Node, NonterminalId, OTHER_WORD, Rule, Term, check_rule_count,
};
use crate::weight::Weight;

/// This is the category of phrases, which the glue joins.
const PHRASE: &str = "X";
/// This is cdec's start.
const CDEC_GOAL: &str = "S";
/// This is Joshua's start.
const JOSHUA_GOAL: &str = "GOAL";
/// Joshua's rules that end the sentence get this state. It holds a space, so no file has it.
const WHOLE_SENTENCE: &str = "GOAL ended";

/// These are the rules that cdec adds to a grammar.
const CDEC_GLUE: [&str; 2] =
    ["[S] ||| [X,1] ||| [1]", "[S] ||| [S,1] [X,2] ||| [1] [2] ||| Glue=1"];
/// These are the rules that Joshua adds to a grammar.
const JOSHUA_GLUE: [&str; 3] = [
    "[GOAL] ||| <s> ||| <s>",
    "[GOAL] ||| [GOAL,1] [X,2] ||| [1] [2] ||| -1",
    "[GOAL] ||| [GOAL,1] </s> ||| [1] </s>",
];

/// Returns the trimmed lines that hold something other than a comment, with their numbers.
fn uncommented_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(str::trim_ascii))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Tells whether a file starts with a Hiero rule. It says no for a pipe, which could not be read
/// again.
pub fn starts_with_rule(path: &Path) -> bool {
    let Some(text) = file::beginning(path) else { return false };
    let Some((_, line)) = uncommented_lines(&text).next() else { return false };
    let mut tokens = line.split_ascii_whitespace();
    tokens.next().and_then(bracketed).is_some() && tokens.next() == Some("|||")
}

/// A token in square brackets: `[X,1]`, `[X]` or `[1]`.
struct Bracketed<'a> {
    /// This is the name of the nonterminal.
    category: Option<&'a str>,
    /// This pairs a nonterminal of the source with one of the target.
    index: Option<u8>,
}

/// Takes a token in square brackets apart.
fn bracketed(token: &str) -> Option<Bracketed<'_>> {
    let inner = token.strip_prefix('[')?.strip_suffix(']')?;
    // An index has one or two digits, so `[1999]` in a target is a word.
    let index = |text: &str| text.parse().ok().filter(|index| (1..100).contains(index));
    if inner.is_empty() {
        return None;
    }
    if let Some((category, number)) = inner.rsplit_once(',')
        && index(number).is_some()
    {
        return Some(Bracketed { category: Some(category), index: index(number) });
    }
    if inner.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Bracketed { category: None, index: index(inner) });
    }
    Some(Bracketed { category: Some(inner), index: None })
}

/// Tells whether a token is one of the marks that Joshua puts round each sentence.
fn is_sentence_mark(token: &str) -> bool {
    matches!(token, "<s>" | "</s>")
}

/// Returns the leaf for a word. Sentences here have no marks round them, so the glue reads and
/// writes none.
fn leaf(token: &str, role: Role) -> Node {
    let is_empty = token == "<eps>" || (role == Role::Glue && is_sentence_mark(token));
    Node::Label(if is_empty { Symbol::EPSILON } else { Symbol::named(token) }, 0)
}

/// Returns the term of a label over some children, or over ε if there are none.
fn flat_term(label: Symbol, children: &[Node]) -> Term {
    let children = if children.is_empty() { &[Node::Label(Symbol::EPSILON, 0)] } else { children };
    std::iter::once(Node::Label(label, children.len() as u32))
        .chain(children.iter().copied())
        .collect()
}

/// Collects the rules of several files, which share their nonterminals.
pub struct Reader<W> {
    /// Without weights, no rule may have features.
    weights: Option<FeatureWeights>,
    /// These are the categories, by name.
    nonterminals: Numbering<String>,
    /// Each of these has weight one until the end.
    rules: Vec<Rule<W>>,
    /// Each rule is written with these features.
    written: Groups<FeatureValue>,
    /// Its other features are computed from this.
    shapes: Vec<Shape>,
}

impl<W: Weight> Reader<W> {
    /// Starts with no rules.
    pub fn new(weights: Option<FeatureWeights>) -> Self {
        Self {
            weights,
            nonterminals: Numbering::default(),
            rules: Vec::new(),
            written: Groups::default(),
            shapes: Vec::new(),
        }
    }

    /// Adds the rules of one file.
    pub fn add(&mut self, text: &str) -> Result<(), Error> {
        for (number, line) in uncommented_lines(text) {
            self.add_rule(line).map_err(|error| error.at(number))?;
        }
        Ok(())
    }

    /// Adds what the decoder would, and gives each rule e to the weighted sum of its features.
    pub fn finish(mut self) -> Result<Grammar<W>, Error> {
        let first_head = self
            .rules
            .first()
            .ok_or_else(|| Error::format("there are no rules in this file"))?
            .head;
        if let Some(weights) = &self.weights {
            weights.check_some_apply()?;
            weights.check_all_apply()?;
        }
        if self.goal().is_none() && self.nonterminals.keys()[first_head.index()] == PHRASE {
            self.add_glue()?;
        }
        let start = self.goal().unwrap_or(first_head);
        if self.weights.as_ref().is_some_and(FeatureWeights::has_pass_through) {
            self.add_pass_through();
        }
        let names = self.nonterminals.keys().to_vec();
        let Some(weights) = self.weights else {
            return Ok(Grammar::new(names, vec![(start, W::one())], self.rules));
        };
        let features = weights.features(&self.rules, self.written, &self.shapes);
        Ok(Grammar::log_linear(names, start, self.rules, features)?)
    }

    /// Returns the start that one of the decoders would use, if it has a rule. Joshua's grammars
    /// may have a category S.
    fn goal(&self) -> Option<NonterminalId> {
        let named = [WHOLE_SENTENCE, JOSHUA_GOAL, CDEC_GOAL]
            .into_iter()
            .filter_map(|name| self.nonterminals.find(name));
        named.map(NonterminalId).find(|&goal| self.rules.iter().any(|rule| rule.head == goal))
    }

    /// Adds the glue of the decoder that the weights are for.
    fn add_glue(&mut self) -> Result<(), Error> {
        // The glue has a feature, but needs no weights.
        let weights = match self.weights.take() {
            Some(weights) => weights,
            None => FeatureWeights::read("")?,
        };
        let glue: &[&str] = if weights.are_joshuas() { &JOSHUA_GLUE } else { &CDEC_GLUE };
        self.weights = Some(weights);
        for line in glue {
            self.add_rule(line)?;
        }
        Ok(())
    }

    /// Lets every word be copied. The decoders allow that for known words too, which may have rules
    /// only in phrases.
    fn add_pass_through(&mut self) {
        let mut words = Numbering::default();
        for rule in &self.rules {
            for node in rule.source.iter() {
                if let Node::Label(word, 0) = *node
                    && word != Symbol::EPSILON
                {
                    words.number(word);
                }
            }
        }
        words.number(Symbol::named(OTHER_WORD));
        let head = self.state(PHRASE);
        let label = Symbol::named(PHRASE);
        for &word in words.keys() {
            self.rules.push(Rule::of_automaton(
                head,
                W::one(),
                SmallVec::new(),
                flat_term(label, &[Node::Label(word, 0)]),
            ));
            self.written.push([]);
            self.shapes.push(Shape { role: Role::PassThrough, marks: 0 });
        }
    }

    /// Returns the nonterminal with a name.
    fn state(&mut self, name: &str) -> NonterminalId {
        NonterminalId(
            self.nonterminals.find(name).unwrap_or_else(|| self.nonterminals.number(name.into())),
        )
    }

    /// Reads the features in a rule's fourth field.
    fn add_features(&mut self, field: &[&str], role: Role) -> Result<(), Error> {
        let mut features =
            field.iter().flat_map(|token| token.split(';')).filter(|feature| !feature.is_empty());
        if self.weights.is_none() {
            self.weights = FeatureWeights::starting(field);
        }
        match &mut self.weights {
            Some(weights) => {
                weights.read_written(features, role).map(|values| self.written.push(values))
            }
            None if features.next().is_none() => {
                self.written.push([]);
                Ok(())
            }
            None => {
                Err(Error::format("this rule has features, but no weights were given for them")
                    .with_hint("write load(grammar, weights), with the path of each"))
            }
        }
    }

    /// Tells glue from phrases. With Joshua's weights, S is a category like any other.
    fn role(&self, category: &str, source: &[&str], target: &[&str]) -> Role {
        let is_cdec_glue = category == CDEC_GOAL
            && matches!(source, ["[X,1]" | "[X]"] | ["[S,1]" | "[S]", "[X,2]" | "[X]"])
            && target.len() == source.len()
            && !self.weights.as_ref().is_some_and(FeatureWeights::are_joshuas);
        if category == JOSHUA_GOAL || is_cdec_glue { Role::Glue } else { Role::Phrase }
    }

    /// Adds the rule on one line. Fields after the features, such as alignments, do not affect
    /// translation.
    fn add_rule(&mut self, line: &str) -> Result<(), Error> {
        let expected = || Error::format("expected `[X] ||| source ||| target ||| features`");
        let tokens: SmallVec<[&str; 32]> = line.split_ascii_whitespace().collect();
        let mut fields = tokens.split(|&token| token == "|||");
        let Some(&[head]) = fields.next() else { return Err(expected()) };
        let Some(Bracketed { category: Some(category), index: None }) = bracketed(head) else {
            return Err(expected());
        };
        let source = fields.next().ok_or_else(expected)?;
        let target = fields.next().ok_or_else(expected)?;
        let role = self.role(category, source, target);
        self.add_features(fields.next().unwrap_or_default(), role)?;

        let mut links = SmallVec::new();
        // This holds each link's index, until the target has used it.
        let mut indices: SmallVec<[Option<usize>; 4]> = SmallVec::new();
        let mut source_nodes: SmallVec<[Node; 16]> = SmallVec::new();
        for token in source {
            if let Some(Bracketed { category: Some(name), index }) = bracketed(token) {
                source_nodes.push(Node::Link(links.len() as u32, 0));
                links.push(self.state(name));
                indices.push(Some(index.map_or(links.len(), usize::from)));
            } else {
                source_nodes.push(leaf(token, role));
            }
        }
        let mut target_nodes: SmallVec<[Node; 16]> = SmallVec::new();
        for token in target {
            if let Some(Bracketed { index: Some(index), .. }) = bracketed(token) {
                let link = indices.iter().position(|&own| own == Some(index.into()));
                let link = link.ok_or_else(|| {
                    Error::format(format!("`{token}` is repeated, or is not in the source"))
                })?;
                indices[link] = None;
                target_nodes.push(Node::Link(link as u32, 0));
            } else {
                target_nodes.push(leaf(token, role));
            }
        }
        if indices.iter().any(Option::is_some) {
            return Err(Error::format("a nonterminal of the source is not in the target"));
        }

        let marks = if role == Role::Glue {
            target.iter().filter(|token| is_sentence_mark(token)).count()
        } else {
            0
        };
        // With its mark gone, the rule that ends a sentence could otherwise apply again and again.
        let ends_sentence = role == Role::Glue && source.last() == Some(&"</s>");
        let head = self.state(if ends_sentence { WHOLE_SENTENCE } else { category });
        let label = Symbol::named(category);
        // The rules of one source usually stand together, and can share its term.
        let is_same = |term: &&Term| {
            term[1..] == source_nodes[..]
                && term[0] == Node::Label(label, source_nodes.len() as u32)
        };
        let last_source = self.rules.last().map(|rule| &rule.source).filter(is_same).cloned();
        self.rules.push(Rule::new(
            head,
            W::one(),
            links,
            last_source.unwrap_or_else(|| flat_term(label, &source_nodes)),
            flat_term(label, &target_nodes),
        ));
        self.shapes.push(Shape { role, marks });
        Ok(check_rule_count(self.rules.len())?)
    }
}
