//! A machine of any kind, with its semiring known at compile time or only at run time.

use std::any::Any;
use std::sync::Arc;

use crate::base::{Failure, Result};
use crate::kernel::{Kernel, KernelShape};
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::Tokens;
use crate::trees::{TreeMachine, TreeShape};
use crate::weight::{Number, Semiring, Weight, with_weight};

/// A machine of any kind, with weights of the type `W`.
#[derive(Clone, Debug)]
pub enum Typed<W> {
    /// A string acceptor or transducer.
    String(StringMachine<W>),
    /// A tree automaton or transducer.
    Tree(TreeMachine<W>),
    /// A kernel that can only be evaluated.
    Kernel(Kernel<W>),
}

impl<W> From<StringMachine<W>> for Typed<W> {
    fn from(machine: StringMachine<W>) -> Self {
        Self::String(machine)
    }
}

impl<W: Weight> From<Transducer<W>> for Typed<W> {
    fn from(machine: Transducer<W>) -> Self {
        Self::String(machine.into())
    }
}

impl<W> From<TreeMachine<W>> for Typed<W> {
    fn from(machine: TreeMachine<W>) -> Self {
        Self::Tree(machine)
    }
}

impl<W: Weight> From<Kernel<W>> for Typed<W> {
    fn from(kernel: Kernel<W>) -> Self {
        match kernel.shape() {
            KernelShape::Rational(machine) => Self::String(machine.clone()),
            _ => Self::Kernel(kernel),
        }
    }
}

impl<W: Weight> Typed<W> {
    /// Returns what to call it in a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::String(_) => "a string machine",
            Self::Tree(machine) if machine.is_automaton() => "a tree automaton",
            Self::Tree(_) => "a tree transducer",
            Self::Kernel(_) => "a kernel that can only be evaluated",
        }
    }

    fn unfit(&self, operation: &'static str) -> Failure {
        Failure::WrongKind { operation, operand: self.kind().into() }
    }

    fn mixed_with(&self, other: &Self) -> Failure {
        let has_kernel = matches!(self, Self::Kernel(_)) || matches!(other, Self::Kernel(_));
        Failure::MixedKinds { kinds: [self.kind(), other.kind()], has_kernel }
    }

    /// Returns it as a string machine. `operation` says, in the error, what needs one.
    pub fn string(&self, operation: &'static str) -> Result<StringMachine<W>> {
        match self {
            Self::String(machine) => Ok(machine.clone()),
            Self::Tree(_) | Self::Kernel(_) => Err(self.unfit(operation)),
        }
    }

    /// Returns it as a kernel. `operation` says, in the error, what needs one.
    pub fn kernel(&self, operation: &'static str) -> Result<Kernel<W>> {
        match self {
            Self::String(machine) => Ok(machine.clone().into()),
            Self::Kernel(kernel) => Ok(kernel.clone()),
            Self::Tree(_) => Err(self.unfit(operation)),
        }
    }

    /// Returns the sum of some machines. It is a machine if all the terms are, and else a kernel.
    pub fn sum(terms: Vec<Self>) -> Result<Self> {
        if let Some(tree) = terms.iter().find(|term| matches!(term, Self::Tree(_))) {
            let mut trees = Vec::new();
            for term in &terms {
                let Self::Tree(machine) = term else { return Err(tree.mixed_with(term)) };
                trees.push(machine.clone());
            }
            return Ok(Self::Tree(TreeShape::Sum(trees).into()));
        }
        if let Ok(strings) = terms.iter().map(|term| term.string("a sum")).collect() {
            return Ok(Self::String(StringMachine::sum(strings)));
        }
        let mut kernels = Vec::new();
        for term in &terms {
            kernels.push((W::one(), term.kernel("a sum of kernels")?));
        }
        Kernel::new(KernelShape::Sum(kernels)).map(Self::Kernel)
    }

    /// Multiplies each path by a weight.
    pub fn scale(&self, weight: W) -> Result<Self> {
        Ok(match self {
            Self::String(machine) => Self::String(machine.scale(weight)),
            Self::Tree(machine) => Self::Tree(TreeShape::Scale(weight, machine.clone()).into()),
            Self::Kernel(kernel) => {
                Self::Kernel(Kernel::new(KernelShape::Sum(vec![(weight, kernel.clone())]))?)
            }
        })
    }

    /// Swaps input and output.
    pub fn inverse(&self) -> Result<Self> {
        match self {
            Self::String(machine) => Ok(Self::String(machine.inverse())),
            Self::Tree(machine) => Ok(Self::Tree(TreeShape::Inverse(machine.clone()).into())),
            Self::Kernel(_) => Err(self.unfit("the inverse")),
        }
    }

    /// Raises the weight of each path to a power of at least zero.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        match self {
            Self::String(machine) => machine.power(exponent).map(Self::String),
            Self::Tree(machine) => machine.power(exponent).map(Self::Tree),
            Self::Kernel(_) => Err(self.unfit("`^`")),
        }
    }

    /// Returns the acceptor of one side.
    pub fn project(&self, side: Side) -> Result<Self> {
        match self {
            Self::String(machine) => machine.project(side).map(Self::String),
            Self::Tree(machine) => Ok(Self::Tree(machine.project(side))),
            Self::Kernel(_) => Err(self.unfit("a projection")),
        }
    }

    /// Composes it with a machine of the same kind that comes after it.
    pub fn compose(&self, other: &Self) -> Result<Self> {
        match (self, other) {
            (Self::String(first), Self::String(second)) => Ok(Self::String(first.compose(second))),
            (Self::Tree(first), Self::Tree(second)) => first.compose(second).map(Self::Tree),
            _ => Err(self.mixed_with(other)),
        }
    }

    /// Intersects two acceptors of the same kind.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        const ROLE: &str = "each side of `∩`";
        self.require_acceptor(ROLE)?;
        self.product(Side::Output, other, ROLE)
    }

    /// Weighs one side by an acceptor of the same kind. `role` names that operand in the error.
    pub fn product(&self, side: Side, acceptor: &Self, role: &'static str) -> Result<Self> {
        match (self, acceptor) {
            (Self::String(machine), Self::String(acceptor)) => {
                let acceptor = acceptor.require_acceptor(role)?;
                Ok(Self::String(if side == Side::Input {
                    acceptor.compose(machine)
                } else {
                    machine.compose(acceptor)
                }))
            }
            (Self::Tree(machine), Self::Tree(automaton)) => {
                acceptor.require_acceptor(role)?;
                machine.product(side, automaton).map(Self::Tree)
            }
            _ => Err(self.mixed_with(acceptor)),
        }
    }

    fn require_acceptor(&self, role: &'static str) -> Result<()> {
        match self {
            Self::String(machine) => machine.require_acceptor(role).map(drop),
            Self::Tree(machine) if !machine.is_automaton() => Err(Failure::NotAcceptor(role)),
            Self::Tree(_) | Self::Kernel(_) => Ok(()),
        }
    }

    /// Returns a number that two values share exactly if they share their expression.
    pub fn identity(&self) -> usize {
        match self {
            Self::String(machine) => machine.identity(),
            Self::Tree(machine) => machine.identity(),
            Self::Kernel(kernel) => kernel.identity(),
        }
    }
}

