//! `:help`.

use wfst::Interpreter;

use crate::cli::vocabulary::{self, OPERATORS, Operator};
use crate::cli::{Result, failure};

/// A command of the REPL.
pub struct Command {
    /// Its name, with the colon.
    pub name: &'static str,
    /// What follows the name.
    arguments: &'static str,
    meaning: &'static str,
}

/// The commands, in the order of the help.
#[rustfmt::skip]
pub const COMMANDS: [Command; 9] = [
    Command { name: ":help", arguments: "[NAME]",
        meaning: "a function's formula and example; `:help operators` lists those" },
    Command { name: ":names", arguments: "",
        meaning: "what you have defined" },
    Command { name: ":load", arguments: "FILE",
        meaning: "run a script and take its names, semiring and tokens" },
    Command { name: ":save", arguments: "FILE",
        meaning: "what you typed without an error, as a script; :save! replaces a file" },
    Command { name: ":draw", arguments: "X [FILE]",
        meaning: "a picture, as .svg, .dot or .tex; `X as run`, `as steps`, `as step N` or `as chart` picks a view" },
    Command { name: ":time", arguments: "CODE",
        meaning: "run it, and say how long it took" },
    Command { name: ":explain", arguments: "X",
        meaning: "how a machine is built and computed, or a derivation's rules" },
    Command { name: ":trace", arguments: "x ∘ T",
        meaning: "what each rule or machine of a cascade makes of a string" },
    Command { name: ":quit", arguments: "",
        meaning: "leave, as Ctrl-D does" },
];

impl Command {
    fn line(&self) -> String {
        format!("  {:16} {}", format!("{} {}", self.name, self.arguments), self.meaning)
    }
}

/// Returns the help on a name, a keyword, an operator, a command or a topic.
pub fn help(interpreter: &Interpreter, name: &str) -> Result<String> {
    let name = name.trim_end_matches("()");
    let entry = interpreter.entry(Some(name));
    if let Some(entry) = &entry
        && (!entry.help.is_empty() || entry.signature != name)
    {
        return Ok(entry.to_string());
    }
    let lines = match name {
        "" => overview(),
        "operators" => OPERATORS.iter().map(Operator::line).collect(),
        "library" => library(interpreter),
        _ if entry.is_some() => {
            vec![format!("`{name}` has no help text; `##` lines above a `let` give it one")]
        }
        _ => {
            let commands = COMMANDS
                .iter()
                .filter(|command| command.name[1..] == *name.trim_start_matches(':'));
            vocabulary::help(name).into_iter().chain(commands.map(Command::line)).collect()
        }
    };
    if lines.is_empty() {
        return Err(
            failure(format!("there is no help for `{name}`")).suggesting(name, interpreter.names())
        );
    }
    Ok(lines.join("\n"))
}

fn overview() -> Vec<String> {
    let start = "Type an expression to see its value, or `let name = …` to define one. \
                 Try spectrum(2)(\"abab\", \"babb\").";
    let end = "Tab completes names and paths, and turns \\circ, \\inv, \\Sigma and the like into \
               symbols. Ctrl-C stops a computation.\n`:help library` lists the functions.";
    let mut lines = vec![start.to_owned()];
    lines.extend(COMMANDS.iter().map(Command::line));
    lines.push(end.into());
    lines
}

/// Lists the names in each part of the library.
fn library(interpreter: &Interpreter) -> Vec<String> {
    let mut lines = Vec::new();
    for part in interpreter.library().chunk_by(|earlier, later| earlier.section == later.section) {
        let names: Vec<&str> =
            part.iter().filter_map(|entry| entry.signature.split('(').next()).collect();
        lines.push(format!("{}: {}", part[0].section, names.join(" ")));
    }
    lines
}
