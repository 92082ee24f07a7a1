//! Functions, and calls of them.

use std::sync::Arc;

use super::builtins::Builtin;
use super::call::{Argument, Call};
use super::expression::Frame;
use super::mode::Mode;
use super::{Interpreter, Result, Value};
use crate::base::{Error, ErrorKind, Failure, counted, limits};
use crate::compile::Module;
use crate::symbol::Symbol;
use crate::syntax::ast::{ExpressionId, Name};
use crate::syntax::{Diagnostic, Span};
use crate::weight::Number;

/// So many calls are shown under an error.
const TRACE_LENGTH: usize = 3;

/// A function value. Only the interpreter that defined it can call it.
#[derive(Clone)]
pub struct Function(pub(super) Callee);

/// What runs when a function is called.
#[derive(Clone)]
pub enum Callee {
    /// The body of a `let`.
    Defined(Arc<Definition>),
    /// Rust code.
    Builtin(&'static Builtin),
}

/// A function that a script has defined.
pub struct Definition {
    /// The name that its `let` gave it.
    pub name: Name,
    /// Its parameters, in order.
    pub parameters: Vec<Name>,
    /// The script that holds its body.
    pub module: Arc<Module>,
    /// Its body.
    pub body: ExpressionId,
    /// Whether the body names the function.
    pub is_recursive: bool,
    /// The number of the interpreter whose globals the body names.
    pub owner: usize,
}

impl From<Definition> for Value {
    fn from(definition: Definition) -> Self {
        Self::Function(Function(Callee::Defined(Arc::new(definition))))
    }
}

impl Function {
    /// Returns its name and its parameters, as in `spectrum(k)`.
    pub fn signature(&self) -> String {
        match &self.0 {
            Callee::Builtin(builtin) => builtin.signature.into(),
            Callee::Defined(definition) => {
                format!("{}({})", definition.name.text, self.parameters().join(", "))
            }
        }
    }

    /// Lists the names of the parameters that must be given.
    pub fn parameters(&self) -> Vec<&str> {
        match &self.0 {
            Callee::Builtin(builtin) => {
                builtin.parameters().filter(|name| !name.ends_with('?')).collect()
            }
            Callee::Defined(definition) => {
                definition.parameters.iter().map(|name| &*name.text).collect()
            }
        }
    }

    /// Fails unless it takes so many arguments.
    pub(super) fn check_arity(&self, given: usize) -> Result<()> {
        let counts = match &self.0 {
            Callee::Builtin(builtin) => builtin.arity(),
            Callee::Defined(definition) => {
                definition.parameters.len()..=definition.parameters.len()
            }
        };
        if counts.contains(&given) {
            return Ok(());
        }
        let mut taken = counted(*counts.end(), "argument");
        if counts.start() < counts.end() {
            taken = format!("{} to {taken}", counts.start());
        }
        Err(Diagnostic::new(format!("`{}` takes {taken}, but got {given}", self.signature())))
    }
}

/// What two arguments share if they are plainly the same.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    EmptySum,
    Number(Number),
    Bool(bool),
    Text(Arc<[Symbol]>),
    Address(usize),
}

impl Identity {
    fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(number.clone()),
            Value::EmptySum(_) => Self::EmptySum,
            Value::Bool(condition) => Self::Bool(*condition),
            Value::Text(text) => Self::Text(text.symbols.clone()),
            Value::Machine(machine) => Self::Address(machine.identity()),
            Value::Tree(tree) => Self::Address(Arc::as_ptr(tree).addr()),
            Value::List(list) => Self::Address(list.as_ptr().addr()),
            Value::Derivation(derivation) => Self::Address(derivation.identity()),
            Value::Function(Function(Callee::Defined(definition))) => {
                Self::Address(Arc::as_ptr(definition).addr())
            }
            Value::Function(Function(Callee::Builtin(builtin))) => {
                Self::Address(std::ptr::from_ref(*builtin).addr())
            }
        }
    }
}

/// What two calls of a recursive function share if they must give the same value.
#[derive(PartialEq, Eq, Hash)]
pub struct CallKey {
    /// The address of the definition.
    function: usize,
    mode: Mode,
    arguments: Vec<Identity>,
}

/// The machine that a recursive call has built.
pub struct Built {
    machine: Value,
    /// The arguments are kept so that no other value gets an address that the key holds.
    _arguments: Vec<Value>,
}

