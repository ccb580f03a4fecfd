"""What a scene gives back. `...` stands for the leading shape of the arguments."""

from dataclasses import dataclass

import numpy as np

from . import _native
from ._arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class Hits:
    """Where rays first meet the scene."""

    id: Array
    """int32 [...]: the triangle, or -1 at a miss."""
    t: Array
    """float32 [...]: the hit is at origin + t * direction. It is infinite at a miss."""
    uv: Array
    """float32 [..., 2]: the weights of the triangle's second and third vertex."""


@dataclass(frozen=True, slots=True, eq=False)
class Nearest:
    """The closest points of the surface."""

    id: Array
    """int32 [...]: the triangle, or -1 if none is within the radius."""
    point: Array
    """float32 [..., 3]. It is infinite where there is none, and so is the distance."""
    distance: Array
    """float32 [...]"""
    uv: Array
    """float32 [..., 2]: the weights of the triangle's second and third vertex."""


@dataclass(frozen=True, slots=True, eq=False)
class Voxels:
    """A grid of voxels, and where it lies."""

    occupancy: Array
    """bool [x, y, z]"""
    bounds: Array
    """float64 [2, 3]: the grid's least and greatest corner."""


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Images with the top row first. Those that were not made are None. A notebook shows it."""

    color: Array = None
    """uint8 [..., h, w, 4]: sRGB with alpha."""
    linear: Array = None
    """float32 [..., h, w, 4]: light, premultiplied by alpha, with no exposure or tone mapping."""
    depth: Array = None
    """float32 [..., h, w]: the distance along the view axis. It is infinite at a miss."""
    id: Array = None
    """int32 [..., h, w]: the triangle, or -1 at a miss."""
    uv: Array = None
    """float32 [..., h, w, 2]: the weights of the triangle's second and third vertex."""
    normals: Array = None
    """float32 [..., h, w, 3]: unit shading normals in world space. They are zero at a miss."""
    positions: Array = None
    """float32 [..., h, w, 3]: points in world space, likewise."""
    albedo: Array = None
    """float32 [..., h, w, 3]: linear base colours, likewise."""
    objects: Array = None
    """int32 [..., h, w]: the instance, or -1 at a miss."""

    def _repr_png_(self) -> bytes | None:
        if self.color is None:
            return None
        row = np.hstack(self.color) if self.color.ndim == 4 else self.color
        return _native.png(np.ascontiguousarray(row), row.shape[1], row.shape[0])
