//! Reading OpenFst's binary files.

use super::{ArcType, HAS_INPUT_TABLE, HAS_OUTPUT_TABLE, MAGIC, NONE, TABLE_MAGIC, TOOL};
use crate::base::{Error, Groups};
use crate::format::binary::{self, Reader, number};
use crate::format::labels::Numerals;
use crate::format::symbol_table::SymbolTable;
use crate::format::{LoadOptions, check_machine_size};
use crate::machine::{Machine, Typed};
use crate::strings::{StateId, Transducer, Transition};
use crate::symbol::Label;
use crate::weight::{Cost, Weight};

/// This flag of the header says that the arrays of a `const` file start at multiples of 16 bytes.
const IS_ALIGNED: u32 = 4;

/// Labels below this number are looked up only once. It covers code points and the words of any
/// vocabulary.
const CACHED_LABELS: u64 = 1 << 22;

/// Makes the error for a file that OpenFst cannot have written.
fn damaged(what: &str) -> Error {
    binary::damaged(TOOL, what)
}

/// Reads a symbol table.
fn table(reader: &mut Reader) -> Result<SymbolTable, Error> {
    reader.expect(TABLE_MAGIC, "a symbol table")?;
    let mut table = SymbolTable::new(reader.text()?);
    let _next_free_number = reader.number(8)?;
    for _ in 0..reader.number(8)? {
        let name = reader.text()?;
        table.add(name.into(), reader.number(8)?);
    }
    Ok(table)
}

/// How a file lays out its states.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// Each state is followed by its arcs.
    Vector,
    /// An array of states is followed by one of arcs, both as they lie in memory.
    Const,
}

/// What a file says after its types and before its states.
struct Header {
    /// The states are laid out in this way.
    layout: Layout,
    /// This tells whether the arrays of a `const` file are aligned.
    is_aligned: bool,
    /// This is the start state, or [`NONE`].
    start: u64,
    /// This is the number of states, or [`NONE`] in a file that was written to a pipe.
    state_count: u64,
    /// This is the number of arcs, which only a `const` file gives.
    arc_count: u64,
    /// This table names the input labels.
    input_table: Option<SymbolTable>,
    /// This table names the output labels.
    output_table: Option<SymbolTable>,
}

impl Header {
    /// Reads the header from its version on.
    fn read(reader: &mut Reader, layout: Layout) -> Result<Self, Error> {
        let version = reader.number(4)?;
        let flags = reader.number(4)? as u32;
        let _properties = reader.number(8)?;
        Ok(Self {
            layout,
            is_aligned: version == 1 || flags & IS_ALIGNED != 0,
            start: reader.number(8)?,
            state_count: reader.number(8)?,
            arc_count: reader.number(8)?,
            input_table: if flags & HAS_INPUT_TABLE != 0 { Some(table(reader)?) } else { None },
            output_table: if flags & HAS_OUTPUT_TABLE != 0 { Some(table(reader)?) } else { None },
        })
    }

    /// Returns the size of an arc: two labels, a weight, a state and, in memory, padding.
    fn arc_size(&self, weight_size: usize) -> usize {
        let packed = 12 + weight_size;
        if self.layout == Layout::Const { packed.next_multiple_of(weight_size) } else { packed }
    }
}

/// The bytes of one state.
struct State<'a> {
    /// These hold its final weight.
    final_weight: &'a [u8],
    /// These hold its arcs.
    arcs: &'a [u8],
}

/// Finds the states of a `vector` file.
fn vector_states<'a>(
    reader: &mut Reader<'a>,
    header: &Header,
    weight_size: usize,
) -> Result<Vec<State<'a>>, Error> {
    let mut states = Vec::new();
    while (states.len() as u64) < header.state_count
        && !(header.state_count == NONE && reader.rest.is_empty())
    {
        let final_weight = reader.take(1, weight_size)?;
        let count = reader.number(8)?;
        states
            .push(State { final_weight, arcs: reader.take(count, header.arc_size(weight_size))? });
    }
    Ok(states)
}

