"""The sum over all paths, and each column's and arc's share of it.

The forward pass keeps scaled probabilities for a band of states. The backward pass hands each
state's posterior to its predecessors in proportion to what they gave it, so nothing overflows.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from vymova.arrays import Array, Doubles, Floats, Ints, ints
from vymova.automata.automaton import Automaton, emission, emits
from vymova.jit import helper, kernel, unsigned

_UNREACHABLE = 2**30
WIDEST_BEAM = 600.0  # float64 ends near exp(-745)
_NEGLIGIBLE = 1e-12
_ONE: Any = np.uint64(1)  # adding a plain 1 would make an unsigned index signed


class Posteriors(NamedTuple):
    log_values: Doubles
    """The log sum over paths for each recording; minus infinity where no path fits."""
    occupancy: Floats
    """Frames × columns: the probability that the frame was scored by the column."""
    arc_counts: Doubles
    """How often each arc is expected to be taken, over all the recordings."""


class _Trellis(NamedTuple):
    """Row `t` holds the states `low[t]` up to `stop[t]` after `t` frames, at `base[t] + state`."""

    low: Array
    stop: Array
    base: Array
    arriving: Doubles
    """What reached the state, before its emission."""
    leaving: Doubles


def forward_backward(
    automaton: Automaton, scores: Floats, *, cuts: Ints | None = None, beam: float = WIDEST_BEAM
) -> Posteriors:
    """Posteriors for `scores`, frames × columns of log scores.

    `cuts` are the frame offsets of several recordings that share the automaton. States more than
    `beam` (a natural logarithm) behind the best one are dropped, as are those too far from the
    end to reach it, so a path survives whenever the states have self-loops and any path fits.
    """
    cuts = ints([0, len(scores)]) if cuts is None else cuts
    states = len(automaton.columns)
    rows = max(stop - start for start, stop in itertools.pairwise(cuts.tolist())) + 1
    trellis = _Trellis(
        np.empty(rows, np.uint64),
        np.empty(rows, np.uint64),
        np.empty(rows, np.uint64),
        np.empty(rows * states),  # rows are packed, so only the band's share is ever touched
        np.empty(rows * states),
    )
    result = Posteriors(
        np.empty(len(cuts) - 1),
        np.zeros(scores.shape, np.float32),
        np.zeros(len(automaton.targets)),
    )
    _forward_backward(
        automaton._replace(weights=np.exp(automaton.weights)),
        np.empty(states, np.int32),
        scores,
        cuts,
        min(beam, WIDEST_BEAM),
        trellis,
        np.zeros((2, states)),
        result,
    )
    return result


@helper
def _frames_to_end(automaton: Automaton, distances: Ints) -> None:
    """The fewest further frames that take each state to the end."""
    for state in range(len(distances)):
        distances[state] = _UNREACHABLE if state < len(distances) - 1 else 0
    changed = True
    while changed:
        changed = False
        for state in range(len(distances) - 1, -1, -1):
            for arc in range(automaton.first_arc[state], automaton.first_arc[state + 1]):
                target = automaton.targets[arc]
                distance = distances[target] + emits(automaton, target)
                if distance < distances[state] and automaton.weights[arc] > -np.inf:
                    distances[state] = distance
                    changed = True


@kernel
def _forward_backward(
    automaton: Automaton,
    distances: Ints,
    scores: Floats,
    cuts: Ints,
    beam: float,
    trellis: _Trellis,
    rows: Doubles,
    result: Posteriors,
) -> None:
    """Here the automaton's weights are probabilities. `rows` is all zeros before and after."""
    _frames_to_end(automaton, distances)
    for index in range(len(cuts) - 1):
        start, stop = cuts[index], cuts[index + 1]
        value = _forward(automaton, distances, scores[start:stop], beam, trellis, rows)
        result.log_values[index] = value
        if value > -np.inf:
            _backward(automaton, trellis, rows, result.occupancy[start:stop], result.arc_counts)


