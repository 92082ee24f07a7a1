//! Linear independence of sparse vectors of rationals, by Gaussian elimination.

use std::collections::BTreeMap;

use super::Rational;
use crate::base::{Budget, Result};

/// The entries of a vector that are not zero.
pub type SparseVector<K> = BTreeMap<K, Rational>;

/// Adds to one entry of a vector.
pub fn add_entry<K: Ord>(vector: &mut SparseVector<K>, place: K, value: Rational) {
    let sum = match vector.remove(&place) {
        Some(old) => &old + &value,
        None => value,
    };
    if !sum.is_zero() {
        vector.insert(place, sum);
    }
}

/// Independent vectors in echelon form, each under the place of its first entry.
#[derive(Default)]
pub struct Basis<K>(BTreeMap<K, SparseVector<K>>);

impl<K: Copy + Ord> Basis<K> {
    /// Adds a vector, and tells whether it was independent of the others.
    pub fn extend(&mut self, mut vector: SparseVector<K>, budget: &mut Budget) -> Result<bool> {
        while let Some((&pivot, value)) = vector.first_key_value() {
            let Some(row) = self.0.get(&pivot) else {
                self.0.insert(pivot, vector);
                return Ok(true);
            };
            let factor = value / &row[&pivot];
            budget.spend(row.len() * (4 + factor.bits() as usize / 16))?;
            for (&place, value) in row {
                add_entry(&mut vector, place, -&(value * &factor));
            }
        }
        Ok(false)
    }
}
