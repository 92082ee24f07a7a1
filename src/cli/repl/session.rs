//! What the REPL does with each input, and its commands.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rustyline::completion::unescape;

use super::display;
use super::help::{COMMANDS, help};
use crate::base::limits;
use crate::cli::spec::Context;
use crate::cli::{Result, notify, print};
use crate::eval::{Interpreter, Value, picture_format};
use crate::format::{self, file};
use crate::symbol::quote;
use crate::syntax::{self, Diagnostic};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Done,
    Failed,
    Quit,
}

pub struct Session<'a> {
    interpreter: &'a mut Interpreter,
    /// What has run, as a script.
    script: String,
    /// Each file that `:save` has written, and how much of the script it got.
    saved: Vec<(PathBuf, usize)>,
    /// Of the piped input, before the present statement.
    lines_before: usize,
}

fn split(input: &str) -> Option<(&str, &str)> {
    let input = input.trim();
    input
        .starts_with(':')
        .then(|| input.split_once(char::is_whitespace).map_or((input, ""), |(command, rest)| (command, rest.trim())))
}

/// Whether a line is surely a command, and does not go on with the `:` of a cross product.
pub fn is_command(line: &str) -> bool {
    split(line).is_some_and(|(word, _)| COMMANDS.iter().any(|(name, ..)| *name == word.trim_end_matches('!')))
}

/// The part of an input that is code.
pub fn code_of(input: &str) -> &str {
    match split(input) {
        Some((":time" | ":explain", code)) => code,
        Some((":draw", rest)) => with_picture_file(rest).0,
        Some(_) => "",
        None => input,
    }
}

