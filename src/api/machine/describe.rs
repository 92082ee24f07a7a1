//! What a machine is, for people.

use std::fmt;

use crate::api::Result;
use crate::base::{Error, counted};
use crate::kernel::{Function, Kernel, KernelShape};
use crate::machine::{Machine, Typed};
use crate::strings::{Shape, Side, StringMachine};
use crate::symbol::Symbol;
use crate::trees::{TreeMachine, TreeShape};
use crate::weight::{Weight, with_weight};

/// A structure shows so many levels of an expression, and so many operands of one operation.
const SHOWN: usize = 4;

/// What a machine reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MachineKind {
    /// A string machine whose output is its input.
    Acceptor,
    /// Any other string machine, or one that is too large to tell quickly.
    Transducer,
    /// A tree machine whose output is its input.
    TreeAutomaton,
    /// Any other tree machine.
    TreeTransducer,
    /// A kernel on strings that can only be evaluated.
    Kernel,
    /// A kernel on trees.
    TreeKernel,
}

impl fmt::Display for MachineKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Acceptor => "acceptor",
            Self::Transducer => "transducer",
            Self::TreeAutomaton => "tree automaton",
            Self::TreeTransducer => "tree transducer",
            Self::Kernel => "kernel",
            Self::TreeKernel => "tree kernel",
        })
    }
}

/// What can be said of a machine without building a large one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// What it reads and writes.
    pub kind: MachineKind,
    /// Its states and its transitions or rules, in words, if they are quickly counted.
    pub size: Option<String>,
}

impl Machine {
    /// Returns its kind and its size.
    pub fn describe(&self) -> Description {
        with_weight!(self.semiring(), |W| describe::<W>(self.own()))
    }

    /// Returns the outer operations of its expression. A part whose structure does not matter is
    /// shown in `[…]`.
    pub fn structure(&self) -> String {
        with_weight!(self.semiring(), |W| structure::<W>(self.own(), 0))
    }

    /// Lists the symbols that a string machine or a kernel names. A tree machine has none.
    pub(crate) fn named_symbols(&self) -> Vec<Symbol> {
        with_weight!(self.semiring(), |W| self
            .kernel::<W>("")
            .iter()
            .flat_map(Kernel::named_symbols)
            .collect())
    }

    /// Lists the names of the symbols that a string machine or a kernel names, in order.
    pub fn symbols(&self) -> Vec<String> {
        let mut names: Vec<String> = self.named_symbols().iter().map(Symbol::to_string).collect();
        names.sort();
        names
    }

