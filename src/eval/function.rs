//! Functions, and calls of them.

use std::path::Path;
use std::sync::Arc;

use super::builtins::{Builtin, default_value};
use super::call::{Argument, Call};
use super::expression::Frame;
use super::library::Library;
use super::memory::CallKey;
use super::{Interpreter, Result, Value};
use crate::base::{Error, ErrorKind, Failure, context, deep, limits};
use crate::compile::Module;
use crate::syntax::ast::{Expression, ExpressionId, FunctionLiteral};
use crate::syntax::{Diagnostic, Fallback, Signature, Span};

/// So many calls are shown under an error.
const TRACE_LENGTH: usize = 3;

/// A function value. Only the interpreter that defined it can call it, unless it is the library's.
#[derive(Clone)]
pub struct Function(Body);

/// What runs when a function is called.
#[derive(Clone)]
enum Body {
    /// Rust code. It lives as long as the process, so a loop that names it counts no references.
    Builtin(&'static Native),
    /// The body of a `let`.
    Written(Arc<Closure>),
}

/// A built-in function, with its signature taken apart.
struct Native {
    builtin: &'static Builtin,
    signature: Signature,
}

/// A function of a script, with what it saw where it was defined.
struct Closure {
    /// The script that holds it.
    module: Arc<Module>,
    /// Its place in the syntax tree.
    literal: ExpressionId,
    /// The values of the locals around its `let`.
    captured: Vec<Value>,
    /// The number of the interpreter whose globals it names.
    owner: usize,
}

impl Closure {
    fn code(&self) -> &FunctionLiteral {
        match &self.module.script[self.literal] {
            Expression::Function(code) => code,
            _ => unreachable!("a closure is made of a function"),
        }
    }
}

/// Functions can hold each other more deeply than the stack could follow.
impl Drop for Closure {
    fn drop(&mut self) {
        deep(|| self.captured.clear());
    }
}

impl Function {
    /// Makes the value of a built-in function, which the library does once for the process.
    pub(super) fn builtin(builtin: &'static Builtin) -> Self {
        let signature = Signature::parse(builtin.signature);
        Self(Body::Builtin(Box::leak(Box::new(Native { builtin, signature }))))
    }

    /// Makes the value of a function that a script defines.
    pub(super) fn written(frame: &Frame, literal: ExpressionId, owner: usize) -> Self {
        let captured = frame.locals.clone();
        let closure = Closure { module: frame.module.clone(), literal, captured, owner };
        Self(Body::Written(Arc::new(closure)))
    }

    /// Returns its name and its parameters, as in `spectrum(k)`.
    pub fn signature(&self) -> String {
        self.interface().to_string()
    }

    /// Returns its name and its parameters, taken apart.
    pub fn interface(&self) -> &Signature {
        match &self.0 {
            Body::Builtin(native) => &native.signature,
            Body::Written(closure) => &closure.code().signature,
        }
    }

    /// Returns a number that two live values share exactly if they are the same function.
    pub(super) fn identity(&self) -> usize {
        match &self.0 {
            Body::Builtin(native) => std::ptr::from_ref(*native).addr(),
            Body::Written(closure) => Arc::as_ptr(closure).addr(),
        }
    }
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
        self.call_named(function, arguments.into_iter().map(|value| (None, value)).collect())
    }

    /// Does as [`Self::call`] does, with arguments that may have the names of their parameters.
    pub fn call_named(
        &mut self,
        function: &Function,
        arguments: Vec<(Option<&str>, Value)>,
    ) -> Result<Value> {
        let given =
            arguments.into_iter().map(|(name, value)| (name, Argument { value, span: None }));
        let arguments = function.interface().arrange(given)?;
        let result = self.invoke(function, arguments, "".as_ref(), None);
        self.flushed(result).map_err(|error| self.located(error))
    }

    /// Calls a function with the arguments in the places of its parameters. `site` is the place of
    /// the call, if it is in a script.
    pub(super) fn invoke(
        &mut self,
        function: &Function,
        mut arguments: Vec<Option<Argument>>,
        folder: &Path,
        site: Option<Span>,
    ) -> Result<Value> {
        let signature = function.interface();
        let closure = match &function.0 {
            Body::Written(closure) => closure,
            Body::Builtin(Native { builtin, .. }) => {
                for (argument, parameter) in arguments.iter_mut().zip(&signature.parameters) {
                    if let (None, Fallback::Written(text)) = (&argument, &parameter.fallback) {
                        let value = default_value(text, self.mode)?;
                        *argument = Some(Argument { value, span: None });
                    }
                }
                let signature = Some(signature);
                let files = &mut self.files;
                let mut call = Call { mode: self.mode, arguments, signature, folder, files };
                return context::in_function(builtin.signature, || (builtin.run)(&mut call));
            }
        };
        if closure.owner != self.number && closure.owner != Library::OWNER {
            let message = format!("`{}` belongs to another interpreter", signature.name);
            return Err(Error::argument(message).into());
        }
        self.depth += 1;
        let result = self.run_body(function, closure, arguments);
        self.depth -= 1;
        if self.depth == 0 {
            self.memory.clear();
        }
        result.map_err(|error| self.traced(error, &signature.name, site))
    }

    /// Runs the body of a script's function.
    fn run_body(
        &mut self,
        function: &Function,
        closure: &Closure,
        arguments: Vec<Option<Argument>>,
    ) -> Result<Value> {
        self.check_depth()?;
        let code = closure.code();
        let mut locals = Vec::with_capacity(closure.captured.len() + arguments.len() + 4);
        locals.extend_from_slice(&closure.captured);
        locals.push(Value::Function(function.clone()));
        let mut frame = Frame { module: &closure.module, locals };
        for (argument, parameter) in arguments.into_iter().zip(&code.parameters) {
            let value = match (argument, parameter.default) {
                (Some(argument), _) => argument.value,
                (None, Some(default)) => self.evaluate(&mut frame, default)?,
                (None, None) => unreachable!("the call has been checked against the signature"),
            };
            frame.locals.push(value);
        }
        if !closure.module.is_recursive(closure.literal) {
            return self.evaluate(&mut frame, code.body);
        }

        let key = CallKey::new(self.mode, &frame.locals[closure.captured.len()..]);
        if let Some(machine) = self.memory.recall(&key) {
            return Ok(machine);
        }
        let value = self.evaluate(&mut frame, code.body)?;
        self.memory.keep(key, &value, frame.locals);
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
