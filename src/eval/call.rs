//! The arguments of an operator or a built-in function, read as the types that it needs.

use std::path::{Path, PathBuf};

use super::mode::Mode;
use super::{List, Result, Text, Value};
use crate::kernel::Operand;
use crate::machine::{Machine, Typed};
use crate::strings::{Side, StringMachine};
use crate::syntax::{Diagnostic, Span};
use crate::trees::TreeMachine;
use crate::weight::{Number, Semiring, SemiringKind, Weight};

pub struct Call<'a> {
    pub mode: Mode,
    pub arguments: Vec<(Value, Span)>,
    /// What paths are relative to.
    pub folder: &'a Path,
    pub files_read: &'a mut Vec<PathBuf>,
}

/// A function of a call that runs a generic one in the semiring of the call.
macro_rules! generic {
    ($function:ident $(, $extra:expr)*) => {
        |call: &mut $crate::eval::call::Call| $crate::weight::with_weight!(call.semiring(), W => $function::<W>($($extra,)* call))
    };
}
pub(super) use generic;

pub fn expected(wanted: &str, found: &Value) -> Diagnostic {
    let diagnostic = Diagnostic::new(format!("expected {wanted}, but found {}", found.kind()));
    if let Value::Function(function) = found {
        diagnostic.with_hint(format!("call it: {}", function.signature()))
    } else {
        diagnostic
    }
}

pub fn weight<W: Weight>(value: &Value) -> Result<W> {
    match value {
        Value::Number(number) | Value::EmptySum(number) => Ok(W::from_number(number)?),
        Value::Bool(value) if W::SEMIRING.kind() == SemiringKind::Boolean => {
            Ok(if *value { W::one() } else { W::zero() })
        }
        Value::Text(_) | Value::Machine(_) => Err(expected("a weight", value)
            .with_hint("composition is `∘`, or `>>`; and `@` takes all the products after it, so write (X @ w) · Y")),
        _ => Err(expected("a weight", value)),
    }
}

impl Value {
    /// A string stands for its acceptor, a tree for its automaton, and the empty sum for the machine with no path.
    pub(crate) fn typed<W: Weight>(&self) -> Result<Typed<W>> {
        Ok(match self {
            Self::Machine(machine) => machine.typed()?.clone(),
            Self::Text(text) => Typed::String(StringMachine::string(&text.symbols)),
            Self::Tree(tree) => Typed::Tree(TreeMachine::of_tree(tree)),
            Self::Number(number) | Self::EmptySum(number) if number.is_zero() => {
                Typed::String(StringMachine::sum(Vec::new()))
            }
            Self::Number(_) => {
                return Err(expected("a machine", self).with_hint("a weight on its own is written ε @ w"));
            }
            Self::List(_) => {
                return Err(expected("a machine", self)
                    .with_hint("parentheses group; a choice is A + B, sum(xs) or re\"[a-z]\""));
            }
            _ => return Err(expected("a machine", self)),
        })
    }

    pub(crate) fn operand<W: Weight>(&self) -> Result<Operand<W>> {
        Ok(match self {
            Self::Text(text) => Operand::String(text.symbols.to_vec()),
            Self::Tree(tree) => Operand::Tree((**tree).clone()),
            Self::Machine(machine) => {
                let role = "an argument of a machine";
                Operand::Automaton(
                    machine.typed::<W>()?.string("a kernel or a string machine")?.require_acceptor(role)?.build()?,
                )
            }
            _ => return Err(expected("a string, a tree or a weighted automaton", self)),
        })
    }
}

