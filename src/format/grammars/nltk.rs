//! NLTK's context-free grammars, as `CFG.fromstring` and `PCFG.fromstring` read them.
//!
//! A line is `NP -> Det N [0.7] | 'I' [0.3]`, where words are quoted and the probabilities are
//! optional. A line that starts with `#` is a comment, one that ends with `\` goes on in the next,
//! and `%start S` names the start, which is otherwise the first rule's head. The result is the
//! automaton of the parse trees.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::base::{Error, Numbering};
use crate::format::file::filled_lines;
use crate::format::weight;
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, check_rule_count};
use crate::weight::{Real, Weight, from_score};

/// Tells whether a `.cfg` file is NLTK's. One of Tiburon's starts, after its `%` comments, with a
/// state alone on a line.
pub fn is_grammar(text: &str) -> bool {
    let Some((_, first)) = filled_lines(text).find(|(_, line)| !line.starts_with('%')) else {
        return false;
    };
    let before_comment = first.split('%').next().unwrap_or_default();
    first.starts_with('#') || before_comment.contains("->") || before_comment.ends_with('\\')
}

/// Reads a grammar. A probability becomes its cost in a semiring of costs.
pub fn read<W: Weight>(text: &str) -> Result<Grammar<W>, Error> {
    let mut reader =
        Reader { nonterminals: Numbering::default(), rules: Vec::new(), has_probabilities: None };
    let mut start = None;
    for (number, line) in joined_lines(text)? {
        match line.strip_prefix('%') {
            Some(directive) => {
                start = Some(reader.start_directive(directive).map_err(|error| error.at(number))?)
            }
            None => reader.add_line(&line).map_err(|error| error.at(number))?,
        }
    }
    let first =
        reader.rules.first().ok_or_else(|| Error::format("there are no rules in this file"))?;
    let start = start.unwrap_or(first.head);
    if reader.has_probabilities == Some(false) {
        // NLTK's parsers find each tree once, however often its rules are written.
        let mut seen = FxHashSet::default();
        reader.rules.retain(|rule| seen.insert((rule.links.clone(), rule.source.clone())));
    }
    let grammar =
        Grammar::new(reader.nonterminals.keys().to_vec(), vec![(start, W::one())], reader.rules);
    if grammar.forest().useful_edges().items().is_empty() {
        return Err(Error::format(format!(
            "the start `{}` derives no sentence",
            grammar.names.text(start)
        ))
        .with_hint(
            "in NLTK's format words are quoted; in Tiburon's the first line names the start \
                 and nothing else",
        ));
    }
    Ok(grammar)
}

/// Returns the lines that are no comments, each joined with its continuations, and with the number
/// of its first part.
fn joined_lines(text: &str) -> Result<Vec<(usize, String)>, Error> {
    let mut lines = Vec::new();
    let mut unfinished: Option<(usize, String)> = None;
    for (number, part) in (1..).zip(text.lines()) {
        let part = part.trim();
        if unfinished.is_none() && (part.is_empty() || part.starts_with('#')) {
            continue;
        }
        let (first, before) = unfinished.take().unwrap_or((number, String::new()));
        match part.strip_suffix('\\') {
            Some(part) => unfinished = Some((first, before + part.trim_end() + " ")),
            None => lines.push((first, before + part)),
        }
    }
    match unfinished {
        Some((first, _)) => {
            Err(Error::format("this rule ends with `\\`, but no line follows").at(first))
        }
        None => Ok(lines),
    }
}

/// One of the right sides of a line.
#[derive(Default)]
struct Alternative<'a> {
    /// These are its words and its links, in order.
    children: Vec<Node>,
    /// These are the nonterminals of the links.
    links: SmallVec<[NonterminalId; 4]>,
    /// This is the number in its brackets.
    probability: Option<&'a str>,
}

/// The rules of the lines so far.
struct Reader<W> {
    /// These are the categories, by name.
    nonterminals: Numbering<String>,
    /// There is one rule for each alternative.
    rules: Vec<Rule<W>>,
    /// The first rule settles this for all.
    has_probabilities: Option<bool>,
}

impl<W: Weight> Reader<W> {
    /// Reads what follows a `%`, and returns the start that it names.
    fn start_directive(&mut self, directive: &str) -> Result<NonterminalId, Error> {
        let expected = || {
            Error::format("expected `%start` and one category")
                .with_hint("in NLTK's format, `#` starts a comment")
        };
        let Some(("start", name)) = directive.trim_start().split_once(char::is_whitespace) else {
            return Err(expected());
        };
        let (start, rest) = self.nonterminal(name.trim_start())?;
        if rest.is_empty() { Ok(start) } else { Err(expected()) }
    }

