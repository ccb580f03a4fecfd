//! An NVIDIA card, through cust.

mod arrays;
mod context;
mod driver;
mod facts;
mod foreign;
mod graphics;
mod jit;
mod kernels;
mod memory;
mod sharing;
mod status;
mod transfers;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use cust::device::{Device, DeviceAttribute};

use cust::{CudaApiVersion, CudaFlags, sys};
use lanepipe_intrinsics::kernel::Entry;

use self::context::Primary;
pub use self::facts::cards;
use self::kernels::Kernels;
use self::status::Checked;
use crate::backend::{Backend, Launch, Timeline};
use crate::hardware::{Handle, Hardware, MAIN_STREAM};
use crate::{Error, Result};

/// The first CUDA that reads PTX 7.8.
const OLDEST_CUDA: (i32, i32) = (11, 8);
/// The PTX is built for `sm_75`.
const OLDEST_CHIP: (i32, i32) = (7, 5);

pub struct Card {
    ordinal: usize,
    name: String,
    multiprocessors: u32,
    has_watchdog: bool,
    kernels: Mutex<Kernels>,
    /// A blocking stream, so it keeps in order with a caller's work in the default one.
    own_stream: Handle,
    /// Where work goes now: the card's own stream, or one that a caller has lent.
    main_stream: RwLock<Handle>,
    /// It stays loaded, since unloading a module waits for the whole card.
    probe: Handle,
    has_pending_frees: AtomicBool,
    /// The addresses of small pieces of pinned memory that are not in use.
    spare_pages: Mutex<Vec<usize>>,
    /// The other streams that are open.
    lent_streams: AtomicUsize,
    context: Primary,
}

impl Card {
    pub fn open(ordinal: usize, rewrite: fn(&str) -> String) -> Result<Self> {
        when_opening(|| Self::start(ordinal, rewrite))
    }

    fn start(ordinal: usize, rewrite: fn(&str) -> String) -> Result<Self> {
        if driver::is_context_lost() {
            return Err(Error::Unavailable("the card's context is lost".into()));
        }
        check_driver(start_driver()?)?;
        let count = Device::num_devices().during("to count the cards")? as usize;
        if ordinal >= count {
            return Err(Error::Unavailable(format!(
                "there is no card {ordinal}: the driver finds {count}, counted from 0"
            )));
        }
        let device = Device::get_device(ordinal as u32).during("to find a card")?;
        let name = device.name().during("to name the card")?;
        let attribute = |which| device.get_attribute(which).during("to describe the card");
        let chip = (
            attribute(DeviceAttribute::ComputeCapabilityMajor)?,
            attribute(DeviceAttribute::ComputeCapabilityMinor)?,
        );
        check_chip(&name, chip)?;
        let multiprocessors = attribute(DeviceAttribute::MultiprocessorCount)? as u32;
        let has_watchdog = attribute(DeviceAttribute::KernelExecTimeout)? != 0;
        let context = Primary::retain(device)?;
        let _entered = context.enter()?;
        let probe = jit::probe()?;
        let own_stream = transfers::new_stream()?;
        Ok(Self {
            ordinal,
            name,
            multiprocessors,
            has_watchdog,
            kernels: Kernels::new(rewrite).into(),
            own_stream,
            main_stream: own_stream.into(),
            probe,
            has_pending_frees: false.into(),
            spare_pages: Mutex::default(),
            lent_streams: 0.into(),
            context,
        })
    }

    /// # Safety
    /// The function and the stream are live, and `arguments` point to what the function takes.
    unsafe fn launch_raw(
        &self,
        function: sys::CUfunction,
        [blocks, threads, shared]: [u32; 3],
        stream: Handle,
        together: bool,
        arguments: &[*const u8],
    ) -> sys::CUresult {
        let arguments = arguments.as_ptr().cast_mut().cast();
        // SAFETY: the caller vouches for them, and the driver only reads the arguments.
        self.in_stream(stream, |stream| unsafe {
            if together {
                sys::cuLaunchCooperativeKernel(
                    function, blocks, 1, 1, threads, 1, 1, shared, stream, arguments,
                )
            } else {
                let extra = std::ptr::null_mut();
                sys::cuLaunchKernel(
                    function, blocks, 1, 1, threads, 1, 1, shared, stream, arguments, extra,
                )
            }
        })
    }

    fn kernels(&self) -> MutexGuard<'_, Kernels> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn has_driver() -> bool {
    driver::load().is_ok()
}

/// Any failure of `open` means that cuda is not available.
fn when_opening<T>(open: impl FnOnce() -> Result<T>) -> Result<T> {
    driver::load().map_err(Error::Unavailable)?;
    open().map_err(|error| match error {
        Error::Driver { .. } if driver::last_failure() == driver::NO_DEVICE => {
            Error::Unavailable("the NVIDIA driver finds no card".into())
        }
        Error::Driver { during, cause } => {
            Error::Unavailable(format!("the driver failed {during}: {cause}"))
        }
        other => other,
    })
}

/// Returns the CUDA version that it offers.
fn start_driver() -> Result<(i32, i32)> {
    cust::init(CudaFlags::empty()).during("to start")?;
    let version = CudaApiVersion::get().during("to tell its version")?;
    Ok((version.major(), version.minor()))
}

fn check_driver(found: (i32, i32)) -> Result<()> {
    if found >= OLDEST_CUDA {
        return Ok(());
    }
    let ((major, minor), (oldest_major, oldest_minor)) = (found, OLDEST_CUDA);
    Err(Error::Unavailable(format!(
        "the NVIDIA driver is too old: it offers CUDA {major}.{minor}, and {oldest_major}.{oldest_minor} is needed"
    )))
}

