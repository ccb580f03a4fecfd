"""Finds a model's rotation and place from one picture. The error is its vertices' mean distance."""

import lanepipe.torch as dr
import torch
from common import context, fit, load, options, project, rotations
from torch import Tensor

args = options(__doc__, steps=300)
points, tri = load(args.model)
topology = dr.antialias_construct_topology_hash(tri)


def posed(pose: Tensor) -> Tensor:
    return points @ rotations(pose[None, :4])[0].T + pose[4:]


def draw(pose: Tensor) -> Tensor:
    pos = project(posed(pose), torch.eye(3)[None])
    rast, _ = dr.rasterize(context, pos, tri, (args.size, args.size))
    color, _ = dr.interpolate(points / 2 + 0.5, rast, tri)
    return dr.antialias(color, rast, pos, tri, topology)


def error() -> float:
    return float((posed(pose.detach()) - posed(truth)).norm(dim=1).mean())


truth = torch.tensor([1.0, 0.2, 0.1, 0.0, 0.0, 0.0, 0.0])
pose = torch.tensor([1.0, -0.1, 0.3, 0.15, 0.15, -0.1, -0.3], requires_grad=True)
goal, first_error = draw(truth), error()
optimizer = torch.optim.Adam([pose], lr=0.03)
fit(args, optimizer, lambda: (draw(pose) - goal).square().mean(), error, lambda: [draw(pose), goal])
