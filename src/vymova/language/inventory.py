"""Pronunciations in the units that a model has."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from vymova.arrays import NONE, Array
from vymova.language.entries import RAREST_PRONUNCIATION, Entry
from vymova.language.forms import Forms
from vymova.language.lexicon import Lexicon
from vymova.language.pronunciations import Coded
from vymova.language.rows import taken

_MOST_WORDS_COMPARED = 100_000
_MOST_PHONES_COMPARED = 1000


class Inventory:
    """A model's units. With a lexicon, a unit that the model lacks is said as its nearest one."""

    def __init__(self, names: Sequence[str], lexicon: Lexicon | None = None) -> None:
        self._names, self._lexicon = names[1:], lexicon
        self._numbers = {name: number for number, name in enumerate(names) if number}
        self._stand_ins: dict[str, str | None] = {}

    def number(self, unit: str) -> int | None:
        return self._numbers.get(unit) or self._numbers.get(self.stand_in(unit) or "")

    def stand_in(self, unit: str) -> str | None:
        """`None` for a unit that needs none, too."""
        if unit in self._numbers or self._lexicon is None:
            return None
        if unit not in self._stand_ins:
            self._stand_ins[unit] = self._nearest(unit, self._lexicon)
        return self._stand_ins[unit]

    def missing(self, entry: Entry) -> list[str]:
        units = (unit for each in entry.pronunciations for unit in each.units)
        return sorted({unit for unit in units if self.number(unit) is None})

    def code(self, entry: Entry) -> tuple[Coded, ...]:
        """The pronunciations that the model can say."""
        sayable = [
            (numbers, max(each.probability, RAREST_PRONUNCIATION))
            for each in entry.pronunciations
            if each.units and None not in (numbers := tuple(map(self.number, each.units)))
        ]
        best = max((probability for _, probability in sayable), default=1.0)
        return tuple(Coded(units, math.log(chance / best)) for units, chance in sayable)  # type: ignore[arg-type]

    def _nearest(self, unit: str, lexicon: Lexicon) -> str | None:
        from vymova.language.relatives import nearest_phone

        language = lexicon.language
        if language and unit in language.phones:
            return next((each for each in language.relatives(unit) if each in self._numbers), None)
        if _base(unit) and (alike := [e for e in self._names if _base(e) == _base(unit)]):
            return alike[0]
        if lexicon.kind == "phones" and (found := nearest_phone(unit, self._names)):
            return found
        for forms in (each.forms for each in lexicon.layers()):
            if forms and unit in forms.phones and len(forms.phones) <= _MOST_PHONES_COMPARED:
                known = [
                    each in self._numbers and (lexicon.kind == "phones" or _alike(each, unit))
                    for each in forms.phones
                ]
                return _by_neighbours(forms, forms.phones.index(unit), np.array(known))
        return None


def _base(unit: str) -> str:
    """A unit without stress digits, length signs and diacritics."""
    parts = unicodedata.normalize("NFD", unit)
    return "".join(char for char in parts if unicodedata.category(char) in ("Ll", "Lu", "Lo"))


def _alike(letter: str, other: str) -> bool:
    """Whether two letters are of one script, and neither is a digit."""
    first, second = (unicodedata.name(each[0], "?").split()[0] for each in (letter, other))
    return first == second and not (letter.isdigit() or other.isdigit())


def _by_neighbours(forms: Forms, phone: int, known: Array) -> str | None:
    """The known phone that stands among the most similar neighbours, if most phones are known."""
    if 2 * known.sum() <= len(known):
        return None
    count, variants = len(known), forms.said.size
    sample = taken(forms.said, np.arange(0, variants, variants // _MOST_WORDS_COMPARED + 1))
    symbols = np.insert(sample.symbols.astype(int), sample.first, count)  # and word edges
    pairs = np.bincount(symbols[:-1] * (count + 1) + symbols[1:], minlength=(count + 1) ** 2)
    table = pairs.reshape(count + 1, -1) + 0.01
    contexts = np.sqrt(np.hstack((table, table.T))[:count])
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    return forms.phones[int(np.where(known, contexts @ contexts[phone], NONE).argmax())]
