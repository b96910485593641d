"""The pictures of a video, each with its time and the way up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

from vymova.arrays import Array
from vymova.errors import VymovaError
from vymova.features.video_streams import frames_from, open_media, picture_stream, with_next_times

_LONGEST_FRAME_SECONDS = 0.2  # a picture held for longer was still taken at its start


@dataclass(frozen=True)
class Picture:
    time: float
    """The middle of the frame, in seconds."""
    pixels: Array
    """Rows × columns × RGB, in square pixels, but not turned upright."""
    level: complex
    """The direction x + iy in `pixels` that a player shows as left to right."""


def read_pictures(path: Path, start: float, end: float | None) -> Iterator[Picture]:
    """The frames whose middles lie from `start` to `end`."""
    with open_media(path) as media:
        stream = picture_stream(media)
        if stream is None:
            raise VymovaError(path, "the file has no picture", "Give a video of the speaker's face")
        stretch = float(stream.sample_aspect_ratio or 1)
        converter = VideoReformatter()
        before, level = -math.inf, None
        for time, frame, after in with_next_times(frames_from(path, media, stream, start)):
            # The longer of the two steps may span dropped frames.
            middle = time + min(time - before, after - time, _LONGEST_FRAME_SECONDS) / 2
            before, level = time, level or _level(frame)
            if end is not None and middle >= end:
                return
            if middle >= start:
                width = round(frame.width * stretch)
                rgb = converter.reformat(frame, width, frame.height, "rgb24", threads=1)
                yield Picture(middle, rgb.to_ndarray(), level)
        if level is None:
            raise VymovaError(path, "none of its frames can be decoded", "Export it again")


def _level(frame: av.VideoFrame) -> complex:
    # `frame.rotation` would turn a mirrored picture upside down.
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    if matrix is None:
        return 1
    _, down_x, _, _, down_y, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    level = complex(down_y, -down_x) or 1
    return level / abs(level)
