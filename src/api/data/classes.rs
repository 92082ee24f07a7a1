//! What makes two labels one class.

use std::cmp::Ordering;
use std::fmt;

use rustc_hash::FxHashMap;

use super::Origin;
use crate::api::Result;
use crate::base::{Error, listed};
use crate::learn::ClassId;
use crate::symbol::composed;

/// How to take labels that differ only in letter case, or in how one number is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spellings {
    /// Each spelling is a class of its own, as the sections `1.1` and `1.10` or the formulas `Co`
    /// and `CO` are.
    Distinct,
    /// They are one class, as the numbers `1.1` and `1.10` or the words `pos` and `POS` are.
    Same,
}

/// Returns the value of a label that is a number. A decimal comma is not guessed at.
pub fn number(label: &str) -> Option<f64> {
    // Adding zero turns −0 into 0.
    label
        .replace('−', "-")
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
        .map(|value| value + 0.0)
}

/// Leaves out what never tells classes apart: a plus sign, and the `.0` that tools add to whole
/// numbers.
fn plain(label: &str) -> String {
    if number(label).is_none() {
        return composed(label).into_owned();
    }
    let unsigned = label.strip_prefix('+').unwrap_or(label);
    unsigned.strip_suffix(".0").unwrap_or(unsigned).replace('−', "-")
}

/// Leaves out all that may not tell classes apart.
fn loose(label: &str) -> String {
    number(label).map_or_else(|| composed(label).to_lowercase(), |value| value.to_string())
}

/// The names of some classes, and a way to find the class of a label.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    names: Vec<String>,
    by_name: FxHashMap<String, ClassId>,
    /// The first class with each plain form of a name.
    by_plain_name: FxHashMap<String, ClassId>,
    /// The first class with each loose form of a name.
    by_loose_name: FxHashMap<String, ClassId>,
    /// Without this, a label that may or may not be a known class is refused.
    spellings: Option<Spellings>,
}

impl Classes {
    /// Makes a class of each name, in this order.
    pub fn new(names: &[String], spellings: Option<Spellings>) -> Self {
        let mut classes = Self { spellings, ..Self::default() };
        for name in names {
            classes.push(name);
        }
        classes
    }

    fn push(&mut self, name: &str) -> ClassId {
        let class = ClassId::at(self.names.len());
        self.names.push(name.into());
        self.by_name.insert(name.into(), class);
        self.by_plain_name.entry(plain(name)).or_insert(class);
        self.by_loose_name.entry(loose(name)).or_insert(class);
        class
    }

    /// The names, in the order of their classes. Each is the first spelling that was met.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether every name is a number.
    pub fn are_numbers(&self) -> bool {
        self.names.iter().all(|name| number(name).is_some())
    }

    /// Finds the class of a record's label, if it has one.
    pub fn find(&self, label: &str, origin: &Origin) -> Result<Option<ClassId>> {
        if let Some(&class) = self.by_name.get(label) {
            return Ok(Some(class));
        }
        if let Some(&class) = self.by_plain_name.get(&plain(label)) {
            return Ok(Some(class));
        }
        let Some(&class) = self.by_loose_name.get(&loose(label)) else { return Ok(None) };
        let name = &self.names[class.index()];
        match self.spellings {
            Some(Spellings::Distinct) => Ok(None),
            Some(Spellings::Same) => Ok(Some(class)),
            None => Err(origin
                .error(format!("the labels `{name}` and `{label}` may or may not be one class"))
                .with_hint("say which, with ⟦label-spellings same⟧ or ⟦label-spellings distinct⟧")),
        }
    }

    /// Finds the class of a record's label, or makes a new one.
    pub fn add(&mut self, label: &str, origin: &Origin) -> Result<ClassId> {
        if label.contains(['\t', '\n']) {
            return Err(origin.error("this label holds a tab or a line break"));
        }
        Ok(self.find(label, origin)?.unwrap_or_else(|| self.push(label)))
    }

    /// Finds the class that an option names. Any spelling will do if only one class is spelt like
    /// it.
    pub fn require(&self, label: &str) -> Result<ClassId> {
        if let Some(&class) = self.by_name.get(label) {
            return Ok(class);
        }
        let wanted = loose(label);
        match self.by_loose_name.get(&wanted) {
            Some(&class) if self.names.iter().filter(|name| loose(name) == wanted).count() == 1 => {
                Ok(class)
            }
            _ => Err(Error::argument(format!("there is no class `{label}`"))
                .with_hint(format!("the classes are {self}"))),
        }
    }

    /// The same classes in order: by value if all are numbers, and else alphabetically.
    pub fn sorted(&self) -> Self {
        let mut names = self.names.clone();
        let are_numbers = self.are_numbers();
        names.sort_by(|first, second| {
            let order = if are_numbers {
                number(first).partial_cmp(&number(second)).unwrap_or(Ordering::Equal)
            } else {
                first.to_lowercase().cmp(&second.to_lowercase())
            };
            order.then_with(|| first.cmp(second))
        });
        Self::new(&names, self.spellings)
    }

    /// The same classes with one of them last, where a positive decision value speaks for it.
    pub fn with_last(&self, class: ClassId) -> Self {
        let mut names = self.names.clone();
        names[class.index()..].rotate_left(1);
        Self::new(&names, self.spellings)
    }
}

impl fmt::Display for Classes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&listed(&self.names))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Data;

    #[test]
    fn distinct_spellings_still_share_a_class_where_nothing_can_be_meant_by_them() {
        let data = Data::new(["record"]);
        let mut classes = Classes::new(&[], Some(Spellings::Distinct));
        for label in ["1", "1.0", "+1", "1.1", "1.10", "caf\u{E9}", "cafe\u{301}"] {
            classes.add(label, &data.origins()[0]).unwrap();
        }
        assert_eq!(classes.names(), ["1", "1.1", "1.10", "caf\u{E9}"]);
    }
}
