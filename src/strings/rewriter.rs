//! A string machine prepared for finding the best outputs of many lines.
//!
//! A line goes through the stages of the cascade one at a time. As long as a stage has only one
//! path for it, Viterbi's search hands one string to the next. From the first stage that has
//! several, all their paths are composed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{Outcome, Scratch, Search};
use super::{Side, StateId, StringMachine, Transducer, cascade};
use crate::base::{Failure, Result, post_order};
use crate::symbol::{Symbol, Tokens, spell};
use crate::weight::Weight;

/// A string machine, and how lines are cut into symbols for it.
pub struct Rewriter<W> {
    machine: StringMachine<W>,
    tokens: Tokens,
    stages: Vec<Search<W>>,
    /// Where lines are cut into words, this finds those that the machine expects as characters.
    spelt_words: Option<SpeltWords>,
}

/// Why a line has no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// No path reads the symbol that follows these, or none ends where the line does.
    Stuck {
        /// The symbols that some path reads.
        read: Vec<Symbol>,
        /// The next symbol, unless the line ends there.
        next: Option<Symbol>,
    },
    /// The first machine of a cascade reads the line, but a later one rejects all its outputs.
    Later,
}

/// Outputs with their weights, best first, or the reason that there are none.
pub type Outputs<W> = Result<Vec<(W, Vec<Symbol>)>, Rejection>;

impl<W: Weight> Rewriter<W> {
    /// Prepares a machine. Without `tokens` lines are cut into characters, which is refused if it
    /// reads words.
    pub fn new(machine: &StringMachine<W>, tokens: Option<Tokens>) -> Result<Self> {
        let stages: Vec<Search<W>> =
            cascade::stages(machine)?.into_iter().map(Search::new).collect();
        if tokens != Some(Tokens::Words) {
            check_reads_characters(&stages, tokens.is_some())?;
        }
        let spelt_words = (tokens == Some(Tokens::Words)).then(|| SpeltWords::new(&stages));
        Ok(Self {
            machine: machine.clone(),
            tokens: tokens.unwrap_or_default(),
            stages,
            spelt_words,
        })
    }

    /// Makes the memory that one thread reuses from line to line.
    pub fn scratch(&self) -> Scratch<'_, W> {
        Scratch::new(
            self.stages.iter().map(|stage| stage.machine().state_count()).max().unwrap_or(0),
        )
    }

    /// Finds up to `count` outputs of a line: those of the best paths or, if `distinct`, the best
    /// different ones.
    pub fn outputs<'a>(
        &'a self,
        line: &str,
        count: usize,
        distinct: bool,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        if line.is_ascii() {
            return self.of_symbols(&self.tokens.cut_as_written(line), count, distinct, scratch);
        }
        let respelt = self.machine.spelling(Side::Input).cut(line, self.tokens);
        let outputs = self.of_symbols(&respelt, count, distinct, scratch)?;
        if outputs.is_err() {
            // A machine may spell a letter one way in one word, and another way in the next.
            for input in [self.tokens.cut_as_written(line), self.tokens.cut(line)] {
                if input != respelt
                    && let found @ Ok(_) = self.of_symbols(&input, count, distinct, scratch)?
                {
                    return Ok(found);
                }
            }
        }
        Ok(outputs)
    }

    fn of_symbols<'a>(
        &'a self,
        input: &[Symbol],
        count: usize,
        distinct: bool,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let outputs = self.search(input, count, distinct, scratch)?;
        if let (Ok(_), Some(spelt_words)) = (&outputs, &self.spelt_words) {
            spelt_words.check(&self.stages, input)?;
        }
        Ok(outputs)
    }

    fn search<'a>(
        &'a self,
        input: &[Symbol],
        count: usize,
        distinct: bool,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let mut so_far = W::one();
        let mut string: Option<Vec<Symbol>> = None;
        for (at, stage) in self.stages.iter().enumerate() {
            let current = string.as_deref().unwrap_or(input);
            let needs_only_best = count == 1 && at + 1 == self.stages.len();
            match stage.best(current, scratch) {
                Outcome::Stuck(read) if at == 0 => {
                    return Ok(Err(Rejection::Stuck {
                        read: input[..read].to_vec(),
                        next: input.get(read).copied(),
                    }));
                }
                Outcome::Stuck(_) => return Ok(Err(Rejection::Later)),
                Outcome::Found { weight, output, is_only } if is_only || needs_only_best => {
                    so_far = so_far.times(&weight);
                    string = Some(output);
                }
                _ => {
                    return composed_outputs(&self.stages[at..], current, &so_far, count, distinct);
                }
            }
        }
        so_far.check_range()?;
        Ok(Ok(vec![(so_far, string.unwrap_or_default())]))
    }
}

