"""From an alignment by units that ignore their neighbours to units that depend on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vymova.acoustic.trees import (
    FIELDS,
    LEFT,
    PLACE,
    POSITION,
    RIGHT,
    UNIT,
    ContextSums,
    Leaf,
    grow_trees,
)
from vymova.arrays import NONE, Flags, Floats, Ints, ints
from vymova.automata.unit_table import PAUSE, UnitTable, unit_table

_LEAVES_PER_ROOT_FRAME = 1.1


def frame_contexts(table: UnitTable, states: Sequence[Ints]) -> list[Ints]:
    """For each recording, frames × `FIELDS`. A frame with no state has no unit.

    In `table`, each unit must have columns of its own in each place.
    """
    named = np.full((table.width + 1, len(FIELDS)), NONE, np.int32)
    automata, positions = table.separate(), _positions(table)
    for (unit, place), chosen in np.ndenumerate(table.choice[0, :, 0]):
        columns = automata[chosen].columns[1:-1, 0]
        named[columns, UNIT], named[columns, PLACE] = unit, place
        named[columns, POSITION] = _spread(len(columns), positions if unit else len(columns))

    def of(columns: Ints) -> Ints:
        found: Ints = named[columns]
        starts = unit_starts(found)
        said = np.maximum(np.r_[PAUSE, found[starts, UNIT], PAUSE], PAUSE)
        number = np.cumsum(starts)
        found[:, LEFT], found[:, RIGHT] = said[number - 1], said[number + 1]
        return found

    return list(map(of, states))


def unit_starts(contexts: Ints) -> Flags:
    steps = np.diff(contexts, axis=0, prepend=contexts[:1] + 1)
    starts: Flags = steps[:, [UNIT, PLACE]].any(axis=1) | (steps[:, POSITION] < 0)
    return starts


@dataclass(frozen=True)
class Tying:
    """The pause keeps its columns, which come first. Each leaf has one of the rest."""

    plain: UnitTable
    """Gives each unit its shape and its first transitions."""
    leaves: list[Leaf]

    @classmethod
    def fit(cls, plain: UnitTable, contexts: Ints, values: Floats, spoken: int) -> Tying:
        """From a sample of a corpus that has `spoken` frames of speech."""
        known = contexts[:, UNIT] != NONE
        most = round(_LEAVES_PER_ROOT_FRAME * spoken**0.5)
        sums = ContextSums.of(contexts[known], values[known])
        return cls(plain, grow_trees(sums, plain.choice.shape[1], _positions(plain), most))

    @property
    def width(self) -> int:
        return self._first_leaf + len(self.leaves)

    def states(self, contexts: Ints) -> Ints:
        left, unit, right, place, position = contexts.T
        lefts, rights, columns = self._columns
        tied = columns[lefts[left], unit, rights[right], place, position * (unit > PAUSE)]
        return ints(np.where(unit > PAUSE, tied, position))

    def table(self) -> UnitTable:
        """Contexts that agree in shape and columns share an automaton."""
        lefts, rights, columns = self._columns
        plain, positions = self.plain.separate(), columns.shape[-1]
        used = np.zeros((len(plain), positions), bool)
        for index, each in enumerate(plain[1:], 1):
            used[index, _spread(len(each.columns) - 2, positions)] = True
        shapes = np.broadcast_to(self.plain.choice, columns.shape[:-1]).ravel()
        rows = columns.reshape(-1, positions) * used[shapes]
        choice = shapes.astype(np.int64)
        for position in rows.T:
            keys = choice * self.width + position
            _, first, choice = np.unique(keys, return_index=True, return_inverse=True)
        automata = [plain[PAUSE]]
        for shape, row in zip(shapes[first[1:]], rows[first[1:]], strict=True):
            named = plain[shape].columns.copy()
            named[1:-1, 0] = row[used[shape]]
            automata.append(plain[shape]._replace(columns=named))
        chosen = ints(choice.reshape(columns.shape[:-1]))
        return unit_table(automata, chosen, left_class=lefts, right_class=rights)

    @property
    def _first_leaf(self) -> int:
        return int(self.plain.first_state[1]) - 2

    @cached_property
    def _columns(self) -> tuple[Ints, Ints, Ints]:
        """Each unit's left and right class; and the column of each context, by those classes."""
        fields: list[Flags] = [np.array(each) for each in zip(*self.leaves, strict=True)]
        classes = []
        for side in (LEFT, RIGHT):
            fields[side], found = np.unique(fields[side], axis=1, return_inverse=True)
            classes.append(ints(found.ravel()))
        columns = np.zeros([each.shape[1] for each in fields], np.int32)
        for column, leaf in enumerate(zip(*fields, strict=True), self._first_leaf):
            columns[np.ix_(*leaf)] = column
        return classes[0], classes[1], columns


def _positions(table: UnitTable) -> int:
    return int(np.diff(table.first_state)[1:].max()) - 2


def _spread(states: int, positions: int) -> Ints:
    """The positions of a unit's states. One that was shortened lacks the middle."""
    return ints(np.linspace(0, positions - 1, states).round())
