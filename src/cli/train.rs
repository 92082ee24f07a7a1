//! `wfst train`.

use std::path::PathBuf;

use wfst::{
    ExampleKind, ExampleLayout, ExampleOptions, MachineFormat, Normalization, Side, TrainOptions,
    Trainer,
};

use crate::cli::arguments::Sides;
use crate::cli::session::{Session, encoded};
use crate::cli::spec::Spec;
use crate::cli::terminal::print_aside;
use crate::cli::{Result, usage};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The examples: trees or strings, or for a transducer an input and an output on each line,
    /// with a tab between; - is standard input
    #[arg(default_value = "-")]
    data: PathBuf,
    /// How many times to improve the weights
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().iterations)]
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
    /// The file to write: a model, .wfm, or a machine in another format of `wfst compile`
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

impl Arguments {
    /// Returns what the flags say that one side of the examples holds.
    fn kind(&self, side: Side) -> Result<Option<ExampleKind>> {
        let is_chosen = |flag: Option<Sides>| flag.is_some_and(|sides| sides.include(side));
        if is_chosen(self.trees) && is_chosen(self.strings) {
            return Err(usage(
                "--trees and --strings are both given for one side; name the side of each, as in \
                 --trees=input",
            ));
        }
        Ok(if is_chosen(self.trees) {
            Some(ExampleKind::Trees)
        } else {
            is_chosen(self.strings).then_some(ExampleKind::Strings)
        })
    }
}

/// Fits the weights, and saves the machine.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    // A wrong extension must show before the machine is built.
    MachineFormat::for_output(&arguments.output)?;
    let machine = session.machine(&arguments.spec)?;
    for path in session.inputs.iter().chain(session.interpreter.files_read()) {
        Trainer::check_untied(path)?;
    }
    let normalization =
        if arguments.conditional { Normalization::Conditional } else { Normalization::Joint };
    let options = TrainOptions {
        iterations: arguments.iterations,
        normalization,
        skip_underivable: arguments.skip_underivable,
    };
    let trainer = Trainer::new(&machine, options)?;
    session.inputs.push(arguments.data.clone());
    let mut output = session.output(Some(&arguments.output))?;
    let layout = arguments.format.map(|format| match format {
        Format::Lines => ExampleLayout::Lines,
        Format::Tiburon => ExampleLayout::Tiburon,
    });
    let reading = ExampleOptions {
        layout,
        input: arguments.kind(Side::Input)?,
        output: arguments.kind(Side::Output)?,
        tokens: session.common.tokens,
    };
    let examples = trainer.read(&arguments.data, &reading)?;
    // Whatever would stop the saving must show before the training.
    encoded(&trainer.start(&examples)?, &arguments.output)?;
    let trained = trainer.fit(&examples, |iteration, likelihood| {
        print_aside(format!("iteration {iteration}\tln likelihood {likelihood}"))
    })?;
    output.write(&encoded(&trained, &arguments.output)?)?;
    Ok(output.finish()?)
}
