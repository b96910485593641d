"""Recordings and their transcripts to the times of words and phones."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import Flags, Floats
from vymova.corpus.reading import PathLike, Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.features.spectrum import FRAME_RATE, Spectrum
from vymova.language.inventory import flatten
from vymova.language.spelling import tokens
from vymova.language.word_automaton import word_chain
from vymova.recognition import vocabulary
from vymova.recognition.decoding import (
    WIDENINGS,
    decode,
    product_search,
    pruning_for,
    search_graph,
    timed_word,
    weighted_words,
)
from vymova.recognition.hearing import Listener, Scores
from vymova.recognition.inputs import through_corpus
from vymova.recognition.scoring import evidence
from vymova.recognition.settings import SearchSettings
from vymova.recognition.stream_times import with_streams
from vymova.recognition.track_sources import Streams
from vymova.results import Result
from vymova.search.lattice import Lattice
from vymova.search.stream_paths import StreamPath

if TYPE_CHECKING:
    from vymova.recognition.model import Model

PAUSE_PENALTY = 2.0
# The words are known, so paths are weighed as they were in training, not as tuned for guessing.
_SETTINGS = SearchSettings(
    word_penalty=0.0, pause_penalty=PAUSE_PENALTY, language_weight=1.0, transition_weight=1.0
)
_BEAM = 10_000.0  # the right path may have to sit out many seconds of untranscribed speech
# What an alignment may lose against each frame's best state, for each frame of its words. Right
# transcripts lose 2 to 6, or about 10 with a voice unlike any in training; wrong ones 15 or more.
_POOR_FIT = 13.0


class Aligner:
    def __init__(
        self,
        model: Model,
        lexicon: PathLike | None,
        streams: Streams | None,
        face_model: PathLike | None,
    ) -> None:
        self._model = model
        self._lexicon = vocabulary.with_additions(model, lexicon)
        self._listener = Listener(model, streams, face_model)

    def align(
        self, utterance: Utterance, sound: Sound, text: str, given: Scores | None = None
    ) -> Result:
        model = self._model
        said = vocabulary.pronounce(model, self._lexicon, tokens(text), sound.name)
        features = self._listener.hear(utterance, sound, given)
        check_speech(sound.name, features, len(said))
        chain, pronunciations = word_chain(len(said)), flatten(coded for _, coded in said)
        ceilings: dict[int, float] = {}
        present: dict[int, Flags] = {}

        def blocks() -> Iterator[Floats]:
            for index, each in enumerate(evidence(model, features)):
                scores = each.weighed(model.weights, model.first_column)
                parts = np.split(scores, model.first_column[1:-1], axis=1)
                ceilings[index] = sum(part.max(axis=1).sum(dtype=float) for part in parts)
                present[index] = each.trust > 0
                yield scores

        path: Lattice | StreamPath | None
        if len(model.streams) == 1:
            graph = search_graph(model.product, _SETTINGS, chain, pronunciations)
            path = decode(graph, pruning_for(graph, _BEAM), blocks)
        else:
            chain = weighted_words(chain, _SETTINGS)
            search = product_search(model.aligning_product, _SETTINGS, chain, pronunciations)
            path = next(filter(None, (search.best(blocks(), _BEAM * x) for x in WIDENINGS)), None)
        if path is None:
            raise too_short(sound.name, len(features.values), len(said))
        spans = path.best_words()
        word_frames = sum(span.stop - span.start for span in spans)
        if sum(ceilings.values()) - path.score > _POOR_FIT * word_frames:
            logging.getLogger(__name__).warning(
                f"{sound.name}: the transcript fits the sound poorly, so its times may be wrong. "
                "Check that it has all that is said, and nothing else."
            )
        words = tuple(
            timed_word(spelling, span, None, model.unit_names, sound)
            for (spelling, _), span in zip(said, spans, strict=True)
        )
        if isinstance(path, StreamPath):
            words = with_streams(words, path, model, np.concatenate(list(present.values())), sound)
        spoken = " ".join(each.word for each in words)
        return Result(utterance.id, spoken, None, words, (), sound.start, sound.end)

    def align_all(
        self, source: Source, split: str | None, jobs: int | None
    ) -> Iterator[Result | Problem]:
        corpus = read_corpus(source, split=split)
        self._listener.sources.check_for(corpus.utterances)
        return through_corpus(
            lambda each, sound: self.align(each, sound, each.text or ""), corpus, jobs, "Aligning"
        )


def check_speech(where: str, features: Features | Spectrum, words: int) -> None:
    if not words:
        raise VymovaError(where, "its transcript has no words", "Write what is said")
    if features.blank.all():
        raise VymovaError(where, "the recording is all silence", "Record it again")


def too_short(where: str, frames: int, words: int) -> VymovaError:
    return VymovaError(
        where,
        f"{frames / FRAME_RATE:.2f} s of sound is too short for its transcript "
        f"of {counted(words, 'word')}",
        "Check that the recording is whole and that the transcript is its own",
    )
