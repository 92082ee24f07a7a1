//! The limits, threads and memory that the program may use.

use std::time::Duration;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{cgroup, notify};
use crate::base::limits::{self, Limit, Stop};
use crate::base::nearest;

/// Parses `NAME=N`, and sets that limit.
pub fn set_limit(text: &str) -> Result<(), String> {
    let names = || Limit::all().map(Limit::name);
    let (name, value) = text.split_once('=').ok_or("expected NAME=N, as in states=5e8")?;
    let limit = Limit::all().find(|limit| limit.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let near = nearest(name, names()).map(|near| format!("did you mean `{near}`? "));
        format!("{}the limits are {}", near.unwrap_or_default(), names().collect::<Vec<_>>().join(", "))
    })?;
    let value = value
        .trim()
        .replace('_', "")
        .parse::<f64>()
        .ok()
        .filter(|value| *value >= 1.0)
        .ok_or("expected a number of at least 1, such as 5e8")?;
    limit.set(value as usize).map_err(|greatest| format!("this limit cannot be above {greatest}"))
}

/// The main thread joins the pool, so one thread means one, and small jobs never change threads.
pub fn start_threads(count: Option<u16>) -> Result<(), rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new().num_threads(count.map_or(0, usize::from)).use_current_thread().build_global()
}

/// Asks all work to stop when the process holds more than its limit, and ends it if it grows much further.
pub fn watch_memory() {
    const MEGABYTE: u64 = 1_000_000;
    const PAUSE: Duration = Duration::from_millis(25);
    let watch = || -> Option<()> {
        std::thread::sleep(PAUSE);
        let (mut system, own) = (System::new(), sysinfo::get_current_pid().ok()?);
        if limits::MEMORY.get() == 0 {
            system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
            let all = system.total_memory().min(cgroup::memory_limit().unwrap_or(u64::MAX));
            limits::MEMORY.set((all / MEGABYTE * 4 / 5).try_into().ok().filter(|&limit| limit > 0)?).ok()?;
        }
        let (limit, mut before) = (limits::MEMORY.get() as u64, 0);
        loop {
            system.refresh_processes_specifics(
                ProcessesToUpdate::Some(&[own]),
                false,
                ProcessRefreshKind::nothing().with_memory(),
            );
            let held = system.process(own)?.memory() / MEGABYTE;
            // Memory that a failed job has freed takes a moment to go back, so only growth counts.
            if held > limit && held > before && limits::set_stop(Some(Stop::Memory)) && held > limit + limit / 8 + 200 {
                notify(format!(
                    "Error: too large: more than {limit} MB of memory\nHelp: if that is meant, raise it with --limit memory=N"
                ));
                std::process::exit(1);
            }
            before = held;
            std::thread::sleep(PAUSE);
        }
    };
    let _ = std::thread::Builder::new().stack_size(256 << 10).spawn(watch);
}
