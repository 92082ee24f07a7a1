//! The moment kernel over an alphabet whose n-grams are too many to write out as a machine.
//!
//! **Idea.** A feature is the m-th power of an n-gram's count, summed over an operand's paths
//! (Cortes and Mohri, "Moment kernels for regular distributions", 2005). Only the n-grams that occur
//! are visited. A lattice is first unfolded until each transition knows the n-gram that it completes.
//! Where a path meets that n-gram, its count c becomes c + 1, and the binomial theorem gives the
//! growth of each power from the lower ones. The feature is the total growth of the m-th.
//!
//! **Fits** strings, and acyclic automata without classes.
//!
//! **Costs** O(n + m) for each symbol of a string. In a lattice, an n-gram costs O(m) for each
//! transition from its first occurrence to its last.

use std::collections::BTreeMap;

use super::Operand;
use super::features::{Trie, Vectors};
use super::operand::lattice_order;
use crate::base::{Result, limits};
use crate::strings::Transducer;
use crate::symbol::{Class, Symbol};
use crate::weight::Weight;

/// The kernel Σᵤ |x|ᵤᵐ |y|ᵤᵐ over the n-grams u of an alphabet.
#[derive(Clone, Debug)]
pub struct Moments {
    /// The symbols of the n-grams.
    pub alphabet: Class,
    /// The number of symbols in an n-gram, which is at least one.
    pub length: usize,
    /// The power of the counts, which is at least one.
    pub order: usize,
}

impl Moments {
    /// Returns the features of some operands, sorted by their numbers, and a bound on those.
    pub fn vectors<W: Weight>(&self, operands: &[Operand<W>]) -> Result<(Vectors<W>, usize)> {
        let mut trie = Trie::default();
        let mut vectors = Vectors::default();
        for operand in operands {
            vectors.push(match operand.as_string() {
                Some(string) => self.of_string(string, &mut trie),
                None => {
                    Unfolded::new(&*operand.automaton()?, self, &mut trie)?.moments(self.order)?
                }
            });
            let held = vectors.items().len().max(trie.len());
            limits::within(held, &limits::FEATURE_VALUES, "feature values")?;
        }
        Ok((vectors, trie.len()))
    }

    /// Returns the number of an n-gram, if it is one of the alphabet's.
    fn feature(&self, symbols: &[Symbol], trie: &mut Trie) -> Option<u32> {
        let counts = symbols.len() == self.length
            && symbols.iter().all(|&symbol| self.alphabet.contains(symbol));
        counts.then(|| trie.extend(Trie::ROOT, symbols, Symbol::EPSILON))
    }

    /// Returns the features of a string.
    fn of_string<W: Weight>(&self, string: &[Symbol], trie: &mut Trie) -> Vec<(u32, W)> {
        let mut features: Vec<u32> =
            string.windows(self.length).filter_map(|window| self.feature(window, trie)).collect();
        features.sort_unstable();
        let mut vector = Vec::new();
        for occurrences in features.chunk_by(|one, other| one == other) {
            let count = occurrences.iter().fold(W::zero(), |count, _| count.plus(&W::one()));
            let power = (0..self.order).fold(W::one(), |power, _| power.times(&count));
            vector.push((occurrences[0], power));
        }
        vector
    }
}

/// A transition of an unfolded lattice.
struct Link<W> {
    /// The node that it leaves.
    from: usize,
    /// The node that it leads to.
    to: usize,
    /// Its weight.
    weight: W,
    /// The n-gram that it completes, if any.
    feature: Option<u32>,
}

/// A lattice whose *nodes* are its states, each with the last n − 1 symbols of the paths into it.
struct Unfolded<W> {
    /// The transitions. Those into a node come before those out of it.
    links: Vec<Link<W>>,
    /// The weight of the paths from the start to each node.
    before: Vec<W>,
    /// The weight of the paths from each node to the end.
    after: Vec<W>,
}

