"""The steps that recognition, alignment and tuning share: graph, scores, search and times."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vymova.acoustic.streams import score
from vymova.arrays import Flags, Floats, Ints
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.features.spectrum import FRAME_RATE
from vymova.jit import kernel
from vymova.language.inventory import Pronunciations
from vymova.language.word_automaton import WordAutomaton
from vymova.recognition.settings import SearchSettings
from vymova.results import Phone, Word
from vymova.search.beam import Pruning
from vymova.search.decoder import Decoder
from vymova.search.graph import Graph, join
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import lexicon_tree

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_MOST_INSTANCES = 2000
_BLOCK_FRAMES = 1024
_SPEECH_IN_BLANK = -40.0  # the score of any state but a pause's in digital silence
_NOISE_COST = 20.0  # a frame; at much less, the pause swallows the words of an unfamiliar voice
_WIDENINGS = (1, 3, 10, 100)


def search_graph(
    units: UnitTable, settings: SearchSettings, words: WordAutomaton, said: Pronunciations
) -> Graph:
    words = words.weighted(settings.language_weight, settings.word_penalty, settings.pause_penalty)
    transitions = units.automata._replace(
        weights=settings.transition_weight * units.automata.weights
    )
    tree = lexicon_tree(words, said, settings.language_weight)
    return join(words, tree, units._replace(automata=transitions))


def pruning_for(graph: Graph, beam: float, lattice_beam: float = 0.0) -> Pruning:
    """A path pays for a word as it starts it, and must not be dropped for that alone."""
    weights = np.sort(graph.words.weights[graph.words.words != PAUSE])
    return Pruning(beam + max(0.0, -weights[len(weights) // 2]), _MOST_INSTANCES, lattice_beam)


def hear(model: Model, sound: Sound) -> Features:
    features = model.front_end.features(sound)
    if features.narrow:
        _note_narrow_band(sound.rate, model.front_end.rate)
    return features


def score_blocks(model: Model, features: Features) -> Iterator[Floats]:
    for first in range(0, len(features.values), _BLOCK_FRAMES):
        block = slice(first, first + _BLOCK_FRAMES)
        scores = score(model.streams, features.values[block])
        _favour_pauses(scores, model.pause_columns, features.blank[block])
        yield scores


def decode(
    graph: Graph, pruning: Pruning, blocks: Callable[[], Iterable[Floats]], sentences: int = 1
) -> Lattice | None:
    """Search, and widen the beam until that many `sentences` survive it.

    `None` if no sentence fits at all.
    """
    for factor in _WIDENINGS:
        beam = factor * pruning.beam
        # Rivals are dear to keep in a very wide beam, so only a list of sentences has them.
        kept = pruning.lattice_beam if sentences == 1 else beam
        decoder = Decoder(graph, Pruning(beam, factor * pruning.most_instances, kept))
        for scores in blocks():
            decoder.advance(scores)
        lattice = decoder.lattice()
        if lattice and (sentences == 1 or len(lattice.best_sentences(sentences)) == sentences):
            break
    return lattice


def timed_word(
    spelling: str, span: Span, confidence: float | None, unit_names: Sequence[str], sound: Sound
) -> Word:
    def seconds(frame: int) -> float:
        return min(round(sound.start + frame / FRAME_RATE, 6), sound.end)

    phones = tuple(
        Phone(unit_names[each.label], seconds(each.start), seconds(each.stop))
        for each in span.parts
    )
    return Word(spelling, phones[0].start, phones[-1].end, confidence, phones)


@kernel
def _favour_pauses(scores: Floats, pause_columns: Ints, blank: Flags) -> None:
    """Let a pause take digital silence for nothing, and any other sound at a bounded cost.

    Otherwise a click, unlike all that the pause was trained on, drags the nearest word over itself.
    """
    for frame in range(len(scores)):
        row, best = scores[frame], np.float32(-np.inf)
        for column in range(len(row)):
            row[column] = _SPEECH_IN_BLANK if blank[frame] else row[column]
            best = row[column] if row[column] > best else best
        for column in pause_columns:
            row[column] = 0.0 if blank[frame] else max(row[column], best - _NOISE_COST)


@functools.cache
def _note_narrow_band(rate: int, model_rate: int) -> None:
    logging.getLogger(__name__).warning(
        f"Sound at {rate} Hz lacks the upper band of this {model_rate} Hz model, so expect more "
        "errors. For the best results, train on recordings at the same rate."
    )
