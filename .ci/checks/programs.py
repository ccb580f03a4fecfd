"""Where the built programs and the shared files are, and how to run them."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
BUILT = TARGET / "debug"
LANEPIPE = BUILT / "lanepipe"
SHARED = ROOT.parent / "shared"

# A stand-in driver that executes the shipped PTX on the CPU.
SIMULATED = f"env PTXSIM_STRICT=1 bash {SHARED}/ptxsim/run"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no shared folder")


def run(command: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        shlex.split(command), capture_output=True, text=True, timeout=2400, check=False
    )
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done