impl Interpreter {
    /// Calls a function with values. [`Self::get`] finds a function by its name.
    ///
    /// ```
    /// use wfst::{Interpreter, Number, Settings, Value};
    ///
    /// let mut wfst = Interpreter::new(Settings::default(), std::io::sink());
    /// let Value::Function(spectrum) = wfst.get(Some("spectrum"))? else { unreachable!() };
    /// let kernel = wfst.call(&spectrum, vec![Number::from(2.0).into()])?;
    /// let value = wfst.to_machine(&kernel)?.weigh_pair(&"abab".into(), &"babb".into())?;
    /// assert_eq!(value.to_f64(), 3.0);
    /// # Ok::<(), wfst::Diagnostic>(())
    /// ```
    pub fn call(&mut self, function: &Function, arguments: Vec<Value>) -> Result<Value> {
        function.check_arity(arguments.len())?;
        let arguments = arguments.into_iter().map(|value| Argument { value, span: None }).collect();
        self.invoke(function, arguments, "".as_ref(), None).map_err(|error| self.located(error))
    }

    /// Calls a function with as many arguments as it takes. `site` is the place of the call, if it
    /// is in a script.
    pub(super) fn invoke(
        &mut self,
        function: &Function,
        arguments: Vec<Argument>,
        folder: &std::path::Path,
        site: Option<Span>,
    ) -> Result<Value> {
        let definition = match &function.0 {
            Callee::Builtin(builtin) => {
                return (builtin.run)(&mut Call {
                    mode: self.mode,
                    arguments,
                    folder,
                    files_read: &mut self.files_read,
                });
            }
            Callee::Defined(definition) => definition,
        };
        if definition.owner != self.number {
            return Err(Error::argument(format!(
                "`{}` belongs to another interpreter",
                definition.name.text
            ))
            .into());
        }
        self.depth += 1;
        let result = self.call_defined(
            definition,
            arguments.into_iter().map(|argument| argument.value).collect(),
        );
        self.depth -= 1;
        if self.depth == 0 && !self.built.is_empty() {
            self.built = Default::default();
        }
        result.map_err(|error| self.traced(error, &definition.name.text, site))
    }

    /// Runs a body. A recursive function that is called again with the same arguments gives the
    /// very same machine, so that what it defines is a graph and not an exponentially larger tree.
    fn call_defined(&mut self, definition: &Arc<Definition>, locals: Vec<Value>) -> Result<Value> {
        self.check_depth()?;
        let mut frame = Frame { module: &definition.module, locals };
        if !definition.is_recursive {
            return self.evaluate(&mut frame, definition.body);
        }
        let key = CallKey {
            function: Arc::as_ptr(definition).addr(),
            mode: self.mode,
            arguments: frame.locals.iter().map(Identity::of).collect(),
        };
        if let Some(built) = self.built.get(&key) {
            return Ok(built.machine.clone());
        }
        let value = self.evaluate(&mut frame, definition.body)?;
        if matches!(value, Value::Machine(_)) {
            self.built.insert(key, Built { machine: value.clone(), _arguments: frame.locals });
        }
        Ok(value)
    }

    fn check_depth(&self) -> Result<()> {
        match limits::within(self.depth, &limits::CALL_DEPTH, "calls in progress") {
            Err(Failure::TooLarge { cap, .. }) if self.depth > cap.size => {
                let message = format!(
                    "the recursion is too deep: more than {} calls are in progress",
                    cap.size
                );
                let hint = "make sure that the function has a case that ends it, or raise ⟦limit \
                            recursion=N⟧";
                Err(Error::new(ErrorKind::Limit, message).with_hint(hint).into())
            }
            other => Ok(other?),
        }
    }

    /// Places an error inside the library at the call. One in the user's own function also shows
    /// the call.
    fn traced(&self, mut error: Diagnostic, name: &str, site: Option<Span>) -> Diagnostic {
        let is_library = |span: Span| self.sources[span.file.index()].is_library;
        let Some(place) = error.span else { return error };
        if is_library(place) {
            error.span = site;
            error.note = Some(format!("this arose inside the library's `{name}`"));
            error.labels.clear();
        } else if let Some(site) = site
            && site != place
            && !is_library(site)
            && error.labels.len() < TRACE_LENGTH
            && error.labels.iter().all(|(known, _)| *known != site)
        {
            error.labels.push((site, format!("in this call of `{name}`")));
        }
        error
    }
}
