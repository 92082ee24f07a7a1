#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay` in mimalloc.h, which the bindings do not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

fn main() -> std::process::ExitCode {
    // By default freed pages are kept for a second, so the old copies of growing arrays add half to the peak.
    // SAFETY: no other thread exists yet, which is all that setting an option asks.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 10) };
    wfst::cli::main()
}
