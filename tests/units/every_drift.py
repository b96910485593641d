"""Several streams by brute force: each one's paths are listed, then every combination is judged.

Nothing here imports vymova.
"""

import functools
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from every_path import PAUSE, machines_in_context, paths, sentences

_TIE = 1e-9
_TICKS = 12  # to a state of the finest stream, so that every size up to 4 divides evenly


class Walks(NamedTuple):
    """All of one stream's paths through some units. Each field has a row for each path."""

    values: np.ndarray
    bounds: np.ndarray
    """The frames at which it enters each unit, then the end."""
    low: np.ndarray
    high: np.ndarray
    """The stretch of the sentence that each frame's state stands for, in ticks."""
    columns: np.ndarray
    arcs: np.ndarray
    """How often it takes each arc of all its stream's units."""


class Answer(NamedTuple):
    total: float
    occupancy: np.ndarray
    counts: np.ndarray
    best: dict[tuple[int, ...], float]
    """By sentence."""
    bounds: list[list[list[int]]]
    """Each stream's, on each best path. A unit that follows itself makes ties."""


def widths(streams):
    return [sum(len(each.columns) - 2 for each in units.machines) for units in streams]


def answer(language, streams, scores, lag, across):
    """`streams` has each one's `Units`, whose columns count from 0 in its part of `scores`."""
    parts = np.split(scores, np.cumsum(widths(streams))[:-1], axis=1)

    @functools.cache
    def ways(stream, machine, start, stop):
        return paths(streams[stream].machines[machine], parts[stream][start:stop])

    mass, best, tops = 0.0, defaultdict(lambda: -math.inf), []
    occupancy = [np.zeros(each.shape) for each in parts]
    counts = [np.zeros(sum(len(each.arcs) for each in units.machines)) for units in streams]
    for weight, said in sentences(language, 0, len(scores)):
        machines = machines_in_context(streams[0], [sounds for _, sounds in said])
        spans = [max(len(each.machines[at].columns) - 2 for each in streams) for at in machines]
        walks = [
            _walks(units, machines, spans, len(scores), functools.partial(ways, stream))
            for stream, units in enumerate(streams)
        ]
        if not all(walks):
            continue
        values = weight + sum(np.ix_(*(each.values for each in walks)))
        for pair in itertools.combinations(range(len(walks)), 2):
            shape = [size if at in pair else 1 for at, size in enumerate(values.shape)]
            allowed = _may_go_together(*(walks[at] for at in pair), lag, across)
            values = np.where(allowed.reshape(shape), values, -math.inf)
        if values.max() == -math.inf:
            continue
        sentence = tuple(word for word, _ in said if word != PAUSE)
        best[sentence] = max(best[sentence], values.max())
        for chosen in np.argwhere(values > values.max() - _TIE):
            bounds = [each.bounds[at].tolist() for each, at in zip(walks, chosen, strict=True)]
            tops.append((values.max(), bounds))
        chances = np.exp(values)
        mass += chances.sum()
        for stream, each in enumerate(walks):
            own = np.moveaxis(chances, stream, 0).reshape(len(each.values), -1).sum(axis=1)
            np.add.at(occupancy[stream], (np.arange(len(scores)), each.columns), own[:, None])
            counts[stream] += own @ each.arcs
    shares = (np.hstack(each) / (mass or 1) for each in (occupancy, counts))
    bounds = [each for value, each in tops if value > max(best.values()) - _TIE]
    return Answer(math.log(mass) if mass else -math.inf, *shares, dict(best), bounds)


def _walks(units, machines, spans, frames, ways):
    first_arc = np.cumsum([0, *(len(each.arcs) for each in units.machines)])
    rows = []
    for cuts in itertools.combinations(range(1, frames), len(machines) - 1) if machines else ():
        bounds = 0, *cuts, frames
        options = [ways(each, *bounds[at : at + 2]) for at, each in enumerate(machines)]
        for chosen in itertools.product(*options):
            low, high, columns, arcs = [], [], [], np.zeros(first_arc[-1])
            for at, way in enumerate(chosen):
                machine = units.machines[machines[at]]
                before, step = _TICKS * sum(spans[:at]), _TICKS * spans[at]
                step //= len(machine.columns) - 2
                low += [before + step * (state - 1) for state in way.states]
                high += [before + step * state for state in way.states]
                columns += [machine.columns[state][0] for state in way.states]
                for arc in way.arcs:
                    arcs[first_arc[machines[at]] + arc] += 1
            rows.append((sum(way.value for way in chosen), bounds, low, high, columns, arcs))
    return Walks(*map(np.array, zip(*rows, strict=True))) if rows else None


def _may_go_together(one, other, lag, across):
    """Paths of `one` × paths of `other`."""
    ours, theirs = one.bounds[:, None], other.bounds[None]
    if across:
        last_in, first_out = np.maximum(ours, theirs)[..., :-1], np.minimum(ours, theirs)[..., 1:]
        allowed = (last_in < first_out).all(axis=2)
    else:
        allowed = (ours == theirs).all(axis=2)
    if lag is None:
        return allowed
    between = np.maximum(one.low[:, None] - other.high, other.low - one.high[:, None])
    return allowed & (between < _TICKS * lag).all(axis=2)
