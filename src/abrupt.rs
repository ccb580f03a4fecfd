//! A run that is stopped, or that runs out of memory, ends without leaving partial files.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

use anyhow::{Context, Result};
use lanepipe_scenes::memory;
use lanepipe_scenes::output::abandon_partial_files;

/// The system's allocator. A failure that nobody handles is one line and status 1, not an abort.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each method passes its arguments to `System`, and returns its result or does not return.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn or_exit(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() && !memory::is_fallible() {
        // This also holds up any other thread that fails, so there is one message.
        memory::fallibly(abandon_partial_files);
        // `lanepipe_console` would allocate.
        let _ = writeln!(io::stderr(), "error: {}", memory::Shortage(bytes));
        std::process::exit(1);
    }
    block
}

/// Starts the threads that would otherwise panic when first needed, and watches for signals.
pub fn prepare() -> Result<()> {
    #[cfg(unix)]
    watch_signals().context("the host has no room for a thread")?;
    rayon::ThreadPoolBuilder::new().build_global().context("the host has no room for more threads")
}

#[cfg(unix)]
fn watch_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};

    // `nohup`, and a shell's `&`, ask that a signal be ignored.
    let is_ignored = |signal| {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    };
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
    let mut signals =
        signal_hook::iterator::Signals::new(fatal.into_iter().filter(|&it| !is_ignored(it)))?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            abandon_partial_files();
            // Dying of the signal itself lets a shell's loop stop too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}
