//! Lists.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

use super::{Builtin, text};
use crate::api::Text;
use crate::base::{Error, limits};
use crate::eval::call::Call;
use crate::eval::operators::{Arithmetic, in_mode, join};
use crate::eval::{Result, Value, order};
use crate::machine::Machine;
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
        help: "The least of a list, or of two values, in the order of `sort`.",
        example: "print min([3, 1, 2]), min(5, 4) #=> 1 4",
        run: |call| extreme(call, Ordering::Less),
    },
    Builtin {
        signature: "max(xs, b?)",
        help: "The greatest of a list, or of two values, in the order of `sort`.",
        example: "print max([3, 1, 2]), max(5, 4) #=> 3 5",
        run: |call| extreme(call, Ordering::Greater),
    },
    Builtin {
        signature: "sort(xs)",
        help: "A list in increasing order, with ties as they were. Strings go by their code \
               points, and lists by their elements in turn. To sort by a key, sort pairs of the \
               key and the element.",
        example: r#"print sort([[2, "a"], [1, "b"]]) #=> [[1, "b"], [2, "a"]]"#,
        run: |call| {
            let elements = call.read(0, Value::elements)?;
            Ok(Value::List(order::sorted(&elements, call.mode)?.into()))
        },
    },
    Builtin {
        signature: "unique(xs)",
        help: "The first of each set of equal elements, in their order.",
        example: "print unique([3, 1, 3]) #=> [3, 1]",
        run: unique,
    },
    Builtin {
        signature: "contains(xs, x)",
        help: "Whether x is an element of a list, or a part of a string.",
        example: r#"print contains([1, 2], 2), contains("banana", "nan") #=> true true"#,
        run: contains,
    },
];

fn len(call: &mut Call) -> Result<Value> {
    match call.value(0) {
        Value::Text(text) => Ok(call.whole(text.len())),
        Value::List(list) => Ok(call.whole(list.len())),
        other => Err(call.blame(0, other.is_not("a list"))),
    }
}

/// Tells whether all of some values are numbers.
fn are_numbers(values: &[Value]) -> bool {
    values.iter().all(|value| value.as_number().is_some())
}

/// Combines one or more numbers, starting from the neutral element of the operation.
fn fold(call: &Call, numbers: &[Value], neutral: i64, combine: Arithmetic) -> Result<Value> {
    // An exact start leaves the kind of the result to the numbers.
    let mut result = Number::whole(neutral, true);
    for number in numbers.iter().filter_map(Value::as_number) {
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
    if are_numbers(&list) {
        return fold(call, &list, 0, Number::plus);
    }
    let terms = machines(call, list.iter().filter(|term| !term.is_empty_sum()))?;
    Ok(call.wrap(Machine::sum(&terms)?))
}

fn concat(call: &mut Call) -> Result<Value> {
    let list = call.list(0)?;
    if let Some(texts) = list.iter().map(Value::as_text).collect::<Option<Vec<_>>>() {
        return join(&texts);
    }
    // The concatenation of no lists is ε, which must then do as the empty list.
    let parts = || list.iter().filter(|part| !part.as_text().is_some_and(Text::is_empty));
    if parts().all(|part| matches!(part, Value::List(_))) {
        let length = parts().map(|inner| inner.members().len()).sum();
        limits::within(length, &limits::LIST_LENGTH, "elements in a list")?;
        return Ok(Value::list(parts().flat_map(Value::members).cloned()));
    }
    if are_numbers(&list) {
        return fold(call, &list, 1, Number::times);
    }
    Ok(call.wrap(Machine::concat(&machines(call, list.iter())?)?))
}

/// Returns the first value that no other comes before in the wanted direction.
fn extreme(call: &Call, wanted: Ordering) -> Result<Value> {
    let list = if call.has(1) {
        [call.value(0).clone(), call.value(1).clone()].into()
    } else {
        call.list(0)?
    };
    let mut values = list.values();
    let empty = || Error::argument("an empty list has no least or greatest element");
    let mut found = values.next().ok_or_else(empty)?;
    for value in values {
        if order::order(&value, &found, call.mode)? == wanted {
            found = value;
        }
    }
    Ok(found.as_number().cloned().map_or(found, Value::Number))
}

fn unique(call: &mut Call) -> Result<Value> {
    let mut kept: Vec<Value> = Vec::new();
    let mut seen: HashTable<(u64, usize)> = HashTable::new();
    let list = call.read(0, Value::elements)?;
    for at in 0..list.len() {
        limits::proceed()?;
        // Most elements are dropped, so those that are held are not cloned first.
        let value = list.held().get(at).map_or_else(|| Cow::Owned(list.element(at)), Cow::Borrowed);
        let mut hasher = FxHasher::default();
        order::hash(&value, &mut hasher)?;
        let hash = hasher.finish();
        // Values of different kinds are simply different.
        let is_same = |&(other, at): &(u64, usize)| {
            other == hash && order::equal(&kept[at], &value, call.mode).unwrap_or(false)
        };
        if let Entry::Vacant(place) = seen.entry(hash, is_same, |&(hash, _)| hash) {
            place.insert((hash, kept.len()));
            kept.push(value.into_owned());
        }
    }
    Ok(Value::List(kept.into()))
}

fn contains(call: &mut Call) -> Result<Value> {
    if let Value::Text(whole) = call.value(0) {
        return Ok(Value::Bool(text::holds(whole, call.string(1)?)));
    }
    for element in call.list(0)?.iter() {
        if order::equal(element, call.value(1), call.mode)? {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}
