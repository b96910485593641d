"""Log mel spectra that do not depend on how loud the recording is."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np

from vymova.arrays import Doubles, Flags, Floats
from vymova.features.audio import Sound
from vymova.jit import kernel

FRAME_RATE = 100
"""Frame `t` stands for the time from `t` to `t + 1` hundredths of a second."""
HIGHEST_RATE = 48000
BANDS = 26

_DECIBEL = np.log(10) / 10
_WINDOW_SECONDS = 0.025
_PRE_EMPHASIS = 0.97
_LOWEST_HZ = 40.0
_USABLE_BAND = 0.95  # of the Nyquist frequency: converters and resamplers roll off above it
_SPEECH_RANGE = 25 * _DECIBEL
_FLOOR = 60 * _DECIBEL
_SHORTEST_GAP = 20  # frames; a shorter digital silence may be the closure of a stop
_CLICK_FRAMES = 6  # so many loud frames may be a click, and must not set the level
_BLOCK = 256


@dataclass(frozen=True)
class Spectrum:
    """One recording. Logarithms are natural, and relative to the level of its speech."""

    values: Floats
    """Frames × `BANDS`: the log power of each band."""
    speech: Flags
    """Frames loud enough to be surely speech."""
    blank: Flags
    """Frames of digital silence, which hold no sound to score."""
    heard_bands: int
    """How many bands lie below the limit of the recording's own sample rate."""
    sound: Sound | None = None
    """The samples, for an encoder. Training keeps them only if it has one."""


def spectrum(sound: Sound, rate: int) -> Spectrum:
    """Analyse `sound` at `rate`, a multiple of `FRAME_RATE`."""
    samples, hop = sound.at_rate(rate), rate // FRAME_RATE
    window, filters, _ = _analysis(rate)
    frames = max(1, (len(samples) + hop // 2) // hop)
    values = np.empty((frames, BANDS), np.float32)
    block = np.zeros((min(frames, _BLOCK), len(filters) - 2), np.float32)
    for first in range(0, frames, _BLOCK):
        rows = values[first : first + _BLOCK]
        _cut_frames(samples, first, hop, window, block[: len(rows)])
        # With the default scaling, numpy converts to float64 and takes several times as long.
        parts = np.fft.rfft(block[: len(rows)], norm="ortho").view(np.float32)
        np.matmul(np.square(parts, out=parts), filters, out=rows)

    heard_bands = bands_below(sound.rate / 2, rate)
    return replace(_relative(values, heard_bands), sound=replace(sound, samples=samples, rate=rate))


def with_noise(heard: Spectrum, noise: Floats) -> Spectrum:
    """`noise` is frames × bands of power, on the scale of the speech's level."""
    return replace(_relative(np.exp(heard.values) + noise, heard.heard_bands), blank=heard.blank)


def band_of(heard: Spectrum, first: int, stop: int) -> Spectrum:
    """Some of the bands, relative to their own level."""
    own = _relative(np.exp(heard.values[:, first:stop]), min(heard.heard_bands, stop) - first)
    return replace(own, speech=own.speech & ~heard.blank, blank=heard.blank)


def band_centres(rate: int) -> Doubles:
    """In hertz."""
    return _analysis(rate)[2][1:-1]


def bands_below(hertz: float, rate: int) -> int:
    return int(np.count_nonzero(_analysis(rate)[2][2:] <= hertz))


@functools.cache
def true_power(rate: int) -> Floats:
    """The weights of the bands that undo the pre-emphasis."""
    turn = np.exp(2j * np.pi * band_centres(rate) / rate)
    return np.asarray(abs(1 - _PRE_EMPHASIS * turn) ** -2, np.float32)


def _relative(values: Floats, heard_bands: int) -> Spectrum:
    """From band powers, which it overwrites."""
    energy = values @ np.full(values.shape[1], 1 / values.shape[1], np.float32)
    # Resampling leaves faint ripples where there were zeros, hence a ratio.
    blank = _long_runs(energy <= energy.max() * 1e-10)
    peak = np.sort(energy)[-1 - min(_CLICK_FRAMES, int((~blank).sum()) // 4)]
    speech = energy >= peak * np.exp(-_SPEECH_RANGE)
    level = np.exp(np.log(energy[speech] + 1e-30).mean())
    values /= level
    values += np.float32(np.exp(-_FLOOR))
    return Spectrum(np.log(values, out=values), speech & ~blank, blank, heard_bands)


def _long_runs(flags: Flags) -> Flags:
    """`flags` without the short runs that lie inside the recording."""
    if flags.any():
        bounds = np.flatnonzero(np.diff(flags, prepend=False, append=False))
        for start, stop in bounds.reshape(-1, 2):
            if stop - start < _SHORTEST_GAP and start > 0 and stop < len(flags):
                flags[start:stop] = False
    return flags


@functools.cache
def _analysis(rate: int) -> tuple[Floats, Floats, Doubles]:
    """The window; mel filters over squared real and imaginary parts; their edges in hertz."""
    length = round(rate * _WINDOW_SECONDS)
    size = 1 << (length - 1).bit_length()
    limits = np.log1p(np.array([_LOWEST_HZ, _USABLE_BAND * rate / 2]) / 700)
    edges = 700 * np.expm1(np.linspace(limits[0], limits[1], BANDS + 2))
    hertz = np.fft.rfftfreq(size, 1 / rate).repeat(2)
    filters = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.hamming(length).astype(np.float32), np.stack(filters, 1, dtype=np.float32), edges


@kernel
def _cut_frames(samples: Floats, first: int, hop: int, window: Floats, frames: Floats) -> None:
    """Windowed, pre-emphasised frames with no offset."""
    emphasis = np.float32(_PRE_EMPHASIS)
    length = min(len(window), len(samples))
    for row in range(len(frames)):
        centred = (first + row) * hop + (hop - length) // 2
        start = max(0, min(centred, len(samples) - length))
        part, frame = samples[start : start + length], frames[row]
        total = 0.0
        for index in range(length):
            total += part[index]
        offset = np.float32(total / max(length, 1))
        for index in range(length - 1):
            now, before = part[index + 1] - offset, part[index] - offset
            frame[index] = (now - emphasis * before) * window[index]
