//! Checks that a machine and its input agree on whether symbols are characters or words.

use rustc_hash::{FxHashMap, FxHashSet};

use super::search::Search;
use super::{StateId, Transducer};
use crate::base::{Failure, Result};
use crate::symbol::{Symbol, Tokens, spell};
use crate::weight::Weight;

/// Refuses a machine that reads words. If characters were chosen, it need only read some of those
/// as well.
pub fn check_reads_characters<W: Weight>(
    stages: &[Search<W>],
    chosen: Option<Tokens>,
) -> Result<()> {
    // A later stage may read the words that an earlier one writes.
    let mut written = FxHashSet::default();
    let mut word = None;
    let mut reads_characters = false;
    for stage in stages {
        let transitions = stage.machine().all_transitions();
        for symbol in transitions.iter().filter_map(|transition| transition.input.symbol()) {
            reads_characters |= !symbol.is_word();
            if symbol.is_word() && word.is_none() && !written.contains(&symbol) {
                word = Some(symbol);
            }
        }
        if stages.len() > 1 {
            written.extend(transitions.iter().filter_map(|transition| transition.output.symbol()));
        }
    }
    match word {
        Some(word) if chosen.is_none() || !reads_characters => {
            Err(Failure::ReadsWords(word.to_string()))
        }
        _ => Ok(()),
    }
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
    pub fn new<W: Weight>(stages: &[Search<W>]) -> Self {
        let mut entries = FxHashMap::<Symbol, Vec<_>>::default();
        let mut named = FxHashSet::default();
        for (at, stage) in stages.iter().enumerate() {
            let machine = stage.machine();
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
    pub fn check<W: Weight>(&self, stages: &[Search<W>], input: &[Symbol]) -> Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        for word in input.iter().filter(|word| word.is_word() && !self.named.contains(word)) {
            let characters = Tokens::Chars.cut_as_written(&word.name());
            for &(at, state) in self.entries.get(&characters[0]).into_iter().flatten() {
                if spells(stages[at].machine(), state, &characters[1..]) {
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
