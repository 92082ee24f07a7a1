//! Huge pages, which are held back until the job proves to be large.
//!
//! They speed up a large job. But the allocator spreads even a small heap over many of them, each of
//! which Linux then clears and counts in full.

use std::sync::atomic::{AtomicBool, Ordering};

/// A job is large once it asks for so many bytes at once.
const LARGE_REQUEST: usize = 2 << 20;
/// A job is large once it has held so many bytes.
const LARGE_PROCESS: usize = 48 << 20;

/// Whether this module has turned huge pages off.
static ARE_HELD_BACK: AtomicBool = AtomicBool::new(false);

/// Turns huge pages off for now, unless they are off already.
pub fn hold_back() {
    ARE_HELD_BACK.store(system::are_allowed() && system::allow(false), Ordering::Relaxed);
}

/// Undoes [`hold_back`].
#[cold]
pub fn release() {
    if ARE_HELD_BACK.swap(false, Ordering::Relaxed) {
        system::allow(true);
    }
}

/// Takes note that so many bytes are about to be allocated.
#[inline]
pub fn note_request(size: usize) {
    if size >= LARGE_REQUEST {
        release();
    }
}

/// Takes note of how much the process has held.
pub fn note_growth() {
    if system::peak_size() >= LARGE_PROCESS {
        release();
    }
}

/// The switch that Linux has for each process.
#[cfg(target_os = "linux")]
mod system {
    use libc::c_ulong;

    /// The value of an argument that a request does not use.
    const UNUSED: c_ulong = 0;

    /// Whether the process may have huge pages.
    pub fn are_allowed() -> bool {
        // SAFETY: this request takes no pointer.
        unsafe { libc::prctl(libc::PR_GET_THP_DISABLE, UNUSED, UNUSED, UNUSED, UNUSED) == 0 }
    }

    /// Sets whether it may, and returns whether that worked.
    pub fn allow(are_allowed: bool) -> bool {
        let disable = c_ulong::from(!are_allowed);
        // SAFETY: this request takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, disable, UNUSED, UNUSED, UNUSED) == 0 }
    }

    /// Returns the most bytes that the process has held.
    pub fn peak_size() -> usize {
        // SAFETY: the structure holds only numbers, and the call writes nowhere else.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        (usage.ru_maxrss as usize).saturating_mul(1024)
    }
}

/// Other systems have no such switch.
#[cfg(not(target_os = "linux"))]
mod system {
    /// Says that there is nothing to hold back.
    pub fn are_allowed() -> bool {
        false
    }

    /// Does nothing, and says so.
    pub fn allow(_: bool) -> bool {
        false
    }

    /// Returns zero, as the size does not matter here.
    pub fn peak_size() -> usize {
        0
    }
}
