//! The input product with `yields(s)`, as a complete forest.
//!
//! # Idea
//! This is the intersection of a grammar with a finite automaton, here called the lattice, by the
//! construction of Bar-Hillel, Perles and Shamir ("On formal properties of simple phrase structure
//! grammars", 1961). It is done by bottom-up deduction, so only what derives something is made.
//!
//! The yield of each rule is first compiled to a [`program`] of binary operations. An *item*
//! `[X, p, q]` says that operation X derives the words on some path from state p to state q. With
//! parameters, an item also lists the spans that it leaves as holes. Items follow by these rules:
//!
//! ```text
//! a transition from p to q reads w       ⊢  [Word(w), p, q]
//! p is a state                           ⊢  [Empty, p, p]
//! q can be reached from p                ⊢  [Hole, p, q; (p, q)]
//! [X, p, q; H]  and  [Y, q, r; K]        ⊢  [Concat(X, Y), p, r; H K]
//! [X, p, q; (r, s) H]  and  [Y, r, s; K] ⊢  [Fill(X, Y), p, q; H K]
//! [X, p, q; H], X the yield of A's rule  ⊢  [A, p, q; H in the order of A's parameters]
//! ```
//!
//! Each item is a node of the forest and each inference an edge. Only the last kind applies a rule
//! of the grammar; the others are glue. Items are taken in the order that they appear, and each is
//! combined with those taken before, so every pair meets exactly once.
//!
//! The lattice's ε-paths are nodes too, called *gaps*. A gap belongs to the word after it, or to
//! the end of the sentence. That leaves one way to share out a path among the words, so the forest
//! has exactly one derivation for each derivation of the grammar and path of the lattice that
//! agree.
//!
//! # Preconditions
//! None beyond a well-formed grammar. The lattice may have cycles, ε and classes such as Σ, and the
//! grammar any number of parameters. Weights are only copied to edges, so any semiring will do.
//!
//! # Cost
//! Time is linear in the forest. For n states that is O(|G| n³) without parameters, and O(|G| n⁶)
//! with one, as for tree-adjoining grammars.

mod program;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use program::Program;

use super::parses::{ForestBuilder, Parses};
use super::spans::Spans;
use super::{Grammar, NonterminalId};
use crate::base::limits::Cap;
use crate::base::{Groups, Result, post_order};
use crate::forest::{Forest, NodeId};
use crate::strings::{StateId, Transducer, Transition};
use crate::weight::Weight;
use program::{Operation, OperationId};

/// The paths between two states of the lattice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Span {
    /// The state where they begin.
    from: StateId,
    /// The state where they end.
    to: StateId,
}

/// The spans within an item's own that its parameters will derive.
type Holes = SmallVec<[Span; 1]>;

/// A node of the forest.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    /// The whole lattice.
    Goal,
    /// The ε-paths between two states.
    Gap(Span),
    /// What an operation derives over a span, but for the holes.
    Yield(OperationId, Span, Holes),
}

/// The ε-paths from some state to one other.
#[derive(Clone, Copy)]
struct Gap {
    /// The state that they lead to.
    end: StateId,
    /// Their node, unless no ε-transition leaves their start and there is only the empty path.
    node: Option<NodeId>,
}

/// What a left operand asks of its right operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Meeting {
    /// The operation of the right operand.
    operation: OperationId,
    /// The state where it must begin.
    from: StateId,
    /// The state where it must end, if it is to fill a hole.
    to: Option<StateId>,
}

/// A left operand that waits for right ones.
#[derive(Clone, Copy)]
struct Waiting {
    /// The binary operation that would join them.
    parent: OperationId,
    /// The item of the left operand.
    left: NodeId,
}

/// The items that have been taken, filed under where they can meet others.
#[derive(Default)]
struct Taken {
    /// The left operands.
    waiting: FxHashMap<Meeting, Vec<Waiting>>,
    /// The right operands.
    offered: FxHashMap<Meeting, Vec<NodeId>>,
}

/// Tells whether a nonterminal is wanted with some ends: its first state, those of each hole, and its
/// last.
pub type Admits<'a> = &'a dyn Fn(NonterminalId, &[StateId]) -> bool;

/// The spans over which items are made.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// What can stand only at an edge of the sentence is made only there.
    Sentence,
    /// Everything is made over every span.
    Everywhere,
}

/// A forest in the making.
struct Deduction<'a, W> {
    /// The grammar whose sources are parsed.
    grammar: &'a Grammar<W>,
    /// Its yields, compiled.
    program: &'a Program,
    /// The acceptor that is parsed.
    lattice: &'a Transducer<W>,
    /// What tells which items of nonterminals are wanted, if not all are.
    admits: Option<Admits<'a>>,
    /// The items and edges so far. The list of items is also the agenda.
    builder: ForestBuilder<W, Item>,
    /// For each state, whether the span of a whole sentence can start there.
    can_start: Vec<bool>,
    /// For each state, whether the span of a whole sentence can end there.
    can_end: Vec<bool>,
}

