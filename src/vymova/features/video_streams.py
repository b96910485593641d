"""Decoded frames of sound or picture, timed on one clock that starts with the file."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Disposition

from vymova.errors import VymovaError

Track: TypeAlias = av.AudioStream | av.VideoStream
Timed: TypeAlias = tuple[float, Any]

# Left to itself, FFmpeg also takes text files and photographs for video, and follows playlists.
_FORMATS = "mov,matroska,avi,asf,mpeg,mpegts,flv,ogg,mxf,dv,aac,ac3,eac3,amr,wv,caf,wav"
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_RUN_UP_SECONDS = 0.25  # decoders of sound need some packets to settle after a seek
_MOST_FRAMES_OUT_OF_ORDER = 25


class UnknownFormatError(VymovaError):
    """FFmpeg cannot open the file at all."""


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    try:
        # Without "file:", a name with a colon would be read as an address.
        media = av.open(f"file:{path}", "r", container_options={"format_whitelist": _FORMATS})
    except av.FFmpegError as error:
        cause = "it is damaged, or not video in a known format"
        raise UnknownFormatError(path, cause, "Export it again as MP4") from error
    with media:
        try:
            yield media
        except av.FFmpegError as error:
            cause = f"the file is damaged ({error.strerror})"
            raise VymovaError(path, cause, "Export it again") from error


def picture_stream(media: InputContainer) -> av.VideoStream | None:
    return next((each for each in media.streams.video if not each.disposition & _STILLS), None)


def sound_stream(media: InputContainer) -> av.AudioStream | None:
    """The track that a player would choose."""
    tracks = media.streams.audio
    return max(tracks, key=lambda each: each.disposition & Disposition.default, default=None)


def frames_from(path: Path, media: InputContainer, stream: Track, start: float) -> Iterator[Timed]:
    """Frames and the times at which they begin, in order, from somewhat before `start`."""
    if stream.codec_context is None:
        raise VymovaError(path, f"its {stream.type} codec is unknown", "Export it again as MP4")
    stream.codec_context.thread_count = 1
    origin = (media.start_time or 0) / av.time_base
    if start <= 4 * _RUN_UP_SECONDS:
        yield from _in_order(path, _decoded(media, stream, origin))
        return
    # Where a file has no index, a seek may land late, or far from the next key frame.
    length = (media.duration or math.inf) / av.time_base  # past it, some lose their clock
    target, step = min(start, length) - 2 * _RUN_UP_SECONDS, 2.0
    while target > 0:
        try:
            media.seek(int((origin + target) / float(stream.time_base)), stream=stream)
        except (av.FFmpegError, OverflowError):
            break
        frames = _in_order(path, _decoded(media, stream, origin))
        first = next(frames, None)
        if first and first[0] <= start - _RUN_UP_SECONDS:
            yield from itertools.chain([first], frames)
            return
        target, step = target - step, 4 * step
    with open_media(path) as again:  # not every format can seek to its very first packet
        same: Any = again.streams[stream.index]
        yield from frames_from(path, again, same, 0.0)


def with_next_times(frames: Iterator[Timed]) -> Iterator[tuple[float, Any, float]]:
    for (time, frame), (after, _) in itertools.pairwise(itertools.chain(frames, [(math.inf, 0)])):
        yield time, frame, after


def _decoded(media: InputContainer, stream: Track, origin: float) -> Iterator[Timed]:
    tick, time = float(stream.time_base), 0.0
    packets = media.demux(stream)
    if stream.type == "video":
        packets = itertools.dropwhile(lambda each: not each.is_keyframe, packets)
    for packet in packets:
        frames: list[Any] = []
        with suppress(av.FFmpegError):  # a damaged packet leaves a gap
            frames = packet.decode()
        for frame in frames:
            if frame.best_effort_timestamp is not None:
                time = frame.best_effort_timestamp * tick - origin
            yield time, frame
            time += frame.samples / frame.rate if stream.type == "audio" else frame.duration * tick


def _in_order(path: Path, frames: Iterator[Timed]) -> Iterator[Timed]:
    """Without the frames whose time stamps are damaged, to judge by their neighbours."""
    last, dropped = -math.inf, 0
    for time, frame, after in with_next_times(frames):
        if time > last and not last < after < time:
            last, dropped = time, 0
            yield time, frame
        elif (dropped := dropped + 1) > _MOST_FRAMES_OUT_OF_ORDER:
            cause = f"its time stamps jump back after {last:.2f} s"
            raise VymovaError(path, cause, "Export it again")
