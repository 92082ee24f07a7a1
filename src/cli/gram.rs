//! `wfst gram`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::data::{DataOptions, Sample, mismatch};
use super::spec::{Context, Spec};
use super::{Result, notify, one_of, print, usage_error};
use crate::base::counted;
use crate::format::matrix::MatrixFormat;
use crate::format::{Fault, file};
use crate::kernel::gram::{Data, Gram, Options, Strategy};
use crate::kernel::{Evaluator, Kernel};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::{Number, SemiringKind, Weight, with_weight};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// FASTA, FASTQ, CSV or TSV, one sequence a line, bracketed trees, or a folder or list of lattices
    #[arg(default_value = "-")]
    data: PathBuf,
    /// Compare DATA with these records, the columns, and not with itself
    #[arg(long, value_name = "TRAIN")]
    against: Option<PathBuf>,
    /// Divide each K(x, y) by √(K(x, x) K(y, y))
    #[arg(long)]
    normalize: bool,
    /// Use (K + coef0)^degree, before normalizing
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(1..=1000))]
    degree: Option<u32>,
    /// The constant of the polynomial [default: 0]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    coef0: Option<String>,
    /// The file to write: .npy, .tsv, .csv or .libsvm [default: TSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print the strategy and its estimated cost, and compute nothing
    #[arg(long)]
    explain: bool,
    /// Use this strategy wherever it applies, whatever its cost
    #[arg(long, value_name = "NAME", value_parser = one_of(Strategy::ALL, Strategy::name))]
    strategy: Option<Strategy>,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let output = arguments.output.as_deref().filter(|path| !file::is_standard_input(path));
    let format = output.map_or(MatrixFormat::Separated('\t'), |path| {
        let format = MatrixFormat::named(&file::extension(path)).filter(|_| !file::is_gzipped(path));
        format.unwrap_or_else(|| {
            usage_error(format!("cannot write {}: the extension must be {}", path.display(), MatrixFormat::NAMES))
        })
    });
    if file::is_standard_input(&arguments.data) && arguments.against.as_deref().is_some_and(file::is_standard_input) {
        usage_error("DATA and --against cannot both be standard input");
    }
    let machine = context.machine(&arguments.spec)?;
    if context.common.exact && machine.semiring().kind() == SemiringKind::Log {
        return Err(Diagnostic::new("the log semiring has no exact arithmetic, as its sums are irrational")
            .with_hint("leave out --exact, or use the real semiring"));
    }
    with_weight!(machine.semiring(), W => compute::<W>(&machine, arguments, output, format, context))
}

fn compute<W: Weight>(
    machine: &Machine,
    arguments: &Arguments,
    output: Option<&Path>,
    format: MatrixFormat,
    context: &mut Context,
) -> Result<()> {
    let mut kernel = machine.typed::<W>()?.kernel("`gram`")?;
    let mut read = |path: &Path| arguments.reading.read(path, &kernel, machine.tokens(), context);
    let (rows, columns) = (read(&arguments.data)?, arguments.against.as_deref().map(&mut read).transpose()?);
    let cause = std::iter::once(&rows).chain(&columns).find_map(|sample| mismatch(&kernel, machine.tokens(), sample));
    if let Some(cause) = cause {
        let is_null = |sample: &Sample<W>| {
            Ok::<_, Diagnostic>(
                Gram::new(&kernel, &Data::new(sample.operands.clone(), Some(Vec::new())), Options::default())?
                    .is_null(),
            )
        };
        if is_null(&rows)? || columns.as_ref().map_or(Ok(false), is_null)? {
            return Err(
                Fault { message: format!("{}, so the whole matrix would be zero", cause.message), ..cause }.into()
            );
        }
        notify(format!("Warning: {}; {}", cause.message, cause.hint.unwrap_or_default()));
    }
    if arguments.degree.is_some() || arguments.coef0.is_some() {
        let offset = |text: &str| {
            Number::parse(text, W::SEMIRING.is_exact())
                .ok()
                .flatten()
                .unwrap_or_else(|| usage_error(format!("--coef0 takes a number, not `{text}`")))
        };
        let offset = arguments.coef0.as_deref().map_or(Ok(W::zero()), |text| W::from_number(&offset(text)))?;
        kernel = kernel.polynomial(arguments.degree.unwrap_or(1), offset)?;
    }
    let labels = if format == MatrixFormat::Libsvm { class_numbers(&rows, columns.as_ref())? } else { Vec::new() };
    let places: Vec<String> = columns.iter().flat_map(|columns| columns.places.clone()).chain(rows.places).collect();
    let data = Data::new(rows.operands, columns.map(|columns| columns.operands));
    let options = Options { normalize: arguments.normalize, strategy: arguments.strategy };
    if arguments.explain {
        return print(Gram::explain(&kernel, &data, options)?);
    }
    output.map_or(Ok(()), |path| context.check_output(path))?;
    let mut sink = Sink::open(output)?;
    match format {
        MatrixFormat::Separated(separator) if W::SEMIRING.is_exact() && !arguments.normalize => {
            write_fractions(&kernel, data, separator, &mut sink)?
        }
        _ => {
            let progress = progress_bar(data.shape().0, output.is_some() || !std::io::stdout().is_terminal());
            let gram = Gram::new(&kernel, &data, options)?;
            write_floats(&gram, format, &labels, &mut sink, &progress)?;
            progress.finish_and_clear();
            if let Some(&first) = gram.null_operands.first() {
                let count = counted(gram.null_operands.len(), "record");
                notify(format!(
                    "Note: K(x, x) is 0 for {count}, whose normalized entries are 0; the first is {}",
                    places[first]
                ));
            }
        }
    }
    sink.finish()
}

