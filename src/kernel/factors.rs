//! What the expression of a rational kernel shows: its terms, and whether it has the form T ∘ D ∘
//! T⁻¹.

use rustc_hash::FxHashMap;

use crate::base::{Result, deep, limits};
use crate::strings::{Shape, StringMachine, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A longer sum is one machine, such as a table of pairs, and not a combination of kernels.
const MOST_TERMS: usize = 256;

/// The machine as a sum of terms with coefficients, none zero.
pub fn terms<W: Weight>(machine: &StringMachine<W>) -> Vec<(W, StringMachine<W>)> {
    summands(machine, MOST_TERMS).unwrap_or_else(|| vec![(W::one(), machine.clone())])
}

/// Like [`terms`], unless that takes more than about `most` of them.
pub fn summands<W: Weight>(
    machine: &StringMachine<W>,
    most: usize,
) -> Option<Vec<(W, StringMachine<W>)>> {
    let (mut found, mut pending) = (Vec::new(), vec![(W::one(), machine.clone(), false)]);
    while let Some((coefficient, machine, inverted)) = pending.pop() {
        match machine.shape() {
            _ if coefficient.is_zero() => {}
            Shape::Sum(terms) => pending.extend(
                terms.iter().rev().map(|term| (coefficient.clone(), term.clone(), inverted)),
            ),
            Shape::Scale(weight, body) => {
                pending.push((coefficient.times(weight), body.clone(), inverted))
            }
            Shape::Inverse(body) => pending.push((coefficient, body.clone(), !inverted)),
            _ => found.push((coefficient, if inverted { machine.inverse() } else { machine })),
        }
        if found.len() + pending.len() > most {
            return None;
        }
    }
    Some(found)
}

/// coefficient · outer ∘ middle ∘ outer⁻¹.
pub struct Sandwich<W> {
    pub coefficient: W,
    pub outer: StringMachine<W>,
    pub middle: Option<StringMachine<W>>,
}

impl<W: Weight> Sandwich<W> {
    /// Takes from both ends of a cascade for as long as they are each other's inverse.
    pub fn of(machine: &StringMachine<W>) -> Option<Self> {
        machine.factors()?;
        let (mut coefficient, mut cascade, mut pending) =
            (W::one(), Vec::new(), vec![machine.clone()]);
        while let Some(machine) = pending.pop() {
            let inverse = machine.inverse();
            match (machine.factors(), machine.shape(), inverse.shape()) {
                (Some((left, right)), ..) => pending.extend([right, left]),
                (_, Shape::Scale(weight, body), _) | (_, _, Shape::Scale(weight, body)) => {
                    coefficient = coefficient.times(weight);
                    pending.push(if matches!(machine.shape(), Shape::Scale(..)) {
                        body.clone()
                    } else {
                        body.inverse()
                    });
                }
                _ => cascade.push(machine),
            }
            limits::within(cascade.len() + pending.len(), &limits::CALL_DEPTH, "").ok()?;
        }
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

fn are_inverse<W: Weight>(left: &StringMachine<W>, right: &StringMachine<W>) -> bool {
    let inverse = right.inverse();
    let is_same = |(left, right): (Option<_>, Option<_>)| left.is_some() && left == right;
    left.identity() == inverse.identity()
        || left.inverse().identity() == right.identity()
        || is_same((left.build_if_small().ok().flatten(), inverse.build_if_small().ok().flatten()))
}

/// Whether the expression shows that K(x, y) = K(y, x).
pub fn is_symmetric<W: Weight>(machine: &StringMachine<W>) -> bool {
    fn check<W: Weight>(
        machine: &StringMachine<W>,
        known: &mut FxHashMap<usize, (bool, StringMachine<W>)>,
    ) -> bool {
        if let Some((answer, _)) = known.get(&machine.identity()) {
            return *answer;
        }
        let answer = deep(|| match (Sandwich::of(machine), machine.shape()) {
            (Some(Sandwich { middle, .. }), _) => {
                middle.is_none_or(|middle| check(&middle, known) || are_inverse(&middle, &middle))
            }
            (None, Shape::Leaf(_) | Shape::Compose(..)) => are_inverse(machine, machine),
            (None, shape) => shape.operands().all(|operand| check(operand, known)),
        });
        known.insert(machine.identity(), (answer, machine.clone()));
        answer
    }
    check(machine, &mut FxHashMap::default())
        || (!machine.has_composition() && are_inverse(machine, machine))
}

/// K = left ∘ right⁻¹, so that K(x, y) is the dot product of what the two write for x and for y.
#[derive(Clone)]
pub struct Factors<W> {
    pub left: StringMachine<W>,
    pub right: StringMachine<W>,
}

impl<W: Weight> Factors<W> {
    pub fn are_same(&self) -> bool {
        self.left.identity() == self.right.identity()
    }

    /// Sums, products and closures of factored kernels are factored too, by marking which part
    /// wrote what (the proof of theorem 2 of Cortes and Mohri). The marks hold a space, so no
    /// string has them.
    pub fn of(machine: &StringMachine<W>) -> Result<Option<Self>> {
        let mark = |name: &str| {
            StringMachine::from(Transducer::path([(Label::EPSILON, Symbol::named(name).into())]))
        };
        let combine =
            |parts: Vec<Option<Self>>, join: &dyn Fn(Vec<StringMachine<W>>) -> StringMachine<W>| {
                let parts: Vec<Self> = parts.into_iter().collect::<Option<_>>()?;
                let right = join(parts.iter().map(|part| part.right.clone()).collect());
                let same = parts.iter().all(Self::are_same);
                Some(Self {
                    left: if same {
                        right.clone()
                    } else {
                        join(parts.into_iter().map(|part| part.left).collect())
                    },
                    right,
                })
            };
        let bracketed =
            |part: StringMachine<W>| StringMachine::concat(vec![mark("⟨ "), part, mark(" ⟩")]);
        let numbered =
            |(at, term)| StringMachine::concat(vec![mark(&format!("{} :", at + 1)), term]);
        if machine.factors().is_some() || !machine.has_composition() {
            return Ok(Self::of_composition(machine));
        }
        machine.fold(&mut |machine, shape: Shape<W, Option<Self>>| {
            Ok(match shape {
                Shape::Leaf(_) => None,
                Shape::Compose(..) => Self::of_composition(machine),
                Shape::Inverse(body) => {
                    body.map(|Self { left, right }| Self { left: right, right: left })
                }
                Shape::Scale(weight, body) => {
                    body.map(|Self { left, right }| Self { left: left.scale(weight), right })
                }
                Shape::Sum(terms) => combine(terms, &|terms| {
                    StringMachine::sum((0..).zip(terms).map(numbered).collect())
                }),
                Shape::Concat(parts) => combine(parts, &|parts| {
                    StringMachine::concat(parts.into_iter().map(bracketed).collect())
                }),
                Shape::Star(body) => {
                    combine(vec![body], &|body| bracketed(StringMachine::concat(body)).star())
                }
            })
        })
    }

    fn of_composition(machine: &StringMachine<W>) -> Option<Self> {
        let Some(Sandwich { coefficient, outer, middle }) = Sandwich::of(machine) else {
            return machine.factors().map(|(left, right)| Self { left, right: right.inverse() });
        };
        let left = middle.map_or_else(|| outer.clone(), |middle| outer.compose(&middle));
        Some(Self {
            left: if coefficient == W::one() { left } else { left.scale(coefficient) },
            right: outer,
        })
    }
}
