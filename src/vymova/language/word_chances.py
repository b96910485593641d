"""Probabilities for all the forms of a lexicon, of which a text shows only a few.

A form that the text lacks is as likely as similar forms were to show up once. Similar means by its
ending, its length, its capital and how many seen words share its stem.
"""

from __future__ import annotations

import numpy as np

from vymova.arrays import Array, Doubles, Flags, Floats, Ints
from vymova.jit import kernel
from vymova.language.forms import Forms
from vymova.language.rows import Rows, shared_starts

_DISCOUNT = 0.7  # of the smallest count, from each seen word
_ROUNDS = 3
_PRIOR_WORDS = 2.0
_DEEPEST = 40
_SHORTEST_STEM = 3
_CUTS = (1, 2, 3, 5)  # letters taken off a form to make its stems
_ENDING_CLASSES = 1 << 16


def word_chances(forms: Forms, counts: Doubles) -> Floats:
    """Log probabilities that sum to one, by absolute discounting."""
    seen = counts > 0
    least = counts[seen].min()
    spared = _DISCOUNT * least * np.count_nonzero(seen)
    shares = np.maximum(counts - _DISCOUNT * least, 0) + spared * likeness(
        forms, seen, counts > least
    )
    return np.asarray(np.log(shares / counts.sum()), np.float32)


def likeness(forms: Forms, seen: Flags, common: Flags) -> Floats:
    """Each form's share of the new words to come, for which the seen but not `common` stand."""
    stems = np.zeros((len(forms), len(_CUTS)), np.uint8)
    endings = np.empty(len(forms), np.uint16)
    _describe(
        forms.keys,
        shared_starts(forms.keys),
        seen,
        np.empty(_DEEPEST + 1, np.int32),
        stems,
        endings,
    )
    levels = np.minimum(np.ceil(np.log2(np.arange(256) + 1)), 4).astype(np.uint16)
    kin = np.zeros(len(forms), np.uint16)
    for column in stems.T:
        kin = kin * np.uint16(5) + levels[column]
    shape = 2 * np.minimum(np.diff(forms.keys.first), _DEEPEST).astype(np.uint16)
    shape[forms.respelled] += 1
    rates = np.full(len(forms), np.count_nonzero(seen & ~common) / np.count_nonzero(~common), "f4")
    for round_ in range(_ROUNDS):  # iterative proportional fitting
        for classes in (kin, shape, endings) if round_ else (shape, kin):
            _rescale(classes, seen, common, np.full((_ENDING_CLASSES, 2), _PRIOR_WORDS), rates)
    shares: Floats = rates / rates.sum(dtype=np.float64).astype(np.float32)
    return shares


@kernel
def _describe(
    keys: Rows, shared: Ints, seen: Flags, passed: Ints, stems: Array, endings: Array
) -> None:
    """Count the other seen words that start with each stem: those before, then those after."""
    count = len(seen)
    for backwards in range(2):
        for turn in range(count):
            word = count - 1 - turn if backwards else turn
            kept = shared[word + backwards] if turn else -1
            length = keys.first[word + 1] - keys.first[word]
            for depth in range(kept + 1, min(length, _DEEPEST) + 1):
                passed[depth] = 0
            for at in range(len(_CUTS)):
                depth = length - _CUTS[at]
                if _SHORTEST_STEM <= depth <= _DEEPEST:
                    stems[word, at] = min(stems[word, at] + passed[depth], 255)
            for depth in range(min(length, _DEEPEST) + 1 if seen[word] else 0):
                passed[depth] += 1
    for word in range(count):
        code = 0
        for at in range(max(keys.first[word], keys.first[word + 1] - 3), keys.first[word + 1]):
            code = 40 * code + keys.symbols[at] + 1
        endings[word] = code % _ENDING_CLASSES


@kernel
def _rescale(classes: Array, seen: Flags, common: Flags, sums: Doubles, rates: Floats) -> None:
    """Scale each class's rates, so that it expects as many rare words as it has."""
    for word in range(len(rates)):
        if not common[word]:
            sums[classes[word], 0] += seen[word]
            sums[classes[word], 1] += rates[word]
    for word in range(len(rates)):
        rates[word] *= sums[classes[word], 0] / sums[classes[word], 1]
