//! Shaders, blends and the A-buffer.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use glam::Vec3;
use lanepipe_device::Device;
use lanepipe_scenes::{Scene, Tables};
use lanepipe_shading::SceneView;
use lanepipe_voxel::conformance::soup;
use lanepipe_voxel::{
    Blend, Fragment, FragmentCount, Grid, MaterialColor, Mode, Normal, Rgba8, TriangleId, Value,
    VoxelShader, Voxelizer,
};
use lanepipe_voxel_kernels::{Accumulator, Operation, voxel_shader};

use crate::shapes::{ball, cuboid, scene_of, unit_voxels};
use crate::{emu, voxelize};

/// A user's shader, with a uniform.
#[derive(Clone, Copy)]
#[repr(C)]
struct Height {
    floor: f32,
}

impl VoxelShader for Height {
    type Value = f32;
    const BLEND: Blend = Blend::Add;

    fn shade(&self, _: &SceneView, fragment: &Fragment) -> f32 {
        fragment.center().y - self.floor
    }
}
voxel_shader!(Height);

#[test]
fn blended_values_follow_from_the_sorted_a_buffer() {
    let (scene, grid) =
        (soup(9, 300).unwrap(), Grid::new([0.0; 3], [1.0; 3], [40, 16, 35]).unwrap());
    let (tables, height) = (Tables::new(&scene).unwrap(), Height { floor: 0.25 });
    for (device, mode) in
        [(Device::Cpu, Mode::Thin), (Device::Cpu, Mode::Conservative), (emu(), Mode::Conservative)]
    {
        let mut voxelizer = Voxelizer::new(&device).unwrap();
        let fragments = voxelizer.fragments(&tables, &grid, mode, &height).unwrap();
        assert!(fragments.is_sorted_by(
            |a, b| (a.voxel.to_array(), a.triangle) < (b.voxel.to_array(), b.triangle)
        ));
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for fragment in fragments {
            assert_eq!(f64::from(fragment.value), grid.center_of(fragment.voxel).y - 0.25);
            lists.entry(fragment.voxel.to_array()).or_default().push(fragment);
        }

        let ids = voxelizer.values(&tables, &grid, mode, &TriangleId).unwrap();
        let counts = voxelizer.values(&tables, &grid, mode, &FragmentCount).unwrap();
        let heights = voxelizer.values(&tables, &grid, mode, &height).unwrap();
        assert_eq!(ids.occupancy(), &voxelize(&scene, &grid, mode));
        assert_eq!(ids.values().len(), lists.len());
        assert!(ids.iter().all(|(voxel, id)| id == lists[&voxel.to_array()][0].triangle));
        for (voxel, list) in lists {
            assert_eq!(counts.get(voxel), Some(list.len() as u32));
            assert_eq!(heights.get(voxel), Some(list.iter().map(|it| it.value).sum()));
        }
        assert_eq!(ids.get([40, 0, 0]), None);
    }
}

/// What `values` blend to, by the arithmetic that every device uses.
fn blend<T: Value, const BLEND: usize>(values: &[T]) -> T {
    #[derive(Clone, Copy)]
    struct Shader<T, const BLEND: usize>(PhantomData<T>);
    impl<T: Value, const BLEND: usize> VoxelShader for Shader<T, BLEND> {
        type Value = T;
        const BLEND: Blend = [Blend::Or, Blend::Min, Blend::Max, Blend::Add, Blend::Mean][BLEND];
        fn shade(&self, _: &SceneView, _: &Fragment) -> T {
            T::zeroed()
        }
    }
    let accumulator = Accumulator::of::<Shader<T, BLEND>>();
    let word = |word| {
        let terms = values.iter().map(|&value| accumulator.term(Accumulator::bits(value), word));
        terms.fold(0u64, |sum, term| match accumulator.operation() {
            Operation::Or => sum | term,
            Operation::Max => sum.max(term),
            Operation::WrappingAdd => sum.wrapping_add(term),
        })
    };
    bytemuck::cast(accumulator.resolve(word))
}

