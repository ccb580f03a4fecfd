import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lanepipe as lp
import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "python"
POINTS = np.random.default_rng(0).normal(size=(3000, 3))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_scene_that_has_worked_works_in_another_process(start: str) -> None:
    scene = lp.load("builtin:knot")
    expected = scene.signed_distance(POINTS)
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert np.array_equal(pool.apply_async(scene.signed_distance, [POINTS]).get(120), expected)


def test_a_forked_child_leaves_its_parents_gpu_for_the_cpu() -> None:
    scene, context = lp.load("builtin:cornell", device="emu"), multiprocessing.get_context("fork")
    expected, queue = scene.contains(POINTS).tolist(), context.Queue()
    context.Process(
        target=lambda: queue.put((scene.contains(POINTS).tolist(), scene.device))
    ).start()
    assert queue.get(timeout=120) == (expected, "cpu")


def test_threads_share_a_scene() -> None:
    scene = lp.load("builtin:cornell")
    camera = lp.Camera.framing(scene, (16, 16))

    def draw(seed: int) -> bytes:
        return scene.trace(camera, spp=8, seed=seed).linear.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(8))) == list(map(draw, range(8)))


def test_ctrl_c_ends_a_picture_and_the_scene_lives_on() -> None:
    scene = lp.load("builtin:cornell")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        # The timer can only fire if the GIL is free.
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        scene.trace(spp=1 << 16)
    signal.signal(signal.SIGINT, usual)
    assert scene.trace(lp.Camera.framing(scene, (8, 8)), spp=1).color.shape == (8, 8, 4)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads ELF symbols")
def test_the_module_exports_only_its_entry_point() -> None:
    listed = subprocess.check_output(
        ["nm", "-Dj", "--defined-only", lp._native.__file__], text=True
    )
    assert listed.split() == ["PyInit__native"]


def run_example(name: str, monkeypatch: pytest.MonkeyPatch, out: Path) -> np.ndarray:
    monkeypatch.setattr(sys, "argv", [name, "builtin:sphere", str(out / "out.npy")])
    runpy.run_path(str(EXAMPLES / name))
    return np.load(out / "out.npy")


def test_the_examples_measure_a_sphere(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    scan = run_example("lidar.py", monkeypatch, tmp_path)
    assert len(scan) == 64 * 1800 and np.allclose(np.linalg.norm(scan, axis=1), 1, atol=0.01)
    assert run_example("occlusion.py", monkeypatch, tmp_path).mean() > 0.99
    samples = run_example("sdf_samples.py", monkeypatch, tmp_path)
    assert np.allclose(samples[:, 3], np.linalg.norm(samples[:, :3], axis=1) - 1, atol=0.01)


def test_a_dataset_survives_a_bad_model_and_a_killed_worker(tmp_path: Path) -> None:
    distributed = pytest.importorskip("dask.distributed")
    (models := tmp_path / "models").mkdir()
    (models / "bad.ply").write_text("not a model")
    for number in range(1, 9):
        (models / f"{number}.obj").write_text(f"v 0 0 0\nv {number} 0 0\nv 0 1 1\nf 1 2 3\n")

    def start(out: str, *scheduler: str) -> subprocess.Popen[str]:
        command = [sys.executable, EXAMPLES / "dataset.py", models, tmp_path / out, *scheduler]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def files(out: str) -> dict[str, bytes]:
        return {it.name: it.read_bytes() for it in (tmp_path / out).iterdir()}

    summary, errors = start("calm").communicate(timeout=300)
    assert summary == "8 rendered, 0 skipped, 1 failed\n" and "'bad.ply' failed" in errors
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        (worker,) = client.run(os.getpid).values()
        job = start("rough", cluster.scheduler_address)
        while job.poll() is None and not any((tmp_path / "rough").glob("*")):
            threading.Event().wait(0.005)
        os.kill(worker, signal.SIGKILL)
        assert job.communicate(timeout=300)[0] == summary
        again = start("rough", cluster.scheduler_address).communicate(timeout=300)[0]
    assert again == "0 rendered, 8 skipped, 1 failed\n" and files("rough") == files("calm")
