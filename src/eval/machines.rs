//! Operators on machines, and a machine applied to arguments.

use super::call::{Call, expected, generic};
use super::{Result, Value};
use crate::base::Error;
use crate::kernel::Operand;
use crate::kernel::gram::Data;
use crate::machine::Typed;
use crate::strings::{Side, StringMachine};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Binary, Unary};
use crate::trees::{TreeMachine, TreeShape};
use crate::weight::{Number, Weight};

pub fn unary(operator: Unary, call: &mut Call) -> Result<Value> {
    generic!(typed_unary, operator)(call)
}

pub fn binary(operator: Binary, call: &mut Call) -> Result<Value> {
    generic!(typed_binary, operator)(call)
}

/// The arguments are a machine, the least count and, if there is one, the greatest.
pub fn repeat(call: &mut Call) -> Result<Value> {
    generic!(typed_repeat)(call)
}

/// The first argument is applied to the others.
pub fn apply(call: &mut Call) -> Result<Value> {
    if !matches!(call.value(0), Value::Machine(_) | Value::Text(_) | Value::Tree(_) | Value::EmptySum(_)) {
        return call.read(0, |value| {
            Err(expected("a function or a machine before the bracket", value)
                .with_hint("a product is written with `·`"))
        });
    }
    if !(2..=3).contains(&call.len()) {
        return Err(Diagnostic::new(format!("a machine takes one argument or two, but got {}", call.len() - 1)));
    }
    generic!(typed_apply)(call)
}

fn typed_unary<W: Weight>(operator: Unary, call: &Call) -> Result<Value> {
    let string = || call.string::<W>(0, "repetition");
    Ok(call.wrap(match operator {
        Unary::Star => Typed::String(string()?.star()),
        Unary::OneOrMore => Typed::String(string()?.repeat(1, None)?),
        Unary::Optional => Typed::String(string()?.repeat(0, Some(1))?),
        Unary::Inverse => inverse(call.machine(0)?)?,
        Unary::Negate | Unary::Not => negate(call.machine(0)?)?,
    }))
}

fn typed_repeat<W: Weight>(call: &Call) -> Result<Value> {
    let (min, max) = (call.count(1)?, (call.len() > 2).then(|| call.count(2)).transpose()?);
    if let Some(max) = max.filter(|&max| max < min) {
        return Err(Diagnostic::new(format!("a repetition cannot go from {min} down to {max}")));
    }
    Ok(call.wrap(Typed::String(call.string::<W>(0, "repetition")?.repeat(min, max)?)))
}

fn typed_binary<W: Weight>(operator: Binary, call: &mut Call) -> Result<Value> {
    if matches!(
        operator,
        Binary::Compose | Binary::Intersect | Binary::Without | Binary::InputProduct | Binary::OutputProduct
    ) {
        call.respell::<W>(0, 1, Side::Input);
        call.respell::<W>(1, 0, Side::Output);
    }
    let is_number = |at: usize| matches!(call.value(at), Value::Number(_) | Value::Bool(_));
    let strings = |operation| Ok::<_, Diagnostic>((call.string::<W>(0, operation)?, call.string::<W>(1, operation)?));
    Ok(call.wrap(match operator {
        Binary::Times if call.value(0).is_empty_sum() => call.machine::<W>(1)?.scale(W::zero())?,
        Binary::Times if call.value(1).is_empty_sum() => call.machine::<W>(0)?.scale(W::zero())?,
        Binary::Times if is_number(0) => call.machine::<W>(1)?.scale(call.weight(0)?)?,
        Binary::Times if is_number(1) => call.machine::<W>(0)?.scale(call.weight(1)?)?,
        Binary::Weigh => call.machine::<W>(0)?.scale(call.weight(1)?)?,
        Binary::Divide => {
            let divisor =
                Some(call.weight::<W>(1)?).filter(|divisor| !divisor.is_zero()).ok_or(Error::DivisionByZero)?;
            call.machine::<W>(0)?.scale(W::one().divide(&divisor))?
        }
        Binary::Times => {
            strings("concatenation").map(|(left, right)| Typed::String(StringMachine::concat(vec![left, right])))?
        }
        Binary::Cross => strings("`:`").and_then(|(left, right)| Ok(Typed::String(left.cross(&right)?)))?,
        Binary::Without => strings("`\\`").and_then(|(left, right)| Ok(Typed::String(left.difference(&right)?)))?,
        Binary::Plus if call.value(0).is_empty_sum() => call.machine::<W>(1)?,
        Binary::Plus if call.value(1).is_empty_sum() => call.machine::<W>(0)?,
        Binary::Plus => Typed::sum(vec![call.machine(0)?, call.machine(1)?])?,
        Binary::Minus => Typed::sum(vec![call.machine(0)?, negate(call.machine(1)?)?])?,
        Binary::Power => power(call.machine(0)?, call.number(1)?)?,
        Binary::Compose => match (call.machine::<W>(0)?, call.machine(1)?) {
            (Typed::String(left), Typed::String(right)) => Typed::String(left.compose(&right)),
            (Typed::Tree(left), Typed::Tree(right)) => Typed::Tree(left.compose(&right)?),
            (left, right) => return Err(left.mixed_with(&right).into()),
        },
        Binary::Intersect => {
            let machine = call.machine::<W>(0)?;
            let role = "each side of `∩`";
            match &machine {
                Typed::String(machine) => _ = machine.require_acceptor(role)?,
                Typed::Tree(machine) if !machine.is_automaton() => return Err(Error::NotAcceptor(role).into()),
                _ => {}
            }
            product(machine, Side::Output, call.machine(1)?, role)?
        }
        Binary::OutputProduct => product(call.machine(0)?, Side::Output, call.machine(1)?, "the right side of `▷`")?,
        Binary::InputProduct => product(call.machine(1)?, Side::Input, call.machine(0)?, "the left side of `◁`")?,
        Binary::Index | Binary::Range | Binary::Compare(_) | Binary::And | Binary::Or => {
            unreachable!("these never reach machines")
        }
    }))
}

