//! Support vector machines, and the training of a machine's weights.

use super::Builtin;
use super::data::SPELLINGS;
use crate::api::{
    Candidate, ClassWeights, CrossValidation, Data, Example, ExampleOptions, Examples, Item,
    LabelKind, LabelOptions, Labelled, Measure, Predictions, Solver, Svm, SvmOptions, Text,
    TrainOptions, Trainer, align,
};
use crate::base::Error;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::learn::Normalization;
use crate::weight::Number;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "svm(K, xs, labels, C = 1, normalize = true, regression = false, \
                    epsilon = 0.1, class_weight?, positive?, tolerance = 0.001, cache = 2000, \
                    label_spellings?, weights?, solver?, probabilities = false)",
        help: "What `wfst svm train` does: a support vector machine for a list of records and a \
               list of their labels, which are strings, numbers or conditions. The other \
               arguments are that command's flags. `class_weight` is \"balanced\" or a list of \
               `[label, factor]`. `weights` has a factor of C for each record, and 0 leaves it out.",
        example: r#"print svm(spectrum(1), ["aa", "bb"], ["A", "B"]) #=> <SVM for 2 classes: 2 support vectors>"#,
        run: svm,
    },
    Builtin {
        signature: "predict(model, xs)",
        help: "The class, or for regression the number, that an SVM gives to a record or to each \
               of a list. The classes are values like the labels that it was trained on, and \
               strings if it was loaded from a file.",
        example: r#"print predict(svm(spectrum(1), ["aa", "bb"], [1, 2]), ["abb", "a"]) #=> [2, 1]"#,
        run: |call| for_each_record(call, prediction),
    },
    Builtin {
        signature: "decision(model, xs)",
        help: "The decision value of a record or of each of a list, which is positive for the \
               later of two classes. With more classes it is a list, with a value for each pair.",
        example: r#"print decision(svm(spectrum(1), ["aa", "bb"], [1, 2]), "b") #=> 1"#,
        run: |call| for_each_record(call, decision),
    },
    Builtin {
        signature: "probabilities(model, xs)",
        help: "The probability of each class, in sorted order or with the positive one last, for a \
               record or for each of a list. The model must be trained with `probabilities = true`.",
        example: r#"let model = svm(spectrum(1), [x for x in "ab" for i in 1..8], [y for y in 1..2 for i in 1..8], probabilities = true)
print round(probabilities(model, "b")[1], 2) #=> 0.9"#,
        run: |call| for_each_record(call, probabilities),
    },
    Builtin {
        signature: "held_out(K, xs, labels, C = 1, folds = 5, seed = 0, normalize = true, \
                    regression = false, epsilon = 0.1, class_weight?, positive?, \
                    tolerance = 0.001, cache = 2000, label_spellings?, weights?, solver?)",
        help: "What `wfst svm cv --held-out` writes: the `decision` for each record by the model that \
               was trained on the other folds.",
        example: r#"print held_out(spectrum(1), ["a", "aa", "b", "bb"], [1, 1, 2, 2], folds = 2) #=> [-1, -1, 1, 1]"#,
        run: held_out,
    },
    Builtin {
        signature: "cross_validate(K, xs, labels, C = 1, folds = 5, seed = 0, by?, \
                    normalize = true, regression = false, epsilon = 0.1, class_weight?, \
                    positive?, tolerance = 0.001, cache = 2000, label_spellings?, weights?, solver?)",
        help: "What `wfst svm cv` does for one kernel: the score of predicting each fold from the \
               others. `by` is \"accuracy\", \"auc\" or \"auprc\", or for regression \"rmse\" or \
               \"correlation\"; the first is the default. If C is a list, so is the result, and \
               the Gram matrix is computed once.",
        example: r#"print cross_validate(spectrum(1), ["a", "aa", "b", "bb"], [1, 1, 2, 2], folds = 2) #=> 1"#,
        run: cross_validate,
    },
    Builtin {
        signature: "heaviest(model, n = 10)",
        help: "What `wfst svm features` does: a list of `[class, feature, weight]` with the n \
               features that weigh most for each class.",
        example: r#"print heaviest(svm(spectrum(1), ["aa", "bb"], [1, 2]), 1) #=> [[2, "b", 1], [1, "a", 1]]"#,
        run: heaviest,
    },
    Builtin {
        signature: "fold(model, classes?)",
        help: "What `wfst svm fold` does: `[A, bias]`, where A(x) plus the bias is the decision \
               value, after dividing A(x) by √K(x, x) if the model is normalized. With more than \
               two classes, `classes` is `[negative, positive]`.",
        example: r#"let [A, bias] = fold(svm(spectrum(1), ["a", "b"], [1, 2], normalize = false))
print A("abb") + bias #=> 1"#,
        run: fold,
    },
    Builtin {
        signature: "align(kernels, xs, labels, regression = false, label_spellings?)",
        help: "What `wfst align` does: a weight for each of a list of kernels, such that their \
               weighted sum is most like the labels.",
        example: r#"print align([spectrum(1), kernel(count("c"))], ["ac", "a", "bc", "b"], [1, 1, 2, 2])[1] #=> 0"#,
        run: alignment,
    },
    Builtin {
        signature: "train(M, examples, iterations = 5, conditional = false, \
                    skip_underivable = false, counts?)",
        help: "What `wfst train` does: the machine with its weights fitted by expectation \
               maximisation. The examples are a list of strings or trees, a list of `[input, \
               output]` for a transducer, or the path of a file. `counts` says how often each of \
               a list was seen. The command makes 10 iterations by default, and this makes 5.",
        example: r#"print train("a" + "b", ["a", "a", "a", "b"])("a") #=> 0.75"#,
        run: train,
    },
];

