//! `wfst gram`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::classes::{Classes, Spellings, listed, number};
use super::data::{DataOptions, Sample, note_null_records};
use super::sink::Sink;
use super::spec::{Context, Spec};
use super::{Result, mismatch, notify, one_of, print, usage_error};
use crate::format::block::Block;
use crate::format::matrix::MatrixFormat;
use crate::format::{file, is_stream, model};
use crate::kernel::gram::{Data, Gram, Options, Strategy};
use crate::kernel::{Evaluator, Kernel, Operand};
use crate::machine::{Machine, Typed};
use crate::symbol::spell;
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
    /// Compute only these rows, counting from 1. `wfst merge` joins such blocks
    #[arg(long, value_name = "FIRST..LAST", value_parser = |text: &str| ordered_pair(text, ".."))]
    rows: Option<(usize, usize)>,
    /// Compute only the I-th of N blocks of rows, counting from 1
    #[arg(long, value_name = "I/N", value_parser = |text: &str| ordered_pair(text, "/"), conflicts_with = "rows")]
    block: Option<(usize, usize)>,
    /// Print the strategy and its estimated cost, and compute nothing
    #[arg(long)]
    explain: bool,
    /// Use this strategy wherever it applies, whatever its cost; an error if it applies nowhere
    #[arg(long, value_name = "NAME", value_parser = one_of(Strategy::ALL, Strategy::name))]
    strategy: Option<Strategy>,
    #[command(flatten)]
    reading: DataOptions,
}

fn ordered_pair(text: &str, separator: &str) -> std::result::Result<(usize, usize), String> {
    let number = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
    let pair = text.split_once(separator).and_then(|(first, second)| number(first).zip(number(second)));
    pair.filter(|&(first, second)| 1 <= first && first <= second)
        .ok_or_else(|| format!("expected two numbers from 1 up, the smaller first, as in 3{separator}8"))
}

impl Arguments {
    fn wanted_rows(&self, height: usize) -> Result<Range<usize>> {
        match (self.rows, self.block.unwrap_or((1, 1))) {
            (Some((_, last)), _) if last > height => {
                Err(Diagnostic::new(format!("there is no row {last}: the matrix has {height}")))
            }
            (Some((first, last)), _) => Ok(first - 1..last),
            (_, (at, count)) => Ok((at - 1) * height / count..at * height / count),
        }
    }
}

pub fn format_of(output: Option<&Path>) -> MatrixFormat {
    output.filter(|path| !file::is_standard_input(path)).map_or(MatrixFormat::Separated('\t'), |path| {
        let format = MatrixFormat::named(&file::extension(path)).filter(|_| !file::is_gzipped(path));
        format.or_else(|| is_stream(path).then_some(MatrixFormat::Separated('\t'))).unwrap_or_else(|| {
            usage_error(format!("cannot write {}: the extension must be {}", path.display(), MatrixFormat::NAMES))
        })
    })
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let format = format_of(arguments.output.as_deref());
    if file::is_standard_input(&arguments.data) && arguments.against.as_deref().is_some_and(file::is_standard_input) {
        usage_error("DATA and --against cannot both be standard input");
    }
    let machine = context.machine(&arguments.spec)?;
    if context.common.exact && machine.semiring().kind() == SemiringKind::Log {
        return Err(Diagnostic::new("the log semiring has no exact arithmetic, as its sums are irrational")
            .with_hint("leave out --exact, or use the real semiring"));
    }
    with_weight!(machine.semiring(), W => compute::<W>(&machine, arguments, format, context))
}

fn compute<W: Weight>(
    machine: &Machine,
    arguments: &Arguments,
    format: MatrixFormat,
    context: &mut Context,
) -> Result<()> {
    let mut kernel = machine.typed::<W>()?.kernel("`gram`")?;
    let paths: Vec<&Path> = std::iter::once(&arguments.data).chain(&arguments.against).map(|path| &**path).collect();
    let mut samples = arguments.reading.read_all(&paths, &kernel, machine.tokens(), context)?;
    mismatch::check(&kernel, machine.tokens, arguments.reading.case, &samples)?;
    let rows = samples.remove(0);
    let columns = samples.pop();
    let class_numbers = || class_numbers(&rows, columns.as_ref(), arguments.reading.label_spellings);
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
    let is_block = arguments.rows.or(arguments.block).is_some();
    let (legend, labels) = match (format, is_block) {
        (MatrixFormat::Libsvm, _) => class_numbers()?,
        // The block may be merged into LIBSVM's format.
        (MatrixFormat::Npy, true) => class_numbers().unwrap_or_else(|error| (error.to_string(), Vec::new())),
        _ => Default::default(),
    };
    if format == MatrixFormat::Libsvm && !legend.is_empty() {
        notify(&legend);
    }
    let origins: Vec<_> = columns.iter().flat_map(|columns| columns.origins.clone()).chain(rows.origins).collect();
    let data = Data::new(rows.operands, columns.map(|columns| columns.operands));
    let options = Options { normalize: arguments.normalize, strategy: arguments.strategy, ..Options::default() };
    if arguments.explain {
        return print(Gram::explain(&kernel, &data, options)?);
    }
    let (shape, rows) = (data.shape(), arguments.wanted_rows(data.shape().0)?);
    let mut sink = context.sink(arguments.output.as_deref())?;
    match format {
        MatrixFormat::Separated(separator) if W::SEMIRING.is_exact() && !arguments.normalize => {
            options.allow_pairs()?;
            write_fractions(&kernel, data, rows, separator, &mut sink)?
        }
        _ => {
            let own_labels = labels.get(rows.clone()).unwrap_or_default().to_vec();
            let block = |job| Block { rows: rows.clone(), shape, job, legend, labels: own_labels }.trailer();
            let trailer = if is_block && format == MatrixFormat::Npy {
                block(job(&kernel, &data, options)?)
            } else {
                String::new()
            };
            let gram = Gram::new(&kernel, &data, options)?;
            write_floats(&gram, rows, format, &labels, &trailer, &mut sink)?;
            let first = gram.null_operands.first().map(|&at| &origins[at]);
            note_null_records(gram.null_operands.len(), "whose normalized entries are 0", first);
        }
    }
    sink.finish()
}

