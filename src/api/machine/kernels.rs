//! Kernels that are no machines, and the features of a kernel.

use crate::api::{Item, Result, Text};
use crate::base::{Error, Failure};
use crate::kernel::gram::Gram;
use crate::kernel::{Function, Kernel, KernelShape, Moments, TreeKernel, alphabet_of};
use crate::machine::{Machine, Typed};
use crate::symbol::Class;
use crate::weight::{Number, Semiring, Weight, with_weight};

/// What the alphabet of a moment kernel is called in an error.
const MOMENT_ALPHABET: &str = "the alphabet of `moment`";

/// One feature of an item. A kernel's value is the sum, over the features that two items share, of
/// the factor times both values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feature {
    /// What the kernel writes for it.
    pub name: Text,
    /// Its value for the item.
    pub value: Number,
    /// The factor that the kernel's coefficients give it.
    pub factor: Number,
}

impl Machine {
    /// Returns it as a kernel. `operation` says, in the error, what needs one.
    pub(crate) fn kernel<W: Weight>(&self, operation: &'static str) -> Result<Kernel<W>> {
        Ok(self.typed::<W>()?.kernel(operation)?)
    }

    /// Makes the kernel that has one value for any two strings or trees.
    pub fn constant(value: &Number, semiring: Semiring) -> Result<Self> {
        with_weight!(semiring, |W| Ok(Self::of(Kernel::constant(W::from_number(value)?)?)))
    }

    /// Makes the tree kernel of Collins and Duffy, in which each production of a fragment weighs
    /// `decay`.
    pub fn subset_tree(decay: &Number, semiring: Semiring) -> Result<Self> {
        with_weight!(semiring, |W| Self::on_trees(TreeKernel::SubsetTree(W::from_number(decay)?)))
    }

    /// Makes the tree kernel that counts identical subtrees, in which each production weighs `decay`.
    pub fn subtree(decay: &Number, semiring: Semiring) -> Result<Self> {
        with_weight!(semiring, |W| Self::on_trees(TreeKernel::Subtree(W::from_number(decay)?)))
    }

    /// Makes the partial tree kernel of Moschitti. Each node of a fragment weighs `node`, each child
    /// that is skipped weighs `gap`, and a node without children weighs the square of that.
    pub fn partial_tree(gap: &Number, node: &Number, semiring: Semiring) -> Result<Self> {
        with_weight!(semiring, |W| Self::on_trees(TreeKernel::PartialTree {
            gap: W::from_number(gap)?,
            node: W::from_number(node)?,
        }))
    }

    /// Wraps a tree kernel.
    fn on_trees<W: Weight>(kernel: TreeKernel<W>) -> Result<Self> {
        Ok(Self::of(Kernel::new(KernelShape::Trees(kernel))?))
    }

    /// Returns the kernel K(x, y) / √(K(x, x) K(y, y)), which is zero where either of those is.
    ///
    /// In a tree machine, it makes the weights of each state's rules sum to one.
    pub fn normalize(&self) -> Result<Self> {
        if with_weight!(self.semiring(), |W| matches!(self.own::<W>(), Typed::Tree(_))) {
            return self.normalize_by_state();
        }
        with_weight!(self.semiring(), |W| self.mapped(Function::<W>::Normalized))
    }

    /// Returns the kernel whose values are e to the power of this one's.
    pub fn exp(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| self.mapped(Function::<W>::Exponential))
    }

    /// Returns the kernel exp(−(K(x, x) − 2 K(x, y) + K(y, y)) / σ²), where σ is `width`.
    pub fn gaussian(&self, width: &Number) -> Result<Self> {
        if width.is_zero() || width.is_negative() || !width.is_finite() {
            return Err(Error::argument(format!("σ must be a number above zero, not {width}")));
        }
        with_weight!(self.semiring(), |W| self.mapped(Function::Gaussian(W::from_number(width)?)))
    }

    /// Applies a function to this kernel's values.
    fn mapped<W: Weight>(&self, function: Function<W>) -> Result<Self> {
        let kernel = self.kernel::<W>(function.description())?;
        Ok(self.result(Kernel::new(KernelShape::Mapped(kernel, function))?))
    }

    /// Returns the kernel whose value is the product of the values of this one and another.
    pub fn hadamard(&self, other: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(self.joint_result(
                other,
                Kernel::hadamard(&[self.kernel::<W>("`hadamard`")?, other.kernel("`hadamard`")?])?,
            ))
        })
    }

    /// Returns this kernel summed over each argument as it is and as a transducer rewrites its
    /// reversal.
    pub fn both_ways(&self, rewrite: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            let shape = KernelShape::BothWays(
                self.kernel::<W>("`both_ways`")?,
                rewrite.string_machine("`both_ways`")?,
            );
            Ok(self.joint_result(rewrite, Kernel::new(shape)?))
        })
    }

    /// Returns this kernel with an alphabet, outside which a symbol matches nothing.
    pub fn over(&self, alphabet: &Self) -> Result<Self> {
        const ROLE: &str = "the alphabet of `over`";
        with_weight!(self.semiring(), |W| {
            let class = alphabet_of(&*alphabet.built_acceptor::<W>("`over`", ROLE)?)?
                .ok_or(Failure::NotAlphabet(ROLE))?;
            Ok(self.joint_result(alphabet, self.kernel::<W>("`over`")?.over(&class)?))
        })
    }

    /// Returns the symbols of this acceptor, unless it has a string of another length than one.
    pub(crate) fn alphabet(&self) -> Result<Option<Class>> {
        with_weight!(self.semiring(), |W| {
            Ok(alphabet_of(&*self.built_acceptor::<W>("`moment`", MOMENT_ALPHABET)?)?)
        })
    }

    /// Returns the moment kernel over the n-grams of this alphabet, without writing them out. The
    /// length and the order are at least one.
    pub(crate) fn moments(&self, length: usize, order: usize) -> Result<Self> {
        let alphabet = self.alphabet()?.ok_or(Failure::NotAlphabet(MOMENT_ALPHABET))?;
        let moments = Moments { alphabet, length, order };
        with_weight!(self.semiring(), |W| {
            Ok(self.joint_result(self, Kernel::<W>::new(KernelShape::Moments(moments))?))
        })
    }

    /// Lists the features that this kernel finds in an item, term by term.
    pub fn features(&self, item: &Item) -> Result<Vec<Feature>> {
        fn list<W: Weight>(kernel: &Kernel<W>, item: &Item) -> Result<Vec<Feature>> {
            let mut features = Vec::new();
            for feature in kernel.features(&item.operand()?)? {
                feature.value.check_range()?;
                feature.factor.check_range()?;
                let name = Text::of_symbols(feature.name);
                features.push(Feature {
                    name,
                    value: feature.value.to_number(),
                    factor: feature.factor.to_number(),
                });
            }
            Ok(features)
        }
        with_weight!(self.semiring(), |W| list(
            &self.kernel::<W>("`features`")?,
            &item.cut(self.tokens())
        ))
    }

    /// Tells whether this is a kernel whose expression shows that K(x, y) is K(y, x).
    pub fn is_symmetric(&self) -> bool {
        with_weight!(self.semiring(), |W| self
            .kernel::<W>("")
            .is_ok_and(|kernel| kernel.is_symmetric()))
    }

    /// Describes how a Gram matrix of this kernel would be computed, for a thousand made-up items.
    pub fn explain_gram(&self) -> Result<String> {
        with_weight!(self.semiring(), |W| Ok(Gram::explain_made_up(
            &self.kernel::<W>("`explain`")?
        )?))
    }
}
