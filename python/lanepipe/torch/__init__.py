"""Differentiable rasterization with nvdiffrast's interface, and the same bits on every run and device.

import lanepipe.torch as dr

rast, _ = dr.rasterize(dr.RasterizeCudaContext(), pos, tri, (256, 256))
color, _ = dr.interpolate(attr, rast, tri)
color = dr.antialias(color, rast, pos, tri)
"""

import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from . import _checks, _engine, _ops
from ._raster import DepthPeeler, RasterizeCudaContext, RasterizeGLContext, rasterize
from ._texture import texture, texture_construct_mip

__all__ = [
    "DepthPeeler",
    "RasterizeCudaContext",
    "RasterizeGLContext",
    "antialias",
    "antialias_construct_topology_hash",
    "get_log_level",
    "interpolate",
    "rasterize",
    "set_log_level",
    "stand_in",
    "texture",
    "texture_construct_mip",
]


def interpolate(
    attr: Tensor,
    rast: Tensor,
    tri: Tensor,
    rast_db: Tensor | None = None,
    diff_attrs: str | Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """The values [B, H, W, C] of `attr` [V, C], [1, V, C] or [B, V, C], with zeros at empty pixels.

    The second result has (d/dX, d/dY) for each channel in `diff_attrs`, which is a list or "all", and
    needs `rast_db`. Gradients reach `attr`, u, v and `rast_db`.
    """
    rast = _checks.floats("rast", rast, ("B", "H", "W", 4))
    attr = _checks.floats("attr", attr, ("V", "C"), ((1, rast.shape[0]), "V", "C"), beside=rast)
    tri, count = _checks.integers("tri", tri, ("T", 3), rast), attr.shape[-1]
    if isinstance(diff_attrs, str):
        _checks.choice("diff_attrs", diff_attrs, ("all",))
        channels = list(range(count))
    else:
        channels = [] if diff_attrs is None else [int(it) for it in diff_attrs]
    if not all(-count <= it < count for it in channels):
        raise ValueError(f"`diff_attrs` is {channels}, but there are {count} channels")
    rast_db = (
        _checks.floats("rast_db", rast_db, tuple(rast.shape), beside=rast) if channels else None
    )
    if channels in ([], list(range(count))):
        out, out_da = _ops.interpolate(attr, rast, rast_db, tri)
        return out, out_da
    # Slices, since the gradient of an index list would be summed with float atomics.
    chosen = torch.stack([attr[..., it] for it in channels], -1)
    out_da = _ops.interpolate(chosen, rast, rast_db, tri)[1]
    return _ops.interpolate(attr, rast, None, tri)[0], out_da


@dataclass(frozen=True, eq=False)
class Topology:
    """What `antialias_construct_topology_hash` gives. Its field is private."""

    _table: Tensor


def antialias_construct_topology_hash(tri: Tensor) -> Topology:
    """Records once which of `tri` [T, 3] share an edge, which saves `antialias` the time."""
    return Topology(_ops.build_topology(_checks.integers("tri", tri, ("T", 3))))


def antialias(
    color: Tensor,
    rast: Tensor,
    pos: Tensor,
    tri: Tensor,
    topology_hash: Topology | None = None,
    pos_gradient_boost: float = 1.0,
) -> Tensor:
    """Blends `color` [B, H, W, C] across the silhouettes of the rasterized `pos` and `tri`.

    This is the only source of gradients of visibility. They reach the x, y and w of `pos`, times
    `pos_gradient_boost`. An edge between vertices that were split counts as a silhouette.
    """
    rast = _checks.floats("rast", rast, ("B", "H", "W", 4))
    color = _checks.floats("color", color, (*rast.shape[:3], "C"), beside=rast)
    pos = _checks.floats("pos", pos, ((1, rast.shape[0]), "V", 4), ("V", 4), beside=rast)
    tri = _checks.integers("tri", tri, ("T", 3), rast)
    if topology_hash is None:
        topology_hash = antialias_construct_topology_hash(tri)
    if not isinstance(topology_hash, Topology) or topology_hash._table.device != tri.device:
        raise ValueError(
            "`topology_hash` must be made from `tri`, by `antialias_construct_topology_hash`"
        )
    out: Tensor = _ops.antialias(
        color, pos, rast.detach(), tri, topology_hash._table, float(pos_gradient_boost)
    )[0]
    return out


def get_log_level() -> int:
    """0 is info, 1 warning, 2 error and 3 fatal."""
    return _engine.log_level


def set_log_level(level: int) -> None:
    """Above 1, it does not warn of a card that it cannot use."""
    _engine.log_level = level


def stand_in() -> None:
    """Makes `import nvdiffrast.torch` give this module from now on, for code that you cannot edit."""
    package = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec("nvdiffrast", None, is_package=True)
    )
    vars(package).update(torch=sys.modules[__name__], __version__="0.4.0")
    sys.modules.update({"nvdiffrast": package, "nvdiffrast.torch": sys.modules[__name__]})
