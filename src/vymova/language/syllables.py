"""Phones to syllables, by the phones that meet between two vowels."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from vymova.arrays import ints
from vymova.language.pack_file import Pack
from vymova.language.rewriting import fits, tables_of


class Syllabifier:
    def __init__(self, pack: Pack) -> None:
        self._vowels = frozenset(pack.phones.classes["vowel"])
        self._tables = tables_of(pack.boundaries, pack.phones.count)
        self._known: dict[tuple[int, ...], int] = {}

    def starts(self, phones: Sequence[int]) -> list[int]:
        """Where each syllable but the first begins."""
        vowels = [at for at, phone in enumerate(phones) if phone in self._vowels]
        starts = []
        for first, last in itertools.pairwise(vowels):
            stretch = tuple(phones[first : last + 1])
            if stretch not in self._known:
                self._known[stretch] = self._boundary(stretch)
            starts.append(first + self._known[stretch])
        return starts

    def _boundary(self, stretch: Sequence[int]) -> int:
        """The first place where the first rule fits, or else right after the vowel."""
        tables, text = self._tables, ints(stretch)
        for rule, at in itertools.product(range(len(tables.widths)), range(1, len(text))):
            left = fits(tables, 2 * rule, text, at - 1, -1, -1)
            if left and fits(tables, 2 * rule + 1, text, at, len(text), 1):
                return at
        return 1
