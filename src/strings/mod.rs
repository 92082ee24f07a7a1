//! Weighted string transducers and their algorithms.

mod assemble;
mod compose;
mod contract;
mod machine;
mod merge;
mod pair;
mod paths;
mod regex;
mod relabel;
mod subset;
mod transducer;

pub use machine::{Shape, StringMachine};
pub use merge::summed;
pub use paths::Path;
pub use regex::regex;
pub use transducer::{Builder, StateId, Transducer, Transition, ranks};

/// One of the two tapes of a transducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Input, Self::Output];

    pub fn other(self) -> Self {
        if self == Self::Input { Self::Output } else { Self::Input }
    }
}
