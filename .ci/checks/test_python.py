"""The Python package, installed by pip outside the checkout."""

import os
import sys
from pathlib import Path

import pytest
from programs import ROOT, SIMULATED, needs_shared, run

PYTEST = f"-m pytest -q -p no:cacheprovider {ROOT}/python/tests"
WITH_TORCH = Path(os.environ.get("LANEPIPE_CACHE", "")) / "torch/bin/python"


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> str:
    """What goes before a command that imports it."""
    folder = tmp_path_factory.mktemp("site")
    quickly = "--no-deps --no-build-isolation '--config-settings=build-args=--profile dev'"
    run(f"{sys.executable} -m pip install {quickly} --target {folder} {ROOT}")
    return f"env PYTHONPATH={folder}"


def test_the_packages_own_tests(installed: str) -> None:
    run(f"{installed} {sys.executable} {PYTEST} -k 'not torch'")


@pytest.mark.skipif(not WITH_TORCH.exists(), reason="no torch")
def test_with_torch_in_another_python(installed: str) -> None:
    assert "skipped" not in run(f"{installed} {WITH_TORCH} {PYTEST}/test_torch.py").stdout


@needs_shared
def test_cuda_gives_the_cpus_bits(installed: str) -> None:
    test = f"{PYTEST}/test_queries.py -k same_bits"
    done = run(f"{installed} PTXSIM_LAZY=1 {SIMULATED} {sys.executable} {test}")
    assert "2 passed" in done.stdout
