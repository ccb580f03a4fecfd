"""Learns a cube map from its reflections in a model. The error is the texels' mean."""

import lanepipe.torch as dr
import torch
from common import context, fit, load, normals, options, project, rotations
from torch import Tensor

args = options(__doc__, steps=400)
points, tri = load(args.model)
normal = normals(points, tri)


def draw(turns: Tensor, *maps: Tensor) -> list[Tensor]:
    rast, rast_db = dr.rasterize(context, project(points, turns), tri, (args.size, args.size))
    incoming = points - 3 * turns[:, None, 2]
    reflected = incoming - 2 * (incoming * normal).sum(-1, keepdim=True) * normal
    # An empty pixel's direction is zero, which gives black.
    direction, slopes = dr.interpolate(reflected, rast, tri, rast_db, diff_attrs="all")
    return [dr.texture(it, direction, slopes, boundary_mode="cube") for it in maps]


def loss() -> Tensor:
    found, goal = draw(rotations(torch.randn(2, 4)), environment, truth)
    return (found - goal).square().mean()


def error() -> float:
    return float((environment.detach() - truth).abs().mean())


side = 1 << (args.size // 12).bit_length() - 1
truth = torch.rand(1, 6, 2, 2, 3).repeat_interleave(side // 2, 2).repeat_interleave(side // 2, 3)
environment = torch.zeros_like(truth, requires_grad=True)
first_error, optimizer = error(), torch.optim.Adam([environment], lr=0.05)
fit(args, optimizer, loss, error, lambda: draw(torch.eye(3)[None], environment, truth))
