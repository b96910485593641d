"""Rejection and confidences, on synthetic speech and on sounds that are not speech."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import vymova
from vymova.automata.viterbi import viterbi
from vymova.recognition.confidence import Calibration, chances
from vymova.recognition.fits import measure_fits
from vymova.search.lattice import Span
from vymova.synthesis.script import PRONUNCIATIONS
from vymova.synthesis.voice import RATE, Voice, speak
from vymova.training.calibrating import best_offset

TIME = np.arange(2 * RATE) / RATE
HISS = np.random.default_rng(0).standard_normal(len(TIME))
NOTES = np.repeat([220, 330, 262, 392, 294], len(TIME) // 5)
NOISES = {
    "white": HISS,
    "hum": sum(np.sin(2 * np.pi * 50 * k * TIME) / k for k in range(1, 9)) + 0.01 * HISS,
    "clicks": HISS * (np.exp(-200 * (TIME % 0.45)) + 0.001),
    "music": sum(np.sin(2 * np.pi * NOTES * k * TIME) / k for k in range(1, 7)) + 0.01 * HISS,
}


def say(text):
    words = [(word, PRONUNCIATIONS[word]) for word in text.split()]
    return speak(words, Voice(), np.random.default_rng(0))[0]


@pytest.fixture
def grammar(tmp_path):
    def write(rule):
        (path := tmp_path / "rule.jsgf").write_text(f"#JSGF V1.0; grammar a; public <a> = {rule};")
        return path

    return write


@pytest.mark.parametrize("noise", NOISES)
def test_noise_gives_no_words_unless_asked(noise, model, corpus):
    for options in ({}, {"isolated": True}, {"grammar": corpus.grammar}):
        result = model.recognizer(**options).recognize(NOISES[noise], RATE)
        assert (result.text, result.words, result.confidence) == ("", (), 0)
    forced = model.recognizer(grammar=corpus.grammar, reject=False).recognize(NOISES[noise], RATE)
    assert forced.text and forced.confidence < 0.5


@pytest.mark.parametrize("recipe", ["monophone", "words"])
def test_a_grammar_keeps_its_commands_and_rejects_the_others(recipe, corpus, clips, grammar):
    texts = sorted({each.text for each in clips if each.text.startswith(("go", "move"))})
    recognizer = vymova.train(corpus.train, recipe=recipe).recognizer(
        grammar=grammar(" | ".join(texts))
    )
    kept = {True: [], False: []}
    for clip, result in zip(clips, recognizer.recognize_all(clips), strict=True):
        kept[clip.text in texts].append(bool(result.text))
    assert np.mean(kept[True]) > 0.9
    assert np.mean(kept[False]) < 0.1


def test_a_small_vocabulary_rejects_other_words(model, tmp_path):
    (words := tmp_path / "words.txt").write_text("left\nright\nopen\n")
    recognizer = model.recognizer(lexicon=words, isolated=True)
    heard = [recognizer.recognize(say(each), RATE).text for each in ("left", "six", "window")]
    assert heard == ["left", "", ""]


def test_what_was_nearly_heard_is_an_alternative(model):
    result = model.recognizer(isolated=True).recognize(say("open the window"), RATE, nbest=3)
    assert [bool(each.text) for each in result.alternatives] == [False, True, True]


def test_an_unknown_word_and_music_do_not_empty_a_long_recording(model, grammar):
    known, music = say("one two six " * 5), 0.05 * np.tile(NOISES["music"], 5)
    samples = np.concatenate([music, say("window"), known, music, music, known, music])
    for options in ({}, {"grammar": grammar("(one | two | six)+")}):
        assert model.recognizer(**options).recognize(samples, RATE).text.count("one two six") >= 8


def test_a_second_stream_keeps_commands_in_loud_noise(paired, corpus, clips, tracks):
    recognizers = [paired.recognizer(grammar=corpus.grammar, reject=e) for e in (False, True)]
    for clip in clips[::4]:
        samples, _ = soundfile.read(clip.audio)
        samples += samples.std() * np.resize(HISS, len(samples))
        forced, free = (
            each.recognize(samples, RATE, streams={"coils": tracks[clip.id]}).text
            for each in recognizers
        )
        assert free or forced != clip.text


def test_a_model_of_steady_sounds_does_not_take_them_for_noise(tmp_path):
    rng = np.random.default_rng(0)

    def whistle(hertz):
        tone = np.sin(2 * np.pi * hertz * rng.uniform(0.97, 1.03) * TIME[: RATE // 2])
        return np.pad(0.3 * tone, RATE // 4) + rng.normal(0, 1e-3, RATE)

    for number in range(12):
        word, hertz = [("low", 600), ("high", 2000)][number % 2]
        soundfile.write(tmp_path / f"{number}.wav", whistle(hertz), RATE)
        (tmp_path / f"{number}.txt").write_text(word)
    vymova.train(tmp_path, recipe="words").save(tmp_path / "model")
    recognizer = vymova.load(tmp_path / "model").recognizer(isolated=True)
    assert [recognizer.recognize(whistle(e), RATE).text for e in (600, 2000)] == ["low", "high"]


def test_a_word_with_no_rival_is_doubted_if_it_fits_poorly(model, grammar):
    recognizer = model.recognizer(grammar=grammar("open the (door)"), reject=False)
    right, _, wrong = recognizer.recognize(say("open the six"), RATE).words
    assert right.confidence > 0.9 > wrong.confidence


def test_confidences_are_near_the_share_of_right_words(model, clips):
    assert vymova.evaluate(model, clips).calibration_error < 0.05


def test_the_offset_is_found_from_many_words_and_doubted_from_few():
    rng = np.random.default_rng(0)
    odds = rng.normal(1, 2, 20_000)
    right = (rng.random(len(odds)) < chances(odds - 1.2)).astype(float)
    assert best_offset(odds, right) == pytest.approx(-1.2, abs=0.06)
    assert abs(best_offset(odds[:3], np.zeros(3))) < 0.6
    assert best_offset(odds[:0], right[:0]) == 0


def test_a_calibration_that_makes_no_sense_is_not_saved(model, tmp_path):
    with pytest.raises(vymova.VymovaError, match="calibration"):
        replace(model, calibration=Calibration(offset=np.nan)).save(tmp_path)


@pytest.mark.parametrize("cuts", [[], [1, 14, 15, 30]])
def test_misfits_are_those_of_a_plain_viterbi_in_any_blocks(cuts, model):
    (table,) = model.units
    scores = np.random.default_rng(0).normal(0, 5, (50, table.width)).astype(np.float32)
    parts = Span(3, 4, 17), Span(5, 17, 26), Span(2, 35, 50)
    words = [Span(1, 4, 26, parts[:2]), Span(2, 35, 50, parts[2:])]
    expected = []
    for part, left, right, place in zip(parts, (0, 3, 0), (5, 0, 0), (1, 2, 3), strict=True):
        chosen = table.choice[table.left_class[left], part.label, table.right_class[right], place]
        automaton, own = table.separate()[chosen], scores[part.start : part.stop]
        best, _ = viterbi(automaton._replace(weights=0 * automaton.weights), own)
        expected.append((own.max(axis=1).sum() - best) / len(own))
    found = measure_fits(model, np.split(scores, cuts), words).misfits
    assert found == pytest.approx([np.mean(expected[:2]), expected[2]], abs=1e-4)
