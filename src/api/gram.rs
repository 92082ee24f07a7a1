//! Gram matrices: into a buffer, as a stream of rows, or as a file.

use std::ops::Range;

use rayon::prelude::*;

use super::data::libsvm_labels;
use super::{Data, Item, Result};
use crate::base::context::{self, Meter};
use crate::base::{Error, limits};
use crate::draw::{self, HeatMap, PictureFormat};
use crate::format::block::Block;
use crate::format::matrix::MatrixFormat;
use crate::format::{Output, model};
use crate::kernel::gram::{self, Strategy};
use crate::kernel::{Evaluator, Kernel};
use crate::machine::Machine;
use crate::weight::{Number, Weight, with_weight};

/// The function (K + offset)^degree of a kernel's values.
#[derive(Clone, Debug)]
pub struct Polynomial {
    /// The power.
    pub degree: u32,
    /// The constant, which is the semiring's zero if not given.
    pub offset: Option<Number>,
}

impl Polynomial {
    /// Returns the kernel whose values are this function of another's.
    fn of(&self, kernel: &Machine) -> Result<Machine> {
        with_weight!(kernel.semiring(), |W| {
            let offset = self.offset.as_ref().map_or(Ok(W::zero()), W::from_number)?;
            let polynomial = kernel.kernel::<W>("a polynomial")?.polynomial(self.degree, offset)?;
            Ok(Machine::new(polynomial.into(), kernel.tokens))
        })
    }
}

/// How to compute a Gram matrix.
#[derive(Clone, Debug, Default)]
pub struct GramOptions {
    /// What is made of each value, before any normalizing.
    pub polynomial: Option<Polynomial>,
    /// Whether K(x, y) is divided by √(K(x, x) K(y, y)). Where one of those is zero, so is the
    /// entry.
    pub normalize: bool,
    /// The strategy for every term that it fits, in place of the planner's choice. It must fit some
    /// term.
    pub strategy: Option<Strategy>,
}

/// The matrix of a kernel's values on some data. Nothing is computed until a method asks for it.
///
/// ```
/// use wfst::{Data, Gram, GramOptions, Interpreter, Settings};
///
/// let kernel = Interpreter::new(Settings::default(), std::io::sink()).machine("spectrum(2)")?;
/// let data = Data::new(["abab", "babb"]);
/// let mut matrix = [0.0; 4];
/// Gram::new(&kernel, &data, None, GramOptions::default())?.fill(&mut matrix)?;
/// assert_eq!(matrix, [5.0, 3.0, 3.0, 3.0]);
/// # Ok::<(), wfst::Diagnostic>(())
/// ```
pub struct Gram<'a> {
    /// The kernel of the entries, with any polynomial.
    kernel: Machine,
    /// The kernel as it was given, which decides what items it can take.
    plain_kernel: Machine,
    rows: &'a Data,
    /// The items of the columns, unless they are those of the rows.
    columns: Option<&'a Data>,
    options: gram::Options,
}

impl<'a> Gram<'a> {
    /// Describes the matrix of some rows against some columns, or against themselves.
    ///
    /// Data from files that the kernel would silently pass over, such as lower case for DNA, is
    /// refused.
    pub fn new(
        kernel: &Machine,
        rows: &'a Data,
        columns: Option<&'a Data>,
        options: GramOptions,
    ) -> Result<Self> {
        for data in std::iter::once(rows).chain(columns) {
            data.check_for(kernel)?;
        }
        let plain_kernel = kernel.clone();
        let kernel = match &options.polynomial {
            Some(polynomial) => polynomial.of(kernel)?,
            None => kernel.clone(),
        };
        let options = gram::Options {
            normalize: options.normalize,
            strategy: options.strategy,
            ..Default::default()
        };
        Ok(Self { kernel, plain_kernel, rows, columns, options })
    }

    /// Returns the number of rows.
    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// Returns the number of columns.
    pub fn width(&self) -> usize {
        self.columns.unwrap_or(self.rows).len()
    }

