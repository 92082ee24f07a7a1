//! From a transducer over the bytes of UTF-8 to one over characters.
//!
//! The bytes of one character become one transition. Paths that treat whole ranges of bytes alike become a class, so
//! that "copy any character" stays small. Paths that are not valid UTF-8 are dropped.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, StateId, Transducer, Transition};
use crate::base::{Budget, Numbering, Result, deep, limits};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

type Bytes = SmallVec<[u8; 8]>;
/// Bytes from 0x80 on.
type ByteSet = u128;

/// Part of the way through one input character.
#[derive(Clone)]
struct Partial<W> {
    read: SmallVec<[ByteSet; 4]>,
    /// A byte, or the position of one that was read and is copied.
    written: SmallVec<[std::result::Result<u8, usize>; 8]>,
    weight: W,
}

/// The source's number, the input, the output, the weight and the destination's number.
type Step<W> = (u32, Label, Option<Vec<Symbol>>, W, u32);

struct Decoder<'a, W> {
    machine: &'a Transducer<W>,
    /// A state of the machine, and the bytes written so far of an incomplete character.
    states: Numbering<(StateId, Bytes)>,
    paths: Vec<Step<W>>,
    classes: FxHashMap<SmallVec<[ByteSet; 4]>, Option<Label>>,
    budget: Budget,
}

fn byte(label: Label) -> Option<u8> {
    label.symbol()?.as_char()?.try_into().ok()
}

fn members(set: ByteSet) -> impl Iterator<Item = u8> + Clone {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| 0x80 + rest.trailing_zeros() as u8)
}

/// Every sequence with a byte from each set.
fn sequences(sets: &[ByteSet]) -> Vec<Bytes> {
    let extend = |all: Vec<Bytes>, &set| {
        all.iter()
            .flat_map(|bytes| members(set).map(move |byte| bytes.iter().copied().chain([byte]).collect()))
            .collect()
    };
    sets.iter().fold(vec![Bytes::new()], extend)
}

fn character(bytes: &[u8]) -> Option<char> {
    std::str::from_utf8(bytes).ok()?.chars().next()
}

impl<W: Weight> Transducer<W> {
    /// Each label is the character whose code point is the byte.
    pub fn decode_utf8(&self) -> Result<Self> {
        let budget = Budget::new("transitions in reading bytes as characters", limits::LIST_LENGTH.times(2));
        let mut decoder = Decoder {
            machine: self,
            states: Numbering::default(),
            paths: Vec::new(),
            classes: FxHashMap::default(),
            budget,
        };
        let initial = self
            .initial()
            .iter()
            .map(|(state, weight)| (StateId(decoder.states.number((*state, Bytes::new()))), weight.clone()))
            .collect();
        let mut finals = Vec::new();
        while let Some((state, pending)) = decoder.states.keys().get(finals.len()).cloned() {
            let (source, start) = (
                finals.len() as u32,
                Partial { read: SmallVec::new(), written: pending.iter().copied().map(Ok).collect(), weight: W::one() },
            );
            finals.push(if pending.is_empty() { self.final_weight(state).clone() } else { W::zero() });
            for t in self.transitions(state).iter().filter(|t| byte(t.input).is_none_or(|byte| byte.is_ascii())) {
                decoder.add(
                    source,
                    t.input,
                    &pending.iter().copied().chain(byte(t.output)).collect::<Bytes>(),
                    &t.weight,
                    t.next,
                )?;
            }
            decoder.read_on(source, state, &start)?;
        }
        let mut builder = Builder::with_states(0);
        (builder.initial, builder.finals) = (initial, finals);
        for (source, input, output, weight, next) in decoder.paths {
            match output {
                Some(output) => builder.add_path(StateId(source), &[input], &output, weight, StateId(next)),
                None => builder.add(StateId(source), Transition::new(input, Label::COPY, weight, StateId(next))),
            }
        }
        Ok(builder.finish().trim())
    }
}

