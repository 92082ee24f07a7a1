//! What each single substitution in a string does to its decision values.
//!
//! Under a kernel of windows, only the windows over the substituted position change. They all lie in
//! a short *stretch* around it. So the features of the new string are those of the old one, less
//! those of the old stretch s, plus those of the new stretch t. That gives the new sums, and also
//!
//! K(x′, x′) = K(x, x) + 2 K(x, t) − 2 K(x, s) + K(t, t) − 2 K(s, t) + K(s, s).
//!
//! Any other kernel has each new string predicted whole.

use super::{Decision, Predictor, Svm, scales};
use crate::base::Result;
use crate::kernel::Operand;
use crate::kernel::smoothing::pair_values;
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
    /// Returns the part of its string within some distance of it, before and after.
    fn stretches(&self, strings: &[Operand<Real>], reach: usize) -> [Operand<Real>; 2] {
        let string = strings[self.string].as_string().unwrap_or_default();
        let start = self.position.saturating_sub(reach);
        let old =
            &string[start..string.len().min(self.position.saturating_add(reach).saturating_add(1))];
        let mut new = old.to_vec();
        new[self.position - start] = self.symbol;
        [Operand::String(old.into()), Operand::String(new.into())]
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
    /// Computes them, if the kernel compares only windows. The stretches follow the strings among
    /// the operands, `owners` has the string of each, and `places` pairs each old one with a new one.
    fn new(
        svm: &Svm,
        mut operands: Vec<Operand<Real>>,
        owners: &[usize],
        places: &[[usize; 2]],
    ) -> Result<Option<Self>> {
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
        pairs.extend(places);
        let Some(mut own) = pair_values(&svm.kernel, &operands, &pairs)? else { return Ok(None) };
        let mut with_string = own.split_off(operands.len());
        let with_old = with_string.split_off(owners.len());

        for (at, string) in long_strings {
            let support = vec![string];
            let scale = scales(&svm.kernel, &support)?[0];
            own[at] = if scale == 0.0 { 0.0 } else { scale.powi(-2) };
            let alone = Svm {
                kernel: svm.kernel.clone(),
                normalize: false,
                folds_case: false,
                columns: Default::default(),
                classes: Vec::new(),
                support,
                decisions: vec![Decision { bias: 0.0, terms: vec![(0, 1.0)] }],
                sigmoids: Vec::new(),
            };
            let members: Vec<usize> = (0..owners.len()).filter(|&own| owners[own] == at).collect();
            let stretches =
                members.iter().map(|own| operands[string_count + own].clone()).collect();
            let values = Predictor::folded(alone.into()).unnormalized(stretches)?;
            for (member, value) in members.into_iter().zip(values) {
                with_string[member] = value;
            }
        }
        Ok(Some(Self { own, with_string, with_old }))
    }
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
        if let Some(longest) = self.svm().kernel.longest_window(alphabet)?
            && let Some(effects) =
                self.by_stretches(strings, substitutions, longest.saturating_sub(1))?
        {
            return Ok(effects);
        }
        let width = self.svm().decisions.len();
        let (before, _) = self.decide(strings.to_vec())?;
        let longest = strings.iter().map(Operand::size).max().unwrap_or(0);
        let mut effects = Vec::with_capacity(substitutions.len() * width);
        for substitutions in substitutions.chunks(SYMBOLS_AT_ONCE / (longest + 1) + 1) {
            let whole = |substitution: &Substitution| {
                substitution.stretches(strings, usize::MAX)[1].clone()
            };
            let (after, _) = self.decide(substitutions.iter().map(whole).collect())?;
            for (substitution, after) in substitutions.iter().zip(after.chunks(width)) {
                let before = &before[substitution.string * width..];
                effects.extend(after.iter().zip(before).map(|(after, before)| after - before));
            }
        }
        Ok(effects)
    }

    /// Does the same from the stretches within some distance, unless they do not give K(x′, x′).
    fn by_stretches(
        &mut self,
        strings: &[Operand<Real>],
        substitutions: &[Substitution],
        reach: usize,
    ) -> Result<Option<Vec<f64>>> {
        let width = self.svm().decisions.len();
        let mut operands = strings.to_vec();
        // For each substitution, the places of its old and its new stretch among the operands.
        let mut places: Vec<[usize; 2]> = Vec::with_capacity(substitutions.len());
        let mut owners = Vec::new();
        let same_place = |one: &Substitution, next: &Substitution| {
            (one.string, one.position) == (next.string, next.position)
        };
        for alike in substitutions.chunk_by(same_place) {
            let old_place = operands.len();
            for substitution in alike {
                let [old, new] = substitution.stretches(strings, reach);
                if operands.len() == old_place {
                    operands.push(old);
                }
                places.push([old_place, operands.len()]);
                operands.push(new);
            }
            owners.resize(operands.len() - strings.len(), alike[0].string);
        }
        let is_normalized = self.svm().normalize;
        let first_summed = if is_normalized { 0 } else { strings.len() };
        let mut sums = vec![0.0; first_summed * width];
        sums.extend(self.unnormalized(operands[first_summed..].to_vec())?);
        let change =
            |[old, new]: [usize; 2], at: usize| sums[new * width + at] - sums[old * width + at];
        if !is_normalized {
            return Ok(Some(
                places
                    .iter()
                    .flat_map(|&pair| (0..width).map(move |at| change(pair, at)))
                    .collect(),
            ));
        }

        let Some(Overlaps { own, with_string, with_old }) =
            Overlaps::new(self.svm(), operands, &owners, &places)?
        else {
            return Ok(None);
        };
        let mut effects = Vec::with_capacity(substitutions.len() * width);
        for (&[old, new], between) in places.iter().zip(with_old) {
            let string = owners[old - strings.len()];
            let overlap = with_string[new - strings.len()] - with_string[old - strings.len()];
            let before = own[string];
            let after = before + 2.0 * overlap + (own[new] + own[old] - 2.0 * between);
            if before == 0.0 && after == 0.0 {
                effects.extend(std::iter::repeat_n(0.0, width));
                continue;
            }
            if !((1e-100..1e100).contains(&before) && after > LEAST_SHARE * before) {
                return Ok(None);
            }
            for at in 0..width {
                let sum = sums[string * width + at];
                effects.push((sum + change([old, new], at)) / after.sqrt() - sum / before.sqrt());
            }
        }
        Ok(Some(effects))
    }
}
