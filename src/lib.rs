pub mod base;
pub mod symbol;
pub mod weight;
pub mod forest;
pub mod strings;
pub mod trees;
