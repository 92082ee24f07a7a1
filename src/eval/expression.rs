//! Evaluates expressions.

use std::sync::Arc;

use super::call::{Argument, Call};
use super::function::Function;
use super::globals::Global;
use super::{Interpreter, Result, Value, machines, operators};
use crate::base::deep;
use crate::compile::{Binding, GlobalId, Module};
use crate::machine::Machine;
use crate::syntax::ast::{self, Binary, Expression, ExpressionId, Numeral, Script, Unary};
use crate::syntax::{Diagnostic, Span};
use crate::trees::Tree;
use crate::weight::Number;

/// Where an expression is evaluated.
pub struct Frame<'a> {
    /// The script that holds it.
    pub module: &'a Arc<Module>,
    /// The values of the local names, outermost first.
    pub locals: Vec<Value>,
}

impl Interpreter {
    /// Evaluates an expression, and places there any error that has no place yet.
    #[inline]
    pub(super) fn evaluate(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        // Half of all expressions are names, which need no look at the stack.
        if let Expression::Name(_) = frame.module.script[id] {
            match frame.module.binding(id) {
                Binding::Local(index) => return Ok(frame.locals[index].clone()),
                Binding::Global(global) => {
                    if let Global::Value(value) = &self.globals[global] {
                        return Ok(value.clone());
                    }
                }
            }
        }
        self.evaluate_compound(frame, id)
    }

    fn evaluate_compound(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        deep(|| self.dispatch(frame, id)).map_err(|error| error.at(frame.module.script.span(id)))
    }

    /// Returns the value of a definition in the present mode.
    pub(super) fn global(&mut self, id: GlobalId) -> Result<Value> {
        match self.globals[id].clone() {
            Global::Value(value) => Ok(value),
            Global::Absent => Err(Diagnostic::new("this definition has been rolled back")),
            Global::Constant { name, module, body } => {
                if let Some(value) = self.constants.get(&(id, self.mode)) {
                    return Ok(value.clone());
                }
                let value =
                    self.evaluate(&mut Frame { module: &module, locals: Vec::new() }, body)?;
                if let Value::Machine(machine) = &value {
                    machine.set_name(&name);
                }
                self.constants.insert((id, self.mode), value.clone());
                Ok(value)
            }
        }
    }

    /// Evaluates an expression, and keeps its place.
    #[inline]
    pub(super) fn argument(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Argument> {
        Ok(Argument { value: self.evaluate(frame, id)?, span: Some(frame.module.script.span(id)) })
    }

    /// Evaluates the operands of an operator.
    fn operands(
        &mut self,
        frame: &mut Frame,
        ids: impl IntoIterator<Item = ExpressionId>,
    ) -> Result<Call<'_>> {
        let mut arguments = Vec::new();
        for id in ids {
            arguments.push(Some(self.argument(frame, id)?));
        }
        Ok(self.operation(arguments))
    }

    /// Makes the use of an operator on some values.
    pub(super) fn operation(&mut self, arguments: Vec<Option<Argument>>) -> Call<'_> {
        let files = &mut self.files;
        Call { mode: self.mode, arguments, signature: None, folder: "".as_ref(), files }
    }

    /// Evaluates an expression that must be true or false.
    pub(super) fn condition(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<bool> {
        self.evaluate(frame, id)?
            .to_condition()
            .map_err(|error| error.at(frame.module.script.span(id)))
    }

    fn dispatch(&mut self, frame: &mut Frame, id: ExpressionId) -> Result<Value> {
        let module = frame.module;
        match &module.script[id] {
            Expression::Number(numeral) => self.number(numeral),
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
            Expression::List(elements) => {
                let mut values = Vec::with_capacity(elements.len());
                for &element in elements {
                    values.push(self.evaluate(frame, element)?);
                }
                Ok(Value::List(values.into()))
            }
            Expression::Comprehension { element, clauses } => {
                self.comprehension(frame, *element, clauses)
            }
            Expression::Slice { list, first, last } => {
                operators::slice(&self.operands(frame, [*list, *first].into_iter().chain(*last))?)
            }
            Expression::Block(statements) => {
                let last = self.block(frame, statements)?;
                Ok(last.expect("resolving refuses a block that does not end with a value"))
            }
            Expression::Function(_) => {
                Ok(Value::Function(Function::written(frame, id, self.number)))
            }
            Expression::Call(callee, arguments) => {
                self.application(frame, *callee, arguments, module.script.span(id))
            }
            Expression::Unary(operator, operand) => {
                operators::unary(*operator, &self.operands(frame, [*operand])?)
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
                operators::unary(Unary::Inverse, &self.operands(frame, [*base])?)
            }
            Expression::Binary(operator, span, left, right) => {
                let left = self.argument(frame, *left)?;
                let right = self.argument(frame, *right)?;
                self.infix(*operator, left, right).map_err(|error| error.at(*span))
            }
            // The one count of `X{n}` is both bounds, and must not be evaluated twice.
            Expression::Repeat { body, min, max } if *max == Some(*min) => {
                machines::repeat_exactly(&self.operands(frame, [*body, *min])?)
            }
            Expression::Repeat { body, min, max } => {
                machines::repeat(&self.operands(frame, [*body, *min].into_iter().chain(*max))?)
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

    /// Returns the value of a numeral in the present mode.
    fn number(&self, numeral: &Numeral) -> Result<Value> {
        let number = if self.mode.semiring.is_exact() {
            Number::parse(&numeral.text, true)?
        } else {
            numeral.floating.clone()
        };
        number
            .map(Value::Number)
            .ok_or_else(|| Diagnostic::new("this number's exponent is too large"))
    }

    /// Applies an operator to two values.
    #[inline]
    pub(super) fn infix(
        &mut self,
        operator: Binary,
        left: Argument,
        right: Argument,
    ) -> Result<Value> {
        match operators::plain(operator, &left.value, &right.value, self.mode) {
            Some(result) => result,
            None => operators::binary(operator, &mut self.operation(vec![Some(left), Some(right)])),
        }
    }

    /// Evaluates `callee(arguments)`, where the callee is a function or a machine.
    fn application(
        &mut self,
        frame: &mut Frame,
        callee: ExpressionId,
        arguments: &[ast::Argument],
        site: Span,
    ) -> Result<Value> {
        let module = frame.module;
        let callee = self.argument(frame, callee)?;
        let Value::Function(function) = &callee.value else {
            let mut values = vec![Some(callee)];
            for ast::Argument { name, value } in arguments {
                if let Some(name) = name {
                    return Err(
                        Diagnostic::new("only a function takes named arguments").at(name.span)
                    );
                }
                values.push(Some(self.argument(frame, *value)?));
            }
            return machines::apply(&self.operation(values));
        };

        let signature = function.interface();
        let mut values = Vec::with_capacity(signature.parameters.len());
        let is_plain = arguments.len() == signature.parameters.len()
            && arguments.iter().all(|argument| argument.name.is_none());
        if is_plain {
            for argument in arguments {
                values.push(Some(self.argument(frame, argument.value)?));
            }
        } else {
            for id in signature.arrange(arguments.iter().map(ast::Argument::parts))? {
                values.push(id.map(|id| self.argument(frame, id)).transpose()?);
            }
        }
        self.invoke(function, values, &module.folder, Some(site))
    }
}

/// Tells whether an expression is written `-1`.
fn is_minus_one(script: &Script, id: ExpressionId) -> bool {
    let Expression::Unary(Unary::Negate, operand) = script[id] else { return false };
    matches!(&script[operand], Expression::Number(numeral) if numeral.text == "1")
}
