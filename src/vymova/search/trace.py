"""The back-pointers of a search: a record for each unit that a path left, and for each junction.

A junction is where paths that ended words at one frame meet, to go on as one. Its record points
to the winner's, and heads a list of all the word ends there that are kept for the lattice.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Ints, doubled
from vymova.jit import helper, kernel

PREVIOUS, RIVAL, FRAME, UNIT, WORD = _FIELDS = range(5)


class Trace(NamedTuple):
    """Records only ever point to earlier ones. Record 0 is the start."""

    links: Ints
    """Records × fields. `UNIT` is `NONE` in a junction, and `WORD` everywhere but at word ends."""
    scores: Doubles
    size: Ints
    """One number: how many records are in use."""


def empty_trace(capacity: int) -> Trace:
    """Empty but for the start."""
    links, scores = np.empty((capacity, len(_FIELDS)), np.int32), np.empty(capacity)
    links[0], scores[0] = NONE, 0.0
    links[0, FRAME] = 0
    return Trace(links, scores, np.ones(1, np.int32))


def with_room(trace: Trace, live: Ints) -> tuple[Trace, Ints]:
    """`free_dead_records`, and twice the room if over half is still in use."""
    numbers = free_dead_records(trace, np.append(live, 0))
    return (enlarged(trace) if 2 * trace.size[0] > len(trace.scores) else trace), numbers


def enlarged(trace: Trace) -> Trace:
    return Trace(doubled(trace.links), doubled(trace.scores), trace.size)


@helper
def add_record(trace: Trace, previous: int, frame: int, unit: int, word: int, score: float) -> int:
    """The new record's number, or `NONE` if there is no room."""
    record: int = trace.size[0]
    if record == len(trace.scores):
        return NONE
    row = trace.links[record]
    row[PREVIOUS], row[RIVAL], row[FRAME], row[UNIT], row[WORD] = previous, NONE, frame, unit, word
    trace.scores[record] = score
    trace.size[0] += 1
    return record


def free_dead_records(trace: Trace, live: Ints) -> Ints:
    """Keep only what the records in `live` lead back to. Gives every kept record's new number."""
    numbers = np.full(trace.size[0], NONE, np.int32)
    numbers[live] = 0
    _compact(trace, numbers)
    return numbers


@kernel
def _compact(trace: Trace, numbers: Ints) -> None:
    links = trace.links
    for record in range(len(numbers) - 1, -1, -1):
        for field in range(PREVIOUS, RIVAL + 1):
            if numbers[record] != NONE and links[record, field] != NONE:
                numbers[links[record, field]] = 0
    kept = 0
    for record in range(len(numbers)):
        if numbers[record] != NONE:
            numbers[record] = kept
            trace.scores[kept] = trace.scores[record]
            for field in range(links.shape[1]):
                value = links[record, field]
                links[kept, field] = numbers[value] if field <= RIVAL and value != NONE else value
            kept += 1
    trace.size[0] = kept
