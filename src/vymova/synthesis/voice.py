"""A formant synthesiser: pulses and noise, filtered frame by frame and overlapped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Array, Doubles, Floats
from vymova.results import Phone, Word
from vymova.synthesis.sounds import PAUSE, PHONES, Target

RATE = 16000
_HOP = 80
_STEPS_PER_SECOND = RATE // _HOP
_FFT = 4 * _HOP  # a window of two hops, and two more for the formants to ring in
_HERTZ = np.fft.rfftfreq(_FFT, 1 / RATE).astype(np.float32)
_BANDWIDTHS = (90, 110, 160, 250)
_FOURTH_FORMANT = 3500
_TRACT_GLIDE, _SOURCE_GLIDE = 9, 3  # in steps: the tongue moves more slowly than the glottis


@dataclass(frozen=True)
class Voice:
    pitch: float = 120.0
    """In Hz."""
    tract_length: float = 1.0
    """Relative to a long tract. A shorter one raises every formant."""
    tempo: float = 1.0
    level: float = -6.0
    """Of the highest sample, in dB below full scale."""
    noise: float = -35.0
    """Of the background, in dB relative to the speech."""


def speak(
    words: Sequence[tuple[str, Sequence[str]]],
    voice: Voice,
    random: np.random.Generator,
    pause_chance: float = 0.2,
) -> tuple[Floats, tuple[Word, ...]]:
    """Samples at `RATE` for some spellings with their phones, and the true times of them all."""
    steps: list[Target] = []

    def hold(target: Target, seconds: float) -> None:
        steps.extend([target] * round(seconds * _STEPS_PER_SECOND))

    def say(phone: str) -> Phone:
        start, stretch = len(steps), random.uniform(0.8, 1.25) / voice.tempo
        for target in PHONES[phone]:
            hold(target, target.seconds * stretch)
        return Phone(phone, start / _STEPS_PER_SECOND, len(steps) / _STEPS_PER_SECOND)

    timed: list[Word] = []
    for spelling, names in words:
        if not timed or random.random() < pause_chance:
            hold(PAUSE, random.uniform(0.12, 0.3))
        phones = tuple(map(say, names))
        timed.append(Word(spelling, phones[0].start, phones[-1].end, None, phones))
    hold(PAUSE, random.uniform(0.12, 0.3))

    samples = _render(steps, voice, random)
    background = samples.std() * 10 ** (voice.noise / 20)
    samples += background * random.standard_normal(len(samples), np.float32)
    return samples * (10 ** (voice.level / 20) / np.abs(samples).max()), tuple(timed)


def _render(steps: list[Target], voice: Voice, random: np.random.Generator) -> Floats:
    tract = [(*each.formants, _FOURTH_FORMANT, each.hiss_centre, each.damping) for each in steps]
    *formants, hiss_centre, damping = _glide(tract, _TRACT_GLIDE)
    voicing, hiss = _glide([(each.voicing, each.hiss) for each in steps], _SOURCE_GLIDE)
    # Stretching the frequency axis moves every resonance at once. No two takes are quite alike.
    hertz = _HERTZ * (voice.tract_length * random.uniform(0.98, 1.02))

    inverse = np.ones((len(steps), len(hertz)), np.complex64)
    for formant, bandwidth in zip(formants, _BANDWIDTHS, strict=True):
        ratio = hertz / formant
        inverse *= (1 - ratio**2) + 1j * (ratio * (damping * bandwidth / formant))
    voiced = _spectra(_pulses(len(steps), voice.pitch, random)) * _unit_power(1 / inverse)
    band = 1 / (1 + ((hertz - hiss_centre) / (0.25 * hiss_centre)) ** 2)
    noise = random.standard_normal((len(steps) + 1) * _HOP, np.float32)
    frames = np.fft.irfft(voicing * voiced + hiss * _unit_power(band) * _spectra(noise))

    hops = np.zeros((len(steps) + _FFT // _HOP, _HOP), np.float32)
    for delay, part in enumerate(np.split(frames, _FFT // _HOP, axis=1)):
        hops[delay : delay + len(steps)] += part
    # A window peaks one hop in, and belongs in the middle of its step.
    return hops.ravel()[_HOP // 2 :][: len(steps) * _HOP]


def _glide(rows: Sequence[Sequence[float]], width: int) -> list[Floats]:
    """Each column as steps × 1, its jumps smoothed evenly about where they were."""
    window = np.hanning(width + 2)[1:-1]
    padded = np.pad(rows, ((width // 2, width // 2), (0, 0)), mode="edge")
    smooth = (np.convolve(column, window / window.sum(), "valid") for column in padded.T)
    return [each.astype(np.float32)[:, None] for each in smooth]


def _pulses(steps: int, pitch: float, random: np.random.Generator) -> Floats:
    """Glottal pulses of unit power, wandering in pitch and falling towards the end."""
    tune: Doubles = pitch * np.linspace(1.1, 0.85, 6) * random.uniform(0.93, 1.07, 6)
    hertz = np.interp(np.linspace(0, len(tune) - 1, (steps + 1) * _HOP), range(len(tune)), tune)
    cycles = np.floor(np.cumsum(hertz) / RATE)
    pulses = np.diff(cycles, prepend=0) * np.sqrt(RATE / hertz)
    return np.asarray(pulses - pulses.mean(), np.float32)


def _spectra(source: Floats) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(source, 2 * _HOP)[::_HOP]
    return np.fft.rfft(windows * np.hanning(2 * _HOP + 1)[:-1].astype(np.float32), _FFT)


def _unit_power(filters: Array) -> Array:
    power: Array = np.mean(np.abs(filters) ** 2, axis=1, keepdims=True)
    return filters * power**-0.5
