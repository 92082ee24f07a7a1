//! Weighted determinization (Mohri, "Finite-state transducers in language and speech processing").
//!
//! This is the subset construction, with remainders. One input may lead the given machine along
//! many paths, with different weights and outputs, whereas the result has one path for it. That
//! path emits what all of them share: the sum of their weights, and the longest common prefix of
//! their outputs. A state of the result remembers the rest. It is a subset of [`Member`]s, each a
//! state with the weight and the output that it is still *owed*.
//!
//! For example, in (min, +) let `a` lead to p at cost 3 and to q at cost 5. The result reads `a` at
//! cost 3 and enters {p owing 0, q owing 2}. If only q can read the next symbol, the 2 is paid
//! then.
//!
//! Subsets are expanded breadth first. For each label, every member takes its transitions, what the
//! new members share is factored out, and the remainder is looked up among the known subsets. Where
//! a step writes several symbols, or the end does, they follow on a chain of transitions that read
//! nothing. Overlapping classes are first split into disjoint ones. Floating remainders are looked
//! up by [`Keys`], so that rounding alone does not make a new subset.
//!
//! # Preconditions
//!
//! The machine is trim and has no ε:ε transition. To be made deterministic in its input, it must be
//! *functional*, with at most one output for each input. That is found out on the way.
//!
//! # Cost
//!
//! The work is exponential at worst. It is endless if the remainders keep changing, as when two
//! paths loop on the same input at different weights. A budget bounds it. To give a better reason
//! than that, a construction that has outgrown its input is tested for such loops (see `twins`).
//!
//! That test decides only if each input has one path. Otherwise the construction gets a second, longer
//! try, in which members that can never win are dropped (see `dominance`).

mod giving_up;

use std::collections::VecDeque;
use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::FxHashMap;

use super::dominance::Dominance;
use super::members::{self, COPIED, Member, Outputs, Owed, Subset};
use super::subset::disjoint;
use super::subset_table::SubsetTable;
use super::witness::Fork;
use super::{Builder, StateId, Transducer, Transition, ranks};
use crate::base::limits::Cap;
use crate::base::{Budget, Failure, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::{Keys, Rounding, Weight};

/// Which try a construction is.
enum Attempt<W> {
    /// The first ends where the twins test fails.
    First,
    /// The second knows that it does, and perhaps which members can be dropped.
    Second(Option<Dominance<W>>),
}

/// What the result is deterministic in.
#[derive(Clone, Copy, PartialEq)]
pub enum Determinism {
    /// The input, which needs an acceptor or a functional transducer.
    Input,
    /// Pairs of an input and an output label.
    Pairs,
}

/// A transition that a member of a subset can take.
struct Move<'a, W> {
    /// The position of the member in its subset.
    member: usize,
    /// The transition, which leaves that member's state.
    transition: &'a Transition<W>,
}

impl<W> Clone for Move<'_, W> {
    fn clone(&self) -> Self {
        Self { member: self.member, transition: self.transition }
    }
}

/// A step of the result, without its input.
struct Step<W> {
    /// The output that all paths agree on.
    written: Owed,
    /// The weight that all paths share.
    weight: W,
    /// The state that remembers the rest.
    next: StateId,
}

/// A determinization in progress.
struct Determinizer<'a, W> {
    /// The given machine.
    machine: &'a Transducer<W>,
    /// How outputs are treated.
    outputs: Outputs,
    /// Whether input labels may overlap, and so must be split.
    splits_classes: bool,
    /// The result so far.
    builder: Builder<W>,
    /// The state of each subset that has one member and owes nothing, which most have.
    alone: Vec<Option<StateId>>,
    /// The state of each other subset.
    others: SubsetTable<W>,
    /// For a symbol and a state, the state that only writes that symbol and goes there.
    chains: FxHashMap<(Symbol, StateId), StateId>,
    /// The final state in which the chains of last outputs end, once there is one.
    end: Option<StateId>,
    /// The states whose transitions are still to be found.
    pending: VecDeque<(StateId, Subset<W>)>,
    /// The work that is allowed in all.
    limit: Cap,
    /// The work that is still allowed.
    budget: Budget,
    /// Where the machine has turned out to have two outputs, once it has.
    fork: Option<Fork>,
    /// Which try this is.
    attempt: Attempt<W>,
    /// Whether some input has turned out to have several paths.
    is_ambiguous: bool,
    /// Whether the twins test has found only weights to drift apart.
    has_drifting_weights: bool,
}

