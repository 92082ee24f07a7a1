//! Numbers and lists.

use std::cmp::Ordering;

use super::Builtin;
use crate::base::{Error, limits};
use crate::eval::call::{Call, expected, generic};
use crate::eval::operators::{in_mode, join};
use crate::eval::{Result, Value};
use crate::machine::Typed;
use crate::strings::StringMachine;
use crate::syntax::Diagnostic;
use crate::weight::{Number, Weight, Wide};

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "len(xs)",
        help: "The number of elements of a list, or of symbols of a string.",
        example: r#"print len([4, 5]), len("abc") #=> 2 3"#,
        run: len,
    },
    Builtin {
        signature: "sum(xs)",
        help: "The sum of a list of numbers or of machines. The empty sum is 0, which also stands for the machine with no path.",
        example: r#"print sum([k · k for k in 1..3]), sum(["a", "b"])("b") #=> 14 1"#,
        run: sum,
    },
    Builtin {
        signature: "concat(xs)",
        help: "The concatenation of a list of strings, machines or lists; the product of numbers.",
        example: r#"print concat(["ab", "c"]), concat([[1], [2]]) #=> abc [1, 2]"#,
        run: concat,
    },
    Builtin {
        signature: "min(xs, b?)",
        help: "The least of a list of numbers, or of two numbers.",
        example: "print min([3, 1, 2]), min(5, 4) #=> 1 4",
        run: |call| extreme(call, Ordering::Less),
    },
    Builtin {
        signature: "max(xs, b?)",
        help: "The greatest of a list of numbers, or of two numbers.",
        example: "print max([3, 1, 2]), max(5, 4) #=> 3 5",
        run: |call| extreme(call, Ordering::Greater),
    },
    Builtin { signature: "abs(x)", help: "The magnitude of a number.", example: "print abs(-2) #=> 2", run: abs },
    Builtin {
        signature: "floor(x)",
        help: "The greatest whole number that is at most x.",
        example: "print floor(7/2) #=> 3",
        run: |call| Ok(Value::Number(call.number(0)?.floor())),
    },
    Builtin {
        signature: "exp(x)",
        help: "e to the power x. Under `exact` only exp(0) has a value.",
        example: "print exp(1) ≈ 2.718281828459 #=> true",
        run: |call| Ok(Value::Number(exp(call.number(0)?, call.mode.semiring.is_exact())?)),
    },
    Builtin {
        signature: "log(x)",
        help: "The natural logarithm. Under `exact` only log(1) has a value.",
        example: "print log(exp(2)) #=> 2",
        run: |call| Ok(Value::Number(log(call.number(0)?, call.mode.semiring.is_exact())?)),
    },
    Builtin {
        signature: "error(message)",
        help: "Stops the script with a message.",
        example: r#"let half(n) = if n < 0 then error("n is negative") else n / 2
print half(3) #=> 1.5"#,
        run: |call| Err(Diagnostic::new(call.text(0)?)),
    },
];

fn len(call: &mut Call) -> Result<Value> {
    Ok(call.whole(if let Value::Text(text) = call.value(0) { text.symbols.len() } else { call.list(0)?.len() }))
}

fn numbers(list: &[Value]) -> Option<Vec<&Number>> {
    list.iter().map(Value::as_number).collect()
}

fn fold(
    call: &Call,
    numbers: Vec<&Number>,
    first: i64,
    combine: fn(&Number, &Number) -> crate::base::Result<Number>,
) -> Result<Value> {
    let first = Number::whole(first, call.mode.semiring.is_exact() || !numbers.is_empty());
    Ok(Value::Number(
        numbers.into_iter().try_fold(first, |result, number| combine(&result, &in_mode(number, call.mode)))?,
    ))
}

fn sum(call: &mut Call) -> Result<Value> {
    fn of_machines<W: Weight>(call: &Call) -> Result<Value> {
        let terms =
            call.list(0)?.iter().filter(|term| !term.is_empty_sum()).map(Value::typed::<W>).collect::<Result<_>>()?;
        Ok(call.wrap(Typed::sum(terms)?))
    }
    let list = call.list(0)?;
    match numbers(&list) {
        _ if list.iter().all(Value::is_empty_sum) => {
            Ok(Value::EmptySum(Number::whole(0, call.mode.semiring.is_exact())))
        }
        Some(numbers) => fold(call, numbers, 0, Number::plus),
        None => generic!(of_machines)(call),
    }
}

fn concat(call: &mut Call) -> Result<Value> {
    fn of_machines<W: Weight>(call: &Call) -> Result<Value> {
        let parts =
            call.list(0)?.iter().map(|part| Ok(part.typed::<W>()?.string("concatenation")?)).collect::<Result<_>>()?;
        Ok(call.wrap(Typed::String(StringMachine::concat(parts))))
    }
    let list = call.list(0)?;
    let texts: Option<Vec<_>> =
        list.iter().map(|value| if let Value::Text(text) = value { Some(text) } else { None }).collect();
    let lists: Option<Vec<_>> =
        list.iter().map(|value| if let Value::List(list) = value { Some(list) } else { None }).collect();
    match (texts, lists, numbers(&list)) {
        (Some(texts), ..) => join(&texts),
        (_, Some(lists), _) => {
            limits::within(lists.iter().map(|list| list.len()).sum(), &limits::LIST_LENGTH, "elements in a list")?;
            Ok(Value::list(lists.into_iter().flat_map(|list| list.iter().cloned())))
        }
        (_, _, Some(numbers)) => fold(call, numbers, 1, Number::times),
        _ => generic!(of_machines)(call),
    }
}

fn extreme(call: &Call, wanted: Ordering) -> Result<Value> {
    let list = if call.len() == 1 { call.list(0)? } else { [call.value(0).clone(), call.value(1).clone()].into() };
    if let Some(other) = list.iter().find(|value| value.as_number().is_none()) {
        return Err(expected("numbers", other));
    }
    let found = numbers(&list)
        .into_iter()
        .flatten()
        .reduce(|best, other| if other.compare(best) == wanted { other } else { best });
    found.cloned().map(Value::Number).ok_or_else(|| Diagnostic::new("an empty list has no least or greatest number"))
}

fn abs(call: &mut Call) -> Result<Value> {
    call.number(0).map(|number| Value::Number(if number.is_negative() { number.negated() } else { number.clone() }))
}

pub fn exp(power: &Number, exact: bool) -> crate::base::Result<Number> {
    match power {
        _ if power.is_zero() => Ok(Number::whole(1, exact)),
        _ if exact && power.is_finite() => Err(Error::Irrational(format!("exp({power})"))),
        _ => Number::Float(Wide::exp(power.to_f64())).times(&1.0.into()),
    }
}

pub fn log(number: &Number, exact: bool) -> crate::base::Result<Number> {
    match number {
        _ if number.is_negative() => Err(Error::Undefined(format!("log({number})"))),
        _ if number.to_integer() == Some(1) => Ok(Number::whole(0, exact)),
        _ if exact && number.is_finite() && !number.is_zero() => Err(Error::Irrational(format!("log({number})"))),
        _ => Ok(number.to_wide().ln().into()),
    }
}
