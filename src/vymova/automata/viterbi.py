"""The best path through an automaton, written to be read. The beam search is held to it."""

from __future__ import annotations

import numpy as np

from vymova.arrays import Floats
from vymova.automata.automaton import NON_EMITTING, Automaton


def viterbi(automaton: Automaton, scores: Floats) -> tuple[float, list[int]]:
    """The best path's log value and its emitting states, one for each row of `scores`.

    `scores` is frames × columns of log scores. With no path, the value is minus infinity.
    """
    emits = automaton.columns[:, 0] != NON_EMITTING
    arcs = list(zip(automaton.sources, automaton.targets, automaton.weights, strict=True))
    emitting = [arc for arc in arcs if emits[arc[1]]]
    # A non-emitting state must have heard from all its sources before it passes a path on.
    silent = sorted((arc for arc in arcs if not emits[arc[1]]), key=lambda arc: arc[1])

    dead: tuple[float, list[int]] = (-np.inf, [])
    best = [(0.0, dead[1])] + [dead] * (len(emits) - 1)
    for frame in range(len(scores) + 1):
        if frame:
            before, best = best, [dead] * len(emits)
            for source, target, weight in emitting:
                heard = float(scores[frame - 1, automaton.columns[target]].sum(dtype=float))
                if (value := before[source][0] + weight + heard) > best[target][0]:
                    best[target] = value, [*before[source][1], int(target)]
        for source, target, weight in silent:
            if (value := best[source][0] + weight) > best[target][0]:
                best[target] = value, best[source][1]
    return best[-1]