/// Reads a value as a record. As in a file, text is cut as the kernel says.
fn record(value: &Value) -> Result<Item> {
    match value {
        Value::Text(text) if !text.has_words() => {
            Ok(Text { is_uncut: true, ..text.clone() }.into())
        }
        other => other.to_item(),
    }
}

/// Reads an argument as a list of records, or as one.
pub(super) fn records(call: &Call, at: usize) -> Result<Data> {
    let items = match call.value(at) {
        Value::List(list) => list.values().map(|value| record(&value)).collect(),
        other => record(other).map(|item| vec![item]),
    };
    items.map(Data::new).map_err(|error| call.blame(at, error))
}

/// Reads a value as the name of a class, or as a number to predict.
fn label(value: &Value) -> Result<String> {
    match value {
        Value::Text(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Number(number) | Value::EmptySum(number) => {
            Ok(Number::from(number.to_f64()).to_string())
        }
        _ => Err(value.is_not("a string, a number or a condition as a label")),
    }
}

/// Reads the second and third arguments as records and their labels.
fn labelled(call: &Call, positive: Option<String>) -> Result<Labelled> {
    call.list(1)?;
    let mut data = records(call, 1)?;
    if let Some(spellings) = call.choice("label_spellings", &SPELLINGS)? {
        data = data.with_label_spellings(spellings);
    }
    let labels = call.list(2)?.iter().map(label).collect::<Result<Vec<_>>>();
    let labels = labels.map_err(|error| call.blame(2, error))?;
    let regression = call.condition(call.at("regression"))?;
    Ok(Labelled::new(data, &labels, &LabelOptions { regression, positive, source: None })?)
}

/// Reads the examples and the options that every function that trains an SVM has, but for C.
fn problem(call: &Call) -> Result<(Labelled, SvmOptions)> {
    let class_weights = call.named("class_weight", |call, at| call.read(at, class_weights))?;
    let options = SvmOptions {
        normalize: call.condition(call.at("normalize"))?,
        class_weights: class_weights.unwrap_or(ClassWeights::Given(Vec::new())),
        epsilon: call.float(call.at("epsilon"))?,
        tolerance: call.float(call.at("tolerance"))?,
        cache_megabytes: call.float(call.at("cache"))?,
        solver: call
            .choice("solver", &[("matrix", Solver::Matrix), ("features", Solver::Features)])?,
        ..SvmOptions::default()
    };
    let positive = call.named("positive", |call, at| call.read(at, label))?;
    let mut examples = labelled(call, positive)?;
    if let Some(weights) = call.named("weights", Call::list)? {
        let blame = |error| call.blame(call.at("weights"), error);
        let weights = numbers(&weights.values().collect::<Vec<_>>()).map_err(blame)?;
        examples = examples.with_weights(&weights).map_err(|error| blame(error.into()))?;
    }
    Ok((examples, options))
}

/// Reads each of some values as a number.
fn numbers(values: &[Value]) -> Result<Vec<f64>> {
    let mut numbers = Vec::with_capacity(values.len());
    for value in values {
        numbers.push(value.to_number()?.to_f64());
    }
    Ok(numbers)
}

fn class_weights(value: &Value) -> Result<ClassWeights> {
    if value.as_text().is_some_and(|text| text.to_string().eq_ignore_ascii_case("balanced")) {
        return Ok(ClassWeights::Balanced);
    }
    let mut weights = Vec::new();
    for pair in value.members() {
        let [class, Value::Number(factor)] = pair.members() else {
            return Err(pair.is_not("\"balanced\" or a list of [label, factor]"));
        };
        weights.push((label(class)?, factor.to_f64()));
    }
    Ok(ClassWeights::Given(weights))
}

fn svm(call: &mut Call) -> Result<Value> {
    let (examples, options) = problem(call)?;
    let options = SvmOptions {
        cost: call.float(call.at("C"))?,
        probabilities: call.condition(call.at("probabilities"))?,
        ..options
    };
    let mut svm = Svm::train(&call.machine(0)?, &examples, &options)?;
    let labels = call.list(2)?;
    if labels.iter().all(|label| label.as_number().is_some()) {
        svm.label_kind = LabelKind::Numbers;
    } else if labels.iter().all(|label| matches!(label, Value::Bool(_))) {
        svm.label_kind = LabelKind::Conditions;
    }
    Ok(svm.into())
}

/// Reads the first argument as an SVM.
pub(super) fn model<'a>(call: &'a Call) -> Result<&'a Svm> {
    call.read(0, |value| match value {
        Value::Svm(svm) => Ok(svm.as_ref()),
        other => Err(other.is_not("a support vector machine, such as svm(K, xs, labels) gives")),
    })
}

