//! Data that a kernel or a model plainly cannot match, because of its letter case or how it is cut
//! into symbols.

use rustc_hash::FxHashSet;

use super::{Case, Data, Origin};
use crate::api::{Item, Result};
use crate::base::{Error, context};
use crate::kernel::gram::{self, Gram, Options};
use crate::learn::svm::Svm;
use crate::machine::Machine;
use crate::symbol::{Symbol, Tokens};
use crate::weight::with_weight;

const FOLD_OR_KEEP: &str =
    "pass ⟦case upper⟧ to fold the data, or ⟦case keep⟧ if such letters should match nothing";

/// The symbols that a kernel names, or that a model was trained on.
pub struct Alphabet {
    symbols: FxHashSet<Symbol>,
    has_lower_case: bool,
    has_upper_case: bool,
}

impl Alphabet {
    fn new(symbols: impl IntoIterator<Item = Symbol>) -> Self {
        let symbols: FxHashSet<Symbol> = symbols.into_iter().collect();
        let has = |is_case: fn(char) -> bool| {
            symbols.iter().any(|symbol| symbol.name().contains(is_case))
        };
        Self {
            has_lower_case: has(char::is_lowercase),
            has_upper_case: has(char::is_uppercase),
            symbols,
        }
    }

    /// Collects the symbols of a model's support vectors.
    pub fn of_model(svm: &Svm) -> Self {
        Self::new(svm.support.iter().filter_map(|vector| vector.as_string()).flatten().copied())
    }

    /// Lists its symbols, in no order.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.symbols.iter().copied()
    }

    /// Lists the symbols that may take the place of another, by name. In DNA and RNA, those are not
    /// the codes for unknown and ambiguous bases.
    pub fn substitutes(&self) -> Vec<Symbol> {
        let is_among = |symbol: Symbol, letters: &str| {
            symbol.as_char().is_some_and(|letter| letters.contains(letter.to_ascii_uppercase()))
        };
        let has = |letter| self.symbols().any(|symbol| is_among(symbol, letter));
        let are_bases = has("A")
            && has("C")
            && has("G")
            && self.symbols().all(|symbol| is_among(symbol, "ACGTURYKMSWBDHVN-"));
        let mut symbols: Vec<Symbol> =
            self.symbols().filter(|&symbol| !are_bases || is_among(symbol, "ACGTU")).collect();
        symbols.sort_by_cached_key(|symbol| symbol.name());
        symbols
    }

    /// If all its letters have one case, finds a symbol of the data that it has only in the other.
    fn miscased<'a>(&self, data: &'a Data) -> Option<(Symbol, &'a Origin)> {
        let flip = match (self.has_upper_case, self.has_lower_case) {
            (true, false) if !data.is_folded => str::to_uppercase,
            (false, true) => str::to_lowercase,
            _ => return None,
        };
        let mut seen = FxHashSet::default();
        for (item, origin) in data.items.iter().zip(&data.origins) {
            for &symbol in item.as_string().into_iter().flatten() {
                let is_new = !self.symbols.contains(&symbol) && seen.insert(symbol);
                if is_new && self.symbols.contains(&Symbol::named(&flip(&symbol.name()))) {
                    return Some((symbol, origin));
                }
            }
        }
        None
    }

    /// `whose` says what has the alphabet.
    fn case_error(&self, symbol: Symbol, origin: &Origin, whose: &str) -> Error {
        let found = if self.has_upper_case { "lower" } else { "upper" };
        let wanted = if self.has_upper_case { "upper" } else { "lower" };
        origin.error(format!("`{symbol}` is {found} case, but {whose} only {wanted} case"))
    }
}

