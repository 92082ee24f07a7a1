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

/// An expression with the pattern's strings, and perhaps many paths for each.
pub fn parse_regex(pattern: &str) -> Result<StringMachine<Boolean>> {
    let parsed = regex_syntax::parse(pattern).map_err(|error| {
        let cause = match &error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            _ => error.to_string(),
        };
        Failure::BadRegex(format!("bad regular expression: {cause}"))
    })?;
    lower(&parsed, true, true)
}

/// `first` and `last` say whether the part stands at an end of the pattern, where an anchor changes
/// nothing.
fn lower(part: &Hir, first: bool, last: bool) -> Result<StringMachine<Boolean>> {
    Ok(match part.kind() {
        HirKind::Empty => StringMachine::string(&[]),
        HirKind::Look(Look::Start) if first => StringMachine::string(&[]),
        HirKind::Look(Look::End) if last => StringMachine::string(&[]),
        HirKind::Look(_) => {
            let cause = "a pattern matches whole strings, so ^ and $ may stand only at its ends, and \\b nowhere";
            return Err(Failure::BadRegex(cause.into()));
        }
        HirKind::Literal(bytes) => StringMachine::string(
            &String::from_utf8_lossy(&bytes.0).chars().map(Symbol::of_char).collect::<Vec<_>>(),
        ),
        HirKind::Class(hir::Class::Unicode(class)) => {
            one_of(class.iter().map(|range| (range.start(), range.end())))
        }
        HirKind::Class(hir::Class::Bytes(class)) => {
            one_of(class.iter().map(|r| (r.start().into(), r.end().into())))
        }
        HirKind::Capture(group) => lower(&group.sub, first, last)?,
        HirKind::Repetition(repeat) => lower(&repeat.sub, false, false)?
            .repeat(repeat.min as usize, repeat.max.map(|max| max as usize))?,
        HirKind::Concat(parts) => {
            let lowered = parts
                .iter()
                .enumerate()
                .map(|(at, p)| lower(p, first && at == 0, last && at + 1 == parts.len()));
            StringMachine::concat(lowered.collect::<Result<_>>()?)
        }
        HirKind::Alternation(parts) => {
            StringMachine::sum(parts.iter().map(|p| lower(p, first, last)).collect::<Result<_>>()?)
        }
    })
}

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
