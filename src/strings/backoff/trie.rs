//! The n-grams of a back-off model, without their weights.
//!
//! A model is far larger than the processor's caches, so nearly all the time goes to waiting for
//! memory. The table is therefore small, with four bytes for each slot, and many n-grams can be
//! looked up together, so that those waits overlap. What only searches need is worked out when the
//! first one asks.

use std::sync::OnceLock;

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
/// So many n-grams are looked up together.
pub const BATCH: usize = 256;

/// A word after a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gram {
    /// All its words but the last.
    pub history: GramId,
    /// Its last word.
    pub word: Symbol,
}

/// Where an n-gram stands among the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    /// The longest n-gram that it ends with, other than itself.
    pub shorter: GramId,
    /// The number of its words.
    pub length: u8,
    /// One bit for each word that follows it. Several words share a bit.
    followers: u16,
}

/// Returns a word's bit in [`Link::followers`].
#[inline]
fn bit(word: Symbol) -> u16 {
    1 << (word.number().wrapping_mul(0x9E37_79B9) >> 28)
}

/// Up to 64 words, sorted by their bits so that [`Link::may_list`] can be asked of all at once.
#[derive(Default)]
pub struct Sieve([u64; u16::BITS as usize]);

impl Sieve {
    /// Adds the word at some position.
    #[inline]
    pub fn add(&mut self, position: usize, word: Symbol) {
        self.0[bit(word).trailing_zeros() as usize] |= 1 << position;
    }

    /// Returns a bit at the position of each word that may follow a history.
    #[inline]
    pub fn after(&self, history: &Link) -> u64 {
        let mut positions = 0;
        for (at, own) in self.0.iter().enumerate() {
            positions |= own & 0_u64.wrapping_sub(u64::from(history.followers >> at & 1));
        }
        positions
    }
}

impl Link {
    /// Tells whether it is the history of another n-gram.
    #[inline]
    pub fn has_followers(&self) -> bool {
        self.followers != 0
    }

    /// Tells whether a word may follow it. Most long histories list one word, so this spares most
    /// of the lookups that would fail.
    #[inline]
    pub fn may_list(&self, word: Symbol) -> bool {
        self.followers & bit(word) != 0
    }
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

impl Marks {
    /// Returns a sentence without the marks at its ends, which many texts have already.
    pub fn stripped(self, sentence: &[Symbol]) -> &[Symbol] {
        let words = sentence.strip_prefix(&[self.begin]).unwrap_or(sentence);
        words.strip_suffix(&[self.end]).unwrap_or(words)
    }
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
    /// A table with linear probing. A slot is zero, or an n-gram's number below some bits of its hash.
    slots: Vec<u32>,
    /// The bits of a slot that hold the number.
    number_bits: u32,
    /// The table holds so many n-grams before it grows.
    capacity: usize,
    /// Its special words.
    pub marks: Marks,
    /// The cache of [`Self::links`].
    links: OnceLock<Vec<Link>>,
    /// The cache of [`Self::followers`].
    followers: OnceLock<Groups<GramId>>,
    /// The cache of [`Self::unknown_label`].
    unknown_label: OnceLock<Option<Label>>,
}

#[inline]
fn hash(Gram { history, word }: Gram) -> u64 {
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
        let mut grams = Vec::with_capacity(count + 1);
        grams.push(Gram { history: ROOT, word: Symbol::EPSILON });
        let mut trie = Self {
            grams,
            slots: Vec::new(),
            number_bits: 0,
            capacity: 0,
            marks: Marks::default(),
            links: OnceLock::new(),
            followers: OnceLock::new(),
            unknown_label: OnceLock::new(),
        };
        trie.resize(count);
        trie
    }

    /// Returns the number of n-grams, the root included.
    pub fn len(&self) -> usize {
        self.grams.len()
    }

    /// Lists all n-grams but the root.
    pub fn ids(&self) -> impl Iterator<Item = GramId> + Clone + use<> {
        (1..self.len()).map(GramId::at)
    }

    /// Lists the n-grams of one word.
    pub fn unigrams(&self) -> impl Iterator<Item = GramId> {
        self.ids().filter(|&id| self[id].history == ROOT)
    }

    /// Returns the number of words in each n-gram.
    pub fn lengths(&self) -> Vec<u8> {
        let mut lengths = vec![0_u8; self.len()];
        for id in self.ids() {
            lengths[id.index()] = lengths[self[id].history.index()].saturating_add(1);
        }
        lengths
    }

    /// Returns the first slot for a hash.
    #[inline]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    /// Returns what the slot of an n-gram holds.
    #[inline]
    fn slot_for(&self, gram: Gram, id: GramId) -> u32 {
        hash(gram) as u32 & !self.number_bits | id.0
    }

