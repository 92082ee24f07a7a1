//! `wfst apply`.

use super::spec::Context;
use super::{Result, lines, notify};
use crate::machine::Machine;
use crate::strings::{Outcome, Search, Side};
use crate::symbol::{Symbol, Tokens, spell};
use crate::weight::{Weight, with_weight};

pub fn run(arguments: &lines::Arguments, context: &mut Context) -> Result<()> {
    let machine = context.machine(&arguments.spec)?;
    with_weight!(machine.semiring(), W => apply::<W>(&machine, arguments))
}

fn apply<W: Weight>(machine: &Machine, arguments: &lines::Arguments) -> Result<()> {
    let (tokens, is_default, count) = (machine.tokens(), machine.tokens.is_none(), arguments.count());
    let machine = machine.typed::<W>()?.string("`apply`")?;
    let search = Search::new(&machine)?;
    if is_default && machine.labels(Side::Input).iter().any(|label| label.symbol().is_some_and(Symbol::is_word)) {
        notify(
            "Warning: the machine names words, but lines are cut into characters; pass --tokens words, or --tokens chars to confirm",
        );
    }
    arguments.answer(
        128,
        || search.scratch(),
        |scratch, line| {
            let (input, show) =
                (tokens.cut(line), |symbols: &[Symbol]| one_line(spell(symbols, tokens == Tokens::Words)));
            let stuck = |read: usize| match input.get(read) {
                Some(symbol) => format!(
                    "stuck at symbol {}, `{symbol}`, after `{}`",
                    read + 1,
                    show(&input[read.saturating_sub(30)..read])
                ),
                None => "the line ends where the machine cannot".into(),
            };
            Ok(match search.best(&input, scratch) {
                Outcome::Stuck(read) => Err(stuck(read)),
                Outcome::Found(weight, output) if count == 1 && search.is_joined() => Ok(vec![(weight, show(&output))]),
                _ => {
                    let all = search.paths(&input)?;
                    let paths = if arguments.distinct { all.best_outputs(count)? } else { all.best_paths(count)? };
                    let results: Vec<_> =
                        paths.into_iter().map(|path| (path.weight.clone(), show(&path.side(Side::Output)))).collect();
                    if results.is_empty() {
                        Err("the first machine of the cascade reads the line, but a later one rejects all its outputs"
                            .into())
                    } else {
                        Ok(results)
                    }
                }
            })
        },
    )
}

/// Each input has one line of output.
fn one_line(text: String) -> String {
    if text.contains('\n') { text.replace('\n', "\\n") } else { text }
}
