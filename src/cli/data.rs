//! The DATA of a command, as operands for a kernel.

use std::path::{Path, PathBuf};

use super::spec::Context;
use super::{Result, notify, one_of};
use crate::base::counted;
use crate::eval::{Interpreter, Settings, Value, convert};
use crate::format::records::{Content, DataFormat, ReadOptions, Record, Records};
use crate::format::{self, Fault, LoadOptions, MachineFormat, file};
use crate::kernel::{Kernel, Operand};
use crate::symbol::{Tokens, spell};
use crate::weight::{Semiring, SemiringKind, Weight};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading data")]
pub struct DataOptions {
    /// The format, in place of the one that the file shows
    #[arg(long, value_parser = one_of([DataFormat::Fasta, DataFormat::Fastq, DataFormat::Table, DataFormat::Lines], |format| format!("{format:?}").to_lowercase()))]
    format: Option<DataFormat>,
    /// The column of a table that holds the data [default: sequence or text]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The column of a table that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The semiring of the weights in lattice files, which are then converted to the kernel's
    #[arg(long, value_name = "NAME", value_parser = one_of(SemiringKind::ALL, |kind| kind.name().into()))]
    lattice_semiring: Option<SemiringKind>,
}

/// What is known of an operand besides itself.
#[derive(Clone)]
pub struct Origin {
    /// A file and a line, for messages.
    pub place: String,
    /// The first word of its header.
    pub name: Option<String>,
    /// From a column, or from `label=` in its header.
    pub stated_label: Option<String>,
}

impl Origin {
    pub fn label(&self) -> Option<&str> {
        self.stated_label.as_deref().or(self.name.as_deref())
    }
}

pub struct Sample<W> {
    pub operands: Vec<Operand<W>>,
    pub origins: Vec<Origin>,
    /// Whether its format is one that is folded to upper case.
    pub is_folded: bool,
}

impl<W> Sample<W> {
    pub fn empty() -> Self {
        Self { operands: Vec::new(), origins: Vec::new(), is_folded: true }
    }

    pub fn fold_case(&mut self, tokens: Tokens) {
        for operand in self.operands.iter_mut().filter(|_| !self.is_folded) {
            if let Operand::String(symbols) = operand {
                *symbols = tokens.cut(&spell(symbols, tokens == Tokens::Words).to_uppercase());
            }
        }
        self.is_folded = true;
    }

    pub fn append(&mut self, mut other: Self) {
        self.operands.append(&mut other.operands);
        self.origins.append(&mut other.origins);
        self.is_folded &= other.is_folded;
    }
}

/// What data is read for.
pub struct Reading<'a, W> {
    pub kernel: &'a Kernel<W>,
    pub tokens: Tokens,
    pub folds_case: bool,
    pub preferred_columns: [Option<String>; 2],
    /// The whole file at once if `None`.
    pub batch_bytes: Option<usize>,
}

fn holds_machine(path: &Path) -> bool {
    matches!(MachineFormat::of(path), Some(MachineFormat::Model | MachineFormat::OpenFst | MachineFormat::Att))
        || file::extension(path) == "wfst"
}

impl DataOptions {
    /// Those named for the records and for their labels.
    pub fn columns(&self) -> [Option<String>; 2] {
        [self.column.clone(), self.label_column.clone()]
    }

    pub fn read<W: Weight>(
        &self,
        path: &Path,
        kernel: &Kernel<W>,
        tokens: Tokens,
        context: &mut Context,
    ) -> Result<Sample<W>> {
        let mut all = Sample::empty();
        self.batches(
            path,
            &Reading { kernel, tokens, folds_case: false, preferred_columns: [None, None], batch_bytes: None },
            context,
            &mut |sample| {
                all.append(sample);
                Ok(())
            },
        )?;
        Ok(all)
    }

