"""How well recognised words fit their sound, whatever the vocabulary allowed beside them.

All is measured from each frame's best score, stream by stream, so it needs no further model and
follows the streams' weights.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Flags, Floats, Ints, ints, offsets_of
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.unit_table import PAUSE, UnitTable, place_in_word
from vymova.jit import kernel
from vymova.search.lattice import Span

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_CHANGE_FRAMES = 6
_UNIT, _PLACE, _START, _STOP = range(4)


class Fits(NamedTuple):
    """In natural logarithms for one frame."""

    misfits: Doubles
    """For each word: the mean over its units of how far they fall short of the best states."""
    changes: Doubles
    """For each frame: how far its best states fall short a moment later, and the other way."""
    pause_misfits: Doubles
    """For each frame: how far the pause falls short."""


def measure_fits(model: Model, blocks: Iterable[Floats], words: Sequence[Span]) -> Fits:
    """`blocks` are the scores in which `words` were found. They are read once, in order."""
    units = ints(
        [
            (unit.label, place_in_word(at, len(word.parts)), unit.start, unit.stop)
            for word in words
            for at, unit in enumerate(word.parts)
        ]
    )
    streams = [_Stream(table, units) for table in model.units]
    changes, pause_misfits, first = [], [], 0
    for block in blocks:
        rows, half = np.arange(len(block)), _CHANGE_FRAMES // 2
        before, after = np.maximum(rows - half, 0), np.minimum(rows + half, len(block) - 1)
        change, pause = np.zeros((2, len(block)))
        for index, stream in enumerate(streams):
            offset, stop = model.first_column[index : index + 2].tolist()
            own = block[:, offset:stop]
            winners = own.argmax(axis=1)
            best = own[rows, winners]
            stream.advance(block, offset, best, first)
            for one, other in ((before, after), (after, before)):
                change += (best[one] - own[one, winners[other]]) / 2
            pause += best - own[:, model.pause_columns[index]].max(axis=1)
        changes.append(change)
        pause_misfits.append(pause)
        first += len(block)
    shortfalls = np.sum([each.shortfalls for each in streams], axis=0)
    by_unit = shortfalls / np.maximum(units[:, _STOP] - units[:, _START], 1)
    sizes = [len(word.parts) for word in words]
    misfits = np.add.reduceat(by_unit, offsets_of(sizes)[:-1]) / sizes
    return Fits(misfits, np.concatenate(changes), np.concatenate(pause_misfits))


class _Stream:
    """The best way through each unit's states, between the frames that the search gave it."""

    def __init__(self, table: UnitTable, units: Ints) -> None:
        labels, joined = units[:, _UNIT], units[1:, _START] == units[:-1, _STOP]
        left = np.append(PAUSE, np.where(joined, labels[:-1], PAUSE))
        right = np.append(np.where(joined, labels[1:], PAUSE), PAUSE)
        chosen = table.choice[
            table.left_class[left], labels, table.right_class[right], units[:, _PLACE]
        ]
        self._table, self._units, self._chosen = table, units, ints(chosen)
        self._paths = np.empty((2, int(np.diff(table.first_state).max())))
        self.shortfalls = np.zeros(len(units))

    def advance(self, scores: Floats, offset: int, best: Floats, first: int) -> None:
        frames = np.arange(first, first + len(scores))
        at = np.searchsorted(self._units[:, _START], frames, side="right") - 1
        at[frames >= self._units[at, _STOP]] = NONE
        opens = frames == self._units[at, _START]
        _follow(
            self._table,
            self._chosen,
            ints(at),
            opens,
            scores,
            offset,
            best,
            self._paths,
            self.shortfalls,
        )


@kernel
def _follow(
    table: UnitTable,
    chosen: Ints,
    unit_at: Ints,
    opens: Flags,
    scores: Floats,
    offset: int,
    best: Floats,
    paths: Doubles,
    shortfalls: Doubles,
) -> None:
    """`paths` keeps each state's least shortfall from block to block."""
    automata, old, new = table.automata, paths[0], paths[1]
    for frame in range(len(scores)):
        unit = unit_at[frame]
        if unit == NONE:
            continue
        first = table.first_state[chosen[unit]]
        size = table.first_state[chosen[unit] + 1] - first
        for state in range(size):
            new[state] = np.inf
            if opens[frame]:
                old[state] = np.inf if state else 0.0
        for state in range(size):
            for arc in range(
                automata.first_arc[first + state], automata.first_arc[first + state + 1]
            ):
                target = automata.targets[arc]
                column = automata.columns[target, 0]
                if column != NON_EMITTING:
                    value = old[state] + best[frame] - scores[frame, offset + column]
                    new[target - first] = min(new[target - first], value)
        ended = anywhere = np.inf
        for state in range(size):
            old[state], anywhere = new[state], min(anywhere, new[state])
            for arc in range(
                automata.first_arc[first + state], automata.first_arc[first + state + 1]
            ):
                if automata.targets[arc] == first + size - 1:
                    ended = min(ended, new[state])
        # A stream that drifts across units may have had more frames than the first one.
        if anywhere < np.inf:
            shortfalls[unit] = ended if ended < np.inf else anywhere
