//! The values of the language.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use super::builtins::Builtin;
use super::{Derivation, Result};
use crate::base::{counted, deep, limits};
use crate::compile::Module;
use crate::machine::Machine;
use crate::symbol::{Symbol, Tokens, literal, spell};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{ExpressionId, Name};
use crate::trees::Tree;
use crate::weight::{Number, SemiringKind, Weight};

/// A value of the language. It prints as `print` shows it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Value {
    /// A number or a weight.
    Number(Number),
    /// The sum of no terms: this zero among numbers, and the machine with no path among machines. A plain 0 cannot
    /// serve, since as a cost it is the weight one.
    EmptySum(Number),
    /// A condition, or a weight of the boolean semiring.
    Bool(bool),
    /// A string of characters or words.
    Text(Text),
    /// A tree.
    Tree(Rc<Tree>),
    /// A list.
    List(List),
    /// A function of a script or of the library.
    Function(Function),
    /// A string machine, a tree machine or a kernel.
    Machine(Machine),
    /// A path or a derivation.
    Derivation(Derivation),
}

/// The elements of a list, which it derefs to. Cloning one copies no element.
#[derive(Clone)]
pub struct List(Rc<[Value]>);

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl<T> From<T> for List
where
    Rc<[Value]>: From<T>,
{
    fn from(elements: T) -> Self {
        Self(elements.into())
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

impl List {
    /// Moves out the lists inside this one, unless it has another owner.
    fn take_inner_lists(&mut self, taken: &mut Vec<Value>) {
        for element in Rc::get_mut(&mut self.0).into_iter().flatten() {
            if matches!(element, Value::List(_)) {
                taken.push(std::mem::replace(element, Value::Bool(false)));
            }
        }
    }
}

/// Lists can be nested more deeply than the stack could follow.
impl Drop for List {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        self.take_inner_lists(&mut pending);
        while let Some(Value::List(mut list)) = pending.pop() {
            list.take_inner_lists(&mut pending);
        }
    }
}

/// A string of symbols.
#[derive(Clone)]
pub struct Text {
    pub(crate) symbols: Rc<[Symbol]>,
    /// A yield prints with spaces even if all its words are single characters.
    pub(crate) spaced: bool,
}

/// A function value.
#[derive(Clone)]
pub struct Function(pub(super) Callee);

#[derive(Clone)]
pub enum Callee {
    Defined(Rc<Definition>),
    Builtin(&'static Builtin),
}

pub struct Definition {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub module: Rc<Module>,
    pub body: ExpressionId,
    pub is_recursive: bool,
}

impl Value {
    pub(crate) fn string(symbols: impl Into<Rc<[Symbol]>>) -> Self {
        Self::Text(Text { symbols: symbols.into(), spaced: false })
    }

    pub(crate) fn words(symbols: Vec<Symbol>) -> Self {
        Self::Text(Text { symbols: symbols.into(), spaced: true })
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::string(Tokens::Chars.cut_as_written(text))
    }

    pub(crate) fn list(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::List(elements.into_iter().collect())
    }

    pub(crate) fn weight<W: Weight>(weight: &W) -> Self {
        if W::SEMIRING.kind() == SemiringKind::Boolean {
            Self::Bool(!weight.is_zero())
        } else {
            Self::Number(weight.to_number())
        }
    }

    pub(crate) fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) | Self::EmptySum(number) = self { Some(number) } else { None }
    }

    /// A list's elements, or else the value alone.
    pub(crate) fn members(&self) -> Vec<Self> {
        if let Self::List(list) = self { list.to_vec() } else { vec![self.clone()] }
    }

    pub(crate) fn is_empty_sum(&self) -> bool {
        matches!(self, Self::EmptySum(_))
    }

    /// A weight that was summed or multiplied, and so may have left the range of numbers.
    pub(crate) fn total<W: Weight>(weight: &W) -> crate::base::Result<Self> {
        weight.to_number().checked().map(|_| Self::weight(weight))
    }

    /// What to call it in a message.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Number(_) | Self::EmptySum(_) => "a number",
            Self::Bool(_) => "a condition",
            Self::Text(_) => "a string",
            Self::Tree(_) => "a tree",
            Self::List(_) => "a list",
            Self::Function(_) => "a function",
            Self::Machine(machine) => machine.kind(),
            Self::Derivation(_) => "a derivation",
        }
    }

    /// As it prints inside a list, where strings are in quotes.
    pub(crate) fn quoted(&self) -> String {
        let Self::Text(text) = self else { return deep(|| self.to_string()) };
        literal(&text.symbols, text.spaced)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&spell(&self.symbols, self.spaced))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) | Self::EmptySum(number) => number.fmt(f),
            Self::Bool(condition) => condition.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Tree(tree) => tree.fmt(f),
            Self::List(elements) => {
                f.write_str("[")?;
                // Shared lists can take any time to spell out. After a stop, the text is not used.
                for (at, element) in elements.iter().enumerate().take_while(|_| limits::proceed().is_ok()) {
                    f.write_str(if at == 0 { "" } else { ", " })?;
                    match element {
                        Self::Text(_) => f.write_str(&element.quoted())?,
                        _ => deep(|| element.fmt(f))?,
                    }
                }
                f.write_str("]")
            }
            Self::Function(function) => write!(f, "<function {}>", function.signature()),
            Self::Machine(machine) => machine.fmt(f),
            Self::Derivation(derivation) => {
                let (input, output) = (derivation.input().quoted(), derivation.output().quoted());
                write!(
                    f,
                    "{input}{} @ {}",
                    if input == output { String::new() } else { format!(" : {output}") },
                    derivation.weight()
                )
            }
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.quoted())
    }
}

impl Function {
    pub(super) fn check_arity(&self, given: usize) -> Result<()> {
        let counts = match &self.0 {
            Callee::Builtin(builtin) => builtin.arity(),
            Callee::Defined(definition) => definition.parameters.len()..=definition.parameters.len(),
        };
        let least = if counts.start() == counts.end() { String::new() } else { format!("{} to ", counts.start()) };
        let message =
            || format!("`{}` takes {least}{}, but got {given}", self.signature(), counted(*counts.end(), "argument"));
        if counts.contains(&given) { Ok(()) } else { Err(Diagnostic::new(message())) }
    }

    /// Its name and parameters.
    pub fn signature(&self) -> String {
        match &self.0 {
            Callee::Builtin(builtin) => builtin.signature.into(),
            Callee::Defined(definition) => {
                let parameters: Vec<&str> = definition.parameters.iter().map(|name| &*name.text).collect();
                format!("{}({})", definition.name.text, parameters.join(", "))
            }
        }
    }
}
