//! A run that is stopped, or that runs out of memory, ends without leaving partial files.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};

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

/// How many hold a [`Patience`], and the signal that waits for them, or 0.
static PATIENT: AtomicU32 = AtomicU32::new(0);
static WAITING_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// While one lives, a first SIGINT or SIGTERM only asks the work to stop. It takes effect when the last
/// one is dropped. A second signal ends the run at once.
pub struct Patience(());

impl Patience {
    pub fn new() -> Self {
        PATIENT.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Patience {
    fn drop(&mut self) {
        if PATIENT.fetch_sub(1, SeqCst) == 1 && is_asked_to_stop() {
            die_of(WAITING_SIGNAL.load(SeqCst));
        }
        // Another card's picture is still being saved, and its thread will end the run.
        while is_asked_to_stop() {
            std::thread::park();
        }
    }
}

pub fn is_asked_to_stop() -> bool {
    WAITING_SIGNAL.load(SeqCst) != 0
}

fn die_of(signal: i32) -> ! {
    abandon_partial_files();
    // Dying of the signal itself lets a shell's loop stop too.
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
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
        for signal in signals.forever() {
            let may_wait =
                WAITING_SIGNAL.swap(signal, SeqCst) == 0 && [SIGINT, SIGTERM].contains(&signal);
            if !may_wait || PATIENT.load(SeqCst) == 0 {
                die_of(signal);
            }
        }
    })?;
    Ok(())
}
