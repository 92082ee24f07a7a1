//! The machines that recursive calls have built.
//!
//! A recursive function that is called again with the same arguments gives the very same machine,
//! so that what it defines is a graph and not an exponentially larger tree.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Value;
use super::mode::Mode;
use crate::symbol::{Symbol, Tokens};
use crate::weight::Number;

/// What two arguments share if they are plainly the same.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    EmptySum,
    Number(Number),
    Bool(bool),
    /// Strings with the same symbols may still print differently, or be cut differently.
    Text {
        symbols: Arc<[Symbol]>,
        spaced: bool,
        is_uncut: bool,
    },
    /// A machine shares its address with its copies that cut data in another way.
    Machine {
        address: usize,
        tokens: Option<Tokens>,
    },
    List([usize; 3]),
    Address(usize),
}

impl Identity {
    fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(number.clone()),
            Value::EmptySum(_) => Self::EmptySum,
            Value::Bool(condition) => Self::Bool(*condition),
            Value::Text(text) => Self::Text {
                symbols: text.symbols.clone(),
                spaced: text.spaced,
                is_uncut: text.is_uncut,
            },
            Value::List(list) => Self::List(list.identity()),
            Value::Machine(machine) => {
                Self::Machine { address: machine.identity(), tokens: machine.tokens }
            }
            Value::Tree(tree) => Self::Address(Arc::as_ptr(tree).addr()),
            Value::Derivation(derivation) => Self::Address(derivation.identity()),
            Value::Function(function) => Self::Address(function.identity()),
            Value::Svm(svm) => Self::Address(svm.identity()),
        }
    }
}

/// What two calls share if they must give the same value.
#[derive(PartialEq, Eq, Hash)]
pub struct CallKey {
    mode: Mode,
    /// The function, and then its arguments.
    values: Vec<Identity>,
}

impl CallKey {
    /// Makes the key of a function and its arguments.
    pub fn new(mode: Mode, values: &[Value]) -> Self {
        Self { mode, values: values.iter().map(Identity::of).collect() }
    }
}

/// The machine that a call has built.
struct Built {
    machine: Value,
    /// The call's values are kept so that no other gets an address that the key holds.
    _values: Vec<Value>,
}

/// The machines of the recursive calls since the outermost call began.
#[derive(Default)]
pub struct Memory(FxHashMap<CallKey, Built>);

impl Memory {
    /// Returns the machine of an earlier call.
    pub fn recall(&self, key: &CallKey) -> Option<Value> {
        self.0.get(key).map(|built| built.machine.clone())
    }

    /// Remembers the result of a call with some values, if it is a machine.
    pub fn keep(&mut self, key: CallKey, result: &Value, values: Vec<Value>) {
        if matches!(result, Value::Machine(_)) {
            self.0.insert(key, Built { machine: result.clone(), _values: values });
        }
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            *self = Self::default();
        }
    }
}
