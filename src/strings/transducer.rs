//! The representation: states, and one flat array of transitions.

use std::sync::OnceLock;

use super::Side;
use crate::base::{Groups, Result, id, limits, post_order};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

id! {
    /// A state of a transducer.
    StateId
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transition<W> {
    pub input: Label,
    /// [`Label::COPY`] only where the input is a class.
    pub output: Label,
    pub next: StateId,
    pub weight: W,
}

impl<W> Transition<W> {
    #[inline]
    pub fn new(input: Label, output: Label, weight: W, next: StateId) -> Self {
        Self {
            input,
            output: if output == Label::COPY && !input.is_class() { input } else { output },
            next,
            weight,
        }
    }

    pub fn epsilon(weight: W, next: StateId) -> Self {
        Self::new(Label::EPSILON, Label::EPSILON, weight, next)
    }

    /// What the transition can read or write.
    #[inline]
    pub fn label(&self, side: Side) -> Label {
        if side == Side::Input || self.output == Label::COPY { self.input } else { self.output }
    }

    #[inline]
    pub fn is_epsilon(&self) -> bool {
        self.input.is_epsilon() && self.output.is_epsilon()
    }

    pub fn is_identity(&self) -> bool {
        self.output == Label::COPY || (self.input == self.output && !self.input.is_class())
    }

    /// Whether it can write `output` on reading `input`.
    #[inline]
    pub fn writes(&self, input: Symbol, output: Symbol) -> bool {
        if self.output == Label::COPY { input == output } else { self.output.matches(output) }
    }

    /// The same labels, with another weight and destination.
    #[inline]
    pub fn redirected<V>(&self, weight: V, next: StateId) -> Transition<V> {
        Transition { input: self.input, output: self.output, next, weight }
    }
}

/// A weighted transducer. No weight in it is zero, and each state's transitions are sorted by input
/// label.
#[derive(Debug)]
pub struct Transducer<W> {
    initial: Vec<(StateId, W)>,
    finals: Vec<W>,
    transitions: Groups<Transition<W>>,
    by_output: OnceLock<Groups<u32>>,
    epsilon_ranks: OnceLock<Option<Vec<u32>>>,
}

impl<W: PartialEq> PartialEq for Transducer<W> {
    fn eq(&self, other: &Self) -> bool {
        self.initial == other.initial
            && self.finals == other.finals
            && self.transitions == other.transitions
    }
}

impl<W: Weight> Transducer<W> {
    /// From each state's final weight and transitions, none of weight zero.
    pub fn new(
        mut initial: Vec<(StateId, W)>,
        finals: Vec<W>,
        mut transitions: Groups<Transition<W>>,
    ) -> Self {
        initial.retain(|(_, weight)| !weight.is_zero());
        for state in 0..finals.len() {
            transitions[state]
                .sort_by_key(|transition| (transition.input, transition.output, transition.next));
        }
        Self {
            initial,
            finals,
            transitions,
            by_output: OnceLock::new(),
            epsilon_ranks: OnceLock::new(),
        }
    }

    /// A single path.
    pub fn path(labels: impl IntoIterator<Item = (Label, Label)>) -> Self {
        let step =
            |(at, (input, output))| [Transition::new(input, output, W::one(), StateId::at(at + 1))];
        let mut transitions: Groups<_> = labels.into_iter().enumerate().map(step).collect();
        let mut finals = vec![W::zero(); transitions.len()];
        transitions.push([]);
        finals.push(W::one());
        Self::new(vec![(StateId(0), W::one())], finals, transitions)
    }

    pub fn string(symbols: &[Symbol]) -> Self {
        Self::path(symbols.iter().map(|&symbol| (symbol.into(), Label::COPY)))
    }

    pub fn state_count(&self) -> usize {
        self.finals.len()
    }

    /// States plus transitions.
    pub fn size(&self) -> usize {
        self.state_count() + self.all_transitions().len()
    }

    pub fn states(&self) -> impl DoubleEndedIterator<Item = StateId> + Clone + use<W> {
        (0..self.state_count()).map(StateId::at)
    }

    pub fn initial(&self) -> &[(StateId, W)] {
        &self.initial
    }

    #[inline]
    pub fn final_weight(&self, state: StateId) -> &W {
        &self.finals[state.index()]
    }

    #[inline]
    pub fn is_final(&self, state: StateId) -> bool {
        !self.final_weight(state).is_zero()
    }

    pub fn finals(&self) -> impl Iterator<Item = (StateId, &W)> + Clone {
        self.states().zip(&self.finals).filter(|(_, weight)| !weight.is_zero())
    }

    #[inline]
    pub fn transitions(&self, state: StateId) -> &[Transition<W>] {
        &self.transitions[state.index()]
    }

    pub fn all_transitions(&self) -> &[Transition<W>] {
        self.transitions.items()
    }

    /// Where one of this machine's transitions is among [`Self::all_transitions`].
    pub fn position(&self, transition: &Transition<W>) -> usize {
        (std::ptr::from_ref(transition).addr() - self.all_transitions().as_ptr().addr())
            / size_of::<Transition<W>>()
    }

    /// Every transition with its source state, in the order of [`Self::all_transitions`].
    pub fn edges(&self) -> impl Iterator<Item = (StateId, &Transition<W>)> + Clone {
        self.transitions.pairs().map(|(state, transition)| (StateId::at(state), transition))
    }

    pub fn weights(&self) -> impl Iterator<Item = &W> {
        let ends = self
            .initial
            .iter()
            .map(|(_, weight)| weight)
            .chain(self.finals().map(|(_, weight)| weight));
        ends.chain(self.all_transitions().iter().map(|transition| &transition.weight))
    }

    /// The transitions that read nothing.
    #[inline]
    pub fn reading_nothing(&self, state: StateId) -> &[Transition<W>] {
        let all = self.transitions(state);
        &all[..all.iter().take_while(|transition| transition.input.is_epsilon()).count()]
    }

    /// The transitions that can read `symbol`.
    #[inline]
    pub fn reading(&self, state: StateId, symbol: Symbol) -> impl Iterator<Item = &Transition<W>> {
        Label::matching(self.transitions(state), |transition| transition.input, symbol)
    }

    /// The positions of a state's transitions, sorted by output label.
    pub(super) fn by_output(&self, state: StateId) -> &[u32] {
        let sorted = |transitions: &[Transition<W>]| {
            let mut order: smallvec::SmallVec<[u32; 8]> = (0..transitions.len() as u32).collect();
            order.sort_by_key(|&at| transitions[at as usize].label(Side::Output));
            order
        };
        &self.by_output.get_or_init(|| self.transitions.iter().map(sorted).collect())[state.index()]
    }

    /// The states, each before those that the chosen transitions lead to, unless these form a
    /// cycle.
    pub fn topological_order(
        &self,
        chosen: impl Fn(StateId, &Transition<W>) -> bool,
    ) -> Option<Vec<StateId>> {
        let successors = |state| {
            let (chosen, state) = (&chosen, StateId::at(state));
            self.transitions(state).iter().filter(move |t| chosen(state, t)).map(|t| t.next.index())
        };
        let (order, cyclic) =
            post_order(self.state_count(), (0..self.state_count()).rev(), successors);
        (!cyclic).then(|| order.into_iter().rev().map(StateId::at).collect())
    }

    /// A number for each state that every ε:ε transition increases, unless those form a cycle.
    pub fn epsilon_ranks(&self) -> Option<&[u32]> {
        let ranks =
            || Some(ranks(&self.topological_order(|_, transition| transition.is_epsilon())?));
        self.epsilon_ranks.get_or_init(ranks).as_deref()
    }

    pub fn is_acyclic(&self) -> bool {
        self.topological_order(|_, _| true).is_some()
    }

    /// Whether it has finitely many paths, with no class on them.
    pub fn is_plain_lattice(&self) -> bool {
        !self.all_transitions().iter().any(|transition| transition.input.is_class())
            && self.is_acyclic()
    }

    pub fn has_classes(&self) -> bool {
        self.all_transitions().iter().any(|t| t.input.is_class() || t.output.is_class())
    }

    /// What each transition can read and write, with repeats.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.all_transitions().iter().flat_map(|t| Side::BOTH.map(|side| t.label(side)))
    }

    /// For each state, whether it is initial or one of the chosen transitions leads to it.
    pub fn entered_by(&self, chosen: impl Fn(&Transition<W>) -> bool) -> Vec<bool> {
        let mut entered = vec![false; self.state_count()];
        let targets = self.all_transitions().iter().filter(|t| chosen(t)).map(|t| t.next);
        targets
            .chain(self.initial.iter().map(|&(state, _)| state))
            .for_each(|state| entered[state.index()] = true);
        entered
    }

    pub fn is_acceptor(&self) -> bool {
        self.all_transitions().iter().all(Transition::is_identity)
    }

    /// For each state, whether it lies on a path from an initial to a final state.
    pub fn live_states(&self) -> Vec<bool> {
        let count = self.state_count();
        let sources = Groups::collect(
            count,
            self.edges().map(|(state, transition)| (transition.next.index(), state)),
        );
        let finals = self.finals().map(|(state, _)| state);
        let useful = reachable(count, finals, |state| sources[state.index()].iter().copied());
        let initial =
            self.initial.iter().map(|&(state, _)| state).filter(|state| useful[state.index()]);
        reachable(count, initial, |state| {
            self.transitions(state).iter().map(|t| t.next).filter(|next| useful[next.index()])
        })
    }

    /// Without dead states.
    pub fn trim(self) -> Self {
        let live = self.live_states();
        self.restrict(&live)
    }

    /// Only the chosen states, in the same order.
    pub(super) fn restrict(self, chosen: &[bool]) -> Self {
        if chosen.iter().all(|&kept| kept) {
            return self;
        }
        let mut count = 0;
        let mut renumber = |&kept: &bool| {
            count += u32::from(kept);
            kept.then(|| StateId(count - 1))
        };
        let numbers: Vec<Option<StateId>> = chosen.iter().map(&mut renumber).collect();
        let Self { mut initial, mut finals, mut transitions, .. } = self;
        let moved =
            |state: &mut StateId| numbers[state.index()].map(|number| *state = number).is_some();
        initial.retain_mut(|(state, _)| moved(state));
        transitions.retain(chosen, |t| moved(&mut t.next));
        let mut kept = chosen.iter();
        finals.retain(|_| kept.next() == Some(&true));
        Self {
            initial,
            finals,
            transitions,
            by_output: OnceLock::new(),
            epsilon_ranks: OnceLock::new(),
        }
    }
}

