//! What every layer shares: errors, limits and a few containers.

mod collections;
pub mod context;
mod error;
mod failure;
pub mod limits;

use std::sync::LazyLock;

use fearless_simd::Level;

pub use collections::{Groups, Numbering, acyclic_post_order, keep_first_of_each, post_order};
pub use error::{Error, ErrorKind, file_name};
pub use failure::{Failure, Result};
pub use limits::Budget;

/// Runs one level of a recursion whose depth the input decides, growing the stack on demand.
pub fn deep<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}

/// Returns the widest vector instructions that this processor has, unless the variable
/// `WFST_VECTORS` lowers them to `avx2` or to `plain`, the architecture's baseline.
pub fn vector_level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| match std::env::var("WFST_VECTORS").as_deref() {
            Ok("plain") => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Ok("avx2") => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
            _ => Level::new(),
        });
    *LEVEL
}

/// Shows a count with its noun, as in "1 state" and "2 states".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Shows the first few of some names, with commas between.
pub fn listed(names: &[String]) -> String {
    const SHOWN: usize = 20;
    names[..names.len().min(SHOWN)].join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}

/// Returns the candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3).min(name.chars().count().saturating_sub(1));
    let scored = candidates.into_iter().map(|other| {
        (rapidfuzz::distance::osa::distance(lower.chars(), other.to_lowercase().chars()), other)
    });
    scored
        .filter(|&(distance, other)| distance <= allowed && other != name)
        .min()
        .map(|(_, other)| other)
}

/// Declares an index type.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Makes the id of an index.
            #[inline]
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            /// Returns it as an index.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id;
