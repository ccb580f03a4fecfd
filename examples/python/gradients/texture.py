"""Learns a texture from views of a model, through its mip levels. The error is the texels' mean."""

import lanepipe.torch as dr
import torch
from common import context, fit, load, options, project, rotations
from torch import Tensor

args = options(__doc__, steps=400)
points, tri = load(args.model)


def draw(turns: Tensor, *textures: Tensor) -> list[Tensor]:
    rast, rast_db = dr.rasterize(context, project(points, turns), tri, (args.size, args.size))
    # The texture is projected along z, and repeats.
    uv, uv_da = dr.interpolate(points[:, :2], rast, tri, rast_db, diff_attrs="all")
    return [dr.texture(it, uv, uv_da) * (rast[..., 3:] > 0) for it in textures]


def loss() -> Tensor:
    found, goal = draw(rotations(torch.randn(2, 4)), texture, truth)
    return (found - goal).square().mean()


def error() -> float:
    return float((texture.detach() - truth).abs().mean())


side = 1 << (args.size // 3).bit_length() - 1
truth = torch.rand(1, 4, 4, 3).repeat_interleave(side // 4, 1).repeat_interleave(side // 4, 2)
texture = torch.zeros_like(truth, requires_grad=True)
first_error, optimizer = error(), torch.optim.Adam([texture], lr=0.05)
fit(args, optimizer, loss, error, lambda: draw(torch.eye(3)[None], texture, truth))
