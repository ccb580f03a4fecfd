//! OpenGL buffers that kernels write, so that a frame reaches the screen without visiting the host.

use bytemuck::Pod;
use lanepipe_intrinsics::memory::View;
use lanepipe_intrinsics::memory::policy::Writable;

use crate::hardware::{Handle, Hardware};
use crate::{Error, Gpu, Result};

/// An OpenGL buffer that is registered with a card. Registering is slow, so keep it from frame to
/// frame, and [`map`](Self::map) it for each.
#[derive(Debug)]
pub struct GlBuffer {
    gpu: Gpu,
    resource: Handle,
    is_mapped: bool,
}

/// A [`GlBuffer`] that is the kernels' to write. OpenGL must leave it alone until it is unmapped.
#[derive(Debug)]
pub struct MappedGlBuffer {
    buffer: GlBuffer,
    address: usize,
    bytes: usize,
}

impl Gpu {
    /// Registers the buffer called `name` in the OpenGL context that is current on this thread.
    /// It fails on the emulator, and where OpenGL does not run on the same card.
    ///
    /// # Safety
    /// While the result lives, the buffer and its context do too, and the buffer is not resized.
    /// That context is current wherever the result is mapped, unmapped or dropped.
    pub unsafe fn register_gl_buffer(&self, name: u32) -> Result<GlBuffer> {
        let resource = card(self)?.register_gl_buffer(name)?;
        Ok(GlBuffer { gpu: self.clone(), resource, is_mapped: false })
    }
}

impl GlBuffer {
    /// Hands the buffer to the kernels, after OpenGL's work on it so far. Its contents are lost.
    pub fn map(mut self) -> Result<MappedGlBuffer> {
        let card = card(&self.gpu)?;
        // SAFETY: the resource is registered, and only a `MappedGlBuffer` holds a mapped one.
        unsafe { card.map_resource(self.resource) }?;
        self.is_mapped = true;
        // SAFETY: it was just mapped.
        let (address, bytes) = unsafe { card.mapped_range(self.resource) }?;
        Ok(MappedGlBuffer { buffer: self, address, bytes })
    }
}

impl MappedGlBuffer {
    /// A view of the whole buffer, for a kernel to write.
    pub fn view_mut<T: Pod, P: Writable>(&mut self) -> View<'_, T, P> {
        let len = u32::try_from(self.bytes / size_of::<T>().max(1)).unwrap_or(u32::MAX);
        // SAFETY: the range is mapped while `self` lives, and the borrow is exclusive.
        unsafe { View::from_raw_parts(self.address as *mut T, len, false) }
    }

    /// Hands the buffer back to OpenGL, after the kernels launched so far.
    pub fn unmap(self) -> Result<GlBuffer> {
        let mut buffer = self.buffer;
        // SAFETY: the resource is mapped.
        unsafe { card(&buffer.gpu)?.unmap_resource(buffer.resource) }?;
        buffer.is_mapped = false;
        Ok(buffer)
    }
}

impl Drop for GlBuffer {
    fn drop(&mut self) {
        let Ok(card) = card(&self.gpu) else { return };
        // SAFETY: the resource is registered. Unmapping fails only if the context is lost.
        unsafe {
            if !self.is_mapped || card.unmap_resource(self.resource).is_ok() {
                card.unregister_resource(self.resource);
            }
        }
    }
}

fn card(gpu: &Gpu) -> Result<&dyn Hardware> {
    let refusal = || Error::Invalid("only a card can share a buffer with OpenGL".into());
    gpu.backend.hardware().ok_or_else(refusal)
}
