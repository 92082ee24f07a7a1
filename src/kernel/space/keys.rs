//! Numbers for the keys of features.
//!
//! This does the job of [`Numbering`](crate::base::Numbering) where it is done for every symbol of
//! the data. A slot holds its key, so a look-up touches one line of memory and not three.

use crate::kernel::features::stencils::NO_KEY;

/// A place in the table.
#[derive(Clone, Copy)]
struct Slot {
    /// The key, or [`NO_KEY`] if the place is free.
    key: u64,
    /// The number of that key.
    number: u32,
}

const FREE: Slot = Slot { key: NO_KEY, number: 0 };

/// Numbers keys from zero in the order that they first appear.
pub struct Keys {
    /// A hash table with linear probing. Its size is a power of two, and at least half is free.
    slots: Vec<Slot>,
    /// The keys, by number.
    keys: Vec<u64>,
}

impl Default for Keys {
    fn default() -> Self {
        Self { slots: vec![FREE; 1 << 12], keys: Vec::new() }
    }
}

impl Keys {
    /// Returns the keys, by number.
    pub fn all(&self) -> &[u64] {
        &self.keys
    }

    /// Returns the slot that has a key, or else the free one that would get it.
    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        // The high bits of this product depend on all bits of the key.
        let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut place = (hash >> (u64::BITS - self.slots.len().trailing_zeros())) as usize;
        while self.slots[place].key != key && self.slots[place].key != NO_KEY {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }

    /// Returns the number of a key, if it has one.
    #[inline(always)]
    pub fn find(&self, key: u64) -> Option<u32> {
        let slot = self.slots[self.place(key)];
        (slot.key != NO_KEY).then_some(slot.number)
    }

    /// Returns the number of a key, which is the next one if the key is new.
    #[inline(always)]
    pub fn number(&mut self, key: u64) -> u32 {
        self.find(key).unwrap_or_else(|| self.add(key))
    }

    /// Numbers a new key.
    fn add(&mut self, key: u64) -> u32 {
        debug_assert_ne!(key, NO_KEY);
        let mut unplaced = self.keys.len();
        self.keys.push(key);
        if 2 * self.keys.len() > self.slots.len() {
            self.slots = vec![FREE; 2 * self.slots.len()];
            unplaced = 0;
        }
        for number in unplaced..self.keys.len() {
            let place = self.place(self.keys[number]);
            self.slots[place] = Slot { key: self.keys[number], number: number as u32 };
        }
        self.keys.len() as u32 - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_numbers_as_the_table_grows() {
        let mut keys = Keys::default();
        for number in (0..10_000).chain(0..10_000) {
            assert_eq!(keys.number(u64::from(number) * 7), number);
        }
        assert_eq!([keys.find(21), keys.find(22), keys.find(NO_KEY)], [Some(3), None, None]);
    }
}