impl<W: Weight> Parses<W> {
    /// Returns the derivations whose source yields a string of the acceptor, each times that
    /// string's weight.
    pub fn deduce(
        grammar: &Arc<Grammar<W>>,
        lattice: &Transducer<W>,
        most_edges: Cap,
    ) -> Result<Self> {
        Self::deduce_within(grammar, lattice, None, most_edges)
    }

    /// Does as [`Self::deduce`] does, and keeps only the items of nonterminals that are admitted.
    pub fn deduce_within(
        grammar: &Arc<Grammar<W>>,
        lattice: &Transducer<W>,
        admits: Option<Admits>,
        most_edges: Cap,
    ) -> Result<Self> {
        Self::deduce_reaching(grammar, lattice, admits, Reach::Sentence, most_edges)
    }

    /// Does as [`Self::deduce`] does, and makes every item that a textbook's chart has, even where no
    /// rule could use it.
    pub fn deduce_everywhere(
        grammar: &Arc<Grammar<W>>,
        lattice: &Transducer<W>,
        most_edges: Cap,
    ) -> Result<Self> {
        Self::deduce_reaching(grammar, lattice, None, Reach::Everywhere, most_edges)
    }

    /// Makes the items that are admitted and within reach.
    fn deduce_reaching(
        grammar: &Arc<Grammar<W>>,
        lattice: &Transducer<W>,
        admits: Option<Admits>,
        reach: Reach,
        most_edges: Cap,
    ) -> Result<Self> {
        let program = grammar.caches.program.get_or_init(|| Program::new(grammar));
        let mut builder = ForestBuilder::new(grammar, Item::Goal);
        builder.parses.most_edges = most_edges;
        let gaps = add_gaps(&mut builder, lattice)?;
        if lattice.epsilon_ranks().is_none() {
            // There is an ε-cycle, and so far the only nodes are the goal and the gaps.
            builder.parses.endless_glue = 1..builder.nodes.len();
        }

        let is_everywhere = reach == Reach::Everywhere;
        let mut can_start = vec![is_everywhere; lattice.state_count()];
        for (state, _) in lattice.initial() {
            can_start[state.index()] = true;
        }
        let reaches_final = |own: &[Gap]| own.iter().any(|gap| lattice.is_final(gap.end));
        let can_end = gaps.iter().map(|own| is_everywhere || reaches_final(own)).collect();

        let mut deduction =
            Deduction { grammar, program, lattice, admits, builder, can_start, can_end };
        deduction.add_axioms(&gaps)?;
        deduction.saturate()?;
        deduction.add_goal_edges(&gaps)?;
        let ForestBuilder { mut parses, nodes } = deduction.builder;
        parses.spans = Spans::over(lattice);
        note_spans(&mut parses.spans, program, nodes.keys());
        Ok(parses)
    }
}

/// Notes the span of each item of a nonterminal.
fn note_spans(spans: &mut Spans, program: &Program, items: &[Item]) {
    for (at, item) in items.iter().enumerate() {
        if let Item::Yield(operation, span, holes) = item
            && let Operation::Nonterminal(_) = program.operations()[operation.index()]
        {
            spans.push(NodeId::at(at), ends(*span, holes));
        }
    }
}

/// Returns where a span begins, both ends of each of its holes, and where it stops.
fn ends(span: Span, holes: &Holes) -> impl Iterator<Item = StateId> {
    let inner = holes.iter().flat_map(|hole| [hole.from, hole.to]);
    [span.from].into_iter().chain(inner).chain([span.to])
}

/// Adds the nodes and edges of all ε-paths, and returns the gaps from each state.
fn add_gaps<W: Weight>(
    builder: &mut ForestBuilder<W, Item>,
    lattice: &Transducer<W>,
) -> Result<Groups<Gap>> {
    let mut gaps = Groups::default();
    for from in lattice.states() {
        if lattice.reading_nothing(from).is_empty() {
            gaps.push([Gap { end: from, node: None }]);
            continue;
        }
        let first = builder.node(Item::Gap(Span { from, to: from }));
        builder.parses.add_glue(first, W::one(), [])?;

        // The nodes from `first` on are the queue of a breadth-first search.
        let mut own = Vec::new();
        while let Some(&Item::Gap(span)) = builder.nodes.keys().get(first.index() + own.len()) {
            let node = NodeId::at(first.index() + own.len());
            own.push(Gap { end: span.to, node: Some(node) });
            for transition in lattice.reading_nothing(span.to) {
                let longer = builder.node(Item::Gap(Span { from, to: transition.next }));
                builder.parses.add_glue(longer, transition.weight.clone(), [node])?;
            }
        }
        gaps.push(own);
    }
    Ok(gaps)
}

