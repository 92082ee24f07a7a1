//! `wfst svm effects` and `wfst svm scan`.

use std::fmt::Write;
use std::path::PathBuf;

use wfst::{DataOptions, Effect, Output, PictureFormat, Scanned, Svm, Windows, files};

use super::{escaped, push_numbers};
use crate::cli::data::Reading;
use crate::cli::draw::FOREIGN_PICTURES;
use crate::cli::session::Session;
use crate::cli::{Result, usage};

/// Lines are written once they have this many bytes.
const BYTES_AT_ONCE: usize = 1 << 16;

#[derive(clap::Args)]
struct Files {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// The sequences or, with --genome, places in that; - is standard input
    #[arg(default_value = "-")]
    data: PathBuf,
    /// The file to write. For .svg, .tex or .tikz, `effects` draws a picture [default: standard
    /// output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Effects {
    #[command(flatten)]
    files: Files,
    /// Read DATA as VCF, and score each variant in the middle of a window of W bases [default: for a
    /// .vcf file, the median length of the support vectors]
    #[arg(long, value_name = "W")]
    window: Option<usize>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Scan {
    #[command(flatten)]
    files: Files,
    /// The number of symbols in a window
    #[arg(long, value_name = "W")]
    window: usize,
    /// The distance from one window to the next
    #[arg(long, value_name = "S", default_value_t = 1)]
    step: usize,
    #[command(flatten)]
    reading: Reading,
}

impl Files {
    /// Opens the model and the output, which must be none of the inputs.
    fn open(&self, options: &DataOptions, session: &mut Session) -> Result<(Svm, Lines)> {
        let svm = super::open(&self.model, session)?;
        session.inputs.push(self.data.clone());
        session.inputs.extend(options.genome.clone());
        Ok((svm, Lines { output: session.output(self.output.as_deref())?, text: String::new() }))
    }
}

/// An output of short lines, each of which ends in some numbers.
struct Lines {
    output: Output,
    /// What is still to be written.
    text: String,
}

impl Lines {
    fn add(&mut self, start: std::fmt::Arguments, numbers: &[f64]) -> wfst::Result<()> {
        // Writing to a string cannot fail.
        let _ = self.text.write_fmt(start);
        push_numbers(&mut self.text, numbers);
        self.text.push('\n');
        if self.text.len() >= BYTES_AT_ONCE {
            self.output.write(std::mem::take(&mut self.text).as_bytes())?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.output.write(self.text.as_bytes())?;
        Ok(self.output.finish()?)
    }
}

/// Writes a line for each substitution or variant, or draws them.
pub fn effects(arguments: &Effects, session: &mut Session) -> Result<()> {
    let Effects { files, window, reading } = arguments;
    let options = reading.options(session);
    let extension = files.output.as_deref().map(files::extension).unwrap_or_default();
    if FOREIGN_PICTURES.contains(&extension.as_str()) {
        return Err(usage("a picture is written as .svg, or as .tex or .tikz for TikZ"));
    }
    let (svm, mut lines) = files.open(&options, session)?;
    if let Some(format) = PictureFormat::named(&extension) {
        if window.is_some() {
            return Err(usage(
                "a picture shows the substitutions in one sequence, and takes no --window",
            ));
        }
        lines.text = svm.predictor().draw_effects(&svm.read(&files.data, &options)?, format)?;
        return lines.finish();
    }
    svm.predictor().effects(&files.data, &options, *window, &mut |effect| {
        let Effect { name, position, old, new, changes, .. } = effect;
        lines.add(format_args!("{name}\t{position}\t{}\t{}", escaped(old), escaped(new)), changes)
    })?;
    lines.finish()
}

/// Writes a line of BED for each window.
pub fn scan(arguments: &Scan, session: &mut Session) -> Result<()> {
    let options = arguments.reading.options(session);
    let (svm, mut lines) = arguments.files.open(&options, session)?;
    let windows = Windows { length: arguments.window, step: arguments.step };
    svm.predictor().scan_file(&arguments.files.data, &options, windows, &mut |scanned| {
        let Scanned { name, start, end, decisions, .. } = scanned;
        lines.add(format_args!("{name}\t{start}\t{end}"), decisions)
    })?;
    lines.finish()
}