    pub fn batches<W: Weight>(
        &self,
        path: &Path,
        reading: &Reading<W>,
        context: &mut Context,
        consume: &mut dyn FnMut(Sample<W>) -> Result<()>,
    ) -> Result<()> {
        let mut checked = |sample: Sample<W>| {
            reading.kernel.check(&sample.operands)?;
            consume(sample)
        };
        if path.is_dir() || holds_machine(path) {
            let files =
                if path.is_dir() { files_in(path).map_err(|fault| fault.in_file(path))? } else { vec![path.into()] };
            return checked(self.lattices(files.into_iter().map(|file| (file, None)).collect(), context)?);
        }
        context.interpreter.files_read.push(path.into());
        let options = ReadOptions {
            format: self.format,
            column: self.column.clone(),
            label_column: self.label_column.clone(),
            trees: reading.kernel.compares_trees(),
            folds_case: reading.folds_case,
            preferred: reading.preferred_columns.clone(),
        };
        let (mut records, name) = (Records::open(path, options, reading.batch_bytes)?, file::name(path));
        while let Some(batch) = records.next_batch()? {
            if reading.tokens == Tokens::Words && records.has_reads() {
                return Err(Fault::new("these sequences are characters, but the machine reads words")
                    .hint("pass --tokens chars")
                    .in_file(path)
                    .into());
            }
            let listed = |record: &Record| match &record.content {
                Content::Text(text) if self.format.is_none() && holds_machine(Path::new(text)) => {
                    Some((path.parent().unwrap_or(Path::new("")).join(text), record.label.clone()))
                }
                _ => None,
            };
            let split = |Record { line, name: own, label, content }| {
                let operand = match content {
                    Content::Text(text) => Operand::String(reading.tokens.cut(&text)),
                    Content::Tree(tree) => Operand::Tree(tree),
                };
                (operand, Origin { place: format!("{name}:{line}"), name: own, stated_label: label })
            };
            checked(match batch.iter().map(listed).collect() {
                Some(files) => self.lattices(files, context)?,
                None => {
                    let (operands, origins) = batch.into_iter().map(split).unzip();
                    Sample { operands, origins, is_folded: records.folds_case() }
                }
            })?;
        }
        records.notice().into_iter().for_each(|notice| notify(format!("Note: {notice}")));
        Ok(())
    }

    /// Each file comes with its label.
    fn lattices<W: Weight>(&self, files: Vec<(PathBuf, Option<String>)>, context: &mut Context) -> Result<Sample<W>> {
        let semiring = self.lattice_semiring.map_or(W::SEMIRING, |kind| Semiring::new(kind, W::SEMIRING.is_exact()));
        let chosen = self.lattice_semiring.is_some() || context.interpreter.mode.chosen;
        let mut sample = Sample { is_folded: false, ..Sample::empty() };
        for (path, stated_label) in files {
            let value = if file::extension(&path) == "wfst" {
                let settings = Settings { semiring: Some(semiring.kind()), exact: semiring.is_exact(), tokens: None };
                let mut own = Interpreter::new(settings, std::io::stderr());
                let value = own.run_file(&path).and_then(|last| last.map_or_else(|| own.get(None), Ok));
                value.map_err(|error| {
                    Fault::new(own.report(&error, false).trim_start_matches("Error: ").trim_end()).in_file(&path)
                })?
            } else {
                Value::Machine(format::load(&path, &LoadOptions::new(semiring, chosen, None)).map_err(
                    |mut error| {
                        error.fault.hint =
                            error.fault.hint.map(|hint| hint.replace("--semiring", "--lattice-semiring"));
                        error
                    },
                )?)
            };
            let operand = match &value {
                Value::Machine(machine) => {
                    convert(machine, W::SEMIRING).and_then(|machine| Value::Machine(machine).operand())
                }
                other => other.operand(),
            };
            sample
                .operands
                .push(operand.map_err(|error| {
                    Fault { hint: error.hint.clone(), ..Fault::new(&error.message) }.in_file(&path)
                })?);
            sample.origins.push(Origin { place: file::name(&path), name: None, stated_label });
            context.interpreter.files_read.push(path);
        }
        Ok(sample)
    }
}

/// By name, without hidden ones.
fn files_in(folder: &Path) -> std::result::Result<Vec<PathBuf>, Fault> {
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    files.sort();
    if files.is_empty() { Err(Fault::new("there are no files in this folder")) } else { Ok(files) }
}

/// Says how many records have a K(x, x) of zero, what follows from that, and where the first is.
pub fn note_null_records(count: usize, consequence: &str, first: Option<&str>) {
    if let Some(first) = first {
        notify(format!("Note: K(x, x) is 0 for {}, {consequence}; the first is {first}", counted(count, "record")));
    }
}
