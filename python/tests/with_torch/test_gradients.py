"""Every value and gradient against float64, or against a closed form."""

import hashlib
from collections.abc import Callable, Sequence

import lanepipe.torch as dr
import pytest
import reference
import torch
from torch import Tensor
from torch.testing import assert_close

CONTEXT = dr.RasterizeCudaContext()
ONE = torch.tensor([[0, 1, 2]], dtype=torch.int32)
Function = Callable[..., Sequence[Tensor]]


def assert_same_function(ours: Function, exact: Function, *inputs: Tensor) -> None:
    """Its results, and the gradients of a random mix of them."""
    found = []
    for function, dtype in (ours, torch.float32), (exact, torch.float64):
        own = [it.to(dtype, copy=True).requires_grad_() for it in inputs]
        results = torch.cat([it.flatten() for it in function(*own)])
        mix = torch.randn(len(results), generator=torch.Generator().manual_seed(1))
        found.append(
            [results, *torch.autograd.grad(results @ mix.to(dtype), own, materialize_grads=True)]
        )
    for rounded, right in zip(*found, strict=True):
        assert_close(rounded.double(), right, rtol=1e-3, atol=5e-5 * right.abs().max().item())


def soup(count: int) -> tuple[Tensor, Tensor]:
    """Triangles in perspective, of which the first reaches behind the eye."""
    w = torch.rand(3 * count, 1) + 0.5
    pos = torch.cat([(torch.rand(3 * count, 3) * 2 - 1) * w, w], 1)
    pos[0] = torch.tensor([0.3, -0.5, -0.4, -0.2])
    return pos, torch.arange(3 * count, dtype=torch.int32).view(-1, 3)


def test_the_published_triangle() -> None:
    pos = torch.tensor([[[-0.8, -0.8, 0, 1], [0.8, -0.8, 0, 1], [-0.8, 0.8, 0, 1]]])
    rast, _ = dr.rasterize(CONTEXT, pos, ONE, [256, 256])
    picture = (
        (dr.interpolate(torch.eye(3), rast, ONE)[0][0].flip(0) * 255).round().clamp(0, 255).byte()
    )
    assert rast[..., 3].sum() == 20706
    digest = "c436e84e54246b392c83961e3b03dd735438105a748d56b23ba5881fdd55b659"
    assert hashlib.sha256(picture.numpy().tobytes()).hexdigest() == digest


@pytest.mark.parametrize("part", [0, 1])
def test_barycentrics_and_their_derivatives(part: int) -> None:
    pos, tri = soup(6)
    rast = dr.rasterize(CONTEXT, pos[None], tri, (24, 40))[0][0]
    ids, weights = (
        rast[..., 3],
        torch.cat([rast[..., :2], 1 - rast[..., :2].sum(-1, keepdim=True)], -1),
    )
    unclamped = (weights > 1e-6).all(-1, keepdim=True)
    assert len(ids.unique()) == 7
    assert_close(rast[..., 2], reference.barycentrics(pos.double(), tri, ids)[0][..., 2].float())
    channels = 4 if part else 2
    assert_same_function(
        lambda pos: [
            dr.rasterize(CONTEXT, pos[None], tri, (24, 40))[part][0, ..., :channels] * unclamped
        ],
        lambda pos: [reference.barycentrics(pos, tri, ids)[part][..., :channels] * unclamped],
        pos,
    )


def test_depth_passes_no_gradient_and_rast_db_only_if_asked() -> None:
    pos, tri = soup(3)
    rast, rast_db = dr.rasterize(CONTEXT, pos.requires_grad_()[None], tri, (9, 9), grad_db=False)
    (rast[..., 2:].sum() + rast_db.sum()).backward()
    assert rast_db.any() and not pos.grad.any()


@pytest.mark.parametrize("copies", [(), (1,), (2,)])
@pytest.mark.parametrize("channels", ["all", [-1, 0, -1]])
def test_interpolation(copies: tuple[int, ...], channels: str | list[int]) -> None:
    pos, tri = soup(5)
    rast, rast_db = dr.rasterize(CONTEXT, torch.stack([pos, pos.flip(0)]), tri, (12, 10))
    tri, chosen = torch.randint(7, (5, 3)), [0, 1, 2] if channels == "all" else channels

    def exact(attr: Tensor, rast: Tensor, rast_db: Tensor) -> list[Tensor]:
        each = zip(attr.expand(2, 7, 3), rast, rast_db, strict=True)
        out, out_da = map(
            torch.stack, zip(*(reference.interpolate(*it, tri) for it in each), strict=True)
        )
        return [out, out_da.unflatten(-1, (3, 2))[..., chosen, :]]

    def ours(attr: Tensor, rast: Tensor, rast_db: Tensor) -> Sequence[Tensor]:
        return dr.interpolate(attr, rast, tri, rast_db, channels)

    assert_same_function(ours, exact, torch.randn(*copies, 7, 3), rast, rast_db)


