//! Lattices as the strategies see them: states in order, and the transitions between two states as
//! one *bundle*.
//!
//! Weights are pushed towards the start, by powers of two so that no digit changes. Then no part of a
//! path weighs much more than the whole lattice, and what underflows in `f64` stays negligible.

use std::ops::Range;

use crate::base::{Groups, Numbering};
use crate::kernel::Operand;
use crate::strings::{StateId, Transducer, ranks};
use crate::symbol::Symbol;
use crate::weight::{Real, Wide};

/// The factor by which removing ε may enlarge a lattice.
const MOST_GROWTH: usize = 200;
/// The greatest total weight of a lattice. A larger one would magnify what is lost to underflow.
const LARGEST_TOTAL: f64 = 1e25;

/// One transition of a bundle.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The code of its symbol.
    pub code: u32,
    /// Its weight.
    pub weight: f64,
}

/// The two states that a bundle joins.
#[derive(Clone, Copy)]
pub struct Bundle {
    /// The state that it leaves.
    pub from: u32,
    /// The state that it leads to, which is a later one.
    pub to: u32,
}

/// An acyclic acceptor without ε.
#[derive(Default)]
pub struct Lattice {
    /// The initial weight of each state.
    pub initial: Vec<f64>,
    /// The final weight of each state.
    pub finals: Vec<f64>,
    /// The weight of all paths from the start to each state.
    pub before: Vec<f64>,
    /// The weight of all paths from each state to the end.
    pub after: Vec<f64>,
    /// The bundles out of each state.
    bundles: Groups<Bundle>,
    /// The transitions of each bundle.
    pub readings: Groups<Reading>,
}

impl Lattice {
    /// Converts an automaton, unless it has a cycle or a class, or is too large or too heavy.
    fn new(automaton: &Transducer<Real>, alphabet: &mut Numbering<Symbol>) -> Option<Self> {
        if !automaton.is_plain_lattice() {
            return None;
        }
        let automaton = automaton.remove_epsilon(MOST_GROWTH * (automaton.size() + 1)).ok()?.trim();
        let order = automaton.topological_order(|_, _| true)?;
        let numbers = ranks(&order);
        let scales = scales(&automaton, &order);

        let mut lattice = Self { initial: vec![0.0; order.len()], ..Self::default() };
        for (state, weight) in automaton.initial() {
            let pushed = (weight.0 * scales[state.index()]).to_f64();
            lattice.initial[numbers[state.index()] as usize] += pushed;
        }
        if lattice.initial.iter().any(|weight| weight.abs() > LARGEST_TOTAL) {
            return None;
        }
        for &state in &order {
            let scale = scales[state.index()];
            lattice.finals.push((automaton.final_weight(state).0 / scale).to_f64());
            let mut leaving = Vec::new();
            for transition in automaton.transitions(state) {
                let next = transition.next.index();
                let code = alphabet.number(transition.input.symbol()?);
                let weight = (transition.weight.0 * scales[next] / scale).to_f64();
                leaving.push((numbers[next], Reading { code, weight }));
            }
            leaving.sort_by_key(|&(to, _)| to);
            let mut bundles = Vec::new();
            for parallel in leaving.chunk_by(|one, other| one.0 == other.0) {
                bundles.push(Bundle { from: numbers[state.index()], to: parallel[0].0 });
                lattice.readings.push(parallel.iter().map(|&(_, reading)| reading));
            }
            lattice.bundles.push(bundles);
        }
        lattice.sum_paths();
        Some(lattice)
    }

    /// Sets the weights of the paths before and after each state.
    fn sum_paths(&mut self) {
        let totals = self.weigh_bundles(|_| 1.0);
        self.before = self.initial.clone();
        self.after = self.finals.clone();
        for (bundle, total) in self.bundles.items().iter().zip(&totals) {
            self.before[bundle.to as usize] += self.before[bundle.from as usize] * total;
        }
        for (bundle, total) in self.bundles.items().iter().zip(&totals).rev() {
            self.after[bundle.from as usize] += total * self.after[bundle.to as usize];
        }
    }

    /// Returns the number of states.
    pub fn state_count(&self) -> usize {
        self.initial.len()
    }

    /// Returns all bundles, in the order of the states that they leave.
    #[inline]
    pub fn bundles(&self) -> &[Bundle] {
        self.bundles.items()
    }

    /// Returns the numbers of the bundles that leave a state.
    #[inline]
    pub fn leaving(&self, state: usize) -> Range<usize> {
        self.bundles.range(state)
    }

    /// Returns for each bundle the sum of its weights, each times a factor for its code.
    pub fn weigh_bundles(&self, factor: impl Fn(u32) -> f64) -> Vec<f64> {
        let weighted = |reading: &Reading| reading.weight * factor(reading.code);
        self.readings.iter().map(|readings| readings.iter().map(weighted).sum()).collect()
    }
}

/// Returns for each state a power of two near the summed magnitudes of the paths from there.
fn scales(automaton: &Transducer<Real>, order: &[StateId]) -> Vec<Wide> {
    let mut sums = vec![Wide::ZERO; order.len()];
    for &state in order.iter().rev() {
        let mut sum = automaton.final_weight(state).0.abs();
        for transition in automaton.transitions(state) {
            sum = sum + transition.weight.0.abs() * sums[transition.next.index()];
        }
        sums[state.index()] = sum;
    }
    let power_below = |sum: Wide| {
        let (digits, exponent) = sum.decode();
        Wide::shifted(1.0, exponent + i64::from(digits.max(1).ilog2()))
    };
    sums.into_iter().map(power_below).collect()
}

/// All operands as lattices.
pub struct Lattices {
    /// The symbol of each code.
    pub alphabet: Vec<Symbol>,
    /// The lattice of each operand. That of a string has one path.
    pub operands: Vec<Lattice>,
}

impl Lattices {
    /// Converts some operands, if all can be.
    pub fn new(operands: &[Operand<Real>]) -> Option<Self> {
        let mut alphabet = Numbering::default();
        let mut lattices = Vec::new();
        for operand in operands {
            lattices.push(Lattice::new(&*operand.automaton().ok()?, &mut alphabet)?);
        }
        Some(Self { alphabet: alphabet.keys().into(), operands: lattices })
    }

    /// Returns the chance that two transitions of the data have the same symbol.
    pub fn collision(&self) -> f64 {
        let mut counts = vec![0.0; self.alphabet.len()];
        for reading in self.operands.iter().flat_map(|lattice| lattice.readings.items()) {
            counts[reading.code as usize] += 1.0;
        }
        let total: f64 = counts.iter().sum();
        counts.iter().map(|count| (count / total).powi(2)).sum()
    }
}
