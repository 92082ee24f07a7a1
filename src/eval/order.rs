//! When two values are equal, and which of them comes first.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::mode::Mode;
use super::operators::in_mode;
use super::{Result, Value};
use crate::api::{Derivation, Text};
use crate::base::{Error, deep, limits};
use crate::symbol::{Symbol, Tokens, has_word, normalized, spell};
use crate::syntax::Diagnostic;
use crate::syntax::ast::Comparison;
use crate::weight::Number;

/// Compares two values.
pub fn compare(comparison: Comparison, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
    Ok(match comparison {
        Comparison::Equal => equal(left, right, mode)?,
        Comparison::NotEqual => !equal(left, right, mode)?,
        Comparison::Approximately => same(left, right, &Number::approximately)?,
        Comparison::Less => order(left, right, mode)?.is_lt(),
        Comparison::LessOrEqual => order(left, right, mode)?.is_le(),
        Comparison::Greater => order(left, right, mode)?.is_gt(),
        Comparison::GreaterOrEqual => order(left, right, mode)?.is_ge(),
    })
}

fn order_numbers(left: &Number, right: &Number, mode: Mode) -> Ordering {
    in_mode(left, mode).compare(&in_mode(right, mode))
}

fn incomparable(left: &Value, right: &Value) -> Diagnostic {
    let error = Error::argument(format!("cannot compare {} with {}", left.kind(), right.kind()));
    match (left, right) {
        (Value::Text(_), Value::Number(_)) | (Value::Number(_), Value::Text(_)) => {
            error.with_hint("number(s) reads a numeral, and text(x) writes one").into()
        }
        _ => error.into(),
    }
}

/// Evaluates `left == right`.
pub fn equal(left: &Value, right: &Value, mode: Mode) -> Result<bool> {
    same(left, right, &|left, right| order_numbers(left, right, mode).is_eq())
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
        _ => Err(incomparable(left, right)),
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

/// Returns the characters of a string in normal form C, with spaces between any words.
fn characters(text: &Text) -> Cow<'_, [Symbol]> {
    if has_word(&text.symbols) {
        Tokens::Chars.cut(&spell(&text.symbols, true)).into()
    } else {
        normalized(&text.symbols)
    }
}

/// Feeds a value to a hasher, in such a way that equal values have equal hashes.
pub fn hash(value: &Value, hasher: &mut impl Hasher) -> Result<()> {
    match value {
        // Adding zero turns −0 into 0. The bytes are turned round since the low ones are often zero.
        Value::Number(number) | Value::EmptySum(number) => {
            (number.to_f64() + 0.0).to_bits().swap_bytes().hash(hasher);
        }
        Value::Bool(condition) => hash(&Number::from(f64::from(*condition)).into(), hasher)?,
        Value::Text(text) => characters(text).hash(hasher),
        Value::Tree(tree) => tree.hash(hasher),
        Value::List(list) => {
            limits::proceed()?;
            list.len().hash(hasher);
            for element in list.iter() {
                deep(|| hash(element, hasher))?;
            }
        }
        Value::Derivation(derivation) => hash(&Value::list(parts(derivation)), hasher)?,
        Value::Function(_) | Value::Machine(_) | Value::Svm(_) => {
            return Err(incomparable(value, value));
        }
    }
    Ok(())
}

/// Tells which of two values comes first. Strings go by their code points, and lists by their
/// elements in turn. Inside lists, two values of a kind without an order are a tie.
pub fn order(left: &Value, right: &Value, mode: Mode) -> Result<Ordering> {
    order_if_any(left, right, mode)?.ok_or_else(|| {
        let kind = left.kind();
        Error::argument(format!("only numbers, strings and lists have an order, not {kind}")).into()
    })
}

fn order_if_any(left: &Value, right: &Value, mode: Mode) -> Result<Option<Ordering>> {
    if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
        return Ok(Some(order_numbers(left, right, mode)));
    }
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Ok(Some(left.cmp(right))),
        (Value::Text(left), Value::Text(right)) => {
            Ok(Some(characters(left).cmp(&characters(right))))
        }
        (Value::List(left), Value::List(right)) => {
            limits::proceed()?;
            for (left, right) in left.iter().zip(right.iter()) {
                if let Some(order) = deep(|| order_if_any(left, right, mode))?
                    && order.is_ne()
                {
                    return Ok(Some(order));
                }
            }
            Ok(Some(left.len().cmp(&right.len())))
        }
        _ if std::mem::discriminant(left) == std::mem::discriminant(right) => Ok(None),
        _ => Err(incomparable(left, right)),
    }
}

/// Returns some values in order, with ties as they were.
pub fn sorted(values: &[Value], mode: Mode) -> Result<Vec<Value>> {
    let texts: Option<Vec<&Text>> = values.iter().map(Value::as_text).collect();
    let mut positions: Vec<usize> = (0..values.len()).collect();
    if let Some(texts) = texts {
        // Strings are spelt out only once, and no comparison of them can fail.
        positions.sort_by_cached_key(|&at| spell(&characters(texts[at]), false));
    } else {
        merge_sort(&mut positions, &|left, right| order(&values[left], &values[right], mode))?;
    }
    Ok(positions.into_iter().map(|at| values[at].clone()).collect())
}

/// Sorts by a comparison that may fail, which the standard library's sorts do not allow.
fn merge_sort(
    items: &mut Vec<usize>,
    order: &dyn Fn(usize, usize) -> Result<Ordering>,
) -> Result<()> {
    let mut merged = Vec::with_capacity(items.len());
    let mut width = 1;
    while width < items.len() {
        for runs in items.chunks(2 * width) {
            limits::proceed()?;
            let (mut left, mut right) = runs.split_at(width.min(runs.len()));
            while let ([first, ..], [second, ..]) = (left, right) {
                let next = if order(*first, *second)?.is_le() { &mut left } else { &mut right };
                merged.push(next[0]);
                *next = &next[1..];
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(items, &mut merged);
        merged.clear();
        width *= 2;
    }
    Ok(())
}
