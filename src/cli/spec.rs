//! The SPEC of a command: a script, a file that holds a machine, or an expression.

use std::path::Path;

use super::sink::Sink;
use super::{Common, Result, usage_error};
use crate::eval::{Interpreter, Value, convert};
use crate::format::{self, LoadOptions, MachineFormat, file};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::{Semiring, with_weight};

#[derive(clap::Args)]
pub struct Spec {
    /// A script, a file that holds a machine, or an expression such as 'spectrum(3)'
    pub spec: String,
    /// Use this definition of the script, and not its last `let`
    #[arg(long)]
    pub name: Option<String>,
}

pub struct Context<'a> {
    pub interpreter: &'a mut Interpreter,
    pub common: &'a Common,
}

impl Spec {
    /// The file that it names, if it names one or plainly means to.
    pub fn path(&self) -> Option<&Path> {
        let path = Path::new(&self.spec);
        let is_meant = (file::extension(path) == "wfst" || MachineFormat::of(path).is_some())
            && !self.spec.contains(['(', '"', '\'', '\n']);
        (is_meant || path.exists()).then_some(path)
    }

    pub fn is_model(&self) -> bool {
        self.path().is_some_and(|path| {
            MachineFormat::of(path) == Some(MachineFormat::Model) || file::starts_with(path, format::model::MAGIC)
        })
    }
}

impl Context<'_> {
    pub fn value(&mut self, spec: &Spec) -> Result<Value> {
        let mode = self.interpreter.mode;
        let last = match spec.path() {
            Some(path) if format::holds_machine(path) => {
                if spec.name.is_some() {
                    usage_error(format!(
                        "--name picks a definition of a script, but {} holds one machine",
                        path.display()
                    ));
                }
                self.interpreter.files_read.push(path.into());
                let machine = format::load(path, &LoadOptions::new(mode.semiring, mode.chosen, mode.tokens))?;
                let own = machine.semiring();
                return convert(
                    &machine,
                    Semiring::new(self.common.semiring.unwrap_or(own.kind()), self.common.exact || own.is_exact()),
                )
                .map(Value::Machine);
            }
            Some(path) => self.interpreter.run_file(path).map_err(|mut error| {
                if error.span.is_some() && file::extension(path) != "wfst" {
                    let note = "for its extension, this was read as a script; a machine is read by 'load(\"FILE\", \"att\")' or the like";
                    error.note.get_or_insert(note.into());
                }
                error
            })?,
            None => self.interpreter.run(&spec.spec)?,
        };
        last.filter(|_| spec.name.is_none()).map_or_else(|| self.interpreter.get(spec.name.as_deref()), Ok)
    }

    /// With some names defined beforehand. If the value is a function, they are its arguments.
    pub fn value_with(&mut self, spec: &Spec, setting: &[(&str, Value)]) -> Result<Value> {
        setting.iter().for_each(|(name, value)| self.interpreter.set(name, value.clone()));
        let mut value = self.value(spec)?;
        if let Value::Function(function) = &value
            && !setting.is_empty()
        {
            let signature = function.signature();
            self.interpreter.set("SPEC", value.clone());
            let call = format!("SPEC{}", &signature[signature.find('(').unwrap_or(0)..]);
            value = self.interpreter.run(&call)?.unwrap_or(value);
        }
        self.interpreter.unused_name().map_or(Ok(value), |name| {
            Err(Diagnostic::new(format!("the kernel does not use the parameter `{name}`"))
                .with_hint(format!("use it without a `let` of its own, as in 'spectrum({name})', or end the script with a function of {name}")))
        })
    }

    pub fn machine(&mut self, spec: &Spec) -> Result<Machine> {
        let value = self.value(spec)?;
        self.as_machine(value)
    }

    pub fn as_machine(&self, value: Value) -> Result<Machine> {
        let mode = self.interpreter.mode;
        let mut machine = match value {
            Value::Machine(machine) => machine,
            Value::Text(_) | Value::Tree(_) => {
                with_weight!(mode.semiring, W => Machine::new(value.typed::<W>()?, mode.tokens))
            }
            other => {
                let hint = match &other {
                    Value::Function(function) => format!("call it, as in '{}'", function.signature()),
                    _ => "a script gives its last `let`, unless --name picks another".into(),
                };
                return Err(Diagnostic::new(format!("this command needs a machine, but was given {}", other.kind()))
                    .with_hint(hint));
            }
        };
        machine.tokens = self.common.tokens.or(machine.tokens);
        Ok(machine)
    }

    /// Standard output, or a file that is none of the inputs so far.
    pub fn sink<'a>(&self, output: Option<&'a Path>) -> Result<Sink<'a>> {
        output.map_or(Ok(()), |path| self.check_output(path))?;
        Sink::open(output)
    }

    /// Refuses to write over a file that the command has read.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        Ok(format::check_apart(output, &self.interpreter.files_read)?)
    }
}
