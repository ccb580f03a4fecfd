"""What the owner of a card meets first, staged on a simulated driver."""

import json
import re
from pathlib import Path
from typing import Any

import pytest
from programs import LANEPIPE, SIMULATED, needs_shared, run

pytestmark = needs_shared

ROOM = "builtin:cornell --size 64x48"


def with_compiler(script: str) -> str:
    """The setting that puts a shell script in the place of the driver's compiler."""
    path = Path("compiler").absolute()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return f"PTXSIM_PTXAS={path}"


def steps_of(report: str) -> dict[str, Any]:
    return {step["name"]: step for step in json.loads(Path(report).read_text())["steps"]}


def test_a_cards_report_has_every_part() -> None:
    Path("scenes").mkdir()
    Path("scenes/-a wedge.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    Path("scenes/broken.ply").write_text("not a scene")
    command = "bench card --quick --seconds 2000 -o report.json scenes"
    summary = run(f"env PTXSIM_PTXAS= {SIMULATED} {LANEPIPE} {command}", 1).stdout
    steps = steps_of("report.json")
    failed = [name for name, step in steps.items() if step["status"] != "ok"]
    assert len(failed) == 7 and all("broken.ply" in name for name in failed), summary
    assert json.loads(Path("report.json").read_text())["summary"] == summary.splitlines()
    for start in ["interop: ", "suite: paths", "sweep: ", "time without prmt", "-a wedge.obj"]:
        assert f"\n{start}" in summary
    assert " 0 failed, 1 skipped" in summary and "NaN" not in summary

    assert len(steps["interop"]["result"]["times"]) == 4
    ablations = steps["ablations"]["result"]
    assert len(ablations["ablations"]) == 16 and len(ablations["operations"]) > 20
    unused = [(it["pipeline"], it["trick"]) for it in ablations["ablations"] if not it["is_used"]]
    assert unused == [("hybrid", "uncached queue reads")]
    assert "hybrid not used" in summary


def test_a_report_outlives_lost_contexts_and_the_end_of_its_time() -> None:
    command = f"{SIMULATED} {LANEPIPE} bench card --quick -o report.json --only voxels"
    assert "error 702" in run(f"env PTXSIM_WATCHDOG=100 {command}", 1).stdout
    assert [step["status"] for step in steps_of("report.json").values()] == ["failed"] * 4
    assert "out of time: 4" in run(f"{command} --seconds 0").stdout


def test_a_report_skips_interop_where_opengl_is_elsewhere() -> None:
    command = f"{SIMULATED} {LANEPIPE} bench card --quick -o report.json --only interop"
    assert "skipped interop" in run(f"env PTXSIM_GL_FAIL=1 {command}").stdout


def test_a_lost_context_is_reported_once() -> None:
    command = f"env PTXSIM_WATCHDOG=100 {SIMULATED} {LANEPIPE} verify --device cuda --quick"
    report = run(command, 1).stdout
    assert report.count("FAILED") == report.count("context is lost") == 1, report
    assert "drives a display" in report and "later checks" in report


def test_a_kernels_fault_is_not_hidden_by_the_cpu() -> None:
    command = f"env PTXSIM_WATCHDOG=100 {SIMULATED} {LANEPIPE} bench suite -o run.json"
    assert "error 702" in run(command, 1).stderr


@pytest.mark.parametrize(
    "command",
    [f"raster {ROOM}", f"trace {ROOM}", "voxelize builtin:cornell --grid 512 --size 640x480"],
)
@pytest.mark.parametrize(
    ("setting", "cause"),
    [("PTXSIM_NO_JIT=1", "failed to compile"), ("PTXSIM_MEMORY_MB=0", "out of memory")],
)
def test_auto_goes_on_with_the_cpu(command: str, setting: str, cause: str) -> None:
    notes = run(f"env {setting} {SIMULATED} {LANEPIPE} {command} -o auto.png").stderr
    assert cause in notes and "cpu" in notes
    run(f"{LANEPIPE} {command} --device cpu -o cpu.png")
    assert Path("auto.png").read_bytes() == Path("cpu.png").read_bytes()


def test_a_failed_load_shows_the_compilers_log() -> None:
    script = 'case "$*" in *--version*) exit 0;; esac; echo "no such opcode" >&2; exit 1'
    command = f"env {with_compiler(script)} {SIMULATED} {LANEPIPE} raster {ROOM} --device cuda"
    assert "no such opcode" in run(command, 1).stderr.splitlines()[-1]


def test_a_slow_compiler_is_announced() -> None:
    command = f"env {with_compiler('sleep 3')} {SIMULATED} {LANEPIPE} raster {ROOM}"
    assert "the driver is compiling lanepipe-raster-kernels" in run(command).stderr


def test_voxel_slabs_do_not_wait_for_the_driver_to_refuse() -> None:
    command = "voxelize builtin:cornell --grid 512"
    short = f"env PTXSIM_MEMORY_MB=8 PTXSIM_TRACE=1 {SIMULATED} {LANEPIPE} {command}"
    assert "OUT_OF_MEMORY" not in run(f"{short} --device cuda -o card.binvox").stderr
    run(f"{LANEPIPE} {command} --device cpu -o cpu.binvox")
    assert Path("card.binvox").read_bytes() == Path("cpu.binvox").read_bytes()


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("raster panes.obj --eye 0,0,2 --target 0,0,0 --fov 40 --size 128x128 -o {}.png", 1 << 28),
        ("trace builtin:slivers:4000 --size 256x256 --bvh sah --ids {}.npy", 1 << 29),
        ("voxelize builtin:huge:12000 --mode solid --grid 64 -o {}.npy", 1 << 26),
    ],
)
def test_work_that_would_outlast_a_watchdog_is_split(command: str, limit: int) -> None:
    Path("glass.mtl").write_text("newmtl glass\nKd 1 0 0\nd 0.1\n")
    panes = (f"v -9 -9 {z}e-4\nv 9 -9 {z}e-4\nv 0 9 {z}e-4\nf -3 -2 -1\n" for z in range(600))
    Path("panes.obj").write_text("mtllib glass.mtl\nusemtl glass\n" + "".join(panes))
    small_card = f"env PTXSIM_SMS=1 PTXSIM_STATS=1 PTXSIM_WATCHDOG={limit} {SIMULATED}"
    notes = run(f"{small_card} {LANEPIPE} {command.format('card')} --device cuda").stderr
    assert max(map(int, re.findall(r"warp_instructions=(\d+)", notes))) > limit
    run(f"{LANEPIPE} {command.format('cpu')} --device cpu")
    assert next(Path().glob("card.*")).read_bytes() == next(Path().glob("cpu.*")).read_bytes()
