"""A transcript as one automaton, for training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Doubles, Ints, ints
from vymova.automata.automaton import NON_EMITTING, Automaton
from vymova.automata.unit_table import PAUSE, UnitTable, place_in_word
from vymova.jit import helper, kernel
from vymova.language.inventory import PAUSE_WORD, Coded

_LINK = -1  # in place of a unit or an arc, on the way from the start and to the end
_Step = tuple[int, int, int, int, float]  # from, to, unit, place in the word, log weight
_Piece = tuple[int, int, int, float]  # from junction, to junction, unit automaton, log weight


@dataclass(frozen=True)
class TranscriptGraph:
    """Copies of units' automata, joined at non-emitting junctions."""

    shape: Automaton
    """Its weights are those of pronunciations and pauses alone."""
    origins: Ints
    """The arc of the unit table that each arc copies. -1 marks a link."""

    def automaton(self, table: UnitTable) -> Automaton:
        """The graph with the table's present transition weights."""
        copied = table.automata.weights.take(self.origins)
        copied[self.origins < 0] = 0.0
        return self.shape._replace(weights=self.shape.weights + copied)


def transcript_graph(
    words: Sequence[Sequence[Coded]], table: UnitTable, pause_weight: float
) -> TranscriptGraph:
    """The words in order, in any of their pronunciations, with optional pauses around them."""
    steps, last = _unit_steps(words, pause_weight)
    left_class, right_class = table.left_class.tolist(), table.right_class.tolist()
    lefts: dict[int, set[int]] = defaultdict(set, {0: {left_class[PAUSE]}})
    rights: dict[int, set[int]] = defaultdict(set, {last: {right_class[PAUSE]}})
    for source, target, unit, _, _ in steps:
        rights[source].add(right_class[unit])
        lefts[target].add(left_class[unit])
    # A junction is a point between units, together with the classes on either side of it.
    keys = [
        (at, left, right) for at in range(last + 1) for left in lefts[at] for right in rights[at]
    ]
    junction = {key: number for number, key in enumerate(keys, 1)}
    pieces = [
        (
            junction[source, left, right_class[unit]],
            junction[target, left_class[unit], right],
            table.choice.item(left, unit, right, place),
            weight,
        )
        for source, target, unit, place, weight in steps
        for left in lefts[source]
        for right in rights[target]
    ]
    end = len(junction) + 1
    pieces += [(0, junction[0, left_class[PAUSE], right], _LINK, 0.0) for right in rights[0]]
    pieces += [(junction[last, left, right_class[PAUSE]], end, _LINK, 0.0) for left in lefts[last]]
    return _splice(pieces, end + 1, table)


def _unit_steps(words: Sequence[Sequence[Coded]], pause_weight: float) -> tuple[list[_Step], int]:
    """The transcript as arcs between numbered points, one arc per unit; and the last point."""
    pause = [each._replace(weight=pause_weight) for each in PAUSE_WORD]
    steps: list[_Step] = []
    start = 0
    for word in (*words, ()):
        end = start + 1 + sum(len(each.units) - 1 for each in word)
        fresh = iter(range(start + 1, end))
        for variants, stop in ((pause, start), (word, end)):
            for units, weight in variants:
                source = start
                for position, unit in enumerate(units):
                    target = stop if position == len(units) - 1 else next(fresh)
                    place = place_in_word(position, len(units))
                    steps.append((source, target, unit, place, 0.0 if position else weight))
                    source = target
        start = end
    return steps, start - 1


def _splice(pieces: list[_Piece], junctions: int, table: UnitTable) -> TranscriptGraph:
    pieces.sort()
    ends, weights = ints([each[:3] for each in pieces]), np.array([each[3] for each in pieces])
    number = np.empty(junctions, np.int32)
    states, arcs = _number_junctions(ends, table, number)
    shape = Automaton(
        np.full((states, table.automata.columns.shape[1]), NON_EMITTING, np.int32),
        np.empty(states + 1, np.int32),
        np.empty(arcs, np.int32),
        np.zeros(arcs),
    )
    origins = np.empty(arcs, np.int32)
    _copy_units(ends, weights, table, number, shape, origins)
    return TranscriptGraph(shape, origins)


@kernel
def _number_junctions(ends: Ints, table: UnitTable, number: Ints) -> tuple[int, int]:
    """Each junction is followed by the states that it leads to, so live states form a narrow band.

    Gives the counts of states and arcs.
    """
    piece = states = arcs = 0
    for junction in range(len(number)):
        number[junction], states = states, states + 1
        while piece < len(ends) and ends[piece, 0] == junction:
            if ends[piece, 2] == _LINK:
                arcs += 1
            else:
                entry, stop = (
                    table.first_state[ends[piece, 2]],
                    table.first_state[ends[piece, 2] + 1],
                )
                states += stop - entry - 2
                arcs += table.automata.first_arc[stop - 1] - table.automata.first_arc[entry]
            piece += 1
    return states, arcs


@kernel
def _copy_units(
    ends: Ints, weights: Doubles, table: UnitTable, number: Ints, shape: Automaton, origins: Ints
) -> None:
    """A unit's entry and exit merge with its junctions. Arcs are written in order of source."""
    units, stop, size = table.automata, 0, 0
    for junction in range(len(number)):
        first = stop
        while stop < len(ends) and ends[stop, 0] == junction:
            stop += 1
        before = number[junction]  # a unit's inner states are numbered on from here
        shape.first_arc[before] = size
        for piece in range(first, stop):
            after, chosen, start = number[ends[piece, 1]], ends[piece, 2], size
            if chosen == _LINK:
                shape.targets[size], origins[size], size = after, _LINK, size + 1
                continue
            size = _copy_arcs(table, chosen, 0, before, after, shape, origins, size)
            for arc in range(start, size):
                shape.weights[arc] = weights[piece]
            before += _inner_states(table, chosen)

        before = number[junction]
        for piece in range(first, stop):
            after, chosen = number[ends[piece, 1]], ends[piece, 2]
            for local in range(1, _inner_states(table, chosen) + 1):
                state, copy = table.first_state[chosen] + local, before + local
                for stream in range(units.columns.shape[1]):
                    shape.columns[copy, stream] = units.columns[state, stream]
                shape.first_arc[copy] = size
                size = _copy_arcs(table, chosen, local, before, after, shape, origins, size)
            before += _inner_states(table, chosen)
    shape.first_arc[-1] = size


@helper
def _inner_states(table: UnitTable, chosen: int) -> int:
    return (
        0 if chosen == _LINK else int(table.first_state[chosen + 1] - table.first_state[chosen] - 2)
    )


@helper
def _copy_arcs(
    table: UnitTable,
    chosen: int,
    local: int,
    before: int,
    after: int,
    shape: Automaton,
    origins: Ints,
    size: int,
) -> int:
    """Append the arcs that leave one state of a unit, and give the new count of arcs."""
    units = table.automata
    entry, last = table.first_state[chosen], table.first_state[chosen + 1] - 1
    for arc in range(units.first_arc[entry + local], units.first_arc[entry + local + 1]):
        target = units.targets[arc]
        shape.targets[size] = after if target == last else before + target - entry
        origins[size], size = arc, size + 1
    return size
