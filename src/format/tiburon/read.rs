//! From text to a grammar.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Dialect;
use super::syntax::{
    Item, Marks, Name, RuleText, Token, first_token, parse, tokenize, without_comment,
};
use crate::base::{Error, Groups, Numbering};
use crate::format::weight;
use crate::symbol::Symbol;
use crate::trees::{Grammar, LeftSide, Node, NonterminalId, Rule, Term, check_rule_count};
use crate::weight::Weight;

/// A nonterminal of the result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State<'a> {
    /// The file calls the state this.
    name: Name<'a>,
    /// The root of its input must have this label.
    constraint: Option<Symbol>,
}

impl<'a> State<'a> {
    /// Returns the state that takes any input.
    fn plain(name: Name<'a>) -> Self {
        Self { name, constraint: None }
    }
}

/// A state that is applied to a variable, on the right side of a transducer's rule.
struct Call<'a> {
    /// This state goes on with the subtree.
    state: Name<'a>,
    /// This names the subtree.
    variable: Name<'a>,
    /// This is its nonterminal, once the variable has been found on the left side.
    link: Option<NonterminalId>,
}

/// What the rules of a file share.
struct Reader<'a> {
    /// This is the kind of file.
    dialect: Dialect,
    /// The start is the first of these.
    states: Numbering<State<'a>>,
    /// These are the items of the side that is being read.
    items: Vec<Item<'a>>,
    /// These are the nodes of the term that is being made.
    nodes: Vec<Node>,
    /// Most rules of a large file have one of a few terms, which they share.
    terms: FxHashSet<Term>,
}

/// Returns the lines that hold something, without their comments and with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(without_comment)).filter(|(_, line)| !line.is_empty())
}

/// Returns the line of the first rule that has the tie of an earlier one.
pub fn first_tied_rule(text: &str) -> Option<usize> {
    let mut ties = FxHashSet::default();
    for (number, line) in filled_lines(text).skip(1) {
        // Tiburon takes the tie 0 as none.
        if let Some(tie @ 1..) = RuleText::of(line).tie
            && !ties.insert(tie)
        {
            return Some(number);
        }
    }
    None
}

/// Returns the kind of machine that the start of a text looks like, if it has a start state and then a
/// rule. Right sides count as trees until one is a string.
pub fn guess_dialect(text: &str) -> Option<Dialect> {
    let mut lines = filled_lines(text).map(|(_, line)| RuleText::of(line).sides).peekable();
    let mut tokens = Vec::new();
    tokenize(lines.next()?, Marks::Plain, &mut tokens).ok()?;
    let [Token::Name(_)] = tokens[..] else { return None };
    tokenize(lines.peek()?, Marks::Left, &mut tokens).ok()?;
    let is_transducer = match tokens[..] {
        [Token::Name(_), Token::Arrow, ..] => false,
        [Token::Name(_), Token::Dot, ..] if tokens.contains(&Token::Arrow) => true,
        _ => return None,
    };

    let marks = if is_transducer { Marks::Left } else { Marks::Plain };
    let mut items = Vec::new();
    let has_strings = lines.any(|line| {
        if tokenize(line, marks, &mut tokens).is_err() {
            return false;
        }
        let right = tokens.split(|&token| token == Token::Arrow).nth(1).unwrap_or_default();
        parse(right, &mut items).is_ok_and(|count| count > 1)
    });
    Some(match (is_transducer, has_strings) {
        (false, false) => Dialect::TreeGrammar,
        (false, true) => Dialect::StringGrammar,
        (true, false) => Dialect::TreeToTree,
        (true, true) => Dialect::TreeToString,
    })
}

/// Reads a grammar or a transducer.
pub fn read<W: Weight>(text: &str, dialect: Dialect) -> Result<Grammar<W>, Error> {
    let mut lines = filled_lines(text);
    let (start_line, line) =
        lines.next().ok_or_else(|| Error::format("there is no start state in this file"))?;
    let mut tokens = Vec::new();
    tokenize(line, Marks::Plain, &mut tokens).map_err(|error| error.at(start_line))?;
    let [Token::Name(start)] = tokens[..] else {
        return Err(Error::format("the first line must name the start state and nothing else")
            .at(start_line));
    };
    let mut reader = Reader {
        dialect,
        states: Numbering::default(),
        items: Vec::new(),
        nodes: Vec::new(),
        terms: FxHashSet::default(),
    };
    reader.state(State::plain(start));
    if !dialect.is_transducer() {
        // A leaf is a state if some rule rewrites it, so the heads must be known first.
        for (_, line) in lines.clone() {
            if let Ok((Token::Name(head), _)) = first_token(line, Marks::Plain) {
                reader.state(State::plain(head));
            }
        }
    }
    let mut rules = Vec::new();
    for (number, line) in lines {
        rules.push(reader.rule(line, &mut tokens).map_err(|error| error.at(number))?);
        check_rule_count(rules.len())?;
    }
    let start_state = NonterminalId(0);
    if !rules.iter().any(|rule| rule.head == start_state) {
        return Err(
            Error::format(format!("the start state `{}` has no rules", start.0)).at(start_line)
        );
    }
    reader.add_constrained(&mut rules)?;
    let mut names = Vec::new();
    for state in reader.states.keys() {
        names.push(match state.constraint {
            Some(label) => format!("{}_{label}", state.name.text()),
            None => state.name.text().to_owned(),
        });
    }
    Ok(Grammar::new(names, vec![(start_state, W::one())], rules))
}

