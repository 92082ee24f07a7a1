//! The arguments of an operator or a built-in function, read as the types that it needs.

use std::path::{Path, PathBuf};

use super::mode::Mode;
use super::{List, Result, Value};
use crate::api::{Data, Item, Text};
use crate::base::{Error, listed};
use crate::format::{Output, file};
use crate::machine::Machine;
use crate::syntax::{Diagnostic, Signature, Span};
use crate::weight::{Number, Semiring};

/// A value that is given to an operation.
pub struct Argument {
    /// The value.
    pub value: Value,
    /// The expression that gave it, if a script did.
    pub span: Option<Span>,
}

impl Argument {
    /// Reads the value, and places any error at its expression.
    pub fn read<'a, T>(&'a self, read: impl FnOnce(&'a Value) -> Result<T>) -> Result<T> {
        read(&self.value).map_err(|error| self.blame(error))
    }

    /// Places an error at its expression.
    pub fn blame(&self, error: impl Into<Diagnostic>) -> Diagnostic {
        match self.span {
            Some(span) => error.into().at(span),
            None => error.into(),
        }
    }
}

/// What an interpreter knows of files.
pub struct Files {
    /// Every file read so far.
    pub read: Vec<PathBuf>,
    /// Whether a lattice may be a script. Such a script may not read others, which could lead back
    /// to it.
    pub runs_lattices: bool,
}

/// One use of an operator or a built-in function.
pub struct Call<'a> {
    /// The semiring and the tokens in force.
    pub mode: Mode,
    /// The arguments, in the order of the parameters. One that may be left out may be missing.
    pub arguments: Vec<Option<Argument>>,
    /// The parameters of a function.
    pub signature: Option<&'a Signature>,
    /// What paths are relative to.
    pub folder: &'a Path,
    /// The files that the interpreter has read.
    pub files: &'a mut Files,
}