@helper
def _forward(
    automaton: Automaton,
    distances: Ints,
    scores: Floats,
    beam: float,
    trellis: _Trellis,
    rows: Doubles,
) -> float:
    first_arc, targets, chances = automaton.first_arc, automaton.targets, automaton.weights
    arriving, leaving = rows[0], rows[1]
    frames, states, floor = len(scores), unsigned(len(distances)), math.exp(-beam)
    arriving[0], leaving[0], low, stop = 1.0, 1.0, unsigned(0), _ONE
    log_scale, used = 0.0, unsigned(0)
    for row in range(frames + 1):
        if row > 0:
            # Scale by the best emission first, so that its state cannot underflow.
            best, heard = -np.inf, scores[row - 1]
            for state in range(low, stop):
                if arriving[state] > 0.0 and distances[state] <= frames - row:
                    leaving[state] = emission(automaton, state, heard)
                    best = max(best, leaving[state])
                else:
                    arriving[state] = 0.0
            peak = 0.0
            for state in range(low, stop):
                if arriving[state] > 0.0:
                    leaving[state] = arriving[state] * math.exp(leaving[state] - best)
                    peak = max(peak, leaving[state])
            log_scale += best + math.log(peak)
            band, low, stop = range(low, stop), states, unsigned(0)
            for state in band:
                if not emits(automaton, state):
                    continue
                if leaving[state] > peak * floor:
                    leaving[state] /= peak
                    low, stop = min(low, state), max(stop, state + _ONE)
                    for arc in range(unsigned(first_arc[state]), unsigned(first_arc[state + _ONE])):
                        target = unsigned(targets[arc])
                        if not emits(automaton, target):
                            leaving[target] += leaving[state] * chances[arc]
                            low, stop = min(low, target), max(stop, target + _ONE)
                else:
                    leaving[state] = arriving[state] = 0.0
            if stop == 0:
                return -np.inf

        base = used - low  # may wrap around, and wraps back when a state is added
        trellis.low[row], trellis.base[row] = low, base
        for state in range(low, stop):
            trellis.arriving[base + state], arriving[state] = arriving[state], 0.0
        state, next_low, next_stop = low, states, unsigned(0)
        while state < stop:
            mass = trellis.leaving[base + state] = leaving[state]
            leaving[state] = 0.0
            if mass > 0.0:
                for arc in range(unsigned(first_arc[state]), unsigned(first_arc[state + _ONE])):
                    target = unsigned(targets[arc])
                    if not emits(automaton, target):
                        if not emits(automaton, state):
                            leaving[target] += mass * chances[arc]
                            stop = max(stop, target + _ONE)
                    elif row < frames:
                        arriving[target] += mass * chances[arc]
                        next_low, next_stop = min(next_low, target), max(next_stop, target + _ONE)
            state += _ONE
        trellis.stop[row], used = stop, base + stop
        low, stop = next_low, next_stop
    if trellis.stop[frames] < states:
        return -np.inf
    return log_scale + math.log(trellis.leaving[used - _ONE])


@helper
def _backward(
    automaton: Automaton, trellis: _Trellis, rows: Doubles, occupancy: Floats, counts: Doubles
) -> None:
    """A state's `share` is its posterior over what reached it. Emitting ones are a row ahead."""
    first_arc, targets, chances = automaton.first_arc, automaton.targets, automaton.weights
    share, posteriors = rows[0], rows[1]
    frames, end = len(occupancy), unsigned(len(share) - 1)
    for row in range(frames, -1, -1):
        low, stop, base = trellis.low[row], trellis.stop[row], trellis.base[row]
        for emitting in range(2):
            for step in range(stop - low):
                state = stop - _ONE - step
                if emits(automaton, state) != emitting:
                    continue
                onward = 0.0
                arcs = range(unsigned(first_arc[state]), unsigned(first_arc[state + _ONE]))
                for arc in arcs:
                    onward += chances[arc] * share[unsigned(targets[arc])]
                mass = trellis.leaving[base + state]
                posterior = 1.0 if state == end and row == frames else mass * onward
                if posterior > _NEGLIGIBLE:
                    for arc in arcs:
                        counts[arc] += mass * chances[arc] * share[unsigned(targets[arc])]
                    if emitting:
                        posteriors[state] = posterior
                    else:
                        share[state] = posterior / mass
        if row < frames:
            for state in range(trellis.low[row + 1], trellis.stop[row + 1]):
                share[state] = 0.0
        for state in range(low, stop):
            share[state] = 0.0
            if posteriors[state] > 0.0:
                share[state] = posteriors[state] / trellis.arriving[base + state]
                for stream in range(automaton.columns.shape[1]):
                    occupancy[row - 1, automaton.columns[state, stream]] += posteriors[state]
                posteriors[state] = 0.0
