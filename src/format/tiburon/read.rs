//! From text to a grammar.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Dialect;
use crate::base::Numbering;
use crate::format::{Fault, weight};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, Term, Tree};
use crate::weight::Weight;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Bare(&'a str),
    Quoted(&'a str),
    /// One of `(`, `)`, `.` and `:`, or `>` for the arrow.
    Mark(u8),
    /// A colon with a label right after it.
    Constraint,
}

/// A leaf or a label over children.
#[derive(Clone, Copy)]
enum Item<'a> {
    Name(Token<'a>, u32),
    /// `x1:` or `x1:NP`.
    Variable(&'a str, Option<Symbol>),
    /// `q.x1`.
    Call(&'a str, &'a str),
}

fn symbol(token: Token) -> Symbol {
    match token {
        Token::Bare("*e*") | Token::Mark(_) | Token::Constraint => Symbol::EPSILON,
        Token::Bare(name) | Token::Quoted(name) => Symbol::named(name),
    }
}

/// Splits a line into tokens, and returns the text of its weight. Dots and colons are marks only in transducers.
fn tokenize<'a>(line: &'a str, has_marks: bool, tokens: &mut Vec<Token<'a>>) -> Result<Option<&'a str>, Fault> {
    let bytes = line.as_bytes();
    let is_mark = |byte: u8| matches!(byte, b'(' | b')') || (has_marks && matches!(byte, b'.' | b':'));
    let is_arrow = |at: usize| bytes[at] == b'-' && bytes.get(at + 1) == Some(&b'>');
    let ends_name = |at: usize| {
        bytes[at].is_ascii_whitespace() || is_mark(bytes[at]) || matches!(bytes[at], b'"' | b'%' | b'#') || is_arrow(at)
    };
    let mut at = 0;
    tokens.clear();
    while let Some(&byte) = bytes.get(at) {
        let (token, end) = match byte {
            _ if byte.is_ascii_whitespace() => {
                at += 1;
                continue;
            }
            b'%' => break,
            b'#' => return Ok(line[at + 1..].split(['%', '@']).next().map(str::trim)),
            b'@' if line[at + 1..].split('%').next().is_some_and(|tie| tie.trim().parse::<u64>().is_ok()) => break,
            b'"' if line[at..].starts_with("\"\"\"") => (Token::Quoted("\""), at + 3),
            b'"' => {
                let length = line[at + 1..].find('"').ok_or_else(|| Fault::new("a quote is never closed"))?;
                if length == 0 {
                    return Err(Fault::new("a quoted symbol is empty").hint("the empty string is written *e*"));
                }
                (Token::Quoted(&line[at + 1..][..length]), at + length + 2)
            }
            b':' if has_marks && at + 1 < bytes.len() && (!ends_name(at + 1) || bytes[at + 1] == b'"') => {
                (Token::Constraint, at + 1)
            }
            _ if is_mark(byte) => (Token::Mark(byte), at + 1),
            _ if is_arrow(at) => (Token::Mark(b'>'), at + 2),
            _ => {
                let end = (at + 1..bytes.len()).find(|&end| ends_name(end)).unwrap_or(bytes.len());
                (Token::Bare(&line[at..end]), end)
            }
        };
        tokens.push(token);
        at = end;
    }
    Ok(None)
}

/// Appends the items of some trees in pre-order, and returns the number of trees.
fn parse<'a>(mut tokens: &[Token<'a>], items: &mut Vec<Item<'a>>) -> Result<u32, Fault> {
    let (mut open, mut roots): (SmallVec<[usize; 8]>, _) = (SmallVec::new(), 0);
    items.clear();
    while !tokens.is_empty() {
        let (item, length) = match *tokens {
            [Token::Mark(b')'), ..] => {
                open.pop().ok_or_else(|| Fault::new("a `)` closes nothing"))?;
                tokens = &tokens[1..];
                continue;
            }
            [Token::Mark(b'>'), ..] => return Err(Fault::new("this rule has more than one `->`")),
            [Token::Mark(_) | Token::Constraint, ..] => {
                return Err(
                    Fault::new("a `(`, `.` or `:` stands where a symbol should").hint("quote symbols that hold one")
                );
            }
            [Token::Bare(name), Token::Mark(b':'), ..] => (Item::Variable(name, None), 2),
            [Token::Bare(name), Token::Constraint, label, ..] => (Item::Variable(name, Some(symbol(label))), 3),
            [Token::Bare(state) | Token::Quoted(state), Token::Mark(b'.'), Token::Bare(variable), ..] => {
                (Item::Call(state, variable), 3)
            }
            [name, Token::Mark(b'('), ..] => (Item::Name(name, 0), 2),
            _ => (Item::Name(tokens[0], 0), 1),
        };
        match open.last().map(|&parent| &mut items[parent]) {
            Some(Item::Name(_, arity)) => *arity += 1,
            _ => roots += 1,
        }
        open.extend((matches!(item, Item::Name(..)) && length == 2).then_some(items.len()));
        items.push(item);
        tokens = &tokens[length..];
    }
    if open.is_empty() { Ok(roots) } else { Err(Fault::new("a `(` is never closed")) }
}

