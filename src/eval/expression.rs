//! Evaluates expressions and calls functions.

use std::rc::Rc;

use super::call::Call;
use super::interpreter::Global;
use super::mode::Mode;
use super::value::{Callee, Definition, Function};
use super::{Interpreter, Result, Value, machines, operators};
use crate::base::{Error, deep, limits};
use crate::compile::{self, Binding, GlobalId, Module};
use crate::format::brackets;
use crate::machine::Typed;
use crate::strings::regex;
use crate::symbol::Symbol;
use crate::syntax::ast::{Binary, Expression, ExpressionId, Item, Name, Rewriting, Script, Unary};
use crate::syntax::{Diagnostic, Span};
use crate::weight::{Number, Weight, with_weight};

pub struct Frame<'a> {
    pub module: &'a Rc<Module>,
    pub locals: Vec<Value>,
}

/// Arguments that are plainly the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Argument {
    EmptySum,
    Number(Number),
    Bool(bool),
    Text(Rc<[Symbol]>),
    Address(usize),
}

pub type CallKey = (usize, Mode, Vec<Argument>);

/// Calls shown under an error.
const TRACE_LENGTH: usize = 3;

impl Interpreter {
    pub(super) fn evaluate(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        deep(|| self.dispatch(frame, id)).map_err(|error| error.at(frame.module.script.span(id)))
    }

    pub(super) fn global(&mut self, id: GlobalId) -> Result<Value> {
        match self.globals[id.index()].clone() {
            Global::Value(value) => Ok(value),
            Global::Constant(module, body) => {
                if let Some(value) = self.constants.get(&(id, self.mode)) {
                    return Ok(value.clone());
                }
                let value = self.evaluate(&mut Frame { module: &module, locals: Vec::new() }, body)?;
                self.constants.insert((id, self.mode), value.clone());
                Ok(value)
            }
        }
    }

    fn arguments(&mut self, frame: &mut Frame, ids: &[ExpressionId]) -> Result<Vec<(Value, Span)>> {
        ids.iter().map(|&id| Ok((self.evaluate(frame, id)?, frame.module.script.span(id)))).collect()
    }

    /// Runs an operation on the values of some expressions.
    fn with_call<T>(
        &mut self,
        frame: &mut Frame,
        ids: &[ExpressionId],
        run: impl FnOnce(&mut Call) -> Result<T>,
    ) -> Result<T> {
        let arguments = self.arguments(frame, ids)?;
        run(&mut Call { mode: self.mode, arguments, folder: &frame.module.folder, files_read: &mut self.files_read })
    }

