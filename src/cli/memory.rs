//! Watches the memory that the program holds.

use std::time::Duration;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};
use wfst::{Context, Limit};

use crate::cgroup;
use crate::terminal::notify;

const MEGABYTE: u64 = 1_000_000;
const PAUSE: Duration = Duration::from_millis(25);

/// Asks the job to stop when the process holds more than its limit, and ends the process if it
/// grows much further.
pub fn watch(context: Context) {
    let chosen = Limit::named("memory").map_or(0, Limit::get);
    let _ = std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(move || keep_watch(&context, chosen as u64));
}

/// Returns only if the system does not tell what it needs. A limit of zero stands for most of what
/// there is.
fn keep_watch(context: &Context, chosen: u64) -> Option<()> {
    // Most commands end before the first look.
    std::thread::sleep(PAUSE);
    let mut system = System::new();
    let process = sysinfo::get_current_pid().ok()?;
    let limit = if chosen > 0 { chosen } else { available(&mut system)? * 4 / 5 };
    let mut before = 0;
    loop {
        let memory = ProcessRefreshKind::nothing().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory);
        let held = system.process(process)?.memory() / MEGABYTE;
        // Memory that a failed job has freed takes a moment to go back, so only growth counts.
        if held > limit && held > before {
            let was_stopping = context.stop_for_memory(limit as usize);
            if was_stopping && held > limit + limit / 8 + 200 {
                notify(format!("Error: too large: more than {limit} MB of memory"));
                notify("Help: if that is meant, raise it with --limit memory=N");
                std::process::exit(1);
            }
        }
        before = held;
        std::thread::sleep(PAUSE);
    }
}

/// Returns the megabytes that the machine has, or that a container or a batch job is given.
fn available(system: &mut System) -> Option<u64> {
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let bytes = system.total_memory().min(cgroup::memory_limit().unwrap_or(u64::MAX));
    (bytes >= MEGABYTE).then_some(bytes / MEGABYTE)
}
