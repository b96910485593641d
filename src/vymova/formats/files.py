"""Reading text, and writing files whole or not at all."""

from __future__ import annotations

import functools
import hashlib
import logging
import os
import uuid
from pathlib import Path

from vymova.errors import VymovaError

PARTIAL_SUFFIX = ".vymova-partial"
# With more code pages to choose from, French and Italian are taken for Czech.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]


def as_path(given: object) -> Path:
    """A path from a caller, who may have passed something else."""
    if not isinstance(given, str | os.PathLike):
        where = f"the {type(given).__name__} given"
        raise VymovaError(where, "a path is needed here", "Save it to a file, and pass the path")
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's fails on "~draft.wav")


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends."""
    from charset_normalizer import from_bytes

    try:
        data = path.read_bytes()
    except OSError as error:
        raise VymovaError(path, f"it cannot be read ({error.strerror})", "Check the path") from None
    # The library's own first choice can be a code page for valid UTF-8 with rare symbols.
    readings = from_bytes(data, threshold=float("inf"), cp_isolation=_ENCODINGS)
    reading = min(readings, key=lambda each: each.encoding != "utf_8", default=None)
    if reading is None or "\0" in (text := str(reading)):
        raise VymovaError(path, "it is not plain text", "Save it as UTF-8 text")
    if reading.encoding.startswith("cp"):
        _note_code_page(path.parent, reading.encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@functools.cache
def _note_code_page(folder: Path, encoding: str) -> None:
    logging.getLogger(__name__).warning(
        f"Text in {folder.absolute()} is not Unicode, and was read as {encoding}. "
        "If its letters come out wrong, save it as UTF-8."
    )


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise VymovaError(
            path,
            f"it cannot be written ({error.strerror})",
            "Choose a folder that you may write to, on a disk with room",
        ) from None


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def is_clutter(name: str) -> bool:
    """Whether a file is one that the operating system or an editor left behind."""
    return name.startswith(".") or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def check_folder_can_be_written(folder: Path) -> None:
    """Fail now, rather than after the work."""
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not existing.is_dir():
        raise VymovaError(existing, "this is a file, not a folder", "Choose another place")
    if not os.access(existing, os.W_OK):
        raise VymovaError(existing, "this folder may not be written to", "Choose another place")
