//! Reading AT&T text.

use rustc_hash::FxHashMap;

use super::conventions::{Conventions, Shape, state_number};
use super::lines::{self, Line};
use super::{HFST_EPSILONS, HFST_SPELLINGS, K2_END, Tool, is_flag};
use crate::base::Error;
use crate::format::LoadOptions;
use crate::format::labels::Numerals;
use crate::format::symbol_table::{SymbolTable, named_symbol};
use crate::format::weights::Scale;
use crate::format::xerox::{self, Letter, Others};
use crate::machine::{Machine, Typed};
use crate::strings::{Builder, Disallowing, Side, StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::{Semiring, SemiringKind, Weight, with_weight};

/// Reads a file. If lines `--` divide it into several machines, the result is their sum.
pub fn read(text: &str, options: &LoadOptions) -> Result<Machine, Error> {
    let lines = lines::split(text, options.tool)?;
    let conventions = Conventions::of(&lines, options)?;
    for line in &lines {
        check_length(line, conventions.shape).map_err(|error| error.at(line.number()))?;
    }
    let native = (conventions.tool == Some(Tool::K2)).then_some(Scale::Scores);
    let (scale, semiring) =
        match Scale::of_file(weights(&lines, conventions.shape), native, options) {
            Ok(scale) => (scale, options.semiring),
            // The tools for morphology have only one semiring, so nobody needs to choose.
            Err(_) if conventions.is_of_analysers() && !options.chosen => {
                (Scale::Costs, Semiring::new(SemiringKind::Tropical, options.semiring.is_exact()))
            }
            Err(error) => return Err(error),
        };
    with_weight!(semiring, |W| build::<W>(&lines, &conventions, scale, options))
}

/// Lists the weights of a file, each with its line.
fn weights<'a>(lines: &'a [Line<'a>], shape: Shape) -> impl Iterator<Item = (usize, &'a str)> {
    let weight = move |line: &Line<'a>| line.get(shape.weight_field(line));
    lines.iter().filter_map(move |line| Some((line.number(), weight(line)?)))
}

/// Makes the machine of some lines.
fn build<W: Weight>(
    lines: &[Line],
    conventions: &Conventions,
    scale: Scale,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    let mut reader = Reader::<W> {
        conventions,
        scale,
        inputs: Symbols::new(Side::Input, conventions, options),
        outputs: Symbols::new(Side::Output, conventions, options),
        builder: Builder::with_states(0),
    };
    for section in lines.split(Line::is_divider).filter(|section| !section.is_empty()) {
        reader.add_machine(section)?;
    }
    let transducer = conventions.inputs.finish(reader.builder.finish())?;
    if !conventions.is_of_analysers() {
        return Ok(Machine::new(Typed::String(transducer.into()), None));
    }
    // The two tools have the same labels, but only HFST writes weights.
    let has_weights = weights(lines, conventions.shape).next().is_some();
    let is_foma = options.tool.map_or(!has_weights, |tool| tool == Tool::Foma);
    let disallowing = if is_foma { Disallowing::WhatIsPossible } else { Disallowing::WhatIsSet };
    // We write any machine in HFST's dialect, so this may be one whose words need their spaces.
    let has_words = Side::BOTH.into_iter().any(|side| is_over_words(&transducer, side));
    let mut machine = xerox::machine(transducer, disallowing, options)?;
    if has_words {
        machine.tokens = None;
    }
    Ok(machine)
}

/// Tells whether more transitions have a word on one side than a character. A tag such as `+Pl` or
/// `<n>` is no word, as it has more than letters and digits.
fn is_over_words<W: Weight>(transducer: &Transducer<W>, side: Side) -> bool {
    let labels = transducer.all_transitions().iter().map(|transition| transition.label(side));
    let symbols = labels.filter_map(Label::symbol);
    let character_count = symbols.clone().filter(|symbol| !symbol.is_word()).count();
    let longer = symbols.filter(|symbol| symbol.is_word());
    let is_plain = |symbol: &Symbol| symbol.name().chars().all(char::is_alphanumeric);
    // Names are slow to look at, and most machines are settled without them.
    longer.clone().count() > character_count && longer.filter(is_plain).count() > character_count
}

/// Refuses a line with too many or too few fields.
fn check_length(line: &Line, shape: Shape) -> Result<(), Error> {
    if !line.is_divider() {
        state_number(line.field(0))?;
    }
    let weight_field = shape.weight_field(line);
    if line.field_count() > weight_field + 1 {
        return Err(Error::format("this line has too many fields"));
    }
    if line.field_count() < weight_field {
        return Err(Error::format(
            "this transition has one label, but should have an input and an output",
        ));
    }
    Ok(())
}

/// What the labels of one side stand for.
struct Symbols<'a> {
    /// These are the conventions of the file.
    conventions: &'a Conventions,
    /// This says whether the labels are names or numbers.
    numerals: Numerals,
    /// The user gave this table for the side.
    table: Option<&'a SymbolTable>,
    /// These are the names in that table, with their numbers.
    numbers: Option<FxHashMap<&'a str, u64>>,
    /// These are the labels met so far.
    known: FxHashMap<&'a str, Symbol>,
}

