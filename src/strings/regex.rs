//! Regular expressions in the usual syntax, as unambiguous acceptors.

use regex_syntax::hir::{self, Hir, HirKind, Look};

use super::{Side, StringMachine, Transducer};
use crate::base::{Failure, Result};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::{Boolean, Weight};

/// A class up to this size becomes one transition for each member, which every algorithm handles
/// fastest.
const SPELT_OUT: usize = 64;

/// Gives weight one to each string that matches the whole pattern.
pub fn regex<W: Weight>(pattern: &str) -> Result<Transducer<W>> {
    parse_regex(pattern)?.build()?.support(Side::Input)?.reduce().map_weights(|_| Ok(W::one()))
}

/// Returns an expression with the pattern's strings, and perhaps many paths for each.
pub fn parse_regex(pattern: &str) -> Result<StringMachine<Boolean>> {
    let parsed = regex_syntax::parse(pattern).map_err(|error| {
        let cause = match &error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            _ => error.to_string(),
        };
        Failure::BadRegex(format!("bad regular expression: {cause}"))
    })?;
    lower(&parsed, Position { is_first: true, is_last: true })
}

/// Where a part stands in its pattern. An anchor changes nothing at an end, and is refused
/// elsewhere.
#[derive(Clone, Copy)]
struct Position {
    /// Whether nothing can come before the part.
    is_first: bool,
    /// Whether nothing can come after the part.
    is_last: bool,
}

/// Returns the expression for one part of a pattern.
fn lower(part: &Hir, position: Position) -> Result<StringMachine<Boolean>> {
    Ok(match part.kind() {
        HirKind::Empty => StringMachine::string(&[]),
        HirKind::Look(Look::Start) if position.is_first => StringMachine::string(&[]),
        HirKind::Look(Look::End) if position.is_last => StringMachine::string(&[]),
        HirKind::Look(_) => {
            let cause = "a pattern matches whole strings, so ^ and $ may stand only at its ends, \
                         and \\b nowhere";
            return Err(Failure::BadRegex(cause.into()));
        }
        HirKind::Literal(bytes) => {
            let text = String::from_utf8_lossy(&bytes.0);
            let symbols: Vec<Symbol> = text.chars().map(Symbol::of_char).collect();
            StringMachine::string(&symbols)
        }
        HirKind::Class(hir::Class::Unicode(class)) => {
            one_of(class.iter().map(|range| (range.start(), range.end())))
        }
        HirKind::Class(hir::Class::Bytes(class)) => {
            one_of(class.iter().map(|range| (range.start().into(), range.end().into())))
        }
        HirKind::Capture(group) => lower(&group.sub, position)?,
        HirKind::Repetition(repeat) => {
            let body = lower(&repeat.sub, Position { is_first: false, is_last: false })?;
            body.repeat(repeat.min as usize, repeat.max.map(|max| max as usize))?
        }
        HirKind::Concat(parts) => {
            let mut lowered = Vec::new();
            for (at, part) in parts.iter().enumerate() {
                let is_first = position.is_first && at == 0;
                let is_last = position.is_last && at + 1 == parts.len();
                lowered.push(lower(part, Position { is_first, is_last })?);
            }
            StringMachine::concat(lowered)
        }
        HirKind::Alternation(choices) => {
            let lowered = choices.iter().map(|choice| lower(choice, position));
            StringMachine::sum(lowered.collect::<Result<_>>()?)
        }
    })
}

/// Returns the acceptor of any one character in some ranges.
fn one_of(ranges: impl Iterator<Item = (char, char)>) -> StringMachine<Boolean> {
    let class = Class::of_chars(ranges);
    // Only `.` and negated classes reach the last code point. They mean "anything else", words
    // included.
    let class = if class.contains(Symbol::of_char(char::MAX)) {
        class.union(&Class::all_words())
    } else {
        class
    };
    let labels: Vec<Label> = match class.size() {
        Some(size) if size <= SPELT_OUT => class.members().map(Label::from).collect(),
        _ => Label::of_class(class).into_iter().collect(),
    };
    StringMachine::sum(
        labels.into_iter().map(|label| Transducer::path([(label, Label::COPY)]).into()).collect(),
    )
}
