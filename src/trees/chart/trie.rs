//! The trie of the rests of rules, laid out so that a walk is one pass over an array.

use super::tables::Category;
use crate::base::Numbering;

/// The number of the root, which stands for the empty sequence.
pub const ROOT: u32 = 0;

/// A node of the trie, which stands for the categories on the way to it. Nodes are in pre-order.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    /// The last category of the sequence.
    pub category: Category,
    /// The node of the sequence without its last category.
    pub parent: u32,
    /// The length of the sequence.
    pub depth: u32,
    /// The next node that is not below this one.
    pub skip: u32,
    /// The best score with which the sequence derives nothing.
    pub empty: f32,
}

/// A trie in the making, whose nodes are numbered as they first appear.
pub struct TrieBuilder {
    /// The parent and the category of each node.
    nodes: Numbering<(u32, Category)>,
}

/// A finished trie.
pub struct Trie {
    /// The nodes, in pre-order.
    pub prefixes: Vec<Prefix>,
    /// For each number that the builder gave out, that node's place in `prefixes`.
    pub places: Vec<u32>,
}

impl TrieBuilder {
    /// Starts with the root alone.
    pub fn new() -> Self {
        let mut nodes = Numbering::default();
        nodes.number((u32::MAX, 0));
        Self { nodes }
    }

    /// Adds a sequence, and returns the number of its node.
    pub fn insert(&mut self, sequence: &[Category]) -> u32 {
        let mut node = ROOT;
        for &category in sequence {
            node = self.nodes.number((node, category));
        }
        node
    }

    /// Puts the nodes in pre-order. `empty_of` gives each category's score of deriving nothing.
    pub fn finish(self, empty_of: impl Fn(Category) -> f32) -> Trie {
        // A parent has a lower number than its children, so one pass each way is enough.
        let nodes = self.nodes.keys();
        let mut sizes = vec![1; nodes.len()];
        for (node, &(parent, _)) in nodes.iter().enumerate().skip(1).rev() {
            sizes[parent as usize] += sizes[node];
        }

        let root = Prefix { category: 0, parent: ROOT, depth: 0, skip: sizes[0], empty: 0.0 };
        let mut prefixes = vec![root; nodes.len()];
        let mut places = vec![ROOT; nodes.len()];
        let mut next_child = vec![1; nodes.len()];
        for (node, &(parent, category)) in nodes.iter().enumerate().skip(1) {
            let place = next_child[parent as usize];
            next_child[parent as usize] += sizes[node];
            next_child[node] = place + 1;
            places[node] = place;

            let parent = places[parent as usize];
            let above = prefixes[parent as usize];
            let skip = place + sizes[node];
            debug_assert!(parent < place && skip <= above.skip, "a subtree lies in its parent's");
            let empty = above.empty + empty_of(category);
            prefixes[place as usize] =
                Prefix { category, parent, depth: above.depth + 1, skip, empty };
        }
        Trie { prefixes, places }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the sequence that a node stands for.
    fn sequence_at(prefixes: &[Prefix], mut node: u32) -> Vec<Category> {
        let mut sequence = Vec::new();
        while node != ROOT {
            sequence.insert(0, prefixes[node as usize].category);
            node = prefixes[node as usize].parent;
        }
        sequence
    }

    #[test]
    fn a_node_is_followed_by_exactly_its_extensions() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut builder = TrieBuilder::new();
        let mut inserted = Vec::new();
        for _ in 0..40 {
            let sequence: Vec<Category> = (0..random.usize(..5)).map(|_| random.u32(..3)).collect();
            inserted.push((builder.insert(&sequence), sequence));
        }
        let trie = builder.finish(|category| category as f32);

        for (number, sequence) in inserted {
            let place = trie.places[number as usize];
            let prefix = trie.prefixes[place as usize];
            assert_eq!(sequence_at(&trie.prefixes, place), sequence);
            assert_eq!(prefix.depth as usize, sequence.len());
            assert_eq!(prefix.empty, sequence.iter().sum::<u32>() as f32);
            for other in 0..trie.prefixes.len() as u32 {
                let is_extension = sequence_at(&trie.prefixes, other).starts_with(&sequence);
                assert_eq!((place..prefix.skip).contains(&other), is_extension);
            }
        }
    }
}
