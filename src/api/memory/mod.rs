//! Watches the memory that the process holds.

mod cgroup;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::base::context::Context;
use crate::base::limits;

const MEGABYTE: u64 = 1_000_000;

/// Stops a job when the process holds more than the job's limit `memory`. Memory belongs to the
/// whole process, so it is the client that makes one and looks now and then.
pub struct MemoryWatch {
    context: Context,
    system: System,
    /// The megabytes that the process may hold.
    limit: u64,
    /// The megabytes that it held at the last look.
    held: u64,
}

impl MemoryWatch {
    /// Starts to watch for a job, unless the system does not tell what that needs. Without a limit,
    /// the job may take most of what there is.
    pub fn new(context: &Context) -> Option<Self> {
        let mut system = System::new();
        let limit = match context.limit(&limits::MEMORY) {
            0 => available(&mut system)? * 4 / 5,
            chosen => chosen as u64,
        };
        Some(Self { context: context.clone(), system, limit, held: 0 })
    }

    /// Returns the megabytes that the process may hold.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Stops the job if the process has grown past the limit. Returns whether it had been stopped
    /// before and has still grown far, so that only ending the process would help.
    pub fn look(&mut self) -> bool {
        let Some(held) = self.measure() else { return false };
        let before = std::mem::replace(&mut self.held, held);
        // Memory that a failed job has freed takes a moment to go back, so only growth counts.
        if held <= self.limit || held <= before {
            return false;
        }
        let was_stopping = self.context.stop_for_memory(self.limit as usize);
        was_stopping && held > self.limit + self.limit / 8 + 200
    }

    fn measure(&mut self) -> Option<u64> {
        let process = sysinfo::get_current_pid().ok()?;
        let memory = ProcessRefreshKind::nothing().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory);
        Some(self.system.process(process)?.memory() / MEGABYTE)
    }
}

/// Returns the megabytes that the machine has, or that a container or a batch job is given.
fn available(system: &mut System) -> Option<u64> {
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let bytes = system.total_memory().min(cgroup::memory_limit().unwrap_or(u64::MAX));
    (bytes >= MEGABYTE).then_some(bytes / MEGABYTE)
}
