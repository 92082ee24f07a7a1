//! Weighted tree automata and transducers, their products, and parsing.
//!
//! Every kind of tree machine is a [`Grammar`]: a set of [`Rule`]s with a [`Term`] on each side. A
//! [`TreeMachine`] is an expression over grammars, which a query first brings to its normal
//! [`Form`]. That takes [`product`]s and [`compose`]s transducers, but leaves the sentence for
//! last. The sentence is then parsed by the [`chart`] if only the best derivations are wanted, and
//! by [`deduction`] otherwise. Both give a forest of [`parses`], from which a query picks
//! [`TreeDerivation`]s, or which [`expansion`] turns back into a grammar.

mod algebra;
mod annotations;
mod chart;
mod compose;
mod cube;
mod deduction;
mod derivation;
mod display;
mod expansion;
mod form;
mod grammar;
mod machine;
mod overlap;
mod parses;
mod product;
mod query;
mod roots;
mod rule;
mod silent;
mod term;
mod tree;
mod unknown;
mod validate;

pub use annotations::Annotations;
pub use derivation::TreeDerivation;
pub use display::Style;
pub use form::Form;
pub use grammar::Grammar;
pub use machine::{TreeMachine, TreeShape};
pub use query::{Compared, Query};
pub use rule::{NonterminalId, Rule, RuleId};
pub use term::{Node, Term};
pub use tree::{BRACKETS, Tree};
pub use unknown::OTHER_WORD;
