"""A scene, and all that can be asked of it."""

import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _card, _native
from ._arrays import Array, like, whole
from ._progress import samples_line
from .camera import DEFAULT_SIZE, Camera
from .results import Frame, Hits, Nearest, Voxels

Cameras = Camera | Sequence[Camera] | None
Output = Literal["color", "depth", "id", "uv"]

# Each image's type as the extension fills it, and its channels.
_IMAGES: dict[str, tuple[type[np.generic], tuple[int, ...]]] = {
    "color": (np.uint8, (4,)),
    "depth": (np.float32, ()),
    "id": (np.uint32, ()),
    "uv": (np.float32, (2,)),
}
_LARGEST_GRID = 4096


class SceneWarning(UserWarning):
    """Part of a scene was ignored or replaced."""


class Scene:
    """A copy of `vertices` [n, 3] and `faces` [m, 3], whose front faces are counter-clockwise.

    `device` is auto, cpu, emu, cuda or cuda:N. All of them give the same bits.
    """

    def __init__(self, vertices: Array, faces: Array, *, device: str = "auto") -> None:
        vertices = _arrays.rows("vertices", _arrays.floats("vertices", vertices))
        faces = _arrays.indices("faces", faces, len(vertices))
        self._adopt(_native.Scene(vertices, faces, device), device, None)

    def _adopt(self, native: _native.Scene, device: str, path: str | None) -> None:
        self._native, self._wanted_device, self._path, self._has_moved = native, device, path, False
        for warning in native.warnings():
            warnings.warn(f"{path}: {warning}" if path else warning, SceneWarning, stacklevel=3)

    @property
    def device(self) -> str:
        """Where it works: cpu, emu or cuda:N."""
        return self._native.device()

    @property
    def bounds(self) -> NDArray[np.float32]:
        """float32 [2, 3]: the least and the greatest corner."""
        return np.array(self._native.bounds(), np.float32)

    def mesh(self) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
        """Copies of the vertices [n, 3] and faces [m, 3]. Ids are places in these faces."""
        counts = self._native.counts()
        vertices, faces = np.empty((counts[0], 3), np.float32), np.empty((counts[1], 3), np.uint32)
        self._native.read_mesh(vertices, faces)
        return vertices, faces

    def update(self, vertices: Array) -> None:
        """Moves the vertices [n, 3]. Normals follow them, and the tree of rays is refitted."""
        vertices = _arrays.rows("vertices", _arrays.floats("vertices", vertices))
        if len(vertices) != (count := self._native.counts()[0]):
            raise ValueError(f"`vertices` has {len(vertices)} rows, but the scene has {count}")
        self._has_moved = True
        self._native.update(vertices)
        for warning in self._native.warnings():
            warnings.warn(warning, SceneWarning, stacklevel=2)

    def cast(
        self, origins: Array, directions: Array, *, tmin: Array = 0.0, tmax: Array = math.inf
    ) -> Hits:
        """The first hit of each ray. `origins` and `directions` are [..., 3], and all broadcast."""
        if found := _card.ask(
            self._native, "cast", origins=origins, directions=directions, tmin=tmin, tmax=tmax
        ):
            return Hits(*found)
        shape, rays = _arrays.rays(origins, directions, tmin, tmax)
        ids, t = np.empty(shape, np.uint32), np.empty(shape, np.float32)
        uv, back = np.empty((*shape, 2), np.float32), like(origins, directions)
        self._native.cast(rays, (ids, t, uv))
        return Hits(back(ids.view(np.int32)), back(t), back(uv))

    def occluded(
        self, origins: Array, directions: Array, *, tmin: Array = 0.0, tmax: Array = math.inf
    ) -> Array:
        """bool [...]: whether each ray hits anything. It is quicker than `cast`."""
        if found := _card.ask(
            self._native, "occluded", origins=origins, directions=directions, tmin=tmin, tmax=tmax
        ):
            return found[0]
        shape, rays = _arrays.rays(origins, directions, tmin, tmax)
        answers = np.zeros(shape, np.bool_)
        self._native.occluded(rays, answers)
        return like(origins, directions)(answers)

    def closest(self, points: Array, *, radius: float = math.inf) -> Nearest:
        """The closest point of the surface to each of `points` [..., 3], if within `radius`."""
        if found := _card.ask(self._native, "closest", radius, points=points):
            return Nearest(*found)
        at, back = _arrays.vectors("points", points), like(points)
        words = np.empty((*at.shape[:-1], 7), np.float32)
        self._native.closest(at, radius, words)
        parts = words.view(np.int32)[..., 4], words[..., :3], words[..., 3], words[..., 5:]
        return Nearest(*(back(part.copy()) for part in parts))

    def contains(self, points: Array) -> Array:
        """bool [...]: whether the winding number at each of `points` [..., 3] is beyond 1/2."""
        return self._ask("contains", points, np.bool_)

    def signed_distance(self, points: Array) -> Array:
        """float32 [...]: the distance of `points` [..., 3] to the surface, negative inside."""
        return self._ask("signed_distance", points, np.float32)

    def winding_number(self, points: Array) -> Array:
        """float32 [...]: how often the surface winds around each of `points` [..., 3]."""
        return self._ask("winding_number", points, np.float32)

    def voxelize(
        self,
        size: int | Sequence[int],
        *,
        mode: Literal["conservative", "thin", "solid"] = "conservative",
        inside: Literal["winding", "parity", "enclosed"] = "winding",
        bounds: Array = None,
    ) -> Voxels:
        """A grid of `size` or (x, y, z) voxels within `bounds` [2, 3], or around the scene."""
        sides = np.ravel(size).tolist()
        if len(sides) not in (1, 3):
            raise ValueError(f"`size` must be one number or three, not {size!r}")
        sides = [whole("size", side, 1, _LARGEST_GRID) for side in sides * (3 // len(sides))]
        if bounds is not None:
            corners = _arrays.on_host("bounds", bounds)
            if corners.shape != (2, 3):
                raise ValueError(f"`bounds` must have the shape [2, 3], not {list(corners.shape)}")
            bounds = corners.tolist()
        cells = np.zeros(sides, np.bool_)
        wishes = {"size": sides, "bounds": bounds, "mode": mode, "inside": inside}
        return Voxels(cells, np.array(self._native.voxelize(wishes, cells)))

    def rasterize(
        self,
        camera: Cameras = None,
        *,
        outputs: Sequence[Output] = ("color", "depth", "id"),
        msaa: int = 1,
    ) -> Frame:
        """Draws the `outputs` with 1, 2, 4 or 8 samples. A list of cameras adds a leading axis.

        With no camera it takes the file's own, or else frames the scene.
        """
        if isinstance(outputs, str) or not outputs or set(outputs) - _IMAGES.keys():
            raise ValueError(f"`outputs` is a list of some of {list(_IMAGES)}, not {outputs!r}")
        cameras, shape = self._cameras(camera)
        images: dict[str, NDArray[Any]] = {
            name: np.empty(shape + _IMAGES[name][1], _IMAGES[name][0]) for name in outputs
        }
        for index, each in zip(np.ndindex(shape[:-2]), cameras, strict=True):
            targets = {name: images[name][index] if name in images else None for name in _IMAGES}
            self._native.rasterize(each, whole("msaa", msaa, 1, 8), targets)
        return Frame(
            **{name: it.view(np.int32) if name == "id" else it for name, it in images.items()}
        )

    def trace(
        self,
        camera: Cameras = None,
        *,
        spp: int = 16,
        mode: Literal["path", "ao", "primary"] = "path",
        bounces: int = 16,
        seed: int = 0,
        progress: bool | None = None,
    ) -> Frame:
        """Traces `color` and `linear` with `spp` samples in each pixel. Cameras are as in `rasterize`.

        A long picture shows its progress in a terminal or a notebook, unless `progress` says otherwise.
        """
        cameras, shape = self._cameras(camera)
        color, linear = np.empty((*shape, 4), np.uint8), np.empty((*shape, 4), np.float32)
        numbers = {"spp": spp, "bounces": bounces, "seed": seed}
        wishes = {"mode": mode} | {name: whole(name, it, 0) for name, it in numbers.items()}
        for index, each in zip(np.ndindex(shape[:-2]), cameras, strict=True):
            with samples_line(spp, progress) as report:
                self._native.trace(each, wishes | {"report": report}, color[index], linear[index])
        return Frame(color=color, linear=linear)

    def _ask(self, question: str, points: Array, dtype: type[np.generic]) -> Array:
        if found := _card.ask(self._native, question, points=points):
            return found[0]
        at = _arrays.vectors("points", points)
        answers = np.empty(at.shape[:-1], dtype)
        getattr(self._native, question)(
            at, answers.view(np.uint8) if dtype is np.bool_ else answers
        )
        return like(points)(answers)

    def _cameras(self, given: Cameras) -> tuple[list[Camera], tuple[int, ...]]:
        """The cameras, and the shape of their pixels."""
        if given is None:
            given = Camera(**self._native.camera(DEFAULT_SIZE, wants_own=True))
        if isinstance(given, Camera):
            return [given], given.size[::-1]
        if not isinstance(given, Sequence) or not all(isinstance(it, Camera) for it in given):
            raise TypeError(f"`camera` must be a Camera or a list of them, not {given!r}")
        if len(sizes := {it.size for it in given}) != 1:
            raise ValueError(f"the cameras in `camera` must have one size, not {sorted(sizes)}")
        return list(given), (len(given), *given[0].size[::-1])

    def __reduce__(self) -> tuple[Callable[..., "Scene"], tuple[object, ...]]:
        mesh = self.mesh() if self._has_moved or self._path is None else (None, None)
        return _unpickle, (self._path, *mesh, self._wanted_device)

    def __repr__(self) -> str:
        return f"<lanepipe.Scene of {self._native.counts()[1]} triangles on {self.device}>"


def load(path: str | os.PathLike[str], *, device: str = "auto") -> Scene:
    """Reads a glTF, GLB, OBJ, PLY or STL file, or makes `builtin:NAME`."""
    source, scene = os.fsdecode(path), Scene.__new__(Scene)
    # A pickle holds the path, and may be opened in another folder.
    source = source if source.startswith("builtin:") else os.path.abspath(source)
    scene._adopt(_native.Scene.load(source, device), device, source)
    return scene


def _unpickle(path: str | None, vertices: Array, faces: Array, device: str) -> Scene:
    if path is None:
        return Scene(vertices, faces, device=device)
    scene = load(path, device=device)
    if vertices is not None:
        scene.update(vertices)
    return scene
