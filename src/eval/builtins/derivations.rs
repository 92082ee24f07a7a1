//! Finding derivations, and taking them apart.

use super::Builtin;
use crate::api::{Derivation, Hypothesis, Item, Rewriter, Text, TextPair, Wanted};
use crate::base::{Error, ErrorKind};
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::symbol::Tokens;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "best(X, k?)",
        help: "The best path or derivation, or an error that says where a string got stuck; with k, a list of up to k, \
               best first. In `real` the best has the largest product. Where a path may hold any \
               symbol, it holds an example.",
        example: r#"print best(("a":"x" @ 0.25) + ("a":"y" @ 0.75)) #=> "a" : "y" @ 0.75"#,
        run: best,
    },
    Builtin {
        signature: "best_outputs(X, k)",
        help: "Like `best(X, k)`, but only the best derivation of each distinct output, a string \
               or a tree.",
        example: r#"print best_outputs(("a" @ 0.5) + ("a" @ 0.25) + ("b" @ 0.125), 2) #=> ["a" @ 0.5, "b" @ 0.125]"#,
        run: |call| Ok(Value::list(call.machine(0)?.best_outputs(call.count(1)?)?)),
    },
    Builtin {
        signature: "best_yields(X, k)",
        help: "Like `best_outputs`, but output trees with the same yield count as one.",
        example: r#"let G = grammar { start s; s -> A("x") @ 0.5; s -> B("x") @ 0.25 }
print best_yields(G, 2) #=> [(A x) @ 0.5]"#,
        run: |call| Ok(Value::list(call.machine(0)?.best_yields(call.count(1)?)?)),
    },
    Builtin {
        signature: "paths(X)",
        help: "All paths of a string machine that has finitely many, best first.",
        example: r#"print paths("a" · ("b" @ 0.5)?) #=> ["a" @ 1, "ab" @ 0.5]"#,
        run: |call| Ok(Value::list(call.machine(0)?.paths()?)),
    },
    Builtin {
        signature: "sample(X, n, seed)",
        help: "A list of n random derivations, each drawn in proportion to its weight; a cost \
               counts as −ln p. The same seed gives the same list.",
        example: r#"print len(sample(("a" @ 0.5)*, 3, 0)) #=> 3"#,
        run: |call| {
            Ok(Value::list(call.machine(0)?.sample(call.count(1)?, call.integer(2)? as u64)?))
        },
    },
    Builtin {
        signature: "trace(X)",
        help: "As text to print: what each machine of a composition such as `x ∘ T`, and each rule \
               of a `rewrite` block, writes on the best path. Without a path, it shows how far \
               the string gets.",
        example: r#"print trace("ab" ∘ rewrite { "a" -> "b"; "bb" -> "c" })
#=> "ab"  the input
#=> "bb"  rule 1: "a" -> "b"
#=> "c"   rule 2: "bb" -> "c""#,
        run: |call| Ok(Value::text(&call.machine(0)?.trace()?.to_string())),
    },
    Builtin {
        signature: "apply(T, xs, otherwise?, beam?, all?, k?, distinct = false)",
        help: "What `wfst apply` does: the best output of a string or a lattice, or of each of a \
               list of them. One without an output is an error, unless `otherwise` is given to \
               stand for it. With `beam`, only so many paths go on from each place in the input. With \
               `all`, each gets the list of its distinct outputs, best first. With k, each gets a list of \
               up to k `[output, weight]`, as from `translate`. T is prepared once for each call, and a \
               list is rewritten in parallel.",
        example: r#"print apply("a":"b", ["a", "c"], otherwise = "?") #=> ["b", "?"]"#,
        run: apply,
    },
    Builtin {
        signature: "alignments(T, pairs, otherwise?)",
        help: "For each `[input, output]` of a list, its best path through T as a list of pieces \
               `[input, output]`. The path is cut wherever it could end, so for `U*` the pieces are \
               those of U. A pair without a path is an error, unless `otherwise` stands for it.",
        example: r#"print alignments((Σ + "ph":"f")*, [["phi", "fi"]]) #=> [[["ph", "f"], ["i", "i"]]]"#,
        run: alignments,
    },
    Builtin {
        signature: "weight(d)",
        help: "The weight of a derivation.",
        example: r#"print weight(best("a" @ 0.5)) #=> 0.5"#,
        run: weight,
    },
    Builtin {
        signature: "input(d)",
        help: "The string or tree that a derivation reads.",
        example: r#"print input(best("cat":"chat")) #=> cat"#,
        run: |call| Ok(derivation(call)?.input().into()),
    },
    Builtin {
        signature: "output(d)",
        help: "The string or tree that a derivation writes.",
        example: r#"print output(best("cat":"chat")) #=> chat"#,
        run: |call| Ok(derivation(call)?.output().into()),
    },
    Builtin {
        signature: "steps(d)",
        help: "A derivation one step at a time, as a list of `[input, output]`. For a path these \
               are the symbols of each transition. For trees they are both sides so far, with \
               ⟨q⟩ for a state that is still to be rewritten.",
        example: r#"print steps(best("ab":"c")) #=> [["a", "c"], ["b", ""]]"#,
        run: steps,
    },
    Builtin {
        signature: "rules(d)",
        help: "For each tree model in the machine's expression, from left to right, the list of \
               its rules that a derivation uses.",
        example: r#"print rules(best(grammar { start s; s -> S(n); n -> "I" }))[0][0] #=> s -> S(n)"#,
        run: rules,
    },
    Builtin {
        signature: "shares(d)",
        help: "The factors of a derivation's weight: one for each tree model, as in `rules`, and \
               a last for all lattices and coefficients.",
        example: r#"let G = grammar { start s; s -> "a" @ 0.5 }
print shares(best(G ∩ G^2)) #=> [0.5, 0.25, 1]"#,
        run: shares,
    },
    Builtin {
        signature: "show(X)",
        help: "As text to print: a tree machine, products included, as a block that reads back, in \
               its author's notation; or a derivation with each model's rules and share.",
        example: r#"print show(wta { final s; "a" -> s @ 0.5 })
#=> wta {
#=>   final s
#=>   "a" -> s @ 0.5
#=> }"#,
        run: show,
    },
    Builtin {
        signature: "chart(X)",
        help: "The parse chart of a product such as `yields(s) ◁ G`, as a list of `[state, from, to, \
               weight]`, shortest first. The weight is the sum over the state's derivations of those \
               words. For each parameter of the state, `[from, to]` of its argument follows. Items \
               that no parse uses are listed too.",
        example: r#"let G = grammar { start s; s -> S(s, s) @ 0.5; s -> "a" @ 0.5 }
print chart(yields('a a') ◁ G) #=> [["s", 0, 1, 0.5], ["s", 1, 2, 0.5], ["s", 0, 2, 0.125]]"#,
        run: chart,
    },
];

