"""Up to millions of words with their pronunciations, in flat arrays that can stay on the disk."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import NONE, Array, Floats, Ints, ints, members, offsets_of
from vymova.language.entries import Entry, Pronunciation
from vymova.language.rows import Rows, as_lines, positions, rows_of_lines, taken

if TYPE_CHECKING:
    from vymova.language.learned import Guesser

_SYMBOLS_AT_ONCE = 1 << 20
_WORDS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Forms:
    """Words are numbered in the order of their keys, and variants in that of their sounds."""

    alphabet: str
    keys: Rows
    respelled: Ints
    """The words, ascending, that are not spelled as their keys."""
    spellings: Rows
    """Of those, in UTF-8."""
    chances: Floats
    """Each word's log probability. Empty where nothing was counted."""
    phones: tuple[str, ...]
    said: Rows
    """Each variant's places in `phones`. A word with no variant is heard as a pause."""
    words: Ints
    """Each variant's word."""
    weights: Floats
    """Each variant's log probability, relative to its word's likeliest."""
    stresses: Array
    by_word: Ints
    """The variants in the order of their words."""
    learned: dict[str, Array] = field(default_factory=dict)
    """The arrays of `guesser`, if it was learned before the forms were saved."""

    def __len__(self) -> int:
        return self.keys.size

    def find(self, keys: Sequence[str]) -> Ints:
        """Each word's number, or `NONE`."""
        return positions(self.keys, rows_of_lines(as_lines(keys), self.alphabet)[0])

    def key(self, word: int) -> str:
        return "".join(self.alphabet[each] for each in self.keys.row(word))

    def spelling(self, word: int) -> str:
        at = int(self.respelled.searchsorted(np.int32(word)))
        if at < len(self.respelled) and self.respelled[at] == word:
            return bytes(self.spellings.row(at)).decode(errors="replace")
        return self.key(word)

    def entry(self, word: int) -> Entry:
        start, stop = (
            bisect.bisect_left(self.by_word, each, key=self.words.item) for each in (word, word + 1)
        )
        return Entry(self.spelling(word), tuple(map(self.variant, self.by_word[start:stop])))

    def variant(self, number: int) -> Pronunciation:
        units = tuple(self.phones[each] for each in self.said.row(number))
        probability = round(math.exp(self.weights[number]), 6)
        return Pronunciation(units, probability, self.stresses.item(number))

    def __iter__(self) -> Iterator[Entry]:
        """As `entry` gives them, but many at a time."""
        letters, phones = np.array(list(self.alphabet), object), np.array(self.phones, object)
        first, respelled = self._first_variants(), set(self.respelled.tolist())
        for start in range(0, len(self), _WORDS_AT_ONCE):
            words = np.arange(start, min(start + _WORDS_AT_ONCE, len(self)))
            variants = self.by_word[first[start] : first[words[-1] + 1]]
            said = map(
                Pronunciation,
                map(tuple, _named(taken(self.said, variants), phones)),
                np.exp(self.weights[variants], dtype=float).round(6).tolist(),
                self.stresses[variants].tolist(),
            )
            counts = (first[words + 1] - first[words]).tolist()
            keys = _named(taken(self.keys, words), letters)
            for word, key, count in zip(words.tolist(), keys, counts, strict=True):
                spelling = self.spelling(word) if word in respelled else "".join(key)
                yield Entry(spelling, tuple(itertools.islice(said, count)))

    def look_up(self, key: str) -> Entry | None:
        return self.look_up_all([key])[0]

    def look_up_all(self, keys: Sequence[str]) -> list[Entry | None]:
        return [None if word == NONE else self.entry(word) for word in self.find(keys).tolist()]

    def words_with(self, phone: int, most: int) -> list[int]:
        """Some of the words that have a phone."""
        found: dict[int, None] = {}
        for start in range(0, len(self.said.symbols), _SYMBOLS_AT_ONCE):
            places = np.flatnonzero(self.said.symbols[start : start + _SYMBOLS_AT_ONCE] == phone)
            variants = self.said.first.searchsorted(ints(start + places[: 4 * most]), "right") - 1
            found |= dict.fromkeys(self.words[variants].tolist())
            if len(found) >= most:
                break
        return list(found)[:most]

    def variants_of(self, words: Ints) -> tuple[Ints, Ints]:
        """The variants of each of `words` in turn, and their offsets."""
        places, offsets = members(self._first_variants(), words)
        return self.by_word[places], offsets

    def _first_variants(self) -> Ints:
        return offsets_of(np.bincount(self.words, minlength=len(self)))

    @cached_property
    def guesser(self) -> Guesser:
        """What these words teach about the pronunciation of others."""
        from vymova.language.learned import Guesser, learn_pronunciations

        if self.learned:
            return Guesser.from_arrays(self.learned, len(self.phones))
        return learn_pronunciations(taken(self.keys, self.words), self.said)


def _named(rows: Rows, names: Array) -> Iterator[list[str]]:
    flat = names[rows.symbols].tolist()
    return (flat[start:stop] for start, stop in itertools.pairwise(rows.first.tolist()))
