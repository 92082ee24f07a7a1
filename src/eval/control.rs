//! Blocks, loops and patterns, and the statements that may stand anywhere.

use std::fmt::Write;

use super::expression::Frame;
use super::{Interpreter, List, Result, Value, order};
use crate::base::{counted, deep, limits};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Binary, Clause, Expression, ExpressionId, Pattern, PatternId, Statement};

/// What a loop does on each turn.
pub type Turn<'a> = &'a mut dyn FnMut(&mut Interpreter, &mut Frame) -> Result<()>;

impl Frame<'_> {
    /// Adds a local for each name of a pattern.
    #[inline]
    fn bind(&mut self, pattern: PatternId, value: Value) -> Result<()> {
        let module = self.module;
        let Pattern::List(parts, span) = &module.script[pattern] else {
            self.locals.push(value);
            return Ok(());
        };
        let elements = value.elements().map_err(|error| error.at(*span))?;
        if elements.len() != parts.len() {
            let message = format!(
                "this takes {} apart, but {} has {}",
                counted(parts.len(), "element"),
                value.excerpt(),
                elements.len()
            );
            return Err(Diagnostic::new(message).at(*span));
        }
        for (&part, element) in parts.iter().zip(elements.values()) {
            deep(|| self.bind(part, element))?;
        }
        Ok(())
    }
}

impl Interpreter {
    /// Runs a statement, and returns its value if it is a bare expression. What it defines is added
    /// to the locals.
    pub(super) fn execute(
        &mut self,
        frame: &mut Frame,
        statement: &Statement,
    ) -> Result<Option<Value>> {
        let module = frame.module;
        match statement {
            Statement::Let { pattern, value, .. } => {
                let value = self.evaluate(frame, *value)?;
                if let (Pattern::Name(name), Value::Machine(machine)) =
                    (&module.script[*pattern], &value)
                {
                    machine.set_name(&name.text);
                }
                frame.bind(*pattern, value)?;
            }
            Statement::For { clauses, body } => {
                let statements = module.script.body(*body);
                self.each(frame, clauses, &mut |own, frame| {
                    own.block(frame, statements).map(drop)
                })?;
            }
            Statement::Print(expressions) => {
                let mut line = String::new();
                for (at, &expression) in expressions.iter().enumerate() {
                    let value = self.evaluate(frame, expression)?;
                    let _ = write!(line, "{}{value}", if at == 0 { "" } else { " " });
                }
                limits::proceed()?;
                self.print(line)?;
            }
            Statement::Assert(condition) => {
                self.assert(frame, *condition)
                    .map_err(|error| error.at(module.script.span(*condition)))?;
            }
            Statement::Expression(expression) => {
                return self.evaluate(frame, *expression).map(Some);
            }
            // These stand only at the top of a script, which deals with them itself.
            Statement::Import { .. }
            | Statement::Semiring(_)
            | Statement::Tokens(_)
            | Statement::Broken(_) => {}
        }
        Ok(None)
    }

    /// Runs the statements of a block, and returns the value of the last.
    pub(super) fn block(
        &mut self,
        frame: &mut Frame,
        statements: &[Statement],
    ) -> Result<Option<Value>> {
        let outer = frame.locals.len();
        let mut last = None;
        for statement in statements {
            last = self.execute(frame, statement)?;
        }
        frame.locals.truncate(outer);
        Ok(last)
    }

    /// Runs some nested loops. On each turn their names are the last of the locals.
    pub(super) fn each(&mut self, frame: &mut Frame, clauses: &[Clause], turn: Turn) -> Result<()> {
        match clauses {
            [] => turn(self, frame),
            [Clause::If(condition), inner @ ..] => {
                if self.condition(frame, *condition)? {
                    deep(|| self.each(frame, inner, turn))
                } else {
                    Ok(())
                }
            }
            [Clause::For { pattern, list }, inner @ ..] => deep(|| {
                let elements = self.elements(frame, *list)?;
                self.go_through(frame, *pattern, &elements, inner, turn)
            }),
        }
    }

    /// Evaluates what a loop goes through.
    fn elements(&mut self, frame: &mut Frame, list: ExpressionId) -> Result<List> {
        let elements = self.evaluate(frame, list)?.elements();
        elements.map_err(|error| error.at(frame.module.script.span(list)))
    }

    /// Runs one loop, with some more clauses inside it.
    fn go_through(
        &mut self,
        frame: &mut Frame,
        pattern: PatternId,
        elements: &List,
        inner: &[Clause],
        turn: Turn,
    ) -> Result<()> {
        let outer = frame.locals.len();
        for element in elements.values() {
            limits::proceed()?;
            frame.bind(pattern, element)?;
            if inner.is_empty() {
                turn(self, frame)?
            } else {
                self.each(frame, inner, turn)?
            }
            frame.locals.truncate(outer);
        }
        Ok(())
    }

    /// Evaluates `[element for x in xs if condition]`.
    pub(super) fn comprehension(
        &mut self,
        frame: &mut Frame,
        element: ExpressionId,
        clauses: &[Clause],
    ) -> Result<Value> {
        let [Clause::For { pattern, list }, inner @ ..] = clauses else {
            unreachable!("the grammar starts the clauses with a loop")
        };
        let outermost = self.elements(frame, *list)?;
        let longest = limits::Cap::from(&limits::LIST_LENGTH);
        // Growing a long list costs as much as filling it, and most get one element for each turn.
        let mut elements = Vec::with_capacity(outermost.len());
        self.go_through(frame, *pattern, &outermost, inner, &mut |own, frame| {
            elements.push(own.evaluate(frame, element)?);
            Ok(limits::within(elements.len(), longest, "elements in a list")?)
        })?;
        if elements.len() < outermost.len() / 2 {
            elements.shrink_to_fit();
        }
        Ok(Value::List(elements.into()))
    }

    /// Fails unless a condition holds. If it is a comparison, the message shows both sides.
    fn assert(&mut self, frame: &mut Frame, condition: ExpressionId) -> Result<()> {
        let Expression::Binary(Binary::Compare(comparison), span, left, right) =
            frame.module.script[condition]
        else {
            let holds = self.condition(frame, condition)?;
            return if holds { Ok(()) } else { Err(Diagnostic::new("assertion failed")) };
        };
        let left = self.evaluate(frame, left)?;
        let right = self.evaluate(frame, right)?;
        if order::compare(comparison, &left, &right, self.mode).map_err(|error| error.at(span))? {
            return Ok(());
        }
        let sides =
            format!("the left side is {}, and the right side is {}", left.quoted(), right.quoted());
        Err(Diagnostic::new(format!("assertion failed: {sides}")))
    }
}
