"""The performance guard with outside tools: ptxas, a card's driver and NVTX."""

import json
import subprocess
from pathlib import Path

from programs import LANEPIPE, SIMULATED, needs_shared, run

SUITE = f"{LANEPIPE} bench suite --only solid --runs 1 -o run.json"

NVTX = """
#include <stdio.h>
int nvtxRangePushA(const char *name) { return fprintf(stderr, "push %s\\n", name); }
int nvtxRangePop(void) { return fprintf(stderr, "pop\\n"); }
"""


def registers() -> list[int]:
    kernels = json.loads(Path("run.json").read_text())["cases"][0]["kernels"]
    return [kernel["registers"] for kernel in kernels.values()]


def test_ptxas_counts_registers_with_no_card() -> None:
    run(f"{SUITE} --device emu --registers sm_90")
    assert 8 <= min(registers()) < max(registers()) <= 255
    assert "registers in 1" in run(f"{LANEPIPE} bench compare run.json run.json").stdout
    assert "sm_1" in run(f"{SUITE} --device emu --registers sm_1", 1).stderr


@needs_shared
def test_a_card_tells_its_registers() -> None:
    run(f"{SIMULATED} {SUITE} --device cuda")
    assert min(registers()) > 0


def test_nvtx_ranges_nest() -> None:
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", "libnvtx3interop.so.1"]
    subprocess.run(command, input=NVTX, text=True, check=True)
    calls = run(f"env LD_LIBRARY_PATH=. {SUITE} --device emu --quiet").stderr.splitlines()
    assert calls[0] == "push solid voxels" and "push cross" in calls
    depth = 0
    for call in calls:
        depth += -1 if call == "pop" else 1
        assert 0 <= depth <= 2
    assert depth == 0
