//! The DATA of a command, as operands for a kernel.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::spec::Context;
use super::{Result, notify, one_of};
use crate::eval::{Interpreter, Value, convert};
use crate::format::records::{DataFormat, ReadOptions, Records};
use crate::format::{self, Fault, LoadOptions, MachineFormat, file};
use crate::kernel::{Kernel, Operand};
use crate::symbol::{Symbol, Tokens};
use crate::weight::{Semiring, SemiringKind, Weight};

#[derive(clap::Args)]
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

pub struct Sample<W> {
    pub operands: Vec<Operand<W>>,
    pub labels: Vec<Option<String>>,
    /// Where each operand came from, for messages.
    pub places: Vec<String>,
}

fn holds_machine(path: &Path) -> bool {
    matches!(MachineFormat::of(path), Some(MachineFormat::Model | MachineFormat::OpenFst | MachineFormat::Att))
        || file::extension(path) == "wfst"
}

impl DataOptions {
    pub fn read<W: Weight>(
        &self,
        path: &Path,
        kernel: &Kernel<W>,
        tokens: Tokens,
        context: &mut Context,
    ) -> Result<Sample<W>> {
        let in_file = |fault: Fault| fault.in_file(path);
        let sample = if path.is_dir() {
            let files = files_in(path).map_err(in_file)?;
            self.lattices(vec![None; files.len()], &files, context)?
        } else if holds_machine(path) {
            self.lattices(vec![None], &[path.into()], context)?
        } else {
            context.interpreter.files_read.push(path.into());
            let options = ReadOptions {
                format: self.format,
                column: self.column.clone(),
                label_column: self.label_column.clone(),
            };
            let mut records = Records::read(path, &options)?;
            let labels = |records: &Records| records.records.iter().map(|record| record.label.clone()).collect();
            let listed = |text: &str| path.parent().unwrap_or(Path::new("")).join(text);
            let sample = if self.format.is_none()
                && records.records.iter().all(|record| holds_machine(Path::new(&record.text)))
            {
                self.lattices(
                    labels(&records),
                    &records.records.iter().map(|record| listed(&record.text)).collect::<Vec<_>>(),
                    context,
                )?
            } else {
                let operands = match kernel.compares_trees() {
                    true => records.trees().map_err(in_file)?.into_iter().map(Operand::Tree).collect(),
                    false => records.strings(tokens).map_err(in_file)?.into_iter().map(Operand::String).collect(),
                };
                let name = file::name(path);
                Sample {
                    operands,
                    labels: labels(&records),
                    places: records.records.iter().map(|record| format!("{name}:{}", record.line)).collect(),
                }
            };
            records.notice.into_iter().for_each(|notice| notify(format!("Note: {}", in_file(notice))));
            sample
        };
        kernel.check(&sample.operands)?;
        Ok(sample)
    }

    fn lattices<W: Weight>(
        &self,
        labels: Vec<Option<String>>,
        files: &[PathBuf],
        context: &mut Context,
    ) -> Result<Sample<W>> {
        let semiring = self.lattice_semiring.map_or(W::SEMIRING, |kind| Semiring::new(kind, W::SEMIRING.is_exact()));
        let chosen = self.lattice_semiring.is_some() || context.interpreter.mode.chosen;
        let mut read = |path: &PathBuf| -> Result<Operand<W>> {
            context.interpreter.files_read.push(path.clone());
            let value = match MachineFormat::of(path) {
                None if file::extension(path) == "wfst" => {
                    let settings = crate::eval::Settings {
                        semiring: Some(semiring.kind()),
                        exact: semiring.is_exact(),
                        tokens: None,
                    };
                    let mut own = Interpreter::new(settings, std::io::stderr());
                    let value = own.run_file(path).and_then(|last| last.map_or_else(|| own.get(None), Ok));
                    value.map_err(|error| {
                        Fault::new(own.report(&error, false).trim_start_matches("Error: ").trim_end()).in_file(path)
                    })?
                }
                _ => Value::Machine(format::load(path, &LoadOptions::new(semiring, chosen, None)).map_err(
                    |mut error| {
                        error.fault.hint =
                            error.fault.hint.map(|hint| hint.replace("--semiring", "--lattice-semiring"));
                        error
                    },
                )?),
            };
            let operand = || {
                if let Value::Machine(machine) = &value {
                    Value::Machine(convert(machine, W::SEMIRING)?).operand()
                } else {
                    value.operand()
                }
            };
            Ok(operand().map_err(|error| {
                Fault { line: None, message: error.message.clone(), hint: error.hint.clone() }.in_file(path)
            })?)
        };
        Ok(Sample {
            operands: files.iter().map(&mut read).collect::<Result<_>>()?,
            labels,
            places: files.iter().map(|path| file::name(path)).collect(),
        })
    }
}

/// By name, without hidden ones.
fn files_in(folder: &Path) -> std::result::Result<Vec<PathBuf>, Fault> {
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    files.sort();
    if files.is_empty() { Err(Fault::new("there are no files in this folder")) } else { Ok(files) }
}

/// Why the kernel cannot match some of the data, if the symbols that it names show a plain reason.
pub fn mismatch<W: Weight>(kernel: &Kernel<W>, tokens: Tokens, sample: &Sample<W>) -> Option<Fault> {
    let mut named = [kernel.named_symbols(), kernel.rewritten_symbols()].into_iter();
    named.find_map(|named| mismatch_with(&named.into_iter().collect(), tokens, sample))
}

fn mismatch_with<W: Weight>(named: &BTreeSet<Symbol>, tokens: Tokens, sample: &Sample<W>) -> Option<Fault> {
    if tokens == Tokens::Chars
        && named.iter().any(|symbol| symbol.is_word())
        && sample.operands.iter().any(|operand| operand.as_string().is_some())
    {
        return Some(
            Fault::new("the kernel names words, but the data is cut into characters")
                .hint("pass --tokens words, or put `tokens words` in the script"),
        );
    }
    let has_case = |is_case: fn(char) -> bool| named.iter().any(|symbol| symbol.name().contains(is_case));
    let (flip, found, wanted): (fn(&str) -> String, _, _) =
        match (has_case(char::is_uppercase), has_case(char::is_lowercase)) {
            (true, false) => (str::to_uppercase, "lower", "upper"),
            (false, true) => (str::to_lowercase, "upper", "lower"),
            _ if named.is_empty() => return None,
            _ => (str::to_owned, "", ""),
        };
    let mut seen = rustc_hash::FxHashSet::default();
    let strings =
        sample.operands.iter().zip(&sample.places).filter_map(|(operand, place)| Some((operand.as_string()?, place)));
    for (symbol, place) in strings
        .flat_map(|(string, place)| string.iter().map(move |&symbol| (symbol, place)))
        .filter(|(symbol, _)| seen.insert(*symbol))
    {
        if !named.contains(&symbol) && named.contains(&Symbol::named(&flip(&symbol.name()))) {
            let message = format!("{place}: `{symbol}` is {found} case, but the kernel names only {wanted} case");
            return Some(
                Fault::new(message).hint("only FASTA, FASTQ and a `sequence` column are folded, to upper case"),
            );
        }
    }
    let is_cut_wrongly =
        tokens == Tokens::Words && !named.iter().any(|symbol| symbol.is_word() || seen.contains(symbol));
    is_cut_wrongly
        .then(|| Fault::new("the kernel names characters, but the data is cut into words").hint("pass --tokens chars"))
}
