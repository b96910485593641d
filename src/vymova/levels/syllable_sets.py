"""What level 1 loops over: the syllables of a frequency dictionary, and their n-gram."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from vymova.arrays import NONE, Array, Floats, ints, offsets_of, owners
from vymova.automata.unit_table import ALONE, FIRST, LAST, PLACES
from vymova.language.ngrams import EMPTY, START, Ngrams, checked, estimate, typed
from vymova.language.pack import Language
from vymova.language.pronunciations import Pronunciations, Variants
from vymova.language.rows import Rows, joined, rows_of, taken
from vymova.language.word_automaton import WordAutomaton, word_automaton
from vymova.levels.syllable_cuts import distinct, learned_cuts, open_cuts, rule_cuts, word_starts

Kind: TypeAlias = Literal["rules", "open", "learned", "phones"]

_MOST_WORDS = 200_000
_FLATTENING = 0.7  # a power of the frequencies, so that rare words count for more than in a text


class SyllableSet(NamedTuple):
    phones: Rows
    """Each syllable, in a model's unit numbers."""
    places: Array
    """Syllables × places in the word: whether it may stand there."""
    ngrams: Ngrams
    """Its sentences are words, and its symbols count the syllables from 1."""

    @property
    def has_contexts(self) -> bool:
        return len(self.ngrams.final) > EMPTY + 1

    def arrays(self) -> dict[str, Array]:
        own = {"first": self.phones.first, "phones": ints(self.phones.symbols)}
        return own | {"places": self.places} | self.ngrams._asdict()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], units: int) -> SyllableSet:
        """Raises ValueError unless the search can trust them. `units` counts the pause too."""
        first, phones = (typed(arrays, name, np.int32) for name in ("first", "phones"))
        places = typed(arrays, "places", np.bool_, 2)
        if not (
            len(first) > 1
            and places.shape == (len(first) - 1, len(PLACES))
            and (first[0], first[-1]) == (0, len(phones))
            and (first[1:] > first[:-1]).all()
            and ((phones > 0) & (phones < units)).all()
            and places[:, ALONE].any()
        ):
            raise ValueError("its syllables do not fit its units")
        return cls(Rows(first, phones), places, checked(arrays, len(places)))

    def automaton(self) -> WordAutomaton:
        """Any number of made-up words. A label is 1 + 4 × syllable + its place in the word."""
        ngrams, opening = self.ngrams, len(self.ngrams.final)
        # A word's start backs off to a copy of the unigrams, where they stand first.
        singles = np.arange(*ngrams.first_arc[EMPTY : EMPTY + 2])
        arcs = np.append(np.arange(len(ngrams.words)), singles)
        sources = np.append(owners(ngrams.first_arc), np.full_like(singles, opening))
        targets, weights = ngrams.targets[arcs], ngrams.weights[arcs]
        labels = len(PLACES) * (ngrams.words[arcs] - 1) + FIRST * np.isin(sources, (START, opening))
        labels = np.append(labels, labels + LAST)
        kept = self.places.ravel()[labels]
        found = word_automaton(
            np.tile(sources, 2)[kept],
            labels[kept] + 1,
            np.append(targets, np.full_like(targets, START))[kept],
            np.append(weights, weights + ngrams.final[targets])[kept],
            np.append(0.0, np.full(opening, -np.inf)),
        )
        found.backoff_targets[:-1] = ngrams.backoff_targets
        found.backoff_targets[START] = opening
        found.backoff_weights[:-1] = ngrams.backoff_weights
        return found

    def pronunciations(self, units: int) -> Pronunciations:
        """Of the automaton's labels. A symbol is 4 × unit + that unit's own place in the word."""
        labels = ints(np.flatnonzero(self.places))
        rows = taken(self.phones, labels // len(PLACES))
        symbols = len(PLACES) * ints(rows.symbols)
        symbols[rows.first[:-1]] += labels & FIRST
        symbols[rows.first[1:] - 1] += labels & LAST
        order = np.argsort(distinct(Rows(rows.first, symbols))[1], kind="stable")
        kind = np.min_scalar_type(len(PLACES) * units - 1)
        listed = Variants(
            taken(Rows(rows.first, symbols.astype(kind)), order),
            np.arange(len(PLACES) * units, dtype=np.int32),
            labels[order] + 1,
            0,
            np.zeros(len(labels), np.float32),
        )
        nothing = Rows(ints([0]), np.empty(0, kind))
        return Pronunciations(listed, Variants(nothing, ints([]), ints([]), 0, listed.weights[:0]))


def drawn_words(said: Pronunciations, weights: Floats) -> Rows:
    """Pronunciations in unit numbers, the likelier ones several times. `weights` are by word."""
    chances = [np.exp(_FLATTENING * (weights[e.words + e.first_word] + e.weights)) for e in said]
    count = sum(map(np.count_nonzero, chances))
    scale = min(count, _MOST_WORDS) / sum(float(each.sum(dtype=float)) for each in chances)
    parts = []
    for part, own in zip(said, chances, strict=True):
        # Even steps through the running total take in a share of the rare words too.
        times = np.diff((scale * own.cumsum(dtype=float) + 0.5).astype(np.int32), prepend=0)
        if count <= _MOST_WORDS:
            times = np.maximum(times, own > 0)
        drawn = np.flatnonzero(times)
        rows = taken(part.rows, np.repeat(drawn, times[drawn]))
        parts.append(Rows(rows.first, part.units[rows.symbols]))
    words = joined(parts)
    unsayable = np.bincount(owners(words.first)[words.symbols == NONE], minlength=words.size)
    return taken(words, np.flatnonzero(unsayable == 0))


def syllable_set(
    words: Rows, names: Sequence[str], language: Language | None, kind: Kind, order: int
) -> SyllableSet:
    """The syllables of `words`, free if `order` is 0. `rules` and `open` need the `language`."""
    is_vowel = np.array([bool(language and each in language.vowels) for each in names])
    if kind == "rules" and language:
        starts = rule_cuts(words, is_vowel, names, language)
    elif kind == "open":
        starts = open_cuts(words, is_vowel)
    else:
        starts = learned_cuts(words) if kind == "learned" else np.ones(len(words.symbols), bool)
    pieces = Rows(ints(np.append(np.flatnonzero(starts), len(starts))), words.symbols)
    # With each unit a piece too, nothing that can be said is left out.
    spare = [[unit] for unit in range(1, len(names)) if kind in ("learned", "phones")]
    syllables, numbers = distinct(joined([pieces, rows_of(spare)]))
    numbers = numbers[: pieces.size]
    first = ints(np.append(np.flatnonzero(word_starts(words)[starts]), pieces.size))
    places = np.ones((syllables.size, len(PLACES)), bool)
    if kind in ("rules", "open"):
        # What has no vowel ends a word after an open syllable, or is a word.
        bare = ~np.logical_or.reduceat(is_vowel[syllables.symbols], syllables.first[:-1])
        places[bare] = False
        places[numbers[first[1:] - 1], LAST + FIRST * (np.diff(first) == 1)] = True
    if order == 0:
        numbers, first = ints(np.arange(syllables.size)), offsets_of(np.ones(syllables.size))
    ngrams = estimate(numbers + 1, first, max(order, 1), count=syllables.size)
    return SyllableSet(syllables, places, ngrams)
