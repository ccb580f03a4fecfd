import io
import json
import pickle
from pathlib import Path

import lanepipe as lp
import numpy as np
import pytest
from PIL import Image


def test_depth_and_ids_are_those_of_rays_through_the_pixels() -> None:
    scene = lp.load("builtin:sphere")
    camera = lp.Camera.look_at((0.3, 0.2, 4), (0.3, 0.2, 0), (48, 32), fov=40)
    frame = scene.rasterize(camera, outputs=["depth", "id"])
    y, x = (np.indices((32, 48)) + 0.5 - [[[16]], [[24]]]) / 16 * np.tan(np.radians(20))
    hits = scene.cast(camera.eye, np.stack([x, -y, -np.ones_like(x)], -1))
    same = frame.id == hits.id
    assert same.mean() > 0.97 and (hits.id >= 0).mean() > 0.2 and frame.color is None
    assert frame.depth[same] == pytest.approx(hits.t[same], rel=1e-2)


def test_a_list_of_cameras_adds_an_axis_and_shows_as_a_row() -> None:
    scene = lp.load("builtin:knot")
    cameras = [lp.Camera.look_at(eye, (0, 0, 0), (20, 10)) for eye in ([0, 0, 5], [5, 1, 0])]
    for draw in (scene.rasterize, lambda camera: scene.trace(camera, spp=2)):
        frame, singles = draw(cameras), [draw(camera).color for camera in cameras]
        assert np.array_equal(frame.color, singles) and not np.array_equal(*singles)
        assert np.array_equal(Image.open(io.BytesIO(frame._repr_png_())), np.hstack(singles))


def test_a_camera_file_loads_and_pickles(tmp_path: Path) -> None:
    fields = {"eye": [0, 1, 4], "target": [0, 1, 0], "up": [0, 1, 0], "near": 0.5, "far": 9}
    (tmp_path / "c.json").write_text(json.dumps(fields | {"yfov_deg": 30}))
    camera = lp.Camera.load(tmp_path / "c.json")
    assert pickle.loads(pickle.dumps(camera)) == lp.Camera(**fields, fov=30)


def test_progress_goes_to_stderr(capsys: pytest.CaptureFixture[str]) -> None:
    scene = lp.load("builtin:cornell")
    scene.trace(lp.Camera.framing(scene, (8, 8)), spp=5, progress=True)
    assert capsys.readouterr().err.endswith("\r5 of 5 samples\n")


def test_an_opencv_camera_projects_each_position_to_its_pixel() -> None:
    scene, matrix = lp.load("builtin:sphere"), [[40, 0, 13.25], [0, 36, 14], [0, 0, 1]]
    pose = np.array([[0.8, 0, -0.6, 0.1], [0, -1, 0, 0], [-0.6, 0, -0.8, 4], [0, 0, 0, 1]])
    camera = pickle.loads(pickle.dumps(lp.Camera.opencv(matrix, pose, (32, 24))))
    assert np.allclose(camera.K, matrix) and np.allclose(camera.world_to_camera, pose)
    for draw in (scene.rasterize, scene.trace):
        frame = draw(camera, outputs=["positions", "normals", "depth", "objects"])
        y, x = np.nonzero(frame.objects == 0)
        seen = (frame.positions[y, x] @ pose[:3, :3].T + pose[:3, 3]) @ camera.K.T
        assert len(x) > 100 and np.allclose(seen[:, 2], frame.depth[y, x], atol=2e-3)
        assert np.allclose(seen[:, :2] / seen[:, 2:], np.stack([x, y], -1), atol=0.01)
        assert np.allclose(frame.normals, frame.positions, atol=0.01)


def test_only_trace_takes_distortion() -> None:
    scene = lp.load("builtin:sphere")
    plain = lp.Camera.framing(scene, (16, 16))
    bent = lp.Camera.opencv(plain.K, plain.world_to_camera, plain.size, distortion=[-0.9, 0, 0, 0])
    covered = [(scene.trace(it, outputs=["id"]).id >= 0).sum() for it in (plain, bent)]
    assert covered[0] > covered[1] > 0
    with pytest.raises(ValueError, match="distortion"):
        scene.rasterize(bent)


@pytest.mark.parametrize("name", ["transforms.json", "model"])
def test_saved_poses_load_again(tmp_path: Path, name: str) -> None:
    cameras = lp.Camera.around(lp.load("builtin:knot"), 3, (20, 10))
    lp.save_poses(tmp_path / name, cameras, ["a.png", "b.png", "c.png"])
    for found, exact in zip(lp.Camera.load(tmp_path / name), cameras, strict=True):
        assert np.allclose(found.K, exact.K)
        assert np.allclose(found.world_to_camera, exact.world_to_camera, atol=1e-6)


def test_a_ground_shadow_is_only_alpha_on_a_clear_background() -> None:
    scene = lp.load("builtin:sphere")
    camera = lp.Camera.look_at((0, 3, 6), (0, 0, 0), (24, 24))
    bare, grounded = (
        scene.trace(camera, ground=it, background="none").color for it in (False, True)
    )
    outside = grounded[bare[..., 3] == 0]
    assert outside[:, 3].max() > 40 and not outside[:, :3].any()
