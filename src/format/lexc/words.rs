//! From the two sides of a plain entry to pairs of symbols.

use rustc_hash::FxHashMap;

use super::scanner::Written;
use crate::format::xerox::{EPSILONS, is_flag};
use crate::symbol::Symbol;

/// What one transition of an entry reads and writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pair {
    /// It reads this, which may be ε.
    pub upper: Symbol,
    /// It writes this, which may be ε.
    pub lower: Symbol,
}

/// The symbols of several characters that a file has declared.
pub struct Multichars {
    /// This is a trie of their names. A node and a character lead to a node, and the root is 0.
    children: FxHashMap<(usize, char), usize>,
    /// Each node that ends a name has its symbol here.
    symbols: Vec<Option<Symbol>>,
}

impl Multichars {
    /// Starts with the names of ε.
    pub fn new() -> Self {
        let mut multichars = Self { children: FxHashMap::default(), symbols: vec![None] };
        for name in EPSILONS {
            multichars.declare(name);
        }
        multichars
    }

    /// Makes a name one symbol.
    pub fn declare(&mut self, name: &str) {
        // A declared digit 0 still needs its escape.
        if name.chars().count() < 2 {
            return;
        }
        let mut node = 0;
        for character in name.chars() {
            node = *self.children.entry((node, character)).or_insert_with(|| {
                self.symbols.push(None);
                self.symbols.len() - 1
            });
        }
        let symbol = if EPSILONS.contains(&name) { Symbol::EPSILON } else { Symbol::named(name) };
        self.symbols[node] = Some(symbol);
    }

    /// Cuts one side into symbols by longest match. A bare `0` is ε, and keeps its place.
    fn cut(&self, mut side: &[Written]) -> Vec<Symbol> {
        let mut symbols = Vec::with_capacity(side.len());
        while let Some(first) = side.first() {
            let mut symbol =
                if first.is_bare('0') { Symbol::EPSILON } else { Symbol::of_char(first.character) };
            let mut length = 1;
            let mut node = 0;
            for (at, written) in side.iter().enumerate() {
                let Some(&child) = self.children.get(&(node, written.character)) else { break };
                node = child;
                if let Some(longer) = self.symbols[node] {
                    symbol = longer;
                    length = at + 1;
                }
            }
            symbols.push(symbol);
            side = &side[length..];
        }
        symbols
    }

    /// Pairs the symbols of two sides from the left. If both have the same flags, each is paired
    /// with itself, so that it stays one step of the path.
    pub fn pairs(&self, upper: &[Written], lower: &[Written]) -> Vec<Pair> {
        let upper = self.cut(upper);
        let lower = self.cut(lower);
        let is_a_flag = |symbol: &Symbol| symbol.is_word() && is_flag(&symbol.name());
        let flags: Vec<Symbol> = upper.iter().copied().filter(is_a_flag).collect();
        let mut pairs = Vec::with_capacity(upper.len().max(lower.len()));
        if !lower.iter().copied().filter(is_a_flag).eq(flags.iter().copied()) {
            add_in_step(&mut pairs, &upper, &lower);
            return pairs;
        }
        let stretches = upper.split(is_a_flag).zip(lower.split(is_a_flag));
        for (at, (upper, lower)) in stretches.enumerate() {
            add_in_step(&mut pairs, upper, lower);
            pairs.extend(flags.get(at).map(|&flag| Pair { upper: flag, lower: flag }));
        }
        pairs
    }
}

/// Pairs two strings from the left, with ε after the shorter one.
fn add_in_step(pairs: &mut Vec<Pair>, upper: &[Symbol], lower: &[Symbol]) {
    for at in 0..upper.len().max(lower.len()) {
        let symbol = |side: &[Symbol]| side.get(at).copied().unwrap_or(Symbol::EPSILON);
        let pair = Pair { upper: symbol(upper), lower: symbol(lower) };
        if pair.upper != Symbol::EPSILON || pair.lower != Symbol::EPSILON {
            pairs.push(pair);
        }
    }
}
