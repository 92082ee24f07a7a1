//! From a grammar to text.

use rustc_hash::FxHashSet;

use super::Dialect;
use crate::base::Error;
use crate::format::decimal_weight;
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::trees::{Grammar, LeftSide, Node, NonterminalId, Rule, Style};
use crate::weight::Weight;

/// Writes a machine with all its derivations. The string dialects get the yields of the terms.
pub fn write<W: Weight>(grammar: &Grammar<W>, dialect: Dialect) -> Result<String, Error> {
    check_kind(grammar, dialect)?;
    let mut grammar = grammar.without_silent_links()?;
    if grammar.rules.is_empty() {
        return Err(refusal("it has no derivation"));
    }
    if !grammar.has_plain_start() {
        grammar = grammar.with_one_start();
    }
    check_labels(&grammar)?;
    let names = if dialect == Dialect::StringGrammar {
        categories(&grammar)
    } else {
        grammar.plain_names()
    };
    let writer =
        Writer { dialect, names: &names, states: names.iter().map(String::as_str).collect() };
    // Without this line, Tiburon takes rules whose right sides are single symbols for those of a
    // tree grammar.
    let kind = if dialect == Dialect::StringGrammar { "% TYPE CFG\n" } else { "" };
    let mut text = format!("{kind}{}\n", names[grammar.starts[0].0.index()]);
    for rule in &grammar.rules {
        text += &writer.rule(rule);
    }
    Ok(text)
}

/// Returns the fault of a machine that the format cannot hold.
fn refusal(cause: &str) -> Error {
    Error::format(format!("this format cannot hold the machine: {cause}"))
        .with_hint("save it as .wfm")
}

/// Fails if a machine is not of the dialect's kind.
fn check_kind<W: Weight>(grammar: &Grammar<W>, dialect: Dialect) -> Result<(), Error> {
    if grammar.has_parameters() || (dialect.is_transducer() && grammar.has_strings(Side::Input)) {
        return Err(refusal("it has parameters, adjunction, or strings as its input"));
    }
    if grammar.copies(Side::Output) {
        return Err(refusal("it is the inverse of one that copies or deletes"));
    }
    if !dialect.is_transducer() && !grammar.is_automaton() {
        return Err(refusal("it is a transducer")
            .with_hint("save it as .xr, or take domain(M) or range(M)"));
    }
    if !dialect.has_strings() && grammar.has_strings(Side::Output) {
        return Err(refusal("it writes strings").with_hint("save it as .xrs or .cfg"));
    }
    Ok(())
}

/// Fails if a label cannot be written even in quotes.
fn check_labels<W: Weight>(grammar: &Grammar<W>) -> Result<(), Error> {
    for rule in &grammar.rules {
        for node in rule.source.iter().chain(rule.target.iter()) {
            let Node::Label(label, _) = node else { continue };
            let name = label.name();
            if (name.contains('"') && name != "\"") || name.contains(['\n', '\r']) {
                return Err(refusal(&format!("the symbol `{label}` cannot be quoted")));
            }
        }
    }
    Ok(())
}

/// Tells whether a name can be written only in quotes. Others get none, since to Tiburon they make
/// another symbol.
fn needs_quotes(name: &str, dialect: Dialect) -> bool {
    let is_special =
        |character: char| character.is_ascii_whitespace() || "()#%@\"".contains(character);
    let has_mark = dialect.is_transducer() && name.contains(['.', ':']);
    name == "*e*" || name.contains("->") || name.contains(is_special) || has_mark
}

/// Returns the label that all rules of a nonterminal have at their root, if there is one.
fn common_root<W: Weight>(grammar: &Grammar<W>, head: NonterminalId) -> Option<Symbol> {
    let mut common = None;
    for &id in grammar.rules_of(head) {
        let Node::Label(label, 1..) = grammar.rule(id).source[0] else { return None };
        if label == Symbol::EPSILON || *common.get_or_insert(label) != label {
            return None;
        }
    }
    common
}

