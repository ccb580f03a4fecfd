"""Arrays on a card, from a framework that has its own stream. `guest` is a test double of one."""

import lanepipe as lp
import numpy as np
import pytest

guest = pytest.importorskip("guest", reason="no CUDA framework")
POINTS = np.random.default_rng(0).uniform(0, 2, size=(5, 40, 3))


@pytest.fixture(scope="module")
def scenes() -> list[lp.Scene]:
    return [lp.load("builtin:cornell", device=it) for it in ("cpu", "cuda:1")]


def answers(
    scene: lp.Scene, points: object, directions: object, tmax: object
) -> list[list[object]]:
    hits, near = scene.cast(points, directions, tmax=tmax), scene.closest(points, radius=0.4)
    found = [hits.id, hits.t, hits.uv, near.id, near.point, near.distance, near.uv]
    found += [it(points) for it in (scene.contains, scene.signed_distance, scene.winding_number)]
    found += [scene.occluded((0, 1, 0), points, tmin=0.1), scene.cast(points, [[1, 2, 3]]).t]
    return [[it.dtype, it.shape, it.tobytes()] for it in found]


@pytest.mark.parametrize("dtype", ["f4", "f8", "f2", "i1", "u2", "i8"])
@pytest.mark.parametrize("order", "CF")
def test_any_type_and_strides_give_the_cpus_bits(
    scenes: list[lp.Scene], dtype: str, order: str
) -> None:
    arrays = POINTS.astype(dtype, order=order), np.int32(POINTS[0] * 9 - 9), POINTS[:, :1, 0]
    assert answers(scenes[1], *(guest.Array(it, 1) for it in arrays)) == answers(scenes[0], *arrays)
    assert guest.loans() == 0


@pytest.mark.parametrize("points", [POINTS[:0], POINTS[0, 0]])
def test_no_points_or_one(scenes: list[lp.Scene], points: np.ndarray) -> None:
    assert answers(scenes[1], guest.Array(points, 1), (0, 0, 1), 9) == answers(
        scenes[0], points, (0, 0, 1), 9
    )


def test_a_framework_that_hides_its_stream(
    scenes: list[lp.Scene], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delattr(guest.Array, "__cuda_array_interface__")
    found = scenes[1].signed_distance(guest.Array(POINTS, 1))
    assert np.array_equal(found, scenes[0].signed_distance(POINTS))


def test_a_mesh_may_lie_on_a_card() -> None:
    vertices, faces = np.asfortranarray(POINTS[0]), np.arange(39).reshape(-1, 3)
    found = lp.Scene(guest.Array(vertices), guest.Array(faces), device="cpu").mesh()
    assert np.array_equal(found[0], np.float32(vertices)) and np.array_equal(found[1], faces)


def test_errors_name_the_argument(scenes: list[lp.Scene]) -> None:
    for text, scene, points in [
        ("lies on cuda:0, but the scene on cuda:1", scenes[1], guest.Array(POINTS)),
        ("lies on cuda:0, but the scene on cpu", scenes[0], guest.Array(POINTS)),
        ("must have the shape", scenes[1], guest.Array(POINTS.T, 1)),
        ("must hold real numbers", scenes[1], guest.Array(POINTS > 1, 1)),
    ]:
        with pytest.raises((ValueError, TypeError), match=f"`points` {text}"):
            scene.contains(points)


def test_gradients_take_the_frameworks_memory_and_stream() -> None:
    pos, tri = np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]), np.int32([[0, 1, 2]])
    host = {"pos": pos, "tri": tri, "out": np.zeros(4, np.float32)}
    arrays = {name: guest.Array(it, 1) for name, it in host.items()}
    spans = {name: (it.address, host[name].nbytes) for name, it in arrays.items()}
    numbers = {"count": 1, "height": 1, "width": 1, "vertices": 3}
    lp._native.Gradients("cuda:1").run("rasterize", guest.card(1).stream, numbers, spans)
    assert guest.from_dlpack(arrays["out"]).tolist() == [0.5, 0.25, 0, 1]
