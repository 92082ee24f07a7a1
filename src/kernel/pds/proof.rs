//! Proofs from a kernel's expression, by the theorems of Cortes and Mohri, "Learning with weighted
//! transducers".
//!
//! A proof follows the expression from its leaves up: each operator keeps kernels PDS, given a
//! condition on its weights. The theorems suppose that every pair of strings has a value, which is
//! checked last.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use super::like_terms::{collected, terms_of};
use super::sample::find_witness;
use crate::base::{Result, deep};
use crate::kernel::factors::Sandwich;
use crate::kernel::{Function, Kernel, KernelShape, Operand, TreeKernel};
use crate::strings::{Builder, Shape, Side, StringMachine, Transducer};
use crate::weight::{ExactReal, Number, Weight};

/// A finite machine with up to this many strings is decided from its whole matrix.
const MOST_STRINGS: usize = 256;

/// A step of a proof. A proof lists its steps in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theorem {
    /// T ∘ T⁻¹ is PDS.
    Factored,
    /// An acceptor with no negative weight is PDS.
    Diagonal,
    /// A machine with finitely many strings is PDS if its whole matrix is.
    Finite,
    /// T ∘ D ∘ T⁻¹ is PDS if D is.
    Sandwich,
    /// The subset tree kernel is PDS if its decay is not negative.
    SubsetTree,
    /// The other tree kernels are PDS if their parameters are not negative.
    Fragments,
    /// The moment kernel is a dot product.
    Moments,
    /// The constant one is PDS.
    Constant,
    /// A non-negative multiple of a PDS kernel is PDS.
    Multiple,
    /// A sum of PDS kernels is PDS.
    Sum,
    /// A concatenation of PDS kernels is PDS.
    Product,
    /// The closure of a PDS kernel is PDS.
    Closure,
    /// A pointwise product of PDS kernels is PDS.
    Hadamard,
    /// A PDS kernel summed over both readings of its arguments is PDS.
    BothWays,
    /// A normalized PDS kernel is PDS.
    Normalized,
    /// The exponential of a PDS kernel is PDS.
    Exponential,
    /// The Gaussian of a PDS kernel's distance is PDS.
    Gaussian,
}

impl fmt::Display for Theorem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Factored => "T ∘ T⁻¹ is PDS for any transducer T (Cortes and Mohri, theorem 1)",
            Self::Diagonal => {
                "an acceptor with no negative weight is a non-negative diagonal, which is PDS"
            }
            Self::Finite => {
                "a machine with finitely many strings is PDS if its whole matrix is, checked in \
                 rationals"
            }
            Self::Sandwich => "T ∘ D ∘ T⁻¹ is PDS if D is (theorem 1, with D as the inner product)",
            Self::SubsetTree => {
                "the subset tree kernel with λ ≥ 0 is a dot product of fragment counts (Collins \
                 and Duffy)"
            }
            Self::Fragments => {
                "a tree kernel with no negative parameter is a dot product of weighted fragment counts"
            }
            Self::Normalized => "a normalized PDS kernel is PDS: each vector is only rescaled",
            Self::Exponential => {
                "exp(K) is PDS if K is, as a limit of sums of its pointwise powers"
            }
            Self::Gaussian => "gaussian(K, σ) is PDS if K is, since it is exp(2K/σ²) normalized",
            Self::Moments => "the moment kernel is a dot product of the moments of counts",
            Self::Constant => "the constant one is PDS",
            Self::Multiple => "a non-negative multiple of a PDS kernel is PDS",
            Self::Sum => "a sum of PDS kernels is PDS (theorem 2)",
            Self::Product => "a product of PDS kernels is PDS (theorem 2)",
            Self::Closure => "the closure of a PDS kernel is PDS where it converges (theorem 2)",
            Self::Hadamard => "a pointwise product of PDS kernels is PDS (Schur's product theorem)",
            Self::BothWays => {
                "a PDS kernel summed over the same rewritings of both arguments is PDS"
            }
        })
    }
}

/// The theorems that a proof uses, or `None` if there is no proof.
type Proof = Option<BTreeSet<Theorem>>;

/// Applies a theorem to some premises. It stops at the first that has no proof.
fn by(theorem: Theorem, premises: impl IntoIterator<Item = Proof>) -> Proof {
    let mut theorems = BTreeSet::from([theorem]);
    for premise in premises {
        theorems.extend(premise?);
    }
    Some(theorems)
}