impl<W: Weight> Decoder<'_, W> {
    fn add(&mut self, source: u32, input: Label, written: &[u8], weight: &W, next: StateId) -> Result<()> {
        let whole = match std::str::from_utf8(written) {
            Err(error) if error.error_len().is_some() => return Ok(()),
            other => other.map_or_else(|error| error.valid_up_to(), str::len),
        };
        let output = String::from_utf8_lossy(&written[..whole]).chars().map(Symbol::of_char).collect();
        self.paths.push((
            source,
            input,
            Some(output),
            weight.clone(),
            self.states.number((next, written[whole..].into())),
        ));
        self.budget.spend(1)
    }

    fn read_on(&mut self, source: u32, state: StateId, partial: &Partial<W>) -> Result<()> {
        let wanted = partial
            .read
            .first()
            .and_then(|&lead| members(lead).next())
            .map_or(usize::MAX, |lead| lead.leading_ones() as usize);
        if partial.read.len() == wanted {
            return self.complete(source, state, partial);
        }
        self.budget.spend(1 + partial.written.len())?;
        // Transitions that differ only in the byte that they read, or read and copy, go together.
        let mut groups: Vec<(_, &Transition<W>, ByteSet)> = Vec::new();
        for t in self.machine.transitions(state) {
            let (length, set) = byte(t.input).map_or((1, 0), |byte| {
                (byte.leading_ones(), 1_u128.checked_shl(u32::from(byte).wrapping_sub(0x80)).unwrap_or(0))
            });
            if if partial.read.is_empty() { !(2..=4).contains(&length) } else { length != 1 } {
                continue;
            }
            let written =
                if set != 0 && t.is_identity() { Some(Err(partial.read.len())) } else { byte(t.output).map(Ok) };
            let key = (length, written, t.next, &t.weight);
            match groups.iter_mut().find(|(other, _, all)| *other == key && set != 0 && *all != 0 && all & set == 0) {
                Some((.., all)) => *all |= set,
                None => groups.push((key, t, set)),
            }
        }
        for ((_, written, ..), t, set) in groups {
            let mut longer = Partial { weight: partial.weight.times(&t.weight), ..partial.clone() };
            longer.read.extend((set != 0).then_some(set));
            longer.written.extend(written);
            deep(|| self.read_on(source, t.next, &longer))?;
        }
        Ok(())
    }

    fn complete(&mut self, source: u32, state: StateId, Partial { read, written, weight }: &Partial<W>) -> Result<()> {
        let constant: Option<Bytes> = written.iter().map(|byte| byte.ok()).collect();
        let copies = written.iter().copied().eq((0..read.len()).map(Err));
        if !(copies || constant.is_some()) || read.iter().map(|set| set.count_ones() as usize).product::<usize>() < 8 {
            for (bytes, character) in sequences(read).iter().filter_map(|bytes| Some((bytes, character(bytes)?))) {
                let output: Bytes = written.iter().map(|byte| byte.unwrap_or_else(|at| bytes[at])).collect();
                self.add(source, Symbol::of_char(character).into(), &output, weight, state)?;
            }
            return Ok(());
        }
        let class = *self.classes.entry(read.clone()).or_insert_with(|| {
            let last: Vec<u8> = members(read[read.len() - 1]).collect();
            let runs: Vec<&[u8]> = last.chunk_by(|a, b| a + 1 == *b).collect();
            let range = |start: &Bytes, run: &[u8]| {
                character(&[start, &run[..1]].concat()).zip(character(&[start, &run[run.len() - 1..]].concat()))
            };
            Label::of_class(Class::of_chars(
                sequences(&read[..read.len() - 1])
                    .iter()
                    .flat_map(|start| runs.iter().filter_map(|run| range(start, run))),
            ))
        });
        match (class, constant) {
            (Some(class), Some(output)) => self.add(source, class, &output, weight, state)?,
            (Some(class), None) => {
                self.paths.push((source, class, None, weight.clone(), self.states.number((state, Bytes::new()))))
            }
            (None, _) => {}
        }
        Ok(())
    }
}
