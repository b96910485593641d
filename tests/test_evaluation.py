"""Error counts against sclite's, and against transcripts with planted mistakes."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import vymova
from vymova.cli.commands import app
from vymova.recognition import edits
from vymova.recognition.rates import calibration_error, error_rate
from vymova.synthesis.script import PRONUNCIATIONS
from vymova.synthesis.voice import RATE, Voice, speak

# From sclite 2.4.10. In most rows it does not find the fewest errors.
SCLITE = (Path(__file__).with_name("stored") / "sclite.tsv").read_text("utf-8").splitlines()[1:]


def test_counts_agree_with_sclite():
    for said, heard, counts in (row.split("\t") for row in SCLITE):
        pairs = edits.paired(said.split(), heard.split())
        found = [
            sum(first == second for first, second in pairs),
            sum(first != second for first, second in pairs if first and second),
            sum(second is None for _, second in pairs),
            sum(first is None for first, _ in pairs),
        ]
        assert found == list(map(int, counts.split())), (said, heard)


def test_a_very_long_text_is_paired_in_parts(monkeypatch):
    rng = np.random.default_rng(0)
    said = rng.integers(50, size=2000).tolist()
    heard = [word if rng.random() < 0.8 else 99 for word in said if rng.random() < 0.95]
    whole = edits.count_errors(said, heard)
    monkeypatch.setattr(edits, "_MOST_CELLS", 20_000)
    assert edits.count_errors(said, heard) == whole
    assert edits.count_errors([1] * 500, [2] * 300) == 500


def test_the_interval_is_the_binomial_one_for_single_words():
    found = error_rate([(1, 1)] * 200 + [(0, 1)] * 800)
    margin = 1.96 * (0.2 * 0.8 / 1000) ** 0.5
    assert found.interval == pytest.approx((0.2 - margin, 0.2 + margin), abs=0.003)


def test_errors_that_come_together_widen_the_interval():
    low, high = error_rate([(10, 10)] * 20 + [(0, 10)] * 80).interval
    assert (low, high) == pytest.approx((0.12, 0.28), abs=0.015)
    assert error_rate([(1, 10)]).interval is None


def test_calibration_error_weighs_each_tenth_by_its_words():
    words = [(0.25, each == 0) for each in range(4)] + [(1.0, each < 9) for each in range(12)]
    assert calibration_error(words) == pytest.approx(0.75 * 0.25)
    assert calibration_error([]) is None


@pytest.fixture
def manifest(tmp_path):
    words = [(word, PRONUNCIATIONS[word]) for word in ("open", "the", "window")]
    soundfile.write(tmp_path / "a.wav", speak(words, Voice(), np.random.default_rng(0))[0], RATE)
    soundfile.write(tmp_path / "b.wav", np.zeros(RATE), RATE)
    rows = [
        "id,audio,speaker,text",
        "1,a.wav,ann,Open the window.",
        "2,a.wav,bob,open window",
        "3,a.wav,cat,open window",
        "4,b.wav,ann,go",
    ]
    (path := tmp_path / "rows.csv").write_text("\n".join(rows))
    return path


def test_planted_mistakes_are_counted_in_every_way(model, manifest):
    found = vymova.evaluate(model, manifest)
    assert (found.word_error.errors, found.word_error.total, found.empty_utterances) == (3, 8, 1)
    assert (found.letter_error.errors, found.letter_error.total) == (8, 35)
    assert found.phone_error.errors == 2 * len(PRONUNCIATIONS["the"]) + len(PRONUNCIATIONS["go"])
    assert found.top_error is None
    assert [(e.said, e.heard, e.count) for e in found.confusions] == [
        (None, "the", 2),
        ("go", None, 1),
    ]
    assert [(e.speaker, e.utterances, e.word_error.rate) for e in found.speakers] == [
        ("ann", 2, 0.25),
        ("bob", 1, 0.5),
        ("cat", 1, 0.5),
    ]


def test_top_error_takes_the_best_of_the_list(model, clips):
    recognizer = model.recognizer()
    third = recognizer.recognize(clips[0].audio, nbest=3).alternatives[2].text
    rows = [vymova.Utterance("a", clips[0].audio, third)]
    assert vymova.evaluate(recognizer, rows, nbest=2).top_error.errors > 0
    found = vymova.evaluate(recognizer, rows, nbest=3)
    assert (found.errors > 0, found.top_error.errors, found.speakers) == (True, 0, ())


def test_the_summary_names_speakers_and_confusions(model_folder, manifest):
    arguments = ["evaluate", str(model_folder), str(manifest), "--nbest", "2"]
    lines = [" ".join(e.split()) for e in CliRunner().invoke(app, arguments).stdout.splitlines()]
    assert lines[0].startswith("Word error 37.50% (3 of 8), 95% interval ")
    assert {"bob 50.00% (1 of 2)", "(nothing) → the 2"} <= set(lines)
    assert any(each.startswith("Top-2 word error") for each in lines)
