"""Sound from a file or an array, as mono samples."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from vymova.arrays import Floats
from vymova.errors import VymovaError
from vymova.features.video import file_fault, is_installed, require_extra
from vymova.formats.suffixes import CODED_SOUND_SUFFIXES, VIDEO_SUFFIXES

LOWEST_RATE = 4000
_WRONG_SIZE = re.compile(r"(?:data|SSND) *: (\d+) \(should be (\d+)\)")
_UNKNOWN_SIZE = 0x7F000000  # programs that write to a pipe claim about 2 or 4 GB
_MOST_CHANNELS = 64
_OVERRUN_SECONDS = 0.5  # rounded segment times may end a little past the audio


@dataclass(frozen=True)
class Sound:
    name: str
    """What to call it in a message."""
    samples: Floats
    rate: int
    start: float = 0.0
    """The time of the first sample in its file, in seconds."""

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def end(self) -> float:
        return round(self.start + self.seconds, 6)

    def at_rate(self, rate: int) -> Floats:
        if rate == self.rate:
            return self.samples
        resampled: Floats = soxr.resample(self.samples, self.rate, rate)
        return resampled


def read_sound(
    path: Path, start: float = 0.0, end: float | None = None, *, name: str = ""
) -> Sound:
    """The sound in a file, or its part from `start` to `end` seconds."""
    try:
        # soundfile fails on a name that is not valid UTF-8, unless it comes as bytes.
        file = soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path))
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a headerless .raw
        return _read_track(path, start, end, name)
    with file:
        rate, seconds = file.samplerate, file.frames / file.samplerate
        if end is None and _is_cut_short(file):
            raise _cut_short(path, seconds)
        if file.frames:
            _check_segment(name or path, start, end, seconds)
        first = round(start * rate)
        try:
            if first:
                file.seek(first)
            count = file.frames if end is None else min(round(end * rate), file.frames)
            samples = file.read(count - first, dtype="float32")
        except (soundfile.LibsndfileError, MemoryError, ValueError) as error:
            raise VymovaError(
                path, f"the audio is damaged ({str(error).rstrip('.')})", "Export it again"
            ) from error
    return sound_from_array(samples, rate, name=name or str(path), start=round(first / rate, 6))


def sound_from_array(
    array: ArrayLike, rate: float, *, name: str = "the array", start: float = 0.0
) -> Sound:
    """Sound from samples, or samples × channels, of any number type and scale."""
    samples = np.asarray(array, np.float32)
    if samples.size == 0:
        raise VymovaError(name, "the recording has no samples", "Record or export it again")
    if samples.ndim == 2 and samples.shape[1] <= _MOST_CHANNELS:
        samples = samples.mean(axis=1)
    if samples.ndim != 1:
        raise VymovaError(
            name, f"its shape is {samples.shape}", "Pass samples, or samples × channels"
        )
    if rate < LOWEST_RATE:
        raise VymovaError(
            name, f"{rate} Hz is too low a rate for speech", f"Record at {LOWEST_RATE} Hz or more"
        )
    peak = max(samples.max(), -samples.min())
    if not np.isfinite(peak):
        raise VymovaError(name, "some samples are NaN or infinite", "Export it again")
    if peak > 0 and not 2.0**-16 <= peak <= 1:  # keeps squares within float32's range
        samples = np.ldexp(samples, -np.frexp(peak)[1])
    return Sound(name, np.ascontiguousarray(samples), round(rate), start)


def _is_cut_short(file: soundfile.SoundFile) -> bool:
    """Whether libsndfile found less sound than the header promised. It reads on regardless."""
    sizes = _WRONG_SIZE.search(file.extra_info)
    return sizes is not None and 1.02 * int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE


def _read_track(path: Path, start: float, end: float | None, name: str) -> Sound:
    """Through FFmpeg, for what libsndfile cannot open."""
    if fault := file_fault(path):
        raise fault
    unknown = VymovaError(path, "it is not audio in a known format", "Convert it to WAV or FLAC")
    if path.suffix.lower() in VIDEO_SUFFIXES | CODED_SOUND_SUFFIXES:
        require_extra(path, f"reading {path.suffix} files", "av")
    elif not is_installed("av"):
        raise unknown
    from vymova.features.video_sound import decode_sound
    from vymova.features.video_streams import UnknownFormatError

    try:
        track = decode_sound(path, start, end)
    except UnknownFormatError as error:
        if path.suffix.lower() in VIDEO_SUFFIXES:
            raise
        raise unknown from error
    if end is None and track.is_cut_short:
        raise _cut_short(path, track.reached)
    _check_segment(name or path, start, end, track.reached)
    first = round(round(start * track.rate) / track.rate, 6)
    return sound_from_array(track.samples, track.rate, name=name or str(path), start=first)


def _check_segment(where: object, start: float, end: float | None, seconds: float) -> None:
    if start >= seconds or (end or 0.0) > seconds + _OVERRUN_SECONDS:
        raise VymovaError(
            where,
            f"the segment lies outside the recording, which lasts {seconds:.2f} s",
            "Give 'start' and 'end' in seconds",
        )


def _cut_short(path: Path, seconds: float) -> VymovaError:
    cause = f"the file is cut short, and ends after {seconds:.2f} s"
    return VymovaError(path, cause, "Copy or export it again")
