//! `wfst check`.

use std::path::PathBuf;

use wfst::counted;
use wfst::editing::MOST_ERRORS;

use crate::cli::Status;
use crate::cli::session::Session;
use crate::cli::terminal::{notify, report};

/// The status is that of failure if there is an error.
pub fn run(files: &[PathBuf], session: &mut Session) -> Status {
    let errors: Vec<_> =
        files.iter().flat_map(|path| session.interpreter.check_file(path)).collect();
    for error in errors.iter().take(MOST_ERRORS) {
        notify(report(&session.interpreter, error));
    }
    if errors.len() > 1 {
        notify(
            counted(errors.len(), "error")
                + if errors.len() > MOST_ERRORS { " or more" } else { "" },
        );
    }
    if errors.is_empty() { Status::Success } else { Status::Failure }
}
