//! `wfst svm features` and `wfst svm fold`.

use std::path::PathBuf;

use wfst::MachineFormat;

use super::escaped;
use crate::cli::session::{Session, encoded};
use crate::cli::terminal::{print, print_aside, rounded};
use crate::cli::{Result, usage};

#[derive(clap::Args)]
pub struct Features {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// How many features to list for each class
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    top: usize,
}

#[derive(clap::Args)]
pub struct Fold {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// The file to write: a model, .wfm, or a machine in another format of `wfst compile`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The two classes to decide between, the positive one last; needed if there are more than two
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    classes: Vec<String>,
}

/// Prints the heaviest features of a model.
pub fn features(arguments: &Features, session: &mut Session) -> Result<()> {
    let features = super::open(&arguments.model, session)?.features(arguments.top)?;
    let has_terms = features.iter().any(|feature| feature.term.is_some());
    print(format!("class\tweight\tfeature{}", if has_terms { "\tterm" } else { "" }))?;
    for feature in features {
        let name = escaped(&feature.name);
        let term = feature.term.map(|term| format!("\t{term}")).unwrap_or_default();
        print(format!("{}\t{}\t{name}{term}", feature.class, rounded(feature.weight)))?;
    }
    Ok(())
}

/// Saves a model as an acceptor.
pub fn fold(arguments: &Fold, session: &mut Session) -> Result<()> {
    let path = &arguments.output;
    // A wrong extension must show before the work.
    MachineFormat::for_output(path)?;
    let between = match &arguments.classes[..] {
        [] => None,
        [negative, positive] => Some((negative.as_str(), positive.as_str())),
        _ => return Err(usage("--classes takes two classes, as in --classes A,B")),
    };
    let svm = super::open(&arguments.model, session)?;
    let mut output = session.output(Some(path))?;
    let fold = svm.fold(between)?;
    output.write(&encoded(&fold.acceptor, path)?)?;
    let divisor = if svm.is_normalized() { " / sqrt(K(x, x))" } else { "" };
    let sign = if fold.bias < 0.0 { '-' } else { '+' };
    print_aside(format!("A(x){divisor} {sign} {}", fold.bias.abs()))?;
    Ok(output.finish()?)
}
