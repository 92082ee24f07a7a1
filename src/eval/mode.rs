//! The semiring and the tokens in force at some point of a script.

use super::Result;
use crate::api::Text;
use crate::format::LoadOptions;
use crate::machine::Machine;
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::weight::{Semiring, SemiringKind};

/// How a script starts, before its own `semiring` and `tokens` statements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The semiring, which is `real` if not given.
    pub semiring: Option<SemiringKind>,
    /// Whether rationals take the place of floating point, whatever the script's `semiring`
    /// statements say.
    pub exact: bool,
    /// How data is cut into symbols, which is into characters if not given.
    pub tokens: Option<Tokens>,
}

/// What the `semiring` and `tokens` statements set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    /// The semiring of new machines.
    pub semiring: Semiring,
    /// Whether the semiring is more than the default.
    pub chosen: bool,
    /// How data is cut for new machines, if that has been said.
    pub tokens: Option<Tokens>,
}

impl From<Settings> for Mode {
    fn from(settings: Settings) -> Self {
        let semiring = Semiring::new(settings.semiring.unwrap_or_default(), settings.exact);
        Self { semiring, chosen: settings.semiring.is_some(), tokens: settings.tokens }
    }
}

impl Mode {
    /// Cuts a text from a file as the tokens in force say. If none are, the machine that it meets
    /// will say.
    pub fn cut(self, text: &str) -> Text {
        match self.tokens {
            Some(Tokens::Words) => Text { is_uncut: true, ..Text::words(text) },
            Some(tokens) => Text::cut(text, tokens),
            None => Text::plain(text),
        }
    }

    /// Returns the lines that lead here from another mode.
    pub fn statements_from(self, earlier: Self) -> String {
        let mut lines = String::new();
        if self.semiring != earlier.semiring || self.chosen != earlier.chosen {
            lines += &format!("semiring {}\n", self.semiring);
        }
        if let Some(tokens) = self.tokens
            && self.tokens != earlier.tokens
        {
            lines += &format!("tokens {}\n", tokens.name());
        }
        lines
    }

    /// Gives a new machine the tokens in force, if there are any.
    pub fn mark(self, machine: Machine) -> Machine {
        match self.tokens {
            Some(tokens) => machine.with_tokens(tokens),
            None => machine,
        }
    }

    /// Returns the options with which a file is read in this mode.
    pub fn load_options(self) -> LoadOptions {
        let options = if self.chosen {
            LoadOptions::new(self.semiring)
        } else {
            LoadOptions::assuming(self.semiring)
        };
        match self.tokens {
            Some(tokens) => options.with_tokens(tokens),
            None => options,
        }
    }
}

/// Reads `NAME` or `exact NAME`.
pub(super) fn parse_semiring(words: &[&str], always_exact: bool) -> Result<Semiring> {
    let names = SemiringKind::ALL.map(SemiringKind::name);
    let unknown = |name: &str| {
        Diagnostic::new(format!("unknown semiring `{name}`"))
            .with_hint(format!("write one of {}, with `exact` before it or not", names.join(", ")))
    };
    let (["exact", name] | [name]) = words else { return Err(unknown(&words.join(" "))) };
    let says_exact = words.len() == 2;
    let kind = SemiringKind::named(name).ok_or_else(|| unknown(name).suggesting(name, names))?;
    if says_exact && kind == SemiringKind::Log {
        return Err(Diagnostic::new(
            "the log semiring has no exact form: its sums are not rational",
        )
        .with_hint("`exact real` has the same sums, as probabilities"));
    }
    Ok(Semiring::new(kind, always_exact || says_exact))
}
