"""NumPy's .npz files, read one array at a time."""

from __future__ import annotations

import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np

from vymova.arrays import Array
from vymova.errors import VymovaError

_MOST_BYTES = 1 << 30
_SAVE = "Write it with numpy.savez(path, **arrays), with one array of numbers for each id"
_DAMAGE = (ValueError, OSError, EOFError, MemoryError, RuntimeError, SyntaxError, TokenError)


class ArrayFile(Mapping[str, Array]):
    """Threads can share it. Pickled objects are refused, so reading never runs code."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._archive = zipfile.ZipFile(path)
        except OSError as error:
            cause = f"it cannot be read ({error.strerror})"
            raise VymovaError(path, cause, "Check the path") from None
        except (zipfile.BadZipFile, *_DAMAGE):
            raise VymovaError(path, "it is not a whole .npz file", _SAVE) from None
        members = self._archive.infolist()
        self._members = {each.filename.removesuffix(".npy"): each for each in members}

    def __getitem__(self, name: str) -> Array:
        member, where = self._members[name], f"{self._path}, array '{name}'"
        if member.file_size > _MOST_BYTES:
            raise VymovaError(where, "it is larger than 1 GB", "Cut the recording up")
        try:
            with self._lock, self._archive.open(member) as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        except (zipfile.BadZipFile, zlib.error, *_DAMAGE):
            raise VymovaError(where, "it is damaged, or holds Python objects", _SAVE) from None

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)
