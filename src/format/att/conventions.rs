//! Whose conventions a file of AT&T text follows.
//!
//! The user's options come first, and then what only one tool writes. Most files mean the same to
//! every tool, so the tool may stay unknown. It is an error only at a place where the tools would
//! read the file differently.

use rustc_hash::FxHashSet;

use super::lines::Line;
use super::{
    HFST_EPSILONS, K2_END, LTTOOLBOX_EPSILON, OPENFST_EPSILONS, Tool, is_flag, is_hfst_label,
    is_numeral,
};
use crate::base::Error;
use crate::format::LoadOptions;
use crate::format::labels::Numerals;
use crate::format::symbol_table::SymbolTable;
use crate::strings::Side;

/// This is the hint for labels that could be read in either way.
const NUMBERS_OR_NAMES: &str =
    "write load(path, labels = \"numbers\") or load(path, labels = \"names\")";

/// How many labels the transitions of a file have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// They have one, so a fourth field is a weight.
    Acceptor,
    /// They have an input and an output.
    Transducer,
}

impl Shape {
    /// Returns the position of the field that holds one side's label.
    pub fn label_field(self, side: Side) -> usize {
        if self == Self::Transducer && side == Side::Output { 3 } else { 2 }
    }

    /// Returns the position of the field that holds a line's weight, if the line has one.
    pub fn weight_field(self, line: &Line) -> usize {
        if line.is_transition() { self.label_field(Side::Output) + 1 } else { 1 }
    }

    /// Returns the table that the user gave for one side. The one column of an acceptor needs only
    /// one.
    pub fn table(self, side: Side, options: &LoadOptions) -> Option<&SymbolTable> {
        let tables = &options.tables;
        match self {
            Self::Acceptor => tables.input.as_deref().or(tables.output.as_deref()),
            Self::Transducer => tables.of(side).map(|table| &**table),
        }
    }
}

/// How to read one file.
pub struct Conventions {
    /// This is the tool that the user named or that the file shows.
    pub tool: Option<Tool>,
    /// This says which fields are labels.
    pub shape: Shape,
    /// These names stand for ε, besides those of foma and HFST.
    pub epsilons: &'static [&'static str],
    /// This says what numbers among the input labels stand for.
    pub inputs: Numerals,
    /// This says what numbers among the output labels stand for.
    pub outputs: Numerals,
}

impl Conventions {
    /// Settles the conventions of a file, or says which option would.
    pub fn of(lines: &[Line], options: &LoadOptions) -> Result<Self, Error> {
        let labels = labels(lines);
        let mut tool = stated_tool(options).or_else(|| shown_tool(lines, &labels));
        let shape = shape(lines, tool, options);
        let inputs = Column::new(lines, shape.label_field(Side::Input));
        let outputs = Column::new(lines, shape.label_field(Side::Output));
        if tool.is_none() {
            tool = tool_of_numerals(lines, shape, &inputs, &outputs);
        }
        if tool.is_none() {
            check_greek_epsilon(lines)?;
        }
        let epsilons: &[&str] = match tool {
            Some(Tool::Lttoolbox) => &[LTTOOLBOX_EPSILON],
            _ if matches!(options.tool, Some(Tool::Foma | Tool::Hfst)) => &[],
            // A file has one spelling of ε, so any other is a symbol.
            _ if HFST_EPSILONS.iter().any(|name| labels.contains(name)) => &[],
            _ => &OPENFST_EPSILONS,
        };
        Ok(Self {
            tool,
            shape,
            epsilons,
            inputs: inputs.numerals(&outputs, shape.table(Side::Input, options), tool, options)?,
            outputs: outputs.numerals(
                &inputs,
                shape.table(Side::Output, options),
                tool,
                options,
            )?,
        })
    }

    /// Tells whether the file is from one of the tools for morphology.
    pub fn is_of_analysers(&self) -> bool {
        matches!(self.tool, Some(Tool::Foma | Tool::Hfst | Tool::Lttoolbox))
    }

    /// Returns the start state of one machine of the file, given its lines.
    pub fn start(&self, lines: &[Line]) -> Result<u64, Error> {
        let first = &lines[0];
        let first_state = state_number(first.field(0)).map_err(|error| error.at(first.number()))?;
        // foma and HFST would find no path at all unless a line is about state 0.
        let zero_could_start = || lines.iter().any(|line| line.field(0).parse() == Ok(0_u64));
        match self.tool {
            Some(Tool::Foma | Tool::Hfst | Tool::K2) => Ok(0),
            None if first_state != 0 && zero_could_start() => Err(Error::format(format!(
                "OpenFst would start at state {first_state}, but foma and HFST at state 0"
            ))
            .at(first.number())
            .with_hint(
                "write load(path, tool = \"openfst\"), load(path, tool = \"hfst\") or load(path, tool = \"foma\")",
            )),
            _ => Ok(first_state),
        }
    }
}