fn or_min_max_add_mean<T: Value>(values: &[T]) -> [T; 5] {
    [blend::<T, 0>, blend::<T, 1>, blend::<T, 2>, blend::<T, 3>, blend::<T, 4>]
        .map(|blend| blend(values))
}

#[test]
fn every_type_blends_in_every_way() {
    assert_eq!(or_min_max_add_mean(&[6u32, 3, 8]), [15, 3, 8, 17, 6]);
    assert_eq!(or_min_max_add_mean(&[u32::MAX, 1]), [u32::MAX, 1, u32::MAX, u32::MAX, 1 << 31]);
    assert_eq!(or_min_max_add_mean(&[-2.5f32, 0.25, -0.75])[1..], [-2.5, 0.25, -3.0, -1.0]);
    assert_eq!(or_min_max_add_mean(&[1e9f32, 0.5, -1e9])[3], 0.5);
    assert_eq!(or_min_max_add_mean(&[-f32::NAN, 4.0])[1], 4.0);
    assert_eq!(or_min_max_add_mean(&[-0.0f32]).map(f32::to_bits), [0; 5]);
    let colors = or_min_max_add_mean(&[Rgba8(0xff_00_90_01), Rgba8(0x01_20_80_02)]);
    assert_eq!(
        colors.map(|it| it.0),
        [0xff_20_90_03, 0x01_00_80_01, 0xff_20_90_02, 0xff_20_ff_03, 0x80_10_88_02]
    );
    assert_eq!(Rgba8::from_unit([0.0, 0.2, 7.0, f32::NAN]).channels(), [0, 51, 255, 0]);
}

#[test]
fn normals_point_out_of_a_ball() {
    let scene = scene_of(
        &ball(4)
            .into_iter()
            .map(|[a, b, c]| if (b - a).cross(c - a).dot(a) > 0.0 { [a, b, c] } else { [a, c, b] })
            .collect::<Vec<_>>(),
    );
    let grid = Grid::around(scene.bounds(), [48; 3]).unwrap();
    let normals = Voxelizer::new(&Device::Cpu)
        .unwrap()
        .values(&Tables::new(&scene).unwrap(), &grid, Mode::Thin, &Normal)
        .unwrap();
    assert!(normals.values().len() > 5000);
    for (voxel, stored) in normals.iter() {
        let normal = Vec3::from_slice(&stored.channels().map(f32::from)) / 127.5 - 1.0;
        assert!(normal.distance(grid.center_of(voxel).as_vec3().normalize()) < 0.1, "{voxel}");
    }
}

#[test]
fn vertex_colours_are_interpolated_at_each_voxel() {
    let wall = scene_of(&cuboid([0.0, 0.0, 3.5], [16.0; 3])[8..10]);
    let colors = wall.positions().iter().map(|at| [at.x / 16.0, at.y / 16.0, 0.0, 1.0]).collect();
    let mut white = lanepipe_scenes::Material::default();
    white.base_color = Vec3::ONE;
    let wall: Scene =
        wall.with_colors(colors).unwrap().with_materials(vec![white], Vec::new()).unwrap();
    let (tables, grid) = (Tables::new(&wall).unwrap(), unit_voxels([16; 3]));
    let colors =
        Voxelizer::new(&emu()).unwrap().values(&tables, &grid, Mode::Thin, &MaterialColor).unwrap();
    assert_eq!(colors.values().len(), 256);
    for (voxel, color) in colors.iter() {
        let found = lanepipe_shading::Rgba::from_srgba8(color.0).rgb;
        assert!(
            found.distance((voxel.as_vec3() + 0.5).with_z(0.0) / 16.0) < 0.04,
            "{voxel}: {found}"
        );
    }
}

#[test]
fn a_solid_cannot_be_shaded() {
    let scene = scene_of(&ball(1));
    let refusal = Voxelizer::new(&Device::Cpu).unwrap().values(
        &Tables::new(&scene).unwrap(),
        &unit_voxels([4; 3]),
        Mode::Solid,
        &Normal,
    );
    assert!(refusal.unwrap_err().to_string().contains("no fragments"));
}
