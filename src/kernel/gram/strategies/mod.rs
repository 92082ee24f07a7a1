//! The ways to compute one term of a kernel.
//!
//! Each has a function `offer`, which takes the term in the form that the strategy works from. It
//! says whether the strategy fits and what it would cost, as the
//! [`Offer`](crate::kernel::gram::plan::Offer) type describes. Only [`pairs`] and [`subtrees`]
//! always fit, so they return a plan outright. No strategy knows of another, or of the planner.
//!
//! Those that work outside `real` have a function `sweep`, which does the same for any algebra.

pub mod affine;
pub mod aligned;
pub mod band;
pub mod deltas;
pub mod features;
pub mod lattice;
pub mod pairs;
pub mod program;
pub mod slide;
pub mod smoothed;
pub mod spectra;
pub mod subtrees;
pub mod unrolled;
pub mod wavefront;
