//! A machine's weights as parameters, and the forest of its derivations of one example.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Normalization, classes};
use crate::base::{Failure, Groups, Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::kernel::Operand;
use crate::strings::{Side, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Label, Symbol};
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

    /// Returns the derivations of an example.
    pub(super) fn derivations(&self, example: &Example) -> Result<Derivations> {
        match self {
            Self::Tree(machine, _) => parses(machine, example),
            Self::String(machine) => {
                let output = example.output.as_ref().unwrap_or(&example.input);
                alignments(machine, string(&example.input)?, string(output)?)
            }
        }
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

/// A state that a path is in, with how far it has come in an example.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    /// The path has read this many symbols.
    read: usize,
    /// It has written this many.
    written: usize,
    /// It has reached this state.
    state: StateId,
}

/// Returns the paths that read `input` and write `output`. No class of the machine may match their
/// symbols.
fn alignments(
    machine: &Transducer<Real>,
    input: &[Symbol],
    output: &[Symbol],
) -> Result<Derivations> {
    let mut forest = Forest::default();
    let mut parameters = Groups::default();
    let mut add = |head, parameter: usize, tail: Option<u32>| {
        forest.add_edge(NodeId::at(head), Real::one(), tail.map(NodeId));
        parameters.push([parameter as u32]);
        limits::within(parameters.len(), &limits::FOREST_SIZE, "edges in a forest of alignments")
    };

    // The first node is the forest's goal, which is no cell.
    let mut cells: Numbering<Option<Cell>> = Numbering::default();
    cells.number(None);
    let first_final = machine.all_transitions().len();
    let first_initial = first_final + machine.state_count();
    for (at, &(state, _)) in machine.initial().iter().enumerate() {
        let start = cells.number(Some(Cell { read: 0, written: 0, state }));
        add(0, first_initial + at, Some(start))?;
    }

    let mut node = 1;
    while let Some(&Some(cell)) = cells.keys().get(node) {
        if cell.read == input.len() && cell.written == output.len() && machine.is_final(cell.state)
        {
            add(node, first_final + cell.state.index(), None)?;
        }
        for reads in next_labels(input, cell.read) {
            for writes in next_labels(output, cell.written) {
                let read = cell.read + usize::from(!reads.is_epsilon());
                let written = cell.written + usize::from(!writes.is_epsilon());
                for transition in labelled(machine.transitions(cell.state), reads, writes) {
                    let next = cells.number(Some(Cell { read, written, state: transition.next }));
                    add(node, machine.position(transition), Some(next))?;
                }
            }
        }
        node += 1;
    }
    Ok(Derivations { forest, parameters })
}

/// Returns the labels that can come next at a position in a string: ε, and the symbol there.
fn next_labels(string: &[Symbol], position: usize) -> SmallVec<[Label; 2]> {
    let mut labels = smallvec::smallvec![Label::EPSILON];
    labels.extend(string.get(position).map(|&symbol| Label::from(symbol)));
    labels
}

/// Finds the transitions with two labels among those of a state, which are sorted by them.
fn labelled(
    all: &[Transition<Real>],
    input: Label,
    output: Label,
) -> impl Iterator<Item = &Transition<Real>> {
    let first =
        all.partition_point(|transition| (transition.input, transition.output) < (input, output));
    all[first..]
        .iter()
        .take_while(move |transition| transition.input == input && transition.output == output)
}
