"""Where each recording's tracks come from: .npz files, arrays, or its own video."""

from __future__ import annotations

import itertools
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError
from vymova.features.audio import Sound
from vymova.features.face_model import face_model_path
from vymova.features.lips import lips_from_video
from vymova.features.tracks import Track, track_beside
from vymova.features.video import picture_of
from vymova.formats.files import PathLike, as_path
from vymova.recognition.track_files import TrackFile

Streams: TypeAlias = Mapping[str, PathLike | Mapping[str, ArrayLike] | ArrayLike]

LIPS = "lips"
_MOST_NOTES = 10


class TrackSources:
    """Threads can share it."""

    def __init__(
        self,
        wanted: Mapping[str, Sequence[int]],
        streams: Streams | None,
        *,
        lips_from_video: bool,
        face_model: PathLike | None = None,
    ) -> None:
        """`wanted` has the columns that each track must have values in, from 0."""
        self._wanted = wanted
        self._files: dict[str, TrackFile] = {}
        self._alone: dict[str, object] = {}
        for name, given in (streams or {}).items():
            if isinstance(given, str | os.PathLike | Mapping):
                self._files[name] = TrackFile(name, given)
            else:
                self._alone[name] = given
        self._films = lips_from_video and LIPS in wanted
        self._face_model = None if face_model is None else as_path(face_model)
        self._notes = {name: itertools.count() for name in wanted}

    def check_for(self, utterances: Sequence[Utterance]) -> None:
        """Fail once and early, where every recording of a corpus would."""
        for name in self._alone:
            raise VymovaError(
                f"the stream '{name}'",
                "one array cannot serve a corpus",
                "Pass an .npz file, or a dictionary of arrays by id",
            )
        for name in self._files.keys() & self._wanted.keys():
            self._files[name].match(utterances)
        if any(self._video(each) for each in utterances if self._key(LIPS, each) is None):
            self._face_model = face_model_path(self._face_model)

    def tracks(self, utterance: Utterance, sound: Sound) -> dict[str, Track]:
        """Those that the recording has. A message names each that it lacks."""
        whole = not utterance.start and utterance.end is None
        found = {}
        for name, needed in self._wanted.items():
            empty = "every frame has a NaN", "Check the measurement"
            if name in self._alone:
                table, where = self._alone[name], f"the stream '{name}'"
            elif (key := self._key(name, utterance)) is not None:
                file = self._files[name]
                table, where = file.table(key), f"{file.where}, array '{key}'"
            elif name == LIPS and (video := self._video(utterance)):
                span, where = (utterance.start, utterance.end), str(video)
                table = lips_from_video(video, *span, face_model=self._face_model)
                empty = "no face was found in the video", "Film it from the front, in good light"
            else:
                self._note_absence(name, utterance, sound)
                continue
            track = track_beside(sound, table, where, whole=whole)
            dead = track.dead_columns
            if len(dead) == track.values.shape[1]:
                self._note(name, f"{where}: {empty[0]}", empty[1])
            elif lost := sorted(dead.intersection(needed)):
                self._note(name, f"{where}: column {lost[0] + 1} is NaN throughout", empty[1])
            elif track.is_frozen:
                self._note(name, f"{where}: its values never change", "Check the measurement")
            else:
                found[name] = track
        return found

    def _key(self, name: str, utterance: Utterance) -> str | None:
        return self._files[name].key(utterance) if name in self._files else None

    def _video(self, utterance: Utterance) -> Path | None:
        return (utterance.video or picture_of(utterance.audio)) if self._films else None

    def _note_absence(self, name: str, utterance: Utterance, sound: Sound) -> None:
        if file := self._files.get(name):
            cause = f"{sound.name}: {file.where} has no array for its id '{utterance.id}'"
            self._note(name, cause, file.how_to_name)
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
