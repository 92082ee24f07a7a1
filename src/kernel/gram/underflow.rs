//! Tells an entry that is zero from one that underflowed.
//!
//! The strategies compute in `f64`, where both look alike. A bound on how much weight a path can
//! lose on operands of some length clears most kernels at once, and most pairs of the others. For
//! the pairs that remain, a tiny entry is computed again with the wide exponent.

use std::ops::Range;
use std::sync::OnceLock;

use petgraph::graph::DiGraph;

use super::data::Data;
use super::options::Options;
use super::range::narrowed;
use super::shortcuts;
use crate::base::{Failure, Result, deep};
use crate::kernel::factors::terms;
use crate::kernel::mirror::Mirror;
use crate::kernel::{Evaluator, Function, Kernel, KernelShape, Operand};
use crate::strings::{Shape, StateId, StringMachine, Transducer};
use crate::weight::Real;

/// An entry below this may have lost digits, since a coefficient of up to 10⁵⁰ is applied after
/// rounding to `f64`.
const TINY: f64 = 1e-240;
/// To compute entries again, features are listed if that takes no more steps than twice this for
/// each symbol.
const STEPS_PER_SYMBOL: usize = 50;

/// A bound on −ln of the weight of a path, or of any part of it.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    /// The part that does not grow with the operands.
    fixed: f64,
    /// The part for each of their symbols.
    per_symbol: f64,
    /// The power to which a lattice's own weights are raised.
    degree: f64,
}

/// Returns the loss of one weight. Zero loses nothing, as it is on no path.
fn loss_of(weight: &Real) -> f64 {
    if weight.0.is_zero() { 0.0 } else { (-weight.0.abs().ln()).max(0.0) }
}

/// Returns a product in which nothing times infinity is nothing.
fn times(rate: f64, count: f64) -> f64 {
    if rate == 0.0 || count == 0.0 { 0.0 } else { rate * count }
}

impl Loss {
    /// The bound that rules out nothing.
    const UNKNOWN: Self = Self { fixed: f64::INFINITY, per_symbol: 0.0, degree: 1.0 };

    /// Returns the bound for all terms of a kernel.
    pub fn of_kernel(kernel: &Kernel<Real>) -> Result<Self> {
        let inner = |kernel| deep(|| Self::of_kernel(kernel));
        let mut loss = Self::default();
        match kernel.shape() {
            KernelShape::Rational(machine) => {
                for (coefficient, term) in terms(machine) {
                    loss.include(&coefficient, Self::of_machine(&term)?);
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    loss.include(coefficient, inner(term)?);
                }
            }
            KernelShape::Hadamard(factors) => {
                for (factor, power) in factors {
                    let own = inner(factor)?;
                    loss.fixed += times(own.fixed, f64::from(*power));
                    loss.per_symbol += times(own.per_symbol, f64::from(*power));
                    loss.degree += own.degree * f64::from(*power);
                }
            }
            KernelShape::BothWays(kernel, rewrite) => {
                loss = if Mirror::of(rewrite)?.is_some() { inner(kernel)? } else { Self::UNKNOWN };
            }
            KernelShape::Mapped(kernel, Function::Normalized) => loss = inner(kernel)?,
            // Beside its diagonal of ones, what a Gaussian loses is taken to be zero.
            KernelShape::Mapped(_, Function::Gaussian(_)) => {}
            KernelShape::Mapped(_, Function::Exponential) => loss = Self::UNKNOWN,
            KernelShape::Trees(trees) => loss.fixed = loss_of(&trees.smallest_fragment()),
            KernelShape::Moments(_) => loss.degree = 1.0,
        }
        Ok(loss)
    }

    /// Widens the bound to cover one more term of a sum.
    fn include(&mut self, coefficient: &Real, term: Self) {
        self.fixed = self.fixed.max(loss_of(coefficient) + term.fixed);
        self.per_symbol = self.per_symbol.max(term.per_symbol);
        self.degree = self.degree.max(term.degree);
    }

    /// Returns the bound for a machine. One that has no weight below one is not even built.
    fn of_machine(machine: &StringMachine<Real>) -> Result<Self> {
        let has_small_weight = machine.fold(&mut |_, shape: Shape<Real, bool>| {
            Ok(match &shape {
                Shape::Leaf(leaf) => leaf.weights().any(|weight| loss_of(weight) > 0.0),
                Shape::Flagged(_) | Shape::Model(_) => true,
                Shape::Scale(weight, body) => *body || loss_of(weight) > 0.0,
                _ => shape.operands().any(|&operand| operand),
            })
        })?;
        if !has_small_weight {
            return Ok(Self { degree: 1.0, ..Self::default() });
        }
        // A machine that cannot be built may still have values, so only the strategies report why.
        Ok(match machine.build_if_small() {
            Ok(Some(built)) => Self::of_transducer(&built),
            Ok(None) | Err(_) => Self::UNKNOWN,
        })
    }

