//! `wfst pds`.

use std::path::PathBuf;

use wfst::Verdict;

use crate::cli::data::Reading;
use crate::cli::session::Session;
use crate::cli::spec::Spec;
use crate::cli::terminal::print_aside;
use crate::cli::{Result, Status};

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
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<Status> {
    let kernel = session.machine(&arguments.spec)?;
    let files = arguments.reading.read(arguments.data.as_deref().as_slice(), &kernel, session)?;
    let verdict = kernel.pds(files.first())?;
    print_aside(&verdict)?;
    Ok(if matches!(verdict, Verdict::Refuted(_)) { Status::Failure } else { Status::Success })
}
