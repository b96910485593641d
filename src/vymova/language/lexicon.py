"""Words and the units that they are made of."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from vymova.errors import VymovaError, listing
from vymova.formats.dictionary import read_dictionary
from vymova.language.spelling import bare, fold, letters

UnitKind: TypeAlias = Literal["phones", "letters", "words"]

PAUSE_NAME = "<pause>"
_SILENT_PHONES = {"sil", "sp", "SIL", "pau"}
_JOINTS = re.compile(r"[-_/]|(?<=')")
_MOST_COMBINATIONS = 16


class Pronunciation(NamedTuple):
    units: tuple[str, ...]
    probability: float = 1.0


class Entry(NamedTuple):
    spelling: str
    pronunciations: tuple[Pronunciation, ...]
    """Empty for a word that is heard as a pause, such as `<sil>`."""
    heard: int = 0
    """How often training had the word."""


@dataclass(frozen=True)
class Lexicon:
    """Entries by folded spelling. With letters or words as units, any word can be pronounced."""

    kind: UnitKind
    entries: dict[str, Entry] = field(default_factory=dict)

    def look_up(self, token: str) -> Entry | None:
        """The entry for a typed word, in the typed spelling: whole, or else from its parts."""
        for spelling in (token, bare(token, "'."), bare(token, "'"), bare(token)):
            if entry := self.entries.get(fold(spelling)):
                return Entry(spelling, entry.pronunciations, entry.heard)
        word = fold(spelling)
        if self.kind == "phones":
            found = self._from_parts(word)
        else:
            units = letters(word) if self.kind == "letters" else (word,)
            found = (Pronunciation(units),) if units else ()
        return Entry(spelling, found) if found else None

    def is_pause(self, token: str) -> bool:
        """Whether the dictionary says that a typed word, such as `<sil>`, is not spoken."""
        entry = self.look_up(token)
        return entry is not None and not entry.pronunciations

    def entries_for(self, words: list[str], where: object) -> list[Entry]:
        """The entries of typed words that all need one, less those that are pauses."""
        found = [self.look_up(word) for word in words]
        if unknown := {bare(w): w for w, each in zip(words, found, strict=True) if not each}:
            fix = "Add it to the dictionary" if self.kind == "phones" else "Write it in letters"
            raise VymovaError(where, f"no pronunciation for {listing(unknown)}", fix)
        return [each for each in found if each and each.pronunciations]

    def with_words(self, spellings: Iterable[str]) -> Lexicon:
        """A lexicon that has counted these words, and spells each as they mostly do."""
        entries, respelled = dict(self.entries), set()
        for spelling, count in Counter(spellings).most_common():
            word = fold(spelling)
            if word in respelled:
                entries[word] = entries[word]._replace(heard=entries[word].heard + count)
            elif entry := self.look_up(spelling):
                entries[word] = entry._replace(heard=count)
                respelled.add(word)
        return replace(self, entries=entries)

    def _from_parts(self, word: str) -> tuple[Pronunciation, ...]:
        parts = [
            self.entries.get(part) or self.entries.get(bare(part))
            for part in _JOINTS.split(word)
            if part
        ]
        options = [part.pronunciations for part in parts if part and part.pronunciations]
        if not options or len(options) < len(parts):
            return ()
        return tuple(
            Pronunciation(
                tuple(unit for each in chosen for unit in each.units),
                math.prod(each.probability for each in chosen),
            )
            for chosen in itertools.islice(itertools.product(*options), _MOST_COMBINATIONS)
        )


def read_lexicon(path: Path, speller: Lexicon) -> tuple[Lexicon, list[str]]:
    """A pronouncing dictionary, or a word list that `speller` pronounces.

    Also gives the listed words that `speller` could not pronounce.
    """
    read = read_dictionary(path)
    if read.phones is None or read.probabilities is None:
        found = {word: speller.look_up(word) for word in read.words}
        listed = {fold(each.spelling): each._replace(heard=0) for each in found.values() if each}
        return Lexicon(speller.kind, listed), [word for word in found if not found[word]]

    entries: dict[str, Entry] = {}
    for typed, phones, probability in zip(read.words, read.phones, read.probabilities, strict=True):
        word = fold(typed)
        spelling, known, _ = entries.get(word) or Entry(typed, ())
        units = tuple(phone for phone in phones.split() if phone not in _SILENT_PHONES)
        if units and all(units != each.units for each in known):
            known += (Pronunciation(units, float(probability)),)
        entries[word] = Entry(spelling, known)
    return Lexicon("phones", entries), []
