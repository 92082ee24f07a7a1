//! `wfst draw`.

use std::path::PathBuf;

use wfst::{Gram, GramOptions, PictureFormat, View};

use crate::cli::Result;
use crate::cli::arguments::named_choice;
use crate::cli::data::Reading;
use crate::cli::session::{Session, is_dash};
use crate::cli::spec::Spec;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// Draw the kernel's Gram matrix on these records as a heat map, ordered by label
    data: Option<PathBuf>,
    /// The file to write: .svg, .dot, or .tex or .tikz for TikZ [default: SVG on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Draw a tree derivation as a run or in steps, or the parse chart of `yields(s) ◁ G`
    #[arg(long, value_parser = named_choice(View::NAMED), conflicts_with = "data")]
    view: Option<View>,
    /// Draw a tree derivation after so many rules
    #[arg(long, value_name = "N", conflicts_with_all = ["data", "view"])]
    step: Option<usize>,
    /// In a heat map, divide each K(x, y) by √(K(x, x) K(y, y))
    #[arg(long, requires = "data")]
    normalize: bool,
    #[command(flatten)]
    reading: Reading,
}

/// The extensions of pictures that a user may expect, and that cannot be drawn.
pub const FOREIGN_PICTURES: [&str; 4] = ["png", "pdf", "jpg", "jpeg"];

/// Writes the picture.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let format = match &arguments.output {
        Some(path) if !is_dash(path) => PictureFormat::for_output(path)?,
        _ => PictureFormat::Svg,
    };
    let value = session.value(&arguments.spec)?;
    let picture = match &arguments.data {
        None => {
            let view = arguments.step.map(View::Step).or(arguments.view);
            session.interpreter.draw(&value, view, format)?
        }
        Some(path) => {
            let kernel = session.as_machine(&value)?;
            let files = arguments.reading.read(&[path], &kernel, session)?;
            let options = GramOptions { normalize: arguments.normalize, ..GramOptions::default() };
            Gram::new(&kernel, &files[0], None, options)?.heat_map(format)?
        }
    };
    let mut output = session.output(arguments.output.as_deref())?;
    output.write(picture.as_bytes())?;
    Ok(output.finish()?)
}
