"""Acoustic look-ahead: how well the frames to come would suit each state, with any units allowed.

One backward pass over a loop of all units says so. The beam then compares paths by their past and
their outlook together, and drops a wrong one before it has cost any work.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Floats, distinct_rows, ints, members, offsets_of, owners
from vymova.automata.automaton import NON_EMITTING, Automaton, emission
from vymova.automata.unit_table import UnitTable
from vymova.jit import kernel, unsigned

_UNIT_COST = 25.0  # stands for what the words would charge
_WORST_SCORE = -1e4


class UnitLoop(NamedTuple):
    """States that emit alike are one node. Node 0 is where all units end and start."""

    automaton: Automaton
    node: Array
    """For each state of the unit table."""
    openings: Array
    """Rows of a unit and a node with which it may start."""
    opening: Array
    """For each automaton, its first node, or 0 if it has several."""


class Outlook(NamedTuple):
    """Frames and one more × nodes, beside the outlook of a path that has just left a unit."""

    after: Floats
    """For a path that is in the node."""
    before: Floats
    """For one that is about to enter it."""
    units: Floats
    """Frames and one more × units: the best of `before` over each one's first nodes."""


def unit_loop(table: UnitTable) -> UnitLoop:
    automata, unit = table.automata, owners(table.first_state)
    remaining = table.first_state[unit + 1] - np.arange(len(unit))
    kinds = np.column_stack((automata.columns, remaining))
    kinds[automata.columns[:, 0] == NON_EMITTING] = NON_EMITTING
    nodes, node = distinct_rows(kinds)
    pairs = node[automata.sources].astype(np.int64) * len(nodes) + node[automata.targets]
    order = np.lexsort((-automata.weights, pairs))
    order = order[np.diff(pairs[order], prepend=0) > 0]  # the best of each pair, and none 0 to 0
    sources, targets = np.divmod(pairs[order], len(nodes))
    first_arc = offsets_of(np.bincount(sources, minlength=len(nodes)))
    columns = np.ascontiguousarray(nodes[:, :-1])
    loop = Automaton(columns, first_arc, targets.astype(np.int32), automata.weights[order])
    arcs, bounds = members(automata.first_arc, table.first_state[:-1])
    firsts = node[automata.targets[arcs]]
    opening = np.where(np.diff(bounds) == 1, firsts[bounds[:-1]], 0)
    used = np.zeros((table.choice.shape[1], len(opening)), bool)
    used[np.arange(len(used))[:, None, None], table.choice] = True
    units, chosen = np.nonzero(used)
    places, offsets = members(bounds, ints(chosen))
    openings = np.divmod(
        np.unique(units[owners(offsets)] * len(nodes) + firsts[places]), len(nodes)
    )
    indexes = (np.asarray(each, np.uint32) for each in (node, np.column_stack(openings), opening))
    return UnitLoop(loop, *indexes)


def outlook(loop: UnitLoop, scores: Floats | None) -> Outlook:
    """Up to the end of `scores`. With none, one row of zeros."""
    rows, nodes = 1 if scores is None else len(scores) + 1, len(loop.automaton.columns)
    units = np.full((rows, loop.openings[-1, 0] + 1), -np.inf, np.float32)
    found = Outlook(np.empty((rows, nodes), np.float32), np.empty((rows, nodes), np.float32), units)
    found.after[-1] = found.before[-1] = units[-1] = 0.0
    if scores is not None:
        _look_back(loop.automaton, loop.openings, scores, found)
    return found


@kernel
def _look_back(loop: Automaton, openings: Array, scores: Floats, found: Outlook) -> None:
    for row in range(len(scores) - 1, -1, -1):
        later, after, before = found.after[row + 1], found.after[row], found.before[row]
        for node in range(unsigned(1), unsigned(len(before))):
            before[node] = max(emission(loop, node, scores[row]), _WORST_SCORE) + later[node]
        best = -np.inf
        for arc in range(unsigned(loop.first_arc[1])):
            value = loop.weights[arc] + before[unsigned(loop.targets[arc])]
            best = value if value > best else best
        for node in range(unsigned(1), unsigned(len(before))):
            before[node] -= best - _UNIT_COST
        before[0] = after[0] = 0.0
        for at in range(len(openings)):
            unit = openings[at, 0]
            found.units[row, unit] = max(found.units[row, unit], before[openings[at, 1]])
        for node in range(unsigned(1), unsigned(len(before))):
            best = _WORST_SCORE
            for arc in range(
                unsigned(loop.first_arc[node]), unsigned(loop.first_arc[node + unsigned(1)])
            ):
                value = loop.weights[arc] + before[unsigned(loop.targets[arc])]
                best = value if value > best else best
            after[node] = best
