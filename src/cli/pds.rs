//! `wfst pds`.

use std::path::PathBuf;
use std::process::ExitCode;

use wfst::Verdict;

use crate::Result;
use crate::data::Reading;
use crate::spec::{Session, Spec};
use crate::terminal::print_aside;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// Records whose Gram matrix is also searched for a witness
    data: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// The status is that of failure if the kernel is refuted.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<ExitCode> {
    let kernel = session.machine(&arguments.spec)?;
    let files = arguments.reading.read(arguments.data.as_deref().as_slice(), &kernel, session)?;
    let verdict = kernel.pds(files.first())?;
    print_aside(&verdict)?;
    Ok(if matches!(verdict, Verdict::Refuted(_)) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
