//! The notation in which a grammar is shown.
//!
//! All five kinds of block become the same rules, so a grammar remembers which kind its author
//! chose. What is made from it is shown the same way, for as long as its rules fit that notation.

use super::algebra::Facing;
use super::grammar::Operand;
use super::{Grammar, Node, Rule};
use crate::strings::Side;
use crate::weight::Weight;

/// A way to write the rules of a tree machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// An automaton from the leaves up: `S(np, vp) -> s`.
    Wta,
    /// An automaton from the root down: `s -> S(np, vp)`.
    Grammar,
    /// Rewrite rules: `q(S(x1, x2)) -> S(q(x2), q(x1))`.
    Wtt,
    /// Pairs of trees with links, and with a foot `*` where a tree adjoins.
    Stag,
    /// Pairs of trees with links, and with the parameters `x1`, `x2`, ….
    Scftg,
}

impl Notation {
    /// Returns the word that opens its block.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Wta => "wta",
            Self::Grammar => "grammar",
            Self::Wtt => "wtt",
            Self::Stag => "stag",
            Self::Scftg => "scftg",
        }
    }

    /// Returns the word that marks the state of a root. A `wta` ends there.
    pub fn root_word(self) -> &'static str {
        if self == Self::Wta { "final" } else { "start" }
    }

    /// Tells whether its rules have one tree, and not two.
    pub fn is_for_automata(self) -> bool {
        matches!(self, Self::Wta | Self::Grammar)
    }
}

/// Tells whether no state of a term has more than one parameter.
fn adjoins_only(term: &[Node]) -> bool {
    !term.iter().any(|node| matches!(node, Node::Parameter(1..) | Node::Link(_, 2..)))
}

/// Tells whether a rule leads from a state to the same state. In a `wta`, `q -> q` reads a leaf.
fn is_loop<W>(rule: &Rule<W>) -> bool {
    matches!(rule.source[0], Node::Link(link, _) if rule.link(link) == rule.head)
}

impl<W: Weight> Grammar<W> {
    /// Returns the grammar with the notation that its author chose, if that is known.
    pub fn written_as(mut self, notation: Option<Notation>) -> Self {
        self.written = notation;
        self.caches.notation.take();
        self
    }

    /// Returns its author's notation if that can hold the rules, and else the plainest that can.
    pub fn notation(&self) -> Notation {
        *self.caches.notation.get_or_init(|| {
            let plainest = [Notation::Grammar, Notation::Wtt];
            let mut candidates = self.written.into_iter().chain(plainest);
            match candidates.find(|&notation| self.fits(notation)) {
                Some(notation) => notation,
                None if self.has_parameters() && self.fits(Notation::Stag) => Notation::Stag,
                None => Notation::Scftg,
            }
        })
    }

    /// Tells whether a notation can hold the rules.
    fn fits(&self, notation: Notation) -> bool {
        // Only in a synchronous block can the source be a string.
        let reads_trees = !self.has_parameters() && !self.has_strings(Side::Input);
        let is_linear = !self.copies(Side::Input);
        match notation {
            Notation::Wta => reads_trees && self.is_automaton() && !self.rules.iter().any(is_loop),
            Notation::Grammar => reads_trees && self.is_automaton(),
            Notation::Wtt => reads_trees,
            Notation::Stag => {
                let fits =
                    |rule: &Rule<W>| adjoins_only(&rule.source) && adjoins_only(&rule.target);
                is_linear && self.rules.iter().all(fits)
            }
            Notation::Scftg => is_linear,
        }
    }

    /// Returns the notation for a derivation, whose input and output are some sides of the rules.
    pub(super) fn notation_facing(&self, facing: Facing) -> Notation {
        match self.written {
            Some(Notation::Wta) if self.is_automaton() => Notation::Wta,
            _ if facing.is_one_sided() && !self.is_automaton() => Notation::Grammar,
            Some(written @ (Notation::Stag | Notation::Scftg)) => written,
            None | Some(Notation::Grammar) if self.is_automaton() => Notation::Grammar,
            _ if self.has_parameters() || self.has_strings(facing.input) => Notation::Scftg,
            _ if self.copies(facing.output) => Notation::Scftg,
            _ => Notation::Wtt,
        }
    }
}

/// Returns the notation for a product or a composition. It is that of the first transducer among the
/// operands as they were written, or else that of the first automaton.
pub fn joint_notation<W: Weight>(one: Operand<W>, other: Operand<W>) -> Option<Notation> {
    let mut operands = [one, other];
    operands.sort_by_key(|operand| {
        let grammar = operand.grammar;
        let is_automaton =
            grammar.written.map_or(grammar.is_automaton(), Notation::is_for_automata);
        (is_automaton, operand.model_offset)
    });
    operands[0].grammar.written.or(operands[1].grammar.written)
}