impl Call<'_> {
    /// Returns an argument as it is, if it is given.
    pub fn given(&self, at: usize) -> Option<&Value> {
        self.arguments.get(at)?.as_ref().map(|argument| &argument.value)
    }

    /// Tells whether an argument is given.
    pub fn has(&self, at: usize) -> bool {
        self.given(at).is_some()
    }

    fn argument(&self, at: usize) -> &Argument {
        self.arguments[at].as_ref().expect("an argument that may be missing is tested for first")
    }

    /// Returns an argument as it is.
    pub fn value(&self, at: usize) -> &Value {
        &self.argument(at).value
    }

    /// Returns the position of one of the function's parameters.
    pub fn at(&self, name: &str) -> usize {
        let position = self.signature.and_then(|signature| signature.position(name));
        position.expect("a function names only its own parameters")
    }

    /// Reads the argument with a name, if it is given.
    pub fn named<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        self.optional(self.at(name), read)
    }

    /// Reads the argument with a name, if it is given, as one of some words in any letter case.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.named(name, Call::text)? else { return Ok(None) };
        if let Some((_, choice)) = choices.iter().find(|(own, _)| own.eq_ignore_ascii_case(&word)) {
            return Ok(Some(*choice));
        }
        let words: Vec<String> = choices.iter().map(|(own, _)| format!("\"{own}\"")).collect();
        let message = format!("`{name}` is one of {}, not \"{word}\"", listed(&words));
        Err(self.blame(self.at(name), Error::argument(message)))
    }

    /// Reads an argument, and places any error at it.
    pub fn read<'s, T>(
        &'s self,
        at: usize,
        read: impl FnOnce(&'s Value) -> Result<T>,
    ) -> Result<T> {
        self.argument(at).read(read)
    }

    /// Places an error at an argument.
    pub fn blame(&self, at: usize, error: impl Into<Diagnostic>) -> Diagnostic {
        self.argument(at).blame(error)
    }

    /// Reads an argument that may have been left out.
    pub fn optional<T>(
        &self,
        at: usize,
        read: impl FnOnce(&Self, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.has(at) { read(self, at).map(Some) } else { Ok(None) }
    }

    /// Lists the machines among the arguments, and in lists that are arguments.
    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        let values = self.arguments.iter().flatten().flat_map(|argument| argument.value.held());
        values.filter_map(|value| match value {
            Value::Machine(machine) => Some(machine),
            _ => None,
        })
    }

    /// Returns the semiring of the first machine, or else the one in force.
    pub fn semiring(&self) -> Semiring {
        if let Some(Value::Svm(svm)) = self.given(0) {
            return svm.kernel().semiring();
        }
        self.machines().next().map_or(self.mode.semiring, Machine::semiring)
    }

    /// Makes the value of a resulting machine.
    pub fn wrap(&self, machine: Machine) -> Value {
        Value::Machine(self.mode.mark(machine))
    }

    /// Makes the value of a resulting count.
    pub fn whole(&self, count: usize) -> Value {
        Value::Number(Number::whole(count as i64, self.mode.semiring.is_exact()))
    }

    /// Reads an argument as a machine in the semiring of the call.
    pub fn machine(&self, at: usize) -> Result<Machine> {
        self.read(at, |value| value.to_machine(self.semiring()))
    }

    /// Reads an argument as a weight in the semiring of the call.
    pub fn weight(&self, at: usize) -> Result<Number> {
        let semiring = self.semiring();
        let weight = self.read(at, |value| value.to_weight(semiring))?;
        semiring.check(&weight).map_err(|failure| self.blame(at, failure))?;
        Ok(weight)
    }

    /// Reads an argument as a string, a tree or a lattice.
    pub fn item(&self, at: usize) -> Result<Item> {
        self.read(at, Value::to_item)
    }

    /// Reads an argument as a list of strings, trees or lattices.
    pub fn data(&self, at: usize) -> Result<Data> {
        let list = self.list(at)?;
        let items = list.values().map(|value| value.to_item()).collect::<Result<Vec<_>>>();
        items.map(Data::new).map_err(|error| self.blame(at, error))
    }

    /// Reads an argument as a number.
    pub fn number(&self, at: usize) -> Result<&Number> {
        self.read(at, Value::to_number)
    }

    /// Reads an argument as a whole number.
    pub fn integer(&self, at: usize) -> Result<i64> {
        self.read(at, Value::to_integer)
    }

    /// Reads an argument as a floating number.
    pub fn float(&self, at: usize) -> Result<f64> {
        Ok(self.number(at)?.to_f64())
    }

    /// Reads an argument as `true` or `false`.
    pub fn condition(&self, at: usize) -> Result<bool> {
        self.read(at, Value::to_condition)
    }

    /// Reads an argument as a whole number that is not negative.
    pub fn count(&self, at: usize) -> Result<usize> {
        let integer = self.integer(at)?;
        integer.try_into().map_err(|_| {
            self.blame(
                at,
                Error::argument(format!("expected a count of zero or more, but found {integer}")),
            )
        })
    }

    /// Reads an argument as a string of symbols.
    pub fn string(&self, at: usize) -> Result<&Text> {
        self.read(at, |value| value.as_text().ok_or_else(|| value.is_not("a string")))
    }

    /// Reads an argument as a text.
    pub fn text(&self, at: usize) -> Result<String> {
        Ok(self.string(at)?.to_string())
    }

    /// Reads an argument as the path of a file that is about to be read.
    pub fn path(&mut self, at: usize) -> Result<PathBuf> {
        let name = self.text(at)?;
        Ok(self.input_file(&name))
    }

    /// Reads the argument with a name, if it is given, as [`Self::path`] does.
    pub fn named_path(&mut self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.named(name, Call::text)?.map(|file| self.input_file(&file)))
    }

    /// Returns the path of a file that is about to be read.
    pub fn input_file(&mut self, name: &str) -> PathBuf {
        let is_input = file::is_standard_input(name.as_ref());
        let path = if is_input { name.into() } else { self.folder.join(name) };
        self.files.read.push(path.clone());
        path
    }

    /// Reads an argument as the path of a file to write, which must be none that has been read.
    pub fn output_file(&self, at: usize) -> Result<PathBuf> {
        let path = self.folder.join(self.text(at)?);
        Output::check_apart(&path, &self.files.read).map_err(|error| self.blame(at, error))?;
        Ok(path)
    }

    /// Reads an argument as a list.
    pub fn list(&self, at: usize) -> Result<List> {
        self.read(at, |value| match value {
            Value::List(list) => Ok(list.clone()),
            other => Err(other.is_not("a list")),
        })
    }
}
