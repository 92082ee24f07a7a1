//! A function of another engine's values.

use super::engine::{Block, Engine, values_of};
use super::plan::{Build, Plan};
use super::range::{SAFE, extreme_value};
use super::strategies::pairs;
use crate::base::{Failure, Result};
use crate::kernel::{Function, Kernel};
use crate::weight::Real;

/// Plans the kernel `whole`, which is a function of `body`, from the plan for that.
pub fn plan(
    whole: &Kernel<Real>,
    body: &Kernel<Real>,
    function: &Function<Real>,
    inner: Plan,
) -> Plan {
    let inner = inner.titled(&format!("{} on the values of:", function.description()));
    let whole = whole.clone();
    let body = body.clone();
    let function = function.clone();
    let build_inner = inner.build;
    let build: Build = Box::new(move |corpus| {
        let inner = build_inner(corpus)?;
        let own_values = inner.diagonal(corpus.data.operands.len())?;
        // The function may bring back into range what `f64` cannot hold.
        let has_mild_width = match &function {
            Function::Gaussian(width) => SAFE.contains(&width.0.to_f64().powi(2)),
            Function::Normalized | Function::Exponential => true,
        };
        if !has_mild_width || extreme_value(&body, corpus.data, &own_values)?.is_some() {
            return (pairs::offer(whole, None, corpus).build)(corpus);
        }
        if matches!(function, Function::Normalized)
            && own_values.iter().any(|own| SAFE.contains(&-own))
        {
            return Err(Failure::NegativeNorm);
        }
        let root = |own: &f64| if SAFE.contains(own) { own.sqrt() } else { f64::INFINITY };
        let roots = own_values.iter().map(root).collect();
        Ok(Box::new(Mapped { inner, function, own_values, roots }))
    });
    Plan { build, ..inner }
}

/// The engine for a function of a kernel.
struct Mapped {
    /// The engine for that kernel.
    inner: Box<dyn Engine>,
    /// The function of its values.
    function: Function<Real>,
    /// That kernel's K(x, x) for each operand.
    own_values: Vec<f64>,
    /// The square root of each, or infinity in place of zero.
    roots: Vec<f64>,
}

impl Mapped {
    /// Returns the function's value for two operands, given the kernel's.
    #[inline]
    fn apply(&self, between: f64, row: usize, column: usize) -> f64 {
        if row == column {
            return self.own_value(row);
        }
        match &self.function {
            Function::Normalized => between / (self.roots[row] * self.roots[column]),
            Function::Exponential => between.exp(),
            Function::Gaussian(width) => {
                let distance = self.own_values[row] + self.own_values[column] - 2.0 * between;
                (-distance / width.0.to_f64().powi(2)).exp()
            }
        }
    }

    /// Returns the function's value for an operand and itself, without the errors of rounding.
    fn own_value(&self, operand: usize) -> f64 {
        match self.function {
            Function::Normalized => self.roots[operand].is_finite().into(),
            Function::Exponential => self.own_values[operand].exp(),
            Function::Gaussian(_) => 1.0,
        }
    }
}

impl Engine for Mapped {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let columns = block.columns.clone();
        let values = values_of(&*self.inner, block.rows.clone(), columns.clone())?;
        for (row, values) in block.rows.clone().zip(values.chunks_exact(columns.len())) {
            let entries = block.row(row).iter_mut().zip(values);
            for ((sum, &value), column) in entries.zip(columns.clone()) {
                *sum += scale * self.apply(value, row, column);
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        Ok((0..count).map(|operand| self.own_value(operand)).collect())
    }
}