/// Finds the states of a `const` file.
fn const_states<'a>(
    reader: &mut Reader<'a>,
    header: &Header,
    weight_size: usize,
) -> Result<Vec<State<'a>>, Error> {
    let arc_size = header.arc_size(weight_size);
    let state_size = weight_size + 16;
    let mut array = |count, size| {
        if header.is_aligned {
            reader.align()?;
        }
        reader.take(count, size)
    };
    let records = array(header.state_count, state_size)?;
    let all_arcs = array(header.arc_count, arc_size)?;
    let mut unread = header.arc_count;
    let mut states = Vec::new();
    for record in records.chunks_exact(state_size) {
        let (final_weight, counts) = record.split_at(weight_size);
        let first = number(&counts[..4]) as usize;
        let count = number(&counts[4..8]);
        unread = unread.checked_sub(count).ok_or_else(|| damaged("its states share arcs"))?;
        let arcs = all_arcs.get(first * arc_size..(first + count as usize) * arc_size);
        states
            .push(State { final_weight, arcs: arcs.ok_or_else(|| damaged("an arc is missing"))? });
    }
    Ok(states)
}

/// The labels of one side.
struct Labels<'a> {
    /// This table names them.
    table: Option<&'a SymbolTable>,
    /// This says what their numbers stand for.
    numerals: Numerals,
    /// These are the labels met so far, by number.
    known: Vec<Option<Label>>,
    /// Only numbers below this are remembered, so a small lattice over many words fills no large table.
    bound: u64,
}

impl Labels<'_> {
    /// Returns the label with this number.
    #[inline]
    fn get(&mut self, number: u64) -> Result<Label, Error> {
        if let Some(&Some(label)) = self.known.get(number as usize) {
            return Ok(label);
        }
        if number > i32::MAX as u64 {
            return Err(Error::format(format!(
                "the label {} is negative, and so is no symbol",
                number as i32
            )));
        }
        let label = Label::from(self.numerals.symbol(number, self.table)?);
        if number < self.bound {
            self.known.resize(self.known.len().max(number as usize + 1), None);
            self.known[number as usize] = Some(label);
        }
        Ok(label)
    }
}

/// Reads a file that holds only a symbol table.
pub fn read_table(bytes: &[u8]) -> Result<SymbolTable, Error> {
    table(&mut Reader::new(bytes, TOOL))
}

/// Reads a machine, whose semiring is that of the file's arcs.
pub fn read(bytes: &[u8], options: &LoadOptions) -> Result<Machine, Error> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::format("this is not an OpenFst file: it lacks the magic number")
            .with_hint("if it is AT&T text, write load(path, format = \"att\")"));
    }
    let stored = Stored::find(&mut Reader::new(bytes, TOOL))?;
    stored.machine(options.numerals.unwrap_or(Numerals::Numbers), None, options)
}

/// An arc as its file has it.
pub struct StoredArc {
    /// It reads the label with this number.
    pub input: u32,
    /// It writes the label with this number.
    pub output: u32,
    /// This is its weight.
    pub cost: f64,
    /// It leads to this state.
    pub next: u32,
}

/// The parts of one machine, which may be one of several in its file.
pub struct Stored<'a> {
    /// This is the type of its arcs.
    arc_type: ArcType,
    /// This is what comes before its states.
    header: Header,
    /// These are the bytes of its states.
    states: Vec<State<'a>>,
}

impl<'a> Stored<'a> {
    /// Finds the parts of the next machine, and moves past it.
    pub fn find(reader: &mut Reader<'a>) -> Result<Self, Error> {
        reader.expect(MAGIC, "a machine")?;
        let layout = match reader.text()? {
            "vector" => Layout::Vector,
            "const" => Layout::Const,
            other => {
                return Err(Error::format(format!("OpenFst's type `{other}` is not supported"))
                    .with_hint("convert it with fstconvert --fst_type=vector"));
            }
        };
        let name = reader.text()?;
        let Some(arc_type) = ArcType::ALL.into_iter().find(|own| own.name() == name) else {
            return Err(Error::format(format!("OpenFst's arc type `{name}` is not supported"))
                .with_hint("the types are standard, log and log64"));
        };
        let header = Header::read(reader, layout)?;
        let states = match layout {
            Layout::Vector => vector_states(reader, &header, arc_type.weight_size())?,
            Layout::Const => const_states(reader, &header, arc_type.weight_size())?,
        };
        Ok(Self { arc_type, header, states })
    }

    /// Tells whether its weights are those of `tropical`, and not of `log`.
    pub fn is_tropical(&self) -> bool {
        self.arc_type == ArcType::Standard
    }

    /// Returns the table that names its input labels.
    pub fn input_table(&self) -> Option<&SymbolTable> {
        self.header.input_table.as_ref()
    }

    /// Returns the table that names its output labels.
    pub fn output_table(&self) -> Option<&SymbolTable> {
        self.header.output_table.as_ref()
    }

    /// Returns its start state, if it has one.
    pub fn start(&self) -> Option<u32> {
        let start = self.header.start;
        (start != NONE).then(|| u32::try_from(start).unwrap_or(u32::MAX))
    }

