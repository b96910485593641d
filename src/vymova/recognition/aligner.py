"""Recordings and their transcripts to the times of words and phones."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vymova.arrays import Floats
from vymova.corpus.reading import PathLike, Source, read_corpus
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.features.spectrum import FRAME_RATE, Spectrum
from vymova.language.inventory import flatten
from vymova.language.spelling import tokens
from vymova.language.word_automaton import word_chain
from vymova.recognition import vocabulary
from vymova.recognition.decoding import (
    decode,
    hear,
    pruning_for,
    score_blocks,
    search_graph,
    timed_word,
)
from vymova.recognition.inputs import through_corpus
from vymova.recognition.settings import SearchSettings
from vymova.results import Result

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
    def __init__(self, model: Model, lexicon: PathLike | None) -> None:
        self._model = model
        self._lexicon = vocabulary.with_additions(model, lexicon)

    def align(self, name: str, sound: Sound, text: str) -> Result:
        model = self._model
        said = vocabulary.pronounce(model, self._lexicon, tokens(text), sound.name)
        features = hear(model, sound)
        check_speech(sound.name, features, len(said))
        pronunciations = flatten(coded for _, coded in said)
        graph = search_graph(model.units, _SETTINGS, word_chain(len(said)), pronunciations)
        ceilings: dict[int, float] = {}

        def blocks() -> Iterator[Floats]:
            for index, scores in enumerate(score_blocks(model, features)):
                ceilings[index] = scores.max(axis=1).sum(dtype=float)
                yield scores

        lattice = decode(graph, pruning_for(graph, _BEAM), blocks)
        if lattice is None:
            raise too_short(sound.name, len(features.values), len(said))
        spans = lattice.best_words()
        word_frames = sum(span.stop - span.start for span in spans)
        if sum(ceilings.values()) - lattice.score > _POOR_FIT * word_frames:
            logging.getLogger(__name__).warning(
                f"{sound.name}: the transcript fits the sound poorly, so its times may be wrong. "
                "Check that it has all that is said, and nothing else."
            )
        words = tuple(
            timed_word(spelling, span, None, model.unit_names, sound)
            for (spelling, _), span in zip(said, spans, strict=True)
        )
        spoken = " ".join(each.word for each in words)
        return Result(name, spoken, None, words, (), sound.start, sound.end)

    def align_all(
        self, source: Source, split: str | None, jobs: int | None
    ) -> Iterator[Result | Problem]:
        return through_corpus(
            lambda each, sound: self.align(each.id, sound, each.text or ""),
            read_corpus(source, split=split),
            jobs,
            "Aligning",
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