fn product<W: Weight>(machine: Typed<W>, side: Side, automaton: Typed<W>, role: &'static str) -> Result<Typed<W>> {
    Ok(match (&machine, &automaton, side) {
        (Typed::String(machine), Typed::String(automaton), Side::Input) => {
            Typed::String(automaton.require_acceptor(role)?.compose(machine))
        }
        (Typed::String(machine), Typed::String(automaton), Side::Output) => {
            Typed::String(machine.compose(automaton.require_acceptor(role)?))
        }
        (Typed::Tree(_), Typed::Tree(automaton), _) if !automaton.is_automaton() => {
            return Err(Error::NotAcceptor(role).into());
        }
        (Typed::Tree(machine), Typed::Tree(automaton), _) => Typed::Tree(machine.product(side, automaton)?),
        _ => return Err(machine.mixed_with(&automaton).into()),
    })
}

fn negate<W: Weight>(machine: Typed<W>) -> Result<Typed<W>> {
    if !W::SEMIRING.is_real() {
        let error = Error::NeedsReal { operation: "subtracting a machine", semiring: W::SEMIRING.to_string() };
        return Err(Diagnostic::from(error).with_hint("`A \\ B` is A without the strings of B"));
    }
    Ok(machine.scale(W::from_number(&Number::whole(-1, true))?)?)
}

fn inverse<W: Weight>(machine: Typed<W>) -> Result<Typed<W>> {
    Ok(match machine {
        Typed::String(machine) => Typed::String(machine.inverse()),
        Typed::Tree(machine) => Typed::Tree(TreeShape::Inverse(machine).into()),
        Typed::Kernel(_) => machine.refuse("the inverse")?,
    })
}

fn power<W: Weight>(machine: Typed<W>, exponent: &Number) -> Result<Typed<W>> {
    Ok(match machine {
        _ if exponent.is_negative() || !exponent.is_finite() => {
            return Err(Error::NegativeExponent(exponent.to_string()).into());
        }
        _ if exponent.to_integer() == Some(1) => machine,
        Typed::String(machine) => Typed::String(machine.power(exponent)?),
        Typed::Tree(machine) => Typed::Tree(machine.power(exponent)?),
        Typed::Kernel(_) => machine.refuse("`^`")?,
    })
}

fn typed_apply<W: Weight>(call: &mut Call) -> Result<Value> {
    for (at, side) in (1..call.len()).zip(Side::BOTH) {
        call.respell::<W>(at, 0, side);
    }
    let machine = call.machine::<W>(0)?;
    let needs_two = || {
        Diagnostic::new(format!("this is {} whose input and output differ, so it takes two arguments", machine.kind()))
    };
    let weight = match &machine {
        Typed::Tree(machine) if call.len() == 2 && !machine.is_automaton() => return Err(needs_two()),
        Typed::Tree(machine) => {
            let mut restricted = machine.clone();
            for (at, side) in (1..call.len()).zip(Side::BOTH) {
                let automaton = match call.machine::<W>(at)? {
                    Typed::Tree(automaton) => automaton,
                    other => TreeMachine::yields(&other.string("a tree machine")?)?,
                };
                restricted = restricted.product(side, &automaton)?;
            }
            restricted.form()?.total()?
        }
        Typed::String(machine) if call.len() == 2 && machine.is_acceptor()? => match call.read(1, Value::operand)? {
            Operand::String(x) => machine.weigh_strings(&x, &x)?,
            other => machine.restrict(Side::Input, &*other.automaton()?)?.total()?,
        },
        _ if call.len() == 2 => {
            return Err(needs_two()
                .with_hint("T(x, y) weighs a pair, domain(T)(x) sums over the outputs, and best(x ∘ T) finds one"));
        }
        _ => {
            let (kernel, pair) = (machine.kernel("")?, [call.read(1, Value::operand)?, call.read(2, Value::operand)?]);
            kernel.check(&pair)?;
            let [x, y] = pair;
            match kernel.planned_matrix(&Data::new(vec![x.clone()], Some(vec![y.clone()])))? {
                Some(values) => return Ok(Value::Number(values[0].into())),
                None => kernel.value(x, y)?,
            }
        }
    };
    Ok(Value::total(&weight)?)
}
