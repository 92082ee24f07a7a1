//! Weighted tree automata and transducers, their products, and parsing.

mod annotations;
mod chart;
mod compose;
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
mod roots;
mod runs;
mod silent;
mod tree;
mod unknown;
mod validate;

pub use annotations::Annotations;
pub use derivation::{Query, TreeDerivation};
pub use display::Style;
pub use form::Form;
pub use grammar::{Grammar, Node, NonterminalId, Rule, RuleId, Term};
pub use machine::{TreeMachine, TreeShape};
pub use tree::{BRACKETS, Tree};
pub use unknown::OTHER_WORD;
