//! Two pixel buffers that a card draws into by turns.
//!
//! Mapping a buffer waits for OpenGL's work on it. With two, that work is a frame old by then.

use std::rc::Rc;

use anyhow::{Context, Error, Result};
use glow::{HasContext, PIXEL_UNPACK_BUFFER, PixelUnpackData};
use lanepipe_device::{GlBuffer, Gpu, MappedGlBuffer};
use lanepipe_scenes::Size;

use super::Canvas;

pub struct SharedBuffers {
    size: Size,
    /// The first is the one that was mapped last.
    slots: [Slot; 2],
}

struct Slot {
    gl: Rc<glow::Context>,
    name: glow::Buffer,
    /// It is away while it is mapped.
    registered: Option<GlBuffer>,
}

impl SharedBuffers {
    pub fn new(gl: &Rc<glow::Context>, card: &Gpu, size: Size) -> Result<Self> {
        Ok(Self { size, slots: [Slot::new(gl, card, size)?, Slot::new(gl, card, size)?] })
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// The result must be unmapped or dropped, on this thread, before these buffers are dropped.
    pub fn map_next(&mut self) -> Result<MappedGlBuffer> {
        self.slots.swap(0, 1);
        Ok(self.slots[0].registered.take().context("the buffer is mapped already")?.map()?)
    }

    pub fn unmap(&mut self, buffer: MappedGlBuffer) -> Result<()> {
        self.slots[0].registered = Some(buffer.unmap()?);
        Ok(())
    }

    /// Copies a frame of `size` from the start of the buffer that was unmapped last.
    pub fn copy_to(&self, canvas: &mut Canvas, size: Size) {
        canvas.fill(size, Some(self.slots[0].name), PixelUnpackData::BufferOffset(0));
    }
}

impl Slot {
    fn new(gl: &Rc<glow::Context>, card: &Gpu, size: Size) -> Result<Self> {
        // SAFETY: the context is current. The buffer is never resized, and `drop` unregisters it first.
        unsafe {
            let name = gl.create_buffer().map_err(Error::msg)?;
            let mut slot = Self { gl: gl.clone(), name, registered: None };
            gl.bind_buffer(PIXEL_UNPACK_BUFFER, Some(name));
            gl.buffer_data_size(PIXEL_UNPACK_BUFFER, (size.pixels() * 4) as i32, glow::STREAM_DRAW);
            gl.bind_buffer(PIXEL_UNPACK_BUFFER, None);
            slot.registered = Some(card.register_gl_buffer(name.0.get())?);
            Ok(slot)
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.registered = None;
        // SAFETY: the context is current.
        unsafe { self.gl.delete_buffer(self.name) }
    }
}
