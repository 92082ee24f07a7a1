//! The read-eval-print loop, at a terminal or on piped input.

mod commands;
mod display;
mod editor;
mod help;
mod pipe;
mod state;

use std::io::IsTerminal;
use std::path::PathBuf;

use editor::Assistant;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use state::{Outcome, Repl};
use wfst::{Context, Diagnostic};

use crate::cli::session::Session;
use crate::cli::terminal::{notify, print};
use crate::cli::{Result, Status, failure};

/// The history keeps so many inputs.
const HISTORY_LENGTH: usize = 10_000;

/// Runs the loop. The status is that of failure if piped input had an error.
pub fn run(session: &mut Session) -> Result<Status> {
    let repl = Repl::new(&mut session.interpreter, session.context);
    if !std::io::stdin().is_terminal() {
        return pipe::read(repl);
    }
    catch_interrupts(session.context.clone())?;
    converse(repl)?;
    Ok(Status::Success)
}

/// Tells whether more lines could complete an input.
fn is_unfinished(input: &str) -> bool {
    wfst::editing::is_unfinished(commands::code_of(input))
}

/// Makes Ctrl-C stop the computation, and not the program.
fn catch_interrupts(context: Context) -> Result<()> {
    let interrupt = move || {
        let was_stopping = context.cancel();
        if was_stopping {
            notify("\nStill stopping. Ctrl-\\ ends the program.");
        }
    };
    ctrlc::set_handler(interrupt).map_err(|error| failure(format!("cannot catch Ctrl-C: {error}")))
}

fn unusable(error: ReadlineError) -> Diagnostic {
    failure(format!("cannot use the terminal: {error}"))
}

/// The line editor, with the file that keeps its history.
struct Prompt {
    editor: Editor<Assistant, FileHistory>,
    history: Option<PathBuf>,
}

impl Prompt {
    fn new() -> Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .max_history_size(HISTORY_LENGTH);
        let mut editor =
            Editor::with_config(config.map_err(unusable)?.build()).map_err(unusable)?;
        let history = match std::env::var_os("WFST_HISTORY") {
            Some(chosen) if chosen.is_empty() => None,
            Some(chosen) => Some(chosen.into()),
            None => std::env::home_dir().map(|home| home.join(".wfst_history")),
        };
        if let Some(path) = &history {
            // There is none before the first use.
            let _ = editor.load_history(path);
        }
        Ok(Self { editor, history })
    }

    /// Reads lines until they are a whole input. Ctrl-C gives an empty one, and Ctrl-D none.
    fn read(&mut self) -> Result<Option<String>> {
        let mut input = String::new();
        loop {
            match self.editor.readline(if input.is_empty() { "wfst> " } else { "  ... " }) {
                Ok(line) => input.extend([&line, "\n"]),
                Err(ReadlineError::Interrupted) => {
                    self.remember(&input);
                    return Ok(Some(String::new()));
                }
                Err(ReadlineError::Eof) if input.is_empty() => return Ok(None),
                Err(ReadlineError::Eof) => input += "\n\n",
                Err(error) => return Err(unusable(error)),
            }
            // Two empty lines end even unfinished input, to show what it lacks.
            if input.ends_with("\n\n\n") || !pieces(&input).pop().is_some_and(is_unfinished) {
                self.remember(&input);
                return Ok(Some(input));
            }
        }
    }

    fn remember(&mut self, input: &str) {
        let is_new = self.editor.add_history_entry(input.trim()).unwrap_or(false);
        if is_new
            && let Some(path) = &self.history
            && let Err(error) = self.editor.append_history(path)
        {
            notify(format!("Note: the history cannot be kept in {}: {error}", path.display()));
            self.history = None;
        }
    }
}

fn converse(mut repl: Repl) -> Result<()> {
    let mut prompt = Prompt::new()?;
    print(format!(
        "wfst {}. Type :help for help, and Ctrl-D to leave.",
        env!("CARGO_PKG_VERSION")
    ))?;
    loop {
        prompt.editor.set_helper(Some(Assistant::new(repl.interpreter.names())));
        let Some(input) = prompt.read()? else { return Ok(()) };
        for piece in pieces(&input) {
            if !piece.trim().is_empty() && repl.enter(piece, 0)? == Outcome::Quit {
                return Ok(());
            }
        }
    }
}

/// Cuts typed or pasted lines before each command and after it.
fn pieces(input: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in input.split_inclusive('\n') {
        let piece = &input[start..end];
        let follows_command = || commands::is_command(piece) && !is_unfinished(piece);
        if !line.trim().is_empty() && (commands::is_command(line) || follows_command()) {
            pieces.push(piece);
            start = end;
        }
        end += line.len();
    }
    pieces.push(&input[start..]);
    pieces
}
