//! `wfst align`.

use std::path::PathBuf;

use wfst::{Candidate, KernelWeight, MachineFormat};

use crate::cli::Result;
use crate::cli::data::Labels;
use crate::cli::grid::Grid;
use crate::cli::session::{Session, encoded};
use crate::cli::terminal::{print_aside, rounded};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    grid: Grid,
    /// Save the weighted sum of the kernels to this model, .wfm
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    data: Labels,
}

/// Prints the weight of each kernel.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let path = arguments.output.as_deref();
    path.map(MachineFormat::require_model).transpose()?;
    let candidates = arguments.grid.candidates(session)?;
    let examples = arguments.data.read(Candidate::first(&candidates)?.machine(), session)?;
    let output = session.optional_output(path)?;
    let sum = wfst::align(&candidates, &examples)?;
    print_aside("kernel\tweight\tshare\talignment")?;
    for (candidate, KernelWeight { weight, share, alignment, .. }) in
        candidates.iter().zip(sum.parts)
    {
        print_aside(format!(
            "{}\t{}\t{share:.4}\t{alignment:.4}",
            candidate.name(),
            rounded(weight)
        ))?;
    }
    print_aside(format!("their sum\t\t1.0000\t{:.4}", sum.alignment))?;
    if let Some((path, mut output)) = path.zip(output) {
        output.write(&encoded(&sum.kernel, path)?)?;
        output.finish()?;
    }
    Ok(())
}
