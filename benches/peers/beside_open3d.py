"""Times the Python package beside Open3D and embreex, on one thread: beside_open3d.py MODEL..."""

import os
import sys
import time
import timeit
from collections.abc import Callable

import lanepipe as lp
import numpy as np
import open3d
from embreex import mesh_construction, rtcore_scene

COUNT, SMALL_CALLS = 1_000_000, 2000


def timed(work: Callable[[int], object]) -> float:
    """CPU seconds. A call with one point comes first, and builds the tree."""
    work(1)
    start = time.process_time()
    work(COUNT)
    return time.process_time() - start


def compare(path: str) -> None:
    ours, theirs = lp.load(path, device="cpu"), open3d.t.geometry.RaycastingScene(nthreads=1)
    theirs.add_triangles(*ours.mesh())
    random, (low, high) = np.random.default_rng(0), ours.bounds
    points = random.uniform(low, high, (COUNT, 3)).astype(np.float32)
    headings = random.normal(size=(COUNT, 3)).astype(np.float32)
    rays = np.hstack([points, headings])
    distances = theirs.compute_distance(points[:1000]).numpy()
    np.testing.assert_allclose(
        ours.closest(points[:1000]).distance, distances, atol=1e-5 * max(high - low)
    )

    vertices, faces = ours.mesh()
    embree = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(embree, vertices, faces.astype(np.int32))

    works: dict[str, tuple[Callable[[int], object], Callable[[int], object]]] = {
        "rays": (
            lambda n: ours.cast(points[:n], headings[:n]),
            lambda n: theirs.cast_rays(rays[:n], nthreads=1),
        ),
        "rays, beside embreex": (
            lambda n: ours.cast(points[:n], headings[:n]),
            lambda n: embree.run(points[:n], headings[:n], output=1),
        ),
        "closest points": (
            lambda n: ours.closest(points[:n]),
            lambda n: theirs.compute_closest_points(points[:n], nthreads=1),
        ),
        "signed distances": (
            lambda n: ours.signed_distance(points[:n]),
            lambda n: theirs.compute_signed_distance(points[:n], nthreads=1),
        ),
    }
    for name, (own, peer) in works.items():
        a, b = timed(own), timed(peer)
        small = timeit.timeit(lambda: own(1), number=SMALL_CALLS) / SMALL_CALLS  # noqa: B023
        print(
            f"{path} {name}: {a:.2f} s, the peer {b:.2f} s, {b / a:.1f}x; one alone {small * 1e6:.0f} us"
        )


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    for model in sys.argv[1:]:
        compare(model)
