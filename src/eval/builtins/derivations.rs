//! Finding derivations, and taking them apart.

use std::rc::Rc;

use super::Builtin;
use crate::base::{Error, limits};
use crate::eval::call::{Call, expected, generic};
use crate::eval::value::Details;
use crate::eval::{Derivation, Result, Value};
use crate::machine::Typed;
use crate::strings::{Path, Side};
use crate::symbol::Symbol;
use crate::syntax::Diagnostic;
use crate::trees::{Query, Tree, TreeDerivation};
use crate::weight::{Real, Weight};

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "best(X, k?)",
        help: "The best path or derivation, an error if there is none; with k, a list of up to k, best first. In `real` the best has the \
               largest product. Where a path may hold any symbol, it holds an example.",
        run: generic!(best),
    },
    Builtin {
        signature: "best_outputs(X, k)",
        help: "Like `best(X, k)`, but only the best derivation of each distinct output, a string or a tree.",
        run: generic!(distinct, false),
    },
    Builtin {
        signature: "best_yields(X, k)",
        help: "Like `best_outputs`, but output trees with the same yield count as one.",
        run: generic!(distinct, true),
    },
    Builtin {
        signature: "paths(X)",
        help: "All paths of a string machine that has finitely many, best first.",
        run: generic!(paths),
    },
    Builtin {
        signature: "sample(X, n, seed)",
        help: "A list of n random derivations, each drawn in proportion to its weight; a cost counts as −ln p. The same seed gives the same list.",
        run: generic!(sample),
    },
    Builtin { signature: "weight(d)", help: "The weight of a derivation.", run: |call| Ok(derivation(call)?.weight()) },
    Builtin {
        signature: "input(d)",
        help: "The string or tree that a derivation reads.",
        run: |call| Ok(derivation(call)?.input()),
    },
    Builtin {
        signature: "output(d)",
        help: "The string or tree that a derivation writes.",
        run: |call| Ok(derivation(call)?.output()),
    },
    Builtin {
        signature: "rules(d)",
        help: "For each tree model in the machine's expression, from left to right, the list of its rules that a derivation uses.",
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
        run: |call| Ok(Value::list(derivation(call)?.0.shares())),
    },
    Builtin {
        signature: "show(X)",
        help: "As text to print: a tree machine, products included, as a block that reads back; or a derivation with each model's rules and share.",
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

impl<W: Weight> Details for Path<W> {
    fn side(&self, side: Side) -> Value {
        Value::string(if side == Side::Input { &self.input[..] } else { &self.output })
    }

    fn weight(&self) -> Value {
        Value::weight(&self.weight)
    }

    fn rules(&self) -> Vec<Vec<String>> {
        Vec::new()
    }

    fn shares(&self) -> Vec<Value> {
        vec![self.weight()]
    }
}

impl<W: Weight> Details for TreeDerivation<W> {
    /// A tree whose root only joins its children is a string.
    fn side(&self, side: Side) -> Value {
        let tree: Tree = self.tree(side);
        if matches!(tree.nodes(), [(Symbol::EPSILON, 1..), ..]) {
            Value::words(tree.leaves())
        } else {
            Value::Tree(Rc::new(tree))
        }
    }

    fn weight(&self) -> Value {
        Value::weight(&self.weight)
    }

    fn rules(&self) -> Vec<Vec<String>> {
        let texts = TreeDerivation::rules(self).into_iter().map(|(model, rules)| {
            let kind = model.block_kind();
            rules.iter().map(|rule| rule.to_text(&model.names, kind)).collect()
        });
        texts.collect()
    }

    fn shares(&self) -> Vec<Value> {
        TreeDerivation::shares(self).iter().map(Value::weight).collect()
    }
}

fn select<W: Weight>(call: &Call, query: Query) -> Result<Vec<Value>> {
    fn values(all: Vec<impl Details + 'static>) -> Vec<Value> {
        all.into_iter().map(|details| Value::Derivation(Derivation(Rc::new(details)))).collect()
    }
    limits::within(query.count(), &limits::LIST_LENGTH, "derivations in a list")?;
    Ok(match (call.machine::<W>(0)?, query) {
        (Typed::Tree(machine), Query::Distinct { count, side, .. }) if machine.form()?.has_strings(side) => {
            values(machine.form()?.select(Query::Distinct { count, side, leaves: true })?)
        }
        (Typed::Tree(machine), _) => values(machine.form()?.select(query)?),
        (other, _) => {
            let machine = other.string("a search for derivations")?.build()?;
            values(match query {
                Query::Best(count) => machine.best_paths(count)?,
                Query::Distinct { count, .. } => machine.best_outputs(count)?,
                Query::Sample { count, seed } => machine.sample(count, seed)?,
            })
        }
    })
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
    let Value::Derivation(derivation) = call.value(0) else {
        return match call.machine::<W>(0)? {
            Typed::Tree(machine) => Ok(Value::text(&machine.build()?.to_block()?)),
            other => Ok(other.refuse("`show`")?),
        };
    };
    let (mut text, shares) = (call.value(0).to_string(), derivation.0.shares());
    for (at, (rules, share)) in derivation.0.rules().iter().zip(&shares).enumerate() {
        text += &format!(
            "\nmodel {}: {share}{}",
            at + 1,
            rules.iter().map(|rule| format!("\n  {rule}")).collect::<String>()
        );
    }
    text.extend(shares.last().filter(|_| shares.len() > 1).map(|rest| format!("\nlattices and coefficients: {rest}")));
    Ok(Value::text(&text))
}
