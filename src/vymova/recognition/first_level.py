"""Level 1: the phones of a recording, heard by a search that knows syllables and no words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np

from vymova.arrays import Doubles, Floats, Ints, ints, offsets_of
from vymova.automata.unit_table import PAUSE, PLACES, UnitTable
from vymova.errors import VymovaError, suggest
from vymova.formats.files import PathLike, as_path
from vymova.language.lexicon import Lexicon
from vymova.language.lexicon_sources import given_lexicon
from vymova.language.ngrams import MAX_ORDER
from vymova.levels.heard import Heard
from vymova.levels.syllable_sets import Kind, SyllableSet, drawn_words, syllable_set
from vymova.recognition.decoding import search_units
from vymova.recognition.searches import POSTERIOR_SCALE, Blocks
from vymova.recognition.vocabulary import WordCoder
from vymova.search.graph import Costs, Graph, searchable
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.paths import WIDENINGS, Pruning
from vymova.search.settling import SettlingDecoder
from vymova.search.unit_graph import UnitGraph, unit_graph

if TYPE_CHECKING:
    from vymova.recognition.model import Model
    from vymova.search.lattice import Lattice

SmallUnits: TypeAlias = Literal["syllables", "phones"]

_ORDER = 3
_ENOUGH_WIDENING = 3
_COSTS, _FREE_COSTS = Costs(11.0, 0.0, 5.0), Costs(5.0, 0.0, 5.0)
_PRUNING = Pruning(130.0, 300, 50.0, looks_ahead=True, twin_beam=30.0)
_DOUBTING = _PRUNING._replace(beam=110.0, lattice_beam=60.0)


class FirstLevel:
    """Threads can share it.

    Syllables of a `kind` come from `lexicon`, or else from the model's own, unless `syllables`
    gives them. They follow an n-gram of an `order`, or are free at 0, as phones are by default.
    A `doubtful` one suits level 2: it keeps more rivals, and is free by default, since an n-gram
    would turn misheard phones into other words.
    """

    def __init__(
        self,
        model: Model,
        units: SmallUnits = "syllables",
        *,
        lexicon: Lexicon | PathLike | None = None,
        kind: Kind | None = None,
        order: int | None = None,
        syllables: SyllableSet | None = None,
        beam_factor: float = 1.0,
        doubtful: bool = False,
    ) -> None:
        if syllables is None:
            order = (0 if units == "phones" or doubtful else _ORDER) if order is None else order
            syllables = syllables_for(
                model, lexicon, "phones" if units == "phones" else kind, order
            )
        self.syllables = syllables
        count = len(model.unit_names)
        self._graph = Graph(
            lexicon_tree(syllables.automaton(), syllables.pronunciations(count)),
            _COSTS if syllables.has_contexts else _FREE_COSTS,
            searchable(_with_places(search_units(model.product, model.search).table)),
        )
        self._pruning = (_DOUBTING if doubtful else _PRUNING).widened(beam_factor)
        self._units = ints(np.repeat(np.arange(count), len(PLACES)))
        self._columns = [
            (first + np.concatenate(own), offsets_of([len(each) for each in own])[:-1])
            for table, first in zip(model.units, model.first_column, strict=False)
            for own in [[np.unique(table.columns_of(unit)) for unit in range(count)]]
        ]

    def hear(self, blocks: Blocks) -> Heard:
        """The lattice of phones. It has no arcs if the recording is too short for any."""
        return self.listen(blocks).lattice()

    def nbest(self, blocks: Blocks, count: int) -> list[tuple[Heard, float]]:
        return self.listen(blocks, count).nbest(count)

    def listen(self, blocks: Blocks, count: int = 1) -> Stretch:
        """One search for both the lattice and the list. It widens until that has `count`."""
        for factor in WIDENINGS:
            pruning = self._pruning.widened(factor)
            if count > 1 and factor > 1:
                pruning = pruning._replace(lattice_beam=pruning.beam, twin_beam=pruning.beam / 2)
            listening = Listening(self, pruning)
            for scores in blocks():
                listening.advance(scores)
            graph = (found := listening.rest()).graph
            enough = count == 1 or factor >= _ENOUGH_WIDENING
            if len(graph.units) and (enough or len(graph.best_paths(count)) == count):
                break
        return found

    def pieces(self, blocks: Iterable[Floats]) -> Iterator[Heard]:
        """Lattices as soon as they are settled. Each starts where the one before it ended."""
        listening = Listening(self)
        for scores in blocks:
            listening.advance(scores)
            if found := listening.settled():
                yield found.lattice()
        if len((found := listening.rest()).graph.units):
            yield found.lattice()

    def fits(self, scores: Floats) -> Floats:
        """Frames × units: how far each unit's best state is below the frame's best."""
        best = [np.maximum.reduceat(scores[:, own], first, axis=1) for own, first in self._columns]
        total: Floats = np.sum([each - each.max(axis=1, keepdims=True) for each in best], axis=0)
        return total


class Listening:
    """One recording, a block of frames at a time."""

    def __init__(self, level: FirstLevel, pruning: Pruning | None = None) -> None:
        self._level = level
        self._decoder = SettlingDecoder(level._graph, pruning or level._pruning)
        self._fits = [np.zeros((0, len(level._units) // len(PLACES)), np.float32)]
        self._start = 0

    def advance(self, scores: Floats) -> None:
        self._decoder.advance(scores)
        self._fits.append(self._level.fits(scores))

    def settled(self) -> Stretch | None:
        """What has not been given yet, as far as no later frame can change its best path."""
        lattice = self._decoder.settled()
        return self._stretch(lattice) if lattice else None

    def rest(self) -> Stretch:
        """What has not been given yet, if the recording ends here."""
        if (lattice := self._decoder.lattice()) and lattice.frames > self._start:
            return self._stretch(lattice)
        none = ints([])
        return Stretch(UnitGraph(none, none, none, np.empty(0), ints([self._start])), self._fits[0])

    def _stretch(self, lattice: Lattice) -> Stretch:
        own, later = np.split(np.concatenate(self._fits), [lattice.frames - self._start])
        self._fits, self._start = [later], lattice.frames
        return Stretch(unit_graph(lattice, self._level._units), own)


class Stretch:
    """What was heard in some frames."""

    def __init__(self, graph: UnitGraph, fits: Floats) -> None:
        self.graph = graph
        self._sums = np.zeros((len(fits) + 1, fits.shape[1]))
        np.cumsum(fits, axis=0, dtype=float, out=self._sums[1:])

    def lattice(self, beam: float = _PRUNING.lattice_beam) -> Heard:
        """With one node for a frame, so a path may change from one sequence to another there."""
        graph = self.graph.within(beam)
        (size, units), start = self._sums.shape, graph.times[0]
        bounds = (graph.times[each] - start for each in (graph.sources, graph.targets))
        keys = np.ravel_multi_index((*bounds, graph.units), (size, size, units))
        keys, numbers = np.unique(keys, return_inverse=True)
        shares = np.bincount(numbers, graph.shares(POSTERIOR_SCALE)) + np.finfo(float).tiny
        starts, stops, phones = map(ints, np.unravel_index(keys, (size, size, units)))
        times = np.union1d(0, stops)
        return Heard(
            ints(times.searchsorted(starts)),
            ints(times.searchsorted(stops)),
            phones,
            (stops - starts).astype(np.float32),
            self._fit(starts, stops, phones).astype(np.float32),
            np.log(shares / np.bincount(starts, shares)[starts]).astype(np.float32),
            ints(times + start),
        )

    def nbest(self, count: int) -> list[tuple[Heard, float]]:
        """Up to `count` sequences that differ in more than pauses, with their log scores."""
        graph, found = self.graph, []
        for arcs, score in graph.best_paths(count):
            phones, ends = graph.units[arcs], graph.times[graph.targets[arcs]] - graph.times[0]
            heard = Heard.sequence(phones, ends, self._fit(np.append(0, ends)[:-1], ends, phones))
            found.append((heard._replace(times=heard.times + graph.times[0]), score))
        return found

    def confidences(self, sequence: Heard) -> Doubles:
        """For each phone of a sequence, the share of all paths that have it at its middle frame."""
        graph, changes = self.graph, np.zeros_like(self._sums)
        shares, times = graph.shares(POSTERIOR_SCALE), graph.times - graph.times[0]
        np.add.at(changes, (times[graph.sources], graph.units), shares)
        np.add.at(changes, (times[graph.targets], graph.units), -shares)
        middles = (sequence.times[:-1] + sequence.times[1:] - 1) // 2 - graph.times[0]
        found: Doubles = changes.cumsum(axis=0)[middles, sequence.phones].clip(0, 1)
        return found

    def _fit(self, starts: Ints, stops: Ints, phones: Ints) -> Doubles:
        mean: Doubles = (self._sums[stops, phones] - self._sums[starts, phones]) / (stops - starts)
        return mean


def syllables_for(
    model: Model,
    lexicon: Lexicon | PathLike | None = None,
    kind: Kind | None = None,
    order: int = _ORDER,
) -> SyllableSet:
    """The syllables of a lexicon's likeliest words, or else of the model's own."""
    if model.lexicon.kind == "words":
        cause = "its units are whole words, so it hears no phones or syllables"
        raise VymovaError("the model", cause, "Train it with phones or letters as its units")
    where: object = "the model's vocabulary"
    warns = not isinstance(lexicon, Lexicon)  # whoever opened one has told of its missing phones
    if not isinstance(lexicon, Lexicon):
        where = where if lexicon is None else as_path(lexicon)
        lexicon = given_lexicon(lexicon, model.lexicon)
    language = model.lexicon.language or lexicon.language
    has_vowels = language and language.vowels & set(model.unit_names)
    kind = kind or ("open" if has_vowels else "learned")
    if kind not in get_args(Kind):
        raise VymovaError(f"kind={kind!r}", "there is no such kind", suggest(kind, get_args(Kind)))
    if kind in ("rules", "open") and not has_vowels:
        cause = "these syllables need the vowels of a language pack, and the model has none"
        raise VymovaError(f"kind={kind!r}", cause, "Use 'learned', or train with --language")
    if not 0 <= order <= MAX_ORDER:
        raise VymovaError(f"order={order}", "it is out of range", f"Give 0 to {MAX_ORDER}")
    words = WordCoder(model, lexicon, where, warns=warns).free_vocabulary(isolated=True)
    drawn = drawn_words(words.pronunciations, words.automaton.others.weights)
    return syllable_set(drawn, model.unit_names, language, kind, order)


def _with_places(table: UnitTable) -> UnitTable:
    """A unit for each place in the word, since the search knows only places in the syllable."""
    lefts, _, rights, places = table.choice.shape
    by_place = table.choice.transpose(0, 1, 3, 2).reshape(lefts, -1, rights, 1)
    choice = np.repeat(by_place, places, axis=3)
    choice[:, PAUSE] = table.choice[:, PAUSE]  # the search itself starts the pause
    left, right = (np.repeat(each, places) for each in (table.left_class, table.right_class))
    return table._replace(choice=choice, left_class=left, right_class=right)
