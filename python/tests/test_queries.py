import array
import pickle
from collections.abc import Callable

import lanepipe as lp
import numpy as np
import pytest

CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
DOWN = [0, 0, -1]


@pytest.fixture
def solid() -> lp.Scene:
    return lp.Scene(CORNERS, FACES, device="cpu")


def test_a_hit_and_a_miss(solid: lp.Scene) -> None:
    hits = solid.cast([[0.25, 0.5, 2], [3, 3, 2]], DOWN)
    assert (hits.id.tolist(), hits.t.tolist()) == ([3, -1], [1.75, np.inf])
    assert hits.uv[0].tolist() == [0.5, 0.25]
    assert solid.cast([0.25, 0.5, 2], DOWN, tmin=1.8).id == 0
    assert solid.occluded([0.25, 0.5, 2], DOWN, tmax=[1, 2]).tolist() == [False, True]


def test_points(solid: lp.Scene) -> None:
    points = [[0.125, 0.25, 0.25], [3, 0, 0]]
    assert solid.signed_distance(points).tolist() == [-0.125, 2]
    assert solid.contains(points).tolist() == [True, False]
    assert solid.winding_number(points) == pytest.approx([1, 0], abs=0.02)
    near = solid.closest(points, radius=1)
    assert (near.id.tolist(), near.distance.tolist()) == ([2, -1], [0.125, np.inf])
    assert (near.point[0].tolist(), near.uv[0].tolist()) == ([0, 0.25, 0.25], [0.25, 0.25])


def test_rays_broadcast_across_pieces(solid: lp.Scene) -> None:
    random = np.random.default_rng(0)
    origins, directions = random.normal(size=(600, 1, 3)), random.normal(size=(500, 3))
    hits = solid.cast(origins, directions)
    assert (hits.t.shape, hits.uv.shape) == ((600, 500), (600, 500, 2))
    assert (hits.id >= 0).any()
    for row in (0, 524, 599):
        assert np.array_equal(hits.t[row], solid.cast(origins[row, 0], directions).t)
    assert solid.cast(np.empty((0, 3)), DOWN).id.shape == (0,)


def test_any_real_array_gives_the_same(solid: lp.Scene) -> None:
    points = np.arange(-6, 6, dtype=np.float32).reshape(4, 3)

    class OnlyDlpack:
        __dlpack__, __dlpack_device__ = points.__dlpack__, points.__dlpack_device__

    unaligned = np.frombuffer(b"x" + points.tobytes(), np.float32, offset=1).reshape(4, 3)
    buffer = memoryview(array.array("d", points.ravel())).cast("B").cast("d", (4, 3))
    strided = np.repeat(points, 2, axis=1)[:, ::2]
    kinds = [points.astype(kind) for kind in ("f2", ">f8", "i1")]
    for given in [*kinds, np.asfortranarray(points), strided, unaligned, buffer, OnlyDlpack()]:
        assert np.array_equal(solid.signed_distance(given), solid.signed_distance(points))


@pytest.mark.parametrize("gpu", ["emu", "cuda:0"])
def test_a_gpu_gives_the_same_bits(gpu: str) -> None:
    if gpu != "emu" and lp.Scene(CORNERS, FACES).device == "cpu":
        pytest.skip("no CUDA driver")
    points = np.random.default_rng(1).normal(size=(300, 3))

    def everything(device: str) -> bytes:
        scene = lp.load("builtin:cornell", device=device)
        camera = lp.Camera.framing(scene, (32, 24))
        assert scene.device == device
        return pickle.dumps(
            [
                scene.cast(points, points[::-1]),
                scene.closest(points),
                scene.signed_distance(points),
                scene.voxelize(16),
                scene.rasterize(camera),
                scene.trace(camera, spp=3),
            ]
        )

    assert everything(gpu) == everything("cpu")


def test_an_update_reaches_every_query_and_a_pickle(solid: lp.Scene) -> None:
    for scene in (solid, lp.load("builtin:crowd:2000")):
        vertices, faces = scene.mesh()
        points = np.random.default_rng(2).uniform(*scene.bounds * 2, (200, 3))

        def answers(it: lp.Scene, points: np.ndarray = points) -> list[bytes]:
            ids = it.rasterize(lp.Camera.framing(it, (40, 30))).id
            return [
                it.cast(points, DOWN).t.tobytes(),
                it.closest(points).id.tobytes(),
                ids.tobytes(),
            ]

        before = answers(scene)
        scene.update(vertices * 2)
        assert before != answers(scene) == answers(lp.Scene(vertices * 2, faces))
        assert answers(pickle.loads(pickle.dumps(scene))) == answers(scene)


def test_solid_voxels_are_those_whose_centres_are_inside(solid: lp.Scene) -> None:
    voxels = solid.voxelize((8, 6, 5), mode="solid", bounds=[[-0.1, 0, 0], [1, 1, 1.1]])
    low, high = voxels.bounds
    centres = low + (np.moveaxis(np.indices((8, 6, 5)), 0, -1) + 0.5) / (8, 6, 5) * (high - low)
    assert np.array_equal(voxels.occupancy, (centres > 0).all(-1) & (centres.sum(-1) < 1))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: lp.Scene(CORNERS, [[0, 1, 4]]), ValueError, "`faces` holds the index 4"),
        (lambda _: lp.Scene(CORNERS, [[0, 1, -1]]), ValueError, "`faces` holds the index -1"),
        (lambda _: lp.Scene(CORNERS, [[0, 1, 2.0]]), TypeError, "`faces` must hold integers"),
        (lambda _: lp.Scene([0, 1, 2], FACES), ValueError, "`vertices` must have the shape"),
        (lambda _: lp.Scene(CORNERS, FACES, device="tpu"), ValueError, "`device`"),
        (lambda _: lp.load("nowhere.glb"), FileNotFoundError, "nowhere.glb"),
        (lambda it: it.cast([[0, 0]], DOWN), ValueError, "`origins` must have the shape"),
        (lambda it: it.cast([DOWN] * 2, [DOWN] * 3), ValueError, "do not broadcast"),
        (lambda it: it.contains([[1, 2, 3], [4]]), TypeError, "`points`"),
        (lambda it: it.contains([1j, 0, 0]), TypeError, "`points` must hold real"),
        (lambda it: it.closest(DOWN, radius=-1), ValueError, "`radius`"),
        (lambda it: it.update([DOWN]), ValueError, "`vertices` has 1 rows"),
        (lambda it: it.voxelize(0), ValueError, "`size`"),
        (lambda it: it.voxelize(8, mode="full"), ValueError, "`mode`"),
        (lambda it: it.rasterize(outputs=["heat"]), ValueError, "`outputs`"),
        (lambda it: it.rasterize(msaa=3), ValueError, "`msaa`"),
        (lambda it: it.rasterize([]), ValueError, "`camera`"),
        (lambda it: it.rasterize(lp.Camera.look_at(DOWN, DOWN)), ValueError, "its own eye"),
        (lambda it: it.trace(spp=0), ValueError, "`spp`"),
    ],
)
def test_a_wrong_argument_is_named(
    solid: lp.Scene, call: Callable[[lp.Scene], object], kind: type, words: str
) -> None:
    with pytest.raises(kind, match=words):
        call(solid)


def test_what_is_ignored_is_a_warning() -> None:
    with pytest.warns(lp.SceneWarning, match="finite"):
        lp.Scene([*CORNERS[:3], [np.nan, 0, 0]], FACES)
    with pytest.warns(lp.SceneWarning, match="finite"):
        lp.Scene(CORNERS, FACES).update([*CORNERS[:3], [np.nan, 0, 0]])
