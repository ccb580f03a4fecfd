//! Files, read back by other code than wrote them. The shape is the same along no two axes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use dot_vox::SceneNode;
use glam::{DVec3, IVec3, UVec3, Vec3};
use lanepipe_device::Device;
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{Result, Scene, Tables};
use lanepipe_voxel::{Grid, Mode, Normal, Occupancy, TriangleId, Voxelizer, output};
use tempfile::TempDir;

use crate::shapes::{all_voxels, ball, scene_of, tetrahedron};
use crate::voxelize_on;

fn wedge() -> Scene {
    let corners = [[-0.9, 2.1, 5.2], [2.8, 2.3, 5.1], [-0.7, 3.8, 5.4], [0.1, 2.2, 7.7]];
    scene_of(&tetrahedron(corners.map(Vec3::from)))
}

/// Cubic voxels, `per_unit` of them to a unit.
fn grid(per_unit: u32) -> Grid {
    Grid::new([-1.0, 2.0, 5.0], [3.0, 4.0, 8.0], UVec3::new(4, 2, 3) * per_unit).unwrap()
}

fn solid(grid: &Grid) -> Occupancy {
    voxelize_on(&Device::Cpu, &wedge(), grid, Mode::Solid)
}

fn written(
    name: &str,
    write: impl FnOnce(&mut Outputs, &PathBuf) -> Result<()>,
) -> (TempDir, PathBuf) {
    let (folder, mut outputs) = (TempDir::new().unwrap(), Outputs::new());
    let path = folder.path().join(name);
    write(&mut outputs, &path).and_then(|()| outputs.commit()).unwrap();
    (folder, path)
}

/// The text of a file up to `end`, and the bytes after that.
fn header_and_body(
    end: &str,
    write: impl FnOnce(&mut Outputs, &PathBuf) -> Result<()>,
) -> (String, Vec<u8>) {
    let mut bytes = std::fs::read(&written("file", write).1).unwrap();
    let at = bytes.windows(end.len()).position(|window| window == end.as_bytes()).unwrap();
    let body = bytes.split_off(at + end.len());
    (String::from_utf8_lossy(&bytes).into_owned(), body)
}

#[test]
fn npy_is_indexed_x_y_z() {
    let (grid, wedge) = (grid(11), wedge());
    let voxels = solid(&grid);
    let (header, body) =
        header_and_body(" \n", |outputs, path| output::npy(outputs, path, &voxels));
    assert!(header.contains("'|b1', 'fortran_order': False, 'shape': (44, 22, 33)"));
    assert!(all_voxels(&grid).map(|voxel| u8::from(voxels.get(voxel))).eq(body));

    let (tables, mut voxelizer) =
        (Tables::new(&wedge).unwrap(), Voxelizer::new(&Device::Cpu).unwrap());
    let ids = voxelizer.values(&tables, &grid, Mode::Thin, &TriangleId).unwrap();
    let (_, body) =
        header_and_body(" \n", |outputs, path| output::npy_values(outputs, path, &ids, 9));
    assert!(all_voxels(&grid).flat_map(|voxel| ids.get(voxel).unwrap_or(9).to_le_bytes()).eq(body));

    let normals = voxelizer.values(&tables, &grid, Mode::Thin, &Normal).unwrap();
    let (header, body) =
        header_and_body(" \n", |outputs, path| output::npy_colors(outputs, path, &normals));
    assert!(header.contains("(44, 22, 33, 4)"));
    assert!(
        all_voxels(&grid)
            .flat_map(|voxel| normals.get(voxel).unwrap_or_default().channels())
            .eq(body)
    );
}

#[test]
fn binvox_runs_along_y_then_z_in_a_padded_cube() {
    let voxels = solid(&grid(11));
    let (header, body) =
        header_and_body("data\n", |outputs, path| output::binvox(outputs, path, &voxels));
    assert_eq!(header, "#binvox 1\ndim 44 44 44\ntranslate -1 2 5\nscale 4\ndata\n");
    let cells = body.chunks(2).flat_map(|run| std::iter::repeat_n(run[0] == 1, run[1].into()));
    assert!(cells.eq((0..44 * 44 * 44).map(|i| voxels.get([i / (44 * 44), i % 44, i / 44 % 44]))));

    let stretched = Grid::new([0.0; 3], [1.0, 2.0, 3.0], [8; 3]).unwrap();
    assert!(output::check_binvox(&stretched).unwrap_err().to_string().contains("one scale"));
}

