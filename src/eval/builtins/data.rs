//! Lists from data files.

use std::path::Path;

use super::Builtin;
use crate::api::{Case, Data, DataOptions, Item, ScriptRunner, Spellings, Text};
use crate::base::{context, limits};
use crate::eval::call::Call;
use crate::eval::{Interpreter, List, Result, Value};
use crate::format::records::{Columns, DataFormat, Separator, grid};
use crate::format::{self, file};
use crate::machine::Machine;
use crate::symbol::Tokens;
use crate::weight::{Semiring, SemiringKind};

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "lines(path)",
        help: "The list of a file's lines, blank ones included, each cut as `tokens` says. As for \
               all files, the path is relative to the script, gzip is undone, and \"-\" is \
               standard input.",
        example: r#"print lines("examples/data/sentences.txt")[0] #=> I saw the man"#,
        run: lines,
    },
    Builtin {
        signature: "table(path, separator?, skip?)",
        help: "The rows of a CSV or TSV file, header included, each a list of strings that are cut \
               as `tokens` says. Blank rows and titles above the header are left out. Where the \
               file does not show them, `separator` is a tab, a comma, a semicolon or a bar, and \
               `skip` is the number of lines above the first row.",
        example: r#"print table("examples/normalizer/months.csv")[0..1] #=> [["number", "short", "name"], ["1", "Jan", "January"]]"#,
        run: table,
    },
    Builtin {
        signature: "sequences(path, format?, column?, case?, trees?, lattice_semiring?, genome?, lattice_symbols?)",
        help: "The records of any data file that `wfst gram` reads: strings, trees or lattices. \
               The other arguments are that command's flags. The records are trees if all can be \
               read as such, unless `trees` says.",
        example: r#"print len(sequences("examples/data/motif.test.fasta")) #=> 4"#,
        run: sequences,
    },
    Builtin {
        signature: "labels(path, format?, column?, label_column?, label_spellings?)",
        help: "The label of each record of a data file, as a string.",
        example: r#"print unique(labels("examples/data/motif.test.fasta")) #=> ["1", "-1"]"#,
        run: labels,
    },
    Builtin {
        signature: "scores(path)",
        help: "The entries `[a, b, score]` of a substitution matrix in the layout of NCBI's \
               BLOSUM and PAM files.",
        example: r#"print scores("examples/data/transitions.mat")[2] #=> ["A", "G", 1]"#,
        run: scores,
    },
];

/// The values of the argument `label_spellings`.
pub const SPELLINGS: [(&str, Spellings); 2] =
    [("same", Spellings::Same), ("distinct", Spellings::Distinct)];

fn lines(call: &mut Call) -> Result<Value> {
    let lines = file::Lines::read(&call.path(0)?)?;
    limits::within(lines.len(), &limits::LIST_LENGTH, "lines in a list")?;
    let mode = call.mode;
    Ok(Value::List(List::on_demand(lines.len(), move |at| mode.cut(lines.line(at)).into())))
}

fn table(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let separators = [
        ("\t", Separator::Tab),
        (",", Separator::Comma),
        (";", Separator::Semicolon),
        ("|", Separator::Bar),
    ];
    let is_tsv = matches!(&*file::extension(&path), "tsv" | "tab");
    let layout = grid::Layout {
        separator: call.choice("separator", &separators)?.or(is_tsv.then_some(Separator::Tab)),
        skip: call.named("skip", Call::count)?,
    };
    let grid = file::parse(&path, |text| grid::read(text, layout))?;
    if let Some(notice) = grid.notice() {
        context::note(notice.in_file(&path));
    }
    limits::within(grid.height(), &limits::LIST_LENGTH, "rows in a list")?;
    let mode = call.mode;
    let length = grid.height();
    let row = move |at| Value::list(grid.row(at).map(|field| mode.cut(field)));
    Ok(Value::List(List::on_demand(length, row)))
}

/// Reads the arguments that `sequences` and `labels` share.
fn data_options(call: &Call) -> Result<DataOptions> {
    let formats = [
        ("fasta", DataFormat::Fasta),
        ("fastq", DataFormat::Fastq),
        ("table", DataFormat::Table),
        ("lines", DataFormat::Lines),
        ("kaldi", DataFormat::Kaldi),
        ("bed", DataFormat::Bed),
    ];
    let run: ScriptRunner = |path, semiring| Interpreter::lattice(path, semiring, std::io::sink());
    Ok(DataOptions {
        format: call.choice("format", &formats)?,
        columns: Columns { records: call.named("column", Call::text)?, labels: None },
        lattice_semiring: call.mode.chosen.then_some(call.mode.semiring.kind()),
        scripts: call.files.runs_lattices.then_some(run),
        ..DataOptions::default()
    })
}

/// Reads records as text or lattices, which is what a kernel that takes any string would get.
fn read_text(call: &Call, path: &Path, options: &DataOptions) -> Result<Data> {
    Ok(Data::read(path, &call.mode.mark(Machine::any(call.mode.semiring)), options)?)
}

/// Reads records as a tree kernel would get them.
fn read_trees(path: &Path, options: &DataOptions) -> Result<Data> {
    Ok(Data::read(path, &Machine::subset_tree(&1.0.into(), Semiring::default())?, options)?)
}

fn sequences(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let mut options = data_options(call)?;
    options.genome = call.named_path("genome")?;
    options.lattice_symbols = call.named_path("lattice_symbols")?;
    options.case = call.choice("case", &[("upper", Case::Upper), ("keep", Case::Keep)])?;
    let semirings = SemiringKind::ALL.map(|kind| (kind.name(), kind));
    options.lattice_semiring =
        call.choice("lattice_semiring", &semirings)?.or(options.lattice_semiring);
    let data = match call.named("trees", Call::condition)? {
        Some(true) => read_trees(&path, &options)?,
        Some(false) => read_text(call, &path, &options)?,
        // Text fails to be a tree at its first record, and before anything is said about the file.
        None if path.is_file() => match read_trees(&path, &options) {
            Ok(trees) if matches!(trees.items(), [Item::Tree(_), ..]) => trees,
            _ => read_text(call, &path, &options)?,
        },
        None => read_text(call, &path, &options)?,
    };
    call.files.read.extend_from_slice(data.files());
    let is_cut = call.mode.tokens == Some(Tokens::Words);
    let value = |item: &Item| match item {
        Item::Text(text) => Text { is_uncut: !is_cut, ..text.clone() }.into(),
        other => Value::from(other.clone()),
    };
    Ok(Value::list(data.items().iter().map(value)))
}

fn labels(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let mut options = data_options(call)?;
    options.columns.labels = call.named("label_column", Call::text)?;
    options.spellings = call.choice("label_spellings", &SPELLINGS)?;
    let data = Data::read(&path, &Machine::any(call.mode.semiring), &options)?;
    Ok(Value::list(data.classes()?.iter().map(|label| Text::plain(label))))
}

/// Reads a substitution matrix as a list of entries.
fn scores(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let mut entries = Vec::new();
    for (row, column, score) in
        file::parse(&path, |text| format::scores::read(text, call.mode.semiring.is_exact()))?
    {
        entries.push(Value::list([Value::string([row]), Value::string([column]), score.into()]));
    }
    Ok(Value::list(entries))
}
