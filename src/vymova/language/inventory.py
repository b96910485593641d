"""Words as the numbers of a model's units, in flat arrays."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vymova.arrays import Doubles, Ints, ints, offsets_of
from vymova.automata.unit_table import PAUSE
from vymova.language.lexicon import Entry

_RAREST_PRONUNCIATION = 1e-4


class Coded(NamedTuple):
    """One pronunciation."""

    units: tuple[int, ...]
    weight: float
    """Its log probability, relative to the word's likeliest one."""


PAUSE_WORD = (Coded((PAUSE,), 0.0),)


class Inventory:
    """A model's units. A unit that it lacks is said as one that differs only by marks."""

    def __init__(self, names: Sequence[str], *, stand_ins: bool) -> None:
        self._numbers = {name: number for number, name in enumerate(names)}
        self._by_base = (
            {_base(name): number for name, number in reversed(self._numbers.items())}
            if stand_ins
            else {}
        )
        self._by_base.pop("", None)

    def number(self, unit: str) -> int | None:
        return self._numbers.get(unit) or self._by_base.get(_base(unit))

    def missing(self, entry: Entry) -> list[str]:
        units = (unit for each in entry.pronunciations for unit in each.units)
        return sorted({unit for unit in units if self.number(unit) is None})

    def code(self, entry: Entry) -> tuple[Coded, ...]:
        """The pronunciations that the model can say."""
        sayable = [
            (numbers, max(each.probability, _RAREST_PRONUNCIATION))
            for each in entry.pronunciations
            if None not in (numbers := tuple(map(self.number, each.units)))
        ]
        best = max((probability for _, probability in sayable), default=1.0)
        return tuple(Coded(units, math.log(chance / best)) for units, chance in sayable)  # type: ignore[arg-type]


def _base(unit: str) -> str:
    """A unit without stress digits, length signs and diacritics."""
    parts = unicodedata.normalize("NFD", unit)
    return "".join(char for char in parts if unicodedata.category(char) in ("Ll", "Lu", "Lo"))


class Pronunciations(NamedTuple):
    first_variant: Ints
    """Offsets of each word's pronunciations."""
    first_unit: Ints
    """Offsets of each pronunciation's units."""
    units: Ints
    weights: Doubles

    def of(self, word: int) -> list[Coded]:
        bounds = self.first_unit
        return [
            Coded(tuple(self.units[bounds[at] : bounds[at + 1]].tolist()), self.weights.item(at))
            for at in range(self.first_variant[word], self.first_variant[word + 1])
        ]


def flatten(words: Iterable[Sequence[Coded]]) -> Pronunciations:
    """Word 0 is the pause, and `words` follow it."""
    vocabulary = [PAUSE_WORD, *words]
    variants = [each for word in vocabulary for each in word]
    return Pronunciations(
        offsets_of([len(word) for word in vocabulary]),
        offsets_of([len(each.units) for each in variants]),
        ints([unit for each in variants for unit in each.units]),
        np.array([each.weight for each in variants]),
    )
