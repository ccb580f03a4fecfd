"""lanepipe against other people's programs and files."""

import csv
import json
import lzma
import os
from pathlib import Path

import numpy as np
import pytest
import trimesh
from programs import BUILT, LANEPIPE, SHARED, needs_shared, run

# It differs along each axis, and lies off the origin.
TETRAHEDRON = "v 10 20 30\nv 14 20 30\nv 10 22 30\nv 10 20 31\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
CENTROID = [11, 20.5, 30.25]
VOXEL = 4 / 48


def test_trimesh_finds_the_voxels_where_the_mesh_was() -> None:
    Path("a.obj").write_text(TETRAHEDRON)
    for extension in ["npy", "binvox", "ply"]:
        run(f"{LANEPIPE} voxelize a.obj --grid 48 --mode solid -o b.{extension}")
    array, grid, faces = np.load("b.npy"), trimesh.load("b.binvox"), trimesh.load_mesh("b.ply")
    assert isinstance(grid, trimesh.voxel.VoxelGrid) and np.array_equal(grid.matrix, array)
    centres = [10, 19, 28.5] + (np.argwhere(array) + 0.5) * VOXEL
    assert np.allclose(centres.mean(axis=0), CENTROID, atol=VOXEL / 2)
    assert np.allclose(grid.points.mean(axis=0), CENTROID, atol=VOXEL)
    assert np.allclose(faces.center_mass, centres.mean(axis=0), atol=1e-3)
    assert faces.volume == pytest.approx(array.sum() * VOXEL**3, rel=1e-3)


def test_llvmpipe_and_embree_agree() -> None:
    # conda-forge's Embree needs its own C++ library, and Mesa would load an older one first.
    runtime = Path(os.environ["EMBREE_LIBRARY"]).with_name("libstdc++.so.6")
    scenes = "builtin:showcase builtin:knot builtin:stadium"
    report = run(
        f"env LD_PRELOAD={runtime} {BUILT}/lanepipe-peers {scenes} --size 480x272 --runs 1"
    ).stdout
    assert report.count("agreement") == 18


@needs_shared
def test_sponza_is_the_same_on_emu() -> None:
    Path("sponza.ply").write_bytes(lzma.decompress((SHARED / "scenes/sponza.ply.xz").read_bytes()))
    run(f"{LANEPIPE} verify sponza.ply --device emu --only raster")


@needs_shared
def test_every_sample_file_matches_its_row_and_is_drawn() -> None:
    with (SHARED / "formats/expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        path, area = SHARED / "formats" / row["path"], float(row["area"])
        facts = json.loads(run(f"{LANEPIPE} info '{path}' --json").stdout)
        bounds = np.array(
            [[float(row[f"{end}_{axis}"]) for axis in "xyz"] for end in ("min", "max")]
        )
        assert facts["triangles"] == int(row["triangles"]), path
        assert facts["area"] == pytest.approx(area, rel=1e-3), path
        assert np.abs(facts["bounds"] - bounds).max() <= 1e-4 * np.ptp(bounds, axis=0).max(), path
        run(f"{LANEPIPE} raster '{path}' --size 96x96 --cull none --ids ids.npy -o picture.png")
        assert (np.load("ids.npy") != 0xFFFFFFFF).any(), path