impl<W: Weight> Transducer<W> {
    /// Returns an equivalent deterministic machine. This one must be trim and have no ε:ε
    /// transition.
    pub fn determinize(&self, determinism: Determinism, limit: Cap) -> Result<Self> {
        // Then nothing is ever owed, and a subset is only its states.
        if W::SEMIRING.is_selective()
            && self.is_acceptor()
            && self.weights().all(|weight| *weight == W::one())
        {
            return self.support_within(limit);
        }
        let mut first = Determinizer::new(self, determinism, limit, Attempt::First);
        let failure = match first.finish() {
            Err(failure) if first.is_ambiguous && first.has_drifting_weights => failure,
            outcome => return outcome,
        };
        let mut dominance = None;
        if W::SEMIRING.is_selective() && first.outputs == Outputs::InLabels {
            dominance = Dominance::new(self, first.others.subsets());
        }
        let second =
            Determinizer::new(self, determinism, limit, Attempt::Second(dominance)).finish();
        limits::proceed()?;
        second.map_err(|_| failure)
    }

    /// Returns a number for each state that the transitions which read nothing increase, if there
    /// are any. Fails if the machine is plainly not functional, as it writes a class freely or
    /// loops without reading.
    fn silent_ranks(&self) -> Result<Option<Vec<u32>>> {
        let writes_freely =
            |step: &Transition<W>| step.output.is_class() && step.output != Label::COPY;
        if let Some((state, transition)) = self.edges().find(|(_, step)| writes_freely(step)) {
            return Err(self.fails_through(state, transition));
        }
        if !self.all_transitions().iter().any(|transition| transition.input.is_epsilon()) {
            return Ok(None);
        }
        match self.topological_order(|_, transition| transition.input.is_epsilon()) {
            Some(order) => Ok(Some(ranks(&order))),
            None => Err(self.fails_by_silent_loop()),
        }
    }
}

impl<'a, W: Weight> Determinizer<'a, W> {
    /// Starts with no subset.
    fn new(
        machine: &'a Transducer<W>,
        determinism: Determinism,
        limit: Cap,
        attempt: Attempt<W>,
    ) -> Self {
        let is_acceptor = machine.is_acceptor();
        let delays = determinism == Determinism::Input && !is_acceptor;
        let reads_classes =
            machine.all_transitions().iter().any(|transition| transition.input.is_class());
        let keys = Keys::new(Rounding::of(machine.weights()), || machine.is_acyclic());
        Self {
            machine,
            outputs: if delays { Outputs::Delayed } else { Outputs::InLabels },
            splits_classes: reads_classes && (delays || is_acceptor),
            builder: Builder::with_states(0),
            alone: vec![None; machine.state_count()],
            others: SubsetTable::new(keys),
            chains: FxHashMap::default(),
            end: None,
            pending: VecDeque::new(),
            budget: Budget::new("states in the subsets of a deterministic machine", limit),
            limit,
            fork: None,
            attempt,
            is_ambiguous: false,
            has_drifting_weights: false,
        }
    }

    /// Runs the construction, and takes its result.
    fn finish(&mut self) -> Result<Transducer<W>> {
        let machine = self.machine;
        let silent_ranks =
            if self.outputs == Outputs::Delayed { machine.silent_ranks()? } else { None };
        let outcome = self.run(silent_ranks.as_deref());
        let builder = std::mem::replace(&mut self.builder, Builder::with_states(0));
        if let Some(fork) = &self.fork {
            return Err(machine.fails_at(fork, &builder.finish()));
        }
        outcome?;

        // Signed weights may cancel, and leave dead ends.
        let result = builder.finish();
        Ok(if machine.weights().any(W::is_negative) { result.trim() } else { result })
    }

    /// Notes where two outputs have shown, and returns a failure that ends the construction.
    fn fail_at(&mut self, fork: Fork) -> Failure {
        self.fork = Some(fork);
        Failure::NotDeterminizable("some input has several outputs".into())
    }

