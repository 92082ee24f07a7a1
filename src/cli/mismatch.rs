//! Data that a kernel plainly cannot match.

use std::collections::BTreeSet;

use super::data::Sample;
use super::{Result, notify};
use crate::format::Fault;
use crate::kernel::Kernel;
use crate::kernel::gram::{Data, Gram, Options};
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

pub fn warn(cause: Fault) {
    notify(format!("Warning: {}; {}", cause.message, cause.hint.unwrap_or_default()));
}

/// Why some of the data cannot match these symbols, if they show a plain reason. `whose` says what has them.
pub fn cause<W: Weight>(named: &BTreeSet<Symbol>, whose: &str, tokens: Tokens, sample: &Sample<W>) -> Option<Fault> {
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