/// A tree written as `S(NP(I) sleep)`.
pub fn read_tree(text: &str) -> Result<Tree, Fault> {
    let (mut tokens, mut items) = (Vec::new(), Vec::new());
    if tokenize(text, false, &mut tokens)?.is_some() || parse(&tokens, &mut items)? != 1 {
        return Err(Fault::new("expected one tree, with no weight"));
    }
    Ok(Tree(
        items
            .iter()
            .filter_map(|item| if let Item::Name(token, arity) = item { Some((symbol(*token), *arity)) } else { None })
            .collect(),
    ))
}

/// A state, and the label that the root of its input must have.
type State<'a> = (&'a str, Option<Symbol>);

struct Reader<'a> {
    dialect: Dialect,
    states: Numbering<State<'a>>,
    sides: [Vec<Item<'a>>; 2],
    nodes: Vec<Node>,
    /// Most rules of a large file have one of a few shapes.
    terms: FxHashMap<Term, ()>,
}

pub fn read<W: Weight>(text: &str, dialect: Dialect) -> Result<Grammar<W>, Fault> {
    let is_transducer = matches!(dialect, Dialect::TreeToTree | Dialect::TreeToString);
    let mut lines =
        (1..).zip(text.lines()).filter(|(_, line)| !matches!(line.trim_start().as_bytes(), [] | [b'%', ..]));
    let (mut tokens, (start_line, line)) =
        (Vec::new(), lines.next().ok_or_else(|| Fault::new("there is no start state in this file"))?);
    tokenize(line, false, &mut tokens).map_err(|fault| fault.at(start_line))?;
    let [Token::Bare(start) | Token::Quoted(start)] = tokens[..] else {
        return Err(Fault::new("the first line must name the start state and nothing else").at(start_line));
    };
    let mut reader = Reader {
        dialect,
        states: Numbering::default(),
        sides: Default::default(),
        nodes: Vec::new(),
        terms: FxHashMap::default(),
    };
    reader.states.number((start, None));
    if !is_transducer {
        // A leaf is a state if some rule rewrites it.
        let heads =
            lines.clone().filter_map(|(_, line)| line.split_once("->")).map(|(head, _)| head.trim().trim_matches('"'));
        heads.for_each(|head| _ = reader.states.number((head, None)));
    }
    let mut rules = Vec::new();
    for (number, line) in lines {
        let mut read = || {
            let weight = tokenize(line, is_transducer, &mut tokens)?.map_or(Ok(W::one()), weight)?;
            let arrow = tokens
                .iter()
                .position(|&token| token == Token::Mark(b'>'))
                .ok_or_else(|| Fault::new("this rule has no `->`"))?;
            if is_transducer {
                reader.transducer_rule(&tokens, arrow, weight)
            } else {
                reader.grammar_rule(&tokens, arrow, weight)
            }
        };
        rules.push(read().map_err(|fault| fault.at(number))?);
    }
    if !rules.iter().any(|rule| rule.head.0 == 0) {
        return Err(Fault::new(format!("the start state `{start}` has no rules")).at(start_line));
    }
    reader.add_constrained(&mut rules);
    let name = |(state, label): &State| label.map_or_else(|| state.to_string(), |label| format!("{state}_{label}"));
    Ok(Grammar::new(reader.states.keys().iter().map(name).collect(), vec![(NonterminalId(0), W::one())], rules))
}

impl<'a> Reader<'a> {
    fn take_term(&mut self) -> Term {
        let known = self.terms.get_key_value(&self.nodes[..]).map(|(term, _)| term.clone());
        let term = known.unwrap_or_else(|| self.terms.entry(Arc::from(&self.nodes[..])).insert_entry(()).key().clone());
        self.nodes.clear();
        term
    }

