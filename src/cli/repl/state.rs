//! What the REPL does with each input.

use std::path::PathBuf;

use wfst::{Context, Diagnostic, ErrorKind, Interpreter, Value, editing};

use super::{commands, display};
use crate::cli::terminal::{notify, print, report};
use crate::cli::{Result, failure};

/// What has come of an input.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// It has run.
    Done,
    /// Its error has been shown.
    Failed,
    /// It asks to leave.
    Quit,
}

/// A file that `:save` has written.
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// How much of the script it got.
    pub length: usize,
}

/// The state of the loop.
pub struct Repl<'a> {
    /// What runs the inputs.
    pub interpreter: &'a mut Interpreter,
    context: &'a Context,
    /// What has run, as a script.
    pub script: String,
    /// The files that `:save` has written.
    pub saved: Vec<Saved>,
    /// The lines of piped input before the present statement.
    lines_before: usize,
}

impl<'a> Repl<'a> {
    /// Starts in the interpreter's present mode.
    pub fn new(interpreter: &'a mut Interpreter, context: &'a Context) -> Self {
        Self {
            script: interpreter.mode_statements(),
            interpreter,
            context,
            saved: Vec::new(),
            lines_before: 0,
        }
    }

    /// Runs code or a command. An input that fails changes nothing.
    pub fn enter(&mut self, input: &str, lines_before: usize) -> Result<Outcome> {
        self.lines_before = lines_before;
        self.context.resume();
        let before = self.interpreter.checkpoint();
        let script_length = self.script.len();
        let done = match commands::split(input) {
            Some((":quit" | ":q" | ":exit", _)) => return Ok(Outcome::Quit),
            Some((command, rest)) => self.command(command, rest),
            None => self.run(input.trim_end()).map_err(|error| with_prompt_hint(error, input)),
        };
        let Err(error) = done else { return Ok(Outcome::Done) };
        if error.kind() == ErrorKind::ClosedPipe {
            return Err(error);
        }
        self.interpreter.roll_back(before)?;
        self.script.truncate(script_length);
        // Whatever an interrupted algorithm reports, the cause is the stop.
        let error = self.context.check().err().map_or(error, Diagnostic::from);
        notify(report(self.interpreter, &error));
        Ok(Outcome::Failed)
    }

    fn evaluate(&mut self, code: &str) -> Result<Option<Value>> {
        self.interpreter.forget_imports();
        let value = self.interpreter.run_named(code, "input", self.lines_before)?;
        self.context.check()?;
        Ok(value)
    }

    /// Runs code, shows its value, and adds it to the script.
    pub fn run(&mut self, code: &str) -> Result<()> {
        if code.is_empty() {
            return Ok(());
        }
        let Some(value) = self.evaluate(code)? else {
            self.record(code, "");
            return Ok(());
        };
        let shown = display::display(&value);
        self.context.check()?;
        print(shown)?;
        let (statements, expression) = code.split_at(editing::last_statement(code));
        self.record(statements, expression);
        Ok(())
    }

    /// Adds statements to the script, and a last expression, which there only `print` would show.
    fn record(&mut self, statements: &str, expression: &str) {
        if editing::continues_statement(statements) {
            self.script += "; ";
        }
        self.script += statements;
        if !expression.is_empty() {
            self.script.extend(["print ", expression]);
        }
        self.script += "\n";
    }

    /// Returns the value of some code. Whatever that defines is forgotten, as it is not saved.
    pub fn value(&mut self, code: &str) -> Result<Value> {
        let before = self.interpreter.checkpoint();
        let value = self.evaluate(code)?;
        self.interpreter.roll_back(before)?;
        value.ok_or_else(|| failure("this command needs an expression"))
    }
}

/// Gives an error the hint for a slip that only a prompt invites.
fn with_prompt_hint(error: Diagnostic, input: &str) -> Diagnostic {
    let indent = input.len() - input.trim_start().len();
    match input.trim().trim_end_matches("()") {
        word @ ("exit" | "quit" | "help") => {
            error.with_hint(format!("commands start with a colon, as in :{word}"))
        }
        code if editing::continues_statement(code) && error.offset() == Some(indent) => {
            error.with_hint("the line before has already run; to go on, end it with the operator")
        }
        _ => error,
    }
}