/// Every voxel of a `.vox` file, placed by its scene graph, with its colour.
fn read_vox(write: impl FnOnce(&mut Outputs, &PathBuf) -> Result<()>) -> HashMap<IVec3, [u8; 3]> {
    let file = dot_vox::load_bytes(&std::fs::read(&written("a.vox", write).1).unwrap()).unwrap();
    let mut voxels = HashMap::new();
    for node in &file.scenes {
        let SceneNode::Transform { frames, child, .. } = node else { continue };
        let SceneNode::Shape { models, .. } = &file.scenes[*child as usize] else { continue };
        let (model, centre) =
            (&file.models[models[0].model_id as usize], frames[0].position().unwrap());
        let size = UVec3::new(model.size.x, model.size.y, model.size.z).as_ivec3();
        assert!(size.max_element() <= 256);
        for voxel in &model.voxels {
            let (place, color) = (
                IVec3::from([voxel.x, voxel.y, voxel.z].map(i32::from)),
                file.palette[usize::from(voxel.i)],
            );
            assert!(place.cmplt(size).all());
            voxels.insert(
                IVec3::new(centre.x, centre.y, centre.z) - size / 2 + place,
                [color.r, color.g, color.b],
            );
        }
    }
    voxels
}

#[test]
fn vox_is_upright_and_split_past_256() {
    let (wedge, mut voxelizer) = (wedge(), Voxelizer::new(&Device::Cpu).unwrap());
    let round = scene_of(&ball(4));
    let smooth = round.clone().with_normals(round.positions().to_vec()).unwrap();
    // The wedge has few normals, which keep their colours, and the ball has too many.
    for (scene, grid, tolerance) in
        [(&wedge, grid(101), 0), (&smooth, Grid::around(round.bounds(), [40; 3]).unwrap(), 48)]
    {
        let normals =
            voxelizer.values(&Tables::new(scene).unwrap(), &grid, Mode::Thin, &Normal).unwrap();
        let read = read_vox(|outputs, path| {
            output::vox(outputs, path, normals.occupancy(), Some(&normals))
        });
        assert_eq!(read.len(), normals.values().len());
        for (voxel, color) in normals.iter() {
            let found = read[&UVec3::new(voxel.x, grid.size().z - 1 - voxel.z, voxel.y).as_ivec3()];
            assert!(
                (0..3).all(|i| found[i].abs_diff(color.channels()[i]) <= tolerance),
                "{found:?} for {color:x?}"
            );
        }
    }
    let nothing = solid(&Grid::new([0.0; 3], [1.0; 3], [4; 3]).unwrap());
    assert!(read_vox(|outputs, path| output::vox(outputs, path, &nothing, None)).is_empty());
}

#[test]
fn ply_encloses_the_voxels_and_faces_outward() {
    let grid = grid(23);
    let voxels = solid(&grid);
    let mesh =
        Scene::load(&written("a.ply", |outputs, path| output::ply(outputs, path, &voxels, None)).1)
            .unwrap();
    assert_eq!(voxelize_on(&Device::Cpu, &mesh, &grid, Mode::Solid), voxels);
    let mut faces = HashSet::new();
    for ids in mesh.triangles() {
        let [a, b, c] =
            ids.map(|id| (mesh.positions()[id as usize].as_dvec3() - grid.min()) * 23.0);
        let (centre, outward): (_, DVec3) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
        let [behind, before] =
            [centre - outward, centre + outward].map(|at| at.floor().as_ivec3().as_uvec3());
        assert!(voxels.get(behind) && !voxels.get(before));
        faces.insert((behind, before));
    }
    assert_eq!(2 * faces.len(), mesh.triangles().len());
}
