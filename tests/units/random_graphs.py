"""Seeded small machines and units for `every_path`, and their forms as vymova's arrays."""

import itertools
import math

import numpy as np
from every_path import Machine, Units

from vymova.arrays import ints
from vymova.automata.automaton import NON_EMITTING, from_arcs
from vymova.automata.unit_table import unit_table

COLUMNS = 6
"""For each stream."""
UNITS = 4


def random_scores(rng, frames, streams=1):
    return rng.normal(-3, 2, (frames, streams * COLUMNS)).astype(np.float32)


def random_machine(rng, streams=1):
    """Any arcs that an automaton may have: loops, skips, backward, twin and forbidden ones."""
    inner = [
        _columns(rng, streams) if rng.random() < 0.7 else () for _ in range(rng.integers(1, 6))
    ]
    columns = ((), *inner, ())
    arcs = []
    for source in range(len(columns) - 1):
        for target in range(1, len(columns)):
            if not (columns[source] or columns[target] or target > source):
                continue
            for chance in (0.85 if target == source + 1 else 0.35, 0.04):
                if rng.random() < chance:
                    arcs.append((source, target, -math.inf if rng.random() < 0.1 else _weight(rng)))
    return Machine(columns, tuple(arcs or [(0, 1, 0.0)]))


def random_unit(rng, streams=1, *, rigid=False, silent_at=None):
    """A `rigid` unit has one path. `silent_at` is the place of a non-emitting state in it."""
    inner = [_columns(rng, streams) for _ in range(rng.integers(1, 3 if rigid else 4))]
    if silent_at is not None:
        inner = (inner * 2)[:2]
        inner.insert(silent_at, ())
    columns = ((), *inner, ())
    last = len(columns) - 1
    pairs = {(state, state + 1) for state in range(last)}
    if not rigid:
        emitting = [state for state in range(last) if columns[state]]
        pairs |= {(state, state) for state in emitting}
        pairs |= {(0, state) for state in emitting if rng.random() < 0.5}
        pairs |= {(a, b) for a in emitting for b in range(1, last + 1) if rng.random() < 0.4}
    return Machine(columns, tuple((*pair, _weight(rng)) for pair in sorted(pairs)))


def random_units(rng, streams=1, *, context=False, **shape):
    """With `context`, each unit's machine depends on both neighbours and its place in the word."""
    count = 12 if context else UNITS
    machines = [random_unit(rng, streams, **shape) for _ in range(count)]
    if not context:
        choice = np.broadcast_to(np.arange(UNITS)[:, None, None], (1, UNITS, 1, 4))
        return Units(machines, choice, [0] * UNITS, [0] * UNITS)
    left, right = rng.permutation([0, 1, 2, 1]).tolist(), rng.permutation([0, 1, 0, 1]).tolist()
    return Units(machines, rng.integers(count, size=(3, UNITS, 2, 4)), left, right)


def random_pronunciations(rng):
    """One word's: one or two, of one to three units."""
    said = {
        tuple(rng.integers(1, UNITS, rng.choice([1, 2, 2, 3])).tolist())
        for _ in range(rng.integers(1, 3))
    }
    return [(sounds, _weight(rng)) for sounds in sorted(said)]


def as_automaton(machine, streams=1):
    """The arcs keep their numbers, since machines list them by source."""
    columns = [each or (NON_EMITTING,) * streams for each in machine.columns]
    return from_arcs(columns, *zip(*machine.arcs, strict=True))


def as_table(units, streams=1):
    return unit_table(
        [as_automaton(each, streams) for each in units.machines],
        ints(units.choice),
        left_class=ints(units.left_class),
        right_class=ints(units.right_class),
    )


def _columns(rng, streams):
    return tuple(int(stream * COLUMNS + rng.integers(COLUMNS)) for stream in range(streams))


def _weight(rng):
    return math.log(rng.uniform(0.05, 1))


def random_streams(rng, count, *, context=False):
    """Each stream's `Units`. They differ in size and arcs, and every state has its own column."""
    first = random_units(rng, context=context)
    streams = []
    for _ in range(count):
        machines, free = [], itertools.count()
        for _ in first.machines:
            inner, arcs = (unit := random_unit(rng)).columns[1:-1], unit.arcs
            machines.append(Machine(((), *((next(free),) for _ in inner), ()), arcs))
        streams.append(first._replace(machines=machines))
    return streams


def by_number(weights):
    """The weights of the words from 1 on, as word loops take them."""
    return np.array([-np.inf, *weights], np.float32)
