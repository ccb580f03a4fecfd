//! lanepipe inside another library's context, stream and memory, with the driver's own calls as that
//! library.

use std::ffi::c_void;
use std::ptr::null_mut;

use lanepipe::glam::Vec3;
use lanepipe::raster::{BatchRasterizer, StandardShader, Targets};
use lanepipe::raytrace::{Builder, Bvh, Hit, Ray};

use crate::*;

type Handle = *mut c_void;

/// Calls the driver, and gives its status.
macro_rules! cu {
    ($driver:ident.$name:ident($($argument:expr => $type:ty),*)) => {
        // SAFETY: each use has the signature of `cuda.h`, and live arguments.
        unsafe { $driver.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name)).unwrap()($($argument),*) }
    };
}

#[test]
#[ignore = "needs a CUDA driver with two cards"]
fn a_guest_keeps_to_its_hosts_stream_and_leaves_its_context() {
    // SAFETY: the driver's initialisers have no preconditions.
    let driver = unsafe { libloading::Library::new("libcuda.so.1") }.unwrap();
    let ok = |status: u32| assert_eq!(status, 0);
    ok(cu!(driver.cuInit(0 => u32)));
    let [first, second] = [0, 1].map(|card| {
        let mut context: Handle = null_mut();
        ok(cu!(driver.cuDevicePrimaryCtxRetain(&raw mut context => *mut Handle, card => i32)));
        context
    });
    let select = |context: Handle| ok(cu!(driver.cuCtxSetCurrent(context => Handle)));
    let current = || {
        let mut context: Handle = null_mut();
        ok(cu!(driver.cuCtxGetCurrent(&raw mut context => *mut Handle)));
        context
    };

    // The host's uploads are still under way, in a stream that waits for no other.
    select(second);
    let [stream, inner, bystander] = [(); 3].map(|()| {
        let mut stream: Handle = null_mut();
        ok(cu!(driver.cuStreamCreate(&raw mut stream => *mut Handle, 1 => u32)));
        stream
    });
    let upload = |bytes: &[u8], stream: Handle| {
        let mut at: Handle = null_mut();
        ok(cu!(driver.cuMemAlloc_v2(&raw mut at => *mut Handle, bytes.len() => usize)));
        ok(
            cu!(driver.cuMemcpyHtoDAsync_v2(at => Handle, bytes.as_ptr() => *const u8, bytes.len() => usize, stream => Handle)),
        );
        at
    };
    let scene = Scene::load("builtin:cornell").unwrap();
    let (view, rays) = (own_view(&scene), [Ray::new(Vec3::Y, Vec3::X), Ray::new(Vec3::Y, Vec3::Z)]);
    let (mut ids, mut hits) = (vec![0_u32; 48 * 36], [Hit::MISS; 2]);
    let arrays: [&[u8]; 5] = [
        bytemuck::cast_slice(scene.positions()),
        bytemuck::cast_slice(scene.triangles()),
        bytemuck::cast_slice(&rays),
        bytemuck::cast_slice(&ids),
        bytemuck::cast_slice(&hits),
    ];
    let [positions_at, triangles_at, rays_at, ids_at, hits_at] =
        arrays.map(|bytes| upload(bytes, stream));
    let untouched = upload(&[0; 4], bystander);

    select(first);
    let gpu = Gpu::cuda_at(1).unwrap();
    let device = Device::from(gpu.clone());
    // SAFETY: the stream and the arrays are the second card's, and outlive the work.
    let bvh = unsafe {
        gpu.in_stream(stream, || {
            let positions = gpu.borrow::<Vec3>(positions_at.cast(), scene.vertex_count())?;
            let triangles = gpu.borrow::<[u32; 3]>(triangles_at.cast(), scene.triangle_count())?;
            let geometry = Geometry::new(&device, &positions, &triangles)?;
            let mut ids = gpu.borrow::<u32>(ids_at.cast(), ids.len())?;
            let (shader, targets) = (StandardShader::default(), Targets::default().ids(&mut ids));
            BatchRasterizer::new(&device)?.draw(
                &geometry,
                &shader,
                &[view],
                &Options::default(),
                targets,
            )?;
            // A visit within a visit must come back to the outer stream.
            let bvh = gpu.in_stream(inner, || Bvh::new(&geometry, Builder::Gpu))?;
            bvh.cast(
                &gpu.borrow::<Ray>(rays_at.cast(), 2)?,
                &mut gpu.borrow::<Hit>(hits_at.cast(), 2)?,
            )?;
            Ok::<_, lanepipe::scenes::Error>(bvh)
        })
    }
    .unwrap();
    assert_eq!(current(), first);

    select(second);
    let download = |at: Handle, bytes: &mut [u8]| {
        ok(
            cu!(driver.cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr() => *mut u8, at => Handle, bytes.len() => usize, stream => Handle)),
        );
        ok(cu!(driver.cuStreamSynchronize(stream => Handle)));
    };
    download(hits_at, bytemuck::cast_slice_mut(&mut hits));
    download(ids_at, bytemuck::cast_slice_mut(&mut ids));
    let expected = Geometry::new(&Device::Cpu, scene.positions(), scene.triangles()).unwrap();
    assert_eq!(hits[..], Bvh::new(&expected, Builder::Sah).unwrap().closest(&rays).unwrap());
    assert!(ids == rasterized(&expected, &view).ids);
    // A driver that puts work off shows whether anything has waited for the whole card.
    if std::env::var_os("PTXSIM_LAZY").is_some() {
        const NOT_READY: u32 = 600;
        assert_eq!(cu!(driver.cuStreamQuery(bystander => Handle)), NOT_READY);
    }

    select(null_mut());
    let other = Gpu::cuda_at(0).unwrap();
    select(first);
    let mut pinned: Handle = null_mut();
    ok(cu!(driver.cuMemHostAlloc(&raw mut pinned => *mut Handle, 4 => usize, 0 => u32)));
    select(null_mut());
    // SAFETY: all are refused before any use.
    unsafe {
        assert_says(other.borrow::<u32>(pinned.cast(), 1), "lies on no card");
        assert_says(other.borrow::<u32>(untouched.cast(), 1), "lies on card 1, not on card 0");
        assert_says(other.borrow(ids.as_mut_ptr(), 1), "lies on no card");
    }
    assert_says(Gpu::cuda_at(99), "there is no card 99");
    drop((bvh, device, gpu, other));
    assert!(current().is_null());
}