/// Builds all paths of a string through some stages, and picks the best. `so_far` is the weight of
/// the string.
fn composed_outputs<W: Weight>(
    stages: &[Search<W>],
    string: &[Symbol],
    so_far: &W,
    count: usize,
    distinct: bool,
) -> Result<Outputs<W>> {
    let mut all = Transducer::string(string);
    for stage in stages {
        all = all.compose(stage.machine())?;
    }
    let paths = if distinct { all.best_outputs(count)? } else { all.best_paths(count)? };
    if paths.is_empty() {
        return Ok(Err(Rejection::Later));
    }
    Ok(Ok(paths.iter().map(|path| (so_far.times(&path.weight), path.side(Side::Output))).collect()))
}

/// Refuses a machine that reads words. If characters were chosen, it need only read some of those
/// as well.
fn check_reads_characters<W: Weight>(stages: &[Search<W>], is_chosen: bool) -> Result<()> {
    // A later stage may read the words that an earlier one writes.
    let mut written = FxHashSet::default();
    let mut word = None;
    let mut reads_characters = false;
    for stage in stages {
        let transitions = stage.machine().all_transitions();
        for symbol in transitions.iter().filter_map(|t| t.input.symbol()) {
            reads_characters |= !symbol.is_word();
            if symbol.is_word() && word.is_none() && !written.contains(&symbol) {
                word = Some(symbol);
            }
        }
        if stages.len() > 1 {
            written.extend(transitions.iter().filter_map(|t| t.output.symbol()));
        }
    }
    match word {
        Some(word) if !is_chosen || !reads_characters => Err(Failure::ReadsWords(word.to_string())),
        _ => Ok(()),
    }
}

/// Finds the words of a line that a rule such as `"cat" -> "dog"` spells out, and so would silently
/// pass over.
///
/// Inside such a pattern the machine is in states that are not final, and that pass no other symbol
/// on.
struct SpeltWords {
    /// For each character, the stages and the states inside a pattern that it leads to.
    entries: FxHashMap<Symbol, Vec<(usize, StateId)>>,
    /// The words that some stage reads whole.
    named: FxHashSet<Symbol>,
}

impl SpeltWords {
    fn new<W: Weight>(stages: &[Search<W>]) -> Self {
        let mut entries = FxHashMap::<Symbol, Vec<_>>::default();
        let mut named = FxHashSet::default();
        for (at, stage) in stages.iter().enumerate() {
            let machine = stage.machine();
            named.extend(
                machine
                    .all_transitions()
                    .iter()
                    .filter_map(|t| t.input.symbol())
                    .filter(|own| own.is_word()),
            );
            let outside = machine
                .states()
                .filter(|&state| !is_inside_pattern(machine, state))
                .map(StateId::index);
            let silent =
                |state| machine.reading_nothing(StateId::at(state)).iter().map(|t| t.next.index());
            let (starts, _) = post_order(machine.state_count(), outside, silent);
            for transition in
                starts.into_iter().flat_map(|state| machine.transitions(StateId::at(state)))
            {
                if let Some(character) =
                    transition.input.symbol().filter(|symbol| !symbol.is_word())
                    && is_inside_pattern(machine, transition.next)
                {
                    entries.entry(character).or_default().push((at, transition.next));
                }
            }
        }
        for states in entries.values_mut() {
            states.sort_unstable();
            states.dedup();
        }
        Self { entries, named }
    }

    fn check<W: Weight>(&self, stages: &[Search<W>], input: &[Symbol]) -> Result<()> {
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

fn is_inside_pattern<W: Weight>(machine: &Transducer<W>, state: StateId) -> bool {
    // Classes sort last.
    !machine.is_final(state)
        && machine.transitions(state).last().is_some_and(|t| !t.input.is_class())
}

/// Whether a pattern goes on from a state with these characters.
fn spells<W: Weight>(machine: &Transducer<W>, state: StateId, characters: &[Symbol]) -> bool {
    let mut states = vec![state];
    for &character in characters {
        let inside = states.into_iter().filter(|&state| is_inside_pattern(machine, state));
        states =
            inside.flat_map(|state| machine.reading(state, character)).map(|t| t.next).collect();
        states.sort_unstable();
        states.dedup();
    }
    !states.is_empty()
}
