//! The names of the semirings.

use std::fmt;

use super::{Number, Weight, with_weight};
use crate::base::Result;

/// The operations of a semiring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SemiringKind {
    /// Alternatives add, and steps multiply: (+, ×).
    #[default]
    Real,
    /// The largest alternative counts, and steps multiply: (max, ×).
    Viterbi,
    /// The cheapest alternative counts, and steps add: (min, +).
    Tropical,
    /// This is `real`, with each weight p written as −ln p.
    Log,
    /// A path exists or does not: (or, and).
    Boolean,
}

impl SemiringKind {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Real, Self::Viterbi, Self::Tropical, Self::Log, Self::Boolean];

    /// Looks up the name that scripts use.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// Returns the name that scripts use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Viterbi => "viterbi",
            Self::Tropical => "tropical",
            Self::Log => "log",
            Self::Boolean => "boolean",
        }
    }

    /// Tells whether its weights add along a path, and the smaller is the better.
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
    /// Makes a semiring. `exact` has no effect on `log` and `boolean`.
    pub const fn new(kind: SemiringKind, exact: bool) -> Self {
        Self { kind, exact: exact && !matches!(kind, SemiringKind::Log | SemiringKind::Boolean) }
    }

    /// Returns its operations.
    pub fn kind(self) -> SemiringKind {
        self.kind
    }

    /// Tells whether its weights are rationals.
    pub fn is_exact(self) -> bool {
        self.exact
    }

    /// Shows one of its weights. Those of `boolean` are the numbers 0 and 1, and show as `false`
    /// and `true`.
    pub fn spell(self, weight: &Number) -> String {
        if self.kind == SemiringKind::Boolean {
            (!weight.is_zero()).to_string()
        } else {
            weight.to_string()
        }
    }

    /// Returns one of its weights, which is not zero, as one of another semiring. Between
    /// probabilities and costs, p becomes −ln p and back.
    pub(crate) fn convert(self, weight: Number, target: Self) -> Result<Number> {
        let exact = target.is_exact();
        match (self.kind.has_costs(), target.kind.has_costs()) {
            _ if target.kind == SemiringKind::Boolean => Ok(Number::whole(1, false)),
            (false, true) => Ok(weight.log(exact)?.negated()),
            (true, false) => weight.negated().exp(exact),
            _ if exact => weight.as_written().map(Number::Exact),
            _ => Ok(weight),
        }
    }

    /// Returns its weight zero, which no path has.
    pub fn zero(self) -> Number {
        with_weight!(self, |W| W::zero().to_number())
    }

    /// Returns its weight one, which the empty path has.
    pub fn one(self) -> Number {
        with_weight!(self, |W| W::one().to_number())
    }

    /// Fails unless a number is one of its weights.
    pub(crate) fn check(self, number: &Number) -> Result<()> {
        with_weight!(self, |W| W::from_number(number).map(drop))
    }

    /// Tells whether it is `real`, floating or exact.
    pub(crate) fn is_real(self) -> bool {
        self.kind == SemiringKind::Real
    }

    /// Tells whether a sum is always one of its terms.
    pub(crate) fn is_selective(self) -> bool {
        !matches!(self.kind, SemiringKind::Real | SemiringKind::Log)
    }
}

impl fmt::Display for Semiring {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.exact { "exact " } else { "" }, self.kind.name())
    }
}
