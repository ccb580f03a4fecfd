"""The operations again, slowly, in float64 and from their definitions. Autograd gives their gradients."""

import torch
from torch import Tensor


def centres(height: int, width: int) -> Tensor:
    y, x = ((2 * torch.arange(n, dtype=torch.float64) + 1) / n - 1 for n in (height, width))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)


def barycentrics(pos: Tensor, tri: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
    """(u, v, z/w) and `rast_db` of one image, by inverting each pixel's matrix of corners."""
    height, width = ids.shape
    corners = pos[tri[(ids.long() - 1).clamp(min=0)].long()]
    inverse = torch.linalg.inv(corners[..., [0, 1, 3]].mT)

    def weights(at: Tensor) -> Tensor:
        raw = (inverse[..., :2] @ at[..., None])[..., 0] + inverse[..., 2]
        return raw / raw.sum(-1, keepdim=True)

    at, step = centres(height, width), 1e-5
    point = (weights(at)[..., None] * corners).sum(-2)
    steps = torch.tensor([[2 / width, 0], [0, 2 / height]], dtype=torch.float64) * step
    slopes = torch.stack([(weights(at + it) - weights(at - it)) / (2 * step) for it in steps], -1)
    found = torch.cat([weights(at)[..., :2], point[..., 2:3] / point[..., 3:]], -1)
    return found * (ids > 0)[..., None], slopes[..., :2, :].flatten(-2) * (ids > 0)[..., None]


def interpolate(attr: Tensor, rast: Tensor, rast_db: Tensor, tri: Tensor) -> tuple[Tensor, Tensor]:
    a, b, c = attr[tri[(rast[..., 3].long() - 1).clamp(min=0)].long()].unbind(-2)
    u, v, covered = rast[..., :1], rast[..., 1:2], rast[..., 3:] > 0
    slopes = (a - c)[..., None] * rast_db[..., None, :2] + (b - c)[..., None] * rast_db[
        ..., None, 2:
    ]
    return (u * a + v * b + (1 - u - v) * c) * covered, slopes.flatten(-2) * covered


def bilinear(tex: Tensor, uv: Tensor, boundary: str) -> Tensor:
    planes = tex.permute(0, 3, 1, 2).expand(len(uv), -1, -1, -1)
    if boundary == "wrap":
        planes, uv = planes.repeat(1, 1, 3, 3), (uv % 1 + 1) / 3
    padding = "zeros" if boundary == "zero" else "border"
    found = torch.nn.functional.grid_sample(
        planes, 2 * uv - 1, padding_mode=padding, align_corners=False
    )
    return found.permute(0, 2, 3, 1)


# Each face's s, t and outward axis, from the table in OpenGL's specification.
FACES = torch.tensor(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ],
    dtype=torch.float64,
)


def face_of(direction: Tensor) -> Tensor:
    return (direction @ FACES[:, 2].T).argmax(-1)


def on_face(face: Tensor, direction: Tensor) -> Tensor:
    local = (FACES[face] @ direction[..., None])[..., 0]
    return local[..., :2] / local[..., 2:] / 2 + 0.5


def cube_directions(side: int, border: int = 0) -> Tensor:
    """[6, n, n, 3]: the texels' centres on the cube from -1 to 1."""
    st = centres(side + 2 * border, side + 2 * border) * (side + 2 * border) / side
    return torch.einsum("yxk,fkd->fyxd", torch.cat([st, torch.ones_like(st[..., :1])], -1), FACES)


def cube(tex: Tensor, direction: Tensor) -> Tensor:
    """Gives each face of `tex` [1, 6, n, n, C] a border of its neighbours' nearest texels."""
    side, face = tex.shape[2], face_of(direction)
    own, wide = cube_directions(side), cube_directions(side, 1)
    distances = torch.cdist(wide.flatten(1, 2), own.reshape(1, -1, 3))
    is_border = (wide.abs().amax(-1) > 1.001).flatten(1)
    is_same_face = torch.arange(6)[:, None] == torch.arange(6 * side * side) // side**2
    distances[is_border[..., None] & is_same_face[:, None]] = torch.inf
    padded = tex.flatten(0, 3)[distances.argmin(-1)].unflatten(1, (side + 2, side + 2))
    for y, near_y in (0, 1), (-1, -2):
        for x, near_x in (0, 1), (-1, -2):
            padded[:, y, x] = (
                padded[:, near_y, x] + padded[:, y, near_x] + padded[:, near_y, near_x]
            ) / 3
    st = (on_face(face, direction) * side + 1) / (side + 2)
    return sum(
        bilinear(padded[it : it + 1], st, "clamp") * (face == it)[..., None] for it in range(6)
    )


def mips(tex: Tensor) -> list[Tensor]:
    levels = [tex]
    while max((level := levels[-1]).shape[-3:-1]) > 1:
        for axis in -2, -3:
            if level.shape[axis] > 1:
                level = level.unflatten(axis, (-1, 2)).mean(axis)
        levels.append(level)
    return levels


def mipmapped(
    levels: list[Tensor], uv: Tensor, uv_da: Tensor, bias: Tensor, boundary: str, mixes: bool
) -> Tensor:
    jacobian = uv_da.unflatten(-1, (-1, 2))
    if boundary == "cube":
        face, steps = face_of(uv), (jacobian * 1e-5).unbind(-1)
        jacobian = (
            torch.stack([on_face(face, uv + it) - on_face(face, uv - it) for it in steps], -1)
            / 2e-5
        )
    size = torch.tensor([[levels[0].shape[-2]], [levels[0].shape[-3]]])
    level = (torch.linalg.svdvals(jacobian * size)[..., 0].log2() + bias).clamp(0, len(levels) - 1)
    level = level if mixes else level.floor()
    samples = (cube(it, uv) if boundary == "cube" else bilinear(it, uv, boundary) for it in levels)
    return sum(
        it * (1 - (level - index).abs()).clamp(min=0)[..., None] for index, it in enumerate(samples)
    )
