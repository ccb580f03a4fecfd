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
from ._frames import Canvas, Output
from ._progress import samples_line
from .camera import DEFAULT_SIZE, Camera
from .results import Frame, Hits, Nearest, Voxels

Cameras = Camera | Sequence[Camera] | None
ToneMap = Literal["neutral", "none"]

# A file, its up axis, and an environment's file.
_Source = tuple[str, str, str | None]
_LARGEST_GRID = 4096


class SceneWarning(UserWarning):
    """Part of a scene was ignored or replaced."""


class Scene:
    """A copy of `vertices` [n, 3] and `faces` [m, 3], whose front faces are counter-clockwise.

    `device` is auto, cpu, emu, cuda or cuda:N. All of them give the same bits. Of a model in survey
    coordinates, too far out for float32, points are given back as float64.
    """

    def __init__(self, vertices: Array, faces: Array, *, device: str = "auto") -> None:
        vertices = _arrays.rows(
            "vertices", np.ascontiguousarray(_arrays.on_host("vertices", vertices), np.float64)
        )
        faces = _arrays.indices("faces", faces, len(vertices))
        self._adopt(_native.Scene(vertices, faces, device), device, None)

    def _adopt(self, native: _native.Scene, device: str, source: _Source | None) -> None:
        self._native, self._wanted_device, self._source, self._has_moved = (
            native,
            device,
            source,
            False,
        )
        self._origin = np.array(native.origin()) if any(native.origin()) else None
        for warning in native.warnings():
            warnings.warn(
                f"{source[0]}: {warning}" if source else warning,
                SceneWarning,
                stacklevel=4 if source else 3,
            )

    @property
    def device(self) -> str:
        """Where it works: cpu, emu or cuda:N."""
        return self._native.device()

    @property
    def bounds(self) -> NDArray[np.float32]:
        """float32 [2, 3]: the least and the greatest corner."""
        return self._global(np.array(self._native.bounds(), np.float32))

    def mesh(self) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
        """Copies of the vertices [n, 3] and faces [m, 3]. Ids are places in these faces."""
        counts = self._native.counts()
        vertices, faces = np.empty((counts[0], 3), np.float32), np.empty((counts[1], 3), np.uint32)
        self._native.read_mesh(vertices, faces)
        return self._global(vertices), faces

    def update(self, vertices: Array) -> None:
        """Moves the vertices [n, 3]. Normals follow them, and the tree of rays is refitted."""
        vertices = _arrays.rows(
            "vertices", _arrays.floats("vertices", self._local("vertices", vertices))
        )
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
        if found := self._ask_card(
            "cast", origins=origins, directions=directions, tmin=tmin, tmax=tmax
        ):
            return Hits(*found)
        shape, rays = _arrays.rays(self._local("origins", origins), directions, tmin, tmax)
        ids, t = np.empty(shape, np.uint32), np.empty(shape, np.float32)
        uv, back = np.empty((*shape, 2), np.float32), like(origins, directions)
        self._native.cast(rays, (ids, t, uv))
        return Hits(back(ids.view(np.int32)), back(t), back(uv))

    def occluded(
        self, origins: Array, directions: Array, *, tmin: Array = 0.0, tmax: Array = math.inf
    ) -> Array:
        """bool [...]: whether each ray hits anything. It is quicker than `cast`."""
        if found := self._ask_card(
            "occluded", origins=origins, directions=directions, tmin=tmin, tmax=tmax
        ):
            return found[0]
        shape, rays = _arrays.rays(self._local("origins", origins), directions, tmin, tmax)
        answers = np.zeros(shape, np.bool_)
        self._native.occluded(rays, answers)
        return like(origins, directions)(answers)

    def closest(self, points: Array, *, radius: float = math.inf) -> Nearest:
        """The closest point of the surface to each of `points` [..., 3], if within `radius`."""
        if found := self._ask_card("closest", radius, points=points):
            return Nearest(*found)
        at, back = _arrays.vectors("points", self._local("points", points)), like(points)
        words = np.empty((*at.shape[:-1], 7), np.float32)
        self._native.closest(at, radius, words)
        parts = (
            words.view(np.int32)[..., 4],
            self._global(words[..., :3]),
            words[..., 3],
            words[..., 5:],
        )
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
            bounds = self._local("bounds", corners).tolist()
        cells = np.zeros(sides, np.bool_)
        wishes = {"size": sides, "bounds": bounds, "mode": mode, "inside": inside}
        return Voxels(cells, self._global(np.array(self._native.voxelize(wishes, cells))))

    def rasterize(
        self,
        camera: Cameras = None,
        *,
        outputs: Sequence[Output] = ("color", "depth", "id"),
        msaa: int = 1,
        background: str | None = None,
        tone_map: ToneMap = "neutral",
    ) -> Frame:
        """Draws the `outputs` with 1, 2, 4 or 8 samples. A list of cameras adds a leading axis.

        With no camera it takes the file's own, or else frames the scene. `background` is slate, white,
        black, none or RRGGBB, and hides an environment.
        """
        canvas, look = (
            Canvas(self._or_own(camera), outputs),
            {"background": background, "tone_map": tone_map},
        )
        for each, images in canvas.views():
            self._native.rasterize(each, look, whole("msaa", msaa, 1, 8), images)
        return canvas.frame(self._origin)

    def trace(
        self,
        camera: Cameras = None,
        *,
        outputs: Sequence[Output] = ("color", "linear"),
        spp: int = 16,
        mode: Literal["path", "ao", "primary"] = "path",
        bounces: int = 16,
        seed: int = 0,
        ground: bool = False,
        background: str | None = None,
        tone_map: ToneMap = "neutral",
        progress: bool | None = None,
    ) -> Frame:
        """Like `rasterize`, with rays: `spp` samples in each pixel. `ground` adds a soft shadow below.

        A long picture shows its progress in a terminal or a notebook, unless `progress` says otherwise.
        """
        canvas, look = (
            Canvas(self._or_own(camera), outputs),
            {"background": background, "tone_map": tone_map},
        )
        numbers = {"spp": spp, "bounces": bounces, "seed": seed}
        wishes = {"mode": mode, "ground": bool(ground)} | {
            name: whole(name, it, 0) for name, it in numbers.items()
        }
        for each, images in canvas.views():
            with samples_line(spp, progress) as report:
                self._native.trace(each, look, wishes | {"report": report}, images)
        return canvas.frame(self._origin)

    def _ask(self, question: str, points: Array, dtype: type[np.generic]) -> Array:
        if found := self._ask_card(question, points=points):
            return found[0]
        at = _arrays.vectors("points", self._local("points", points))
        answers = np.empty(at.shape[:-1], dtype)
        getattr(self._native, question)(
            at, answers.view(np.uint8) if dtype is np.bool_ else answers
        )
        return like(points)(answers)

    def _ask_card(self, question: str, radius: float = 0.0, **given: Array) -> list[Array] | None:
        """A card has no float64 to subtract an origin in."""
        return _card.ask(self._native, question, radius, **given) if self._origin is None else None

    def _local(self, name: str, points: Array) -> Array:
        if self._origin is None:
            return points
        array = _arrays.on_host(name, points)
        return array - self._origin if array.shape[-1:] == (3,) else array

    def _global(self, points: NDArray[Any]) -> NDArray[Any]:
        return points if self._origin is None else points + self._origin

    def _or_own(self, camera: Cameras) -> Camera | Sequence[Camera]:
        return (
            Camera(**self._native.camera(DEFAULT_SIZE, wants_own=True))
            if camera is None
            else camera
        )

    def __reduce__(self) -> tuple[Callable[..., "Scene"], tuple[object, ...]]:
        mesh = self.mesh() if self._has_moved or self._source is None else (None, None)
        return _unpickle, (self._source, *mesh, self._wanted_device)

    def __repr__(self) -> str:
        return f"<lanepipe.Scene of {self._native.counts()[1]} triangles on {self.device}>"


def load(
    path: str | os.PathLike[str],
    *,
    up: Literal["y", "z"] = "y",
    environment: str | os.PathLike[str] | None = None,
    device: str = "auto",
) -> Scene:
    """Reads a glTF, GLB, OBJ, PLY or STL file, or makes `builtin:NAME`.

    With `up` z it is turned upright. `environment` is a latitude-longitude HDR or EXR image to light it by.
    """
    name = os.fsdecode(path)
    # A pickle holds the paths, and may be opened in another folder.
    name = name if name.startswith("builtin:") else os.path.abspath(name)
    return _load((name, up, None if environment is None else os.path.abspath(environment)), device)


def _load(source: _Source, device: str) -> Scene:
    scene = Scene.__new__(Scene)
    scene._adopt(_native.Scene.load(*source, device), device, source)
    return scene


def _unpickle(source: _Source | None, vertices: Array, faces: Array, device: str) -> Scene:
    if source is None:
        return Scene(vertices, faces, device=device)
    scene = _load(source, device)
    if vertices is not None:
        scene.update(vertices)
    return scene
