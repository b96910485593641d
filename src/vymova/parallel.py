"""The executor seam: all work that spreads over cores is one ordered map."""

from __future__ import annotations

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from vymova.errors import VymovaError

Item = TypeVar("Item")
Output = TypeVar("Output")

_MOST_PER_CHUNK = 16


class Executor(Protocol):
    def __call__(
        self, function: Callable[[Item], Output], items: Iterable[Item], /
    ) -> Iterator[Output]:
        """Yield `function(item)` in the order of `items`, so that sums come out the same."""


@contextmanager
def workers(jobs: int | None = None) -> Iterator[Executor]:
    """An executor on `jobs` threads, or on every core that this process may use."""
    if jobs is not None and jobs < 1:
        raise VymovaError(f"jobs={jobs}", "there would be no worker", "Give 1 or more")
    count = jobs or usable_cores()
    # Freeing one large block makes glibc keep and reuse the smaller ones, which it would
    # otherwise fetch from the system page by page for each recording.
    np.empty(30 << 20, np.uint8)
    pool = ThreadPoolExecutor(count)

    def ordered_map(function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        waiting: deque[Future[Output]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 8 * count:  # unread results must not pile up
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    # One BLAS thread each: more would fight ours, and round differently from core to core.
    with threadpool_limits(1, "blas"):
        try:
            yield ordered_map if count > 1 else map
        finally:
            pool.shutdown(cancel_futures=True)


def in_chunks(
    run: Executor, function: Callable[[Item], Output], items: Sequence[Item]
) -> Iterator[Output]:
    """`run` for items so quick that handing each to a worker by itself would cost too much."""
    size = min(_MOST_PER_CHUNK, len(items) // 32 + 1)
    chunks = (items[first : first + size] for first in range(0, len(items), size))
    return itertools.chain.from_iterable(run(lambda chunk: list(map(function, chunk)), chunks))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
