//! `wfst check`.

use std::path::PathBuf;

use super::spec::Context;
use super::{notify, report};
use crate::base::counted;
use crate::syntax::MOST_ERRORS;

/// Returns whether there was no error.
pub fn run(files: &[PathBuf], context: &mut Context) -> bool {
    let errors: Vec<_> = files.iter().flat_map(|path| context.interpreter.check_file(path)).collect();
    errors.iter().take(MOST_ERRORS).for_each(|error| notify(report(context.interpreter, error)));
    if errors.len() > 1 {
        notify(counted(errors.len(), "error") + if errors.len() > MOST_ERRORS { " or more" } else { "" });
    }
    errors.is_empty()
}
