"""Modes, peeling, bad input, and torch's own machinery."""

import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import lanepipe.torch as dr
import pytest
import torch
from lanepipe.torch import _engine, _ops
from torch import Tensor

CONTEXT = dr.RasterizeGLContext(output_db=False, mode="manual", device="cuda")
EXAMPLES = Path(__file__).resolve().parents[3] / "examples/python/gradients"


def sheets(*depths: float) -> tuple[Tensor, Tensor]:
    """Triangles that each fill the picture."""
    pos = [[x, y, z, 1] for z in depths for x, y in ((-1.0, -1.0), (3, -1), (-1, 3))]
    return torch.tensor(pos), torch.arange(3 * len(depths), dtype=torch.int32).view(-1, 3)


def test_layers_come_in_order_and_the_later_of_equals_wins() -> None:
    pos, tri = sheets(0.5, -1, 0.5, 1, -1.5, 1.5)
    peeler = dr.DepthPeeler(CONTEXT, pos[None], tri, (70, 9))
    with peeler:
        layers = [peeler.rasterize_next_layer()[0] for _ in range(5)]
        with pytest.raises(RuntimeError, match="peeling"):
            dr.rasterize(CONTEXT, pos[None], tri, (8, 8))
    assert [it[..., 3].unique().tolist() for it in layers] == [[2], [3], [4], [0], [0]]
    assert torch.equal(layers[0], dr.rasterize(CONTEXT, pos[None], tri, (70, 9))[0])
    with pytest.raises(RuntimeError, match="only once"), peeler:
        pass


def test_each_range_is_an_image() -> None:
    pos, tri = sheets(0, 0.5, -0.5)
    ranges = torch.tensor([[0, 2], [1, 2], [1, 1], [3, 0]], dtype=torch.int32)
    rast, _ = dr.rasterize(CONTEXT, pos.requires_grad_(), tri, (3, 5), ranges)
    assert [it[..., 3].unique().tolist() for it in rast] == [[1], [3], [2], [0]]
    rast[2].sum().backward()
    assert pos.grad.view(3, -1).any(1).tolist() == [False, True, False]


def test_clipped_edges_leave_no_holes_and_large_images_work() -> None:
    angles = torch.arange(50) * (2 * torch.pi / 50)
    rim = torch.stack(
        [1e4 * angles.cos(), 1e4 * angles.sin(), angles.sin(), 1 + 2 * angles.cos()], -1
    )
    pos = torch.cat([rim, torch.tensor([[0.01, 0.02, 0, 1]])])
    tri = torch.stack([torch.arange(50), torch.arange(50).roll(1), torch.full((50,), 50)], -1)
    assert dr.rasterize(CONTEXT, pos[None], tri, (4096, 4096))[0][..., 3].all()


def step(pos: Tensor, tri: Tensor, attr: Tensor, tex: Tensor) -> Tensor:
    rast, rast_db = dr.rasterize(dr.RasterizeCudaContext(), pos, tri, (20, 33))
    uv, uv_da = dr.interpolate(attr, rast, tri, rast_db, "all")
    return dr.antialias(dr.texture(tex, uv, uv_da), rast, pos, tri)


def inputs() -> list[Tensor]:
    generator = torch.Generator().manual_seed(2)
    pos, attr, tex = (
        torch.rand(it, generator=generator) for it in ((2, 12, 4), (12, 2), (1, 8, 8, 3))
    )
    tri = torch.randint(12, (9, 3), generator=generator, dtype=torch.int32)
    return [
        (2 * pos - torch.tensor([1, 1, 1, -0.5])).requires_grad_(),
        tri,
        attr.requires_grad_(),
        tex.requires_grad_(),
    ]


def everything(
    function: Callable[..., Tensor], pos: Tensor, tri: Tensor, *rest: Tensor
) -> list[Tensor]:
    picture = function(pos, tri, *rest)
    return [picture, *torch.autograd.grad(picture, [pos, *rest], picture.detach())]


@pytest.mark.parametrize("way", ["emu", "cuda", "compile", "autocast", "float64", "strided"])
def test_the_same_bits(way: str, monkeypatch: pytest.MonkeyPatch) -> None:
    expected, given, function = everything(step, *inputs()), inputs(), step
    if way in ("emu", "cuda"):
        monkeypatch.setattr(_engine, "HOST_DEVICE", way)
        try:
            step(*given)
        except RuntimeError as error:
            assert "cuda is not available" in str(error)
            pytest.skip("no CUDA driver")
    elif way == "compile":
        function = torch.compile(step, fullgraph=True, backend="aot_eager")
    elif way == "float64":
        given = [it.double() if it.is_floating_point() else it.long() for it in given]
    elif way == "strided":
        given = [it.mT.contiguous().mT for it in given]
        given[0] = torch.cat([torch.zeros(1), given[0].flatten()])[1:].view_as(given[0])
    with torch.autocast("cpu", enabled=way == "autocast"):
        found = everything(function, *given)
    assert all(
        it.any() and torch.equal(it, other.float())
        for it, other in zip(expected, found, strict=True)
    )


