"""The viewer under Xvfb with Mesa, against offline renders."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from programs import LANEPIPE, SHARED, SIMULATED, needs_shared, run
from window import PATIENCE_SECONDS, Pixels, Window, pixels_of, running, viewer, wait_until

ROOM = "builtin:cornell"


@pytest.fixture(autouse=True)
def x_server(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1000x700x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("XDG_RUNTIME_DIR", os.getcwd())
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


@pytest.mark.parametrize("present", ["gl", "pixels"])
def test_the_window_shows_the_offline_render(present: str) -> None:
    with viewer(f"{ROOM} --size 161x120 --device cpu --present {present}") as window:
        window.do("key h")
        window.comes_to_show(f"raster {ROOM}")
        moves = [
            "mousedown 1 mousemove_relative 20 10 sleep 0.1 mouseup 1",
            "mousedown 3 mousemove_relative 5 5 sleep 0.1 mouseup 3",
            "click 4",
            "keydown w sleep 0.2 keyup w",
        ]
        eyes = [json.loads(window.save("c", "json").read_text())["eye"]]
        for move in moves:
            window.do(move)
            eyes.append(json.loads(window.save("c", "json").read_text())["eye"])
            assert eyes[-1] != eyes[-2], move
        window.do(f"windowsize --sync {window.id} 131 97 key g")
        window.comes_to_show(f"raster {ROOM} --size 131x97")
        assert np.array_equal(pixels_of(window.save("p", "png")), pixels_of("offline.png"))
        window.do("key g key 7")
        window.comes_to_show(f"raster {ROOM} --shade overdraw")
        window.do("key 4")
        window.comes_to_show(f"voxelize {ROOM} --grid 256")
        window.do("key 2")
        window.comes_to_show(f"trace {ROOM} --mode ao --spp 256")


@pytest.mark.parametrize("present", ["gl", "pixels"])
def test_on_wayland(present: str) -> None:
    """Weston's own screen is a window of the X server, which gives it a keyboard and a mouse."""
    picture = f"{ROOM} --size 320x240 --device cpu"
    weston = "weston --backend=x11-backend.so --use-pixman --shell=kiosk-shell.so --no-config"
    view = f"env -u DISPLAY WAYLAND_DISPLAY=screen {LANEPIPE} view {picture} --present {present}"
    with running(f"{weston} --socket=screen --width=320 --height=240 --idle-time=0", "weston.log"):
        wait_until(Path("screen").exists, "Weston did not start")
        with running(view, "log") as process:
            window = Window(process, title="Weston")
            wait_until(lambda: window.on_screen().std() > 10, "nothing is shown")
            window.do("key h mousedown 1 mousemove_relative 20 10 sleep 0.1 mouseup 1")
            # Weston draws the pointer, which ends in the bottom corner.
            window.do("mousemove 900 600")
            window.comes_to_show(f"raster {picture}", rows=230)
            window.do("key Escape")
            assert process.wait(PATIENCE_SECONDS) == 0, window.log()


def test_the_overlay_looks_the_same_on_both_paths() -> None:
    def keys_panel(present: str) -> Pixels:
        for saved in Path().glob("lanepipe-*"):
            saved.unlink()
        with viewer(f"{ROOM} --size 700x500 --device cpu --present {present}") as window:
            plain = pixels_of(window.save("p", "png"))
            wait_until(
                lambda: np.array_equal(window.on_screen()[300:350], plain[300:350]), "blurred"
            )
            assert not np.array_equal(window.on_screen()[300:], plain[300:])
            return window.on_screen()[300:]

    assert np.array_equal(keys_panel("gl"), keys_panel("pixels"))


