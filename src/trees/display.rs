//! Rules and grammars in the syntax of tree blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::inside_brackets;
use super::{Grammar, LeftSide, Names, Node, NonterminalId, Notation, Rule, RuleOutline};
use crate::base::{Failure, Numbering, Result};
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

/// Tells whether a name may start with a character. The language takes any letter, but these are the
/// ones that names commonly have.
fn is_letter(character: char) -> bool {
    matches!(character, 'A'..='z' | 'À'..='ɏ' | 'Α'..='ω' | 'А'..='я')
        && (character.is_alphabetic() || character == '_')
}

/// Tells whether some text is a whole number.
fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Tells whether some text can stand in a block without quotes, and has no meaning there.
fn is_name(text: &str) -> bool {
    let is_variable = text.strip_prefix('x').is_some_and(is_number);
    let has_meaning = is_variable || matches!(text, "ε" | "eps" | "start" | "final");
    text.starts_with(is_letter)
        && text.chars().all(|own| is_letter(own) || matches!(own, '0'..='9' | '₀'..='₉'))
        && !has_meaning
}

/// Returns a label as a block writes it above so many children.
pub fn label_text(label: Symbol, arity: usize) -> String {
    if label == Symbol::EPSILON {
        "ε".into()
    } else if arity > 0 && is_name(&label.name()) {
        label.to_string()
    } else {
        quote(&label.name(), '"')
    }
}

/// Returns a state's name as a block can hold it. Any text may stand in angle brackets.
fn block_name(name: &str) -> String {
    if is_number(name) || is_name(name) {
        return name.into();
    }
    let inside = inside_brackets(name).unwrap_or(name);
    let ends_name = |own: char| own.is_control() || matches!(own, '⟨' | '⟩');
    format!("⟨{}⟩", inside.replace(ends_name, "_"))
}

/// Returns a state's name in ASCII letters, digits and `_`, which other tools can read.
fn plain_name(name: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric();
    let mut plain = match inside_brackets(name) {
        Some(inside) => {
            let words: Vec<&str> = inside.split(is_foreign).filter(|own| !own.is_empty()).collect();
            words.join("_")
        }
        None => name.replace(is_foreign, "_"),
    };
    // Other tools may take even a bare x for a variable.
    if !is_name(&plain) || plain == "x" {
        plain.insert(0, 'q');
    }
    plain
}

/// Spells each name, and numbers those that are taken.
fn unique_names(
    names: &[String],
    spell: fn(&str) -> String,
    mut taken: FxHashSet<String>,
) -> Vec<String> {
    // Thousands of states may share a name, so each goes on from the number of the last.
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    let mut unique = Vec::with_capacity(names.len());
    for text in names {
        let wanted = spell(text);
        let mut name = wanted.clone();
        while !taken.insert(name.clone()) {
            let number = uses.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = spell(&match inside_brackets(&wanted) {
                Some(inside) => format!("⟨{inside} #{number}⟩"),
                None => format!("{wanted}_{number}"),
            });
        }
        unique.push(name);
    }
    unique
}

impl Names {
    /// Returns the names as blocks and pictures show them. They differ from each other.
    pub fn distinct(&self) -> Vec<String> {
        unique_names(&self.texts(), block_name, FxHashSet::default())
    }

    /// Returns the names as a run shows them, with only the parts that are states of some machine.
    /// Different states of one name are numbered, as in a block.
    pub(super) fn in_runs(&self) -> Vec<Option<String>> {
        let mut shown = Numbering::default();
        let mut numbers = Vec::with_capacity(self.len());
        for state in self.states() {
            numbers.push(self.keyed_states_text(state).map(|keyed| shown.number(keyed)));
        }
        let texts: Vec<String> = shown.keys().iter().map(|(text, _)| text.clone()).collect();
        let unique = unique_names(&texts, block_name, FxHashSet::default());
        numbers.into_iter().map(|number| Some(unique[number? as usize].clone())).collect()
    }
}

