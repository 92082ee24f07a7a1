//! Sums values by their feature, and gives the sums in order without sorting.
//!
//! Each feature has a sum and a bit that says whether it is in use. Each 64 of those bits have a
//! bit in turn, so finding the features in use takes a step for each of them and one for each 4,096
//! of the others.

/// A sparse vector that is being added to.
#[derive(Default)]
pub struct Accumulator {
    /// The sum of each feature.
    sums: Vec<f64>,
    /// A bit for each feature, which is set if it has been added to.
    words: Vec<u64>,
    /// A bit for each of those words, which is set if the word is not zero.
    groups: Vec<u64>,
}

impl Accumulator {
    /// Makes room for so many features.
    pub fn reserve(&mut self, count: usize) {
        self.sums.resize(count, 0.0);
        self.words.resize(count.div_ceil(64), 0);
        self.groups.resize(count.div_ceil(64 * 64), 0);
    }

    /// Adds a value to the sum of a feature.
    #[inline(always)]
    pub fn add(&mut self, feature: u32, value: f64) {
        let feature = feature as usize;
        self.sums[feature] += value;
        self.words[feature / 64] |= 1 << (feature % 64);
        self.groups[feature / 64 / 64] |= 1 << (feature / 64 % 64);
    }

    /// Hands on each feature that has been added to, in order and with its sum, and starts anew.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(u32, f64)) {
        for (at, group) in self.groups.iter_mut().enumerate() {
            while *group != 0 {
                let place = 64 * at + group.trailing_zeros() as usize;
                *group &= *group - 1;
                let mut word = std::mem::take(&mut self.words[place]);
                while word != 0 {
                    let feature = 64 * place + word.trailing_zeros() as usize;
                    word &= word - 1;
                    visit(feature as u32, std::mem::take(&mut self.sums[feature]));
                }
            }
        }
    }
}
