"""MFCC, energy and their deltas, normalised for the voice and the microphone.

A clip's own mean and variance are blended with those of the training speech, in proportion to
how much speech the clip has. So one short word is not normalised away, and a clip's result never
depends on which other clips come with it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vymova.arrays import Doubles, Flags, Floats, in_context, transformed
from vymova.features.encoder import Encoder
from vymova.features.spectrum import Spectrum
from vymova.jit import kernel, unsigned

ENERGY = 0
STATICS = 13
CONTEXT = range(-4, 5)
"""The frames that a projection sees."""
_MEAN_PRIOR_FRAMES = 200
_VARIANCE_PRIOR_FRAMES = 300
_DELTA_REACH = 2
_BLOCK = 4096
_SPEECH, _QUIET = range(2)


@dataclass(frozen=True)
class Features:
    values: Floats
    """Frames × features. The sound's come first."""
    blank: Flags
    """Frames of digital silence. The sound's values there mean nothing."""
    narrow: bool
    """Whether the recording's sample rate left out upper bands, which were then predicted."""
    contrasts: Doubles | None = None
    """See `FrontEnds.contrasts`. Only weights that follow reliability need them."""
    given: Mapping[str, Floats] = field(default_factory=dict)
    """By stream: frames × states of log scores from the user, which replace the model's."""
    shape_changes: Floats | None = None
    """See `features.changes`. Only a recogniser needs them."""

    @property
    def audible(self) -> Floats:
        return self.values[~self.blank] if self.blank.any() else self.values

    def part(self, frames: slice) -> Features:
        contrasts = None if self.contrasts is None else self.contrasts[frames]
        given = {name: each[frames] for name, each in self.given.items()}
        return Features(self.values[frames], self.blank[frames], self.narrow, contrasts, given)


@dataclass(frozen=True)
class FrontEnd:
    """The feature settings of a model: its sample rate, and what its recordings looked like."""

    rate: int
    means: Doubles
    """Of the `Spectrum` values: a row for speech, and one for quieter frames."""
    covariances: Doubles
    projection: Floats | None = None
    """From the cepstra of a frame's `CONTEXT` to its features, in place of the deltas."""
    voice: Floats | None = None
    """An affine transform that comes last, in a model that was adapted to one voice."""
    encoder: Encoder | None = None
    """Its features take the place of the cepstra."""

    @classmethod
    def fit(cls, rate: int, spectra: Iterable[Spectrum]) -> FrontEnd:
        first = next(others := iter(spectra))
        bands = first.values.shape[1]
        counts, totals = np.zeros((2, 1)), np.zeros((2, bands))
        products = np.zeros((2, bands, bands))
        for each in itertools.chain([first], others):
            for kind, chosen in enumerate(_kinds_of_frame(each)):
                frames = each.values[chosen].astype(np.float64)
                counts[kind] += len(frames)
                totals[kind] += frames.sum(axis=0)
                products[kind] += frames.T @ frames
        if not counts[_QUIET].any():
            for sums in (counts, totals, products):
                sums[_QUIET] = sums[_SPEECH]
        means = totals / counts
        covariances = products / counts[:, None] - means[:, None] * means[..., None]
        # The ridge keeps constant features, such as a pure tone's, invertible.
        return cls(rate, means, covariances + 1e-3 * np.eye(bands))

    @property
    def statics(self) -> int:
        return min(STATICS, (self.means.shape[1] + 3) // 2)

    @property
    def size(self) -> int:
        if self.encoder:
            return len(self.encoder.projection)
        return 3 * self.statics if self.projection is None else self.projection.shape[1]

    def normalised(self, heard: Spectrum) -> Features:
        narrow = heard.heard_bands < heard.values.shape[1]
        values = self.encoder.features(heard) if self.encoder else self._cepstral(heard, narrow)
        if self.voice is not None:
            values = transformed(values, self.voice)
        return Features(values, heard.blank, narrow)

    def _cepstral(self, heard: Spectrum, narrow: bool) -> Floats:
        bands = self._with_high_bands(heard) if narrow else heard.values
        centred = bands - self.means[_SPEECH].astype(np.float32)
        values = np.empty((len(centred), 3 * self.statics), np.float32)
        _normalise(centred @ self._to_cepstra, heard.speech, values)
        _add_deltas(values, self.statics, heard.blank)
        if self.projection is not None:
            values = self.projected(bridged(values, heard.blank))
        return values

    def projected(self, values: Floats) -> Floats:
        """From features whose first are the energy and the cepstra."""
        assert self.projection is not None
        statics = np.ascontiguousarray(values[:, : self.statics])
        blocks = (slice(at, at + _BLOCK) for at in range(0, len(values), _BLOCK))
        return np.concatenate([in_context(statics, CONTEXT, e) @ self.projection for e in blocks])

    def _with_high_bands(self, heard: Spectrum) -> Floats:
        """Predict the bands that a narrow-band recording lacks from those that it has.

        Quiet frames have a regression of their own, or every pause would sound like a hiss.
        """
        known, bands = heard.heard_bands, heard.values.copy()
        kinds = zip(_kinds_of_frame(heard), self.means, self.covariances, strict=True)
        for chosen, mean, covariance in kinds:
            slopes = np.linalg.solve(covariance[:known, :known], covariance[:known])
            bands[chosen] = mean + (bands[chosen, :known] - mean[:known]) @ slopes
        return bands

    @cached_property
    def _to_cepstra(self) -> Floats:
        """The cosine transform, scaled to unit variance in training. Term 0 is the energy."""
        bands = self.means.shape[1]
        transform = np.cos(
            np.outer(np.arange(bands) + 0.5, np.arange(self.statics)) * np.pi / bands
        )
        variances = np.diag(transform.T @ self.covariances[_SPEECH] @ transform)
        return np.asarray(transform / np.sqrt(variances), np.float32)


def with_deltas(statics: Floats, orders: int) -> Floats:
    values = np.tile(statics, 1 + orders)
    _add_deltas(values, statics.shape[1], np.zeros(len(values), bool))
    return values


def bridged(values: Floats, blank: Flags) -> Floats:
    """With the nearest audible frame for each of digital silence, as beyond a recording's ends."""
    if blank.all() or not blank.any():
        return values
    audible = np.flatnonzero(~blank)
    return values[audible[np.searchsorted((audible[:-1] + audible[1:]) / 2, range(len(blank)))]]


def _kinds_of_frame(heard: Spectrum) -> tuple[Flags, Flags]:
    return heard.speech, ~(heard.speech | heard.blank)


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
def _add_deltas(values: Floats, statics: int, blank: Flags) -> None:
    """Regression slopes that stop at digital silence as they do at the recording's ends."""
    last, size = len(values) - 1, unsigned(statics)
    norm = np.float32(3.0 / (_DELTA_REACH * (_DELTA_REACH + 1) * (2 * _DELTA_REACH + 1)))
    for source in range(0, values.shape[1] - statics, statics):
        first = unsigned(source)
        for frame in range(last + 1):
            for column in range(first, first + size):
                values[frame, column + size] = 0.0
            before = after = frame
            for step in range(1, _DELTA_REACH + 1):
                if before > 0 and not blank[before - 1]:
                    before -= 1
                if after < last and not blank[after + 1]:
                    after += 1
                for column in range(first, first + size):
                    rise = values[after, column] - values[before, column]
                    values[frame, column + size] += np.float32(step) * norm * rise
