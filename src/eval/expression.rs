//! Evaluates expressions.

use std::sync::Arc;

use super::call::{Argument, Call};
use super::globals::Global;
use super::{Interpreter, Result, Value, machines, operators};
use crate::base::{deep, limits};
use crate::compile::{Binding, GlobalId, Module};
use crate::machine::Machine;
use crate::syntax::ast::{Binary, Expression, ExpressionId, Script, Unary};
use crate::syntax::{Diagnostic, Span};
use crate::trees::Tree;
use crate::weight::Number;

/// Where an expression is evaluated.
pub struct Frame<'a> {
    /// The script that holds it.
    pub module: &'a Arc<Module>,
    /// The values of the parameters and of the variables of comprehensions, outermost first.
    pub locals: Vec<Value>,
}

impl Interpreter {
    /// Evaluates an expression, and places there any error that has no place yet.
    pub(super) fn evaluate(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        deep(|| self.dispatch(frame, id)).map_err(|error| error.at(frame.module.script.span(id)))
    }

    /// Returns the value of a definition in the present mode.
    pub(super) fn global(&mut self, id: GlobalId) -> Result<Value> {
        match self.globals[id].clone() {
            Global::Value(value) => Ok(value),
            Global::Absent => Err(Diagnostic::new("this definition has been rolled back")),
            Global::Constant(module, body) => {
                if let Some(value) = self.constants.get(&(id, self.mode)) {
                    return Ok(value.clone());
                }
                let value =
                    self.evaluate(&mut Frame { module: &module, locals: Vec::new() }, body)?;
                self.constants.insert((id, self.mode), value.clone());
                Ok(value)
            }
        }
    }

    /// Evaluates some expressions, and keeps their places.
    pub(super) fn arguments(
        &mut self,
        frame: &mut Frame,
        ids: &[ExpressionId],
    ) -> Result<Vec<Argument>> {
        let mut arguments = Vec::with_capacity(ids.len());
        for &id in ids {
            arguments.push(Argument {
                value: self.evaluate(frame, id)?,
                span: Some(frame.module.script.span(id)),
            });
        }
        Ok(arguments)
    }

    /// Evaluates the operands of an operation.
    pub(super) fn operands<'a, 'm: 'a>(
        &'a mut self,
        frame: &mut Frame<'m>,
        ids: &[ExpressionId],
    ) -> Result<Call<'a>> {
        let arguments = self.arguments(frame, ids)?;
        Ok(Call {
            mode: self.mode,
            arguments,
            folder: &frame.module.folder,
            files_read: &mut self.files_read,
        })
    }

    fn condition(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<bool> {
        self.evaluate(frame, id)?
            .to_condition()
            .map_err(|error| error.at(frame.module.script.span(id)))
    }

    fn dispatch(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        let module = frame.module;
        match &module.script[id] {
            Expression::Number(text) => {
                let number = Number::parse(text, self.mode.semiring.is_exact())?;
                number
                    .map(Value::Number)
                    .ok_or_else(|| Diagnostic::new("this number's exponent is too large"))
            }
            Expression::Bool(condition) => Ok(Value::Bool(*condition)),
            Expression::String(symbols) => Ok(Value::string(symbols.clone())),
            Expression::Regex(pattern) => {
                Ok(self.mode.mark(Machine::regex(pattern, self.mode.semiring)?).into())
            }
            Expression::Tree(text) => Ok(Value::Tree(Arc::new(Tree::parse(text)?))),
            Expression::Name(_) => match module.binding(id) {
                Binding::Local(index) => Ok(frame.locals[index].clone()),
                Binding::Global(global) => self.global(global),
            },
            Expression::List(elements) => Ok(Value::list(
                self.arguments(frame, elements)?.into_iter().map(|element| element.value),
            )),
            Expression::Comprehension { element, source, condition, .. } => {
                self.comprehension(frame, *element, *source, *condition)
            }
            Expression::Call(callee, arguments) => {
                self.application(frame, *callee, arguments, module.script.span(id))
            }
            Expression::Unary(operator, operand) => {
                operators::unary(*operator, &self.operands(frame, &[*operand])?)
            }
            Expression::Binary(Binary::And, _, left, right) => {
                Ok(Value::Bool(self.condition(frame, *left)? && self.condition(frame, *right)?))
            }
            Expression::Binary(Binary::Or, _, left, right) => {
                Ok(Value::Bool(self.condition(frame, *left)? || self.condition(frame, *right)?))
            }
            // Only the written `^-1` is the inverse. An exponent that turns out to be −1 is a power
            // like any other.
            Expression::Binary(Binary::Power, _, base, exponent)
                if is_minus_one(&module.script, *exponent) =>
            {
                operators::unary(Unary::Inverse, &self.operands(frame, &[*base])?)
            }
            Expression::Binary(operator, span, left, right) => {
                let mut call = self.operands(frame, &[*left, *right])?;
                operators::binary(*operator, &mut call).map_err(|error| error.at(*span))
            }
            Expression::Repeat { .. } => {
                machines::repeat(&self.operands(frame, &module.script[id].operands())?)
            }
            Expression::If { condition, then, otherwise } => {
                let branch = if self.condition(frame, *condition)? { then } else { otherwise };
                self.evaluate(frame, *branch)
            }
            Expression::Transducer(items) => self.transducer_block(frame, items),
            Expression::Rewrite(modifiers, items) => self.rewrite_block(frame, modifiers, items),
            Expression::TreeBlock(kind, items) => self.tree_block(frame, *kind, items),
        }
    }

    /// Evaluates `[element for x in source if condition]`.
    fn comprehension(
        &mut self,
        frame: &mut Frame,
        element: ExpressionId,
        source: ExpressionId,
        condition: Option<ExpressionId>,
    ) -> Result<Value> {
        let values = self.operands(frame, &[source])?.elements(0)?;
        let mut elements = Vec::new();
        for value in values.iter() {
            limits::proceed()?;
            frame.locals.push(value.clone());
            let is_wanted = match condition {
                Some(condition) => self.condition(frame, condition)?,
                None => true,
            };
            if is_wanted {
                elements.push(self.evaluate(frame, element)?);
            }
            frame.locals.pop();
        }
        Ok(Value::list(elements))
    }

    /// Evaluates `callee(arguments)`, where the callee is a function or a machine.
    fn application(
        &mut self,
        frame: &mut Frame,
        callee: ExpressionId,
        arguments: &[ExpressionId],
        site: Span,
    ) -> Result<Value> {
        let module = frame.module;
        match self.evaluate(frame, callee)? {
            Value::Function(function) => {
                function.check_arity(arguments.len())?;
                let arguments = self.arguments(frame, arguments)?;
                self.invoke(&function, arguments, &module.folder, Some(site))
            }
            value => {
                let mut call = self.operands(frame, arguments)?;
                call.arguments
                    .insert(0, Argument { value, span: Some(module.script.span(callee)) });
                machines::apply(&call)
            }
        }
    }
}

/// Tells whether an expression is written `-1`.
fn is_minus_one(script: &Script, id: ExpressionId) -> bool {
    let Expression::Unary(Unary::Negate, operand) = script[id] else { return false };
    matches!(&script[operand], Expression::Number(text) if text == "1")
}