impl<W: Weight> Deduction<'_, W> {
    /// Adds the items that follow from the lattice alone: empty strings, holes and words.
    fn add_axioms(&mut self, gaps: &Groups<Gap>) -> Result<()> {
        let lattice = self.lattice;
        let empty = self.program.find(Operation::Empty);
        let hole = self.program.find(Operation::Hole);
        for from in lattice.states() {
            if let Some(empty) = empty {
                let item = Item::Yield(empty, Span { from, to: from }, Holes::new());
                self.add_axiom(item, W::one(), None)?;
            }
            if let Some(hole) = hole {
                self.add_holes(hole, from)?;
            }
            for gap in &gaps[from.index()] {
                for transition in lattice.transitions(gap.end) {
                    self.add_words(from, gap.node, transition)?;
                }
            }
        }
        Ok(())
    }

    /// Adds an item that needs nothing but the gap before it, if there is one.
    fn add_axiom(&mut self, item: Item, weight: W, gap: Option<NodeId>) -> Result<()> {
        let node = self.builder.node(item);
        self.builder.parses.add_glue(node, weight, gap)
    }

    /// Adds a hole from a state to each that can be reached from it.
    fn add_holes(&mut self, hole: OperationId, from: StateId) -> Result<()> {
        let lattice = self.lattice;
        let successors = |state| {
            lattice.transitions(StateId::at(state)).iter().map(|transition| transition.next.index())
        };
        let (reached, _) = post_order(lattice.state_count(), [from.index()], successors);
        for to in reached {
            let span = Span { from, to: StateId::at(to) };
            self.add_axiom(Item::Yield(hole, span, smallvec![span]), W::one(), None)?;
        }
        Ok(())
    }

    /// Adds each word of the grammar that a transition reads, after a gap that begins at `from`.
    fn add_words(
        &mut self,
        from: StateId,
        gap: Option<NodeId>,
        transition: &Transition<W>,
    ) -> Result<()> {
        let program = self.program;
        let span = Span { from, to: transition.next };
        let mut add = |word| {
            self.add_axiom(Item::Yield(word, span, Holes::new()), transition.weight.clone(), gap)
        };
        if transition.input.is_class() {
            for (at, operation) in program.operations().iter().enumerate() {
                if matches!(operation, Operation::Word(word) if transition.input.matches(*word)) {
                    add(OperationId::at(at))?;
                }
            }
        } else if let Some(symbol) = transition.input.symbol()
            && let Some(word) = program.find(Operation::Word(symbol))
        {
            add(word)?;
        }
        Ok(())
    }

    /// Takes each item in turn and combines it with those taken before, until none is left.
    fn saturate(&mut self) -> Result<()> {
        let program = self.program;
        let has_holes = program.find(Operation::Hole).is_some();
        let words = words_by_state(program, self.builder.nodes.keys(), self.lattice.state_count());
        let mut taken = Taken::default();
        let mut next = 0;
        while let Some(item) = self.builder.nodes.keys().get(next).cloned() {
            let node = NodeId::at(next);
            next += 1;
            let Item::Yield(operation, span, holes) = item else { continue };
            self.complete_rules(node, operation, span, &holes)?;

            if program.is_right_operand[operation.index()] {
                let after_left = Meeting { operation, from: span.from, to: None };
                self.offer(&mut taken, after_left, node)?;
                if has_holes {
                    self.offer(&mut taken, Meeting { to: Some(span.to), ..after_left }, node)?;
                }
            }

            // A large grammar has thousands of words that may follow, and a sentence has few.
            if program.is_before_word[operation.index()] {
                for &(word, right) in &words[span.to.index()] {
                    if let Some(parent) = program.find(Operation::Concat(operation, word)) {
                        self.combine(parent, node, right)?;
                    }
                }
            }
            for &parent in &program.continuations[operation.index()] {
                let meeting = match program.operations()[parent.index()] {
                    Operation::Concat(_, right) => {
                        Meeting { operation: right, from: span.to, to: None }
                    }
                    Operation::Fill(_, right) => {
                        Meeting { operation: right, from: holes[0].from, to: Some(holes[0].to) }
                    }
                    _ => continue,
                };
                self.wait(&mut taken, meeting, Waiting { parent, left: node })?;
            }
        }
        Ok(())
    }

    /// Applies each rule whose whole yield an item is.
    #[inline]
    fn complete_rules(
        &mut self,
        node: NodeId,
        operation: OperationId,
        span: Span,
        holes: &Holes,
    ) -> Result<()> {
        // Rules that share their yield often share their head too.
        let mut last = None;
        for &id in &self.program.completions[operation.index()] {
            let rule = self.grammar.rule(id);
            if let Some((head, item)) = last
                && head == rule.head
                && holes.len() < 2
            {
                self.builder.parses.add_rule(item, id, [node])?;
                continue;
            }
            if !self.can_span(rule.head.into(), span) || !self.is_admitted(rule.head, span, holes) {
                continue;
            }
            // The holes lie as the term meets its parameters, but callers fill them by number.
            let mut by_number = holes.clone();
            let parameters = rule.source.iter().filter_map(|node| node.parameter());
            for (&hole, parameter) in holes.iter().zip(parameters) {
                by_number[parameter as usize] = hole;
            }
            let item = self.builder.node(Item::Yield(rule.head.into(), span, by_number));
            self.builder.parses.add_rule(item, id, [node])?;
            last = Some((rule.head, item));
        }
        Ok(())
    }

    /// Tells whether the caller wants a nonterminal over a span.
    #[inline]
    fn is_admitted(&self, head: NonterminalId, span: Span, holes: &Holes) -> bool {
        let Some(admits) = self.admits else { return true };
        let ends: SmallVec<[StateId; 4]> = ends(span, holes).collect();
        admits(head, &ends)
    }

    /// Combines a right operand with the left ones that wait for it, and files it for later ones.
    #[inline]
    fn offer(&mut self, taken: &mut Taken, meeting: Meeting, right: NodeId) -> Result<()> {
        if let Some(all) = taken.waiting.get(&meeting) {
            for waiting in all {
                self.combine(waiting.parent, waiting.left, right)?;
            }
        }
        taken.offered.entry(meeting).or_default().push(right);
        Ok(())
    }

    /// Combines a left operand with the right ones on offer, and files it for later ones.
    #[inline]
    fn wait(&mut self, taken: &mut Taken, meeting: Meeting, waiting: Waiting) -> Result<()> {
        if let Some(all) = taken.offered.get(&meeting) {
            for &right in all {
                self.combine(waiting.parent, waiting.left, right)?;
            }
        }
        taken.waiting.entry(meeting).or_default().push(waiting);
        Ok(())
    }

    /// Tells whether an operation over a span could be part of a whole sentence.
    fn can_span(&self, operation: OperationId, span: Span) -> bool {
        (self.program.can_be_preceded[operation.index()] || self.can_start[span.from.index()])
            && (self.program.can_be_followed[operation.index()] || self.can_end[span.to.index()])
    }

    /// Applies a binary operation to two items that meet.
    fn combine(&mut self, parent: OperationId, left: NodeId, right: NodeId) -> Result<()> {
        let items = self.builder.nodes.keys();
        let (Item::Yield(_, left_span, left_holes), Item::Yield(_, right_span, right_holes)) =
            (&items[left.index()], &items[right.index()])
        else {
            unreachable!("only yields meet")
        };
        let (span, open_holes) = match self.program.operations()[parent.index()] {
            Operation::Fill(..) => {
                debug_assert!(left_holes[0] == *right_span);
                (*left_span, &left_holes[1..])
            }
            _ => {
                debug_assert!(left_span.to == right_span.from);
                (Span { from: left_span.from, to: right_span.to }, &left_holes[..])
            }
        };
        if !self.can_span(parent, span) {
            return Ok(());
        }
        let holes = open_holes.iter().chain(right_holes).copied().collect();
        let head = self.builder.node(Item::Yield(parent, span, holes));
        self.builder.parses.add_glue(head, W::one(), [left, right])
    }

    /// Derives the goal from each start over a whole sentence, with the gap after its last word.
    fn add_goal_edges(&mut self, gaps: &Groups<Gap>) -> Result<()> {
        let lattice = self.lattice;
        for (from, initial_weight) in lattice.initial() {
            for (to, gap) in gaps.pairs() {
                if !lattice.is_final(gap.end) {
                    continue;
                }
                let span = Span { from: *from, to: StateId::at(to) };
                for (start, weight) in &self.grammar.starts {
                    let item = Item::Yield((*start).into(), span, Holes::new());
                    let Some(node) = self.builder.nodes.find(&item) else { continue };
                    let weight = initial_weight.times(weight).times(lattice.final_weight(gap.end));
                    let tails = std::iter::once(NodeId(node)).chain(gap.node);
                    self.builder.parses.add_glue(Forest::<W>::GOAL, weight, tails)?;
                }
            }
        }
        Ok(())
    }
}

/// Returns the words that begin at each state, each as its operation and its item.
fn words_by_state(
    program: &Program,
    axioms: &[Item],
    state_count: usize,
) -> Groups<(OperationId, NodeId)> {
    let words = axioms.iter().enumerate().filter_map(|(at, item)| match *item {
        Item::Yield(operation, span, _) if program.is_word(operation) => {
            Some((span.from.index(), (operation, NodeId::at(at))))
        }
        _ => None,
    });
    Groups::collect(state_count, words)
}
