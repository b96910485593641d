"""The transform that makes a voice sound like those of training, with or without a transcript."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vymova.acoustic.estimation import Occupancy
from vymova.acoustic.streams import Stream, score
from vymova.acoustic.transforms import TransformSums, own_voice_sums, voice_sums
from vymova.arrays import Doubles, Floats, Ints, ints, transformed

MOST_FRAMES = 12_000
"""More of one voice would hardly change its transform."""

_PRIOR_FRAMES = 500
_PAUSE_WEIGHT = 0.1
_ROUNDS = 3
_LEAST_POSTERIOR = 0.05
_BLOCK = 1024


@dataclass(frozen=True)
class VoiceFitter:
    """fMLLR. A prior of the model's own frames keeps the transform of a short clip near to none."""

    stream: Stream
    """It must hear all the sound's features."""
    pause: Ints
    counts: Doubles
    """Each state's frames in training."""

    def supervised(self, values: Floats, moved: Floats, states: Ints) -> Floats:
        """Features × (features and an offset). `moved` has `values` under the last estimate."""
        every = slice(None, None, _stride(values))
        return self._best(values[every], moved[every], Occupancy.of(states[every]), 1.0)

    def unsupervised(self, values: Floats) -> Floats:
        """Each frame goes to the states that fit it best, whatever comes before or after it.

        That needs no search, and cannot bend a voice towards words that were not said.
        """
        values = values[:: _stride(values)]
        transform = np.eye(values.shape[1], values.shape[1] + 1, dtype=np.float32)
        for done in range(_ROUNDS):
            own = values if done == _ROUNDS - 1 else values[done % 2 :: 2]
            if len(own):
                moved = transformed(own, transform)
                transform = self._best(own, moved, self._guessed(moved), len(own) / len(values))
        return transform

    def _guessed(self, values: Floats) -> Occupancy:
        parts, streams = [], [replace(self.stream, weight=1.0)]
        for first in range(0, len(values), _BLOCK):
            scores = score(streams, values[first : first + _BLOCK])
            scores += self._log_shares
            scores -= scores.max(axis=1, keepdims=True)
            frames, columns = np.nonzero(scores > np.float32(np.log(_LEAST_POSTERIOR)))
            shares = np.exp(scores[frames, columns])
            parts.append((first + frames, columns, shares / np.bincount(frames, shares)[frames]))
        frames, columns, shares = map(np.concatenate, zip(*parts, strict=True))
        return Occupancy(ints(frames), ints(columns), shares.astype(np.float32))

    def _best(self, values: Floats, moved: Floats, occupancy: Occupancy, share: float) -> Floats:
        """`share` is that of the voice's frames which are given."""
        weighed = occupancy._replace(shares=occupancy.shares * self._weights[occupancy.columns])
        sums = voice_sums(self.stream.mixtures, values, np.ascontiguousarray(moved), weighed)
        return sums.plus(self._prior, share * _PRIOR_FRAMES).best().astype(np.float32)

    @cached_property
    def _weights(self) -> Floats:
        is_pause = np.isin(np.arange(len(self.counts)), self.pause)
        return np.where(is_pause, _PAUSE_WEIGHT, 1).astype(np.float32)

    @cached_property
    def _log_shares(self) -> Floats:
        counts = (self.counts + 1) * self._weights
        return np.log(counts / counts.sum(), dtype=np.float32)  # type: ignore[no-any-return]

    @cached_property
    def _prior(self) -> TransformSums:
        return own_voice_sums(self.stream.mixtures, np.exp(self._log_shares, dtype=np.float64))


def undone(transform: Floats) -> Floats:
    inverse = np.linalg.inv(transform[:, :-1].astype(np.float64))
    return np.column_stack((inverse, -inverse @ transform[:, -1])).astype(np.float32)


def chained(first: Floats | None, second: Floats) -> Floats:
    if first is None:
        return second
    both: Floats = second[:, :-1] @ first
    both[:, -1] += second[:, -1]
    return both


def _stride(values: Floats) -> int:
    return 1 + (len(values) - 1) // MOST_FRAMES if len(values) else 1
