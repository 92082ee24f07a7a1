//! Back-off n-gram models in ARPA's format.
//!
//! After the line `\data\`, a header counts the n-grams of each length. Then each length has a
//! section, whose lines hold the logarithm of a probability, the words, and perhaps the logarithm of
//! a back-off weight. The logarithms are to base ten.

mod fields;
mod read;
mod write;

pub use read::read;
pub use write::write;
