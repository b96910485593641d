"""Recordings with more in them than their transcripts say, or less."""

import os

import numpy as np
import pytest
import soundfile

import vymova
from vymova.synthesis.voice import RATE, Voice, speak


def test_a_click_does_not_drag_a_word_over_itself(corpus, model, clips):
    random, recognizer = np.random.default_rng(0), model.recognizer(grammar=corpus.grammar)
    for clip in clips[::4]:
        samples, _ = soundfile.read(clip.audio)
        lead = random.normal(0, samples[:800].std(), RATE)
        lead[800:1280] += random.normal(size=480) * np.exp(-np.arange(480) / 120) * 10
        result = recognizer.recognize(np.concatenate((lead, samples)), RATE)
        assert result.text == clip.text
        assert result.words[0].start == pytest.approx(1 + corpus.truth[clip.id][0].start, abs=0.06)


def test_a_carrier_word_does_not_learn_the_breath_before_it(tmp_path):
    random, starts = np.random.default_rng(0), {}
    said = {"no": ("N", "OW"), "me": ("M", "IY"), "sue": ("S", "UW"), "far": ("F", "AA")}
    for number in range(24):
        words = ["no", *random.choice(list(said)[1:], 2)]
        samples, truth = speak([(word, said[word]) for word in words], Voice(), random)
        floor, first = samples[:800].std(), round(truth[0].start * RATE)
        quiet, breath = random.normal(0, floor, RATE // 2), random.normal(0, 8 * floor, RATE // 3)
        soundfile.write(tmp_path / f"{number}.wav", [*quiet, *breath, *samples[first:]], RATE)
        (tmp_path / f"{number}.txt").write_text(" ".join(words))
        starts[str(number)] = (len(quiet) + len(breath)) / RATE
    aligned = vymova.train(tmp_path).align_all(tmp_path)
    assert np.median([abs(each.words[0].start - starts[each.id]) for each in aligned]) < 0.05


def test_untranscribed_speech_does_not_shift_the_words_after_it(corpus, model, clips):
    sounds = [soundfile.read(each.audio)[0] for each in clips]
    offsets = np.cumsum([0, *map(len, sounds)]) / RATE
    written = [*range(5), *range(15, len(clips))]
    result = model.align(np.concatenate(sounds), " ".join(clips[i].text for i in written), RATE)
    starts = [offsets[i] + word.start for i in written for word in corpus.truth[clips[i].id]]
    wrong = [
        abs(word.start - start) > 0.1 for word, start in zip(result.words, starts, strict=True)
    ]
    assert sum(wrong) <= 6  # the gap's own words may stand in for its neighbours'


def test_only_a_wrong_transcript_is_named_as_fitting_poorly(model, clips, caplog):
    for clip in clips:
        model.align(clip.audio, clip.text)
    assert "fits the sound poorly" not in caplog.text
    clip = next(each for each in clips if each.text.startswith("turn"))
    model.align(clip.audio, "move up six")
    assert f"{clip.audio}: the transcript fits the sound poorly" in caplog.text


@pytest.mark.parametrize("suffix", [".wav", ".aiff"])
def test_a_file_that_was_cut_short_is_named(model, clips, tmp_path, suffix):
    path = tmp_path / f"half{suffix}"
    soundfile.write(path, *soundfile.read(clips[0].audio))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(vymova.VymovaError, match="cut short"):
        model.align(path, clips[0].text)


@pytest.mark.parametrize("claimed", [0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_from_a_pipe_is_not_cut_short(model, clips, tmp_path, claimed):
    data = bytearray(clips[0].audio.read_bytes())
    size = data.index(b"data") + 4
    data[size : size + 4] = claimed.to_bytes(4, "little")
    (tmp_path / "piped.wav").write_bytes(data)
    assert model.recognizer().recognize(tmp_path / "piped.wav").text == clips[0].text


def test_a_folder_that_cannot_be_listed_is_named(recordings, monkeypatch):
    (locked := recordings / "locked").mkdir()
    listed = os.scandir

    def refuse(path):  # permissions would not stop the superuser
        if path == str(locked):
            raise PermissionError(13, "Permission denied", path)
        return listed(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert [each.where for each in vymova.check(recordings).problems] == [str(locked)]


def test_check_lists_slips_and_unknown_words(corpus, recordings):
    for name, text in {"01": "turn оn", "02": "go Sideways", "03": "sideways, now"}.items():
        (recordings / f"{name}.txt").write_text(text, "utf-8")
    assert vymova.check(recordings).rare_units["о"] == "оn"
    unknown = vymova.check(recordings, lexicon=corpus.dictionary).unknown_words
    assert list(unknown.items()) == [("sideways", 2), ("оn", 1)]


@pytest.mark.parametrize(
    ("text", "message"), [("go 25", "numbers out"), ("turn оff", "cyrillic small letter o")]
)
def test_a_letter_that_training_never_had_is_explained(recordings, text, message):
    with pytest.raises(vymova.VymovaError, match=message):
        vymova.train(recordings).align(recordings / "01.wav", text)


def test_what_is_not_a_path_is_refused_in_words(model):
    for call in (
        lambda: vymova.train([(np.zeros(RATE), "one")]),
        lambda: vymova.Utterance("one", np.zeros(RATE)),
        lambda: model.recognizer(lexicon=["one", "two"]),
    ):
        with pytest.raises(vymova.VymovaError, match="a path is needed"):
            call()


@pytest.mark.skipif(os.name != "posix" or os.uname().sysname != "Linux", reason="needs byte names")
def test_a_file_name_need_not_be_utf8(model, clips, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.wav")
    path.write_bytes(clips[0].audio.read_bytes())
    result = model.recognizer().recognize(path)
    assert result.text == clips[0].text
    result.save(tmp_path / "heard.tsv")
    assert (tmp_path / "heard.tsv").read_bytes().startswith(b"caf\xe9\t")
