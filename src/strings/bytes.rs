//! From a transducer over the bytes of UTF-8 to one over characters.
//!
//! The bytes of one character become one transition. Paths that treat whole ranges of bytes alike
//! become a class, so that "copy any character" stays small. A symbol that is no byte, such as a
//! tag, stands for itself between characters. Paths that are not valid UTF-8 spell no text, and are
//! dropped.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, StateId, Transducer, Transition};
use crate::base::{Budget, Numbering, Result, deep, limits};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// A few bytes.
type Bytes = SmallVec<[u8; 8]>;

/// A set of the bytes from 0x80 on, with one bit for each.
type ByteSet = u128;

/// The bytes that a path may read at each position of one character.
type Pattern = SmallVec<[ByteSet; 4]>;

/// A pattern with fewer sequences than this is spelt out, and not made a class.
const SMALLEST_CLASS: usize = 8;

/// One thing that a path writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    /// It writes this byte.
    Byte(u8),
    /// It writes the byte that it read at this position of the character.
    Copy(usize),
    /// It writes this symbol, which is no byte.
    Whole(Symbol),
}

impl Written {
    /// Returns what an output label writes, unless it is ε.
    fn of(label: Label) -> Option<Self> {
        let symbol = label.symbol()?;
        Some(byte(label).map_or(Self::Whole(symbol), Self::Byte))
    }
}

/// A path that is part of the way through one input character.
#[derive(Clone)]
struct Partial<W> {
    /// It has read this much.
    read: Pattern,
    /// It has written this much.
    written: SmallVec<[Written; 8]>,
    /// It has this weight.
    weight: W,
}

/// A path of the result that reads at most one symbol.
struct Step<W> {
    /// It leaves this state.
    source: StateId,
    /// It reads this.
    input: Label,
    /// It writes these symbols, or else copies its input.
    output: Option<Vec<Symbol>>,
    /// It has this weight.
    weight: W,
    /// It leads to this state.
    next: StateId,
}

/// Transitions of one state that differ only in the byte that they read, or read and copy.
struct Group<'a, W> {
    /// This is one of them.
    example: &'a Transition<W>,
    /// Their bytes start with so many ones, which for a first byte is the length of the character.
    leading_ones: u32,
    /// They write this.
    written: Option<Written>,
    /// They read these bytes, or nothing if the set is empty.
    read: ByteSet,
}

/// Builds the machine over characters, one state at a time.
struct Decoder<'a, W> {
    /// This is the machine over bytes.
    machine: &'a Transducer<W>,
    /// Each new state is an old one, with the bytes written so far of an incomplete character.
    states: Numbering<(StateId, Bytes)>,
    /// These are the steps found so far.
    steps: Vec<Step<W>>,
    /// Each pattern met so far leads to the label for its characters, if it has any.
    classes: FxHashMap<Pattern, Option<Label>>,
    /// This bounds the work, which an ε-cycle inside a character would make endless.
    budget: Budget,
}

/// Returns the byte that a label stands for.
fn byte(label: Label) -> Option<u8> {
    label.symbol()?.as_char()?.try_into().ok()
}

/// Returns the bytes of a set, in increasing order.
fn members(set: ByteSet) -> impl Iterator<Item = u8> + Clone {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| 0x80 + rest.trailing_zeros() as u8)
}

/// Returns every sequence with a byte from each set.
fn sequences(sets: &[ByteSet]) -> Vec<Bytes> {
    let mut all = vec![Bytes::new()];
    for &set in sets {
        let mut longer = Vec::new();
        for start in &all {
            longer.extend(
                members(set).map(|byte| start.iter().copied().chain([byte]).collect::<Bytes>()),
            );
        }
        all = longer;
    }
    all
}

/// Returns the character that some bytes encode.
fn character(bytes: &[u8]) -> Option<char> {
    std::str::from_utf8(bytes).ok()?.chars().next()
}

/// Returns the label for the characters that match a whole pattern, if any do.
fn class_of(pattern: &[ByteSet]) -> Option<Label> {
    let (&last, earlier) = pattern.split_last()?;
    let last_bytes: Vec<u8> = members(last).collect();
    let mut ranges = Vec::new();
    for start in sequences(earlier) {
        for run in last_bytes.chunk_by(|byte, next| byte + 1 == *next) {
            let first = character(&[&start, &run[..1]].concat());
            let last = character(&[&start, &run[run.len() - 1..]].concat());
            ranges.extend(first.zip(last));
        }
    }
    Label::of_class(Class::of_chars(ranges))
}

/// Returns the symbols that some output spells, and the bytes of an incomplete character after
/// them; or nothing if the output cannot be the start of a text. `read` holds the bytes that it may
/// copy.
fn spell(written: &[Written], read: &[u8]) -> Option<(Vec<Symbol>, Bytes)> {
    let mut symbols = Vec::new();
    let mut pending = Bytes::new();
    for &item in written {
        match item {
            Written::Byte(byte) => pending.push(byte),
            Written::Copy(position) => pending.push(read[position]),
            Written::Whole(symbol) if pending.is_empty() => symbols.push(symbol),
            Written::Whole(_) => return None,
        }
        match std::str::from_utf8(&pending) {
            Ok(text) => {
                symbols.extend(text.chars().map(Symbol::of_char));
                pending.clear();
            }
            Err(error) if error.error_len().is_some() => return None,
            Err(_) => {}
        }
    }
    Some((symbols, pending))
}