    /// Returns a tree machine, products included, as a block of the language that reads back.
    pub fn to_block(&self) -> Result<String> {
        with_weight!(self.semiring(), |W| match self.typed::<W>()? {
            Typed::Tree(machine) => Ok(machine.build()?.to_block()?),
            other => Err(Error::argument(format!("`show` does not apply to {}", other.kind()))
                .with_hint("draw(X, \"x.svg\") shows a string machine's states")),
        })
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Description { kind, size } = self.describe();
        match size {
            Some(size) => write!(f, "<{kind} in {}: {size}>", self.semiring()),
            None => write!(f, "<{kind} in {}>", self.semiring()),
        }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns the kind of a string machine, as far as its expression shows it.
fn plain_kind<W: Weight>(machine: &StringMachine<W>) -> MachineKind {
    if machine.is_plainly_acceptor() { MachineKind::Acceptor } else { MachineKind::Transducer }
}

fn describe<W: Weight>(machine: &Typed<W>) -> Description {
    let size = |states: usize, parts: usize, noun| {
        Some(format!("{}, {}", counted(states, "state"), counted(parts, noun)))
    };
    match machine {
        Typed::String(machine) if machine.has_model() => {
            let size = machine.as_model().map(|model| {
                format!(
                    "a back-off model of order {}, {}",
                    model.order,
                    counted(model.trie.len() - 1, "n-gram")
                )
            });
            Description { kind: plain_kind(machine), size }
        }
        Typed::String(machine) if machine.has_flags() => {
            let built =
                if machine.has_composition() { None } else { machine.build_with_flags().ok() };
            let size = built.and_then(|built| {
                let own = built.machine();
                let size = size(own.state_count(), own.all_transitions().len(), "transition")?;
                Some(format!("{size}, {}", counted(built.flags().all.len(), "flag")))
            });
            Description { kind: plain_kind(machine), size }
        }
        Typed::String(machine) => match machine.build_if_small() {
            Ok(Some(built)) => Description {
                kind: if built.is_acceptor() {
                    MachineKind::Acceptor
                } else {
                    MachineKind::Transducer
                },
                size: size(built.state_count(), built.all_transitions().len(), "transition"),
            },
            _ => Description { kind: MachineKind::Transducer, size: None },
        },
        Typed::Tree(machine) => {
            let kind = if machine.is_automaton() {
                MachineKind::TreeAutomaton
            } else {
                MachineKind::TreeTransducer
            };
            // A product with `yields` has rules only once it is parsed.
            if machine.form().is_ok_and(|form| !form.has_yields())
                && let Ok(grammar) = machine.build()
            {
                return Description {
                    kind,
                    size: size(grammar.nonterminal_count(), grammar.rules.len(), "rule"),
                };
            }
            Description { kind, size: None }
        }
        Typed::Kernel(kernel) if kernel.compares_trees() => {
            Description { kind: MachineKind::TreeKernel, size: None }
        }
        Typed::Kernel(_) => Description { kind: MachineKind::Kernel, size: None },
    }
}

/// Shows the first few operands in brackets, with a separator between.
fn joined<T>(operands: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    let mut parts: Vec<String> = operands.iter().take(SHOWN).map(show).collect();
    if operands.len() > SHOWN {
        parts.push(format!("… {} more", operands.len() - SHOWN));
    }
    format!("({})", parts.join(separator))
}

fn structure<W: Weight>(machine: &Typed<W>, depth: usize) -> String {
    if depth > SHOWN {
        return "[…]".into();
    }
    let string = |inner: &StringMachine<W>| structure(&Typed::String(inner.clone()), depth + 1);
    let tree = |inner: &TreeMachine<W>| structure(&Typed::Tree(inner.clone()), depth + 1);
    let kernel = |inner: &_| structure(&Typed::Kernel(Clone::clone(inner)), depth + 1);
    let whole = || format!("[{}]", describe(machine).size.unwrap_or_else(|| "…".into()));
    match machine {
        Typed::String(own) => match own.shape() {
            Shape::Inverse(body) => format!("{}⁻¹", string(body)),
            _ if !own.has_composition() => whole(),
            Shape::Leaf(_) | Shape::Flagged(_) | Shape::Model(_) => whole(),
            Shape::Sum(terms) => joined(terms, " + ", string),
            Shape::Concat(parts) => joined(parts, " · ", string),
            Shape::Star(body) => format!("{}*", string(body)),
            Shape::Scale(weight, body) => format!("{} · {}", weight.to_number(), string(body)),
            Shape::Compose(left, right) => format!("({} ∘ {})", string(left), string(right)),
        },
        Typed::Tree(own) => match own.shape() {
            TreeShape::Leaf(_) => whole(),
            TreeShape::Yields(acceptor) => format!("yields({})", string(acceptor)),
            TreeShape::RaisedYields(acceptor, lambda) => {
                format!("yields({}^{lambda})", string(acceptor))
            }
            TreeShape::Product(body, Side::Input, automaton) => {
                format!("({} ◁ {})", tree(automaton), tree(body))
            }
            TreeShape::Product(body, Side::Output, automaton) => {
                format!("({} ▷ {})", tree(body), tree(automaton))
            }
            TreeShape::Sum(terms) => joined(terms, " + ", tree),
            TreeShape::Scale(weight, body) => format!("{} · {}", weight.to_number(), tree(body)),
            TreeShape::Inverse(body) => format!("{}⁻¹", tree(body)),
            TreeShape::Project(Side::Input, body) => format!("domain({})", tree(body)),
            TreeShape::Project(Side::Output, body) => format!("range({})", tree(body)),
            TreeShape::Compose(first, second) => format!("({} ∘ {})", tree(first), tree(second)),
        },
        Typed::Kernel(own) => match own.shape() {
            KernelShape::Rational(body) => structure(&Typed::String(body.clone()), depth),
            KernelShape::Sum(terms) => joined(terms, " + ", |(weight, term)| {
                format!("{} · {}", weight.to_number(), kernel(term))
            }),
            KernelShape::Hadamard(factors) if factors.is_empty() => "1".into(),
            KernelShape::Hadamard(factors) => {
                format!(
                    "hadamard{}",
                    joined(factors, ", ", |(factor, power)| format!(
                        "{} × {power}",
                        kernel(factor)
                    ))
                )
            }
            KernelShape::BothWays(body, rewrite) => {
                format!("both_ways({}, {})", kernel(body), string(rewrite))
            }
            KernelShape::Mapped(body, Function::Normalized) => {
                format!("normalize({})", kernel(body))
            }
            KernelShape::Mapped(body, Function::Exponential) => format!("exp({})", kernel(body)),
            KernelShape::Mapped(body, Function::Gaussian(width)) => {
                format!("gaussian({}, {})", kernel(body), width.to_number())
            }
            KernelShape::Trees(trees) => {
                let numbers: Vec<String> =
                    trees.parameters().iter().map(|own| own.to_number().to_string()).collect();
                format!("{}({})", trees.name(), numbers.join(", "))
            }
            KernelShape::Moments(moments) => {
                format!("moment(…, {}, {})", moments.length, moments.order)
            }
        },
    }
}
