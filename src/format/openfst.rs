//! OpenFst's binary files: the `vector` and `const` types, with `standard`, `log` or `log64` arcs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Fault;
use crate::base::Groups;
use crate::machine::{Machine, Typed};
use crate::strings::{Side, StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::{Cost, Weight};

pub const MAGIC: &[u8; 4] = &2_125_659_606_u32.to_le_bytes();
const SYMBOL_TABLE_MAGIC: u32 = 2_125_658_996;
const HAS_TABLES: [u32; 2] = [1, 2];
const IS_ALIGNED: u32 = 4;
/// The properties "expanded" and "mutable". All others are left unknown.
const VECTOR_PROPERTIES: u64 = 3;
/// What symbol tables call the characters that their text form cannot hold.
const SPELT_OUT: [(char, &str); 3] = [(' ', "<space>"), ('\t', "<tab>"), ('\n', "<newline>")];

/// What the numbers on transitions mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numerals {
    /// What the symbol tables say or, without those, themselves.
    #[default]
    Names,
    Bytes,
    CodePoints,
}

impl Numerals {
    pub fn symbol(self, number: u64) -> Result<Symbol, Fault> {
        let character =
            u32::try_from(number).ok().and_then(char::from_u32).filter(|_| self != Self::Bytes || number < 256);
        match self {
            _ if number == 0 => Ok(Symbol::EPSILON),
            Self::Names => Ok(Symbol::named(itoa::Buffer::new().format(number))),
            _ => character.map(Symbol::of_char).ok_or_else(|| {
                Fault::new(format!(
                    "the label {number} is not a {}",
                    if self == Self::Bytes { "byte" } else { "code point" }
                ))
            }),
        }
    }

    pub fn finish<W: Weight>(self, machine: Transducer<W>) -> Result<Transducer<W>, Fault> {
        Ok(if self == Self::Bytes { machine.trim().decode_utf8()? } else { machine.trim() })
    }
}

pub fn named_symbol(name: &str) -> Symbol {
    SPELT_OUT
        .iter()
        .find(|(_, spelt)| *spelt == name)
        .map_or_else(|| Symbol::named(&crate::symbol::composed(name)), |&(character, _)| Symbol::of_char(character))
}

/// The inverse of [`named_symbol`].
pub fn symbol_name(symbol: Symbol) -> String {
    let spelt = SPELT_OUT.iter().find(|(character, _)| symbol.as_char() == Some(*character));
    spelt.map_or_else(|| symbol.to_string(), |(_, name)| (*name).into())
}

struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
}

fn damaged(what: &str) -> Fault {
    Fault::new(format!("this OpenFst file is truncated or damaged: {what}"))
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: u64, size: usize) -> Result<&'a [u8], Fault> {
        usize::try_from(count)
            .ok()
            .and_then(|count| self.rest.split_off(..count.checked_mul(size)?))
            .ok_or_else(|| damaged("it ends too soon"))
    }

    fn number(&mut self, size: usize) -> Result<u64, Fault> {
        self.take(1, size).map(number)
    }

    fn text(&mut self) -> Result<&'a str, Fault> {
        let length = self.number(4)?;
        std::str::from_utf8(self.take(length, 1)?).map_err(|_| damaged("a name is not UTF-8"))
    }

    fn align(&mut self) -> Result<(), Fault> {
        let position = self.length - self.rest.len();
        self.take((position.next_multiple_of(16) - position) as u64, 1).map(drop)
    }

    fn symbol_table(&mut self) -> Result<FxHashMap<u64, Symbol>, Fault> {
        if self.number(4)? != u64::from(SYMBOL_TABLE_MAGIC) {
            return Err(damaged("a symbol table is missing"));
        }
        let (_name, _next_key, count) = (self.text()?, self.number(8)?, self.number(8)?);
        (0..count).map(|_| self.text().and_then(|name| Ok((self.number(8)?, named_symbol(name))))).collect()
    }
}

#[inline]
fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The labels of one side, each looked up once.
struct Labels {
    table: Option<FxHashMap<u64, Symbol>>,
    numerals: Numerals,
    known: Vec<Option<Label>>,
}

impl Labels {
    #[inline]
    fn get(&mut self, number: u64) -> Result<Label, Fault> {
        if let Some(&Some(label)) = self.known.get(number as usize) {
            return Ok(label);
        }
        let label =
            Label::from(match self.table.as_ref().filter(|_| number != 0 && self.numerals == Numerals::Names) {
                Some(table) => *table
                    .get(&number)
                    .ok_or_else(|| damaged(&format!("the label {number} is not in its symbol table")))?,
                None => self.numerals.symbol(number)?,
            });
        if number < 1 << 22 {
            self.known.resize(self.known.len().max(number as usize + 1), None);
            self.known[number as usize] = Some(label);
        }
        Ok(label)
    }
}