@pytest.mark.parametrize("boundary", ["wrap", "clamp", "zero"])
@pytest.mark.parametrize("shape", [(1, 5, 7, 3), (2, 1, 3, 1)])
def test_bilinear_and_nearest_lookups(boundary: str, shape: tuple[int, ...]) -> None:
    tex, uv = torch.randn(shape), torch.randn(2, 9, 11, 2) + 0.5
    size = torch.tensor([shape[2], shape[1]])
    for name, snap in (
        ("linear", lambda it: it),
        ("nearest", lambda it: ((it.detach() * size).floor() + 0.5) / size),
    ):
        assert_same_function(
            lambda tex, uv, name=name: [
                dr.texture(tex, uv, filter_mode=name, boundary_mode=boundary)
            ],
            lambda tex, uv, snap=snap: [reference.bilinear(tex, snap(uv), boundary)],
            tex,
            uv,
        )


@pytest.mark.parametrize("boundary", ["wrap", "clamp", "zero", "cube"])
@pytest.mark.parametrize("mixes", [False, True])
@pytest.mark.parametrize("source", ["built", "constructed", "own"])
def test_mipmapped_lookups(boundary: str, mixes: bool, source: str) -> None:
    tex, axes = (
        (torch.randn(1, 6, 8, 8, 2), 3) if boundary == "cube" else (torch.randn(2, 4, 16, 2), 2)
    )
    own = [torch.randn_like(it) for it in reference.mips(tex)[1:3]] if source == "own" else []
    name = "linear-mipmap-linear" if mixes else "linear-mipmap-nearest"

    def ours(uv: Tensor, uv_da: Tensor, bias: Tensor, tex: Tensor, *own: Tensor) -> list[Tensor]:
        constructed = dr.texture_construct_mip(tex, cube_mode=axes == 3)
        mip = {"built": None, "constructed": constructed, "own": list(own)}[source]
        return [dr.texture(tex, uv, uv_da, bias, mip, name, boundary)]

    def exact(uv: Tensor, uv_da: Tensor, bias: Tensor, tex: Tensor, *own: Tensor) -> list[Tensor]:
        return [
            reference.mipmapped(
                [tex, *own] if own else reference.mips(tex), uv, uv_da, bias, boundary, mixes
            )
        ]

    shape = 2, 12, 14
    assert_same_function(
        ours,
        exact,
        torch.randn(*shape, axes),
        torch.randn(*shape, 2 * axes) / 6,
        torch.randn(shape),
        tex,
        *own,
    )


def test_a_bias_alone_is_the_level() -> None:
    tex, uv = torch.randn(1, 8, 8, 1), torch.rand(1, 3, 3, 2)
    levels = [reference.bilinear(it, uv, "wrap") for it in reference.mips(tex)]
    bias = torch.full((1, 3, 3), 2.25)
    assert_close(dr.texture(tex, uv, mip_level_bias=bias), 0.75 * levels[2] + 0.25 * levels[3])
    for most in 0, 1:
        assert_close(dr.texture(tex, uv, mip_level_bias=bias, max_mip_level=most), levels[most])


def test_cube_faces_ties_and_directions_that_are_none() -> None:
    tex = torch.arange(1.0, 7).view(1, 6, 1, 1, 1).repeat(1, 1, 4, 4, 1).requires_grad_()
    uv = [[-1, 1, 1], [0, -1, 1], [0, 0, -1e-40], [0, 3e38, 0], [0, 0, 0], [torch.nan, 1, 0]]
    uv = torch.tensor([[uv]], requires_grad=True)
    assert dr.texture(tex, uv, filter_mode="nearest", boundary_mode="cube").flatten().tolist() == [
        2,
        4,
        6,
        3,
        0,
        0,
    ]
    dr.texture(tex, uv, torch.zeros(1, 1, 6, 6), boundary_mode="cube").sum().backward()
    assert (
        uv.grad.isfinite().all()
        and not uv.grad[..., 4:, :].any()
        and tex.grad.sum() == pytest.approx(4)
    )


