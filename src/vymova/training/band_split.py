"""Ways to split the sound into streams."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from vymova.arrays import Ints, count_within
from vymova.features.discriminants import Scatter
from vymova.features.spectrum import BANDS, Spectrum, band_centres
from vymova.training.recipe import Recipe, StreamPlan
from vymova.training.stream_plans import SOUND

FEWEST_BANDS = 3
_LOW_CEPSTRA = 1, 2, 3, 4, 5, 6
_OTHER_CEPSTRA = 0, 7, 8, 9, 10, 11, 12
_MOST_FRAMES = 100_000


def split_plans(
    recipe: Recipe, rate: int, aligned: Sequence[tuple[Spectrum, Ints]]
) -> dict[str, StreamPlan]:
    """`aligned` has recordings with the state of each frame, or -1 for a frame to leave out."""
    if recipe.split == "none":
        return {}
    if recipe.split == "cepstra":
        return {
            "low": StreamPlan(SOUND, features=_LOW_CEPSTRA, deltas=1),
            "high": StreamPlan(SOUND, features=_OTHER_CEPSTRA, deltas=1),
        }
    edges = np.linspace(0, BANDS, recipe.bands + 1).round().astype(int).tolist()
    if recipe.split == "learned":
        count = count_within([len(each) for _, each in aligned], _MOST_FRAMES)
        states = np.concatenate([each for _, each in aligned[:count]])
        frames = np.concatenate(
            [e.values - e.values[e.speech].mean(axis=0) for e, _ in aligned[:count]]
        )
        edges = best_edges(Scatter.of(frames[states >= 0], states[states >= 0]), recipe.bands)
    centres = band_centres(rate).tolist()
    plans = {SOUND: StreamPlan(SOUND)} if recipe.full_band else {}
    for number, (first, stop) in enumerate(itertools.pairwise(edges), 1):
        plans[f"band{number}"] = StreamPlan(SOUND, hertz=(centres[first], centres[stop - 1]))
    return plans


def best_edges(scatter: Scatter, count: int) -> list[int]:
    """The cuts that leave the most to go on when the worst band to lose is lost to noise."""
    size = len(scatter.total)
    worth = {
        (first, stop): scatter.part(slice(first, stop)).information
        for first in range(size)
        for stop in range(first + FEWEST_BANDS, size + 1)
    }

    def left(edges: tuple[int, ...]) -> float:
        each = [worth.get(band, -np.inf) for band in itertools.pairwise(edges)]
        return sum(each) - max(max(each), 0.0)

    cuts = itertools.combinations(range(FEWEST_BANDS, size - FEWEST_BANDS + 1), count - 1)
    return list(max(((0, *each, size) for each in cuts), key=left))