/// Returns the theorems that prove the kernel PDS, or what stands in the way.
pub fn prove<W: Weight>(kernel: &Kernel<W>) -> Result<Vec<Theorem>, String> {
    if !W::SEMIRING.is_real() {
        return Err(format!(
            "The theorems hold in the real semiring only, and this kernel is in {}.",
            W::SEMIRING
        ));
    }
    let mut prover = Prover { proofs: FxHashMap::default() };
    let theorems =
        prover.kernel(kernel).ok_or("No theorem applies to the way that this kernel is built.")?;
    for machine in kernel.machines() {
        converges(machine, &mut FxHashMap::default()).map_err(|error| {
            format!("The kernel could not be shown to have a value for all strings: {error}.")
        })?;
    }
    Ok(theorems.into_iter().collect())
}

/// A search for a proof, which tries each shared part once.
struct Prover<W> {
    /// The result for each machine, by identity. The machine is kept so that no other takes that
    /// identity.
    proofs: FxHashMap<usize, (Proof, StringMachine<W>)>,
}

impl<W: Weight> Prover<W> {
    /// Proves a kernel from its parts.
    fn kernel(&mut self, kernel: &Kernel<W>) -> Proof {
        deep(|| match kernel.shape() {
            KernelShape::Rational(machine) => self.machine(machine),
            KernelShape::Sum(_) => self.combination(kernel),
            KernelShape::Hadamard(factors) if factors.is_empty() => by(Theorem::Constant, []),
            KernelShape::Hadamard(factors) => {
                by(Theorem::Hadamard, factors.iter().map(|(factor, _)| self.kernel(factor)))
            }
            KernelShape::BothWays(kernel, rewrite) => {
                let proof = by(Theorem::BothWays, [self.kernel(kernel)])?;
                has_finite_output(rewrite).then_some(proof)
            }
            KernelShape::Mapped(kernel, function) => {
                let theorem = match function {
                    Function::Normalized => Theorem::Normalized,
                    Function::Exponential => Theorem::Exponential,
                    Function::Gaussian(_) => Theorem::Gaussian,
                };
                by(theorem, [self.kernel(kernel)])
            }
            KernelShape::Trees(trees) if trees.parameters().into_iter().any(W::is_negative) => None,
            KernelShape::Trees(TreeKernel::SubsetTree(_)) => by(Theorem::SubsetTree, []),
            KernelShape::Trees(_) => by(Theorem::Fragments, []),
            KernelShape::Moments(_) => by(Theorem::Moments, []),
        })
    }

    /// Proves a sum or a multiple from its terms. If they do not suffice as they are written, like
    /// terms are collected.
    fn combination(&mut self, kernel: &Kernel<W>) -> Proof {
        let mut by_terms = |terms: Vec<(W, Kernel<W>)>| {
            sum(terms.iter().map(|(coefficient, term)| multiple(coefficient, self.kernel(term))))
        };
        by_terms(terms_of(kernel)?).or_else(|| by_terms(collected(kernel)?))
    }

    /// Proves a machine by the first way that works.
    fn machine(&mut self, machine: &StringMachine<W>) -> Proof {
        if let Some((proof, _)) = self.proofs.get(&machine.identity()) {
            return proof.clone();
        }
        // A composition is costly to build, so its parts are tried before its states.
        let proof = if machine.has_composition() {
            deep(|| self.by_parts(machine)).or_else(|| diagonal(machine))
        } else {
            diagonal(machine).or_else(|| deep(|| self.by_parts(machine)))
        };
        let proof = proof.or_else(|| finite(machine));
        self.proofs.insert(machine.identity(), (proof.clone(), machine.clone()));
        proof
    }