    fn typed<W: Weight>(&self) -> Result<(Kernel<W>, gram::Data<W>)> {
        let kernel = self.plain_kernel.kernel::<W>("`gram`")?;
        let rows = self.rows.operands(&kernel, self.kernel.tokens())?;
        let columns = self
            .columns
            .map(|columns| columns.operands(&kernel, self.kernel.tokens()))
            .transpose()?;
        Ok((self.kernel.kernel("`gram`")?, gram::Data::new(rows, columns)))
    }

    /// Describes the strategies that would be used, and their estimated cost.
    pub fn explain(&self) -> Result<String> {
        with_weight!(self.kernel.semiring(), |W| {
            let (kernel, data) = self.typed::<W>()?;
            Ok(gram::Gram::explain(&kernel, &data, self.options)?.to_string())
        })
    }

    /// Fails unless a range is one of rows of the matrix.
    fn check_rows(&self, rows: &Range<usize>) -> Result<()> {
        let message = if rows.start > rows.end {
            format!("the rows {rows:?} run backwards")
        } else if rows.end > self.height() {
            format!("there is no row {}: the matrix has {}", rows.end, self.height())
        } else {
            return Ok(());
        };
        Err(Error::argument(message))
    }

    /// Computes some rows in strips. `encode` may run on any thread, and `consume` takes the strips
    /// in order.
    fn compute(
        &self,
        rows: Range<usize>,
        encode: &(dyn Fn(usize, &[f64], &mut String) + Sync),
        consume: &mut (dyn FnMut(&[f64], &str) -> Result<()> + Send),
    ) -> Result<()> {
        self.check_rows(&rows)?;
        if self.height() == 0 || self.width() == 0 {
            return Ok(());
        }
        let gram = with_weight!(self.kernel.semiring(), |W| {
            let (kernel, data) = self.typed::<W>()?;
            gram::Gram::new(&kernel, &data, self.options)?
        });
        let meter = Meter::start(rows.len());
        gram.stream(rows, encode, |values, text: &String| {
            meter.advance(values.len() / self.width());
            consume(values, text)
        })?;
        drop(meter);
        let mut origins = self.columns.into_iter().chain([self.rows]).flat_map(Data::origins);
        let first = gram.null_operands.first().and_then(|&at| origins.nth(at));
        Data::note_nulls(gram.null_operands.len(), "whose normalized entries are 0", first);
        Ok(())
    }

    /// Computes some rows, and hands them on in order, a few whole rows at a time. Only those few
    /// are held.
    pub fn stream(
        &self,
        rows: Range<usize>,
        mut consume: impl FnMut(&[f64]) -> Result<()> + Send,
    ) -> Result<()> {
        self.compute(rows, &|_, _, _| {}, &mut |values, _| consume(values))
    }

    /// Writes the whole matrix, row by row, into a buffer of exactly its size.
    pub fn fill(&self, mut buffer: &mut [f64]) -> Result<()> {
        let entries = self.height() * self.width();
        if buffer.len() != entries {
            return Err(Error::argument(format!(
                "the matrix has {entries} entries, but the buffer has {}",
                buffer.len()
            )));
        }
        self.stream(0..self.height(), |values| {
            let (part, rest) = std::mem::take(&mut buffer).split_at_mut(values.len());
            part.copy_from_slice(values);
            buffer = rest;
            Ok(())
        })
    }

    /// Returns the whole matrix, row by row, in the kernel's own numbers: exact, or floating with a
    /// wide exponent.
    pub fn entries(&self) -> Result<Vec<Number>> {
        let count = self.height() * self.width();
        limits::within(count, limits::LIST_LENGTH.times(5), "entries in a matrix held as a list")?;
        if self.options.normalize || self.options.strategy.is_some() {
            let mut values = vec![0.0; count];
            self.fill(&mut values)?;
            return Ok(values.into_iter().map(Number::from).collect());
        }
        with_weight!(self.kernel.semiring(), |W| {
            let (kernel, data) = self.typed::<W>()?;
            kernel.values(&data)?.iter().map(|value| Ok(value.to_number().checked()?)).collect()
        })
    }