    /// Makes the initial state.
    fn start(&mut self) -> Result<()> {
        let mut start = Subset::new();
        for (state, weight) in self.machine.initial() {
            start.push(Member { state: *state, owed: Owed::new(), weight: weight.clone() });
        }
        // Nothing is owed yet, so no two members can disagree.
        let _ = members::merge(&mut start);
        if let Some(step) = self.settle(start)? {
            self.builder.initial.push((step.next, step.weight));
        }
        Ok(())
    }

    /// Builds every subset that the initial one leads to.
    fn run(&mut self, silent_ranks: Option<&[u32]>) -> Result<()> {
        self.start()?;
        // Only a construction that has outgrown its input is worth testing for whether it can end.
        let mut next_twins_check = 2 * self.machine.state_count() + 2_000;
        let mut next_drift_check = 20_000;
        let mut moves = Vec::new();
        while let Some((source, subset)) = self.pending.pop_front() {
            if self.others.len() > next_twins_check {
                next_twins_check = self.check_twins()?;
            }
            if self.others.len() > next_drift_check {
                next_drift_check *= 2;
                self.check_drift()?;
                self.check_debts(silent_ranks)?;
            }
            self.finish_state(source, subset, silent_ranks, &mut moves)?;
        }
        Ok(())
    }

    /// Gives the state of a subset its final weight and its transitions.
    #[inline]
    fn finish_state(
        &mut self,
        source: StateId,
        mut subset: Subset<W>,
        silent_ranks: Option<&[u32]>,
        moves: &mut Vec<Move<'a, W>>,
    ) -> Result<()> {
        if let Some(ranks) = silent_ranks {
            subset = self.close(source, subset, ranks)?;
        }
        self.add_ending(source, &subset)?;
        self.expand(source, &subset, moves)
    }

    /// Adds the transitions of a subset, one label at a time. `moves` is only memory to reuse.
    fn expand(
        &mut self,
        source: StateId,
        subset: &[Member<W>],
        moves: &mut Vec<Move<'a, W>>,
    ) -> Result<()> {
        let delays = self.outputs == Outputs::Delayed;
        moves.clear();
        for (at, member) in subset.iter().enumerate() {
            for transition in self.machine.transitions(member.state) {
                // Where outputs are delayed, `close` has taken those that read nothing.
                if !delays || !transition.input.is_epsilon() {
                    moves.push(Move { member: at, transition });
                }
            }
        }
        self.budget.spend(moves.len() / 4)?;

        if self.splits_classes {
            let labeled = moves.iter().map(|each| (each.transition.input, each.clone()));
            for (label, alike) in disjoint(labeled) {
                self.follow(source, label, subset, &alike)?;
            }
            return Ok(());
        }
        let labels = |Move { transition, .. }: &Move<W>| {
            (transition.input, if delays { Label::EPSILON } else { transition.output })
        };
        moves.sort_by_key(labels);
        for alike in moves.chunk_by(|one, other| labels(one) == labels(other)) {
            self.follow(source, alike[0].transition.input, subset, alike)?;
        }
        Ok(())
    }

    /// Adds the states that transitions which read nothing lead to. They are taken in the order of
    /// `ranks`, so each has its whole weight before it is passed on.
    fn close(&mut self, source: StateId, subset: Subset<W>, ranks: &[u32]) -> Result<Subset<W>> {
        let mut pending: BTreeMap<_, _> =
            subset.into_iter().map(|member| (ranks[member.state.index()], member)).collect();
        let mut closed = Subset::new();
        while let Some((_, member)) = pending.pop_first() {
            for transition in self.machine.reading_nothing(member.state) {
                let next = member.after(transition, Label::EPSILON, Outputs::Delayed);
                match pending.entry(ranks[next.state.index()]) {
                    Entry::Occupied(known) if known.get().owed != next.owed => {
                        let meeting = Some(next.state);
                        return Err(self.fail_at(Fork { source, input: Label::EPSILON, meeting }));
                    }
                    Entry::Occupied(known) => known.into_mut().weight.add(&next.weight),
                    Entry::Vacant(place) => {
                        place.insert(next);
                    }
                }
            }
            self.budget.spend(1)?;
            closed.push(member);
        }
        Ok(closed)
    }

