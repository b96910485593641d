"""Test noise, mixed into the samples. It shares no code and no sound with training's noise."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.typing import NDArray

from benchmarks.corpus import Utterance

Samples = NDArray[np.float64]

RATE = 16000
TALKERS = 8
BABBLE_SECONDS = 60
BAND_HERTZ = 900, 1100
CHORD_SECONDS = 0.3


@dataclass(frozen=True)
class Condition:
    kind: str = "clean"  # or white, babble, music, band
    decibels: int = 0  # the clip's power over the noise's, pauses included

    def __str__(self) -> str:
        return self.kind if self.kind == "clean" else f"{self.kind} {self.decibels} dB"


def babble_of(utterances: Sequence[Utterance]) -> Samples:
    """Several talkers at once, each an unbroken run of equally loud utterances."""
    rng, length = np.random.default_rng(0), BABBLE_SECONDS * RATE
    total = np.zeros(length)
    for _ in range(TALKERS):
        said: list[Samples] = []
        while sum(map(len, said)) < length:
            samples, _ = soundfile.read(utterances[rng.integers(len(utterances))].audio)
            said.append(samples / samples.std())
        total += np.concatenate(said)[:length]
    return total


def mixed(samples: Samples, name: str, condition: Condition, babble: Samples) -> Samples:
    if condition.kind == "clean":
        return samples
    rng, size = np.random.default_rng(zlib.crc32(f"{name} {condition}".encode())), len(samples)
    noise = rng.standard_normal(size)
    if condition.kind == "babble":
        noise = babble.take(rng.integers(len(babble)) + np.arange(size), mode="wrap")
    elif condition.kind == "music":
        noise = chords(size, rng)
    elif condition.kind == "band":
        hertz = np.fft.rfftfreq(size, 1 / RATE)
        inside = (hertz >= BAND_HERTZ[0]) & (hertz <= BAND_HERTZ[1])
        noise = np.fft.irfft(np.fft.rfft(noise) * inside, size)
    return samples + noise * samples.std() / noise.std() * 10 ** (-condition.decibels / 20)


def chords(size: int, rng: np.random.Generator) -> Samples:
    """Three plucked notes at a time, from 110 to 880 Hz, each with eight harmonics."""
    time = np.arange(round(CHORD_SECONDS * RATE)) / RATE
    harmonics = np.arange(1, 9)[:, None]

    def note(hertz: float) -> Samples:
        return (np.sin(2 * np.pi * hertz * harmonics * time) / harmonics).sum(axis=0)

    pitches = 110 * 2 ** (rng.integers(37, size=(size // len(time) + 1, 3)) / 12)
    return np.concatenate([sum(map(note, each)) * np.exp(-4 * time) for each in pitches])[:size]
