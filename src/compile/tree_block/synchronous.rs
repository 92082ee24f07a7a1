//! The rules of `stag` and `scftg` blocks.
//!
//! A link is a state with a number, which stands once on each side, and its children there are its
//! arguments. The parameters of an `scftg` rule are `x1`, `x2`, …. A `stag` rule has at most one,
//! the foot node `*`.

use super::terms::{bare, variable};
use super::{Block, Links, Lowered, Rank, Result};
use crate::base::Numbering;
use crate::strings::Side;
use crate::syntax::ast::TermId;
use crate::syntax::rules::{BlockKind, Head, Term};
use crate::syntax::{Diagnostic, Span};
use crate::trees::{Node, NonterminalId};

/// Returns an error for a rule that copies or deletes.
fn not_linear(message: String, span: Span) -> Diagnostic {
    Diagnostic::new(message).at(span).with_hint(
        "only a wtt may copy or delete; here each link stands once on each side, as each \
         parameter does",
    )
}

/// Returns the error for the second use of a variable.
fn copies(variable: usize, span: Span) -> Diagnostic {
    not_linear(format!("this rule copies `x{variable}`, by using it twice"), span)
}

/// Returns the error for a variable that is never used.
fn deletes(variable: usize, span: Span) -> Diagnostic {
    not_linear(format!("this rule deletes `x{variable}`"), span)
}

/// A use of a parameter.
struct Parameter {
    /// Its number, as it is written.
    number: usize,
    /// Where it stands.
    span: Span,
}

/// The links that a rule has shown so far, in the order of their first mention.
#[derive(Default)]
struct Linking<'a> {
    /// The link for each number in square brackets.
    numbers: Numbering<&'a str>,
    /// The state of each link.
    states: Links,
    /// For each link and side, its rank there.
    ranks: Vec<[Option<Rank>; 2]>,
}

impl<'a> Linking<'a> {
    /// Returns the node for a term that is a link.
    fn link(&mut self, block: &Block, side: Side, term: &'a Term) -> Result<Option<Node>> {
        let Some(name) = bare(term) else { return Ok(None) };
        let Some(number) = &term.link else {
            if term.children.is_empty() && block.states.find(name).is_some() {
                let hint = format!("write {name}[1] on both sides, or \"{name}\" for the word");
                return Err(Diagnostic::new(format!("the state `{name}` has no link number"))
                    .at(term.span)
                    .with_hint(hint));
            }
            return Ok(None);
        };

        let state = block.state(name, term.span)?;
        let link = self.numbers.number(number) as usize;
        if link == self.states.len() {
            self.states.push(state);
            self.ranks.push([None; 2]);
        }

        let rank = Rank { parameters: term.children.len(), span: term.span };
        if self.ranks[link][side as usize].replace(rank).is_some() {
            let message = format!("the link [{number}] stands twice on one side");
            return Err(not_linear(message, term.span));
        }
        if self.states[link] != state {
            let message = format!("the link [{number}] joins two different states");
            return Err(Diagnostic::new(message).at(term.span));
        }
        if block.kind == BlockKind::Stag && rank.parameters > 1 {
            return Err(Diagnostic::new("a state adjoins at one subtree")
                .at(term.span)
                .with_hint("for more parameters, use an scftg block"));
        }
        Ok(Some(Node::Link(link as u32, rank.parameters as u32)))
    }
}

impl<'a> Block<'a> {
    /// Lowers the rule `head -> source : target`, whose head stands at `span`.
    pub(super) fn synchronous_rule(
        &mut self,
        head: NonterminalId,
        span: Span,
        source: TermId,
        target: TermId,
    ) -> Result<Lowered> {
        let mut linking = Linking::default();
        let (source, parameters) = self.synchronous_side(Side::Input, source, &mut linking)?;
        self.agree(head, Side::Input, Rank { parameters, span })?;
        let (target, parameters) = self.synchronous_side(Side::Output, target, &mut linking)?;
        self.agree(head, Side::Output, Rank { parameters, span })?;

        for (link, ranks) in linking.ranks.iter().enumerate() {
            for side in Side::BOTH {
                let Some(rank) = ranks[side as usize] else {
                    let number = linking.numbers.keys()[link];
                    let place = ranks.iter().flatten().next().map_or(span, |other| other.span);
                    let message = format!("the link [{number}] is on one side only");
                    return Err(not_linear(message, place));
                };
                self.agree(linking.states[link], side, rank)?;
            }
        }
        Ok(Lowered::PairRule { head, links: linking.states, source, target })
    }

    /// Returns the nodes of one side of a rule, and its number of parameters.
    fn synchronous_side(
        &self,
        side: Side,
        root: TermId,
        linking: &mut Linking<'a>,
    ) -> Result<(Vec<Node>, usize)> {
        let mut parameters = Vec::new();
        let nodes = self.lower(root, |term| match self.parameter(term) {
            Some(number) => {
                parameters.push(Parameter { number, span: term.span });
                Ok(Some(Node::Parameter(number.saturating_sub(1) as u32)))
            }
            None => linking.link(self, side, term),
        })?;
        self.check_parameters(&mut parameters)?;
        Ok((nodes, parameters.len()))
    }

    /// Returns the number of a term that is a parameter.
    fn parameter(&self, term: &Term) -> Option<usize> {
        if term.link.is_some() || !term.children.is_empty() {
            None
        } else if self.kind == BlockKind::Stag {
            matches!(term.head, Head::Foot).then_some(1)
        } else {
            variable(term)
        }
    }

    /// Fails unless the parameters of a side are numbered from one, with no gap and no repeat.
    fn check_parameters(&self, parameters: &mut [Parameter]) -> Result<()> {
        parameters.sort_by_key(|parameter| parameter.number);
        for (expected, &Parameter { number, span }) in (1..).zip(&*parameters) {
            if number == expected {
                continue;
            }
            return Err(if self.kind == BlockKind::Stag {
                not_linear("this side has two foot nodes".into(), span)
            } else if number == 0 {
                not_linear("parameters are numbered from `x1`".into(), span)
            } else if number < expected {
                copies(number, span)
            } else {
                deletes(expected, span)
            });
        }
        Ok(())
    }
}
