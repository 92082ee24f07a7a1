//! Numbers and lists.

use std::cmp::Ordering;

use super::Builtin;
use crate::base::{Error, limits};
use crate::eval::call::Call;
use crate::eval::operators::{Arithmetic, in_mode, join};
use crate::eval::{Result, Value};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::Number;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "len(xs)",
        help: "The number of elements of a list, or of symbols of a string.",
        example: r#"print len([4, 5]), len("abc") #=> 2 3"#,
        run: len,
    },
    Builtin {
        signature: "sum(xs)",
        help: "The sum of a list of numbers or of machines. The empty sum is 0, which also stands \
               for the machine with no path.",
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
    Builtin {
        signature: "abs(x)",
        help: "The magnitude of a number.",
        example: "print abs(-2) #=> 2",
        run: abs,
    },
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
        run: |call| Ok(call.number(0)?.exp(call.mode.semiring.is_exact())?.into()),
    },
    Builtin {
        signature: "log(x)",
        help: "The natural logarithm. Under `exact` only log(1) has a value.",
        example: "print log(exp(2)) #=> 2",
        run: |call| Ok(call.number(0)?.log(call.mode.semiring.is_exact())?.into()),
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
    match call.value(0) {
        Value::Text(text) => Ok(call.whole(text.len())),
        _ => Ok(call.whole(call.list(0)?.len())),
    }
}

/// Returns the elements of a list, if all are numbers.
fn numbers(list: &[Value]) -> Option<Vec<&Number>> {
    list.iter().map(Value::as_number).collect()
}

/// Combines one or more numbers, starting from the neutral element of the operation.
fn fold(call: &Call, numbers: &[&Number], neutral: i64, combine: Arithmetic) -> Result<Value> {
    // An exact start leaves the kind of the result to the numbers.
    let mut result = Number::whole(neutral, true);
    for number in numbers {
        result = combine(&result, &in_mode(number, call.mode))?;
    }
    Ok(result.into())
}

/// Returns some values as machines in the semiring of a call.
fn machines<'a>(call: &Call, values: impl Iterator<Item = &'a Value>) -> Result<Vec<Machine>> {
    let semiring = call.semiring();
    values.map(|value| value.to_machine(semiring)).collect()
}

fn sum(call: &mut Call) -> Result<Value> {
    let list = call.list(0)?;
    if list.iter().all(Value::is_empty_sum) {
        return Ok(Value::EmptySum(Number::whole(0, call.mode.semiring.is_exact())));
    }
    if let Some(numbers) = numbers(&list) {
        return fold(call, &numbers, 0, Number::plus);
    }
    let terms = machines(call, list.iter().filter(|term| !term.is_empty_sum()))?;
    Ok(call.wrap(Machine::sum(&terms)?))
}

fn concat(call: &mut Call) -> Result<Value> {
    let list = call.list(0)?;
    let texts = list.iter().map(|value| match value {
        Value::Text(text) => Some(text),
        _ => None,
    });
    if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
        return join(&texts);
    }
    if list.iter().all(|value| matches!(value, Value::List(_))) {
        let length = list.iter().map(|inner| inner.members().len()).sum();
        limits::within(length, &limits::LIST_LENGTH, "elements in a list")?;
        return Ok(Value::list(list.iter().flat_map(Value::members).cloned()));
    }
    if let Some(numbers) = numbers(&list) {
        return fold(call, &numbers, 1, Number::times);
    }
    Ok(call.wrap(Machine::concat(&machines(call, list.iter())?)?))
}

/// Returns the first number that no other comes before in the wanted direction.
fn extreme(call: &Call, wanted: Ordering) -> Result<Value> {
    let list = if call.len() == 1 {
        call.list(0)?
    } else {
        [call.value(0).clone(), call.value(1).clone()].into()
    };
    let mut found: Option<&Number> = None;
    for value in list.iter() {
        let number = value.as_number().ok_or_else(|| value.is_not("numbers"))?;
        if found.is_none_or(|best| number.compare(best) == wanted) {
            found = Some(number);
        }
    }
    let found =
        found.ok_or_else(|| Error::argument("an empty list has no least or greatest number"))?;
    Ok(found.clone().into())
}

fn abs(call: &mut Call) -> Result<Value> {
    let number = call.number(0)?;
    Ok(Value::Number(if number.is_negative() { number.negated() } else { number.clone() }))
}
