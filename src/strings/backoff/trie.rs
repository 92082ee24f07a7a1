//! The n-grams of a back-off model, without their weights.

use std::sync::OnceLock;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::base::{Groups, Result, id, limits};
use crate::symbol::{Class, Label, Symbol};

id! {
    /// An n-gram. Each has a higher number than its history.
    GramId
}

/// The n-gram of no words.
pub const ROOT: GramId = GramId(0);
/// No n-gram has more words.
pub const MOST_WORDS: usize = 100;
/// A header that promises more n-grams than this gets no more room in advance.
const MOST_RESERVED: usize = 1 << 24;

/// A word after a history.
#[derive(Clone, Copy, Debug)]
pub struct Gram {
    /// All its words but the last.
    pub history: GramId,
    /// Its last word.
    pub word: Symbol,
    /// The longest n-gram that it ends with, other than itself.
    pub shorter: GramId,
    /// The number of its words.
    pub length: u8,
    /// Whether it is the history of another.
    pub has_followers: bool,
}

/// The words that mean something to every model.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    /// This stands before each sentence.
    pub begin: Symbol,
    /// This stands after each sentence.
    pub end: Symbol,
    /// This stands for each word that the model lacks.
    pub unknown: Symbol,
}

impl Default for Marks {
    fn default() -> Self {
        let [begin, end, unknown] = ["<s>", "</s>", "<unk>"].map(Symbol::named);
        Self { begin, end, unknown }
    }
}

/// A set of n-grams that holds the history of each, with a hash table from a history and a word to
/// their n-gram.
#[derive(Debug)]
pub struct Trie {
    grams: Vec<Gram>,
    index: HashTable<GramId>,
    /// Its special words.
    pub marks: Marks,
    /// The cache of [`Self::followers`].
    followers: OnceLock<Groups<GramId>>,
    /// The cache of [`Self::unknown_label`].
    unknown_label: OnceLock<Option<Label>>,
}

#[inline]
fn hash(history: GramId, word: Symbol) -> u64 {
    let key = u64::from(history.0) << 32 | u64::from(word.number());
    let product = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
    (product >> 64) as u64 ^ product as u64
}

impl std::ops::Index<GramId> for Trie {
    type Output = Gram;

    #[inline]
    fn index(&self, id: GramId) -> &Gram {
        &self.grams[id.index()]
    }
}

impl Trie {
    /// Starts with only the root, and room for about so many more.
    pub fn with_capacity(count: usize) -> Self {
        let count = count.min(MOST_RESERVED);
        let mut grams = Vec::with_capacity(count + 1);
        grams.push(Gram {
            history: ROOT,
            word: Symbol::EPSILON,
            shorter: ROOT,
            length: 0,
            has_followers: false,
        });
        Self {
            grams,
            index: HashTable::with_capacity(count),
            marks: Marks::default(),
            followers: OnceLock::new(),
            unknown_label: OnceLock::new(),
        }
    }

    /// Returns the number of n-grams, the root included.
    pub fn len(&self) -> usize {
        self.grams.len()
    }

    /// Lists all n-grams but the root.
    pub fn ids(&self) -> impl Iterator<Item = GramId> + Clone + use<> {
        (1..self.len()).map(GramId::at)
    }

    /// Lists the n-grams of one length.
    pub fn of_length(&self, length: usize) -> impl Iterator<Item = GramId> {
        self.ids().filter(move |&id| usize::from(self[id].length) == length)
    }

    /// Finds a word after a history.
    #[inline]
    pub fn find(&self, history: GramId, word: Symbol) -> Option<GramId> {
        let is_it = |&id: &GramId| self[id].history == history && self[id].word == word;
        self.index.find(hash(history, word), is_it).copied()
    }

    /// Finds a word after a history, or adds it with the given shorter n-gram. A new one gets the
    /// next number.
    #[inline]
    pub fn insert(&mut self, history: GramId, word: Symbol, shorter: GramId) -> GramId {
        debug_assert!(usize::from(self[history].length) < MOST_WORDS);
        if self.index.len() == self.index.capacity() {
            self.grow();
        }
        let grams = &mut self.grams;
        let is_it =
            |id: &GramId| grams[id.index()].history == history && grams[id.index()].word == word;
        let rehash = |id: &GramId| hash(grams[id.index()].history, grams[id.index()].word);
        match self.index.entry(hash(history, word), is_it, rehash) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => {
                let id = *place.insert(GramId::at(grams.len())).get();
                let before = &mut grams[history.index()];
                before.has_followers = true;
                let length = before.length + 1;
                grams.push(Gram { history, word, shorter, length, has_followers: false });
                id
            }
        }
    }

    /// Doubles the table. This reads the n-grams in order, where the table's own growth would jump
    /// among them.
    #[cold]
    fn grow(&mut self) {
        let mut index = HashTable::with_capacity(2 * self.len());
        let rehash = |&id: &GramId| hash(self[id].history, self[id].word);
        for id in self.ids() {
            index.insert_unique(rehash(&id), id, rehash);
        }
        self.index = index;
    }

    /// Fails if it has become too large, or the job is to stop.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        limits::within(self.len(), &limits::TRANSDUCER_SIZE, "n-grams in a model")
    }

    /// Finds the shorter n-gram of each, once all are there. That is its word after the longest
    /// ending of its history that has it.
    pub fn link(&mut self) {
        let longest = self.grams.iter().map(|gram| gram.length).max().unwrap_or(0);
        for length in 2..=longest {
            for id in self.ids() {
                let Gram { mut history, word, length: own, .. } = self[id];
                if own != length {
                    continue;
                }
                self.grams[id.index()].shorter = loop {
                    history = self[history].shorter;
                    match self.find(history, word) {
                        Some(found) => break found,
                        None if history == ROOT => break ROOT,
                        None => {}
                    }
                };
            }
        }
        if self.find(ROOT, self.marks.unknown).is_none() {
            self.marks.unknown = Symbol::named("<UNK>");
        }
    }

    /// Tells whether a sentence may hold a word as itself.
    #[inline]
    fn knows(&self, word: Symbol) -> bool {
        word != self.marks.begin && word != self.marks.end && self.find(ROOT, word).is_some()
    }

    /// Returns the model's own word for a symbol of a sentence.
    #[inline]
    pub fn word_for(&self, symbol: Symbol) -> Symbol {
        if self.knows(symbol) { symbol } else { self.marks.unknown }
    }

    /// Lists the words that a sentence may hold as themselves.
    pub fn vocabulary(&self) -> impl Iterator<Item = Symbol> {
        self.of_length(1).map(|id| self[id].word).filter(|&word| self.knows(word))
    }

    /// Returns the label for all symbols that are read as the unknown word, if the model has that.
    pub fn unknown_label(&self) -> Option<Label> {
        *self.unknown_label.get_or_init(|| {
            self.find(ROOT, self.marks.unknown)?;
            let known = self.vocabulary().filter(|&word| word != self.marks.unknown);
            Label::of_class(Class::any().difference(&Class::of_symbols(known)))
        })
    }

    /// Lists the n-grams that go on from a history with a word of the vocabulary, in the order of
    /// those words.
    pub fn followers(&self, history: GramId) -> &[GramId] {
        let all = self.followers.get_or_init(|| {
            let readable: Vec<GramId> =
                self.ids().filter(|&id| self.knows(self[id].word)).collect();
            let pairs = readable.iter().map(|&id| (self[id].history.index(), id));
            let mut all = Groups::collect(self.len(), pairs);
            for history in 0..self.len() {
                all[history].sort_unstable_by_key(|&id| self[id].word);
            }
            all
        });
        &all[history.index()]
    }
}
