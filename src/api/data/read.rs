//! Reads records from files, whole or as they arrive.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Data, Locus, Origin, Place, Spellings};
use crate::api::{Item, Result, Text};
use crate::base::{Error, context};
use crate::format::records::{
    Columns, Content, DataFormat, ReadOptions, Record, Records, holds_archive, starts_as_archive,
};
use crate::format::{LoadOptions, MachineFormat, Tables, file};
use crate::machine::Machine;
use crate::symbol::{Label, Spelling, Tokens};
use crate::weight::{Semiring, SemiringKind, with_weight};

/// What to do about the letter case of all the data of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// Every letter is folded to upper case.
    Upper,
    /// Every letter stays as it is.
    Keep,
}

/// Runs a script that starts in some semiring, and returns the lattice that it defines.
pub type ScriptRunner = fn(&Path, Semiring) -> Result<Item>;

/// How to read data files. `docs/data.md` has the formats.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// The format, in place of the one that the extension or the first line shows.
    pub format: Option<DataFormat>,
    /// The columns of a table, in place of `sequence` or `text`, and `label`.
    pub columns: Columns,
    /// What to do about letter case. By default all files are folded if any holds biological
    /// sequences.
    pub case: Option<Case>,
    /// How to take labels that may or may not be one class. By default they are refused.
    pub spellings: Option<Spellings>,
    /// The semiring of the weights in lattices that are text files. They are then converted to the
    /// kernel's.
    pub lattice_semiring: Option<SemiringKind>,
    /// An OpenFst symbol table with the words for the numbers in lattices, such as Kaldi's `words.txt`.
    pub lattice_symbols: Option<PathBuf>,
    /// A FASTA file. With it, a file is BED unless its extension or `format` names another format.
    pub genome: Option<PathBuf>,
    /// How to run a lattice that is a script. Without this, such a lattice is refused.
    pub scripts: Option<ScriptRunner>,
}

impl Data {
    /// Reads the only data file of a job, or a folder of lattices, as a kernel needs it. `-` is
    /// standard input.
    pub fn read(path: &Path, kernel: &Machine, options: &DataOptions) -> Result<Self> {
        Ok(Self::read_all(&[path], kernel, options)?.swap_remove(0))
    }

    /// Tells whether a path is a folder, a file that holds a machine, or an archive of lattices.
    pub fn holds_lattices(path: &Path) -> bool {
        path.is_dir()
            || (holds_machine(path) && file::extension(path) != "wfst")
            || holds_archive(path)
    }

    /// Tells whether some lines begin an archive of lattices.
    pub fn starts_as_lattices(text: &str) -> bool {
        starts_as_archive(text.lines())
    }

    /// Reads all the data files of a job. All are folded to upper case or none is, or else case
    /// would tell them apart.
    pub fn read_all(paths: &[&Path], kernel: &Machine, options: &DataOptions) -> Result<Vec<Self>> {
        check_one_input(paths.iter().copied())?;
        let reading =
            Reading { kernel, options, preferred_columns: Columns::default(), batch_bytes: None };
        let mut files = Vec::new();
        for path in paths {
            reading.batches(path, &mut |whole| {
                files.push(whole);
                Ok(())
            })?;
        }
        let folds = match options.case {
            Some(case) => case == Case::Upper,
            None => files.iter().any(|file| file.holds_sequences),
        };
        Ok(files.into_iter().map(|file| reading.cut(file, folds)).collect())
    }
}

/// Refuses standard input as more than one of the files of a job.
pub fn check_one_input<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    if paths.filter(|path| file::is_standard_input(path)).count() > 1 {
        return Err(Error::setting("standard input can be only one of the files"));
    }
    Ok(())
}

/// What data is read for, and how.
pub struct Reading<'a> {
    /// The kernel, which says whether the records are trees, and how their text is cut.
    pub kernel: &'a Machine,
    /// How the files are read.
    pub options: &'a DataOptions,
    /// The columns that come before the usual ones, if a table has them.
    pub preferred_columns: Columns,
    /// The size of a batch. Without one, each file is one batch.
    pub batch_bytes: Option<usize>,
}

