"""A small network that rates a letter's graphones by the letters on both sides of it.

N-grams see one side alone, and know only runs that they have met. This errs in other places.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Floats, Ints, ints, owners
from vymova.jit import helper, kernel
from vymova.language.graphones import Graphones
from vymova.language.rows import Rows

_REACH, _ENDING = 6, 3
_WINDOW = 2 * _REACH + 1
_INPUTS = _WINDOW + _ENDING + 2  # the last two are the distances from the word's ends
_FARTHEST = 15
_MOST_CODES = 256  # past this, letters share their codes
_UNITS = 256
_PASSES, _FEWEST_STEPS = 4, 20_000
_RATE = 0.02
_SLIGHT = 0.001


class LetterNetwork(NamedTuple):
    inputs: Floats
    """Inputs × codes × hidden units."""
    outputs: Floats
    """Graphones, from 0, × hidden units."""


class Letters(NamedTuple):
    """The letters of some words, which start at `first`."""

    first: Ints
    codes: Ints
    """From 1, since 0 is what lies outside a word."""
    low: Ints
    high: Ints
    """A letter's graphones run from its `low` up to its `high`."""


class Activity(NamedTuple):
    """The network at one letter."""

    codes: Ints
    hidden: Floats
    errors: Floats
    chances: Floats
    """Of each of the letter's graphones."""


def shapes_for(graphones: Graphones) -> tuple[tuple[int, int, int], tuple[int, int]]:
    codes = min(max(len(np.unique(graphones.letters)), _FARTHEST) + 1, _MOST_CODES)
    return (_INPUTS, codes, _UNITS), (len(graphones.letters) + 1, _UNITS)


def letters_of(graphones: Graphones, spellings: Rows) -> Letters:
    ranks = np.searchsorted(np.unique(graphones.letters), spellings.symbols)
    return Letters(
        ints(spellings.first),
        ints(1 + ranks % (shapes_for(graphones)[0][1] - 1)),
        ints(1 + np.searchsorted(graphones.letters, spellings.symbols, "left")),
        ints(1 + np.searchsorted(graphones.letters, spellings.symbols, "right")),
    )


def new_activity(network: LetterNetwork) -> Activity:
    hidden, errors, chances = (
        np.zeros(size, np.float32) for size in (_UNITS, _UNITS, len(network.outputs))
    )
    return Activity(np.zeros(_INPUTS, np.int32), hidden, errors, chances)


def train_network(graphones: Graphones, spellings: Rows, made: Ints) -> LetterNetwork:
    """`made` has the graphone of each letter of `spellings`."""
    random = np.random.default_rng(0)
    inputs, outputs = (random.standard_normal(each, np.float32) for each in shapes_for(graphones))
    network = LetterNetwork(inputs * np.float32(0.07), outputs * np.float32(0.05))
    letters, words = letters_of(graphones, spellings), owners(spellings.first)
    passes = max(_PASSES, _FEWEST_STEPS // max(len(made), 100))
    for left in range(passes, 0, -1):
        order = random.permutation(len(made))
        rates = np.linspace(left, left - 1, len(made), dtype=np.float32) * (_RATE / passes)
        _descend(network, new_activity(network), letters, words, made, order, rates)
    return network


@helper
def rate(network: LetterNetwork, activity: Activity, letters: Letters, word: int, at: int) -> None:
    """Set the chances of the graphones of the letter `at`, which is in `word`."""
    start, stop = letters.first[word], letters.first[word + 1]
    codes, hidden, chances = activity.codes, activity.hidden, activity.chances
    for index in range(_WINDOW + _ENDING):
        place = at + index - _REACH if index < _WINDOW else stop - 1 - (index - _WINDOW)
        codes[index] = letters.codes[place] if start <= place < stop else 0
    codes[-2], codes[-1] = min(at - start, _FARTHEST), min(stop - at, _FARTHEST)
    for unit in range(_UNITS):
        hidden[unit] = 0
    for index in range(_INPUTS):
        row = network.inputs[index, codes[index]]
        for unit in range(_UNITS):
            hidden[unit] += row[unit]
    for unit in range(_UNITS):
        hidden[unit] = max(hidden[unit], np.float32(0))
    hidden[0] = 1  # for the outputs' biases
    highest, total = np.float32(-np.inf), 0.0
    for graphone in range(letters.low[at], letters.high[at]):
        row, value = network.outputs[graphone], np.float32(0)
        for unit in range(_UNITS):
            value += row[unit] * hidden[unit]
        chances[graphone], highest = value, max(highest, value)
    for graphone in range(letters.low[at], letters.high[at]):
        chances[graphone] = math.exp(max(chances[graphone] - highest, np.float32(-20)))
        total += chances[graphone]
    for graphone in range(letters.low[at], letters.high[at]):
        chances[graphone] /= total


@kernel
def _descend(
    network: LetterNetwork,
    activity: Activity,
    letters: Letters,
    words: Ints,
    made: Ints,
    order: Array,
    rates: Floats,
) -> None:
    """Stochastic gradient descent on the cross-entropy, a letter at a time."""
    hidden, errors, chances = activity.hidden, activity.errors, activity.chances
    for turn in range(len(order)):
        at = order[turn]
        rate(network, activity, letters, words[at], at)
        chances[made[at]] -= 1
        if chances[made[at]] > -2 * _SLIGHT:
            continue
        for unit in range(_UNITS):
            errors[unit] = 0
        for graphone in range(letters.low[at], letters.high[at]):
            if abs(chances[graphone]) > _SLIGHT:
                row, change = network.outputs[graphone], chances[graphone] * rates[turn]
                for unit in range(_UNITS):
                    errors[unit] += change * row[unit] if hidden[unit] > 0 else np.float32(0)
                    row[unit] -= change * hidden[unit]
        for index in range(_INPUTS):
            row = network.inputs[index, activity.codes[index]]
            for unit in range(_UNITS):
                row[unit] -= errors[unit]
