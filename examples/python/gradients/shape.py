"""Fits a sphere to views of a model. The error is its vertices' mean distance to the model."""

import lanepipe as lp
import lanepipe.torch as dr
import torch
from common import context, fit, load, normals, options, project, rotations, sphere
from torch import Tensor

args = options(__doc__, steps=400)
goal, goal_tri = load(args.model)
surface = lp.Scene(goal, goal_tri, device="cpu")


def draw(points: Tensor, tri: Tensor, turns: Tensor) -> Tensor:
    """Normals as colours, in front of white. A fourth channel weighs the outline."""
    pos = project(points, turns)
    rast, _ = dr.rasterize(context, pos, tri, (args.size, args.size))
    colors = 0.55 - 0.45 * normals(points, tri) @ turns.mT
    darkness, _ = dr.interpolate(torch.nn.functional.pad(colors, (0, 1), value=4), rast, tri)
    return 1 - dr.antialias(darkness, rast, pos, tri)


# Gradients at silhouettes are sparse. Optimizing (I + s L) times the vertices, for the Laplacian L,
# spreads them over the surface (Nicolet and others, "Large Steps in Inverse Rendering", 2021).
splits, stiffness = (3, 5) if args.size < 128 else (5, 20)
start, tri = sphere(splits)
neighbours = torch.zeros(len(start), len(start))
neighbours[tri, tri.roll(1, 1)] = 1
sharpen = torch.eye(len(start)) + stiffness * (neighbours.sum(1).diag() - neighbours)
smooth, shape = torch.linalg.inv(sharpen), (sharpen @ start * 0.45).requires_grad_()
# One scale for all vertices keeps a step smooth, where Adam would scale each by itself.
shape.register_hook(lambda gradient: gradient / gradient.abs().max())


def loss() -> Tensor:
    turns = rotations(torch.randn(3, 4))
    return (draw(smooth @ shape, tri, turns) - draw(goal, goal_tri, turns)).abs().mean()


def error() -> float:
    return float(surface.closest(smooth @ shape).distance.mean())


def pictures() -> list[Tensor]:
    front = torch.eye(3)[None]
    return [draw(smooth @ shape, tri, front)[..., :3], draw(goal, goal_tri, front)[..., :3]]


first_error = error()
fit(args, torch.optim.SGD([shape], lr=0.03, momentum=0.8), loss, error, pictures)
