//! `wfst svm features` and `wfst svm fold`, and what `wfst info` says of an SVM.

use std::path::PathBuf;

use crate::base::Error;
use crate::cli::classes::Classes;
use crate::cli::spec::Context;
use crate::cli::{Result, compile, print, print_aside, rounded, usage_error};
use crate::learn::pair_index;
use crate::learn::svm::{Predictor, Svm};
use crate::machine::{Machine, Typed};
use crate::syntax::Diagnostic;

#[derive(clap::Args)]
pub struct Features {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// How many to list for each class
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    top: usize,
}

#[derive(clap::Args)]
pub struct Fold {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// The file to write, in any format of `wfst compile`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The two classes to decide between, the positive one last; needed if there are more than two
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    classes: Vec<String>,
}

fn unfoldable(error: Error) -> Diagnostic {
    match error {
        Error::NoFeatures | Error::Infinite(_) => {
            Diagnostic::from(error).with_hint("`wfst svm predict` works all the same, from the support vectors")
        }
        _ => error.into(),
    }
}

pub fn features(arguments: &Features, context: &mut Context) -> Result<()> {
    let (svm, _) = super::open(&arguments.model, context)?;
    let folded = svm.fold_classes().map_err(unfoldable)?;
    let names = if svm.classes.is_empty() { vec!["lower".into(), "higher".into()] } else { svm.classes.clone() };
    let by_class: Vec<_> = (0..names.len()).map(|class| folded.heaviest(class, arguments.top)).collect();
    let has_terms = by_class[0].len() > 1;
    print(format!("class\tweight\tfeature{}", if has_terms { "\tterm" } else { "" }))?;
    for (name, terms) in names.iter().zip(by_class).rev() {
        let terms = (1..).zip(terms);
        let mut all: Vec<_> =
            terms.flat_map(|(term, features)| features.into_iter().map(move |feature| (feature, term))).collect();
        all.sort_by(|(a, _), (b, _)| b.weight.total_cmp(&a.weight));
        for (feature, term) in all.iter().take(arguments.top) {
            let shown = feature.name.replace('\t', "\\t").replace('\n', "\\n");
            print(format!(
                "{name}\t{}\t{shown}{}",
                rounded(feature.weight),
                if has_terms { format!("\t{term}") } else { String::new() }
            ))?;
        }
    }
    Ok(())
}

pub fn fold(arguments: &Fold, context: &mut Context) -> Result<()> {
    let format = compile::format_of(&arguments.output);
    let (svm, tokens) = super::open(&arguments.model, context)?;
    let classes = Classes::new(&svm.classes, None);
    let (decision, sign) = match &arguments.classes[..] {
        [] if svm.decisions.len() == 1 => (0, 1.0),
        [first, second] => {
            let (first, second) = (classes.require(first)?, classes.require(second)?);
            if first == second {
                usage_error("--classes takes two different classes");
            }
            (pair_index(svm.classes.len(), first, second), if first < second { 1.0 } else { -1.0 })
        }
        _ => usage_error(format!("name two of the classes with --classes A,B; they are {classes}")),
    };
    let mut output = context.sink(Some(&arguments.output))?;
    let automaton =
        svm.fold_decision(decision, sign).and_then(|folded| folded.automaton(0)?.build()).map_err(unfoldable)?;
    let machine = Machine::new(Typed::String(automaton.into()), Some(tokens));
    output.write(&compile::encode(&machine, format, None, &arguments.output)?)?;
    let bias = sign * svm.decisions[decision].bias;
    print_aside(format!(
        "A(x){} {} {}",
        if svm.normalize { " / sqrt(K(x, x))" } else { "" },
        if bias < 0.0 { '-' } else { '+' },
        bias.abs()
    ))?;
    output.finish()
}

pub fn describe(svm: &Svm) -> Vec<(&'static str, String)> {
    let task = match svm.classes.len() {
        0 => "regression".into(),
        count => format!("{count} classes: {}", Classes::new(&svm.classes, None)),
    };
    let by = if Predictor::new(svm, true).is_folded() {
        "folded into weights of features"
    } else {
        "compared with each record"
    };
    vec![
        ("svm", format!("{task}; the kernel is {}normalized", if svm.normalize { "" } else { "not " })),
        ("support", format!("{}, {by}", crate::base::counted(svm.support.len(), "vector"))),
    ]
}
