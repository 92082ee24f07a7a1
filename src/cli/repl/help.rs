//! `:help`.

use wfst::{Interpreter, editing};

use crate::cli::{Result, failure};

const LANGUAGE: &str = include_str!("../../../docs/language.md");
const STRINGS: &str = include_str!("../../../docs/strings.md");

/// A command of the REPL.
pub struct Command {
    /// Its name, with the colon.
    pub name: &'static str,
    /// What follows the name.
    arguments: &'static str,
    meaning: &'static str,
}

/// An operator or a constant that has a symbol.
pub struct Operator {
    /// Its symbol.
    pub symbol: &'static str,
    /// The names that complete to the symbol after a backslash.
    pub names: &'static [&'static str],
    /// Another way to write it, if the symbol is not ASCII.
    ascii: &'static str,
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
        meaning: "a picture, as .svg or .dot" },
    Command { name: ":time", arguments: "CODE",
        meaning: "run it, and say how long it took" },
    Command { name: ":explain", arguments: "X",
        meaning: "how a machine is built and computed, or a derivation's rules" },
    Command { name: ":trace", arguments: "x ∘ T",
        meaning: "what each rule or machine of a cascade makes of a string" },
    Command { name: ":quit", arguments: "",
        meaning: "leave, as Ctrl-D does" },
];

/// The operators, those that bind tightest first.
#[rustfmt::skip]
pub const OPERATORS: [Operator; 14] = [
    Operator { symbol: "Σ", names: &["Sigma", "any"], ascii: "any",
        meaning: "any one symbol" },
    Operator { symbol: "ε", names: &["eps", "epsilon"], ascii: "eps",
        meaning: "the empty string" },
    Operator { symbol: ":", names: &[], ascii: "",
        meaning: "A:B reads a string of A and writes one of B" },
    Operator { symbol: "*", names: &[], ascii: "",
        meaning: "X* is zero or more; X? is zero or one; X{m,n} is m to n" },
    Operator { symbol: "⁺", names: &["plus"], ascii: "{1,}",
        meaning: "one or more" },
    Operator { symbol: "⁻¹", names: &["inv"], ascii: "^-1",
        meaning: "the inverse: input and output swapped" },
    Operator { symbol: "^", names: &[], ascii: "",
        meaning: "X^λ raises each path's weight to a power" },
    Operator { symbol: "·", names: &["cdot", "times"], ascii: ".",
        meaning: "concatenation, or a product with a number" },
    Operator { symbol: "@", names: &[], ascii: "",
        meaning: "X @ w is X with the weight w" },
    Operator { symbol: "∘", names: &["circ"], ascii: ">>",
        meaning: "composition, the left machine first" },
    Operator { symbol: "∩", names: &["cap"], ascii: "&",
        meaning: "intersection; A \\ B is A without the strings of B" },
    Operator { symbol: "▷", names: &["rhd", "triangleright"], ascii: "|>",
        meaning: "M ▷ A weighs M's output by A" },
    Operator { symbol: "◁", names: &["lhd", "triangleleft"], ascii: "<|",
        meaning: "A ◁ M weighs M's input by A" },
    Operator { symbol: "+", names: &[], ascii: "|",
        meaning: "the sum" },
];

impl Command {
    fn line(&self) -> String {
        format!("  {:16} {}", format!("{} {}", self.name, self.arguments), self.meaning)
    }
}

impl Operator {
    fn line(&self) -> String {
        let name = self.names.first().map(|name| format!("\\{name}")).unwrap_or_default();
        format!("  {:3} {:5} {name:7} {}", self.symbol, self.ascii, self.meaning)
    }
}

/// Returns the part of the manual that describes a keyword.
fn section(keyword: &str) -> &'static str {
    let heading = match keyword {
        "semiring" => "Semirings",
        "rewrite" | "when" => "Rewrite rules",
        "start" | "final" => "`transducer`",
        "let" | "print" | "assert" | "import" | "as" | "tokens" => "Statements",
        "for" | "in" | "do" => "Loops",
        "transducer" | "wta" | "grammar" | "wtt" | "stag" | "scftg" => &format!("`{keyword}`"),
        "true" | "false" => "Values",
        _ => "Operators",
    };
    let mut sections = [LANGUAGE, STRINGS].into_iter().flat_map(|page| page.split("\n##"));
    let section = sections
        .find(|section| section.lines().next().is_some_and(|first| first.contains(heading)));
    section.unwrap_or_default().trim_start_matches('#').trim()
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
        _ if editing::KEYWORDS.contains(&name) => vec![section(name).into()],
        _ => {
            let operators = OPERATORS
                .iter()
                .filter(|operator| operator.symbol == name || operator.ascii == name);
            let commands = COMMANDS
                .iter()
                .filter(|command| command.name[1..] == *name.trim_start_matches(':'));
            operators.map(Operator::line).chain(commands.map(Command::line)).collect()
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
