"""The shapes of units' automata, and the update of their transitions."""

from __future__ import annotations

import numpy as np

from vymova.arrays import Doubles, Ints, members, offsets_of, owners
from vymova.automata.automaton import NON_EMITTING, Automaton, from_arcs
from vymova.automata.unit_table import PAUSE, UnitTable

_PRIOR_COUNT = 0.5  # keeps every arc of a topology possible
_POOLED_COUNT = 100.0
_FRAMES_PER_COPY = 2.5
_MOST_COPIES = 3
_EARLY_EXIT = 0.01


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


def pooled_counts(automata: Automaton, counts: Doubles) -> Doubles:
    """Each arc's count, and some more as the same step from all the states of its column has.

    Units in context are too many for each to learn its durations alone.
    """
    sources = automata.sources
    column, step = automata.columns[sources, 0] + 1, automata.targets - sources
    kind = column * (np.ptp(step) + 1) + step - step.min()
    alike, leaving = np.bincount(kind, counts)[kind], np.bincount(column, counts)[column]
    pooled: Doubles = counts + alike * _POOLED_COUNT / np.maximum(leaving, _POOLED_COUNT)
    return pooled


def stretched(units: UnitTable) -> UnitTable:
    """Each lasting state as a row of copies, so that its likeliest duration is not one frame.

    Any copy may still leave, at a cost, so no unit needs more frames than before.
    """
    old, states = units.automata, np.arange(len(units.automata.columns))
    sources, loops = old.sources, old.sources == old.targets
    leave = 1 - np.bincount(sources, np.exp(old.weights) * loops, len(states))
    copies = np.clip(np.round(1 / leave / _FRAMES_PER_COPY), 1, _MOST_COPIES).astype(int)
    copies[: units.first_state[PAUSE + 1]] = 1
    first, onward = offsets_of(copies), copies * leave
    state = owners(first)
    arcs, bounds = members(old.first_arc, state)
    tails = owners(bounds)
    own, is_loop, is_last = state[tails], loops[arcs], tails == first[state[tails] + 1] - 1
    chances = np.exp(old.weights[arcs]) * copies[own] * np.where(is_last, 1, _EARLY_EXIT)
    inner = np.flatnonzero(state[:-1] == state[1:])
    joined = from_arcs(
        old.columns[state],
        np.r_[tails, inner],
        np.r_[np.where(is_loop, tails, first[old.targets[arcs]]), inner + 1],
        np.log(
            np.r_[
                np.where(is_loop, 1 - onward[own], chances),
                onward[state[inner]] * (1 - _EARLY_EXIT),
            ]
        ),
    )
    return units._replace(automata=joined, first_state=first[units.first_state])


def _with_ends(columns: Ints, arcs: list[tuple[int, int, float]]) -> Automaton:
    sources, targets, chances = (np.array(each) for each in zip(*arcs, strict=True))
    padded = np.pad(columns, ((1, 1), (0, 0)), constant_values=NON_EMITTING)
    return from_arcs(padded, sources, targets, _log_shares(sources, chances))


def _log_shares(sources: Ints, amounts: Doubles) -> Doubles:
    shares: Doubles = np.log(amounts / np.bincount(sources, amounts)[sources])
    return shares
