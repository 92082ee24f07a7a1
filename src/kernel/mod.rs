//! Kernels: their structure, their values, Gram matrices, and whether they are positive definite
//! symmetric.

mod alphabet;
mod evaluate;
mod example;
mod factors;
mod features;
pub mod fold;
pub mod gram;
mod mirror;
mod moments;
mod operand;
pub mod pds;
pub mod space;
mod subtrees;
mod symmetry;
mod value;

pub use alphabet::alphabet_of;
pub use evaluate::Evaluator;
pub use features::Mark;
pub use moments::Moments;
pub use operand::Operand;
pub use value::{Kernel, KernelShape};
