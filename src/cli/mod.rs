//! The command line, which both the program and the Python package hold. It parses flags, calls the
//! library's public API and prints; being outside the library's crate, it can do nothing else.

mod align;
mod allocator;
mod apply;
mod arguments;
mod check;
mod compile;
mod data;
mod decode;
mod draw;
mod examples;
mod gram;
mod grid;
mod huge_pages;
mod info;
mod lines;
mod lsp;
mod memory;
mod pds;
mod repl;
mod session;
mod spec;
mod svm;
mod terminal;
mod train;
mod translator;
mod vocabulary;

use std::ffi::OsString;
use std::io::{BufWriter, IsTerminal};

use arguments::{Arguments, Command, Common};
use clap::{CommandFactory, Parser};
use session::Session;
use terminal::{Terminal, notify, print, report};
use wfst::{Context, Diagnostic, Error, ErrorKind, Goal, Interpreter, SemiringKind, Settings};

type Result<T> = std::result::Result<T, Diagnostic>;

/// How a command has ended, as its exit status.
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    Failure = 1,
    /// The command line is wrong. This is also clap's status.
    Usage = 2,
}

/// Makes the error for a wrong command line.
fn usage(message: impl Into<String>) -> Diagnostic {
    Error::new(ErrorKind::Setting, message).into()
}

/// Makes the error for something that the user has asked for, and that cannot be done.
fn failure(message: impl Into<String>) -> Diagnostic {
    Error::new(ErrorKind::Argument, message).into()
}

/// Runs a command line, whose first word names the program. The process must end afterwards.
pub fn main(words: impl IntoIterator<Item = OsString>) -> Status {
    allocator::configure();
    let Arguments { command, common } = Arguments::parse_from(words);
    let status = start(&common).and_then(|context| {
        let status = context.run(|| Ok::<_, Error>(run(command, &common, &context)));
        // Joining the threads would only delay the exit.
        std::mem::forget(context);
        status
    });
    status.unwrap_or_else(|error| {
        notify(Diagnostic::from(error.clone()).report().trim_end());
        if error.kind() == ErrorKind::Setting { Status::Usage } else { Status::Failure }
    })
}

/// Starts the one job that the program has.
fn start(common: &Common) -> wfst::Result<Context> {
    let mut builder = Context::builder()
        .threads(common.threads.map_or(0, usize::from))
        .client(Terminal::default());
    for limit in &common.limit {
        builder = builder.limit(&limit.name, limit.value);
    }
    builder.build()
}

fn run(command: Option<Command>, common: &Common, context: &Context) -> Status {
    memory::watch(context.clone());
    let decodes = matches!(
        command,
        Some(Command::Parse(_) | Command::Translate(_) | Command::Extract(_) | Command::Tune(_))
    );
    let semiring = common.semiring.or(decodes.then_some(SemiringKind::Viterbi));
    let settings = Settings { semiring, exact: common.exact, tokens: common.tokens };
    // Where a script only defines the machine, what it prints is not the command's result.
    let interpreter = match command {
        // A loop that prints to a file or a pipe must not pay a system call for each line.
        Some(Command::Run { .. } | Command::Eval { .. }) if !std::io::stdout().is_terminal() => {
            Interpreter::new(settings, BufWriter::new(std::io::stdout()))
        }
        None | Some(Command::Run { .. } | Command::Eval { .. }) => {
            Interpreter::new(settings, std::io::stdout())
        }
        _ => Interpreter::new(settings, std::io::stderr()),
    };
    let mut session = Session::new(interpreter, common, context);
    let status = match dispatch(command, &mut session) {
        Ok(status) => status,
        Err(error) if error.kind() == ErrorKind::ClosedPipe => Status::Success,
        Err(error) => {
            notify(report(&session.interpreter, &error));
            if error.kind() == ErrorKind::Setting && !error.is_in_script() {
                Status::Usage
            } else {
                Status::Failure
            }
        }
    };
    // Freeing large machines would only delay the exit.
    std::mem::forget(session);
    status
}

fn dispatch(command: Option<Command>, session: &mut Session) -> Result<Status> {
    let Some(command) = command else { return repl::run(session) };
    match command {
        Command::Pds(arguments) => return pds::run(&arguments, session),
        Command::Check { files } => return Ok(check::run(&files, session)),
        Command::Run { file } => _ = session.interpreter.run_file(&file)?,
        Command::Eval { code } => {
            if let Some(value) = session.interpreter.run(&code)? {
                let text = value.to_string();
                session.context.check()?;
                print(text)?;
            }
        }
        Command::Gram(arguments) => gram::run(&arguments, session)?,
        Command::Merge(arguments) => gram::merge(&arguments, session)?,
        Command::Svm(command) => svm::run(&command, session)?,
        Command::Align(arguments) => align::run(&arguments, session)?,
        Command::Apply(arguments) => apply::run(&arguments, session)?,
        Command::Parse(arguments) => decode::run(&arguments, Goal::Parse, session)?,
        Command::Translate(arguments) => decode::run(&arguments, Goal::Translate, session)?,
        Command::Train(arguments) => train::run(&arguments, session)?,
        Command::Extract(arguments) => translator::extract(&arguments, session)?,
        Command::Tune(arguments) => translator::tune(&arguments, session)?,
        Command::Score(arguments) => translator::score(&arguments, session)?,
        Command::Compile(arguments) => compile::run(&arguments, session)?,
        Command::Draw(arguments) => draw::run(&arguments, session)?,
        Command::Info(spec) => info::run(&spec, session)?,
        Command::Examples(arguments) => examples::run(&arguments)?,
        Command::Lsp { .. } => return lsp::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "wfst", &mut script);
            session.output(None)?.write(&script)?;
        }
    }
    Ok(Status::Success)
}