impl<'a> Reader<'a> {
    /// Returns the nonterminal of a state.
    fn state(&mut self, state: State<'a>) -> NonterminalId {
        NonterminalId(self.states.number(state))
    }

    /// Returns the term that has been made, and starts another.
    fn take_term(&mut self) -> Term {
        let term = match self.terms.get(&self.nodes[..]) {
            Some(known) => known.clone(),
            None => {
                let term: Term = Arc::from(&self.nodes[..]);
                self.terms.insert(term.clone());
                term
            }
        };
        self.nodes.clear();
        term
    }

    /// Reads the rule on one line. `tokens` is only room to work in.
    fn rule<W: Weight>(
        &mut self,
        line: &'a str,
        tokens: &mut Vec<Token<'a>>,
    ) -> Result<Rule<W>, Error> {
        let text = RuleText::of(line);
        let is_transducer = self.dialect.is_transducer();
        tokenize(text.sides, if is_transducer { Marks::Left } else { Marks::Plain }, tokens)?;
        let weight = text.weight.map_or(Ok(W::one()), weight)?;
        let mut sides = tokens.split(|&token| token == Token::Arrow);
        let left = sides.next().unwrap_or_default();
        let right = sides.next().ok_or_else(|| Error::format("this rule has no `->`"))?;
        if sides.next().is_some() {
            return Err(Error::format("this rule has more than one `->`"));
        }
        if is_transducer {
            self.transducer_rule(left, right, weight)
        } else {
            self.grammar_rule(left, right, weight)
        }
    }

