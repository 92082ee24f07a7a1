//! From a grammar to text.

use rustc_hash::FxHashSet;

use super::Dialect;
use crate::format::{Fault, decimal_weight};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Style};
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
    let names = if dialect == Dialect::StringGrammar { categories(&grammar) } else { grammar.unique_names() };
    let states: FxHashSet<&str> = names.iter().map(String::as_str).collect();
    let mut text = format!("{}\n", names[grammar.starts[0].0.index()]);
    for rule in &grammar.rules {
        let (head, state) = (&names[rule.head.index()], |link: u32| &names[rule.links[link as usize].index()]);
        let write = |term: &[Node], as_string: bool, link: &dyn Fn(u32) -> String| {
            let node = |node| match node {
                Node::Label(label, _) if label != Symbol::EPSILON && states.contains(&*label.name()) => {
                    format!("\"{label}\"")
                }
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

/// The nonterminals of a `.cfg` label its parse trees, so each is named after the root that all its rules have.
fn categories<W: Weight>(grammar: &Grammar<W>) -> Vec<String> {
    let root = |head: usize| {
        let mut roots = grammar.rules_of(NonterminalId::at(head)).iter().map(|&id| match grammar.rule(id).source[0] {
            Node::Label(label, 1..) if label != Symbol::EPSILON => Some(label),
            _ => None,
        });
        roots.next()?.filter(|&first| roots.all(|other| other == Some(first))).map(|label| label.name().into_owned())
    };
    let is_bare = |name: &String| {
        name != "*e*" && !name.contains("->") && !name.contains(|c: char| c.is_whitespace() || "()#%\"".contains(c))
    };
    let mut taken = FxHashSet::default();
    let roots: Vec<_> = (0..grammar.nonterminal_count())
        .map(|head| root(head).filter(|name| is_bare(name) && taken.insert(name.clone())))
        .collect();
    let name = |(root, mut plain): (Option<String>, String)| {
        root.unwrap_or_else(|| {
            while !taken.insert(plain.clone()) {
                plain.push('_');
            }
            plain
        })
    };
    roots.into_iter().zip(grammar.unique_names()).map(name).collect()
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
