"""The images of one view or of a list of views, made ready for the extension to fill."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .camera import Camera
from .results import Frame

Output = Literal[
    "color", "linear", "depth", "id", "uv", "normals", "positions", "albedo", "objects"
]

# Each image's type as the extension fills it, and its channels.
_IMAGES: dict[str, tuple[type[np.generic], tuple[int, ...]]] = {
    "color": (np.uint8, (4,)),
    "linear": (np.float32, (4,)),
    "depth": (np.float32, ()),
    "id": (np.uint32, ()),
    "uv": (np.float32, (2,)),
    "normals": (np.float32, (3,)),
    "positions": (np.float32, (3,)),
    "albedo": (np.float32, (3,)),
    "objects": (np.uint32, ()),
}
_FROM_IDS = {"normals", "positions", "albedo", "objects"}


class Canvas:
    def __init__(self, camera: Camera | Sequence[Camera], outputs: Sequence[Output]) -> None:
        if isinstance(outputs, str) or not outputs or set(outputs) - _IMAGES.keys():
            raise ValueError(f"`outputs` is a list of some of {list(_IMAGES)}, not {outputs!r}")
        cameras = [camera] if isinstance(camera, Camera) else camera
        if not isinstance(cameras, Sequence) or not all(isinstance(it, Camera) for it in cameras):
            raise TypeError(f"`camera` must be a Camera or a list of them, not {camera!r}")
        if len(sizes := {it.size for it in cameras}) != 1:
            raise ValueError(f"the cameras in `camera` must have one size, not {sorted(sizes)}")
        self._cameras, self._outputs = cameras, outputs
        self._leading = () if isinstance(camera, Camera) else (len(cameras),)
        made, shape = (
            {*outputs, *["id"] * bool(_FROM_IDS.intersection(outputs))},
            self._leading + sizes.pop()[::-1],
        )
        self._images: dict[str, NDArray[Any]] = {
            name: np.empty(shape + _IMAGES[name][1], _IMAGES[name][0]) for name in made
        }

    def views(self) -> Iterator[tuple[Camera, dict[str, NDArray[Any] | None]]]:
        for index, camera in zip(np.ndindex(self._leading), self._cameras, strict=True):
            yield (
                camera,
                dict.fromkeys(_IMAGES) | {name: it[index] for name, it in self._images.items()},
            )

    def frame(self, origin: NDArray[np.float64] | None) -> Frame:
        images = {
            name: it.view(np.int32) if it.dtype == np.uint32 else it
            for name, it in self._images.items()
        }
        if origin is not None and "positions" in images:
            images["positions"] = images["positions"] + origin * (images["id"] >= 0)[..., None]
        return Frame(**{name: images[name] for name in self._outputs})
