"""The three ways to a recording's best sentences, which differ in how far streams may drift."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vymova.arrays import NONE, Floats
from vymova.automata.product import Drift, Product
from vymova.formats.mapped_arrays import release_pages
from vymova.language.pronunciations import Pronunciations
from vymova.language.word_automaton import (
    WordAutomaton,
    each_to_its_own_end,
    restricted,
    spelled_out,
)
from vymova.recognition.decoding import (
    decode,
    product_search,
    pruning_for,
    search_graph,
    search_units,
)
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.nodes import Nodes, empty_nodes
from vymova.search.paths import WIDENINGS
from vymova.search.stream_paths import ProductSearch

if TYPE_CHECKING:
    from vymova.recognition.model import Model

Blocks = Callable[[], Iterable[Floats]]
Sentence = tuple[int, ...]

LATTICE_BEAM = 60.0
POSTERIOR_SCALE = 1 / 12
SHARE_SCALE = 1 / 24
"""For confidences, which gain from far rivals too."""
_MOST_LATTICE_FRAMES = 6000  # the product of a longer lattice would take too much memory
_MOST_JOINTS = 1000  # between words, for a grammar to be built in full


class Spelled(NamedTuple):
    """A word that was spelled from its units."""

    units: tuple[int, ...]
    text: str
    is_new: bool
    """Whether the lexicon lacks that spelling."""


@dataclass(frozen=True)
class Found:
    words: list[Span]
    shares: list[float]
    """Of the paths that rivalled each word."""
    ranking: list[tuple[Sentence, float]]
    """The sentence of `words` and its score, then any rivals."""
    lattice: Lattice
    """Of the first search."""
    spelled: Mapping[int, Spelled] = field(default_factory=dict)
    """For the labels that the vocabulary lacks."""

    def spelling(self, listed: Callable[[int], str]) -> Callable[[int], str]:
        return lambda label: self.spelled[label].text if label in self.spelled else listed(label)


class WithinUnits:
    """One beam search, over units that are products."""

    def __init__(
        self, model: Model, words: WordAutomaton, said: Pronunciations, beam: float, width: float
    ) -> None:
        self._graph = search_graph(
            search_units(model.product, model.search), model.search, lexicon_tree(words, said)
        )
        self.pruning = pruning_for(self._graph, beam, LATTICE_BEAM).widened(width)
        release_pages()
        self._spare_nodes: SimpleQueue[Nodes] = SimpleQueue()

    def lattice(self, blocks: Blocks, nbest: int) -> Lattice | None:
        try:
            nodes = self._spare_nodes.get_nowait()
        except Empty:  # each thread at work needs its own
            nodes = empty_nodes(self._graph.tree)
        found = decode(self._graph, self.pruning, blocks, nbest, nodes)
        self._spare_nodes.put(nodes)
        return found

    def __call__(self, blocks: Blocks, nbest: int) -> Found | None:
        lattice = self.lattice(blocks, nbest)
        return found_in(lattice, nbest) if lattice else None


class AcrossUnits:
    """A second search, in which streams cross between units at their own times.

    It runs on the whole grammar where that is small, and else on the first search's lattice.
    """

    def __init__(
        self, model: Model, words: WordAutomaton, said: Pronunciations, beam: float, width: float
    ) -> None:
        self._model, self._said = model, said
        self._words = words
        small = _is_small(words)
        self._whole = (
            product_search(model.product, model.search, self._words, said) if small else None
        )
        # With the whole grammar searched later, the first search gives only rivals.
        first = replace(model, drift=Drift()) if small else model
        self._first = WithinUnits(first, words, said, beam, width)

    def __call__(self, blocks: Blocks, nbest: int) -> Found | None:
        if (lattice := self._first.lattice(blocks, nbest)) is None:
            return None
        first, beam = found_in(lattice, nbest), self._first.pruning.beam
        if lattice.frames > _MOST_LATTICE_FRAMES and not (self._whole and nbest == 1):
            return first
        search = self._whole or self._search(*lattice.word_graph(LATTICE_BEAM))
        if (winner := search.best(blocks, beam)) is None:
            return first
        paths = {_labels(winner.best_words()): winner}
        for sentence, _ in first.ranking if lattice.frames <= _MOST_LATTICE_FRAMES else ():
            if sentence not in paths:
                chain = {at: [(word, at + 1)] for at, word in enumerate(sentence)}
                if path := self._search(chain, {len(sentence)}).best(blocks, beam):
                    paths[sentence] = path
        ranking = sorted(((key, each.score) for key, each in paths.items()), key=lambda e: -e[1])
        words = paths[ranking[0][0]].best_words()
        shares = lattice.confidences(words, SHARE_SCALE)
        if ranking[0][0] != first.ranking[0][0]:
            # The lattice may lack the new words. They take their share of what the old ones had.
            pair = [each for each in ranking if each[0] in (ranking[0][0], first.ranking[0][0])]
            least = _winners_share(pair) * min(first.shares, default=1.0)
            shares = [max(each, least) for each in shares]
        return Found(words, shares, ranking, lattice)

    def _search(
        self, onward: Mapping[int, Sequence[tuple[int, int]]], ends: Set[int]
    ) -> ProductSearch:
        words = restricted(self._words, onward, ends)
        return product_search(self._model.product, self._model.search, words, self._said)


class StreamByStream:
    """Single words with no bound on the lag, and so with no product graph.

    The best pair of paths is the pair of best paths, so each stream is searched by itself, pauses
    included, and a word's scores are added.
    """

    def __init__(
        self, model: Model, words: WordAutomaton, said: Pronunciations, beam: float, width: float
    ) -> None:
        share = model.search.scaled(1 / len(model.units))
        tree = lexicon_tree(each_to_its_own_end(words), said)
        self._graphs = [
            search_graph(search_units(Product([each], Drift()), share), share, tree)
            for each in model.units
        ]
        self._pruning = pruning_for(self._graphs[0], beam).widened(width)
        self._columns = list(itertools.starmap(slice, itertools.pairwise(model.first_column)))

    def __call__(self, blocks: Blocks, nbest: int) -> Found | None:
        for factor in WIDENINGS:
            first, *others = (
                self._ends(index, blocks, factor) for index in range(len(self._graphs))
            )
            totals = {
                sentence: lattice.score + sum(each[sentence].score for each in others)
                for sentence, lattice in first.items()
                if all(sentence in each for each in others)
            }
            if len(totals) >= nbest:
                break
        if not totals:
            return None
        ranking = sorted(totals.items(), key=lambda each: -each[1])
        words = (lattice := first[ranking[0][0]]).best_words()
        return Found(words, [_winners_share(ranking)] * len(words), ranking[:nbest], lattice)

    def _ends(self, stream: int, blocks: Blocks, factor: float) -> dict[Sentence, Lattice]:
        lattice = decode(
            self._graphs[stream],
            self._pruning.widened(factor),
            lambda: (np.ascontiguousarray(each[:, self._columns[stream]]) for each in blocks()),
        )
        ends = sorted(lattice.by_end() if lattice else [], key=lambda each: each.score)
        return {_labels(each.best_words()): each for each in ends}


def _is_small(words: WordAutomaton) -> bool:
    if words.backoff_targets.max() != NONE or len(words.others.weights) > _MOST_JOINTS:
        return False
    listed = spelled_out(words)
    return bool(
        (np.diff(listed.first_arc) + 1)[listed.targets].sum() + len(listed.words) <= _MOST_JOINTS
    )


def found_in(lattice: Lattice, nbest: int) -> Found:
    words = lattice.best_words()
    rivals = lattice.best_sentences(nbest) if nbest > 1 else []
    ranking = [(_labels(words), lattice.score), *rivals]
    return Found(words, lattice.confidences(words, SHARE_SCALE), ranking, lattice)


def _winners_share(ranking: list[tuple[Sentence, float]]) -> float:
    return 1 / sum(math.exp(SHARE_SCALE * (each - ranking[0][1])) for _, each in ranking)


def _labels(words: list[Span]) -> Sentence:
    return tuple(each.label for each in words)
