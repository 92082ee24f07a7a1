//! `wfst parse` and `wfst translate`.

use wfst::{Corpus, DecodeOptions, Decoder, Goal, Machine, Tokens, Unknown};

use crate::cli::Result;
use crate::cli::lines::{LatticeInput, Lines, Printer};
use crate::cli::session::Session;

/// For each thread, so many inputs are decoded before their answers are printed.
const SENTENCES_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub struct Decoding {
    #[command(flatten)]
    lines: Lines,
    #[command(flatten)]
    search: Search,
    /// With -k, also print the value of each feature of the machine
    #[arg(long, requires = "k")]
    features: bool,
    /// INPUT holds trees, as (S a b) or S(a b). `parse` takes just their words
    #[arg(long, conflicts_with = "lattices")]
    trees: bool,
    #[command(flatten)]
    lattices: LatticeInput,
}

/// How a tree machine is searched.
#[derive(clap::Args)]
pub struct Search {
    /// Read each word that the model lacks as this one, such as '<unk>'
    #[arg(long, value_name = "WORD")]
    unknown: Option<String>,
    /// Copy each word that the model lacks to the result
    #[arg(long, conflicts_with = "unknown")]
    pass_unknown: bool,
    /// With a language model, keep at most N items for each state and span, by cube pruning
    /// [default: an exact search, but 200 for `tune`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
}

impl Search {
    /// Returns the library's options.
    pub fn options(&self, goal: Goal, session: &Session) -> Result<DecodeOptions> {
        Ok(DecodeOptions {
            goal,
            unknown: Unknown::chosen(self.unknown.clone(), self.pass_unknown)?,
            beam: self.beam.map(|width| width as usize),
            tokens: session.common.tokens,
            features: false,
        })
    }
}

/// Answers each sentence, tree or lattice with a tree machine.
pub fn run(arguments: &Decoding, goal: Goal, session: &mut Session) -> Result<()> {
    let lines = &arguments.lines;
    let machine = session.machine(&lines.spec)?;
    let options =
        DecodeOptions { features: arguments.features, ..arguments.search.options(goal, session)? };
    let decoder = Decoder::new(&machine, &options)?;
    let printer = Printer {
        lines,
        semiring: machine.semiring(),
        features: decoder.feature_names(),
        lists_all: false,
    };
    let any_words = Machine::any(machine.semiring()).with_tokens(Tokens::Words);
    if arguments.trees {
        let trees = decoder.suited(Corpus::read_trees(&lines.input)?);
        let mut output = session.output(None)?;
        let size = SENTENCES_AT_ONCE * session.context.threads();
        for (batch, items) in trees.items().chunks(size).enumerate() {
            let answers = decoder.decode_items(items, printer.wanted());
            printer.print(
                answers,
                &[],
                batch * size,
                &|at, error| trees.place(at, error),
                &mut output,
            )?;
        }
    } else if let Some(data) = arguments.lattices.read(lines, &any_words, session)? {
        printer.print_lattices(
            &data,
            decoder.decode_items(data.items(), printer.wanted()),
            session,
        )?;
    } else {
        printer.answer_lines(session, SENTENCES_AT_ONCE, &|lines, wanted| {
            decoder.decode_all(lines, wanted)
        })?;
    }
    // Freeing a large grammar would only delay the exit.
    std::mem::forget((decoder, machine));
    Ok(())
}
