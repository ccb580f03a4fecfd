//! CUDA arrays with their texture and surface objects. cust keeps these private, so the calls are raw.

use std::ptr;

use cust::sys::{self, CUaddress_mode, CUarray_format, CUfilter_mode, CUmemorytype};
use lanepipe_intrinsics::texture::{Edge, Filter};

use super::status::Checked;
use super::{Card, driver};
use crate::backend::{Backend, Memory};
use crate::hardware::{Array, ArrayShape, Arrays, Handle};
use crate::{Error, Result};

impl Arrays for Card {
    fn create_array(&self, shape: ArrayShape) -> Result<Array> {
        let _context = self.context.enter()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the driver reads the descriptor and writes one handle.
        let created = unsafe { sys::cuArray3DCreate_v2(&raw mut handle, &descriptor(shape)) };
        match created.during("to create an image") {
            Err(_) if driver::last_failure() == driver::OUT_OF_MEMORY => {
                let needed = shape.size.iter().map(|&side| side.max(1)).product::<usize>()
                    * shape.texel_bytes;
                return Err(Error::OutOfMemory { needed, free: self.free_memory()? });
            }
            created => created?,
        }
        let mut array = Array { handle: handle as Handle, ..Array::default() };
        // SAFETY: the array is live, and is not used after it is destroyed.
        unsafe { add_faces(&mut array, shape).inspect_err(|_| self.destroy_array(array)) }?;
        Ok(array)
    }

    unsafe fn destroy_array(&self, array: Array) {
        // Waiting fails only if the context is lost, and its arrays with it.
        if let (Ok(_context), Ok(())) = (self.context.enter(), self.synchronize()) {
            // SAFETY: the caller owns the array, and no launch still uses it.
            unsafe {
                if array.texture != 0 {
                    sys::cuTexObjectDestroy(array.texture);
                }
                if array.surface != 0 {
                    sys::cuSurfObjectDestroy(array.surface);
                }
                sys::cuArrayDestroy(array.handle as sys::CUarray);
            }
        }
    }

    unsafe fn copy_array(
        &self,
        array: Array,
        shape: ArrayShape,
        host: *mut u8,
        is_upload: bool,
    ) -> Result<()> {
        let _context = self.context.enter()?;
        // This copy is in the default stream, which a caller's need not wait for, nor it for them.
        self.synchronize()?;
        let [width, height, depth] = shape.size;
        let row_bytes = width * shape.texel_bytes;
        // The driver reads the pointer of the type named for each side, and ignores the others.
        let mut types = [CUmemorytype::CU_MEMORYTYPE_ARRAY, CUmemorytype::CU_MEMORYTYPE_HOST];
        types.rotate_left(is_upload.into());
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: types[0],
            srcHost: host.cast(),
            srcDevice: 0,
            srcArray: array.handle as sys::CUarray,
            reserved0: ptr::null_mut(),
            srcPitch: row_bytes,
            srcHeight: height,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: types[1],
            dstHost: host.cast(),
            dstDevice: 0,
            dstArray: array.handle as sys::CUarray,
            reserved1: ptr::null_mut(),
            dstPitch: row_bytes,
            dstHeight: height,
            WidthInBytes: row_bytes,
            Height: height,
            Depth: depth.max(1),
        };
        // SAFETY: the caller vouches for the array and the host's memory.
        unsafe { sys::cuMemcpy3D_v2(&raw const copy) }.during("in the copy of an image")?;
        self.wait_for_all_streams()
    }
}

fn descriptor(shape: ArrayShape) -> sys::CUDA_ARRAY3D_DESCRIPTOR {
    let [width, height, depth] = shape.size;
    let (format, channel_bytes) = match shape.is_bytes {
        true => (CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8, 1),
        false => (CUarray_format::CU_AD_FORMAT_FLOAT, 4),
    };
    sys::CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: format,
        NumChannels: (shape.texel_bytes / channel_bytes) as u32,
        Flags: if depth == 0 { 0 } else { sys::CUDA_ARRAY3D_SURFACE_LDST },
    }
}

/// # Safety
/// `array.handle` is live.
unsafe fn add_faces(array: &mut Array, shape: ArrayShape) -> Result<()> {
    // SAFETY: zero is a value of every field of both, and what the unused ones must hold.
    let (mut resource, mut sampler): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) =
        unsafe { std::mem::zeroed() };
    resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array.handle as sys::CUarray;
    sampler.flags = sys::CU_TRSF_NORMALIZED_COORDINATES;
    sampler.filterMode = match shape.filter {
        Filter::Nearest => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        _ => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    };
    sampler.addressMode.fill(match shape.edge {
        Edge::Repeat => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        Edge::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        Edge::Zero => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        _ => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
    });
    // SAFETY: each call reads the descriptions and writes one handle.
    unsafe {
        sys::cuTexObjectCreate(&raw mut array.texture, &resource, &sampler, ptr::null())
            .during("to create a texture")?;
        if shape.size[2] != 0 {
            sys::cuSurfObjectCreate(&raw mut array.surface, &resource)
                .during("to create a surface")?;
        }
    }
    Ok(())
}
