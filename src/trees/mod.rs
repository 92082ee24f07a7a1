//! Weighted tree automata and transducers, their products, and parsing.
//!
//! Every kind of tree machine is a [`Grammar`]: a set of [`Rule`]s with a [`Term`] on each side. A
//! [`TreeMachine`] is an expression over grammars, which a query first brings to its normal
//! [`Form`]. That takes [`product`]s and [`compose`]s transducers, but leaves the sentence for
//! last. The dense [`chart`] gives its sums, and picks the edges near its best derivations; for a
//! grammar with parameters it does so on a [`relaxation`]. All else is parsed by [`deduction`]. The
//! result is a forest of [`parses`], from which a query picks [`TreeDerivation`]s, which [`cube`]
//! pruning weighs by a language model, or which [`expansion`] turns back into a grammar.

mod algebra;
mod annotations;
mod automata;
mod brackets;
mod chart;
mod compose;
mod copying;
mod cube;
mod deduction;
mod derivation;
mod display;
mod expansion;
mod form;
mod grammar;
mod history;
mod items;
mod log_linear;
mod machine;
mod names;
mod notation;
mod overlap;
mod parses;
mod product;
mod query;
mod relaxation;
mod roots;
mod rule;
mod siblings;
mod silent;
mod spans;
mod term;
mod tree;
mod unknown;
mod validate;

pub use annotations::{Annotations, EMPTY_ELEMENT};
pub use brackets::with_known_brackets;
pub use chart::SumTables;
pub use copying::LeftSide;
pub use derivation::{TreeDerivation, Visit};
pub use display::Style;
pub use form::Form;
pub use grammar::Grammar;
pub use history::{History, Stop, unless_one};
pub use items::{Chart, ChartItem, Usage};
pub use log_linear::{FeatureValue, Features, LogLinear};
pub use machine::{TreeMachine, TreeShape};
pub use names::Names;
pub use notation::Notation;
pub use query::{Compared, Query};
pub use rule::{Links, NonterminalId, Rule, RuleId, RuleOutline, check_rule_count};
pub use siblings::MORE_CHILDREN;
pub use term::{Node, Term};
pub use tree::Tree;
pub use unknown::{OTHER_WORD, word_classes};