    /// Lets the input end in a subset that has final members, and pays what they owe.
    fn add_ending(&mut self, source: StateId, subset: &[Member<W>]) -> Result<()> {
        let mut owed = None;
        let mut weight = W::zero();
        for member in subset {
            if !self.machine.is_final(member.state) {
                continue;
            }
            self.is_ambiguous |= owed.is_some();
            if *owed.get_or_insert(&member.owed) != &member.owed {
                return Err(self.fail_at(Fork { source, input: Label::EPSILON, meeting: None }));
            }
            weight = weight.plus(&member.weight.times(self.machine.final_weight(member.state)));
        }

        let Some(owed) = owed else { return Ok(()) };
        if owed.is_empty() {
            self.builder.add_final(source, weight);
            return Ok(());
        }
        let end = *self.end.get_or_insert_with(|| self.builder.add_state());
        self.builder.finals[end.index()] = W::one();
        self.write(source, Label::EPSILON, owed, weight, end)
    }

    /// Adds the one step of the result that stands for all `moves`, each of which can read `input`.
    fn follow(
        &mut self,
        source: StateId,
        input: Label,
        subset: &[Member<W>],
        moves: &[Move<W>],
    ) -> Result<()> {
        let mut members = Subset::with_capacity(moves.len());
        for Move { member, transition } in moves {
            members.push(subset[*member].after(transition, input, self.outputs));
        }
        if let Some(class) = input.class()
            && holds_back_a_copy(&members)
        {
            // The symbol would have to be remembered, which takes a state for each.
            let size = class.size().ok_or(Failure::NotDeterminizable(
                "it would have to hold back a symbol of Σ; name the alphabet".into(),
            ))?;
            self.budget.spend(size)?;
            for symbol in class.members() {
                self.follow(source, symbol.into(), subset, moves)?;
            }
            return Ok(());
        }

        if let Err(meeting) = members::merge(&mut members) {
            return Err(self.fail_at(Fork { source, input, meeting: Some(meeting) }));
        }
        self.is_ambiguous |= members.len() < moves.len();
        if let Attempt::Second(Some(dominance)) = &self.attempt {
            dominance.thin(&mut members);
        }
        let Some(Step { written, weight, next }) = self.settle(members)? else { return Ok(()) };
        if self.outputs == Outputs::Delayed {
            return self.write(source, input, &written, weight, next);
        }
        let example = moves[0].transition;
        let output = if example.is_identity() { Label::COPY } else { example.output };
        self.builder.add(source, Transition::new(input, output, weight, next));
        Ok(())
    }

    /// Adds a path that reads `input` and writes a string. All but its first transition are shared
    /// with other paths that end alike.
    fn write(
        &mut self,
        source: StateId,
        input: Label,
        output: &[Symbol],
        weight: W,
        mut next: StateId,
    ) -> Result<()> {
        for &symbol in output.iter().skip(1).rev() {
            debug_assert!(symbol != COPIED, "only the transition that reads a symbol can copy it");
            next = *self.chains.entry((symbol, next)).or_insert_with(|| {
                let state = self.builder.add_state();
                let link = Transition::new(Label::EPSILON, symbol.into(), W::one(), next);
                self.builder.add(state, link);
                state
            });
        }
        let first = match output.first() {
            None => Label::EPSILON,
            Some(&COPIED) => Label::COPY,
            Some(&symbol) => symbol.into(),
        };
        self.builder.add(source, Transition::new(input, first, weight, next));
        self.builder.check_size(0)
    }

    /// Takes out the output and the weight that some merged members share, and finds the state of
    /// what remains. Returns nothing if no member is left.
    fn settle(&mut self, mut members: Subset<W>) -> Result<Option<Step<W>>> {
        if members.is_empty() {
            return Ok(None);
        }
        let (written, weight) = members::factor_out(&mut members);

        let fresh = StateId::at(self.builder.finals.len());
        let next = match &members[..] {
            [only] => *self.alone[only.state.index()].get_or_insert(fresh),
            all => self.others.state(all, &weight, fresh),
        };
        if next == fresh {
            let memory = |member: &Member<W>| 2 + member.owed.len() / 8 + member.weight.bits() / 16;
            self.budget.spend(members.iter().map(memory).sum())?;
            self.pending.push_back((self.builder.add_state(), members));
        }
        Ok(Some(Step { written, weight, next }))
    }
}

/// Whether some member copies the symbol just read, but not all can write it at once.
fn holds_back_a_copy<W>(members: &[Member<W>]) -> bool {
    members.iter().any(|member| member.owed.contains(&COPIED))
        && !members.iter().all(|member| member.owed.first() == Some(&COPIED))
}
