//! The cases that `lanepipe verify` runs: a device that runs kernels against the cpu.

use glam::{DVec3, UVec3, Vec3};
use lanepipe_device::conformance::{
    Annotate, Case, Effort, Failure, Mismatch, Replay, same, same_grid,
};
use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{
    AlphaMode, Camera, Material, Scene, Size, Tables, Texture, TextureRef, hostile_instances,
};
use lanepipe_shading::sampling::hash;

use crate::{
    FragmentCount, Grid, MaterialColor, Mode, Normal, Occupancy, RayMarcher, ShadedFragment,
    ShaderKernels, TriangleId, Value, Voxelizer,
};

/// All cases of the voxel pipeline.
pub const CASES: &[Case] = &[
    Case {
        name: "conservative surfaces",
        run: |gpu, effort| bits(gpu, effort, Mode::Conservative),
    },
    Case { name: "thin surfaces", run: |gpu, effort| bits(gpu, effort, Mode::Thin) },
    Case { name: "solids", run: |gpu, effort| bits(gpu, effort, Mode::Solid) },
    Case { name: "shaded values", run: shaded_values },
    Case { name: "A-buffer", run: a_buffer },
    Case { name: "alpha test", run: alpha_test },
    Case {
        name: "instances",
        run: |gpu, effort| {
            compare_scene(gpu, &hostile_instances(1, effort.pick(40, 1000))?, effort.pick(48, 256))
        },
    },
    Case { name: "every built-in shader", run: every_shader },
    Case { name: "ray-marched picture", run: picture },
];

type Outcome = Result<(), Failure>;

/// Compares one scene in every mode, with its triangle ids and colours, in `side`^3 voxels.
pub fn compare_scene(gpu: &Gpu, scene: &Scene, side: u32) -> Outcome {
    let (grid, tables) = (Grid::around(scene.bounds(), [side; 3])?, Tables::new(scene)?);
    let mut both = Both::new(gpu)?;
    for mode in [Mode::Conservative, Mode::Thin, Mode::Solid] {
        both.occupancy(&format!("{mode:?} voxels"), &tables, &grid, mode)?;
    }
    both.values("voxels' ids", &tables, &grid, Mode::Conservative, &TriangleId)?;
    both.values("voxels' colours", &tables, &grid, Mode::Thin, &MaterialColor)
}

/// Seeded triangles in and around the unit cube, from specks to some that are far larger than it.
pub fn soup(seed: u32, count: u32) -> Result<Scene, Failure> {
    let mut draws = (0..).map(|index| hash(seed, index) as f32 / u32::MAX as f32);
    let mut point = || Vec3::from([(); 3].map(|()| draws.next().unwrap_or_default()));
    let mut positions = Vec::new();
    for id in 0..count {
        let size = match id % 64 {
            0 => 1e3,
            1..4 => 1.0,
            4..16 => 0.2,
            16..40 => 0.04,
            _ => 0.004,
        };
        let centre = point() * 1.1 - 0.05;
        let [a, b] = [(); 2].map(|()| (point() - 0.5) * size);
        // Every fifth is a sliver, and every seventh lies on planes of a grid of 2^n voxels.
        let c = if id % 5 == 0 { (a + b) * 0.5 + point() * size * 1e-4 } else { -a - b };
        let on_planes =
            |corner: Vec3| if id % 7 == 0 { (corner * 16.0).round() / 16.0 } else { corner };
        positions.extend([a, b, c].map(|corner| on_planes(centre + corner)));
    }
    positions.extend([Vec3::NAN, Vec3::INFINITY]);
    let mut triangles: Vec<_> = (0..count).map(|id| [3 * id, 3 * id + 1, 3 * id + 2]).collect();
    triangles.extend([[3, 4, 3 * count], [3 * count + 1, 6, 7], [3, 3, 8]]);
    Ok(Scene::new(positions, triangles)?)
}

fn bits(gpu: &Gpu, effort: Effort, mode: Mode) -> Outcome {
    let mut both = Both::new(gpu)?;
    let mixed = soup(1, effort.pick(200, 20_000))?;
    let size = effort.pick([160, 48, 70], [1024, 333, 512]);
    both.occupancy(
        "all sizes",
        &Tables::new(&mixed)?,
        &Grid::new(DVec3::ZERO, DVec3::ONE, size)?,
        mode,
    )?;

    let knot = Scene::load("builtin:knot")?;
    let (tables, bounds) = (Tables::new(&knot)?, knot.bounds());
    both.occupancy("a knot", &tables, &Grid::around(bounds, [effort.pick(40, 1024); 3])?, mode)?;
    let part = Grid::new(bounds.center(), bounds.max, [effort.pick(33, 700); 3])?;
    both.occupancy("part of a knot", &tables, &part, mode)?;

    let room = Scene::load("builtin:cornell")?;
    let grid = Grid::around(room.bounds(), [effort.pick(64, 1024); 3])?;
    both.occupancy("a room", &Tables::new(&room)?, &grid, mode)
}