    /// Parses the right side, and starts its term with `root` if that side is a string.
    fn start_right_side(&mut self, tokens: &[Token<'a>], root: Symbol) -> Result<(), Error> {
        let count = parse(tokens, &mut self.items)?;
        if count == 0 {
            return Err(Error::format("this rule has no right side")
                .with_hint("the empty string is written *e*"));
        }
        if self.dialect.has_strings() {
            if self.items.len() != count as usize {
                return Err(Error::format(
                    "the right side is a tree, but this format has strings there",
                ));
            }
            self.nodes.push(Node::Label(root, count));
        } else if count > 1 {
            return Err(Error::format(
                "the right side is a string, but this format has one tree there",
            )
            .with_hint("string rules belong in a .cfg or .xrs file"));
        }
        Ok(())
    }

    /// Makes a rule of a `.rtg` or `.cfg` file from its sides.
    fn grammar_rule<W>(
        &mut self,
        left: &[Token<'a>],
        right: &[Token<'a>],
        weight: W,
    ) -> Result<Rule<W>, Error> {
        let &[Token::Name(head)] = left else {
            return Err(Error::format("the left side of a grammar's rule must be one state"));
        };
        self.start_right_side(right, Symbol::named(head.text()))?;
        let mut links = SmallVec::new();
        for &item in &self.items {
            let Item::Node(name, arity) = item else { continue };
            if arity == 0
                && let Some(state) = self.states.find(&State::plain(name))
            {
                self.nodes.push(Node::Link(links.len() as u32, 0));
                links.push(NonterminalId(state));
            } else {
                self.nodes.push(Node::Label(name.symbol(), arity));
            }
        }
        Ok(Rule::of_automaton(self.state(State::plain(head)), weight, links, self.take_term()))
    }

    /// Makes a rule of a `.xr` or `.xrs` file from its sides.
    fn transducer_rule<W>(
        &mut self,
        left: &[Token<'a>],
        right: &[Token<'a>],
        weight: W,
    ) -> Result<Rule<W>, Error> {
        let &[Token::Name(head), Token::Dot, ref left @ ..] = left else {
            return Err(Error::format(
                "the left side of a transducer's rule must start with a state and a dot",
            ));
        };
        let mut calls = SmallVec::new();
        let target = self.target(right, &mut calls)?;
        let source = self.source(left, &mut calls)?;
        let mut links = SmallVec::new();
        for Call { state, variable, link } in calls {
            links.push(link.ok_or_else(|| {
                Error::format(format!("`{}` is not on the left side", variable.0)).with_hint(
                    format!(
                        "if it is meant as a symbol, write \"{}.{}\"",
                        state.text(),
                        variable.text()
                    ),
                )
            })?);
        }
        Ok(Rule::new(self.state(State::plain(head)), weight, links, source, target))
    }

    /// Makes the term of a transducer's right side, and collects its calls.
    fn target(
        &mut self,
        tokens: &[Token<'a>],
        calls: &mut SmallVec<[Call<'a>; 8]>,
    ) -> Result<Term, Error> {
        self.start_right_side(tokens, Symbol::EPSILON)?;
        for &item in &self.items {
            match item {
                Item::Node(name, arity) => self.nodes.push(Node::Label(name.symbol(), arity)),
                Item::Variable(..) => {
                    return Err(Error::format(
                        "a variable on the right side needs a state before it",
                    ));
                }
                Item::Call { state, variable } => {
                    self.nodes.push(Node::Link(calls.len() as u32, 0));
                    calls.push(Call { state, variable, link: None });
                }
            }
        }
        Ok(self.take_term())
    }

    /// Makes the term of a transducer's left side, and gives each call its nonterminal.
    fn source(&mut self, tokens: &[Token<'a>], calls: &mut [Call<'a>]) -> Result<Term, Error> {
        if parse(tokens, &mut self.items)? != 1 {
            return Err(Error::format("the left side of a transducer's rule must be one tree"));
        }
        let mut variables = SmallVec::<[Name; 8]>::new();
        for &item in &self.items {
            match item {
                Item::Node(name, arity) => self.nodes.push(Node::Label(name.symbol(), arity)),
                Item::Variable(variable, constraint) => {
                    if variables.contains(&variable) {
                        let message = format!("the left side has `{}` twice", variable.0);
                        return Err(Error::format(message));
                    }
                    variables.push(variable);
                    let mut links = SmallVec::<[u32; 2]>::new();
                    for (link, call) in (0..).zip(&mut *calls) {
                        if call.variable == variable {
                            let state = State { name: call.state, constraint };
                            call.link = Some(NonterminalId(self.states.number(state)));
                            links.push(link);
                        }
                    }
                    LeftSide::push_variable(&mut self.nodes, &links, constraint);
                }
                Item::Call { .. } => {
                    return Err(Error::format("a `.` stands inside the left side")
                        .with_hint("quote symbols that hold one"));
                }
            }
        }
        Ok(self.take_term())
    }

    /// Gives each state with a constraint the rules of the plain state that can meet it.
    fn add_constrained<W: Clone>(&mut self, rules: &mut Vec<Rule<W>>) -> Result<(), Error> {
        let by_head =
            rules.iter().enumerate().map(|(position, rule)| (rule.head.index(), position));
        let written = Groups::collect(self.states.len(), by_head);
        let mut next = 0;
        while let Some(&State { name, constraint }) = self.states.keys().get(next) {
            let head = NonterminalId::at(next);
            next += 1;
            let Some(wanted) = constraint else { continue };
            let Some(plain) = self.states.find(&State::plain(name)) else { continue };
            for &position in &written[plain as usize] {
                let rule = self.constrained(&rules[position], wanted);
                rules.extend(rule.map(|rule| Rule { head, ..rule }));
            }
            check_rule_count(rules.len())?;
        }
        Ok(())
    }

    /// Returns a rule for only the inputs whose root has a label, unless it matches none of those.
    fn constrained<W: Clone>(&mut self, rule: &Rule<W>, wanted: Symbol) -> Option<Rule<W>> {
        match rule.source[0] {
            Node::Label(label, _) | Node::Deleted(Some(label)) => {
                (label == wanted).then(|| rule.clone())
            }
            Node::Deleted(None) => {
                Some(Rule { source: Arc::new([Node::Deleted(Some(wanted))]), ..rule.clone() })
            }
            // The rule reads nothing, so each state that it passes to must meet the constraint.
            _ => {
                let mut links = SmallVec::new();
                for link in &rule.links {
                    let passed_to = self.states.keys()[link.index()];
                    if passed_to.constraint.is_some_and(|own| own != wanted) {
                        return None;
                    }
                    links.push(self.state(State { constraint: Some(wanted), ..passed_to }));
                }
                Some(Rule { links, ..rule.clone() })
            }
        }
    }
}
