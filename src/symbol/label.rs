//! What one side of a transition reads or writes.

use std::fmt;
use std::sync::LazyLock;

use super::{Class, FIRST_CLASS, Recent, Symbol, Table};

/// ε, one symbol, or any one symbol of a class. Labels sort in that order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);

/// Every class but Σ, which has the first number. The last is that of [`Label::COPY`].
static CLASSES: Table<Class> = Table::new(FIRST_CLASS + 1..u32::MAX);
static ANY: LazyLock<Class> = LazyLock::new(Class::any);

thread_local! {
    /// The classes that this thread has asked for lately.
    static RECENT: Recent<Class> = Recent::default();
}

impl Label {
    /// The label that reads or writes nothing.
    pub const EPSILON: Self = Self(0);
    /// The label Σ, which matches any one symbol.
    pub const ANY: Self = Self(FIRST_CLASS);
    /// The output label for the very symbol that the input's class matched.
    pub const COPY: Self = Self(u32::MAX);

    /// Makes the label for one symbol of a set, unless the set is empty.
    pub fn of_class(class: Class) -> Option<Self> {
        if class.size().is_some_and(|size| size <= 1) {
            return class.members().next().map(Self::from);
        }
        if class == *ANY {
            return Some(Self::ANY);
        }
        let copy = || Box::new(class.clone());
        Some(Self(RECENT.with(|recent| CLASSES.number(&class, class.fingerprint(), recent, copy))))
    }

    /// Tells whether it is ε.
    #[inline]
    pub fn is_epsilon(self) -> bool {
        self == Self::EPSILON
    }

    /// Tells whether it stands for a class, or copies one.
    #[inline]
    pub fn is_class(self) -> bool {
        self.0 >= FIRST_CLASS
    }

    /// Returns its symbol, if it names just one.
    #[inline]
    pub fn symbol(self) -> Option<Symbol> {
        (!self.is_epsilon() && !self.is_class()).then_some(Symbol(self.0))
    }

    /// Returns its class, if it has one.
    pub fn class(self) -> Option<&'static Class> {
        match self {
            Self::ANY => Some(&ANY),
            Self::COPY => None,
            _ => self.is_class().then(|| RECENT.with(|recent| CLASSES.value(self.0, recent))),
        }
    }

    /// Tells whether it can read a symbol.
    #[inline]
    pub fn matches(self, symbol: Symbol) -> bool {
        self == Self::ANY
            || self.0 == symbol.0
            || (self.is_class() && self.class().is_some_and(|class| class.contains(symbol)))
    }

    /// Lists the items whose label matches a symbol, given a list that is sorted by label.
    #[inline]
    pub fn matching<T>(
        sorted: &[T],
        label: impl Fn(&T) -> Self + Copy,
        symbol: Symbol,
    ) -> impl Iterator<Item = &T> {
        let named = sorted[sorted.partition_point(|item| label(item) < symbol.into())..].iter();
        let classes = sorted.iter().rev().take_while(move |item| label(item).is_class());
        named.take_while(move |item| label(item) == symbol.into()).chain(
            classes.filter(move |item| label(item) == Self::ANY || label(item).matches(symbol)),
        )
    }

    /// Returns the label for the symbols that both match. Neither may be ε.
    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        let low = self.min(other);
        let high = self.max(other);
        match low.symbol() {
            Some(symbol) => high.matches(symbol).then_some(low),
            None if low == high || low == Self::ANY => Some(high),
            None => Self::of_class(low.class()?.intersection(high.class()?)),
        }
    }

    /// Returns a symbol that it matches.
    #[inline]
    pub fn example(self) -> Option<Symbol> {
        self.symbol().or_else(|| self.class()?.examples(1).pop())
    }

    /// Returns how many ways there are to fill the label in, unless there are infinitely many.
    pub fn multiplicity(self) -> Option<usize> {
        self.class().map_or(Some(1), Class::size)
    }
}

impl From<Symbol> for Label {
    #[inline]
    fn from(symbol: Symbol) -> Self {
        Self(symbol.0)
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.class() {
            Some(class) => class.fmt(f),
            None if *self == Self::COPY => f.write_str("copy"),
            None => Symbol(self.0).fmt(f),
        }
    }
}
