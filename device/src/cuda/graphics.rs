//! Buffers that are shared with OpenGL.

use std::ptr;

use cust::sys;

use super::status::Checked;
use super::{Card, driver};
use crate::Result;
use crate::hardware::{Graphics, Handle, MAIN_STREAM};

/// `CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD`: the old contents need not be brought along.
const WRITE_DISCARD: u32 = 2;

impl Graphics for Card {
    fn register_gl_buffer(&self, name: u32) -> Result<Handle> {
        let _context = self.context.enter()?;
        let mut resource: sys::CUgraphicsResource = ptr::null_mut();
        // SAFETY: the driver writes one handle. cust has no declaration of this call.
        unsafe {
            driver::cuGraphicsGLRegisterBuffer((&raw mut resource).cast(), name, WRITE_DISCARD)
        }
        .during("to share a buffer with OpenGL")?;
        Ok(resource as Handle)
    }

    unsafe fn map_resource(&self, resource: Handle) -> Result<()> {
        let _context = self.context.enter()?;
        let mut resource = resource as sys::CUgraphicsResource;
        // SAFETY: the caller vouches for the handle, here and below.
        self.in_stream(MAIN_STREAM, |it| unsafe {
            sys::cuGraphicsMapResources(1, &raw mut resource, it)
        })
        .during("to map an OpenGL buffer")
    }

    unsafe fn mapped_range(&self, resource: Handle) -> Result<(usize, usize)> {
        let _context = self.context.enter()?;
        let (mut address, mut bytes, resource) = (0, 0, resource as sys::CUgraphicsResource);
        // SAFETY: as above.
        unsafe {
            sys::cuGraphicsResourceGetMappedPointer_v2(&raw mut address, &raw mut bytes, resource)
        }
        .during("to find a mapped OpenGL buffer")?;
        Ok((address as usize, bytes))
    }

    unsafe fn unmap_resource(&self, resource: Handle) -> Result<()> {
        let _context = self.context.enter()?;
        let mut resource = resource as sys::CUgraphicsResource;
        // SAFETY: as above.
        self.in_stream(MAIN_STREAM, |it| unsafe {
            sys::cuGraphicsUnmapResources(1, &raw mut resource, it)
        })
        .during("to unmap an OpenGL buffer")
    }

    unsafe fn unregister_resource(&self, resource: Handle) {
        if let Ok(_context) = self.context.enter() {
            // SAFETY: as above.
            unsafe { sys::cuGraphicsUnregisterResource(resource as sys::CUgraphicsResource) };
        }
    }
}
