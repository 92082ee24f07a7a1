//! The input product with `yields(s)`, as a complete forest: the construction of Bar-Hillel, Perles
//! and Shamir by bottom-up deduction, for any lattice (cycles, ε and Σ included) and any number of
//! parameters.
//!
//! The yield of each rule is compiled to binary operations, which rules share, so that a long rule
//! becomes dotted items with common prefixes. Time is linear in the forest: O(|G| n³) without
//! parameters, O(|G| n⁶) with one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::parses::{ForestBuilder, Parses};
use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, Numbering, Result, id, post_order};
use crate::forest::{Forest, NodeId};
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::Weight;

id! {
    /// An operation of a program.
    OperationId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Nonterminal(NonterminalId),
    Word(Symbol),
    Empty,
    /// Any span, left as a hole.
    Hole,
    Concat(OperationId, OperationId),
    /// Fills the first hole of one with the other, whose holes go last.
    Fill(OperationId, OperationId),
}

#[derive(Debug)]
pub struct Program {
    operations: Numbering<Operation>,
    /// For each operation, the binary ones that have it on the left.
    continuations: Groups<OperationId>,
    /// For each operation, the rules whose whole yield it is.
    completions: Groups<RuleId>,
    /// For each operation, whether anything can stand before it, and after it. If not, only its
    /// spans at that end of the lattice are made, so a left- or right-linear grammar has a forest
    /// of linear size.
    has_neighbor: [Vec<bool>; 2],
}

impl Program {
    fn new<W: Weight>(grammar: &Grammar<W>) -> Self {
        let mut operations = Numbering::default();
        let mut add = |operation| OperationId(operations.number(operation));
        (0..grammar.nonterminal_count())
            .for_each(|at| _ = add(Operation::Nonterminal(NonterminalId::at(at))));
        let mut completions = Vec::new();
        for (id, rule) in grammar.numbered_rules() {
            // The yield of each subterm, as a list that is joined only where a call needs it whole.
            let mut yields: Vec<Vec<OperationId>> = Vec::new();
            let join = |parts: Vec<OperationId>, add: &mut dyn FnMut(Operation) -> OperationId| {
                let joined = parts
                    .into_iter()
                    .rev()
                    .reduce(|left, right| add(Operation::Concat(left, right)));
                joined.unwrap_or_else(|| add(Operation::Empty))
            };
            for &node in rule.source.iter().rev() {
                let arguments = yields.split_off(yields.len() - node.arity()).into_iter();
                yields.push(match node {
                    Node::Label(word, 0) if word != Symbol::EPSILON => {
                        vec![add(Operation::Word(word))]
                    }
                    Node::Label(..) => arguments.flatten().collect(),
                    Node::Parameter(_) => vec![add(Operation::Hole)],
                    Node::Link(link, _) => {
                        vec![arguments.rev().fold(
                            OperationId(rule.links[link as usize].0),
                            |call, argument| {
                                let argument = join(argument, &mut add);
                                add(Operation::Fill(call, argument))
                            },
                        )]
                    }
                });
            }
            let mut parts: Vec<_> =
                rule.silent_links().map(|link| OperationId(rule.links[link as usize].0)).collect();
            parts.reverse();
            parts.extend(yields.into_iter().flatten());
            completions.push((join(parts, &mut add).index(), id));
        }
        let binary =
            operations.keys().iter().enumerate().filter_map(|(at, operation)| match operation {
                Operation::Concat(left, _) | Operation::Fill(left, _) => {
                    Some((left.index(), OperationId::at(at)))
                }
                _ => None,
            });
        let continuations = Groups::collect(operations.len(), binary);
        let by_head =
            completions.iter().map(|&(operation, id)| (grammar.rule(id).head.index(), operation));
        let bodies = Groups::collect(operations.len(), by_head);
        let mut is_silent = vec![false; operations.len()];
        let silent = grammar
            .rules
            .iter()
            .flat_map(|rule| rule.silent_links().map(|link| rule.links[link as usize]));
        silent.for_each(|nonterminal| is_silent[nonterminal.index()] = true);
        let has_neighbor =
            [0, 1].map(|end| Self::with_neighbor(&operations, &bodies, &is_silent, end));
        Self {
            continuations,
            completions: Groups::collect(operations.len(), completions.iter().copied()),
            operations,
            has_neighbor,
        }
    }

