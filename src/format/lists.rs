//! Word lists and string maps.

use super::fields::{are_quoted, pair_header, tab_separated, unquoted};
use super::file::untrimmed_lines;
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

/// Without a header, only so few lines are taken for a title.
const SHORT_TITLE: usize = 10;

fn is_single(line: &str) -> bool {
    tab_separated(line, 0).len() == 1
}

/// Refuses lines that would map to themselves or to nothing, but look like something else.
fn check_shape(lines: &[(usize, &str)]) -> Result<(), Fault> {
    let Some(&(first, line)) = lines.first() else { return Ok(()) };
    let splits_all = |separator: &char| {
        lines.iter().all(|(_, other)| !other.contains('\t') && other.contains(*separator) && other.len() > 1)
    };
    if let Some(separator) = [';', ','].into_iter().find(splits_all) {
        return Err(Fault::new(format!("every line has a `{separator}`, and none has a tab"))
            .at(first)
            .hint("save the map with tabs between its fields; a list of strings is a .txt file"));
    }
    let (titles, rest) = lines.split_at(lines.iter().take_while(|(_, line)| is_single(line)).count());
    if (1..=SHORT_TITLE).contains(&titles.len())
        && line.trim().contains(' ')
        && rest.len() > titles.len() / 2
        && !rest.iter().any(|(_, line)| is_single(line))
    {
        return Err(Fault::new(format!(
            "`{}` may be a title, as all later rows have an output and this has none",
            line.trim()
        ))
        .at(first)
        .hint("put a header, input and output with a tab between, below a title or above all the entries"));
    }
    Ok(())
}

/// Lines are `input`, `input TAB output` or `input TAB output TAB weight`, and each is one path.
pub fn read_map<W: Weight>(text: &str, tokens: Tokens) -> Result<Transducer<W>, Fault> {
    let mut builder = Builder::with_states(2);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId(1), W::one());
    let mut lines: Vec<(usize, &str)> = untrimmed_lines(text).collect();
    match pair_header(&lines) {
        Some(count) => _ = lines.drain(..count),
        None => check_shape(&lines)?,
    }
    let is_quoted = are_quoted(lines.iter().map(|&(_, line)| line));
    for (number, line) in lines {
        let fields: Vec<String> = tab_separated(line, 2)
            .into_iter()
            .map(|field| if is_quoted { unquoted(field) } else { field.into() })
            .collect();
        let (input, output, weight) = match &fields[..] {
            [both] => (both, both, W::one()),
            [input, output] => (input, output, W::one()),
            [input, output, text] => (input, output, weight(text.trim()).map_err(|fault| fault.at(number))?),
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
