//! Tells from an expression that a machine is its own inverse, although its parts are not.
//!
//! An alignment kernel is such a machine: inverting it swaps deletions with insertions, and the
//! entries of a substitution matrix with each other. So the expression and its inverse are both put
//! in a normal form, by laws that hold in every commutative semiring. The terms of a sum may come
//! in any order, and a part that only reads commutes with one that only writes. Forms are numbered
//! from the leaves up, which takes time linear in the expression, apart from sorting.

use rustc_hash::FxHashMap;

use crate::base::{Numbering, deep};
use crate::strings::{Shape, Side, StateId, StringMachine, Transducer};
use crate::symbol::Label;
use crate::weight::Weight;

/// A leaf with more states and transitions than this is not compared.
const LARGEST_LEAF: usize = 100_000;
/// A concatenation with more parts than this is not merged into the one around it.
const MOST_PARTS: usize = 64;

/// Tells whether a machine and its inverse have the same normal form.
pub fn has_form_of_inverse<W: Weight>(machine: &StringMachine<W>) -> bool {
    let mut walk =
        Walk { forms: Forms::default(), weights: Numbering::default(), done: FxHashMap::default() };
    let forwards = walk.number(machine, Side::Input);
    forwards.is_some() && forwards == walk.number(machine, Side::Output)
}

/// An operation on forms, which like weights are given by their numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    /// A transducer, as the sorted list of what it is made of.
    Leaf(Vec<Item>),
    /// A sum, whose terms are sorted.
    Sum(Vec<u32>),
    /// A concatenation, in which parts that only read come as early as they can.
    Concat(Vec<u32>),
    /// A closure.
    Star(u32),
    /// A multiple of a form.
    Scale { weight: u32, body: u32 },
    /// A composition.
    Compose { left: u32, right: u32 },
}

/// One thing that a transducer is made of.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    /// An initial weight.
    Initial { state: StateId, weight: u32 },
    /// A final weight.
    Final { state: StateId, weight: u32 },
    /// A transition.
    Transition { from: StateId, input: Label, output: Label, to: StateId, weight: u32 },
}

/// The tapes that a form may use.
#[derive(Clone, Copy, Default)]
struct Tapes {
    /// Whether it may read.
    reads: bool,
    /// Whether it may write.
    writes: bool,
}

/// The forms so far.
#[derive(Default)]
struct Forms {
    /// The number of each.
    numbers: Numbering<Form>,
    /// The tapes of each, by its number.
    tapes: Vec<Tapes>,
}

impl Forms {
    /// Returns the number of a form.
    fn number(&mut self, form: Form) -> u32 {
        let tapes = self.tapes_of(&form);
        let number = self.numbers.number(form);
        if number as usize == self.tapes.len() {
            self.tapes.push(tapes);
        }
        number
    }

    /// Returns the tapes of a form whose operands have their numbers.
    fn tapes_of(&self, form: &Form) -> Tapes {
        let of = |number: &u32| self.tapes[*number as usize];
        let mut tapes = Tapes::default();
        match form {
            Form::Leaf(items) => {
                for item in items {
                    if let Item::Transition { input, output, .. } = item {
                        tapes.reads |= !input.is_epsilon();
                        tapes.writes |= !output.is_epsilon();
                    }
                }
            }
            Form::Sum(operands) | Form::Concat(operands) => {
                for operand in operands {
                    tapes.reads |= of(operand).reads;
                    tapes.writes |= of(operand).writes;
                }
            }
            Form::Star(body) | Form::Scale { body, .. } => tapes = of(body),
            Form::Compose { left, right } => {
                tapes = Tapes { reads: of(left).reads, writes: of(right).writes };
            }
        }
        tapes
    }

    /// Returns the number of a sum. A sum among its terms is merged into it, unless that is shared
    /// so often that the list would explode.
    fn sum(&mut self, terms: Vec<u32>) -> u32 {
        let mut all = Vec::new();
        for term in terms {
            match &self.numbers.keys()[term as usize] {
                Form::Sum(inner) if inner.len() <= MOST_PARTS => all.extend(inner),
                _ => all.push(term),
            }
        }
        all.sort_unstable();
        self.number(Form::Sum(all))
    }

    /// Returns the number of a concatenation.
    fn concat(&mut self, parts: Vec<u32>) -> u32 {
        let mut all: Vec<u32> = Vec::new();
        for part in parts {
            match &self.numbers.keys()[part as usize] {
                Form::Concat(inner) if inner.len() <= MOST_PARTS => all.extend(inner),
                _ => all.push(part),
            }
        }
        let uses_both = |part: &u32| {
            let tapes = self.tapes[*part as usize];
            tapes.reads && tapes.writes
        };
        for run in all.split_mut(uses_both) {
            run.sort_by_key(|&part| {
                let tapes = self.tapes[part as usize];
                (tapes.writes, tapes.reads)
            });
        }
        self.number(Form::Concat(all))
    }
}

/// The numbering of one expression's parts.
struct Walk<W> {
    /// The forms so far.
    forms: Forms,
    /// The weights so far.
    weights: Numbering<W>,
    /// The form of each part, by its identity and the side that is taken for its input.
    done: FxHashMap<(usize, Side), u32>,
}

impl<W: Weight> Walk<W> {
    /// Returns the form of a machine, or of its inverse if the side to read is the output. Returns
    /// `None` if some leaf is too large.
    fn number(&mut self, machine: &StringMachine<W>, read: Side) -> Option<u32> {
        if let Some(&known) = self.done.get(&(machine.identity(), read)) {
            return Some(known);
        }
        let shape = machine.shape();
        let inner = if matches!(shape, Shape::Inverse(_)) { read.other() } else { read };
        let mut operands = Vec::new();
        for operand in shape.operands() {
            operands.push(deep(|| self.number(operand, inner))?);
        }

        let number = match shape {
            Shape::Leaf(leaf) if leaf.size() > LARGEST_LEAF => return None,
            Shape::Flagged(_) | Shape::Model(_) => return None,
            Shape::Leaf(leaf) if read == Side::Input => self.leaf(leaf),
            Shape::Leaf(leaf) => self.leaf(&leaf.inverse()),
            Shape::Sum(_) => self.forms.sum(operands),
            Shape::Concat(_) => self.forms.concat(operands),
            Shape::Star(_) => self.forms.number(Form::Star(operands[0])),
            Shape::Scale(weight, _) => {
                let weight = self.weights.number(weight.clone());
                self.forms.number(Form::Scale { weight, body: operands[0] })
            }
            Shape::Compose(..) => {
                if read == Side::Output {
                    operands.reverse();
                }
                self.forms.number(Form::Compose { left: operands[0], right: operands[1] })
            }
            Shape::Inverse(_) => operands[0],
        };
        self.done.insert((machine.identity(), read), number);
        Some(number)
    }

    /// Returns the form of a transducer.
    fn leaf(&mut self, leaf: &Transducer<W>) -> u32 {
        let mut items = Vec::new();
        for (state, weight) in leaf.initial() {
            items
                .push(Item::Initial { state: *state, weight: self.weights.number(weight.clone()) });
        }
        for (state, weight) in leaf.finals() {
            items.push(Item::Final { state, weight: self.weights.number(weight.clone()) });
        }
        for (from, transition) in leaf.edges() {
            items.push(Item::Transition {
                from,
                input: transition.input,
                output: transition.output,
                to: transition.next,
                weight: self.weights.number(transition.weight.clone()),
            });
        }
        items.sort_unstable();
        self.forms.number(Form::Leaf(items))
    }
}
