//! From a transducer over the bytes of UTF-8 to one over characters.
//!
//! Other tools compile text to machines whose symbols are bytes, so that `é` takes two transitions.
//! Decoding makes the bytes of each input character one transition.
//!
//! # The idea
//!
//! From a state between characters, every path is followed until it has read one whole character,
//! whose first byte says how long it is. That path becomes one *step* of the result, with the
//! product of its weights. The output need not keep pace, so a step may end in the middle of an
//! output character. A state of the result is therefore an old state together with the bytes
//! written so far of an incomplete character, and it is final only if there are none.
//!
//! Following each byte on its own would turn "copy any character" into a million steps. So
//! transitions that differ only in their byte are followed together, as a [`Group`]. A path then
//! reads a [`Pattern`], with a set of bytes at each position, and notes a copied byte by its
//! position. If it copies the whole character, or writes the same whatever it reads, it becomes one
//! transition on a class. Any other pattern is spelt out.
//!
//! A symbol that is no byte, such as a tag, stands for itself between characters. Paths that are
//! not valid UTF-8 spell no text, and are dropped.
//!
//! # Preconditions and cost
//!
//! The machine has no classes, and each byte is the character with that code point. The work is in
//! proportion to the paths of groups that read one character, and to the characters that are spelt
//! out. A budget bounds it, since an ε-cycle inside a character makes endless paths.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::utf8::{
    ByteSet, Bytes, Pattern, Written, byte, character, class_of, members, sequences, spell,
};
use super::{Builder, StateId, Transducer, Transition};
use crate::base::{Budget, Numbering, Result, deep, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A pattern with fewer sequences than this is spelt out, and not made a class.
const SMALLEST_CLASS: usize = 8;

/// A path that is part of the way through one input character.
#[derive(Clone)]
struct Partial<W> {
    /// The bytes that it may have read.
    read: Pattern,
    /// What it has written, after the incomplete character that it started with.
    written: SmallVec<[Written; 8]>,
    /// The product of its weights so far.
    weight: W,
}

/// A path of the result that reads at most one symbol.
struct Step<W> {
    /// The new state that it leaves.
    source: StateId,
    /// The label that it reads.
    input: Label,
    /// The symbols that it writes, or nothing if it copies its input.
    output: Option<Vec<Symbol>>,
    /// The weight of the path over bytes.
    weight: W,
    /// The new state that it leads to.
    next: StateId,
}

/// Transitions of one state that differ only in the byte that they read, or read and copy.
struct Group<'a, W> {
    /// One of them, which has the weight and the destination of all.
    example: &'a Transition<W>,
    /// The number of ones that their bytes start with, which for a first byte is the length of the
    /// character.
    leading_ones: u32,
    /// What they write, unless that is ε.
    written: Option<Written>,
    /// The bytes that they read. The set is empty if they read ε.
    read: ByteSet,
}

/// Builds the machine over characters, one state at a time.
struct Decoder<'a, W> {
    /// The machine over bytes.
    machine: &'a Transducer<W>,
    /// Each new state is an old one, with the bytes written so far of an incomplete character.
    states: Numbering<(StateId, Bytes)>,
    /// The steps found so far.
    steps: Vec<Step<W>>,
    /// The label for the characters of each pattern met so far, if it has any.
    classes: FxHashMap<Pattern, Option<Label>>,
    /// The work that is still allowed.
    budget: Budget,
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
            let start = decoder.state(*state, Bytes::new());
            builder.initial.push((start, weight.clone()));
        }
        while let Some((state, pending)) = decoder.states.keys().get(builder.finals.len()).cloned()
        {
            let source = builder.add_state();
            if pending.is_empty() {
                builder.finals[source.index()] = self.final_weight(state).clone();
            }
            decoder.expand(source, state, pending)?;
        }

        // Long outputs need further states, which must come after the numbered ones.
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
    /// Returns the new state for an old one and the bytes of an incomplete output character.
    fn state(&mut self, old: StateId, pending: Bytes) -> StateId {
        StateId(self.states.number((old, pending)))
    }

    /// Adds all steps of the new state `source`, which stands for `state` and `pending`.
    fn expand(&mut self, source: StateId, state: StateId, pending: Bytes) -> Result<()> {
        let written = pending.into_iter().map(Written::Byte).collect();
        let start = Partial { read: Pattern::new(), written, weight: W::one() };
        // An ASCII character, a symbol that is no byte, or ε is a step by itself.
        for transition in self.machine.transitions(state) {
            if byte(transition.input).is_none_or(|byte| byte.is_ascii()) {
                let mut path = Partial { weight: transition.weight.clone(), ..start.clone() };
                path.written.extend(Written::of(transition.output));
                self.add(source, transition.input, &[], &path, transition.next)?;
            }
        }
        self.read_on(source, state, &start)
    }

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
        let next = self.state(next, pending);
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
        let next = self.state(state, Bytes::new());
        self.steps.push(Step { source, input, output: None, weight: path.weight.clone(), next });
        Ok(())
    }
}
