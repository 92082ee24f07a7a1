//! The commands, and the flags that all of them have.

use std::fmt::Debug;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use wfst::{Limit, SemiringKind, Side, Tokens};

use crate::cli::{
    align, apply, compile, decode, draw, examples, gram, pds, spec, svm, train, translator,
};

/// A language for weighted transducers: kernels and SVMs, rewrite rules and analysers, language
/// models, parsing and translation.
#[derive(Parser)]
#[command(
    name = "wfst",
    version,
    after_help = "Without a command, wfst starts its REPL. `wfst examples` lists a short course, and\n\
                  `wfst COMMAND --help` shows a command's arguments."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Compute in exact rationals
    #[arg(long, global = true)]
    pub exact: bool,
    /// The semiring that a script starts in, or that a model is converted to [default: real, but
    /// viterbi for parse, translate, extract and tune]
    #[arg(long, global = true, value_name = "NAME", value_parser = semiring_kinds())]
    pub semiring: Option<SemiringKind>,
    /// Cut data into characters, into words, or by longest match against the machine's symbols,
    /// whatever the script or model says
    #[arg(long, global = true, value_name = "UNIT", value_parser = one_of(Tokens::ALL))]
    pub tokens: Option<Tokens>,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Change a limit on size, such as states=5e8, recursion=1e5 or memory=8000 (in MB)
    #[arg(long, global = true, value_name = "NAME=N", value_delimiter = ',', value_parser = limit_setting)]
    pub limit: Vec<LimitSetting>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a script
    Run {
        /// The script, or - for standard input
        file: PathBuf,
    },
    /// Run statements, and print the value of a last bare expression
    Eval {
        /// The statements, separated by new lines or semicolons
        #[arg(allow_hyphen_values = true)]
        code: String,
    },
    /// Report all errors of syntax and names in scripts, without running them
    Check {
        /// The scripts, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Compute a Gram matrix: a kernel's value for each pair of records
    #[command(
        after_help = "Example: wfst gram 'spectrum(3)' reads.fasta --normalize -o matrix.npy"
    )]
    Gram(gram::Arguments),
    /// Join blocks of rows from `gram` into the whole matrix
    Merge(gram::Merge),
    /// Train a support vector machine with any kernel, and predict with it
    #[command(subcommand)]
    Svm(svm::Command),
    /// Learn weights for a list of kernels from labelled data, by centred alignment
    #[command(
        after_help = "Example: wfst align 'spectrum(k)' train.fasta --param k=2..5 -o kernel.wfm"
    )]
    Align(align::Arguments),
    /// Prove or refute that a kernel is positive definite symmetric; the status is 1 if refuted
    #[command(after_help = "Example: wfst pds 'spectrum(2) + gappy(2, 0.5)'")]
    Pds(pds::Arguments),
    /// Print a string machine's best output, or all its outputs, for each line or lattice
    #[command(after_help = r#"Example: wfst apply 'rewrite { "n" -> "m" when _ "p" }' words.txt"#)]
    Apply(apply::Rewriting),
    /// Print the best tree for each sentence
    #[command(
        after_help = r#"Example: wfst parse 'treebank("train.ptb")' sentences.txt --unknown '<unk>'"#
    )]
    Parse(decode::Decoding),
    /// Print the best translation of each sentence
    #[command(after_help = "Example: wfst translate tuned.wfm test.en --beam 200")]
    Translate(decode::Decoding),
    /// Fit a machine's weights to examples by expectation maximisation
    #[command(after_help = "Example: wfst train model.wfst pairs.tsv --conditional -o fitted.wfm")]
    Train(train::Arguments),
    /// Align a parallel text, and write its translation rules
    #[command(after_help = "Example: wfst extract train.en train.de -o rules.scfg.gz")]
    Extract(translator::Extract),
    /// Fit the weights of a translator's features, its λs, for BLEU
    #[command(after_help = "Example: wfst tune model.wfst dev.en dev.de -o tuned.wfm")]
    Tune(translator::Tune),
    /// Compare results with references, by BLEU and error rates or by bracket F1
    #[command(after_help = "Example: wfst score test.out test.de")]
    Score(translator::Score),
    /// Save a machine, a kernel or a language model, as a model or in another tool's format
    #[command(after_help = "Example: wfst compile rules.wfst -o rules.wfm")]
    Compile(compile::Arguments),
    /// Describe a model, a script or a function of the library
    #[command(after_help = "Example: wfst info mismatch")]
    Info(spec::Spec),
    /// Draw a machine, a tree, a derivation or a Gram matrix
    #[command(after_help = r#"Example: wfst draw '("a":"b" @ 0.5)*' -o loop.svg"#)]
    Draw(draw::Arguments),
    /// List the course of examples, or print one
    Examples(examples::Arguments),
    /// Serve an editor with errors, help and completions, by the Language Server Protocol
    Lsp {
        /// Some editors pass this; standard input and output are used in any case
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The sides of some examples or texts that a flag is about.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Sides {
    /// What a machine reads
    Input,
    /// What it writes
    Output,
    /// Both sides
    Both,
}

impl Sides {
    /// Tells whether a side is among these.
    pub fn include(self, side: Side) -> bool {
        match self {
            Self::Input => side == Side::Input,
            Self::Output => side == Side::Output,
            Self::Both => true,
        }
    }
}

/// A new value for a limit.
#[derive(Clone)]
pub struct LimitSetting {
    pub name: String,
    pub value: usize,
}

/// Parses `NAME=N`.
fn limit_setting(text: &str) -> Result<LimitSetting, String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N, as in states=5e8")?;
    let limit =
        Limit::named(name.trim()).map_err(|error| error.hint().unwrap_or_default().to_owned())?;
    match value.trim().replace('_', "").parse::<f64>() {
        Ok(value) if value >= 1.0 => {
            Ok(LimitSetting { name: limit.name().into(), value: value as usize })
        }
        _ => Err("expected a number of at least 1, such as 5e8".into()),
    }
}

/// Parses one of some variants of an enum by its name in lower case.
pub fn one_of<T: Copy + Debug + Send + Sync + 'static, const N: usize>(
    values: [T; N],
) -> impl TypedValueParser<Value = T> {
    choice(values.map(|value| (format!("{value:?}").to_lowercase(), value)))
}

/// Parses one of some names, each of which stands for a value.
pub fn named_choice<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    choice(choices.map(|(name, value)| (name.to_owned(), value)))
}

fn choice<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(String, T); N],
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(choices.clone().map(|(name, _)| name));
    names.try_map(move |text| {
        let found = choices.iter().find(|(name, _)| *name == text);
        found.map(|&(_, value)| value).ok_or("no such value")
    })
}

/// Parses the name of a semiring.
pub fn semiring_kinds() -> impl TypedValueParser<Value = SemiringKind> {
    one_of(SemiringKind::ALL)
}
