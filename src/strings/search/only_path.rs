//! The one path that reads an input, found without a search.
//!
//! Most rules give each input one path, but guess on the way, since they look at what follows. A
//! pass from the right end of the input removes the guessing: it finds, for each position, the states
//! from which the rest can be read. A pass from the left then only follows the transitions that lead
//! to such states. This is Schützenberger's bimachine (Roche and Schabes, "Finite-state language
//! processing").
//!
//! A set of states and a symbol determine the set before it, and what each state must do there. That
//! is worked out when an input first needs it, in time linear in the machine, and kept as a *row*.
//! After that, a symbol takes two lookups. There may be exponentially many sets, so each symbol of
//! input pays for only a little of this work, and the rows have a fixed room.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use thread_local::ThreadLocal;

use crate::base::{Groups, Numbering};
use crate::strings::{StateId, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// With more states than this, a row takes as long as hundreds of searches.
const MOST_STATES: usize = 2_000;
/// The tables of one thread have at most so many entries.
const MOST_ENTRIES: usize = 1 << 21;
/// So many entries may be worked out before any input has paid for them.
const ADVANCE: usize = 1 << 17;
/// Each symbol of input pays for so many entries, which take about as long as searching it would.
const ENTRIES_PER_SYMBOL: usize = 8;
/// The method is dropped once the inputs without just one path outnumber the others by so many.
const MOST_MISSES: usize = 16;

/// How a path can go on from a state, and read the rest of the input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    /// It cannot.
    Stuck,
    /// It can only end here.
    End,
    /// It can only take the transition with this position.
    Take(u16),
    /// It has several ways.
    Several,
}

impl Choice {
    /// Adds a way to go on.
    fn add(&mut self, way: Self) {
        *self = if *self == Self::Stuck { way } else { Self::Several };
    }
}

/// The choices of all states at some position.
#[derive(Clone, Copy)]
struct Row {
    /// Where they start in [`Memory::choices`].
    start: u32,
    /// The number of the set of states that are not stuck.
    set: u32,
}

/// The row for the end of an input, which is made first.
const LAST_ROW: Row = Row { start: 0, set: 0 };

/// What one thread has worked out.
#[derive(Default)]
struct Memory {
    /// The sets, each of which tells for each state whether it can read the rest of some input.
    sets: Numbering<Vec<bool>>,
    /// The row for reading a symbol, by the number of the set that follows it. With the set outside
    /// the key, the hashing for one position does not wait for the position after it.
    rows: FxHashMap<Symbol, Vec<Option<Row>>>,
    /// The number of choices, and of places in `rows`.
    size: usize,
    /// The choices of all rows, one row after another.
    choices: Vec<Choice>,
    /// The starts of the current input's rows, from its end to its beginning.
    starts: Vec<u32>,
    /// The number of symbols in all inputs so far.
    symbols: usize,
    /// The number of inputs that had just one path.
    hits: usize,
    /// The number of inputs that had none or several.
    misses: usize,
}

/// An index of a small machine, for inputs that have just one path.
pub struct OnlyPath {
    /// For each state, the source and the position of each transition into it that reads nothing.
    silent_into: Groups<(StateId, u16)>,
    /// Whether every weight is one.
    is_unweighted: bool,
    /// What each thread has worked out.
    memory: ThreadLocal<RefCell<Memory>>,
}

impl OnlyPath {
    /// Indexes a machine, if it is small enough.
    pub fn new<W: Weight>(machine: &Transducer<W>) -> Option<Self> {
        if machine.state_count() > MOST_STATES || machine.all_transitions().len() > u16::MAX.into()
        {
            return None;
        }
        let silent = machine.edges().filter(|(_, transition)| transition.input.is_epsilon());
        let reversed = silent.map(|(source, transition)| {
            (transition.next.index(), (source, machine.position(transition) as u16))
        });
        Some(Self {
            silent_into: Groups::collect(machine.state_count(), reversed),
            is_unweighted: machine.is_unweighted(),
            memory: ThreadLocal::new(),
        })
    }

