"""The README's ways to get lanepipe, outside the checkout and from its last commit.

They build without optimisation, to share the dependencies that the tests have built.
"""

import re
import shutil
import tarfile
from pathlib import Path

import pytest
from programs import BUILT, LANEPIPE, ROOT, SHARED, SIMULATED, TARGET, run

README = (ROOT / "README.md").read_text()


@pytest.fixture(autouse=True)
def quick_builds(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CARGO_TARGET_DIR", str(TARGET / "outside"))
    monkeypatch.setenv("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
    monkeypatch.setenv("CARGO_PROFILE_DEV_DEBUG", "false")


def from_readme(language: str) -> str:
    block = README.split(f"```{language}\n")[1].split("```")[0]
    return block.replace("REPOSITORY", ROOT.as_uri())


def assert_demo_runs(program: Path) -> None:
    run(f"{program.absolute()} demo --size 32x18")
    assert len(list(Path().glob("lanepipe-*.png"))) == 3


def test_cargo_installs_it() -> None:
    run(f"cargo install --locked --debug --git {ROOT.as_uri()} --root . lanepipe")
    assert_demo_runs(Path("bin/lanepipe"))


def test_the_archive_holds_it() -> None:
    with tarfile.open(run(f"{BUILT}/lanepipe-xtask dist {LANEPIPE}").stdout.strip()) as archive:
        archive.extractall("unpacked", filter="data")
    assert_demo_runs(next(Path("unpacked").glob("*/lanepipe")))


def test_the_readmes_example_builds_in_a_new_crate() -> None:
    run("cargo init --name newcomer --vcs none")
    manifest = Path("Cargo.toml")
    manifest.write_text(manifest.read_text().replace("[dependencies]", from_readme("toml")))
    Path("src/main.rs").write_text(from_readme("rust"))
    assert len(from_readme("rust").splitlines()) <= 20
    run("cargo run")
    assert Path("cornell.png").exists()
    built = run("cargo tree --edges normal,build --prefix none").stdout
    assert not re.search(r"^(clap|regex-lite|lanepipe-(benches|explain)) ", built, re.MULTILINE)


def test_a_copy_of_the_custom_shader_runs_on_every_device() -> None:
    unbuilt = shutil.ignore_patterns("kernels.ptx")
    shutil.copytree(ROOT / "examples/custom-shader", ".", ignore=unbuilt, dirs_exist_ok=True)
    manifest, patch = Path("Cargo.toml"), from_readme("toml").split("\n\n")[1]
    manifest.write_text(
        re.sub('path = ".*?"', f'git = "{ROOT.as_uri()}"', manifest.read_text()) + patch
    )

    def pictures(command: str) -> list[bytes]:
        run(f"{command} 60x45")
        return [Path(name).read_bytes() for name in ["cartoon.png", "altitude.png"]]

    expected = pictures("cargo run -- cpu")
    assert pictures("cargo run -- emu") == expected
    run(f"{LANEPIPE} ptx .")
    if not SHARED.is_dir():
        pytest.skip("no shared folder")
    assert pictures(f"{SIMULATED} cargo run -- cuda") == expected

    library = Path("src/lib.rs")
    library.write_text(library.read_text().replace("2.0 * vertex", "3.0 * vertex"))
    assert "run `lanepipe ptx`" in run(f"{SIMULATED} cargo run -- cuda 60x45", 1).stderr


def test_a_copy_of_the_toolkit_examples_guards_its_own_kernels() -> None:
    shutil.copytree(ROOT / "examples/toolkit", ".", dirs_exist_ok=True)
    manifest, patch = Path("Cargo.toml"), from_readme("toml").split("\n\n")[1]
    text = re.sub(r'path = "\.\..*?"', f'git = "{ROOT.as_uri()}"', manifest.read_text())
    text = text.replace("edition.workspace = true", 'edition = "2024"')
    manifest.write_text(re.sub(r".*workspace = true\n", "", text) + patch)

    def record(name: str) -> str:
        return run(f"cargo bench --profile dev --bench guard -- --no-times -o {name}").stderr

    record("before.json")
    stencil = Path("src/stencil.rs")
    stencil.write_text(stencil.read_text().replace("TILE: u32 = 256", "TILE: u32 = 64"))
    assert "sizes are left out" in record("after.json")
    report = run(f"{LANEPIPE} bench compare before.json after.json --require counters", 1)
    assert "4 of 6 cases" in report.stderr and "barrier:warps" in report.stdout
    run(f"{LANEPIPE} bench compare before.json after.json --only polynomial")


def test_the_toolkits_first_kernel_runs() -> None:
    page = (ROOT / "docs/toolkit.md").read_text().replace("REPOSITORY", ROOT.as_uri())
    package = '[package]\nname = "squares"\nedition = "2024"\n'
    Path("Cargo.toml").write_text(package + page.split("```toml")[1].split("```")[0])
    Path("src").mkdir()
    for code, name in re.findall(r"```rust\n(// (\S+\.rs).*?)```", page, re.DOTALL):
        Path(name).write_text(code)
    assert run("cargo run").stdout.startswith("9801 on ")
    if SHARED.is_dir():
        run(f"{LANEPIPE} ptx .")
        assert re.match("9801 on .*ptxsim", run(f"{SIMULATED} cargo run").stdout)
