"""What the beam search walks. Its parts are joined only during the search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import (
    Array,
    Doubles,
    Flags,
    Ints,
    distinct_rows,
    ints,
    members,
    offsets_of,
    owners,
)
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.search.lexicon_tree import LexiconTree
from vymova.search.outlook import UnitLoop, unit_loop

ANY_FOLLOWER = 0


class Costs(NamedTuple):
    """What turns the log probabilities of words into the scale of the acoustic scores."""

    scale: float
    word_penalty: float
    pause_penalty: float


class Arrivals(NamedTuple):
    """The units' arcs by their targets. States count from their unit's first one."""

    states: Array
    """Each unit's states in the order of their update: the entry, the emitting ones, the rest."""
    first_arc: Array
    """Offsets of the arcs into each of `states`."""
    sources: Array
    """An arc that takes no frame has the widest unit's size added: it reads the new score."""
    weights: Doubles


class Fans(NamedTuple):
    """The automata that a unit has over all right classes, each with the set that it serves."""

    bounds: Ints
    """Left class × unit × place × 2: where its options start and stop."""
    automata: Ints
    followers: Ints
    """For each option, the number of its set."""
    allows: Flags
    """Sets × right classes."""
    bits: Array
    """Each set with a bit for each class, modulo 64."""
    pause_left: Ints
    """For each left class, the first one after which the pause sounds the same."""


class Units(NamedTuple):
    """A unit table in the form that the search reads."""

    table: UnitTable
    arrivals: Arrivals
    fans: Fans
    loop: UnitLoop
    widest: int


class Graph(NamedTuple):
    tree: LexiconTree
    costs: Costs
    units: Units


def searchable(table: UnitTable) -> Units:
    widest = int(np.diff(table.first_state).max())
    return Units(table, _arrivals(table, widest), _fans(table), unit_loop(table), widest)


def _arrivals(table: UnitTable, widest: int) -> Arrivals:
    automata, unit = table.automata, owners(table.first_state)
    local = np.arange(len(unit)) - table.first_state[unit]
    silent = automata.columns[:, 0] == NON_EMITTING
    order = np.lexsort((silent & (local > 0), unit)).astype(np.int32)
    arcs, first_arc = members(offsets_of(np.bincount(automata.targets, minlength=len(unit))), order)
    arcs = np.argsort(automata.targets, kind="stable").astype(np.int32)[arcs]
    sources = local[automata.sources[arcs]] + widest * silent[automata.targets[arcs]]
    return Arrivals(
        local[order].astype(np.uint32),
        first_arc.astype(np.uint32),
        sources.astype(np.uint32),
        automata.weights[arcs],
    )


def _fans(table: UnitTable) -> Fans:
    lefts, units, rights, places = table.choice.shape
    rows, row_of = distinct_rows(table.choice.transpose(0, 1, 3, 2).reshape(-1, rights))
    ordered = np.sort(rows, axis=1)
    row, column = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
    automata = ordered[row, column]
    sets = np.vstack((np.ones(rights, bool), rows[row] == automata[:, None]))
    allows, followers = distinct_rows(sets)
    first = offsets_of(np.bincount(row))
    bounds = np.stack((first[row_of], first[row_of + 1]), axis=1).reshape(lefts, units, places, 2)
    bits = np.uint64(1) << np.arange(rights, dtype=np.uint64) % np.uint64(64)
    _, alike = distinct_rows(table.choice[:, PAUSE].reshape(lefts, -1))
    return Fans(
        bounds,
        ints(automata),
        followers[1:],
        allows,
        np.bitwise_or.reduce(allows * bits, axis=1),
        ints(np.argmax(alike[:, None] == alike, axis=1)),
    )