/// Names the nonterminals of a `.cfg`. They label its parse trees, so each is named after its root
/// where it can be.
fn categories<W: Weight>(grammar: &Grammar<W>) -> Vec<String> {
    let words: FxHashSet<Symbol> = grammar.words(Side::Input).collect();
    let mut taken = FxHashSet::default();
    let mut roots = Vec::new();
    for head in (0..grammar.nonterminal_count()).map(NonterminalId::at) {
        let mut written = None;
        if let Some(root) = common_root(grammar, head) {
            let name = root.name();
            // Quotes can set a word apart from a state of its name only if the state has none.
            // Tiburon takes no space in the line that names the start.
            let breaks_first_line = head == grammar.starts[0].0 && name.contains([' ', '\t']);
            if !needs_quotes(&name, Dialect::StringGrammar) {
                written = Some(name.into_owned());
            } else if !words.contains(&root) && !breaks_first_line {
                written = Some(format!("\"{name}\""));
            }
        }
        roots.push(written.filter(|name| taken.insert(name.clone())));
    }
    let mut names = Vec::new();
    for (root, mut plain) in roots.into_iter().zip(grammar.plain_names()) {
        if let Some(root) = root {
            names.push(root);
            continue;
        }
        while !taken.insert(plain.clone()) {
            plain.push('_');
        }
        names.push(plain);
    }
    names
}

/// What the lines of one file share.
struct Writer<'a> {
    /// This is the kind of file.
    dialect: Dialect,
    /// This holds each nonterminal's name, as it is written.
    names: &'a [String],
    /// These are the same names, for looking up.
    states: FxHashSet<&'a str>,
}

impl Writer<'_> {
    /// Returns the line of a rule.
    fn rule<W: Weight>(&self, rule: &Rule<W>) -> String {
        let head = &self.names[rule.head.index()];
        let state = |link: u32| &self.names[rule.links[link as usize].index()];
        let weight = decimal_weight(&rule.weight);
        if !self.dialect.is_transducer() {
            let right = self.right_side(&rule.source, &|link| state(link).clone());
            return format!("{head} -> {right} # {weight}\n");
        }
        let side = LeftSide::of(&rule.source, rule.links.len());
        let left = self.tree(&side.nodes, &|variable| {
            let root = side.root(variable).map(|label| self.label(label));
            format!("x{variable}:{}", root.unwrap_or_default())
        });
        let call = |link| format!("{}.x{}", state(link), side.variables[link as usize]);
        let right = self.right_side(&rule.target, &call);
        format!("{head}.{left} -> {right} # {weight}\n")
    }

    /// Writes a term as a tree or as its yield, whichever the dialect has on the right.
    fn right_side(&self, term: &[Node], link: &dyn Fn(u32) -> String) -> String {
        if !self.dialect.has_strings() {
            return self.tree(term, link);
        }
        let mut leaves = Vec::new();
        for &node in term {
            if node.arity() == 0 && node != Node::Label(Symbol::EPSILON, 0) {
                leaves.push(self.node(node, link));
            }
        }
        if leaves.is_empty() { "*e*".into() } else { leaves.join(" ") }
    }

    /// Writes a term as a tree.
    fn tree(&self, term: &[Node], link: &dyn Fn(u32) -> String) -> String {
        Style { separator: " ", joiner: " ", node: &|node| self.node(node, link) }.write(term)
    }

    /// Writes one node, without its children.
    fn node(&self, node: Node, link: &dyn Fn(u32) -> String) -> String {
        match node {
            Node::Link(index, _) | Node::Parameter(index) => link(index),
            Node::Label(label, _) => self.label(label),
            Node::Copies(_) | Node::Deleted(_) => unreachable!("these have become variables"),
        }
    }

    /// Writes a label, in quotes if it needs them.
    fn label(&self, label: Symbol) -> String {
        let name = label.name();
        if label == Symbol::EPSILON {
            "*e*".into()
        } else if needs_quotes(&name, self.dialect) || self.states.contains(&*name) {
            format!("\"{name}\"")
        } else {
            name.into_owned()
        }
    }
}
