//! Embree 4 with its default tree, loaded at run time. It takes single rays, and a camera's in packets.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use anyhow::{Context, Result, ensure};
use lanepipe_raytrace::{Hit, Ray};
use lanepipe_scenes::Scene;
use libloading::Library;
use rayon::prelude::*;

type Handle = *mut c_void;
type Query = unsafe extern "C" fn(Handle, *mut RayHit, Handle);
type PacketQuery = unsafe extern "C" fn(*const u32, Handle, *mut u32, *mut Arguments);

/// As many rays at a time as lanepipe's threads take.
const CHUNK: usize = 2048;
const INDEX_BUFFER: u32 = 0;
const VERTEX_BUFFER: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;

const COHERENT: u32 = 1 << 16;
/// The words of a `RayHit`, and the pixels across a packet.
const FIELDS: usize = 24;
const SIDE: usize = 4;

#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    unused: [usize; 4],
}

/// Words with the alignment of a packet.
#[repr(C, align(64))]
struct Aligned<T>(T);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
struct RayHit {
    origin_and_near: [f32; 4],
    direction_and_time: [f32; 4],
    far: f32,
    mask_id_and_flags: [u32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
    triangle: u32,
    geometry_and_instance: [u32; 6],
}

impl RayHit {
    fn new(ray: &Ray) -> Self {
        Self {
            origin_and_near: ray.origin.extend(ray.tmin).to_array(),
            direction_and_time: ray.direction.extend(0.0).to_array(),
            far: ray.tmax,
            mask_id_and_flags: [u32::MAX, 0, 0],
            normal: [0.0; 3],
            uv: [0.0; 2],
            triangle: u32::MAX,
            geometry_and_instance: [u32::MAX; 6],
        }
    }
}

pub struct Embree {
    /// It is never unloaded, since its threads run on.
    library: ManuallyDrop<Library>,
    device: Handle,
}

pub struct Tree<'a> {
    embree: &'a Embree,
    scene: usize,
    /// For the closest hit, and for any.
    queries: [Query; 2],
    /// For 8 rays, and for 16.
    packet_queries: [PacketQuery; 2],
}

/// Calls one of Embree's functions. The caller vouches for its signature and its arguments.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        $library.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name))?($($argument),*)
    };
}

impl Embree {
    pub fn load() -> Result<Self> {
        // SAFETY: the signatures, here and below, are those of `embree4/rtcore.h`.
        unsafe {
            let library = Library::new(
                std::env::var_os("EMBREE_LIBRARY").unwrap_or("libembree4.so.4".into()),
            )
            .context("install Embree 4, or name its library in EMBREE_LIBRARY")?;
            let device = call!(library, rtcNewDevice(ptr::null_mut() => Handle) -> Handle);
            ensure!(!device.is_null(), "Embree did not start");
            Ok(Self { library: ManuallyDrop::new(library), device })
        }
    }

    pub fn build(&self, mesh: &Scene) -> Result<Tree<'_>> {
        let Self { library, device } = self;
        // SAFETY: each buffer is made with room for the bytes that are copied into it.
        unsafe {
            let scene = call!(library, rtcNewScene(*device => Handle) -> Handle);
            let geometry = call!(library, rtcNewGeometry(*device => Handle, 0 => u32) -> Handle);
            let arrays: [(_, _, &[u8]); 2] = [
                (VERTEX_BUFFER, FLOAT3, bytemuck::cast_slice(mesh.positions())),
                (INDEX_BUFFER, UINT3, bytemuck::cast_slice(mesh.triangles())),
            ];
            for (kind, format, bytes) in arrays {
                let buffer = call!(library, rtcSetNewGeometryBuffer(
                    geometry => Handle, kind => u32, 0 => u32, format => u32, 12 => usize, bytes.len() / 12 => usize
                ) -> *mut u8);
                ensure!(!buffer.is_null(), "Embree refused a buffer");
                buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
            call!(library, rtcCommitGeometry(geometry => Handle));
            call!(library, rtcAttachGeometry(scene => Handle, geometry => Handle) -> u32);
            call!(library, rtcReleaseGeometry(geometry => Handle));
            call!(library, rtcCommitScene(scene => Handle));
            let queries =
                [*library.get::<Query>("rtcIntersect1")?, *library.get::<Query>("rtcOccluded1")?];
            Ok(Tree {
                embree: self,
                scene: scene as usize,
                queries,
                packet_queries: [*library.get("rtcIntersect8")?, *library.get("rtcIntersect16")?],
            })
        }
    }
}

