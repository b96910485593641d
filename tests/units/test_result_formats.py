"""Results as text."""

import json
from dataclasses import replace

import pytest
from praatio import textgrid

from vymova.errors import VymovaError
from vymova.results import Alternative, Phone, Result, Word

WORDS = (
    Word("Так", 1.25, 1.5, 0.875, (Phone("t", 1.25, 1.3), Phone('"a', 1.3, 1.5))),
    Word("no", 2.0, 2.5, 1.0, (Phone("n", 2.0, 2.5),)),
)
RESULT = Result("day 1/a", "Так no", 0.875, WORDS, (Alternative("Так no", -12.5),), 1.0, 3.0)
NOTHING = Result("quiet", "", 0.0, (), (), 0.0, 1.0)


def tiers(path):
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True)
    return {tier.name: [tuple(each) for each in tier.entries] for tier in grid.tiers}


def test_tsv():
    assert RESULT.format("tsv") + NOTHING.format("tsv") == "day 1/a\tТак no\nquiet\t\n"


def test_ctm_has_durations_and_no_spaces_in_ids():
    assert (
        RESULT.format("ctm") == "day_1/a 1 1.250 0.250 Так 0.875\nday_1/a 1 2.000 0.500 no 1.000\n"
    )
    aligned = replace(RESULT, words=(replace(WORDS[1], confidence=None),))
    assert aligned.format("ctm") == "day_1/a 1 2.000 0.500 no\n"
    assert NOTHING.format("ctm") == ""


def test_jsonl_is_one_readable_line():
    (line,) = replace(RESULT, words=WORDS[1:]).format("jsonl").splitlines()
    phones = [{"phone": "n", "start": 2.0, "end": 2.5}]
    assert "Так" in line
    assert json.loads(line) == {
        "id": "day 1/a",
        "text": "Так no",
        "confidence": 0.875,
        "words": [{"word": "no", "start": 2.0, "end": 2.5, "confidence": 1.0, "phones": phones}],
        "alternatives": [{"text": "Так no", "score": -12.5}],
    }


def test_textgrid_tiers_cover_the_recording(tmp_path):
    RESULT.save(tmp_path / "a.TextGrid")
    before, after = [(1, 1.25, "")], [(1.5, 2, "")]
    assert tiers(tmp_path / "a.TextGrid") == {
        "words": [*before, (1.25, 1.5, "Так"), *after, (2, 2.5, "no"), (2.5, 3, "")],
        "phones": [
            *before,
            (1.25, 1.3, "t"),
            (1.3, 1.5, '"a'),
            *after,
            (2, 2.5, "n"),
            (2.5, 3, ""),
        ],
    }
    NOTHING.save(tmp_path / "a.TextGrid")
    assert tiers(tmp_path / "a.TextGrid") == {"words": [(0, 1, "")], "phones": [(0, 1, "")]}


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(VymovaError, match="Use 'jsonl'"):
        RESULT.save(tmp_path / "a.json")
    assert not list(tmp_path.iterdir())
