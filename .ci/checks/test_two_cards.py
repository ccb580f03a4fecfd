"""Several cards, and lanepipe as a guest of another library, on a simulated driver."""

from pathlib import Path

import numpy as np
import pytest
from programs import LANEPIPE, ROOT, SHARED, SIMULATED, needs_shared, run

pytestmark = needs_shared

CARDS = f"env PTXSIM_LAZY=1 PTXSIM_PTXAS= PTXSIM_DEVICES=2 {SIMULATED}"
FOX = f"{SHARED}/models/Fox.glb --animation Walk --size 40x70"


def test_a_guest_keeps_to_its_hosts_stream() -> None:
    command = f"cargo test --manifest-path {ROOT}/Cargo.toml --locked --workspace --test library"
    assert "1 passed" in run(f"{CARDS} {command} -- --ignored guest").stdout


@pytest.mark.parametrize(
    "command",
    [
        f"raster {FOX} --frames 3 -o a.png --ids a.npy",
        f"trace {FOX} --frames 3 -o a.png",
        f"trace {FOX} --mode path --spp 2 --bounces 2 -o a.exr --depth a.npy",
        "trace builtin:crowd:9000 --mode ao --spp 2 --size 33x9 -o a.png",
        "trace builtin:cornell --rays ../rays.npy --ids a.npy",
    ],
)
def test_all_cards_give_the_bits_of_the_cpu(command: str, monkeypatch: pytest.MonkeyPatch) -> None:
    directions = np.random.default_rng(1).normal(size=(101, 3))
    np.save("rays.npy", [[0, 1, 0, 0, *direction, 9] for direction in directions])
    home, files, notes = Path().absolute(), [], ""
    for device in ["cpu", "cuda:all"]:
        (home / device[:3]).mkdir()
        monkeypatch.chdir(home / device[:3])
        notes = run(f"{CARDS} {LANEPIPE} {command} --device {device}").stderr
        files.append({it.name: it.read_bytes() for it in Path().iterdir()})
    assert files[0] == files[1] and files[0]
    assert "device: cuda:1" in notes


def test_a_card_is_chosen_by_its_ordinal() -> None:
    report = run(f"{CARDS} {LANEPIPE} verify --device cuda:1 --quick --only peer").stdout
    assert report.startswith("cuda:1") and report.endswith("1 passed, 0 failed, 0 skipped\n")
    failed = run(f"{CARDS} {LANEPIPE} raster builtin:cornell --device cuda:2", 1)
    assert "there is no card 2: the driver finds 2" in failed.stderr
