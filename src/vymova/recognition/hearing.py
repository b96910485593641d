"""A recording, with its tracks and any scores of the user's, to a model's features."""

from __future__ import annotations

import functools
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Floats
from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError
from vymova.features import lips
from vymova.features.audio import Sound
from vymova.features.changes import shape_changes
from vymova.features.front_end import Features
from vymova.features.spectrum import FRAME_RATE, Spectrum, spectrum
from vymova.features.tracks import Track, numbers
from vymova.formats.files import PathLike
from vymova.recognition.inputs import sound_of
from vymova.recognition.speakers import Speakers
from vymova.recognition.stream_names import check_names
from vymova.recognition.track_sources import LIPS, Streams, TrackSources

if TYPE_CHECKING:
    from vymova.recognition.model import Model

Scores: TypeAlias = Mapping[str, ArrayLike]

_SPARE_FRAMES = 3  # other front ends count the frames at a recording's ends in other ways
_MOST_KEPT, _LONGEST_KEPT_SECONDS = 250, 12
_WORST_SCORE = -1e4


class Listener:
    """A model with the sources of its tracks. Threads can share it.

    Those of `utterances` that have one speaker adapt together.
    """

    def __init__(
        self,
        model: Model,
        streams: Streams | None,
        face_model: PathLike | None,
        utterances: Sequence[Utterance] = (),
    ) -> None:
        known = model.front_ends.tracks
        check_names(streams, {each.source for each in known}, "--stream")
        used = [track for index in range(len(model.streams)) if (track := model.track_of(index))]
        needed: dict[str, list[int]] = defaultdict(list)
        for each in used:
            needed[each.source] += each.columns.tolist()
        self._model = model
        self.sources = TrackSources(
            needed,
            streams,
            lips_from_video=any((e.source, e.width + 1) == (LIPS, lips.COLUMNS) for e in used),
            face_model=face_model,
        )
        fitter = model.voice_fitter
        self._speakers = Speakers(fitter, utterances, self._sample) if fitter else None
        self._sampled: dict[Utterance, tuple[Sound, Features]] = {}

    def read(self, utterance: Utterance) -> Sound:
        """Without decoding again what adaptation has just heard."""
        known = self._sampled.get(utterance)
        return known[0] if known else sound_of(utterance)

    def hear(self, utterance: Utterance, sound: Sound, scores: Scores | None = None) -> Features:
        model, rate = self._model, self._model.front_ends.sound.rate
        tracks = self.sources.tracks(utterance, sound)
        if self._speakers:
            self._speakers.pooled(utterance.speaker)
        known = self._sampled.pop(utterance, None)
        if known and not tracks:  # adaptation hears none
            features = known[1]
        else:
            features = features_of(model, spectrum(sound, rate), tracks, scores)
        if features.narrow:
            _note_narrow_band(sound.rate, rate)
        return self._speakers.adapted(utterance.speaker, features) if self._speakers else features

    def _sample(self, utterance: Utterance) -> Features:
        model, sound = self._model, sound_of(utterance)
        features = features_of(model, spectrum(sound, model.front_ends.sound.rate), {})
        if len(self._sampled) < _MOST_KEPT and sound.seconds <= _LONGEST_KEPT_SECONDS:
            self._sampled[utterance] = sound, features
        return features


def features_of(
    model: Model, heard: Spectrum, tracks: Mapping[str, Track], scores: Scores | None = None
) -> Features:
    """Digital silence is a pause, unless another stream is there to say what it is."""
    front_ends = model.front_ends
    features = replace(front_ends.features(heard, tracks), shape_changes=shape_changes(heard))
    if model.reliability and len(model.streams) > 1:
        features = replace(features, contrasts=front_ends.contrasts(heard))
    if scores is None and not front_ends.tracks:
        return features

    check_names(scores, [each.name for each in model.streams], "scores")
    given, frames = {}, len(features.values)
    other, by_ear = np.zeros(frames, bool), False
    for index, stream in enumerate(model.streams):
        if scores and stream.name in scores:
            table = _table(stream.name, scores[stream.name], frames, len(stream.mixtures))
            given[stream.name], other = table, other | ~np.isnan(table[:, 0])
        elif model.track_of(index):
            other |= ~np.isnan(features.values[:, stream.dimensions[0]])
        else:
            by_ear = by_ear or len(stream.dimensions) > 0
    sound_features = front_ends.first_dimension[1 + len(front_ends.bands)]
    features.values[features.blank & other, :sound_features] = np.nan
    blank = features.blank & ~other if by_ear or other.any() else ~other
    return replace(features, blank=blank, given=given)


def _table(name: str, scores: ArrayLike, frames: int, states: int) -> Floats:
    where, fix = f"the scores for '{name}'", f"Pass log scores, {FRAME_RATE} rows a second"
    table = numbers(scores, where, fix).astype(np.float64)
    if table.ndim != 2 or table.shape[1] != states or abs(len(table) - frames) > _SPARE_FRAMES:
        cause = f"their shape is {table.shape}, not {frames} frames × {states} states"
        raise VymovaError(where, cause, f"{fix}, with a column for each of Model.states")
    best = table.max(axis=1, keepdims=True)
    if np.isinf(best).any():
        raise VymovaError(where, "a frame's best score is infinite", fix)
    whole = np.full((frames, states), np.nan, np.float32)
    whole[: len(table)] = (best + np.maximum(table - best, _WORST_SCORE))[:frames]
    return whole


@functools.cache
def _note_narrow_band(rate: int, model_rate: int) -> None:
    logging.getLogger(__name__).warning(
        f"Sound at {rate} Hz lacks the upper band of this {model_rate} Hz model, so expect more "
        "errors. For the best results, train on recordings at the same rate."
    )
