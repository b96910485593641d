"""Recordings and their transcripts to the times of words and phones."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import Flags, Floats
from vymova.automata.product import Drift, Product
from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.features.spectrum import FRAME_RATE, Spectrum
from vymova.formats.files import PathLike
from vymova.language.lexicon_sources import with_additions
from vymova.language.pronunciations import Coded, flatten
from vymova.language.spelling import tokens
from vymova.language.word_automaton import WordAutomaton, word_chain
from vymova.recognition.decoding import (
    decode,
    product_search,
    pruning_for,
    search_graph,
    search_units,
    timed_word,
)
from vymova.recognition.hearing import Listener, Scores
from vymova.recognition.inputs import through_corpus
from vymova.recognition.scoring import evidence, repeatable_blocks
from vymova.recognition.settings import SearchSettings
from vymova.recognition.stream_times import with_streams
from vymova.recognition.track_sources import Streams
from vymova.recognition.vocabulary import WordCoder
from vymova.results import Result
from vymova.search.graph import Graph, Units
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import lexicon_tree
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
_MOST_FRAMES_AT_ONCE = 2000
_WORDS_BETWEEN_CUTS = 30


class Aligner:
    def __init__(
        self,
        model: Model,
        lexicon: PathLike | None,
        streams: Streams | None,
        face_model: PathLike | None,
        corpus: Corpus | None = None,
    ) -> None:
        self._model = model
        self._coder = WordCoder(model, with_additions(model.lexicon, lexicon))
        self._listener = Listener(model, streams, face_model, corpus.utterances if corpus else ())

    def align(
        self, utterance: Utterance, sound: Sound, text: str, given: Scores | None = None
    ) -> Result:
        model = self._model
        said = self._coder.pronounce(tokens(text), sound.name)
        features = self._listener.hear(utterance, sound, given)
        check_speech(sound.name, features, len(said))
        ceilings: dict[int, float] = {}
        present: dict[int, Flags] = {}

        def blocks() -> Iterator[Floats]:
            for index, each in enumerate(evidence(model, features)):
                scores = each.weighed(model.weights, model.first_column)
                parts = np.split(scores, model.first_column[1:-1], axis=1)
                ceilings[index] = sum(part.max(axis=1).sum(dtype=float) for part in parts)
                present[index] = each.trust > 0
                yield scores

        coded = [each for _, each in said]
        path: Lattice | StreamPath | None
        if len(model.streams) > 1 and len(features.values) <= _MOST_FRAMES_AT_ONCE:
            path = self._drifting(coded, blocks)
        else:
            graph = unweighted_graph(model, word_chain(len(said)), coded)
            path = decode(graph, pruning_for(graph, _BEAM), blocks)
            if path and len(model.streams) > 1:
                path = self._part_by_part(coded, features, path)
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

    def _drifting(
        self, words: Sequence[Sequence[Coded]], blocks: Callable[[], Iterable[Floats]]
    ) -> StreamPath | None:
        chain = word_chain(len(words))
        search = product_search(self._model.aligning_product, _SETTINGS, chain, flatten(words))
        return search.best(blocks, _BEAM)

    def _part_by_part(
        self, words: Sequence[Sequence[Coded]], features: Features, found: Lattice
    ) -> StreamPath | None:
        """The product of a long transcript is too large, so it is cut where `found` pauses."""
        cuts = [*_cuts(found.best_words()), (len(words), len(features.values))]
        parts = []
        for (first, start), (last, stop) in itertools.pairwise(cuts):
            blocks = repeatable_blocks(self._model, features.part(slice(start, stop)))
            if (part := self._drifting(words[first:last], blocks)) is None:
                return None
            parts.append(part)
        return StreamPath.joined(parts)

    def align_all(self, corpus: Corpus, jobs: int | None) -> Iterator[Result | Problem]:
        self._listener.sources.check_for(corpus.utterances)
        return through_corpus(
            lambda each, sound: self.align(each, sound, each.text or ""),
            corpus,
            jobs,
            "Aligning",
            self._listener.read,
        )


def unweighted_graph(
    model: Model, automaton: WordAutomaton, words: Sequence[Sequence[Coded]]
) -> Graph:
    """With paths weighed as in training, and any streams in step."""
    return search_graph(model.aligning_units, _SETTINGS, lexicon_tree(automaton, flatten(words)))


def in_step(model: Model) -> Units:
    product = model.product if len(model.streams) == 1 else Product(model.units, Drift())
    return search_units(product, _SETTINGS)


def _cuts(words: list[Span]) -> Iterator[tuple[int, int]]:
    """The first word and frame of each part: in the longest pause of each group of words."""
    yield 0, 0
    for first in range(1, len(words), _WORDS_BETWEEN_CUTS):
        group = range(first, min(first + _WORDS_BETWEEN_CUTS, len(words)))
        at = max(group, key=lambda each: words[each].start - words[each - 1].stop)
        yield at, (words[at - 1].stop + words[at].start) // 2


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
