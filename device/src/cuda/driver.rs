//! The driver's functions, loaded at run time.
//!
//! cust expects to link against them, which would keep the program from starting on a machine with
//! no driver. So each one in use is defined here, and forwards to the driver if there is one.

#![allow(non_snake_case)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// A `CUresult`.
pub type Status = u32;
pub const OUT_OF_MEMORY: Status = 2;
pub const NO_DEVICE: Status = 100;
pub const PEER_ACCESS_UNSUPPORTED: Status = 217;
const NOT_FOUND: Status = 500;
const NOT_READY: Status = 600;
pub const LAUNCH_TIMEOUT: Status = 702;
pub const PEER_ACCESS_ALREADY_ENABLED: Status = 704;
const UNKNOWN: Status = 999;

static IS_CONTEXT_LOST: AtomicBool = AtomicBool::new(false);

// SAFETY: the driver's initialisers have no preconditions.
static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(LIBRARY) }.ok());

thread_local! {
    static LAST_FAILURE: Cell<Status> = const { Cell::new(0) };
}

/// Checks that there is a driver to forward to.
pub fn load() -> Result<(), String> {
    match *DRIVER {
        Some(_) => Ok(()),
        None if cfg!(target_os = "macos") => Err("NVIDIA has no driver for macOS".into()),
        None => Err(format!("no NVIDIA driver is installed ({LIBRARY} did not load)")),
    }
}

/// The true status of this thread's last failed call.
pub fn last_failure() -> Status {
    LAST_FAILURE.get()
}

/// Whether every later call of the process fails too. These are a kernel's faults, the watchdog
/// and an uncorrectable error in memory.
pub fn is_sticky(status: Status) -> bool {
    matches!(status, 214 | 700 | LAUNCH_TIMEOUT | 710 | 714..=719)
}

/// Whether any call has had a sticky error.
pub fn is_context_lost() -> bool {
    IS_CONTEXT_LOST.load(Ordering::Relaxed)
}

/// The driver's own words for `status`.
pub fn describe(status: Status) -> String {
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: the driver writes one pointer, to a static string or null.
    unsafe {
        if cuGetErrorString(status, (&raw mut text).cast()) != 0 || text.is_null() {
            return format!("error {status}");
        }
        format!("{} (error {status})", CStr::from_ptr(text).to_string_lossy())
    }
}

/// cust reads a status as an enum that lacks those of newer drivers, so it is told only that the
/// call failed.
fn for_cust(status: Status) -> Status {
    if status == 0 || status == NOT_READY {
        return status;
    }
    LAST_FAILURE.set(status);
    IS_CONTEXT_LOST.fetch_or(is_sticky(status), Ordering::Relaxed);
    UNKNOWN
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($argument: $type),*) -> Status {
            type Function = unsafe extern "C" fn($($type),*) -> Status;
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: this is its signature in `cuda.h`, and the library is never unloaded.
                unsafe { DRIVER.as_ref()?.get::<Function>(stringify!($name)) }.ok().map(|symbol| *symbol)
            });
            for_cust(match *FUNCTION {
                // SAFETY: the caller keeps the driver's contract.
                Some(function) => unsafe { function($($argument),*) },
                None if DRIVER.is_some() => NOT_FOUND,
                None => NO_DEVICE,
            })
        }
    )*};
}

/// A handle, or a pointer to host memory.
type Pointer = *mut c_void;
/// An address in the device's memory.
type Address = u64;

