//! The SPEC of a command, which is a script, a file that holds a machine or an expression.

use std::path::Path;

use wfst::{Diagnostic, Machine, MachineFormat, Semiring, Value};

use crate::cli::session::Session;
use crate::cli::{Result, failure};

#[derive(clap::Args)]
pub struct Spec {
    /// A script, a file that holds a machine, or an expression such as 'spectrum(3)'
    pub spec: String,
    /// Use this definition of a script, and not its last `let`; or this machine of an archive
    #[arg(long)]
    pub name: Option<String>,
}

fn is_script(path: &Path) -> bool {
    wfst::files::extension(path) == "wfst"
}

/// Says what to do with a source that only another tool compiles.
fn compiler_hint(path: &Path) -> Option<String> {
    let compiler = match &*wfst::files::extension(path) {
        "twol" | "twolc" => "hfst-twolc, and joined to its lexicon by hfst-compose-intersect",
        "xfst" | "xfscript" => "foma or hfst-xfst, and saved with `save stack FILE`",
        "dix" => "lt-comp, and printed by lt-print -H",
        _ => return None,
    };
    Some(format!("this is another tool's source, which must first be compiled by {compiler}"))
}

/// Says why a file whose extension is not that of a script has failed as one.
fn noting_extension(error: Diagnostic, path: &Path) -> Diagnostic {
    if !error.is_in_script() {
        return error;
    }
    let usual = "for its extension, this was read as a script; a machine is read by \
                 'load(\"FILE\", \"att\")' or the like";
    let hint = compiler_hint(path).or_else(|| wfst::files::tiburon_hint(path));
    error.with_note(hint.as_deref().unwrap_or(usual))
}

impl Spec {
    /// Returns the file that it names, if it names one or plainly means to.
    pub fn path(&self) -> Option<&Path> {
        let path = Path::new(&self.spec);
        let is_meant = (is_script(path) || MachineFormat::of(path).is_some())
            && !self.spec.contains(['(', '"', '\'', '\n']);
        (is_meant || path.exists()).then_some(path)
    }

    /// Tells whether it has only the characters that are usual in the name of a file.
    fn looks_like_path(&self) -> bool {
        let is_usual = |character: char| character.is_alphanumeric() || "./_-".contains(character);
        self.spec.contains(['.', '/']) && self.spec.chars().all(is_usual)
    }
}

impl Session<'_> {
    /// Returns the value that a SPEC stands for.
    pub fn value(&mut self, spec: &Spec) -> Result<Value> {
        let last = match spec.path() {
            Some(path) if wfst::files::holds_machine(path) => {
                self.inputs.push(path.into());
                let mut options = self.interpreter.load_options();
                options.name = spec.name.clone();
                return self.loaded(&Machine::load(path, &options)?).map(Value::Machine);
            }
            Some(path) if is_script(path) => self.interpreter.run_file(path)?,
            Some(path) => {
                self.interpreter.run_file(path).map_err(|error| noting_extension(error, path))?
            }
            None if spec.looks_like_path() => {
                self.interpreter.run(&spec.spec).map_err(|error| {
                    error.with_note("no file has this name, so it was read as an expression")
                })?
            }
            None => self.interpreter.run(&spec.spec)?,
        };
        match last {
            Some(value) if spec.name.is_none() => Ok(value),
            _ => self.interpreter.get(spec.name.as_deref()),
        }
    }

    /// Gives the machine that a SPEC's file holds the semiring that the flags ask for.
    pub fn loaded(&self, machine: &Machine) -> Result<Machine> {
        let own = machine.semiring();
        let kind = self.common.semiring.unwrap_or(own.kind());
        Ok(machine.convert(Semiring::new(kind, self.common.exact || own.is_exact()))?)
    }

    /// Returns the machine that a SPEC stands for.
    pub fn machine(&mut self, spec: &Spec) -> Result<Machine> {
        let value = self.value(spec)?;
        self.as_machine(&value)
    }

    /// Returns a value as a machine that cuts its data as the flags say.
    pub fn as_machine(&self, value: &Value) -> Result<Machine> {
        if !value.stands_for_machine() {
            let hint = match value {
                Value::Function(function) => format!("call it, as in '{}'", function.signature()),
                _ => "a script gives its last `let`, unless --name picks another".into(),
            };
            let message = format!("this command needs a machine, but was given {}", value.kind());
            return Err(failure(message).with_hint(hint));
        }
        let machine = self.interpreter.to_machine(value)?;
        Ok(match self.common.tokens {
            Some(tokens) => machine.with_tokens(tokens),
            None => machine,
        })
    }
}
