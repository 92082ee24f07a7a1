//! Lists of values.
//!
//! A range, or the lines of a file, would take several times their own size as values. So such a
//! list makes an element only when a loop or an index asks for it, and holds them all only once
//! something needs them side by side.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::Value;
use crate::base::deep;

/// The elements of a list, which it derefs to. Cloning one, or taking a part, copies no element.
#[derive(Clone)]
pub struct List {
    whole: Arc<Whole>,
    /// Where this part starts in the whole. The limit on lists keeps it within 32 bits.
    start: u32,
    length: u32,
}

/// The elements that the parts of a list share.
enum Whole {
    /// They have been there from the start.
    Held(Vec<Value>),
    /// They are made when they are needed.
    Made(Box<Maker>),
}

/// What makes the elements of a list.
struct Maker<F: ?Sized = dyn Fn(usize) -> Value + Send + Sync> {
    length: usize,
    /// All of them, once they have been needed side by side.
    held: OnceLock<Vec<Value>>,
    make: F,
}

/// Lists can be nested more deeply than the stack could follow.
impl Drop for Whole {
    fn drop(&mut self) {
        if let Self::Held(elements) = self {
            deep(|| elements.clear());
        }
    }
}

impl List {
    /// Makes a list whose elements are made when they are needed.
    pub(super) fn on_demand(
        length: usize,
        make: impl Fn(usize) -> Value + Send + Sync + 'static,
    ) -> Self {
        let whole = Arc::new(Whole::Made(Box::new(Maker { length, held: OnceLock::new(), make })));
        Self { whole, start: 0, length: length as u32 }
    }

    /// Returns the number of its elements.
    pub fn len(&self) -> usize {
        self.length as usize
    }

    /// Tells whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Returns the element at an index below its length.
    #[inline]
    pub(super) fn element(&self, at: usize) -> Value {
        debug_assert!(at < self.len());
        let at = self.start as usize + at;
        match &*self.whole {
            Whole::Held(elements) => elements[at].clone(),
            Whole::Made(maker) => {
                maker.held.get().map_or_else(|| (maker.make)(at), |all| all[at].clone())
            }
        }
    }

    /// Lists its elements, without holding more than it has to.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..self.len()).map(|at| self.element(at))
    }

    /// Returns its elements, unless they are made on demand. No machine is made on demand.
    pub(super) fn held(&self) -> &[Value] {
        if matches!(*self.whole, Whole::Held(_)) { self } else { &[] }
    }

    /// Returns a part that lies within it.
    pub(super) fn part(&self, range: Range<usize>) -> Self {
        debug_assert!(range.end <= self.len());
        let start = self.start + range.start as u32;
        Self { whole: self.whole.clone(), start, length: range.len() as u32 }
    }

    /// Returns what two lists share exactly if they are the same part of the same whole.
    pub(super) fn identity(&self) -> [usize; 3] {
        [Arc::as_ptr(&self.whole).addr(), self.start as usize, self.len()]
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        let all = match &*self.whole {
            Whole::Held(elements) => elements,
            Whole::Made(maker) => {
                maker.held.get_or_init(|| (0..maker.length).map(&maker.make).collect())
            }
        };
        &all[self.start as usize..][..self.len()]
    }
}

impl<T> From<T> for List
where
    Vec<Value>: From<T>,
{
    fn from(elements: T) -> Self {
        let elements = Vec::from(elements);
        let length = elements.len() as u32;
        Self { whole: Arc::new(Whole::Held(elements)), start: 0, length }
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_has_the_same_elements_before_and_after_they_are_held() {
        let part = List::on_demand(9, |at| Value::Number((at as f64).into())).part(2..8).part(1..4);
        assert_eq!(Value::list(part.values()).to_string(), "[3, 4, 5]");
        assert!(matches!(&*part.whole, Whole::Made(maker) if maker.held.get().is_none()));
        assert_eq!(Value::list(part.to_vec()).to_string(), "[3, 4, 5]");
        assert_eq!(part.element(2).to_string(), "5");
    }
}
