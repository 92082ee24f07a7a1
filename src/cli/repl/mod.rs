//! The read-eval-print loop, at a terminal or on piped input.

mod display;
mod editor;
mod help;
mod pipe;
mod session;

use std::io::IsTerminal;
use std::path::PathBuf;

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::spec::Context;
use super::{Result, notify, print};
use crate::base::limits::{Stop, set_stop};
use crate::syntax::{self, Diagnostic};
use editor::Assistant;
use session::{Outcome, Session};

/// Returns false if piped input had an error.
pub fn run(context: &mut Context) -> Result<bool> {
    let session = Session::new(context);
    if std::io::stdin().is_terminal() { converse(session).map(|()| true) } else { pipe::read(session) }
}

fn is_unfinished(input: &str) -> bool {
    syntax::is_unfinished(session::code_of(input))
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("WFST_HISTORY").map(PathBuf::from);
    chosen.or_else(|| Some(std::env::home_dir()?.join(".wfst_history"))).filter(|path| !path.as_os_str().is_empty())
}

fn converse(mut session: Session) -> Result<()> {
    let unusable = |error: ReadlineError| Diagnostic::new(format!("cannot use the terminal: {error}"));
    let config =
        Config::builder().completion_type(CompletionType::List).max_history_size(10_000).map_err(unusable)?.build();
    let mut editor: Editor<Assistant, FileHistory> = Editor::with_config(config).map_err(unusable)?;
    let mut history = history_file();
    history.iter().for_each(|path| _ = editor.load_history(path));
    let interrupt = || {
        if set_stop(Some(Stop::Interrupt)) {
            notify("\nStill stopping. Ctrl-\\ ends the program.");
        }
    };
    ctrlc::set_handler(interrupt).map_err(|error| Diagnostic::new(format!("cannot catch Ctrl-C: {error}")))?;
    print(format!("wfst {}. Type :help for help, and Ctrl-D to leave.", env!("CARGO_PKG_VERSION")))?;
    let mut input = String::new();
    loop {
        editor.set_helper(Some(Assistant::new(session.names())));
        let read = editor.readline(if input.is_empty() { "wfst> " } else { "  ... " });
        let is_dropped = matches!(read, Err(ReadlineError::Interrupted));
        match read {
            Ok(line) => input = input + &line + "\n",
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) if input.is_empty() => return Ok(()),
            Err(ReadlineError::Eof) => input += "\n\n",
            Err(error) => return Err(unusable(error)),
        }
        // Two empty lines end even unfinished input, to show what it lacks.
        if !is_dropped && pieces(&input).pop().is_some_and(is_unfinished) && !input.ends_with("\n\n\n") {
            continue;
        }
        let whole = std::mem::take(&mut input);
        if editor.add_history_entry(whole.trim()).is_ok_and(|is_new| is_new)
            && let Some((path, Err(error))) = history.as_ref().map(|path| (path.clone(), editor.append_history(path)))
        {
            notify(format!("Note: the history cannot be kept in {}: {error}", path.display()));
            history = None;
        }
        for piece in pieces(&whole).into_iter().filter(|piece| !is_dropped && !piece.trim().is_empty()) {
            match session.enter(piece, 0)? {
                Outcome::Quit => return Ok(()),
                Outcome::Done | Outcome::Failed => {}
            }
        }
    }
}

/// Typed or pasted lines, cut before each command and after it.
fn pieces(input: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    for line in input.split_inclusive('\n') {
        let piece = &input[start..end];
        if !line.trim().is_empty()
            && (session::is_command(line) || (session::is_command(piece) && !is_unfinished(piece)))
        {
            pieces.push(piece);
            start = end;
        }
        end += line.len();
    }
    pieces.push(&input[start..]);
    pieces
}
