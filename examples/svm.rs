//! Trains a support vector machine that finds a motif in DNA, and tests it.
//!
//! Run it with `cargo run --example svm`.

use std::io::Write;
use std::path::Path;

use wfst::{DataOptions, Interpreter, LabelOptions, Labelled, Settings, Svm, SvmOptions};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    report(&mut std::io::stdout())
}

/// Does the job, and writes how well the model predicts.
pub fn report(output: &mut impl Write) -> Result<(), Failure> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data");
    let mut interpreter = Interpreter::new(Settings::default(), std::io::sink());
    let kernel = interpreter.machine("mismatch(DNA, 6, 1)")?;

    let reading = DataOptions::default();
    let sources = [folder.join("motif.train.fasta").into()];
    let examples = Labelled::read(&sources, &kernel, &reading, &LabelOptions::default())?;
    let svm = Svm::train(&kernel, &examples, &SvmOptions::default())?;

    let test = svm.read(&folder.join("motif.test.fasta"), &reading)?;
    let predictions = svm.predictor().predict(&test)?;
    let mut right = 0;
    for (record, label) in test.labels().into_iter().enumerate() {
        if predictions.class(record) == label {
            right += 1;
        }
    }
    writeln!(output, "{right} of {} are right", test.len())?;
    Ok(())
}
