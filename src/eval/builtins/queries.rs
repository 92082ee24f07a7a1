//! Questions about machines.

use super::Builtin;
use crate::base::limits;
use crate::eval::call::{Call, expected, generic};
use crate::eval::{Result, Value};
use crate::machine::Typed;
use crate::strings::Side;
use crate::syntax::Diagnostic;
use crate::trees::TreeMachine;
use crate::weight::Weight;

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "total(X)",
        help: "The semiring sum over all paths or derivations. Cycles are solved; a sum that diverges is an error.",
        example: r#"print total(("a" @ 0.5)*) #=> 2"#,
        run: generic!(total),
    },
    Builtin {
        signature: "prune(X, threshold)",
        help: "The machine with only the transitions or rules of those derivations that weigh at least the best times the threshold: \
               0.01 keeps those within a factor of 100, and in `tropical` 5 keeps those that cost at most 5 more.",
        example: r#"print strings(prune(("a" @ 0.9) + ("b" @ 0.001), 0.01)) #=> ["a"]"#,
        run: generic!(prune),
    },
    Builtin {
        signature: "yield(t)",
        help: "The leaves of a tree as a string of words, without those labelled ε.",
        example: r#"print yield(tree"(S (NP I) (VP sleep))") #=> I sleep"#,
        run: leaves,
    },
    Builtin {
        signature: "yields(s)",
        help: "The tree automaton of all trees whose yield is the string s, or is in the weighted string automaton s.",
        example: r#"print total(yields('I sleep') ∩ tree"(S (NP I) sleep)") #=> 1"#,
        run: generic!(yields),
    },
    Builtin {
        signature: "domain(X)",
        help: "The acceptor of a machine's inputs, each weighted by the sum over its outputs.",
        example: r#"print domain("a":"b" + "a":"c")("a") #=> 2"#,
        run: generic!(project, Side::Input),
    },
    Builtin {
        signature: "range(X)",
        help: "The acceptor of a machine's outputs, each weighted by the sum over its inputs.",
        example: r#"print strings(range("a":"b" + "a":"c")) #=> ["b", "c"]"#,
        run: generic!(project, Side::Output),
    },
    Builtin {
        signature: "inputs(X)",
        help: "The acceptor that gives weight one to each string that some path of a string machine reads.",
        example: r#"print inputs("a":"b" + "a":"c")("a") #=> 1"#,
        run: generic!(inputs),
    },
    Builtin {
        signature: "reverse(X)",
        help: "A string backwards, or the machine that reads and writes its strings backwards.",
        example: r#"print reverse("abc") #=> cba"#,
        run: generic!(reverse),
    },
    Builtin {
        signature: "states(X)",
        help: "The number of a machine's states that some path or derivation uses.",
        example: r#"print states("abc") #=> 4"#,
        run: generic!(states),
    },
    Builtin {
        signature: "strings(A)",
        help: "The distinct strings of an acceptor that has finitely many, as a sorted list.",
        example: r#"print strings(re"[ab]c?") #=> ["a", "ac", "b", "bc"]"#,
        run: generic!(strings),
    },
];

fn total<W: Weight>(call: &Call) -> Result<Value> {
    Ok(Value::total(&match call.machine::<W>(0)? {
        Typed::Tree(machine) => machine.form()?.total()?,
        other => other.string("`total`")?.build()?.total()?,
    })?)
}

fn prune<W: Weight>(call: &Call) -> Result<Value> {
    let threshold = call.weight::<W>(1)?;
    if threshold.rank(&W::one()).is_gt() || threshold.is_negative() {
        return call
            .read(1, |_| Err(Diagnostic::new("the threshold must lie between 0 and 1, or be a cost of at least 0")));
    }
    Ok(call.wrap(match call.machine::<W>(0)? {
        Typed::Tree(machine) => Typed::Tree(machine.form()?.prune(&threshold)?.into()),
        other => Typed::String(other.string("`prune`")?.build()?.prune(&threshold)?.into()),
    }))
}

fn leaves(call: &mut Call) -> Result<Value> {
    call.read(0, |value| match value {
        Value::Tree(tree) => Ok(Value::words(tree.leaves())),
        Value::Text(text) => Ok(Value::words(text.symbols.to_vec())),
        Value::Derivation(_) => Err(expected("a tree", value).with_hint("write yield(output(d)) or yield(input(d))")),
        _ => Err(expected("a tree", value)),
    })
}

fn yields<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::Tree(TreeMachine::yields(&call.string::<W>(0, "`yields`")?)?)))
}

fn project<W: Weight>(side: Side, call: &Call) -> Result<Value> {
    Ok(call.wrap(match call.machine::<W>(0)? {
        Typed::Tree(machine) => Typed::Tree(machine.project(side)),
        other => Typed::String(other.string("a projection")?.project(side)?),
    }))
}

fn inputs<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::String(call.string::<W>(0, "`inputs`")?.build()?.support(Side::Input)?.into())))
}

fn reverse<W: Weight>(call: &Call) -> Result<Value> {
    Ok(match call.value(0) {
        Value::Text(text) => {
            Value::Text(crate::eval::Text { symbols: text.symbols.iter().rev().copied().collect(), ..*text })
        }
        Value::List(list) => Value::list(list.iter().rev().cloned()),
        _ => call.wrap(Typed::String(call.string::<W>(0, "`reverse`")?.reverse()?)),
    })
}

fn states<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.whole(match call.machine::<W>(0)? {
        Typed::Tree(machine) => {
            machine.build()?.forest().useful_edges().iter().skip(1).filter(|edges| !edges.is_empty()).count()
        }
        other => other.string("`states`")?.build()?.state_count(),
    }))
}

fn strings<W: Weight>(call: &Call) -> Result<Value> {
    let acceptor = call.string::<W>(0, "`strings`")?.require_acceptor("the argument of `strings`")?.build()?;
    Ok(Value::list(acceptor.strings(Side::Input, &limits::LIST_LENGTH)?.into_iter().map(Value::string)))
}
