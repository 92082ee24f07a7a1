//! Word lists and string maps.

use super::{Fault, weight};
use crate::base::Groups;
use crate::strings::{Builder, StateId, Transducer};
use crate::symbol::{Label, Symbol, Tokens};
use crate::weight::Weight;

/// One string on each line.
pub fn read_words<W: Weight>(text: &str, tokens: Tokens) -> Transducer<W> {
    let mut strings = Groups::with_capacity(text.len());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if tokens == Tokens::Chars {
            strings.push(line.chars().map(Symbol::of_char))
        } else {
            strings.push(tokens.cut(line))
        }
    }
    Transducer::of_strings(strings.iter().collect())
}

/// Lines are `input`, `input TAB output` or `input TAB output TAB weight`, and each is one path.
pub fn read_map<W: Weight>(text: &str, tokens: Tokens) -> Result<Transducer<W>, Fault> {
    let mut builder = Builder::with_states(2);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId(1), W::one());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let (input, output, weight) = match line.split('\t').collect::<Vec<_>>()[..] {
            [both] => (both, both, W::one()),
            [input, output, ref rest @ ..] if rest.concat().is_empty() => (input, output, W::one()),
            [input, output, text, ref rest @ ..] if rest.concat().is_empty() => {
                (input, output, weight(text.trim()).map_err(|fault| fault.at(number))?)
            }
            _ => {
                return Err(
                    Fault::new("expected an input, an output and perhaps a weight, with tabs between").at(number)
                );
            }
        };
        builder.add_path(
            StateId(0),
            &tokens.cut(input).into_iter().map(Label::from).collect::<Vec<_>>(),
            &tokens.cut(output),
            weight,
            StateId(1),
        );
    }
    Ok(builder.finish().trim().share_beginnings())
}