    /// Parses the right side, and starts its term with `root` if that side is a string.
    fn right_side(&mut self, tokens: &[Token<'a>], root: Symbol) -> Result<(), Fault> {
        let count = parse(tokens, &mut self.sides[1])?;
        match self.dialect {
            _ if count == 0 => Err(Fault::new("this rule has no right side").hint("the empty string is written *e*")),
            Dialect::StringGrammar | Dialect::TreeToString if self.sides[1].len() == count as usize => {
                self.nodes.push(Node::Label(root, count));
                Ok(())
            }
            Dialect::StringGrammar | Dialect::TreeToString => {
                Err(Fault::new("the right side is a tree, but this format has strings there"))
            }
            _ if count > 1 => Err(Fault::new("the right side is a string, but this format has one tree there")
                .hint("string rules belong in a .cfg or .xrs file")),
            _ => Ok(()),
        }
    }

    fn grammar_rule<W>(&mut self, tokens: &[Token<'a>], arrow: usize, weight: W) -> Result<Rule<W>, Fault> {
        let [Token::Bare(name) | Token::Quoted(name)] = tokens[..arrow] else {
            return Err(Fault::new("the left side of a grammar's rule must be one state"));
        };
        self.right_side(&tokens[arrow + 1..], Symbol::named(name))?;
        let mut links = SmallVec::new();
        for &item in &self.sides[1] {
            let Item::Name(token, arity) = item else { continue };
            let state =
                if let (Token::Bare(name), 0) = (token, arity) { self.states.find(&(name, None)) } else { None };
            self.nodes
                .push(state.map_or_else(|| Node::Label(symbol(token), arity), |_| Node::Link(links.len() as u32, 0)));
            links.extend(state.map(NonterminalId));
        }
        Ok(Rule::of_automaton(NonterminalId(self.states.number((name, None))), weight, links, self.take_term()))
    }

    fn transducer_rule<W>(&mut self, tokens: &[Token<'a>], arrow: usize, weight: W) -> Result<Rule<W>, Fault> {
        let [Token::Bare(state) | Token::Quoted(state), Token::Mark(b'.'), ref left @ ..] = tokens[..arrow] else {
            return Err(Fault::new("the left side of a transducer's rule must start with a state and a dot"));
        };
        if parse(left, &mut self.sides[0])? != 1 {
            return Err(Fault::new("the left side of a transducer's rule must be one tree"));
        }
        self.right_side(&tokens[arrow + 1..], Symbol::EPSILON)?;
        let not_linear = |message: String| Fault::new(message).hint("only linear, nondeleting rules are supported");
        let mut calls: SmallVec<[(&str, &str); 8]> = SmallVec::new();
        for &item in &self.sides[1] {
            self.nodes.push(match item {
                Item::Name(token, arity) => Node::Label(symbol(token), arity),
                Item::Call(_, variable) if calls.iter().any(|call| call.1 == variable) => {
                    return Err(not_linear(format!("this rule copies `{variable}`")));
                }
                Item::Call(state, variable) => {
                    calls.push((state, variable));
                    Node::Link(calls.len() as u32 - 1, 0)
                }
                Item::Variable(name, _) => {
                    return Err(Fault::new(format!("on the right side, write a state before the variable: q.{name}")));
                }
            });
        }
        let (target, mut links) =
            (self.take_term(), SmallVec::<[Option<NonterminalId>; 8]>::from_elem(None, calls.len()));
        for &item in &self.sides[0] {
            self.nodes.push(match item {
                Item::Name(token, arity) => Node::Label(symbol(token), arity),
                Item::Variable(name, label) => {
                    let link = calls
                        .iter()
                        .position(|call| call.1 == name)
                        .ok_or_else(|| not_linear(format!("this rule deletes `{name}`")))?;
                    if links[link].replace(NonterminalId(self.states.number((calls[link].0, label)))).is_some() {
                        return Err(not_linear(format!("the left side has `{name}` twice")));
                    }
                    Node::Link(link as u32, 0)
                }
                Item::Call(..) => {
                    return Err(Fault::new("a `.` stands inside the left side").hint("quote symbols that hold one"));
                }
            });
        }
        let unbound = |(link, call): (Option<_>, &(&str, &str))| {
            link.ok_or_else(|| {
                Fault::new(format!("`{}` is not on the left side", call.1))
                    .hint(format!("if it is meant as a symbol, write \"{}.{}\"", call.0, call.1))
            })
        };
        let links = links.into_iter().zip(&calls).map(unbound).collect::<Result<_, _>>()?;
        Ok(Rule::new(NonterminalId(self.states.number((state, None))), weight, links, self.take_term(), target))
    }

    /// A state with a constraint gets the rules of the plain state that can meet it.
    fn add_constrained<W: Clone>(&mut self, rules: &mut Vec<Rule<W>>) {
        let (written, mut at) = (rules.len(), 0);
        while let Some(&(name, constraint)) = self.states.keys().get(at) {
            let (head, plain) = (NonterminalId::at(at), self.states.find(&(name, None)));
            at += 1;
            for index in (0..written).take(if constraint.is_some() { written } else { 0 }) {
                let Some(rule) = rules.get(index).filter(|rule| Some(rule.head.0) == plain) else { continue };
                let mut rule = Rule { head, ..rule.clone() };
                match (rule.source[0], rule.links.first().map(|link| self.states.keys()[link.index()])) {
                    (Node::Label(label, _), _) if Some(label) == constraint => {}
                    (Node::Link(..), Some((next, own))) if own.is_none() || own == constraint => {
                        rule.links[0] = NonterminalId(self.states.number((next, constraint)))
                    }
                    _ => continue,
                }
                rules.push(rule);
            }
        }
    }
}
