//! Lowers a `rewrite` block.

use crate::strings::{Direction, RewriteRule, Side, StringMachine, Transducer, boundaries};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Name, Rewriting};
use crate::weight::Weight;

/// `operands` are the values of the rule's expressions, in order.
pub fn rewrite_rule<W: Weight>(
    rule: &Rewriting,
    weight: W,
    operands: Vec<StringMachine<W>>,
) -> Result<RewriteRule<W>, Diagnostic> {
    let mut operands = operands.into_iter();
    let [pattern, replacement, left, right] =
        rule.parts.map(|part| part.and_then(|_| operands.next()));
    let [pattern, left, right] =
        [pattern, left, right].map(|part| part.unwrap_or_else(|| StringMachine::string(&[])));
    let change = match replacement {
        None => pattern,
        Some(replacement) => {
            // A pattern without weights is a set, however many ways it has to match.
            let built = pattern.require_acceptor("the left side of a rule")?.build()?;
            if built.weights().all(|weight| *weight == W::one()) {
                built.support(Side::Input)?.into()
            } else {
                pattern
            }
            .cross(&replacement)?
        }
    };
    if Side::BOTH
        .iter()
        .any(|&side| boundaries().iter().any(|&end| change.labels(side).contains(&end.into())))
    {
        return Err(Diagnostic::new("BOS and EOS can only stand in a context")
            .with_hint("to insert at an end, write ε -> \"x\" when _ EOS"));
    }
    let [left, right] =
        [&left, &right].map(|context| context.require_acceptor("a context").cloned());
    Ok(RewriteRule {
        change: change.scale(weight),
        optional: rule.optional,
        contexts: [left?, right?],
    })
}

/// The rules one after the other or, if `parallel`, all at once.
pub fn rewrite_block<W: Weight>(
    modifiers: &[Name],
    rules: &[RewriteRule<W>],
) -> Result<StringMachine<W>, Diagnostic> {
    const NAMES: [&str; 5] = ["ltr", "rtl", "simultaneous", "longest", "parallel"];
    let (mut direction, has) = (None, |word: &str| modifiers.iter().any(|name| name.text == word));
    for Name { text, span } in modifiers {
        let Some(at) = NAMES.iter().position(|name| name == text) else {
            return Err(Diagnostic::new(format!("unknown way to rewrite: `{text}`"))
                .at(*span)
                .with_hint(format!("the ways are {}", NAMES.join(", ")))
                .suggesting(text, NAMES));
        };
        if [Direction::LeftToRight, Direction::RightToLeft, Direction::Simultaneous]
            .get(at)
            .is_some_and(|&own| direction.replace(own).is_some())
        {
            return Err(Diagnostic::new("a block has only one direction").at(*span));
        }
    }
    for rule in rules.iter().filter(|_| has("parallel") && rules.len() > 1) {
        if Transducer::string(&[]).compose(&*rule.change.build()?)?.state_count() > 0 {
            return Err(Diagnostic::new("a rule that matches ε cannot be parallel with others")
                .with_hint("put the insertion in a block of its own, and compose the two"));
        }
    }
    let pass = |rules: &[RewriteRule<W>]| {
        crate::strings::rewrite(rules, direction.unwrap_or_default(), has("longest"))
            .map(StringMachine::from)
    };
    let mut passes = rules.chunks(if has("parallel") { rules.len().max(1) } else { 1 }).map(pass);
    let first = passes.next().unwrap_or_else(|| pass(&[]))?;
    passes.try_fold(first, |cascade, next| Ok(cascade.compose(&next?)))
}