/// Reads the first argument as a derivation.
fn derivation<'a>(call: &'a Call) -> Result<&'a Derivation> {
    call.read(0, |value| match value {
        Value::Derivation(derivation) => Ok(derivation),
        other => Err(other.is_not("a derivation, such as best(X) gives")),
    })
}

fn best(call: &mut Call) -> Result<Value> {
    let machine = call.machine(0)?;
    if let Some(count) = call.optional(1, Call::count)? {
        return Ok(Value::list(machine.best(count)?));
    }
    if let Some(best) = machine.best(1)?.pop() {
        return Ok(best.into());
    }
    let mut message = "this machine has no path or derivation, so there is no best one".to_owned();
    if machine.is_cascade()
        && let Some(obstacle) = machine.trace().ok().and_then(|trace| trace.obstacle())
    {
        message = format!("there is no best path, since {obstacle}");
    }
    let error = Error::new(ErrorKind::NoValue, message);
    Err(error.with_hint("best(X, 1) gives an empty list instead").into())
}

/// Returns the argument `otherwise`, for an input that has no result. Without that argument, it
/// fails with the message that `reason` gives.
pub(super) fn otherwise(
    call: &Call,
    hint: &str,
    reason: impl FnOnce() -> Result<String>,
) -> Result<Value> {
    match call.given(call.at("otherwise")) {
        Some(value) => Ok(value.clone()),
        None => Err(Error::new(ErrorKind::NoValue, reason()?).with_hint(hint).into()),
    }
}

/// Says why an input of `apply` has no output. `number` is its place, from one.
fn lack_of_output(rewriter: &Rewriter, item: &Item, number: usize) -> Result<String> {
    let Item::Text(text) = item else { return Ok(format!("lattice {number} has no output")) };
    let line = text.to_string();
    let obstacle = rewriter.trace(&line)?.obstacle().unwrap_or_default();
    Ok(format!("{} has no output, since {obstacle}", Value::text(&line).excerpt()))
}

