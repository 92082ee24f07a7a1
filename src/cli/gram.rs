//! `wfst gram` and `wfst merge`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use wfst::{
    Error, ErrorKind, Gram, GramOptions, Machine, MatrixFormat, Number, Polynomial, SemiringKind,
    Strategy,
};

use crate::cli::arguments::one_of;
use crate::cli::data::Reading;
use crate::cli::session::{Session, is_dash};
use crate::cli::spec::Spec;
use crate::cli::terminal::print;
use crate::cli::{Result, usage};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The records: FASTA, FASTQ, CSV or TSV, one on each line, bracketed trees, or a folder or
    /// list of lattices; - is standard input
    #[arg(default_value = "-")]
    data: PathBuf,
    /// Take the columns from these records and the rows from DATA [default: both from DATA]
    #[arg(long, value_name = "TRAIN")]
    against: Option<PathBuf>,
    /// Divide each K(x, y) by √(K(x, x) K(y, y))
    #[arg(long)]
    normalize: bool,
    /// Use the polynomial (K + C)^D in place of K, before normalizing
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(1..=1000))]
    degree: Option<u32>,
    /// The constant C of that polynomial [default: 0]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    coef0: Option<String>,
    /// The file to write: .npy, .tsv, .csv or .libsvm [default: TSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Compute only these rows, counting from 1. `wfst merge` joins such blocks
    #[arg(long, value_name = "FIRST..LAST", value_parser = |text: &str| ordered_pair(text, ".."))]
    rows: Option<OrderedPair>,
    /// Compute only the I-th of N blocks of rows, counting from 1
    #[arg(long, value_name = "I/N", value_parser = |text: &str| ordered_pair(text, "/"), conflicts_with = "rows")]
    block: Option<OrderedPair>,
    /// Print the strategy and its estimated cost, and compute nothing
    #[arg(long)]
    explain: bool,
    /// Use this strategy wherever it applies, whatever its cost
    #[arg(long, value_name = "NAME", value_parser = one_of(Strategy::ALL))]
    strategy: Option<Strategy>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The .npy files of `wfst gram --block` or `--rows`, in any order
    #[arg(required = true, value_name = "BLOCK")]
    blocks: Vec<PathBuf>,
    /// The file to write: .npy, .tsv, .csv or .libsvm [default: TSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

/// Two numbers from one up.
#[derive(Clone, Copy)]
struct OrderedPair {
    smaller: usize,
    larger: usize,
}

fn ordered_pair(text: &str, separator: &str) -> std::result::Result<OrderedPair, String> {
    if let Some((first, second)) = text.split_once(separator)
        && let Ok(smaller) = first.trim().parse::<u32>()
        && let Ok(larger) = second.trim().parse::<u32>()
        && (1..=larger).contains(&smaller)
    {
        return Ok(OrderedPair { smaller: smaller as usize, larger: larger as usize });
    }
    Err(format!("expected two numbers from 1 up, the smaller first, as in 3{separator}8"))
}

impl Arguments {
    /// Returns the rows that were asked for, counting from zero, unless all are wanted.
    fn block(&self, height: usize) -> Option<Range<usize>> {
        if let Some(OrderedPair { smaller: number, larger: count }) = self.block {
            return Some((number - 1) * height / count..number * height / count);
        }
        self.rows.map(|rows| rows.smaller - 1..rows.larger)
    }

    /// Returns the polynomial that the flags ask for, if any.
    fn polynomial(&self, kernel: &Machine) -> Result<Option<Polynomial>> {
        if self.degree.is_none() && self.coef0.is_none() {
            return Ok(None);
        }
        let mut offset = None;
        if let Some(text) = &self.coef0 {
            let number = Number::from_text(text, kernel.semiring());
            offset =
                Some(number.map_err(|_| usage(format!("--coef0 takes a number, not `{text}`")))?);
        }
        Ok(Some(Polynomial { degree: self.degree.unwrap_or(1), offset }))
    }
}

fn format_of(output: Option<&Path>) -> Result<MatrixFormat> {
    match output {
        Some(path) if !is_dash(path) => Ok(MatrixFormat::for_output(path)?),
        _ => Ok(MatrixFormat::TSV),
    }
}

/// Writes the matrix, or a block of its rows.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let format = format_of(arguments.output.as_deref())?;
    let kernel = session.machine(&arguments.spec)?;
    if session.common.exact && kernel.semiring().kind() == SemiringKind::Log {
        let error = Error::new(
            ErrorKind::Argument,
            "the log semiring has no exact arithmetic, as its sums are irrational",
        );
        return Err(error.with_hint("leave out --exact, or use the real semiring").into());
    }
    let mut paths = vec![arguments.data.as_path()];
    paths.extend(arguments.against.as_deref());
    let files = arguments.reading.read(&paths, &kernel, session)?;
    let options = GramOptions {
        polynomial: arguments.polynomial(&kernel)?,
        normalize: arguments.normalize,
        strategy: arguments.strategy,
    };
    let gram = Gram::new(&kernel, &files[0], files.get(1), options)?;
    if arguments.explain {
        return Ok(print(gram.explain()?)?);
    }
    let mut output = session.output(arguments.output.as_deref())?;
    gram.write(arguments.block(gram.height()), format, &mut output)?;
    Ok(output.finish()?)
}

/// Joins blocks into the whole matrix.
pub fn merge(arguments: &Merge, session: &mut Session) -> Result<()> {
    let format = format_of(arguments.output.as_deref())?;
    session.inputs.extend_from_slice(&arguments.blocks);
    let mut output = session.output(arguments.output.as_deref())?;
    wfst::merge_blocks(&arguments.blocks, format, &mut output)?;
    Ok(output.finish()?)
}
