"""Which files have a picture, and whether the libraries that read them are installed."""

from __future__ import annotations

import importlib
import os
import threading
from pathlib import Path

from vymova.errors import VymovaError
from vymova.formats.suffixes import CODED_SOUND_SUFFIXES, PLAIN_SOUND_SUFFIXES, VIDEO_SUFFIXES

_importing = threading.Lock()


def picture_of(recording: Path) -> Path | None:
    """The recording itself if it has a picture, or else a video of the same name beside it."""
    if has_picture(recording):
        return recording
    suffixes = (each for suffix in sorted(VIDEO_SUFFIXES) for each in (suffix, suffix.upper()))
    beside = (recording.with_suffix(each) for each in suffixes) if recording.name else ()
    return next(filter(has_picture, beside), None)


def has_picture(path: Path) -> bool:
    """Whether the file has a video stream. Cover art is none, and an unreadable file has none."""
    suffix = path.suffix.lower()
    if suffix in PLAIN_SOUND_SUFFIXES or suffix in CODED_SOUND_SUFFIXES or file_fault(path):
        return False
    if suffix not in VIDEO_SUFFIXES and not is_installed("av"):
        return False
    require_extra(path, "reading video", "av")
    from vymova.features.video_streams import open_media, picture_stream

    try:
        with open_media(path) as media:
            return picture_stream(media) is not None
    except VymovaError:
        return False


def is_installed(module: str) -> bool:
    # OpenCV swaps modules while it loads, and must not be seen half-way by another thread.
    with _importing:
        try:
            importlib.import_module(module)
        except ImportError:
            return False
    return True


def require_extra(where: object, task: str, *modules: str) -> None:
    if not all(map(is_installed, modules)):
        raise VymovaError(where, f"{task} needs the video extra", "Install 'vymova[video]'")


def file_fault(path: Path) -> VymovaError | None:
    """Why no library could read this recording, if the reason lies outside its format."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises in a closed folder
        return VymovaError(path, "there is no such file", "Check the path")
    if not os.access(path, os.R_OK):
        return VymovaError(path, "the file may not be read", "Check its permissions")
    if path.stat().st_size == 0:
        return VymovaError(path, "the file is empty", "Record or export it again")
    return None
