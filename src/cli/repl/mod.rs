//! The read-eval-print loop, at a terminal or on piped input.

mod display;
mod editor;
mod session;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::spec::Context;
use super::{Result, notify, print};
use crate::base::limits::{Stop, set_stop};
use crate::format::file::Batches;
use crate::syntax::{self, Diagnostic};
use editor::Assistant;
use session::{Outcome, Session};

/// Returns false if piped input had an error.
pub fn run(context: &mut Context) -> Result<bool> {
    let session = Session::new(context);
    if std::io::stdin().is_terminal() { converse(session).map(|()| true) } else { read_pipe(session) }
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
        match editor.readline(if input.is_empty() { "wfst> " } else { "  ... " }) {
            Ok(line) => input = input + &line + "\n",
            Err(ReadlineError::Interrupted) => input.clear(),
            Err(ReadlineError::Eof) if input.is_empty() => return Ok(()),
            Err(ReadlineError::Eof) => input += "\n\n",
            Err(error) => return Err(unusable(error)),
        }
        // Two empty lines end even unfinished input, to show what it lacks.
        if is_unfinished(&input) && !input.ends_with("\n\n\n") {
            continue;
        }
        let whole = std::mem::take(&mut input);
        if editor.add_history_entry(whole.trim()).is_ok_and(|is_new| is_new)
            && let Some((path, Err(error))) = history.as_ref().map(|path| (path.clone(), editor.append_history(path)))
        {
            notify(format!("Note: the history cannot be kept in {}: {error}", path.display()));
            history = None;
        }
        if !whole.trim().is_empty() && session.enter(&whole, "input")? == Outcome::Quit {
            return Ok(());
        }
    }
}

/// A statement runs when it is complete, unless the next line has already come and goes on with it.
fn read_pipe(mut session: Session) -> Result<bool> {
    let (mut batches, mut is_clean) = (Batches::open(Path::new("-"), Some(usize::MAX))?, true);
    let (mut input, mut number, mut first) = (String::new(), 0, 1);
    while !batches.is_over() {
        let mut text = String::new();
        batches.append_to(&mut text)?;
        let lines: Vec<&str> = text.lines().chain(batches.is_over().then_some("")).collect();
        let mut retry_at = 0;
        for (at, line) in lines.iter().enumerate() {
            (input, number) = (input + line + "\n", number + 1);
            let is_filled = |line: &&&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
            let next = || lines[at + 1..].iter().find(is_filled);
            let (is_last, is_command) =
                (batches.is_over() && at + 1 == lines.len(), input.trim_start().starts_with(':'));
            let is_continued = || {
                !is_command
                    && is_filled(&line)
                    && next()
                        .is_some_and(|next| !next.trim_start().starts_with(':') && syntax::continues_statement(next))
            };
            // Only a closing bracket can end a long block, so it is not parsed anew for every line.
            let may_end = input.len() < 4_096
                || input.len() > retry_at
                || line.contains('}')
                || line.trim_start().starts_with([')', ']'])
                || at + 1 == lines.len();
            if !is_last
                && (!may_end || is_continued() || (!is_filled(&line) && first < number) || is_unfinished(&input))
            {
                retry_at = if may_end { 2 * input.len() } else { retry_at };
                continue;
            }
            match session.enter(&std::mem::take(&mut input), &format!("from line {first}"))? {
                Outcome::Quit => return Ok(is_clean),
                outcome => is_clean &= outcome == Outcome::Done,
            }
            first = number + 1;
        }
    }
    Ok(is_clean)
}
