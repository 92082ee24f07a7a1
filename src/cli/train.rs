//! `wfst train`.

use std::path::{Path, PathBuf};

use super::spec::{Context, Spec};
use super::{Result, compile, notify, print_aside};
use crate::base::counted;
use crate::eval::convert;
use crate::format::records::Content;
use crate::format::{Fault, corpus, file};
use crate::kernel::Operand;
use crate::learn::{Example, Model, Normalization, Trainer};
use crate::machine::{Machine, Typed};
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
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
    /// Read every example as a string, even if it looks like a tree
    #[arg(long)]
    strings: bool,
    /// The file to write, in any format of `wfst compile`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let format = compile::format_of(&arguments.output);
    let original = context.machine(&arguments.spec)?;
    let real = convert(&original, Real::SEMIRING)?;
    let (model, is_acceptor, tokens) = match real.typed::<Real>()? {
        Typed::Tree(machine) => {
            (Model::of_tree_machine(machine)?, machine.is_automaton(), context.common.tokens.unwrap_or(Tokens::Words))
        }
        other => other
            .string("training")
            .and_then(|machine| Ok((Model::String(machine.build()?), machine.is_acceptor()?, original.tokens())))?,
    };
    if arguments.conditional && is_acceptor {
        return Err(Diagnostic::new("--conditional needs a transducer, but this machine's output is its input")
            .with_hint("leave it out to make the weights of each state sum to one"));
    }
    let machine = |model: &Model| {
        let typed = match model {
            Model::String(transducer) => Typed::String(transducer.clone().into()),
            Model::Tree(machine, _) => Typed::Tree(machine.clone()),
        };
        convert(&Machine::new(typed, original.tokens), Semiring::new(original.semiring().kind(), false))
    };
    context.interpreter.files_read.push(arguments.data.clone());
    let mut output = context.sink(Some(&arguments.output))?;
    // Whatever would stop the saving must show before the training.
    compile::encode(&machine(&model)?, format, None, &arguments.output)?;

    let may_be_trees = matches!(model, Model::Tree(..)) && !arguments.strings;
    let (lines, examples) = read(&arguments.data, is_acceptor, may_be_trees, tokens)?;
    let mut trainer = Trainer::new(
        &model,
        &examples,
        if arguments.conditional { Normalization::Conditional } else { Normalization::Joint },
    )?;
    for iteration in 0..=arguments.iterations {
        let expectation =
            trainer.expect().map_err(|(at, error)| Fault::from(error).at(lines[at]).in_file(&arguments.data))?;
        if let (0, Some(&first)) = (iteration, expectation.underivable.first()) {
            let kinds = std::iter::once(&examples[first].input).chain(&examples[first].output);
            let kinds: Vec<_> =
                kinds.map(|side| if side.as_string().is_some() { "a string" } else { "a tree" }).collect();
            let this = format!("the machine has no derivation of this, read as {}", kinds.join(" and "));
            let place = |message: String| Fault::new(message).at(lines[first]).in_file(&arguments.data);
            if expectation.underivable.len() == examples.len() {
                return Err(place(format!("{this}, or of any other example")).into());
            }
            let count = counted(expectation.underivable.len(), "example");
            notify(format!("Warning: {}", place(format!("{this}; {count} left out in all"))));
        }
        print_aside(format!("iteration {iteration}\tln likelihood {}", expectation.likelihood))?;
        if iteration < arguments.iterations {
            trainer.maximize(&expectation);
        }
    }
    let trained = machine(&model.with_weights(&trainer.weights)?)?;
    output.write(&compile::encode(&trained, format, None, &arguments.output)?)?;
    output.finish()
}

fn read(path: &Path, is_acceptor: bool, may_be_trees: bool, tokens: Tokens) -> Result<(Vec<usize>, Vec<Example>)> {
    let items = corpus::read(&file::read_text(path)?, if is_acceptor { 1 } else { 2 }, may_be_trees)
        .map_err(|fault| fault.in_file(path))?;
    let operand = |item: Content| match item {
        Content::Tree(tree) => Operand::Tree(tree),
        Content::Text(text) => Operand::String(tokens.cut(&text)),
    };
    let example = |corpus::Entry { line, items, count }| {
        let mut operands = items.into_iter().map(operand);
        Some((line, Example { input: operands.next()?, output: operands.next(), count }))
    };
    Ok(items.into_iter().filter_map(example).unzip())
}
