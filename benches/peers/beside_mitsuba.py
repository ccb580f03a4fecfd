"""Times the path-traced Cornell box beside Mitsuba 3's `llvm` variant: beside_mitsuba.py PROGRAM

Mitsuba needs LLVM, which DRJIT_LIBLLVM_PATH may name.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).parents[2] / "raytrace/tests/raytrace/render/reference"))
cornell: Any = import_module("cornell")
mi: Any = cornell.mi

Image = NDArray[np.float64]

SIDE, SAMPLES, TURNS, SEEDS = 256, 16, 7, 8
SETTINGS = f"builtin:cornell --device cpu --mode path --spp {SAMPLES} --size {SIDE}x{SIDE}".split()


def our_time(program: str) -> float:
    command = [program, "bench", "trace", *SETTINGS, "--runs", "3", "--json"]
    return float(json.loads(subprocess.check_output(command))["median_ms"])


def our_image(program: str, seed: int) -> Image:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/box.exr"
        subprocess.check_call(
            [program, "trace", *SETTINGS, f"--seed={seed}", "--quiet", "-o", path]
        )
        return np.array(mi.Bitmap(path), dtype=np.float64)[..., :3]


def mean_and_noise(image: Callable[[int], Image]) -> tuple[float, float]:
    """The noise is the root of a pixel's variance between seeds, with light cut off at white."""
    images = np.array([image(seed) for seed in range(SEEDS)])
    return float(images.mean()), float(np.sqrt(images.clip(0, 1).var(axis=0, ddof=1).mean()))


def main(program: str) -> None:
    mi.set_variant("llvm_ad_rgb")
    white = cornell.diffuse((0.73, 0.73, 0.73))
    description = cornell.box(white, white, 0)
    description["sensor"]["film"].update(width=SIDE, height=SIDE)
    scene = mi.load_dict(description)

    def their_image(seed: int) -> Image:
        return np.array(mi.render(scene, spp=SAMPLES, seed=seed), dtype=np.float64)

    def their_time() -> float:
        start = time.perf_counter()
        their_image(0)
        return 1e3 * (time.perf_counter() - start)

    # This also compiles Mitsuba's kernel, which is not timed.
    theirs = mean_and_noise(their_image)
    ours = mean_and_noise(lambda seed: our_image(program, seed))
    turns = [(our_time(program), their_time()) for _ in range(TURNS)]
    own, peer = (median(side) for side in zip(*turns, strict=True))
    print(f"lanepipe {own:.0f} ms, Mitsuba {mi.__version__} {peer:.0f} ms, {peer / own:.2f}x")
    print(
        f"mean radiance {ours[0]:.4f} and {theirs[0]:.4f}, noise {ours[1]:.4f} and {theirs[1]:.4f}"
    )
    if abs(ours[0] / theirs[0] - 1) > 0.01:
        sys.exit("the pictures disagree")


if __name__ == "__main__":
    main(sys.argv[1])
