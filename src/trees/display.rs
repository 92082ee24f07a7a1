//! Rules and grammars in the syntax of tree blocks.

use rustc_hash::FxHashSet;

use super::{Grammar, LeftSide, Node, NonterminalId, Rule};
use crate::base::{Failure, Result};
use crate::strings::Side;
use crate::symbol::{Symbol, quote};
use crate::weight::Weight;

/// A way to write terms.
pub struct Style<'a> {
    /// The text between the children of a node.
    pub separator: &'a str,
    /// The text between the children of the label ε, which have no brackets round them.
    pub joiner: &'a str,
    /// The text for a node without its children.
    pub node: &'a dyn Fn(Node) -> String,
}

/// A node whose children are being written.
struct Open<'a> {
    /// The number of children that are not yet finished.
    unfinished: usize,
    /// The text between them.
    separator: &'a str,
    /// The text after the last.
    closer: &'a str,
}

impl Style<'_> {
    /// Returns the text of a term.
    pub fn write(&self, term: &[Node]) -> String {
        let mut text = String::new();
        let mut open = Vec::new();
        for &node in term {
            let unfinished = node.arity();
            if let Node::Label(Symbol::EPSILON, 1..) = node {
                open.push(Open { unfinished, separator: self.joiner, closer: "" });
                continue;
            }
            text += &(self.node)(node);
            if unfinished > 0 {
                text.push('(');
                open.push(Open { unfinished, separator: self.separator, closer: ")" });
                continue;
            }

            // A leaf finishes each node whose last child it ends.
            while let Some(finished) = open.pop_if(|parent| parent.unfinished == 1) {
                text += finished.closer;
            }
            if let Some(parent) = open.last_mut() {
                parent.unfinished -= 1;
                text += parent.separator;
            }
        }
        text
    }
}

/// Tells whether some text can stand in a block without quotes, and has no meaning there.
fn is_name(text: &str) -> bool {
    let is_variable =
        text.strip_prefix('x').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    let has_meaning = is_variable || matches!(text, "ε" | "eps" | "start" | "final");
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !has_meaning
}

/// Returns a plain name for each of some names. They differ from each other and from some labels.
fn unique_names(names: &[String], labels: FxHashSet<Symbol>) -> Vec<String> {
    let mut taken: FxHashSet<String> =
        labels.into_iter().map(|label| label.name().into()).collect();
    let mut unique = Vec::with_capacity(names.len());
    for (at, name) in names.iter().enumerate() {
        let mut name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if !is_name(&name) {
            name.insert(0, 'q');
        }
        while !taken.insert(name.clone()) {
            name = format!("{name}_{at}");
        }
        unique.push(name);
    }
    unique
}

impl<W: Weight> Grammar<W> {
    /// Returns plain names for the nonterminals, which differ from each other and from every label.
    pub fn unique_names(&self) -> Vec<String> {
        let mut labels = FxHashSet::default();
        for node in self.rules.iter().flat_map(Rule::nodes) {
            if let Node::Label(label, _) = node {
                labels.insert(label);
            }
        }
        unique_names(&self.names, labels)
    }

    /// Returns the keyword of the kind of block that can hold the rules.
    pub fn block_kind(&self) -> &'static str {
        // Only in a synchronous block can the source be a string.
        if self.has_parameters() || self.has_strings(Side::Input) {
            "scftg"
        } else if self.is_automaton() {
            "grammar"
        } else {
            "wtt"
        }
    }

    /// Returns a block with the same derivations.
    pub fn to_block(&self) -> Result<String> {
        if self.copies(Side::Output) || (self.copies(Side::Input) && self.block_kind() != "wtt") {
            return Err(Failure::Copying("no block can hold it this way round"));
        }
        let grammar = self.without_silent_links()?;
        let names = grammar.unique_names();
        let kind = grammar.block_kind();
        let mut block = format!("{kind} {{\n");
        for (start, weight) in &grammar.starts {
            block += &format!("  start {}{}\n", names[start.index()], weight_suffix(weight));
        }
        for rule in &grammar.rules {
            block += &format!("  {}\n", rule.to_text(&names, kind));
        }
        Ok(block + "}")
    }
}

/// Returns what follows a rule or a start to give it a weight.
fn weight_suffix<W: Weight>(weight: &W) -> String {
    if *weight == W::one() { String::new() } else { format!(" @ {}", weight.to_number()) }
}

impl<W: Weight> Rule<W> {
    /// Returns the rule as a line of a kind of block, given the names of the nonterminals.
    pub fn to_text(&self, names: &[String], kind: &str) -> String {
        let head = &names[self.head.index()];
        let terms = terms_text(head, &self.source, &self.target, &self.links, names, kind);
        terms + &weight_suffix(&self.weight)
    }
}

/// Returns a rule without its weight, as a line of a kind of block.
fn terms_text(
    head: &str,
    source: &[Node],
    target: &[Node],
    links: &[NonterminalId],
    names: &[String],
    kind: &str,
) -> String {
    let state = |link: u32| &names[links[link as usize].index()];
    match kind {
        "grammar" => format!("{head} -> {}", term_text(source, &|link| state(link).clone())),
        "wtt" => {
            let left = LeftSide::of(source, links.len());
            let source = term_text(&left.nodes, &|variable| match left.root(variable) {
                Some(label) => format!("{}(*)", quote(&label.name(), '"')),
                None => format!("x{}", variable + 1),
            });
            let call = |link| format!("{}(x{})", state(link), left.variables[link as usize] + 1);
            let target = term_text(target, &call);
            format!("{head}({source}) -> {target}")
        }
        _ => {
            let linked = |link: u32| format!("{}[{}]", state(link), link + 1);
            format!("{head} -> {} : {}", term_text(source, &linked), term_text(target, &linked))
        }
    }
}

/// Returns a term as a block writes it, given the text for each link.
fn term_text(term: &[Node], link_text: &dyn Fn(u32) -> String) -> String {
    let node_text = |node| match node {
        Node::Label(Symbol::EPSILON, _) => "ε".into(),
        Node::Label(label, 1..) if is_name(&label.name()) => label.to_string(),
        Node::Label(label, _) => quote(&label.name(), '"'),
        Node::Link(link, _) => link_text(link),
        Node::Parameter(index) => format!("x{}", index + 1),
        Node::Copies(_) => "copies".into(),
        Node::Deleted(_) => "*".into(),
    };
    let text = Style { separator: ", ", joiner: " · ", node: &node_text }.write(term);
    // A string of one part would otherwise be read back as a tree.
    if term[0] == Node::Label(Symbol::EPSILON, 1) { text + " · ε" } else { text }
}
