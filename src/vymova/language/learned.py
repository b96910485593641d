"""Pronunciations learned from a dictionary, by joint-sequence n-grams (Bisani and Ney, 2008)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Array, Flags, Floats, Ints, ints, members, owners
from vymova.language.graphone_search import Judges, new_beam, search
from vymova.language.graphones import Graphones, align, can_align
from vymova.language.letter_network import (
    LetterNetwork,
    letters_of,
    new_activity,
    shapes_for,
    train_network,
)
from vymova.language.ngrams import Ngrams, checked, estimate, typed
from vymova.language.rows import Rows, symbol_type, taken
from vymova.progress import track

_ORDER = 8
_EXTRA_DISCOUNT = 0.3  # a dictionary's related forms make long contexts look surer than they are
_MOST_ENTRIES = 200_000
_EXAMPLES_OF_EACH = 300  # about how many entries a sample keeps for a rare letter or phone
_WORDS_AT_ONCE = 5000
_STRESS_ENTRIES, _STRESS_PHONES = 10_000, 300
_ENTRIES_FOR_EACH_PHONE = 10
_SHARE_WITH_ONE_STRESS = 0.85


@dataclass(frozen=True, eq=False, repr=False)
class Guesser:
    """Says words that a dictionary lacks. Letters and phones have the numbers that it learned."""

    graphones: Graphones
    ngrams: Ngrams
    """Of graphones, from a word's end to its start."""
    network: LetterNetwork
    stressed: Ints
    """The phones of which nearly every word has exactly one, if there are such."""
    stress_cost: Floats
    """One number: the log odds that a word has exactly one."""

    def guess(self, spellings: Rows) -> tuple[Ints, Rows]:
        """The numbers of the words that it can say, and the best pronunciation of each.

        It cannot say a word with a letter that it never saw, or with over 80 letters.
        """
        letters, sounds = self.graphones
        judges = Judges(
            self.ngrams,
            self.network,
            np.append(False, np.diff(sounds.first) > 0),
            ints(np.append(0, _counts_in(sounds, np.isin(sounds.symbols, self.stressed)))),
            float(self.stress_cost[0]),
        )
        beam, chosen = new_beam(len(letters)), np.zeros(len(spellings.symbols), np.int32)
        starts = range(0, spellings.size, _WORDS_AT_ONCE)
        for start in track(starts, "Guessing pronunciations", len(starts)):
            first = spellings.first[start : start + _WORDS_AT_ONCE + 1]
            part = slice(first[0], first[-1])
            some = letters_of(self.graphones, Rows(first - first[0], spellings.symbols[part]))
            search(judges, beam, new_activity(self.network), some, chosen[part])
        said = ints(np.flatnonzero(_counts_in(spellings, chosen > 0)))
        places, offsets = members(spellings.first, said)
        narrow = sounds.symbols.astype(symbol_type(int(sounds.symbols.max(initial=0)) + 1))
        runs = taken(Rows(sounds.first, narrow), chosen[places] - 1)
        return said, Rows(runs.first[offsets], runs.symbols)

    def arrays(self) -> dict[str, Array]:
        return {
            "letters": self.graphones.letters,
            "first_phone": self.graphones.sounds.first,
            "phones": self.graphones.sounds.symbols,
            "stressed": self.stressed,
            "stress_cost": self.stress_cost,
            **self.ngrams._asdict(),
            **self.network._asdict(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], phone_count: int = 1 << 31) -> Guesser:
        """Raises ValueError unless the arrays are sound, and every phone is below `phone_count`."""
        letters, first, phones, stressed = (
            typed(arrays, name, np.int32)
            for name in ("letters", "first_phone", "phones", "stressed")
        )
        cost = typed(arrays, "stress_cost", np.float32)
        if not (
            len(first) == len(letters) + 1
            and (first[0], first[-1]) == (0, len(phones))
            and (first[:-1] <= first[1:]).all()
            and (letters[:-1] <= letters[1:]).all()
            and 0 <= int(phones.min(initial=0)) <= int(phones.max(initial=0)) < phone_count
            and len(cost) == 1
            and np.isfinite(cost[0])
        ):
            raise ValueError("its graphones are out of order or out of range")
        graphones = Graphones(letters, Rows(first, phones))
        network = LetterNetwork(
            typed(arrays, "inputs", np.float32, 3), typed(arrays, "outputs", np.float32, 2)
        )
        for weights, shape in zip(network, shapes_for(graphones), strict=True):
            if weights.shape != shape or not np.isfinite(weights).all():
                raise ValueError("its network has another shape, or weights that are not numbers")
        return cls(graphones, checked(arrays, len(letters)), network, stressed, cost)


