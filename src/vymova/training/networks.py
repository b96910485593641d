"""Networks for the streams that ask for one, from the states that Baum-Welch gave their frames."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from vymova.acoustic.network import Network, train_network
from vymova.arrays import Floats, Ints
from vymova.automata.unit_table import PAUSE
from vymova.parallel import Executor
from vymova.training.baum_welch import BaumWelch

_FEWEST_FRAMES = 2000
_MOST_FRAMES = 1_000_000
_PAUSE_STRIDE = 5


def fit_networks(
    trainers: Sequence[BaumWelch], names: Collection[str], run: Executor
) -> dict[str, Network]:
    def fit(place: tuple[BaumWelch, int]) -> Network | None:
        values, states = _labelled(*place)
        count = place[0].acoustics.units[place[1]].width
        return train_network(values, states, count) if len(states) >= _FEWEST_FRAMES else None

    places = {
        stream.name: (trainer, index)
        for trainer in trainers
        for index, stream in enumerate(trainer.acoustics.streams)
        if stream.name in names
    }
    fitted = zip(places, run(fit, places.values()), strict=True)
    return {name: each for name, each in fitted if each}


def _labelled(trainer: BaumWelch, index: int) -> tuple[Floats, Ints]:
    """The frames, noisy copies too, that one state mostly holds; and those states."""
    units, dimensions = trainer.acoustics.units, trainer.acoustics.streams[index].dimensions
    first, pause = sum(each.width for each in units[:index]), units[index].columns_of(PAUSE)
    stride = 1 + sum(len(each.values) for each, _ in trainer.aligned()) // _MOST_FRAMES
    values, states = [], []
    for shard, (frames, columns, shares) in trainer.aligned():
        own = columns - first
        kept = (own >= 0) & (own < units[index].width) & (shares > 0.5)
        kept &= frames % np.where(np.isin(own, pause), stride * _PAUSE_STRIDE, stride) == 0
        for copy in (shard.values, *shard.noisy):
            if dimensions.max() < copy.shape[1]:
                rows = copy[frames[kept]][:, dimensions]
                present = ~np.isnan(rows[:, 0])
                values.append(rows[present])
                states.append(own[kept][present])
    return np.concatenate(values), np.concatenate(states)
