//! Proofs from a kernel's expression, by the theorems of Cortes and Mohri, "Learning with weighted
//! transducers".

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::base::{Result, deep, limits};
use crate::kernel::factors::{Sandwich, summands};
use crate::kernel::{Kernel, KernelShape, Operand};
use crate::strings::{Builder, Shape, Side, StringMachine};
use crate::weight::{ExactReal, Number, Weight};

/// A finite machine with up to this many strings is decided from its whole matrix.
const MOST_STRINGS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theorem {
    Factored,
    Diagonal,
    Finite,
    Sandwich,
    SubsetTree,
    Constant,
    Multiple,
    Sum,
    Product,
    Closure,
    Hadamard,
    BothWays,
}

impl fmt::Display for Theorem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Factored => "T ∘ T⁻¹ is PDS for any transducer T (Cortes and Mohri, theorem 1)",
            Self::Diagonal => "an acceptor with no negative weight is a non-negative diagonal, which is PDS",
            Self::Finite => "a machine with finitely many strings is PDS if its whole matrix is, checked in rationals",
            Self::Sandwich => "T ∘ D ∘ T⁻¹ is PDS if D is (theorem 1, with D as the inner product)",
            Self::SubsetTree => {
                "the subset tree kernel with λ ≥ 0 is a dot product of fragment counts (Collins and Duffy)"
            }
            Self::Constant => "the constant one is PDS",
            Self::Multiple => "a non-negative multiple of a PDS kernel is PDS",
            Self::Sum => "a sum of PDS kernels is PDS (theorem 2)",
            Self::Product => "a product of PDS kernels is PDS (theorem 2)",
            Self::Closure => "the closure of a PDS kernel is PDS where it converges (theorem 2)",
            Self::Hadamard => "a pointwise product of PDS kernels is PDS (Schur's product theorem)",
            Self::BothWays => "a PDS kernel summed over the same rewritings of both arguments is PDS",
        })
    }
}

type Proof = Option<BTreeSet<Theorem>>;

fn by(theorem: Theorem, premises: impl IntoIterator<Item = Proof>) -> Proof {
    premises.into_iter().try_fold(BTreeSet::from([theorem]), |all, premise| Some(&all | &premise?))
}

/// The theorems that prove the kernel PDS, or what stands in the way.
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
    let converges = kernel
        .machines()
        .into_iter()
        .try_for_each(|machine| converges(machine, &mut FxHashMap::default()));
    converges.map_err(|error| {
        format!("The kernel could not be shown to have a value for all strings: {error}.")
    })?;
    Ok(theorems.into_iter().collect())
}

struct Prover<W> {
    /// The machine is kept so that no other takes its identity.
    proofs: FxHashMap<usize, (Proof, StringMachine<W>)>,
}

impl<W: Weight> Prover<W> {
    fn kernel(&mut self, kernel: &Kernel<W>) -> Proof {
        deep(|| match kernel.shape() {
            KernelShape::Rational(machine) => self.machine(machine),
            KernelShape::Sum(terms) => sum(terms
                .iter()
                .map(|(coefficient, term)| multiple(coefficient, self.kernel(term)))),
            KernelShape::Hadamard(factors) if factors.is_empty() => by(Theorem::Constant, []),
            KernelShape::Hadamard(factors) => {
                by(Theorem::Hadamard, factors.iter().map(|(factor, _)| self.kernel(factor)))
            }
            KernelShape::BothWays(kernel, rewrite) => {
                by(Theorem::BothWays, [self.kernel(kernel)]).filter(|_| has_finite_output(rewrite))
            }
            KernelShape::SubsetTree(decay) => {
                by(Theorem::SubsetTree, []).filter(|_| !decay.is_negative())
            }
        })
    }

    fn machine(&mut self, machine: &StringMachine<W>) -> Proof {
        if let Some((proof, _)) = self.proofs.get(&machine.identity()) {
            return proof.clone();
        }
        let plain = !machine.has_composition();
        let proof =
            plain.then(|| diagonal(machine)).flatten().or_else(|| deep(|| self.by_parts(machine)));
        let proof =
            proof.or_else(|| (!plain).then(|| diagonal(machine))?).or_else(|| finite(machine));
        self.proofs.insert(machine.identity(), (proof.clone(), machine.clone()));
        proof
    }