def learn_pronunciations(spellings: Rows, phones: Rows) -> Guesser:
    """Row i of `spellings` is said as row i of `phones`."""
    if spellings.size != phones.size:
        raise ValueError("each spelling needs one row of phones")
    usable = can_align(spellings, phones)
    if np.count_nonzero(usable) > _MOST_ENTRIES:
        usable &= _sample(spellings, phones)
    spellings, phones = (taken(each, np.flatnonzero(usable)) for each in (spellings, phones))
    graphones, symbols = align(spellings, phones)
    reversed_first = spellings.first[-1] - spellings.first[::-1]
    ngrams = estimate(symbols[::-1], reversed_first, _ORDER, extra_discount=_EXTRA_DISCOUNT)
    network = train_network(graphones, spellings, symbols)
    stressed, cost = _stress_rule(phones)
    return Guesser(graphones, ngrams, network, stressed, np.array([cost], np.float32))


def _sample(spellings: Rows, phones: Rows) -> Flags:
    """Entries at random, and more of those with a letter or a phone that chance would miss."""
    draws = np.random.default_rng(0).random(spellings.size, np.float32)
    kept = draws < _MOST_ENTRIES / spellings.size
    for rows in (spellings, phones):
        counts = np.zeros(int(rows.symbols.max()) + 1, np.int64)
        np.add.at(counts, rows.symbols, 1)
        wanted = min(_EXAMPLES_OF_EACH, _MOST_ENTRIES / np.count_nonzero(counts))
        places = np.flatnonzero((counts * _MOST_ENTRIES < wanted * rows.size)[rows.symbols])
        entries = np.searchsorted(rows.first, places, "right") - 1
        kept[entries[draws[entries] * counts[rows.symbols[places]] < wanted]] = True
    return kept


def _stress_rule(phones: Rows) -> tuple[Ints, float]:
    """N-grams cannot count a word's stresses, so a rule does, and no phone's name is needed.

    Where a set of phones occurs once in each word, least squares finds it: the weights on the
    counts of phones that add up to one in every word are 1 for its members and 0 for the rest.
    """
    some = taken(phones, np.arange(0, phones.size, 1 + phones.size // _STRESS_ENTRIES))
    used, columns = np.unique(some.symbols, return_inverse=True)
    if not 0 < len(used) <= min(_STRESS_PHONES, some.size / _ENTRIES_FOR_EACH_PHONE):
        return ints([]), 0
    counts = np.zeros((some.size, len(used)))
    np.add.at(counts, (owners(some.first), columns), 1)
    stressed = np.linalg.lstsq(counts.T @ counts, counts.sum(axis=0))[0] > 0.5
    share = (np.count_nonzero(counts[:, stressed].sum(axis=1) == 1) + 1) / (some.size + 2)
    if share < _SHARE_WITH_ONE_STRESS:
        return ints([]), 0
    return ints(used[stressed]), math.log(share / (1 - share))


def _counts_in(rows: Rows, marked: Flags) -> Ints:
    """How many of each row's symbols are marked."""
    before = np.zeros(len(marked) + 1, np.int32)
    np.cumsum(marked, out=before[1:])
    return np.diff(before[rows.first])