    /// `end` is 0 for the left and 1 for the right. `bodies` has the yields of each nonterminal's
    /// rules. A silent link takes no room, so it is no neighbour.
    fn with_neighbor(
        operations: &Numbering<Operation>,
        bodies: &Groups<usize>,
        is_silent: &[bool],
        end: usize,
    ) -> Vec<bool> {
        let mut found = vec![operations.find(&Operation::Hole).is_some(); operations.len()];
        // The operand at this end, and the other one.
        let operands = |operation: &Operation| match operation {
            Operation::Concat(left, right) => {
                Some([end, 1 - end].map(|at| [left, right][at].index()))
            }
            _ => None,
        };
        let mut pending: Vec<usize> = operations
            .keys()
            .iter()
            .filter_map(operands)
            .filter(|&[outer, _]| !is_silent[outer])
            .map(|[_, inner]| inner)
            .collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut found[at], true) {
                pending.extend(
                    bodies[at]
                        .iter()
                        .copied()
                        .chain(operands(&operations.keys()[at]).into_iter().flatten()),
                );
            }
        }
        found
    }
}

type Span = (StateId, StateId);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    Goal,
    /// The ε-paths between two states.
    Gap(Span),
    /// What an operation derives over a span, but for the holes.
    Yield(OperationId, Span, SmallVec<[Span; 1]>),
}

/// Where a right operand must lie: from a state on, or over exactly a span.
type Meeting = (OperationId, StateId, Option<StateId>);

struct Deduction<'a, W> {
    program: &'a Program,
    builder: ForestBuilder<W, Item>,
    /// For each state, whether the span of a whole sentence can start there, and end there.
    is_end: [Vec<bool>; 2],
}

impl<W: Weight> Parses<W> {
    /// The derivations whose source yields a string of the acceptor, each times that string's
    /// weight.
    pub fn deduce(grammar: &Arc<Grammar<W>>, lattice: &Transducer<W>) -> Result<Self> {
        let program = grammar.program.get_or_init(|| Program::new(grammar));
        let mut deduction = Deduction {
            program,
            builder: ForestBuilder::new(grammar, Item::Goal),
            is_end: Default::default(),
        };
        let gaps = deduction.add_gaps(lattice)?;
        if lattice.epsilon_ranks().is_none() {
            // So far the only nodes are the goal and the gaps.
            deduction.builder.parses.endless_glue = 1..deduction.builder.nodes.len();
        }
        let mut starts = vec![false; lattice.state_count()];
        lattice.initial().iter().for_each(|(state, _)| starts[state.index()] = true);
        deduction.is_end = [
            starts,
            gaps.iter().map(|ends| ends.iter().any(|&(end, _)| lattice.is_final(end))).collect(),
        ];
        deduction.add_axioms(lattice, &gaps)?;
        deduction.saturate(grammar)?;
        let Deduction { mut builder, .. } = deduction;
        for (from, initial) in lattice.initial() {
            for (to, end, gap) in lattice
                .states()
                .flat_map(|to| gaps[to.index()].iter().map(move |&(end, gap)| (to, end, gap)))
            {
                for (start, weight) in grammar.starts.iter().filter(|_| lattice.is_final(end)) {
                    if let Some(node) = builder.nodes.find(&Item::Yield(
                        OperationId(start.0),
                        (*from, to),
                        smallvec![],
                    )) {
                        let weight = initial.times(weight).times(lattice.final_weight(end));
                        builder.parses.add_glue(
                            Forest::<W>::GOAL,
                            weight,
                            std::iter::once(NodeId(node)).chain(gap),
                        )?;
                    }
                }
            }
        }
        Ok(builder.parses)
    }
}

/// The states that ε-paths lead to from each state, with the node for those paths unless there is
/// only the empty one.
type Gaps = Groups<(StateId, Option<NodeId>)>;

