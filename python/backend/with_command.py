"""maturin as a build backend, which also puts the `lanepipe` program into the wheel."""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import maturin
from wheel.wheelfile import WheelFile

build_editable = maturin.build_editable
build_sdist = maturin.build_sdist
get_requires_for_build_editable = maturin.get_requires_for_build_editable
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def _build_program(arguments: list[str]) -> Path:
    """With the profile and the target that maturin is given."""
    options = {"--profile": "release"} | {
        name: value for name, value in pairwise(arguments) if name in ("--profile", "--target")
    }
    command = "cargo build --locked --bin lanepipe --message-format json-render-diagnostics"
    lines = subprocess.check_output(
        [*command.split(), *(f"{name}={it}" for name, it in options.items())]
    ).splitlines()
    return Path(next(it for line in lines if (it := json.loads(line).get("executable"))))


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    program = _build_program(maturin.get_maturin_pep517_args(config_settings))
    with tempfile.TemporaryDirectory() as folder:
        name: str = maturin.build_wheel(folder, config_settings, metadata_directory)
        with (
            WheelFile(Path(folder, name)) as bare,
            WheelFile(Path(wheel_directory, name), "w") as whole,
        ):
            whole.write(
                str(program),
                f"{bare.dist_info_path.removesuffix('.dist-info')}.data/scripts/{program.name}",
            )
            for entry in bare.infolist():
                if entry.filename != bare.record_path:
                    whole.writestr(entry, bare.read(entry))
    return name
