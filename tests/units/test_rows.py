"""Flat rows against Python's own lists of strings."""

import numpy as np
import pytest

from vymova.language import rows as flat


@pytest.mark.parametrize("count", [0, 5, 3000])
def test_rows_sort_and_are_found_as_strings_are(count):
    rng = np.random.default_rng(count)
    words = ["".join(rng.choice(list("abяї𐐀"), rng.integers(7))) for _ in range(count)]
    rows, alphabet = flat.rows_of_lines(flat.as_lines(words))
    ordered = flat.taken(rows, flat.sorted_order(rows))
    spelled = ["".join(alphabet[each] for each in ordered.row(at)) for at in range(count)]
    assert spelled == sorted(words)
    assert np.count_nonzero(~flat.repeats(ordered)) == len(set(words))
    first = {word: at for at, word in reversed(list(enumerate(spelled)))}
    for wanted in ([*words, "c", "a" * 9], sorted([*words, "ac", "𐐁"])[::3]):
        found = flat.positions(ordered, flat.rows_of_lines(flat.as_lines(wanted), alphabet)[0])
        assert found.tolist() == [first.get(each, -1) for each in wanted]
