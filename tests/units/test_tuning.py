import pytest

from vymova.recognition.settings import SearchSettings
from vymova.training.tuning import _descend


@pytest.mark.parametrize(
    ("errors", "chosen"),
    [
        ([90, 60, 45, 30, 40], 3),
        ([20, 60, 70, 80, 90], 0),
        ([65, 64, 63, 62, 61], 1),  # no better than chance
        ([0, 0, 0, 0, 0], 1),
    ],
)
def test_a_setting_moves_only_for_a_clear_gain(errors, chosen):
    options = [SearchSettings(word_penalty=each) for each in range(len(errors))]
    assert _descend(options, options[1], lambda each: errors[each.word_penalty]) == options[chosen]
