//! The arguments of an operator or a built-in function, read as the types that it needs.

use std::path::{Path, PathBuf};

use super::mode::Mode;
use super::{List, Result, Value};
use crate::api::{Data, Item};
use crate::base::Error;
use crate::machine::Machine;
use crate::syntax::{Diagnostic, Span};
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

/// One use of an operator or a built-in function.
pub struct Call<'a> {
    /// The semiring and the tokens in force.
    pub mode: Mode,
    /// The arguments, in order.
    pub arguments: Vec<Argument>,
    /// What paths are relative to.
    pub folder: &'a Path,
    /// Every file that the interpreter has read.
    pub files_read: &'a mut Vec<PathBuf>,
}

impl Call<'_> {
    /// Returns the number of arguments.
    pub fn len(&self) -> usize {
        self.arguments.len()
    }

    /// Returns an argument as it is.
    pub fn value(&self, at: usize) -> &Value {
        &self.arguments[at].value
    }

    /// Reads an argument, and places any error at it.
    pub fn read<'s, T>(
        &'s self,
        at: usize,
        read: impl FnOnce(&'s Value) -> Result<T>,
    ) -> Result<T> {
        self.arguments[at].read(read)
    }

    /// Places an error at an argument.
    pub fn blame(&self, at: usize, error: impl Into<Diagnostic>) -> Diagnostic {
        self.arguments[at].blame(error)
    }

    /// Reads an argument that may have been left out.
    pub fn optional<T>(
        &self,
        at: usize,
        read: impl FnOnce(&Self, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        if at < self.len() { read(self, at).map(Some) } else { Ok(None) }
    }

    /// Lists the machines among the arguments, and in lists that are arguments.
    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.arguments.iter().flat_map(|argument| argument.value.members()).filter_map(|value| {
            match value {
                Value::Machine(machine) => Some(machine),
                _ => None,
            }
        })
    }

    /// Returns the semiring of the first machine, or else the one in force.
    pub fn semiring(&self) -> Semiring {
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
        let items = list.iter().map(Value::to_item).collect::<Result<Vec<_>>>();
        items.map(Data::new).map_err(|error| self.blame(at, error))
    }

    /// Reads an argument as a number.
    pub fn number(&self, at: usize) -> Result<&Number> {
        self.read(at, |value| value.as_number().ok_or_else(|| value.is_not("a number")))
    }

    /// Reads an argument as a whole number.
    pub fn integer(&self, at: usize) -> Result<i64> {
        let number = self.number(at)?;
        number.to_integer().ok_or_else(|| {
            self.blame(
                at,
                Error::argument(format!(
                    "expected a whole number of at most 18 digits, but found {number}"
                )),
            )
        })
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

    /// Reads an argument as a text.
    pub fn text(&self, at: usize) -> Result<String> {
        self.read(at, |value| match value {
            Value::Text(text) => Ok(text.to_string()),
            other => Err(other.is_not("a string")),
        })
    }

    /// Reads an argument as the path of a file that is about to be read.
    pub fn path(&mut self, at: usize) -> Result<PathBuf> {
        let name = self.text(at)?;
        Ok(self.input_file(&name))
    }

    /// Returns the path of a file that is about to be read.
    pub fn input_file(&mut self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        self.files_read.push(path.clone());
        path
    }

    /// Reads an argument as a list.
    pub fn list(&self, at: usize) -> Result<List> {
        self.read(at, |value| match value {
            Value::List(list) => Ok(list.clone()),
            other => Err(other.is_not("a list")),
        })
    }

    /// Reads an argument as a list's elements, or as a string's symbols.
    pub fn elements(&self, at: usize) -> Result<List> {
        match self.value(at) {
            Value::Text(text) => {
                Ok(text.symbols.iter().map(|&symbol| Value::string([symbol])).collect())
            }
            _ => self.list(at),
        }
    }
}
