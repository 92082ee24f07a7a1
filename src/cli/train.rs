//! `wfst train`.

use std::path::PathBuf;

use super::spec::{Context, Spec};
use super::{Result, compile, notify, print_aside};
use crate::base::counted;
use crate::eval::convert;
use crate::format::corpus::{self, Item, Kind, Layout};
use crate::format::{Fault, file, grammars};
use crate::kernel::Operand;
use crate::learn::{Example, Model, Normalization, Trainer};
use crate::machine::{Machine, Typed};
use crate::strings::Side;
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::trees::Annotations;
use crate::weight::{Real, Semiring, Weight};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// Trees or strings; for a transducer, an input and an output on each line, with a tab between
    #[arg(default_value = "-")]
    data: PathBuf,
    /// How many times to improve the weights
    #[arg(long, value_name = "N", default_value_t = 10)]
    iterations: usize,
    /// Make weights sum to one for each state and input, not for each state
    #[arg(long)]
    conditional: bool,
    /// How the examples are laid out, where the first line does not show it
    #[arg(long)]
    format: Option<Format>,
    /// Read the examples, or one side of them, as strings, even if they look like trees
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    strings: Option<Sides>,
    /// Read the examples, or one side of them, as trees, even if the first does not look like one
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    trees: Option<Sides>,
    /// Leave out the examples that the machine cannot derive
    #[arg(long)]
    skip_underivable: bool,
    /// The file to write, in any format of `wfst compile`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

/// The values of `--format`.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Each example starts a line, and a tab separates the sides of a pair
    Lines,
    /// Each side has a line of its own, and so may a count before them
    Tiburon,
}

/// The sides of the examples that a flag is about.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Sides {
    /// What the machine reads
    Input,
    /// What it writes
    Output,
    /// Both sides
    Both,
}

impl Sides {
    /// Tells whether a side is among these.
    fn include(self, side: Side) -> bool {
        match self {
            Self::Input => side == Side::Input,
            Self::Output => side == Side::Output,
            Self::Both => true,
        }
    }
}

/// The machine to train, with what its examples must be like.
struct Subject {
    /// This has the machine's weights, as probabilities.
    model: Model,
    /// The examples have one side.
    is_acceptor: bool,
    /// Their text is cut in this way.
    tokens: Tokens,
}

/// The examples of a file.
struct Data {
    /// These are in the order of the file.
    examples: Vec<Example>,
    /// This holds the line that each starts on.
    lines: Vec<usize>,
}

/// Trains a machine, and saves it.
pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let format = compile::format_of(&arguments.output);
    let original = context.machine(&arguments.spec)?;
    for path in &context.interpreter.files_read {
        grammars::check_untied(path)?;
    }
    let subject = Subject::of(&original, context.common.tokens)?;
    if arguments.conditional && subject.is_acceptor {
        return Err(Diagnostic::new("--conditional needs a transducer, but this machine's output is its input")
            .with_hint("leave it out to make the weights of each state sum to one"));
    }
    let normalization = if arguments.conditional { Normalization::Conditional } else { Normalization::Joint };
    let encode = |model: &Model| {
        let typed = match model {
            Model::String(transducer) => Typed::String(transducer.clone().into()),
            Model::Tree(machine, _) => Typed::Tree(machine.clone()),
        };
        let semiring = Semiring::new(original.semiring().kind(), false);
        let machine = convert(&Machine::new(typed, original.tokens), semiring)?;
        compile::encode(&machine, format, None, &arguments.output)
    };
    context.interpreter.files_read.push(arguments.data.clone());
    let mut output = context.sink(Some(&arguments.output))?;
    let data = subject.read(arguments)?;
    let model = subject.model.for_examples(&data.examples, normalization)?;
    // Whatever would stop the saving must show before the training.
    encode(&model)?;

    let mut trainer = Trainer::new(&model, &data.examples, normalization)?;
    for iteration in 0..=arguments.iterations {
        let expectation =
            trainer.expect().map_err(|(at, error)| Fault::from(error).at(data.lines[at]).in_file(&arguments.data))?;
        if iteration == 0 {
            data.check_derivable(&expectation.underivable, arguments)?;
        }
        print_aside(format!("iteration {iteration}\tln likelihood {}", expectation.likelihood))?;
        if iteration < arguments.iterations {
            trainer.maximize(&expectation);
        }
    }
    output.write(&encode(&model.with_weights(&trainer.weights)?)?)?;
    output.finish()
}

