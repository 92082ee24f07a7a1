//! Data that a kernel or a model plainly cannot match, because of its letter case or how it is cut into symbols.

use rustc_hash::FxHashSet;

use super::data::{Case, Origin, Sample};
use super::{Result, notify};
use crate::kernel::gram::{Data, Gram, Options};
use crate::kernel::{Kernel, Operand};
use crate::learn::svm::Svm;
use crate::symbol::{Symbol, Tokens};
use crate::syntax::Diagnostic;
use crate::weight::{Real, Weight};

const FOLD_OR_KEEP: &str = "pass --case upper to fold the data, or --case keep if such letters should match nothing";

/// The symbols that a kernel names, or that a model was trained on.
struct Alphabet {
    symbols: FxHashSet<Symbol>,
    has_lower_case: bool,
    has_upper_case: bool,
}

impl Alphabet {
    fn new(symbols: impl IntoIterator<Item = Symbol>) -> Self {
        let symbols: FxHashSet<Symbol> = symbols.into_iter().collect();
        let has = |is_case: fn(char) -> bool| symbols.iter().any(|symbol| symbol.name().contains(is_case));
        Self { has_lower_case: has(char::is_lowercase), has_upper_case: has(char::is_uppercase), symbols }
    }

    /// If all its letters have one case, finds a symbol of the data that it has only in the other.
    fn miscased<'a, W: Weight>(&self, sample: &'a Sample<W>) -> Option<(Symbol, &'a Origin)> {
        let flip = match (self.has_upper_case, self.has_lower_case) {
            (true, false) if !sample.is_folded => str::to_uppercase,
            (false, true) => str::to_lowercase,
            _ => return None,
        };
        let mut seen = FxHashSet::default();
        for (operand, origin) in sample.operands.iter().zip(&sample.origins) {
            for &symbol in operand.as_string().into_iter().flatten() {
                let is_new = !self.symbols.contains(&symbol) && seen.insert(symbol);
                if is_new && self.symbols.contains(&Symbol::named(&flip(&symbol.name()))) {
                    return Some((symbol, origin));
                }
            }
        }
        None
    }

    /// `whose` says what has the alphabet.
    fn case_fault(&self, symbol: Symbol, origin: &Origin, whose: &str) -> Diagnostic {
        let [found, wanted] = if self.has_upper_case { ["lower", "upper"] } else { ["upper", "lower"] };
        origin.fault(format!("`{symbol}` is {found} case, but {whose} only {wanted} case"))
    }
}

fn symbols<W: Weight>(operands: &[Operand<W>]) -> impl Iterator<Item = Symbol> {
    operands.iter().filter_map(Operand::as_string).flatten().copied()
}

/// Refuses data that a kernel would silently pass over. `tokens` and `case` are what the user chose, if anything.
pub fn check<W: Weight>(
    kernel: &Kernel<W>,
    tokens: Option<Tokens>,
    case: Option<Case>,
    samples: &[Sample<W>],
) -> Result<()> {
    let alphabets = [Alphabet::new(kernel.named_symbols()), Alphabet::new(kernel.rewritten_symbols())];
    for sample in samples.iter().filter(|sample| symbols(&sample.operands).next().is_some()) {
        // Some signs are also seen in data that is right, so they count only if the kernel finds nothing in it.
        let is_null = || -> Result<bool> {
            Ok(Gram::new(kernel, &Data::new(sample.operands.clone(), Some(Vec::new())), Options::default())?.is_null())
        };
        for alphabet in alphabets.iter().filter(|alphabet| !alphabet.symbols.is_empty()) {
            let names_words = alphabet.symbols.iter().any(|symbol| symbol.is_word());
            if names_words && tokens != Some(Tokens::Words) && (tokens.is_none() || is_null()?) {
                return Err(Diagnostic::new("the kernel names words, but the data is cut into characters")
                    .with_hint("pass --tokens words, or put `tokens words` in the script"));
            }
            let is_named = |symbol| alphabet.symbols.contains(&symbol);
            if !names_words && tokens == Some(Tokens::Words) && !symbols(&sample.operands).any(is_named) && is_null()? {
                return Err(Diagnostic::new("the kernel names characters, but the data is cut into words")
                    .with_hint("pass --tokens chars"));
            }
            if case.is_none()
                && let Some((symbol, origin)) = alphabet.miscased(sample)
            {
                let fault = alphabet.case_fault(symbol, origin, "the kernel names");
                if alphabet.has_upper_case {
                    return Err(fault.with_hint(FOLD_OR_KEEP));
                } else if sample.is_folded {
                    return Err(fault.with_hint("sequences are folded to upper case, unless you pass --case keep"));
                } else if is_null()? {
                    // A kernel over small letters is at home in prose that also has capitals.
                    return Err(fault.with_hint("the whole matrix would be zero; pass --case keep if that is meant"));
                }
            }
        }
    }
    Ok(())
}

/// What a model shows of its training data, which is part of the same job as the data that it now predicts.
pub struct Training {
    alphabet: Alphabet,
    was_folded: bool,
    tokens: Tokens,
    /// What the user chose, if anything.
    case: Option<Case>,
    /// Whether the first records have been compared with the alphabet.
    has_compared: bool,
}

impl Training {
    pub fn new(svm: &Svm, tokens: Tokens, case: Option<Case>) -> Self {
        let alphabet = Alphabet::new(symbols(&svm.support));
        Self { alphabet, was_folded: svm.folds_case, tokens, case, has_compared: false }
    }

    /// Whether to fold new data. Sequences are folded only if that would have left the training data as it is.
    pub fn folds(&self, holds_sequences: bool) -> bool {
        match self.case {
            Some(case) => case == Case::Upper,
            None => self.was_folded || (holds_sequences && !self.alphabet.has_lower_case),
        }
    }

    /// Refuses sequences whose letter case is not that of the training data.
    pub fn check(&mut self, sample: &Sample<Real>, holds_sequences: bool) -> Result<()> {
        if self.alphabet.symbols.is_empty() || self.tokens == Tokens::Words {
            return Ok(());
        }
        // A model of lower-case prose may well be asked about a sentence with a capital.
        if self.case.is_none()
            && (self.alphabet.has_upper_case || holds_sequences)
            && let Some((symbol, origin)) = self.alphabet.miscased(sample)
        {
            let hint = if self.alphabet.has_upper_case { FOLD_OR_KEEP } else { "train with --case upper" };
            return Err(self.alphabet.case_fault(symbol, origin, "the training data has").with_hint(hint));
        }
        if !std::mem::replace(&mut self.has_compared, true) {
            let stranger = |string: &[Symbol]| string.iter().copied().find(|own| !self.alphabet.symbols.contains(own));
            let strangers: Vec<Symbol> =
                sample.operands.iter().filter_map(Operand::as_string).filter_map(stranger).collect();
            if strangers.len() > 2 && 2 * strangers.len() > sample.operands.len() {
                let first = strangers[0];
                notify(format!(
                    "Warning: most of the first records hold symbols that the training data lacks, such as `{first}`"
                ));
            }
        }
        Ok(())
    }
}
