//! A transducer in real time: every move reads one symbol and writes a string.

use smallvec::{SmallVec, smallvec};

use crate::base::{Budget, Failure, Groups, Result, limits};
use crate::strings::{StateId, StringMachine, Transducer};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// What there is no end of, if a transducer can write without bound for one input.
const ENDLESS: &str = "features in one string";

/// Symbols to write, where ε stands for the symbol just read.
pub type Output = SmallVec<[Symbol; 2]>;

/// A path of transitions that read nothing, followed by one that reads a symbol.
pub struct Move<W> {
    /// The symbol or class that it reads.
    pub input: Label,
    /// The class of the input, unless it is Σ. Looking it up would take a lock for each symbol.
    class: Option<&'static Class>,
    /// All that the path writes.
    pub output: Output,
    /// The product of the path's weights.
    pub weight: W,
    /// The state where it ends.
    pub next: StateId,
}

impl<W: Weight> Move<W> {
    /// Tells whether it reads any symbol and writes nothing, for free.
    pub fn is_skip(&self) -> bool {
        self.input == Label::ANY && self.output.is_empty() && self.weight == W::one()
    }
}

/// A transducer whose every move reads one symbol. It has the states of the one it was made from.
pub struct Reader<W> {
    /// The initial states, with their weights.
    pub initial: Vec<(StateId, W)>,
    /// The moves of each state, sorted by input, which puts those of classes last.
    moves: Groups<Move<W>>,
    /// What each state writes at the end of the input.
    pub endings: Groups<(Output, W)>,
    /// Whether a state only skips the rest of the input.
    pub is_sink: Vec<bool>,
    /// Whether a state has several ways in, so that runs can meet there.
    pub is_junction: Vec<bool>,
}

impl<W: Weight> Reader<W> {
    /// Builds a machine and makes its reader. Alike states are merged, so that fewer runs are
    /// alive.
    pub fn of_machine(machine: &StringMachine<W>) -> Result<Self> {
        Self::new(&machine.build()?.merge_alike())
    }

    /// Folds the transitions that read nothing into those that follow them. The transducer is trim.
    pub fn new(transducer: &Transducer<W>) -> Result<Self> {
        if transducer.topological_order(|_, transition| transition.input.is_epsilon()).is_none() {
            return Err(Failure::Infinite(ENDLESS));
        }
        let mut budget =
            Budget::new("moves in a transducer that lists features", &limits::LIST_LENGTH);
        let is_entered = transducer.entered_by(|transition| !transition.input.is_epsilon());

        let mut moves = Groups::default();
        let mut endings = Groups::default();
        let mut is_sink = Vec::new();
        let mut ways_in = vec![0; transducer.state_count()];
        for state in transducer.states() {
            let mut exits = Exits { moves: Vec::new(), endings: Vec::new() };
            // No run rests in any other state, so those need no moves.
            if is_entered[state.index()] {
                exits.find(transducer, state, &mut budget)?;
            }
            for step in &exits.moves {
                ways_in[step.next.index()] += 1;
            }
            is_sink.push(exits.only_skip_to(state));
            moves.push(exits.moves);
            endings.push(exits.endings);
        }
        let is_junction = ways_in.iter().map(|&ways| ways > 1).collect();
        Ok(Self { initial: transducer.initial().to_vec(), moves, endings, is_sink, is_junction })
    }

    /// Gives the moves of a state that read a symbol, by its name or in a class.
    #[inline]
    pub fn moves(&self, state: StateId, symbol: Symbol) -> impl Iterator<Item = &Move<W>> {
        let all = self.all_moves(state);
        let first = all.partition_point(|step| step.input < symbol.into());
        let by_name = all[first..].iter().take_while(move |step| step.input == symbol.into());
        let classes = all.iter().rev().take_while(|step| step.input.is_class());
        let by_class =
            classes.filter(move |step| step.class.is_none_or(|class| class.contains(symbol)));
        by_name.chain(by_class)
    }

    /// Gives the moves of a state, whatever they read.
    #[inline]
    pub fn all_moves(&self, state: StateId) -> &[Move<W>] {
        &self.moves[state.index()]
    }
}

/// The ways to go on from one state.
struct Exits<W> {
    /// The ways to read one more symbol, sorted by input.
    moves: Vec<Move<W>>,
    /// The ways to stop, each with what it writes and its weight.
    endings: Vec<(Output, W)>,
}

impl<W: Weight> Exits<W> {
    /// Follows every path from a state until it reads a symbol or stops.
    fn find(
        &mut self,
        transducer: &Transducer<W>,
        start: StateId,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut pending = vec![(start, Output::new(), W::one())];
        while let Some((state, written, before)) = pending.pop() {
            if transducer.is_final(state) {
                self.endings.push((written.clone(), before.times(transducer.final_weight(state))));
            }
            for transition in transducer.transitions(state) {
                let count = transition.output.multiplicity().ok_or(Failure::Infinite(ENDLESS))?;
                budget.spend(count * (1 + written.len() / 8))?;

                let input = transition.input;
                let next = transition.next;
                for symbol in choices(transition.output) {
                    let output = written.iter().copied().chain(symbol).collect();
                    let weight = before.times(&transition.weight);
                    if input.is_epsilon() {
                        pending.push((next, output, weight));
                    } else {
                        let class = if input == Label::ANY { None } else { input.class() };
                        self.moves.push(Move { input, class, output, weight, next });
                    }
                }
            }
        }
        self.moves.sort_by_key(|step| step.input);
        Ok(())
    }

    /// Tells whether the only move reads any symbol, writes nothing, and goes to `state` for free.
    fn only_skip_to(&self, state: StateId) -> bool {
        let [only] = &self.moves[..] else { return false };
        only.is_skip() && only.next == state
    }
}

/// Lists what a label may add to an [`Output`], with `None` for nothing.
fn choices(output: Label) -> SmallVec<[Option<Symbol>; 1]> {
    match output.class() {
        Some(class) => class.members().map(Some).collect(),
        None if output == Label::COPY => smallvec![Some(Symbol::EPSILON)],
        None => smallvec![output.symbol()],
    }
}
