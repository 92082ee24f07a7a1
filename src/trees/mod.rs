//! Weighted tree automata and transducers, their products, and parsing.

mod chart;
mod deduction;
mod grammar;
mod machine;
mod parses;
mod product;
mod runs;
mod tree;
mod validate;

pub use grammar::{Grammar, Node, NonterminalId, Rule, RuleId, Term};
pub use machine::{TreeMachine, TreeShape};
pub use parses::TreeDerivation;
pub use tree::Tree;