/// Part of a file, before its text is cut into symbols.
pub struct Batch {
    /// The file or the folder.
    path: Arc<Path>,
    /// The records that are text or trees.
    pub(super) records: Vec<Record>,
    /// Where each of those is, if they are regions of a genome.
    pub(super) loci: Vec<Locus>,
    /// The records that are lattices, each with its origin.
    lattices: Vec<(Item, Origin)>,
    /// Whether it holds biological sequences, whose letter case has no meaning.
    pub holds_sequences: bool,
}

impl Batch {
    /// Starts a batch with no record.
    fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            records: Vec::new(),
            loci: Vec::new(),
            lattices: Vec::new(),
            holds_sequences: false,
        }
    }

    /// Starts a batch of biological sequences.
    pub(super) fn of_sequences(path: &Path) -> Self {
        Self { holds_sequences: true, ..Self::new(path) }
    }
}

impl Reading<'_> {
    /// Hands on the records of a file as they arrive.
    pub fn batches(&self, path: &Path, consume: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        let tables = Tables::load(self.options.lattice_symbols.as_deref(), None, None)?;
        if path.is_dir() || holds_machine(path) {
            let files = if path.is_dir() {
                files_in(path).map_err(|error| error.in_file(path))?
            } else {
                vec![path.into()]
            };
            let mut batch = Batch::new(path);
            for file in &files {
                batch.lattices.push(self.lattice(file, None, &tables)?);
            }
            return consume(batch);
        }
        match self.genome_for(path) {
            Some(genome) => self.regions(path, genome, consume),
            None => self.records(path, &tables, consume),
        }
    }

    /// Hands on the records of a data file or, if the first is the path of a lattice, the lattices
    /// that they name.
    fn records(
        &self,
        path: &Path,
        tables: &Tables,
        consume: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let trees = with_weight!(self.kernel.semiring(), |W| {
            self.kernel.kernel::<W>("reading data")?.compares_trees()
        });
        let options = ReadOptions {
            format: self.options.format,
            columns: self.options.columns.clone(),
            preferred: self.preferred_columns.clone(),
            trees,
            symbols: tables.input.clone(),
        };
        let mut file = Records::open(path, options, self.batch_bytes)?;
        let mut lists_lattices = None;
        while let Some(mut records) = file.next_batch()? {
            for Record { line, content, .. } in &mut records {
                if let Content::Lattice(lattice) = content {
                    *lattice = lattice
                        .convert(self.kernel.semiring())
                        .map_err(|error| error.at(*line).in_file(path))?;
                }
            }
            if self.kernel.tokens() == Tokens::Words && file.holds_reads() {
                let error =
                    Error::argument("these sequences are characters, but the machine reads words");
                return Err(error.with_hint("pass ⟦tokens chars⟧").in_file(path));
            }
            let starts_with_path =
                self.options.format.is_none() && lattice_path(&records[0]).is_some();
            let mut batch = Batch::new(path);
            if *lists_lattices.get_or_insert(starts_with_path) {
                for record in &records {
                    batch.lattices.push(self.listed_lattice(path, record, tables)?);
                }
            } else {
                batch.records = records;
                batch.holds_sequences = file.holds_sequences();
            }
            consume(batch)?;
        }
        for notice in file.notices() {
            context::note(notice);
        }
        Ok(())
    }

    /// Cuts the text of a batch into symbols, after folding it to upper case if `folds` says so.
    pub fn cut(&self, batch: Batch, folds: bool) -> Data {
        let DataOptions { case, spellings, .. } = *self.options;
        let mut data = Data {
            files: vec![batch.path.to_path_buf()],
            is_folded: folds,
            holds_sequences: batch.holds_sequences,
            case,
            spellings,
            ..Data::default()
        };
        let tokens = self.kernel.tokens();
        let spelling = LazyCell::new(|| {
            let named = self.kernel.named_symbols().into_iter().map(Label::from);
            Spelling::new(named.chain([Label::ANY]))
        });
        data.files.extend(self.options.genome.clone());
        data.files.extend(self.options.lattice_symbols.clone());
        let mut loci = batch.loci.into_iter();
        for Record { line, name, label, content } in batch.records {
            data.origins.push(Origin {
                place: Place::Line(batch.path.clone(), line),
                name,
                stated_label: label,
                locus: loci.next().map(Box::new),
            });
            data.items.push(match content {
                Content::Tree(tree) => tree.into(),
                Content::Lattice(lattice) => lattice.into(),
                Content::Text(mut text) if text.is_ascii() => {
                    if folds {
                        text.make_ascii_uppercase();
                    }
                    Text::cut(&text, tokens).into()
                }
                Content::Text(text) => {
                    let text = if folds { text.to_uppercase() } else { text };
                    Text {
                        is_uncut: false,
                        symbols: spelling.cut(&text, tokens).into(),
                        spaced: tokens == Tokens::Words,
                    }
                    .into()
                }
            });
        }
        for (item, origin) in batch.lattices {
            if let Place::File(file) = &origin.place {
                data.files.push(file.to_path_buf());
            }
            data.items.push(item);
            data.origins.push(origin);
        }
        data
    }

    /// Reads the lattice that a record of a list names.
    fn listed_lattice(
        &self,
        list: &Path,
        record: &Record,
        tables: &Tables,
    ) -> Result<(Item, Origin)> {
        let Some(path) = lattice_path(record) else {
            let error =
                Error::format("the first record is the path of a lattice, but this one is not")
                    .with_hint("to read them all as text, name the file's format with ⟦format⟧");
            return Err(error.at(record.line).in_file(list));
        };
        self.lattice(
            &list.parent().unwrap_or(Path::new("")).join(path),
            record.label.clone(),
            tables,
        )
    }

    /// Reads one lattice, in the kernel's semiring.
    fn lattice(
        &self,
        path: &Path,
        stated_label: Option<String>,
        tables: &Tables,
    ) -> Result<(Item, Origin)> {
        let target = self.kernel.semiring();
        let semiring = Semiring::new(
            self.options.lattice_semiring.unwrap_or(target.kind()),
            target.is_exact(),
        );
        let read = || {
            let item = if file::extension(path) == "wfst" {
                let run = self
                    .options
                    .scripts
                    .ok_or_else(|| Error::setting("a script needs ⟦scripts⟧ to run it"))?;
                run(path, semiring)?
            } else {
                let mut options = match self.options.lattice_semiring {
                    Some(_) => LoadOptions::new(semiring),
                    None => LoadOptions::assuming(semiring),
                };
                options.tables = tables.clone();
                Machine::load(path, &options.with_semiring_setting("lattice-semiring"))?.into()
            };
            let item = match item {
                Item::Lattice(lattice) => Item::Lattice(lattice.convert(target)?),
                other => other,
            };
            // A machine that is no acceptor is refused here, where its file is known.
            with_weight!(target, |W| item.operand::<W>().map(drop))?;
            Ok(item)
        };
        let item = read().map_err(|error: Error| error.in_file(path))?;
        Ok((
            item,
            Origin { place: Place::File(path.into()), name: None, stated_label, locus: None },
        ))
    }
}

/// Tells whether a file's extension is one that a lattice may have.
fn holds_machine(path: &Path) -> bool {
    matches!(
        MachineFormat::of(path),
        Some(MachineFormat::Model | MachineFormat::OpenFst | MachineFormat::Att)
    ) || file::extension(path) == "wfst"
}

/// Returns the path of a lattice, if a record is one.
fn lattice_path(record: &Record) -> Option<&Path> {
    match &record.content {
        Content::Text(text) if holds_machine(Path::new(text)) => Some(Path::new(text)),
        _ => None,
    }
}

/// Lists the files of a folder by name, without hidden ones.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    if files.is_empty() {
        Err(Error::format("there are no files in this folder"))
    } else {
        Ok(files)
    }
}