impl Call<'_> {
    pub fn len(&self) -> usize {
        self.arguments.len()
    }

    pub fn value(&self, at: usize) -> &Value {
        &self.arguments[at].0
    }

    /// Reads an argument, and places any error at it.
    pub fn read<'s, T>(&'s self, at: usize, read: impl FnOnce(&'s Value) -> Result<T>) -> Result<T> {
        read(self.value(at)).map_err(|error| error.at(self.arguments[at].1))
    }

    /// The machines among the arguments, and in lists that are arguments.
    fn machines(&self) -> impl Iterator<Item = &Machine> {
        let values = self
            .arguments
            .iter()
            .flat_map(|(value, _)| if let Value::List(list) = value { list } else { std::slice::from_ref(value) });
        values.filter_map(|value| if let Value::Machine(machine) = value { Some(machine) } else { None })
    }

    /// That of the first machine, or the current one.
    pub fn semiring(&self) -> Semiring {
        self.machines().next().map_or(self.mode.semiring, Machine::semiring)
    }

    pub fn wrap<W: Weight>(&self, typed: Typed<W>) -> Value {
        Value::Machine(Machine::new(
            typed,
            self.mode.tokens.or_else(|| self.machines().find_map(|machine| machine.tokens)),
        ))
    }

    pub fn whole(&self, count: usize) -> Value {
        Value::Number(Number::whole(count as i64, self.mode.semiring.is_exact()))
    }

    /// If one argument is a string and the other a string machine, spells the string as that side of the machine does.
    pub fn respell<W: Weight>(&mut self, string: usize, machine: usize, side: Side) {
        if let Value::Text(text) = self.value(string)
            && !text.symbols.iter().all(|symbol| symbol.is_ascii())
            && let Value::Machine(machine) = self.value(machine)
            && let Ok(Typed::String(machine)) = machine.typed::<W>()
        {
            let symbols = machine.spelling(side).respell(&text.symbols).into();
            self.arguments[string].0 = Value::Text(Text { symbols, ..*text });
        }
    }

    pub fn machine<W: Weight>(&self, at: usize) -> Result<Typed<W>> {
        self.read(at, Value::typed)
    }

    pub fn string<W: Weight>(&self, at: usize, operation: &'static str) -> Result<StringMachine<W>> {
        self.read(at, |value| Ok(value.typed()?.string(operation)?))
    }

    pub fn weight<W: Weight>(&self, at: usize) -> Result<W> {
        self.read(at, weight)
    }

    pub fn number(&self, at: usize) -> Result<&Number> {
        self.read(at, |value| value.as_number().ok_or_else(|| expected("a number", value)))
    }

    pub fn integer(&self, at: usize) -> Result<i64> {
        let number = self.number(at)?;
        self.read(at, |_| {
            number.to_integer().ok_or_else(|| {
                Diagnostic::new(format!("expected a whole number of at most 18 digits, but found {number}"))
            })
        })
    }

    pub fn count(&self, at: usize) -> Result<usize> {
        let integer = self.integer(at)?;
        self.read(at, |_| {
            integer
                .try_into()
                .map_err(|_| Diagnostic::new(format!("expected a count of zero or more, but found {integer}")))
        })
    }

    pub fn text(&self, at: usize) -> Result<String> {
        self.read(at, |value| {
            if let Value::Text(text) = value { Ok(text.to_string()) } else { Err(expected("a string", value)) }
        })
    }

    pub fn path(&mut self, at: usize) -> Result<PathBuf> {
        let path = self.folder.join(self.text(at)?);
        self.files_read.push(path.clone());
        Ok(path)
    }

    pub fn list(&self, at: usize) -> Result<List> {
        self.read(
            at,
            |value| if let Value::List(list) = value { Ok(list.clone()) } else { Err(expected("a list", value)) },
        )
    }

    /// A list's elements, or a string's symbols.
    pub fn elements(&self, at: usize) -> Result<List> {
        if let Value::Text(text) = self.value(at) {
            Ok(text.symbols.iter().map(|&symbol| Value::string([symbol])).collect())
        } else {
            self.list(at)
        }
    }

    pub fn operands<W: Weight>(&self, at: usize) -> Result<Vec<Operand<W>>> {
        let list = self.list(at)?;
        self.read(at, |_| list.iter().map(Value::operand).collect())
    }
}
