"""Progress bars for long work, on standard error and only at a terminal or in a notebook."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 0.3


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Yield `items`, with a bar once they have taken long enough to want one."""
    remaining = iter(items)
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    deadline = time.monotonic() + _QUIET_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if watched and done < total and time.monotonic() > deadline:
            yield from _with_bar(remaining, description, done, total)


def _with_bar(items: Iterator[Item], description: str, done: int, total: int) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    # Results that go to a file must stay there; on a terminal they print above the bar.
    bar = Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bar:
        task = bar.add_task(description, completed=done, total=total)
        for item in items:
            yield item
            bar.advance(task)