impl<W: Weight> Grammar<W> {
    /// Returns names for the files of other tools, which differ from each other and from every label.
    pub fn plain_names(&self) -> Vec<String> {
        let mut labels = FxHashSet::default();
        for node in self.rules.iter().flat_map(Rule::nodes) {
            if let Node::Label(label, _) = node {
                labels.insert(label);
            }
        }
        let taken = labels.into_iter().map(|label| label.name().into()).collect();
        unique_names(&self.names.texts(), plain_name, taken)
    }

    /// Returns a block with the same derivations.
    pub fn to_block(&self) -> Result<String> {
        let grammar = self.without_silent_links()?;
        let notation = grammar.notation();
        if self.copies(Side::Output) || (grammar.copies(Side::Input) && notation != Notation::Wtt) {
            return Err(Failure::Copying("no block can hold it this way round"));
        }
        let names = grammar.names.distinct();
        let name = |state: NonterminalId| names[state.index()].clone();
        let mut block = format!("{} {{\n", notation.keyword());
        for (start, weight) in &grammar.starts {
            block +=
                &format!("  {} {}{}\n", notation.root_word(), name(*start), weight_suffix(weight));
        }
        for rule in &grammar.rules {
            let terms = terms_text(rule.outline(), &name, notation);
            block += &format!("  {terms}{}\n", weight_suffix(&rule.weight));
        }
        Ok(block + "}")
    }

    /// Returns one of its rules as a line of its block.
    pub fn rule_text(&self, rule: &Rule<W>) -> String {
        let name = |state| self.names.text(state);
        terms_text(rule.outline(), &name, self.notation()) + &weight_suffix(&rule.weight)
    }
}

/// Returns what follows a rule or a start to give it a weight.
fn weight_suffix<W: Weight>(weight: &W) -> String {
    if *weight == W::one() { String::new() } else { format!(" @ {}", weight.to_number()) }
}

/// Returns a rule without its weight, as a line of a block.
fn terms_text(
    rule: RuleOutline,
    name: &dyn Fn(NonterminalId) -> String,
    notation: Notation,
) -> String {
    let head = name(rule.head);
    let state = |link: u32| name(rule.links[link as usize]);
    let text = |term, link_text: &dyn Fn(u32) -> String| term_text(term, link_text, notation);
    match notation {
        Notation::Wta => format!("{} -> {head}", text(rule.source, &state)),
        Notation::Grammar => format!("{head} -> {}", text(rule.source, &state)),
        Notation::Wtt => {
            let left = LeftSide::of(rule.source, rule.links.len());
            let numbers = left.numbers();
            let variable = |variable| match left.root(variable) {
                Some(label) => format!("{}(*)", quote(&label.name(), '"')),
                None => format!("x{}", numbers[variable as usize]),
            };
            let source = term_text(&left.nodes, &variable, notation);
            let call =
                |link| format!("{}({})", state(link), variable(left.variables[link as usize]));
            format!("{head}({source}) -> {}", text(rule.target, &call))
        }
        Notation::Stag | Notation::Scftg => {
            let linked = |link: u32| format!("{}[{}]", state(link), link + 1);
            format!("{head} -> {} : {}", text(rule.source, &linked), text(rule.target, &linked))
        }
    }
}

/// Returns a term as a block writes it, given the text for each link.
fn term_text(term: &[Node], link_text: &dyn Fn(u32) -> String, notation: Notation) -> String {
    let node_text = |node| match node {
        Node::Label(label, arity) => label_text(label, arity as usize),
        Node::Link(link, _) => link_text(link),
        Node::Parameter(_) if notation == Notation::Stag => "*".into(),
        Node::Parameter(index) => format!("x{}", index + 1),
        Node::Copies(_) => "copies".into(),
        Node::Deleted(_) => "*".into(),
    };
    let text = Style { separator: ", ", joiner: " · ", node: &node_text }.write(term);
    // A string of one part would otherwise be read back as a tree.
    if term[0] == Node::Label(Symbol::EPSILON, 1) { text + " · ε" } else { text }
}
