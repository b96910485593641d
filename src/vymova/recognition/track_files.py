"""One stream's arrays for many recordings, and which of them belongs to which."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from numpy.typing import ArrayLike

from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError, counted, listing
from vymova.formats.files import PathLike, as_path
from vymova.formats.npz import ArrayFile


class TrackFile:
    def __init__(self, stream: str, given: PathLike | Mapping[str, ArrayLike]) -> None:
        self.where = f"the stream '{stream}'" if isinstance(given, Mapping) else os.fspath(given)
        self._tables = given if isinstance(given, Mapping) else ArrayFile(as_path(given))
        self._by_file: dict[Path, str] = {}
        self._latest: tuple[str | None, object] = None, None

    @property
    def how_to_name(self) -> str:
        return f"Name each array by its recording's id; it has {listing(self._keys, 2) or 'none'}"

    def match(self, utterances: Sequence[Utterance]) -> None:
        """If no array has an id for its name, they may have those of the recordings' files."""
        if any(self.key(each) is not None for each in utterances):
            return
        files = defaultdict(set)
        for each in utterances:
            files[_composed(each.audio.stem)].add(each.audio)
        unique = {name: paths.pop() for name, paths in files.items() if len(paths) == 1}
        self._by_file = {
            path: self._keys[name] for name, path in unique.items() if name in self._keys
        }
        if not self._by_file and len(utterances) > 1:
            amount, ids = counted(len(utterances), "recording"), (each.id for each in utterances)
            cause = f"it has no array for any of the {amount} ({listing(ids, 2)})"
            raise VymovaError(self.where, cause, self.how_to_name)

    def key(self, utterance: Utterance) -> str | None:
        if utterance.id in self._tables:
            return utterance.id
        return self._keys.get(_composed(utterance.id), self._by_file.get(utterance.audio))

    def table(self, key: str) -> object:
        if (latest := self._latest)[0] != key:  # the segments of one file come in a row
            latest = self._latest = key, self._tables[key]
        return latest[1]

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {_composed(str(key)): key for key in self._tables}


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
