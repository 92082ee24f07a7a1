//! `wfst pds`.

use std::path::PathBuf;

use super::data::DataOptions;
use super::spec::{Context, Spec};
use super::{Result, print_aside};
use crate::base::counted;
use crate::eval::Value;
use crate::kernel::pds::{Verdict, Witness};
use crate::machine::Machine;
use crate::weight::{Weight, with_weight};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// Records whose Gram matrix is also searched for a witness
    data: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

/// Returns false if the kernel is refuted.
pub fn run(arguments: &Arguments, context: &mut Context) -> Result<bool> {
    let machine = context.machine(&arguments.spec)?;
    let verdict = with_weight!(machine.semiring(), W => judge::<W>(&machine, arguments, context)?);
    print_aside(match &verdict {
        Verdict::Proved(theorems) => {
            theorems.iter().fold("proved".into(), |text, theorem| format!("{text}\n  {theorem}"))
        }
        Verdict::Unknown(reason) => format!("unknown\n  {}", reason.replace('\n', "\n  ")),
        Verdict::Refuted(Witness::Asymmetric([x, y], [forward, backward])) => {
            format!("refuted\n  K is not symmetric:\n  K({x}, {y}) = {forward}\n  K({y}, {x}) = {backward}")
        }
        Verdict::Refuted(Witness::Negative(vector, value)) => {
            let lines: String = vector
                .iter()
                .map(|(operand, coefficient)| {
                    format!("\n  {coefficient:>6}  {operand}", coefficient = coefficient.to_string())
                })
                .collect();
            format!("refuted\n  cᵀKc = {value} < 0 for this vector c:{lines}")
        }
    })?;
    Ok(!matches!(verdict, Verdict::Refuted(_)))
}

fn judge<W: Weight>(machine: &Machine, arguments: &Arguments, context: &mut Context) -> Result<Verdict<String>> {
    let kernel = machine.typed::<W>()?.kernel("`pds`")?;
    let sample = arguments
        .data
        .as_ref()
        .map(|path| arguments.reading.read(path, &kernel, machine.tokens(), context))
        .transpose()?;
    let Some(sample) = sample else { return Ok(kernel.pds()) };
    let show = |at: usize| {
        sample.operands[at]
            .as_string()
            .map_or_else(|| sample.origins[at].to_string(), |string| Value::string(string).quoted())
    };
    Ok(
        match kernel
            .refute_on(&sample.operands)?
            .map_or_else(|| kernel.pds(), |witness| Verdict::Refuted(witness.map(show)))
        {
            Verdict::Unknown(reason) => Verdict::Unknown(format!(
                "{reason}\nThe matrix of the {} is positive semi-definite.",
                counted(sample.operands.len(), "given record")
            )),
            verdict => verdict,
        },
    )
}