    /// Proves a machine by the theorem for its outermost operator.
    fn by_parts(&mut self, machine: &StringMachine<W>) -> Proof {
        match machine.shape() {
            Shape::Leaf(_) | Shape::Flagged(_) | Shape::Model(_) => None,
            Shape::Sum(_) | Shape::Scale(..) => self.combination(&machine.clone().into()),
            Shape::Concat(parts) => {
                by(Theorem::Product, parts.iter().map(|part| self.machine(part)))
            }
            Shape::Star(body) => by(Theorem::Closure, [self.machine(body)]),
            Shape::Inverse(body) => self.machine(body),
            Shape::Compose(..) => {
                let Sandwich { coefficient, middle, .. } = Sandwich::of(machine)?;
                let proof = match middle {
                    Some(middle) => by(Theorem::Sandwich, [self.machine(&middle)]),
                    None => by(Theorem::Factored, []),
                };
                multiple(&coefficient, proof)
            }
        }
    }
}

/// Proves a sum from the proofs of its terms. One term needs no theorem.
fn sum(mut terms: impl ExactSizeIterator<Item = Proof>) -> Proof {
    if terms.len() == 1 { terms.next()? } else { by(Theorem::Sum, terms) }
}

/// Proves a multiple of a kernel from the kernel's own proof.
fn multiple<W: Weight>(coefficient: &W, proof: Proof) -> Proof {
    if *coefficient == W::one() {
        proof
    } else if coefficient.is_negative() {
        None
    } else {
        by(Theorem::Multiple, [proof])
    }
}

/// Proves an acceptor that has no negative weight.
fn diagonal<W: Weight>(machine: &StringMachine<W>) -> Proof {
    let built = machine.build_if_small().ok()??;
    if !built.is_acceptor() || built.weights().any(W::is_negative) {
        return None;
    }
    by(Theorem::Diagonal, [])
}

/// Proves a machine with few strings from its whole matrix. Floating weights are taken as the
/// decimals that they print as.
fn finite<W: Weight>(machine: &StringMachine<W>) -> Proof {
    let built = machine.build_if_small().ok()??;
    if !built.is_acyclic() {
        return None;
    }
    let mut strings = BTreeSet::new();
    for side in Side::BOTH {
        strings.extend(built.strings(side, MOST_STRINGS).ok()?);
    }
    let sample: Vec<_> = strings.into_iter().map(|string| Operand::String(string.into())).collect();

    let as_written =
        |weight: &W| ExactReal::from_number(&Number::Exact(weight.to_number().as_written()?));
    let exact = Kernel::from(machine.map_weights(&as_written).ok()?);
    match find_witness(&exact, &sample) {
        Ok(None) => by(Theorem::Finite, []),
        Ok(Some(_)) | Err(_) => None,
    }
}

/// Tells whether each input has finitely many paths, each with finitely many outputs.
fn has_finite_output<W: Weight>(machine: &StringMachine<W>) -> bool {
    let Ok(built) = machine.build() else { return false };
    let mut outputs = built.all_transitions().iter().map(|transition| transition.output);
    built.topological_order(|_, transition| transition.input.is_epsilon()).is_some()
        && outputs.all(|output| output.multiplicity().is_some())
}

/// Succeeds only if every pair of strings has a weight. `done` holds the machines already checked.
fn converges<W: Weight>(
    machine: &StringMachine<W>,
    done: &mut FxHashMap<usize, StringMachine<W>>,
) -> Result<()> {
    if done.insert(machine.identity(), machine.clone()).is_some() {
        return Ok(());
    }
    if let Some(Sandwich { outer, middle, .. }) = Sandwich::of(machine)
        && has_finite_output(&outer)
    {
        return middle.map_or(Ok(()), |middle| converges(&middle, done));
    }
    let is_finite_sum =
        matches!(machine.shape(), Shape::Sum(_) | Shape::Concat(_) | Shape::Scale(..));
    if is_finite_sum && machine.has_composition() {
        for operand in machine.shape().operands() {
            deep(|| converges(operand, done))?;
        }
        return Ok(());
    }
    silent_cycles_converge(&*machine.build()?)
}

/// Sums the paths of ε:ε transitions between all states. Between two symbols, a path of a trim
/// machine can only repeat cycles of those.
fn silent_cycles_converge<W: Weight>(machine: &Transducer<W>) -> Result<()> {
    let mut silent = Builder::with_states(machine.state_count());
    for state in machine.states() {
        silent.initial.push((state, W::one()));
        silent.add_final(state, W::one());
    }
    for (state, transition) in machine.edges() {
        if transition.is_epsilon() {
            silent.add(state, transition.clone());
        }
    }
    silent.finish().total()?;
    Ok(())
}
