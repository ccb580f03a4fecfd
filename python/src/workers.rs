//! The threads that do the work. A forked process has none of its parent's, so it starts its own.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Workers(&'static ThreadPool);

impl Workers {
    /// The caller holds the GIL, so no fork can copy the lock while it is taken.
    pub fn get(_: Python) -> Result<Self> {
        static KNOWN: Mutex<Option<(u32, Workers)>> = Mutex::new(None);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, workers)) = known.filter(|&(process, _)| process == std::process::id()) {
            return Ok(workers);
        }
        let pool = ThreadPoolBuilder::new()
            .build()
            .map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(known.insert((std::process::id(), Self(Box::leak(pool.into())))).1)
    }

    /// Does one piece of a task, and then lets Ctrl-C end it.
    pub fn run<R: Send>(self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        let result = self.0.install(work)?;
        Python::attach(|py| py.check_signals())?;
        Ok(result)
    }

    /// Work that cannot be cut into pieces. Ctrl-C ends the wait, and leaves it to run out.
    pub fn apart<R: Send + 'static>(
        work: impl FnOnce() -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let (sender, receiver) = mpsc::channel();
        Python::attach(Self::get)?
            .0
            .spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(result) => return result.unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => Python::attach(|py| py.check_signals())?,
            }
        }
    }

    /// Like [`run`](Self::run), but on the caller's thread if the work `is_tiny`: too small for rayon to split, and
    /// quicker than waking a worker.
    pub fn run_unless<R: Send>(
        self,
        is_tiny: bool,
        work: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        if is_tiny { work() } else { self.run(work) }
    }
}
