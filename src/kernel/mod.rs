//! Kernels: their structure, their values, Gram matrices, and whether they are positive definite
//! symmetric.

mod alphabet;
mod codes;
mod evaluate;
mod example;
mod factors;
mod features;
pub mod fold;
mod function;
pub mod gram;
mod mirror;
mod moments;
mod operand;
pub mod pds;
mod sides;
pub mod smoothing;
pub mod space;
mod subtrees;
mod summand;
mod symmetry;
mod value;

pub use alphabet::alphabet_of;
pub use evaluate::Evaluator;
pub use features::Mark;
pub use function::Function;
pub use moments::Moments;
pub use operand::Operand;
use sides::Sides;
pub use subtrees::TreeKernel;
pub use summand::Summand;
pub use value::{Kernel, KernelShape};
