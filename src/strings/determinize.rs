//! Weighted determinization (Mohri, "Finite-state transducers in language and speech processing").
//!
//! A state of the result is a set of states, each with the weight and the output that it is still
//! owed. Where a step writes several symbols, or the end does, they follow on a chain of
//! transitions that read nothing. The machine is trim and has no ε:ε transition. The work is
//! exponential at worst, and endless without the twins property.

use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::subset::disjoint;
use super::transducer::ranks;
use super::{Builder, StateId, Transducer, Transition};
use crate::base::limits::Cap;
use crate::base::{Budget, Failure, Result};
use crate::symbol::{Label, Symbol};
use crate::weight::{Keys, Rounding, Weight};

/// Output not yet written, where ε stands for the symbol of a class just read.
pub(super) type Owed = SmallVec<[Symbol; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Member<W> {
    state: StateId,
    owed: Owed,
    weight: W,
}

type Subset<W> = SmallVec<[Member<W>; 1]>;

/// What the result is deterministic in.
#[derive(Clone, Copy, PartialEq)]
pub enum Determinism {
    /// The input, which needs an acceptor or a functional transducer.
    Input,
    /// Pairs of an input and an output label.
    Pairs,
}

const NOT_FUNCTIONAL: Failure = Failure::NotDeterminizable("some input has several outputs");

struct Determinizer<'a, W> {
    machine: &'a Transducer<W>,
    /// Whether outputs are delayed. If not, they are part of the labels.
    delays: bool,
    builder: Builder<W>,
    /// The state of each subset that has one member and owes nothing, which most have.
    alone: Vec<Option<StateId>>,
    others: FxHashMap<Box<[Member<W>]>, StateId>,
    /// Stands in for the weights of the members of `others`.
    keys: Keys<W>,
    chains: FxHashMap<(Symbol, StateId), StateId>,
    pending: std::collections::VecDeque<(StateId, Subset<W>)>,
    budget: Budget,
}

impl<W: Weight> Transducer<W> {
    pub fn determinize(&self, determinism: Determinism, limit: Cap) -> Result<Self> {
        let delays = determinism == Determinism::Input && !self.is_acceptor();
        let reads_nothing = delays && self.all_transitions().iter().any(|t| t.input.is_epsilon());
        let silent_ranks = reads_nothing
            .then(|| self.topological_order(|_, t| t.input.is_epsilon()))
            .flatten()
            .map(|order| ranks(&order));
        let writes_freely =
            self.all_transitions().iter().any(|t| t.output.is_class() && t.output != Label::COPY);
        if delays && (writes_freely || (reads_nothing && silent_ranks.is_none())) {
            return Err(NOT_FUNCTIONAL);
        }
        let (alone, budget) = (
            vec![None; self.state_count()],
            Budget::new("states in the subsets of a deterministic machine", limit),
        );
        let (others, chains, pending) = Default::default();
        let mut this = Determinizer {
            machine: self,
            delays,
            builder: Builder::with_states(0),
            alone,
            others,
            keys: Keys::new(Rounding::of(self.weights()), || self.is_acyclic()),
            chains,
            pending,
            budget,
        };
        let start = self.initial().iter().map(|(state, weight)| Member {
            state: *state,
            owed: Owed::new(),
            weight: weight.clone(),
        });
        if let Some((_, weight, start)) = this.settle(start.collect())? {
            this.builder.initial.push((start, weight));
        }
        let splits = self.all_transitions().iter().any(|t| t.input.is_class())
            && (delays || self.is_acceptor());
        // Only a construction that has outgrown its input is worth testing for whether it can end.
        let (mut checkpoint, mut moves) = (2 * self.state_count() + 2_000, Vec::new());
        let mut next_census = 20_000;
        while let Some((source, mut subset)) = this.pending.pop_front() {
            if this.others.len() > checkpoint {
                checkpoint = usize::MAX;
                self.check_twins(delays)?;
            }
            if this.others.len() > next_census {
                next_census *= 2;
                this.check_drift()?;
            }
            if let Some(ranks) = &silent_ranks {
                subset = this.close(subset, ranks)?;
            }
            this.finish(source, &subset)?;
            moves.clear();
            for (at, member) in subset.iter().enumerate() {
                moves.extend(
                    self.transitions(member.state)
                        .iter()
                        .filter(|t| !delays || !t.input.is_epsilon())
                        .map(|t| (at, t)),
                );
            }
            this.budget.spend(moves.len() / 4)?;
            if splits {
                disjoint(moves.iter().map(|&(at, t)| (t.input, (at, t))), false)
                    .iter()
                    .try_for_each(|(label, moves)| this.follow(source, *label, &subset, moves))?;
                continue;
            }
            let key = |(_, t): &(usize, &Transition<W>)| {
                (t.input, if delays { Label::EPSILON } else { t.output })
            };
            moves.sort_by_key(key);
            moves
                .chunk_by(|a, b| key(a) == key(b))
                .try_for_each(|same| this.follow(source, same[0].1.input, &subset, same))?;
        }
        let result = this.builder.finish();
        // Signed weights may cancel, and leave dead ends.
        Ok(if self.weights().any(W::is_negative) { result.trim() } else { result })
    }
}

