//! What the host models need from an emulator: who is running, and a way to wait for other threads.

use std::cell::Cell;
use std::panic::Location;
use std::ptr::NonNull;

use crate::LaneMask;

/// A place in a kernel's source.
pub type Site = &'static Location<'static>;

/// One value for each lane of a warp.
pub type Lanes = [u64; 32];

/// What fresh memory holds, and what a shuffle reads from a lane that takes no part.
pub const POISON: u8 = 0xCD;

/// A thread's coordinates in its launch.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The thread's index in its block.
    pub thread: u32,
    /// The block's index in the launch.
    pub block: u32,
    /// Threads per block.
    pub block_size: u32,
    /// Blocks in the launch.
    pub block_count: u32,
}

/// The host model of an instruction in which lanes meet.
#[derive(Debug)]
pub struct Collective {
    /// The PTX instruction.
    pub name: &'static str,
    /// Computes every member's result from all the members' operands.
    pub model: fn(members: LaneMask, operands: &Lanes, results: &mut Lanes),
}

/// Why a thread stops running.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    /// For the other members to reach the same collective. The answer is the model's result.
    Warp {
        /// The instruction.
        collective: &'static Collective,
        /// The lanes that take part.
        members: LaneMask,
        /// This lane's input.
        operand: u64,
    },
    /// For the whole block. The answer is the number of threads whose vote is true.
    Barrier {
        /// This thread's vote.
        vote: bool,
    },
    /// For another thread to change memory.
    Spin,
}

/// An emulated thread.
pub struct Thread<'a> {
    /// Where it stands in the launch.
    pub place: Place,
    /// Its block's shared memory, aligned to 16 bytes.
    pub shared: NonNull<[u8]>,
    /// Runs other threads until the wait is over.
    pub wait: &'a dyn Fn(Wait, Site) -> u64,
}

/// The payload with which a kernel's fault unwinds.
#[derive(Debug)]
pub struct Fault {
    /// What the kernel did.
    pub what: String,
    /// Where it did that.
    pub site: Site,
}

thread_local! {
    static RUNNING: Cell<Option<NonNull<Thread<'static>>>> = const { Cell::new(None) };
}

impl Thread<'_> {
    /// Runs `kernel` as this thread.
    pub fn run(&self, kernel: impl FnOnce()) {
        struct Stop;
        impl Drop for Stop {
            fn drop(&mut self) {
                RUNNING.set(None);
            }
        }
        let _stop = Stop;
        RUNNING.set(Some(NonNull::from(self).cast()));
        kernel();
    }
}

#[inline]
#[track_caller]
pub(crate) fn with_thread<R>(inspect: impl FnOnce(&Thread) -> R) -> R {
    let thread = RUNNING.get().expect("this operation works only inside a launched kernel");
    // SAFETY: `RUNNING` is set only while the thread's `run` is executing, not while it waits.
    inspect(unsafe { thread.as_ref() })
}

#[inline]
pub(crate) fn place() -> Place {
    with_thread(|thread| thread.place)
}

#[inline]
#[track_caller]
pub(crate) fn wait(wait: Wait) -> u64 {
    let site = Location::caller();
    with_thread(|thread| {
        let running = RUNNING.take();
        let answer = (thread.wait)(wait, site);
        RUNNING.set(running);
        answer
    })
}

#[inline]
#[track_caller]
pub(crate) fn meet(collective: &'static Collective, members: LaneMask, operand: u64) -> u64 {
    wait(Wait::Warp { collective, members, operand })
}

#[inline]
#[track_caller]
pub(crate) fn spin() {
    wait(Wait::Spin);
}

/// Ends the launch with an error. Outside a launch, as on a cpu path, it panics.
#[cold]
#[track_caller]
pub(crate) fn fault(what: String) -> ! {
    assert!(RUNNING.get().is_some(), "{what}");
    std::panic::resume_unwind(Box::new(Fault { what, site: Location::caller() }))
}
