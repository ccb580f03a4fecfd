"""Drives the viewer's real window on an X server with no screen."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageGrab
from programs import LANEPIPE, run

Pixels = NDArray[np.uint8]
PATIENCE_SECONDS = 120


def wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, (
            f"{what}\n{[it.read_text() for it in Path().glob('*log')]}"
        )
        time.sleep(0.1)


def pixels_of(path: str | Path) -> Pixels:
    return np.asarray(Image.open(path).convert("RGB"))


class Window:
    def __init__(self, process: subprocess.Popen[bytes], title: str = " - lanepipe") -> None:
        self.process = process
        self.wait_for_line("presenting through")
        search = ["xdotool", "search", "--onlyvisible", title]
        wait_until(lambda: subprocess.call(search, stdout=subprocess.DEVNULL) == 0, "no window")
        self.id = run(shlex.join(search)).stdout.split()[-1]
        self.do(f"windowfocus --sync {self.id} mousemove --window {self.id} 60 60")

    def do(self, commands: str) -> None:
        run(f"xdotool {commands}")

    def log(self) -> str:
        return Path("log").read_text()

    def wait_for_line(self, text: str) -> None:
        wait_until(lambda: text in self.log() or self.process.poll() is not None, text)
        assert text in self.log(), self.log()

    def save(self, key: str, extension: str) -> Path:
        path = Path(
            f"lanepipe-{len(list(Path().glob(f'lanepipe-*.{extension}'))) + 1:04}.{extension}"
        )
        self.do(f"key {key}")
        self.wait_for_line(f"wrote {path}")
        return path

    def on_screen(self) -> Pixels:
        lines = run(f"xdotool getwindowgeometry --shell {self.id}").stdout.split()
        place = {name: int(value) for name, value in (line.split("=") for line in lines)}
        box = (place["X"], place["Y"], place["X"] + place["WIDTH"], place["Y"] + place["HEIGHT"])
        return np.asarray(ImageGrab.grab(box, xdisplay=os.environ["DISPLAY"]).convert("RGB"))

    def comes_to_show(self, command: str, rows: int | None = None) -> None:
        """Waits until the screen has the picture that `command` draws from the window's camera."""
        run(f"{LANEPIPE} {command} --camera {self.save('c', 'json')} -o offline.png")
        expected = pixels_of("offline.png")[:rows]
        wait_until(
            lambda: np.array_equal(self.on_screen()[:rows], expected), f"not shown: {command}"
        )


@contextmanager
def running(command: str, log: str) -> Iterator[subprocess.Popen[bytes]]:
    with (
        Path(log).open("w") as file,
        subprocess.Popen(shlex.split(command), stderr=file) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def viewer(arguments: str, launcher: str = "") -> Iterator[Window]:
    """Ends with Escape, after which the program must exit cleanly."""
    with running(f"{launcher} {LANEPIPE} view {arguments}", "log") as process:
        window = Window(process)
        yield window
        window.do("key Escape")
        assert process.wait(PATIENCE_SECONDS) == 0, window.log()
