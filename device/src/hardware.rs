//! What only a card's driver provides. The emulator stands in for it with plain buffers, and with
//! work that is done at once.

use lanepipe_intrinsics::texture::{Edge, Filter};

use crate::Result;

/// One of the driver's objects.
pub type Handle = usize;

/// The stream that a [`Gpu`](crate::Gpu)'s own calls use.
pub const MAIN_STREAM: Handle = 0;

pub trait Hardware: Transfers + Arrays + ForeignCode + Graphics + Sharing {}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub struct Transfer {
    pub host: *mut u8,
    pub device: *mut u8,
    pub bytes: usize,
    pub is_upload: bool,
}

/// Streams and pinned memory.
///
/// # Safety
/// The unsafe methods take live handles and ranges of this card.
#[allow(clippy::missing_safety_doc)]
pub trait Transfers {
    fn open_stream(&self) -> Result<Handle>;
    unsafe fn close_stream(&self, stream: Handle);
    /// Makes `then`'s later work wait for `first`'s work so far.
    unsafe fn order(&self, first: Handle, then: Handle) -> Result<()>;
    unsafe fn transfer(&self, stream: Handle, transfer: Transfer) -> Result<()>;

    /// Its address on the host and on the card. `bytes` is not 0.
    fn allocate_pinned(&self, bytes: usize) -> Result<[*mut u8; 2]>;
    unsafe fn free_pinned(&self, host: *mut u8, bytes: usize);
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub struct ArrayShape {
    /// A 2D array has depth 0.
    pub size: [usize; 3],
    pub texel_bytes: usize,
    pub is_bytes: bool,
    pub filter: Filter,
    pub edge: Edge,
}

/// An array and its two faces. A handle that does not exist is 0.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub struct Array {
    pub handle: Handle,
    pub texture: u64,
    pub surface: u64,
}

/// Images in the card's own layout.
///
/// # Safety
/// The unsafe methods take a live array, and host memory for all its texels.
#[allow(clippy::missing_safety_doc)]
pub trait Arrays {
    fn create_array(&self, shape: ArrayShape) -> Result<Array>;
    unsafe fn destroy_array(&self, array: Array);
    unsafe fn copy_array(
        &self,
        array: Array,
        shape: ArrayShape,
        host: *mut u8,
        is_upload: bool,
    ) -> Result<()>;
}

/// PTX that was not made from a Rust crate.
///
/// # Safety
/// The unsafe methods take a live module, and the arguments that its kernel expects.
#[allow(clippy::missing_safety_doc)]
pub trait ForeignCode {
    fn load_module(&self, ptx: &str) -> Result<Handle>;
    unsafe fn unload_module(&self, module: Handle);
    /// `size` is blocks, threads and bytes of shared memory.
    unsafe fn launch_named(
        &self,
        module: Handle,
        name: &str,
        size: [u32; 3],
        arguments: &[*const u8],
    ) -> Result<()>;
}

/// Buffers that are shared with OpenGL.
///
/// # Safety
/// The unsafe methods take a registered resource, which is mapped unless they map or unregister it.
#[allow(clippy::missing_safety_doc)]
pub trait Graphics {
    fn register_gl_buffer(&self, name: u32) -> Result<Handle>;
    unsafe fn map_resource(&self, resource: Handle) -> Result<()>;
    /// Its address and its bytes.
    unsafe fn mapped_range(&self, resource: Handle) -> Result<(usize, usize)>;
    unsafe fn unmap_resource(&self, resource: Handle) -> Result<()>;
    unsafe fn unregister_resource(&self, resource: Handle);
}

/// Work beside other libraries and other cards.
///
/// # Safety
/// The unsafe methods take a live stream, and live ranges.
#[allow(clippy::missing_safety_doc)]
pub trait Sharing {
    fn ordinal(&self) -> usize;

    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    fn context(&self) -> Handle;

    /// Goes on in another `CUstream`, after all work so far. Gives the one that it leaves.
    unsafe fn move_main_stream(&self, to: Handle) -> Result<Handle>;

    /// The ordinal of the card whose memory this is, if it is any's.
    fn card_of(&self, address: *const u8) -> Option<usize>;

    fn enable_peer(&self, peer: &dyn Sharing) -> Result<()>;

    /// Waits for all work in the context, other libraries' too.
    fn synchronize_context(&self) -> Result<()>;

    unsafe fn copy_from_peer(
        &self,
        to: *mut u8,
        peer: &dyn Sharing,
        from: *const u8,
        bytes: usize,
    ) -> Result<()>;
}
