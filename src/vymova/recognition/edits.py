"""What was said against what was heard, paired as NIST's sclite pairs them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein

from vymova.arrays import Array, Ints, ints
from vymova.jit import kernel, sized

Item = TypeVar("Item", bound=Hashable)

_GAP_COST, _SWAP_COST = 3, 4
_BOTH, _HEARD, _SAID = range(3)
_MOST_CELLS = 50_000_000


def paired(said: Sequence[Item], heard: Sequence[Item]) -> list[tuple[Item | None, Item | None]]:
    """Every item in order, beside its match or substitute, or beside `None`.

    A deletion or an insertion costs 3, and a substitution 4. That favours matches, and can give
    more errors than the fewest possible.
    """
    if list(said) == list(heard):
        return list(zip(said, heard, strict=True))
    if (cells := len(said) * len(heard)) > _MOST_CELLS:
        row, column = _sure_cut(said, heard)
        return paired(said[:row], heard[:column]) + paired(said[row:], heard[column:])
    numbers: dict[Item, int] = {}
    first, second = (
        ints([numbers.setdefault(item, len(numbers)) for item in each]) for each in (said, heard)
    )
    steps = np.empty((len(said) + 1, len(heard) + 1), np.uint8)
    sized(_best_steps, cells)(first, second, np.empty(len(heard) + 1, np.int32), steps)
    pairs, row, column = [], len(said), len(heard)
    while row or column:
        step = steps.item(row, column)
        row, column = row - (step != _HEARD), column - (step != _SAID)
        pairs.append(
            (None if step == _HEARD else said[row], None if step == _SAID else heard[column])
        )
    return pairs[::-1]


def count_errors(said: Sequence[Item], heard: Sequence[Item]) -> int:
    return sum(first != second for first, second in paired(said, heard))


def _sure_cut(said: Sequence[Item], heard: Sequence[Item]) -> tuple[int, int]:
    """Amid the longest run of matches near the middle, for hours whose table would be too large."""
    runs = [
        (run.size, run.a + run.size // 2, run.b + run.size // 2)
        for run in Levenshtein.editops(said, heard).as_matching_blocks()
        if len(said) < 4 * (run.a + run.size // 2) < 3 * len(said)
    ]
    return max(runs, default=(0, len(said) // 2, len(heard) // 2))[1:]


@kernel
def _best_steps(said: Ints, heard: Ints, costs: Ints, steps: Array) -> None:
    """The last step of the cheapest way to each cell. Ties break as in sclite."""
    for column in range(len(heard) + 1):
        costs[column], steps[0, column] = _GAP_COST * column, _HEARD
    for row in range(1, len(said) + 1):
        corner = costs[0]
        costs[0], steps[row, 0] = _GAP_COST * row, _SAID
        for column in range(1, len(heard) + 1):
            best, step = corner + _SWAP_COST * (said[row - 1] != heard[column - 1]), _BOTH
            if costs[column - 1] + _GAP_COST < best:
                best, step = costs[column - 1] + _GAP_COST, _HEARD
            if costs[column] + _GAP_COST < best:
                best, step = costs[column] + _GAP_COST, _SAID
            corner = costs[column]
            costs[column], steps[row, column] = best, step
