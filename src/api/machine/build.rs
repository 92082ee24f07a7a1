//! Machines that are made from no others.

use crate::api::{Result, Text};
use crate::machine::Machine;
use crate::strings::{Builder, StateId, StringMachine, Transducer, Transition, regex};
use crate::symbol::{Class, Label, Symbol, Tokens};
use crate::trees::{Tree, TreeMachine};
use crate::weight::{Semiring, Weight, with_weight};

impl Machine {
    /// Makes the acceptor of one string.
    pub fn string(text: &Text, semiring: Semiring) -> Self {
        with_weight!(semiring, |W| Self::of(StringMachine::<W>::string(&text.symbols)))
    }

    /// Makes the automaton of one tree.
    pub fn tree(tree: &Tree, semiring: Semiring) -> Self {
        with_weight!(semiring, |W| Self::of(TreeMachine::<W>::of_tree(tree)))
    }

    /// Makes the string machine with no path.
    pub fn nothing(semiring: Semiring) -> Self {
        with_weight!(semiring, |W| Self::of(StringMachine::<W>::sum(Vec::new())))
    }

    /// Makes Σ, which reads any one symbol and copies it.
    pub fn any(semiring: Semiring) -> Self {
        let label = [(Label::ANY, Label::COPY)];
        with_weight!(semiring, |W| Self::of(Transducer::<W>::path(label)))
    }

    /// Makes the acceptor that gives weight one to each string that matches a pattern as a whole.
    ///
    /// The syntax is that of the `regex` crate.
    pub fn regex(pattern: &str, semiring: Semiring) -> Result<Self> {
        with_weight!(semiring, |W| Ok(Self::of(regex::<W>(pattern)?)))
    }

    /// Returns the same machine, for which data is cut into symbols in this way.
    pub fn with_tokens(mut self, tokens: Tokens) -> Self {
        self.tokens = Some(tokens);
        self
    }
}

/// Makes the transducer that rewrites one character by a mapping of letter case, and copies any
/// other symbol.
pub fn case_mapping(map: fn(char) -> String, semiring: Semiring) -> Machine {
    // No character beyond the first two planes has a case.
    let mut changes = Vec::new();
    for character in ('\0'..'\u{20000}').filter(|character| character.is_alphabetic()) {
        let mapped = map(character);
        if !mapped.chars().eq([character]) {
            changes.push((Symbol::of_char(character), Tokens::Chars.cut_as_written(&mapped)));
        }
    }
    with_weight!(semiring, |W| Machine::of(rewriting_one::<W>(&changes)))
}

fn rewriting_one<W: Weight>(changes: &[(Symbol, Vec<Symbol>)]) -> Transducer<W> {
    let start = StateId(0);
    let end = StateId(1);
    let mut builder = Builder::with_states(2);
    builder.initial.push((start, W::one()));
    builder.add_final(end, W::one());
    for (symbol, replacement) in changes {
        builder.add_path(start, &[(*symbol).into()], replacement, W::one(), end);
    }
    let changed = Class::of_symbols(changes.iter().map(|(symbol, _)| *symbol));
    if let Some(others) = Label::of_class(Class::any().difference(&changed)) {
        builder.add(start, Transition::new(others, Label::COPY, W::one(), end));
    }
    builder.finish()
}
