//! `wfst apply`.

use super::spec::Context;
use super::{Result, lines};
use crate::machine::Machine;
use crate::strings::{Rejection, Rewriter};
use crate::symbol::{Symbol, Tokens, spell};
use crate::weight::{Weight, with_weight};

/// A message shows so many of the symbols before the one that no path reads.
const SHOWN_BEFORE: usize = 30;

pub fn run(arguments: &lines::Arguments, context: &mut Context) -> Result<()> {
    let machine = context.machine(&arguments.spec)?;
    with_weight!(machine.semiring(), W => apply::<W>(&machine, arguments))
}

fn apply<W: Weight>(machine: &Machine, arguments: &lines::Arguments) -> Result<()> {
    let rewriter = Rewriter::new(&machine.typed::<W>()?.string("`apply`")?, machine.tokens)?;
    let show = |symbols: &[Symbol]| one_line(spell(symbols, machine.tokens() == Tokens::Words));
    arguments.answer(
        128,
        || rewriter.scratch(),
        |scratch, line| {
            Ok(match rewriter.outputs(line, arguments.count(), arguments.distinct, scratch)? {
                Ok(outputs) => Ok(outputs.into_iter().map(|(weight, output)| (weight, show(&output))).collect()),
                Err(Rejection::Stuck { read, next: Some(symbol) }) => {
                    let before = show(&read[read.len().saturating_sub(SHOWN_BEFORE)..]);
                    Err(format!("stuck at symbol {}, `{symbol}`, after `{before}`", read.len() + 1))
                }
                Err(Rejection::Stuck { next: None, .. }) => Err("the line ends where the machine cannot".into()),
                Err(Rejection::Later) => {
                    Err("the first machine of the cascade reads the line, but a later one rejects all its outputs"
                        .into())
                }
            })
        },
    )
}

/// Each input has one line of output.
fn one_line(text: String) -> String {
    if text.contains('\n') { text.replace('\n', "\\n") } else { text }
}
