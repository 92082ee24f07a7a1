//! Multiplies a table of all windows by the kernel's matrix on them, without forming that matrix.
//!
//! **Idea.** At each position a mask either keeps the symbol, which is the identity, or ignores it,
//! which sums over the alphabet. Both are diagonal once the values along that position are written
//! as their mean and their differences from it. So the table is changed to that basis one position
//! after another, multiplied by the eigenvalues, and changed back, as in the Walsh–Hadamard
//! transform. The last few positions lie within one vector, and get a small dense matrix instead.
//!
//! **Costs** two passes over the table for each position, whatever the number of masks. The
//! recursion is depth first, so all but the first few passes stay in the cache.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::base::{Numbering, vector_level};
use crate::kernel::gram::Window;

/// The number of cells in a line.
const WIDTH: usize = 16;
/// A block with up to this many lines is taken through all its positions at once.
const SMALL_BLOCK: usize = 256;
/// A block with more lines than this is worth sharing among threads.
const LARGE_BLOCK: usize = 16_384;
/// The most cells that a table may have.
const MOST_CELLS: usize = 1 << 25;
/// This many cells of a table fit the cache together.
pub const SECTION: usize = 1 << 17;
/// The largest alphabet that gets a table.
const LARGEST_BASE: usize = 64;
/// The longest window that gets a table.
pub const LONGEST: usize = 16;

/// A precision in which tables are held.
pub trait Float:
    Pod
    + Default
    + Send
    + Sync
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
    /// Rounds a number to this precision.
    fn of(value: f64) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

/// The cells that vector instructions take together.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
struct Line<F>([F; WIDTH]);

impl<F: Float> Line<F> {
    /// Combines each cell with the same one of another line.
    #[inline(always)]
    fn with(mut self, other: &Self, combine: impl Fn(F, F) -> F) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }
}

/// A number for each window over an alphabet.
#[derive(Default)]
pub struct Table<F> {
    /// The cells, after some padding.
    memory: Vec<F>,
    /// Where the cells start, which is where a line of the cache does.
    start: usize,
}

impl<F: Float> Table<F> {
    /// Returns the cells.
    #[inline(always)]
    pub fn cells(&self) -> &[F] {
        &self.memory[self.start..]
    }

    /// Returns the cells, to be changed.
    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [F] {
        &mut self.memory[self.start..]
    }

    /// Returns the number in a cell.
    #[inline(always)]
    pub fn get(&self, cell: u32) -> f64 {
        self.cells()[cell as usize].into()
    }

    /// Adds to the number in a cell.
    #[inline(always)]
    pub fn add(&mut self, cell: u32, value: F) {
        let own = &mut self.cells_mut()[cell as usize];
        *own = *own + value;
    }
}

/// Where each window lies in a table.
///
/// The windows that differ only in their last few symbols make a *leaf*, which is padded to whole
/// lines. The other positions are *outer*, and the first of them is the most significant.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The size of the alphabet.
    pub base: usize,
    /// The number of outer positions.
    outer: usize,
    /// The number of the others.
    inner: usize,
}

impl Layout {
    /// Lays out the windows of a length, unless there are too many.
    pub fn new(base: usize, length: usize) -> Option<Self> {
        if base > LARGEST_BASE || length > LONGEST || base.checked_pow(length as u32)? > MOST_CELLS
        {
            return None;
        }
        let mut inner = length.min(1);
        while inner < length && base.pow(inner as u32 + 1) <= WIDTH {
            inner += 1;
        }
        Some(Self { base, outer: length - inner, inner })
    }

    /// Counts the windows of a leaf.
    fn leaf_size(&self) -> usize {
        self.base.pow(self.inner as u32)
    }

    /// Counts the lines of a leaf.
    fn leaf_lines(&self) -> usize {
        self.leaf_size().div_ceil(WIDTH)
    }

    /// Counts the cells of a table.
    pub fn size(&self) -> usize {
        self.base.pow(self.outer as u32) * self.leaf_lines() * WIDTH
    }

    /// Returns what each digit at a position adds to a window's cell.
    pub fn unit(&self, position: usize) -> u32 {
        let unit = match self.outer.checked_sub(position + 1) {
            Some(later) => self.base.pow(later as u32) * self.leaf_lines() * WIDTH,
            None => self.base.pow((self.outer + self.inner - 1 - position) as u32),
        };
        unit as u32
    }

