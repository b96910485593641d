"""The pronunciations of many words at once, from wherever a lexicon gets them."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Floats, Ints, ints, offsets_of, owners
from vymova.language.entries import BY_RULES, RAREST_PRONUNCIATION, Pronunciation
from vymova.language.forms import Forms
from vymova.language.rows import Rows, as_lines, joined, rows_of, rows_of_lines, symbol_type, taken
from vymova.language.spelling import fold, fold_lines, letters

if TYPE_CHECKING:
    from vymova.language.lexicon import Lexicon


class Sayings(NamedTuple):
    sources: Ints
    """For each pronunciation, the number of the word that it was made for."""
    rows: Rows
    phones: tuple[str, ...]
    weights: Floats
    """Log probabilities."""
    stresses: Array

    def renumbered(self, numbers: Array) -> Sayings:
        return self._replace(sources=ints(numbers)[self.sources])

    def chosen(self, places: Array) -> Sayings:
        rows, weights = taken(self.rows, places), self.weights[places]
        return Sayings(self.sources[places], rows, self.phones, weights, self.stresses[places])

    def pronunciations(self) -> tuple[Pronunciation, ...]:
        return tuple(
            Pronunciation(
                tuple(self.phones[each] for each in self.rows.row(at)),
                math.exp(self.weights[at]),
                self.stresses.item(at),
            )
            for at in range(self.rows.size)
        )


def unweighted(sources: Ints, rows: Rows, phones: Sequence[str], stress: int = 0) -> Sayings:
    weights, stresses = np.zeros(rows.size, np.float32), np.full(rows.size, stress, np.uint8)
    return Sayings(sources, rows, tuple(phones), weights, stresses)


def one_by_one(found: Iterable[tuple[int, Sequence[Pronunciation]]]) -> Sayings:
    pairs = [(source, each) for source, variants in found for each in variants]
    places: dict[str, int] = defaultdict(itertools.count().__next__)
    return Sayings(
        ints([source for source, _ in pairs]),
        rows_of([[places[unit] for unit in each.units] for _, each in pairs]),
        tuple(places),
        np.array([math.log(max(e.probability, RAREST_PRONUNCIATION)) for _, e in pairs], "f4"),
        np.array([each.stress for _, each in pairs], np.uint8),
    )


def together(parts: Sequence[Sayings]) -> Sayings:
    """With only the phones that occur, in the order of their names."""
    used: list[str] = []
    for each in parts:
        occurs = np.zeros(len(each.phones), bool)
        occurs[each.rows.symbols] = True
        used += itertools.compress(each.phones, occurs)
    places = {name: at for at, name in enumerate(sorted(set(used)))}
    rows = []
    for each in parts:
        new = np.array([places.get(name, 0) for name in each.phones], symbol_type(len(places)))
        rows.append(Rows(each.rows.first, new[each.rows.symbols]))
    return Sayings(
        np.concatenate([each.sources for each in parts]),
        joined(rows),
        tuple(places),
        np.concatenate([each.weights for each in parts]),
        np.concatenate([each.stresses for each in parts]),
    )


def from_forms(forms: Forms, words: Ints) -> Sayings:
    """For each of `words` that is not `NONE`."""
    known = np.flatnonzero(words != NONE)
    variants, offsets = forms.variants_of(words[known])
    every = Sayings(forms.words, forms.said, forms.phones, forms.weights, forms.stresses)
    return every.chosen(variants)._replace(sources=ints(known)[owners(offsets)])


def by_spelling(lexicon: Lexicon, words: Sequence[str]) -> Sayings:
    """By the lexicon's rules, its letters or what its dictionary teaches. `words` are `marked`."""
    lines = as_lines(words)
    if lexicon.kind == "words":
        return one_by_one((at, [Pronunciation((fold(each),))]) for at, each in enumerate(words))
    if language := lexicon.language:
        found = language.pronounce_all(*rows_of_lines(lines))
        return unweighted(*found, language.phones, BY_RULES)
    if lexicon.kind == "letters":
        return _by_letters(*rows_of_lines(fold_lines(lines)))
    if not (words and (teacher := lexicon.teacher)):
        return one_by_one([])
    unspoken = {ord(each): None for each in "-'" if each not in teacher.alphabet}
    rows, _ = rows_of_lines(fold_lines(lines).translate(unspoken), teacher.alphabet)
    return unweighted(*teacher.guesser.guess(rows), teacher.phones)


def _by_letters(words: Rows, alphabet: str) -> Sayings:
    table = one_by_one((0, [Pronunciation(letters(char))]) for char in alphabet)
    spoken = taken(table.rows, words.symbols)
    first = spoken.first[words.first]
    sounding = ints(np.flatnonzero(np.diff(first)))
    rows = Rows(offsets_of(np.diff(first)[sounding]), spoken.symbols)
    return unweighted(sounding, rows, table.phones)