/// Each state's position in an order of all states.
pub fn ranks(order: &[StateId]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(state, rank)| ranks[state.index()] = rank);
    ranks
}

fn reachable<I: Iterator<Item = StateId>>(
    count: usize,
    roots: impl Iterator<Item = StateId>,
    neighbors: impl Fn(StateId) -> I,
) -> Vec<bool> {
    let mut seen = vec![false; count];
    let mut is_new = |state: &StateId| !std::mem::replace(&mut seen[state.index()], true);
    let mut queue: Vec<StateId> = roots.filter(&mut is_new).collect();
    let mut done = 0;
    while let Some(&state) = queue.get(done) {
        queue.extend(neighbors(state).filter(&mut is_new));
        done += 1;
    }
    seen
}

/// Collects states and transitions in any order.
pub struct Builder<W> {
    pub initial: Vec<(StateId, W)>,
    pub finals: Vec<W>,
    transitions: Vec<(StateId, Transition<W>)>,
}

impl<W: Weight> Builder<W> {
    pub fn with_states(count: usize) -> Self {
        Self { initial: Vec::new(), finals: vec![W::zero(); count], transitions: Vec::new() }
    }

    pub fn add_state(&mut self) -> StateId {
        self.finals.push(W::zero());
        StateId::at(self.finals.len() - 1)
    }

