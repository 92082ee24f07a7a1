//! The values of the language.

use std::fmt;
use std::sync::Arc;

use super::{Function, List, Result};
use crate::api::{Derivation, Item, Svm, Text};
use crate::base::{Error, Failure, deep, limits};
use crate::machine::Machine;
use crate::symbol::{Symbol, Tokens};
use crate::syntax::Diagnostic;
use crate::trees::Tree;
use crate::weight::{Number, Semiring, SemiringKind};

/// A value of the language. It prints as `print` shows it, and any thread may hold it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Value {
    /// A number or a weight.
    Number(Number),
    /// The sum of no terms: this zero among numbers, and the machine with no path among machines. A
    /// plain 0 cannot serve, since as a cost it is the weight one.
    EmptySum(Number),
    /// A condition, or a weight of the boolean semiring.
    Bool(bool),
    /// A string of characters or words.
    Text(Text),
    /// A tree.
    Tree(Arc<Tree>),
    /// A list.
    List(List),
    /// A function of a script or of the library.
    Function(Function),
    /// A string machine, a tree machine or a kernel.
    Machine(Machine),
    /// A path or a derivation.
    Derivation(Derivation),
    /// A trained support vector machine. Where a machine is wanted, it stands for its kernel.
    Svm(Arc<Svm>),
}

// A long list takes as much time to fill as it takes memory.
const _: () = assert!(size_of::<Value>() <= 32);

impl Value {
    /// Makes a string of some symbols.
    pub(super) fn string(symbols: impl Into<Arc<[Symbol]>>) -> Self {
        Self::Text(Text::of_symbols(symbols))
    }

    /// Makes a string of the characters of a text, exactly as they are written.
    pub(super) fn text(text: &str) -> Self {
        Self::string(Tokens::Chars.cut_as_written(text))
    }

    /// Makes a list.
    pub fn list(elements: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::List(elements.into_iter().map(Into::into).collect())
    }

    /// Makes a weight of a semiring, which in the boolean one is a condition.
    pub fn weight(number: Number, semiring: Semiring) -> Self {
        if semiring.kind() == SemiringKind::Boolean {
            Self::Bool(!number.is_zero())
        } else {
            Self::Number(number)
        }
    }

