//! Highlighting and completion.

use std::borrow::Cow;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::Validator;

use super::help::{COMMANDS, OPERATORS};
use crate::syntax::{self, Role};
use crate::weight::SemiringKind;

/// Besides the operators.
const SYMBOLS: [(&str, &str); 16] = [
    ("approx", "≈"),
    ("to", "→"),
    ("le", "≤"),
    ("ge", "≥"),
    ("ne", "≠"),
    ("alpha", "α"),
    ("beta", "β"),
    ("gamma", "γ"),
    ("delta", "δ"),
    ("theta", "θ"),
    ("lambda", "λ"),
    ("mu", "μ"),
    ("rho", "ρ"),
    ("sigma", "σ"),
    ("tau", "τ"),
    ("phi", "φ"),
];

pub struct Assistant {
    names: Vec<String>,
    paths: FilenameCompleter,
}

impl Assistant {
    pub fn new(mut names: Vec<String>) -> Self {
        let words = syntax::KEYWORDS
            .into_iter()
            .chain(SemiringKind::ALL.map(SemiringKind::name))
            .chain(["exact", "chars", "words"]);
        names.extend(words.map(String::from));
        names.sort();
        names.dedup();
        Self { names, paths: FilenameCompleter::new() }
    }
}

fn plain<'a>(words: impl Iterator<Item = &'a str>, start: &str) -> Vec<Pair> {
    words
        .filter(|word| word.starts_with(start))
        .map(|word| Pair { display: word.into(), replacement: word.into() })
        .collect()
}

/// The symbol with this name, or with the only names that start so; and otherwise those names.
fn symbols(typed: &str) -> Vec<Pair> {
    let named = OPERATORS.iter().flat_map(|&(symbol, names, ..)| names.iter().map(move |&name| (name, symbol)));
    let all: Vec<_> = named.chain(SYMBOLS).filter(|(name, _)| name.starts_with(typed)).collect();
    let only = all.first().filter(|(_, first)| all.iter().all(|(_, symbol)| symbol == first));
    match all.iter().find(|(name, _)| *name == typed).or(only) {
        Some(&(_, symbol)) => vec![Pair { display: symbol.into(), replacement: symbol.into() }],
        None => all
            .iter()
            .map(|(name, symbol)| Pair { display: format!("\\{name} {symbol}"), replacement: format!("\\{name}") })
            .collect(),
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..position];
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let is_quoted =
            syntax::roles(before).last().is_some_and(|(range, role)| role == Role::Quoted && range.end == position);
        Ok(match before.trim_start().split_once(' ') {
            Some((":load" | ":save" | ":save!", _)) => self.paths.complete_path(line, position)?,
            None if before[..start].trim_start() == ":" => {
                (start - 1, plain(COMMANDS.iter().map(|(name, ..)| *name), &before[start - 1..]))
            }
            _ if is_quoted => self.paths.complete_path(line, position)?,
            _ if before[..start].ends_with('\\') => {
                // `A\B` is a difference.
                let found = symbols(&before[start..]);
                if found.is_empty() {
                    (start, plain(self.names.iter().map(|name| &**name), &before[start..]))
                } else {
                    (start - 1, found)
                }
            }
            Some((":draw", rest))
                if rest.trim_start().contains(' ') && !syntax::is_unfinished(&rest[..rest.rfind(' ').unwrap_or(0)]) =>
            {
                self.paths.complete_path(line, position)?
            }
            _ => (start, plain(self.names.iter().map(|name| &**name), &before[start..])),
        })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if !crate::cli::wants_color() {
            return line.into();
        }
        let command = if line.starts_with(':') { line.find(' ').unwrap_or(line.len()) } else { 0 };
        let roles =
            syntax::roles(&line[command..]).map(|(range, role)| (range.start + command..range.end + command, role));
        let (mut text, mut done) = (String::new(), 0);
        for (range, role) in (command > 0).then_some((0..command, Role::Keyword)).into_iter().chain(roles) {
            let colour = match role {
                Role::Keyword => "1;35",
                Role::Number => "33",
                Role::Quoted => "32",
                Role::Comment => "2",
                Role::Operator => "36",
            };
            text.extend([&line[done..range.start], "\x1b[", colour, "m", &line[range.clone()], "\x1b[0m"]);
            done = range.end;
        }
        (text + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {}

impl rustyline::Helper for Assistant {}
