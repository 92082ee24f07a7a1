//! `wfst extract`, `wfst tune` and `wfst score`, which make a translator and judge it.

use std::path::{Path, PathBuf};

use wfst::{
    Corpus, ExtractOptions, Goal, MachineFormat, Metric, Rules, ScoreOptions, Side, TuneOptions,
    WordAlignments, counted,
};

use crate::cli::Result;
use crate::cli::arguments::{Sides, named_choice};
use crate::cli::decode::Search;
use crate::cli::session::{Session, encoded};
use crate::cli::spec::Spec;
use crate::cli::terminal::{notify, print_aside};

#[derive(clap::Args)]
pub struct Extract {
    /// The sentences or trees to translate from
    source: PathBuf,
    /// Their translations, in the same order
    target: PathBuf,
    /// The file to write: Hiero rules as .scfg or .scfg.gz, or the whole translator as .wfm
    #[arg(short, long, value_name = "RULES", required_unless_present = "save_alignments")]
    output: Option<PathBuf>,
    /// Take the links between words from this file, which has a line such as '0-0 1-2' for each pair
    #[arg(long, value_name = "FILE")]
    alignments: Option<PathBuf>,
    /// Write the links that were found to this file
    #[arg(long, value_name = "FILE", conflicts_with = "alignments")]
    save_alignments: Option<PathBuf>,
    /// Keep a rule with gaps only if it occurs at least N times
    #[arg(long, value_name = "N", default_value_t = ExtractOptions::default().min_count)]
    min_count: usize,
    /// Keep only the N most frequent rules for each source
    #[arg(long, value_name = "N", default_value_t = ExtractOptions::default().translations)]
    translations: usize,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Tune {
    #[command(flatten)]
    spec: Spec,
    /// The sentences or trees to translate
    source: PathBuf,
    /// Their right translations, in one file or several
    #[arg(required = true)]
    references: Vec<PathBuf>,
    /// The model to write, as .wfm
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// How many times at most to change the λs
    #[arg(long, value_name = "N", default_value_t = TuneOptions::default().iterations)]
    iterations: usize,
    /// How many translations of each sentence to add to its list each time
    #[arg(short, value_name = "N", default_value_t = TuneOptions::default().count)]
    k: usize,
    /// The seed of the random search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Score {
    /// The translations or parses, or - for standard input
    results: PathBuf,
    /// The right results, in the same order. For several references, give a file for each
    #[arg(required = true)]
    references: Vec<PathBuf>,
    /// Print only this figure
    #[arg(long, value_name = "NAME", value_parser = named_choice(Metric::NAMES))]
    by: Option<Metric>,
    /// Count only the sentences whose reference has at most N words
    #[arg(long, value_name = "N")]
    longest: Option<usize>,
    /// Read the files as sentences, even if they look like trees
    #[arg(long)]
    strings: bool,
}

/// How a parallel text is read.
#[derive(clap::Args)]
struct Reading {
    /// Read the texts, or one side of them, as sentences, even if they look like trees
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    strings: Option<Sides>,
}

/// Reads a first text, which is the input, and then the others. Some sides are known to be sentences.
fn read(
    first: &Path,
    others: &[PathBuf],
    strings: Option<Sides>,
    session: &mut Session,
) -> Result<Vec<Corpus>> {
    let outputs = others.iter().map(|path| (path.as_path(), Side::Output));
    let mut texts = Vec::new();
    for (path, side) in [(first, Side::Input)].into_iter().chain(outputs) {
        session.inputs.push(path.into());
        texts.push(if strings.is_some_and(|sides| sides.include(side)) {
            Corpus::read_sentences(path, session.common.tokens)?
        } else {
            Corpus::read(path, session.common.tokens)?
        });
    }
    Ok(texts)
}

/// Aligns a parallel text, and writes its rules.
pub fn extract(arguments: &Extract, session: &mut Session) -> Result<()> {
    let others = std::slice::from_ref(&arguments.target);
    let texts = read(&arguments.source, others, arguments.reading.strings, session)?;
    let sources = &texts[0];
    let targets = &texts[1];
    session.inputs.extend(arguments.alignments.clone());
    if let Some(path) = &arguments.output {
        Rules::check_output(path, sources, targets)?;
        session.check_output(path)?;
        session.inputs.push(path.clone());
    }
    let mut alignments = arguments.alignments.as_deref().map(WordAlignments::read).transpose()?;
    if let Some(path) = &arguments.save_alignments {
        let mut output = session.output(Some(path))?;
        let learnt = alignments.insert(WordAlignments::learn(sources, targets)?);
        output.write(learnt.to_string().as_bytes())?;
        output.finish()?;
    }
    let Some(path) = &arguments.output else { return Ok(()) };
    let options =
        ExtractOptions { min_count: arguments.min_count, translations: arguments.translations };
    let rules = Rules::extract(sources, targets, alignments.as_ref(), options)?;
    rules.save(path, session.interpreter.chosen_semiring().unwrap_or_default())?;
    notify(counted(rules.count(), "rule"));
    // Freeing millions of rules one by one would only delay the exit.
    std::mem::forget(rules);
    Ok(())
}

/// Fits the λs, and saves the machine.
pub fn tune(arguments: &Tune, session: &mut Session) -> Result<()> {
    MachineFormat::require_model(&arguments.output)?;
    let machine = session.machine(&arguments.spec)?;
    let texts = read(&arguments.source, &arguments.references, arguments.reading.strings, session)?;
    let mut output = session.output(Some(&arguments.output))?;
    let options = TuneOptions {
        iterations: arguments.iterations,
        count: arguments.k,
        seed: arguments.seed,
        decoding: arguments.search.options(Goal::Translate, session)?,
    };
    let tuned = machine.tune(&texts[0], &texts[1..], &options, |iteration, bleu| {
        print_aside(format!("iteration {iteration}\tbleu {bleu:.2}"))
    })?;
    output.write(&encoded(&tuned, &arguments.output)?)?;
    output.finish()?;
    for (name, lambda) in tuned.lambdas()? {
        print_aside(format!("{name}\t{lambda}"))?;
    }
    Ok(())
}

/// Prints each figure for some results.
pub fn score(arguments: &Score, session: &mut Session) -> Result<()> {
    let strings = arguments.strings.then_some(Sides::Both);
    let texts = read(&arguments.results, &arguments.references, strings, session)?;
    let mut report = String::new();
    let options = ScoreOptions { by: arguments.by, longest: arguments.longest };
    for (metric, value) in wfst::score(&texts[0], &texts[1..], options)? {
        let digits = match metric {
            Metric::Sentences | Metric::Skipped => 0,
            Metric::LengthRatio => 3,
            _ => 2,
        };
        report += &format!("{}\t{value:.digits$}\n", metric.name());
    }
    Ok(session.output(None)?.write(report.as_bytes())?)
}
