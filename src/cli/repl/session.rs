//! What the REPL does with each input, and its commands.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::display;
use crate::base::limits;
use crate::cli::spec::Context;
use crate::cli::{Result, info, notify, print};
use crate::eval::{Interpreter, Value, picture_format};
use crate::format::{self, file};
use crate::symbol::quote;
use crate::syntax::{self, Diagnostic};

/// Each command, what follows it, and what it does.
pub const COMMANDS: [(&str, &str, &str); 8] = [
    (":help", "[NAME]", "a function's formula and example; `:help operators` lists those"),
    (":names", "", "what you have defined"),
    (":load", "FILE", "run a script and take its names, semiring and tokens"),
    (":save", "FILE", "what you typed without an error, as a script; :save! replaces a file"),
    (":draw", "X [FILE]", "a picture, as .svg or .dot"),
    (":time", "CODE", "run it, and say how long it took"),
    (":explain", "X", "how a machine is built and computed, or a derivation's rules"),
    (":quit", "", "leave, as Ctrl-D does"),
];

/// Each symbol, its names after a backslash, its ASCII spelling and its meaning.
pub const OPERATORS: [(&str, &[&str], &str, &str); 14] = [
    ("Σ", &["Sigma", "any"], "any", "any one symbol"),
    ("ε", &["eps", "epsilon"], "eps", "the empty string"),
    (":", &[], "", "A:B reads a string of A and writes one of B"),
    ("*", &[], "", "X* is zero or more; X? is zero or one; X{m,n} is m to n"),
    ("⁺", &["plus"], "{1,}", "one or more"),
    ("⁻¹", &["inv"], "^-1", "the inverse: input and output swapped"),
    ("^", &[], "", "X^λ raises each path's weight to a power"),
    ("·", &["cdot", "times"], ".", "concatenation, or a product with a number"),
    ("@", &[], "", "X @ w is X with the weight w"),
    ("∘", &["circ"], ">>", "composition, the left machine first"),
    ("∩", &["cap"], "&", "intersection; A \\ B is A without the strings of B"),
    ("▷", &["rhd", "triangleright"], "|>", "M ▷ A weighs M's output by A"),
    ("◁", &["lhd", "triangleleft"], "<|", "A ◁ M weighs M's input by A"),
    ("+", &[], "|", "the sum"),
];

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
    saved: Vec<PathBuf>,
}

