//! What a decoder reads: a sentence, a tree or a lattice.

use std::sync::Arc;

use crate::base::{Result, limits};
use crate::strings::{Shape, Side, StringMachine, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::trees::{Form, Tree, TreeDerivation, TreeMachine};
use crate::weight::Weight;

/// One input.
pub enum Input<W> {
    /// Its words in order.
    Sentence(Vec<Symbol>),
    /// A tree, whose leaves are its words.
    Tree(Tree),
    /// An acceptor without ε-cycles.
    Lattice(Arc<Transducer<W>>),
}

/// Returns a lattice whose transitions write a replacement for each word.
fn rewriting<W: Weight>(
    lattice: &Transducer<W>,
    replace: &dyn Fn(Symbol) -> Symbol,
) -> Transducer<W> {
    let mut builder = lattice.skeleton();
    for (state, own) in lattice.edges() {
        let output = own.input.symbol().map_or(own.output, |word| Label::from(replace(word)));
        builder.add(state, Transition::new(own.input, output, own.weight.clone(), own.next));
    }
    builder.finish()
}

/// Returns a tree with a replacement for each leaf.
pub fn with_leaves(tree: &Tree, replace: &dyn Fn(Symbol) -> Symbol) -> Tree {
    let node =
        |&(label, arity): &(Symbol, u32)| (if arity == 0 { replace(label) } else { label }, arity);
    Tree(tree.nodes().iter().map(node).collect())
}

impl<W: Weight> Input<W> {
    /// Takes a lattice. If it has a cycle that reads nothing, its ε-paths are summed.
    pub fn lattice(lattice: Arc<Transducer<W>>) -> Result<Self> {
        Ok(Self::Lattice(match lattice.epsilon_ranks() {
            Some(_) => lattice,
            None => lattice.remove_epsilon(&limits::TRANSDUCER_SIZE)?.into(),
        }))
    }

    /// Lists its words.
    pub fn words(&self) -> Vec<Symbol> {
        match self {
            Self::Sentence(words) => words.clone(),
            Self::Tree(tree) => tree.leaves(),
            Self::Lattice(lattice) => {
                lattice.all_transitions().iter().filter_map(|own| own.input.symbol()).collect()
            }
        }
    }

    /// Tells whether it has a class, and so may hold other words than it lists.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Lattice(lattice) if lattice.has_classes())
    }

    /// Returns it with a replacement for each word.
    pub fn replaced(&self, replace: &dyn Fn(Symbol) -> Symbol) -> Result<Self> {
        Ok(match self {
            Self::Sentence(words) => Self::Sentence(words.iter().copied().map(replace).collect()),
            Self::Tree(tree) => Self::Tree(with_leaves(tree, replace)),
            Self::Lattice(lattice) => {
                Self::Lattice(rewriting(lattice, replace).project(Side::Output)?.into())
            }
        })
    }

    /// Returns a form with only the derivations that read it.
    pub fn restrict(&self, form: &Form<W>) -> Result<Form<W>> {
        let automaton = match self {
            Self::Sentence(words) => TreeMachine::yields(&StringMachine::string(words))?,
            Self::Tree(tree) => TreeMachine::of_tree(tree),
            Self::Lattice(lattice) => TreeMachine::yields(&Shape::Leaf(lattice.clone()).into())?,
        };
        form.product(Side::Input, automaton.form()?)
    }

    /// Returns the words that a derivation has read after they were replaced, as they were written.
    pub fn words_of(
        &self,
        derivation: &TreeDerivation<W>,
        replace: &dyn Fn(Symbol) -> Symbol,
    ) -> Result<Vec<Symbol>> {
        let Self::Lattice(lattice) = self else { return Ok(self.words()) };
        let read = Transducer::string(&derivation.tree(Side::Input).leaves());
        let path = rewriting(lattice, replace).compose(&read)?.best_paths(1)?.pop();
        Ok(path.map(|path| path.side(Side::Input)).unwrap_or_default())
    }
}