    fn by_parts(&mut self, machine: &StringMachine<W>) -> Proof {
        match machine.shape() {
            Shape::Leaf(_) => None,
            Shape::Sum(_) | Shape::Scale(..) => sum(summands(machine, limits::LIST_LENGTH.get())?
                .iter()
                .map(|(coefficient, term)| multiple(coefficient, self.machine(term)))),
            Shape::Concat(parts) => {
                by(Theorem::Product, parts.iter().map(|part| self.machine(part)))
            }
            Shape::Star(body) => by(Theorem::Closure, [self.machine(body)]),
            Shape::Inverse(body) => self.machine(body),
            Shape::Compose(..) => {
                let Sandwich { coefficient, middle, .. } = Sandwich::of(machine)?;
                multiple(
                    &coefficient,
                    middle.map_or_else(
                        || by(Theorem::Factored, []),
                        |middle| by(Theorem::Sandwich, [self.machine(&middle)]),
                    ),
                )
            }
        }
    }
}

fn sum(mut terms: impl ExactSizeIterator<Item = Proof>) -> Proof {
    if terms.len() == 1 { terms.next()? } else { by(Theorem::Sum, terms) }
}

fn multiple<W: Weight>(coefficient: &W, proof: Proof) -> Proof {
    if *coefficient == W::one() {
        proof
    } else {
        by(Theorem::Multiple, [proof]).filter(|_| !coefficient.is_negative())
    }
}

fn diagonal<W: Weight>(machine: &StringMachine<W>) -> Proof {
    let built = machine.build_if_small().ok()??;
    by(Theorem::Diagonal, [])
        .filter(|_| built.is_acceptor() && !built.weights().any(W::is_negative))
}

/// Floating weights are taken as the decimals that they print as.
fn finite<W: Weight>(machine: &StringMachine<W>) -> Proof {
    let built = machine.build_if_small().ok()??;
    if !built.is_acyclic() {
        return None;
    }
    let strings = Side::BOTH
        .map(|side| built.strings(side, MOST_STRINGS).ok())
        .into_iter()
        .collect::<Option<Vec<_>>>()?;
    let sample: Vec<_> = strings
        .into_iter()
        .flatten()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|string| Operand::String(string.into()))
        .collect();
    let exact = machine
        .map_weights(&|weight| {
            ExactReal::from_number(&Number::Exact(weight.to_number().as_written()?))
        })
        .ok()?;
    by(Theorem::Finite, []).filter(|_| matches!(Kernel::from(exact).decide(&sample), Ok(None)))
}

/// Whether each input has finitely many paths, each with finitely many outputs.
fn has_finite_output<W: Weight>(machine: &StringMachine<W>) -> bool {
    machine.build().is_ok_and(|built| {
        built.topological_order(|_, t| t.input.is_epsilon()).is_some()
            && built.all_transitions().iter().all(|t| t.output.multiplicity().is_some())
    })
}

/// Succeeds only if every pair of strings has a weight.
fn converges<W: Weight>(
    machine: &StringMachine<W>,
    done: &mut FxHashMap<usize, StringMachine<W>>,
) -> Result<()> {
    if done.insert(machine.identity(), machine.clone()).is_some() {
        return Ok(());
    }
    match (machine.shape(), Sandwich::of(machine)) {
        (_, Some(Sandwich { outer, middle, .. })) if has_finite_output(&outer) => {
            middle.map_or(Ok(()), |middle| converges(&middle, done))
        }
        (shape @ (Shape::Sum(_) | Shape::Concat(_) | Shape::Scale(..)), _)
            if machine.has_composition() =>
        {
            shape.operands().try_for_each(|operand| deep(|| converges(operand, done)))
        }
        _ => {
            // Between two symbols, a path of a trim machine can only repeat cycles of ε:ε
            // transitions.
            let built = machine.build()?;
            let mut silent = Builder::with_states(built.state_count());
            silent.initial = built.states().map(|state| (state, W::one())).collect();
            built.states().for_each(|state| silent.add_final(state, W::one()));
            built
                .edges()
                .filter(|(_, t)| t.is_epsilon())
                .for_each(|(state, t)| silent.add(state, t.clone()));
            silent.finish().total().map(drop)
        }
    }
}