fn split(input: &str) -> Option<(&str, &str)> {
    let input = input.trim();
    input
        .starts_with(':')
        .then(|| input.split_once(char::is_whitespace).map_or((input, ""), |(command, rest)| (command, rest.trim())))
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
    let path = Path::new(path.trim_matches(['"', '\'']));
    path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// Code, and the name of a picture if one follows it.
fn with_picture_file(text: &str) -> (&str, Option<PathBuf>) {
    let start = match text.strip_suffix('"') {
        Some(open) => open.rfind('"'),
        None => text.rfind(char::is_whitespace),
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
        Self { interpreter: context.interpreter, script, saved: Vec::new() }
    }

    pub fn names(&self) -> Vec<String> {
        self.interpreter.names().map(String::from).collect()
    }

    /// An input that fails changes nothing. `place` names it in messages.
    pub fn enter(&mut self, input: &str, place: &str) -> Result<Outcome> {
        limits::set_stop(None);
        let (before, typed) = (self.interpreter.checkpoint(), self.script.len());
        let done = match split(input) {
            Some((":quit" | ":q" | ":exit", _)) => return Ok(Outcome::Quit),
            Some((command, rest)) => self.command(command, rest, place),
            None => self.run(input.trim_end(), place),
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

    fn evaluate(&mut self, code: &str, place: &str) -> Result<Option<Value>> {
        self.interpreter.forget_imports();
        let value = self.interpreter.run_named(code, place)?;
        Ok(limits::proceed().map(|()| value)?)
    }

    fn run(&mut self, code: &str, place: &str) -> Result<()> {
        if let Some(value) = self.evaluate(code, place)? {
            let shown = display::display(&value);
            limits::proceed()?;
            print(shown)?;
        }
        // In a script, only `print` shows a value.
        let (before, last) = code.split_at(syntax::last_expression(code).unwrap_or(code.len()));
        self.script.extend(
            [before, if last.is_empty() { "" } else { "print " }, last, "\n"].into_iter().filter(|_| !code.is_empty()),
        );
        Ok(())
    }

    /// Whatever the code defines is forgotten, as it is not saved.
    fn value(&mut self, code: &str, place: &str) -> Result<Value> {
        let before = self.interpreter.checkpoint();
        let value = self.evaluate(code, place)?;
        self.interpreter.roll_back(before);
        value.ok_or_else(|| Diagnostic::new("this command needs an expression"))
    }

    fn command(&mut self, command: &str, rest: &str, place: &str) -> Result<()> {
        match (command, rest) {
            (":help" | ":h" | ":?", name) => self.help(name),
            (":names", _) => print(self.interpreter.defined_names().join(" ")),
            (":load" | ":save" | ":save!", "") => Err(Diagnostic::new(format!("{command} needs the name of a file"))),
            (":load", path) => self.load(&unquoted(path), place),
            (":save" | ":save!", path) => self.save(unquoted(path), command == ":save!"),
            (":draw", rest) => {
                let (code, path) = with_picture_file(rest);
                let free =
                    || (1..).map(|number| PathBuf::from(format!("picture-{number}.svg"))).find(|path| !path.exists());
                let path = path.or_else(free).unwrap_or_default();
                let picture =
                    self.value(code, place)?.picture(picture_format(&path)?, None, self.interpreter.mode.semiring)?;
                format::write(&path, picture.as_bytes())?;
                print(format!("Wrote {}", path.display()))
            }
            (":time", code) => {
                let start = Instant::now();
                self.run(code, place)?;
                print(format!("{:.1?}", start.elapsed()))
            }
            (":explain", code) => print(display::explanation(&self.value(code, place)?)?),
            _ => Err(Diagnostic::new(format!("there is no command `{command}`"))
                .with_hint(":help lists them")
                .suggesting(command, COMMANDS.map(|(name, ..)| name))),
        }
    }

    fn help(&self, name: &str) -> Result<()> {
        let name = name.trim_end_matches("()");
        let operator = |&(symbol, names, ascii, meaning): &(&str, &[&str], &str, &str)| {
            format!(
                "  {symbol:3} {ascii:5} {:7} {meaning}",
                names.first().map(|name| format!("\\{name}")).unwrap_or_default()
            )
        };
        let command =
            |(name, rest, meaning): &(&str, &str, &str)| format!("  {:16} {meaning}", format!("{name} {rest}"));
        if let Some(entry) =
            self.interpreter.entry(Some(name)).filter(|entry| !entry.help.is_empty() || entry.signature != name)
        {
            return print(info::help(&entry));
        }
        let lines: Vec<String> = match name {
            "" => {
                let start = "Type an expression to see its value, or `let name = …` to define one. Try spectrum(2)(\"abab\", \"babb\").";
                let end = "Tab completes names and paths, and turns \\circ, \\inv, \\Sigma and the like into symbols. Ctrl-C stops a computation.\n\
                           `:help library` lists the functions.";
                [start.into()].into_iter().chain(COMMANDS.iter().map(command)).chain([end.into()]).collect()
            }
            "operators" => OPERATORS.iter().map(operator).collect(),
            "library" => {
                let names = |entries: &[crate::eval::Entry]| {
                    entries.iter().filter_map(|entry| entry.signature.split('(').next()).collect::<Vec<_>>().join(" ")
                };
                self.interpreter
                    .library()
                    .chunk_by(|a, b| a.section == b.section)
                    .map(|entries| format!("{}: {}", entries[0].section, names(entries)))
                    .collect()
            }
            _ if self.interpreter.entry(Some(name)).is_some() => {
                vec![format!("`{name}` has no help text; `##` lines above a `let` give it one")]
            }
            _ if syntax::KEYWORDS.contains(&name) => vec![format!(
                "`{name}` is a keyword; the manual's page on the language describes it, and `wfst examples` shows it in use"
            )],
            _ => {
                let operators =
                    OPERATORS.iter().filter(|(symbol, _, ascii, _)| [symbol, ascii].contains(&&name)).map(operator);
                operators
                    .chain(COMMANDS.iter().filter(|(own, ..)| own[1..] == *name.trim_start_matches(':')).map(command))
                    .collect()
            }
        };
        if lines.is_empty() {
            return Err(
                Diagnostic::new(format!("there is no help for `{name}`")).suggesting(name, self.interpreter.names())
            );
        }
        print(lines.join("\n"))
    }

    fn load(&mut self, path: &Path, place: &str) -> Result<()> {
        let literal = quote(&path.to_string_lossy(), '"');
        if format::MachineFormat::of(path).is_some() {
            return Err(Diagnostic::new(":load runs a script, but this file holds a machine")
                .with_hint(format!("write let M = load({literal})")));
        }
        let (before, mode) = (self.interpreter.checkpoint(), self.interpreter.mode);
        self.run(&format!("import {literal}"), place)?;
        let (names, settings) =
            (self.interpreter.names_since(&before).join(" "), self.interpreter.imported_mode.statements(Some(mode)));
        self.run(settings.trim_end(), place)?;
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
        let is_same =
            |other: &PathBuf| path.canonicalize().is_ok_and(|own| other.canonicalize().is_ok_and(|other| own == other));
        if self.interpreter.files_read.iter().any(is_same) {
            return Err(Diagnostic::new(format!(
                "what you typed reads {}, so it cannot be saved there",
                path.display()
            )));
        } else if path.exists() && !replaces && !self.saved.iter().any(is_same) {
            return Err(Diagnostic::new(format!("{} exists", path.display())).with_hint(":save! replaces it"));
        }
        format::write(&path, self.script.as_bytes())?;
        print(format!("Wrote {}", path.display()))?;
        if !self.interpreter.files_read.is_empty()
            && path.parent().is_some_and(|folder| folder.components().any(|part| part != std::path::Component::CurDir))
        {
            notify(
                "Note: paths in a script are relative to its folder, and those typed here were relative to the current one",
            );
        }
        self.saved.push(path);
        Ok(())
    }
}
