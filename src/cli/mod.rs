//! The command line. Only this layer prints.

mod align;
mod apply;
mod candidates;
mod cgroup;
mod check;
mod classes;
mod compile;
mod data;
mod decode;
mod draw;
mod examples;
mod gram;
mod info;
mod labels;
mod lines;
mod merge;
mod mismatch;
mod pds;
mod repl;
mod resources;
mod sink;
mod spec;
mod svm;
mod train;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::eval::{Interpreter, Settings};
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::weight::SemiringKind;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A language for weighted transducers: rational kernels, and best derivations of strings and trees.
#[derive(Parser)]
#[command(
    name = "wfst",
    version,
    after_help = "Without a command, wfst starts its REPL. `wfst examples` lists a short course."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// Compute in exact rationals
    #[arg(long, global = true)]
    exact: bool,
    /// The semiring that a script starts in, or that a model is converted to
    #[arg(long, global = true, value_name = "NAME", value_parser = one_of(SemiringKind::ALL, |kind| kind.name().into()))]
    semiring: Option<SemiringKind>,
    /// How data is cut into symbols, whatever the script or model says
    #[arg(long, global = true, value_name = "UNIT", value_parser = one_of([Tokens::Chars, Tokens::Words], |tokens| tokens.name().into()))]
    tokens: Option<Tokens>,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Change a limit on size, such as states=5e8, recursion=1e5 or memory=8000 (in MB)
    #[arg(long, global = true, value_name = "NAME=N", value_delimiter = ',', value_parser = resources::set_limit)]
    limit: Vec<()>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script
    Run {
        /// The script, or - for standard input
        file: PathBuf,
    },
    /// Run statements, and print the value of a last bare expression
    Eval {
        /// The statements, separated by new lines or semicolons
        #[arg(allow_hyphen_values = true)]
        code: String,
    },
    /// Report all errors of syntax and names in scripts, without running them
    Check {
        /// The scripts, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Compute the Gram matrix of a kernel
    Gram(gram::Arguments),
    /// Join blocks of rows from `gram` into the whole matrix
    Merge(merge::Arguments),
    /// Train a support vector machine with any kernel, and predict with it
    #[command(subcommand)]
    Svm(svm::Command),
    /// Learn weights for a list of kernels from labelled data, by centred alignment
    Align(align::Arguments),
    /// Prove or refute that a kernel is positive definite symmetric
    Pds(pds::Arguments),
    /// Print the best output of a string machine for each line
    Apply(lines::Arguments),
    /// Print the best tree for each sentence
    Parse(decode::Arguments),
    /// Print the best translation of each sentence
    Translate(decode::Arguments),
    /// Fit a machine's weights to examples by expectation maximisation
    Train(train::Arguments),
    /// Save a machine or a kernel as a binary model
    Compile(compile::Arguments),
    /// Describe a model or a script
    Info(spec::Spec),
    /// Draw a machine, a tree, a derivation or a Gram matrix
    Draw(draw::Arguments),
    /// List the course of examples, or print one
    Examples(examples::Arguments),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Parses the name of one of some values, in any letter case.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    values: [T; N],
    name: fn(T) -> String,
) -> impl TypedValueParser<Value = T> {
    let named = move |text: String| {
        values.into_iter().find(|&value| name(value).eq_ignore_ascii_case(&text)).ok_or("no such value")
    };
    PossibleValuesParser::new(values.map(name)).try_map(named)
}

/// Stops with exit status 2, as a fault that clap finds does.
fn usage_error(message: impl std::fmt::Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{message}\n")).exit()
}

/// Writes a line of results.
fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| Diagnostic::from_output(&error))
}

/// Writes a line beside the command's real result, a file or its status, which a closed pipe must not cost.
fn print_aside(text: String) -> Result<()> {
    print(text).or_else(|error| if error.is_closed_pipe { Ok(()) } else { Err(error) })
}

/// To six significant digits.
fn rounded(value: f64) -> String {
    crate::weight::Number::from(value).rounded(6)
}

/// Tells the user something that is no result.
fn notify(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

fn wants_color() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn report(interpreter: &Interpreter, error: &Diagnostic) -> String {
    interpreter.report(error, wants_color()).trim_end().into()
}

/// Returns whether the answer is yes.
fn dispatch(command: Option<Command>, context: &mut spec::Context) -> Result<bool> {
    let Some(command) = command else { return repl::run(context) };
    match command {
        Command::Pds(arguments) => return pds::run(&arguments, context),
        Command::Check { files } => return Ok(check::run(&files, context)),
        Command::Run { file } => context.interpreter.run_file(&file).map(drop),
        Command::Eval { code } => context.interpreter.run(&code)?.map_or(Ok(()), |value| {
            let text = value.to_string();
            crate::base::limits::proceed()?;
            print(text)
        }),
        Command::Gram(arguments) => gram::run(&arguments, context),
        Command::Merge(arguments) => merge::run(&arguments, context),
        Command::Svm(command) => svm::run(&command, context),
        Command::Align(arguments) => align::run(&arguments, context),
        Command::Parse(arguments) => decode::run(&arguments, decode::Job::Parse, context),
        Command::Translate(arguments) => decode::run(&arguments, decode::Job::Translate, context),
        Command::Train(arguments) => train::run(&arguments, context),
        Command::Apply(arguments) => apply::run(&arguments, context),
        Command::Compile(arguments) => compile::run(&arguments, context),
        Command::Draw(arguments) => draw::run(&arguments, context),
        Command::Info(spec) => info::run(&spec, context),
        Command::Examples(arguments) => examples::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "wfst", &mut script);
            sink::Sink::open(None)?.write(&script)
        }
    }
    .map(|()| true)
}

/// Runs the `wfst` program with the arguments of this process.
pub fn main() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    if let Err(error) = resources::start_threads(common.threads) {
        notify(format!("Error: cannot start the threads: {error}\nHelp: ask for fewer with --threads"));
        return ExitCode::FAILURE;
    }
    resources::watch_memory();
    let decodes = matches!(command, Some(Command::Parse(_) | Command::Translate(_)));
    let settings = Settings {
        semiring: common.semiring.or(decodes.then_some(SemiringKind::Viterbi)),
        exact: common.exact,
        tokens: common.tokens,
    };
    let mut interpreter = match command {
        None | Some(Command::Run { .. } | Command::Eval { .. }) => Interpreter::new(settings, std::io::stdout()),
        _ => Interpreter::new(settings, std::io::stderr()),
    };
    let success = dispatch(command, &mut spec::Context { interpreter: &mut interpreter, common: &common })
        .unwrap_or_else(|error| {
            if !error.is_closed_pipe {
                notify(report(&interpreter, &error));
            }
            error.is_closed_pipe
        });
    // Freeing large machines would only delay the exit.
    std::mem::forget(interpreter);
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
