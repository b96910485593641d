"""The steps that recognition, alignment and tuning share: graph, search and times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vymova.arrays import Doubles, Floats
from vymova.automata.product import Product, transitions_of
from vymova.features.audio import Sound
from vymova.features.spectrum import FRAME_RATE
from vymova.language.pronunciations import Pronunciations
from vymova.language.word_automaton import WordAutomaton
from vymova.recognition.settings import SearchSettings
from vymova.results import Phone, Word
from vymova.search.decoder import Decoder
from vymova.search.graph import Costs, Graph, Units, searchable
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import LexiconTree
from vymova.search.nodes import Nodes
from vymova.search.paths import WIDENINGS, Pruning
from vymova.search.pieces import sentence_pieces
from vymova.search.stream_paths import ProductSearch

LARGE_VOCABULARY = 3000
"""Pronunciations."""
_MOST_INSTANCES = 2000
_MOST_LOOKING_AHEAD = 1000
_WIDEST_LOOKING_AHEAD = 5000.0  # beyond this a beam is meant to drop nothing
_TWIN_BEAM = 40.0
_ENOUGH_WIDENING = 10  # for a list, in a vocabulary that has no end of rivals
_STATES_SAMPLED = 100


def _costs(settings: SearchSettings) -> Costs:
    return Costs(
        *map(float, (settings.language_weight, settings.word_penalty, settings.pause_penalty))
    )


def search_units(product: Product, settings: SearchSettings) -> Units:
    return searchable(product.table(_transitions(product, settings)))


def search_graph(units: Units, settings: SearchSettings, tree: LexiconTree) -> Graph:
    return Graph(tree, _costs(settings), units)


def product_search(
    product: Product, settings: SearchSettings, words: WordAutomaton, said: Pronunciations
) -> ProductSearch:
    pieces = sentence_pieces(words, said, _costs(settings), product.tables[0])
    return ProductSearch(product, pieces, _transitions(product, settings))


def _transitions(product: Product, settings: SearchSettings) -> Doubles:
    """The streams share the weight, so that dropping one leaves the search in tune."""
    return settings.transition_weight / len(product.tables) * transitions_of(product.tables)


def pruning_for(graph: Graph, beam: float, lattice_beam: float = 0.0) -> Pruning:
    """A path pays for its best word as it starts one, and must not be dropped for that alone."""
    bounds = np.unique(graph.tree.first_choice[: _STATES_SAMPLED + 1])
    best = np.sort(np.maximum.reduceat(graph.tree.weights[: bounds[-1]], bounds[:-1]))
    usual = graph.costs.word_penalty - graph.costs.scale * float(best[len(best) // 2])
    pruning = Pruning(beam + max(0.0, usual), _MOST_INSTANCES, lattice_beam)
    if len(graph.tree.variants) < LARGE_VOCABULARY or beam > _WIDEST_LOOKING_AHEAD:
        return pruning
    # Here the look-ahead saves more than it costs.
    twin_beam = _TWIN_BEAM if lattice_beam else 0.0
    return pruning._replace(
        most_instances=_MOST_LOOKING_AHEAD, looks_ahead=True, twin_beam=twin_beam
    )


def decode(
    graph: Graph,
    pruning: Pruning,
    blocks: Callable[[], Iterable[Floats]],
    sentences: int = 1,
    nodes: Nodes | None = None,
) -> Lattice | None:
    """Search, and widen the beam until that many `sentences` survive it.

    `None` if no sentence fits at all.
    """
    for factor in WIDENINGS:
        wider = pruning.widened(factor)
        # Rivals are dear to keep in a very wide beam, so only a list of sentences has them.
        if sentences > 1:
            wider = wider._replace(lattice_beam=wider.beam, twin_beam=_TWIN_BEAM)
        decoder = Decoder(graph, wider, nodes=nodes)
        for scores in blocks():
            decoder.advance(scores)
        lattice = decoder.lattice()
        enough = sentences == 1 or (pruning.looks_ahead and factor >= _ENOUGH_WIDENING)
        if lattice and (enough or len(lattice.best_sentences(sentences)) == sentences):
            break
    return lattice


def timed_word(
    spelling: str,
    span: Span,
    confidence: float | None,
    unit_names: Sequence[str],
    sound: Sound,
    new: bool = False,
) -> Word:
    phones = tuple(
        Phone(unit_names[each.label], seconds(each.start, sound), seconds(each.stop, sound))
        for each in span.parts
    )
    return Word(spelling, phones[0].start, phones[-1].end, confidence, phones, new)


def seconds(frame: int, sound: Sound) -> float:
    return min(round(sound.start + max(frame, 0) / FRAME_RATE, 6), sound.end)