    fn condition(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<bool> {
        operators::condition(&self.evaluate(frame, id)?).map_err(|error| error.at(frame.module.script.span(id)))
    }

    fn dispatch(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        let (module, mode) = (frame.module, self.mode);
        match &module.script[id] {
            Expression::Number(text) => {
                let number = Number::parse(text, mode.semiring.is_exact())?;
                number.map(Value::Number).ok_or_else(|| Diagnostic::new("this number's exponent is too large"))
            }
            Expression::Bool(value) => Ok(Value::Bool(*value)),
            Expression::String(symbols) => Ok(Value::string(symbols.clone())),
            Expression::Regex(pattern) => self.with_call(
                frame,
                &[],
                |call| with_weight!(mode.semiring, W => Ok(call.wrap(Typed::String(regex::<W>(pattern)?.into())))),
            ),
            Expression::Tree(text) => Ok(Value::Tree(Rc::new(brackets::read_one(text)?))),
            Expression::Name(_) => match module.binding(id) {
                Binding::Local(index) => Ok(frame.locals[index].clone()),
                Binding::Global(global) => self.global(global),
            },
            Expression::List(elements) => {
                Ok(Value::list(self.arguments(frame, elements)?.into_iter().map(|(value, _)| value)))
            }
            Expression::Comprehension { element, source, condition, .. } => {
                let mut elements = Vec::new();
                for value in self.with_call(frame, &[*source], |call| call.elements(0))?.iter() {
                    limits::proceed()?;
                    frame.locals.push(value.clone());
                    if condition.map_or(Ok(true), |condition| self.condition(frame, condition))? {
                        elements.push(self.evaluate(frame, *element)?);
                    }
                    frame.locals.pop();
                }
                Ok(Value::list(elements))
            }
            Expression::Call(callee, arguments) => match self.evaluate(frame, *callee)? {
                Value::Function(function) => self.call(frame, &function, arguments, module.script.span(id)),
                machine => self.with_call(frame, arguments, |call| {
                    call.arguments.insert(0, (machine, module.script.span(*callee)));
                    machines::apply(call)
                }),
            },
            Expression::Unary(operator, operand) => {
                self.with_call(frame, &[*operand], |call| operators::unary(*operator, call))
            }
            Expression::Binary(Binary::And, _, left, right) => {
                Ok(Value::Bool(self.condition(frame, *left)? && self.condition(frame, *right)?))
            }
            Expression::Binary(Binary::Or, _, left, right) => {
                Ok(Value::Bool(self.condition(frame, *left)? || self.condition(frame, *right)?))
            }
            // Only the written `^-1` is the inverse. An exponent that turns out to be −1 is a power like any other.
            Expression::Binary(Binary::Power, _, base, exponent) if is_minus_one(&module.script, *exponent) => {
                self.with_call(frame, &[*base], |call| operators::unary(Unary::Inverse, call))
            }
            Expression::Binary(operator, span, left, right) => self.with_call(frame, &[*left, *right], |call| {
                operators::binary(*operator, call).map_err(|error| error.at(*span))
            }),
            Expression::Repeat { .. } => self.with_call(frame, &module.script[id].operands(), machines::repeat),
            Expression::If { condition, then, otherwise } => {
                let branch = if self.condition(frame, *condition)? { then } else { otherwise };
                self.evaluate(frame, *branch)
            }
            Expression::Transducer(items) => {
                let labels: Vec<_> = items.iter().filter_map(|item| Some(item.rule()?.label)).collect();
                let weights = self.weights(frame, items)?;
                self.with_call(frame, &labels, |call| {
                    with_weight!(call.semiring(), W => {
                        let labels = (0..labels.len()).map(|at| call.string::<W>(at, "a transition's label")).collect::<Result<Vec<_>>>()?;
                        Ok(call.wrap(Typed::String(compile::transducer(items, item_weights(&weights)?, &labels)?.into())))
                    })
                })
            }
            Expression::Rewrite(modifiers, items) => {
                let (weights, rules) = (self.weights(frame, items)?, items.iter().filter_map(Item::rule));
                let parts: Vec<_> = rules.clone().flat_map(|rule| rule.parts).flatten().collect();
                self.with_call(
                    frame,
                    &parts,
                    |call| with_weight!(call.semiring(), W => rewrite::<W>(modifiers, rules, &weights, call)),
                )
            }
            Expression::TreeBlock(kind, items) => {
                let weights = self.weights(frame, items)?;
                self.with_call(frame, &[], |call| {
                    with_weight!(mode.semiring, W => Ok(call.wrap(Typed::<W>::Tree(compile::tree_block(&module.script, *kind, items, item_weights(&weights)?).map_err(|mut errors| errors.swap_remove(0))?.into()))))
                })
            }
        }
    }

    fn weights<R>(&mut self, frame: &mut Frame, items: &[Item<R>]) -> Result<Vec<Option<(Value, Span)>>> {
        items.iter().map(|item| Ok(self.arguments(frame, item.weight.as_slice())?.pop())).collect()
    }

    fn call(
        &mut self,
        frame: &mut Frame,
        function: &Function,
        arguments: &[ExpressionId],
        span: Span,
    ) -> Result<Value> {
        function.check_arity(arguments.len())?;
        match &function.0 {
            Callee::Builtin(builtin) => self.with_call(frame, arguments, builtin.run),
            Callee::Defined(definition) => {
                let values = self.arguments(frame, arguments)?.into_iter().map(|(value, _)| value).collect();
                self.depth += 1;
                let result = self.call_defined(definition, values);
                self.depth -= 1;
                if self.depth == 0 && !self.built.is_empty() {
                    self.built = Default::default();
                }
                result.map_err(|error| self.traced(error, &definition.name.text, span))
            }
        }
    }

    /// A recursive function that is called again with the same arguments gives the very same machine, so that what it
    /// defines is a graph and not an exponentially larger tree.
    fn call_defined(&mut self, definition: &Rc<Definition>, locals: Vec<Value>) -> Result<Value> {
        limits::within(self.depth, &limits::CALL_DEPTH, "calls in progress").map_err(|error| match error {
            Error::TooLarge { cap, .. } if self.depth > cap.size => {
                Diagnostic::new(format!("the recursion is too deep: more than {} calls are in progress", cap.size))
                    .with_hint("make sure that the function has a case that ends it, or raise --limit recursion=N")
            }
            other => other.into(),
        })?;
        let key = definition
            .is_recursive
            .then(|| (Rc::as_ptr(definition).addr(), self.mode, locals.iter().map(argument).collect()));
        if let Some((machine, _)) = key.as_ref().and_then(|key| self.built.get(key)) {
            return Ok(machine.clone());
        }
        let mut frame = Frame { module: &definition.module, locals };
        let value = self.evaluate(&mut frame, definition.body)?;
        if let (Some(key), Value::Machine(_)) = (key, &value) {
            self.built.insert(key, (value.clone(), frame.locals));
        }
        Ok(value)
    }

    /// An error inside the library is placed at the call; one in the user's own function also shows the call.
    fn traced(&self, mut error: Diagnostic, name: &str, call: Span) -> Diagnostic {
        let is_library = |span: Span| self.sources[span.file.index()].is_library;
        match error.span {
            Some(span) if is_library(span) => {
                (error.span, error.note) = (Some(call), Some(format!("this arose inside the library's `{name}`")));
                error.labels.clear();
            }
            Some(span)
                if span != call
                    && error.labels.len() < TRACE_LENGTH
                    && !is_library(call)
                    && error.labels.iter().all(|&(known, _)| known != call) =>
            {
                error.labels.push((call, format!("in this call of `{name}`")));
            }
            _ => {}
        }
        error
    }
}

fn is_minus_one(script: &Script, id: ExpressionId) -> bool {
    let Expression::Unary(Unary::Negate, operand) = script[id] else { return false };
    matches!(&script[operand], Expression::Number(text) if text == "1")
}

fn argument(value: &Value) -> Argument {
    match value {
        Value::Number(number) => Argument::Number(number.clone()),
        Value::EmptySum(_) => Argument::EmptySum,
        Value::Bool(value) => Argument::Bool(*value),
        Value::Text(text) => Argument::Text(text.symbols.clone()),
        Value::Machine(machine) => Argument::Address(machine.identity()),
        Value::Tree(tree) => Argument::Address(Rc::as_ptr(tree).addr()),
        Value::List(list) => Argument::Address(list.as_ptr().addr()),
        Value::Derivation(derivation) => Argument::Address(Rc::as_ptr(&derivation.0).addr()),
        Value::Function(Function(Callee::Defined(definition))) => Argument::Address(Rc::as_ptr(definition).addr()),
        Value::Function(Function(Callee::Builtin(builtin))) => Argument::Address(std::ptr::from_ref(*builtin).addr()),
    }
}

/// The call's arguments are the parts of all the rules.
fn rewrite<'a, W: Weight>(
    modifiers: &[Name],
    rules: impl Iterator<Item = &'a Rewriting>,
    weights: &[Option<(Value, Span)>],
    call: &Call,
) -> Result<Value> {
    let mut parts = (0..call.len()).map(|at| call.string::<W>(at, "a rewrite rule"));
    let lower = |(rule, weight): (&Rewriting, W)| {
        let own = parts.by_ref().take(rule.parts.iter().flatten().count()).collect::<Result<_>>()?;
        compile::rewrite_rule(rule, weight, own).map_err(|error| error.at(rule.span))
    };
    let rules = rules.zip(item_weights(weights)?).map(lower).collect::<Result<Vec<_>>>()?;
    Ok(call.wrap(Typed::String(compile::rewrite_block(modifiers, &rules)?)))
}

fn item_weights<W: Weight>(values: &[Option<(Value, Span)>]) -> Result<Vec<W>> {
    let weight = |(value, span): &(Value, Span)| super::call::weight(value).map_err(|error| error.at(*span));
    values.iter().map(|value| value.as_ref().map_or(Ok(W::one()), weight)).collect()
}
