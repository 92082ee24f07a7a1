//! The DATA of a command, as operands for a kernel.

use std::cell::LazyCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::classes::Spellings;
use super::spec::Context;
use super::{Result, notify, one_of};
use crate::base::counted;
use crate::eval::{Interpreter, Settings, Value, convert};
use crate::format::records::{Columns, Content, DataFormat, ReadOptions, Record, Records};
use crate::format::{self, Fault, LoadOptions, MachineFormat, file};
use crate::kernel::{Kernel, Operand};
use crate::symbol::{Label, Spelling, Tokens};
use crate::syntax::Diagnostic;
use crate::weight::{Semiring, SemiringKind, Weight};

/// What to do about the letter case of all the data of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// Every letter is folded to upper case.
    Upper,
    /// Every letter stays as it is.
    Keep,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading data")]
pub struct DataOptions {
    /// The format, in place of the one that the extension or the first line shows
    #[arg(long, value_parser = one_of([DataFormat::Fasta, DataFormat::Fastq, DataFormat::Table, DataFormat::Lines], |format| format!("{format:?}").to_lowercase()))]
    format: Option<DataFormat>,
    /// The column of a table that holds the data [default: sequence or text]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The column of a table that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// Whether labels such as 1.1 and 1.10, or Co and CO, are one class [default: they are refused]
    #[arg(long, value_name = "READING", value_parser = one_of([Spellings::Same, Spellings::Distinct], |own| format!("{own:?}").to_lowercase()))]
    pub label_spellings: Option<Spellings>,
    /// Fold all data to upper case, or none [default: upper, if any file is FASTA, FASTQ or a `sequence` column]
    #[arg(long, value_parser = one_of([Case::Upper, Case::Keep], |case| format!("{case:?}").to_lowercase()))]
    pub case: Option<Case>,
    /// The semiring of the weights in lattice files, which are then converted to the kernel's
    #[arg(long, value_name = "NAME", value_parser = one_of(SemiringKind::ALL, |kind| kind.name().into()))]
    lattice_semiring: Option<SemiringKind>,
}

/// What is known of an operand besides itself.
#[derive(Clone)]
pub struct Origin {
    /// The name of its file.
    pub file: Arc<str>,
    /// Its line in that file, unless it is the whole file.
    pub line: Option<usize>,
    /// The first word of its header.
    pub name: Option<String>,
    /// Its label, from a column or from `label=` in its header.
    pub stated_label: Option<String>,
}

/// An origin prints as its file and line.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl Origin {
    /// Makes an error that has this place.
    pub fn fault(&self, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("{self}: {message}"))
    }
}

/// Records, as the operands of a kernel.
pub struct Sample<W> {
    pub operands: Vec<Operand<W>>,
    /// Where each operand comes from.
    pub origins: Vec<Origin>,
    /// Whether the text was folded to upper case.
    pub is_folded: bool,
}

impl<W> Sample<W> {
    pub fn empty(is_folded: bool) -> Self {
        Self { operands: Vec::new(), origins: Vec::new(), is_folded }
    }

    pub fn append(&mut self, mut other: Self) {
        self.operands.append(&mut other.operands);
        self.origins.append(&mut other.origins);
    }

    /// Each record's label: a stated one if any record of the file has that, and else the first word of its header.
    pub fn labels(&self) -> Vec<Option<&str>> {
        let are_stated = self.origins.iter().any(|origin| origin.stated_label.is_some());
        self.origins
            .iter()
            .map(|origin| if are_stated { &origin.stated_label } else { &origin.name }.as_deref())
            .collect()
    }
}

/// What data is read for.
pub struct Reading<'a, W> {
    pub kernel: &'a Kernel<W>,
    pub tokens: Tokens,
    /// Columns that come before the usual ones.
    pub preferred_columns: Columns,
    /// The size of a batch. Without one, each file is one batch.
    pub batch_bytes: Option<usize>,
}

/// Part of a file, before its text is cut into symbols.
pub struct Batch<W> {
    items: Items<W>,
    /// Whether it holds biological sequences, whose letter case has no meaning.
    pub holds_sequences: bool,
}

enum Items<W> {
    /// Text or trees, and the name of their file.
    Records(Vec<Record>, Arc<str>),
    Lattices(Sample<W>),
}

impl<W: Weight> Batch<W> {
    /// Cuts the text into symbols, after folding it to upper case if `folds` says so.
    pub fn into_sample(self, reading: &Reading<W>, folds: bool) -> Result<Sample<W>> {
        let spelling = LazyCell::new(|| {
            let named = reading.kernel.named_symbols().into_iter().map(Label::from);
            Spelling::new(named.chain([Label::ANY]))
        });
        let mut sample = Sample::empty(folds);
        match self.items {
            Items::Lattices(lattices) => sample.append(lattices),
            Items::Records(records, file) => {
                for Record { line, name, label, content } in records {
                    sample.origins.push(Origin { file: file.clone(), line: Some(line), name, stated_label: label });
                    sample.operands.push(match content {
                        Content::Tree(tree) => Operand::Tree(tree),
                        Content::Text(mut text) if text.is_ascii() => {
                            if folds {
                                text.make_ascii_uppercase();
                            }
                            Operand::String(reading.tokens.cut_as_written(&text))
                        }
                        Content::Text(text) => Operand::String(
                            spelling.cut(&if folds { text.to_uppercase() } else { text }, reading.tokens),
                        ),
                    });
                }
            }
        }
        reading.kernel.check(&sample.operands)?;
        Ok(sample)
    }
}

