"""Streams of features to one frames × columns table of scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vymova.acoustic.mixtures import Mixtures, score_mixtures
from vymova.acoustic.network import Network
from vymova.arrays import Floats, Ints


@dataclass(frozen=True)
class Stream:
    """Some of a frame's features, and the mixtures that score them.

    Streams take up the columns of a score table one after another.
    """

    name: str
    dimensions: Ints
    mixtures: Mixtures
    weight: float = 1.0
    """The exponent on this stream's densities."""
    network: Network | None = None
    """A second opinion, for recognition. Baum-Welch goes by the mixtures alone."""

    def refine(self, scores: Floats, values: Floats, frames: slice = slice(None)) -> None:
        """Blend the network into the mixtures' unweighted `scores` for `frames`, in place."""
        if self.network:
            start, stop, _ = frames.indices(len(values))
            reach = int(abs(self.network.context).max())
            first = max(start - reach, 0)
            near = np.nan_to_num(values[first : stop + reach, self.dimensions])
            own, its = self.network.blend
            scores *= own
            scores += its * self.network.scores(near, slice(start - first, stop - first))


def score(streams: Sequence[Stream], values: Floats, columns: Ints | None = None) -> Floats:
    """Weighted log densities of `values`, for all columns or for the ascending `columns`."""
    width = sum(len(each.mixtures) for each in streams) if columns is None else len(columns)
    scores = np.empty((len(values), width), np.float32)
    first = filled = 0
    for stream in streams:
        mixtures = stream.mixtures
        coefficients, offsets = mixtures.coefficients, mixtures.first_gaussian
        if columns is not None:
            coefficients, offsets = mixtures.chosen(columns[filled:], first)
        score_mixtures(
            coefficients, offsets, values, stream.dimensions, stream.weight, scores, filled
        )
        first, filled = first + len(mixtures), filled + len(offsets) - 1
    return scores
