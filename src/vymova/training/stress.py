"""Which vowel is stressed, in words whose pronunciations leave that open.

Baum-Welch alone would give a vowel's two models to whatever varies most. Here the vowel that is
longest and loudest for its kind gets the stress, so the models later serve a lexicon that marks it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vymova.acoustic.trees import UNIT
from vymova.arrays import Doubles
from vymova.features.front_end import ENERGY
from vymova.language.pronunciations import Coded
from vymova.parallel import Executor
from vymova.training import schedule
from vymova.training.contexts import frame_contexts, unit_starts
from vymova.training.recipe import RECIPES
from vymova.training.shards import Example
from vymova.training.units import Acoustics, apart_by_place

_Word = tuple[Coded, ...]

_LEAST_OPEN_SHARE = 0.25
_GAUSSIANS = 2
_LOUDNESS_WEIGHT = 0.5


def with_heard_stress(
    flat: Acoustics, examples: list[Example], twins: Mapping[int, int], run: Executor
) -> list[Example]:
    """Where many words may be stressed on any vowel, each of those keeps its likeliest stress.

    `twins` has each stressed unit's unstressed one.
    """
    vowels = {*twins, *twins.values()}
    words = {word for each in examples for word in each.words}
    patterns = {
        word: [tuple(unit in twins for unit in said.units if unit in vowels) for said in word]
        for word in words
    }
    unknown = {word for word, own in patterns.items() if len(set(own)) >= len(own[0]) > 1}
    if len(unknown) <= _LEAST_OPEN_SHARE * len(words):
        return examples
    plain = {
        word: (Coded(tuple(twins.get(unit, unit) for unit in word[0].units), 0.0),)
        for word in words
    }
    blind = [replace(each, words=tuple(plain[word] for word in each.words)) for each in examples]
    heard = _prominence(flat, blind, vowels, run)

    def likeliest(word: _Word) -> _Word:
        if word not in unknown or plain[word] not in heard:
            return word
        own = heard[plain[word]]
        fits = [own @ each if len(each) == len(own) else -np.inf for each in patterns[word]]
        return tuple(said for said, fit in zip(word, fits, strict=True) if fit == max(fits))

    chosen = {word: likeliest(word) for word in words}
    return [replace(each, words=tuple(chosen[word] for word in each.words)) for each in examples]


def _prominence(
    flat: Acoustics, examples: Sequence[Example], vowels: set[int], run: Executor
) -> dict[_Word, Doubles]:
    """For each word's vowels, summed over the times that it was said."""
    trainer = schedule.fit(flat, examples, RECIPES["monophone"], _GAUSSIANS, run)
    trainer.reshape(apart_by_place(trainer.acoustics))
    trainer.align()
    labelled = trainer.labelled()
    contexts = frame_contexts(trainer.acoustics.units[0], [states for _, states in labelled])
    owners, kinds = [], []
    measures: list[tuple[float, float]] = []
    for (example, _), own in zip(labelled, contexts, strict=True):
        starts = np.flatnonzero(unit_starts(own))
        lengths = np.diff(starts, append=len(own))
        peaks = np.maximum.reduceat(example.values[:, ENERGY], starts)
        found = np.isin(own[starts, UNIT], list(vowels))
        said = [
            (word, unit, at == len(word[0].units) - 1, number == len(example.words) - 1)
            for number, word in enumerate(example.words)
            for at, unit in enumerate(word[0].units)
            if unit in vowels
        ]
        if [each[1] for each in said] == own[starts[found], UNIT].tolist():
            owners += [each[0] for each in said]
            # The ends of words and of sentences are drawn out, stressed or not.
            kinds += [
                [*(unit == each for each in sorted(vowels)), ends, ends and last]
                for _, unit, ends, last in said
            ]
            measures += zip(np.log(lengths[found]), peaks[found], strict=True)
    if not owners:
        return {}
    table, values = np.array(kinds, float), np.array(measures)
    values -= table @ np.linalg.lstsq(table, values)[0]
    scores = values / np.maximum(values.std(axis=0), 1e-6) @ [1, _LOUDNESS_WEIGHT]
    by_word = defaultdict(list)
    for word, score in zip(owners, scores, strict=True):
        by_word[word].append(score)
    return {
        word: np.reshape(own, (-1, sum(unit in vowels for unit in word[0].units))).sum(axis=0)
        for word, own in by_word.items()
    }
