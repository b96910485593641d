"""What the beam search walks. Its three parts are joined only during the search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Doubles, members, offsets_of, owners
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.unit_table import UnitTable
from vymova.language.word_automaton import WordAutomaton
from vymova.search.lexicon_tree import LexiconTree


class Arrivals(NamedTuple):
    """The units' arcs by their targets. States count from their unit's first one."""

    states: Array
    """Each unit's states in the order of their update: the entry, the emitting ones, the rest."""
    first_arc: Array
    """Offsets of the arcs into each of `states`."""
    sources: Array
    """An arc that takes no frame has the widest unit's size added: it reads the new score."""
    weights: Doubles


class Graph(NamedTuple):
    words: WordAutomaton
    tree: LexiconTree
    units: UnitTable
    arrivals: Arrivals


def join(words: WordAutomaton, tree: LexiconTree, units: UnitTable) -> Graph:
    automata, unit = units.automata, owners(units.first_state)
    local = np.arange(len(unit)) - units.first_state[unit]
    silent = automata.columns[:, 0] == NON_EMITTING
    order = np.lexsort((silent & (local > 0), unit)).astype(np.int32)
    arcs, first_arc = members(offsets_of(np.bincount(automata.targets, minlength=len(unit))), order)
    arcs = np.argsort(automata.targets, kind="stable").astype(np.int32)[arcs]
    widest = np.diff(units.first_state).max()
    sources = local[automata.sources[arcs]] + widest * silent[automata.targets[arcs]]
    arrivals = Arrivals(
        local[order].astype(np.uint32),
        first_arc.astype(np.uint32),
        sources.astype(np.uint32),
        automata.weights[arcs],
    )
    return Graph(words, tree, units, arrivals)