    /// Returns the weight and the output of the path that reads an input. There is no answer unless
    /// it is the only one, and may be none even then.
    #[inline]
    pub fn find<W: Weight>(
        &self,
        machine: &Transducer<W>,
        input: &[Symbol],
    ) -> Option<(W, Vec<Symbol>)> {
        let memory = &mut *self.memory.get_or_default().borrow_mut();
        if memory.misses > memory.hits + MOST_MISSES {
            return None;
        }
        self.read_backwards(machine, input, memory)?;
        let found = memory.follow(machine, input, self.is_unweighted);
        if found.is_some() {
            memory.hits += 1;
        } else {
            memory.misses += 1;
        }
        found
    }

    /// Lists the rows of an input, unless one that is new cannot be afforded.
    #[inline]
    fn read_backwards<W: Weight>(
        &self,
        machine: &Transducer<W>,
        input: &[Symbol],
        memory: &mut Memory,
    ) -> Option<()> {
        if memory.choices.is_empty() {
            let end = |state| if machine.is_final(state) { Choice::End } else { Choice::Stuck };
            self.add_row(machine.states().map(end).collect(), memory);
        }
        memory.symbols += input.len();
        let room = MOST_ENTRIES.min(ADVANCE + ENTRIES_PER_SYMBOL * memory.symbols);

        let mut row = LAST_ROW;
        memory.starts.clear();
        memory.starts.push(row.start);
        for &symbol in input.iter().rev() {
            let set = row.set as usize;
            row = match memory.rows.get(&symbol).and_then(|rows| rows.get(set)) {
                Some(&Some(known)) => known,
                _ if memory.size > room => return None,
                _ => {
                    let choices = ways_to_read(machine, symbol, &memory.sets.keys()[set]);
                    let new = self.add_row(choices, memory);
                    memory.remember(symbol, set, new);
                    new
                }
            };
            memory.starts.push(row.start);
        }
        Some(())
    }

    /// Completes some choices with the transitions that read nothing, and keeps them as a row.
    fn add_row(&self, mut choices: Vec<Choice>, memory: &mut Memory) -> Row {
        let mut pending: Vec<usize> =
            (0..choices.len()).filter(|&state| choices[state] != Choice::Stuck).collect();
        while let Some(state) = pending.pop() {
            for &(source, position) in &self.silent_into[state] {
                let choice = &mut choices[source.index()];
                if *choice == Choice::Stuck {
                    pending.push(source.index());
                }
                choice.add(Choice::Take(position));
            }
        }
        let set = choices.iter().map(|&choice| choice != Choice::Stuck).collect();
        let row = Row { start: memory.choices.len() as u32, set: memory.sets.number(set) };
        memory.size += choices.len();
        memory.choices.append(&mut choices);
        row
    }
}

/// Returns each state's ways to read a symbol at once, and so to reach a state of the set `after`.
fn ways_to_read<W: Weight>(machine: &Transducer<W>, symbol: Symbol, after: &[bool]) -> Vec<Choice> {
    let mut choices = vec![Choice::Stuck; machine.state_count()];
    for (state, choice) in machine.states().zip(&mut choices) {
        for transition in machine.reading(state, symbol) {
            if after[transition.next.index()] {
                choice.add(Choice::Take(machine.position(transition) as u16));
            }
        }
    }
    choices
}

impl Memory {
    /// Keeps the row for a symbol that is followed by a set.
    fn remember(&mut self, symbol: Symbol, set: usize, row: Row) {
        let rows = self.rows.entry(symbol).or_default();
        if rows.len() <= set {
            self.size += set + 1 - rows.len();
            rows.resize(set + 1, None);
        }
        rows[set] = Some(row);
    }

