//! A machine's weights as parameters, and the forest of its derivations of one example.

use std::sync::Arc;

use super::{Aligner, Normalization, classes};
use crate::base::{Failure, Groups, Result};
use crate::forest::Forest;
use crate::kernel::Operand;
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::Symbol;
use crate::trees::{Grammar, TreeMachine, TreeShape};
use crate::weight::{Real, Weight};

/// Something that a machine should derive.
pub struct Example {
    /// What the machine reads.
    pub input: Operand<Real>,
    /// What it writes, unless it is an acceptor.
    pub output: Option<Operand<Real>>,
    /// How often the example was seen.
    pub count: Real,
}

/// A machine whose weights are to be learned.
#[derive(Clone)]
pub enum Model {
    /// The parameters of a transducer are its transitions, then its final and its initial weights.
    String(Arc<Transducer<Real>>),
    /// The parameters of a tree machine are the rules of its grammar.
    Tree(TreeMachine<Real>, Arc<Grammar<Real>>),
}

/// The ways in which a model derives one example.
pub struct Derivations {
    /// The derivations, whose weights are yet to be set.
    pub forest: Forest<Real>,
    /// For each edge of the forest, the parameters whose product is its weight.
    pub parameters: Groups<u32>,
}

impl Model {
    /// Expands a tree machine into one grammar, all of whose weights are those of rules.
    pub fn of_tree_machine(machine: &TreeMachine<Real>) -> Result<Self> {
        let grammar = machine.build()?;
        let grammar = if grammar.has_plain_start() {
            grammar.map_weights(|weight| Ok(*weight))?
        } else {
            grammar.with_one_start()
        };
        let grammar = Arc::new(grammar.into_model());
        Ok(Self::Tree(TreeShape::Leaf(grammar.clone()).into(), grammar))
    }

    /// Gives each symbol of the examples its own parameters, where it shared those of a class.
    /// Training needs this.
    pub fn for_examples(self, examples: &[Example], normalization: Normalization) -> Result<Self> {
        match self {
            Self::String(machine) if machine.has_classes() => {
                Ok(Self::String(Arc::new(classes::spell_out(&machine, examples, normalization)?)))
            }
            other => Ok(other),
        }
    }

    /// Returns the same machine with other weights, without what they make useless.
    pub fn with_weights(&self, weights: &[Real]) -> Result<Self> {
        match self {
            Self::Tree(_, grammar) => {
                let mut weights = weights.iter().copied();
                let weighed =
                    grammar.map_weights(|_| Ok(weights.next().unwrap_or_else(Real::one)))?;
                Self::of_tree_machine(&weighed.trim().into())
            }
            Self::String(machine) => {
                // Every state has a parameter for its final weight, but only a final one has an
                // edge.
                let (inner, rest) = weights.split_at(machine.all_transitions().len());
                let (finals, initial) = rest.split_at(machine.state_count());
                let finals = machine.finals().map(|(state, _)| &finals[state.index()]);
                let edges = inner.iter().chain(finals).chain(initial).map(|&weight| Ok(weight));
                Ok(Self::String(Arc::new(machine.with_edge_weights(edges)?)))
            }
        }
    }

    /// Prepares it for finding the derivations of many examples.
    pub(super) fn deriver(&self) -> Deriver<'_> {
        match self {
            Self::Tree(machine, _) => Deriver::Tree(machine),
            Self::String(machine) => Deriver::String(Aligner::new(machine)),
        }
    }
}

/// A model that is ready to derive examples.
pub(super) enum Deriver<'a> {
    String(Aligner<'a>),
    Tree(&'a TreeMachine<Real>),
}

impl Deriver<'_> {
    /// Returns the derivations of an example.
    pub fn derivations(&self, example: &Example) -> Result<Derivations> {
        match self {
            Self::Tree(machine) => parses(machine, example),
            Self::String(aligner) => {
                let (input, output) = example.strings()?;
                aligner.derivations(input, output)
            }
        }
    }
}

impl Example {
    /// Returns what a string machine reads and writes for it.
    pub fn strings(&self) -> Result<(&[Symbol], &[Symbol])> {
        Ok((string(&self.input)?, string(self.output.as_ref().unwrap_or(&self.input))?))
    }
}

/// Returns the symbols of a string, and refuses a tree.
fn string(operand: &Operand<Real>) -> Result<&[Symbol]> {
    operand.as_string().ok_or_else(|| Failure::WrongKind {
        operation: "a string machine",
        operand: "a tree".into(),
    })
}

/// Returns the automaton of a tree, or that of all trees whose yield is a string.
fn automaton(operand: &Operand<Real>) -> Result<TreeMachine<Real>> {
    match operand.as_string() {
        Some(words) => TreeMachine::yields(&StringMachine::string(words)),
        None => Ok(TreeMachine::of_tree(operand.tree()?)),
    }
}

/// Returns a tree machine's derivations of an example, with the rules that each edge uses.
fn parses(machine: &TreeMachine<Real>, example: &Example) -> Result<Derivations> {
    let mut restricted = machine.product(Side::Input, &automaton(&example.input)?)?;
    if let Some(output) = &example.output {
        restricted = restricted.product(Side::Output, &automaton(output)?)?;
    }
    // An input tree is itself a model, which comes before this one.
    let own_model = u32::from(example.input.as_string().is_none());
    let parses = restricted.form()?.parses()?;
    let mut parameters = Groups::default();
    for rule in &parses.rules {
        let origins = rule.iter().flat_map(|&rule| &parses.grammar.rule(rule).origins);
        parameters
            .push(origins.filter(|origin| origin.model == own_model).map(|origin| origin.rule.0));
    }
    Ok(Derivations { forest: parses.forest, parameters })
}
