//! `wfst apply`.

use wfst::{Data, Item, Machine, Rewriter, Tokens};

use crate::cli::lines::{LatticeInput, Lines, Printer};
use crate::cli::session::Session;
use crate::cli::terminal::notify;
use crate::cli::{Result, usage};

/// For each thread, so many lines are rewritten before their answers are printed.
const LINES_AT_ONCE: usize = 4_096;

#[derive(clap::Args)]
pub struct Rewriting {
    #[command(flatten)]
    lines: Lines,
    /// Print every distinct output of each line, as the line, the output and its weight, with tabs
    /// between. A line without any gets the output +?
    #[arg(long, conflicts_with_all = ["k", "beam"])]
    all: bool,
    /// Use the machine the other way round, from its outputs to its inputs
    #[arg(long)]
    inverse: bool,
    /// Show on standard error what each rule or machine of a cascade makes of each line
    #[arg(long)]
    trace: bool,
    /// Follow only the N best paths from each place in the input; the search is then not exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
    #[command(flatten)]
    lattices: LatticeInput,
}

impl Rewriting {
    fn rewriter(&self, machine: &Machine) -> wfst::Result<Rewriter> {
        Rewriter::new(machine)?.with_beam(self.beam.map(|width| width as usize))
    }
}

/// Answers each line or lattice with a string machine.
pub fn run(arguments: &Rewriting, session: &mut Session) -> Result<()> {
    let lines = &arguments.lines;
    let mut machine = session.machine(&lines.spec)?;
    if arguments.inverse {
        machine = machine.inverse()?;
    }
    let printer =
        Printer { lines, semiring: machine.semiring(), features: &[], lists_all: arguments.all };
    if let Some(data) = arguments.lattices.read(lines, &machine, session)? {
        if arguments.trace {
            return Err(usage("--trace follows a line, and these are lattices"));
        }
        if data.items().iter().any(Item::has_words) {
            machine = machine.with_tokens(Tokens::Words);
        }
        note_numbers(&data, &machine);
        let answers = arguments.rewriter(&machine)?.apply_items(data.items(), printer.wanted());
        return printer.print_lattices(&data, answers, session);
    }

    let rewriter = arguments.rewriter(&machine)?;
    printer.answer_lines(session, LINES_AT_ONCE, &|lines, wanted| {
        if arguments.trace {
            for line in lines {
                match rewriter.trace(line) {
                    Ok(trace) => notify(format!("{trace}\n")),
                    Err(error) => notify(format!("no trace: {error}\n")),
                }
            }
        }
        rewriter.apply_all(lines, wanted)
    })
}

/// Says so if some lattices seem to lack their table of words.
fn note_numbers(data: &Data, machine: &Machine) {
    let Some(Item::Lattice(first)) = data.items().first() else { return };
    let is_number = |name: &String| name.parse::<u32>().is_ok();
    let own = first.symbols();
    if !own.is_empty() && own.iter().all(is_number) && !machine.symbols().iter().any(is_number) {
        notify(
            "Note: the lattices hold numbers, and the machine names none; see --lattice-symbols",
        );
    }
}