    /// Returns the number of its arcs.
    pub fn arc_count(&self) -> usize {
        let bytes: usize = self.states.iter().map(|state| state.arcs.len()).sum();
        bytes / self.header.arc_size(self.arc_type.weight_size())
    }

    /// Lists the final cost and the arcs of each state.
    pub fn states(&self) -> impl Iterator<Item = (f64, impl Iterator<Item = StoredArc>)> {
        let size = self.arc_type.weight_size();
        self.states.iter().map(move |state| {
            let arcs = state.arcs.chunks_exact(self.header.arc_size(size));
            let arcs = arcs.map(move |arc| StoredArc {
                input: number(&arc[..4]) as u32,
                output: number(&arc[4..8]) as u32,
                cost: cost(&arc[8..], size),
                next: number(&arc[8 + size..][..4]) as u32,
            });
            (cost(state.final_weight, size), arcs)
        })
    }

    /// Returns the machine. The `fallback` names the labels of a side that has no other table.
    pub fn machine(
        &self,
        numerals: Numerals,
        fallback: Option<&SymbolTable>,
        options: &LoadOptions,
    ) -> Result<Machine, Error> {
        match self.arc_type {
            ArcType::Standard => build::<true, 4>(self, numerals, fallback, options),
            ArcType::Log => build::<false, 4>(self, numerals, fallback, options),
            ArcType::Log64 => build::<false, 8>(self, numerals, fallback, options),
        }
    }
}

/// Reads a cost of `size` bytes.
#[inline]
fn cost(bytes: &[u8], size: usize) -> f64 {
    if size == 4 {
        f32::from_bits(number(&bytes[..4]) as u32).into()
    } else {
        f64::from_bits(number(&bytes[..8]))
    }
}

/// Reads a weight of `SIZE` bytes.
#[inline]
fn weight<const MIN: bool, const SIZE: usize>(bytes: &[u8]) -> Result<Cost<MIN>, Error> {
    Cost::new(cost(bytes, SIZE)).ok_or_else(|| damaged("a weight is not a cost"))
}

/// Does the work of [`Stored::machine`]. Weights have `SIZE` bytes, and are tropical if `MIN`.
fn build<const MIN: bool, const SIZE: usize>(
    stored: &Stored,
    numerals: Numerals,
    fallback: Option<&SymbolTable>,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    let Stored { header, states, .. } = stored;
    let arc_size = header.arc_size(SIZE);
    let arc_count = stored.arc_count();
    check_machine_size(states.len() + arc_count)?;

    let mut input_table = options.tables.input.as_deref().or(header.input_table.as_ref());
    let mut output_table = options.tables.output.as_deref().or(header.output_table.as_ref());
    // `fstcompile --acceptor` keeps one table, which names both sides.
    let copies = |state: &State| state.arcs.chunks_exact(arc_size).all(|arc| arc[..4] == arc[4..8]);
    if input_table.is_some() != output_table.is_some() && states.iter().all(copies) {
        input_table = input_table.or(output_table);
        output_table = input_table;
    }
    let bound = CACHED_LABELS.min(2 * arc_count as u64);
    let mut inputs = Labels { table: input_table.or(fallback), numerals, known: Vec::new(), bound };
    let mut outputs =
        Labels { table: output_table.or(fallback), numerals, known: Vec::new(), bound };

    let state_count = states.len();
    let state = |number: u64| {
        if number < state_count as u64 {
            Ok(StateId(number as u32))
        } else {
            Err(damaged("it names a state that it lacks"))
        }
    };
    let mut finals = Vec::with_capacity(state_count);
    let mut transitions = Groups::with_capacity(arc_count);
    let mut leaving = Vec::new();
    for State { final_weight, arcs } in states {
        finals.push(weight::<MIN, SIZE>(final_weight)?);
        for arc in arcs.chunks_exact(arc_size) {
            let input = inputs.get(number(&arc[..4]))?;
            let output = outputs.get(number(&arc[4..8]))?;
            let cost = weight::<MIN, SIZE>(&arc[8..])?;
            let next = state(number(&arc[8 + SIZE..][..4]))?;
            if !cost.is_zero() {
                leaving.push(Transition::new(input, output, cost, next));
            }
        }
        transitions.push(leaving.drain(..));
    }
    let mut initial = Vec::new();
    if header.start != NONE {
        initial.push((state(header.start)?, Cost::one()));
    }
    let machine = numerals.finish(Transducer::new(initial, finals, transitions))?;
    Ok(Machine::new(Typed::String(machine.into()), None))
}
