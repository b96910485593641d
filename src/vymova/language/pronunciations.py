"""A vocabulary's pronunciations as the search reads them: in flat arrays, sorted by sound."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Floats, Ints, ints
from vymova.automata.unit_table import PAUSE
from vymova.language.rows import Rows, rows_of


class Coded(NamedTuple):
    """One pronunciation, as the numbers of a model's units."""

    units: tuple[int, ...]
    weight: float
    """Its log probability, relative to the word's likeliest one."""


PAUSE_WORD = (Coded((PAUSE,), 0.0),)


class Variants(NamedTuple):
    rows: Rows
    """In dictionary order."""
    units: Ints
    """The model's unit for each symbol of `rows`, or `NONE`."""
    words: Ints
    first_word: int
    """What to add to `words` for their numbers in the vocabulary."""
    weights: Floats


class Pronunciations(NamedTuple):
    """Two parts, so that a few words can join millions that stay on the disk."""

    listed: Variants
    mapped: Variants

    def of(self, words: Collection[int]) -> dict[int, list[Coded]]:
        found = defaultdict(list)
        for rows, units, own, first_word, weights in self:
            for at in np.flatnonzero(np.isin(own, ints(list(words)) - first_word)).tolist():
                if NONE not in (said := tuple(units[rows.row(at)].tolist())):
                    found[own.item(at) + first_word].append(Coded(said, weights.item(at)))
        return found


_NO_VARIANTS = Variants(rows_of([]), ints([]), ints([]), 0, np.empty(0, np.float32))


def flatten(words: Iterable[Sequence[Coded]], mapped: Variants = _NO_VARIANTS) -> Pronunciations:
    """`words` count from 1, as word 0 is the pause."""
    ordered = sorted(
        (each.units, number, each.weight) for number, word in enumerate(words, 1) for each in word
    )
    rows = rows_of([each[0] for each in ordered])
    listed = Variants(
        rows,
        np.arange(int(rows.symbols.max(initial=0)) + 1, dtype=np.int32),
        ints([each[1] for each in ordered]),
        0,
        np.array([each[2] for each in ordered], np.float32),
    )
    kind = np.result_type(rows.symbols, mapped.rows.symbols)  # kernels need the parts to be alike
    return Pronunciations(
        *(
            each._replace(rows=Rows(each.rows.first, each.rows.symbols.astype(kind, copy=False)))
            for each in (listed, mapped)
        )
    )
