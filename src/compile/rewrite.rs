//! Lowers a `rewrite` block.

use crate::strings::{Direction, Matches, RewriteRule, Side, StringMachine, boundaries, rewrite};
use crate::syntax::Diagnostic;
use crate::syntax::ast::Name;
use crate::syntax::rules::{Context, Rewriting};
use crate::weight::Weight;

/// The words that may stand between `rewrite` and its brace.
const MODIFIERS: [&str; 6] = ["ltr", "rtl", "simultaneous", "longest", "shortest", "parallel"];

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
                "longest" => manner.with_matches(Matches::Longest),
                "shortest" => manner.with_matches(Matches::Shortest),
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

    /// Sets which matches count, and fails if others do already.
    fn with_matches(self, matches: Matches) -> Result<Self, Diagnostic> {
        if ![Matches::Any, matches].contains(&self.matches) {
            return Err(Diagnostic::new(
                "a block takes the longest match or the shortest, not both",
            ));
        }
        Ok(Self { matches, ..self })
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

    let mut contexts = Vec::new();
    for Context { left, right } in &rule.contexts {
        let left = take(left.is_some()).require_acceptor("a context")?.clone();
        let right = take(right.is_some()).require_acceptor("a context")?.clone();
        contexts.push([left, right]);
    }
    if contexts.is_empty() {
        contexts.push([take(false), take(false)]);
    }
    Ok(RewriteRule { change: change.scale(weight), optional: rule.change.optional, contexts })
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
