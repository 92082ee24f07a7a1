//! `:help`.

use crate::cli::{Result, info};
use crate::eval::Interpreter;
use crate::syntax::{self, Diagnostic};

const LANGUAGE: &str = include_str!("../../../docs/language.md");
const STRINGS: &str = include_str!("../../../docs/strings.md");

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

/// The part of the manual that describes a keyword.
fn section(keyword: &str) -> &'static str {
    let heading = match keyword {
        "semiring" => "Semirings",
        "rewrite" | "when" => "Rewrite rules",
        "start" | "final" => "`transducer`",
        "let" | "print" | "assert" | "import" | "tokens" => "Statements",
        "transducer" | "wta" | "grammar" | "wtt" | "stag" | "scftg" => &format!("`{keyword}`"),
        "for" | "in" | "true" | "false" => "Values",
        _ => "Operators",
    };
    let mut sections = [LANGUAGE, STRINGS].into_iter().flat_map(|page| page.split("\n##"));
    let section = sections.find(|section| section.lines().next().is_some_and(|first| first.contains(heading)));
    section.unwrap_or_default().trim_start_matches('#').trim()
}

pub fn help(interpreter: &Interpreter, name: &str) -> Result<String> {
    let name = name.trim_end_matches("()");
    let operator = |&(symbol, names, ascii, meaning): &(&str, &[&str], &str, &str)| {
        format!(
            "  {symbol:3} {ascii:5} {:7} {meaning}",
            names.first().map(|name| format!("\\{name}")).unwrap_or_default()
        )
    };
    let command = |(name, rest, meaning): &(&str, &str, &str)| format!("  {:16} {meaning}", format!("{name} {rest}"));
    if let Some(entry) = interpreter.entry(Some(name)).filter(|entry| !entry.help.is_empty() || entry.signature != name)
    {
        return Ok(info::help(&entry));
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
            interpreter
                .library()
                .chunk_by(|a, b| a.section == b.section)
                .map(|entries| format!("{}: {}", entries[0].section, names(entries)))
                .collect()
        }
        _ if interpreter.entry(Some(name)).is_some() => {
            vec![format!("`{name}` has no help text; `##` lines above a `let` give it one")]
        }
        _ if syntax::KEYWORDS.contains(&name) => vec![section(name).into()],
        _ => {
            let operators =
                OPERATORS.iter().filter(|(symbol, _, ascii, _)| [symbol, ascii].contains(&&name)).map(operator);
            operators
                .chain(COMMANDS.iter().filter(|(own, ..)| own[1..] == *name.trim_start_matches(':')).map(command))
                .collect()
        }
    };
    if lines.is_empty() {
        return Err(Diagnostic::new(format!("there is no help for `{name}`")).suggesting(name, interpreter.names()));
    }
    Ok(lines.join("\n"))
}