/// A checksum of all that decides the matrix.
fn job<W: Weight>(kernel: &Kernel<W>, data: &Data<W>, options: Options) -> Result<u32> {
    let (mut checksum, bytes) = (crc32fast::Hasher::new(), |typed| model::encode(&Machine::new::<W>(typed, None)));
    checksum.update(&bytes(Typed::Kernel(kernel.clone()))?);
    checksum.update(format!("{options:?}").as_bytes());
    for operand in data.operands() {
        checksum.update(&match operand {
            Operand::String(symbols) => (spell(symbols, false) + "\n").into_bytes(),
            Operand::Tree(tree) => tree.to_string().into_bytes(),
            Operand::Automaton(automaton) => bytes(Typed::String(automaton.clone().into()))?,
        });
    }
    Ok(checksum.finalize())
}

/// Also claims the space of the whole file, where that is known. `extra` bytes will follow the values.
pub fn write_header(sink: &mut Sink, format: MatrixFormat, shape: (usize, usize), extra: usize) -> Result<()> {
    let header = format.header(shape);
    if format == MatrixFormat::Npy {
        sink.reserve(header.len() + shape.0 * shape.1 * size_of::<f64>() + extra)?;
    }
    sink.write(&header)
}

fn write_floats(
    gram: &Gram,
    rows: Range<usize>,
    format: MatrixFormat,
    labels: &[String],
    trailer: &str,
    sink: &mut Sink,
) -> Result<()> {
    let (width, progress) = (gram.shape().1, sink.progress(rows.len()));
    write_header(sink, format, (rows.len(), width), trailer.len())?;
    let encode = |first: usize, values: &[f64], text: &mut String| format.encode(text, first, labels, values, width);
    gram.stream(rows, encode, |values, text| {
        progress.inc((values.len() / width) as u64);
        sink.write(format.bytes(values, text))
    })?;
    sink.write(trailer.as_bytes())
}

fn write_fractions<W: Weight>(
    kernel: &Kernel<W>,
    data: Data<W>,
    rows: Range<usize>,
    separator: char,
    sink: &mut Sink,
) -> Result<()> {
    use rayon::prelude::*;
    let (rows, width) = (data.rows().skip(rows.start).take(rows.len()), data.shape().1);
    let evaluator = Evaluator::for_all(kernel, data.operands().to_vec())?;
    for row in rows {
        let values = (0..width).into_par_iter().map(|column| Ok(evaluator.value(row, column)?.to_number().to_string()));
        sink.write((values.collect::<crate::base::Result<Vec<_>>>()?.join(&separator.to_string()) + "\n").as_bytes())?;
    }
    Ok(())
}

/// LIBSVM's labels are numbers. The training labels alone decide whether they are kept or numbered in sorted order,
/// so that the training and the test matrix agree. Other classes take the numbers that are left.
/// Returns what to tell the user of that, and the labels.
fn class_numbers<W>(
    rows: &Sample<W>,
    columns: Option<&Sample<W>>,
    spellings: Option<Spellings>,
) -> Result<(String, Vec<String>)> {
    let labels = rows.labels();
    if labels.iter().all(Option::is_none) {
        return Ok((
            "Note: the data has no labels, so every row has the label 0".into(),
            vec!["0".into(); labels.len()],
        ));
    }
    let training = columns.unwrap_or(rows);
    let mut classes = Classes::new(&[], spellings);
    for (label, origin) in training.labels().into_iter().zip(&training.origins) {
        if let Some(label) = label {
            classes.add(label, origin)?;
        }
    }
    let mut classes = classes.sorted();
    let values: Vec<Option<f64>> = classes.names().iter().map(|name| number(name)).collect();
    let keeps_numbers = classes.are_numbers() && values.windows(2).all(|pair| pair[0] != pair[1]);
    let mut of_rows = Vec::new();
    for (label, origin) in labels.into_iter().zip(&rows.origins) {
        let label = label.ok_or_else(|| origin.fault("this record has no label, though others have"))?;
        of_rows.push(classes.add(label, origin)?);
    }
    let mut taken = FxHashSet::default();
    let mut is_kept = |name: &String| keeps_numbers && number(name).is_some_and(|value| taken.insert(value.to_bits()));
    let kept: Vec<bool> = classes.names().iter().map(&mut is_kept).collect();
    let mut free = (1_u32..).filter(|&number| !taken.contains(&f64::from(number).to_bits()));
    let mut numbers = Vec::new();
    let mut legend = Vec::new();
    for (name, is_kept) in classes.names().iter().zip(kept) {
        if is_kept {
            numbers.push(name.replace('−', "-"));
        } else {
            let number = free.next().unwrap_or_default();
            legend.push(format!("{number} = {name}"));
            numbers.push(number.to_string());
        }
    }
    let note = if legend.is_empty() {
        String::new()
    } else {
        format!("Note: labels are numbered for LIBSVM: {}", listed(&legend))
    };
    Ok((note, of_rows.into_iter().map(|class| numbers[class.index()].clone()).collect()))
}
