//! `wfst draw`.

use std::path::PathBuf;

use super::classes::Classes;
use super::data::{DataOptions, Sample, note_null_records};
use super::spec::{Context, Spec};
use super::{Result, mismatch, usage_error};
use crate::base::Error;
use crate::draw::{HeatMap, PictureFormat};
use crate::eval::picture_format;
use crate::format::{file, is_stream};
use crate::kernel::gram::{Data, Gram, Options};
use crate::machine::Machine;
use crate::weight::{Weight, with_weight};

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
    reading: DataOptions,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let output = arguments.output.as_deref().filter(|path| !file::is_standard_input(path));
    let format = match output.map(|path| (picture_format(path), is_stream(path))) {
        Some((Ok(format), _)) => format,
        Some((Err(error), false)) => usage_error(error),
        _ => PictureFormat::Svg,
    };
    let value = context.value(&arguments.spec)?;
    let picture = match &arguments.data {
        None => value.picture(format, None, context.interpreter.mode.semiring)?,
        Some(_) if format == PictureFormat::Dot => usage_error("a heat map can only be .svg"),
        Some(data) => {
            let machine = context.as_machine(value)?;
            with_weight!(machine.semiring(), W => heat_map::<W>(&machine, data, arguments, context)?)
        }
    };
    let mut sink = context.sink(output)?;
    sink.write(picture.as_bytes())?;
    sink.finish()
}

fn heat_map<W: Weight>(
    machine: &Machine,
    data: &std::path::Path,
    arguments: &Arguments,
    context: &mut Context,
) -> Result<String> {
    let kernel = machine.typed::<W>()?.kernel("a heat map")?;
    let sample = arguments.reading.read(data, &kernel, machine.tokens(), context)?;
    mismatch::check(&kernel, machine.tokens, arguments.reading.case, std::slice::from_ref(&sample))?;
    let is_labelled = sample.labels().iter().any(Option::is_some);
    let mut classes = Classes::new(&[], arguments.reading.label_spellings);
    let mut labels = Vec::new();
    for (label, origin) in sample.labels().into_iter().zip(&sample.origins) {
        let class = classes.add(label.unwrap_or_default(), origin)?;
        labels.push(if is_labelled { classes.names()[class.index()].clone() } else { (labels.len() + 1).to_string() });
    }
    let Sample { operands, origins, .. } = sample;
    let size = operands.len();
    let mut row = 0;
    let mut map = HeatMap::new(&labels, None);
    let gram = Gram::new(
        &kernel,
        &Data::new(operands, None),
        Options { normalize: arguments.normalize, ..Options::default() },
    )?;
    gram.stream(
        0..size,
        |_, _, _: &mut ()| {},
        |strip, _| {
            for values in strip.chunks(size) {
                map.add_row(row, values);
                row += 1;
            }
            Ok::<_, Error>(())
        },
    )?;
    note_null_records(
        gram.null_operands.len(),
        "whose normalized entries are 0",
        gram.null_operands.first().map(|&at| &origins[at]),
    );
    Ok(map.finish()?)
}
