//! What the expression of a rational kernel shows: its terms, and whether it has the form
//! T ∘ D ∘ T⁻¹.

use rustc_hash::FxHashMap;

use super::symmetry::has_form_of_inverse;
use crate::base::{Result, deep, limits};
use crate::strings::{Shape, Side, StringMachine, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A longer sum is one machine, such as a table of pairs, and not a combination of kernels.
pub const MOST_TERMS: usize = 256;

/// Returns the machine as a sum of terms with coefficients, none zero.
pub fn terms<W: Weight>(machine: &StringMachine<W>) -> Vec<(W, StringMachine<W>)> {
    summands(machine, MOST_TERMS).unwrap_or_else(|| vec![(W::one(), machine.clone())])
}

/// Returns what [`terms`] does, unless that takes more than about `most` of them.
pub fn summands<W: Weight>(
    machine: &StringMachine<W>,
    most: usize,
) -> Option<Vec<(W, StringMachine<W>)>> {
    let mut found = Vec::new();
    let mut pending = vec![(W::one(), machine.clone(), false)];
    while let Some((coefficient, machine, is_inverted)) = pending.pop() {
        match machine.shape() {
            _ if coefficient.is_zero() => {}
            Shape::Sum(terms) => {
                for term in terms.iter().rev() {
                    pending.push((coefficient.clone(), term.clone(), is_inverted));
                }
            }
            Shape::Scale(weight, body) => {
                pending.push((coefficient.times(weight), body.clone(), is_inverted));
            }
            Shape::Inverse(body) => pending.push((coefficient, body.clone(), !is_inverted)),
            _ if is_inverted => found.push((coefficient, machine.inverse())),
            _ => found.push((coefficient, machine)),
        }
        if found.len() + pending.len() > most {
            return None;
        }
    }
    Some(found)
}

/// A machine of the form coefficient · outer ∘ middle ∘ outer⁻¹.
pub struct Sandwich<W> {
    /// The product of the weights that scale any part of the cascade.
    pub coefficient: W,
    /// The transducer that maps each string to its features.
    pub outer: StringMachine<W>,
    /// The machine that compares features, or `None` if each matches only itself.
    pub middle: Option<StringMachine<W>>,
}

impl<W: Weight> Sandwich<W> {
    /// Takes from both ends of a cascade for as long as they are each other's inverse.
    pub fn of(machine: &StringMachine<W>) -> Option<Self> {
        machine.factors()?;
        let (coefficient, cascade) = flatten(machine)?;
        let depth = (0..cascade.len() / 2)
            .take_while(|&at| are_inverse(&cascade[at], &cascade[cascade.len() - 1 - at]))
            .count();
        let composed = |machines: &[StringMachine<W>]| {
            machines.iter().cloned().reduce(|left, right| left.compose(&right))
        };
        Some(Self {
            coefficient,
            outer: composed(&cascade[..depth])?,
            middle: composed(&cascade[depth..cascade.len() - depth]),
        })
    }
}

/// Lists the machines of a cascade from left to right, with the product of the weights that scale
/// them. Returns `None` if there are too many.
fn flatten<W: Weight>(machine: &StringMachine<W>) -> Option<(W, Vec<StringMachine<W>>)> {
    let mut coefficient = W::one();
    let mut cascade = Vec::new();
    let mut pending = vec![machine.clone()];
    while let Some(machine) = pending.pop() {
        let inverse = machine.inverse();
        if let Some((left, right)) = machine.factors() {
            pending.extend([right, left]);
        } else if let Shape::Scale(weight, body) = machine.shape() {
            coefficient = coefficient.times(weight);
            pending.push(body.clone());
        } else if let Shape::Scale(weight, body) = inverse.shape() {
            coefficient = coefficient.times(weight);
            pending.push(body.inverse());
        } else {
            cascade.push(machine);
        }
        limits::within(cascade.len() + pending.len(), &limits::CALL_DEPTH, "").ok()?;
    }
    Some((coefficient, cascade))
}

/// Tells whether one machine is the other's inverse by its expression, or else state for state.
fn are_inverse<W: Weight>(left: &StringMachine<W>, right: &StringMachine<W>) -> bool {
    let inverse = right.inverse();
    if left.identity() == inverse.identity() || left.inverse().identity() == right.identity() {
        return true;
    }
    have_same_states(left, &inverse)
}

/// Tells whether two machines are small, and equal state for state.
pub fn have_same_states<W: Weight>(one: &StringMachine<W>, other: &StringMachine<W>) -> bool {
    match (one.build_if_small(), other.build_if_small()) {
        (Ok(Some(one)), Ok(Some(other))) => one == other,
        _ => false,
    }
}

/// Tells whether the expression shows that K(x, y) = K(y, x).
pub fn is_symmetric<W: Weight>(machine: &StringMachine<W>) -> bool {
    has_symmetric_parts(machine, &mut FxHashMap::default())
        || has_form_of_inverse(machine)
        || (!machine.has_composition() && are_inverse(machine, machine))
}

/// Tells whether a machine is built of symmetric parts. `known` has the answers so far by identity,
/// and keeps each machine so that no other takes that identity.
fn has_symmetric_parts<W: Weight>(
    machine: &StringMachine<W>,
    known: &mut FxHashMap<usize, (bool, StringMachine<W>)>,
) -> bool {
    if let Some((answer, _)) = known.get(&machine.identity()) {
        return *answer;
    }
    let answer = deep(|| match (Sandwich::of(machine), machine.shape()) {
        (Some(Sandwich { middle: None, .. }), _) => true,
        (Some(Sandwich { middle: Some(middle), .. }), _) => {
            has_symmetric_parts(&middle, known) || are_inverse(&middle, &middle)
        }
        (None, Shape::Leaf(_) | Shape::Compose(..)) => are_inverse(machine, machine),
        (None, shape) => shape.operands().all(|operand| has_symmetric_parts(operand, known)),
    });
    known.insert(machine.identity(), (answer, machine.clone()));
    answer
}

/// A kernel K = left ∘ right⁻¹, so that K(x, y) is the dot product of what the two write for x and
/// for y.
#[derive(Clone)]
pub struct Factors<W> {
    /// The transducer that writes the features of x.
    pub left: StringMachine<W>,
    /// The transducer that writes the features of y.
    pub right: StringMachine<W>,
}

impl<W: Weight> Factors<W> {
    /// Tells whether both factors are one expression, so that one list of features serves both.
    pub fn are_same(&self) -> bool {
        self.left.identity() == self.right.identity()
    }

    /// Factors a kernel, if its expression shows how.
    ///
    /// Sums, products and closures of factored kernels are factored too, by marking which part
    /// wrote what (the proof of theorem 2 of Cortes and Mohri).
    pub fn of(machine: &StringMachine<W>) -> Result<Option<Self>> {
        if machine.factors().is_some() || !machine.has_composition() {
            return Ok(Self::of_composition(machine));
        }
        machine.fold(&mut |machine, shape: Shape<W, Option<Self>>| {
            Ok(match shape {
                Shape::Leaf(_) | Shape::Flagged(_) | Shape::Model(_) => None,
                Shape::Compose(..) => Self::of_composition(machine),
                Shape::Inverse(body) => {
                    body.map(|Self { left, right }| Self { left: right, right: left })
                }
                Shape::Scale(weight, body) => {
                    body.map(|Self { left, right }| Self { left: left.scale(weight), right })
                }
                Shape::Sum(terms) => Self::joined(terms, numbered_sum),
                Shape::Concat(_) if !machine.has_composition() => None,
                Shape::Concat(parts) => {
                    let parts = parts.into_iter().zip(machine.shape().operands());
                    Self::in_a_row(parts.map(|(known, part)| known.or_else(|| Self::apart(part))))
                }
                Shape::Star(body) => {
                    Self::joined(vec![body], |body| bracketed(StringMachine::concat(body)).star())
                }
            })
        })
    }

    /// Factors a concatenation of parts that each read only one of the strings, as skipping does.
    fn apart(machine: &StringMachine<W>) -> Option<Self> {
        let is_silent = |side| machine.labels(side).iter().all(|label| label.is_epsilon());
        if is_silent(Side::Output) {
            return Some(Self { left: machine.clone(), right: StringMachine::string(&[]) });
        }
        if is_silent(Side::Input) {
            return Some(Self { left: StringMachine::string(&[]), right: machine.inverse() });
        }
        let Shape::Concat(parts) = machine.shape() else { return None };
        Self::in_a_row(parts.iter().map(|part| deep(|| Self::apart(part))))
    }

    /// Factors a concatenation, if every part has factors.
    fn in_a_row(parts: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        Self::joined(parts, |parts| {
            StringMachine::concat(parts.into_iter().map(bracketed).collect())
        })
    }

    /// Joins the left factors of some parts, and their right factors, if every part has them.
    fn joined(
        parts: impl IntoIterator<Item = Option<Self>>,
        join: fn(Vec<StringMachine<W>>) -> StringMachine<W>,
    ) -> Option<Self> {
        let parts: Vec<Self> = parts.into_iter().collect::<Option<_>>()?;
        let right = join(parts.iter().map(|part| part.right.clone()).collect());
        let left = if parts.iter().all(Self::are_same) {
            right.clone()
        } else {
            join(parts.into_iter().map(|part| part.left).collect())
        };
        Some(Self { left, right })
    }

    /// Factors a composition. The middle and the coefficient of a sandwich go to the left.
    pub fn of_composition(machine: &StringMachine<W>) -> Option<Self> {
        let Some(Sandwich { coefficient, outer, middle }) = Sandwich::of(machine) else {
            let (left, right) = machine.factors()?;
            return Some(Self { left, right: right.inverse() });
        };
        let mut left = match middle {
            Some(middle) => outer.compose(&middle),
            None => outer.clone(),
        };
        if coefficient != W::one() {
            left = left.scale(coefficient);
        }
        Some(Self { left, right: outer })
    }
}

/// Returns a machine that reads nothing and writes one mark. Its name must hold a space, so that no
/// string has it.
fn mark<W: Weight>(name: &str) -> StringMachine<W> {
    debug_assert!(name.contains(' '));
    Transducer::path([(Label::EPSILON, Symbol::named(name).into())]).into()
}

/// Returns a machine that writes what a part does, between brackets.
fn bracketed<W: Weight>(part: StringMachine<W>) -> StringMachine<W> {
    StringMachine::concat(vec![mark("⟨ "), part, mark(" ⟩")])
}

/// Returns the sum of some terms, each of which first writes its number.
fn numbered_sum<W: Weight>(terms: Vec<StringMachine<W>>) -> StringMachine<W> {
    let mut numbered = Vec::new();
    for (at, term) in terms.into_iter().enumerate() {
        numbered.push(StringMachine::concat(vec![mark(&format!("{} :", at + 1)), term]));
    }
    StringMachine::sum(numbered)
}