def test_a_file_that_fails_to_load_leaves_the_scene_up() -> None:
    wedge = "v -2 -2 0\nv 2 -2 0\nv -2 2 1\nf 1 2 3\n"
    for name in ["a.obj", "first.obj"]:
        Path(name).write_text(wedge)
    with viewer("a.obj --size 120x90 --device cpu") as window:
        Path("a.obj").write_text("v 0 0 0\nf 1 2 3\n")
        window.do("key h key r")
        window.wait_for_line("error: a.obj")
        window.comes_to_show("raster first.obj")
        Path("a.obj").write_text(wedge + "v 2 2 0\nf 2 4 3\n")
        window.do("key r")
        window.comes_to_show("raster a.obj")


@needs_shared
def test_interop_shows_the_picture_through_a_resize() -> None:
    with viewer(f"{ROOM} --size 96x72 --device cuda", f"env PTXSIM_TRACE=1 {SIMULATED}") as window:
        window.do("key h")
        window.comes_to_show(f"raster {ROOM}")
        registered = window.log().count("cuGraphicsGLRegisterBuffer")
        window.do("click 5")
        window.comes_to_show(f"raster {ROOM}")
        assert window.log().count("cuGraphicsGLRegisterBuffer") == registered == 2
        window.do(f"windowsize --sync {window.id} 121 65")
        window.comes_to_show(f"raster {ROOM} --size 121x65")
        # It is closed while the path tracer holds a mapped buffer.
        window.do("key 3")
        wait_until(lambda: "drawing" in run(f"xdotool getwindowname {window.id}").stdout, "idle")
    log = window.log()
    assert "presenting through GL interop" in log and "CUDA_ERROR" not in log
    assert log.count("cuGraphicsUnregisterResource") == log.count("cuGraphicsGLRegisterBuffer") == 4


@needs_shared
def test_refused_interop_falls_back_to_pixels() -> None:
    with viewer(
        f"{ROOM} --size 96x72 --device cuda", f"env PTXSIM_GL_FAIL=1 {SIMULATED}"
    ) as window:
        assert "through pixels: GL interop was refused" in window.log()
        window.do("key h")
        window.comes_to_show(f"raster {ROOM}")


@needs_shared
def test_closing_waits_for_the_thread_that_draws() -> None:
    arguments = f"{ROOM} --size 96x72 --device cuda --mode path --present pixels"
    with viewer(arguments, f"env PTXSIM_TRACE=1 PTXSIM_LAZY=1 {SIMULATED}") as window:
        window.wait_for_line("cuLaunchKernel")
    assert "cuDevicePrimaryCtxRelease" in window.log().splitlines()[-1]


@needs_shared
def test_a_lost_card_is_left_for_the_cpu() -> None:
    with viewer(
        f"{ROOM} --size 96x72 --device cuda", f"env PTXSIM_WATCHDOG=100 {SIMULATED}"
    ) as window:
        window.wait_for_line("going on with the cpu")
        # To emu, and then past the card.
        window.do("key h key g key g key 7")
        window.comes_to_show(f"raster {ROOM} --shade overdraw")
    assert window.log().count("context is lost") == 1


@needs_shared
def test_an_animation_plays_pauses_and_scrubs() -> None:
    # A key moves an animation by a 48th of its length.
    of_all, of_second = np.array([41 / 24, 40 / 24], np.float32) / 48
    model = f"{SHARED}/models/InterpolationTest.glb"
    with viewer(f"{model} --animation all --size 160x120 --device cpu") as window:
        window.do("key h key Right key Right")
        window.comes_to_show(f"raster {model} --animation all --time {2 * of_all} --blend sorted")
        before = window.on_screen()
        window.do("key space")
        wait_until(lambda: not np.array_equal(window.on_screen(), before), "it does not play")
        window.do("key space key n key n" + " key Right" * 4)
        window.comes_to_show(f"raster {model} --animation 1 --time {4 * of_second} --blend sorted")


def test_a_click_explains_its_pixel_or_its_ray() -> None:
    with viewer(f"{ROOM} --size 160x120 --device cpu") as window:
        window.do("click 1")
        window.wait_for_line("pixel 60,60 of 160x120: triangle")
        window.wait_for_line("the terminal has")
        window.do("key 8 click 1")
        window.wait_for_line("node 0: the ray enters")
