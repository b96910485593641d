"""A transcript as one automaton, for training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Doubles, Ints, ints, members, offsets_of, owners
from vymova.automata.automaton import NON_EMITTING, Automaton
from vymova.automata.unit_table import PAUSE, UnitTable, place_in_word
from vymova.language.inventory import PAUSE_WORD, Coded

_Step = tuple[int, int, int, int, float]  # from, to, unit, place in the word, log weight
_Piece = tuple[int, int, int, float]  # from junction, to junction, unit automaton, log weight


@dataclass(frozen=True)
class TranscriptGraph:
    """Copies of units' automata, joined at non-emitting junctions."""

    shape: Automaton
    """Its weights are those of pronunciations and pauses alone."""
    origins: Ints
    """The arc of the unit table that each arc copies. -1 marks the links to the two ends."""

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
            table.choice[left, unit, right, place],
            weight,
        )
        for source, target, unit, place, weight in steps
        for left in lefts[source]
        for right in rights[target]
    ]
    end = len(junction) + 1
    links = [(0, junction[0, left_class[PAUSE], right]) for right in rights[0]]
    links += [(junction[last, left, right_class[PAUSE]], end) for left in lefts[last]]
    return _splice(pieces, ints(links), end + 1, table)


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


def _splice(pieces: list[_Piece], links: Ints, junctions: int, table: UnitTable) -> TranscriptGraph:
    fields: Doubles = np.array(pieces).T
    entered_from, left_for, chosen = ints(fields[:3])
    units = table.automata
    states, first_state = members(table.first_state, chosen)
    piece = owners(first_state)
    entries, exits = first_state[:-1], first_state[1:] - 1
    inner = np.ones(len(states), bool)
    inner[entries] = inner[exits] = False

    # Each junction is followed by the states that it leads to, so live states form a narrow band.
    order = np.argsort(np.append(np.arange(junctions), entered_from[piece[inner]]), kind="stable")
    rank = ints(np.argsort(order))
    number = np.empty(len(states), np.int32)
    number[inner] = rank[junctions:]
    number[entries], number[exits] = rank[entered_from], rank[left_for]
    columns = np.full((len(rank), units.columns.shape[1]), NON_EMITTING, np.int32)
    columns[number[inner]] = units.columns[states[inner]]

    arcs, first_arc = members(units.first_arc, states)
    tail = owners(first_arc)
    sources = np.append(number[tail], rank[links[:, 0]])
    targets = np.append(number[tail + units.targets[arcs] - states[tail]], rank[links[:, 1]])
    weights = np.zeros(len(states))
    weights[entries] = fields[3]
    by_source = np.argsort(sources, kind="stable")
    shape = Automaton(
        columns,
        offsets_of(np.bincount(sources, minlength=len(rank))),
        targets[by_source],
        np.append(weights[tail], np.zeros(len(links)))[by_source],
    )
    return TranscriptGraph(shape, ints(np.append(arcs, np.full(len(links), -1))[by_source]))
