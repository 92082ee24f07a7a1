//! From a grammar to text.

use super::Dialect;
use crate::format::{Fault, decimal_weight};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, Style};
use crate::weight::Weight;

/// The string dialects get the yields of the terms.
pub fn write<W: Weight>(grammar: &Grammar<W>, dialect: Dialect) -> Result<String, Fault> {
    let is_transducer = matches!(dialect, Dialect::TreeToTree | Dialect::TreeToString);
    let refuse =
        |cause: &str, hint: &str| Err(Fault::new(format!("this format cannot hold the machine: {cause}")).hint(hint));
    let has_strings = |side| grammar.has_strings(side);
    if grammar.has_parameters() || (is_transducer && has_strings(Side::Input)) {
        return refuse("it has parameters, adjunction, or strings as its input", "save it as .wfm");
    } else if !is_transducer && !grammar.is_automaton() {
        return refuse("it is a transducer", "save it as .xr, or take domain(M) or range(M)");
    } else if matches!(dialect, Dialect::TreeGrammar | Dialect::TreeToTree) && has_strings(Side::Output) {
        return refuse("it writes strings", "save it as .xrs or .cfg");
    }
    let mut grammar = grammar.without_silent_links()?;
    if !matches!(&grammar.starts[..], [(_, weight)] if *weight == W::one()) {
        grammar = grammar.with_one_start();
    }
    let mut nodes = grammar.rules.iter().flat_map(|rule| rule.source.iter().chain(rule.target.iter()));
    let is_unquotable = |name: &str| (name.contains('"') && name != "\"") || name.contains(['\n', '\r']);
    if let Some(Node::Label(label, _)) =
        nodes.find(|node| matches!(node, Node::Label(label, _) if is_unquotable(&label.name())))
    {
        return refuse(&format!("the symbol `{label}` cannot be quoted"), "save it as .wfm");
    }
    if grammar.rules.is_empty() {
        return refuse("it has no derivation", "save it as .wfm");
    }
    let names = grammar.unique_names();
    let mut text = format!("{}\n", names[grammar.starts[0].0.index()]);
    for rule in &grammar.rules {
        let (head, state) = (&names[rule.head.index()], |link: u32| &names[rule.links[link as usize].index()]);
        let write = |term: &[Node], as_string: bool, link: &dyn Fn(u32) -> String| {
            let node = |node| match node {
                Node::Label(label, _) => quoted(label),
                Node::Link(at, _) | Node::Parameter(at) => link(at),
            };
            if !as_string {
                return Style { separator: " ", joiner: " ", node: &node }.write(term);
            }
            let leaves = term.iter().filter(|&&leaf| leaf.arity() == 0 && leaf != Node::Label(Symbol::EPSILON, 0));
            Some(leaves.map(|&leaf| node(leaf)).collect::<Vec<_>>().join(" "))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "*e*".into())
        };
        let as_string = matches!(dialect, Dialect::StringGrammar | Dialect::TreeToString);
        let (left, right) = match is_transducer {
            true => (
                format!("{head}.{}", write(&rule.source, false, &|link| format!("x{link}:"))),
                write(&rule.target, as_string, &|link| format!("{}.x{link}", state(link))),
            ),
            false => (head.clone(), write(&rule.source, as_string, &|link| state(link).clone())),
        };
        text += &format!("{left} -> {right} # {}\n", decimal_weight(&rule.weight));
    }
    Ok(text)
}

fn quoted(label: Symbol) -> String {
    let name = label.name();
    match label {
        Symbol::EPSILON => "*e*".into(),
        _ if name == "*e*"
            || name.contains("->")
            || name.contains(|c: char| c.is_whitespace() || "().:#%@\"".contains(c)) =>
        {
            format!("\"{name}\"")
        }
        _ => name.into(),
    }
}
