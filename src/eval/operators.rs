//! Operators on numbers, conditions, strings and lists. Those on machines are in [`super::machines`].

use std::borrow::Cow;

use super::call::{Call, expected};
use super::mode::Mode;
use super::{Result, Text, Value, machines};
use crate::base::{counted, deep, limits};
use crate::symbol::are_equivalent;
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Binary, Comparison, Unary};
use crate::weight::Number;

pub fn condition(value: &Value) -> Result<bool> {
    if let Value::Bool(value) = value { Ok(*value) } else { Err(expected("`true` or `false`", value)) }
}

/// Under `exact`, a floating number from earlier in the script counts as the decimal that it was written as.
pub fn in_mode(number: &Number, mode: Mode) -> Cow<'_, Number> {
    let exact = (mode.semiring.is_exact() && !number.is_exact()).then(|| number.to_rational().ok()).flatten();
    exact.map_or(Cow::Borrowed(number), |exact| Cow::Owned(Number::Exact(exact)))
}

pub fn unary(operator: Unary, call: &mut Call) -> Result<Value> {
    match (operator, call.value(0)) {
        (Unary::Not, _) => Ok(Value::Bool(!call.read(0, condition)?)),
        (Unary::Negate, empty @ Value::EmptySum(_)) => Ok(empty.clone()),
        (Unary::Negate, Value::Number(number)) => Ok(Value::Number(number.negated())),
        (Unary::Inverse, Value::Number(number)) => {
            Ok(Value::Number(Number::whole(1, true).divide(&in_mode(number, call.mode))?))
        }
        (Unary::Star, Value::Number(_)) => {
            Err(Diagnostic::new("`*` is the closure of a machine").with_hint("the product is `·`, or `.` in ASCII"))
        }
        _ => machines::unary(operator, call),
    }
}

pub fn binary(operator: Binary, call: &mut Call) -> Result<Value> {
    let arithmetic = match operator {
        Binary::Plus => Some(Number::plus as fn(&Number, &Number) -> _),
        Binary::Minus => Some(Number::minus as _),
        Binary::Times => Some(Number::times as _),
        Binary::Divide => Some(Number::divide as _),
        Binary::Power => Some(Number::power as _),
        _ => None,
    };
    let (left, right) = (call.value(0), call.value(1));
    if let (Some(apply), Some(a), Some(b)) = (arithmetic, left.as_number(), right.as_number()) {
        // What would have no path if the empty sum were a machine stays an empty sum.
        let is_empty = match operator {
            Binary::Plus | Binary::Minus => left.is_empty_sum() && right.is_empty_sum(),
            Binary::Times => left.is_empty_sum() || right.is_empty_sum(),
            _ => left.is_empty_sum(),
        };
        let result: Number = apply(&in_mode(a, call.mode), &in_mode(b, call.mode))?;
        return Ok(if is_empty && result.is_zero() { Value::EmptySum(result) } else { Value::Number(result) });
    }
    match (operator, left, right) {
        (Binary::Compare(comparison), left, right) => compare(comparison, left, right, call.mode).map(Value::Bool),
        (Binary::Times, Value::Text(left), Value::Text(right)) => join(&[left, right]),
        (Binary::Power, _, exponent @ (Value::Function(_) | Value::List(_))) => call.read(1, |_| {
            Err(expected("a number", exponent).with_hint("`^` takes one atom: write x^(f(y)) or x^(xs[i])"))
        }),
        (Binary::Index, ..) => index(call),
        (Binary::Range, ..) => {
            let (first, last) = (call.integer(0)?, call.integer(1)?);
            limits::within(
                last.saturating_sub(first).saturating_add(1).try_into().unwrap_or(0),
                &limits::LIST_LENGTH,
                "elements in a list",
            )?;
            Ok(Value::list(
                (first..=last).map(|value| Value::Number(Number::whole(value, call.mode.semiring.is_exact()))),
            ))
        }
        _ => machines::binary(operator, call),
    }
}

pub fn join(parts: &[&Text]) -> Result<Value> {
    limits::within(parts.iter().map(|part| part.symbols.len()).sum(), &limits::STRING_LENGTH, "symbols in a string")?;
    let symbols = parts.iter().flat_map(|part| part.symbols.iter().copied()).collect();
    Ok(Value::Text(Text { symbols, spaced: parts.iter().any(|part| part.spaced) }))
}

fn index(call: &Call) -> Result<Value> {
    let at = call.integer(1)?;
    let place = usize::try_from(at).unwrap_or(usize::MAX);
    let (found, size) = match call.value(0) {
        Value::Text(text) => {
            (text.symbols.get(place).map(|&symbol| Value::string([symbol])), counted(text.symbols.len(), "symbol"))
        }
        _ => call.list(0).map(|list| (list.get(place).cloned(), counted(list.len(), "element")))?,
    };
    found.ok_or_else(|| {
        Diagnostic::new(format!("there is nothing at index {at} among {size}")).with_hint("indices count from 0")
    })
}

pub fn compare(comparison: Comparison, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
    let order = || match (left.as_number(), right.as_number()) {
        (Some(left), Some(right)) => Ok(in_mode(left, mode).compare(&in_mode(right, mode))),
        _ => Err(Diagnostic::new(format!("only numbers have an order, not {} and {}", left.kind(), right.kind()))),
    };
    Ok(match comparison {
        Comparison::Equal => same(left, right, &|a, b| in_mode(a, mode).compare(&in_mode(b, mode)).is_eq())?,
        Comparison::NotEqual => !compare(Comparison::Equal, left, right, mode)?,
        Comparison::Approximately => same(left, right, &Number::approximately)?,
        Comparison::Less => order()?.is_lt(),
        Comparison::LessOrEqual => order()?.is_le(),
        Comparison::Greater => order()?.is_gt(),
        Comparison::GreaterOrEqual => order()?.is_ge(),
    })
}

fn same(left: &Value, right: &Value, equal: &dyn Fn(&Number, &Number) -> bool) -> Result<bool> {
    let all = |mut pairs: std::iter::Zip<std::slice::Iter<Value>, std::slice::Iter<Value>>| {
        limits::proceed()?;
        pairs.try_fold(true, |all, (a, b)| Ok(all && deep(|| same(a, b, equal))?))
    };
    match (left, right) {
        (Value::EmptySum(zero), other) | (other, Value::EmptySum(zero)) => {
            same(&Value::Number(zero.clone()), other, equal)
        }
        (Value::Number(left), Value::Number(right)) => Ok(equal(left, right)),
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        // The weights of the boolean semiring are also the numbers 1 and 0.
        (Value::Bool(weight), Value::Number(number)) | (Value::Number(number), Value::Bool(weight)) => {
            Ok(equal(&Number::whole((*weight).into(), true), number))
        }
        (Value::Text(left), Value::Text(right)) => Ok(are_equivalent(&left.symbols, &right.symbols)),
        (Value::Tree(left), Value::Tree(right)) => Ok(left == right),
        (Value::List(left), Value::List(right)) => Ok(left.len() == right.len() && all(left.iter().zip(right.iter()))?),
        (Value::Derivation(left), Value::Derivation(right)) => {
            let [left, right] = [left, right].map(|d| [d.weight(), d.input(), d.output()]);
            all(left.iter().zip(right.iter()))
        }
        _ => Err(Diagnostic::new(format!("cannot compare {} with {}", left.kind(), right.kind()))),
    }
}
