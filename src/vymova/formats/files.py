"""Reading text, plain or compressed, and writing files whole or not at all."""

from __future__ import annotations

import bz2
import contextlib
import functools
import gzip
import hashlib
import logging
import lzma
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from vymova.errors import VymovaError

PathLike: TypeAlias = str | os.PathLike[str]

PARTIAL_SUFFIX = ".vymova-partial"
# With more code pages to choose from, French and Italian are taken for Czech.
_ENCODINGS = ["utf_16", "cp1252", "cp1251"]
MOST_TEXT_BYTES = 2 << 30
_BLOCK_BYTES = 1 << 24
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": functools.partial(gzip.compress, compresslevel=1, mtime=0),
    ".xz": functools.partial(lzma.compress, preset=0),
    ".bz2": functools.partial(bz2.compress, compresslevel=1),
}


def as_path(given: object) -> Path:
    """A path from a caller, who may have passed something else."""
    if not isinstance(given, str | os.PathLike):
        where = f"the {type(given).__name__} given"
        raise VymovaError(where, "a path is needed here", "Save it to a file, and pass the path")
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's fails on "~draft.wav")


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, decompressed if its name ends in `.gz`, `.xz` or `.bz2`."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if reason := getattr(error, "strerror", None):
            raise VymovaError(path, f"it cannot be read ({reason})", "Check the path") from None
        raise VymovaError(
            path,
            f"it is damaged, cut short or not a {path.suffix} file",
            "Copy or compress it again, or give it the suffix of what it is",
        ) from None


def compressed(path: Path, data: bytes) -> bytes:
    """`data` as a file of this name holds it. Speed is put before size."""
    compress = _COMPRESSORS.get(path.suffix.lower())
    return compress(data) if compress else data


def read_text(path: Path) -> str:
    """The file's text, up to 2 GB of it, with `\\n` line ends."""
    text = _decoded(path, _contents(path))
    if text is None or "\0" in text:
        raise VymovaError(path, "it is not plain text", "Save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def blocks(text: str, size: int) -> Iterator[str]:
    """`text` in pieces of whole lines, each a little over `size` characters."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        yield text[start:end]
        start = end


def _contents(path: Path) -> bytearray:
    data = bytearray()
    with open_bytes(path) as stream:
        stored = path.stat().st_size
        while max(stored, len(data)) <= MOST_TEXT_BYTES:
            if not (block := stream.read(_BLOCK_BYTES)):
                return data
            data += block
    limit = f"{MOST_TEXT_BYTES >> 30} GB"
    raise VymovaError(path, f"it holds more than {limit}", "Split it, or give a part of it")


def _decoded(path: Path, data: bytearray) -> str | None:
    # The library's own first choice can be a code page for valid UTF-8 with rare symbols.
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    reading = from_bytes(bytes(data), threshold=float("inf"), cp_isolation=_ENCODINGS).best()
    if reading is None:
        return None
    if reading.encoding.startswith("cp"):
        _note_code_page(path.parent, reading.encoding)
    return str(reading)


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


def as_paths(given: object) -> list[Path]:
    """One path from a caller, or several."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return [as_path(each) for each in given]
    return [as_path(given)]


def check_own_folder(folder: Path, is_ours: bool, parts: re.Pattern[str], kind: str) -> None:
    """Refuse a folder that is neither new, nor empty, nor ours, nor left by a write cut short."""
    check_folder_can_be_written(folder)
    names = (each.name for each in folder.iterdir()) if folder.is_dir() and not is_ours else ()
    if not all(is_clutter(name) or parts.fullmatch(name) for name in names):
        cause = f"this folder has files and is not {kind}"
        raise VymovaError(folder, cause, "Choose a new or empty folder")