fn check_chip(name: &str, found: (i32, i32)) -> Result<()> {
    if found >= OLDEST_CHIP {
        return Ok(());
    }
    let ((major, minor), (oldest_major, oldest_minor)) = (found, OLDEST_CHIP);
    Err(Error::Unavailable(format!(
        "{name} has compute capability {major}.{minor}, and {oldest_major}.{oldest_minor} (Turing) is needed"
    )))
}

impl Drop for Card {
    fn drop(&mut self) {
        // If these fail, the context is lost and has taken everything along.
        if let (Ok(_context), Ok(())) = (self.context.enter(), self.synchronize()) {
            // SAFETY: all work has ended, and nothing can use the card again.
            unsafe {
                self.kernels().unload();
                sys::cuModuleUnload(self.probe as sys::CUmodule);
                for page in self.spare_pages().drain(..) {
                    sys::cuMemFreeHost(page as _);
                }
                sys::cuStreamDestroy_v2(self.own_stream as sys::CUstream);
            }
        }
    }
}

impl Hardware for Card {}

impl Backend for Card {
    fn name(&self) -> &str {
        &self.name
    }

    fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    fn has_watchdog(&self) -> bool {
        self.has_watchdog
    }

    fn is_lost(&self) -> bool {
        driver::is_context_lost()
    }

    fn hardware(&self) -> Option<&dyn Hardware> {
        Some(self)
    }

    fn launch(&self, Launch { entry, blocks, params, stream, together, .. }: Launch) -> Result<()> {
        let _context = self.context.enter()?;
        let mut kernels = self.kernels();
        let function = kernels.get(entry)?;
        let size = [blocks, entry.threads, entry.shared_bytes];
        // SAFETY: the entry takes this struct by value, and the fingerprint shows that both sides
        // were built from one definition of it.
        unsafe { self.launch_raw(function, size, stream, together, &[params]) }
            .during(format_args!("to launch kernel {}", entry.name))
    }

    fn resident_blocks(&self, entry: Entry) -> Result<u32> {
        let _context = self.context.enter()?;
        let (function, mut each) = (self.kernels().get(entry)?, 0);
        let (threads, shared) = (entry.threads as i32, entry.shared_bytes as usize);
        // SAFETY: the function is loaded, and the driver writes one integer.
        unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &raw mut each,
                function,
                threads,
                shared,
            )
        }
        .during(format_args!("to size kernel {}", entry.name))?;
        Ok(each.max(1) as u32 * self.multiprocessors)
    }

    fn registers(&self, entry: Entry) -> Result<Option<u32>> {
        let _context = self.context.enter()?;
        let (function, mut count) = (self.kernels().get(entry)?, 0);
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS;
        // SAFETY: the function is loaded, and the driver writes one integer.
        unsafe { sys::cuFuncGetAttribute(&raw mut count, attribute, function) }
            .during(format_args!("to describe kernel {}", entry.name))?;
        Ok(Some(count as u32))
    }

    fn synchronize(&self) -> Result<()> {
        if self.lent_streams.load(Ordering::Relaxed) != 0 {
            return self.wait_for_all_streams();
        }
        let _context = self.context.enter()?;
        // SAFETY: the main stream is open.
        self.in_stream(MAIN_STREAM, |it| unsafe { sys::cuStreamSynchronize(it) })
            .during("in a kernel")
    }

    fn timeline(self: Arc<Self>) -> Box<dyn Timeline> {
        Box::new(EventTimeline { events: Vec::new(), card: self })
    }
}

struct EventTimeline {
    events: Vec<sys::CUevent>,
    card: Arc<Card>,
}

impl Timeline for EventTimeline {
    fn mark(&mut self) -> Result<()> {
        let _context = self.card.context.enter()?;
        let mut event = std::ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { sys::cuEventCreate(&raw mut event, 0) }.during("to create an event")?;
        self.events.push(event);
        // SAFETY: both are live.
        self.card
            .in_stream(MAIN_STREAM, |it| unsafe { sys::cuEventRecord(event, it) })
            .during("to record an event")
    }

    fn spans(&self) -> Result<Vec<Duration>> {
        let _context = self.card.context.enter()?;
        self.card.synchronize()?;
        let span = |pair: &[sys::CUevent]| {
            let mut milliseconds = 0.0;
            // SAFETY: both events have happened, and the driver writes one float.
            unsafe { sys::cuEventElapsedTime(&raw mut milliseconds, pair[0], pair[1]) }
                .during("to read a timer")?;
            Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
        };
        self.events.windows(2).map(span).collect()
    }
}

impl Drop for EventTimeline {
    fn drop(&mut self) {
        let _context = self.card.context.enter();
        for &event in &self.events {
            // SAFETY: `mark` created it.
            unsafe { sys::cuEventDestroy_v2(event) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{check_chip, check_driver};

    #[test]
    fn old_drivers_and_chips_are_refused_with_what_is_needed() {
        assert!(check_driver((11, 8)).is_ok() && check_chip("T4", (7, 5)).is_ok());
        assert!(check_driver((12, 0)).is_ok() && check_chip("A100", (8, 0)).is_ok());
        assert_eq!(
            check_driver((11, 4)).unwrap_err().to_string(),
            "cuda is not available: the NVIDIA driver is too old: it offers CUDA 11.4, and 11.8 is needed"
        );
        assert_eq!(
            check_chip("V100", (7, 0)).unwrap_err().to_string(),
            "cuda is not available: V100 has compute capability 7.0, and 7.5 (Turing) is needed"
        );
    }
}
