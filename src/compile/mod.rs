//! Names resolved to what they stand for, and blocks lowered to machines.

mod resolve;
mod rewrite;
mod transducer;
mod tree_block;

pub use resolve::{Binding, GlobalId, Module, Resolution, Scope};
pub use rewrite::{rewrite_block, rewrite_rule};
pub use transducer::{check_state_names, transducer};
pub use tree_block::{Substitute, Terms, tree_block};