    /// Finds an n-gram, or else the free slot where it would go.
    #[inline]
    fn probe(&self, gram: Gram) -> Result<GramId, usize> {
        let hash = hash(gram);
        let mut at = self.home(hash);
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            let id = GramId(slot & self.number_bits);
            if (slot ^ hash as u32) & !self.number_bits == 0 && self[id] == gram {
                return Ok(id);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    /// Finds a word after a history.
    #[inline]
    pub fn find(&self, history: GramId, word: Symbol) -> Option<GramId> {
        self.probe(Gram { history, word }).ok()
    }

    /// Returns the number that an n-gram very likely has, if it is there. This takes no branch.
    #[inline(always)]
    fn guess(&self, gram: Gram) -> GramId {
        let hash = hash(gram);
        let mut number = 0;
        for slot in self.slots[self.home(hash)..].first_chunk().unwrap_or(&[0; 8]) {
            number |= if (slot ^ hash as u32) & !self.number_bits == 0 { *slot } else { 0 };
        }
        GramId(number & self.number_bits)
    }

    /// Finds some n-grams, all at once. `found` gets the number of each, or the root for one that is
    /// not there.
    pub fn find_all(&self, grams: &[Gram], found: &mut Vec<GramId>) {
        found.clear();
        found.extend(grams.iter().map(|&gram| self.guess(gram)));
        for (id, &gram) in found.iter_mut().zip(grams) {
            if self.grams.get(id.index()) != Some(&gram) {
                *id = self.probe(gram).unwrap_or(ROOT);
            }
        }
    }

    /// Brings the slots of some n-grams into the cache, all at once, before they are looked up.
    #[inline]
    fn warm(&self, grams: impl IntoIterator<Item = Gram>) {
        let mut seen = 0;
        for gram in grams {
            seen |= self.slots[self.home(hash(gram))];
        }
        std::hint::black_box(seen);
    }

    /// Finds a word after a history, or adds it. A new one gets the next number.
    #[inline]
    pub fn insert(&mut self, history: GramId, word: Symbol) -> GramId {
        if self.len() > self.capacity {
            self.resize(2 * self.len());
        }
        let gram = Gram { history, word };
        self.probe(gram).unwrap_or_else(|free| {
            let id = GramId::at(self.len());
            self.grams.push(gram);
            self.slots[free] = self.slot_for(gram, id);
            self.clear_caches();
            id
        })
    }

    /// Drops what was worked out from the n-grams and the marks, since those have changed.
    #[inline]
    fn clear_caches(&mut self) {
        self.links.take();
        self.followers.take();
        self.unknown_label.take();
    }

    /// Finds or adds some n-grams, all at once. `found` gets the number of each.
    pub fn insert_all(&mut self, grams: &[Gram], found: &mut Vec<GramId>) {
        found.clear();
        found.extend(grams.iter().map(|&gram| self.guess(gram)));
        for (id, &gram) in found.iter_mut().zip(grams) {
            if self.grams.get(id.index()) != Some(&gram) {
                *id = self.insert(gram.history, gram.word);
            }
        }
    }

    /// Makes a new table with room for so many n-grams, of which a third stays free.
    #[cold]
    fn resize(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.number_bits = ((capacity + 1).next_power_of_two() - 1) as u32;
        self.slots = vec![0; capacity + capacity / 2 + 1];
        for first in (1..self.len()).step_by(BATCH) {
            let batch = first..self.len().min(first + BATCH);
            self.warm(self.grams[batch.clone()].iter().copied());
            for number in batch {
                let gram = self.grams[number];
                if let Err(free) = self.probe(gram) {
                    self.slots[free] = self.slot_for(gram, GramId::at(number));
                }
            }
        }
    }

    /// Fails if it has become too large, or the job is to stop.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        limits::within(self.len(), &limits::TRANSDUCER_SIZE, "n-grams in a model")
    }

    /// Settles how the unknown word is spelt, once all single words are in. Some tools write it in
    /// capitals.
    pub fn settle(&mut self) {
        if self.find(ROOT, self.marks.unknown).is_none() {
            self.marks.unknown = Symbol::named("<UNK>");
            self.clear_caches();
        }
    }

    /// Returns the link of each n-gram.
    #[inline]
    pub fn links(&self) -> &[Link] {
        self.links.get_or_init(|| self.link())
    }

    /// Works out the links. The shorter n-gram is the word after the longest ending of the history
    /// that has it, and that history has been linked before.
    fn link(&self) -> Vec<Link> {
        let mut links = vec![Link::default(); self.len()];
        for id in self.ids() {
            let history = &mut links[self[id].history.index()];
            history.followers |= bit(self[id].word);
            links[id.index()].length = history.length + 1;
        }
        let by_length = self.ids().map(|id| (usize::from(links[id.index()].length), id));
        let by_length = Groups::collect(MOST_WORDS + 1, by_length);
        for batch in by_length.iter().skip(2).flat_map(|ids| ids.chunks(BATCH)) {
            let likely = |id: &GramId| Gram {
                history: links[self[*id].history.index()].shorter,
                ..self[*id]
            };
            self.warm(batch.iter().map(likely));
            for &id in batch {
                let Gram { mut history, word } = self[id];
                links[id.index()].shorter = loop {
                    history = links[history.index()].shorter;
                    match self.find(history, word) {
                        Some(found) => break found,
                        None if history == ROOT => break ROOT,
                        None => {}
                    }
                };
            }
        }
        links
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
        self.unigrams().map(|id| self[id].word).filter(|&word| self.knows(word))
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
