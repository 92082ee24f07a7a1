//! Checks that a machine and its input agree on whether symbols are characters or words.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stage::Stage;
use super::{Flagged, StateId, Transducer};
use crate::base::{Failure, Numbering, Result};
use crate::symbol::{LongSymbols, Symbol, Tokens, spell};
use crate::weight::Weight;

/// What a cascade expects of its input, apart from the symbols that it puts there itself.
#[derive(Default)]
struct Expected {
    /// The words that it reads, each once.
    words: Numbering<Symbol>,
    /// The number of transitions that read those words.
    word_transitions: usize,
    /// The number of transitions that read a character.
    character_transitions: usize,
}

impl Expected {
    fn of<W: Weight>(parts: &[Flagged<W>]) -> Self {
        let mut expected = Self::default();
        // A later part may read the words that an earlier one writes.
        let mut written = FxHashSet::default();
        for part in parts {
            let mut introduced = FxHashSet::default();
            for transition in part.plain_transitions() {
                if transition.input != transition.output {
                    introduced.extend(transition.output.symbol().filter(|symbol| symbol.is_word()));
                }
            }
            for transition in part.plain_transitions() {
                let Some(symbol) = transition.input.symbol() else { continue };
                // A rule copies every symbol that it names, even one that it only writes.
                let is_own =
                    || transition.input == transition.output && introduced.contains(&symbol);
                if !symbol.is_word() {
                    expected.character_transitions += 1;
                } else if !written.contains(&symbol) && !is_own() {
                    expected.words.number(symbol);
                    expected.word_transitions += 1;
                }
            }
            written.extend(introduced);
        }
        expected
    }
}

/// Finds the longer symbols, such as tags, that a cascade expects among the characters of a line. A
/// machine that is meant for words is refused.
///
/// Unless characters were `chosen`, the machine must read characters on a third of its transitions,
/// and must not pass unknown symbols on: it then rejects a line that was cut wrongly, where a rule
/// would silently fail to match.
pub fn long_symbols<W: Weight>(
    parts: &[Flagged<W>],
    chosen: Option<Tokens>,
) -> Result<LongSymbols> {
    let expected = Expected::of(parts);
    let words = expected.words.keys();
    let Some(first) = words.first() else { return Ok(LongSymbols::default()) };
    let reads_characters = match chosen {
        Some(_) => expected.character_transitions > 0,
        None => {
            expected.character_transitions >= expected.word_transitions.div_ceil(2)
                && !parts[0].machine().has_classes()
        }
    };
    if !reads_characters {
        return Err(Failure::ReadsWords(first.to_string()));
    }
    Ok(LongSymbols::new(words.iter().copied()))
}

/// Finds the words of a line that a rule such as `"cat" -> "dog"` spells out, and so would silently
/// pass over.
///
/// Inside such a pattern the machine is in states that are not final, and that pass no other symbol
/// on.
pub struct SpeltWords {
    /// For each character, the stages and the states inside a pattern that it leads to.
    entries: FxHashMap<Symbol, Vec<(usize, StateId)>>,
    /// The words that some stage reads whole.
    named: FxHashSet<Symbol>,
}

impl SpeltWords {
    /// Finds where the patterns of each stage begin.
    pub fn new<W: Weight>(stages: &[Stage<W>]) -> Self {
        let mut entries = FxHashMap::<Symbol, Vec<_>>::default();
        let mut named = FxHashSet::default();
        for (at, stage) in stages.iter().enumerate() {
            let Some(machine) = stage.machine() else { continue };
            let read =
                machine.all_transitions().iter().filter_map(|transition| transition.input.symbol());
            named.extend(read.filter(|symbol| symbol.is_word()));

            let outside = machine.states().filter(|&state| !is_inside_pattern(machine, state));
            for start in machine.reached_silently(outside) {
                for transition in machine.transitions(StateId::at(start)) {
                    if let Some(symbol) = transition.input.symbol()
                        && !symbol.is_word()
                        && is_inside_pattern(machine, transition.next)
                    {
                        entries.entry(symbol).or_default().push((at, transition.next));
                    }
                }
            }
        }
        for states in entries.values_mut() {
            states.sort_unstable();
            states.dedup();
        }
        Self { entries, named }
    }

    /// Fails if some pattern spells a word of the input.
    pub fn check<W: Weight>(&self, stages: &[Stage<W>], input: &[Symbol]) -> Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        for word in input.iter().filter(|word| word.is_word() && !self.named.contains(word)) {
            // Digits and marks are often words of their own, as in `'1 2'` or `'. . .'`.
            if !word.name().contains(char::is_alphabetic) {
                continue;
            }
            let characters = Tokens::Chars.cut_as_written(&word.name());
            for &(at, state) in self.entries.get(&characters[0]).into_iter().flatten() {
                if stages[at].machine().is_some_and(|own| spells(own, state, &characters[1..])) {
                    return Err(Failure::ReadsCharacters(spell(&characters, false)));
                }
            }
        }
        Ok(())
    }
}

/// Whether a state is not final, and goes on only with symbols that it names.
fn is_inside_pattern<W: Weight>(machine: &Transducer<W>, state: StateId) -> bool {
    // Classes sort last.
    !machine.is_final(state)
        && machine.transitions(state).last().is_some_and(|last| !last.input.is_class())
}

/// Whether a pattern goes on from a state with these characters.
fn spells<W: Weight>(machine: &Transducer<W>, state: StateId, characters: &[Symbol]) -> bool {
    let mut states = vec![state];
    for &character in characters {
        let inside = states.into_iter().filter(|&state| is_inside_pattern(machine, state));
        states = inside
            .flat_map(|state| machine.reading(state, character))
            .map(|transition| transition.next)
            .collect();
        states.sort_unstable();
        states.dedup();
    }
    !states.is_empty()
}
