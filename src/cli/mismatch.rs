//! Data that a kernel plainly cannot match.

use std::collections::BTreeSet;

use super::data::Sample;
use super::{Result, notify};
use crate::format::Fault;
use crate::kernel::gram::{Data, Gram, Options};
use crate::kernel::{Kernel, Operand};
use crate::symbol::{Symbol, Tokens};
use crate::weight::Weight;

/// Such data is an error if the kernel is zero on all of one sample, and else a warning.
pub fn check<W: Weight>(kernel: &Kernel<W>, tokens: Tokens, samples: &[&Sample<W>]) -> Result<()> {
    let named = [kernel.named_symbols(), kernel.rewritten_symbols()].map(BTreeSet::from_iter);
    let cause = samples
        .iter()
        .find_map(|sample| named.iter().find_map(|named| cause(named, "the kernel names", tokens, sample)));
    let Some(cause) = cause else { return Ok(()) };
    for sample in samples {
        if Gram::new(kernel, &Data::new(sample.operands.clone(), Some(Vec::new())), Options::default())?.is_null() {
            return Err(
                Fault { message: format!("{}, so the whole matrix would be zero", cause.message), ..cause }.into()
            );
        }
    }
    warn(cause);
    Ok(())
}

/// For data that is compared with the training data, which may differ from it in letter case, alphabet or format.
pub fn check_against<W: Weight>(training: &[Operand<W>], tokens: Tokens, sample: &Sample<W>) -> Result<()> {
    let seen: rustc_hash::FxHashSet<Symbol> =
        training.iter().filter_map(Operand::as_string).flatten().copied().collect();
    let strings = || sample.operands.iter().filter_map(Operand::as_string);
    if seen.is_empty() || tokens == Tokens::Words || strings().next().is_none() {
        return Ok(());
    }
    let is_separator = |symbol: &Symbol| {
        !seen.contains(symbol) && sample.operands.len() > 2 && strings().all(|string| string.contains(symbol))
    };
    if let Some(separator) = [',', '\t', ';'].map(Symbol::of_char).into_iter().find(is_separator) {
        let message = format!(
            "{}: every record holds {:?}, which the training data never does",
            sample.origins[0].place,
            separator.name()
        );
        return Err(Fault::new(message)
            .hint("if this is a table, give it a header, and name the column with --column")
            .into());
    }
    let strangers: Vec<Symbol> =
        strings().filter_map(|string| string.iter().copied().find(|symbol| !seen.contains(symbol))).collect();
    match cause(&seen.iter().copied().collect(), "the training data has", tokens, sample) {
        Some(cause) if sample.is_folded => {
            return Err(cause
                .hint("train on FASTA or a `sequence` column too, or give this data as plain lines")
                .into());
        }
        Some(cause) => warn(cause),
        None if strangers.len() > 2 && 2 * strangers.len() > sample.operands.len() => {
            notify(format!(
                "Warning: most of the first records hold symbols that the training data lacks, such as `{}`",
                strangers[0]
            ));
        }
        None => {}
    }
    Ok(())
}

fn warn(cause: Fault) {
    notify(format!("Warning: {}; {}", cause.message, cause.hint.unwrap_or_default()));
}

/// Why some of the data cannot match these symbols, if they show a plain reason. `whose` says what has them.
fn cause<W: Weight>(named: &BTreeSet<Symbol>, whose: &str, tokens: Tokens, sample: &Sample<W>) -> Option<Fault> {
    if tokens == Tokens::Chars
        && named.iter().any(|symbol| symbol.is_word())
        && sample.operands.iter().any(|operand| operand.as_string().is_some())
    {
        return Some(
            Fault::new(format!("{whose} words, but the data is cut into characters"))
                .hint("pass --tokens words, or put `tokens words` in the script"),
        );
    }
    let has_case = |is_case: fn(char) -> bool| named.iter().any(|symbol| symbol.name().contains(is_case));
    let (flip, found, wanted): (fn(&str) -> String, _, _) =
        match (has_case(char::is_uppercase), has_case(char::is_lowercase)) {
            (true, false) => (str::to_uppercase, "lower", "upper"),
            (false, true) => (str::to_lowercase, "upper", "lower"),
            _ if named.is_empty() => return None,
            _ => (str::to_owned, "", ""),
        };
    let mut seen = rustc_hash::FxHashSet::default();
    let strings = sample
        .operands
        .iter()
        .zip(sample.origins.iter().map(|origin| &origin.place))
        .filter_map(|(operand, place)| Some((operand.as_string()?, place)));
    for (symbol, place) in strings
        .flat_map(|(string, place)| string.iter().map(move |&symbol| (symbol, place)))
        .filter(|(symbol, _)| seen.insert(*symbol))
    {
        if !named.contains(&symbol) && named.contains(&Symbol::named(&flip(&symbol.name()))) {
            let message = format!("{place}: `{symbol}` is {found} case, but {whose} only {wanted} case");
            return Some(
                Fault::new(message).hint("only FASTA, FASTQ and a `sequence` column are folded, to upper case"),
            );
        }
    }
    let is_cut_wrongly =
        tokens == Tokens::Words && !named.iter().any(|symbol| symbol.is_word() || seen.contains(symbol));
    is_cut_wrongly
        .then(|| Fault::new(format!("{whose} characters, but the data is cut into words")).hint("pass --tokens chars"))
}
