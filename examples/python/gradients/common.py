"""What the four examples share: options, models, cameras and the loop."""

import argparse
from collections.abc import Callable
from pathlib import Path

import lanepipe as lp
import lanepipe.torch as dr
import torch
from torch import Tensor

context = dr.RasterizeCudaContext()


def options(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", nargs="?", help="a mesh file; the default is a lumpy ball")
    parser.add_argument("--size", type=int, default=256, help="of the pictures")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--gif", type=Path, help="show the fit beside its goal; needs Pillow")
    torch.manual_seed(0)
    return parser.parse_args()


def sphere(splits: int) -> tuple[Tensor, Tensor]:
    """An octahedron, with each triangle split in four again and again."""
    points = torch.cat([torch.eye(3), -torch.eye(3)])
    tri = torch.tensor(
        [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]
    )
    for _ in range(splits):
        edges, middles = (
            torch.stack([tri, tri.roll(-1, 1)], -1)
            .flatten(0, 1)
            .sort()
            .values.unique(dim=0, return_inverse=True)
        )
        corners = torch.cat([tri, middles.view(-1, 3) + len(points)], 1)
        tri = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].view(-1, 3)
        points = torch.nn.functional.normalize(torch.cat([points, points[edges].mean(1)]))
    return points, tri


def load(model: str | None) -> tuple[Tensor, Tensor]:
    """Its vertices within the unit sphere, joined where they coincide, and its triangles."""
    if model is None:
        points, tri = sphere(5)
        x, y, z = points.T
        radii = 0.65 + 0.2 * (5 * x + 1).sin() * (4 * y).cos() + 0.12 * (5 * z).sin()
        return points * radii[:, None], tri
    vertices, faces = lp.load(model, device="cpu").mesh()
    points = torch.from_numpy(vertices - (vertices.min(0) + vertices.max(0)) / 2)
    points, places = (
        (points / points.norm(dim=1).max()).round(decimals=6).unique(dim=0, return_inverse=True)
    )
    return points, places[faces.astype("int64")].int()


def rotations(quaternions: Tensor) -> Tensor:
    """[n, 4] to [n, 3, 3]. Normally distributed quaternions give uniform rotations."""
    w, x, y, z = torch.nn.functional.normalize(quaternions).T
    cross = torch.stack([0 * w, -z, y, z, 0 * w, -x, -y, x, 0 * w], -1).view(-1, 3, 3)
    return torch.eye(3).add(2 * w[:, None, None] * cross + 2 * cross @ cross)


def project(points: Tensor, turns: Tensor) -> Tensor:
    """Clip space [n, V, 4], for a camera at z = 3 that sees the unit sphere turned in n ways."""
    x, y, z = (points @ turns.mT).unbind(-1)
    return torch.stack([2.7 * x, 2.7 * y, 1 - z, 3 - z], -1)


def normals(points: Tensor, tri: Tensor) -> Tensor:
    a, b, c = points[tri].unbind(1)
    of_faces = torch.linalg.cross(b - a, c - a).repeat_interleave(3, 0)
    return torch.nn.functional.normalize(
        torch.zeros_like(points).index_add(0, tri.flatten(), of_faces)
    )


def fit(
    args: argparse.Namespace,
    optimizer: torch.optim.Optimizer,
    loss: Callable[[], Tensor],
    error: Callable[[], float],
    pictures: Callable[[], list[Tensor]],
) -> None:
    schedule, frames = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.steps), []
    # Most changes early on.
    shown = {round(args.steps * (frame / 29) ** 2.5) for frame in range(30)}
    for step in range(args.steps + 1):
        if step in shown:
            with torch.no_grad():
                print(f"step {step}: error {error():.5f}")
                frames += [torch.cat(pictures(), 2)[0].flip(0)] if args.gif else []
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        schedule.step()
    if args.gif:
        from PIL import Image

        first, *rest = (Image.fromarray((it.clamp(0, 1) * 255).byte().numpy()) for it in frames)
        first.save(
            args.gif, save_all=True, append_images=rest, duration=[120] * len(rest) + [1500], loop=0
        )