fn holds_machine(path: &Path) -> bool {
    matches!(MachineFormat::of(path), Some(MachineFormat::Model | MachineFormat::OpenFst | MachineFormat::Att))
        || file::extension(path) == "wfst"
}

/// The path of a lattice, if a record is one.
fn lattice_path(record: &Record) -> Option<&Path> {
    match &record.content {
        Content::Text(text) => Some(Path::new(text)).filter(|path| holds_machine(path)),
        Content::Tree(_) => None,
    }
}

impl DataOptions {
    /// The columns that were named.
    pub fn columns(&self) -> Columns {
        Columns { records: self.column.clone(), labels: self.label_column.clone() }
    }

    /// Reads the only data file of a job.
    pub fn read<W: Weight>(
        &self,
        path: &Path,
        kernel: &Kernel<W>,
        tokens: Tokens,
        context: &mut Context,
    ) -> Result<Sample<W>> {
        Ok(self.read_all(&[path], kernel, tokens, context)?.remove(0))
    }

    /// Reads all the data files of a job. All are folded to upper case or none is, or else case would tell them apart.
    pub fn read_all<W: Weight>(
        &self,
        paths: &[&Path],
        kernel: &Kernel<W>,
        tokens: Tokens,
        context: &mut Context,
    ) -> Result<Vec<Sample<W>>> {
        let reading = Reading { kernel, tokens, preferred_columns: Columns::default(), batch_bytes: None };
        let mut files = Vec::new();
        for path in paths {
            self.batches(path, &reading, context, &mut |whole| {
                files.push(whole);
                Ok(())
            })?;
        }
        let folds = match self.case {
            Some(case) => case == Case::Upper,
            None => files.iter().any(|file| file.holds_sequences),
        };
        files.into_iter().map(|file| file.into_sample(&reading, folds)).collect()
    }

    /// Hands on the records of a file as they arrive.
    pub fn batches<W: Weight>(
        &self,
        path: &Path,
        reading: &Reading<W>,
        context: &mut Context,
        consume: &mut dyn FnMut(Batch<W>) -> Result<()>,
    ) -> Result<()> {
        let of_lattices = |sample| Batch { items: Items::Lattices(sample), holds_sequences: false };
        if path.is_dir() || holds_machine(path) {
            let files =
                if path.is_dir() { files_in(path).map_err(|fault| fault.in_file(path))? } else { vec![path.into()] };
            return consume(of_lattices(self.lattices(files.into_iter().map(|file| (file, None)).collect(), context)?));
        }
        context.interpreter.files_read.push(path.into());
        let options = ReadOptions {
            format: self.format,
            columns: self.columns(),
            preferred: reading.preferred_columns.clone(),
            trees: reading.kernel.compares_trees(),
        };
        let mut records = Records::open(path, options, reading.batch_bytes)?;
        let name: Arc<str> = file::name(path).into();
        let mut lists_lattices = None;
        while let Some(batch) = records.next_batch()? {
            if reading.tokens == Tokens::Words && records.holds_reads() {
                let fault = Fault::new("these sequences are characters, but the machine reads words");
                return Err(fault.hint("pass --tokens chars").in_file(path).into());
            }
            if *lists_lattices.get_or_insert(self.format.is_none() && lattice_path(&batch[0]).is_some()) {
                consume(of_lattices(self.lattices(listed_files(path, &batch)?, context)?))?;
            } else {
                consume(Batch {
                    items: Items::Records(batch, name.clone()),
                    holds_sequences: records.holds_sequences(),
                })?;
            }
        }
        for notice in records.notices() {
            notify(format!("Note: {notice}"));
        }
        Ok(())
    }

    /// Each file comes with its label.
    fn lattices<W: Weight>(&self, files: Vec<(PathBuf, Option<String>)>, context: &mut Context) -> Result<Sample<W>> {
        let semiring = self.lattice_semiring.map_or(W::SEMIRING, |kind| Semiring::new(kind, W::SEMIRING.is_exact()));
        let chosen = self.lattice_semiring.is_some() || context.interpreter.mode.chosen;
        let mut sample = Sample::empty(false);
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
            sample.origins.push(Origin { file: file::name(&path).into(), line: None, name: None, stated_label });
            context.interpreter.files_read.push(path);
        }
        Ok(sample)
    }
}

/// The files that the records of a list name, each with its label.
fn listed_files(list: &Path, records: &[Record]) -> Result<Vec<(PathBuf, Option<String>)>> {
    let mut files = Vec::new();
    for record in records {
        let Some(path) = lattice_path(record) else {
            let fault = Fault::new("the first record is the path of a lattice, but this one is not")
                .hint("to read them all as text, name the file's format with --format");
            return Err(fault.at(record.line).in_file(list).into());
        };
        files.push((list.parent().unwrap_or(Path::new("")).join(path), record.label.clone()));
    }
    Ok(files)
}

/// By name, without hidden ones.
fn files_in(folder: &Path) -> std::result::Result<Vec<PathBuf>, Fault> {
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    files.sort();
    if files.is_empty() { Err(Fault::new("there are no files in this folder")) } else { Ok(files) }
}

/// Says how many records have a K(x, x) of zero, what follows from that, and where the first is.
pub fn note_null_records(count: usize, consequence: &str, first: Option<&Origin>) {
    if let Some(first) = first {
        notify(format!("Note: K(x, x) is 0 for {}, {consequence}; the first is {first}", counted(count, "record")));
    }
}
