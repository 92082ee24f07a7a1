//! Operators on numbers, conditions, strings and lists. Those on machines are in
//! [`super::machines`].

use std::borrow::Cow;

use super::call::Call;
use super::mode::Mode;
use super::{Result, Value, machines};
use crate::api::{Derivation, Text};
use crate::base::{self, Error, counted, deep, limits};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Binary, Comparison, Unary};
use crate::weight::Number;

/// An operation on two numbers.
pub type Arithmetic = fn(&Number, &Number) -> base::Result<Number>;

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

/// Applies an operator to two values.
pub fn binary(operator: Binary, call: &mut Call) -> Result<Value> {
    let left = call.value(0);
    let right = call.value(1);
    if let Some(apply) = arithmetic(operator)
        && let Some(first) = left.as_number()
        && let Some(second) = right.as_number()
    {
        // What would have no path if the empty sum were a machine stays an empty sum.
        let is_empty = match operator {
            Binary::Plus | Binary::Minus => left.is_empty_sum() && right.is_empty_sum(),
            Binary::Times => left.is_empty_sum() || right.is_empty_sum(),
            _ => left.is_empty_sum(),
        };
        let result = apply(&in_mode(first, call.mode), &in_mode(second, call.mode))?;
        return Ok(if is_empty && result.is_zero() {
            Value::EmptySum(result)
        } else {
            Value::Number(result)
        });
    }
    match (operator, left, right) {
        (Binary::Compare(comparison), ..) => {
            compare(comparison, left, right, call.mode).map(Value::Bool)
        }
        (Binary::Times, Value::Text(left), Value::Text(right)) => join(&[left, right]),
        (Binary::Power, _, Value::Function(_) | Value::List(_)) => Err(call.blame(
            1,
            right.is_not("a number").with_hint("`^` takes one atom: write x^(f(y)) or x^(xs[i])"),
        )),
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
    let symbols = parts.iter().flat_map(|part| part.symbols.iter().copied()).collect();
    Ok(Value::Text(Text { symbols, spaced: parts.iter().any(|part| part.spaced), is_uncut: false }))
}

/// Evaluates `first..last`.
fn range(call: &Call) -> Result<Value> {
    let first = call.integer(0)?;
    let last = call.integer(1)?;
    let length = last.saturating_sub(first).saturating_add(1).try_into().unwrap_or(0);
    limits::within(length, &limits::LIST_LENGTH, "elements in a list")?;
    Ok(Value::list((first..=last).map(|value| Number::whole(value, call.mode.semiring.is_exact()))))
}

/// Evaluates `xs[at]`.
fn index(call: &Call) -> Result<Value> {
    let at = call.integer(1)?;
    let place = usize::try_from(at).unwrap_or(usize::MAX);
    let missing = |size: String| {
        Error::argument(format!("there is nothing at index {at} among {size}"))
            .with_hint("indices count from 0")
            .into()
    };
    if let Value::Text(text) = call.value(0) {
        let symbol = text.symbols.get(place);
        return symbol
            .map(|&symbol| Value::string([symbol]))
            .ok_or_else(|| missing(counted(text.len(), "symbol")));
    }
    let list = call.list(0)?;
    list.get(place).cloned().ok_or_else(|| missing(counted(list.len(), "element")))
}

/// Compares two values.
pub fn compare(comparison: Comparison, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
    let order_of =
        |left: &Number, right: &Number| in_mode(left, mode).compare(&in_mode(right, mode));
    let order = || match (left.as_number(), right.as_number()) {
        (Some(left), Some(right)) => Ok(order_of(left, right)),
        _ => Err(Error::argument(format!(
            "only numbers have an order, not {} and {}",
            left.kind(),
            right.kind()
        ))),
    };
    Ok(match comparison {
        Comparison::Equal => same(left, right, &|left, right| order_of(left, right).is_eq())?,
        Comparison::NotEqual => !compare(Comparison::Equal, left, right, mode)?,
        Comparison::Approximately => same(left, right, &Number::approximately)?,
        Comparison::Less => order()?.is_lt(),
        Comparison::LessOrEqual => order()?.is_le(),
        Comparison::Greater => order()?.is_gt(),
        Comparison::GreaterOrEqual => order()?.is_ge(),
    })
}

/// What it takes for two numbers to count as the same.
type Equality<'a> = &'a dyn Fn(&Number, &Number) -> bool;

fn same(left: &Value, right: &Value, equal: Equality) -> Result<bool> {
    match (left, right) {
        (Value::EmptySum(zero), other) | (other, Value::EmptySum(zero)) => {
            same(&zero.clone().into(), other, equal)
        }
        (Value::Number(left), Value::Number(right)) => Ok(equal(left, right)),
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        // The weights of the boolean semiring are also the numbers 1 and 0.
        (Value::Bool(weight), Value::Number(number))
        | (Value::Number(number), Value::Bool(weight)) => {
            Ok(equal(&Number::whole((*weight).into(), true), number))
        }
        (Value::Text(left), Value::Text(right)) => Ok(left == right),
        (Value::Tree(left), Value::Tree(right)) => Ok(left == right),
        (Value::List(left), Value::List(right)) => same_elements(left, right, equal),
        (Value::Derivation(left), Value::Derivation(right)) => {
            same_elements(&parts(left), &parts(right), equal)
        }
        _ => {
            Err(Error::argument(format!("cannot compare {} with {}", left.kind(), right.kind()))
                .into())
        }
    }
}

fn same_elements(left: &[Value], right: &[Value], equal: Equality) -> Result<bool> {
    limits::proceed()?;
    if left.len() != right.len() {
        return Ok(false);
    }
    for (left, right) in left.iter().zip(right) {
        if !deep(|| same(left, right, equal))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Lists what two derivations must share to be the same.
fn parts(derivation: &Derivation) -> [Value; 3] {
    [derivation.weight().into(), derivation.input().into(), derivation.output().into()]
}