forward! {
    fn cuInit(flags: u32);
    fn cuDriverGetVersion(version: Pointer);
    fn cuGetErrorString(status: Status, text: Pointer);
    fn cuDeviceGet(device: Pointer, ordinal: i32);
    fn cuDeviceGetCount(count: Pointer);
    fn cuDeviceTotalMem_v2(bytes: Pointer, device: i32);
    fn cuDeviceCanAccessPeer(can: Pointer, device: i32, peer: i32);
    fn cuDeviceGetName(name: Pointer, len: i32, device: i32);
    fn cuDeviceGetAttribute(value: Pointer, attribute: u32, device: i32);
    fn cuDevicePrimaryCtxRetain(context: Pointer, device: i32);
    fn cuDevicePrimaryCtxRelease_v2(device: i32);
    fn cuCtxGetCurrent(context: Pointer);
    fn cuCtxEnablePeerAccess(peer: Pointer, flags: u32);
    fn cuCtxSetCurrent(context: Pointer);
    fn cuCtxSynchronize();

    fn cuMemGetInfo_v2(free: Pointer, total: Pointer);
    fn cuMemAlloc_v2(address: Pointer, bytes: usize);
    fn cuMemFree_v2(address: Address);
    fn cuMemFreeAsync(address: Address, stream: Pointer);
    fn cuPointerGetAttribute(value: Pointer, attribute: u32, address: Address);
    fn cuMemcpyPeerAsync(to: Address, to_context: Pointer, from: Address, from_context: Pointer, bytes: usize, stream: Pointer);
    fn cuMemcpyDtoDAsync_v2(to: Address, from: Address, bytes: usize, stream: Pointer);
    fn cuMemsetD8Async(to: Address, value: u8, bytes: usize, stream: Pointer);
    fn cuMemHostAlloc(host: Pointer, bytes: usize, flags: u32);
    fn cuMemHostGetDevicePointer_v2(address: Pointer, host: Pointer, flags: u32);
    fn cuMemFreeHost(host: Pointer);
    fn cuMemcpyHtoDAsync_v2(to: Address, from: Pointer, bytes: usize, stream: Pointer);
    fn cuMemcpyDtoHAsync_v2(to: Pointer, from: Address, bytes: usize, stream: Pointer);

    fn cuArray3DCreate_v2(array: Pointer, descriptor: Pointer);
    fn cuArrayDestroy(array: Pointer);
    fn cuMemcpy3D_v2(copy: Pointer);
    fn cuTexObjectCreate(texture: Pointer, resource: Pointer, sampler: Pointer, view: Pointer);
    fn cuTexObjectDestroy(texture: u64);
    fn cuSurfObjectCreate(surface: Pointer, resource: Pointer);
    fn cuSurfObjectDestroy(surface: u64);

    fn cuModuleLoadDataEx(module: Pointer, image: Pointer, count: u32, options: Pointer, values: Pointer);
    fn cuModuleUnload(module: Pointer);
    fn cuModuleGetFunction(function: Pointer, module: Pointer, name: Pointer);
    fn cuFuncGetAttribute(value: Pointer, attribute: u32, function: Pointer);
    fn cuFuncSetAttribute(function: Pointer, attribute: u32, value: i32);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: Pointer, function: Pointer, threads: i32, shared: usize);
    fn cuLaunchKernel(
        function: Pointer, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32,
        threads_z: u32, shared: u32, stream: Pointer, params: Pointer, extra: Pointer
    );
    fn cuLaunchCooperativeKernel(
        function: Pointer, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32,
        threads_z: u32, shared: u32, stream: Pointer, params: Pointer
    );

    fn cuGraphicsGLRegisterBuffer(resource: Pointer, buffer: u32, flags: u32);
    fn cuGraphicsMapResources(count: u32, resources: Pointer, stream: Pointer);
    fn cuGraphicsResourceGetMappedPointer_v2(address: Pointer, bytes: Pointer, resource: Pointer);
    fn cuGraphicsUnmapResources(count: u32, resources: Pointer, stream: Pointer);
    fn cuGraphicsUnregisterResource(resource: Pointer);

    fn cuStreamCreateWithPriority(stream: Pointer, flags: u32, priority: i32);
    fn cuStreamWaitEvent(stream: Pointer, event: Pointer, flags: u32);
    fn cuStreamSynchronize(stream: Pointer);
    fn cuStreamDestroy_v2(stream: Pointer);
    fn cuEventCreate(event: Pointer, flags: u32);
    fn cuEventRecord(event: Pointer, stream: Pointer);
    fn cuEventSynchronize(event: Pointer);
    fn cuEventElapsedTime(milliseconds: Pointer, start: Pointer, end: Pointer);
    fn cuEventDestroy_v2(event: Pointer);
}

// Only parts of cust that lanepipe never calls name these. Windows' linkers ask for them all the same.
#[cfg(windows)]
forward! {
    fn cuArray3DGetDescriptor_v2(a: Pointer, b: Pointer);
    fn cuCtxCreate_v2(a: Pointer, b: u32, c: i32);
    fn cuCtxDestroy_v2(a: Pointer);
    fn cuCtxGetApiVersion(a: Pointer, b: Pointer);
    fn cuCtxGetCacheConfig(a: Pointer);
    fn cuCtxGetDevice(a: Pointer);
    fn cuCtxGetFlags(a: Pointer);
    fn cuCtxGetLimit(a: Pointer, b: u32);
    fn cuCtxGetSharedMemConfig(a: Pointer);
    fn cuCtxGetStreamPriorityRange(a: Pointer, b: Pointer);
    fn cuCtxPopCurrent_v2(a: Pointer);
    fn cuCtxSetCacheConfig(a: u32);
    fn cuCtxSetLimit(a: u32, b: usize);
    fn cuCtxSetSharedMemConfig(a: u32);
    fn cuDestroyExternalMemory(a: Pointer);
    fn cuDevicePrimaryCtxReset_v2(a: i32);
    fn cuDevicePrimaryCtxSetFlags_v2(a: i32, b: u32);
    fn cuEventQuery(a: Pointer);
    fn cuFuncSetCacheConfig(a: Pointer, b: u32);
    fn cuFuncSetSharedMemConfig(a: Pointer, b: u32);
    fn cuGraphDestroy(a: Pointer);
    fn cuImportExternalMemory(a: Pointer, b: Pointer);
    fn cuLinkComplete(a: Pointer, b: Pointer, c: Pointer);
    fn cuLinkCreate_v2(a: u32, b: Pointer, c: Pointer, d: Pointer);
    fn cuLinkDestroy(a: Pointer);
    fn cuMemcpyHtoD_v2(a: Address, b: Pointer, c: usize);
    fn cuModuleLoadData(a: Pointer, b: Pointer);
    fn cuOccupancyAvailableDynamicSMemPerBlock(a: Pointer, b: Pointer, c: i32, d: i32);
    fn cuOccupancyMaxPotentialBlockSize(a: Pointer, b: Pointer, c: Pointer, d: Pointer, e: usize, f: i32);
    fn cuStreamGetFlags(a: Pointer, b: Pointer);
    fn cuStreamGetPriority(a: Pointer, b: Pointer);
    fn cuSurfObjectGetResourceDesc(a: Pointer, b: u64);
    fn cuTexObjectGetResourceDesc(a: Pointer, b: u64);
}