fn unquoted(path: &str) -> PathBuf {
    let escape = (cfg!(unix) && !path.starts_with('\'')).then_some('\\');
    let path = unescape(path.trim_matches(['"', '\'']), escape);
    let path = Path::new(&*path);
    path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// Whether a path typed here would lead elsewhere in a script saved at `script`.
fn is_lost_from(script: &Path, typed: &Path) -> bool {
    script.parent().is_some_and(|folder| folder.join(typed).canonicalize().ok() != typed.canonicalize().ok())
}

/// Code, and the name of a picture if one follows it.
fn with_picture_file(text: &str) -> (&str, Option<PathBuf>) {
    let start = match text.chars().last() {
        Some(quote @ ('"' | '\'')) => text[..text.len() - 1].rfind(quote),
        _ => text.rmatch_indices(char::is_whitespace).map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\')),
    };
    let parts = start.map(|start| (text[..start].trim(), unquoted(text[start..].trim())));
    let is_picture = |path: &Path| ["svg", "dot", "gv", "png", "pdf"].contains(&&*file::extension(path));
    parts
        .filter(|(code, path)| !code.is_empty() && is_picture(path))
        .map_or((text, None), |(code, path)| (code, Some(path)))
}

impl<'a> Session<'a> {
    pub fn new(context: &'a mut Context) -> Self {
        let script = context.interpreter.mode.statements(None);
        Self { interpreter: context.interpreter, script, saved: Vec::new(), lines_before: 0 }
    }

    pub fn names(&self) -> Vec<String> {
        self.interpreter.names().map(String::from).collect()
    }

    /// An input that fails changes nothing.
    pub fn enter(&mut self, input: &str, lines_before: usize) -> Result<Outcome> {
        self.lines_before = lines_before;
        limits::set_stop(None);
        let (before, typed) = (self.interpreter.checkpoint(), self.script.len());
        let done = match split(input) {
            Some((":quit" | ":q" | ":exit", _)) => return Ok(Outcome::Quit),
            Some((command, rest)) => self.command(command, rest),
            None => self.run(input.trim_end()).map_err(|error| match input.trim().trim_end_matches("()") {
                word @ ("exit" | "quit" | "help") => {
                    error.with_hint(format!("commands start with a colon, as in :{word}"))
                }
                code if syntax::continues_statement(code)
                    && error.span.is_some_and(|span| span.start + input.trim_start().len() == input.len()) =>
                {
                    error.with_hint("the line before has already run; to go on, end it with the operator")
                }
                _ => error,
            }),
        };
        let Err(error) = done else { return Ok(Outcome::Done) };
        if error.is_closed_pipe {
            return Err(error);
        }
        self.interpreter.roll_back(before);
        self.script.truncate(typed);
        // Whatever an interrupted algorithm reports, the cause is the stop.
        let error = limits::proceed().err().map_or(error, Diagnostic::from);
        notify(crate::cli::report(self.interpreter, &error));
        Ok(Outcome::Failed)
    }

    fn evaluate(&mut self, code: &str) -> Result<Option<Value>> {
        self.interpreter.forget_imports();
        let value = self.interpreter.run_named(code, "input", self.lines_before)?;
        Ok(limits::proceed().map(|()| value)?)
    }

    fn run(&mut self, code: &str) -> Result<()> {
        if let Some(value) = self.evaluate(code)? {
            let shown = display::display(&value);
            limits::proceed()?;
            print(shown)?;
        }
        // In a script, only `print` shows a value.
        let (before, last) = code.split_at(syntax::last_expression(code).unwrap_or(code.len()));
        let separator = if syntax::continues_statement(before) { "; " } else { "" };
        self.script.extend(
            [separator, before, if last.is_empty() { "" } else { "print " }, last, "\n"]
                .into_iter()
                .filter(|_| !code.is_empty()),
        );
        Ok(())
    }

    /// Whatever the code defines is forgotten, as it is not saved.
    fn value(&mut self, code: &str) -> Result<Value> {
        let before = self.interpreter.checkpoint();
        let value = self.evaluate(code)?;
        self.interpreter.roll_back(before);
        value.ok_or_else(|| Diagnostic::new("this command needs an expression"))
    }

    fn command(&mut self, command: &str, rest: &str) -> Result<()> {
        match (command, rest) {
            (":help" | ":h" | ":?", name) => print(help(self.interpreter, name)?),
            (":names", _) => print(self.interpreter.defined_names().join(" ")),
            (":load" | ":save" | ":save!", "") => Err(Diagnostic::new(format!("{command} needs the name of a file"))),
            (":load", path) => self.load(&unquoted(path)),
            (":save" | ":save!", path) => self.save(unquoted(path), command == ":save!"),
            (":draw", rest) => {
                let (code, path) = with_picture_file(rest);
                let free =
                    || (1..).map(|number| PathBuf::from(format!("picture-{number}.svg"))).find(|path| !path.exists());
                let path = path.or_else(free).unwrap_or_default();
                let picture =
                    self.value(code)?.picture(picture_format(&path)?, None, self.interpreter.mode.semiring)?;
                format::write(&path, picture.as_bytes())?;
                print(format!("Wrote {}", path.display()))
            }
            (":time", code) => {
                let start = Instant::now();
                self.run(code)?;
                print(format!("{:.1?}", start.elapsed()))
            }
            (":explain", code) => print(display::explanation(&self.value(code)?)?),
            _ => Err(Diagnostic::new(format!("there is no command `{command}`"))
                .with_hint(":help lists them")
                .suggesting(command, COMMANDS.map(|(name, ..)| name))),
        }
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let literal = quote(&path.to_string_lossy(), '"');
        if format::MachineFormat::of(path).is_some() {
            return Err(Diagnostic::new(":load runs a script, but this file holds a machine")
                .with_hint(format!("write let M = load({literal})")));
        }
        let (before, mode) = (self.interpreter.checkpoint(), self.interpreter.mode);
        self.run(&format!("import {literal}"))?;
        let (names, settings) =
            (self.interpreter.names_since(&before).join(" "), self.interpreter.imported_mode.statements(Some(mode)));
        self.run(settings.trim_end())?;
        print(format!(
            "Loaded {}",
            [&*names]
                .into_iter()
                .chain(settings.lines())
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("; ")
        ))
    }

    fn save(&mut self, path: PathBuf, replaces: bool) -> Result<()> {
        let is_unchanged = |(saved, length): &(PathBuf, usize)| {
            *saved == path && std::fs::read(saved).is_ok_and(|held| held == self.script.as_bytes()[..*length])
        };
        if format::check_apart(&path, &self.interpreter.files_read).is_err() {
            return Err(Diagnostic::new(format!(
                "what you typed reads {}, so it cannot be saved there",
                path.display()
            )));
        } else if let Some(read) = self.interpreter.files_read.iter().find(|read| is_lost_from(&path, read)) {
            let message = format!("saved there, the script would not find {}", read.display());
            return Err(Diagnostic::new(message)
                .with_hint("a script's paths are relative to its own folder, so save it in the current one"));
        } else if path.exists() && !replaces && !self.saved.iter().any(is_unchanged) {
            let was_saved = self.saved.iter().any(|(saved, _)| *saved == path);
            let state = if was_saved { "has changed since it was saved" } else { "exists" };
            return Err(Diagnostic::new(format!("{} {state}", path.display())).with_hint(":save! replaces it"));
        }
        format::write(&path, self.script.as_bytes())?;
        print(format!("Wrote {}", path.display()))?;
        self.saved.push((path, self.script.len()));
        Ok(())
    }
}
