//! A machine of any kind whose semiring is known only at run time.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::base::{Error, Result, counted};
use crate::kernel::{Kernel, KernelShape};
use crate::strings::{Shape, Side, StringMachine};
use crate::symbol::Tokens;
use crate::trees::{TreeMachine, TreeShape};
use crate::weight::{Semiring, Weight, with_weight};

#[derive(Clone, Debug)]
pub enum Typed<W> {
    String(StringMachine<W>),
    Tree(TreeMachine<W>),
    /// One that can only be evaluated.
    Kernel(Kernel<W>),
}

impl<W: Weight> Typed<W> {
    /// What to call it in a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::String(_) => "a string machine",
            Self::Tree(machine) if machine.is_automaton() => "a tree automaton",
            Self::Tree(_) => "a tree transducer",
            Self::Kernel(_) => "a kernel that can only be evaluated",
        }
    }

    pub fn refuse<T>(&self, operation: &'static str) -> Result<T> {
        Err(Error::WrongKind { operation, operand: self.kind().into() })
    }

    pub fn string(&self, operation: &'static str) -> Result<StringMachine<W>> {
        if let Self::String(machine) = self { Ok(machine.clone()) } else { self.refuse(operation) }
    }

    pub fn kernel(&self, operation: &'static str) -> Result<Kernel<W>> {
        match self {
            Self::String(machine) => Ok(machine.clone().into()),
            Self::Kernel(kernel) => Ok(kernel.clone()),
            Self::Tree(_) => self.refuse(operation),
        }
    }

    pub fn mixed_with(&self, other: &Self) -> Error {
        Error::MixedKinds {
            kinds: [self.kind(), other.kind()],
            has_kernel: [self, other].iter().any(|own| matches!(own, Self::Kernel(_))),
        }
    }

    /// There is at least one term.
    pub fn sum(terms: Vec<Self>) -> Result<Self> {
        let tree = |term: &Self| if let Self::Tree(machine) = term { Some(machine.clone()) } else { None };
        match [true, false].map(|is_tree| terms.iter().find(|term| tree(term).is_some() == is_tree)) {
            [Some(tree), Some(other)] => return Err(tree.mixed_with(other)),
            [Some(_), None] => return Ok(Self::Tree(TreeShape::Sum(terms.iter().filter_map(tree).collect()).into())),
            _ => {}
        }
        if let Ok(strings) = terms.iter().map(|term| term.string("")).collect() {
            return Ok(Self::String(StringMachine::sum(strings)));
        }
        let terms = terms.iter().map(|term| Ok((W::one(), term.kernel("a sum of kernels")?))).collect::<Result<_>>()?;
        Kernel::new(KernelShape::Sum(terms)).map(Self::Kernel)
    }

    pub fn scale(&self, weight: W) -> Result<Self> {
        Ok(match self {
            Self::String(machine) => Self::String(machine.scale(weight)),
            Self::Tree(machine) => Self::Tree(TreeShape::Scale(weight, machine.clone()).into()),
            Self::Kernel(kernel) => Self::Kernel(Kernel::new(KernelShape::Sum(vec![(weight, kernel.clone())]))?),
        })
    }

    pub fn identity(&self) -> usize {
        match self {
            Self::String(machine) => machine.identity(),
            Self::Tree(machine) => machine.identity(),
            Self::Kernel(kernel) => kernel.identity(),
        }
    }

    /// Its kind and, where that is quickly known, its size.
    pub fn summary(&self) -> (&'static str, Option<String>) {
        match self {
            Self::String(machine) => match machine.build_if_small() {
                Ok(Some(built)) => {
                    let size = format!(
                        "{}, {}",
                        counted(built.state_count(), "state"),
                        counted(built.all_transitions().len(), "transition")
                    );
                    (if built.is_acceptor() { "acceptor" } else { "transducer" }, Some(size))
                }
                _ => ("transducer", None),
            },
            Self::Tree(machine) => {
                let grammar = machine.form().ok().filter(|form| !form.has_yields()).and_then(|_| machine.build().ok());
                let size = grammar.map(|grammar| {
                    format!(
                        "{}, {}",
                        counted(grammar.nonterminal_count(), "state"),
                        counted(grammar.rules.len(), "rule")
                    )
                });
                (if machine.is_automaton() { "tree automaton" } else { "tree transducer" }, size)
            }
            Self::Kernel(kernel) => (if kernel.compares_trees() { "tree kernel" } else { "kernel" }, None),
        }
    }
}

/// Levels of an expression that [`Typed::structure`] shows, and operands of one operation.
const SHOWN: usize = 4;

fn joined<T>(operands: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    let more = (operands.len() > SHOWN).then(|| format!("… {} more", operands.len() - SHOWN));
    format!("({})", operands.iter().take(SHOWN).map(show).chain(more).collect::<Vec<_>>().join(separator))
}