    /// Returns the bound for a machine whose states are known.
    ///
    /// The worst path between the cycles is the fixed part. Within them, a path that repeats no
    /// ε-cycle takes each ε-transition at most once for each symbol.
    fn of_transducer(transducer: &Transducer<Real>) -> Self {
        let mut graph = DiGraph::<(), ()>::default();
        for _ in transducer.states() {
            graph.add_node(());
        }
        graph.extend_with_edges(
            transducer.edges().map(|(state, transition)| (state.0, transition.next.0)),
        );

        // For each state whose component is done, the worst loss from there on. Successors come
        // first.
        let mut onward: Vec<Option<f64>> = vec![None; transducer.state_count()];
        let mut reading: f64 = 0.0;
        let mut silent = 0.0;
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let mut worst: f64 = 0.0;
            for state in component.iter().map(|node| StateId::at(node.index())) {
                worst = worst.max(loss_of(transducer.final_weight(state)));
                for transition in transducer.transitions(state) {
                    let own = loss_of(&transition.weight);
                    match onward[transition.next.index()] {
                        Some(rest) => worst = worst.max(own + rest),
                        None if transition.is_epsilon() => silent += own,
                        None => reading = reading.max(own),
                    }
                }
            }
            for node in component {
                onward[node.index()] = Some(worst);
            }
        }

        let starts = transducer.initial().iter();
        let paths =
            starts.map(|(state, weight)| loss_of(weight) + onward[state.index()].unwrap_or(0.0));
        Self {
            fixed: paths.fold(0.0, f64::max) + silent,
            per_symbol: reading + silent,
            degree: 1.0,
        }
    }

    /// Returns one operand's share of the bound for any pair that it is in.
    pub fn share(&self, operand: &Operand<Real>) -> f64 {
        let own = match operand {
            Operand::Automaton(lattice) => {
                let weights = Self::of_transducer(lattice);
                let length =
                    if lattice.is_acyclic() { lattice.state_count() as f64 } else { f64::INFINITY };
                times(self.per_symbol, length)
                    + times(self.degree, weights.fixed + times(weights.per_symbol, length))
            }
            Operand::String(_) | Operand::Tree(_) => times(self.per_symbol, operand.size() as f64),
        };
        self.fixed / 2.0 + own
    }

    /// Returns whether the value of two operands with these shares may be tiny without being zero.
    pub fn may_underflow(left: f64, right: f64) -> bool {
        left + right > -TINY.ln()
    }
}

/// What it takes to compute again the entries that may have underflowed.
pub struct Recheck {
    /// The kernel of the matrix.
    kernel: Kernel<Real>,
    /// Its operands.
    data: Data<Real>,
    /// Each operand's share of the bound, normalizing included.
    shares: Vec<f64>,
    /// The wide arithmetic, which is prepared when an entry first needs it.
    evaluator: OnceLock<Result<Evaluator<Real>>>,
}

impl Recheck {
    /// Prepares the check, or returns `None` if no entry can underflow. `scales` has the factor of
    /// each operand, if values are normalized.
    pub fn new(
        kernel: &Kernel<Real>,
        data: &Data<Real>,
        scales: Option<&[f64]>,
    ) -> Result<Option<Self>> {
        let loss = Loss::of_kernel(kernel)?;
        let mut shares: Vec<f64> =
            data.operands.iter().map(|operand| loss.share(operand)).collect();
        for (share, &scale) in shares.iter_mut().zip(scales.unwrap_or_default()) {
            *share += loss_of(&Real::of(scale));
        }
        let worst = shares.iter().copied().fold(0.0, f64::max);
        if !Loss::may_underflow(worst, worst) {
            return Ok(None);
        }
        Ok(Some(Self {
            kernel: kernel.clone(),
            data: data.clone(),
            shares,
            evaluator: OnceLock::new(),
        }))
    }

    /// Returns the place and the normalized value of each entry of a row that cannot be trusted as
    /// a strategy `found` it. It must not be called from a task of the thread pool, which could wait
    /// for itself.
    pub fn corrections(
        &self,
        row: usize,
        columns: Range<usize>,
        found: &[f64],
        scales: Option<&[f64]>,
    ) -> Result<Vec<(usize, f64)>> {
        let scale = |column: usize| scales.map_or(1.0, |scales| scales[row] * scales[column]);
        let mut doubtful = Vec::new();
        for (column, value) in columns.clone().zip(found) {
            let is_tiny = value.abs() < TINY || (value * scale(column)).abs() < TINY;
            if is_tiny
                && scale(column) != 0.0
                && Loss::may_underflow(self.shares[row], self.shares[column])
            {
                doubtful.push(column);
            }
        }
        if doubtful.is_empty() {
            return Ok(Vec::new());
        }

        let evaluator = self.evaluator.get_or_init(|| {
            let cells = STEPS_PER_SYMBOL * Operand::positions(&self.data.operands);
            shortcuts::evaluator(&self.kernel, &self.data, Options::default(), cells)
        });
        let values = evaluator.as_ref().map_err(Failure::clone)?.block(&[row], &doubtful)?;
        let mut corrections = Vec::new();
        for (column, value) in doubtful.into_iter().zip(values) {
            let value = value.0 * scale(column).into();
            // Beside a diagonal of ones, what `f64` cannot hold is as good as zero.
            let value = if scales.is_some() { value.to_f64() } else { narrowed(value)? };
            corrections.push((column - columns.start, value));
        }
        Ok(corrections)
    }
}