pub fn read(bytes: &[u8], numerals: Numerals) -> Result<Machine, Fault> {
    let mut reader = Reader {
        rest: bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| Fault::new("this is not an OpenFst file: it lacks the magic number"))?,
        length: bytes.len(),
    };
    let (is_const, arc_type) = match (reader.text()?, reader.text()?) {
        (kind @ ("vector" | "const"), arc_type) => (kind == "const", arc_type),
        (other, _) => {
            return Err(Fault::new(format!("OpenFst's type `{other}` is not supported"))
                .hint("convert it with fstconvert --fst_type=vector"));
        }
    };
    match arc_type {
        "standard" => Ok(Machine::new(Typed::String(read_body::<true, 4>(reader, is_const, numerals)?.into()), None)),
        "log" => Ok(Machine::new(Typed::String(read_body::<false, 4>(reader, is_const, numerals)?.into()), None)),
        "log64" => Ok(Machine::new(Typed::String(read_body::<false, 8>(reader, is_const, numerals)?.into()), None)),
        other => Err(Fault::new(format!("OpenFst's arc type `{other}` is not supported"))
            .hint("the types are standard, log and log64")),
    }
}

/// Weights have `SIZE` bytes.
fn read_body<const MIN: bool, const SIZE: usize>(
    mut reader: Reader,
    is_const: bool,
    numerals: Numerals,
) -> Result<Transducer<Cost<MIN>>, Fault> {
    let [version, flags, _properties, start, state_count, arc_count] =
        [4, 4, 8, 8, 8, 8].map(|size| reader.number(size));
    let (version, flags, start, state_count, arc_count) = (version?, flags? as u32, start?, state_count?, arc_count?);
    let [inputs, outputs] = HAS_TABLES.map(|flag| (flags & flag != 0).then(|| reader.symbol_table()).transpose());
    let [mut inputs, mut outputs] = [inputs?, outputs?].map(|table| Labels { table, numerals, known: Vec::new() });
    let weight = |bytes: &[u8]| {
        let cost = if SIZE == 4 {
            f32::from_bits(number(&bytes[..4]) as u32).into()
        } else {
            f64::from_bits(number(&bytes[..8]))
        };
        Cost::new(cost).ok_or_else(|| damaged("a weight is not a cost"))
    };
    // A `const` file holds structures as they lie in memory, padding included.
    let (arc_size, aligned) =
        (if is_const && SIZE == 8 { 24 } else { 12 + SIZE }, is_const && (version == 1 || flags & IS_ALIGNED != 0));
    let mut section =
        |count, size| if aligned { reader.align() } else { Ok(()) }.and_then(|()| reader.take(count, size));
    let (states, arcs) =
        if is_const { (section(state_count, SIZE + 16)?, section(arc_count, arc_size)?) } else { (&[][..], &[][..]) };
    let (mut states, mut unread) = (states.chunks_exact(SIZE + 16), arc_count);
    let (mut finals, mut transitions, mut own) =
        (Vec::new(), Groups::with_capacity(reader.length / arc_size), Vec::new());
    // A file written to a pipe does not know its number of states.
    while (finals.len() as u64) < state_count && !(state_count == u64::MAX && reader.rest.is_empty()) {
        let (last, arcs) = match states.next() {
            Some(state) => {
                let (first, count) = (number(&state[SIZE..][..4]) as usize, number(&state[SIZE + 4..][..4]));
                unread = unread.checked_sub(count).ok_or_else(|| damaged("its states share arcs"))?;
                (
                    state,
                    arcs.get(first * arc_size..(first + count as usize) * arc_size)
                        .ok_or_else(|| damaged("an arc is missing"))?,
                )
            }
            None => (reader.take(1, SIZE)?, reader.number(8).and_then(|count| reader.take(count, arc_size))?),
        };
        finals.push(weight(last)?);
        for arc in arcs.chunks_exact(arc_size) {
            let (input, output, next) =
                (inputs.get(number(&arc[..4]))?, outputs.get(number(&arc[4..8]))?, number(&arc[8 + SIZE..][..4]));
            own.extend(
                Some(Transition::new(input, output, weight(&arc[8..])?, StateId(next as u32)))
                    .filter(|t| !t.weight.is_zero()),
            );
        }
        transitions.push(own.drain(..));
    }
    if transitions.items().iter().any(|t| t.next.index() >= finals.len())
        || (start != u64::MAX && start >= finals.len() as u64)
    {
        return Err(damaged("it names a state that it lacks"));
    }
    numerals.finish(Transducer::new(
        Vec::from_iter((start != u64::MAX).then(|| (StateId(start as u32), Cost::one()))),
        finals,
        transitions,
    ))
}

