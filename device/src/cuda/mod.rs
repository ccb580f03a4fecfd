//! An NVIDIA card, through cust.

mod arrays;
mod driver;
mod facts;
mod foreign;
mod graphics;
mod jit;
mod kernels;
mod status;
mod transfers;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cust::context::{Context, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::{CudaApiVersion, CudaFlags, sys};
use lanepipe_intrinsics::kernel::Entry;

pub use self::facts::cards;
use self::kernels::Kernels;
use self::status::Checked;
use crate::backend::{Backend, Launch, Timeline};
use crate::hardware::{Handle, Hardware, Transfers};
use crate::{Error, Result};

/// The first CUDA that reads PTX 7.8.
const OLDEST_CUDA: (i32, i32) = (11, 8);
/// The PTX is built for `sm_75`.
const OLDEST_CHIP: (i32, i32) = (7, 5);

pub struct Card {
    name: String,
    multiprocessors: u32,
    has_watchdog: bool,
    kernels: Mutex<Kernels>,
    /// A blocking stream: the synchronous copies, which use the default one, wait for it.
    stream: Stream,
    /// The other streams that are open.
    lent_streams: AtomicUsize,
    // Last, so that it outlives what belongs to it.
    context: Context,
}

impl Card {
    pub fn open(rewrite: fn(&str) -> String) -> Result<Self> {
        when_opening(|| Self::start(rewrite))
    }

    fn start(rewrite: fn(&str) -> String) -> Result<Self> {
        if driver::is_context_lost() {
            return Err(Error::Unavailable("the card's context is lost".into()));
        }
        check_driver(start_driver()?)?;
        let device = Device::get_device(0).during("to find a card")?;
        let name = device.name().during("to name the card")?;
        let attribute = |which| device.get_attribute(which).during("to describe the card");
        let chip = (
            attribute(DeviceAttribute::ComputeCapabilityMajor)?,
            attribute(DeviceAttribute::ComputeCapabilityMinor)?,
        );
        check_chip(&name, chip)?;
        let multiprocessors = attribute(DeviceAttribute::MultiprocessorCount)? as u32;
        let has_watchdog = attribute(DeviceAttribute::KernelExecTimeout)? != 0;
        let context = Context::new(device).during("to create a context")?;
        CurrentContext::set_current(&context).during("to select the card")?;
        jit::probe()?;
        let stream = Stream::new(StreamFlags::DEFAULT, None).during("to create a stream")?;
        Ok(Self {
            name,
            multiprocessors,
            has_watchdog,
            kernels: Kernels::new(rewrite).into(),
            stream,
            lent_streams: 0.into(),
            context,
        })
    }

    /// A context is current per host thread, and any thread may use the card.
    fn enter(&self) -> Result<()> {
        CurrentContext::set_current(&self.context).during("to select the card")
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
        let (stream, arguments) = (self.raw_stream(stream), arguments.as_ptr().cast_mut().cast());
        // SAFETY: the caller vouches for them, and the driver only reads the arguments.
        unsafe {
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
        }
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
        // The fields free themselves next. If this fails, the context is lost and took them along.
        let _ = self.synchronize();
    }
}

impl Hardware for Card {}

impl Backend for Card {
    fn name(&self) -> &str {
        &self.name
    }

    fn free_memory(&self) -> Result<usize> {
        self.enter()?;
        Ok(cust::memory::mem_get_info().during("to measure free memory")?.0)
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

    fn is_open_to_host(&self) -> bool {
        false
    }

    fn hardware(&self) -> Option<&dyn Hardware> {
        Some(self)
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.enter()?;
        // SAFETY: the host never reads the memory in place.
        match unsafe { cust::memory::cuda_malloc::<u8>(bytes) } {
            Err(_) if driver::last_failure() == driver::OUT_OF_MEMORY => {
                Err(Error::OutOfMemory { needed: bytes, free: self.free_memory()? })
            }
            allocated => Ok(allocated.during("to allocate a buffer")?.as_mut_ptr()),
        }
    }

    unsafe fn free(&self, at: *mut u8, _: usize) {
        // Waiting fails only if the context is lost, and its memory with it.
        if self.synchronize().is_ok() {
            // SAFETY: the caller owns the memory, and no launch still uses it.
            unsafe { sys::cuMemFree_v2(at as u64) };
        }
    }

    unsafe fn write(&self, at: *mut u8, bytes: &[u8]) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller vouches for the range, here and below.
        unsafe { sys::cuMemcpyHtoD_v2(at as u64, bytes.as_ptr().cast(), bytes.len()) }
            .during("in a copy to the card")
    }

    unsafe fn read(&self, at: *const u8, bytes: &mut [u8]) -> Result<()> {
        self.enter()?;
        // SAFETY: as above.
        unsafe { sys::cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), at as u64, bytes.len()) }
            .during("in a kernel, or in the copy of its results")
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        self.enter()?;
        // SAFETY: as above.
        unsafe { sys::cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, self.stream.as_inner()) }
            .during("in a copy on the card")
    }

    unsafe fn fill(&self, at: *mut u8, bytes: usize, value: u8) -> Result<()> {
        self.enter()?;
        // SAFETY: as above.
        unsafe { sys::cuMemsetD8Async(at as u64, value, bytes, self.stream.as_inner()) }
            .during("to fill a buffer")
    }

    fn launch(&self, Launch { entry, blocks, params, stream, together, .. }: Launch) -> Result<()> {
        self.enter()?;
        let mut kernels = self.kernels();
        let function = kernels.get(entry)?;
        let size = [blocks, entry.threads, entry.shared_bytes];
        // SAFETY: the entry takes this struct by value, and the fingerprint shows that both sides
        // were built from one definition of it.
        unsafe { self.launch_raw(function, size, stream, together, &[params]) }
            .during(format_args!("to launch kernel {}", entry.name))
    }

    fn resident_blocks(&self, entry: Entry) -> Result<u32> {
        self.enter()?;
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
        self.enter()?;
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
        self.enter()?;
        self.stream.synchronize().during("in a kernel")
    }

    fn timeline(self: Arc<Self>) -> Box<dyn Timeline> {
        Box::new(EventTimeline { events: Vec::new(), card: self })
    }
}

struct EventTimeline {
    events: Vec<Event>,
    card: Arc<Card>,
}

impl Timeline for EventTimeline {
    fn mark(&mut self) -> Result<()> {
        self.card.enter()?;
        let event = Event::new(EventFlags::DEFAULT).during("to create an event")?;
        event.record(&self.card.stream).during("to record an event")?;
        self.events.push(event);
        Ok(())
    }

    fn spans(&self) -> Result<Vec<Duration>> {
        self.card.synchronize()?;
        let span = |pair: &[Event]| pair[1].elapsed(&pair[0]).during("to read a timer");
        self.events.windows(2).map(span).collect()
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
