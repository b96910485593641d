"""The seam between acoustics and search: a unit in its context → an automaton."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vymova.arrays import Ints, ints, members
from vymova.automata.automaton import NON_EMITTING, Automaton, side_by_side

PAUSE = 0
"""The number of the pause, both as a unit and as a word. It is also the context at either end."""

INNER, FIRST, LAST, ALONE = PLACES = range(4)


def place_in_word(position: int, length: int) -> int:
    return FIRST * (position == 0) + LAST * (position == length - 1)


class UnitTable(NamedTuple):
    """Neighbours of one class are alike as context; monophones put them all in class 0."""

    automata: Automaton
    """All the units' automata, side by side."""
    first_state: Ints
    """Offsets of each automaton's states."""
    choice: Ints
    """Left class × unit × right class × place in the word → the number of an automaton."""
    left_class: Ints
    right_class: Ints

    @property
    def width(self) -> int:
        """How many score columns the units name."""
        return int(self.automata.columns.max()) + 1

    @property
    def has_contexts(self) -> bool:
        return bool(self.choice.shape[0] * self.choice.shape[2] > 1)

    def separate(self) -> list[Automaton]:
        joined, found = self.automata, []
        for first, stop in itertools.pairwise(self.first_state.tolist()):
            first_arc = joined.first_arc[first : stop + 1]
            arcs = slice(first_arc[0], first_arc[-1])
            own = first_arc - first_arc[0], joined.targets[arcs] - first, joined.weights[arcs]
            found.append(Automaton(joined.columns[first:stop], *own))
        return found

    def with_automata(self, automata: Sequence[Automaton]) -> UnitTable:
        """Other automata for the same units and contexts."""
        left, right = self.left_class, self.right_class
        return unit_table(automata, self.choice, left_class=left, right_class=right)

    def columns_of(self, unit: int) -> Ints:
        """The score columns that a unit uses, in any context."""
        states, _ = members(self.first_state, np.unique(self.choice[:, unit]))
        columns = self.automata.columns[states]
        return ints(columns[columns != NON_EMITTING])


def unit_table(
    automata: Sequence[Automaton],
    choice: Ints,
    *,
    left_class: Ints | None = None,
    right_class: Ints | None = None,
) -> UnitTable:
    """A checked table. Without classes, context is ignored."""
    joined, first_state = side_by_side(automata)
    sources, targets = joined.sources, joined.targets
    silent = joined.columns[:, 0] == NON_EMITTING
    at_an_end = np.isin(sources, first_state) | np.isin(targets + 1, first_state)
    if (at_an_end & silent[sources] & silent[targets]).any():
        raise ValueError("a unit must start and end in emitting states")
    no_context = np.zeros(choice.shape[1], np.int32)
    return UnitTable(
        joined,
        first_state,
        ints(choice),
        no_context if left_class is None else ints(left_class),
        no_context if right_class is None else ints(right_class),
    )
