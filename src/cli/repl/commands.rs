//! The REPL's commands, which start with a colon.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rustyline::completion::unescape;
use wfst::{MachineFormat, Output, PictureFormat, View, editing, files};

use super::display;
use super::help::{COMMANDS, help};
use super::state::{Repl, Saved};
use crate::cli::draw::FOREIGN_PICTURES;
use crate::cli::terminal::print;
use crate::cli::{Result, failure};

/// What `:save` does about a file that it has not written.
#[derive(Clone, Copy, PartialEq)]
enum Existing {
    Keep,
    Replace,
}

/// Returns the command of an input and what follows it, if the input starts with a colon.
pub fn split(input: &str) -> Option<(&str, &str)> {
    let input = input.trim();
    if !input.starts_with(':') {
        return None;
    }
    let (command, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
    Some((command, rest.trim()))
}

/// Tells whether a line is surely a command, and does not go on with the `:` of a cross product.
pub fn is_command(line: &str) -> bool {
    split(line).is_some_and(|(word, _)| {
        COMMANDS.iter().any(|command| command.name == word.trim_end_matches('!'))
    })
}

/// Returns the part of an input that is code.
pub fn code_of(input: &str) -> &str {
    match split(input) {
        Some((":time" | ":explain" | ":trace", code)) => code,
        Some((":draw", rest)) => split_view(picture_file(rest).map_or(rest, |(code, _)| code)).0,
        Some(_) => "",
        None => input,
    }
}

/// Reads a path as a shell would.
fn unquoted(path: &str) -> PathBuf {
    let escape = (cfg!(unix) && !path.starts_with('\'')).then_some('\\');
    let path = PathBuf::from(&*unescape(path.trim_matches(['"', '\'']), escape));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

/// Tells whether a path typed here would lead elsewhere in a script saved at `script`.
fn is_lost_from(script: &Path, typed: &Path) -> bool {
    script
        .parent()
        .is_some_and(|folder| folder.join(typed).canonicalize().ok() != typed.canonicalize().ok())
}

/// Splits a text into code and the name of a picture, if it ends with one.
fn picture_file(text: &str) -> Option<(&str, PathBuf)> {
    let start = match text.chars().last()? {
        quote @ ('"' | '\'') => text[..text.len() - 1].rfind(quote)?,
        _ => text
            .rmatch_indices(char::is_whitespace)
            .map(|(at, _)| at)
            .find(|&at| !text[..at].ends_with('\\'))?,
    };
    let code = text[..start].trim();
    let path = unquoted(text[start..].trim());
    let extension = files::extension(&path);
    let is_picture =
        PictureFormat::named(&extension).is_some() || FOREIGN_PICTURES.contains(&&*extension);
    (!code.is_empty() && is_picture).then_some((code, path))
}

/// Splits a text into code and the view that it ends with, as in `d as run` or `d as step 2`.
fn split_view(text: &str) -> (&str, Option<View>) {
    let Some((code, rest)) = text.rsplit_once(" as ") else { return (text, None) };
    let view = match rest.split_whitespace().collect::<Vec<_>>()[..] {
        ["step", number] => number.parse().ok().map(View::Step),
        [name] => View::named(name),
        _ => None,
    };
    if view.is_some() { (code, view) } else { (text, None) }
}

/// Returns a name for a picture that no file has.
fn free_picture_name() -> PathBuf {
    let mut names = (1..).map(|number| PathBuf::from(format!("picture-{number}.svg")));
    names.find(|path| !path.exists()).unwrap_or_default()
}

impl Repl<'_> {
    /// Runs a command.
    pub fn command(&mut self, command: &str, rest: &str) -> Result<()> {
        match command {
            ":help" | ":h" | ":?" => Ok(print(help(self.interpreter, rest)?)?),
            ":names" => Ok(print(self.interpreter.defined_names().join(" "))?),
            ":load" | ":save" | ":save!" if rest.is_empty() => {
                Err(failure(format!("{command} needs the name of a file")))
            }
            ":load" => self.load(&unquoted(rest)),
            ":save" => self.save(unquoted(rest), Existing::Keep),
            ":save!" => self.save(unquoted(rest), Existing::Replace),
            ":draw" => self.draw(rest),
            ":time" => {
                let start = Instant::now();
                self.run(rest)?;
                Ok(print(format!("{:.1?}", start.elapsed()))?)
            }
            ":trace" => {
                let value = self.value(rest)?;
                Ok(print(self.interpreter.to_machine(&value)?.trace()?)?)
            }
            ":explain" => Ok(print(display::explanation(&self.value(rest)?)?)?),
            _ => Err(failure(format!("there is no command `{command}`"))
                .with_hint(":help lists them")
                .suggesting(command, COMMANDS.map(|command| command.name))),
        }
    }

    fn draw(&mut self, text: &str) -> Result<()> {
        let (code, path) = picture_file(text).unwrap_or_else(|| (text, free_picture_name()));
        let (code, view) = split_view(code);
        let value = self.value(code)?;
        let format = PictureFormat::for_output(&path)?;
        let picture = self.interpreter.draw(&value, view, format)?;
        files::write(&path, picture.as_bytes())?;
        Ok(print(format!("Wrote {}", path.display()))?)
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let literal = editing::quoted(&path.to_string_lossy());
        if MachineFormat::of(path).is_some() {
            return Err(failure(":load runs a script, but this file holds a machine")
                .with_hint(format!("write let M = load({literal})")));
        }
        let before = self.interpreter.checkpoint();
        self.run(&format!("import {literal}"))?;
        let names = self.interpreter.names_since(&before).join(" ");
        let statements = self.interpreter.imported_mode_statements();
        self.run(statements.trim_end())?;
        let taken: Vec<&str> = names.lines().chain(statements.lines()).collect();
        Ok(print(format!("Loaded {}", taken.join("; ")))?)
    }

    fn save(&mut self, path: PathBuf, existing: Existing) -> Result<()> {
        let files_read = self.interpreter.files_read();
        if Output::check_apart(&path, files_read).is_err() {
            return Err(failure(format!(
                "what you typed reads {}, so it cannot be saved there",
                path.display()
            )));
        }
        if let Some(read) = files_read.iter().find(|read| is_lost_from(&path, read)) {
            return Err(failure(format!(
                "saved there, the script would not find {}",
                read.display()
            ))
            .with_hint(
                "a script's paths are relative to its own folder, so save it in the current one",
            ));
        }
        if path.exists() && existing == Existing::Keep {
            self.check_unchanged(&path)?;
        }
        files::write(&path, self.script.as_bytes())?;
        print(format!("Wrote {}", path.display()))?;
        self.saved.push(Saved { path, length: self.script.len() });
        Ok(())
    }

    /// Fails unless a file holds what an earlier `:save` put there.
    fn check_unchanged(&self, path: &Path) -> Result<()> {
        let held = std::fs::read(path).ok();
        let mut state = "exists";
        for saved in self.saved.iter().filter(|saved| saved.path == path) {
            if held.as_deref() == Some(&self.script.as_bytes()[..saved.length]) {
                return Ok(());
            }
            state = "has changed since it was saved";
        }
        Err(failure(format!("{} {state}", path.display())).with_hint(":save! replaces it"))
    }
}