impl Tree<'_> {
    pub fn trace(&self, rays: &[Ray], any_hit: bool, hits: &mut [Hit]) {
        let (scene, query) = (self.scene, self.queries[usize::from(any_hit)]);
        hits.par_chunks_mut(CHUNK).zip(rays.par_chunks(CHUNK)).for_each(|(hits, rays)| {
            for (hit, ray) in hits.iter_mut().zip(rays) {
                let mut record = RayHit::new(ray);
                // SAFETY: the scene is committed, and a ray is the start of a `RayHit`.
                unsafe { query(scene as Handle, &mut record, ptr::null_mut()) };
                // An occluded ray is marked by a negative length.
                let id = if record.far < 0.0 { 0 } else { record.triangle };
                *hit = Hit { t: record.far, id, u: record.uv[0], v: record.uv[1] };
            }
        });
    }

    /// The closest hits of an image's rays, whose sides are multiples of 4. Packets are 4 x 4 pixels with
    /// AVX-512, and else 4 x 2, since Embree would take 16 rays one by one.
    pub fn trace_image(&self, rays: &[Ray], width: usize, hits: &mut [Hit]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vl") {
            return self.trace_packets::<16>(rays, width, hits);
        }
        self.trace_packets::<8>(rays, width, hits)
    }

    fn trace_packets<const N: usize>(&self, rays: &[Ray], width: usize, hits: &mut [Hit]) {
        let (scene, query, band) = (self.scene, self.packet_queries[N / 16], N / SIDE * width);
        hits.par_chunks_mut(band).zip(rays.par_chunks(band)).for_each(|(hits, rays)| {
            let mut arguments = Arguments { flags: COHERENT, features: u32::MAX, unused: [0; 4] };
            let (all, mut packet) = (Aligned([u32::MAX; N]), Aligned([[u32::MAX; N]; FIELDS]));
            for left in (0..width).step_by(SIDE) {
                let pixel = |lane: usize| lane / SIDE * width + left + lane % SIDE;
                for lane in 0..N {
                    let words: [u32; FIELDS] = bytemuck::cast(RayHit::new(&rays[pixel(lane)]));
                    (0..19).for_each(|field| packet.0[field][lane] = words[field]);
                }
                // SAFETY: the scene is committed, and a packet is a `RayHit` with a row for each word.
                unsafe {
                    query(
                        all.0.as_ptr(),
                        scene as Handle,
                        packet.0.as_mut_ptr().cast(),
                        &mut arguments,
                    )
                };
                for lane in 0..N {
                    let found: RayHit =
                        bytemuck::cast(std::array::from_fn::<_, FIELDS, _>(|field| {
                            packet.0[field][lane]
                        }));
                    hits[pixel(lane)] =
                        Hit { t: found.far, id: found.triangle, u: found.uv[0], v: found.uv[1] };
                }
            }
        });
    }

    fn release(&self) -> Result<()> {
        // SAFETY: the scene is live, and only `drop` calls this.
        unsafe { call!(self.embree.library, rtcReleaseScene(self.scene as Handle => Handle)) };
        Ok(())
    }
}

impl Drop for Tree<'_> {
    fn drop(&mut self) {
        // It fails only if the library lacks the function.
        let _ = self.release();
    }
}