fn shaded_values(gpu: &Gpu, effort: Effort) -> Outcome {
    let mut both = Both::new(gpu)?;
    let mixed = soup(2, effort.pick(600, 20_000))?;
    let tables = Tables::new(&mixed)?;
    let grid = Grid::new(DVec3::ZERO, DVec3::ONE, effort.pick([32, 20, 40], [256, 200, 300]))?;
    both.values("ids", &tables, &grid, Mode::Conservative, &TriangleId)?;
    both.values("counts", &tables, &grid, Mode::Thin, &FragmentCount)?;

    let showcase = Scene::load("builtin:showcase")?;
    let (tables, grid) = (Tables::new(&showcase)?, floor_of(&showcase, effort)?);
    both.values("normals", &tables, &grid, Mode::Thin, &Normal)?;
    both.values("colours", &tables, &grid, Mode::Conservative, &MaterialColor)
}

/// A grid on the lowest part of a scene, where few of its triangles are.
fn floor_of(scene: &Scene, effort: Effort) -> Result<Grid, Failure> {
    let bounds = scene.bounds();
    let top = bounds.max.with_y(bounds.min.y + bounds.extent().y * effort.pick(0.03, 1.0));
    Ok(Grid::new(bounds.min, top, effort.pick([48, 3, 40], [512, 200, 512]))?)
}

fn a_buffer(gpu: &Gpu, effort: Effort) -> Outcome {
    let mixed = soup(3, effort.pick(100, 5_000))?;
    let grid = Grid::new(DVec3::ZERO, DVec3::ONE, effort.pick([40, 20, 33], [300, 200, 256]))?;
    let (tables, mut both) = (Tables::new(&mixed)?, Both::new(gpu)?);
    both.fragments(&tables, &grid, Mode::Conservative, &Normal)?;
    both.fragments(&tables, &grid, Mode::Thin, &Normal)
}

/// Each shader has its own kernels, for a flat scene and for instances.
fn every_shader(gpu: &Gpu, effort: Effort) -> Outcome {
    fn check(
        both: &mut Both,
        tables: &Tables,
        grid: &Grid,
        shader: &impl ShaderKernels,
    ) -> Outcome {
        both.values("values", tables, grid, Mode::Thin, shader)?;
        both.fragments(tables, grid, Mode::Thin, shader)
    }
    let (instanced, both) =
        (lanepipe_scenes::hostile_instances(1, effort.pick(6, 100))?, &mut Both::new(gpu)?);
    let grid = &Grid::around(instanced.bounds(), [effort.pick(8, 100); 3])?;
    for scene in [instanced.clone().expanded()?, instanced] {
        let tables = &Tables::new(&scene)?;
        check(both, tables, grid, &TriangleId)?;
        check(both, tables, grid, &FragmentCount)?;
        check(both, tables, grid, &Normal)?;
        check(both, tables, grid, &MaterialColor)?;
    }
    Ok(())
}

fn alpha_test(gpu: &Gpu, effort: Effort) -> Outcome {
    let mixed = soup(4, effort.pick(60, 3_000))?;
    let uvs = mixed.positions().iter().map(|position| position.truncate() + position.z).collect();
    let ids = (0..mixed.triangles().len() as u32).map(|id| id % 3).collect();
    let texels = (0..64).map(|texel| hash(5, texel).to_le_bytes()).collect();
    let materials = [AlphaMode::Mask, AlphaMode::Blend, AlphaMode::Opaque].map(|alpha_mode| {
        let mut material = Material::default();
        (material.alpha_mode, material.base_color_texture) = (alpha_mode, Some(TextureRef::new(0)));
        material
    });
    let scene = mixed
        .with_uvs(0, uvs)?
        .with_textures(vec![Texture::new(Size::new(8, 8)?, texels)?])?
        .with_materials(materials.into(), ids)?;
    let grid = Grid::new(DVec3::ZERO, DVec3::ONE, effort.pick([34, 16, 20], [200, 150, 256]))?;
    let tables = Tables::new(&scene)?;
    let mut both = Both(Both::new(gpu)?.0.map(|voxelizer| voxelizer.with_alpha_test(true)));
    both.occupancy("voxels", &tables, &grid, Mode::Conservative)?;
    both.values("colours", &tables, &grid, Mode::Thin, &MaterialColor)?;
    both.fragments(&tables, &grid, Mode::Thin, &Normal)
}

fn rows<T: Value>(fragments: &[ShadedFragment<T>]) -> Vec<[u32; 5]> {
    let row = |it: &ShadedFragment<T>| {
        [it.voxel.x, it.voxel.y, it.voxel.z, it.triangle, bytemuck::cast(it.value)]
    };
    fragments.iter().map(row).collect()
}

