//! Parsing and translating, and making and judging a translator.

use super::Builtin;
use super::derivations::otherwise;
use crate::api::{
    Answer, Corpus, DecodeOptions, Decoder, ExtractOptions, Goal, Hypothesis, Metric, Rules,
    ScoreOptions, Text, TuneOptions, Unknown, Wanted, WordAlignments, score,
};
use crate::base::Error;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::weight::Number;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "translate(M, xs, k?, beam?, unknown?, pass_unknown = false, distinct = false, \
                    features = false, otherwise?)",
        help: "What `wfst translate` does: the best translation of a sentence, a tree or a lattice, or \
               of each of a list. One without a translation is an error, unless `otherwise` stands for \
               it. With k, each answer is a list of up to k `[translation, weight]`, to which \
               `features` adds a list of `[name, value]`.",
        example: r#"print translate(wtt { start q; q(S("a", "b")) -> S("y", "x") }, 'a b') #=> y x"#,
        run: |call| decode(call, Goal::Translate),
    },
    Builtin {
        signature: "parse(G, xs, k?, beam?, unknown?, pass_unknown = false, distinct = false, \
                    features = false, otherwise?)",
        help: "What `wfst parse` does: like `translate`, but it gives the best tree of each input. Of \
               a tree, it takes just the words.",
        example: r#"print parse(treebank("examples/data/trees.ptb"), 'dogs bark') #=> (S (NP dogs) (VP bark))"#,
        run: |call| decode(call, Goal::Parse),
    },
    Builtin {
        signature: "extract(sources, targets, alignments?, min_count = 1, translations = 30, rules?, \
                    strings = false)",
        help: "What `wfst extract` does: the translator with the rules of a parallel text. Each text \
               is a path, or a list of sentences or trees. `alignments` is a path or a list of strings \
               such as \"0-1 1-0\"; without it the words are aligned first. The rules are also written \
               to the path `rules`. With `strings`, files hold sentences even if they look like trees.",
        example: r#"let M = extract(['red car', 'house'], ['voiture rouge', 'maison'], ["0-1 1-0", "0-0"])
print translate(M, 'red house') #=> maison rouge"#,
        run: extract,
    },
    Builtin {
        signature: "align_words(sources, targets, strings = false)",
        help: "The links between the words of each pair, as `extract` finds them.",
        example: r#"print align_words(['a b', 'a', 'b'], ['y x', 'x', 'y'])[0] #=> 0-1 1-0"#,
        run: |call| {
            let alignments = WordAlignments::learn(&corpus(call, 0)?, &corpus(call, 1)?)?;
            Ok(Value::list(alignments.to_string().lines().map(Value::text)))
        },
    },
    Builtin {
        signature: "tune(M, sources, references, iterations = 10, k = 100, seed = 0, beam?, unknown?, \
                    pass_unknown = false, strings = false)",
        help: "What `wfst tune` does: the machine with its λs fitted for BLEU. The texts are as for \
               `extract`. For several references, give a list of lists.",
        example: r#"let M = wtt { start q; q("a") -> "w" · "x" · "y" · "z" @ 0.25; q("a") -> "z" @ 0.75 }
print translate(tune(M, ['a'], ['w x y z']), 'a') #=> w x y z"#,
        run: tune,
    },
    Builtin {
        signature: "lambdas(M)",
        help: "The list of `[name, λ]` for the features of a tree machine.",
        example: r#"print lambdas(grammar { start s; s -> "a" } ▷ yields(Σ*)) #=> [["Model", 1], ["LM", 1]]"#,
        run: |call| {
            Ok(Value::list(
                call.machine(0)?.lambdas()?.iter().map(|(name, lambda)| named(name, *lambda)),
            ))
        },
    },
    Builtin {
        signature: "with_lambdas(M, lambdas)",
        help: "The tree machine with other λs, given as a list of `[name, λ]`. The others stay.",
        example: r#"print total(with_lambdas(grammar { start s; s -> "a" @ 0.5 }, [["Model", 2]])) #=> 0.25"#,
        run: with_lambdas,
    },
    Builtin {
        signature: "score(results, references, by?, longest?, strings = false)",
        help: "One figure of `wfst score`. `by` is \"bleu\", \"length_ratio\", \"wer\", \"cer\" or \
               \"ser\", or for trees \"f1\", \"precision\", \"recall\", \"exact\" or \"skipped\"; the \
               first is the default. The texts are as for `tune`.",
        example: r#"print score(['a b c d'], ['a b c d e'], "wer") #=> 20"#,
        run: figure,
    },
];

/// Returns `[name, number]`.
fn named(name: &str, number: f64) -> Value {
    Value::list([Value::text(name), Number::from(number).into()])
}

/// Reads a list as a text.
fn listed(list: &Value) -> Result<Corpus> {
    let Value::List(list) = list else {
        return Err(list.is_not("a path, or a list of sentences or trees"));
    };
    Ok(Corpus::new(list.values().map(|value| value.to_item()).collect::<Result<Vec<_>>>()?))
}

/// Reads an argument as a path or a list.
fn corpus(call: &mut Call, at: usize) -> Result<Corpus> {
    if let Value::Text(_) = call.value(at) {
        let are_strings = call.condition(call.at("strings"))?;
        let read = if are_strings { Corpus::read_sentences } else { Corpus::read };
        return Ok(read(&call.path(at)?, call.mode.tokens)?);
    }
    call.read(at, listed)
}