impl<W: Weight> Deduction<'_, W> {
    fn add_gaps(&mut self, lattice: &Transducer<W>) -> Result<Gaps> {
        let mut gaps = Gaps::default();
        for from in lattice.states() {
            if lattice.reading_nothing(from).is_empty() {
                gaps.push([(from, None)]);
                continue;
            }
            let first = self.builder.node(Item::Gap((from, from)));
            self.builder.parses.add_glue(first, W::one(), [])?;
            let mut ends = Vec::new();
            while let Some(&Item::Gap((_, end))) =
                self.builder.nodes.keys().get(first.index() + ends.len())
            {
                let node = NodeId::at(first.index() + ends.len());
                ends.push((end, Some(node)));
                for transition in lattice.reading_nothing(end) {
                    let longer = self.builder.node(Item::Gap((from, transition.next)));
                    self.builder.parses.add_glue(longer, transition.weight.clone(), [node])?;
                }
            }
            gaps.push(ends);
        }
        Ok(gaps)
    }

    fn add_axioms(&mut self, lattice: &Transducer<W>, gaps: &Gaps) -> Result<()> {
        let operations = &self.program.operations;
        let mut add = |operation: u32, span, holes, weight: &W, gap: Option<NodeId>| {
            let node = self.builder.node(Item::Yield(OperationId(operation), span, holes));
            self.builder.parses.add_glue(node, weight.clone(), gap)
        };
        for from in lattice.states() {
            if let Some(empty) = operations.find(&Operation::Empty) {
                add(empty, (from, from), smallvec![], &W::one(), None)?;
            }
            if let Some(hole) = operations.find(&Operation::Hole) {
                let successors =
                    |state| lattice.transitions(StateId::at(state)).iter().map(|t| t.next.index());
                for to in post_order(lattice.state_count(), [from.index()], successors)
                    .0
                    .into_iter()
                    .map(StateId::at)
                {
                    add(hole, (from, to), smallvec![(from, to)], &W::one(), None)?;
                }
            }
            for &(end, gap) in &gaps[from.index()] {
                for transition in lattice.transitions(end) {
                    let named = transition
                        .input
                        .symbol()
                        .and_then(|word| operations.find(&Operation::Word(word)));
                    let all = if transition.input.is_class() { operations.keys() } else { &[] };
                    let in_class = (0..)
                        .zip(all)
                        .filter(|(_, op)| matches!(op, Operation::Word(word) if transition.input.matches(*word)));
                    for word in named.into_iter().chain(in_class.map(|(word, _)| word)) {
                        add(word, (from, transition.next), smallvec![], &transition.weight, gap)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes each item in turn and combines it with those taken before.
    fn saturate(&mut self, grammar: &Grammar<W>) -> Result<()> {
        let (program, has_holes) =
            (self.program, self.program.operations.find(&Operation::Hole).is_some());
        let mut impossible: Vec<bool> =
            program.operations.keys().iter().map(|op| matches!(op, Operation::Word(_))).collect();
        for item in self.builder.nodes.keys() {
            if let Item::Yield(operation, ..) = item {
                impossible[operation.index()] = false;
            }
        }
        let mut is_right = vec![false; program.operations.len()];
        for operation in program.operations.keys() {
            if let Operation::Concat(_, right) | Operation::Fill(_, right) = operation {
                is_right[right.index()] = true;
            }
        }
        let mut waiting: FxHashMap<Meeting, Vec<(OperationId, NodeId)>> = FxHashMap::default();
        let mut offered: FxHashMap<Meeting, Vec<NodeId>> = FxHashMap::default();
        let mut taken = 0;
        while let Some(item) = self.builder.nodes.keys().get(taken).cloned() {
            let node = NodeId::at(taken);
            taken += 1;
            let Item::Yield(operation, span, holes) = item else { continue };
            for &id in &program.completions[operation.index()] {
                let rule = grammar.rule(id);
                if !self.can_span(OperationId(rule.head.0), span) {
                    continue;
                }
                let mut in_order = holes.clone();
                let parameters = rule.source.iter().filter_map(|node| {
                    if let Node::Parameter(at) = node { Some(*at) } else { None }
                });
                holes.iter().zip(parameters).for_each(|(&hole, at)| in_order[at as usize] = hole);
                let head = self.builder.node(Item::Yield(OperationId(rule.head.0), span, in_order));
                self.builder.parses.add_rule(head, id, [node])?;
            }
            if is_right[operation.index()] {
                for end in std::iter::once(None).chain(has_holes.then_some(Some(span.1))) {
                    for &(parent, left) in
                        waiting.get(&(operation, span.0, end)).into_iter().flatten()
                    {
                        self.combine(parent, left, node)?;
                    }
                    offered.entry((operation, span.0, end)).or_default().push(node);
                }
            }
            for &parent in &program.continuations[operation.index()] {
                let meeting = match program.operations.keys()[parent.index()] {
                    Operation::Concat(_, right) if !impossible[right.index()] => {
                        (right, span.1, None)
                    }
                    Operation::Fill(_, right) => (right, holes[0].0, Some(holes[0].1)),
                    _ => continue,
                };
                for &right in offered.get(&meeting).into_iter().flatten() {
                    self.combine(parent, node, right)?;
                }
                waiting.entry(meeting).or_default().push((parent, node));
            }
        }
        Ok(())
    }

    fn can_span(&self, operation: OperationId, (from, to): Span) -> bool {
        let fits = |end: usize, state: StateId| {
            self.program.has_neighbor[end][operation.index()] || self.is_end[end][state.index()]
        };
        fits(0, from) && fits(1, to)
    }

    fn combine(&mut self, parent: OperationId, left: NodeId, right: NodeId) -> Result<()> {
        let items = self.builder.nodes.keys();
        let (Item::Yield(_, outer, first), Item::Yield(_, inner, second)) =
            (&items[left.index()], &items[right.index()])
        else {
            unreachable!("only yields meet")
        };
        let (span, kept) = match self.program.operations.keys()[parent.index()] {
            Operation::Fill(..) => (*outer, &first[1..]),
            _ => ((outer.0, inner.1), &first[..]),
        };
        if !self.can_span(parent, span) {
            return Ok(());
        }
        let head = self.builder.node(Item::Yield(
            parent,
            span,
            kept.iter().chain(second).copied().collect(),
        ));
        self.builder.parses.add_glue(head, W::one(), [left, right])
    }
}
