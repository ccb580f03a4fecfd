"""Texture lookups and mip levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from . import _checks, _ops

_FILTERS = "nearest", "linear", "linear-mipmap-nearest", "linear-mipmap-linear"
_BOUNDARIES = "wrap", "clamp", "zero", "cube"


@dataclass(frozen=True, eq=False)
class MipLevels:
    """What `texture_construct_mip` gives. Its fields are private."""

    _values: Tensor
    _levels: int
    _shape: tuple[int, ...]


def _checked(tex: Tensor, is_cube: bool, count: _checks.Axis, beside: Tensor | None) -> Tensor:
    tex = _checks.floats(
        "tex", tex, (count, 6, "n", "n", "C") if is_cube else (count, "h", "w", "C"), beside=beside
    )
    if is_cube and tex.shape[2] != tex.shape[3]:
        raise ValueError(f"the faces of `tex` must be square, not {list(tex.shape[2:4])}")
    return tex


def _level_count(tex: Tensor, max_mip_level: int | None) -> int:
    if max_mip_level is not None and max_mip_level < 0:
        raise ValueError(f"`max_mip_level` must be 0 or more, not {max_mip_level}")
    levels = 0
    while levels != max_mip_level and 2 ** (levels + 1) <= max(tex.shape[-3], tex.shape[-2]):
        levels += 1
    return levels


def texture_construct_mip(
    tex: Tensor, max_mip_level: int | None = None, cube_mode: bool = False
) -> MipLevels:
    """Builds the mip levels of a constant texture once, for the `mip` of `texture`."""
    tex = _checked(tex, cube_mode, "B", None)
    levels = _level_count(tex, max_mip_level)
    return MipLevels(_ops.build_mips(tex.detach(), levels), levels, tuple(tex.shape))


def _mips(
    tex: Tensor, mip: MipLevels | Sequence[Tensor] | None, levels: int
) -> tuple[Tensor | None, int]:
    """The levels after the base in one tensor, and their number, which is at most `levels`."""
    if mip is None:
        return _ops.build_mips(tex.detach(), levels), levels
    if isinstance(mip, MipLevels):
        if mip._shape != tuple(tex.shape) or mip._values.device != tex.device:
            raise ValueError(
                f"`mip` is for a texture of {list(mip._shape)} on {mip._values.device}"
            )
        levels = min(levels, mip._levels)
        return mip._values[: _ops.mips_len(tex, levels)], levels
    own = [
        _checks.floats(f"mip[{index}]", it, _ops.level_shape(tex, index + 1), beside=tex).reshape(
            -1
        )
        for index, it in enumerate(mip[:levels])
    ]
    return torch.cat(own) if own else None, len(own)


def texture(
    tex: Tensor,
    uv: Tensor,
    uv_da: Tensor | None = None,
    mip_level_bias: Tensor | None = None,
    mip: MipLevels | Sequence[Tensor] | None = None,
    filter_mode: str = "auto",
    boundary_mode: str = "wrap",
    max_mip_level: int | None = None,
) -> Tensor:
    """Samples `tex` [B or 1, h, w, C] at `uv` [B, H, W, 2], and gives [B, H, W, C].

    `boundary_mode` is wrap, clamp, zero or cube. A cube's `tex` is [B or 1, 6, n, n, C], and its `uv`
    a direction. `filter_mode` is nearest, linear, linear-mipmap-nearest or linear-mipmap-linear. The
    last two need `uv_da` from `interpolate`, or `mip_level_bias` [B, H, W]. With either, auto is the
    last, and else linear.

    Mip levels are built as needed, and their gradients go to `tex`. Or `mip` is a list of the levels
    from 1 on, which get their own.
    """
    has_level = uv_da is not None or mip_level_bias is not None
    if filter_mode == "auto":
        filter_mode = "linear-mipmap-linear" if has_level else "linear"
    modes = (
        _checks.choice("filter_mode", filter_mode, _FILTERS),
        _checks.choice("boundary_mode", boundary_mode, _BOUNDARIES),
    )
    axes = 3 if boundary_mode == "cube" else 2
    uv = _checks.floats("uv", uv, ("B", "H", "W", axes))
    tex = _checked(tex, axes == 3, (1, uv.shape[0]), uv)
    if "mipmap" not in filter_mode or max_mip_level == 0:
        found: Tensor = _ops.texture(tex, None, uv, None, None, [0, 0, *modes])
        return found
    if not has_level:
        raise ValueError(f"the filter {filter_mode} needs `uv_da` or `mip_level_bias`")
    if uv_da is not None:
        uv_da = _checks.floats("uv_da", uv_da, (*uv.shape[:3], 2 * axes), beside=uv)
    if mip_level_bias is not None:
        mip_level_bias = _checks.floats(
            "mip_level_bias", mip_level_bias, tuple(uv.shape[:3]), beside=uv
        )
    mips, levels = _mips(tex, mip, _level_count(tex, max_mip_level))
    are_built = mip is None or isinstance(mip, MipLevels)
    found = _ops.texture(tex, mips, uv, uv_da, mip_level_bias, [levels, int(are_built), *modes])
    return found
