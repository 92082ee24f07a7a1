//! A machine's weights as parameters, and the forest of its derivations of one example.

use std::sync::Arc;

use crate::base::{Error, Groups, Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::kernel::Operand;
use crate::strings::{Side, StateId, StringMachine, Transducer};
use crate::symbol::Symbol;
use crate::trees::{Grammar, TreeMachine, TreeShape};
use crate::weight::{Real, Weight};

/// An input and an output. For an acceptor there is only one.
pub struct Example {
    pub input: Operand<Real>,
    pub output: Option<Operand<Real>>,
    /// How often it was seen.
    pub count: Real,
}

/// The parameters of a transducer are its transitions, then its final and its initial weights. Those of a grammar are
/// its rules.
pub enum Model {
    String(Arc<Transducer<Real>>),
    Tree(TreeMachine<Real>, Arc<Grammar<Real>>),
}

impl Model {
    pub fn of_tree_machine(machine: &TreeMachine<Real>) -> Result<Self> {
        let grammar = machine.build()?;
        let is_plain = matches!(grammar.starts[..], [(_, weight)] if weight == Real::one());
        let grammar = Arc::new(
            if is_plain { grammar.map_weights(|weight| Ok(*weight))? } else { grammar.with_one_start() }.into_model(),
        );
        Ok(Self::Tree(TreeShape::Leaf(grammar.clone()).into(), grammar))
    }

    /// The same machine with other weights, without what they make useless.
    pub fn with_weights(&self, weights: &[Real]) -> Result<Self> {
        Ok(match self {
            Self::Tree(_, grammar) => {
                let mut weights = weights.iter().copied();
                let weighed = grammar.map_weights(|_| Ok(weights.next().unwrap_or_else(Real::one)))?;
                Self::of_tree_machine(&weighed.trim().into())?
            }
            Self::String(machine) => {
                // Every state has a parameter for its final weight, but only a final one has an edge.
                let (inner, rest) = weights.split_at(machine.all_transitions().len());
                let (finals, initial) = rest.split_at(machine.state_count());
                let finals = machine.finals().map(|(state, _)| &finals[state.index()]);
                let edges = inner.iter().chain(finals).chain(initial).map(|&weight| Ok(weight));
                Self::String(Arc::new(machine.with_edge_weights(edges)?))
            }
        })
    }

    /// The derivations of an example, and for each edge the parameters whose product is its weight.
    pub(super) fn derivations(&self, Example { input, output, .. }: &Example) -> Result<(Forest<Real>, Groups<u32>)> {
        match self {
            Self::String(machine) => {
                let [x, y] = [input, output.as_ref().unwrap_or(input)].map(|side| side.as_string());
                let (x, y) = x
                    .zip(y)
                    .ok_or_else(|| Error::WrongKind { operation: "a string machine", operand: "a tree".into() })?;
                alignments(machine, x, y)
            }
            Self::Tree(machine, _) => {
                let automaton = |operand: &Operand<Real>| match operand.as_string() {
                    Some(words) => TreeMachine::yields(&StringMachine::string(words)),
                    None => Ok(TreeMachine::of_tree(operand.tree()?)),
                };
                // An input tree is itself a model, which comes before this one.
                let mut restricted = machine.clone();
                let (mut own, sides) = (0, [Some(input), output.as_ref()].into_iter().zip(Side::BOTH));
                for (operand, side) in sides.filter_map(|(operand, side)| Some((operand?, side))) {
                    own += u32::from(side == Side::Input && operand.as_string().is_none());
                    restricted = restricted.product(side, &automaton(operand)?)?;
                }
                let parses = restricted.form()?.parses()?;
                let origins = |rule: &Option<_>| {
                    rule.iter()
                        .flat_map(|&rule| &parses.grammar.rule(rule).origins)
                        .filter(|origin| origin.model == own)
                        .map(|origin| origin.rule.0)
                        .collect::<smallvec::SmallVec<[u32; 2]>>()
                };
                let parameters = parses.rules.iter().map(origins).collect();
                Ok((parses.forest, parameters))
            }
        }
    }
}

/// The paths that read x and write y.
fn alignments(machine: &Transducer<Real>, x: &[Symbol], y: &[Symbol]) -> Result<(Forest<Real>, Groups<u32>)> {
    let (mut forest, mut parameters) = (Forest::default(), Groups::default());
    let mut cells: Numbering<Option<(usize, usize, StateId)>> = Numbering::default();
    cells.number(None);
    let mut add = |head, parameter: usize, tail: Option<u32>| {
        forest.add_edge(NodeId::at(head), Real::one(), tail.map(NodeId));
        parameters.push([parameter as u32]);
        limits::within(parameters.len(), &limits::FOREST_SIZE, "edges in a forest of alignments")
    };
    let first_final = machine.all_transitions().len();
    for (at, &(state, _)) in machine.initial().iter().enumerate() {
        add(0, first_final + machine.state_count() + at, Some(cells.number(Some((0, 0, state)))))?;
    }
    let mut node = 1;
    while let Some(&Some((i, j, state))) = cells.keys().get(node) {
        if (i, j) == (x.len(), y.len()) && machine.is_final(state) {
            add(node, first_final + state.index(), None)?;
        }
        for t in machine
            .reading_nothing(state)
            .iter()
            .chain(x.get(i).into_iter().flat_map(|&symbol| machine.reading(state, symbol)))
        {
            let read = x.get(i).copied().unwrap_or_default();
            if t.output.is_epsilon() || y.get(j).is_some_and(|&symbol| t.writes(read, symbol)) {
                let next = (i + usize::from(!t.input.is_epsilon()), j + usize::from(!t.output.is_epsilon()), t.next);
                add(node, machine.position(t), Some(cells.number(Some(next))))?;
            }
        }
        node += 1;
    }
    Ok((forest, parameters))
}
