"""Features from a pretrained encoder, which has heard many more voices than any one corpus."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from vymova.arrays import Array, Doubles, Floats, transformed
from vymova.features.spectrum import FRAME_RATE, Spectrum
from vymova.features.whisper import HOP, RATE, STRIDE, Whisper, log_mel, standardised

WINDOW = 300
"""The most of its own frames, at 50 a second, that the encoder hears at once."""

_STEP = HOP * STRIDE
_MARGIN = 40  # frames at each end of a window, which only give context to the rest
_LEAD, _TAIL = 10, 25  # frames of silence, without which a tightly cut word is misheard
_LEVEL = 0.1
_MOST_REMEMBERED = 1024
_PROJECTION = "projection"


@dataclass(frozen=True, eq=False)
class Encoder:
    """Threads can share it."""

    whisper: Whisper
    projection: Floats
    """An affine transform from the encoder's states to the features."""
    _remembered: dict[bytes, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Encoder:
        weights = {name: each for name, each in arrays.items() if name != _PROJECTION}
        return cls(Whisper(weights), arrays[_PROJECTION])

    @property
    def arrays(self) -> dict[str, Array]:
        return {**self.whisper.arrays, _PROJECTION: self.projection}

    @property
    def is_sound(self) -> bool:
        matrix = self.projection
        return (
            self.whisper.is_sound(WINDOW)
            and matrix.shape[1:] == (self.whisper.width + 1,)
            and matrix.dtype == np.float32
            and bool(np.isfinite(matrix).all())
        )

    def features(self, heard: Spectrum) -> Floats:
        return on_clock(_in_windows(self._projected, heard, 1.0), np.arange(len(heard.values)))

    def _projected(self, samples: Floats) -> Floats:
        """Training hears the dev set again after each stage."""
        key = hashlib.sha256(samples.data).digest()
        if (found := self._remembered.get(key)) is None:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            found = transformed(_states(self.whisper, samples), self.projection)
            self._remembered[key] = found
        return found


def encoded(whisper: Whisper, heard: Spectrum, speed: float = 1.0) -> Floats:
    """The encoder's states, on its own clock, for the recording played at `speed`."""
    return _in_windows(lambda samples: _states(whisper, samples), heard, speed)


def on_clock(rows: Floats, frames: Array, speed: float = 1.0) -> Floats:
    """The encoder's `rows` at the middles of these frames of the recording."""
    times: Doubles = (frames + 0.5) / FRAME_RATE / speed
    before, share = np.divmod(_LEAD + times * RATE / _STEP, 1)
    first, second = (rows.take(before.astype(int) + e, axis=0, mode="clip") for e in (0, 1))
    between: Floats = first + (second - first) * share[:, None].astype(np.float32)
    return between


def _states(whisper: Whisper, samples: Floats) -> Floats:
    return standardised(whisper.states(log_mel(samples, whisper.bands)))


def _in_windows(work: Callable[[Floats], Floats], heard: Spectrum, speed: float) -> Floats:
    samples = _levelled(heard, speed)
    samples = np.pad(samples, (_LEAD * _STEP, _TAIL * _STEP + -len(samples) % _STEP))
    parts = (
        work(samples[a * _STEP : b * _STEP])[kept] for a, b, kept in _windows(len(samples) // _STEP)
    )
    return np.concatenate(list(parts))


def _windows(frames: int) -> Iterator[tuple[int, int, slice]]:
    """As few as can be, of one size: where each starts and stops, and the part that is used."""
    count = max(1, -((2 * _MARGIN - frames) // (WINDOW - 2 * _MARGIN)))
    inner = (_MARGIN + (frames - 2 * _MARGIN) * at // count for at in range(1, count))
    for first, last in itertools.pairwise([0, *inner, frames]):
        start = max(0, first - _MARGIN)
        yield start, min(frames, last + _MARGIN), slice(first - start, last - start)


def _levelled(heard: Spectrum, speed: float) -> Floats:
    """With no offset, and speech at one loudness, since the encoder is not blind to that."""
    assert heard.sound is not None
    sound = heard.sound
    samples = sound.at_rate(round(RATE / speed))
    samples = samples - (samples.mean() if len(samples) else 0)
    speech = heard.speech.repeat(sound.rate // FRAME_RATE)[: len(sound.samples)]
    loud = sound.samples[: len(speech)][speech]
    level = float(loud.std()) if len(loud) else 0.0
    return samples * np.float32(_LEVEL / level) if level > 1e-10 else samples
