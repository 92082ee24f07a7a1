//! `wfst draw`.

use std::path::PathBuf;

use wfst::{Gram, GramOptions, PictureFormat};

use crate::cli::data::Reading;
use crate::cli::spec::{Session, Spec, is_dash};
use crate::cli::{Result, usage};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// Draw the kernel's Gram matrix on these records as a heat map, ordered by label
    data: Option<PathBuf>,
    /// The file to write: .svg or .dot [default: SVG on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// In a heat map, divide each K(x, y) by √(K(x, x) K(y, y))
    #[arg(long, requires = "data")]
    normalize: bool,
    #[command(flatten)]
    reading: Reading,
}

/// Writes the picture.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let format = match &arguments.output {
        Some(path) if !is_dash(path) => PictureFormat::for_output(path)?,
        _ => PictureFormat::Svg,
    };
    let value = session.value(&arguments.spec)?;
    let picture = match &arguments.data {
        None => session.interpreter.draw(&value, format)?,
        Some(_) if format == PictureFormat::Dot => {
            return Err(usage("a heat map can only be .svg"));
        }
        Some(path) => {
            let kernel = session.as_machine(&value)?;
            let files = arguments.reading.read(&[path], &kernel, session)?;
            let options = GramOptions { normalize: arguments.normalize, ..GramOptions::default() };
            Gram::new(&kernel, &files[0], None, options)?.heat_map()?
        }
    };
    let mut output = session.output(arguments.output.as_deref())?;
    output.write(picture.as_bytes())?;
    Ok(output.finish()?)
}