fn apply(call: &mut Call) -> Result<Value> {
    /// So many strings are held as text at once.
    const BATCH: usize = 1 << 14;
    let is_list = matches!(call.value(1), Value::List(_));
    let inputs = if is_list { call.list(1)? } else { [call.value(1).clone()].into() };
    let mut machine = call.mode.mark(call.machine(0)?);
    let has_words = |input: Value| input.to_item().is_ok_and(|item| item.has_words());
    if inputs.values().take(BATCH).any(has_words) {
        machine = machine.with_tokens(Tokens::Words);
    }
    let rewriter = Rewriter::new(&machine)?.with_beam(call.named("beam", Call::count)?)?;

    let wants_all = call.named("all", Call::condition)?.unwrap_or(false);
    let count = call.named("k", Call::count)?;
    if wants_all && count.is_some() {
        return Err(Error::setting("give either ⟦k⟧ or ⟦all⟧").into());
    }
    let distinct = call.condition(call.at("distinct"))?;
    let wanted =
        if wants_all { Wanted::ALL } else { Wanted { count: count.unwrap_or(1), distinct } };
    let has_otherwise = call.has(call.at("otherwise"));

    let text = |hypothesis: &Hypothesis| Value::from(Text::cut(&hypothesis.text, machine.tokens()));
    let row = |hypothesis: &Hypothesis| {
        Value::list([
            text(hypothesis),
            Value::weight(hypothesis.weight.clone(), machine.semiring()),
        ])
    };
    let mut outputs = Vec::with_capacity(inputs.len());
    while outputs.len() < inputs.len() {
        let mut items = Vec::new();
        for input in inputs.part(outputs.len()..inputs.len()).values().take(BATCH) {
            items.push(input.to_item().map_err(|error| call.blame(1, error))?);
        }
        for (item, answer) in items.iter().zip(rewriter.apply_items(&items, wanted)) {
            let number = outputs.len() + 1;
            outputs.push(match answer?.hypotheses() {
                ranked if count.is_some() => Value::list(ranked.iter().map(row)),
                [] if has_otherwise || !wants_all => {
                    let hint = "give it one with ⟦otherwise⟧";
                    otherwise(call, hint, || lack_of_output(&rewriter, item, number))?
                }
                [best, ..] if !wants_all => text(best),
                all => Value::list(all.iter().map(text)),
            });
        }
    }
    Ok(if is_list { Value::List(outputs.into()) } else { outputs.swap_remove(0) })
}

fn alignments(call: &mut Call) -> Result<Value> {
    let machine = call.mode.mark(call.machine(0)?);
    let side = |value: &Value| Some(value.as_text()?.cut_for(machine.tokens()).into_owned());
    let mut pairs = Vec::new();
    for pair in call.list(1)?.values() {
        let sides = match pair.members() {
            [input, output] => side(input).zip(side(output)),
            _ => None,
        };
        let (input, output) =
            sides.ok_or_else(|| call.blame(1, pair.is_not("a list of two strings")))?;
        pairs.push(TextPair { input, output });
    }
    let mut results = Vec::with_capacity(pairs.len());
    for (pair, pieces) in pairs.iter().zip(machine.alignments(&pairs)?) {
        results.push(match pieces {
            Some(pieces) => {
                Value::list(pieces.into_iter().map(|own| Value::list([own.input, own.output])))
            }
            None => otherwise(call, "give it a value with ⟦otherwise⟧", || {
                let TextPair { input, output } = pair;
                Ok(format!("no path reads {} and writes {}", input.quoted(), output.quoted()))
            })?,
        });
    }
    Ok(Value::List(results.into()))
}

fn weight(call: &mut Call) -> Result<Value> {
    let derivation = derivation(call)?;
    Ok(Value::weight(derivation.weight(), derivation.semiring()))
}

fn steps(call: &mut Call) -> Result<Value> {
    let steps = derivation(call)?.steps()?;
    Ok(Value::list(steps.into_iter().map(|step| Value::list([step.input, step.output]))))
}

fn rules(call: &mut Call) -> Result<Value> {
    let mut models = Vec::new();
    for rules in derivation(call)?.rules() {
        models.push(Value::list(rules.iter().map(|rule| Value::text(rule))));
    }
    Ok(Value::list(models))
}

fn shares(call: &mut Call) -> Result<Value> {
    let derivation = derivation(call)?;
    Ok(Value::list(
        derivation.shares().into_iter().map(|share| Value::weight(share, derivation.semiring())),
    ))
}

fn chart(call: &mut Call) -> Result<Value> {
    let machine = call.machine(0)?;
    let mut rows = Vec::new();
    for item in machine.chart()? {
        let weight = Value::weight(item.weight, machine.semiring());
        let mut row =
            vec![Value::text(&item.state), call.whole(item.from), call.whole(item.to), weight];
        for hole in item.holes {
            row.push(Value::list(hole.map(|end| call.whole(end))));
        }
        rows.push(Value::list(row));
    }
    Ok(Value::list(rows))
}

fn show(call: &mut Call) -> Result<Value> {
    match call.value(0) {
        Value::Derivation(derivation) => Ok(Value::text(&derivation.explain())),
        _ => Ok(Value::text(&call.machine(0)?.to_block()?)),
    }
}
