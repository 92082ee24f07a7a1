//! The differences as bits, where every pair saves one unit or two.
//!
//! That is Levenshtein's distance, with the pairs that save two as the equal ones. A word holds the
//! differences along 32 positions in y, and one addition carries them all through a symbol of x
//! (Myers, "A fast bit-vector algorithm for approximate string matching based on dynamic
//! programming", 1999). Each of 16 columns has a vector lane.
//!
//! No distance exceeds the longer length, so a best path stays in a band, and the words outside it are
//! left as they are. That only overstates the distance at cells that do not matter.

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};

use super::Savings;
use crate::base::{Groups, limits, vector_level};

/// The number of columns in a vector.
const LANES: usize = 16;
/// The number of positions in a word.
const BITS: usize = 32;
/// The number of symbols of x between two looks at the limits.
const STRETCH: usize = 256;

/// A word for each lane.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Words([u32; LANES]);

/// The differences of the distance along some positions in y.
#[derive(Clone, Copy)]
struct Slopes {
    /// The positions at which it rises by one.
    rises: Words,
    /// The positions at which it falls by one.
    falls: Words,
}

/// The pairs that save two units.
pub struct Bits {
    /// For each symbol of y, the symbols of x that it matches.
    matches: Groups<usize>,
}

impl Bits {
    /// Returns `None` unless every pair saves one unit or two. `savings` is square, row by row.
    pub fn new(savings: &[u8], symbols: usize) -> Option<Self> {
        if savings.iter().any(|saving| !(1..=2).contains(saving)) {
            return None;
        }
        let matching = (0..savings.len()).filter(|&at| savings[at] == 2);
        Some(Self {
            matches: Groups::collect(symbols, matching.map(|at| (at % symbols, at / symbols))),
        })
    }
}

impl Savings for Bits {
    const LANES: usize = LANES;
    const CELL_COST: f64 = 0.08;

    fn against(&self, columns: &[&[u32]]) -> impl FnMut(&[u32], &mut [u64]) {
        let longest = columns.iter().map(|column| column.len()).max().unwrap_or(0);
        let shortest = columns.iter().map(|column| column.len()).min().unwrap_or(0);
        let words = longest.div_ceil(BITS);
        let mut profile = vec![Words::default(); self.matches.len() * words];
        let mut inside = vec![Words::default(); words];
        for (lane, column) in columns.iter().enumerate() {
            for (word, codes) in column.chunks(BITS).enumerate() {
                inside[word].0[lane] = u32::MAX >> (BITS - codes.len());
                for (place, &code) in codes.iter().enumerate() {
                    for symbol in &self.matches[code as usize] {
                        profile[symbol * words + word].0[lane] |= 1 << place;
                    }
                }
            }
        }

        let mut slopes = Vec::new();
        move |x, saved| {
            slopes.clear();
            slopes
                .resize(words, Slopes { rises: Words([u32::MAX; LANES]), falls: Words::default() });
            let band = Band { behind: slack(x.len(), shortest), ahead: slack(longest, x.len()) };
            dispatch!(vector_level(), simd => {
                advance(simd, x, band, &profile, &mut slopes);
                total(simd, &slopes, &inside, saved);
            });
        }
    }
}

/// How far the position in y can be from that in x, on a best path.
#[derive(Clone, Copy)]
struct Band {
    /// The most that it can be less.
    behind: usize,
    /// The most that it can be more.
    ahead: usize,
}

/// Returns the most that a best path can get ahead in one string, given its length and the other's.
/// Each step ahead costs one, and so does each step back to the difference of the lengths.
fn slack(own: usize, other: usize) -> usize {
    own.saturating_sub(other) + own.min(other) / 2
}

/// Takes the differences through all symbols of x. `profile` has the positions that each matches.
#[inline(always)]
fn advance<S: Simd>(simd: S, x: &[u32], band: Band, profile: &[Words], slopes: &mut [Slopes]) {
    let words = slopes.len();
    for (row, &code) in x.iter().enumerate() {
        if row % STRETCH == 0 && limits::proceed().is_err() {
            return;
        }
        let matches = &profile[code as usize * words..][..words];
        // The top bit tells whether the distance grew at the position before the word, and the
        // lowest whether it shrank.
        let mut grew = u32x16::splat(simd, u32::MAX);
        let mut shrank = u32x16::splat(simd, 0);
        for word in row.saturating_sub(band.behind) / BITS..words.min((row + band.ahead) / BITS + 1)
        {
            let rises = u32x16::load_array(simd, slopes[word].rises.0);
            let falls = u32x16::load_array(simd, slopes[word].falls.0);
            let equal = u32x16::load_array(simd, matches[word].0);
            let free = equal | shrank;
            let carried = (((free & rises) + rises) ^ rises) | free;
            let grows = falls | !(carried | rises);
            let shrinks = rises & carried;

            let grown = (grows << 1) | (grew >> 31);
            let shrunk = (shrinks << 1) | shrank;
            grew = grows;
            shrank = shrinks >> 31;
            slopes[word].rises.0 = (shrunk | !(equal | falls | grown)).to_array();
            slopes[word].falls.0 = (grown & (equal | falls)).to_array();
        }
    }
}

/// Sets the units saved in each lane: none where the distance rises, and two where it falls.
#[inline(always)]
fn total<S: Simd>(simd: S, slopes: &[Slopes], inside: &[Words], saved: &mut [u64]) {
    let mut sums = u32x16::splat(simd, 0);
    for (slopes, inside) in slopes.iter().zip(inside) {
        let rises = u32x16::load_array(simd, slopes.rises.0);
        let falls = u32x16::load_array(simd, slopes.falls.0);
        let inside = u32x16::load_array(simd, inside.0);
        sums += (inside & !rises).count_ones() + (inside & falls).count_ones();
    }
    let sums = sums.to_array();
    for (lane, saved) in saved.iter_mut().enumerate() {
        *saved = sums[lane].into();
    }
}
