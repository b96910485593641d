"""How many states each stream has in each unit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vymova.acoustic.streams import score
from vymova.arrays import Doubles, Ints, ints, owners
from vymova.automata.unit_table import PAUSE
from vymova.errors import VymovaError, suggest
from vymova.language.spelling import fold
from vymova.parallel import Executor
from vymova.training import schedule
from vymova.training.shards import Example, divide, expect, make_shard
from vymova.training.stream_setup import StreamSetup
from vymova.training.units import Acoustics, resized

_FACTORS = (1.0, 0.7, 0.5, 1.5)
_TRIAL_GAUSSIANS = 4
_FEWEST_DEV_FRAMES = 30


def shaped(
    setup: StreamSetup,
    names: Sequence[str],
    examples: Sequence[Example],
    dev: Sequence[Example],
    run: Executor,
) -> Acoustics:
    """The streams with the states that their plans ask for."""
    acoustics = setup.acoustics
    for index, (name, plan) in enumerate(setup.plans.items()):
        table = acoustics.units[index]
        sizes = ints(np.diff(table.first_state) - 2)
        if plan.states == "dev":
            sizes = (
                _best_on_dev(setup.acoustics, index, sizes, examples, dev, run) if dev else sizes
            )
        elif plan.states:
            sizes[1:] = plan.states
        for unit, size in plan.unit_states.items():
            sizes[table.choice[:, _number(unit, names, name)]] = size
        acoustics = resized(acoustics, index, sizes)
    return acoustics


def _number(unit: str, names: Sequence[str], stream: str) -> int:
    for spelling in (unit, fold(unit)):
        if spelling in names[1:]:
            return names.index(spelling)
    cause = f"training has no unit '{unit}'"
    raise VymovaError(f"the stream '{stream}'", cause, suggest(unit, names[1:]))


def _best_on_dev(
    start: Acoustics,
    index: int,
    sizes: Ints,
    examples: Sequence[Example],
    dev: Sequence[Example],
    run: Executor,
) -> Ints:
    """Each unit takes the size under which its dev frames are likeliest.

    The first stream goes along at its own size, to keep the units' boundaries in place.
    """
    pair = Acoustics(
        (start.streams[0], start.streams[index]), (start.units[0], start.units[index]), start.drift
    )
    options = [ints(np.maximum(np.round(sizes * factor), 1)) for factor in _FACTORS]
    fits = []
    for option in options:
        option[PAUSE] = sizes[PAUSE]
        most = [1, _TRIAL_GAUSSIANS]
        (trainer,) = schedule.fit_streams(resized(pair, 1, option), examples, most, True, run)
        fits.append(_fit_by_unit(trainer.acoustics, dev))
    return ints(np.choose(np.argmax(fits, axis=0), options))


def _fit_by_unit(acoustics: Acoustics, dev: Sequence[Example]) -> Doubles:
    """The mean log density of the second stream's frames in each automaton."""
    (first, stream), table = acoustics.streams, acoustics.units[1]
    totals, counts = np.zeros((2, table.width))
    for part in divide(dev):
        shard = make_shard(part, acoustics.product)
        frames, columns, shares = expect(shard, acoustics).occupancy
        columns = columns - len(first.mixtures)
        own = (columns >= 0) & ~np.isnan(shard.values[frames, stream.dimensions[0]])
        densities = score([replace(stream, weight=1.0)], shard.values)[frames[own], columns[own]]
        totals += np.bincount(columns[own], shares[own] * densities, table.width)
        counts += np.bincount(columns[own], shares[own], table.width)
    columns = table.automata.columns[:, 0]
    total, count = (
        np.bincount(owners(table.first_state), each[columns] * (columns >= 0))
        for each in (totals, counts)
    )
    return np.where(count >= _FEWEST_DEV_FRAMES, total / np.maximum(count, 1), -np.inf)
