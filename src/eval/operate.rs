//! The language's operators, for a client that has values and no script.

use super::call::Argument;
use super::{Interpreter, Result, Value, operators};
use crate::syntax::ast::{Binary, Unary};

impl Interpreter {
    /// Applies an operator to one value, as a script would.
    pub fn unary(&mut self, operator: Unary, operand: Value) -> Result<Value> {
        let operand = Argument { value: operand, span: None };
        operators::unary(operator, &self.operation(vec![Some(operand)]))
    }

    /// Applies an operator to two values, as a script would. So a string stands for its acceptor,
    /// and a number scales a machine.
    ///
    /// ```
    /// use wfst::{Binary, Interpreter, Settings, Text};
    ///
    /// let mut wfst = Interpreter::new(Settings::default(), std::io::sink());
    /// let pair = wfst.binary(Binary::Cross, Text::chars("a").into(), Text::chars("b").into())?;
    /// assert_eq!(wfst.to_machine(&pair)?.best(1)?[0].to_string(), r#""a" : "b" @ 1"#);
    /// # Ok::<(), wfst::Diagnostic>(())
    /// ```
    pub fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Result<Value> {
        match operator {
            Binary::And => Ok(Value::Bool(left.to_condition()? && right.to_condition()?)),
            Binary::Or => Ok(Value::Bool(left.to_condition()? || right.to_condition()?)),
            _ => {
                let left = Argument { value: left, span: None };
                self.infix(operator, left, Argument { value: right, span: None })
            }
        }
    }
}
