//! The names of features, as people see them.
//!
//! A name is what the transducer wrote. Two things are shown more briefly, and neither can be
//! mistaken for data: the library's marks for a pattern with gaps, which are reserved symbols, and
//! a place, if the transducer's states show that it always begins by counting as `positional` does.

use rustc_hash::FxHashSet;

use super::Reader;
use crate::symbol::{Label, Symbol, spell};
use crate::weight::Weight;

/// What the library writes for one position of a pattern.
#[derive(Clone, Copy)]
pub enum Mark {
    /// The symbol that follows is kept.
    Kept,
    /// The position is left out.
    Gap,
}

impl Mark {
    /// Returns the mark's symbol. Its name holds spaces, so no data has it.
    pub fn symbol(self) -> Symbol {
        Symbol::named(match self {
            Self::Kept => "⟨ = ⟩",
            Self::Gap => "⟨ _ ⟩",
        })
    }

    /// Replaces the marks by `=` and `_`, which keeps different patterns apart in a string of
    /// characters.
    pub fn make_plain(name: &mut [Symbol]) {
        let kept = Self::Kept.symbol();
        let gap = Self::Gap.symbol();
        for symbol in name {
            if *symbol == kept {
                *symbol = Symbol::of_char('=');
            } else if *symbol == gap {
                *symbol = Symbol::of_char('_');
            }
        }
    }
}

/// Spells the features of one transducer.
pub struct Names {
    /// Whether every feature begins with a `#` for each symbol that was skipped, and a `|`.
    has_places: bool,
    /// The symbol of [`Mark::Kept`].
    kept: Symbol,
    /// The symbol of [`Mark::Gap`].
    gap: Symbol,
}

impl Names {
    /// Makes the speller for what a reader writes.
    pub fn new<W: Weight>(reader: &Reader<W>) -> Self {
        Self {
            has_places: counts_places(reader),
            kept: Mark::Kept.symbol(),
            gap: Mark::Gap.symbol(),
        }
    }

    /// Gives a name such as `A.C at 3`.
    pub fn legible(&self, mut feature: &[Symbol]) -> String {
        let mut place = String::new();
        if self.has_places {
            let skipped =
                feature.iter().take_while(|&&symbol| symbol == Symbol::of_char('#')).count();
            feature = &feature[skipped + 1..];
            place = format!(" at {}", skipped + 1);
        }
        let mut shown = Vec::new();
        for &symbol in feature {
            if symbol == self.gap {
                shown.push(Symbol::of_char('.'));
            } else if symbol != self.kept {
                shown.push(symbol);
            }
        }
        spell(&shown, false) + &place
    }
}

/// Tells whether every path writes `#` for any symbol until it writes `|`, and some path does write
/// `#`.
fn counts_places<W: Weight>(reader: &Reader<W>) -> bool {
    let step = Symbol::of_char('#');
    let bar = Symbol::of_char('|');
    let mut pending: Vec<_> = reader.initial.iter().map(|(state, _)| *state).collect();
    let mut seen = FxHashSet::default();
    let mut has_step = false;
    while let Some(state) = pending.pop() {
        if !seen.insert(state) {
            continue;
        }
        if reader.endings[state.index()].iter().any(|(output, _)| output.first() != Some(&bar)) {
            return false;
        }
        for own in reader.all_moves(state) {
            if own.input == Label::ANY && own.output[..] == [step] {
                has_step = true;
                pending.push(own.next);
            } else if own.output.first() != Some(&bar) {
                return false;
            }
        }
    }
    has_step
}