    /// Estimates the nanoseconds of clearing a table and transforming it, in single precision.
    pub fn cost(&self) -> f64 {
        self.size() as f64 * (1.0 + 0.3 * self.outer as f64 + 0.06 * self.leaf_size() as f64)
    }

    /// Makes a table all zeros, with a cell for each window.
    pub fn clear<F: Float>(&self, table: &mut Table<F>) {
        table.memory.clear();
        table.memory.reserve(self.size() + WIDTH);
        table.start = table.memory.as_ptr().align_offset(64).min(WIDTH);
        table.memory.resize(table.start + self.size(), F::default());
    }
}

/// The matrix of a kernel on all windows.
pub struct Transform<F> {
    layout: Layout,
    /// The distinct matrices for leaves, each as its rows in turn.
    matrices: Vec<Vec<Line<F>>>,
    /// The matrix for each *support*: the set of outer positions at which a leaf holds differences
    /// and not means. Bit 0 is the first position.
    matrix_of: Vec<u32>,
}

impl<F: Float> Transform<F> {
    /// Prepares the matrix of some masks.
    pub fn new(layout: Layout, window: &Window) -> Self {
        // A mask multiplies a mean that it ignores by the base, and removes a difference. So a
        // support gets the masks that keep all of it, which are told apart by their inner part.
        let supports = 1 << layout.outer;
        let mut coefficients = vec![0.0; 1 << window.length];
        for &(mask, coefficient) in &window.masks {
            let ignored = layout.outer as u32 - (mask as usize % supports).count_ones();
            coefficients[mask as usize] += coefficient * layout.base.pow(ignored) as f64;
        }
        for position in 0..layout.outer {
            for mask in (0..coefficients.len()).filter(|mask| mask >> position & 1 == 0) {
                coefficients[mask] += coefficients[mask | 1 << position];
            }
        }

        let mut distinct: Numbering<Vec<u64>> = Numbering::default();
        let mut matrices = Vec::new();
        let mut matrix_of = Vec::new();
        for support in 0..supports {
            let own: Vec<f64> = coefficients[support..].iter().step_by(supports).copied().collect();
            matrix_of.push(distinct.number(own.iter().map(|value| value.to_bits()).collect()));
            if matrices.len() < distinct.len() {
                matrices.push(leaf_matrix(&layout, &own));
            }
        }
        Self { layout, matrices, matrix_of }
    }

    /// Multiplies a table by the matrix.
    pub fn apply(&self, table: &mut Table<F>) {
        debug_assert_eq!(table.cells().len(), self.layout.size());
        self.apply_to(bytemuck::cast_slice_mut(table.cells_mut()), 0, 0);
    }

    /// Transforms the block of windows that share all before a position, and with it a support.
    fn apply_to(&self, block: &mut [Line<F>], position: usize, support: usize) {
        let base = self.layout.base;
        if block.len() <= SMALL_BLOCK {
            return dispatch!(vector_level(), _simd => self.apply_to_small(block, position, support));
        }
        let part_size = block.len() / base;
        let inner = |(digit, part): (usize, &mut [Line<F>])| {
            self.apply_to(part, position + 1, support | usize::from(digit > 0) << position)
        };
        dispatch!(vector_level(), _simd => to_differences(block, base));
        if block.len() > LARGE_BLOCK {
            block.par_chunks_mut(part_size).enumerate().for_each(inner);
        } else {
            block.chunks_mut(part_size).enumerate().for_each(inner);
        }
        dispatch!(vector_level(), _simd => from_differences(block, base));
    }

    /// Does the same for a block that fits the nearest cache, without recursion.
    #[inline(always)]
    fn apply_to_small(&self, block: &mut [Line<F>], first: usize, mut support: usize) {
        let Layout { base, outer, .. } = self.layout;
        let mut size = block.len();
        for _ in first..outer {
            for part in block.chunks_exact_mut(size) {
                to_differences(part, base);
            }
            size /= base;
        }

        let mut digits = [0; LONGEST];
        for leaf in block.chunks_exact_mut(size) {
            multiply(leaf, &self.matrices[self.matrix_of[support] as usize]);
            for position in (first..outer).rev() {
                digits[position] += 1;
                if digits[position] < base {
                    support |= 1 << position;
                    break;
                }
                digits[position] = 0;
                support &= !(1 << position);
            }
        }

        for _ in first..outer {
            size *= base;
            for part in block.chunks_exact_mut(size) {
                from_differences(part, base);
            }
        }
    }
}