impl<W: Weight> Unfolded<W> {
    /// Unfolds a lattice, and numbers its n-grams in a trie.
    fn new(lattice: &Transducer<W>, kernel: &Moments, trie: &mut Trie) -> Result<Self> {
        let order = lattice_order(lattice)?;
        let mut unfolded = Self { links: Vec::new(), before: Vec::new(), after: Vec::new() };
        let mut nodes = vec![BTreeMap::new(); lattice.state_count()];
        for (state, weight) in lattice.initial() {
            unfolded.arrive(&mut nodes[state.index()], Vec::new(), weight);
        }
        for state in order {
            for (context, from) in std::mem::take(&mut nodes[state.index()]) {
                unfolded.after[from] = lattice.final_weight(state).clone();
                for transition in lattice.transitions(state) {
                    let mut symbols = context.clone();
                    symbols.extend(transition.input.symbol());
                    let feature = kernel.feature(&symbols, trie);
                    if symbols.len() == kernel.length {
                        symbols.remove(0);
                    }
                    let weight = transition.weight.clone();
                    let arriving = unfolded.before[from].times(&weight);
                    let to =
                        unfolded.arrive(&mut nodes[transition.next.index()], symbols, &arriving);
                    unfolded.links.push(Link { from, to, weight, feature });
                }
                limits::within(
                    unfolded.links.len(),
                    &limits::TRANSDUCER_SIZE,
                    "n-grams in a lattice",
                )?;
            }
        }
        for link in unfolded.links.iter().rev() {
            let onward = link.weight.times(&unfolded.after[link.to]);
            unfolded.after[link.from].add(&onward);
        }
        Ok(unfolded)
    }

    /// Adds some paths into the node that has a context among those of one state, and returns it.
    fn arrive(
        &mut self,
        nodes: &mut BTreeMap<Vec<Symbol>, usize>,
        context: Vec<Symbol>,
        weight: &W,
    ) -> usize {
        let node = *nodes.entry(context).or_insert(self.before.len());
        if node == self.before.len() {
            self.before.push(W::zero());
            self.after.push(W::zero());
        }
        self.before[node].add(weight);
        node
    }

    /// Returns the moment of some order for each n-gram.
    fn moments(&self, order: usize) -> Result<Vec<(u32, W)>> {
        let numbered = self.links.iter().enumerate();
        let mut occurrences: Vec<(u32, usize)> =
            numbered.filter_map(|(at, link)| Some((link.feature?, at))).collect();
        occurrences.sort_unstable();

        let binomials = binomials::<W>(order);
        // For each node, the powers of the count from the zeroth on, or none if no path has a count.
        let mut powers: Vec<Vec<W>> = vec![Vec::new(); self.before.len()];
        let mut vector = Vec::new();
        for own in occurrences.chunk_by(|one, other| one.0 == other.0) {
            limits::proceed()?;
            let (feature, first) = own[0];
            let links = &self.links[first..=own[own.len() - 1].1];
            let mut moment = W::zero();
            for link in links {
                let mut arriving = powers[link.from].clone();
                if link.feature == Some(feature) {
                    arriving.resize(order, W::zero());
                    arriving[0] = self.before[link.from].clone();
                    let onward = link.weight.times(&self.after[link.to]);
                    moment.add(&dot(&binomials[order], &arriving).times(&onward));
                    arriving = binomials[..order].iter().map(|row| dot(row, &arriving)).collect();
                }
                let sums = &mut powers[link.to];
                sums.resize(sums.len().max(arriving.len()), W::zero());
                for (sum, power) in sums.iter_mut().zip(&arriving) {
                    sum.add(&power.times(&link.weight));
                }
            }
            for link in links {
                powers[link.to].clear();
            }
            vector.push((feature, moment));
        }
        Ok(vector)
    }
}

/// Returns the rows of Pascal's triangle up to some power, as sums of the semiring's one.
fn binomials<W: Weight>(power: usize) -> Vec<Vec<W>> {
    let mut rows = vec![vec![W::one()]];
    for above in 0..power {
        let mut row = vec![W::one()];
        row.extend(rows[above].windows(2).map(|pair| pair[0].plus(&pair[1])));
        row.push(W::one());
        rows.push(row);
    }
    rows
}

/// Returns the sum of the products of two lists, as far as the shorter goes.
fn dot<W: Weight>(left: &[W], right: &[W]) -> W {
    left.iter().zip(right).fold(W::zero(), |sum, (left, right)| sum.plus(&left.times(right)))
}
