"""A line that shows how far a long picture is."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2.0


@contextmanager
def samples_line(total: int, is_wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Unless asked otherwise, it shows in a terminal or a notebook, once the wait is long."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    is_wanted, delay = (is_watched, QUIET_SECONDS) if is_wanted is None else (is_wanted, 0.0)
    start, is_shown = time.monotonic(), False

    def report(done: int) -> None:
        nonlocal is_shown
        if is_wanted and time.monotonic() - start >= delay:
            is_shown = True
            print(f"\r{done} of {total} samples", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if is_shown:
            print(file=sys.stderr)