/// Hidden unless standard error is a terminal that the matrix is not also going to.
fn progress_bar(rows: usize, wanted: bool) -> ProgressBar {
    if !wanted || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(rows as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    bar.tick();
    bar
}

/// A file, or standard output.
struct Sink<'a>(Option<(&'a Path, file::Output)>);

impl<'a> Sink<'a> {
    fn open(path: Option<&'a Path>) -> Result<Self> {
        let open = |path| {
            file::Output::create(path).map(|output| (path, output)).map_err(|error| Fault::from(error).in_file(path))
        };
        Ok(Self(path.map(open).transpose()?))
    }

    fn attempt(
        &mut self,
        on_file: impl FnOnce(&mut file::Output) -> std::io::Result<()>,
        otherwise: impl FnOnce() -> std::io::Result<()>,
    ) -> Result<()> {
        match &mut self.0 {
            Some((path, output)) => Ok(on_file(output).map_err(|error| Fault::from(error).in_file(path))?),
            None => otherwise().map_err(|error| Diagnostic::from_output(&error)),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.attempt(|output| output.write_all(bytes), || std::io::stdout().write_all(bytes))
    }

    fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), |(path, output)| Ok(output.commit().map_err(|error| Fault::from(error).in_file(path))?))
    }
}

fn write_floats(
    gram: &Gram,
    format: MatrixFormat,
    labels: &[String],
    sink: &mut Sink,
    progress: &ProgressBar,
) -> Result<()> {
    let ((height, width), header) = (gram.shape(), format.header(gram.shape()));
    if format == MatrixFormat::Npy {
        sink.attempt(|output| output.reserve((header.len() + height * width * size_of::<f64>()) as u64), || Ok(()))?;
    }
    sink.write(&header)?;
    let encode = |first: usize, values: &[f64], text: &mut String| {
        text.clear();
        for (number, row) in (first..).zip(values.chunks(width)) {
            format.push_row(text, number, labels.get(number).map_or("", |label| label), row);
        }
    };
    gram.stream(encode, |values, text| {
        progress.inc((values.len() / width) as u64);
        sink.write(if format == MatrixFormat::Npy { bytemuck::cast_slice(values) } else { text.as_bytes() })
    })
}

fn write_fractions<W: Weight>(kernel: &Kernel<W>, data: Data<W>, separator: char, sink: &mut Sink) -> Result<()> {
    use rayon::prelude::*;
    let (rows, width) = (data.rows(), data.shape().1);
    let evaluator = Evaluator::for_all(kernel, data.into_operands())?;
    for row in rows {
        let values = (0..width).into_par_iter().map(|column| Ok(evaluator.value(row, column)?.to_number().to_string()));
        sink.write((values.collect::<crate::base::Result<Vec<_>>>()?.join(&separator.to_string()) + "\n").as_bytes())?;
    }
    Ok(())
}

/// LIBSVM's labels are numbers. The training labels alone decide whether they are kept or numbered in sorted order,
/// so that the training and the test matrix agree. Other classes take the numbers that are left.
fn class_numbers<W>(rows: &Sample<W>, columns: Option<&Sample<W>>) -> Result<Vec<String>> {
    if rows.labels.iter().all(Option::is_none) {
        notify("Note: the data has no labels, so every row has the label 0");
        return Ok(vec!["0".into(); rows.labels.len()]);
    }
    if let Some((_, place)) = rows.labels.iter().zip(&rows.places).find(|(label, _)| label.is_none()) {
        return Err(Diagnostic::new(format!("{place}: this record has no label, though others have")));
    }
    let sorted = |sample: &Sample<W>| sample.labels.iter().flatten().cloned().collect::<BTreeSet<_>>();
    let value = |label: &String| label.parse::<f64>().ok().filter(|value| value.is_finite());
    let (training, own) = (sorted(columns.unwrap_or(rows)), sorted(rows));
    let keeps_numbers = training.iter().all(|label| value(label).is_some());
    let (kept, renamed): (Vec<_>, Vec<_>) =
        training.iter().chain(own.difference(&training)).partition(|label| keeps_numbers && value(label).is_some());
    let taken: BTreeSet<u64> = kept.into_iter().filter_map(value).map(f64::to_bits).collect();
    let free = (1_u32..).filter(|&number| !taken.contains(&f64::from(number).to_bits()));
    let numbered: Vec<_> = renamed.into_iter().zip(free).collect();
    if !numbered.is_empty() {
        let legend: Vec<_> = numbered.iter().take(20).map(|(label, number)| format!("{number} = {label}")).collect();
        let more = if numbered.len() > legend.len() { ", …" } else { "" };
        notify(format!("Note: labels are numbered for LIBSVM: {}{more}", legend.join(", ")));
    }
    let numbers = BTreeMap::from_iter(numbered);
    let number = |label: &String| numbers.get(label).map_or_else(|| label.clone(), u32::to_string);
    Ok(rows.labels.iter().flatten().map(number).collect())
}
