"""A language as its pack describes it: pronunciation, spelling, syllables and related phones."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vymova.arrays import Ints, ints
from vymova.errors import VymovaError, listing, suggest
from vymova.formats.files import as_path, read_text
from vymova.language.pack_file import Pack, parse_pack
from vymova.language.pronouncing import Pronouncer
from vymova.language.rewriting import EDGE, MOST_ITEMS, Tables, rewrite, tables_of
from vymova.language.rows import Rows
from vymova.language.syllables import Syllabifier

BUILT_IN = Path(__file__).with_name("packs")
LARGEST_FILE = 1_000_000


class Language:
    """Two languages are equal when their packs' texts are."""

    def __init__(self, source: str, pack: Pack) -> None:
        names = pack.phones.names
        self._pack = pack
        self.name = pack.name
        self.source = source
        """The pack's text."""
        self.alphabet = pack.alphabet
        self.phones = tuple(names[1:])
        self.classes = {
            name: tuple(dict.fromkeys(names[each] for each in members))
            for name, members in pack.phones.classes.items()
        }
        """The classes of phones."""
        self.vowels = frozenset(self.classes["vowel"])
        self.unstressed = {names[twin]: names[each] for each, twin in pack.phones.stressed.items()}
        """Each stressed phone's unstressed twin."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Language) and self.source == other.source

    def __hash__(self) -> int:
        return hash(self.source)

    def __repr__(self) -> str:
        return f"Language({self.name!r})"

    def pronounce_all(self, words: Rows, alphabet: str) -> tuple[Ints, Rows]:
        """For each pronunciation, its word's number, ascending, and its places in `phones`.

        The words are places in `alphabet`: case-folded and composed, with U+0301 after a stressed
        vowel. One with a character that the pack lacks, or with no sound, gets no pronunciation.
        """
        return self._pronouncer(words, alphabet)

    def pronounce(self, word: str) -> tuple[tuple[str, ...], ...]:
        """The pronunciations of one word, which is written as for `pronounce_all`."""
        _, found = self.pronounce_all(Rows(ints([0, len(word)]), np.arange(len(word))), word)
        return tuple(tuple(self.phones[each] for each in found.row(n)) for n in range(found.size))

    def spell(self, phones: Sequence[str]) -> str:
        """A likely spelling. A pack with no rules for it gives the phones' names."""
        text = ints([EDGE, *self._numbers(phones), EDGE])
        if not (count := len(self._pack.spelling_rules)):
            return "".join(phones)
        letters = np.empty(MOST_ITEMS * len(text), np.int32)
        size = rewrite(self._spelling, 0, count, False, text, len(text), letters)
        return "".join(self._pack.letters.names[each] for each in letters[1 : size - 1])

    def syllables(self, phones: Sequence[str]) -> list[tuple[str, ...]]:
        """One for each vowel. Phones with no vowel among them make one."""
        cuts = [0, *self._syllabifier.starts(self._numbers(phones)), len(phones)]
        return [tuple(phones[start:end]) for start, end in itertools.pairwise(cuts) if start < end]

    def relatives(self, phone: str) -> list[str]:
        """All other phones, nearest first: those stated, its twin in stress, then by classes."""
        (number,) = self._numbers([phone])
        stated = [self._pack.phones.names[each] for each in self._pack.relatives.get(number, ())]
        plain = self.unstressed.get(phone, phone)
        twins = [each for each in self.phones if self.unstressed.get(each, each) == plain]

        def distance(other: str) -> tuple[bool, float]:
            """A small class says more of its members than a large one."""
            shared = [each for each in self.classes.values() if phone in each and other in each]
            is_other_kind = (phone in self.vowels) != (other in self.vowels)
            return is_other_kind, -sum(1 / len(each) for each in shared)

        ranked = dict.fromkeys([*stated, *twins, *sorted(self.phones, key=distance)])
        return [each for each in ranked if each != phone]

    def _numbers(self, phones: Sequence[str]) -> list[int]:
        try:
            return [self._pack.phones.numbers[phone] for phone in phones]
        except KeyError as error:
            (phone,) = error.args
            raise VymovaError(
                self._pack.where, f"it has no phone '{phone}'", suggest(phone, self.phones)
            ) from None

    @functools.cached_property
    def _pronouncer(self) -> Pronouncer:
        return Pronouncer(self._pack)

    @functools.cached_property
    def _spelling(self) -> Tables:
        return tables_of(self._pack.spelling_rules, self._pack.phones.count)

    @functools.cached_property
    def _syllabifier(self) -> Syllabifier:
        return Syllabifier(self._pack)


def parse_language(text: str, where: object) -> Language:
    """`where` names the text in messages."""
    return Language(text, parse_pack(text, str(where)))


def find_language(code_or_path: str | os.PathLike[str]) -> Language:
    """A built-in pack by its code, or else the pack in a file."""
    built_in = {each.stem: each for each in sorted(BUILT_IN.glob("*.pack"))}
    if isinstance(code_or_path, str) and (own := built_in.get(code_or_path.strip().lower())):
        return parse_language(own.read_text("utf-8"), own)
    path = as_path(code_or_path)
    if not os.path.isfile(path):  # noqa: PTH113  (pathlib's fails on a very long name)
        raise VymovaError(
            f"language '{code_or_path}'",
            "it is neither a built-in code nor a file",
            f"Choose from {listing(built_in)}, or give the path of a language pack",
        )
    if path.stat().st_size > LARGEST_FILE:
        raise VymovaError(path, "it is over 1 MB, too large for a language pack", "Check the path")
    return parse_language(read_text(path), path)