/// A string machine, a tree machine or a kernel. Cloning one copies no state, and it prints as a
/// summary.
///
/// Its methods are the operators and the queries of the language. This is the bigram kernel:
///
/// ```
/// use wfst::{Machine, Semiring, Text};
///
/// let any = Machine::any(Semiring::default());
/// let skip = any.cross(&Machine::string(&Text::chars(""), Semiring::default()))?.star()?;
/// let count = Machine::concat(&[skip.clone(), any.repeat(2, Some(2))?, skip])?;
/// let kernel = count.compose(&count.inverse()?)?;
/// assert_eq!(kernel.weigh_pair(&"abab".into(), &"babb".into())?.to_f64(), 3.0);
/// # Ok::<(), wfst::Error>(())
/// ```
#[derive(Clone)]
pub struct Machine {
    semiring: Semiring,
    /// How data is cut for it, once a script or a model has said so.
    pub(crate) tokens: Option<Tokens>,
    /// A [`Typed`] with the weights of that semiring.
    typed: Arc<dyn Any + Send + Sync>,
    /// What it is a power of, if `^` made it from a string machine. `yields` takes its λ from this.
    pub(crate) raised_from: Option<Arc<Power>>,
}

/// A string machine to some power.
pub(crate) struct Power {
    /// The machine, which is no power itself.
    pub base: Machine,
    /// The exponent.
    pub exponent: Number,
}

impl Machine {
    /// Forgets the type of a machine's weights.
    pub(crate) fn new<W: Weight>(typed: Typed<W>, tokens: Option<Tokens>) -> Self {
        Self { semiring: W::SEMIRING, tokens, typed: Arc::new(typed), raised_from: None }
    }

    /// Returns the semiring of its weights.
    pub fn semiring(&self) -> Semiring {
        self.semiring
    }

    /// Returns how data is cut into symbols for it.
    pub fn tokens(&self) -> Tokens {
        self.tokens.unwrap_or_default()
    }

    /// Returns it with its type of weight, or fails if it is in another semiring.
    pub(crate) fn typed<W: Weight>(&self) -> Result<&Typed<W>> {
        self.typed.downcast_ref().ok_or_else(|| {
            Failure::MixedSemirings(W::SEMIRING.to_string(), self.semiring.to_string())
        })
    }

    /// Returns it with its type of weight, for a caller that has picked `W` by [`Self::semiring`].
    pub(crate) fn own<W: Weight>(&self) -> &Typed<W> {
        self.typed.downcast_ref().expect("a machine holds the weights of its semiring")
    }

    /// Returns what to call it in a message.
    pub(crate) fn kind(&self) -> &'static str {
        with_weight!(self.semiring, |W| self.own::<W>().kind())
    }

    /// Returns a number that two values share exactly if they share their expression.
    pub(crate) fn identity(&self) -> usize {
        with_weight!(self.semiring, |W| self.own::<W>().identity())
    }
}
