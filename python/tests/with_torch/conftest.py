import importlib.util

import pytest


def pytest_runtest_setup() -> None:
    import torch

    torch.manual_seed(0)


class NeedsTorch(pytest.Module):
    def collect(self) -> list[pytest.Item]:
        pytest.skip("no torch")


def pytest_pycollect_makemodule(module_path: object, parent: pytest.Collector) -> NeedsTorch | None:
    has_torch = importlib.util.find_spec("torch") is not None
    return None if has_torch else NeedsTorch.from_parent(parent, path=module_path)
