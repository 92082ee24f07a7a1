//! One flag diacritic, and what it does to the value of its feature.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::base::{Failure, Numbering, Result};
use crate::symbol::{Label, Symbol};

/// The label of a flag is its name after this. No text has such a symbol, since it holds a space.
const MARK: &str = "flag ";

/// What a flag does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    /// The feature gets the value.
    Positive,
    /// The feature gets "anything but the value".
    Negative,
    /// The feature must have the value or, if none is given, be set.
    Require,
    /// The feature must not have the value or, if none is given, not be set.
    Disallow,
    /// The feature is no longer set.
    Clear,
    /// The feature must be able to have the value, and then gets it.
    Unify,
}

impl Operation {
    /// Every operation.
    const ALL: [Self; 6] =
        [Self::Positive, Self::Negative, Self::Require, Self::Disallow, Self::Clear, Self::Unify];

    /// Returns the letter that it is written as.
    fn letter(self) -> &'static str {
        match self {
            Self::Positive => "P",
            Self::Negative => "N",
            Self::Require => "R",
            Self::Disallow => "D",
            Self::Clear => "C",
            Self::Unify => "U",
        }
    }
}

/// A flag diacritic, such as `@U.case.nom@`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flag {
    /// The feature that it sets or tests.
    pub feature: String,
    /// What it does.
    pub operation: Operation,
    /// The value, or an empty string if it has none.
    pub value: String,
}

impl Flag {
    /// Makes a flag.
    pub fn new(operation: Operation, feature: &str, value: &str) -> Self {
        Self { feature: feature.into(), operation, value: value.into() }
    }

    /// Returns the same flag for the feature whose name is longer by an ending.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self { feature: format!("{}{suffix}", self.feature), ..self.clone() }
    }

    /// Reads the name of a symbol, if it is that of a flag.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let inside = name.strip_prefix('@').and_then(|rest| rest.strip_suffix('@'));
        let Some((letter, rest)) = inside.and_then(|inside| inside.split_once('.')) else {
            return Ok(None);
        };
        let (feature, value) = rest.split_once('.').unwrap_or((rest, ""));
        if letter == "E" && !value.is_empty() {
            return Err(Failure::EqualityFlag(name.into()));
        }
        let Some(operation) = Operation::ALL.into_iter().find(|own| own.letter() == letter) else {
            return Ok(None);
        };
        let needs_value =
            matches!(operation, Operation::Positive | Operation::Negative | Operation::Unify);
        if feature.is_empty() || (needs_value && value.is_empty()) {
            return Ok(None);
        }
        Ok(Some(Self::new(operation, feature, value)))
    }

    /// Returns the flag that has a label, if one has.
    pub fn of_label(label: Label) -> Option<Self> {
        let name = label.symbol()?.name();
        Self::named(name.strip_prefix(MARK)?).ok()?
    }

    /// Returns the label that stands for it on a transition.
    pub fn label(&self) -> Label {
        Symbol::named(&format!("{MARK}{self}")).into()
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "@{}.{}", self.operation.letter(), self.feature)?;
        if self.value.is_empty() { f.write_str("@") } else { write!(f, ".{}@", self.value) }
    }
}

/// What a feature has: [`UNSET`], the positive number of a value, or minus that for "anything but".
pub type Setting = i32;

/// The setting of every feature at the start of a path.
pub const UNSET: Setting = 0;

/// A flag with numbers in place of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    /// The number of the feature.
    pub feature: u32,
    /// The value, or [`UNSET`] if it has none.
    value: Setting,
    /// What it does.
    operation: Operation,
}

impl Action {
    /// Returns the feature's setting after the flag, unless the flag bars the path.
    #[inline]
    pub fn after(self, before: Setting) -> Option<Setting> {
        let is_met = if self.value == UNSET { before != UNSET } else { before == self.value };
        match self.operation {
            Operation::Positive => Some(self.value),
            Operation::Negative => Some(-self.value),
            Operation::Clear => Some(UNSET),
            Operation::Require => is_met.then_some(before),
            Operation::Disallow => (!is_met).then_some(before),
            Operation::Unify => {
                (is_met || (before <= UNSET && before != -self.value)).then_some(self.value)
            }
        }
    }

    /// Whether the setting before it matters.
    pub fn is_test(self) -> bool {
        matches!(self.operation, Operation::Require | Operation::Disallow | Operation::Unify)
    }
}

/// The flags that a machine may have.
#[derive(Debug, Default)]
pub struct Flags {
    /// The flags, in order.
    pub all: BTreeSet<Flag>,
    /// The number of their features.
    pub feature_count: usize,
    /// The action for the label of each.
    actions: FxHashMap<Label, Action>,
}

impl Flags {
    /// Numbers the features and the values of some flags.
    pub fn new(all: BTreeSet<Flag>) -> Self {
        let mut features = Numbering::default();
        let mut values = Numbering::default();
        values.number("");
        let mut actions = FxHashMap::default();
        for flag in &all {
            let action = Action {
                feature: features.number(flag.feature.as_str()),
                value: values.number(flag.value.as_str()) as Setting,
                operation: flag.operation,
            };
            actions.insert(flag.label(), action);
        }
        let feature_count = features.len();
        Self { all, feature_count, actions }
    }

    /// Returns the action of a label, if it is a flag's.
    #[inline]
    pub fn action(&self, label: Label) -> Option<Action> {
        if label.symbol().is_some_and(Symbol::is_word) {
            self.actions.get(&label).copied()
        } else {
            None
        }
    }

    /// Returns the names of the features.
    pub fn features(&self) -> BTreeSet<&str> {
        self.all.iter().map(|flag| flag.feature.as_str()).collect()
    }

    /// Returns an ending that makes the name of any feature differ from all of these.
    pub fn fresh_suffix(&self) -> String {
        let mut number = 2;
        while self.all.iter().any(|flag| flag.feature.ends_with(&format!("_{number}"))) {
            number += 1;
        }
        format!("_{number}")
    }
}
