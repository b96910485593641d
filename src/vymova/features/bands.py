"""Features from one band of frequencies, which noise in the other bands does not touch."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vymova.arrays import Doubles, Floats
from vymova.features.front_end import FrontEnd
from vymova.features.spectrum import Spectrum, band_of, true_power
from vymova.features.tracks import running_mean

_SMOOTHING_REACH = 5
_SHORTEST_NOISE = 151  # frames; speech itself seldom stays loud for longer
_CLICK_FRAMES = 6


@dataclass(frozen=True)
class BandFrontEnd:
    first: int
    stop: int
    """Mel bands."""
    cepstra: FrontEnd

    @classmethod
    def fit(cls, first: int, stop: int, rate: int, spectra: Iterable[Spectrum]) -> BandFrontEnd:
        return cls(first, stop, FrontEnd.fit(rate, (band_of(e, first, stop) for e in spectra)))

    @property
    def size(self) -> int:
        return self.cepstra.size

    def features(self, heard: Spectrum) -> Floats:
        """Missing where most of the band lies above the recording's own limit."""
        if 2 * heard.heard_bands < self.first + self.stop:
            return np.full((len(heard.values), self.size), np.nan, np.float32)
        return self.cepstra.normalised(band_of(heard, self.first, self.stop)).values


def contrast(heard: Spectrum, rate: int, bands: slice) -> Doubles:
    """How far the recording's loud frames stand above the noise at each frame, as a logarithm."""
    power = np.exp(heard.values[:, bands]) @ true_power(rate)[bands]
    level = np.log(np.maximum(running_mean(power, _SMOOTHING_REACH), 1e-12))
    width = min(_SHORTEST_NOISE, len(level))
    # The highest of the minima of the windows around a frame: steps in the noise stay sharp.
    minima = sliding_window_view(level, width).min(axis=1)
    ends = np.full(width - 1, -np.inf)
    noise = sliding_window_view(np.concatenate((ends, minima, ends)), width).max(axis=1)
    loud = np.sort(level)[-1 - min(_CLICK_FRAMES, len(level) // 4)]
    above: Doubles = np.maximum(loud - noise, 0.0)
    return above
