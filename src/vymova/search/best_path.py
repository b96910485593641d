"""The best path, state by state, through a graph that was built in full."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Floats, Ints
from vymova.automata.automaton import Automaton, emission
from vymova.jit import kernel, unsigned
from vymova.search.trace import FRAME, PREVIOUS, UNIT, Trace, add_record, empty_trace, with_room

_ARC = UNIT


class Path(NamedTuple):
    score: float
    arcs: Ints
    """For each frame, the arc that led to its state."""


class _Front(NamedTuple):
    """The live states. A record of the trace marks where a path took another arc."""

    counts: Ints
    """How many states are live, and how many frames have been heard."""
    states: Ints
    scores: Doubles
    backs: Ints
    reached: Ints
    arriving: Doubles
    """By state, and minus infinity between frames."""
    arriving_arcs: Ints
    arriving_backs: Ints


def best_path(automaton: Automaton, blocks: Iterable[Floats], beam: float) -> Path | None:
    """`None` if no path ends within `beam` of the best. Only the two ends may not emit."""
    size = len(automaton.columns)
    states, backs, reached, *ways = np.zeros((5, size), np.int32)
    counts, scores = np.array([1, 0], np.int32), np.zeros(size)
    front = _Front(counts, states, scores, backs, reached, np.full(size, -np.inf), *ways)
    trace = empty_trace(max(4 * size, 1 << 15))
    for block in blocks:
        while (heard := _advance(automaton, block, beam, front, trace)) < len(block):
            block = block[heard:]
            trace, numbers = with_room(trace, backs[: counts[0]])
            backs[: counts[0]] = numbers[backs[: counts[0]]]

    closing = np.full(size, -np.inf)
    ends = automaton.targets == size - 1
    np.maximum.at(closing, automaton.sources[ends], automaton.weights[ends])
    totals = scores[: counts[0]] + closing[states[: counts[0]]]
    if totals.max(initial=-np.inf) == -np.inf:
        return None
    path = np.empty(counts[1], np.int32)
    _read_back(trace, backs[np.argmax(totals)], path)
    return Path(float(totals.max()), path)


@kernel
def _advance(automaton: Automaton, scores: Floats, beam: float, front: _Front, trace: Trace) -> int:
    """Gives the number of rows heard, which is short if the trace may run out of room."""
    arriving, end = front.arriving, len(front.arriving) - 1
    for row in range(len(scores)):
        if trace.size[0] + end > len(trace.scores):
            return row
        count = 0
        for live in range(front.counts[0]):
            state, before = unsigned(front.states[live]), front.scores[live]
            stop = automaton.first_arc[state + unsigned(1)]
            for arc in range(unsigned(automaton.first_arc[state]), unsigned(stop)):
                target, value = unsigned(automaton.targets[arc]), before + automaton.weights[arc]
                if value > arriving[target] and target != end:
                    if arriving[target] == -np.inf:
                        front.reached[count], count = target, count + 1
                    arriving[target], front.arriving_arcs[target] = value, arc
                    front.arriving_backs[target] = front.backs[live]
        best = -np.inf
        for index in range(count):
            state = unsigned(front.reached[index])
            arriving[state] += emission(automaton, state, scores[row])
            best = max(best, arriving[state])
        kept = 0
        for index in range(count):
            state = unsigned(front.reached[index])
            if arriving[state] > best - beam:
                back, taken = front.arriving_backs[state], front.arriving_arcs[state]
                if trace.links[back, _ARC] != taken:
                    back = add_record(trace, back, front.counts[1], taken, NONE, 0.0)
                front.states[kept], front.backs[kept] = state, back
                front.scores[kept], kept = arriving[state], kept + 1
            arriving[state] = -np.inf
        front.counts[0] = kept
        front.counts[1] += 1
    return len(scores)


@kernel
def _read_back(trace: Trace, record: int, path: Ints) -> None:
    for frame in range(len(path) - 1, -1, -1):
        if trace.links[record, FRAME] > frame:
            record = trace.links[record, PREVIOUS]
        path[frame] = trace.links[record, _ARC]
