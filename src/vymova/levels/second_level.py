"""Level 2 put together: distortions, a vocabulary, and phone n-grams for other words."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from vymova.arrays import NONE, ints
from vymova.language.lexicon import Lexicon
from vymova.language.ngrams import Ngrams, estimate
from vymova.language.pronunciations import Pronunciations, Variants, flatten
from vymova.language.spelling import fold
from vymova.language.word_automaton import WordAutomaton, word_loop
from vymova.levels.candidates import Said
from vymova.levels.channel import channel_of
from vymova.levels.distortions import Distortions
from vymova.levels.matcher import COSTS, NO_SPELLING, Matcher
from vymova.levels.syllable_sets import drawn_words
from vymova.levels.tokens import NEW_WORD, Spelling
from vymova.search.lexicon_tree import lexicon_tree

_PHONE_ORDER = 3
_NEW_WORD = -10.0  # the log probability of one, before that of its phones


def word_matcher(distortions: Distortions, words: WordAutomaton, said: Pronunciations) -> Matcher:
    """New words may come wherever any word of the lexicon may, so never in a grammar."""
    others, spelling = words.others, NO_SPELLING
    if others.source != NONE and (ngrams := _phone_ngrams(distortions, words, said)):
        spelling = Spelling(ngrams, int(others.source), int(others.target), _NEW_WORD)
    return Matcher(channel_of(distortions), lexicon_tree(words, said), COSTS, spelling)


def phone_matcher(distortions: Distortions, words: WordAutomaton, said: Pronunciations) -> Matcher:
    """Every word is new: the phone triples inside the words of a free loop stand in for them."""
    ngrams = _phone_ngrams(distortions, words, said)
    assert ngrams is not None
    tree = lexicon_tree(word_loop(np.full(1, -np.inf, np.float32)), flatten([]))
    return Matcher(channel_of(distortions), tree, COSTS, Spelling(ngrams, 0, 0, 0.0))


def speller(lexicon: Lexicon, names: Sequence[str]) -> Callable[[Sequence[int]], tuple[str, bool]]:
    """What gives the spelling of some units, and whether the lexicon lacks that too."""
    language = lexicon.language

    def spell(units: Sequence[int]) -> tuple[str, bool]:
        phones = [names[each] for each in units]
        if language and set(phones) <= set(language.phones):
            text = language.spell(phones)
        else:
            text = ("" if lexicon.kind == "letters" else "_").join(phones)
        entry = replace(lexicon, behind=None).listed(fold(text))
        return (entry.spelling, False) if entry else (text, True)

    return spell


class Writer:
    """Gives a word's text, and whether it is new."""

    def __init__(
        self,
        lexicon: Lexicon,
        names: Sequence[str],
        spelling: Callable[[int], str],
        said: Pronunciations,
    ) -> None:
        self._spell, self._spelling, self._said = speller(lexicon, names), spelling, said

    def word(self, said: Said) -> tuple[str, bool]:
        if said.word == NEW_WORD:
            return self.spelled(said.units)
        return self._spelling(said.word), False

    def spelled(self, units: Sequence[int]) -> tuple[str, bool]:
        """What sounds just like a listed word is that word."""
        text, is_new = self._spell(units)
        for part in self._said if is_new else ():
            if word := _word_said_as(part, units):
                return self._spelling(word), False
        return text, is_new


def _word_said_as(part: Variants, units: Sequence[int]) -> int | None:
    def symbol_at(depth: int, row: int) -> list[int]:
        return list(part.rows.row(row)[depth : depth + 1])

    # Rows are sorted by their symbols, and several symbols may share a unit.
    ranges = [range(len(part.words))]
    for depth, unit in enumerate(units):
        key = partial(symbol_at, depth)
        ranges = [
            found
            for rows in ranges
            for symbol in np.flatnonzero(part.units == unit).tolist()
            if (
                found := rows[
                    bisect_left(rows, [symbol], key=key) : bisect_right(rows, [symbol], key=key)
                ]
            )
        ]
    whole = (rows[0] for rows in ranges if rows and not symbol_at(len(units), rows[0]))
    return next((int(part.words[row]) + part.first_word for row in whole), None)


def _phone_ngrams(
    distortions: Distortions, words: WordAutomaton, said: Pronunciations
) -> Ngrams | None:
    drawn = drawn_words(said, words.others.weights)
    if not drawn.size:
        return None
    count = len(distortions.hidden) - 1
    return estimate(ints(drawn.symbols), drawn.first, _PHONE_ORDER, count=count)
