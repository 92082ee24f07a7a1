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

/// Where a value is in a table, or would go.
enum Place {
    /// The value has this number.
    Taken(u32),
    /// The value is new, and this number is free for it.
    Free(u32),
}

impl<T: ?Sized + Ord> Table<T> {
    /// Makes an empty table that gives numbers from a range.
    pub const fn new(numbers: Range<u32>) -> Self {
        Self { numbers, values: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)) }
    }

    /// Returns the number of a value. `copy` is called only if the value is new.
    pub fn number(&self, value: &T, hash: u32, copy: impl FnOnce() -> Box<T>) -> u32 {
        let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
        if let Place::Taken(number) = self.place(&values, value, hash) {
            return number;
        }
        drop(values);
        // Another thread may add the value before this one has the lock.
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        match self.place(&values, value, hash) {
            Place::Taken(number) => number,
            Place::Free(number) => {
                values.insert(number, Box::leak(copy()));
                number
            }
        }
    }

    /// Returns the value of a number that this table has given.
    pub fn value(&self, number: u32) -> &'static T {
        self.values.read().unwrap_or_else(PoisonError::into_inner)[&number]
    }

    /// Returns the bucket of a number, which unlike the number is the same in every process.
    #[inline]
    pub fn bucket(&self, number: u32) -> u32 {
        (number - self.numbers.start) / BUCKET
    }

    fn place(&self, values: &FxHashMap<u32, &'static T>, value: &T, hash: u32) -> Place {
        let buckets = (self.numbers.end - self.numbers.start) / BUCKET;
        let mut bucket = hash % buckets;
        loop {
            let mut step = BUCKET / 2;
            let mut number = self.numbers.start + bucket * BUCKET + step;
            while step > 0 {
                step /= 2;
                match values.get(&number).map(|&other| value.cmp(other)) {
                    None => return Place::Free(number),
                    Some(Ordering::Equal) => return Place::Taken(number),
                    Some(Ordering::Less) => number -= step,
                    Some(Ordering::Greater) => number += step,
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
            let number = |value: u8| table.number(&value, 7, || Box::new(value));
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
        for value in 0..200 {
            let number = table.number(&value, 99, || Box::new(value));
            assert_eq!(*table.value(number), value);
        }
    }
}