impl<W: Weight> Typed<W> {
    /// The outer operations of its expression, with `[…]` for a part that has no structure that matters.
    pub fn structure(&self, depth: usize) -> String {
        let string = |machine: &StringMachine<W>| Self::String(machine.clone()).structure(depth + 1);
        let tree = |machine: &TreeMachine<W>| Self::Tree(machine.clone()).structure(depth + 1);
        let kernel = |kernel: &Kernel<W>| Self::Kernel(kernel.clone()).structure(depth + 1);
        let whole = || format!("[{}]", self.summary().1.unwrap_or_else(|| "…".into()));
        match self {
            _ if depth > SHOWN => "[…]".into(),
            Self::String(machine) => match machine.shape() {
                Shape::Inverse(body) => format!("{}⁻¹", string(body)),
                _ if !machine.has_composition() => whole(),
                Shape::Leaf(_) => whole(),
                Shape::Sum(terms) => joined(terms, " + ", string),
                Shape::Concat(parts) => joined(parts, " · ", string),
                Shape::Star(body) => format!("{}*", string(body)),
                Shape::Scale(weight, body) => format!("{} · {}", weight.to_number(), string(body)),
                Shape::Compose(left, right) => format!("({} ∘ {})", string(left), string(right)),
            },
            Self::Tree(machine) => match machine.shape() {
                TreeShape::Leaf(_) => whole(),
                TreeShape::Yields(acceptor) => format!("yields({})", string(acceptor)),
                TreeShape::Product(machine, Side::Input, automaton) => {
                    format!("({} ◁ {})", tree(automaton), tree(machine))
                }
                TreeShape::Product(machine, Side::Output, automaton) => {
                    format!("({} ▷ {})", tree(machine), tree(automaton))
                }
                TreeShape::Sum(terms) => joined(terms, " + ", tree),
                TreeShape::Scale(weight, body) => format!("{} · {}", weight.to_number(), tree(body)),
                TreeShape::Inverse(body) => format!("{}⁻¹", tree(body)),
                TreeShape::Project(side, body) => {
                    format!("{}({})", if *side == Side::Input { "domain" } else { "range" }, tree(body))
                }
                TreeShape::Compose(first, second) => format!("({} ∘ {})", tree(first), tree(second)),
            },
            Self::Kernel(own) => match own.shape() {
                KernelShape::Rational(machine) => Self::String(machine.clone()).structure(depth),
                KernelShape::Sum(terms) => {
                    joined(terms, " + ", |(weight, term)| format!("{} · {}", weight.to_number(), kernel(term)))
                }
                KernelShape::Hadamard(factors) if factors.is_empty() => "1".into(),
                KernelShape::Hadamard(factors) => format!(
                    "hadamard{}",
                    joined(factors, ", ", |(factor, power)| format!("{} × {power}", kernel(factor)))
                ),
                KernelShape::BothWays(body, rewrite) => format!("both_ways({}, {})", kernel(body), string(rewrite)),
                KernelShape::SubsetTree(decay) => format!("subset_tree({})", decay.to_number()),
            },
        }
    }
}

/// A string machine, a tree machine or a kernel. It prints as a summary.
#[derive(Clone)]
pub struct Machine {
    semiring: Semiring,
    /// `None` until a script or a model says.
    pub(crate) tokens: Option<Tokens>,
    typed: Arc<dyn Any + Send + Sync>,
}

impl Machine {
    pub(crate) fn new<W: Weight>(typed: Typed<W>, tokens: Option<Tokens>) -> Self {
        Self { semiring: W::SEMIRING, tokens, typed: Arc::new(typed) }
    }

    /// The semiring of its weights.
    pub fn semiring(&self) -> Semiring {
        self.semiring
    }

    /// How data is cut into symbols for it.
    pub fn tokens(&self) -> Tokens {
        self.tokens.unwrap_or_default()
    }

    pub(crate) fn typed<W: Weight>(&self) -> Result<&Typed<W>> {
        self.typed
            .downcast_ref()
            .ok_or_else(|| Error::MixedSemirings(W::SEMIRING.to_string(), self.semiring.to_string()))
    }

    pub(crate) fn kind(&self) -> &'static str {
        with_weight!(self.semiring, W => self.typed::<W>().map_or("a machine", Typed::kind))
    }

    pub(crate) fn identity(&self) -> usize {
        with_weight!(self.semiring, W => self.typed::<W>().map_or(0, Typed::identity))
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kind, size) = with_weight!(self.semiring, W => self.typed::<W>().map_err(|_| fmt::Error)?.summary());
        write!(f, "<{kind} in {}{}>", self.semiring, size.map(|size| format!(": {size}")).unwrap_or_default())
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