def test_opcheck() -> None:
    pos, tri, attr, tex = inputs()
    rast, rast_db = (it.detach().requires_grad_() for it in dr.rasterize(CONTEXT, pos, tri, (6, 5)))
    uv, uv_da, bias = (torch.rand(2, 6, 5, *it, requires_grad=True) for it in ([2], [4], []))
    mips = _ops.build_mips(tex.detach(), 2)
    for op, *arguments in [
        (_ops.rasterize, pos, tri, 6, 5, None, None, False, True),
        (
            _ops.rasterize,
            pos[0].detach().requires_grad_(),
            tri,
            6,
            5,
            torch.tensor([[1, 4]]).int(),
            None,
            False,
            False,
        ),
        (_ops.interpolate, attr, rast, rast_db, tri),
        (_ops.interpolate, attr, rast, None, tri),
        (_ops.build_mips, tex.detach(), 2),
        (_ops.texture, tex, mips, uv, uv_da, bias, [2, 1, 3, 0]),
        (_ops.texture, tex, None, uv, None, None, [0, 0, 1, 1]),
        (_ops.build_topology, tri),
        (_ops.antialias, uv, pos, rast.detach(), tri, _ops.build_topology(tri), 2.0),
    ]:
        assert set(torch.library.opcheck(op, tuple(arguments)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("tri", [[], [[0, 1, 12]], [[-1, 1, 2]], [[0, 1, 2 + 2**32]]])
def test_no_triangles_or_wrong_indices_draw_nothing(tri: list[list[int]]) -> None:
    pos, _, attr, tex = inputs()
    attr = (attr * torch.nan).detach().requires_grad_()
    picture, d_pos, d_attr, _ = everything(
        step, pos, torch.tensor(tri, dtype=torch.int64).view(-1, 3), attr, tex
    )
    assert picture.isfinite().all() and len(picture.flatten(0, 2).unique(dim=0)) == 1
    assert not d_pos.any() and not d_attr.any()


def test_an_empty_batch_or_mesh() -> None:
    pos, tri, attr, tex = inputs()
    assert everything(step, pos[:0], tri, attr, tex)[0].shape == (0, 20, 33, 3)
    assert everything(step, pos[:, :0], tri[:0], attr[:0], tex)[1].shape == (2, 0, 4)


def test_errors_name_the_argument() -> None:
    pos, tri, attr, tex = inputs()
    rast, uv = dr.rasterize(CONTEXT, pos, tri, (4, 4))[0], torch.zeros(2, 4, 4, 2)
    for text, call in {
        "`pos`.*\\[2, 12, 3\\]": lambda: dr.rasterize(CONTEXT, pos[..., :3], tri, (4, 4)),
        "`tri` must hold integers": lambda: dr.rasterize(CONTEXT, pos, tri.float(), (4, 4)),
        "`tri` is on meta": lambda: dr.rasterize(CONTEXT, pos, tri.to("meta"), (4, 4)),
        "`resolution`": lambda: dr.rasterize(CONTEXT, pos, tri, (0, 4)),
        "needs `ranges`": lambda: dr.rasterize(CONTEXT, pos[0], tri, (4, 4)),
        "`ranges` asks": lambda: dr.rasterize(CONTEXT, pos[0], tri, (4, 4), torch.tensor([[5, 5]])),
        "`attr`": lambda: dr.interpolate(attr.expand(3, -1, -1), rast, tri),
        "`rast_db`": lambda: dr.interpolate(attr, rast, tri, diff_attrs="all"),
        "`diff_attrs`": lambda: dr.interpolate(attr, rast, tri, rast, [2]),
        "`filter_mode`": lambda: dr.texture(tex, uv, filter_mode="cubic"),
        "needs `uv_da`": lambda: dr.texture(tex, uv, filter_mode="linear-mipmap-linear"),
        "3 x 4 texels": lambda: dr.texture(tex[:, :6], uv, rast),
        "`mip\\[0\\]`": lambda: dr.texture(tex, uv, rast, mip=[tex]),
        "`topology`": lambda: dr.antialias(
            uv, rast, pos, tri, dr.antialias_construct_topology_hash(tri[1:])
        ),
    }.items():
        with pytest.raises((ValueError, TypeError), match=text):
            call()


def test_it_stands_in(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in "nvdiffrast", "nvdiffrast.torch":
        monkeypatch.setitem(sys.modules, name, None)
    dr.stand_in()
    import nvdiffrast.torch as theirs

    assert theirs is dr and importlib.util.find_spec("nvdiffrast")


@pytest.mark.parametrize("name", ["pose", "texture", "environment", "shape"])
def test_an_example_converges(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [name, "--size", "48", "--steps", "150"])
    found = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert found["error"]() < 0.5 * found["first_error"]
