//! The semiring and the tokens in force at some point of a script.

use super::Result;
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::syntax::ast::Name;
use crate::weight::{Semiring, SemiringKind};

/// How a script starts, before its own `semiring` and `tokens` statements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// `real` if not given.
    pub semiring: Option<SemiringKind>,
    /// Rationals in place of floating point, whatever the script's `semiring` statements say.
    pub exact: bool,
    /// `chars` if not given.
    pub tokens: Option<Tokens>,
}

/// What the `semiring` and `tokens` statements set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub semiring: Semiring,
    /// Whether the semiring is more than the default.
    pub chosen: bool,
    pub tokens: Option<Tokens>,
}

impl Mode {
    /// The lines that lead here from another mode, or from the default.
    pub fn statements(self, from: Option<Self>) -> String {
        let (semiring, chosen, tokens) =
            from.map_or_else(Default::default, |from| (from.semiring, from.chosen, from.tokens));
        let semiring =
            ((semiring, chosen) != (self.semiring, self.chosen)).then(|| format!("semiring {}\n", self.semiring));
        semiring
            .into_iter()
            .chain(self.tokens.filter(|&own| Some(own) != tokens).map(|own| format!("tokens {}\n", own.name())))
            .collect()
    }
}

pub(super) fn semiring(words: &[Name], always_exact: bool) -> Result<Semiring> {
    let span = words[0].span.to(words[words.len() - 1].span);
    parse_semiring(&words.iter().map(|word| &*word.text).collect::<Vec<_>>(), always_exact)
        .map_err(|error| error.at(span))
}

/// `NAME` or `exact NAME`.
pub(super) fn parse_semiring(words: &[&str], always_exact: bool) -> Result<Semiring> {
    let names = SemiringKind::ALL.map(SemiringKind::name);
    let unknown = |name: &str| {
        Diagnostic::new(format!("unknown semiring `{name}`"))
            .with_hint(format!("write one of {}, with `exact` before it or not", names.join(", ")))
    };
    let (["exact", name] | [name]) = words else { return Err(unknown(&words.join(" "))) };
    let kind = SemiringKind::named(name).ok_or_else(|| unknown(name).suggesting(name, names))?;
    if words.len() == 2 && kind == SemiringKind::Log {
        return Err(Diagnostic::new("the log semiring has no exact form: its sums are not rational")
            .with_hint("`exact real` has the same sums, as probabilities"));
    }
    Ok(Semiring::new(kind, always_exact || words.len() == 2))
}
