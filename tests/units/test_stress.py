"""Stress that no transcript gives, against a planted one."""

import numpy as np

from vymova.language.pronunciations import Coded
from vymova.training.first_guess import first_acoustics
from vymova.training.recipe import RECIPES
from vymova.training.shards import Example
from vymova.training.stress import with_heard_stress
from vymova.training.units import unit_shapes

NAMES = "<pause>", "a", "o", "a1", "o1", "k", "s", "m"
TWINS = {3: 1, 4: 2}
SOUNDS = np.array([[-6, 0, 0], [2, 4, 0], [2, -4, 0], [3, 4, 0], [3, -4, 0]])
SOUNDS = np.vstack((SOUNDS, [[0, 0, 4], [0, 0, -4], [0, 4, 4]]))


def test_the_long_and_loud_vowel_gets_the_stress():
    rng, examples, truth = np.random.default_rng(0), [], []
    for plain in sorted({tuple(rng.integers([5, 1] * 3, [8, 3] * 3).tolist()) for _ in range(99)}):
        word = tuple(Coded((*plain[:at], plain[at] + 2, *plain[at + 1 :]), 0.0) for at in (1, 3, 5))
        truth.append((word[rng.integers(3)],))
        units = 0, *truth[-1][0].units, 0
        lengths = [rng.integers(6, 9) + 5 * (each in (0, *TWINS)) for each in units]
        values = rng.normal(SOUNDS[np.repeat(units, lengths)], 0.5)
        examples.append(Example((word,), np.float32(values)))
    table = unit_shapes(NAMES, RECIPES["monophone"], [])
    flat = first_acoustics(table, [each.values for each in examples])
    found = with_heard_stress(flat, examples, TWINS, map)
    assert np.mean([each.words == (own,) for each, own in zip(found, truth, strict=True)]) > 0.9
    assert with_heard_stress(flat, found, TWINS, map) is found
