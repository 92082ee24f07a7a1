//! Lowers a `rewrite` block.

use crate::strings::{
    Direction, Matches, RewriteRule, Side, StringMachine, Transducer, boundaries, rewrite,
};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Name, Rewriting};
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

/// Lowers one rule. `operands` are the values of its expressions, in order.
pub fn rewrite_rule<W: Weight>(
    rule: &Rewriting,
    weight: W,
    operands: Vec<StringMachine<W>>,
) -> Result<RewriteRule<W>, Diagnostic> {
    debug_assert_eq!(operands.len(), rule.parts.iter().flatten().count());
    let mut operands = operands.into_iter();
    let [pattern, replacement, left, right] =
        rule.parts.map(|part| part.and_then(|_| operands.next()));
    let or_epsilon = |part: Option<_>| part.unwrap_or_else(|| StringMachine::string(&[]));

    let mut change = or_epsilon(pattern);
    if let Some(replacement) = replacement {
        change = as_pattern(change)?.cross(&replacement)?;
    }
    if mentions_boundary(&change) {
        return Err(Diagnostic::new("BOS and EOS can only stand in a context")
            .with_hint("to insert at an end, write ε -> \"x\" when _ EOS"));
    }

    let left = or_epsilon(left).require_acceptor("a context")?.clone();
    let right = or_epsilon(right).require_acceptor("a context")?.clone();
    Ok(RewriteRule {
        change: change.scale(weight),
        optional: rule.optional,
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
pub fn rewrite_block<W: Weight>(
    modifiers: &[Name],
    rules: &[RewriteRule<W>],
) -> Result<StringMachine<W>, Diagnostic> {
    let manner = Manner::of(modifiers)?;
    let pass = |rules: &[RewriteRule<W>]| {
        rewrite(rules, manner.direction.unwrap_or_default(), manner.matches)
            .map(StringMachine::from)
    };
    if rules.len() <= 1 {
        return Ok(pass(rules)?);
    }

    if manner.is_parallel {
        for rule in rules {
            refuse_insertion(rule)?;
        }
        return Ok(pass(rules)?);
    }

    let mut cascade = pass(&rules[..1])?;
    for rule in &rules[1..] {
        cascade = cascade.compose(&pass(std::slice::from_ref(rule))?);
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
