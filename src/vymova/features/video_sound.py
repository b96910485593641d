"""The sound track of a video, or of a format that libsndfile lacks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soxr

from vymova.arrays import Floats
from vymova.errors import VymovaError
from vymova.features.video_streams import Timed, frames_from, open_media, sound_stream

_JITTER_SECONDS = 0.015  # time stamps are rounded, but a lost packet is longer than this
_LONGEST_GAP_SECONDS = 3600
_SHORTFALL_SECONDS = 0.5


@dataclass(frozen=True)
class SoundTrack:
    samples: Floats
    rate: int
    reached: float
    """The time at which decoding stopped: past the segment, or else at the track's end."""
    is_cut_short: bool


def decode_sound(path: Path, start: float, end: float | None) -> SoundTrack:
    """Mono samples from `start` to `end`, with silence wherever the track has none."""
    with open_media(path) as media:
        stream = sound_stream(media)
        if stream is None:
            raise VymovaError(path, "the video has no sound track", "Export it again with sound")
        pieces: list[tuple[int, Floats]] = []
        rate = reached = 0
        for place, piece, rate in _placed(frames_from(path, media, stream, start)):
            if place - max(reached, start * rate) > _LONGEST_GAP_SECONDS * rate:
                raise VymovaError(path, "its time stamps are damaged", "Export it again")
            reached = place + len(piece)
            if reached > start * rate:
                pieces.append((place, piece))
            if end is not None and reached >= end * rate:
                break
        if not rate:
            raise VymovaError(path, "none of its sound can be decoded", "Export it again")
        promised = 0.0
        if media.duration_estimation_method == "stream":  # the others are guesses
            promised = (stream.duration or 0) * float(stream.time_base)
    first = round(min(start * rate, reached))
    last = round(min(reached, math.inf if end is None else end * rate))
    samples = np.zeros(max(last - first, 0), np.float32)
    for place, piece in pieces:
        low, high = max(place, first), min(place + len(piece), last)
        if low < high:
            samples[low - first : high - first] = piece[low - place : high - place]
    seconds = reached / rate
    return SoundTrack(samples, rate, seconds, 1.02 * seconds + _SHORTFALL_SECONDS < promised)


def _placed(frames: Iterator[Timed]) -> Iterator[tuple[int, Floats, int]]:
    """The index of each frame's first sample, its mono samples, and the first frame's rate."""
    rate = place = 0
    for time, frame in frames:
        if not rate or abs(time - place / rate) > _JITTER_SECONDS:
            rate = rate or frame.rate
            place = round(time * rate)
        piece = _mono(frame)
        if frame.rate != rate:  # a broadcast may change its rate, and so may a damaged header
            piece = soxr.resample(piece, frame.rate, rate)
        yield place, piece, rate
        place += len(piece)


def _mono(frame: av.AudioFrame) -> Floats:
    values = frame.to_ndarray()
    channels = values if frame.format.is_planar else values.reshape(frame.samples, -1).T
    mono: Floats = channels.mean(axis=0, dtype=np.float32)
    if values.dtype.kind == "f":
        return mono
    mono /= 2 ** (frame.format.bits - 1)
    return mono - np.float32(values.dtype.kind == "u")
