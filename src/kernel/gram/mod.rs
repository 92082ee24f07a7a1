//! Gram matrices in `f64`.
//!
//! The planner splits a kernel into terms, and shows each term to the strategies. Those that fit it
//! offer a plan with an estimated cost. The cheapest plan is built into an engine, which adds the
//! term's values to any block of the matrix. The driver has blocks computed on all threads, and
//! hands them on in order.
//!
//! In the other floating semirings, and where values are beyond `f64`, the kernel's own arithmetic
//! combines its parts, and each machine is swept by a strategy that works in any algebra.
//!
//! Each layer builds on those above it in this table. Only `range` is also used from above.
//!
//! | layer | files |
//! | --- | --- |
//! | what all share | `data`, `options`, `bundles`, `corpus`, `algebra`, `engine`, `plan` |
//! | the forms of a term | `frame`, `steps`, `spans`, `agreement`, `edits`, `lead`, `windows`, `margins` |
//! | the strategies' tools | `panel`, `product`, `counts`, `survey`, `combine`, `bytes`, `lanes`, `attempts` |
//! | the strategies | `strategies` |
//! | the choice among them | `mapped`, `planner`, `shortcuts` |
//! | what `f64` can hold | `range`, `underflow` |
//! | whole matrices | `matrix`, `strips`, `driver`, `values`, `text`, `long` |

mod agreement;
mod algebra;
mod attempts;
mod bundles;
mod bytes;
mod combine;
mod corpus;
mod counts;
mod data;
mod driver;
mod edits;
mod engine;
mod frame;
mod lanes;
mod lead;
mod long;
mod mapped;
mod margins;
mod matrix;
mod options;
mod panel;
mod plan;
mod planner;
mod product;
mod range;
mod shortcuts;
mod spans;
mod steps;
mod strategies;
mod strips;
mod survey;
mod text;
mod underflow;
mod values;
mod windows;

pub(super) use agreement::Role;
pub use data::Data;
pub use long::Piece;
pub use matrix::Gram;
pub use options::{Options, Strategy, TinyEntries};
pub(super) use windows::{Window, chance_of_count, offsets};
