"""The Python API, on synthetic voices that training never heard."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from praatio import textgrid

import vymova
from vymova.synthesis.script import PRONUNCIATIONS
from vymova.synthesis.voice import RATE, Voice, speak

# Seconds. A frame lasts 0.01, and a formant takes 0.045 to move from one phone to the next.
MEAN_TOLERANCE, USUAL_TOLERANCE = 0.015, 0.04


@pytest.fixture(scope="module")
def recognizer(model):
    return model.recognizer()


def say(text, seed=0):
    words = [(word, PRONUNCIATIONS[word]) for word in text.split()]
    return speak(words, Voice(pitch=150, tract_length=0.95), np.random.default_rng(seed))[0]


def distances(found, true):
    pairs = zip(found, true, strict=True)
    return np.abs([(one.start - other.start, one.end - other.end) for one, other in pairs])


def assert_on_time(found, true, slack=1):
    errors = distances(found, true)
    assert errors.mean() < slack * MEAN_TOLERANCE
    assert np.quantile(errors, 0.9) < slack * USUAL_TOLERANCE


def words_and_truth(results, corpus):
    results = list(results)
    found = [word for each in results for word in each.words]
    return found, [word for each in results for word in corpus.truth[each.id]]


def phones_of(words):
    return [phone for each in words for phone in each.phones]


def write_manifest(path, rows):
    lines = ["id\taudio\ttext\tsplit", *("\t".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def test_check_counts_the_corpus(corpus):
    report = vymova.check(corpus.train, lexicon=corpus.dictionary)
    audio = list(corpus.train.rglob("*.wav"))
    words = [word for each in audio for word in each.with_suffix(".txt").read_text().split()]
    assert report.problems == ()
    assert (report.recordings, report.speakers) == (len(audio), len({f.parent for f in audio}))
    assert (report.words, report.distinct_words) == (len(words), len(set(words)))
    assert report.seconds == pytest.approx(sum(soundfile.info(f).duration for f in audio), abs=0.1)
    assert set(report.units) == {phone for word in words for phone in PRONUNCIATIONS[word]}


def test_phones_recognise_in_a_loop(recognizer, corpus, clips):
    found = vymova.evaluate(recognizer, corpus.test)
    assert found.utterances == len(clips)
    assert found.word_error_rate < 0.05


@pytest.mark.parametrize(("recipe", "kind"), [("default", "letters"), ("words", "words")])
def test_training_needs_no_dictionary(recipe, kind, corpus):
    model = vymova.train(corpus.train, recipe=recipe)
    assert model.info()["unit_kind"] == kind
    assert vymova.evaluate(model.recognizer(), corpus.test).word_error_rate < 0.12
    assert_on_time(*words_and_truth(model.align_all(corpus.test), corpus), slack=2)


def test_alignment_finds_the_true_boundaries(model, corpus):
    found, true = words_and_truth(model.align_all(corpus.test), corpus)
    assert [each.phone for each in phones_of(found)] == [each.phone for each in phones_of(true)]
    assert_on_time(found, true)
    assert_on_time(phones_of(found), phones_of(true))


def test_recognition_finds_the_true_boundaries(recognizer, corpus, clips):
    results = zip(recognizer.recognize_all(clips), clips, strict=True)
    right = [result for result, clip in results if result.text == clip.text]
    assert len(right) > len(clips) / 2
    assert_on_time(*map(phones_of, words_and_truth(right, corpus)))


def test_align_trains_its_own_model_and_writes_textgrids(corpus, clips, tmp_path):
    report = vymova.align(corpus.test, tmp_path, lexicon=corpus.dictionary)
    assert report.problems == ()
    assert set(report.written) == {tmp_path / f"{each.id}.TextGrid" for each in clips}
    found, true = [], []
    for clip in clips:
        grid = textgrid.openTextgrid(tmp_path / f"{clip.id}.TextGrid", includeEmptyIntervals=False)
        assert grid.tierNames == ("words", "phones")
        assert [each.label for each in grid.getTier("words").entries] == clip.text.split()
        found += grid.getTier("phones").entries
        true += phones_of(corpus.truth[clip.id])
    assert_on_time(found, true, slack=2)


def test_alignment_keeps_the_users_spelling(model):
    assert model.align(say("go left two"), "Go LEFT, two!", RATE).text == "Go LEFT two"


def test_evaluate_tells_the_kinds_of_error_apart(recognizer, tmp_path):
    soundfile.write(audio := tmp_path / "clip.wav", say("open the window"), RATE)
    texts = ["Open the window.", "close the window", "open the window now please", "open window"]
    rows = [vymova.Utterance(text, audio, text) for text in texts]
    found = vymova.evaluate(recognizer, rows)
    assert (found.substitutions, found.deletions, found.insertions) == (1, 2, 1)
    assert (found.correct_utterances, found.word_error_rate) == (1, 4 / 13)


def test_a_grammar_allows_only_its_sentences(model, corpus, tmp_path):
    commands = model.recognizer(grammar=corpus.grammar)
    assert vymova.evaluate(commands, corpus.test).word_error_rate < 0.03
    grammar = tmp_path / "two.jsgf"
    grammar.write_text("#JSGF V1.0;\ngrammar two;\npublic <a> = open the door | go up one;\n")
    narrow = model.recognizer(grammar=grammar, reject=False)
    assert narrow.recognize(say("open the window"), RATE).text == "open the door"


def test_isolated_gives_one_word(model):
    isolated = model.recognizer(isolated=True)
    right = [isolated.recognize(say(word), RATE).text == word for word in PRONUNCIATIONS]
    assert np.mean(right) > 0.85
    forced = model.recognizer(isolated=True, reject=False)
    assert len(forced.recognize(say("open the window"), RATE).words) == 1


def test_a_new_vocabulary_needs_no_training(model, tmp_path):
    new = {"shoe": ["SH", "UW"], "nine": ["N", "AY", "N"], "fool": ["F", "UW", "L"]}
    lexicon = tmp_path / "new.txt"
    lexicon.write_text("".join(f"{word} {' '.join(phones)}\n" for word, phones in new.items()))
    samples, _ = speak(list(new.items()), Voice(), np.random.default_rng(0))
    assert model.recognizer(lexicon=lexicon).recognize(samples, RATE).text == "shoe nine fool"


def test_alternatives_are_distinct_and_best_first(recognizer, clips):
    results = [recognizer.recognize(clip.audio, nbest=4) for clip in clips[::3]]
    assert {len(each.alternatives) for each in results} == {4}
    for result in results:
        texts = [each.text for each in result.alternatives]
        assert texts[0] == result.text
        assert len(set(texts)) == len(texts)
        assert all(one.score >= other.score for one, other in pairwise(result.alternatives))


CHANGES = {
    "float64": lambda samples: samples.astype(np.float64),
    "int16": lambda samples: (samples * 32767).astype(np.int16),
    "list": lambda samples: samples.tolist(),
    "stereo": lambda samples: np.stack([samples, 0.5 * samples], axis=1),
    "one dead channel": lambda samples: np.stack([0 * samples, samples], axis=1),
    "30 dB quieter": lambda samples: samples * 10 ** (-30 / 20),
    "DC offset": lambda samples: samples + 0.2,
    "zero padding": lambda samples: np.pad(samples, RATE),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_form_of_an_array_does_not_matter(change, recognizer, clips):
    for clip in clips[::6]:
        samples, _ = soundfile.read(clip.audio, dtype="float32")
        changed = recognizer.recognize(CHANGES[change](samples), RATE)
        assert changed.text == recognizer.recognize(clip.audio).text != ""


@pytest.mark.parametrize(
    ("suffix", "rate", "subtype"),
    [
        ("wav", 8000, "ULAW"),
        ("wav", 22050, "FLOAT"),
        ("flac", 44100, "PCM_24"),
        ("aiff", 48000, "PCM_16"),
        ("ogg", 32000, "VORBIS"),
        ("mp3", 44100, "MPEG_LAYER_III"),
    ],
)
def test_other_rates_and_formats(suffix, rate, subtype, model, corpus, clips, tmp_path):
    rows = []
    for index, clip in enumerate(clips[::3]):
        samples = soxr.resample(soundfile.read(clip.audio)[0], RATE, rate)
        soundfile.write(audio := tmp_path / f"{index}.{suffix}", samples, rate, subtype)
        rows.append(vymova.Utterance(clip.id, audio, clip.text))
    found = vymova.evaluate(model.recognizer(), rows)
    assert found.utterances == len(rows)
    assert found.word_error_rate < 0.15
    assert_on_time(*words_and_truth(model.align_all(rows), corpus), slack=1.5)


def test_padding_only_shifts_the_times(model):
    text = "close the shutter"
    plain = model.align(say(text), text, RATE)
    padded = model.align(np.pad(say(text), RATE), text, RATE)
    np.testing.assert_allclose(distances(padded.words, plain.words), 1, atol=0.025)


@pytest.mark.parametrize("hiss", [0, 1e-3])
def test_silence_has_no_words(hiss, model, corpus):
    samples = hiss * np.random.default_rng(0).standard_normal(2 * RATE)
    for options in ({}, {"isolated": True}, {"grammar": corpus.grammar}):
        result = model.recognizer(**options).recognize(samples, RATE)
        assert (result.text, result.words) == ("", ())


def test_the_model_is_the_same_for_any_number_of_jobs(corpus, tmp_path, contents):
    for jobs in (1, 2):
        vymova.train(corpus.train, lexicon=corpus.dictionary, jobs=jobs).save(tmp_path / str(jobs))
    assert contents(tmp_path / "1") == contents(tmp_path / "2") != {}


def test_training_never_reads_the_test_split(clips, tmp_path, monkeypatch):
    splits = ["train", "train", "dev", "test"] * 6
    rows = [(c.id, c.audio, c.text, split) for c, split in zip(clips, splits, strict=False)]
    manifest = write_manifest(tmp_path / "all.tsv", rows)
    opened, open_sound = set(), soundfile.SoundFile.__init__

    def spy(self, file, *arguments, **options):
        opened.add(os.fsdecode(file))
        open_sound(self, file, *arguments, **options)

    monkeypatch.setattr(soundfile.SoundFile, "__init__", spy)
    model = vymova.train(manifest)
    assert opened == {str(audio) for _, audio, _, split in rows if split != "test"}
    assert model.training.recordings == splits.count("train")

    opened.clear()
    vymova.evaluate(model.recognizer(), manifest)
    assert opened == {str(audio) for _, audio, _, split in rows if split == "test"}


def test_threads_can_share_a_recognizer(recognizer, clips):
    def recognize(clip):
        return recognizer.recognize(clip.audio, nbest=3)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognize, clips)) == list(map(recognize, clips))
