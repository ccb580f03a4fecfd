"""The Python package, installed by pip outside the checkout."""

import os
import sys
from pathlib import Path

import pytest
from programs import ROOT, SHARED, SIMULATED, needs_shared, run

PYTEST = f"-m pytest -q -p no:cacheprovider {ROOT}/python/tests"
WITH_TORCH = Path(os.environ.get("LANEPIPE_CACHE", "")) / "torch/bin/python"


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("site")
    # The module needs a build of its own, which SIMD code would make three times as long.
    build = "--profile dev --config profile.dev.package.lanepipe-lanes.opt-level=0"
    quickly = f"--no-deps --no-build-isolation '--config-settings=build-args={build}'"
    run(f"{sys.executable} -m pip install {quickly} --target {folder} {ROOT}")
    return folder


def test_it_holds_the_command(site: Path) -> None:
    assert "builtin:cornell" in run(f"{site}/bin/lanepipe scenes").stdout


def test_the_packages_own_tests(site: Path) -> None:
    run(f"env PYTHONPATH={site} {sys.executable} {PYTEST}")


@pytest.mark.skipif(not WITH_TORCH.exists(), reason="no torch")
def test_with_torch_in_another_python(site: Path) -> None:
    done = run(f"env PYTHONPATH={site} {WITH_TORCH} {PYTEST}/with_torch -k 'not cuda'")
    assert "skipped" not in done.stdout


@needs_shared
@pytest.mark.parametrize(
    ("python", "tests"),
    [
        (sys.executable, "test_queries.py -k same_bits"),
        (sys.executable, "test_card.py"),
        (WITH_TORCH, "with_torch -k cuda"),
    ],
    ids=["host arrays", "card arrays", "torch"],
)
def test_on_cuda(site: Path, python: str, tests: str) -> None:
    setting = f"env PYTHONPATH={site}:{SHARED}/ptxsim PTXSIM_LAZY=1 PTXSIM_DEVICES=2"
    assert "skipped" not in run(f"{setting} {SIMULATED} {python} -B {PYTEST}/{tests}").stdout
