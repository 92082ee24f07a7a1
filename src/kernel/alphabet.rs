//! A kernel over a named alphabet, in which any other symbol matches nothing.
//!
//! The result is the kernel's value if each unknown symbol were one that the kernel has never heard
//! of and that occurs nowhere else. So a transition that takes any symbol, to skip it or to fill a
//! gap, still takes it; one that names it does not; and none copies it from one string to the
//! other. Only labels change, and `T ∘ D ∘ T⁻¹` keeps that form, so the planner and the proofs of
//! definiteness find what they found before.

use rustc_hash::FxHashMap;

use super::factors::Sandwich;
use super::{Kernel, KernelShape, Moments};
use crate::base::{Failure, Result, deep};
use crate::strings::{Shape, Side, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// What an unknown symbol of the first string becomes inside a cascade. The name holds spaces, so
/// no data has it.
const FIRST_STAND_IN: &str = "⟨ ? ⟩";
/// What an unknown symbol of the second string becomes. It differs, so the two never match.
const SECOND_STAND_IN: &str = "⟨ ?? ⟩";

impl<W: Weight> Kernel<W> {
    /// Returns the same kernel, except that a symbol outside the alphabet matches nothing, not even
    /// itself.
    pub fn over(&self, alphabet: &Class) -> Result<Self> {
        let inner = |kernel: &Self| deep(|| kernel.over(alphabet));
        Self::new(match self.shape() {
            KernelShape::Rational(machine) => {
                KernelShape::Rational(machine_over(machine, alphabet)?)
            }
            KernelShape::Sum(terms) => {
                let mut restricted = Vec::new();
                for (coefficient, term) in terms {
                    restricted.push((coefficient.clone(), inner(term)?));
                }
                KernelShape::Sum(restricted)
            }
            KernelShape::Hadamard(factors) => {
                let mut restricted = Vec::new();
                for (factor, power) in factors {
                    restricted.push((inner(factor)?, *power));
                }
                KernelShape::Hadamard(restricted)
            }
            KernelShape::BothWays(kernel, rewrite) => {
                KernelShape::BothWays(inner(kernel)?, rewrite.clone())
            }
            KernelShape::Moments(moments) => {
                let alphabet = moments.alphabet.intersection(alphabet);
                KernelShape::Moments(Moments { alphabet, ..*moments })
            }
            KernelShape::Mapped(kernel, function) => {
                KernelShape::Mapped(inner(kernel)?, function.clone())
            }
            KernelShape::Trees(_) => {
                return Err(Failure::WrongKind {
                    operation: "an alphabet",
                    operand: "a tree kernel".into(),
                });
            }
        })
    }
}

/// Returns the symbols of an acceptor, unless it has a string of another length than one.
pub fn alphabet_of<W: Weight>(acceptor: &Transducer<W>) -> Result<Option<Class>> {
    let support = acceptor.support(Side::Input)?;
    let mut alphabet = Class::default();
    let mut symbols = Vec::new();
    for &(start, _) in support.initial() {
        if support.is_final(start) {
            return Ok(None);
        }
        for transition in support.transitions(start) {
            if !support.transitions(transition.next).is_empty() {
                return Ok(None);
            }
            symbols.extend(transition.input.symbol());
            if let Some(class) = transition.input.class() {
                alphabet = alphabet.union(class);
            }
        }
    }
    Ok(Some(alphabet.union(&Class::of_symbols(symbols))))
}

/// Restricts both sides of a machine.
fn machine_over<W: Weight>(
    machine: &StringMachine<W>,
    alphabet: &Class,
) -> Result<StringMachine<W>> {
    let is_part = |part: &StringMachine<W>| {
        matches!(
            part.shape(),
            Shape::Leaf(_) | Shape::Flagged(_) | Shape::Model(_) | Shape::Compose(..)
        )
    };
    // A power repeats one part, whose copies should stay one.
    let mut done = FxHashMap::<usize, StringMachine<W>>::default();
    machine.replace(&is_part, &mut |part| {
        if let Some(known) = done.get(&part.identity()) {
            return Ok(known.clone());
        }
        let restricted = match part.factors() {
            Some((left, right)) => cascade_over(part, &left, &right, alphabet)?,
            None => {
                let reading = reading_over(&*part.build()?, alphabet, None);
                reading_over(&reading.inverse(), alphabet, None).inverse().into()
            }
        };
        done.insert(part.identity(), restricted.clone());
        Ok(restricted)
    })
}

/// Restricts the two ends of a composition, which is also given as its two factors.
fn cascade_over<W: Weight>(
    cascade: &StringMachine<W>,
    left: &StringMachine<W>,
    right: &StringMachine<W>,
    alphabet: &Class,
) -> Result<StringMachine<W>> {
    let end = |machine: &StringMachine<W>, stand_in: Option<Symbol>| {
        Ok::<_, Failure>(StringMachine::from(reading_over(&*machine.build()?, alphabet, stand_in)))
    };
    let first = Symbol::named(FIRST_STAND_IN);
    let second = Symbol::named(SECOND_STAND_IN);
    let Some(Sandwich { coefficient, outer, middle }) = Sandwich::of(cascade) else {
        let left = end(left, Some(first))?;
        let right = end(&right.inverse(), Some(second))?.inverse();
        return Ok(left.compose(&right));
    };

    let restricted = match middle {
        // This middle may pair symbols that differ, so it is the one to decide what an unknown
        // symbol is worth.
        Some(middle) if !middle.is_acceptor()? => {
            let known = Class::any().difference(&Class::of_symbols([first]));
            let outer = end(&outer, Some(first))?;
            outer.compose(&deep(|| machine_over(&middle, &known))?).compose(&outer.inverse())
        }
        Some(diagonal) => {
            let outer = end(&outer, None)?;
            outer.compose(&diagonal).compose(&outer.inverse())
        }
        None => {
            let outer = end(&outer, None)?;
            outer.compose(&outer.inverse())
        }
    };
    Ok(if coefficient == W::one() { restricted } else { restricted.scale(coefficient) })
}

/// Restricts the input side of a transducer. Where it would copy an unknown symbol it writes the
/// stand-in, or has no path if there is none.
fn reading_over<W: Weight>(
    transducer: &Transducer<W>,
    alphabet: &Class,
    stand_in: Option<Symbol>,
) -> Transducer<W> {
    let unknown = Class::any().difference(alphabet);
    let mut builder = transducer.skeleton();
    for (state, transition) in transducer.edges() {
        let mut add = |input: Option<Label>, output: Label| {
            if let Some(input) = input {
                let weight = transition.weight.clone();
                builder.add(state, Transition::new(input, output, weight, transition.next));
            }
        };
        let Some(class) = transition.input.class() else {
            if transition.input.symbol().is_none_or(|symbol| alphabet.contains(symbol)) {
                add(Some(transition.input), transition.output);
            }
            continue;
        };
        let known = class.intersection(alphabet);
        if !class.is_open() {
            add(Label::of_class(known), transition.output);
        } else if transition.output != Label::COPY {
            add(Label::of_class(known.union(&unknown)), transition.output);
        } else {
            add(Label::of_class(known), Label::COPY);
            if let Some(stand_in) = stand_in {
                add(Label::of_class(unknown.clone()), stand_in.into());
            }
        }
    }
    builder.finish().trim()
}