/// Reads an argument as one text, or as a list of several.
fn references(call: &mut Call, at: usize) -> Result<Vec<Corpus>> {
    if let Value::List(list) = call.value(at)
        && let Some(Value::List(_)) = list.values().next()
    {
        return call.read(at, |texts| texts.members().iter().map(listed).collect());
    }
    Ok(vec![corpus(call, at)?])
}

/// Reads the arguments that say how to search.
fn decoding(call: &Call, goal: Goal) -> Result<DecodeOptions> {
    let unknown = Unknown::chosen(
        call.named("unknown", Call::text)?,
        call.condition(call.at("pass_unknown"))?,
    )?;
    Ok(DecodeOptions {
        goal,
        unknown,
        beam: call.named("beam", Call::count)?,
        tokens: call.mode.tokens,
        features: false,
    })
}

fn decode(call: &mut Call, goal: Goal) -> Result<Value> {
    let count = call.named("k", Call::count)?;
    let features = call.condition(call.at("features"))?;
    if features && count.is_none() {
        return Err(Error::setting("⟦features⟧ needs ⟦k⟧").into());
    }
    let machine = call.machine(0)?;
    let decoder = Decoder::new(&machine, &DecodeOptions { features, ..decoding(call, goal)? })?;
    let is_list = matches!(call.value(1), Value::List(_));
    let items = if is_list { call.data(1)?.items().to_vec() } else { vec![call.item(1)?] };
    let wanted =
        Wanted { count: count.unwrap_or(1), distinct: call.condition(call.at("distinct"))? };

    let result = |hypothesis: &Hypothesis| match &hypothesis.tree {
        Some(tree) if goal == Goal::Parse => Value::from(tree.clone()),
        _ => Text::words(&hypothesis.text).into(),
    };
    let row = |hypothesis: &Hypothesis| {
        let values = decoder
            .feature_names()
            .iter()
            .zip(&hypothesis.features)
            .map(|(name, &value)| named(name, value));
        let weight = Value::weight(hypothesis.weight.clone(), machine.semiring());
        Value::list(
            [result(hypothesis), weight].into_iter().chain(features.then(|| Value::list(values))),
        )
    };
    let mut results = Vec::new();
    for (number, answer) in (1..).zip(decoder.decode_items(&items, wanted)) {
        results.push(match answer? {
            answer if count.is_some() => Value::list(answer.hypotheses().iter().map(row)),
            Answer::Found(hypotheses) => result(&hypotheses[0]),
            Answer::Rejected(reason) => {
                otherwise(call, "give it one with ⟦otherwise⟧", || {
                    Ok(format!("input {number} has no result: {reason}"))
                })?
            }
        });
    }
    Ok(if is_list { Value::list(results) } else { results.swap_remove(0) })
}

fn extract(call: &mut Call) -> Result<Value> {
    let sources = corpus(call, 0)?;
    let targets = corpus(call, 1)?;
    let alignments = match call.given(2) {
        Some(Value::List(lines)) => {
            let text: String = lines.values().map(|line| format!("{line}\n")).collect();
            Some(WordAlignments::parse(&text).map_err(|error| call.blame(2, error))?)
        }
        Some(_) => Some(WordAlignments::read(&call.path(2)?)?),
        None => None,
    };
    let path = call.named("rules", Call::output_file)?;
    if let Some(path) = &path {
        Rules::check_output(path, &sources, &targets)?;
    }
    let options = ExtractOptions {
        min_count: call.count(call.at("min_count"))?,
        translations: call.count(call.at("translations"))?,
    };
    let rules = Rules::extract(&sources, &targets, alignments.as_ref(), options)?;
    if let Some(path) = path {
        rules.save(&path, call.mode.semiring)?;
    }
    Ok(call.wrap(rules.translator(call.mode.semiring)?))
}

fn tune(call: &mut Call) -> Result<Value> {
    let options = TuneOptions {
        iterations: call.count(call.at("iterations"))?,
        count: call.count(call.at("k"))?,
        seed: call.integer(call.at("seed"))? as u64,
        decoding: decoding(call, Goal::Translate)?,
    };
    let sources = corpus(call, 1)?;
    let references = references(call, 2)?;
    Ok(call.machine(0)?.tune(&sources, &references, &options, |_, _| Ok(()))?.into())
}

fn with_lambdas(call: &mut Call) -> Result<Value> {
    let mut changes = Vec::new();
    for pair in call.list(1)?.values() {
        let [Value::Text(name), Value::Number(lambda)] = pair.members() else {
            return Err(call.blame(1, pair.is_not("[name, λ]")));
        };
        changes.push((name.to_string(), lambda.to_f64()));
    }
    Ok(call.machine(0)?.with_lambdas(&changes)?.into())
}

fn figure(call: &mut Call) -> Result<Value> {
    let results = corpus(call, 0)?;
    let options = ScoreOptions {
        by: call.choice("by", &Metric::NAMES)?,
        longest: call.named("longest", Call::count)?,
    };
    Ok(Number::from(score(&results, &references(call, 1)?, options)?[0].1).into())
}
