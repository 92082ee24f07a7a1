//! Rules and grammars in the syntax of tree blocks.

use rustc_hash::FxHashSet;

use super::{Grammar, Node, Rule};
use crate::strings::Side;
use crate::symbol::{Symbol, quote};
use crate::weight::Weight;

/// How to write a term.
pub struct Style<'a> {
    pub separator: &'a str,
    /// What joins the children of the label ε.
    pub joiner: &'a str,
    pub node: &'a dyn Fn(Node) -> String,
}

impl Style<'_> {
    pub fn write(&self, term: &[Node]) -> String {
        // For each open node: the children still to come, what stands between them, and what closes
        // it.
        let (mut text, mut open) = (String::new(), Vec::new());
        for &node in term {
            match node {
                Node::Label(Symbol::EPSILON, arity @ 1..) => {
                    open.push((arity as usize, self.joiner, ""))
                }
                _ if node.arity() > 0 => {
                    text += &((self.node)(node) + "(");
                    open.push((node.arity(), self.separator, ")"));
                }
                _ => {
                    text += &(self.node)(node);
                    while let Some((_, _, closer)) = open.pop_if(|(left, ..)| *left == 1) {
                        text += closer;
                    }
                    if let Some((left, separator, _)) = open.last_mut() {
                        *left -= 1;
                        text += separator;
                    }
                }
            }
        }
        text
    }
}

fn is_name(text: &str) -> bool {
    let is_variable =
        text.strip_prefix('x').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    let has_meaning = is_variable || matches!(text, "ε" | "eps" | "start" | "final");
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !has_meaning
}

impl<W: Weight> Grammar<W> {
    /// Plain names for the nonterminals, which differ from each other and from every label.
    pub fn unique_names(&self) -> Vec<String> {
        let nodes = self.rules.iter().flat_map(|rule| rule.source.iter().chain(rule.target.iter()));
        let labels: FxHashSet<Symbol> = nodes
            .filter_map(|node| if let Node::Label(label, _) = node { Some(*label) } else { None })
            .collect();
        let mut taken: FxHashSet<String> =
            labels.into_iter().map(|label| label.name().into()).collect();
        let unique = |(at, name): (usize, &String)| {
            let mut name: String =
                name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
            name = if is_name(&name) { name } else { format!("q{name}") };
            while !taken.insert(name.clone()) {
                name = format!("{name}_{at}");
            }
            name
        };
        self.names.iter().enumerate().map(unique).collect()
    }

    /// The kind of block that can hold the rules.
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
    pub fn to_block(&self) -> crate::base::Result<String> {
        let grammar = self.without_silent_links()?;
        let (names, kind) = (grammar.unique_names(), grammar.block_kind());
        let starts = grammar
            .starts
            .iter()
            .map(|(start, weight)| format!("start {}{}", names[start.index()], weighed(weight)));
        let lines = starts.chain(grammar.rules.iter().map(|rule| rule.to_text(&names, kind)));
        Ok(format!("{kind} {{\n{}}}", lines.map(|line| format!("  {line}\n")).collect::<String>()))
    }
}

fn weighed<W: Weight>(weight: &W) -> String {
    if *weight == W::one() { String::new() } else { format!(" @ {}", weight.to_number()) }
}

impl<W: Weight> Rule<W> {
    /// As a line of a kind of block.
    pub fn to_text(&self, names: &[String], kind: &str) -> String {
        let state = |link: u32| &names[self.links[link as usize].index()];
        let write = |term: &[Node], link: &dyn Fn(u32) -> String| {
            let node = |node| match node {
                Node::Label(Symbol::EPSILON, _) => "ε".into(),
                Node::Label(label, 1..) if is_name(&label.name()) => label.to_string(),
                Node::Label(label, _) => quote(&label.name(), '"'),
                Node::Link(at, _) => link(at),
                Node::Parameter(at) => format!("x{}", at + 1),
            };
            let text = Style { separator: ", ", joiner: " · ", node: &node }.write(term);
            if term[0] == Node::Label(Symbol::EPSILON, 1) { text + " · ε" } else { text }
        };
        let (head, linked) =
            (&names[self.head.index()], |link: u32| format!("{}[{}]", state(link), link + 1));
        let rule = match kind {
            "grammar" => format!("{head} -> {}", write(&self.source, &|link| state(link).clone())),
            "wtt" => {
                let (variable, call) = (
                    |link| format!("x{}", link + 1),
                    |link| format!("{}(x{})", state(link), link + 1),
                );
                format!(
                    "{head}({}) -> {}",
                    write(&self.source, &variable),
                    write(&self.target, &call)
                )
            }
            _ => format!(
                "{head} -> {} : {}",
                write(&self.source, &linked),
                write(&self.target, &linked)
            ),
        };
        rule + &weighed(&self.weight)
    }
}