impl<W: Weight> Transducer<W> {
    /// Decodes a machine in which each byte is the character with that code point.
    pub fn decode_utf8(&self) -> Result<Self> {
        let mut decoder = Decoder {
            machine: self,
            states: Numbering::default(),
            steps: Vec::new(),
            classes: FxHashMap::default(),
            budget: Budget::new(
                "transitions in reading bytes as characters",
                limits::LIST_LENGTH.times(2),
            ),
        };
        let mut builder = Builder::with_states(0);
        for (state, weight) in self.initial() {
            builder
                .initial
                .push((StateId(decoder.states.number((*state, Bytes::new()))), weight.clone()));
        }
        while let Some((state, pending)) = decoder.states.keys().get(builder.finals.len()).cloned()
        {
            let source = builder.add_state();
            if pending.is_empty() {
                builder.finals[source.index()] = self.final_weight(state).clone();
            }
            let written = pending.into_iter().map(Written::Byte).collect();
            let start = Partial { read: Pattern::new(), written, weight: W::one() };
            for transition in self.transitions(state) {
                if byte(transition.input).is_none_or(|byte| byte.is_ascii()) {
                    let mut path = Partial { weight: transition.weight.clone(), ..start.clone() };
                    path.written.extend(Written::of(transition.output));
                    decoder.add(source, transition.input, &[], &path, transition.next)?;
                }
            }
            decoder.read_on(source, state, &start)?;
        }
        for Step { source, input, output, weight, next } in decoder.steps {
            match output {
                Some(output) => builder.add_path(source, &[input], &output, weight, next),
                None => builder.add(source, Transition::new(input, Label::COPY, weight, next)),
            }
        }
        Ok(builder.finish().trim())
    }
}

impl<'a, W: Weight> Decoder<'a, W> {
    /// Adds the step for a path that has read `input`, as the bytes `read`, and has reached the old
    /// state `next`.
    fn add(
        &mut self,
        source: StateId,
        input: Label,
        read: &[u8],
        path: &Partial<W>,
        next: StateId,
    ) -> Result<()> {
        let Some((output, pending)) = spell(&path.written, read) else { return Ok(()) };
        let next = StateId(self.states.number((next, pending)));
        self.steps.push(Step {
            source,
            input,
            output: Some(output),
            weight: path.weight.clone(),
            next,
        });
        self.budget.spend(1)
    }

    /// Follows every way to complete a character of several bytes from the old state `state`.
    fn read_on(&mut self, source: StateId, state: StateId, partial: &Partial<W>) -> Result<()> {
        let first_byte = partial.read.first().and_then(|&set| members(set).next());
        if first_byte.is_some_and(|byte| byte.leading_ones() as usize == partial.read.len()) {
            return self.complete(source, state, partial);
        }
        self.budget.spend(1 + partial.written.len())?;
        for group in self.groups(state, partial.read.len()) {
            let mut longer =
                Partial { weight: partial.weight.times(&group.example.weight), ..partial.clone() };
            if group.read != 0 {
                longer.read.push(group.read);
            }
            longer.written.extend(group.written);
            deep(|| self.read_on(source, group.example.next, &longer))?;
        }
        Ok(())
    }

    /// Groups the transitions of a state that can be taken at one position of a character of
    /// several bytes.
    fn groups(&self, state: StateId, position: usize) -> Vec<Group<'a, W>> {
        let mut groups: Vec<Group<W>> = Vec::new();
        for transition in self.machine.transitions(state) {
            if transition.input.is_epsilon() && position > 0 {
                let written = Written::of(transition.output);
                groups.push(Group { example: transition, leading_ones: 0, written, read: 0 });
            }
            let Some(byte) = byte(transition.input) else { continue };
            let leading_ones = byte.leading_ones();
            let fits =
                if position == 0 { (2..=4).contains(&leading_ones) } else { leading_ones == 1 };
            if !fits {
                continue;
            }
            let read: ByteSet = 1 << (byte - 0x80);
            let written = if transition.is_identity() {
                Some(Written::Copy(position))
            } else {
                Written::of(transition.output)
            };
            // A second transition on the same byte is another path, and so starts another group.
            let is_alike = |group: &&mut Group<W>| {
                group.leading_ones == leading_ones
                    && group.written == written
                    && group.example.next == transition.next
                    && group.example.weight == transition.weight
                    && group.read & read == 0
            };
            match groups.iter_mut().find(is_alike) {
                Some(group) => group.read |= read,
                None => groups.push(Group { example: transition, leading_ones, written, read }),
            }
        }
        groups
    }

    /// Adds the steps for a path that has read a whole character, and has reached the old state
    /// `state`.
    fn complete(&mut self, source: StateId, state: StateId, path: &Partial<W>) -> Result<()> {
        let is_constant = !path.written.iter().any(|item| matches!(item, Written::Copy(_)));
        let is_copy = path.written.iter().copied().eq((0..path.read.len()).map(Written::Copy));
        let count: usize = path.read.iter().map(|set| set.count_ones() as usize).product();
        if !(is_copy || is_constant) || count < SMALLEST_CLASS {
            for bytes in sequences(&path.read) {
                if let Some(character) = character(&bytes) {
                    self.add(source, Symbol::of_char(character).into(), &bytes, path, state)?;
                }
            }
            return Ok(());
        }
        let class = self.classes.entry(path.read.clone()).or_insert_with(|| class_of(&path.read));
        let Some(input) = *class else { return Ok(()) };
        if is_constant {
            return self.add(source, input, &[], path, state);
        }
        let next = StateId(self.states.number((state, Bytes::new())));
        self.steps.push(Step { source, input, output: None, weight: path.weight.clone(), next });
        Ok(())
    }
}
