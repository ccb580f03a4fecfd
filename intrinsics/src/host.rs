//! What the host models need from an emulator: who is running, and a way to wait for other threads.

use std::cell::Cell;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::LaneMask;
pub use crate::memory::access::{Access, Effect};

/// A place in a kernel's source.
pub type Site = &'static Location<'static>;

/// One value for each lane of a warp.
pub type Lanes = [u64; 32];

/// What fresh memory holds, and what a shuffle reads from a lane that takes no part.
pub const POISON: u8 = 0xCD;

/// The emulator's SMs, each of which runs one block. Fixed, so that work is divided alike on every host.
pub const SMS: u32 = 8;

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

/// The one collective that orders memory.
pub static WARP_SYNC: Collective = Collective { name: "bar.warp.sync", model: |_, _, _| {} };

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
    /// For its own warp to reach a named barrier, and perhaps for that barrier to fill.
    Named {
        /// Which of the block's barriers.
        barrier: crate::block::NamedBarrier,
        /// False if the warp only arrives.
        stays: bool,
    },
    /// For another thread to change memory.
    Spin,
}

/// The threads for which a fence orders accesses.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// Those of its block.
    Block,
    /// All.
    Device,
}

/// What counts and checks the threads of one block. An error ends the launch.
pub trait Watcher {
    /// Whether the address lies in one of its device's buffers.
    fn owns(&self, address: usize) -> bool;
    /// Whether a thread lets the other lanes run before an access with this effect.
    fn lets_others_go_first(&self, effect: Effect) -> bool;
    /// A thread passes a fence.
    fn fence(&self, thread: u32, scope: Scope);
    /// A thread is about to touch global memory.
    fn global(
        &self,
        thread: u32,
        address: usize,
        access: &Access,
        site: Site,
    ) -> Result<(), String>;
    /// A thread is about to touch shared memory.
    fn shared(&self, thread: u32, offset: usize, access: &Access, site: Site)
    -> Result<(), String>;
    /// A thread adds to a counter.
    fn count(&self, name: &'static str, amount: u32);
    /// A thread reports an event.
    fn event(&self, place: Place, name: &'static str, words: &[u32], site: Site);
}

/// An emulated thread.
pub struct Thread<'a> {
    /// Where it stands in the launch.
    pub place: Place,
    /// Its block's shared memory, aligned to 16 bytes.
    pub shared: NonNull<[u8]>,
    /// Runs other threads until the wait is over.
    pub wait: &'a dyn Fn(Wait, Site) -> u64,
    /// Absent in a plain launch.
    pub watcher: Option<&'a dyn Watcher>,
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

/// Launches with a [`Watcher`], on any host thread. It is cheaper to read than `RUNNING`.
static WATCHED_LAUNCHES: AtomicU32 = AtomicU32::new(0);

/// Runs a launch whose threads have a [`Watcher`].
pub fn watched<R>(launch: impl FnOnce() -> R) -> R {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            WATCHED_LAUNCHES.fetch_sub(1, Relaxed);
        }
    }
    WATCHED_LAUNCHES.fetch_add(1, Relaxed);
    let _end = End;
    launch()
}

#[inline(always)]
pub(crate) fn may_be_watched() -> bool {
    WATCHED_LAUNCHES.load(Relaxed) != 0
}

/// Does nothing outside a watched launch.
#[inline]
pub(crate) fn with_watcher<R>(tell: impl FnOnce(&dyn Watcher, Place) -> R) -> Option<R> {
    RUNNING.get()?;
    with_thread(|thread| Some(tell(thread.watcher?, thread.place)))
}

pub(crate) fn fence(scope: Scope) {
    with_watcher(|watcher, place| watcher.fence(place.thread, scope));
}

/// On a card, all lanes load before any stores. A collective of one lane has that effect here.
#[track_caller]
pub(crate) fn before(effect: Effect) {
    static TURN: Collective = Collective { name: "a store", model: |_, _, _| {} };
    if with_watcher(|watcher, _| watcher.lets_others_go_first(effect)) == Some(true) {
        meet(&TURN, crate::lane::mask_eq(), 0);
    }
}

#[cold]
pub(crate) fn count(name: &'static str, amount: u32) {
    with_watcher(|watcher, _| watcher.count(name, amount));
}

#[cold]
#[track_caller]
pub(crate) fn event(name: &'static str, words: &[u32]) {
    let site = Location::caller();
    with_watcher(|watcher, place| watcher.event(place, name, words, site));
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