    /// Draws the matrix of some data against itself, with the records in the order of their
    /// labels.
    pub fn heat_map(&self, format: PictureFormat) -> Result<String> {
        draw::require_canvas("a heat map", format)?;
        if self.columns.is_some() || self.rows.is_empty() {
            return Err(Error::argument("a heat map shows some data against itself"));
        }
        let mut map = HeatMap::new(&self.rows.class_names()?, None);
        let mut row = 0;
        self.stream(0..self.height(), |strip| {
            for values in strip.chunks(self.width()) {
                map.add_row(row, values);
                row += 1;
            }
            Ok(())
        })?;
        Ok(map.finish(format)?)
    }

    /// Writes the whole matrix, or only a block of its rows.
    ///
    /// A block in NumPy's format says which rows of which job it holds, for
    /// [`merge_blocks`](super::merge_blocks). In text, exact values that are not normalized are
    /// fractions.
    pub fn write(
        &self,
        block: Option<Range<usize>>,
        format: MatrixFormat,
        output: &mut Output,
    ) -> Result<()> {
        let rows = block.clone().unwrap_or(0..self.height());
        self.check_rows(&rows)?;
        if let MatrixFormat::Separated(separator) = format
            && self.kernel.semiring().is_exact()
            && !self.options.normalize
        {
            self.options.allow_pairs()?;
            return with_weight!(self.kernel.semiring(), |W| self
                .write_fractions::<W>(rows, separator, output));
        }
        let mut labels = Vec::new();
        let mut trailer = String::new();
        if format == MatrixFormat::Libsvm {
            let numbered = libsvm_labels(self.rows, self.columns)?;
            if !numbered.legend.is_empty() {
                context::note(&numbered.legend);
            }
            labels = numbered.labels;
        } else if format == MatrixFormat::Npy && block.is_some() {
            trailer = self.block(rows.clone())?.trailer();
        }
        format.begin(output, (rows.len(), self.width()), trailer.len())?;
        let encode = |first: usize, values: &[f64], text: &mut String| {
            format.encode(text, first, &labels, values, self.width())
        };
        self.compute(rows, &encode, &mut |values, text| output.write(format.bytes(values, text)))?;
        output.write(trailer.as_bytes())
    }

    fn write_fractions<W: Weight>(
        &self,
        rows: Range<usize>,
        separator: char,
        output: &mut Output,
    ) -> Result<()> {
        let (kernel, data) = self.typed::<W>()?;
        let evaluator = Evaluator::for_all(&kernel, data.operands().to_vec())?;
        let meter = Meter::start(rows.len());
        for row in data.rows().skip(rows.start).take(rows.len()) {
            let entry = |column| Ok(evaluator.value(row, column)?.to_number().to_string());
            let entries: Vec<String> =
                (0..self.width()).into_par_iter().map(entry).collect::<Result<_>>()?;
            output.write((entries.join(&separator.to_string()) + "\n").as_bytes())?;
            meter.advance(1);
        }
        Ok(())
    }

    /// Describes some rows. They keep their labels, since they may be merged into LIBSVM's format.
    fn block(&self, rows: Range<usize>) -> Result<Block> {
        let shape = (self.height(), self.width());
        let mut block = Block {
            rows: rows.clone(),
            shape,
            job: self.checksum()?,
            legend: String::new(),
            labels: Vec::new(),
        };
        match libsvm_labels(self.rows, self.columns) {
            Ok(numbered) => {
                block.legend = numbered.legend;
                block.labels = numbered.labels[rows].to_vec();
            }
            Err(error) => block.legend = error.to_string(),
        }
        Ok(block)
    }

    /// Returns a checksum of all that decides the matrix.
    fn checksum(&self) -> Result<u32> {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&model::encode(&self.kernel)?);
        checksum.update(format!("{:?}", self.options).as_bytes());
        for item in self.columns.into_iter().chain([self.rows]).flat_map(Data::items) {
            match item {
                Item::Lattice(lattice) => checksum.update(&model::encode(lattice)?),
                other => checksum.update(format!("{other}\n").as_bytes()),
            }
        }
        Ok(checksum.finalize())
    }
}
