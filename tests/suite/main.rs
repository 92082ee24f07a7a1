//! All tests go through the two interfaces that users have: the interpreter and the program.

mod architecture;
mod blocks;
mod check;
mod cli;
mod files;
mod gram;
mod grammar_files;
mod kernels;
mod language;
mod limits;
mod machine_files;
mod manual;
mod models;
mod pds;
mod pictures;
mod repl;
mod rewrite;
mod string_tools;
mod strings;
mod support;
mod svm;
mod tolerances;
mod training;
mod tree_tools;
mod trees;
