//! Numbers for words and classes that do not depend on what was numbered before.
//!
//! Transitions are sorted by the numbers of their labels, and that order decides ties, samples and
//! the rounding of sums. If words were numbered as they came, an answer would depend on all that
//! the process had read. So a value's hash picks a bucket of numbers, and the values that share a
//! bucket are laid out in it as a binary search tree. Two numbers then compare as their hashes do,
//! or else as their values do, whichever came first.
//!
//! A bucket always has room for five values. One that finds no room goes on to the next bucket,
//! which is expected to happen to about one of ten million words.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// The numbers in one bucket.
const BUCKET: u32 = 32;

/// Values that live as long as the process, each with a number of its own.
pub struct Table<T: ?Sized + 'static> {
    /// The numbers that it may give.
    numbers: Range<u32>,
    /// The value of each number given so far.
    values: RwLock<FxHashMap<u32, &'static T>>,
}

/// The values that one thread has asked for lately, each in the slot that its hash picks. With these,
/// threads seldom meet at the table's lock.
pub struct Recent<T: ?Sized + 'static>(Box<[Slot<T>; 4096]>);

/// A number and its value, or nothing yet.
type Slot<T> = Cell<Option<(u32, &'static T)>>;

impl<T: ?Sized> Recent<T> {
    /// Returns the slot for the values of a bucket.
    #[inline]
    fn slot(&self, bucket: u32) -> &Slot<T> {
        &self.0[bucket as usize % self.0.len()]
    }
}

impl<T: ?Sized> Default for Recent<T> {
    fn default() -> Self {
        Self(Box::new([const { Cell::new(None) }; _]))
    }
}

/// Where a value is in a table, or would go.
enum Place<T: ?Sized + 'static> {
    /// The value has this number, and this is the table's copy of it.
    Taken(u32, &'static T),
    /// The value is new, and this number is free for it.
    Free(u32),
}

impl<T: ?Sized + Ord> Table<T> {
    /// Makes an empty table that gives numbers from a range.
    pub const fn new(numbers: Range<u32>) -> Self {
        Self { numbers, values: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)) }
    }

    /// Returns the number of a value. `copy` is called only if the value is new.
    #[inline]
    pub fn number(
        &self,
        value: &T,
        hash: u32,
        recent: &Recent<T>,
        copy: impl FnOnce() -> Box<T>,
    ) -> u32 {
        let slot = recent.slot(hash % self.bucket_count());
        if let Some((number, known)) = slot.get()
            && known == value
        {
            return number;
        }
        let (number, kept) = self.entry(value, hash, copy);
        slot.set(Some((number, kept)));
        number
    }

    /// Finds or adds a value. Returns its number, and the table's own copy of it.
    fn entry(&self, value: &T, hash: u32, copy: impl FnOnce() -> Box<T>) -> (u32, &'static T) {
        let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
        if let Place::Taken(number, kept) = self.place(&values, value, hash) {
            return (number, kept);
        }
        drop(values);
        // Another thread may add the value before this one has the lock.
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        match self.place(&values, value, hash) {
            Place::Taken(number, kept) => (number, kept),
            Place::Free(number) => {
                let kept = Box::leak(copy());
                values.insert(number, kept);
                (number, kept)
            }
        }
    }

    /// Returns the value of a number that this table has given.
    #[inline]
    pub fn value(&self, number: u32, recent: &Recent<T>) -> &'static T {
        let slot = recent.slot(self.bucket(number));
        match slot.get() {
            Some((known, value)) if known == number => value,
            _ => {
                let value = self.values.read().unwrap_or_else(PoisonError::into_inner)[&number];
                slot.set(Some((number, value)));
                value
            }
        }
    }

    /// Returns the bucket of a number, which unlike the number is the same in every process.
    #[inline]
    pub fn bucket(&self, number: u32) -> u32 {
        (number - self.numbers.start) / BUCKET
    }

    fn bucket_count(&self) -> u32 {
        (self.numbers.end - self.numbers.start) / BUCKET
    }

    fn place(&self, values: &FxHashMap<u32, &'static T>, value: &T, hash: u32) -> Place<T> {
        let buckets = self.bucket_count();
        let mut bucket = hash % buckets;
        loop {
            let mut step = BUCKET / 2;
            let mut number = self.numbers.start + bucket * BUCKET + step;
            while step > 0 {
                step /= 2;
                let Some(&other) = values.get(&number) else { return Place::Free(number) };
                match value.cmp(other) {
                    Ordering::Equal => return Place::Taken(number, other),
                    Ordering::Less => number -= step,
                    Ordering::Greater => number += step,
                }
            }
            bucket = (bucket + 1) % buckets;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_with_one_hash_sort_alike_in_any_order_of_arrival() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let table = Table::<u8>::new(100..10_000);
            let recent = Recent::default();
            let number = |value: u8| table.number(&value, 7, &recent, || Box::new(value));
            let mut values = [1, 2, 3, 4, 5];
            random.shuffle(&mut values);
            let given = values.map(number);
            assert_eq!(values.map(number), given);
            assert!([1, 2, 3, 4, 5].map(number).is_sorted());
        }
    }

    #[test]
    fn a_full_bucket_loses_no_value() {
        let table = Table::<u8>::new(0..100 * BUCKET);
        let recent = Recent::default();
        for value in 0..200 {
            let number = table.number(&value, 99, &recent, || Box::new(value));
            assert_eq!(*table.value(number, &recent), value);
        }
    }
}
