"""Datasets as their readers see them: pycolmap, and depth that is projected back."""

import json
import lzma
import signal
import subprocess
from pathlib import Path

import numpy as np
import pycolmap
import pytest
import trimesh
from programs import LANEPIPE, SHARED, needs_shared, run


def test_pycolmap_projects_each_point_to_its_pixel_and_we_read_its_binary_model() -> None:
    lens = {"fl_x": 70, "fl_y": 60, "cx": 29, "cy": 27, "w": 64, "h": 48}
    pose = {"transform_matrix": [[0.8, 0, 0.6, 2.4], [0, 1, 0, 0], [-0.6, 0, 0.8, 3.2]]}
    lenses: list[dict[str, object]] = [
        {},
        {"k1": -0.1, "k2": 0.02, "p1": 0.01, "p2": -0.02},
        {"camera_model": "FULL_OPENCV", "k1": 0.1, "k3": 0.05, "k4": 0.2, "k6": 0.1},
        {"camera_model": "OPENCV_FISHEYE", "k1": 0.1, "k4": 0.02},
    ]
    Path("t.json").write_text(json.dumps(lens | {"frames": [{**pose, **it} for it in lenses]}))
    run(f"{LANEPIPE} trace builtin:sphere --camera t.json --positions p.npy --poses text")
    model = pycolmap.Reconstruction("text")
    assert len(model.images) == len(lenses)
    for image in model.images.values():
        points = np.load(image.name).astype(float)
        seen = np.argwhere(points.any(axis=-1))
        pixels = [image.project_point(points[y, x]) for y, x in seen]
        assert len(seen) > 200 and np.abs(pixels - (seen[:, ::-1] + 0.5)).max() < 1e-3

    Path("binary").mkdir()
    model.write_binary("binary")
    run(f"{LANEPIPE} trace builtin:sphere --camera binary --positions q.npy")
    for view in range(len(lenses)):
        assert np.allclose(np.load(f"p-000{view}.npy"), np.load(f"q-000{view}.npy"), atol=1e-4)


@needs_shared
@pytest.mark.parametrize("command", ["raster", "trace"])
def test_depth_projects_back_onto_the_bunny(command: str) -> None:
    Path("a.ply").write_bytes(lzma.decompress((SHARED / "scenes/bunny.ply.xz").read_bytes()))
    mesh = trimesh.load_mesh("a.ply", process=False)
    outputs = "--depth d.npy --ids i.npy --poses t.json"
    run(f"{LANEPIPE} {command} a.ply --views 2 --size 320x240 {outputs}")
    file = json.loads(Path("t.json").read_text())
    for view, frame in enumerate(file["frames"]):
        depth, ids = np.load(f"d-000{view}.npy"), np.load(f"i-000{view}.npy")
        y, x = np.nonzero(np.isfinite(depth))
        right, up = (x + 0.5 - file["cx"]) / file["fl_x"], (file["cy"] - y - 0.5) / file["fl_y"]
        local = np.stack([right, up, -np.ones_like(up)], -1) * depth[y, x, None]
        points = trimesh.transform_points(local, frame["transform_matrix"])
        nearest = trimesh.triangles.closest_point(mesh.triangles[ids[y, x]], points)
        assert len(points) > 3000
        assert np.linalg.norm(points - nearest, axis=-1).max() < 1e-5 * mesh.scale


def test_rays_may_have_any_leading_shape_and_six_columns() -> None:
    Path("a.obj").write_text("v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n")
    rays = np.zeros((2, 3, 6))
    rays[..., 2], rays[..., 5] = np.arange(1, 7).reshape(2, 3), -0.5
    for array in (rays, np.asfortranarray(rays), rays[0, 0]):
        np.save("rays.npy", array)
        run(f"{LANEPIPE} trace a.obj --rays rays.npy --depth t.npy")
        assert np.array_equal(np.load("t.npy"), 2 * array[..., 2])


def test_an_interrupted_path_trace_saves_what_it_has() -> None:
    Path("a.png").write_text("kept")
    arguments = "trace builtin:cornell --mode path --size 256x256 --spp 65536 -o a.png"
    with subprocess.Popen([LANEPIPE, *arguments.split()]) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == -signal.SIGTERM and Path("a.png").read_text() == "kept"
    assert Path("a.partial.png").read_bytes().startswith(b"\x89PNG")
