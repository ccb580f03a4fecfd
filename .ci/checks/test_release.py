"""The promise to users of the last release: their programs build, and their files and results hold."""

import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from programs import LANEPIPE, ROOT, TARGET, run

RELEASE = "d138830"
# Their pictures have been corrected since: rough metal, and light that paths lost.
CORRECTED = {"shading, 4 samples", "paths"}
# The release's own tests of these crates are programs written against them.
TESTED = ["device", "primitives", "raster", "raytrace", "scenes", "shading", "voxel"]


@pytest.fixture(autouse=True)
def release() -> None:
    command = [
        "git",
        "-C",
        str(ROOT),
        "archive",
        "-o",
        str(Path("release.tar").absolute()),
        RELEASE,
    ]
    if subprocess.call(command, stderr=subprocess.DEVNULL) != 0:
        pytest.skip("this clone's history lacks the release")
    with tarfile.open("release.tar") as archive:
        archive.extractall(filter="data")


def test_its_examples_and_tests_still_build(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CARGO_TARGET_DIR", str(TARGET / "outside"))
    monkeypatch.setenv("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
    for manifest in Path("examples").glob("*/Cargo.toml"):
        manifest.write_text(manifest.read_text().replace('path = "../..', f'path = "{ROOT}'))

    # It counts the cases of `verify`, which are no part of the interface.
    Path("raster/tests/raster/devices.rs").write_text("")
    kernels = [f"{crate}/kernels" for crate in ["primitives", "raster", "raytrace", "voxel"]]
    ours = [
        f'lanepipe-{it.replace("/", "-")} = {{ path = "{ROOT / it}" }}'
        for it in [*TESTED, *kernels, "intrinsics"]
    ]
    others = [
        f"{it}.workspace = true"
        for it in ["bytemuck", "glam", "image", "proptest", "rayon", "serde_json", "tempfile"]
    ]
    others += [
        'base64 = "0.22"',
        'dot_vox = { version = "5.2", default-features = false }',
        'meshoptimizer-rs = "0.2"',
    ]
    programs = [
        it
        for crate in TESTED
        for pattern in ["*.rs", "*/main.rs"]
        for it in Path(crate, "tests").glob(pattern)
    ]
    tests = [f'[[test]]\nname = "{it.parts[0]}"\npath = "{it}"' for it in programs]
    workspace = Path("Cargo.toml").read_text().split("[workspace]")[1].split("[profile")[0]
    workspace = re.sub(r"members = \[.*?\]", 'members = ["examples/*"]', workspace, flags=re.DOTALL)
    package = '[package]\nname = "programs"\nedition = "2024"\nautolib = false\nautobins = false\nautotests = false\nautobenches = false'
    parts = [
        package,
        *tests,
        "[dependencies]",
        *ours,
        *others,
        "[workspace]",
        workspace.replace('path = "', f'path = "{ROOT}/'),
    ]
    Path("Cargo.toml").write_text("\n".join(parts))
    Path("Cargo.lock").write_bytes((ROOT / "Cargo.lock").read_bytes())
    assert len(tests) == len(TESTED)
    run("cargo check --quiet --workspace --all-targets")


def test_its_suite_gives_its_hashes_and_its_run_file_opens() -> None:
    suite = "bench suite --manifest benches/suites/small.toml --no-builtin --device cpu --no-times"
    run(f"{LANEPIPE} {suite} -o now.json")
    then, now = (
        {case["name"]: case["hash"] for case in json.loads(Path(name).read_text())["cases"]}
        for name in ["benches/baseline.json", "now.json"]
    )
    assert then.keys() == now.keys() and len(then) == 16
    assert {name for name in then if then[name] != now[name]} == CORRECTED
    report = run(f"{LANEPIPE} bench compare benches/baseline.json now.json", 1)
    assert "2 of 16 cases" in report.stderr


def test_the_camera_file_of_its_manual_keeps_its_meaning() -> None:
    text = Path("docs/scenes.md").read_text().split("```json\n")[1].split("```")[0]
    Path("camera.json").write_text(text)
    run(f"{LANEPIPE} raster builtin:cornell --camera camera.json --ids from-file.npy")
    run(f"{LANEPIPE} raster builtin:cornell --ids own.npy")
    assert Path("from-file.npy").read_bytes() == Path("own.npy").read_bytes()
