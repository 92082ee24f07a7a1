//! The categories that one sentence has room for.

use super::sentence::Word;
use super::tables::{Category, Tables};

/// The place, and the first pair, of a word that is not in the sentence.
pub const ABSENT: u32 = u32::MAX;

/// The numbers of the categories that may occur, and of their pairs with a head.
pub struct Places {
    /// The nonterminals, then the words that occur. So a nonterminal's place is its own number.
    pub present: Vec<Category>,
    /// For each category, its place in `present`.
    pub of: Vec<u32>,
    /// For each category, the number of its first pair with a head.
    pub first_pairs: Vec<u32>,
    /// The number of pairs whose corner is present.
    pub pair_count: usize,
}

impl Places {
    /// Numbers the nonterminals and some words.
    pub fn new(tables: &Tables, words: &[Word]) -> Self {
        let absent = vec![ABSENT; tables.category_count()];
        let mut places =
            Self { present: Vec::new(), of: absent.clone(), first_pairs: absent, pair_count: 0 };
        let nonterminals = 0..tables.nonterminal_count as Category;
        for category in nonterminals.chain(words.iter().map(|word| word.category)) {
            if places.of[category as usize] == ABSENT {
                places.of[category as usize] = places.present.len() as u32;
                places.first_pairs[category as usize] = places.pair_count as u32;
                places.present.push(category);
                places.pair_count += tables.heads[category as usize].len();
            }
        }
        places
    }

    /// Tells whether a chart has room if each of its matrices has so many vectors. A larger one is so
    /// sparse that general deduction does better.
    pub fn fit(&self, vectors: usize) -> bool {
        const MOST_VECTORS: usize = 12 << 20;
        // The rows of a pair stop at their start, so they fill half a matrix.
        (self.present.len() + self.pair_count / 2).saturating_mul(vectors) <= MOST_VECTORS
    }
}
