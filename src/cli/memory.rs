//! The thread that keeps the program within its memory.

use std::time::Duration;

use wfst::{Context, MemoryWatch};

use crate::cli::huge_pages;
use crate::cli::terminal::notify;

const PAUSE: Duration = Duration::from_millis(25);

/// Asks the job to stop when the process holds more than its limit, and ends the process if it
/// grows much further.
pub fn watch(context: Context) {
    let _ = std::thread::Builder::new().stack_size(256 << 10).spawn(move || keep_watch(&context));
}

fn keep_watch(context: &Context) {
    // Most commands end before the first look.
    std::thread::sleep(PAUSE);
    let Some(mut watch) = MemoryWatch::new(context) else { return huge_pages::release() };
    while !watch.look() {
        huge_pages::note_growth();
        std::thread::sleep(PAUSE);
    }
    notify(format!("Error: too large: more than {} MB of memory", watch.limit()));
    notify("Help: if that is meant, raise it with --limit memory=N");
    std::process::exit(1);
}
