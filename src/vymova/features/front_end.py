"""MFCC, energy and their deltas, normalised for the voice and the microphone.

A clip's own mean and variance are blended with those of the training speech, in proportion to
how much speech the clip has. So one short word is not normalised away, and a clip's result never
depends on which other clips come with it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vymova.arrays import Doubles, Flags, Floats
from vymova.features.audio import Sound
from vymova.features.spectrum import BANDS, Spectrum, spectrum
from vymova.jit import kernel

ENERGY = 0
STATICS = 13
DIMENSIONS = 3 * STATICS
_MEAN_PRIOR_FRAMES = 200
_VARIANCE_PRIOR_FRAMES = 300
_DELTA_REACH = 2


@dataclass(frozen=True)
class Features:
    values: Floats
    """Frames × `DIMENSIONS`: the energy and 12 cepstra, their deltas, and the deltas of those."""
    blank: Flags
    """Frames of digital silence. Their values mean nothing."""
    narrow: bool
    """Whether the recording lacked upper bands, which were then predicted."""


@dataclass(frozen=True)
class FrontEnd:
    """The feature settings of a model: its sample rate, and what its speech looked like."""

    rate: int
    mean: Doubles
    """Of the `Spectrum` values of speech."""
    covariance: Doubles

    @classmethod
    def fit(cls, rate: int, spectra: Iterable[Spectrum]) -> FrontEnd:
        count, total, products = 0, np.zeros(BANDS), np.zeros((BANDS, BANDS))
        for each in spectra:
            speech = each.values[each.speech].astype(np.float64)
            count += len(speech)
            total += speech.sum(axis=0)
            products += speech.T @ speech
        mean = total / count
        # The ridge keeps constant features, such as a pure tone's, invertible.
        return cls(rate, mean, products / count - np.outer(mean, mean) + 1e-3 * np.eye(BANDS))

    def features(self, sound: Sound) -> Features:
        return self.normalised(spectrum(sound, self.rate))

    def normalised(self, heard: Spectrum) -> Features:
        centred = heard.values - self.mean.astype(np.float32)
        if heard.heard_bands < BANDS:
            centred = self._with_high_bands(centred[:, : heard.heard_bands])
        values = np.empty((len(centred), DIMENSIONS), np.float32)
        _normalise(centred @ self._to_cepstra, heard.speech, values)
        _add_deltas(values, heard.blank)
        return Features(values, heard.blank, heard.heard_bands < BANDS)

    def _with_high_bands(self, low: Floats) -> Floats:
        """Predict the bands that a narrow-band recording lacks from those that it has."""
        known = low.shape[1]
        regression = np.linalg.solve(self.covariance[:known, :known], self.covariance[:known])
        return low @ regression.astype(np.float32)

    @cached_property
    def _to_cepstra(self) -> Floats:
        """The cosine transform, scaled to unit variance in training. Term 0 is the energy."""
        transform = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(STATICS)) * np.pi / BANDS)
        variances = np.diag(transform.T @ self.covariance @ transform)
        return (transform / np.sqrt(variances)).astype(np.float32)


@kernel
def _normalise(statics: Floats, speech: Flags, values: Floats) -> None:
    """`statics` have mean 0 and variance 1 over the training speech."""
    for column in range(statics.shape[1]):
        count = total = squares = 0.0
        for frame in range(len(statics)):
            if speech[frame]:
                count += 1.0
                total += statics[frame, column]
                squares += statics[frame, column] * statics[frame, column]
        mean = total / (count + _MEAN_PRIOR_FRAMES)
        spread = squares - 2.0 * mean * total + count * mean * mean
        scale = ((count + _VARIANCE_PRIOR_FRAMES) / (spread + _VARIANCE_PRIOR_FRAMES)) ** 0.5
        for frame in range(len(statics)):
            values[frame, column] = (statics[frame, column] - mean) * scale


@kernel
def _add_deltas(values: Floats, blank: Flags) -> None:
    """Regression slopes that stop at digital silence as they do at the recording's ends."""
    last = len(values) - 1
    norm = np.float32(3.0 / (_DELTA_REACH * (_DELTA_REACH + 1) * (2 * _DELTA_REACH + 1)))
    for source in range(0, 2 * STATICS, STATICS):
        for frame in range(last + 1):
            for column in range(source, source + STATICS):
                values[frame, column + STATICS] = 0.0
            before = after = frame
            for step in range(1, _DELTA_REACH + 1):
                if before > 0 and not blank[before - 1]:
                    before -= 1
                if after < last and not blank[after + 1]:
                    after += 1
                for column in range(source, source + STATICS):
                    rise = values[after, column] - values[before, column]
                    values[frame, column + STATICS] += np.float32(step) * norm * rise
