//! Lowers a `rewrite` block.

use crate::strings::{
    Direction, Matches, RewriteRule, Side, StringMachine, Transducer, boundaries, rewrite,
};
use crate::syntax::Diagnostic;
use crate::syntax::ast::Name;
use crate::syntax::rules::{Contexts, Rewriting};
use crate::weight::Weight;

/// The words that may stand between `rewrite` and its brace.
const MODIFIERS: [&str; 5] = ["ltr", "rtl", "simultaneous", "longest", "parallel"];

/// What the modifiers of a block ask for.
#[derive(Default)]
struct Manner {
    /// The direction, if one is given.
    direction: Option<Direction>,
    /// Which of the matches at one place count.
    matches: Matches,
    /// Whether the rules apply all at once, and not one after the other.
    is_parallel: bool,
}

impl Manner {
    /// Reads the modifiers of a block.
    fn of(modifiers: &[Name]) -> Result<Self, Diagnostic> {
        let mut manner = Self::default();
        for Name { text, span } in modifiers {
            let outcome = match text.as_str() {
                "ltr" => manner.with_direction(Direction::LeftToRight),
                "rtl" => manner.with_direction(Direction::RightToLeft),
                "simultaneous" => manner.with_direction(Direction::Simultaneous),
                "longest" => Ok(Self { matches: Matches::Longest, ..manner }),
                "parallel" => Ok(Self { is_parallel: true, ..manner }),
                _ => Err(Diagnostic::new(format!("unknown way to rewrite: `{text}`"))
                    .with_hint(format!("the ways are {}", MODIFIERS.join(", ")))
                    .suggesting(text, MODIFIERS)),
            };
            manner = outcome.map_err(|error| error.at(*span))?;
        }
        Ok(manner)
    }

    /// Sets the direction, and fails if there is one already.
    fn with_direction(self, direction: Direction) -> Result<Self, Diagnostic> {
        if self.direction.is_some() {
            return Err(Diagnostic::new("a block has only one direction"));
        }
        Ok(Self { direction: Some(direction), ..self })
    }
}

/// Lowers one rule. It takes the values of its expressions, in order, from `operands`.
pub fn rewrite_rule<W: Weight>(
    rule: &Rewriting,
    weight: W,
    operands: &mut impl Iterator<Item = StringMachine<W>>,
) -> Result<RewriteRule<W>, Diagnostic> {
    let mut take = |is_written: bool| {
        let written = if is_written { operands.next() } else { None };
        written.unwrap_or_else(|| StringMachine::string(&[]))
    };
    let mut change = take(true);
    if rule.change.replacement.is_some() {
        change = as_pattern(change)?.cross(&take(true))?;
    }
    if mentions_boundary(&change) {
        return Err(Diagnostic::new("BOS and EOS can only stand in a context")
            .with_hint("to insert at an end, write ε -> \"x\" when _ EOS"));
    }

    let Contexts { left, right } = rule.contexts;
    let left = take(left.is_some()).require_acceptor("a context")?.clone();
    let right = take(right.is_some()).require_acceptor("a context")?.clone();
    Ok(RewriteRule {
        change: change.scale(weight),
        optional: rule.change.optional,
        contexts: [left, right],
    })
}

/// Returns the acceptor that the left side of a rule stands for. A pattern without weights is a
/// set, however many ways it has to match.
fn as_pattern<W: Weight>(pattern: StringMachine<W>) -> Result<StringMachine<W>, Diagnostic> {
    let built = pattern.require_acceptor("the left side of a rule")?.build()?;
    if built.weights().all(|weight| *weight == W::one()) {
        Ok(built.support(Side::Input)?.into())
    } else {
        Ok(pattern)
    }
}

/// Returns whether a machine reads or writes BOS or EOS.
fn mentions_boundary<W: Weight>(machine: &StringMachine<W>) -> bool {
    Side::BOTH.into_iter().any(|side| {
        let labels = machine.labels(side);
        boundaries().iter().any(|&boundary| labels.contains(&boundary.into()))
    })
}

/// Returns the machine that applies the rules one after the other or, if `parallel`, all at once.
/// `texts` say how the rules are written, for a trace.
pub fn rewrite_block<W: Weight>(
    modifiers: &[Name],
    rules: &[RewriteRule<W>],
    texts: &[String],
) -> Result<StringMachine<W>, Diagnostic> {
    let manner = Manner::of(modifiers)?;
    let pass = |rules: &[RewriteRule<W>]| {
        rewrite(rules, manner.direction.unwrap_or_default(), manner.matches)
            .map(StringMachine::from)
    };
    if rules.is_empty() || (manner.is_parallel && rules.len() > 1) {
        for rule in rules {
            refuse_insertion(rule)?;
        }
        return Ok(pass(rules)?);
    }

    let single = |at: usize| -> Result<StringMachine<W>, Diagnostic> {
        let machine = pass(&rules[at..=at])?;
        machine.set_rule(at + 1, &texts[at]);
        Ok(machine)
    };
    let mut cascade = single(0)?;
    for at in 1..rules.len() {
        cascade = cascade.compose(&single(at)?);
    }
    Ok(cascade)
}

/// Fails if a rule that is to be parallel with others matches the empty string.
fn refuse_insertion<W: Weight>(rule: &RewriteRule<W>) -> Result<(), Diagnostic> {
    let on_empty_input = Transducer::string(&[]).compose(&*rule.change.build()?)?;
    if on_empty_input.state_count() > 0 {
        return Err(Diagnostic::new("a rule that matches ε cannot be parallel with others")
            .with_hint("put the insertion in a block of its own, and compose the two"));
    }
    Ok(())
}