impl<'a> Symbols<'a> {
    /// Prepares to read the labels of one side.
    fn new(side: Side, conventions: &'a Conventions, options: &'a LoadOptions) -> Self {
        let table = conventions.shape.table(side, options);
        let numerals = if side == Side::Input { conventions.inputs } else { conventions.outputs };
        Self {
            conventions,
            numerals,
            table,
            numbers: table.map(SymbolTable::numbers),
            known: FxHashMap::default(),
        }
    }

    /// Returns what a label names.
    fn letter(&mut self, label: &'a str) -> Result<Letter, Error> {
        Letter::open(label).map_or_else(|| self.get(label).map(Letter::Named), Ok)
    }

    /// Returns the symbol that a label stands for, which may be ε.
    fn get(&mut self, label: &'a str) -> Result<Symbol, Error> {
        if let Some(&symbol) = self.known.get(label) {
            return Ok(symbol);
        }
        let symbol = if self.numerals == Numerals::Names {
            self.of_name(label)?
        } else {
            self.of_number(label)?
        };
        self.known.insert(label, symbol);
        Ok(symbol)
    }

    /// Looks up a label that is a number.
    fn of_number(&self, label: &str) -> Result<Symbol, Error> {
        if label == K2_END && self.conventions.tool == Some(Tool::K2) {
            return Ok(Symbol::EPSILON);
        }
        let number = label
            .parse()
            .map_err(|_| Error::format(format!("`{label}` is not the number of a label")))?;
        self.numerals.symbol(number, self.table)
    }

    /// Looks up a label that is a name.
    fn of_name(&self, name: &str) -> Result<Symbol, Error> {
        if let Some(numbers) = &self.numbers {
            return match numbers.get(name) {
                Some(0) => Ok(Symbol::EPSILON),
                Some(_) => Ok(named_symbol(name)),
                None => {
                    Err(Error::format(format!("the label `{name}` is not in its symbol table")))
                }
            };
        }
        if HFST_EPSILONS.contains(&name) || self.conventions.epsilons.contains(&name) {
            return Ok(Symbol::EPSILON);
        }
        if is_flag(name) && !self.conventions.is_of_analysers() {
            return Err(Error::format(format!(
                "`{name}` is a flag diacritic to foma and HFST, but a plain symbol to OpenFst"
            ))
            .with_hint("write load(path, tool = \"hfst\"), or give a table of symbols"));
        }
        match self.conventions.tool {
            Some(Tool::Foma) => Ok(Symbol::named(name)),
            Some(Tool::Hfst | Tool::Lttoolbox) => {
                let mut name = name.to_owned();
                for (plain, spelt) in HFST_SPELLINGS {
                    name = name.replace(spelt, plain);
                }
                Ok(Symbol::named(&name))
            }
            _ => Ok(named_symbol(name)),
        }
    }
}

/// A transition with an open label on a side, which must wait until the machine's symbols are
/// known.
struct OpenTransition<W> {
    /// It was written on the line with this number.
    line: usize,
    /// It leaves this state.
    source: StateId,
    /// It reads this.
    input: Letter,
    /// It writes this.
    output: Letter,
    /// It has this weight.
    weight: W,
    /// It leads to this state.
    next: StateId,
}

/// The states that the numbers of a file stand for. Most files count them from zero without gaps.
struct States {
    /// These have numbers that are no higher than the count of lines.
    low: Vec<Option<StateId>>,
    /// These have the other numbers.
    high: FxHashMap<u64, Option<StateId>>,
}