/// The number that a symbol is, if it is a positive numeral.
pub fn numeral(symbol: Symbol) -> Option<u32> {
    let name = symbol.name();
    name.parse().ok().filter(|&number| number <= i32::MAX as u32 && !name.starts_with(['0', '+']))
}

/// A `vector` file of a machine with one plain start and no classes. Symbols that are all numerals are their own labels.
/// Otherwise there are symbol tables, in which a character is its code point. Probabilities become costs.
pub fn write<W: Weight>(machine: &Transducer<W>) -> Result<Vec<u8>, Fault> {
    let mut numbers: Vec<u32> = Vec::new();
    for symbol in machine.labels().filter_map(Label::symbol) {
        numbers.resize(numbers.len().max(symbol.number() as usize + 1), 0);
        numbers[symbol.number() as usize] = 1;
    }
    let symbols: Vec<Symbol> =
        (0..).zip(&numbers).filter(|(_, used)| **used == 1).map(|(at, _)| Symbol::numbered(at)).collect();
    let (has_tables, mut table) =
        (!symbols.iter().all(|&symbol| numeral(symbol).is_some()), BTreeMap::from([(0, "<eps>".to_owned())]));
    for &symbol in &symbols {
        let code_point = symbol.as_char().map(u32::from).filter(|&number| number != 0);
        let fresh = || table.last_key_value().map_or(0, |(&last, _)| last).max(char::MAX.into()) + 1;
        numbers[symbol.number() as usize] =
            if has_tables { code_point.unwrap_or_else(fresh) } else { numeral(symbol).unwrap_or(0) };
        table.extend(has_tables.then(|| (numbers[symbol.number() as usize], symbol_name(symbol))));
    }
    let cost = |weight: &W| 0.0 - weight.score();
    if machine
        .weights()
        .any(|weight| weight.is_negative() || (W::SEMIRING.is_selective() && (cost(weight) as f32).is_infinite()))
    {
        return Err(Fault::new("OpenFst's arc types cannot hold a negative probability, or a cost beyond 10³⁸")
            .hint("save it as .wfm"));
    }
    let is_wide =
        !W::SEMIRING.is_selective() && machine.weights().any(|weight| f64::from(cost(weight) as f32) != cost(weight));
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let arc_type = if W::SEMIRING.is_selective() {
        "standard"
    } else if is_wide {
        "log64"
    } else {
        "log"
    };
    let mut bytes = Vec::with_capacity(
        1024 + 64 * table.len()
            + (12 + 4 * usize::from(is_wide)) * machine.size()
            + 4 * machine.all_transitions().len(),
    );
    bytes.extend(
        [
            &MAGIC[..],
            &text("vector"),
            &text(arc_type),
            &2_u32.to_le_bytes(),
            &(3 * u32::from(has_tables)).to_le_bytes(),
        ]
        .concat(),
    );
    let start = machine.initial().first().map_or(u64::MAX, |(state, _)| state.0.into());
    bytes.extend([VECTOR_PROPERTIES, start, machine.state_count() as u64, 0].into_iter().flat_map(u64::to_le_bytes));
    for _ in Side::BOTH.iter().filter(|_| has_tables) {
        let sizes = [table.last_key_value().map_or(0, |(&last, _)| u64::from(last)) + 1, table.len() as u64];
        bytes.extend(
            [&SYMBOL_TABLE_MAGIC.to_le_bytes()[..], &text("symbols"), sizes.map(u64::to_le_bytes).as_flattened()]
                .concat(),
        );
        table
            .iter()
            .for_each(|(&number, name)| bytes.extend([text(name), u64::from(number).to_le_bytes().into()].concat()));
    }
    let push_weight = |bytes: &mut Vec<u8>, weight: &W| {
        if is_wide {
            bytes.extend(cost(weight).to_le_bytes())
        } else {
            bytes.extend((cost(weight) as f32).to_le_bytes())
        }
    };
    let (label, mut sorted) =
        (|label: Label| label.symbol().map_or(0, |symbol| numbers[symbol.number() as usize]), Vec::new());
    for state in machine.states() {
        push_weight(&mut bytes, machine.final_weight(state));
        bytes.extend((machine.transitions(state).len() as u64).to_le_bytes());
        sorted.extend(machine.transitions(state).iter().map(|t| (label(t.input), t)));
        sorted.sort_by_key(|&(input, _)| input);
        for (input, t) in sorted.drain(..) {
            bytes.extend((u64::from(input) | u64::from(label(t.output)) << 32).to_le_bytes());
            push_weight(&mut bytes, &t.weight);
            bytes.extend(t.next.0.to_le_bytes());
        }
    }
    Ok(bytes)
}