/// Reads the number of a state.
pub fn state_number(field: &str) -> Result<u64, Error> {
    field.parse().map_err(|_| Error::format(format!("`{field}` is not the number of a state")))
}

/// Returns the lines that are transitions.
fn transitions<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a Line<'a>> {
    lines.iter().filter(|line| line.is_transition())
}

/// Returns the distinct fields that could be labels.
fn labels<'a>(lines: &[Line<'a>]) -> FxHashSet<&'a str> {
    let mut labels = FxHashSet::default();
    for line in lines {
        labels.extend(line.get(2));
        labels.extend(line.get(3));
    }
    labels
}

/// Returns the tool that the options name. Only OpenFst's labels are numbers that tables or
/// encodings explain.
fn stated_tool(options: &LoadOptions) -> Option<Tool> {
    options.tool.or_else(|| is_said_to_be_numbered(options).then_some(Tool::OpenFst))
}

/// Tells whether an option says that labels are numbers, or gives a table for them.
fn is_said_to_be_numbered(options: &LoadOptions) -> bool {
    !options.tables.is_empty()
        || options.numerals.is_some_and(|numerals| numerals != Numerals::Names)
}

/// Returns the tool whose own marks the file bears. foma's are also HFST's, and mean the same.
fn shown_tool(lines: &[Line], labels: &FxHashSet<&str>) -> Option<Tool> {
    transitions(lines).next()?;
    if labels.iter().any(|name| is_hfst_label(name)) {
        Some(Tool::Hfst)
    } else if transitions(lines).all(|line| line.has_printed_weight() && line.text.ends_with('\t'))
    {
        Some(Tool::Lttoolbox)
    } else if labels.contains(K2_END) && ends_as_k2(lines) {
        Some(Tool::K2)
    } else if OPENFST_EPSILONS.iter().any(|name| labels.contains(name))
        || transitions(lines).any(|line| line.field_count() == 3)
    {
        Some(Tool::OpenFst)
    } else if labels.iter().any(|name| is_flag(name)) {
        Some(Tool::Hfst)
    } else {
        None
    }
}

/// Tells whether the last line is the only final state, the label −1 leads there, and all other
/// labels are numbers.
fn ends_as_k2(lines: &[Line]) -> bool {
    let Some((last, earlier)) = lines.split_last() else { return false };
    let fits = |line: &Line| {
        line.is_transition()
            && if line.field(1) == last.field(0) {
                line.field(2) == K2_END
            } else {
                is_numeral(line.field(2))
            }
    };
    last.field_count() == 1 && earlier.iter().all(fits)
}

/// Settles whether a fourth field is an output or a weight.
fn shape(lines: &[Line], tool: Option<Tool>, options: &LoadOptions) -> Shape {
    if options.acceptor {
        return Shape::Acceptor;
    }
    let fourth_fields = || lines.iter().filter_map(|line| line.get(3));
    if lines.iter().any(|line| line.field_count() > 4)
        || fourth_fields().any(|field| field.parse::<f64>().is_err())
    {
        return Shape::Transducer;
    }
    let has_short_line = lines.iter().any(|line| line.field_count() == 3);
    let is_acceptor = match tool {
        Some(Tool::Foma | Tool::Hfst | Tool::Lttoolbox) => false,
        // k2 always prints a score, but reads a transducer without any, whose outputs end in −1 as
        // its inputs do.
        Some(Tool::K2) => {
            let has_output = |line: &Line| match line.get(3) {
                Some(output) if line.field(2) == K2_END => output == K2_END,
                Some(output) => is_numeral(output),
                None => false,
            };
            !transitions(lines).all(has_output)
        }
        Some(Tool::OpenFst) | None => {
            has_short_line || fourth_fields().any(|field| field.contains('.'))
        }
    };
    if is_acceptor { Shape::Acceptor } else { Shape::Transducer }
}

/// Returns the tool of a file whose labels are all numerals, if its layout shows it.
fn tool_of_numerals(
    lines: &[Line],
    shape: Shape,
    inputs: &Column,
    outputs: &Column,
) -> Option<Tool> {
    if shape == Shape::Acceptor {
        return Some(Tool::OpenFst);
    }
    if !inputs.are_numerals || !outputs.are_numerals {
        return None;
    }
    let starts_at_zero = lines.first().is_some_and(|line| line.field(0) == "0");
    let is_as_hfst_writes =
        starts_at_zero && lines.iter().all(|line| line.is_divider() || line.has_printed_weight());
    let is_as_foma_writes = starts_at_zero
        && lines.iter().all(|line| matches!(line.field_count(), 1 | 4) && !line.text.contains(' '));
    if inputs.are_digits && outputs.are_digits {
        is_as_hfst_writes.then_some(Tool::Hfst)
    } else if is_as_hfst_writes || is_as_foma_writes {
        None
    } else {
        Some(Tool::OpenFst)
    }
}

