//! The names of the semirings.

use std::fmt;

/// The operations of a semiring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SemiringKind {
    /// (+, ×).
    #[default]
    Real,
    /// (max, ×).
    Viterbi,
    /// (min, +).
    Tropical,
    /// `real`, with each weight p written as −ln p.
    Log,
    /// (or, and).
    Boolean,
}

impl SemiringKind {
    pub(crate) const ALL: [Self; 5] = [Self::Real, Self::Viterbi, Self::Tropical, Self::Log, Self::Boolean];

    /// Looks up the name that scripts use.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The name that scripts use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Viterbi => "viterbi",
            Self::Tropical => "tropical",
            Self::Log => "log",
            Self::Boolean => "boolean",
        }
    }

    pub(crate) fn has_costs(self) -> bool {
        matches!(self, Self::Tropical | Self::Log)
    }
}

/// A semiring together with its arithmetic, floating or exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Semiring {
    kind: SemiringKind,
    exact: bool,
}

impl Semiring {
    /// `exact` has no effect on `log` and `boolean`.
    pub const fn new(kind: SemiringKind, exact: bool) -> Self {
        Self { kind, exact: exact && !matches!(kind, SemiringKind::Log | SemiringKind::Boolean) }
    }

    /// Its operations.
    pub fn kind(self) -> SemiringKind {
        self.kind
    }

    /// Whether its weights are rationals.
    pub fn is_exact(self) -> bool {
        self.exact
    }

    pub(crate) fn is_real(self) -> bool {
        self.kind == SemiringKind::Real
    }

    /// Whether a sum is always one of its terms.
    pub(crate) fn is_selective(self) -> bool {
        !matches!(self.kind, SemiringKind::Real | SemiringKind::Log)
    }
}

impl fmt::Display for Semiring {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.exact { "exact " } else { "" }, self.kind.name())
    }
}
