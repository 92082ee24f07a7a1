//! The SPEC of a command, which is a script, a file that holds a machine or an expression, and the
//! state of a command.

use std::path::{Path, PathBuf};

use wfst::{
    Candidate, Context, Error, ErrorKind, Fallback, Interpreter, Limit, Machine, MachineFormat,
    Output, Parameter, Semiring, Value,
};

use crate::cli::arguments::Common;
use crate::cli::terminal::standard_output;
use crate::cli::{Result, usage};

#[derive(clap::Args)]
pub struct Spec {
    /// A script, a file that holds a machine, or an expression such as 'spectrum(3)'
    pub spec: String,
    /// Use this definition of a script, and not its last `let`; or this machine of an archive
    #[arg(long)]
    pub name: Option<String>,
}

/// A SPEC with names that it leaves open.
#[derive(clap::Args)]
pub struct Grid {
    #[command(flatten)]
    spec: Spec,
    /// A name that SPEC uses, and its values: k=3..6, or λ=0.5,0.8. All combinations of several are
    /// tried
    #[arg(long = "param", value_name = "NAME=VALUES")]
    parameters: Vec<String>,
}

/// What every command works with.
pub struct Session<'a> {
    /// What runs the scripts.
    pub interpreter: Interpreter,
    /// The flags that every command has.
    pub common: &'a Common,
    /// The job that the command is.
    pub context: &'a Context,
    /// The files that the command reads, besides those that its scripts do.
    pub inputs: Vec<PathBuf>,
}

/// Tells whether a path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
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

impl<'a> Session<'a> {
    /// Starts with no input read.
    pub fn new(interpreter: Interpreter, common: &'a Common, context: &'a Context) -> Self {
        Self { interpreter, common, context, inputs: Vec::new() }
    }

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
            Some(path) => self.interpreter.run_file(path).map_err(|error| {
                let note = "for its extension, this was read as a script; a machine is read by \
                            'load(\"FILE\", \"att\")' or the like";
                match compiler_hint(path).or_else(|| wfst::files::tiburon_hint(path)) {
                    _ if !error.is_in_script() => error,
                    Some(hint) => error.with_note(&hint),
                    None => error.with_note(note),
                }
            })?,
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
        let machine = match value {
            _ if value.stands_for_machine() => self.interpreter.to_machine(value)?,
            other => {
                let hint = match other {
                    Value::Function(function) => {
                        format!("call it, as in '{}'", function.signature())
                    }
                    _ => "a script gives its last `let`, unless --name picks another".into(),
                };
                let message =
                    format!("this command needs a machine, but was given {}", other.kind());
                return Err(Error::new(ErrorKind::Argument, message).with_hint(hint).into());
            }
        };
        Ok(match self.common.tokens {
            Some(tokens) => machine.with_tokens(tokens),
            None => machine,
        })
    }

    /// Opens standard output, or a file that is none of the inputs so far.
    pub fn output(&self, path: Option<&Path>) -> Result<Output> {
        match path {
            Some(path) if !is_dash(path) => {
                self.check_output(path)?;
                Ok(Output::create(path)?)
            }
            _ => Ok(standard_output()),
        }
    }

    /// Refuses to write over a file that the command has read.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        Output::check_apart(path, &self.inputs)?;
        Ok(Output::check_apart(path, self.interpreter.files_read())?)
    }
}

/// One value for each name that a SPEC leaves open.
type Setting<'a> = Vec<(&'a str, Value)>;

impl Grid {
    /// Lists a kernel for each combination of the parameters' values, and for each element if SPEC
    /// is a list.
    pub fn candidates(&self, session: &mut Session) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for setting in self.settings(session)? {
            let value = self.value_with(&setting, session)?;
            let members = value.members();
            for (at, member) in members.iter().enumerate() {
                let mut words: Vec<String> = setting
                    .iter()
                    .map(|(name, value)| format!("{name}={}", value.quoted()))
                    .collect();
                if members.len() > 1 {
                    words.push(format!("[{at}]"));
                }
                if words.is_empty() {
                    words.extend(self.spec.spec.split_whitespace().map(String::from));
                }
                candidates.push(Candidate::new(words.join(" "), &session.as_machine(member)?)?);
            }
        }
        Ok(candidates)
    }

    fn settings(&self, session: &mut Session) -> Result<Vec<Setting<'_>>> {
        let mut settings: Vec<Setting> = vec![Vec::new()];
        for parameter in &self.parameters {
            let Some((name, values)) =
                parameter.split_once('=').map(|(name, values)| (name.trim(), values))
            else {
                return Err(usage(format!(
                    "--param takes NAME=VALUES, as in k=3..6, not `{parameter}`"
                )));
            };
            if settings.iter().flatten().any(|(other, _)| *other == name) {
                return Err(usage(format!(
                    "--param names `{name}` twice; list its values once, as in {name}=2,5"
                )));
            }
            // The values are code, and one range or list stands for its elements.
            let mut values = session
                .interpreter
                .run(&format!("[{values}]"))?
                .map_or_else(Vec::new, |list| list.members().to_vec());
            if let [only] = &values[..] {
                values = only.members().to_vec();
            }
            Limit::named("parts")?.check(settings.len() * values.len(), "kernels to try")?;
            let mut extended = Vec::new();
            for setting in &settings {
                for value in &values {
                    extended.push([&setting[..], &[(name, value.clone())]].concat());
                }
            }
            settings = extended;
        }
        Ok(settings)
    }

    /// Evaluates SPEC with some names defined. If it is a function, they are its arguments.
    fn value_with(&self, setting: &Setting, session: &mut Session) -> Result<Value> {
        for (name, value) in setting {
            session.interpreter.set(name, value.clone());
        }
        let mut value = session.value(&self.spec)?;
        if let Value::Function(function) = &value
            && !setting.is_empty()
        {
            let mut arguments = Vec::new();
            for Parameter { name, fallback, .. } in &function.interface().parameters {
                if *fallback == Fallback::Required || setting.iter().any(|(own, _)| own == name) {
                    arguments.push((Some(name.as_str()), session.interpreter.get(Some(name))?));
                }
            }
            value = session.interpreter.call_named(function, arguments)?;
        }
        let Some(name) = session.interpreter.unused_name() else { return Ok(value) };
        let hint = format!(
            "use it without a `let` of its own, as in 'spectrum({name})', or end the script with \
             a function of {name}"
        );
        let message = format!("the kernel does not use the parameter `{name}`");
        Err(Error::new(ErrorKind::Argument, message).with_hint(hint).into())
    }
}
