//! What each single substitution in a string does to its decision values.
//!
//! Under a kernel of windows, only the windows over the substituted position change. They all lie in
//! a short *stretch* around it. So the features of the new string are those of the old one, less
//! those of the old stretch s, plus those of the new stretch t. That gives the new sums, and also
//!
//! K(x′, x′) = K(x, x) + 2 K(x, t) − 2 K(x, s) + K(t, t) − 2 K(s, t) + K(s, s).
//!
//! Any other kernel has each new string predicted whole.

use super::{Decision, PLAIN, Predictor, Svm, own_value_of, scales};
use crate::base::Result;
use crate::kernel::smoothing::pair_values;
use crate::kernel::{Kernel, Operand};
use crate::symbol::Symbol;
use crate::weight::Real;

/// Whole strings with about this many symbols are held at once.
const SYMBOLS_AT_ONCE: usize = 1 << 21;
/// A longer string is folded, so that a stretch need not be slid along all of it.
const LONGEST_SLID: usize = 4_000;
/// A K(x′, x′) below this share of K(x, x) may be nothing but rounding.
const LEAST_SHARE: f64 = 1e-6;

/// One symbol in place of another.
#[derive(Clone, Copy)]
pub struct Substitution {
    /// The number of the string.
    pub string: usize,
    /// The position there, from zero.
    pub position: usize,
    /// The new symbol.
    pub symbol: Symbol,
}

impl Substitution {
    /// Returns the symbols within some distance of it, before it is made, and its place among them.
    fn surroundings<'a>(
        &self,
        strings: &'a [Operand<Real>],
        reach: usize,
    ) -> (&'a [Symbol], usize) {
        let string = strings[self.string].as_string().unwrap_or_default();
        let start = self.position.saturating_sub(reach);
        let end = string.len().min(self.position.saturating_add(reach).saturating_add(1));
        (&string[start..end], self.position - start)
    }

    /// Returns the part of its string within some distance of it, before it is made.
    fn old_stretch(&self, strings: &[Operand<Real>], reach: usize) -> Operand<Real> {
        let (symbols, _) = self.surroundings(strings, reach);
        Operand::String(symbols.into())
    }

    /// Returns the same part after it is made.
    fn new_stretch(&self, strings: &[Operand<Real>], reach: usize) -> Operand<Real> {
        let (symbols, place) = self.surroundings(strings, reach);
        let mut symbols = symbols.to_vec();
        symbols[place] = self.symbol;
        Operand::String(symbols.into())
    }
}

/// The two stretches of one substitution, by their places among the operands.
#[derive(Clone, Copy)]
struct Change {
    /// The stretch before it is made.
    old: usize,
    /// The stretch after it is made.
    new: usize,
}

/// Some strings, and the stretches around their substitutions.
struct Stretches {
    /// The strings, and then the stretches. Substitutions at one position share their old one.
    operands: Vec<Operand<Real>>,
    /// The string of each stretch.
    owners: Vec<usize>,
    /// The stretches of each substitution.
    changes: Vec<Change>,
}

impl Stretches {
    /// Cuts out what is within some distance of each substitution.
    fn new(strings: &[Operand<Real>], substitutions: &[Substitution], reach: usize) -> Self {
        let mut operands = strings.to_vec();
        let mut owners = Vec::new();
        let mut changes = Vec::with_capacity(substitutions.len());
        let same_place = |one: &Substitution, next: &Substitution| {
            one.string == next.string && one.position == next.position
        };
        for alike in substitutions.chunk_by(same_place) {
            let old = operands.len();
            operands.push(alike[0].old_stretch(strings, reach));
            for substitution in alike {
                changes.push(Change { old, new: operands.len() });
                operands.push(substitution.new_stretch(strings, reach));
            }
            owners.resize(operands.len() - strings.len(), alike[0].string);
        }
        Self { operands, owners, changes }
    }
}

/// The kernel's values among some strings and their stretches.
struct Overlaps {
    /// K(x, x) for each string, and then for each stretch.
    own: Vec<f64>,
    /// The value of each stretch with its string.
    with_string: Vec<f64>,
    /// The value of each new stretch with the old one.
    with_old: Vec<f64>,
}

impl Overlaps {
    /// Computes them, if the kernel compares only windows.
    fn new(kernel: &Kernel<Real>, stretches: &Stretches) -> Result<Option<Self>> {
        let Stretches { owners, changes, .. } = stretches;
        let mut operands = stretches.operands.clone();
        let string_count = operands.len() - owners.len();
        let mut long_strings = Vec::new();
        for (at, string) in operands[..string_count].iter_mut().enumerate() {
            if string.size() > LONGEST_SLID {
                long_strings.push((at, std::mem::replace(string, Operand::String([].into()))));
            }
        }
        // One call for all pairs prepares each operand only once.
        let mut pairs: Vec<[usize; 2]> = (0..operands.len()).map(|at| [at, at]).collect();
        pairs.extend((string_count..).zip(owners).map(|(stretch, &owner)| [stretch, owner]));
        pairs.extend(changes.iter().map(|change| [change.old, change.new]));
        let Some(mut own) = pair_values(kernel, &operands, &pairs)? else { return Ok(None) };
        let mut with_string = own.split_off(operands.len());
        let with_old = with_string.split_off(owners.len());

        for (at, string) in long_strings {
            own[at] = own_value_of(scales(kernel, std::slice::from_ref(&string))?[0]);
            let members: Vec<usize> = (0..owners.len()).filter(|&own| owners[own] == at).collect();
            let others = members.iter().map(|own| operands[string_count + own].clone()).collect();
            for (member, value) in members.into_iter().zip(values_with(kernel, string, others)?) {
                with_string[member] = value;
            }
        }
        Ok(Some(Self { own, with_string, with_old }))
    }
}

