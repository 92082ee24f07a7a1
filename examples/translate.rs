//! Translates an English sentence into Japanese with the tree transducers of `10-reordering.wfst`.
//!
//! Run it with `cargo run --example translate`.

use std::io::Write;
use std::path::Path;

use wfst::{DecodeOptions, Decoder, Interpreter, Settings, Wanted};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    report(&mut std::io::stdout())
}

/// Does the job, and writes the two best translations with their probabilities.
pub fn report(output: &mut impl Write) -> Result<(), Failure> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/10-reordering.wfst");
    let mut interpreter = Interpreter::new(Settings::default(), std::io::sink());
    interpreter.run_file(&script)?;
    let model = interpreter.machine("model")?;

    // The decoder is prepared once, and then takes any number of sentences on any thread.
    let decoder = Decoder::new(&model, &DecodeOptions::default())?;
    let answer = decoder.decode("she reads books in Kyoto", Wanted { count: 2, distinct: true })?;
    for hypothesis in answer.hypotheses() {
        writeln!(output, "{}\t{}", hypothesis.weight, hypothesis.text)?;
    }
    Ok(())
}
