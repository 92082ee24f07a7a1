//! Numbers for the strings that a transducer writes.

use crate::base::Numbering;
use crate::symbol::Symbol;

/// Numbers strings by their prefixes, so that appending a symbol takes one look-up. A string's
/// number is higher than those of its prefixes.
pub struct Trie(Numbering<u64>);

/// Packs a node and the symbol that follows it into one word, which hashes quickly.
#[inline]
fn key(parent: u32, symbol: Symbol) -> u64 {
    u64::from(parent) << 32 | u64::from(symbol.number())
}

impl Default for Trie {
    fn default() -> Self {
        let mut nodes = Numbering::default();
        // The root has no parent, so it takes a key that no other node can have.
        nodes.number(u64::MAX);
        Self(nodes)
    }
}

impl Trie {
    /// The node of the empty string.
    pub const ROOT: u32 = 0;

    /// Counts the nodes, with the root.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the node of a string followed by `output`, in which ε stands for `read`.
    #[inline]
    pub fn extend(&mut self, mut node: u32, output: &[Symbol], read: Symbol) -> u32 {
        debug_assert!((node as usize) < self.len());
        for &symbol in output {
            let written = if symbol == Symbol::EPSILON { read } else { symbol };
            node = self.0.number(key(node, written));
        }
        node
    }

    /// Returns the node before this one, which is not the root, and the symbol between them.
    pub fn parts(&self, node: usize) -> (u32, Symbol) {
        debug_assert_ne!(node, Self::ROOT as usize);
        let key = self.0.keys()[node];
        ((key >> 32) as u32, Symbol::numbered(key as u32))
    }

    /// Returns the string of a node.
    pub fn spell(&self, mut node: u32) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        while node != Self::ROOT {
            let (parent, symbol) = self.parts(node as usize);
            symbols.push(symbol);
            node = parent;
        }
        symbols.reverse();
        symbols
    }

    /// Returns, for each string of another trie, its number here if it has one.
    pub fn find_all(&self, other: &Self) -> Vec<Option<u32>> {
        let mut numbers = vec![Some(Self::ROOT)];
        for node in 1..other.len() {
            let (parent, symbol) = other.parts(node);
            let own_parent = numbers[parent as usize];
            numbers.push(own_parent.and_then(|parent| self.0.find(&key(parent, symbol))));
        }
        numbers
    }

    /// Adds the strings of another trie, and returns their numbers here.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        let mut numbers = vec![Self::ROOT];
        for node in 1..other.len() {
            let (parent, symbol) = other.parts(node);
            numbers.push(self.0.number(key(numbers[parent as usize], symbol)));
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a trie of random short strings.
    fn random_trie(seed: u64) -> Trie {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut trie = Trie::default();
        for _ in 0..20 {
            let string: Vec<Symbol> =
                (0..random.usize(..5)).map(|_| Symbol::of_char(random.char('a'..='c'))).collect();
            let node = trie.extend(Trie::ROOT, &string, Symbol::EPSILON);
            assert_eq!(trie.spell(node), string);
        }
        trie
    }

    #[test]
    fn strings_keep_their_spelling_in_another_trie() {
        let mut trie = random_trie(1);
        let other = random_trie(2);
        let size_before = trie.len() as u32;
        let found = trie.find_all(&other);
        for (node, number) in trie.absorb(&other).into_iter().enumerate() {
            assert_eq!(trie.spell(number), other.spell(node as u32));
            assert_eq!(found[node], (number < size_before).then_some(number));
        }
    }
}