impl Subject {
    /// Prepares a machine for training. `tokens` is the user's choice, if there is one.
    fn of(machine: &Machine, tokens: Option<Tokens>) -> Result<Self> {
        let real = convert(machine, Real::SEMIRING)?;
        let typed = real.typed::<Real>()?;
        if let Typed::Tree(tree_machine) = typed {
            return Ok(Self {
                model: Model::of_tree_machine(tree_machine)?,
                is_acceptor: tree_machine.is_automaton(),
                tokens: tokens.unwrap_or(Tokens::Words),
            });
        }
        let transducer = typed.string("training")?;
        Ok(Self {
            model: Model::String(transducer.build()?),
            is_acceptor: transducer.is_acceptor()?,
            tokens: machine.tokens(),
        })
    }

    /// Returns what one side of the examples holds, if the flags or the machine say.
    fn kind(&self, side: Side, arguments: &Arguments) -> Result<Option<Kind>> {
        let has_only_strings = match &self.model {
            Model::String(_) => true,
            Model::Tree(_, grammar) => grammar.has_strings(side),
        };
        let is_chosen = |flag: Option<Sides>| flag.is_some_and(|sides| sides.include(side));
        let name = if side == Side::Input { "input" } else { "output" };
        if is_chosen(arguments.trees) && is_chosen(arguments.strings) {
            return Err(Diagnostic::new(format!("--trees and --strings are both given for the {name}"))
                .with_hint("name the side of each, as in --trees=input --strings=output"));
        }
        if is_chosen(arguments.trees) && has_only_strings {
            return Err(Diagnostic::new(format!("--trees is given for the {name}, but this machine's is a string")));
        }
        if has_only_strings || is_chosen(arguments.strings) {
            return Ok(Some(Kind::Strings));
        }
        Ok(is_chosen(arguments.trees).then_some(Kind::Trees))
    }

    /// Returns the kinds of treebank annotation that the machine has on one side.
    fn annotations(&self, side: Side) -> Annotations {
        match &self.model {
            Model::String(_) => Annotations::default(),
            Model::Tree(_, grammar) => Annotations::among(grammar.inner_labels(side)),
        }
    }

    /// Reads the examples. Trees lose the annotations that the machine has none of, as they do in `treebank`.
    fn read(&self, arguments: &Arguments) -> Result<Data> {
        let path = &arguments.data;
        let options = corpus::Options {
            extension: &file::extension(path),
            has_pairs: !self.is_acceptor,
            input: self.kind(Side::Input, arguments)?,
            output: self.kind(Side::Output, arguments)?,
            layout: arguments.format.map(|format| match format {
                Format::Lines => Layout::Lines,
                Format::Tiburon => Layout::Tiburon,
            }),
        };
        let entries = corpus::read(&file::read_text(path)?, &options).map_err(|fault| fault.in_file(path))?;
        let operand = |item: Item, annotations: Annotations| match item {
            Item::Text(text) => Operand::String(self.tokens.cut(&text)),
            Item::Words(words) => Operand::String(words),
            Item::Tree(tree) => Operand::Tree(tree.keeping(annotations).unwrap_or(tree)),
        };
        let input_annotations = self.annotations(Side::Input);
        let output_annotations = self.annotations(Side::Output);
        let mut data = Data { examples: Vec::new(), lines: Vec::new() };
        for entry in entries {
            data.lines.push(entry.line);
            data.examples.push(Example {
                input: operand(entry.input, input_annotations),
                output: entry.output.map(|item| operand(item, output_annotations)),
                count: entry.count,
            });
        }
        Ok(data)
    }
}

impl Data {
    /// Fails if some examples have no derivation, unless the user has chosen to do without them. No weights could make
    /// them possible, and the usual cause is a file that is not what the machine was written for.
    fn check_derivable(&self, underivable: &[usize], arguments: &Arguments) -> Result<()> {
        let Some(&first) = underivable.first() else { return Ok(()) };
        let example = &self.examples[first];
        let mut kinds = Vec::new();
        for side in std::iter::once(&example.input).chain(&example.output) {
            kinds.push(if side.as_string().is_some() { "a string" } else { "a tree" });
        }
        let cause = format!("the machine has no derivation of this, read as {}", kinds.join(" and "));
        let fault = |message: String| Fault::new(message).at(self.lines[first]);
        if underivable.len() == self.examples.len() {
            return Err(fault(format!("{cause}, or of any other example")).in_file(&arguments.data).into());
        }
        let share = format!("{} of {}", underivable.len(), counted(self.examples.len(), "example"));
        if !arguments.skip_underivable {
            let fault = fault(format!("{cause}; it lacks one for {share}"));
            return Err(fault.hint("to train on the others, pass --skip-underivable").in_file(&arguments.data).into());
        }
        notify(fault(format!("{cause}; leaving out {share}")).in_file(&arguments.data));
        Ok(())
    }
}
