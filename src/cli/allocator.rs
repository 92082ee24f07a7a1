//! The allocator, and what happens when the system refuses memory or file space.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

use mimalloc::MiMalloc;

use crate::cli::huge_pages;

/// Ends the program with a message where Rust would abort it. No output file is in place before it
/// is complete.
struct Refusing;

#[global_allocator]
static ALLOCATOR: Refusing = Refusing;

#[cold]
fn refuse() -> ! {
    let _ = std::io::stderr()
        .write_all(b"Error: out of memory: the system gives this process no more\n");
    std::process::exit(1)
}

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { refuse() } else { memory }
}

// SAFETY: every call goes to mimalloc unchanged, and none unwinds.
unsafe impl GlobalAlloc for Refusing {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        huge_pages::note_request(layout.size());
        checked(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        huge_pages::note_request(layout.size());
        checked(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        huge_pages::note_request(size);
        checked(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}

/// `mi_option_purge_delay` in mimalloc.h, which the bindings do not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// Must be called before any other thread exists.
pub fn configure() {
    // By default freed pages are kept for a second, so the old copies of growing arrays add half to
    // the peak. SAFETY: no other thread exists yet, which is all that setting an option asks.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 10) };
    huge_pages::hold_back();
    // Past `ulimit -f`, a write then fails with an error instead of killing the process.
    // SAFETY: no handler is installed.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    // stacker maps its stacks itself, and panics if it cannot.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().contains("stacker-")) {
            refuse()
        } else {
            usual(panic)
        }
    }));
}
