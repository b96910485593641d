"""Three ways to cut many words into syllables. Each marks the phones that start one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vymova.arrays import Array, Flags, Ints, ints, owners
from vymova.language.pack import Language
from vymova.language.rows import Rows, repeats, sorted_order, taken

_ROUNDS = 8
_LONGEST = 4
_FEWEST = 5  # showings of a pair that is joined
_FIRST_JOINS = 32


def distinct(rows: Rows) -> tuple[Rows, Ints]:
    """The different rows in dictionary order, and each row's number there."""
    order = sorted_order(rows)
    is_new = ~repeats(taken(rows, order))
    numbers = np.empty(rows.size, np.int32)
    numbers[order] = np.cumsum(is_new) - 1
    return taken(rows, order[is_new]), numbers


def word_starts(words: Rows) -> Flags:
    starts = np.zeros(len(words.symbols), bool)
    starts[words.first[:-1]] = True
    return starts


def open_cuts(words: Rows, is_vowel: Flags) -> Flags:
    """After each vowel. So only a word's last syllable can end in a consonant."""
    starts = word_starts(words)
    starts[1:] |= is_vowel[words.symbols[:-1]]
    return starts


def rule_cuts(words: Rows, is_vowel: Flags, names: Sequence[str], language: Language) -> Flags:
    """The pack is asked once about each run of phones from a vowel to the next."""
    vowels = ints(np.flatnonzero(is_vowel[words.symbols]))
    inside = np.flatnonzero(np.diff(owners(words.first)[vowels]) == 0)
    bounds = np.column_stack((vowels[inside], vowels[inside + 1] + 1)).ravel()
    runs, numbers = distinct(taken(Rows(bounds, words.symbols), 2 * np.arange(len(inside))))
    sizes = [
        len(language.syllables([names[each] for each in runs.row(run)])[0])
        for run in range(runs.size)
    ]
    starts = word_starts(words)
    starts[vowels[inside] + ints(sizes)[numbers]] = True
    return starts


def learned_cuts(words: Rows) -> Flags:
    """From single phones, round by round, join the neighbours that most belong together."""
    opens, places = word_starts(words), np.arange(len(words.symbols))
    pieces = words.symbols.astype(np.int64)
    for turn in range(_ROUNDS):
        width, sizes = int(pieces.max()) + 1, np.diff(places, append=len(opens))
        free = np.flatnonzero(~opens[places[1:]] & (sizes[:-1] + sizes[1:] <= _LONGEST))
        keys = pieces[free] * width + pieces[free + 1]
        pairs, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        singles = np.bincount(pieces)
        expected = singles[pairs // width] / len(pieces) * singles[pairs % width]
        gains = np.where(counts >= _FEWEST, counts * np.log(counts / expected), 0)
        ranks = np.zeros(len(pieces) + 1, np.int64)
        ranks[free + 1] = _ranks(gains, _FIRST_JOINS << turn)[numbers]
        # Of two joins that want one piece, the better is made.
        joins = np.flatnonzero((ranks[1:-1] > ranks[:-2]) & (ranks[1:-1] >= ranks[2:]))
        pieces[joins] = width + ranks[joins + 1]
        pieces, places = np.delete(pieces, joins + 1), np.delete(places, joins + 1)
    starts = np.zeros_like(opens)
    starts[places] = True
    return starts


def _ranks(gains: Array, most: int) -> Array:
    """Rising from 1 among the best gains above 0, and 0 for the others."""
    best = np.argsort(gains, kind="stable")[-most:]
    ranks = np.zeros(len(gains), np.int64)
    ranks[best] = (1 + np.arange(len(best))) * (gains[best] > 0)
    return ranks