def coverage(
    pos: Tensor, tri: Tensor, size: tuple[int, int] = (200, 300), **options: object
) -> Tensor:
    rast, _ = dr.rasterize(CONTEXT, pos[None], tri, size)
    return dr.antialias((rast[..., 3:] > 0).float(), rast, pos[None], tri, **options)


def test_coverage_has_the_gradient_of_the_area() -> None:
    pos = torch.tensor(
        [[-0.9, -0.7, 0, 1.2], [1.3, -0.2, 0, 1.6], [0.1, 0.7, 0, 0.8]], requires_grad=True
    )
    a, b, c = pos[:, :2] / pos[:, 3:]
    area, found = torch.linalg.det(torch.stack([b - a, c - a])) / 2, 4 * coverage(pos, ONE).mean()
    assert_close(found, area, rtol=1e-3, atol=0)
    (expected,) = torch.autograd.grad(area, pos)
    assert_close(torch.autograd.grad(found, pos)[0], expected, rtol=0, atol=0.015)
    boosted = 4 * coverage(pos, ONE.flip(1), pos_gradient_boost=3).mean()
    assert_close(torch.autograd.grad(boosted, pos)[0], 3 * expected, rtol=0, atol=0.045)


@pytest.mark.parametrize("edge", [3.25, 3.75, 4.0, 4.25])
@pytest.mark.parametrize("turn", range(4))
def test_an_edge_along_an_axis_is_box_filtered(edge: float, turn: int) -> None:
    at = torch.tensor(edge, requires_grad=True)
    x, y = (
        (at / 4 - 1) * torch.tensor([1, 1, 0]) - torch.tensor([0, 0, 99]),
        torch.tensor([-9.0, 9, 0]),
    )
    sign, axes = (-1) ** turn, [x, y] if turn < 2 else [y, x]
    picture = coverage(
        torch.stack([sign * axes[0], sign * axes[1], torch.zeros(3), torch.ones(3)], -1),
        ONE,
        (8, 8),
    )
    row = picture[0, 2, :, 0] if turn < 2 else picture[0, :, 2, 0]
    assert_close(row if sign > 0 else row.flip(0), (edge - torch.arange(8)).clamp(0, 1))
    assert_close(torch.autograd.grad(row.sum(), at)[0], torch.tensor(1.0))


def test_only_silhouettes_are_blended() -> None:
    pos = torch.tensor(
        [
            [0.1, -9, 0, 1],
            [0.1, 9, 0, 1],
            [-9, 0, 0, 1],
            [9, 0, 0, 1],
            [-9, 0, 0.5, 1],
            [0.1, 9, 0, 1],
        ]
    )

    def is_blended(*tri: list[int]) -> bool:
        rast, _ = dr.rasterize(CONTEXT, pos[None], torch.tensor(tri), (8, 8))
        return not torch.equal(
            dr.antialias(rast[..., 3:], rast, pos[None], torch.tensor(tri)), rast[..., 3:]
        )

    assert not is_blended([0, 1, 2], [1, 0, 3]) and not is_blended([0, 1, 2], [0, 1, 4], [0, 1, 3])
    assert is_blended([0, 1, 2], [1, 0, 4]) and is_blended([0, 1, 2], [5, 0, 3])


def test_antialiasing_has_the_gradients_of_its_own_values() -> None:
    (pos, tri), color, mix = soup(4), torch.rand(1, 20, 30, 2), torch.randn(1, 20, 30, 2)
    rast, _ = dr.rasterize(CONTEXT, pos[None], tri, (20, 30))
    inputs = [color.requires_grad_(), pos.requires_grad_()]
    gradients = torch.autograd.grad((dr.antialias(color, rast, pos, tri) * mix).sum(), inputs)
    for index, step in (0, 1.0), (1, 2e-5):
        change = step * torch.randn_like(inputs[index])
        ends = [
            [it + sign * change if it is inputs[index] else it for it in inputs] for sign in (1, -1)
        ]
        after, before = (dr.antialias(color, rast, pos, tri).double() for color, pos in ends)
        assert_close(
            ((after - before) * mix).sum().float() / 2,
            (gradients[index] * change).sum(),
            rtol=0.02,
            atol=0,
        )
