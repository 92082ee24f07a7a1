//! Kernels: their structure, their values, Gram matrices, and whether they are positive definite symmetric.

mod evaluate;
mod example;
mod factors;
mod features;
pub mod fold;
pub mod gram;
pub mod pds;
mod subtrees;
mod value;

pub use evaluate::Evaluator;
pub use features::Feature;
pub use value::{Kernel, KernelShape, Operand};
