"""Estimation against a plain Kneser-Ney, and the shape that the search relies on."""

import numpy as np
import pytest
from plain_ngrams import KneserNey

from vymova.arrays import ints, offsets_of
from vymova.language.ngrams import EMPTY, START, checked, estimate, step


def sentences_of(seed, count, symbols):
    random = np.random.default_rng(seed)
    return [(random.zipf(1.4, random.integers(9)) % symbols + 1).tolist() for _ in range(count)]


def estimated(sentences, order, **options):
    symbols = ints([symbol for sentence in sentences for symbol in sentence])
    return estimate(symbols, offsets_of([len(each) for each in sentences]), order, **options)


def score(ngrams, sentence):
    state, total = START, 0.0
    for symbol in sentence:
        state, weight = step(ngrams, state, symbol)
        total += weight
    return total + ngrams.final[state]


@pytest.mark.parametrize("order", [1, 2, 3, 5, 9])
@pytest.mark.parametrize("count", [1, 3, 300])
@pytest.mark.parametrize("unknown", [None, 201])
def test_scores_equal_a_plain_kneser_ney(order, count, unknown):
    text = sentences_of(count, count, 200)
    ngrams = estimated(text, order, count=201, unknown=unknown)
    plain = KneserNey(text, order, range(1, 202), unknown)
    for sentence in text[:20] + sentences_of(0, 20, 201) + [[201, 1]]:
        assert score(ngrams, sentence) == pytest.approx(plain.score(sentence), abs=1e-4)


@pytest.mark.parametrize("order", [1, 2, 4, 9])
@pytest.mark.parametrize("text", [[], [[]], [[1]], [[1, 1, 1]] * 50, sentences_of(1, 40, 6)])
def test_every_context_sums_to_one(order, text):
    ngrams = checked(estimated(text, order, unknown=7)._asdict(), 7)
    for state, final in enumerate(ngrams.final):
        weights = [final, *(step(ngrams, state, symbol)[1] for symbol in range(1, 8))]
        assert np.exp(weights).sum() == pytest.approx(1, abs=1e-5)


def test_the_unknown_symbol_gets_the_share_of_singletons():
    text = [[1, 2, 3]] * 20 + [[4, 4, 5], [6, 6, 7, 8, 8]]
    ngrams = estimated(text, 1, unknown=9)
    assert np.exp(step(ngrams, EMPTY, 9)[1]) == pytest.approx(2 / 90)


def test_a_symbol_out_of_range_has_no_probability():
    assert step(estimated([[1, 2]], 2), START, 3) == (-1, -np.inf)


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("first_arc", 3, 10**6),
        ("first_arc", -1, 10**6),
        ("words", 0, 0),
        ("words", 1, 1),
        ("words", -1, 99),
        ("targets", 2, START),
        ("targets", 2, 10**6),
        ("backoff_targets", 3, 3),
        ("backoff_targets", 3, -1),
        ("backoff_targets", EMPTY, START),
        ("weights", 0, np.nan),
        ("final", 0, np.inf),
    ],
)
def test_damaged_arrays_are_refused(name, place, value):
    arrays = estimated(sentences_of(1, 40, 6), 3)._asdict()
    arrays[name][place] = value
    with pytest.raises(ValueError, match="its"):
        checked(arrays, 6)
