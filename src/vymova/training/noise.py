"""Noise for training, mixed into spectra so that no recording is analysed twice."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np

from vymova.arrays import Doubles
from vymova.features.audio import Sound
from vymova.features.spectrum import BANDS, Spectrum, spectrum, true_power, with_noise

DECIBEL_RANGES = ((10, 25), (0, 10), (-7, 3))
"""Of the ratio of signal to noise, over the whole clip: one noisy copy for each."""

_HISS_SECONDS = 30
_BABBLE_SHARE = 0.4
_TALKERS = 3, 10
_RIPPLE = 0.3
_MOST_FLUTTER = 0.25
_FLUTTER_FRAMES = 8
_WAVES = np.cos(np.outer(np.arange(8), np.linspace(0, np.pi, BANDS)))


class Noises:
    """Hiss of any colour from white to that of speech, and babble made of `voices`."""

    def __init__(self, voices: Sequence[Spectrum], rate: int) -> None:
        samples = np.random.default_rng(0).standard_normal(_HISS_SECONDS * rate, np.float32)
        hiss = np.exp(spectrum(Sound("hiss", samples, rate), rate).values)
        self._white = np.log(hiss.mean(axis=0))
        self._grain = hiss / hiss.mean(axis=0)
        self._voices, self._weights = voices, true_power(rate)

    def mixed(self, heard: Spectrum, name: str, level: int) -> Spectrum:
        """The same for the same `name` and `level`, an index of `DECIBEL_RANGES`."""
        rng = np.random.default_rng([zlib.crc32(name.encode(errors="replace")), level])
        power = np.exp(heard.values)
        if rng.random() < _BABBLE_SHARE:
            chosen = rng.integers(len(self._voices), size=rng.integers(*_TALKERS))
            noise = sum(np.exp(_stretch(self._voices[at].values, len(power), rng)) for at in chosen)
        else:
            like_speech = rng.uniform(-0.2, 1.2)
            colour = like_speech * np.log(power.mean(axis=0)) + (1 - like_speech) * self._white
            noise = np.exp(colour + _flutter(len(power), rng))
        noise = noise * _stretch(self._grain, len(power), rng)
        noise *= np.exp(rng.normal(0, _RIPPLE, 4) @ _WAVES[1:5])
        ratio = (power @ self._weights).mean() / (noise @ self._weights).mean()
        noise *= ratio * 10 ** (-rng.uniform(*DECIBEL_RANGES[level]) / 10)
        return with_noise(heard, noise.astype(np.float32))


def _stretch(rows: Doubles, frames: int, rng: np.random.Generator) -> Doubles:
    return rows.take(rng.integers(len(rows)) + np.arange(frames), axis=0, mode="wrap")


def _flutter(frames: int, rng: np.random.Generator) -> Doubles:
    """Smooth changes of log power, in time and frequency."""
    spread = rng.uniform(0, _MOST_FLUTTER)
    knots = rng.normal(0, spread, (frames // _FLUTTER_FRAMES + 2, len(_WAVES))) @ _WAVES
    at, part = np.divmod(np.arange(frames), _FLUTTER_FRAMES)
    share = part[:, None] / _FLUTTER_FRAMES
    smooth: Doubles = knots[at] * (1 - share) + knots[at + 1] * share
    return smooth
