//! Finding derivations, and taking them apart.

use super::Builtin;
use crate::base::Error;
use crate::eval::call::{Call, expected, generic};
use crate::eval::{Derivation, Result, Value};
use crate::machine::Typed;
use crate::strings::Side;
use crate::syntax::Diagnostic;
use crate::trees::Query;
use crate::weight::{Real, Weight};

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "best(X, k?)",
        help: "The best path or derivation, an error if there is none; with k, a list of up to k, best first. In `real` the best has the \
               largest product. Where a path may hold any symbol, it holds an example.",
        example: r#"print best(("a":"x" @ 0.25) + ("a":"y" @ 0.75)) #=> "a" : "y" @ 0.75"#,
        run: generic!(best),
    },
    Builtin {
        signature: "best_outputs(X, k)",
        help: "Like `best(X, k)`, but only the best derivation of each distinct output, a string or a tree.",
        example: r#"print best_outputs(("a" @ 0.5) + ("a" @ 0.25) + ("b" @ 0.125), 2) #=> ["a" @ 0.5, "b" @ 0.125]"#,
        run: generic!(distinct, false),
    },
    Builtin {
        signature: "best_yields(X, k)",
        help: "Like `best_outputs`, but output trees with the same yield count as one.",
        example: r#"let G = grammar { start s; s -> A("x") @ 0.5; s -> B("x") @ 0.25 }
print best_yields(G, 2) #=> [(A x) @ 0.5]"#,
        run: generic!(distinct, true),
    },
    Builtin {
        signature: "paths(X)",
        help: "All paths of a string machine that has finitely many, best first.",
        example: r#"print paths("a" · ("b" @ 0.5)?) #=> ["a" @ 1, "ab" @ 0.5]"#,
        run: generic!(paths),
    },
    Builtin {
        signature: "sample(X, n, seed)",
        help: "A list of n random derivations, each drawn in proportion to its weight; a cost counts as −ln p. The same seed gives the same list.",
        example: r#"print len(sample(("a" @ 0.5)*, 3, 0)) #=> 3"#,
        run: generic!(sample),
    },
    Builtin {
        signature: "weight(d)",
        help: "The weight of a derivation.",
        example: r#"print weight(best("a" @ 0.5)) #=> 0.5"#,
        run: |call| Ok(derivation(call)?.weight()),
    },
    Builtin {
        signature: "input(d)",
        help: "The string or tree that a derivation reads.",
        example: r#"print input(best("cat":"chat")) #=> cat"#,
        run: |call| Ok(derivation(call)?.input()),
    },
    Builtin {
        signature: "output(d)",
        help: "The string or tree that a derivation writes.",
        example: r#"print output(best("cat":"chat")) #=> chat"#,
        run: |call| Ok(derivation(call)?.output()),
    },
    Builtin {
        signature: "steps(d)",
        help: "A derivation one step at a time, as a list of `[input, output]`. For a path these are the symbols of each transition. \
               For trees they are both sides so far, with ⟨q⟩ for a state that is still to be rewritten.",
        example: r#"print steps(best("ab":"c")) #=> [["a", "c"], ["b", ""]]"#,
        run: |call| Ok(Value::list(derivation(call)?.0.steps()?.into_iter().map(Value::list))),
    },
    Builtin {
        signature: "rules(d)",
        help: "For each tree model in the machine's expression, from left to right, the list of its rules that a derivation uses.",
        example: r#"print rules(best(grammar { start s; s -> S(n); n -> "I" }))[0][0] #=> s -> S(n)"#,
        run: |call| {
            Ok(Value::list(
                derivation(call)?
                    .0
                    .rules()
                    .into_iter()
                    .map(|rules| Value::list(rules.iter().map(|rule| Value::text(rule)))),
            ))
        },
    },
    Builtin {
        signature: "shares(d)",
        help: "The factors of a derivation's weight: one for each tree model, as in `rules`, and a last for all lattices and coefficients.",
        example: r#"let G = grammar { start s; s -> "a" @ 0.5 }
print shares(best(G ∩ G^2)) #=> [0.5, 0.25, 1]"#,
        run: |call| Ok(Value::list(derivation(call)?.0.shares())),
    },
    Builtin {
        signature: "show(X)",
        help: "As text to print: a tree machine, products included, as a block that reads back; or a derivation with each model's rules and share.",
        example: r#"print show(wta { final s; "a" -> s @ 0.5 })
#=> grammar {
#=>   start s
#=>   s -> "a" @ 0.5
#=> }"#,
        run: generic!(show),
    },
];

fn derivation<'a>(call: &'a Call) -> Result<&'a Derivation> {
    call.read(0, |value| {
        if let Value::Derivation(derivation) = value {
            Ok(derivation)
        } else {
            Err(expected("a derivation, such as best(X) gives", value))
        }
    })
}

fn select<W: Weight>(call: &Call, query: Query) -> Result<Vec<Value>> {
    Ok(Derivation::select(&call.machine::<W>(0)?, query)?.into_iter().map(Value::Derivation).collect())
}

fn best<W: Weight>(call: &Call) -> Result<Value> {
    if call.len() > 1 {
        return select::<W>(call, Query::Best(call.count(1)?)).map(Value::list);
    }
    let none = || {
        Diagnostic::new("this machine has no path or derivation, so there is no best one")
            .with_hint("best(X, 1) gives an empty list instead")
    };
    select::<W>(call, Query::Best(1))?.pop().ok_or_else(none)
}

fn paths<W: Weight>(call: &Call) -> Result<Value> {
    let count = call.string::<W>(0, "`paths`")?.build()?.map_weights(|_| Ok(Real::one()))?.total();
    let count = count.map_err(|_| {
        Diagnostic::from(Error::Infinite("paths in this machine")).with_hint("best(X, k) lists the first k")
    })?;
    select::<W>(call, Query::Best(count.0.to_f64() as usize)).map(Value::list)
}

fn distinct<W: Weight>(leaves: bool, call: &Call) -> Result<Value> {
    select::<W>(call, Query::Distinct { count: call.count(1)?, side: Side::Output, leaves }).map(Value::list)
}

fn sample<W: Weight>(call: &Call) -> Result<Value> {
    let count = call.count(1)?;
    let drawn = select::<W>(call, Query::Sample { count, seed: call.integer(2)? as u64 })?;
    if drawn.len() < count {
        Err(Diagnostic::new("this machine has no path or derivation to draw"))
    } else {
        Ok(Value::list(drawn))
    }
}

fn show<W: Weight>(call: &Call) -> Result<Value> {
    if let Value::Derivation(derivation) = call.value(0) {
        return Ok(Value::text(&derivation.explanation()));
    }
    match call.machine::<W>(0)? {
        Typed::Tree(machine) => Ok(Value::text(&machine.build()?.to_block()?)),
        other => Err(Diagnostic::new(format!("`show` does not apply to {}", other.kind()))
            .with_hint("draw(X, \"x.svg\") shows a string machine's states")),
    }
}