/// Returns a class as a value of the kind that the model's labels were.
fn class(svm: &Svm, name: &str) -> Value {
    match (svm.label_kind, name.parse::<f64>()) {
        (LabelKind::Numbers, Ok(number)) => Number::from(number).into(),
        (LabelKind::Conditions, _) => Value::Bool(name == "true"),
        _ => Text::plain(name).into(),
    }
}

/// Predicts the second argument, and gives a value for it or for each of its elements.
fn for_each_record(
    call: &Call,
    value: fn(&Svm, &Predictions, usize) -> Result<Value>,
) -> Result<Value> {
    let svm = model(call)?;
    let predictions = svm.predict(&records(call, 1)?)?;
    let Value::List(_) = call.value(1) else { return value(svm, &predictions, 0) };
    let values = (0..predictions.len()).map(|at| value(svm, &predictions, at));
    Ok(Value::list(values.collect::<Result<Vec<_>>>()?))
}

fn prediction(svm: &Svm, predictions: &Predictions, record: usize) -> Result<Value> {
    match predictions.class(record) {
        Some(name) => Ok(class(svm, name)),
        None => decision(svm, predictions, record),
    }
}

fn decision(_: &Svm, predictions: &Predictions, record: usize) -> Result<Value> {
    Ok(decision_values(predictions.decisions(record)))
}

fn probabilities(_: &Svm, predictions: &Predictions, record: usize) -> Result<Value> {
    Ok(Value::list(predictions.probabilities(record)?.into_iter().map(Number::from)))
}

/// Returns the one number of a model with one decision, and else a list.
pub(super) fn decision_values(values: &[f64]) -> Value {
    match values {
        [only] => Number::from(*only).into(),
        all => Value::list(all.iter().copied().map(Number::from)),
    }
}

/// Reads what `cross_validate` and `held_out` share, but for C.
fn folded_problem(call: &Call) -> Result<(Labelled, CrossValidation)> {
    let (examples, training) = problem(call)?;
    let validation = CrossValidation {
        folds: call.count(call.at("folds"))?,
        seed: call.integer(call.at("seed"))? as u64,
        training,
        ..CrossValidation::default()
    };
    Ok((examples, validation))
}

fn cross_validate(call: &mut Call) -> Result<Value> {
    let (examples, mut validation) = folded_problem(call)?;
    let given = call.value(call.at("C"));
    validation.costs = call.read(call.at("C"), |costs| numbers(costs.members()))?;
    let measures = [
        ("accuracy", Measure::Accuracy),
        ("auc", Measure::Auc),
        ("auprc", Measure::Auprc),
        ("rmse", Measure::Rmse),
        ("correlation", Measure::Correlation),
    ];
    validation.measure = call.choice("by", &measures)?;
    let measure = validation.checked_measure(&examples)?;
    let mut scores = Vec::new();
    validation.run(&[Candidate::new("the kernel", &call.machine(0)?)?], &examples, |trial| {
        scores.extend(trial.scores.get(measure).map(Number::from));
        Ok(())
    })?;
    if scores.len() < validation.costs.len() {
        let message = format!("the {measure} has no value for some C");
        return Err(Error::argument(message).with_hint("leave out that value of ⟦cost⟧").into());
    }
    Ok(if matches!(given, Value::List(_)) {
        Value::list(scores)
    } else {
        scores.swap_remove(0).into()
    })
}