/// Returns the kernel's value for one string with each of some others. They are the decision values
/// of a model that has that string alone, and which can be folded.
fn values_with(
    kernel: &Kernel<Real>,
    string: Operand<Real>,
    others: Vec<Operand<Real>>,
) -> Result<Vec<f64>> {
    let alone = Svm {
        kernel: kernel.clone(),
        normalize: false,
        folds_case: false,
        columns: Default::default(),
        classes: Vec::new(),
        support: vec![string],
        decisions: vec![Decision { bias: 0.0, terms: vec![(0, 1.0)] }],
        sigmoids: Vec::new(),
    };
    Predictor::folded(alone.into()).unnormalized(others)
}

impl Predictor {
    /// Returns the change in each decision value for each of some substitutions in turn. `alphabet`
    /// has the symbols of the strings, of the substitutions and of the support vectors.
    pub fn effects(
        &mut self,
        strings: &[Operand<Real>],
        substitutions: &[Substitution],
        alphabet: &[Symbol],
    ) -> Result<Vec<f64>> {
        if let Some(longest) = self.svm().kernel.longest_window(alphabet)? {
            let stretches = Stretches::new(strings, substitutions, longest.saturating_sub(1));
            if !self.svm().normalize {
                return self.plain_effects(&stretches);
            }
            if let Some(effects) = self.normalized_effects(&stretches)? {
                return Ok(effects);
            }
        }
        let width = self.svm().decisions.len();
        let (before, _) = self.decide(strings.to_vec())?;
        let longest = strings.iter().map(Operand::size).max().unwrap_or(0);
        let mut effects = Vec::with_capacity(substitutions.len() * width);
        for substitutions in substitutions.chunks(SYMBOLS_AT_ONCE / (longest + 1) + 1) {
            let whole = |substitution: &Substitution| substitution.new_stretch(strings, usize::MAX);
            let (after, _) = self.decide(substitutions.iter().map(whole).collect())?;
            for (substitution, after) in substitutions.iter().zip(after.chunks(width)) {
                let before = &before[substitution.string * width..];
                effects.extend(after.iter().zip(before).map(|(after, before)| after - before));
            }
        }
        Ok(effects)
    }

    /// Returns the effects under a kernel that is not normalized, which are those on the stretches.
    fn plain_effects(&mut self, stretches: &Stretches) -> Result<Vec<f64>> {
        let Stretches { operands, owners, changes } = stretches;
        let width = self.svm().decisions.len();
        let string_count = operands.len() - owners.len();
        let sums = self.unnormalized(operands[string_count..].to_vec())?;
        let sum = |stretch: usize, at: usize| sums[(stretch - string_count) * width + at];
        let mut effects = Vec::with_capacity(changes.len() * width);
        for &Change { old, new } in changes {
            effects.extend((0..width).map(|at| sum(new, at) - sum(old, at)));
        }
        Ok(effects)
    }

    /// Returns the effects under a normalized kernel, unless the stretches do not give K(x′, x′).
    fn normalized_effects(&mut self, stretches: &Stretches) -> Result<Option<Vec<f64>>> {
        let Stretches { operands, owners, changes } = stretches;
        let width = self.svm().decisions.len();
        let string_count = operands.len() - owners.len();
        let sums = self.unnormalized(operands.clone())?;
        let sum = |operand: usize, at: usize| sums[operand * width + at];
        let overlaps = Overlaps::new(&self.svm().kernel, stretches)?;
        let Some(Overlaps { own, with_string, with_old }) = overlaps else { return Ok(None) };

        let mut effects = Vec::with_capacity(changes.len() * width);
        for (&Change { old, new }, between) in changes.iter().zip(with_old) {
            let string = owners[old - string_count];
            let overlap = with_string[new - string_count] - with_string[old - string_count];
            let before = own[string];
            let after = before + 2.0 * overlap + (own[new] + own[old] - 2.0 * between);
            if before == 0.0 && after == 0.0 {
                effects.extend(std::iter::repeat_n(0.0, width));
                continue;
            }
            if !(PLAIN.contains(&before) && after > LEAST_SHARE * before) {
                return Ok(None);
            }
            for at in 0..width {
                let changed = sum(string, at) + (sum(new, at) - sum(old, at));
                effects.push(changed / after.sqrt() - sum(string, at) / before.sqrt());
            }
        }
        Ok(Some(effects))
    }
}
