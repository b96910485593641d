"""The shapes of units' automata, and the update of their transitions."""

from __future__ import annotations

import numpy as np

from vymova.arrays import Doubles, Ints
from vymova.automata.automaton import NON_EMITTING, Automaton, from_arcs

_PRIOR_COUNT = 0.5  # keeps every arc of a topology possible


def left_to_right(columns: Ints, *, skips: bool = False) -> Automaton:
    """A chain of looping states, one for each row of `columns` (states × streams)."""
    states = len(columns)
    steps = {0: 0.7, 1: 0.3, 2: 0.02} if skips else {0: 0.7, 1: 0.3}
    arcs = [(0, 1, 1.0)] + ([(0, 2, 0.05)] if skips and states > 1 else [])
    arcs += [
        (state, state + step, chance)
        for state in range(1, states + 1)
        for step, chance in steps.items()
        if state + step <= states + 1
    ]
    return _with_ends(columns, arcs)


def pause(columns: Ints) -> Automaton:
    """A chain that can also go back, since noises in a pause come in any order."""
    last = len(columns)
    arcs = [(0, 1, 1.0)]
    for state in range(1, last + 1):
        arcs += [(state, state, 0.85), (state, state + 1, 0.15)]
        arcs += [(state, earlier, 0.02) for earlier in range(1, state)]
    return _with_ends(columns, arcs)


def reestimate_transitions(automata: Automaton, counts: Doubles) -> Automaton:
    """Weights from the arcs' `counts`. A state that was never left keeps its weights."""
    sources = automata.sources
    visited = np.bincount(sources, counts)[sources] > 0
    smoothed = _log_shares(sources, counts + _PRIOR_COUNT)
    return automata._replace(weights=np.where(visited, smoothed, automata.weights))


def _with_ends(columns: Ints, arcs: list[tuple[int, int, float]]) -> Automaton:
    sources, targets, chances = (np.array(each) for each in zip(*arcs, strict=True))
    padded = np.pad(columns, ((1, 1), (0, 0)), constant_values=NON_EMITTING)
    return from_arcs(padded, sources, targets, _log_shares(sources, chances))


def _log_shares(sources: Ints, amounts: Doubles) -> Doubles:
    shares: Doubles = np.log(amounts / np.bincount(sources, amounts)[sources])
    return shares
