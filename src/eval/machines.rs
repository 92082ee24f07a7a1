//! Operators on machines, and a machine applied to arguments.

use super::call::Call;
use super::{Result, Value};
use crate::base::Error;
use crate::machine::Machine;
use crate::strings::Side;
use crate::syntax::ast::{Binary, Unary};

/// Applies an operator to one machine.
pub fn unary(operator: Unary, call: &Call) -> Result<Value> {
    let machine = call.machine(0)?;
    let result = match operator {
        Unary::Star => machine.star(),
        Unary::OneOrMore => machine.repeat(1, None),
        Unary::Optional => machine.repeat(0, Some(1)),
        Unary::Inverse => machine.inverse(),
        Unary::Negate | Unary::Not => machine.negate(),
    };
    Ok(call.wrap(result?))
}

/// Evaluates `X{least,most}`. The arguments are the machine, the least count and, if there is one,
/// the greatest.
pub fn repeat(call: &Call) -> Result<Value> {
    let least = call.count(1)?;
    let most = call.optional(2, Call::count)?;
    Ok(call.wrap(call.machine(0)?.repeat(least, most)?))
}

/// Evaluates `X{count}`. The arguments are the machine and the count.
pub fn repeat_exactly(call: &Call) -> Result<Value> {
    let count = call.count(1)?;
    Ok(call.wrap(call.machine(0)?.repeat(count, Some(count))?))
}

/// Applies an operator to two values, of which one at least is no number.
pub fn binary(operator: Binary, call: &mut Call) -> Result<Value> {
    use Binary::{Compose, InputProduct, Intersect, OutputProduct, Without};
    if matches!(operator, Compose | Intersect | Without | InputProduct | OutputProduct) {
        respell(call, 0, 1, Side::Input);
        respell(call, 1, 0, Side::Output);
    }
    let left = || call.machine(0);
    let right = || call.machine(1);
    let is_number = |at: usize| matches!(call.value(at), Value::Number(_) | Value::Bool(_));
    let is_empty_sum = |at: usize| call.value(at).is_empty_sum();
    let result = match operator {
        Binary::Times if is_empty_sum(0) => right()?.scale(&call.semiring().zero()),
        Binary::Times if is_empty_sum(1) => left()?.scale(&call.semiring().zero()),
        Binary::Times if is_number(0) => right()?.scale(&call.weight(0)?),
        Binary::Times if is_number(1) => left()?.scale(&call.weight(1)?),
        Binary::Times => Machine::concat(&[left()?, right()?]),
        Binary::Weigh => left()?.scale(&call.weight(1)?),
        Binary::Divide => left()?.divide(&call.weight(1)?),
        Binary::Cross => left()?.cross(&right()?),
        Without => left()?.without(&right()?),
        Binary::Plus if is_empty_sum(0) => Ok(right()?),
        Binary::Plus if is_empty_sum(1) => Ok(left()?),
        Binary::Plus => Machine::sum(&[left()?, right()?]),
        Binary::Minus => Machine::sum(&[left()?, right()?.negate()?]),
        Binary::Power => left()?.power(call.number(1)?),
        Compose => left()?.compose(&right()?),
        Intersect => left()?.intersect(&right()?),
        OutputProduct => left()?.product(Side::Output, &right()?),
        InputProduct => right()?.product(Side::Input, &left()?),
        Binary::Index | Binary::Range | Binary::Compare(_) | Binary::And | Binary::Or => {
            unreachable!("these never reach machines")
        }
    };
    Ok(call.wrap(result?))
}

/// If one argument is a string and the other a machine, spells the string as that side of the
/// machine does.
fn respell(call: &mut Call, string: usize, machine: usize, side: Side) {
    if let Value::Text(text) = call.value(string)
        && let Value::Machine(machine) = call.value(machine)
    {
        let value = machine.respell(text, side).into();
        if let Some(argument) = &mut call.arguments[string] {
            argument.value = value;
        }
    }
}

/// Applies the first argument to the others.
pub fn apply(call: &Call) -> Result<Value> {
    let callee = call.value(0);
    if !callee.stands_for_machine() && !callee.is_empty_sum() {
        let error = callee.is_not("a function or a machine before the bracket");
        return Err(call.blame(0, error.with_hint("a product is written with `·`")));
    }
    let machine = call.machine(0)?;
    let weight = match call.arguments.len() - 1 {
        1 => machine.weigh(&call.item(1)?)?,
        2 => machine.weigh_pair(&call.item(1)?, &call.item(2)?)?,
        given => {
            return Err(Error::argument(format!(
                "a machine takes one argument or two, but got {given}"
            ))
            .into());
        }
    };
    Ok(Value::weight(weight, machine.semiring()))
}