impl<W: Weight> Determinizer<'_, W> {
    /// Adds the states that transitions which read nothing lead to.
    fn close(&mut self, subset: Subset<W>, ranks: &[u32]) -> Result<Subset<W>> {
        let mut pending: BTreeMap<_, _> =
            subset.into_iter().map(|member| (ranks[member.state.index()], member)).collect();
        let mut closed = Subset::new();
        while let Some((_, member)) = pending.pop_first() {
            for next in self
                .machine
                .reading_nothing(member.state)
                .iter()
                .map(|t| member.after(t, Label::EPSILON, true))
            {
                match pending.entry(ranks[next.state.index()]) {
                    Entry::Occupied(known) if known.get().owed != next.owed => {
                        return Err(NOT_FUNCTIONAL);
                    }
                    Entry::Occupied(known) => known.into_mut().weight.add(&next.weight),
                    Entry::Vacant(place) => _ = place.insert(next),
                }
            }
            self.budget.spend(1)?;
            closed.push(member);
        }
        Ok(closed)
    }

    /// Where paths are summed, a growing number of them can keep the weights changing although all
    /// loops agree.
    fn check_drift(&self) -> Result<()> {
        const MOST_WEIGHTINGS: usize = 500;
        if W::SEMIRING.is_selective() {
            return Ok(());
        }
        let unweighted = |members: &[Member<W>]| {
            members.iter().map(|member| (member.state, member.owed.clone())).collect::<Vec<_>>()
        };
        let kinds: FxHashSet<_> = self.others.keys().map(|members| unweighted(members)).collect();
        if self.others.len() > MOST_WEIGHTINGS * kinds.len() && !self.machine.is_acyclic() {
            return Err(Failure::NotDeterminizable(
                "the same few states keep coming back with new weights, as when longer inputs have ever more paths",
            ));
        }
        Ok(())
    }

    fn finish(&mut self, source: StateId, subset: &[Member<W>]) -> Result<()> {
        let mut ends = subset.iter().filter(|member| self.machine.is_final(member.state));
        let Some(owed) = ends.clone().next().map(|member| &member.owed) else { return Ok(()) };
        let add = |sum: W, member: &Member<W>| {
            (member.owed == *owed)
                .then(|| sum.plus(&member.weight.times(self.machine.final_weight(member.state))))
        };
        let weight = ends.try_fold(W::zero(), add).ok_or(NOT_FUNCTIONAL)?;
        if owed.is_empty() {
            self.builder.add_final(source, weight);
        } else {
            let end = *self
                .chains
                .entry((Symbol::EPSILON, StateId(0)))
                .or_insert_with(|| self.builder.add_state());
            self.builder.finals[end.index()] = W::one();
            self.write(source, Label::EPSILON, owed, weight, end)?;
        }
        Ok(())
    }

    fn follow(
        &mut self,
        source: StateId,
        input: Label,
        subset: &[Member<W>],
        moves: &[(usize, &Transition<W>)],
    ) -> Result<()> {
        let members: Subset<W> =
            moves.iter().map(|&(at, t)| subset[at].after(t, input, self.delays)).collect();
        let copies_at_once =
            members.iter().all(|member| member.owed.first() == Some(&Symbol::EPSILON));
        if let Some(class) = input.class().filter(|_| {
            !copies_at_once && members.iter().any(|member| member.owed.contains(&Symbol::EPSILON))
        }) {
            // The symbol would have to be remembered, which takes a state for each.
            self.budget.spend(class.size().ok_or(Failure::NotDeterminizable(
                "it would have to hold back a symbol of Σ; name the alphabet",
            ))?)?;
            return class
                .members()
                .try_for_each(|symbol| self.follow(source, symbol.into(), subset, moves));
        }
        let Some((written, weight, next)) = self.settle(members)? else { return Ok(()) };
        if self.delays {
            return self.write(source, input, &written, weight, next);
        }
        let (first, output) = (moves[0].1, moves[0].1.output);
        self.builder.add(
            source,
            Transition::new(
                input,
                if first.is_identity() { Label::COPY } else { output },
                weight,
                next,
            ),
        );
        Ok(())
    }

    fn write(
        &mut self,
        source: StateId,
        input: Label,
        output: &[Symbol],
        weight: W,
        mut next: StateId,
    ) -> Result<()> {
        for &symbol in output.iter().skip(1).rev() {
            next = *self.chains.entry((symbol, next)).or_insert_with(|| {
                let state = self.builder.add_state();
                self.builder
                    .add(state, Transition::new(Label::EPSILON, symbol.into(), W::one(), next));
                state
            });
        }
        let first = output.first().map_or(Label::EPSILON, |&symbol| {
            if symbol == Symbol::EPSILON { Label::COPY } else { symbol.into() }
        });
        self.builder.add(source, Transition::new(input, first, weight, next));
        self.builder.check_size(0)
    }

    /// Takes out the output and the weight that all members share, and finds the state of what
    /// remains.
    fn settle(&mut self, mut members: Subset<W>) -> Result<Option<(Owed, W, StateId)>> {
        members.sort_by_key(|member| member.state);
        if members
            .windows(2)
            .any(|pair| pair[0].state == pair[1].state && pair[0].owed != pair[1].owed)
        {
            return Err(NOT_FUNCTIONAL);
        }
        members.dedup_by(|later, kept| {
            if later.state == kept.state {
                kept.weight.add(&later.weight);
            }
            later.state == kept.state
        });
        members.retain(|member| !member.weight.is_zero());
        let (written, weight) = match &mut members[..] {
            [] => return Ok(None),
            [only] => {
                (std::mem::take(&mut only.owed), std::mem::replace(&mut only.weight, W::one()))
            }
            all => {
                let shared = all
                    .iter()
                    .map(|member| {
                        member.owed.iter().zip(&all[0].owed).take_while(|(a, b)| a == b).count()
                    })
                    .min()
                    .unwrap_or(0);
                let (written, weight) = (
                    all[0].owed[..shared].into(),
                    all.iter().fold(W::zero(), |sum, member| sum.plus(&member.weight.magnitude())),
                );
                all.iter_mut().for_each(|member| {
                    (member.owed, member.weight) =
                        (member.owed[shared..].into(), member.weight.divide(&weight))
                });
                (written, weight)
            }
        };
        let fresh = StateId::at(self.builder.finals.len());
        let state = match &members[..] {
            [only] => *self.alone[only.state.index()].get_or_insert(fresh),
            all => {
                let keyed = |member: &Member<W>| Member {
                    weight: self.keys.key(&member.weight, &[&weight]),
                    ..member.clone()
                };
                let key = all.iter().map(keyed).collect();
                *self.others.entry(key).or_insert(fresh)
            }
        };
        if state == fresh {
            self.budget.spend(
                members
                    .iter()
                    .map(|member| 2 + member.owed.len() / 8 + member.weight.bits() / 16)
                    .sum(),
            )?;
            self.pending.push_back((self.builder.add_state(), members));
        }
        Ok(Some((written, weight, state)))
    }
}

impl<W: Weight> Member<W> {
    fn after(&self, transition: &Transition<W>, read: Label, delays: bool) -> Self {
        let mut owed = self.owed.clone();
        owed.extend(written(transition, read).filter(|_| delays));
        Self { state: transition.next, owed, weight: self.weight.times(&transition.weight) }
    }
}

pub(super) fn written<W>(transition: &Transition<W>, read: Label) -> Option<Symbol> {
    if transition.output == Label::COPY {
        Some(read.symbol().unwrap_or_default())
    } else {
        transition.output.symbol()
    }
}