fn picture(gpu: &Gpu, effort: Effort) -> Outcome {
    let scene = Scene::load("builtin:cornell")?;
    let size = Size::new(effort.pick(45, 1280), effort.pick(31, 720))?;
    let (tables, camera) = (Tables::new(&scene)?, Camera::framing(&scene, size.aspect()));
    let grid = Grid::around(scene.bounds(), [effort.pick(40, 300); 3])?;
    for mode in [Mode::Thin, Mode::Solid] {
        let [expected, found] = [Device::Cpu, Device::Gpu(gpu.clone())].map(|device| {
            RayMarcher::shaded(&device, &tables, &grid, mode, &MaterialColor)?
                .draw(&camera, size)
                .map(Vec::from)
        });
        same_grid(
            "picture",
            [size.width() as usize, size.height() as usize, 1],
            &expected?,
            &found?,
        )?;
    }
    Ok(())
}

/// A voxelizer on the cpu, and one on the device under test.
struct Both([Voxelizer; 2]);

impl Both {
    fn new(gpu: &Gpu) -> Result<Self, Failure> {
        Ok(Self([Voxelizer::new(&Device::Cpu)?, Voxelizer::new(&Device::Gpu(gpu.clone()))?]))
    }

    fn occupancy(&mut self, what: &str, tables: &Tables, grid: &Grid, mode: Mode) -> Outcome {
        let [expected, found] = self.0.each_mut().map(|it| it.occupancy(tables, grid, mode));
        same_voxels(what, &expected?, &found?).replayed_by(|at| replay(tables, grid, mode, at))
    }

    fn fragments(
        &mut self,
        tables: &Tables,
        grid: &Grid,
        mode: Mode,
        shader: &impl ShaderKernels,
    ) -> Outcome {
        let [expected, found] =
            self.0.each_mut().map(|it| it.fragments(tables, grid, mode, shader));
        same("fragments", &rows(&expected?), &rows(&found?))
    }

    fn values<S: ShaderKernels>(
        &mut self,
        what: &str,
        tables: &Tables,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Outcome {
        let [expected, found] = self.0.each_mut().map(|it| it.values(tables, grid, mode, shader));
        let (expected, found) = (expected?, found?);
        same_voxels(what, expected.occupancy(), found.occupancy())
            .and_then(|()| {
                same(what, &expected.bits, &found.bits)
                    .map_err(|it| at_voxels(it, expected.occupancy()))
            })
            .replayed_by(|at| replay(tables, grid, mode, at))
    }
}

/// Turns a mismatch in a list of values into one at the voxels that they belong to.
fn at_voxels(mut failure: Failure, voxels: &Occupancy) -> Failure {
    if let Some(mismatch) = failure.downcast_mut::<Mismatch>() {
        let voxels_in_order: Vec<_> = voxels.iter().collect();
        mismatch.shape = shape_of(voxels);
        for index in &mut mismatch.differing {
            *index = flat_index(voxels_in_order[*index], mismatch.shape);
        }
    }
    failure
}

fn shape_of(voxels: &Occupancy) -> [usize; 3] {
    voxels.grid().size().to_array().map(|side| side as usize)
}

fn flat_index(at: UVec3, [width, height, _]: [usize; 3]) -> usize {
    (at.z as usize * height + at.y as usize) * width + at.x as usize
}

fn replay(tables: &Tables, grid: &Grid, mode: Mode, [x, y, z]: [usize; 3]) -> Replay {
    let bounds = [grid.min().to_array(), grid.max().to_array()].concat();
    let bounds = bounds.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    let (size, mode) = (grid.size(), format!("{mode:?}").to_lowercase());
    let grid = format!("--grid {}x{}x{} --bounds={bounds}", size.x, size.y, size.z);
    tables.replay(None, format!("{grid} --mode {mode} --voxel {x},{y},{z}"))
}

fn same_voxels(what: &str, expected: &Occupancy, found: &Occupancy) -> Outcome {
    if expected == found {
        let is_open = |voxels: &Occupancy| [u8::from(voxels.is_from_open_mesh())];
        return same(
            &format!("{what}: whether the mesh is open"),
            &is_open(expected),
            &is_open(found),
        );
    }
    let shape = shape_of(expected);
    let index = |at| flat_index(at, shape);
    let missing =
        expected.iter().filter(|&voxel| !found.get(voxel)).map(|voxel| (index(voxel), true));
    let extra =
        found.iter().filter(|&voxel| !expected.get(voxel)).map(|voxel| (index(voxel), false));
    let mut differences: Vec<_> = missing.chain(extra).collect();
    differences.sort_unstable();
    let Some(&(_, is_expected)) = differences.first() else {
        return Err(format!("{what}: the bits past the grid's size differ").into());
    };
    let values = [is_expected, !is_expected].map(|is_set| is_set.to_string());
    let differing = differences.into_iter().map(|(index, _)| index).collect();
    Err(Box::new(Mismatch { what: what.to_owned(), shape, differing, values, replay: None }))
}
