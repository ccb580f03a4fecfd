"""Contexts, rasterization and depth peeling."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from ..camera import LARGEST_SIDE
from . import _checks, _ops

Device = torch.device | str | int | None


class RasterizeCudaContext:
    """It holds nothing, and costs nothing to make. Work runs where the tensors are."""

    cpp_wrapper = object()
    output_db = True

    def __init__(self, device: Device = None) -> None:
        self.active_depth_peeler: DepthPeeler | None = None


class RasterizeGLContext(RasterizeCudaContext):
    """The same. It needs no OpenGL."""

    def __init__(
        self, output_db: bool = True, mode: str = "automatic", device: Device = None
    ) -> None:
        super().__init__(device)

    def set_context(self) -> None:
        """Does nothing."""

    def release_context(self) -> None:
        """Does nothing."""


class _Layers:
    """The checked arguments of `rasterize`."""

    def __init__(
        self,
        glctx: RasterizeCudaContext,
        pos: Tensor,
        tri: Tensor,
        resolution: Sequence[int],
        ranges: Tensor | None,
        grad_db: bool,
    ) -> None:
        if not isinstance(glctx, RasterizeCudaContext):
            raise TypeError(f"`glctx` must be a RasterizeCudaContext, not {type(glctx).__name__}")
        self.pos = _checks.floats("pos", pos, ("B", "V", 4), ("V", 4))
        self.tri = _checks.integers("tri", tri, ("T", 3), pos)
        if pos.ndim == 2 and ranges is None:
            raise ValueError("`pos` of the shape [V, 4] needs `ranges`; or give it as [B, V, 4]")
        self.ranges = _checks.integers("ranges", ranges, ("B", 2)).cpu() if pos.ndim == 2 else None
        self.sides, self.grad_db = [int(side) for side in resolution], grad_db
        if len(self.sides) != 2 or not all(1 <= side <= LARGEST_SIDE for side in self.sides):
            raise ValueError(
                f"`resolution` is (H, W), each from 1 to {LARGEST_SIDE}, not {self.sides}"
            )

    def draw(self, last: Tensor | None, peels: bool) -> tuple[Tensor, Tensor, Tensor]:
        found: tuple[Tensor, Tensor, Tensor]
        found = _ops.rasterize(
            self.pos, self.tri, *self.sides, self.ranges, last, peels, self.grad_db
        )
        return found


def _require_idle(glctx: RasterizeCudaContext) -> None:
    if glctx.active_depth_peeler is not None:
        raise RuntimeError("the context is peeling: use `rasterize_next_layer`, or another context")


def rasterize(
    glctx: RasterizeCudaContext,
    pos: Tensor,
    tri: Tensor,
    resolution: Sequence[int],
    ranges: Tensor | None = None,
    grad_db: bool = True,
) -> tuple[Tensor, Tensor]:
    """Draws `tri` [T, 3] at clip-space `pos` [B, V, 4] into images of `resolution` (H, W).

    With `pos` [V, 4], each row (first, count) of `ranges` [B, 2] gives one image's triangles.

    Both results are [B, H, W, 4], with the bottom row first, and zeros at empty pixels. `rast` is
    (u, v, z/w, id): the weights of the first and second corner, and the row in `tri` plus one.
    `rast_db` is (du/dX, du/dY, dv/dX, dv/dY). Gradients pass from u and v, and from `rast_db` if
    `grad_db`, to the x, y and w of `pos`. Depth passes none: interpolate it as an attribute for that.
    """
    layers = _Layers(glctx, pos, tri, resolution, ranges, grad_db)
    _require_idle(glctx)
    return layers.draw(None, peels=False)[:2]


class DepthPeeler:
    """A context manager that rasterizes layer by layer. It takes the arguments of `rasterize`."""

    def __init__(
        self,
        glctx: RasterizeCudaContext,
        pos: Tensor,
        tri: Tensor,
        resolution: Sequence[int],
        ranges: Tensor | None = None,
        grad_db: bool = True,
    ) -> None:
        self._layers: _Layers | None = _Layers(glctx, pos, tri, resolution, ranges, grad_db)
        self._context = glctx
        self._last: Tensor | None = None

    def __enter__(self) -> Self:
        if self._layers is None:
            raise RuntimeError("a DepthPeeler can be used only once")
        _require_idle(self._context)
        self._context.active_depth_peeler = self
        return self

    def __exit__(self, *_: object) -> None:
        self._context.active_depth_peeler = self._layers = self._last = None

    def rasterize_next_layer(self) -> tuple[Tensor, Tensor]:
        """What `rasterize` gives, and from then on the nearest surface strictly behind the last."""
        if self._layers is None or self._context.active_depth_peeler is not self:
            raise RuntimeError("`rasterize_next_layer` works only within the peeler's `with`")
        rast, rast_db, self._last = self._layers.draw(self._last, peels=True)
        return rast, rast_db
