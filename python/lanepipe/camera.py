"""Cameras. The axes are glTF's: right-handed, with y up."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

from . import _native
from ._arrays import Array, vectors, whole

if TYPE_CHECKING:
    from .scene import Scene

Vector = tuple[float, float, float]
DEFAULT_SIZE = (640, 480)
LARGEST_SIDE = 16384


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    try:
        width, height = size
    except (TypeError, ValueError):
        raise TypeError(f"`size` must be (width, height), not {size!r}") from None
    return whole("size", width, 1, LARGEST_SIDE), whole("size", height, 1, LARGEST_SIDE)


@dataclass(frozen=True, kw_only=True)
class Camera:
    """A view, and the `size` of its picture as (width, height).

    `fov` is the vertical field of view in degrees. With an `ortho_height`, rays are parallel
    instead. If `near` or `far` is None, that plane cuts nothing off the scene.
    """

    eye: Vector
    target: Vector
    up: Vector = (0.0, 1.0, 0.0)
    size: tuple[int, int] = DEFAULT_SIZE
    fov: float = 45.0
    ortho_height: float | None = None
    near: float | None = None
    far: float | None = None

    def __post_init__(self) -> None:
        for name in ("eye", "target", "up"):
            vector = vectors(name, getattr(self, name))
            if vector.ndim != 1:
                raise ValueError(f"`{name}` must be three numbers, not {list(vector.shape)}")
            object.__setattr__(self, name, tuple(vector.tolist()))
        object.__setattr__(self, "size", checked_size(self.size))

    @classmethod
    def look_at(
        cls,
        eye: Array,
        target: Array,
        size: tuple[int, int] = DEFAULT_SIZE,
        *,
        up: Array = (0, 1, 0),
        fov: float = 45.0,
    ) -> "Camera":
        """A perspective camera at `eye` [3] that has `target` [3] in the middle of its picture."""
        return cls(eye=eye, target=target, up=up, size=size, fov=fov)

    @classmethod
    def framing(cls, scene: "Scene", size: tuple[int, int] = DEFAULT_SIZE) -> "Camera":
        """A three-quarter view that the scene just fills."""
        return cls(**scene._native.camera(checked_size(size), wants_own=False))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Camera":
        """Reads one of the `lanepipe` command's camera files."""
        return cls(**_native.load_camera(path, DEFAULT_SIZE))
