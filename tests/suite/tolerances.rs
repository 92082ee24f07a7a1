//! Floating answers at the edges of their range and precision.
