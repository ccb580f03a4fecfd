"""No exercise is solved before a student has touched it."""

import pytest
from programs import BUILT, ROOT, run

LESSONS = sorted(figure.stem for figure in (ROOT / "docs/lessons").glob("*.svg"))


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_unsolved_exercise_says_what_is_wrong(lesson: str) -> None:
    assert run(f"{BUILT}/lanepipe-lessons {lesson} --check", 1).stderr.startswith("not yet: ")
