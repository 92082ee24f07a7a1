//! Highlighting and completion.

use std::borrow::Cow;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use wfst::editing::{self, Role};

use super::help::COMMANDS;
use crate::cli::terminal::wants_color;
use crate::cli::vocabulary;

/// What completes and colours a line.
pub struct Assistant {
    /// The names and keywords, in order.
    names: Vec<String>,
    paths: FilenameCompleter,
}

impl Assistant {
    /// Makes one that knows some names, besides the words of the language.
    pub fn new<'a>(defined: impl Iterator<Item = &'a str>) -> Self {
        let mut names: Vec<&str> = defined.collect();
        names.extend(vocabulary::words());
        names.sort_unstable();
        names.dedup();
        Self {
            names: names.into_iter().map(String::from).collect(),
            paths: FilenameCompleter::new(),
        }
    }

    fn names_from(&self, start: &str) -> Vec<Pair> {
        completions(self.names.iter().map(String::as_str), start)
    }
}

/// Offers the words that have some start.
fn completions<'a>(words: impl IntoIterator<Item = &'a str>, start: &str) -> Vec<Pair> {
    let fitting = words.into_iter().filter(|word| word.starts_with(start));
    fitting.map(|word| Pair { display: word.into(), replacement: word.into() }).collect()
}

/// Offers the symbol with this name, or with the only names that start so; and otherwise those
/// names.
fn symbols(typed: &str) -> Vec<Pair> {
    let fitting = vocabulary::symbols(typed);
    let exact = fitting.iter().find(|(name, _)| *name == typed);
    let only =
        fitting.first().filter(|(_, first)| fitting.iter().all(|(_, symbol)| symbol == first));
    if let Some(&(_, symbol)) = exact.or(only) {
        return completions([symbol], "");
    }
    let offer = |(name, symbol)| Pair {
        display: format!("\\{name} {symbol}"),
        replacement: format!("\\{name}"),
    };
    fitting.into_iter().map(offer).collect()
}

/// Tells whether what follows `:draw` is whole code and then the start of another word.
fn reaches_picture_name(text: &str) -> bool {
    text.trim_start().rsplit_once(' ').is_some_and(|(code, _)| !editing::is_unfinished(code))
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..position];
        let start = before
            .trim_end_matches(|character: char| character.is_alphanumeric() || character == '_')
            .len();
        let word = &before[start..];
        let is_quoted = editing::roles(before)
            .last()
            .is_some_and(|(range, role)| role == Role::Quoted && range.end == position);
        Ok(match before.trim_start().split_once(' ') {
            Some((":load" | ":save" | ":save!", _)) => self.paths.complete_path(line, position)?,
            None if before[..start].trim_start() == ":" => {
                (start - 1, completions(COMMANDS.map(|command| command.name), &before[start - 1..]))
            }
            _ if is_quoted => self.paths.complete_path(line, position)?,
            _ if before[..start].ends_with('\\') => {
                // With no such symbol, this is the difference `A\B`.
                let found = symbols(word);
                if found.is_empty() { (start, self.names_from(word)) } else { (start - 1, found) }
            }
            Some((":draw", rest)) if reaches_picture_name(rest) => {
                self.paths.complete_path(line, position)?
            }
            _ => (start, self.names_from(word)),
        })
    }
}

/// Returns some text in the colour of a role.
fn coloured(text: &str, role: Role) -> String {
    let colour = match role {
        Role::Keyword => "1;35",
        Role::Number => "33",
        Role::Quoted => "32",
        Role::Comment => "2",
        Role::Operator => "36",
    };
    format!("\x1b[{colour}m{text}\x1b[0m")
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if !wants_color() {
            return line.into();
        }
        let mut text = String::new();
        let mut code = line;
        if line.starts_with(':') {
            let (command, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
            text = coloured(command, Role::Keyword);
            code = rest;
        }
        let mut done = 0;
        for (range, role) in editing::roles(code) {
            text += &code[done..range.start];
            done = range.end;
            text += &coloured(&code[range], role);
        }
        (text + &code[done..]).into()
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