/// Returns the matrix for a leaf, given the coefficient of each mask on the inner positions.
fn leaf_matrix<F: Float>(layout: &Layout, coefficients: &[f64]) -> Vec<Line<F>> {
    let lines = layout.leaf_lines();
    let mut matrix = vec![Line::<F>::default(); layout.leaf_size() * lines];
    for row in 0..layout.leaf_size() {
        for column in 0..layout.leaf_size() {
            let mut equal = 0;
            for position in 0..layout.inner {
                let unit = layout.unit(layout.outer + position) as usize;
                equal |= usize::from(row / unit % layout.base == column / unit % layout.base)
                    << position;
            }
            let masks = (0..coefficients.len()).filter(|mask| mask & !equal == 0);
            let value: f64 = masks.map(|mask| coefficients[mask]).sum();
            matrix[row * lines + column / WIDTH].0[column % WIDTH] = F::of(value);
        }
    }
    matrix
}

/// Multiplies a leaf by a symmetric matrix.
#[inline(always)]
fn multiply<F: Float>(leaf: &mut [Line<F>], matrix: &[Line<F>]) {
    // Most leaves are one line, and then everything stays in registers.
    if let [line] = leaf {
        let mut sum = Line::default();
        for (row, &value) in matrix.iter().zip(&line.0) {
            sum = sum.with(row, |sum, entry| sum + value * entry);
        }
        *line = sum;
        return;
    }
    let mut sums = [Line::default(); LARGEST_BASE / WIDTH];
    for (at, row) in matrix.chunks_exact(leaf.len()).enumerate() {
        let value = leaf[at / WIDTH].0[at % WIDTH];
        for (sum, entries) in sums.iter_mut().zip(row) {
            *sum = sum.with(entries, |sum, entry| sum + value * entry);
        }
    }
    leaf.copy_from_slice(&sums[..leaf.len()]);
}

/// Replaces the first of a block's `base` parts by their mean, and each other part by its
/// difference from that.
#[inline(always)]
fn to_differences<F: Float>(block: &mut [Line<F>], base: usize) {
    let size = block.len() / base;
    let share = F::of(1.0 / base as f64);
    for at in 0..size {
        let mut sum = block[at];
        for part in 1..base {
            sum = sum.with(&block[at + part * size], F::add);
        }
        let mean = sum.with(&Line([share; WIDTH]), F::mul);
        block[at] = mean;
        for part in 1..base {
            let line = &mut block[at + part * size];
            *line = line.with(&mean, F::sub);
        }
    }
}

/// Undoes [`to_differences`]. The difference of the first part makes those of all sum to zero.
#[inline(always)]
fn from_differences<F: Float>(block: &mut [Line<F>], base: usize) {
    let size = block.len() / base;
    for at in 0..size {
        let mean = block[at];
        let mut first = mean;
        for part in 1..base {
            let line = &mut block[at + part * size];
            first = first.with(line, F::sub);
            *line = line.with(&mean, F::add);
        }
        block[at] = first;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transform_sums_the_masks_that_two_windows_agree_under() {
        let mut random = fastrand::Rng::with_seed(0);
        for (base, length) in [(1, 3), (2, 0), (2, 13), (3, 5), (4, 1), (4, 7), (5, 3), (20, 3)] {
            let layout = Layout::new(base, length).unwrap();
            let masks = (0..6).map(|_| (random.u128(..1 << length), random.f64() - 0.5)).collect();
            let window = Window { length, masks };
            let windows: Vec<Vec<u32>> =
                (0..20).map(|_| (0..length).map(|_| random.u32(..base as u32)).collect()).collect();
            let cell = |digits: &[u32]| (0..length).map(|at| digits[at] * layout.unit(at)).sum();

            let mut table = Table::<f64>::default();
            layout.clear(&mut table);
            for (digits, count) in windows[..10].iter().zip(1..) {
                table.add(cell(digits), count.into());
            }
            Transform::new(layout, &window).apply(&mut table);
            for x in &windows {
                let mut wanted = 0.0;
                for (y, count) in windows[..10].iter().zip(1..) {
                    for &(mask, coefficient) in &window.masks {
                        if (0..length).all(|at| mask >> at & 1 == 0 || x[at] == y[at]) {
                            wanted += f64::from(count) * coefficient;
                        }
                    }
                }
                assert!((table.get(cell(x)) - wanted).abs() < 1e-9, "{base} {length}");
            }
        }
    }
}