    pub fn add(&mut self, source: StateId, transition: Transition<W>) {
        if !transition.weight.is_zero() {
            self.transitions.push((source, transition));
        }
    }

    /// Adds a path that reads and writes in step, as far as both sides go.
    pub fn add_path(
        &mut self,
        mut from: StateId,
        input: &[Label],
        output: &[Symbol],
        mut weight: W,
        to: StateId,
    ) {
        let length = input.len().max(output.len()).max(1);
        for at in 0..length {
            let (next, written) = (
                if at + 1 == length { to } else { self.add_state() },
                output.get(at).map_or(Label::EPSILON, |&symbol| symbol.into()),
            );
            self.add(
                from,
                Transition::new(
                    input.get(at).copied().unwrap_or(Label::EPSILON),
                    written,
                    std::mem::replace(&mut weight, W::one()),
                    next,
                ),
            );
            from = next;
        }
    }

    /// One more way to end in `state`, which stays a path of its own.
    pub fn add_final(&mut self, state: StateId, weight: W) {
        if self.finals[state.index()].is_zero() {
            self.finals[state.index()] = weight;
        } else {
            let end = self.add_state();
            self.finals[end.index()] = W::one();
            self.add(state, Transition::epsilon(weight, end));
        }
    }

    /// Copies a machine so that its paths end in `end`, and returns a new state where they start.
    pub fn embed(&mut self, machine: &Transducer<W>, end: StateId) -> Result<StateId> {
        self.check_size(machine.size())?;
        let (start, offset) = (self.add_state(), self.finals.len() as u32);
        let moved = |state: StateId| StateId(state.0 + offset);
        self.finals.resize(self.finals.len() + machine.state_count(), W::zero());
        machine.initial.iter().for_each(|(state, weight)| {
            self.add(start, Transition::epsilon(weight.clone(), moved(*state)))
        });
        machine.edges().for_each(|(state, t)| {
            self.add(moved(state), t.redirected(t.weight.clone(), moved(t.next)))
        });
        machine.finals().for_each(|(state, weight)| {
            self.add(moved(state), Transition::epsilon(weight.clone(), end))
        });
        Ok(start)
    }

    /// Fails if the machine, with `more` states or transitions, would be too large.
    pub fn check_size(&self, more: usize) -> Result<()> {
        check_size(
            (self.finals.len() + self.transitions.len()).saturating_add(more),
            &limits::TRANSDUCER_SIZE,
        )
    }

    pub fn finish(self) -> Transducer<W> {
        let pairs =
            self.transitions.iter().map(|(state, transition)| (state.index(), transition.clone()));
        let transitions = Groups::collect(self.finals.len(), pairs);
        Transducer::new(self.initial, self.finals, transitions)
    }
}

pub(super) fn check_size(size: usize, limit: impl Into<limits::Cap>) -> Result<()> {
    limits::within(size, limit, "states and transitions in a string machine")
}
