"""The shipped PTX and the cust code, on a simulator. This shows nothing about speed."""

from pathlib import Path

import pytest
from PIL import Image
from programs import BUILT, LANEPIPE, ROOT, SIMULATED, needs_shared, run

pytestmark = needs_shared


@pytest.mark.parametrize("setting", ["PTXSIM_LAZY=1", "PTXSIM_WATCHDOG=1000000000"])
def test_the_conformance_suite_passes(setting: str) -> None:
    report = run(
        f"env PTXSIM_DEVICES=2 {setting} {SIMULATED} {LANEPIPE} verify --device cuda --quick"
    ).stdout
    assert "ptxsim" in report and report.endswith(" 0 failed, 0 skipped\n"), report


def test_the_regression_suite_has_the_baselines_hashes() -> None:
    run(f"{SIMULATED} {LANEPIPE} bench suite --device cuda --no-times -o run.json")
    run(f"{LANEPIPE} bench compare {ROOT}/benches/baseline.json run.json")


def test_a_planted_fault_is_found_pictured_and_explained() -> None:
    faulty = Path("faulty").absolute()
    faulty.write_bytes(LANEPIPE.read_bytes().replace(b"global.max.u64", b"global.min.u64"))
    faulty.chmod(0o755)
    report = run(f"{SIMULATED} {faulty} verify --device cuda --quick --only 'raster: random'", 1)
    assert "first at pixel" in report.stdout
    colors = Image.open("lanepipe-mismatch.png").convert("RGB").getcolors() or []
    assert (255, 32, 32) in [color for _, color in colors]
    command = report.stdout.split("to follow the first: lanepipe ")[1].splitlines()[0]
    assert "The cpu agrees." in run(f"{LANEPIPE} {command}").stdout


def test_the_toolkit_examples_print_what_they_do_on_the_emulator() -> None:
    examples = BUILT / "lanepipe-toolkit-examples"
    simulated = run(f"{SIMULATED} {examples}")
    assert "ptxsim" in simulated.stderr and "fibonacci(9) is 34" in simulated.stdout
    # The volume's filtering has a tolerance, and `printf` may come out of order.
    found, expected = (it.stdout.split("volume:")[0] for it in (simulated, run(str(examples))))
    assert sorted(line for line in found.splitlines() if "thread" not in line) == sorted(
        line for line in expected.splitlines() if "thread" not in line
    )


def test_refused_interop_is_skipped_and_not_passed() -> None:
    command = f"env PTXSIM_GL_FAIL=1 {SIMULATED} {LANEPIPE} verify --device cuda --only interop"
    assert "could not get a GL context" in run(command).stdout


def test_the_card_is_described() -> None:
    assert "compute capability  9.0" in run(f"{SIMULATED} {LANEPIPE} devices").stdout


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("PTXSIM_NO_DEVICE=1", "finds no card"),
        ("PTXSIM_DRIVER_VERSION=11040", "too old"),
        ("PTXSIM_MEMORY_MB=4", "out of memory"),
    ],
)
def test_a_useless_card_is_a_plain_message(setting: str, cause: str) -> None:
    failed = run(f"env {setting} {SIMULATED} {LANEPIPE} raster builtin:cornell --device cuda", 1)
    assert cause in failed.stderr and not list(Path().iterdir())