/// Refuses the label `ε` in a file that either lttoolbox or HFST could have written.
fn check_greek_epsilon(lines: &[Line]) -> Result<(), Error> {
    if !transitions(lines).all(|line| line.field_count() == 5 && line.text.contains('\t')) {
        return Ok(());
    }
    match transitions(lines)
        .find(|line| [line.field(2), line.field(3)].contains(&LTTOOLBOX_EPSILON))
    {
        Some(line) => Err(Error::format(
            "`ε` is the empty string to lttoolbox, but a Greek letter to other tools",
        )
        .at(line.number())
        .with_hint("write load(path, tool = \"lttoolbox\") or load(path, tool = \"hfst\")")),
        None => Ok(()),
    }
}

/// The labels of one side, as far as it matters whether they are numbers.
struct Column<'a> {
    /// These are the lines of the file.
    lines: &'a [Line<'a>],
    /// The labels are the fields at this position.
    field: usize,
    /// This tells whether all labels are numerals.
    are_numerals: bool,
    /// This tells whether all labels are single digits.
    are_digits: bool,
    /// This is the first line whose label is `0`.
    first_zero: Option<usize>,
}

impl<'a> Column<'a> {
    /// Looks at the fields at one position.
    fn new(lines: &'a [Line<'a>], field: usize) -> Self {
        let mut column =
            Self { lines, field, are_numerals: true, are_digits: true, first_zero: None };
        for line in lines {
            let Some(name) = line.get(field) else { continue };
            if !is_numeral(name) {
                return Self { are_numerals: false, are_digits: false, ..column };
            }
            column.are_digits &= name.len() == 1;
            if name == "0" {
                column.first_zero.get_or_insert(line.number());
            }
        }
        column
    }

    /// Settles whether the labels are names or numbers.
    fn numerals(
        &self,
        other: &Self,
        table: Option<&SymbolTable>,
        tool: Option<Tool>,
        options: &LoadOptions,
    ) -> Result<Numerals, Error> {
        match options.numerals {
            Some(Numerals::Numbers) if !self.are_numerals && tool != Some(Tool::K2) => {
                return Ok(Numerals::Names);
            }
            Some(stated) => return Ok(stated),
            None if tool == Some(Tool::K2) => return Ok(Numerals::Numbers),
            None if !self.are_numerals => return Ok(Numerals::Names),
            None => {}
        }
        if let Some(table) = table {
            return self.numerals_with(table);
        }
        // Without a 0, numbers that stand for themselves are the same as names.
        let Some(line) = self.first_zero else { return Ok(Numerals::Names) };
        let is_stated = stated_tool(options).is_some();
        let are_all_digits = self.are_digits && other.are_digits;
        match tool {
            Some(Tool::Foma | Tool::Hfst | Tool::Lttoolbox) => Ok(Numerals::Names),
            _ if !options.tables.is_empty() => Ok(Numerals::Numbers),
            Some(_) if other.are_numerals && (is_stated || !are_all_digits) => {
                Ok(Numerals::Numbers)
            }
            _ if other.are_numerals => Err(Error::format(
                "`0` is ε to OpenFst but a digit to foma and HFST, and this file could be either",
            )
            .at(line)
            .with_hint("write load(path, tool = \"openfst\") or load(path, tool = \"foma\")")),
            Some(_) if !self.are_digits => Err(Error::format(
                "`0` is ε if this side was printed without its symbol table, and a digit otherwise",
            )
            .at(line)
            .with_hint(NUMBERS_OR_NAMES)),
            _ => Ok(Numerals::Names),
        }
    }

    /// Settles whether numerals are the numbers of a table or its names.
    fn numerals_with(&self, table: &SymbolTable) -> Result<Numerals, Error> {
        let numbers = table.numbers();
        let mut first_difference = None;
        let mut could_be_numbers = true;
        for line in self.lines {
            let Some(label) = line.get(self.field) else { continue };
            let Some(&number_of_name) = numbers.get(label) else { return Ok(Numerals::Numbers) };
            let number: u64 = label.parse().unwrap_or_default();
            could_be_numbers &= number == 0 || table.name(number).is_some();
            if number != number_of_name {
                first_difference.get_or_insert((line.number(), label));
            }
        }
        match first_difference {
            Some((line, label)) if could_be_numbers => Err(Error::format(format!(
                "`{label}` is both a name and a number in the symbol table"
            ))
            .at(line)
            .with_hint(NUMBERS_OR_NAMES)),
            _ => Ok(Numerals::Names),
        }
    }
}
