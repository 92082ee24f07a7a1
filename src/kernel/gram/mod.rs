//! Gram matrices in `f64`.
//!
//! The planner splits a kernel into terms, and shows each term to the strategies. Those that fit it
//! offer a plan with an estimated cost. The cheapest plan is built into an engine, which adds the
//! term's values to any block of the matrix. The driver has blocks computed on all threads, and
//! hands them on in order.
//!
//! Each layer uses only those above it in this table.
//!
//! | layer | files |
//! | --- | --- |
//! | what all share | `data`, `options`, `corpus`, `engine`, `plan`, `range`, `underflow` |
//! | the forms of a term | `frame`, `steps`, `agreement`, `windows`, `listing` |
//! | the strategies' tools | `panel`, `product`, `counts`, `survey`, `combine`, `text`, `long` |
//! | the strategies | `strategies` |
//! | the choice among them | `planner` |
//! | whole matrices | `matrix`, `strips`, `driver`, `values` |

mod agreement;
mod combine;
mod corpus;
mod counts;
mod data;
mod driver;
mod engine;
mod frame;
pub(super) mod listing;
mod long;
mod mapped;
mod matrix;
mod options;
mod panel;
mod plan;
mod planner;
mod product;
mod range;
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
pub(super) use windows::{Window, binomial};
