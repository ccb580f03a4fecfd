//! One emulated thread.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use lanepipe_intrinsics::host::{Fault, Place, Site, Thread, Wait, Watcher};

use super::stack::LaneStack;
use super::watch::BlockWatch;

/// What a thread did wrong. The block adds the kernel's name and its own index.
pub struct Misstep {
    pub thread: u32,
    pub what: String,
    pub site: Option<Site>,
}

/// What all threads of a block start from.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    /// That of thread 0.
    pub place: Place,
    pub shared: NonNull<[u8]>,
    pub kernel: &'a (dyn Fn() + Sync),
    pub watch: Option<&'a BlockWatch<'a>>,
}

/// A thread gets its stack when it first runs and returns it when it ends, so threads that never
/// wait all use one warm stack.
#[derive(Default)]
pub struct Lane(Option<Coroutine<u64, (Wait, Site), (), LaneStack>>);

impl Lane {
    /// Runs the thread, with the `answer` to its last wait, up to its next wait or its end.
    ///
    /// # Safety
    /// What `start` refers to outlives this lane.
    #[inline]
    pub unsafe fn resume(
        &mut self,
        start: &Start,
        thread: u32,
        answer: u64,
    ) -> Result<Option<(Wait, Site)>, Box<Misstep>> {
        let coroutine = match &mut self.0 {
            Some(coroutine) => coroutine,
            unstarted => {
                let no_stack = |error| Misstep {
                    thread,
                    what: format!("the host has no stack for it: {error}"),
                    site: None,
                };
                let stack = LaneStack::take().map_err(no_stack)?;
                let Start { place, shared, kernel, watch } = *start;
                let body = move |yielder: &Yielder<u64, (Wait, Site)>, _| {
                    let wait = |wait, site| yielder.suspend((wait, site));
                    let watcher = watch.map(|watch| watch as &dyn Watcher);
                    Thread { place: Place { thread, ..place }, shared, wait: &wait, watcher }
                        .run(kernel);
                };
                // SAFETY: the caller vouches for what `body` borrows.
                unstarted.insert(unsafe { Coroutine::with_stack_unchecked(stack, body) })
            }
        };
        match catch_unwind(AssertUnwindSafe(|| coroutine.resume(answer))) {
            Ok(CoroutineResult::Yield(wait)) => Ok(Some(wait)),
            Ok(CoroutineResult::Return(())) => {
                self.0.take().expect("it just ran").into_stack().give_back();
                Ok(None)
            }
            Err(payload) => Err(explain_unwind(thread, payload)),
        }
    }
}

#[cold]
fn explain_unwind(thread: u32, payload: Box<dyn Any + Send>) -> Box<Misstep> {
    let (what, site) = match payload.downcast::<Fault>() {
        Ok(fault) => (fault.what, Some(fault.site)),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            (format!("panicked: {}", text.unwrap_or("no message")), None)
        }
    };
    Box::new(Misstep { thread, what, site })
}
