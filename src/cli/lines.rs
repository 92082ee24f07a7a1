//! Commands that answer each line of their input, in parallel and in order.

use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;

use super::spec::Spec;
use super::{Result, notify};
use crate::base::limits;
use crate::eval::Value;
use crate::format::{Fault, file};
use crate::syntax::Diagnostic;
use crate::weight::Weight;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub spec: Spec,
    /// The lines to answer
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Print up to N results for each line, as its number, the weight and the result, with tabs between
    #[arg(short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    k: Option<u32>,
    /// With -k, print only the best derivation of each result
    #[arg(long, requires = "k")]
    pub distinct: bool,
}

/// The weighted results for a line, or the reason that there are none.
pub type Answer<W> = std::result::Result<Vec<(W, String)>, String>;

impl Arguments {
    pub fn count(&self) -> usize {
        self.k.map_or(1, |k| k as usize)
    }

    /// Each task is `lines_per_task` lines, and has a scratch value of its own. Answers appear after a few tasks for
    /// each thread, however much input has arrived.
    pub fn answer<W: Weight, S>(
        &self,
        lines_per_task: usize,
        scratch: impl Fn() -> S + Sync,
        answer: impl Fn(&mut S, &str) -> std::result::Result<Answer<W>, Fault> + Sync,
    ) -> Result<()> {
        limits::within(self.count(), &limits::LIST_LENGTH, "results for a line")?;
        let task = |lines: &[(usize, &str)]| {
            let (mut text, mut reasons, mut scratch) = (String::new(), Vec::new(), scratch());
            for &(number, line) in lines {
                let results = match answer(&mut scratch, line) {
                    Err(fault) => return (text, reasons, Some(fault.at(number))),
                    Ok(found) => found
                        .map_err(|reason| reasons.push(Fault::new(format!("no result: {reason}")).at(number)))
                        .unwrap_or_default(),
                };
                match self.k {
                    None => text.extend([results.first().map_or("", |(_, result)| result), "\n"]),
                    Some(_) => text.extend(
                        results
                            .iter()
                            .map(|(weight, result)| format!("{number}\t{}\t{result}\n", Value::weight(weight))),
                    ),
                }
            }
            (text, reasons, None)
        };
        let mut input = file::Pieces::open(&self.input)?;
        while let Some((first, text)) = input.next_piece()? {
            for batch in (first..)
                .zip(text.lines())
                .collect::<Vec<_>>()
                .chunks(32 * lines_per_task * rayon::current_num_threads())
            {
                for (text, reasons, fault) in
                    batch.par_chunks(lines_per_task).with_max_len(1).map(task).collect::<Vec<_>>()
                {
                    std::io::stdout().write_all(text.as_bytes()).map_err(|error| Diagnostic::from_output(&error))?;
                    reasons.into_iter().for_each(|reason| notify(reason.in_file(&self.input)));
                    fault.map_or(Ok(()), |fault| Err(fault.in_file(&self.input)))?;
                }
            }
        }
        Ok(())
    }
}
