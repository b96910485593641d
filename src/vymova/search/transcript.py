"""A transcript as one automaton, for training."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vymova.arrays import Doubles, Ints, ints
from vymova.automata.automaton import NON_EMITTING, Automaton
from vymova.automata.product import LINK, Piece, Product, SplicedGraph
from vymova.automata.unit_table import UnitTable
from vymova.jit import helper, kernel
from vymova.language.pronunciations import Coded
from vymova.search.pieces import transcript_pieces


def transcript_graph(
    words: Sequence[Sequence[Coded]], product: Product, pause_weight: float
) -> SplicedGraph:
    """The words in order, in any of their pronunciations, with optional pauses around them."""
    table = product.tables[0]
    pieces = transcript_pieces(words, table, pause_weight)
    return _splice(pieces, table) if len(product.tables) == 1 else product.graph(pieces)


def _splice(pieces: list[Piece], table: UnitTable) -> SplicedGraph:
    """One stream needs no bridges, so its units meet at junctions that do not emit."""
    ends, weights = ints([each[:3] for each in pieces]), np.array([each[3] for each in pieces])
    number = np.empty(ends[:, 1].max() + 1, np.int32)
    states, arcs = _number_junctions(ends, table, number)
    shape = Automaton(
        np.full((states, table.automata.columns.shape[1]), NON_EMITTING, np.int32),
        np.empty(states + 1, np.int32),
        np.empty(arcs, np.int32),
        np.zeros(arcs),
    )
    origins = np.empty(arcs, np.int32)
    _copy_units(ends, weights, table, number, shape, origins)
    return SplicedGraph(shape, origins[:, None])


@kernel
def _number_junctions(ends: Ints, table: UnitTable, number: Ints) -> tuple[int, int]:
    """Each junction is followed by the states that it leads to, so live states form a narrow band.

    Gives the counts of states and arcs.
    """
    piece = states = arcs = 0
    for junction in range(len(number)):
        number[junction], states = states, states + 1
        while piece < len(ends) and ends[piece, 0] == junction:
            if ends[piece, 2] == LINK:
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
            if chosen == LINK:
                shape.targets[size], origins[size], size = after, LINK, size + 1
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
        0 if chosen == LINK else int(table.first_state[chosen + 1] - table.first_state[chosen] - 2)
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