    /// Reads the category at the start of a text, and returns it with what follows it and its
    /// spaces.
    fn nonterminal<'a>(&mut self, text: &'a str) -> Result<(NonterminalId, &'a str), Error> {
        let may_start =
            |character: char| character.is_alphanumeric() || matches!(character, '_' | '/');
        let may_follow =
            |character: char| may_start(character) || matches!(character, '^' | '<' | '>' | '-');
        let (name, rest) =
            text.split_at(text.find(|character| !may_follow(character)).unwrap_or(text.len()));
        let has_features =
            rest.starts_with('[') && probability(rest).is_none() && !starts_like_number(&rest[1..]);
        if has_features || rest.starts_with('?') {
            return Err(Error::format(
                "this is one of NLTK's feature grammars, which are not supported",
            )
            .with_hint("give each combination of features a category of its own, such as NP_sg"));
        }
        if !name.starts_with(may_start) {
            let found = text.split_whitespace().next().unwrap_or_default();
            return Err(Error::format(format!(
                "expected a category or a quoted word, but found `{found}`"
            ))
            .with_hint(
                "this file is read as NLTK's, whose comments have lines of their own; Tiburon's \
                 would start with a line that names the start",
            ));
        }
        Ok((NonterminalId(self.nonterminals.number(name.into())), rest.trim_start()))
    }

    /// Adds the rules of one line.
    fn add_line(&mut self, line: &str) -> Result<(), Error> {
        let (head, rest) = self.nonterminal(line)?;
        let Some(rest) = rest.strip_prefix("->") else {
            return Err(Error::format("expected one category, a space and `->`")
                .with_hint("a rule goes on in the next line only after a `\\`"));
        };
        let mut rest = rest.trim_start();
        let mut alternative = Alternative::default();
        while let Some(first) = rest.chars().next() {
            match first {
                '|' => {
                    self.add_rule(head, std::mem::take(&mut alternative))?;
                    rest = &rest[1..];
                }
                '\'' | '"' => {
                    let (word, after) = rest[1..]
                        .split_once(first)
                        .ok_or_else(|| Error::format("a quote is never closed"))?;
                    alternative.children.push(Node::Label(Symbol::named(word), 0));
                    rest = after;
                }
                '[' => {
                    let (number, after) = probability(rest)
                        .ok_or_else(|| Error::format("expected a probability, such as [0.5]"))?;
                    if alternative.probability.replace(number).is_some() {
                        return Err(Error::format("a right side has two probabilities")
                            .with_hint("put `|` between right sides"));
                    }
                    rest = after;
                }
                _ => {
                    let (link, after) = self.nonterminal(rest)?;
                    alternative.children.push(Node::Link(alternative.links.len() as u32, 0));
                    alternative.links.push(link);
                    rest = after;
                }
            }
            rest = rest.trim_start();
        }
        self.add_rule(head, alternative)
    }

    /// Adds the rule for one right side. An empty one gets the leaf ε.
    fn add_rule(&mut self, head: NonterminalId, mut alternative: Alternative) -> Result<(), Error> {
        let has_probability = alternative.probability.is_some();
        if *self.has_probabilities.get_or_insert(has_probability) != has_probability {
            return Err(Error::format("some right sides have a probability and others have none"));
        }
        let weight = match alternative.probability {
            None => W::one(),
            Some(number) if W::SEMIRING.kind().has_costs() => {
                from_score(weight::<Real>(number)?.score())?
            }
            Some(number) => weight(number)?,
        };
        if alternative.children.is_empty() {
            alternative.children.push(Node::Label(Symbol::EPSILON, 0));
        }
        let label = Symbol::named(&self.nonterminals.keys()[head.index()]);
        let root = Node::Label(label, alternative.children.len() as u32);
        let term = std::iter::once(root).chain(alternative.children).collect();
        self.rules.push(Rule::of_automaton(head, weight, alternative.links, term));
        Ok(check_rule_count(self.rules.len())?)
    }
}

/// Tells whether a text starts with a digit or a decimal point.
fn starts_like_number(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit() || character == '.')
}

/// Splits a number in brackets from the start of a text. It may have an exponent, as small ones
/// have when NLTK prints them.
fn probability(text: &str) -> Option<(&str, &str)> {
    let (number, rest) = text.strip_prefix('[')?.split_once(']')?;
    let number = number.trim();
    if starts_like_number(number) && number.parse::<f64>().is_ok() {
        Some((number, rest))
    } else {
        None
    }
}
