//! Questions about machines.

use super::Builtin;
use crate::api::Text;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::strings::Side;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "total(X)",
        help: "The semiring sum over all paths or derivations. Cycles are solved; a sum that \
               diverges is an error.",
        example: r#"print total(("a" @ 0.5)*) #=> 2"#,
        run: |call| Ok(Value::weight(call.machine(0)?.total()?, call.semiring())),
    },
    Builtin {
        signature: "prune(X, threshold)",
        help: "The machine with only the transitions or rules of those derivations that weigh at \
               least the best times the threshold: 0.01 keeps those within a factor of 100, and \
               in `tropical` 5 keeps those that cost at most 5 more.",
        example: r#"print strings(prune(("a" @ 0.9) + ("b" @ 0.001), 0.01)) #=> ["a"]"#,
        run: |call| Ok(call.wrap(call.machine(0)?.prune(&call.weight(1)?)?)),
    },
    Builtin {
        signature: "domain(X)",
        help: "The acceptor of a machine's inputs, each weighted by the sum over its outputs.",
        example: r#"print domain("a":"b" + "a":"c")("a") #=> 2"#,
        run: |call| Ok(call.wrap(call.machine(0)?.project(Side::Input)?)),
    },
    Builtin {
        signature: "range(X)",
        help: "The acceptor of a machine's outputs, each weighted by the sum over its inputs.",
        example: r#"print strings(range("a":"b" + "a":"c")) #=> ["b", "c"]"#,
        run: |call| Ok(call.wrap(call.machine(0)?.project(Side::Output)?)),
    },
    Builtin {
        signature: "inputs(X)",
        help: "The acceptor that gives weight one to each string that some path of a string \
               machine reads.",
        example: r#"print inputs("a":"b" + "a":"c")("a") #=> 1"#,
        run: |call| Ok(call.wrap(call.machine(0)?.inputs()?)),
    },
    Builtin {
        signature: "reverse(X)",
        help: "A string or a list backwards, or the machine that reads and writes its strings backwards.",
        example: r#"print reverse("abc") #=> cba"#,
        run: reverse,
    },
    Builtin {
        signature: "states(X)",
        help: "The number of a machine's states that some path or derivation uses.",
        example: r#"print states("abc") #=> 4"#,
        run: |call| Ok(call.whole(call.machine(0)?.state_count()?)),
    },
    Builtin {
        signature: "strings(A)",
        help: "The distinct strings of an acceptor that has finitely many, as a sorted list.",
        example: r#"print strings(re"[ab]c?") #=> ["a", "ac", "b", "bc"]"#,
        run: |call| Ok(Value::list(call.machine(0)?.strings()?)),
    },
];

fn reverse(call: &mut Call) -> Result<Value> {
    Ok(match call.value(0) {
        Value::Text(text) => {
            Text { symbols: text.symbols.iter().rev().copied().collect(), ..*text }.into()
        }
        Value::List(list) => Value::list(list.values().rev()),
        _ => call.wrap(call.machine(0)?.reverse()?),
    })
}
