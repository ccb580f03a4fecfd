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
