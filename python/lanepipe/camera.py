"""Cameras. The axes are glTF's: right-handed, with y up."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, on_host, whole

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
    instead. If `near` or `far` is None, that plane cuts nothing off the scene. `intrinsics` take the
    place of `fov`: (fx, fy, cx, cy) in pixels, where the top left pixel's centre is (0.5, 0.5).
    """

    eye: Vector
    target: Vector
    up: Vector = (0.0, 1.0, 0.0)
    size: tuple[int, int] = DEFAULT_SIZE
    fov: float = 45.0
    ortho_height: float | None = None
    near: float | None = None
    far: float | None = None
    intrinsics: tuple[float, float, float, float] | None = None
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        for name in ("eye", "target", "up"):
            vector = on_host(name, getattr(self, name)).astype(float)
            if vector.shape != (3,):
                raise ValueError(f"`{name}` must be three numbers, not {list(vector.shape)}")
            object.__setattr__(self, name, tuple(vector.tolist()))
        object.__setattr__(self, "size", checked_size(self.size))
        coefficients = tuple(on_host("distortion", self.distortion).ravel().tolist())
        if any(coefficients[4 if self.fisheye else 8 :]):
            raise ValueError("`distortion` has at most 8 coefficients, or 4 for a fisheye")
        if (any(coefficients) or self.fisheye) and self.intrinsics is None:
            raise ValueError("`distortion` needs `intrinsics`")
        object.__setattr__(self, "distortion", coefficients)
        object.__setattr__(self, "intrinsics", self.intrinsics and tuple(self.intrinsics))

    @property
    def K(self) -> NDArray[np.float64]:
        """float64 [3, 3]: OpenCV's camera matrix, where the top left pixel's centre is (0, 0)."""
        fx, fy, cx, cy = _native.calibration(self)[0]
        return np.array([[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]])

    @property
    def world_to_camera(self) -> NDArray[np.float64]:
        """float64 [4, 4]: the pose in OpenCV's axes, with x right, y down and z ahead."""
        return np.array(_native.calibration(self)[1])

    @classmethod
    def opencv(
        cls,
        K: Array,
        world_to_camera: Array,
        size: tuple[int, int],
        *,
        distortion: Array = (),
        fisheye: bool = False,
    ) -> "Camera":
        """From OpenCV's `K` [3, 3], pose [3 or 4, 4] and distortion. Only `trace` can distort."""
        matrix, pose = on_host("K", K), on_host("world_to_camera", world_to_camera)
        if (
            matrix.shape != (3, 3)
            or matrix[0, 1]
            or matrix[1, 0]
            or matrix[2].tolist() != [0, 0, 1]
        ):
            raise ValueError("`K` must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with no skew")
        if pose.shape not in ((3, 4), (4, 4)) or not np.allclose(pose[3:], [0, 0, 0, 1], atol=1e-5):
            raise ValueError("`world_to_camera` must be [3, 4], or [4, 4] that ends in 0, 0, 0, 1")
        (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
        found = _native.posed_camera(
            checked_size(size), [fx, fy, cx + 0.5, cy + 0.5], [*pose[:3].tolist(), [0, 0, 0, 1]]
        )
        found.update(distortion=distortion, fisheye=fisheye)
        return cls(**found)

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
    def around(
        cls,
        scene: "Scene",
        count: int,
        size: tuple[int, int] = DEFAULT_SIZE,
        *,
        fov: float | None = None,
    ) -> "list[Camera]":
        """Views that are spread evenly over a sphere, and each hold the whole scene."""
        return [
            cls(**it)
            for it in scene._native.cameras_around(
                checked_size(size), fov, whole("count", count, 1, 100_000)
            )
        ]

    @classmethod
    def load(
        cls, path: str | PathLike[str], size: tuple[int, int] | None = None
    ) -> "Camera | list[Camera]":
        """Reads a camera file; or a list from NeRF's transforms.json or a COLMAP folder."""
        found, are_many, notes = _native.load_cameras(
            path, size and checked_size(size), DEFAULT_SIZE
        )
        for note in notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)
        return [cls(**it) for it in found] if are_many else cls(**found[0])


def save_poses(
    path: str | PathLike[str], cameras: Sequence[Camera], images: Sequence[str | PathLike[str]]
) -> None:
    """Writes NeRF's file if `path` ends in .json, and else a COLMAP model. Each view has an image's path."""
    if len(cameras) != len(images):
        raise ValueError(f"there are {len(cameras)} `cameras`, and {len(images)} `images`")
    _native.save_cameras(path, list(zip(cameras, images, strict=True)))