    /// Returns it as a number, if it is one.
    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Self::Number(number) | Self::EmptySum(number) => Some(number),
            _ => None,
        }
    }

    /// Returns a list's elements, or else the value alone.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::List(list) => list,
            other => std::slice::from_ref(other),
        }
    }

    /// Does as [`Self::members`] does, but makes no element.
    pub(super) fn held(&self) -> &[Self] {
        match self {
            Self::List(list) => list.held(),
            other => std::slice::from_ref(other),
        }
    }

    /// Returns it as a string, if it is one.
    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Tells whether it is a machine, or stands for one where a machine is wanted.
    pub fn stands_for_machine(&self) -> bool {
        matches!(self, Self::Machine(_) | Self::Text(_) | Self::Tree(_) | Self::Svm(_))
    }

    /// Returns a list as it is, or the list of a string's symbols.
    pub(super) fn elements(&self) -> Result<List> {
        match self {
            Self::List(list) => Ok(list.clone()),
            Self::Text(text) => {
                let symbols = text.symbols.clone();
                Ok(List::on_demand(symbols.len(), move |at| Self::string([symbols[at]])))
            }
            _ => Err(self.is_not("a list")),
        }
    }

    /// Returns it as a number, and fails if it is none.
    pub(super) fn to_number(&self) -> Result<&Number> {
        self.as_number().ok_or_else(|| self.is_not("a number"))
    }

    /// Returns it as a whole number.
    pub(super) fn to_integer(&self) -> Result<i64> {
        let number = self.to_number()?;
        number.to_integer().ok_or_else(|| {
            let wanted = "a whole number of at most 18 digits";
            Error::argument(format!("expected {wanted}, but found {number}")).into()
        })
    }

    /// Returns the start of how it prints inside a list, for a message.
    pub(super) fn excerpt(&self) -> String {
        const SHOWN: usize = 60;
        let text = match self {
            Self::Machine(machine) => machine.kind().into(),
            Self::List(list) if list.len() > SHOWN => Self::List(list.part(0..SHOWN)).quoted(),
            other => other.quoted(),
        };
        shortened(text, SHOWN)
    }

    /// Tells whether it is the sum of no terms.
    pub(super) fn is_empty_sum(&self) -> bool {
        matches!(self, Self::EmptySum(_))
    }

    /// Returns what to call it in a message, such as "a list".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Number(_) | Self::EmptySum(_) => "a number",
            Self::Bool(_) => "a condition",
            Self::Text(_) => "a string",
            Self::Tree(_) => "a tree",
            Self::List(_) => "a list",
            Self::Function(_) => "a function",
            Self::Machine(machine) => machine.kind(),
            Self::Derivation(_) => "a derivation",
            Self::Svm(_) => "a support vector machine",
        }
    }

    /// Returns it as it prints inside a list, where strings are in quotes.
    pub fn quoted(&self) -> String {
        match self {
            Self::Text(text) => text.quoted(),
            other => deep(|| other.to_string()),
        }
    }

    /// Makes the error for a place that wants another kind of value.
    pub(super) fn is_not(&self, wanted: &str) -> Diagnostic {
        let error = Error::argument(format!("expected {wanted}, but found {}", self.kind()));
        match self {
            Self::Function(function) => {
                error.with_hint(format!("call it: {}", function.signature())).into()
            }
            _ => error.into(),
        }
    }

    /// Returns it as something that a machine can weigh.
    pub fn to_item(&self) -> Result<Item> {
        match self {
            Self::Text(text) => Ok(Item::Text(text.clone())),
            Self::Tree(tree) => Ok(Item::Tree(tree.clone())),
            Self::Machine(machine) => Ok(Item::Lattice(machine.clone())),
            _ => Err(self.is_not("a string, a tree or a weighted automaton")),
        }
    }

    /// Returns it as a machine of a semiring. A string stands for its acceptor, a tree for its
    /// automaton, and zero for the machine with no path.
    pub(super) fn to_machine(&self, semiring: Semiring) -> Result<Machine> {
        match self {
            Self::Machine(machine) if machine.semiring() == semiring => Ok(machine.clone()),
            Self::Machine(machine) => {
                Err(Failure::MixedSemirings(semiring.to_string(), machine.semiring().to_string())
                    .into())
            }
            Self::Svm(svm) => Self::Machine(svm.kernel()).to_machine(semiring),
            Self::Text(text) => Ok(Machine::string(text, semiring)),
            Self::Tree(tree) => Ok(Machine::tree(tree, semiring)),
            Self::Number(number) | Self::EmptySum(number) if number.is_zero() => {
                Ok(Machine::nothing(semiring))
            }
            Self::Number(_) => {
                Err(self.is_not("a machine").with_hint("a weight on its own is written ε @ w"))
            }
            Self::List(_) => Err(self
                .is_not("a machine")
                .with_hint("parentheses group; a choice is A + B, sum(xs) or re\"[a-z]\"")),
            _ => Err(self.is_not("a machine")),
        }
    }

    /// Returns it as a weight of a semiring.
    pub(super) fn to_weight(&self, semiring: Semiring) -> Result<Number> {
        match self {
            Self::Number(number) | Self::EmptySum(number) => Ok(number.clone()),
            Self::Bool(condition) if semiring.kind() == SemiringKind::Boolean => {
                Ok(Number::whole((*condition).into(), false))
            }
            Self::Text(_) | Self::Machine(_) => Err(self.is_not("a weight").with_hint(
                "composition is `∘`, or `>>`; and `@` takes all the products after it, so write \
                 (X @ w) · Y",
            )),
            _ => Err(self.is_not("a weight")),
        }
    }

    /// Returns it as a condition.
    pub(super) fn to_condition(&self) -> Result<bool> {
        match self {
            Self::Bool(condition) => Ok(*condition),
            _ => Err(self.is_not("`true` or `false`")),
        }
    }
}

/// Cuts a text after so many characters, and marks the cut.
pub(super) fn shortened(mut text: String, characters: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(characters) {
        text.replace_range(end.., "…");
    }
    text
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<Machine> for Value {
    fn from(machine: Machine) -> Self {
        Self::Machine(machine)
    }
}

impl From<Derivation> for Value {
    fn from(derivation: Derivation) -> Self {
        Self::Derivation(derivation)
    }
}

impl From<Svm> for Value {
    fn from(svm: Svm) -> Self {
        Self::Svm(Arc::new(svm))
    }
}

impl From<Tree> for Value {
    fn from(tree: Tree) -> Self {
        Self::Tree(Arc::new(tree))
    }
}

impl From<Item> for Value {
    fn from(item: Item) -> Self {
        match item {
            Item::Text(text) => Self::Text(text),
            Item::Tree(tree) => Self::Tree(tree),
            Item::Lattice(machine) => Self::Machine(machine),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) | Self::EmptySum(number) => number.fmt(f),
            Self::Bool(condition) => condition.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Tree(tree) => tree.fmt(f),
            Self::List(elements) => write_list(elements, f),
            Self::Function(function) => write!(f, "<function {}>", function.signature()),
            Self::Machine(machine) => machine.fmt(f),
            Self::Derivation(derivation) => derivation.fmt(f),
            Self::Svm(svm) => svm.fmt(f),
        }
    }
}

fn write_list(elements: &List, f: &mut fmt::Formatter) -> fmt::Result {
    f.write_str("[")?;
    for (at, element) in elements.values().enumerate() {
        // Shared lists can take any time to spell out. After a stop, the text is not used.
        if limits::proceed().is_err() {
            break;
        }
        if at > 0 {
            f.write_str(", ")?;
        }
        match &element {
            Value::Text(text) => f.write_str(&text.quoted())?,
            _ => deep(|| write!(f, "{element}"))?,
        }
    }
    f.write_str("]")
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.quoted())
    }
}
