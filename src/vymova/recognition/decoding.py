"""The steps that recognition, alignment and tuning share: graph, search and times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vymova.arrays import Doubles, Floats
from vymova.automata.product import Product, transitions_of
from vymova.automata.unit_table import PAUSE
from vymova.features.audio import Sound
from vymova.features.spectrum import FRAME_RATE
from vymova.language.inventory import Pronunciations
from vymova.language.word_automaton import WordAutomaton
from vymova.recognition.settings import SearchSettings
from vymova.results import Phone, Word
from vymova.search.beam import WIDENINGS, Pruning
from vymova.search.decoder import Decoder
from vymova.search.graph import Graph, join
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.pieces import sentence_pieces
from vymova.search.stream_paths import ProductSearch

_MOST_INSTANCES = 2000


def weighted_words(words: WordAutomaton, settings: SearchSettings) -> WordAutomaton:
    return words.weighted(settings.language_weight, settings.word_penalty, settings.pause_penalty)


def search_graph(
    product: Product, settings: SearchSettings, words: WordAutomaton, said: Pronunciations
) -> Graph:
    words = weighted_words(words, settings)
    tree = lexicon_tree(words, said, settings.language_weight)
    return join(words, tree, product.table(_transitions(product, settings)))


def product_search(
    product: Product, settings: SearchSettings, weighted: WordAutomaton, said: Pronunciations
) -> ProductSearch:
    pieces = sentence_pieces(weighted, said, settings.language_weight, product.tables[0])
    return ProductSearch(product, pieces, _transitions(product, settings))


def _transitions(product: Product, settings: SearchSettings) -> Doubles:
    """The streams share the weight, so that dropping one leaves the search in tune."""
    return settings.transition_weight / len(product.tables) * transitions_of(product.tables)


def pruning_for(graph: Graph, beam: float, lattice_beam: float = 0.0) -> Pruning:
    """A path pays for a word as it starts it, and must not be dropped for that alone."""
    weights = np.sort(graph.words.weights[graph.words.words != PAUSE])
    return Pruning(beam + max(0.0, -weights[len(weights) // 2]), _MOST_INSTANCES, lattice_beam)


def decode(
    graph: Graph, pruning: Pruning, blocks: Callable[[], Iterable[Floats]], sentences: int = 1
) -> Lattice | None:
    """Search, and widen the beam until that many `sentences` survive it.

    `None` if no sentence fits at all.
    """
    for factor in WIDENINGS:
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
    phones = tuple(
        Phone(unit_names[each.label], seconds(each.start, sound), seconds(each.stop, sound))
        for each in span.parts
    )
    return Word(spelling, phones[0].start, phones[-1].end, confidence, phones)


def seconds(frame: int, sound: Sound) -> float:
    return min(round(sound.start + max(frame, 0) / FRAME_RATE, 6), sound.end)
