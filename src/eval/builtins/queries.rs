//! Questions about machines and derivations.

use std::rc::Rc;

use super::Builtin;
use crate::base::limits;
use crate::eval::call::{Call, expected, generic};
use crate::eval::{Derivation, Result, Value};
use crate::machine::Typed;
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::syntax::Diagnostic;
use crate::trees::{Tree, TreeMachine};
use crate::weight::Weight;

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "total(X)",
        help: "The semiring sum over all paths or derivations. Cycles are solved; a sum that diverges is an error.",
        run: generic!(total),
    },
    Builtin {
        signature: "best(X, k?)",
        help: "The best path or derivation, an error if there is none; with k, a list of up to k, best first. In `real` the best has the \
               largest product. Where a path may hold any symbol, it holds an example.",
        run: generic!(best),
    },
    Builtin {
        signature: "weight(d)",
        help: "The weight of a derivation.",
        run: |call| Ok(derivation(call)?.weight.clone()),
    },
    Builtin {
        signature: "input(d)",
        help: "The string or tree that a derivation reads.",
        run: |call| Ok(derivation(call)?.input.clone()),
    },
    Builtin {
        signature: "output(d)",
        help: "The string or tree that a derivation writes.",
        run: |call| Ok(derivation(call)?.output.clone()),
    },
    Builtin {
        signature: "yield(t)",
        help: "The leaves of a tree as a string of words, without those labelled ε.",
        run: leaves,
    },
    Builtin {
        signature: "yields(s)",
        help: "The tree automaton of all trees whose yield is the string s, or is in the weighted string automaton s.",
        run: generic!(yields),
    },
    Builtin {
        signature: "domain(X)",
        help: "The acceptor of a machine's inputs, each weighted by the sum over its outputs.",
        run: generic!(project, Side::Input),
    },
    Builtin {
        signature: "range(X)",
        help: "The acceptor of a machine's outputs, each weighted by the sum over its inputs.",
        run: generic!(project, Side::Output),
    },
    Builtin {
        signature: "reverse(X)",
        help: "A string backwards, or the machine that reads and writes its strings backwards.",
        run: generic!(reverse),
    },
    Builtin {
        signature: "states(X)",
        help: "The number of a machine's states that some path or derivation uses.",
        run: generic!(states),
    },
    Builtin {
        signature: "strings(A)",
        help: "The distinct strings of an acceptor that has finitely many, as a sorted list.",
        run: generic!(strings),
    },
];

fn derivation<'a>(call: &'a Call) -> Result<&'a Derivation> {
    call.read(0, |value| {
        if let Value::Derivation(derivation) = value {
            Ok(&**derivation)
        } else {
            Err(expected("a derivation, such as best(X) gives", value))
        }
    })
}

fn total<W: Weight>(call: &Call) -> Result<Value> {
    Ok(Value::weight(&match call.machine::<W>(0)? {
        Typed::Tree(machine) => machine.total()?,
        other => other.string("`total`")?.build()?.total()?,
    }))
}

/// A tree whose root only joins its children is a string.
fn side_value(tree: Tree) -> Value {
    if matches!(tree.nodes(), [(Symbol::EPSILON, 1..), ..]) {
        Value::words(tree.leaves())
    } else {
        Value::Tree(Rc::new(tree))
    }
}

fn best<W: Weight>(call: &Call) -> Result<Value> {
    let count = if call.len() > 1 { call.count(1)? } else { 1 };
    limits::within(count, limits::LIST_LENGTH, "best derivations")?;
    let found: Vec<(W, Value, Value)> = match call.machine::<W>(0)? {
        Typed::Tree(machine) => {
            machine.best(count)?.into_iter().map(|d| (d.weight, side_value(d.source), side_value(d.target))).collect()
        }
        other => {
            let paths = other.string("`best`")?.build()?.best_paths(count)?;
            paths.into_iter().map(|path| (path.weight, Value::string(path.input), Value::string(path.output))).collect()
        }
    };
    let mut found = found.into_iter().map(|(weight, input, output)| {
        Value::Derivation(Rc::new(Derivation { weight: Value::weight(&weight), input, output }))
    });
    if call.len() > 1 {
        return Ok(Value::list(found));
    }
    found.next().ok_or_else(|| {
        Diagnostic::new("this machine has no path or derivation, so there is no best one")
            .with_hint("best(X, 1) gives an empty list instead")
    })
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
    Ok(call.wrap(Typed::String(call.string::<W>(0, "a projection")?.project(side)?)))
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
    Ok(Value::list(acceptor.strings(Side::Input, limits::LIST_LENGTH)?.into_iter().map(Value::string)))
}
