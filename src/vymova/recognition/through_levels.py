"""A recording through levels 1 and 2, whose candidates are then rescored on the audio."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from vymova.arrays import Floats, ints
from vymova.automata.unit_table import PAUSE
from vymova.errors import VymovaError
from vymova.features.audio import Sound
from vymova.language.lexicon import Lexicon
from vymova.language.pronunciations import Pronunciations
from vymova.language.word_automaton import WordAutomaton
from vymova.levels.matcher import USUAL
from vymova.levels.second_level import Writer, word_matcher
from vymova.levels.shortlist import shortlist
from vymova.levels.tokens import NEW_WORD
from vymova.recognition.decoding import decode, pruning_for, search_graph, search_units, timed_word
from vymova.recognition.first_level import FirstLevel
from vymova.recognition.searches import LATTICE_BEAM, Blocks, Found, Spelled, found_in
from vymova.results import Word
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.paths import Pruning
from vymova.search.trace import WORD

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_TRUST = 130.0  # in level 2 beside the audio, if level 1 were always wrong
_FOLLOWED_FRAMES = 25


class ThroughLevels:
    """Level 1 takes its syllables from `lexicon`.

    `direct` builds a search for recordings in which level 1 hears too little for any sentence.
    """

    def __init__(
        self,
        model: Model,
        lexicon: Lexicon,
        words: WordAutomaton,
        said: Pronunciations,
        spelling: Callable[[int], str],
        width: float,
        direct: Callable[[], Callable[[Blocks, int], Found | None]],
    ) -> None:
        if model.distortions is None:
            fix = "Train with --recipe levels, or add one with 'vymova postprocess train --model'"
            raise VymovaError("--search levels", "the model has no post-processor", fix)
        self.first = FirstLevel(model, lexicon=lexicon, beam_factor=width, doubtful=True)
        self.second = word_matcher(model.distortions, words, said)
        self._writer = Writer(lexicon, model.unit_names, spelling, said)
        self._direct = cache(direct)
        self._trust = _TRUST * model.distortions.error_rate**2 / model.search.language_weight
        self._limits = USUAL.widened(width)
        self._settings, self._names, self._width = model.search, model.unit_names, width
        self._units = search_units(model.product, model.search)

    def __call__(self, blocks: Blocks, nbest: int) -> Found | None:
        return self._rescored(blocks, nbest) or self._direct()(blocks, nbest)

    def _rescored(self, blocks: Blocks, nbest: int) -> Found | None:
        heard = self.first.hear(blocks)
        if (matches := self.second.matches(heard, self._limits, nbest)) is None:
            return None
        few = shortlist(matches, self._trust)
        graph = search_graph(self._units, self._settings, lexicon_tree(few.automaton, few.said))
        pruning = Pruning(self._settings.beam, 1, 0.0)  # enough for a pause alone
        if few.words:
            pruning = pruning_for(graph, self._settings.beam, LATTICE_BEAM).widened(self._width)
        if (lattice := decode(graph, pruning, blocks, nbest)) is None:
            return None
        labels = [PAUSE]
        labels += (e if isinstance(e, int) else NEW_WORD - at for at, e in enumerate(few.words))
        relabelled = replace(lattice, links=lattice.links.copy())
        words = relabelled.links[:, WORD]
        words[words > PAUSE] = ints(labels)[words[words > PAUSE]]
        left = set(words[words > NEW_WORD - len(labels)].tolist())
        spelled = {
            label: Spelled(units, *self._writer.spelled(units))
            for label, units in zip(labels[1:], few.words, strict=True)
            if isinstance(units, tuple) and label in left
        }
        return replace(found_in(relabelled, nbest), spelled=spelled)

    def follow(self, blocks: Iterable[Floats], sound: Sound) -> Iterator[Word]:
        """Level 2 inside the first pass. Nothing is rescored."""
        short = (
            block[first : first + _FOLLOWED_FRAMES]
            for block in blocks
            for first in range(0, len(block), _FOLLOWED_FRAMES)
        )
        for said in self.second.follow(self.first.pieces(short), self._limits):
            text, new = self._writer.word(said)
            yield timed_word(text, said.span, None, self._names, sound, new)
