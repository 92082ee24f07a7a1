//! `wfst align`.

use std::path::PathBuf;

use super::candidates::Grid;
use super::labels::Labelled;
use super::spec::Context;
use super::{Result, compile, print_aside, sink};
use crate::format::model;
use crate::learn::align;
use crate::machine::{Machine, Typed};
use crate::syntax::Diagnostic;
use crate::weight::Real;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    grid: Grid,
    /// Save the weighted sum of the kernels to this model, .wfm
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    data: Labelled,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    arguments.output.iter().for_each(|path| compile::require_model(path));
    let candidates = arguments.grid.candidates(context)?;
    let first = &candidates[0];
    let examples = arguments.data.read(&first.kernel, first.machine.tokens(), context)?;
    for candidate in &candidates {
        if candidate.check(&examples.sample, arguments.data.reading.case)? {
            return Err(Diagnostic::new(format!("{} is not PDS, so a sum with it need not be", candidate.name))
                .with_hint("`wfst pds` shows why"));
        }
    }
    let mut output = arguments.output.as_deref().map(|path| context.sink(Some(path))).transpose()?;
    let (kernels, progress): (Vec<_>, _) =
        (candidates.iter().map(|candidate| candidate.kernel.clone()).collect(), sink::progress(examples.targets.len()));
    let alignment = align(&kernels, &examples.sample.operands, &examples.targets, |rows| progress.inc(rows as u64))?;
    drop(progress);
    if let Some(output) = &mut output {
        let used = candidates.iter().zip(&alignment.weights).filter(|(_, weight)| **weight > 0.0);
        let terms = used.map(|(candidate, &weight)| candidate.machine.typed::<Real>()?.scale(Real::of(weight)));
        let sum = Typed::sum(terms.collect::<crate::base::Result<_>>()?)?;
        output.write(&model::encode(&Machine::new(sum, first.machine.tokens))?)?;
    }
    print_aside("kernel\tweight\tshare\talignment".into())?;
    for (at, candidate) in candidates.iter().enumerate() {
        let [weight, share, alone] = [&alignment.weights, &alignment.shares, &alignment.alone].map(|values| values[at]);
        print_aside(format!("{}\t{}\t{share:.4}\t{alone:.4}", candidate.name, super::rounded(weight)))?;
    }
    print_aside(format!("their sum\t\t1.0000\t{:.4}", alignment.combined))?;
    output.map_or(Ok(()), sink::Sink::finish)
}
