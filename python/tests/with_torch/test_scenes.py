import lanepipe as lp
import pytest
import torch


def test_tensors_come_back_as_tensors() -> None:
    scene = lp.Scene(torch.eye(3), torch.tensor([[0, 1, 2]]))
    points = torch.tensor([[3.0, 0, 0]], dtype=torch.bfloat16, requires_grad=True)
    assert torch.equal(scene.signed_distance(points), torch.tensor([2.0]))
    assert torch.equal(scene.closest(points).id, torch.tensor([0], dtype=torch.int32))
    assert torch.equal(scene.cast([0, 0, 0], torch.tensor([0.5, 0.25, 0.25])).t, torch.tensor(1.0))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loaders_workers_use_a_scene(start: str) -> None:
    scene = lp.load("builtin:knot")
    points = torch.randn(4, 1000, 3, generator=torch.Generator().manual_seed(0))
    expected = scene.signed_distance(points)
    loader = torch.utils.data.DataLoader(
        points,
        batch_size=None,
        collate_fn=scene.signed_distance,
        num_workers=1,
        multiprocessing_context=start,
        timeout=120,
    )
    assert torch.equal(torch.stack(list(loader)), expected)
