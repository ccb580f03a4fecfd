"""Renders a folder of models on a Dask cluster: dataset.py MODELS OUT [SCHEDULER]

Each model gives an .npz of colour, depth, normals and cameras from eight sides. Models that are
done are skipped, and a bad one is reported.
"""

import os
import sys
from pathlib import Path

import lanepipe as lp
import numpy as np
from dask.distributed import Client, as_completed

KINDS = {".glb", ".gltf", ".obj", ".ply", ".stl"}
VIEWS, SIZE = 8, (256, 256)


def render(model: Path, out: Path) -> None:
    scene = lp.load(model)
    cameras = lp.Camera.around(scene, VIEWS, SIZE)
    frame = scene.rasterize(cameras, outputs=["color", "depth", "normals"], background="none")
    arrays = {"color": frame.color, "depth": frame.depth, "normals": frame.normals}
    poses = np.array([it.world_to_camera for it in cameras])

    # The file gets its name only when it is whole, so a worker may die at any time.
    partial = out.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, **arrays, K=cameras[0].K, world_to_camera=poses)
    os.replace(partial, out)


def main(models: Path, out: Path, scheduler: str | None = None) -> int:
    out.mkdir(parents=True, exist_ok=True)
    every = sorted(it for it in models.iterdir() if it.suffix.lower() in KINDS)
    wanted = {model: out / f"{model.name}.npz" for model in every}
    failures = 0
    # One task at a time in a worker, since lanepipe uses all its cores.
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(scheduler) if scheduler else Client(**local) as client:
        tasks = {
            client.submit(render, model, file): model
            for model, file in wanted.items()
            if not file.exists()
        }
        for task in as_completed(tasks):
            if task.status == "error":
                failures += 1
                print(f"{tasks[task].name!r} failed: {task.exception()}", file=sys.stderr)
    print(f"{len(tasks) - failures} rendered, {len(every) - len(tasks)} skipped, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    models, out, *scheduler = sys.argv[1:]
    sys.exit(main(Path(models).resolve(), Path(out).resolve(), *scheduler))