    /// Follows the rows of the current input, as long as they leave one way to go on. A cycle that
    /// could be left would offer two, so this ends.
    #[inline]
    fn follow<W: Weight>(
        &self,
        machine: &Transducer<W>,
        input: &[Symbol],
        is_unweighted: bool,
    ) -> Option<(W, Vec<Symbol>)> {
        let choice = |state: StateId, read: usize| {
            self.choices[self.starts[input.len() - read] as usize + state.index()]
        };
        let mut starts =
            machine.initial().iter().filter(|(state, _)| choice(*state, 0) != Choice::Stuck);
        let (mut state, mut weight) = starts.next()?.clone();
        if starts.next().is_some() {
            return None;
        }

        let mut output = Vec::with_capacity(input.len() + 8);
        let mut read = 0;
        while let Choice::Take(position) = choice(state, read) {
            let transition = &machine.all_transitions()[usize::from(position)];
            if transition.output == Label::COPY {
                output.push(input[read]);
            } else if !transition.output.is_epsilon() {
                output.push(transition.output.symbol()?);
            }
            read += usize::from(!transition.input.is_epsilon());
            if !is_unweighted {
                weight = weight.times(&transition.weight);
            }
            state = transition.next;
        }
        weight = weight.times(machine.final_weight(state));
        (choice(state, read) == Choice::End && !weight.is_zero()).then_some((weight, output))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, random_machine, symbols};
    use crate::strings::{Builder, Transition};
    use crate::weight::ExactReal;

    #[test]
    fn an_input_has_an_answer_just_if_it_has_one_path() {
        let mut random = fastrand::Rng::with_seed(23);
        let mut answers = 0;
        for _ in 0..300 {
            let machine = random_machine(&mut random);
            let all = paths(&machine);
            let index = OnlyPath::new(&machine).unwrap();
            for input in ["", "a", "b", "aa", "ab", "ba", "bb", "abb", "bab", "ab"].map(symbols) {
                let own: Vec<_> = all.iter().filter(|((read, _), _)| *read == input).collect();
                let expected = match own[..] {
                    [((_, output), weight)] => Some((weight.clone(), output.clone())),
                    _ => None,
                };
                assert_eq!(index.find(&machine, &input), expected);
                answers += usize::from(expected.is_some());
            }
        }
        assert!(answers > 200, "{answers}");
    }

    #[test]
    fn a_cycle_that_reads_nothing_is_not_followed() {
        let a = Label::from(Symbol::of_char('a'));
        let machine = Transducer::<ExactReal>::loops([(a, a), (Label::EPSILON, a)]);
        assert_eq!(OnlyPath::new(&machine).unwrap().find(&machine, &symbols("aa")), None);
    }

    #[test]
    fn exponentially_many_sets_take_no_more_room_than_the_input_pays_for() {
        // The strings whose twentieth symbol is `a` have a set for each choice of twenty symbols.
        let mut builder = Builder::<ExactReal>::with_states(21);
        builder.initial.push((StateId(0), ExactReal::one()));
        builder.add_final(StateId(20), ExactReal::one());
        for state in 0..=20 {
            let input = if state == 19 { Symbol::of_char('a').into() } else { Label::ANY };
            let next = StateId(20.min(state + 1));
            builder
                .add(StateId(state), Transition::new(input, Label::COPY, ExactReal::one(), next));
        }
        let machine = builder.finish();
        let index = OnlyPath::new(&machine).unwrap();
        let mut random = fastrand::Rng::with_seed(24);
        for _ in 0..400 {
            let mut input: Vec<_> =
                (0..60).map(|_| Symbol::of_char(random.char('a'..='b'))).collect();
            input[19] = Symbol::of_char('a');
            assert!(index.find(&machine, &input).is_none_or(|(_, output)| output == input));
        }
        let memory = index.memory.get().unwrap().borrow();
        assert!((50..400).contains(&memory.hits), "{}", memory.hits);
        assert!(memory.size <= 2 * ADVANCE + ENTRIES_PER_SYMBOL * memory.symbols);
    }
}
