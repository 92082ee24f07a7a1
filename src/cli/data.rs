//! The flags for reading data and labels.

use std::path::{Path, PathBuf};

use wfst::{
    Case, Columns, Data, DataFormat, DataOptions, Interpreter, Item, LabelOptions, LabelSource,
    Labelled, Machine, Semiring, SemiringKind, Source, Spellings, listed,
};

use crate::cli::Result;
use crate::cli::arguments::{one_of, semiring_kinds};
use crate::cli::session::Session;
use crate::cli::terminal::notify;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading data")]
pub struct Reading {
    /// The format of the data [default: the one that the extension or the first line shows]
    #[arg(long, value_parser = one_of(DataFormat::ALL))]
    format: Option<DataFormat>,
    /// The column of a table that holds the data [default: sequence or text]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The column of a table that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// Whether labels such as 1.1 and 1.10, or Co and CO, are one class [default: they are refused]
    #[arg(long, value_name = "READING", value_parser = one_of([Spellings::Same, Spellings::Distinct]))]
    label_spellings: Option<Spellings>,
    /// Fold all data to upper case, or none [default: upper, if any file is FASTA, FASTQ or a
    /// `sequence` column]
    #[arg(long, value_parser = one_of([Case::Upper, Case::Keep]))]
    case: Option<Case>,
    /// Read DATA as BED or VCF, which names places in this FASTA file
    #[arg(long, value_name = "FASTA")]
    genome: Option<PathBuf>,
    #[command(flatten)]
    lattices: Lattices,
}

#[derive(clap::Args)]
pub struct Lattices {
    /// The semiring of the weights in lattice files, which are then converted to the machine's
    #[arg(long, value_name = "NAME", value_parser = semiring_kinds())]
    lattice_semiring: Option<SemiringKind>,
    /// The words for the numbers in lattices, such as Kaldi's words.txt
    #[arg(long, value_name = "FILE")]
    lattice_symbols: Option<PathBuf>,
}

impl Lattices {
    /// Tells whether a table of words was given.
    pub fn has_symbols(&self) -> bool {
        self.lattice_symbols.is_some()
    }

    /// Returns the library's options. Lattices are in the semiring that the script has chosen,
    /// unless a flag says.
    pub fn options(&self, session: &Session) -> DataOptions {
        DataOptions {
            lattice_semiring: self
                .lattice_semiring
                .or(session.interpreter.chosen_semiring().map(Semiring::kind)),
            lattice_symbols: self.lattice_symbols.clone(),
            scripts: Some(run_lattice),
            ..DataOptions::default()
        }
    }
}

impl Reading {
    /// Returns the library's options.
    pub fn options(&self, session: &Session) -> DataOptions {
        DataOptions {
            format: self.format,
            columns: Columns { records: self.column.clone(), labels: self.label_column.clone() },
            case: self.case,
            genome: self.genome.clone(),
            spellings: self.label_spellings,
            ..self.lattices.options(session)
        }
    }

    /// Reads all the data files of a command.
    pub fn read(
        &self,
        paths: &[&Path],
        kernel: &Machine,
        session: &mut Session,
    ) -> Result<Vec<Data>> {
        let files = Data::read_all(paths, kernel, &self.options(session))?;
        session.inputs.extend(files.iter().flat_map(Data::files).cloned());
        Ok(files)
    }
}

/// Runs a script that defines a lattice, in an interpreter of its own.
fn run_lattice(path: &Path, semiring: Semiring) -> wfst::Result<Item> {
    Interpreter::lattice(path, semiring, std::io::stderr())
}

/// Takes each argument as a file, or as `LABEL=FILE` if there is no file of that name.
pub fn sources(arguments: &[PathBuf]) -> Vec<Source> {
    let source = |argument: &PathBuf| match argument.to_str().and_then(|text| text.split_once('='))
    {
        Some((label, path)) if !argument.exists() && !label.is_empty() => {
            Source { path: path.into(), class: Some(label.into()) }
        }
        _ => argument.into(),
    };
    arguments.iter().map(source).collect()
}

#[derive(clap::Args)]
pub struct Labels {
    /// Labelled records; or one file for each class, as FILE or as LABEL=FILE; - is standard input
    #[arg(default_value = "-")]
    data: Vec<PathBuf>,
    /// The labels are numbers to predict, not classes
    #[arg(long)]
    regression: bool,
    /// With several files, whether they or their records name the classes [default: the records, if
    /// they have a column or label=]
    #[arg(long, value_name = "FROM", value_parser = one_of([LabelSource::Files, LabelSource::Records]))]
    labels: Option<LabelSource>,
    /// The class that a positive decision value stands for [default: that of the first of two
    /// files, or else the last in sorted order]
    #[arg(long, value_name = "LABEL", conflicts_with = "regression", allow_hyphen_values = true)]
    positive: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Labels {
    /// Reads the examples, and says which classes they have.
    pub fn read(&self, kernel: &Machine, session: &mut Session) -> Result<Labelled> {
        let options = LabelOptions {
            regression: self.regression,
            source: self.labels,
            positive: self.positive.clone(),
        };
        let examples =
            Labelled::read(&sources(&self.data), kernel, &self.reading.options(session), &options)?;
        session.inputs.extend_from_slice(examples.data().files());
        let classes = examples.classes();
        let sizes: Vec<String> =
            classes.iter().map(|(name, size)| format!("{name} ({size})")).collect();
        match classes[..] {
            [] => {}
            [_, (positive, _)] => {
                notify(format!("Classes: {}; the positive one is {positive}", listed(&sizes)))
            }
            _ => notify(format!("Classes: {}", listed(&sizes))),
        }
        Ok(examples)
    }
}
