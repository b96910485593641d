"""Where each recording's tracks come from: .npz files, arrays, or its own video."""

from __future__ import annotations

import itertools
import logging
import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from vymova.corpus.reading import PathLike
from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError, listing
from vymova.features.audio import Sound
from vymova.features.face_model import face_model_path
from vymova.features.lips import lips_from_video
from vymova.features.tracks import Track, track_beside
from vymova.features.video import has_picture
from vymova.formats.files import as_path
from vymova.formats.npz import ArrayFile

Streams: TypeAlias = Mapping[str, PathLike | Mapping[str, ArrayLike] | ArrayLike]

LIPS = "lips"
_MOST_NOTES = 10


class _Arrays:
    """One stream's arrays by id."""

    def __init__(self, stream: str, given: PathLike | Mapping[str, ArrayLike]) -> None:
        self.where = f"the stream '{stream}'" if isinstance(given, Mapping) else os.fspath(given)
        self.tables = given if isinstance(given, Mapping) else ArrayFile(as_path(given))

    @cached_property
    def keys(self) -> dict[str, str]:
        return {unicodedata.normalize("NFC", str(key)): key for key in self.tables}

    def has(self, recording: str) -> bool:
        return recording in self.tables or unicodedata.normalize("NFC", recording) in self.keys

    def table(self, recording: str) -> object:
        exact = recording in self.tables
        return self.tables[
            recording if exact else self.keys[unicodedata.normalize("NFC", recording)]
        ]


class TrackSources:
    """Threads can share it."""

    def __init__(
        self,
        wanted: Collection[str],
        streams: Streams | None,
        *,
        lips_from_video: bool,
        face_model: PathLike | None = None,
    ) -> None:
        self.wanted = tuple(wanted)
        self._by_id: dict[str, _Arrays] = {}
        self._alone: dict[str, object] = {}
        for name, given in (streams or {}).items():
            if isinstance(given, str | os.PathLike | Mapping):
                self._by_id[name] = _Arrays(name, given)
            else:
                self._alone[name] = given
        self._films = lips_from_video and LIPS in wanted
        self._face_model = None if face_model is None else as_path(face_model)
        self._notes = {name: itertools.count() for name in wanted}

    def check_for(self, utterances: Iterable[Utterance]) -> None:
        """Fail once and early, where every recording of a corpus would."""
        for name in self._alone:
            raise VymovaError(
                f"the stream '{name}'",
                "one array cannot serve a corpus",
                "Pass an .npz file, or a dictionary of arrays by id",
            )
        if any(self._video(each) for each in utterances if not self._holder(LIPS, each.id)):
            self._face_model = face_model_path(self._face_model)

    def tracks(self, utterance: Utterance, sound: Sound) -> dict[str, Track]:
        """Those that the recording has. A message names each that it lacks."""
        whole = not utterance.start and utterance.end is None
        found = {}
        for name in self.wanted:
            if name in self._alone:
                table, where = self._alone[name], f"the stream '{name}'"
            elif arrays := self._holder(name, utterance.id):
                table = arrays.table(utterance.id)
                where = f"{arrays.where}, array '{utterance.id}'"
            elif name == LIPS and (video := self._video(utterance)):
                span = utterance.start, utterance.end
                table, where = (
                    lips_from_video(video, *span, face_model=self._face_model),
                    str(video),
                )
            else:
                self._note_absence(name, utterance, sound)
                continue
            track = track_beside(sound, table, where, whole=whole)
            if not track.is_empty:
                found[name] = track
            elif name in self._alone or self._holder(name, utterance.id):
                self._note(name, f"{where}: every frame has a NaN", "Check the measurement")
            else:
                fix = "Film the face from the front, in good light"
                self._note(name, f"{where}: no face was found in the video", fix)
        return found

    def _holder(self, name: str, recording: str) -> _Arrays | None:
        arrays = self._by_id.get(name)
        return arrays if arrays and arrays.has(recording) else None

    def _video(self, utterance: Utterance) -> Path | None:
        if not self._films:
            return None
        return utterance.video or (utterance.audio if has_picture(utterance.audio) else None)

    def _note_absence(self, name: str, utterance: Utterance, sound: Sound) -> None:
        if arrays := self._by_id.get(name):
            cause = f"{sound.name}: {arrays.where} has no array for its id '{utterance.id}'"
            self._note(name, cause, f"Name each array by its id; it has {listing(arrays.keys, 2)}")
        else:
            other = "a video, or " if self._films and name == LIPS else ""
            fix = f"Give {other}--stream {name}=FILE.npz"
            self._note(name, f"{sound.name}: nothing was given for '{name}'", fix)

    def _note(self, name: str, cause: str, fix: str) -> None:
        log = logging.getLogger(__name__)
        if (earlier := next(self._notes[name])) < _MOST_NOTES:
            log.warning(f"{cause}, so the stream '{name}' is left out there. {fix}.")
        elif earlier == _MOST_NOTES:
            log.warning(f"More recordings lack the stream '{name}', and are not named.")
