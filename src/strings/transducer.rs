//! The representation: states, and one flat array of transitions.

use std::sync::OnceLock;

use super::{Builder, Side, Transition, ranks};
use crate::base::{Groups, Result, id, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

id! {
    /// A state of a transducer.
    StateId
}

/// A weighted transducer. No weight in it is zero, and each state's transitions are sorted by input
/// label: ε first, then symbols, then classes.
#[derive(Debug)]
pub struct Transducer<W> {
    /// The initial states, each with its weight. A state that is listed twice starts two paths.
    initial: Vec<(StateId, W)>,
    /// The final weight of each state, which is zero if the state is not final.
    finals: Vec<W>,
    /// The transitions that leave each state.
    transitions: Groups<Transition<W>>,
    /// The cache of [`Self::by_output`].
    by_output: OnceLock<Groups<u32>>,
    /// The cache of [`Self::silent_links`].
    silent_links: OnceLock<Vec<bool>>,
    /// The cache of [`Self::next_symbols`], for each side.
    next_symbols: [OnceLock<Vec<u64>>; 2],
    /// The cache of [`Self::epsilon_ranks`].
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
    /// Makes a transducer from each state's final weight and transitions, none of weight zero.
    pub fn new(
        mut initial: Vec<(StateId, W)>,
        finals: Vec<W>,
        mut transitions: Groups<Transition<W>>,
    ) -> Self {
        debug_assert_eq!(finals.len(), transitions.len(), "each state has one group");
        initial.retain(|(_, weight)| !weight.is_zero());
        for state in 0..finals.len() {
            transitions[state]
                .sort_by_key(|transition| (transition.input, transition.output, transition.next));
        }
        Self::of_sorted(initial, finals, transitions)
    }

    /// Makes a transducer whose transitions are in order already.
    fn of_sorted(
        initial: Vec<(StateId, W)>,
        finals: Vec<W>,
        transitions: Groups<Transition<W>>,
    ) -> Self {
        debug_assert!(transitions.iter().all(|own| own.is_sorted_by_key(|each| each.input)));
        Self {
            initial,
            finals,
            transitions,
            by_output: OnceLock::new(),
            silent_links: OnceLock::new(),
            next_symbols: Default::default(),
            epsilon_ranks: OnceLock::new(),
        }
    }

    /// Makes a single path of weight one from pairs of an input and an output label.
    pub fn path(labels: impl IntoIterator<Item = (Label, Label)>) -> Self {
        let mut transitions = Groups::default();
        for (at, (input, output)) in labels.into_iter().enumerate() {
            transitions.push([Transition::new(input, output, W::one(), StateId::at(at + 1))]);
        }
        let mut finals = vec![W::zero(); transitions.len()];
        transitions.push([]);
        finals.push(W::one());
        Self::new(vec![(StateId(0), W::one())], finals, transitions)
    }

    /// Makes one state, initial and final, with a loop of weight one for each pair of an input and
    /// an output label.
    pub fn loops(labels: impl IntoIterator<Item = (Label, Label)>) -> Self {
        let mut builder = Builder::with_states(1);
        let only = StateId(0);
        builder.initial.push((only, W::one()));
        builder.add_final(only, W::one());
        for (input, output) in labels {
            builder.add(only, Transition::new(input, output, W::one(), only));
        }
        builder.finish()
    }

    /// Makes the acceptor of one string.
    pub fn string(symbols: &[Symbol]) -> Self {
        Self::path(symbols.iter().map(|&symbol| (symbol.into(), Label::COPY)))
    }

    /// Returns the number of states.
    pub fn state_count(&self) -> usize {
        self.finals.len()
    }

    /// Returns the number of states plus the number of transitions.
    pub fn size(&self) -> usize {
        self.state_count() + self.all_transitions().len()
    }

    /// Returns all states in order.
    pub fn states(&self) -> impl DoubleEndedIterator<Item = StateId> + Clone + use<W> {
        (0..self.state_count()).map(StateId::at)
    }

    /// Returns the initial states, each with its weight.
    pub fn initial(&self) -> &[(StateId, W)] {
        &self.initial
    }

    /// Returns the initial states without their weights.
    pub fn starts(&self) -> impl Iterator<Item = StateId> {
        self.initial.iter().map(|&(state, _)| state)
    }

    /// Returns the weight of ending in a state, which is zero if it is not final.
    #[inline]
    pub fn final_weight(&self, state: StateId) -> &W {
        &self.finals[state.index()]
    }

    /// Whether a path may end in a state.
    #[inline]
    pub fn is_final(&self, state: StateId) -> bool {
        !self.final_weight(state).is_zero()
    }

    /// Returns the final states, each with its weight.
    pub fn finals(&self) -> impl Iterator<Item = (StateId, &W)> + Clone {
        self.states().zip(&self.finals).filter(|(_, weight)| !weight.is_zero())
    }

    /// Returns the transitions that leave a state, sorted by input label.
    #[inline]
    pub fn transitions(&self, state: StateId) -> &[Transition<W>] {
        &self.transitions[state.index()]
    }

    /// Returns the transitions of all states, one state after another.
    pub fn all_transitions(&self) -> &[Transition<W>] {
        self.transitions.items()
    }

    /// Returns where one of this machine's transitions is among [`Self::all_transitions`].
    pub fn position(&self, transition: &Transition<W>) -> usize {
        let all = self.all_transitions();
        let address = std::ptr::from_ref(transition);
        debug_assert!(all.as_ptr_range().contains(&address), "it belongs to another machine");
        (address.addr() - all.as_ptr().addr()) / size_of::<Transition<W>>()
    }

    /// Returns every transition with its source state, in the order of [`Self::all_transitions`].
    pub fn edges(&self) -> impl Iterator<Item = (StateId, &Transition<W>)> + Clone {
        self.transitions.pairs().map(|(state, transition)| (StateId::at(state), transition))
    }

    /// Returns the initial weights, the final weights and the transitions' weights.
    pub fn weights(&self) -> impl Iterator<Item = &W> {
        let initial = self.initial.iter().map(|(_, weight)| weight);
        let finals = self.finals().map(|(_, weight)| weight);
        let transitions = self.all_transitions().iter().map(|transition| &transition.weight);
        initial.chain(finals).chain(transitions)
    }

    /// Whether some weight is negative.
    pub fn is_signed(&self) -> bool {
        self.weights().any(W::is_negative)
    }

    /// Whether every weight is one.
    pub fn is_unweighted(&self) -> bool {
        let one = W::one();
        self.weights().all(|weight| *weight == one)
    }

    /// Returns the transitions of a state that read nothing.
    #[inline]
    pub fn reading_nothing(&self, state: StateId) -> &[Transition<W>] {
        let all = self.transitions(state);
        &all[..all.iter().take_while(|transition| transition.input.is_epsilon()).count()]
    }

    /// Returns the transitions of a state that can read `symbol`.
    #[inline]
    pub fn reading(&self, state: StateId, symbol: Symbol) -> impl Iterator<Item = &Transition<W>> {
        Label::matching(self.transitions(state), |transition| transition.input, symbol)
    }

    /// Returns the positions of a state's transitions, sorted by output label.
    pub(super) fn by_output(&self, state: StateId) -> &[u32] {
        let sorted = |transitions: &[Transition<W>]| {
            let mut order: smallvec::SmallVec<[u32; 8]> = (0..transitions.len() as u32).collect();
            order.sort_by_key(|&at| transitions[at as usize].label(Side::Output));
            order
        };
        &self.by_output.get_or_init(|| self.transitions.iter().map(sorted).collect())[state.index()]
    }

    /// Tells for each state whether it has only one way in, and a way out that writes nothing.
    pub(super) fn silent_links(&self) -> &[bool] {
        self.silent_links.get_or_init(|| {
            let ways_in = self.ways_in();
            let is_link = |state: StateId| {
                ways_in[state.index()] == 1
                    && self.transitions(state).iter().any(|step| step.output.is_epsilon())
            };
            self.states().map(is_link).collect()
        })
    }

    /// Returns, for each state, a Bloom filter of what may come next on one side. Its lowest bit
    /// stands for the end, and ε or a class sets every bit.
    #[inline]
    pub(super) fn next_symbols(&self, side: Side) -> &[u64] {
        let filter = |state| {
            let mut bits = u64::from(self.is_final(state));
            for transition in self.transitions(state) {
                let symbol = transition.label(side).symbol();
                bits |= symbol.map_or(u64::MAX, |symbol| 2 << (symbol.number() % 63));
            }
            bits
        };
        self.next_symbols[side.index()].get_or_init(|| self.states().map(filter).collect())
    }

    /// Returns a number for each state that every ε:ε transition increases, unless those form a
    /// cycle.
    pub fn epsilon_ranks(&self) -> Option<&[u32]> {
        let ranks =
            || Some(ranks(&self.topological_order(|_, transition| transition.is_epsilon())?));
        self.epsilon_ranks.get_or_init(ranks).as_deref()
    }

    /// Whether it has finitely many paths, with no class on them.
    pub fn is_plain_lattice(&self) -> bool {
        !self.all_transitions().iter().any(|transition| transition.input.is_class())
            && self.is_acyclic()
    }

    /// Whether some transition reads or writes a class.
    pub fn has_classes(&self) -> bool {
        self.all_transitions()
            .iter()
            .any(|transition| transition.input.is_class() || transition.output.is_class())
    }

    /// Returns what each transition can read and write, with repeats.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.all_transitions()
            .iter()
            .flat_map(|transition| Side::BOTH.map(|side| transition.label(side)))
    }

    /// Whether every transition writes just what it reads.
    pub fn is_acceptor(&self) -> bool {
        self.all_transitions().iter().all(Transition::is_identity)
    }

    /// Replaces each transition by what `change` makes of it, whose weight must not be zero.
    pub(super) fn map_transitions(&self, change: impl Fn(&Transition<W>) -> Transition<W>) -> Self {
        let copy =
            Self::of_sorted(self.initial.clone(), self.finals.clone(), self.transitions.clone());
        copy.into_mapped(change)
    }

    /// Does as [`Self::map_transitions`] does, in the machine's own memory.
    pub(super) fn into_mapped(self, change: impl Fn(&Transition<W>) -> Transition<W>) -> Self {
        let Self { initial, finals, mut transitions, .. } = self;
        for state in 0..finals.len() {
            for transition in &mut transitions[state] {
                *transition = change(transition);
            }
        }
        Self::new(initial, finals, transitions)
    }

    /// Removes the states that are not live.
    pub fn trim(self) -> Self {
        let live = self.live_states();
        self.keep_states(&live)
    }

    /// Keeps only the chosen states, in the same order.
    pub(super) fn keep_states(self, chosen: &[bool]) -> Self {
        debug_assert_eq!(chosen.len(), self.state_count());
        if chosen.iter().all(|&kept| kept) {
            return self;
        }
        let numbers = renumbered(chosen);
        let renumber = |state: &mut StateId| {
            let Some(number) = numbers[state.index()] else { return false };
            *state = number;
            true
        };

        let Self { mut initial, mut finals, mut transitions, .. } = self;
        initial.retain_mut(|(state, _)| renumber(state));
        transitions.retain(chosen, |transition| renumber(&mut transition.next));
        let mut kept = chosen.iter();
        finals.retain(|_| kept.next() == Some(&true));
        Self::of_sorted(initial, finals, transitions)
    }
}

/// Numbers the chosen states from zero.
fn renumbered(chosen: &[bool]) -> Vec<Option<StateId>> {
    let mut numbers = vec![None; chosen.len()];
    let mut count = 0;
    for (number, &is_chosen) in numbers.iter_mut().zip(chosen) {
        if is_chosen {
            *number = Some(StateId(count));
            count += 1;
        }
    }
    numbers
}

/// Fails if a machine with so many states and transitions is over the limit.
pub(super) fn check_size(size: usize, limit: impl Into<limits::Cap>) -> Result<()> {
    limits::within(size, limit, "states and transitions in a string machine")
}
