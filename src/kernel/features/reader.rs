//! A transducer in real time: every move reads one symbol and writes a string.

use smallvec::SmallVec;

use crate::base::{Budget, Failure, Groups, Numbering, Result, limits};
use crate::strings::{StateId, Transducer};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// Symbols to write, where ε stands for the symbol just read.
pub type Output = SmallVec<[Symbol; 2]>;

pub struct Move<W> {
    pub input: Label,
    /// The class of the input, unless it is Σ. Looking it up would take a lock for each symbol.
    class: Option<&'static Class>,
    pub output: Output,
    pub weight: W,
    pub next: StateId,
}

pub struct Reader<W> {
    pub initial: Vec<(StateId, W)>,
    /// Sorted by input.
    moves: Groups<Move<W>>,
    /// What each state writes at the end of the input.
    pub endings: Groups<(Output, W)>,
    /// Whether a state only skips the rest of the input.
    pub is_sink: Vec<bool>,
    /// Whether a state has several ways in, so that runs can meet there.
    pub is_junction: Vec<bool>,
}

impl<W: Weight> Reader<W> {
    /// Folds the transitions that read nothing into those that follow them. The transducer is trim.
    pub fn new(transducer: &Transducer<W>) -> Result<Self> {
        transducer
            .topological_order(|_, t| t.input.is_epsilon())
            .ok_or(Failure::Infinite("features in one string"))?;
        let mut budget =
            Budget::new("moves in a transducer that lists features", &limits::LIST_LENGTH);
        let (mut moves, mut endings) = (Groups::default(), Groups::default());
        let mut ways_in = vec![0; transducer.state_count()];
        let is_entered = transducer.entered_by(|t| !t.input.is_epsilon());
        for state in transducer.states() {
            let (mut own_moves, mut own_endings) = (Vec::new(), Vec::new());
            let mut pending =
                Vec::from_iter(is_entered[state.index()].then(|| (state, Output::new(), W::one())));
            while let Some((state, written, before)) = pending.pop() {
                own_endings.extend(
                    transducer
                        .is_final(state)
                        .then(|| (written.clone(), before.times(transducer.final_weight(state)))),
                );
                for t in transducer.transitions(state) {
                    budget.spend(
                        t.output
                            .multiplicity()
                            .ok_or(Failure::Infinite("features in one string"))?
                            * (1 + written.len() / 8),
                    )?;
                    let choices: SmallVec<[_; 1]> = match t.output.class() {
                        Some(class) => class.members().map(Some).collect(),
                        None if t.output == Label::COPY => {
                            smallvec::smallvec![Some(Symbol::EPSILON)]
                        }
                        None => smallvec::smallvec![t.output.symbol()],
                    };
                    for symbol in choices {
                        let (output, weight) = (
                            written.iter().copied().chain(symbol).collect(),
                            before.times(&t.weight),
                        );
                        if t.input.is_epsilon() {
                            pending.push((t.next, output, weight));
                        } else {
                            ways_in[t.next.index()] += 1;
                            let class = if t.input == Label::ANY { None } else { t.input.class() };
                            own_moves.push(Move {
                                input: t.input,
                                class,
                                output,
                                weight,
                                next: t.next,
                            });
                        }
                    }
                }
            }
            own_moves.sort_by_key(|step| step.input);
            moves.push(own_moves);
            endings.push(own_endings);
        }
        let only_skips = |state: StateId| match &moves[state.index()] {
            [Move { input: Label::ANY, output, weight, next, .. }] => {
                output.is_empty() && *weight == W::one() && *next == state
            }
            _ => false,
        };
        let is_sink = transducer.states().map(only_skips).collect();
        let is_junction = ways_in.iter().map(|&ways| ways > 1).collect();
        Ok(Self { initial: transducer.initial().to_vec(), moves, endings, is_sink, is_junction })
    }

    #[inline]
    pub fn moves(&self, state: StateId, symbol: Symbol) -> impl Iterator<Item = &Move<W>> {
        let all = self.all_moves(state);
        let named = all[all.partition_point(|step| step.input < symbol.into())..].iter();
        let classes = all.iter().rev().take_while(|step| step.input.is_class());
        named.take_while(move |step| step.input == symbol.into()).chain(
            classes.filter(move |step| step.class.is_none_or(|class| class.contains(symbol))),
        )
    }

    /// Gives the moves of a state, whatever they read.
    #[inline]
    pub fn all_moves(&self, state: StateId) -> &[Move<W>] {
        &self.moves[state.index()]
    }
}

/// Numbers strings by their prefixes, the empty one as zero.
pub struct Trie(Numbering<u64>);

#[inline]
fn key(parent: u32, symbol: Symbol) -> u64 {
    u64::from(parent) << 32 | u64::from(symbol.number())
}

impl Default for Trie {
    fn default() -> Self {
        let mut nodes = Numbering::default();
        nodes.number(u64::MAX);
        Self(nodes)
    }
}

impl Trie {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn extend(&mut self, node: u32, output: &[Symbol], read: Symbol) -> u32 {
        let written =
            output.iter().map(|&symbol| if symbol == Symbol::EPSILON { read } else { symbol });
        written.fold(node, |node, symbol| self.0.number(key(node, symbol)))
    }

    /// The node before this one, which is not the root, and the symbol between them.
    pub fn parts(&self, node: usize) -> (u32, Symbol) {
        ((self.0.keys()[node] >> 32) as u32, Symbol::numbered(self.0.keys()[node] as u32))
    }

    pub fn spell(&self, mut node: u32) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        while node != 0 {
            let (parent, symbol) = self.parts(node as usize);
            symbols.push(symbol);
            node = parent;
        }
        symbols.reverse();
        symbols
    }

    /// For each string of another trie, its number here if it has one.
    pub fn find_all(&self, other: &Self) -> Vec<Option<u32>> {
        let mut numbers = vec![Some(0)];
        for (parent, symbol) in (1..other.len()).map(|node| other.parts(node)) {
            numbers.push(
                numbers[parent as usize].and_then(|parent| self.0.find(&key(parent, symbol))),
            );
        }
        numbers
    }

    /// Adds the strings of another trie, and returns their numbers here.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        let mut numbers = vec![0];
        for (parent, symbol) in (1..other.len()).map(|node| other.parts(node)) {
            numbers.push(self.extend(numbers[parent as usize], &[symbol], symbol));
        }
        numbers
    }
}