fn held_out(call: &mut Call) -> Result<Value> {
    let (examples, mut validation) = folded_problem(call)?;
    validation.costs = vec![call.float(call.at("C"))?];
    validation.keeps_predictions = true;
    let kernel = Candidate::new("the kernel", &call.machine(0)?)?;
    let held_out = validation.run(&[kernel], &examples, |_| Ok(()))?.held_out;
    let records = 0..examples.data().len();
    Ok(Value::list(
        records.filter_map(|at| Some(decision_values(held_out.as_ref()?.decisions(at)))),
    ))
}

fn heaviest(call: &mut Call) -> Result<Value> {
    let svm = model(call)?;
    let mut rows = Vec::new();
    for feature in svm.features(call.count(1)?)? {
        let weight = Number::from(feature.weight).into();
        rows.push(Value::list([class(svm, &feature.class), Value::text(&feature.name), weight]));
    }
    Ok(Value::list(rows))
}

fn fold(call: &mut Call) -> Result<Value> {
    let pair = |value: &Value| match value.members() {
        [negative, positive] => Ok([label(negative)?, label(positive)?]),
        _ => Err(value.is_not("a list of two classes")),
    };
    let classes = call.optional(1, |call, at| call.read(at, pair))?;
    let between = classes.as_ref().map(|[negative, positive]| (&**negative, &**positive));
    let fold = model(call)?.fold(between)?;
    Ok(Value::list([Value::Machine(fold.acceptor), Number::from(fold.bias).into()]))
}

fn alignment(call: &mut Call) -> Result<Value> {
    let mut candidates = Vec::new();
    for (at, kernel) in call.list(0)?.iter().enumerate() {
        let kernel = kernel.to_machine(call.semiring()).map_err(|error| call.blame(0, error))?;
        candidates.push(Candidate::new(format!("the kernel at index {at}"), &kernel)?);
    }
    let found = align(&candidates, &labelled(call, None)?)?;
    Ok(Value::list(found.parts.iter().map(|part| Number::from(part.weight))))
}

fn train(call: &mut Call) -> Result<Value> {
    for path in &call.files.read {
        Trainer::check_untied(path)?;
    }
    let is_conditional = call.condition(call.at("conditional"))?;
    let options = TrainOptions {
        iterations: call.count(call.at("iterations"))?,
        normalization: if is_conditional {
            Normalization::Conditional
        } else {
            Normalization::Joint
        },
        skip_underivable: call.condition(call.at("skip_underivable"))?,
    };
    let trainer = Trainer::new(&call.machine(0)?, options)?;
    let examples = if matches!(call.value(1), Value::Text(_)) && !call.has(call.at("counts")) {
        let reading = ExampleOptions { tokens: call.mode.tokens, ..ExampleOptions::default() };
        trainer.read(&call.path(1)?, &reading)?
    } else {
        Examples::new(&examples(call, &trainer)?)?
    };
    Ok(call.wrap(trainer.fit(&examples, |_, _| Ok(()))?))
}

/// Reads the list of examples of `train`, with their counts.
fn examples(call: &Call, trainer: &Trainer) -> Result<Vec<Example>> {
    let given = call.list(1)?;
    let counts = call.named("counts", Call::list)?;
    if counts.as_ref().is_some_and(|counts| counts.len() != given.len()) {
        let error = Error::argument("there must be as many counts as examples");
        return Err(call.blame(call.at("counts"), error));
    }
    let side = |value: &Value| match value.to_item() {
        Ok(item) => Ok(item.cut(trainer.tokens()).into_owned()),
        Err(error) => Err(call.blame(1, error)),
    };
    let mut examples = Vec::with_capacity(given.len());
    for (at, example) in given.values().enumerate() {
        let count = match counts.as_ref().map(|counts| counts.element(at)) {
            None => 1.0,
            Some(Value::Number(count)) => count.to_f64(),
            Some(other) => return Err(call.blame(call.at("counts"), other.is_not("a number"))),
        };
        examples.push(match example.members() {
            [input, output] => Example { input: side(input)?, output: Some(side(output)?), count },
            _ => Example { input: side(&example)?, output: None, count },
        });
    }
    Ok(examples)
}
