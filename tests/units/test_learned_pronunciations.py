"""Planted spelling rules must come back, and the search must find the best of all paths."""

import itertools
import random
import re

import numpy as np
import pytest

from vymova.formats import mapped_arrays
from vymova.language import learned
from vymova.language.graphone_search import NETWORK_WEIGHT
from vymova.language.learned import Guesser, learn_pronunciations
from vymova.language.ngrams import START, step
from vymova.language.rows import rows_of

RULES = [("sh", "S"), ("c(?=[ei])", "s"), ("c", "k"), ("x", "ks"), ("w", "DYBLU"), ("(?<=.)e$", "")]


def said(word):
    for pattern, phones in RULES:
        word = re.sub(pattern, phones, word)
    return word


def words_of(seed, count, lengths=(1, 4)):
    draw, onsets = random.Random(seed), ["sh", *"cxwtmsk"]
    syllables = [onset + vowel for onset in onsets for vowel in "aeio"]
    return ["".join(draw.choices(syllables, k=draw.randint(*lengths))) for _ in range(count)]


def rows(texts):
    return rows_of([list(map(ord, each)) for each in texts])


def learn(entries):
    return learn_pronunciations(rows(entries), rows(entries.values()))


def guesses(guesser, words):
    numbers, found = guesser.guess(rows(words))
    return {words[n]: "".join(map(chr, found.row(row))) for row, n in enumerate(numbers)}


@pytest.fixture(scope="module")
def guesser():
    return learn({word: said(word) for word in words_of(1, 1500)})


def test_digraphs_contexts_silent_letters_and_long_runs_come_back(guesser, monkeypatch):
    monkeypatch.setattr(learned, "_WORDS_AT_ONCE", 70)
    words = words_of(2, 300, (3, 6))
    assert guesses(guesser, words) == {word: said(word) for word in words}
    assert not len(guesser.stressed)


def test_words_that_cannot_be_said_are_left_out(guesser):
    words = ["", "tя", "ta", "zo", "ta" * 41, "mo" * 40, ""]
    assert guesses(guesser, words) == {"ta": "ta", "mo" * 40: "mo" * 40}
    assert guesses(guesser, []) == {}


def test_ten_words_are_enough():
    words = ["tax", "mix", "sat", "mat", "sit", "kit", "six", "mask", "task", "ski"]
    found = guesses(learn({word: said(word) for word in words}), ["max", "tim", "kats"])
    assert found == {"max": "maks", "tim": "tim", "kats": "kats"}


@pytest.mark.parametrize("entries", [{}, {"": "a"}, {"a": ""}, {"a": "b" * 13}, {"a" * 81: "a"}])
def test_with_no_usable_entry_nothing_is_said(entries):
    assert guesses(Guesser.from_arrays(learn(entries).arrays()), ["a"]) == {}


def test_the_guess_is_the_best_of_all_sequences():
    draw = random.Random(3)
    words = ["".join(draw.choices("ab", k=draw.randint(2, 6))) for _ in range(200)]
    noisy = {w: "".join(draw.choice({"a": "AAE", "b": "BBP"}[c]) for c in w) for w in words}
    model = learn(noisy)
    letters, sounds = model.graphones

    def rating(word, at, graphone):
        codes = dict(enumerate(" ab".index(letter) for letter in word))
        places = [*range(at - 6, at + 7), *range(len(word) - 1, len(word) - 4, -1)]
        inputs = [*(codes.get(place, 0) for place in places), at, len(word) - at]
        hidden = np.maximum(model.network.inputs[range(18), inputs].sum(axis=0), 0)
        values = model.network.outputs[1:] @ np.append(1, hidden[1:])
        return values[graphone] - np.logaddexp.reduce(values[letters == ord(word[at])])

    def score(word, sequence):
        state, total = START, 0
        for at in reversed(range(len(word))):
            state, weight = step(model.ngrams, state, sequence[at] + 1)
            total += weight + NETWORK_WEIGHT * rating(word, at, sequence[at])
        return total + model.ngrams.final[state]

    for word, found in guesses(model, [*map("".join, itertools.product("ab", repeat=4))]).items():
        paths = itertools.product(*(np.flatnonzero(letters == ord(c)).tolist() for c in word))
        best = max(paths, key=lambda path: score(word, path))
        assert found == "".join(chr(phone) for graphone in best for phone in sounds.row(graphone))


def test_one_stress_in_each_word_is_learned():
    draw, entries = random.Random(4), {}
    for word in words_of(4, 1500):
        at = draw.choice([at for at, letter in enumerate(word) if letter in "aeio"])
        entries[word] = word[:at] + word[at].upper() + word[at + 1 :]
    model = learn(entries)
    assert "".join(map(chr, model.stressed)) == "AEIO"
    found = guesses(model, words_of(5, 200, (5, 6))).values()
    assert [sum(map(str.isupper, each)) for each in found] == [1] * 200


def test_a_sample_keeps_rare_letters(monkeypatch):
    monkeypatch.setattr(learned, "_MOST_ENTRIES", 100)
    model = learn({word: said(word) for word in [*words_of(1, 5000), "taжo", "mюta"]})
    assert len(model.ngrams.words) < 5000
    assert guesses(model, ["moжa", "tю"]) == {"moжa": "moжa", "tю": "tю"}


def test_it_is_stored_and_mapped(guesser, tmp_path):
    (tmp_path / "stored").write_bytes(mapped_arrays.as_bytes(guesser.arrays()))
    again = Guesser.from_arrays(mapped_arrays.map_arrays(tmp_path / "stored"), 128)
    assert guesses(again, ["shacex"]) == guesses(guesser, ["shacex"])
    with pytest.raises(ValueError, match="out of range"):
        Guesser.from_arrays(guesser.arrays(), 100)


def test_damaged_arrays_are_refused(guesser):
    arrays = guesser.arrays()
    for name, each in arrays.items():
        faults = [each.astype(np.float64), each[None]]
        if name != "stressed":
            faults += [
                each[:-1],
                np.concatenate(
                    (each[:-1], np.full_like(each[-1:], -9 if each.dtype == np.int32 else np.nan))
                ),
            ]
        for fault in faults:
            with pytest.raises(ValueError, match="its"):
                Guesser.from_arrays(arrays | {name: fault})
        with pytest.raises(ValueError, match="missing"):
            Guesser.from_arrays({other: arrays[other] for other in arrays if other != name})
