"""The course, as a student gets it."""

import json
import re
from pathlib import Path

import pytest
from programs import BUILT, ROOT, run

LESSONS = sorted(figure.stem for figure in (ROOT / "docs/lessons").glob("*.svg"))


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_unsolved_exercise_says_what_is_wrong(lesson: str) -> None:
    assert run(f"{BUILT}/lanepipe-lessons {lesson} --check", 1).stderr.startswith("not yet: ")


def test_no_task_has_full_marks_at_the_start_and_a_page_sets_each() -> None:
    sheet = json.loads(run(f"{BUILT}/lanepipe-lessons all --json").stdout)
    pages = "".join(page.read_text() for page in (ROOT / "docs/lessons").glob("*.md"))
    assert sheet["most"] == 2 * len(sheet["tasks"]) == 50
    for task in sheet["tasks"]:
        assert task["points"] < 2 and task["complaint"], task
        assert re.search(f"(-- |`){task['task']}\\b", pages), task


def test_a_race_is_pictured_and_both_its_lines_are_named() -> None:
    failed = run(f"{BUILT}/lanepipe-first-steps races", 1)
    assert failed.stderr.count("exercises/races.rs:") == 2 and Path("races.png").exists()


def test_the_handout_has_no_solutions() -> None:
    run(f"{BUILT}/lanepipe-xtask handout course")
    left = list(Path("course").glob("examples/*/src/solutions/*"))
    assert [it.name for it in left] == ["mod.rs"] * 2 and not Path("course/.git").exists()
    assert all("fn " not in it.read_text() for it in left)
    assert Path("course/examples/lessons/src/exercises/tracer.rs").exists()


def test_every_shipped_kernel_runs_under_the_race_checks() -> None:
    only_on_a_card = {"apply_scalars", "sample_textures", "time_chain", "write_surfaces"}
    never_launched = {"stay_convergent", "StandardShader_vertex"}
    note = run(f"{BUILT}/lanepipe verify --device emu --checks").stderr.strip()
    assert set(note.split("under the checks: ")[1].split(", ")) == only_on_a_card | never_launched
