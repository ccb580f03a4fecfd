//! A picture in a texture. It reaches the window by a blit, so there are no shaders.

use std::rc::Rc;

use anyhow::{Error, Result};
use glow::{HasContext, PixelPackData, PixelUnpackData, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
use lanepipe_scenes::Size;

use crate::picture::Placement;

pub struct Canvas {
    gl: Rc<glow::Context>,
    texture: glow::Texture,
    framebuffer: glow::Framebuffer,
    size: Option<Size>,
}

impl Canvas {
    pub fn new(gl: &Rc<glow::Context>) -> Result<Self> {
        // SAFETY: the context is current.
        let (texture, framebuffer) = unsafe { (gl.create_texture(), gl.create_framebuffer()) };
        let (texture, framebuffer) =
            (texture.map_err(Error::msg)?, framebuffer.map_err(Error::msg)?);
        Ok(Self { gl: gl.clone(), texture, framebuffer, size: None })
    }

    pub fn upload(&mut self, size: Size, pixels: &[u32]) {
        assert_eq!(pixels.len(), size.pixels());
        self.fill(size, None, PixelUnpackData::Slice(Some(bytemuck::cast_slice(pixels))));
    }

    /// Takes its pixels from the host or, with a `buffer`, from there.
    pub(super) fn fill(
        &mut self,
        size: Size,
        buffer: Option<glow::Buffer>,
        pixels: PixelUnpackData,
    ) {
        let (gl, width, height) = (&self.gl, size.width() as i32, size.height() as i32);
        // SAFETY: the context is current, and a slice has the texture's size.
        unsafe {
            gl.bind_texture(TEXTURE_2D, Some(self.texture));
            if self.size.replace(size) != Some(size) {
                let nothing = PixelUnpackData::Slice(None);
                gl.tex_image_2d(
                    TEXTURE_2D,
                    0,
                    glow::RGBA8 as i32,
                    width,
                    height,
                    0,
                    RGBA,
                    UNSIGNED_BYTE,
                    nothing,
                );
                gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer));
                gl.framebuffer_texture_2d(
                    glow::READ_FRAMEBUFFER,
                    glow::COLOR_ATTACHMENT0,
                    TEXTURE_2D,
                    Some(self.texture),
                    0,
                );
            }
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, buffer);
            gl.tex_sub_image_2d(TEXTURE_2D, 0, 0, 0, width, height, RGBA, UNSIGNED_BYTE, pixels);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        }
    }

    pub fn read(&self) -> Option<(Size, Vec<u32>)> {
        let size = self.size?;
        let (mut pixels, width, height) =
            (vec![0; size.pixels()], size.width() as i32, size.height() as i32);
        let target = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut pixels)));
        // SAFETY: the context is current, and the slice has the texture's size.
        unsafe {
            self.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer));
            self.gl.read_pixels(0, 0, width, height, RGBA, UNSIGNED_BYTE, target);
        }
        Some((size, pixels))
    }

    /// OpenGL counts rows from the bottom, so the blit also flips.
    pub(crate) fn blit(&self, window: Size, Placement { left, top, zoom }: Placement) {
        let Some(size) = self.size else { return };
        let [width, height, left, zoom] =
            [size.width(), size.height(), left, zoom].map(u32::cast_signed);
        let top = window.height() as i32 - top as i32;
        let (right, bottom) = (left + width * zoom, top - height * zoom);
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer));
            self.gl.blit_framebuffer(
                0,
                0,
                width,
                height,
                left,
                top,
                right,
                bottom,
                glow::COLOR_BUFFER_BIT,
                glow::NEAREST,
            );
        }
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.delete_framebuffer(self.framebuffer);
            self.gl.delete_texture(self.texture);
        }
    }
}