impl States {
    /// Returns the state with a number, which is made if it is new.
    fn get<W: Weight>(&mut self, number: u64, builder: &mut Builder<W>) -> StateId {
        let slot = match usize::try_from(number).ok().and_then(|at| self.low.get_mut(at)) {
            Some(slot) => slot,
            None => self.high.entry(number).or_default(),
        };
        *slot.get_or_insert_with(|| builder.add_state())
    }
}

/// What is known of one machine of a file.
struct Section<W> {
    /// Each number in the file leads to its state.
    states: States,
    /// These are the transitions with open labels.
    open: Vec<OpenTransition<W>>,
}

/// Adds the machines of a file to one transducer.
struct Reader<'a, W> {
    /// These are the conventions of the file.
    conventions: &'a Conventions,
    /// This says what the weights stand for.
    scale: Scale,
    /// This looks up input labels.
    inputs: Symbols<'a>,
    /// This looks up output labels.
    outputs: Symbols<'a>,
    /// This holds the machines so far.
    builder: Builder<W>,
}

impl<'a, W: Weight> Reader<'a, W> {
    /// Adds the machine on these lines, which has its own states and its own alphabet.
    fn add_machine(&mut self, lines: &'a [Line<'a>]) -> Result<(), Error> {
        self.inputs.known.clear();
        self.outputs.known.clear();
        let states = States { low: vec![None; lines.len() + 1], high: FxHashMap::default() };
        let mut section = Section { states, open: Vec::new() };
        let start = section.states.get(self.conventions.start(lines)?, &mut self.builder);
        self.builder.initial.push((start, W::one()));
        for line in lines {
            self.add_line(line, &mut section).map_err(|error| error.at(line.number()))?;
        }
        self.add_open_transitions(section.open)
    }

    /// Adds a transition or a final state.
    fn add_line(&mut self, line: &'a Line<'a>, section: &mut Section<W>) -> Result<(), Error> {
        let shape = self.conventions.shape;
        let mut state = |field: &str| -> Result<StateId, Error> {
            Ok(section.states.get(state_number(field)?, &mut self.builder))
        };
        let source = state(line.field(0))?;
        let weight = match line.get(shape.weight_field(line)) {
            Some(text) => self.scale.weight(text)?,
            None => W::one(),
        };
        if !line.is_transition() {
            self.builder.finals[source.index()] = weight;
            return Ok(());
        }
        let next = state(line.field(1))?;
        let input = self.inputs.letter(line.field(shape.label_field(Side::Input)))?;
        let output = self.outputs.letter(line.field(shape.label_field(Side::Output)))?;
        match (input, output) {
            (Letter::Named(input), Letter::Named(output))
                if self.conventions.tool == Some(Tool::Lttoolbox) =>
            {
                let inputs: Vec<Label> =
                    cut_as_lttoolbox(input).into_iter().map(Label::from).collect();
                self.builder.add_path(source, &inputs, &cut_as_lttoolbox(output), weight, next);
            }
            (Letter::Named(input), Letter::Named(output)) => {
                self.builder
                    .add(source, Transition::new(input.into(), output.into(), weight, next));
            }
            _ => {
                let line = line.number();
                section.open.push(OpenTransition { line, source, input, output, weight, next });
            }
        }
        Ok(())
    }

    /// Adds the transitions on symbols that the machine does not name.
    fn add_open_transitions(&mut self, mut open: Vec<OpenTransition<W>>) -> Result<(), Error> {
        if open.is_empty() {
            return Ok(());
        }
        let named = self.inputs.known.values().chain(self.outputs.known.values());
        let others = Others::than(named.copied());
        open.sort_by_key(|transition| transition.source);
        for group in open.chunk_by(|first, second| first.source == second.source) {
            let mut leaving = Vec::new();
            for own in group {
                leaving.push(others.transition(
                    own.input,
                    own.output,
                    own.weight.clone(),
                    own.next,
                ));
            }
            others
                .absorb_copies(&mut leaving)
                .map_err(|at| xerox::different_unknowns().at(group[at].line))?;
            for transition in leaving {
                self.builder.add(group[0].source, transition);
            }
        }
        Ok(())
    }
}

/// Cuts a label into symbols as lttoolbox does, whose only words are tags such as `<n>`.
fn cut_as_lttoolbox(symbol: Symbol) -> Vec<Symbol> {
    let name = symbol.name();
    if name.starts_with('<') && name.ends_with('>') {
        vec![symbol]
    } else {
        name.chars().map(Symbol::of_char).collect()
    }
}
