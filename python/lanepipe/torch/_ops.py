"""The operations as torch's custom ops, which take checked float32 and int32 tensors.

Each `_new_*` makes an op's results, and so is also its fake. A result that is not wanted is empty.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.library import custom_op

from ._engine import run

# What autograd keeps from an op's forward pass for its backward pass.
Saved: TypeAlias = Any
Gradients: TypeAlias = tuple[Tensor | None, ...]


def _images(tensor: Tensor) -> dict[str, int]:
    return dict(zip(("count", "height", "width"), tensor.shape, strict=False))


def _like(inputs: Sequence[Tensor | None], wanted: Sequence[bool], model: Tensor) -> list[Tensor]:
    pairs = zip(inputs, wanted, strict=True)
    return [
        model.new_empty(it.shape if it is not None and is_wanted else 0) for it, is_wanted in pairs
    ]


def _kept(gradients: Sequence[Tensor], wanted: Sequence[bool]) -> list[Tensor | None]:
    return [it if is_wanted else None for it, is_wanted in zip(gradients, wanted, strict=True)]


# Rasterization


def _new_rast(
    pos: Tensor,
    tri: Tensor,
    height: int,
    width: int,
    ranges: Tensor | None,
    last: Tensor | None,
    peels: bool,
    grad_db: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    shape = (pos if ranges is None else ranges).shape[0], height, width
    return pos.new_empty(*shape, 4), pos.new_empty(*shape, 4), pos.new_empty(shape if peels else 0)


@custom_op("lanepipe::rasterize", mutates_args=())
def rasterize(
    pos: Tensor,
    tri: Tensor,
    height: int,
    width: int,
    ranges: Tensor | None,
    last: Tensor | None,
    peels: bool,
    grad_db: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    if ranges is not None and (ranges < 0).any():
        raise ValueError("`ranges` holds a negative number")
    out, out_db, depths = _new_rast(pos, tri, height, width, ranges, last, peels, grad_db)
    inputs = {"pos": pos, "tri": tri, "ranges": ranges, "last": last}
    run(
        "rasterize",
        _images(out) | {"vertices": pos.shape[-2]},
        inputs,
        {"out": out, "out_db": out_db, "depths": depths},
    )
    return out, out_db, depths


@custom_op("lanepipe::rasterize_backward", mutates_args=())
def rasterize_backward(
    pos: Tensor, tri: Tensor, rast: Tensor, d_rast: Tensor | None, d_rast_db: Tensor | None
) -> Tensor:
    d_pos = pos.new_empty(pos.shape)
    inputs = {"pos": pos, "tri": tri, "rast": rast, "d_rast": d_rast, "d_rast_db": d_rast_db}
    run("rasterize_backward", _images(rast) | {"vertices": pos.shape[-2]}, inputs, {"d_pos": d_pos})
    return d_pos


def _save_rasterize(ctx: Saved, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*inputs[:2], output[0])
    ctx.mark_non_differentiable(output[2])
    ctx.set_materialize_grads(False)
    ctx.grad_db = inputs[-1]


def _differentiate_rasterize(ctx: Saved, d_rast: Tensor, d_rast_db: Tensor, _: Tensor) -> Gradients:
    return rasterize_backward(*ctx.saved_tensors, d_rast, d_rast_db if ctx.grad_db else None), *[
        None
    ] * 7


rasterize.register_fake(_new_rast)
rasterize_backward.register_fake(lambda pos, *_: pos.new_empty(pos.shape))
rasterize.register_autograd(_differentiate_rasterize, setup_context=_save_rasterize)


# Interpolation


def _interpolation(attr: Tensor, rast: Tensor) -> dict[str, int]:
    return _images(rast) | {"vertices": attr.shape[-2], "channels": attr.shape[-1]}


def _new_values(
    attr: Tensor, rast: Tensor, rast_db: Tensor | None, tri: Tensor
) -> tuple[Tensor, Tensor]:
    shape, channels = rast.shape[:3], attr.shape[-1]
    return attr.new_empty(*shape, channels), attr.new_empty(
        *shape, 0 if rast_db is None else 2 * channels
    )


@custom_op("lanepipe::interpolate", mutates_args=())
def interpolate(
    attr: Tensor, rast: Tensor, rast_db: Tensor | None, tri: Tensor
) -> tuple[Tensor, Tensor]:
    out, out_da = _new_values(attr, rast, rast_db, tri)
    inputs = {"attr": attr, "rast": rast, "rast_db": rast_db, "tri": tri}
    run("interpolate", _interpolation(attr, rast), inputs, {"out": out, "out_da": out_da})
    return out, out_da


@custom_op("lanepipe::interpolate_backward", mutates_args=())
def interpolate_backward(
    wanted: Sequence[bool],
    attr: Tensor,
    rast: Tensor,
    rast_db: Tensor | None,
    tri: Tensor,
    d_out: Tensor | None,
    d_out_da: Tensor | None,
) -> list[Tensor]:
    results = _like((attr, rast, rast_db), wanted, attr)
    inputs = {
        "attr": attr,
        "rast": rast,
        "rast_db": rast_db,
        "tri": tri,
        "d_out": d_out,
        "d_out_da": d_out_da,
    }
    run(
        "interpolate_backward",
        _interpolation(attr, rast),
        inputs,
        dict(zip(("d_attr", "d_rast", "d_rast_db"), results, strict=True)),
    )
    return results


def _save_interpolate(ctx: Saved, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*inputs)
    ctx.set_materialize_grads(False)


def _differentiate_interpolate(ctx: Saved, d_out: Tensor, d_out_da: Tensor) -> Gradients:
    wanted = ctx.needs_input_grad[:3]
    return *_kept(interpolate_backward(wanted, *ctx.saved_tensors, d_out, d_out_da), wanted), None


interpolate.register_fake(_new_values)
interpolate_backward.register_fake(lambda wanted, *inputs: _like(inputs[:3], wanted, inputs[0]))
interpolate.register_autograd(_differentiate_interpolate, setup_context=_save_interpolate)


# Textures. `modes` is the number of mip levels, whether we built them, the filter and the boundary.


def _texels(tex: Tensor, modes: Sequence[int]) -> dict[str, int]:
    shape = (tex.shape[:-3].numel(), *tex.shape[-3:])
    names = (
        "layers",
        "rows",
        "columns",
        "channels",
        "levels",
        "mips_are_built",
        "filter",
        "boundary",
    )
    return dict(zip(names, (*shape, *modes), strict=False))


def level_shape(tex: Tensor, level: int) -> tuple[int, ...]:
    *layers, rows, columns, channels = tex.shape
    return *layers, max(rows // 2**level, 1), max(columns // 2**level, 1), channels


def mips_len(tex: Tensor, levels: int) -> int:
    return sum(torch.Size(level_shape(tex, level + 1)).numel() for level in range(levels))


@custom_op("lanepipe::build_mips", mutates_args=())
def build_mips(tex: Tensor, levels: int) -> Tensor:
    out = tex.new_empty(mips_len(tex, levels))
    run("mips", _texels(tex, [levels]), {"tex": tex}, {"out": out})
    return out


@custom_op("lanepipe::texture", mutates_args=())
def texture(
    tex: Tensor,
    mips: Tensor | None,
    uv: Tensor,
    uv_da: Tensor | None,
    bias: Tensor | None,
    modes: Sequence[int],
) -> Tensor:
    out = tex.new_empty(*uv.shape[:3], tex.shape[-1])
    inputs = {"tex": tex, "mips": mips, "uv": uv, "uv_da": uv_da, "bias": bias}
    run("texture", _images(uv) | _texels(tex, modes), inputs, {"out": out})
    return out


@custom_op("lanepipe::texture_backward", mutates_args=())
def texture_backward(
    wanted: Sequence[bool],
    tex: Tensor,
    mips: Tensor | None,
    uv: Tensor,
    uv_da: Tensor | None,
    bias: Tensor | None,
    modes: Sequence[int],
    d_out: Tensor,
) -> list[Tensor]:
    inputs = {"tex": tex, "mips": mips, "uv": uv, "uv_da": uv_da, "bias": bias}
    results = _like(list(inputs.values()), wanted, tex)
    outputs = {f"d_{name}": it for name, it in zip(inputs, results, strict=True)}
    run("texture_backward", _images(uv) | _texels(tex, modes), inputs | {"d_out": d_out}, outputs)
    return results


def _save_texture(ctx: Saved, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:5])
    ctx.modes = inputs[5]


def _differentiate_texture(ctx: Saved, d_out: Tensor) -> Gradients:
    wanted = ctx.needs_input_grad[:5]
    # All levels are summed in one pass.
    together = [wanted[0] or wanted[1]] * 2 + list(wanted[2:])
    return *_kept(texture_backward(together, *ctx.saved_tensors, ctx.modes, d_out), wanted), None


build_mips.register_fake(lambda tex, levels: tex.new_empty(mips_len(tex, levels)))
texture.register_fake(lambda tex, mips, uv, *_: tex.new_empty(*uv.shape[:3], tex.shape[-1]))
texture_backward.register_fake(lambda wanted, *inputs: _like(inputs[:5], wanted, inputs[0]))
texture.register_autograd(_differentiate_texture, setup_context=_save_texture)


# Antialiasing


def _silhouettes(color: Tensor, pos: Tensor) -> dict[str, int]:
    return _images(color) | {"channels": color.shape[-1], "vertices": pos.shape[-2]}


def _new_topology(tri: Tensor) -> Tensor:
    return tri.new_empty(6 * tri.shape[0] + 1)


@custom_op("lanepipe::build_topology", mutates_args=())
def build_topology(tri: Tensor) -> Tensor:
    out = _new_topology(tri)
    run("topology", {}, {"tri": tri}, {"out": out})
    return out


def _new_blended(
    color: Tensor, pos: Tensor, rast: Tensor, tri: Tensor, topology: Tensor, boost: float
) -> tuple[Tensor, Tensor]:
    return color.new_empty(color.shape), tri.new_empty(*color.shape[:3], 2)


@custom_op("lanepipe::antialias", mutates_args=())
def antialias(
    color: Tensor, pos: Tensor, rast: Tensor, tri: Tensor, topology: Tensor, boost: float
) -> tuple[Tensor, Tensor]:
    out, blends = _new_blended(color, pos, rast, tri, topology, boost)
    inputs: dict[str, Tensor | None] = {
        "color": color,
        "pos": pos,
        "rast": rast,
        "tri": tri,
        "topology": topology,
    }
    run("antialias", _silhouettes(color, pos), inputs, {"out": out, "blends": blends})
    return out, blends


@custom_op("lanepipe::antialias_backward", mutates_args=())
def antialias_backward(
    wanted: Sequence[bool],
    color: Tensor,
    pos: Tensor,
    rast: Tensor,
    tri: Tensor,
    blends: Tensor,
    d_out: Tensor,
) -> list[Tensor]:
    d_color, d_pos = _like((color, pos), wanted, color)
    inputs: dict[str, Tensor | None] = {
        "color": color,
        "pos": pos,
        "rast": rast,
        "tri": tri,
        "blends": blends,
        "d_out": d_out,
    }
    run(
        "antialias_backward", _silhouettes(color, pos), inputs, {"d_color": d_color, "d_pos": d_pos}
    )
    return [d_color, d_pos]


def _save_antialias(ctx: Saved, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*inputs[:4], output[1])
    ctx.boost = inputs[5]


def _differentiate_antialias(ctx: Saved, d_out: Tensor, _: Tensor) -> Gradients:
    wanted = ctx.needs_input_grad[:2]
    d_color, d_pos = _kept(antialias_backward(wanted, *ctx.saved_tensors, d_out), wanted)
    return d_color, d_pos if d_pos is None or ctx.boost == 1 else d_pos * ctx.boost, *[None] * 4


build_topology.register_fake(_new_topology)
antialias.register_fake(_new_blended)
antialias_backward.register_fake(lambda wanted, *inputs: _like(inputs[:2], wanted, inputs[0]))
antialias.register_autograd(_differentiate_antialias, setup_context=_save_antialias)
