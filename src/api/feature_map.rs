//! A kernel's features as the columns of a sparse matrix.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Data, Result};
use crate::base::{Error, Failure, limits};
use crate::kernel::Operand;
use crate::kernel::space::{Space, Vector};
use crate::machine::Machine;
use crate::weight::Real;

/// A matrix in compressed sparse row form, as SciPy's `csr_array` takes it.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows {
    /// Where each row starts among the entries, and then where the last one ends.
    pub offsets: Vec<i64>,
    /// The column of each entry. Those of one row ascend.
    pub columns: Vec<i32>,
    /// The value of each entry, which is not zero.
    pub values: Vec<f64>,
}

impl SparseRows {
    /// Makes a matrix with no row.
    fn new() -> Self {
        Self { offsets: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    /// Adds some rows.
    fn extend(&mut self, vectors: Vec<Vector>) -> Result<()> {
        for vector in vectors {
            self.columns.extend(vector.iter().map(|&(column, _)| column as i32));
            self.values.extend(vector.iter().map(|&(_, value)| value));
            self.offsets.push(self.values.len() as i64);
        }
        Ok(limits::proceed()?)
    }

    /// Puts matrices of `height` rows side by side. Each has the columns of its space.
    fn joined(mut parts: Vec<Self>, spaces: &[Space], height: usize) -> Self {
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mut whole = Self::new();
        for row in 0..height {
            let mut first = 0;
            for (part, space) in parts.iter().zip(spaces) {
                let entries = part.offsets[row] as usize..part.offsets[row + 1] as usize;
                whole.columns.extend(part.columns[entries.clone()].iter().map(|own| first + own));
                whole.values.extend_from_slice(&part.values[entries]);
                first += space.len() as i32;
            }
            whole.offsets.push(whole.values.len() as i64);
        }
        whole
    }
}

/// A map from records to vectors whose dot products are a kernel's values. Cloning one copies
/// nothing.
///
/// Its columns are the features of the data that it was fitted to: term by term, and in the order
/// that they first occur. So fitting to the same data gives the same map.
///
/// ```
/// use wfst::{Data, FeatureMap, Interpreter, Settings};
///
/// let kernel = Interpreter::new(Settings::default(), std::io::sink()).machine("spectrum(2)")?;
/// let map = FeatureMap::fit(&kernel, &Data::new(["abab"]))?;
/// assert_eq!(map.names(), ["ab", "ba"]);
/// let rows = map.transform(&Data::new(["babac"]))?;
/// assert_eq!((rows.columns, rows.values), (vec![0, 1], vec![1.0, 2.0]));
/// # Ok::<(), wfst::Diagnostic>(())
/// ```
#[derive(Clone)]
pub struct FeatureMap {
    kernel: Candidate,
    /// The features of each term.
    spaces: Arc<[Space]>,
    /// Whether the data was folded to upper case, as other data must then be.
    folds_case: bool,
}

impl FeatureMap {
    /// Fixes the columns to the features that a kernel finds in some data.
    ///
    /// The kernel must be a sum of positive multiples of constants and of terms `T ∘ T⁻¹`, which
    /// may have an acceptor in the middle or be taken both ways.
    pub fn fit(kernel: &Machine, data: &Data) -> Result<Self> {
        Self::fit_with(kernel, data, &mut |_, _| Ok(()))
    }

    /// Fits a map, and gives the rows of the same data in the same pass.
    pub fn fit_transform(kernel: &Machine, data: &Data) -> Result<(Self, SparseRows)> {
        let mut parts = Vec::new();
        let map = Self::fit_with(kernel, data, &mut |term, vectors| {
            parts.resize_with(term + 1, SparseRows::new);
            parts[term].extend(vectors)
        })?;
        let rows = SparseRows::joined(parts, &map.spaces, data.len());
        Ok((map, rows))
    }

    /// Fits a map, and hands on the vectors of each term in turn, a batch at a time.
    fn fit_with(
        kernel: &Machine,
        data: &Data,
        visit: &mut dyn FnMut(usize, Vec<Vector>) -> Result<()>,
    ) -> Result<Self> {
        let kernel = Candidate::new("the kernel", kernel)?;
        let operands = kernel.operands(data)?;
        data.check_for(kernel.machine())?;
        let mut spaces = Space::all_of(&kernel.kernel, &operands).map_err(featureless)?;
        for (term, space) in spaces.iter_mut().enumerate() {
            for batch in operands.chunks(space.batch_size(&operands)) {
                visit(term, space.learn(batch).map_err(featureless)?)?;
            }
        }
        let map = Self { kernel, spaces: spaces.into(), folds_case: data.is_folded() };
        limits::within(map.column_count(), &limits::FEATURE_VALUES, "features")?;
        Ok(map)
    }

    /// Returns the number of columns.
    pub fn column_count(&self) -> usize {
        self.spaces.iter().map(Space::len).sum()
    }

    /// Lists the name of each column, as [`Svm::features`](crate::Svm::features) spells it. A name
    /// that an earlier column has is followed by a number, as in `ab (2)`.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.spaces.iter().flat_map(Space::names).collect();
        let mut taken = FxHashSet::default();
        let repeated: Vec<usize> =
            (0..names.len()).filter(|&at| !taken.insert(&names[at])).collect();

        let mut counts = FxHashMap::default();
        let mut renamed = Vec::new();
        for &at in &repeated {
            let count = counts.entry(&names[at]).or_insert(1);
            renamed.push(loop {
                *count += 1;
                let name = format!("{} ({count})", names[at]);
                if !taken.contains(&name) {
                    break name;
                }
            });
        }
        for (at, name) in repeated.into_iter().zip(renamed) {
            names[at] = name;
        }
        names
    }

    /// Returns a row for each record. Features that are no column are dropped.
    pub fn transform(&self, data: &Data) -> Result<SparseRows> {
        let operands: Vec<Operand<Real>> = self.kernel.operands(&data.cased(self.folds_case))?;
        let mut parts = Vec::new();
        for space in self.spaces.iter() {
            let mut part = SparseRows::new();
            for batch in operands.chunks(space.batch_size(&operands)) {
                part.extend(space.find(batch)?)?;
            }
            parts.push(part);
        }
        Ok(SparseRows::joined(parts, &self.spaces, data.len()))
    }
}

/// Adds to the error for a kernel without such features what works all the same.
fn featureless(failure: Failure) -> Error {
    match failure {
        Failure::NoFeatures | Failure::NegativeFeature | Failure::Infinite(_) => {
            Error::from(failure).with_hint("a Gram matrix serves any kernel")
        }
        other => other.into(),
    }
}