impl Data {
    fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.items.iter().filter_map(Item::as_string).flatten().copied()
    }

    /// Refuses text from files that a kernel would silently pass over. A list was cut by its maker,
    /// and is taken as it is.
    pub(crate) fn check_for(&self, kernel: &Machine) -> Result<()> {
        if self.files.is_empty() || self.symbols().next().is_none() {
            return Ok(());
        }
        let rewritten = with_weight!(kernel.semiring(), |W| kernel
            .kernel::<W>("comparing data")?
            .rewritten_symbols());
        for alphabet in [Alphabet::new(kernel.named_symbols()), Alphabet::new(rewritten)] {
            if !alphabet.symbols.is_empty() {
                self.check_tokens(kernel, &alphabet)?;
                self.check_case(kernel, &alphabet)?;
            }
        }
        Ok(())
    }

    fn check_tokens(&self, kernel: &Machine, alphabet: &Alphabet) -> Result<()> {
        let names_words = alphabet.symbols.iter().any(|symbol| symbol.is_word());
        let reads_words = kernel.tokens() == Tokens::Words;
        if names_words && !reads_words && (kernel.tokens.is_none() || self.is_null_under(kernel)?) {
            return Err(Error::argument(
                "the kernel names words, but the data is cut into characters",
            )
            .with_hint("pass ⟦tokens words⟧, or put `tokens words` in the script"));
        }
        let is_named = |symbol| alphabet.symbols.contains(&symbol);
        if !names_words
            && reads_words
            && !self.symbols().any(is_named)
            && self.is_null_under(kernel)?
        {
            return Err(Error::argument(
                "the kernel names characters, but the data is cut into words",
            )
            .with_hint("pass ⟦tokens chars⟧"));
        }
        Ok(())
    }

    fn check_case(&self, kernel: &Machine, alphabet: &Alphabet) -> Result<()> {
        if self.case.is_some() {
            return Ok(());
        }
        let Some((symbol, origin)) = alphabet.miscased(self) else { return Ok(()) };
        let hint = if alphabet.has_upper_case {
            FOLD_OR_KEEP
        } else if self.is_folded {
            "sequences are folded to upper case, unless you pass ⟦case keep⟧"
        } else if self.is_null_under(kernel)? {
            "the whole matrix would be zero; pass ⟦case keep⟧ if that is meant"
        } else {
            // A kernel over small letters is at home in prose that also has capitals.
            return Ok(());
        };
        Err(alphabet.case_error(symbol, origin, "the kernel names").with_hint(hint))
    }

    /// Tells whether a kernel finds nothing in any record. Some signs are also seen in data that is
    /// right, and count only then.
    fn is_null_under(&self, kernel: &Machine) -> Result<bool> {
        with_weight!(kernel.semiring(), |W| {
            let typed = kernel.kernel::<W>("comparing data")?;
            let data = gram::Data::new(self.operands(&typed, kernel.tokens())?, Some(Vec::new()));
            Ok(Gram::new(&typed, &data, Options::default())?.is_null()?)
        })
    }
}

/// What a model shows of its training data, which is part of the same job as the data that it now
/// predicts.
pub struct Training<'a> {
    alphabet: &'a Alphabet,
    was_folded: bool,
    tokens: Tokens,
    /// What the user chose, if anything.
    case: Option<Case>,
    /// Whether the first records have been compared with the alphabet.
    has_compared: bool,
}

impl<'a> Training<'a> {
    /// Takes a model and the alphabet of its support vectors.
    pub fn new(svm: &Svm, alphabet: &'a Alphabet, tokens: Tokens, case: Option<Case>) -> Self {
        Self { alphabet, was_folded: svm.folds_case, tokens, case, has_compared: false }
    }

    /// Whether to fold new data. Sequences are folded only if that would have left the training
    /// data as it is.
    pub fn folds(&self, holds_sequences: bool) -> bool {
        match self.case {
            Some(case) => case == Case::Upper,
            None => self.was_folded || (holds_sequences && !self.alphabet.has_lower_case),
        }
    }

    /// Refuses small letters in a list, such as soft-masked DNA, if the model knows only their capitals.
    pub fn check_list(&self, data: &Data) -> Result<()> {
        let is_for_capitals = self.alphabet.has_upper_case && self.tokens != Tokens::Words;
        if !is_for_capitals || self.was_folded || !data.files.is_empty() {
            return Ok(());
        }
        let Some((symbol, origin)) = self.alphabet.miscased(data) else { return Ok(()) };
        let error = self.alphabet.case_error(symbol, origin, "the training data has");
        Err(error
            .with_hint("bring the records to upper case, or write N for what should match nothing"))
    }

    /// Refuses sequences whose letter case is not that of the training data.
    pub fn check(&mut self, data: &Data) -> Result<()> {
        if self.alphabet.symbols.is_empty() || self.tokens == Tokens::Words {
            return Ok(());
        }
        // A model of lower-case prose may well be asked about a sentence with a capital.
        if self.case.is_none()
            && (self.alphabet.has_upper_case || data.holds_sequences)
            && let Some((symbol, origin)) = self.alphabet.miscased(data)
        {
            let hint = if self.alphabet.has_upper_case {
                FOLD_OR_KEEP
            } else {
                "train with ⟦case upper⟧"
            };
            return Err(self
                .alphabet
                .case_error(symbol, origin, "the training data has")
                .with_hint(hint));
        }
        if !std::mem::replace(&mut self.has_compared, true) {
            let stranger = |string: &[Symbol]| {
                string.iter().copied().find(|own| !self.alphabet.symbols.contains(own))
            };
            let strangers: Vec<Symbol> =
                data.items.iter().filter_map(Item::as_string).filter_map(stranger).collect();
            if strangers.len() > 2 && 2 * strangers.len() > data.len() {
                let first = strangers[0];
                context::warn(format!(
                    "most of the first records hold symbols that the training data lacks, such as \
                     `{first}`"
                ));
            }
        }
        Ok(())
    }
}
