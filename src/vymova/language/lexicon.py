"""Words and the units that they are made of."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vymova.arrays import NONE
from vymova.errors import VymovaError, listing
from vymova.formats.files import PathLike
from vymova.language.entries import BY_RULES, Entry, Pronunciation, UnitKind, stress_place, united
from vymova.language.forms import Forms
from vymova.language.pack import Language, find_language
from vymova.language.spelling import bare, fold, letters, marked, without_stress

JOINTS = re.compile(r"[-_/]|(?<=')")
_HYPHENS = re.compile(r"[-_/]")  # where rules know apostrophes, those part nothing
_MOST_COMBINATIONS = 16
_MOST_REMEMBERED = 1 << 17


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Listed words by their folded spellings, and ways to pronounce the others."""

    kind: UnitKind
    entries: dict[str, Entry] = field(default_factory=dict)
    """Words from training or added by hand. They come before `forms`."""
    forms: Forms | None = None
    removed: frozenset[str] = frozenset()
    """Words of `forms` that count as unlisted."""
    language: Language | None = None
    behind: Lexicon | None = None
    """It pronounces the words that this one lacks, and adds none to the vocabulary."""

    def listed(self, key: str) -> Entry | None:
        if entry := self.entries.get(key):
            return entry
        if self.forms and key not in self.removed and (entry := self.forms.look_up(key)):
            return entry
        return self.behind.listed(key) if self.behind else None

    def look_up(self, token: str) -> Entry | None:
        """The entry for a typed word, in the typed spelling: listed, or else made for it."""
        known = self._looked_up
        if token in known:
            with contextlib.suppress(KeyError):  # another thread may have emptied it
                return known[token]
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        known[token] = found = self.listed_or_joined(token) or self._by_spelling(bare(token))
        return found

    def listed_or_joined(self, token: str) -> Entry | None:
        """A typed word's own entry, or else one from those of its parts."""
        if (entry := self.listed_as_typed(token)) or self.kind != "phones":
            return entry
        said = self._as_stressed(word := bare(token), self._from_parts(fold(word)))
        return Entry(word, said) if said else None

    def layers(self) -> list[Lexicon]:
        return [self, *(self.behind.layers() if self.behind else ())]

    def is_pause(self, token: str) -> bool:
        """Whether the dictionary says that a typed word, such as `<sil>`, is not spoken."""
        entry = self.listed_as_typed(token)
        return entry is not None and not entry.pronunciations

    def entries_for(self, words: list[str], where: object) -> list[Entry]:
        """The entries of typed words that all need one, less those that are pauses."""
        found = [self.look_up(word) for word in words]
        if unknown := [bare(word) for word, each in zip(words, found, strict=True) if not each]:
            cause = f"no pronunciation for {listing(dict.fromkeys(unknown))}"
            raise VymovaError(where, cause, self.how_to_add(unknown[0]))
        return [each for each in found if each and each.pronunciations]

    def how_to_add(self, word: str) -> str:
        if self.kind != "phones":
            return "Write it in letters"
        if any(char.isdigit() for char in word):
            return "Write numbers out in words"
        if self.language:
            return (
                f"Write it in the {self.language.name} alphabet, or give its phones in a dictionary"
            )
        return "Add it to the dictionary"

    def with_words(self, spellings: Iterable[str]) -> Lexicon:
        """A lexicon that has counted these words, and spells each as they mostly do."""
        typed: dict[str, list[Entry]] = defaultdict(list)
        for spelling, count in Counter(spellings).most_common():
            if entry := self.look_up(spelling):
                typed[fold(spelling)].append(entry._replace(heard=count))
        entries = dict(self.entries)
        for key, found in typed.items():
            known = self.listed(key)
            stressed = [each for each in found if stress_place(each.spelling)]
            groups = (
                each.pronunciations for each in [*filter(None, [known]), *(stressed or found)]
            )
            spelling, heard = without_stress(found[0].spelling), sum(each.heard for each in found)
            entries[key] = Entry(spelling, united(*groups), heard, found[0].guessed)
        return replace(self, entries=entries)

    def hidden_forms(self) -> list[int]:
        """The words of `forms` that were removed, or that `entries` replace."""
        keys = [*self.entries, *self.removed]
        return [e for e in self.forms.find(keys).tolist() if e != NONE] if self.forms else []

    def __len__(self) -> int:
        """How many words can be recognised."""
        listed = sum(bool(each.pronunciations) for each in self.entries.values())
        if not self.forms:
            return listed
        spoken = np.zeros(len(self.forms), bool)
        spoken[self.forms.words], spoken[self.hidden_forms()] = True, False
        return listed + int(np.count_nonzero(spoken))

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Entry]:
        """The words that can be recognised."""
        entries: Iterable[Entry] = self.entries.values()
        if self.forms:
            hidden = set(self.hidden_forms())
            shown = (each for word, each in enumerate(self.forms) if word not in hidden)
            entries = itertools.chain(entries, shown)
        return (each for each in entries if each.pronunciations)

    @cached_property
    def teacher(self) -> Forms | None:
        """The words from which the pronunciation of others can be learned."""
        from vymova.language.lexicon_builder import forms_of

        if self.kind != "phones" or self.language:
            return None
        if self.forms and (not self.behind or len(self.forms) > len(self.behind)):
            return self.forms if len(self.forms.words) else None
        if self.behind:
            return self.behind.teacher
        return forms_of(self.entries.values()) if len(self) else None

    def _from_parts(self, key: str) -> tuple[Pronunciation, ...]:
        names = [each for each in (_HYPHENS if self.language else JOINTS).split(key) if each]
        parts = [self.listed(name) or self.listed(bare(name)) for name in names]
        options = [part.pronunciations for part in parts if part and part.pronunciations]
        if not options or len(options) < len(parts):
            return ()
        return tuple(
            Pronunciation(
                tuple(unit for each in chosen for unit in each.units),
                math.prod(each.probability for each in chosen),
                BY_RULES if all(each.stress == BY_RULES for each in chosen) else 0,
            )
            for chosen in itertools.islice(itertools.product(*options), _MOST_COMBINATIONS)
        )

    @cached_property
    def _looked_up(self) -> dict[str, Entry | None]:
        return {}

    def listed_as_typed(self, token: str) -> Entry | None:
        for spelling in dict.fromkeys((token, bare(token, "'."), bare(token, "'"), bare(token))):
            if entry := self.listed(fold(spelling)):
                said = self._as_stressed(spelling, entry.pronunciations)
                return entry._replace(spelling=spelling, pronunciations=said)
        return None

    def _by_spelling(self, word: str) -> Entry | None:
        from vymova.language.sayings import by_spelling

        if self.kind == "words":
            return Entry(word, (Pronunciation((fold(word),)),)) if word else None
        if self.kind == "letters":
            return Entry(word, (Pronunciation(units),)) if (units := letters(fold(word))) else None
        found = by_spelling(self, [marked(word)]).pronunciations()
        return Entry(word, found, guessed=not self.language) if found else None

    def _as_stressed(
        self, typed: str, found: tuple[Pronunciation, ...]
    ) -> tuple[Pronunciation, ...]:
        """Those that a stress mark selects. Rules follow the mark, but overrule no dictionary."""
        if not found or not (place := stress_place(typed)):
            return found
        ruled = self.language.pronounce(marked(typed)) if self.language else ()
        chosen = tuple(each for each in found if each.stress == place or each.units in ruled)
        if not chosen and all(each.stress == BY_RULES for each in found):
            chosen = tuple(Pronunciation(each, 1.0, BY_RULES) for each in ruled)
        return chosen or found


def speller(language: PathLike | None) -> Lexicon:
    """What pronounces words where there is no dictionary."""
    if language is None:
        return Lexicon("letters")
    return Lexicon("phones", language=find_language(language))
