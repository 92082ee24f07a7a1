//! Operators on numbers, conditions, strings and lists. Those on machines are in
//! [`super::machines`].

use std::borrow::Cow;

use super::call::{Argument, Call};
use super::mode::Mode;
use super::{Interpreter, List, Result, Value, machines, order};
use crate::api::Text;
use crate::base::{self, Error, counted, limits};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Binary, Unary};
use crate::weight::Number;

/// An operation on two numbers.
pub type Arithmetic = fn(&Number, &Number) -> base::Result<Number>;

/// The operators, for a client that has values and no script.
impl Interpreter {
    /// Applies an operator to one value, as a script would.
    pub fn unary(&mut self, operator: Unary, operand: Value) -> Result<Value> {
        let operand = Argument { value: operand, span: None };
        unary(operator, &self.operation(vec![Some(operand)]))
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

/// Returns a number as a mode sees it. Under `exact`, a floating number from earlier in the script
/// counts as the decimal that it was written as.
pub fn in_mode(number: &Number, mode: Mode) -> Cow<'_, Number> {
    if mode.semiring.is_exact()
        && !number.is_exact()
        && let Ok(exact) = number.to_rational()
    {
        return Cow::Owned(Number::Exact(exact));
    }
    Cow::Borrowed(number)
}

/// Applies an operator to one value.
pub fn unary(operator: Unary, call: &Call) -> Result<Value> {
    match (operator, call.value(0)) {
        (Unary::Not, _) => Ok(Value::Bool(!call.read(0, Value::to_condition)?)),
        (Unary::Negate, empty @ Value::EmptySum(_)) => Ok(empty.clone()),
        (Unary::Negate, Value::Number(number)) => Ok(number.negated().into()),
        (Unary::Inverse, Value::Number(number)) => {
            Ok(Number::whole(1, true).divide(&in_mode(number, call.mode))?.into())
        }
        (Unary::Star, Value::Number(_)) => Err(Diagnostic::new("`*` is the closure of a machine")
            .with_hint("the product is `·`, or `.` in ASCII")),
        _ => machines::unary(operator, call),
    }
}

/// Returns what an operator does to numbers, if it is one of arithmetic.
fn arithmetic(operator: Binary) -> Option<Arithmetic> {
    match operator {
        Binary::Plus => Some(Number::plus),
        Binary::Minus => Some(Number::minus),
        Binary::Times => Some(Number::times),
        Binary::Divide => Some(Number::divide),
        Binary::Power => Some(Number::power),
        _ => None,
    }
}

/// Applies an operator to two values if it is arithmetic on numbers, a comparison, an element of a
/// list, or the joining of two strings. These are most of what a loop does, and need no [`Call`].
#[inline]
pub fn plain(operator: Binary, left: &Value, right: &Value, mode: Mode) -> Option<Result<Value>> {
    match (operator, left, right) {
        (Binary::Compare(comparison), ..) => {
            return Some(order::compare(comparison, left, right, mode).map(Value::Bool));
        }
        (Binary::Times, Value::Text(left), Value::Text(right)) => {
            return Some(join(&[left, right]));
        }
        (Binary::Index, Value::List(list), Value::Number(index)) => {
            let at = usize::try_from(index.to_integer()?).ok()?;
            return (at < list.len()).then(|| Ok(list.element(at)));
        }
        _ => {}
    }
    let apply = arithmetic(operator)?;
    let result = apply(&in_mode(left.as_number()?, mode), &in_mode(right.as_number()?, mode));
    // What would have no path if the empty sum were a machine stays an empty sum.
    let is_empty = match operator {
        Binary::Plus | Binary::Minus => left.is_empty_sum() && right.is_empty_sum(),
        Binary::Times => left.is_empty_sum() || right.is_empty_sum(),
        _ => left.is_empty_sum(),
    };
    Some(match result {
        Ok(zero) if is_empty && zero.is_zero() => Ok(Value::EmptySum(zero)),
        Ok(number) => Ok(Value::Number(number)),
        Err(failure) => Err(failure.into()),
    })
}

/// Applies an operator to two values, where [`plain`] does not.
pub fn binary(operator: Binary, call: &mut Call) -> Result<Value> {
    let right = call.value(1);
    match (operator, call.value(0), right) {
        (Binary::Power, _, Value::Function(_) | Value::List(_)) => Err(call.blame(
            1,
            right.is_not("a number").with_hint("`^` takes one atom: write x^(f(y)) or x^(xs[i])"),
        )),
        (Binary::Plus | Binary::Times, Value::List(_), Value::List(_)) => {
            Err(Error::argument("this operator does not apply to lists")
                .with_hint("concat([xs, ys]) joins two lists")
                .into())
        }
        (Binary::Index, ..) => index(call),
        (Binary::Range, ..) => range(call),
        _ => machines::binary(operator, call),
    }
}

/// Concatenates some strings.
pub fn join(parts: &[&Text]) -> Result<Value> {
    limits::within(
        parts.iter().map(|part| part.len()).sum(),
        &limits::STRING_LENGTH,
        "symbols in a string",
    )?;
    let symbols = match parts {
        // The length of a chain is known, so its symbols are collected in place.
        [left, right] => left.symbols.iter().chain(&*right.symbols).copied().collect(),
        _ => parts.iter().flat_map(|part| part.symbols.iter().copied()).collect(),
    };
    Ok(Value::Text(Text { symbols, spaced: parts.iter().any(|part| part.spaced), is_uncut: false }))
}

/// Evaluates `first..last`.
fn range(call: &Call) -> Result<Value> {
    let first = call.integer(0)?;
    let last = call.integer(1)?;
    let length = last.saturating_sub(first).saturating_add(1).try_into().unwrap_or(0);
    limits::within(length, &limits::LIST_LENGTH, "elements in a list")?;
    let is_exact = call.mode.semiring.is_exact();
    let number = move |at: usize| Number::whole(first + at as i64, is_exact).into();
    Ok(Value::List(List::on_demand(length, number)))
}

/// Returns the length of the list or the string that is the first argument.
fn length(call: &Call) -> Result<usize> {
    match call.value(0) {
        Value::Text(text) => Ok(text.len()),
        _ => Ok(call.list(0)?.len()),
    }
}

/// Returns an index as a position in the first argument, if it is below `end`.
fn position(call: &Call, index: i64, end: usize) -> Result<usize> {
    if let Ok(position) = usize::try_from(index)
        && position < end
    {
        return Ok(position);
    }
    let noun = if matches!(call.value(0), Value::Text(_)) { "symbol" } else { "element" };
    let size = counted(length(call)?, noun);
    let error = Error::argument(format!("there is nothing at index {index} among {size}"));
    Err(error.with_hint("indices count from 0, and the last is len(xs) - 1").into())
}

/// Evaluates `xs[at]`, or `xs[indices]` for a list of them.
fn index(call: &Call) -> Result<Value> {
    let length = length(call)?;
    let Value::List(indices) = call.value(1) else {
        let at = position(call, call.integer(1)?, length)?;
        return Ok(match call.value(0) {
            Value::Text(text) => Value::string([text.symbols[at]]),
            _ => call.list(0)?.element(at),
        });
    };
    let mut positions = Vec::with_capacity(indices.len());
    for index in indices.values() {
        let index = index.to_integer().map_err(|error| call.blame(1, error))?;
        positions.push(position(call, index, length)?);
    }
    if let Value::Text(text) = call.value(0) {
        let symbols = positions.into_iter().map(|at| text.symbols[at]).collect();
        return Ok(Text { symbols, ..*text }.into());
    }
    let list = call.list(0)?;
    Ok(Value::list(positions.into_iter().map(|at| list.element(at))))
}

/// Evaluates `xs[first..last]`. The arguments are the whole, the first index and perhaps the last.
pub fn slice(call: &Call) -> Result<Value> {
    let length = length(call)?;
    let first = call.integer(1)?;
    let last = call.optional(2, Call::integer)?.unwrap_or(length as i64 - 1);
    // An empty part may lie at either end. But −1 for the last element is a slip.
    let start = position(call, first, length + 1)?;
    let end = if last == first - 1 { start } else { position(call, last, length)? + 1 };
    let range = start..end.max(start);
    Ok(match call.value(0) {
        Value::Text(text) => Text { symbols: text.symbols[range].into(), ..*text }.into(),
        _ => Value::List(call.list(0)?.part(range)),
    })
}
