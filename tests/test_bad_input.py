"""Bad input is named with its cause and fix, the rest goes on, and a user's files are safe."""

import errno
import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import vymova
from vymova.features.front_ends import FrontEnds
from vymova.recognition.alignment_files import AlignmentFolder
from vymova.synthesis.voice import RATE

TONE = 0.5 * np.sin(2 * np.pi * 500 * np.arange(RATE) / RATE)


def write(audio, samples):
    soundfile.write(audio, samples, RATE, "FLOAT")


def retype(audio, text):
    audio.with_suffix(".txt").write_text(text)


BAD_SOUNDS = {
    "no such file": lambda audio: audio.unlink(),
    "file is empty": lambda audio: audio.write_bytes(b""),
    "not audio": lambda audio: audio.write_text("These are words, and not sound."),
    "no samples": lambda audio: write(audio, []),
    "NaN": lambda audio: write(audio, np.append(TONE, np.nan)),
    "too short": lambda audio: write(audio, TONE[:100]),
}
BAD_PAIRS = {
    "too short for its transcript": lambda audio: retype(audio, "open the window " * 30),
    "all silence": lambda audio: write(audio, np.zeros(RATE)),
    "no words": lambda audio: retype(audio, "..."),
    "zebra": lambda audio: retype(audio, "open the zebra"),
}


def spoil(recordings, faults):
    """A manifest of `recordings`, and the cause to expect for each file that got a fault."""
    files, causes = sorted(recordings.glob("*.wav")), {}
    for audio, (cause, fault) in zip(files, faults.items(), strict=False):
        fault(audio)
        causes[str(audio)] = cause
    rows = (f"{each.name}\t{each.with_suffix('.txt').read_text().strip()}\n" for each in files)
    (manifest := recordings / "list.tsv").write_text("audio\ttext\n" + "".join(rows))
    return manifest, causes


def assert_named(problems, causes):
    assert sorted(each.where for each in problems) == sorted(causes)
    for each in problems:
        assert causes[each.where] in each.cause
        assert each.fix


def assert_finite(model):
    for mixtures in (each.mixtures for each in model.streams):
        assert np.isfinite(mixtures.means).all()
        assert np.isfinite(np.log(mixtures.variances)).all()
        assert np.isfinite(np.log(mixtures.weights)).all()
    assert np.isfinite(model.units[0].automata.weights).all()
    assert np.isfinite(model.training.log_likelihoods).all()


def test_check_names_each_bad_recording(recordings, corpus):
    manifest, causes = spoil(recordings, BAD_SOUNDS | BAD_PAIRS)
    report = vymova.check(manifest, lexicon=corpus.dictionary)
    assert_named(report.problems, causes)
    assert report.recordings == 12 - len(causes)


def test_training_sets_each_bad_recording_aside(recordings, corpus, caplog):
    manifest, causes = spoil(recordings, BAD_SOUNDS | BAD_PAIRS)
    model = vymova.train(manifest, lexicon=corpus.dictionary)
    assert (model.training.recordings, model.training.set_aside) == (12 - len(causes), len(causes))
    for where, cause in causes.items():
        assert any(where in each and cause in each for each in caplog.messages)
    assert_finite(model)


def test_alignment_goes_on_past_bad_recordings(model, recordings, tmp_path):
    manifest, causes = spoil(recordings, BAD_SOUNDS | BAD_PAIRS)
    report = vymova.align(manifest, tmp_path / "out", model=model)
    assert_named(report.problems, causes)
    assert len(list((tmp_path / "out").glob("*.TextGrid"))) == 12 - len(causes)


def test_recognition_and_evaluation_go_on_past_bad_recordings(model, recordings):
    manifest, causes = spoil(recordings, BAD_SOUNDS)
    outcomes = list(model.recognizer().recognize_all(manifest))
    assert_named([each for each in outcomes if isinstance(each, vymova.Problem)], causes)
    assert len(outcomes) == 12
    found = vymova.evaluate(model.recognizer(), manifest)
    assert_named(found.problems, causes)
    assert found.utterances == 12 - len(causes)


def test_training_on_nothing_usable_is_refused(recordings):
    for audio in recordings.glob("*.wav"):
        audio.write_bytes(b"")
    with pytest.raises(vymova.VymovaError, match="no recording can be used"):
        vymova.train(recordings)


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (TONE, None, "sample rate is not known"),
        (TONE, 16, "too low a rate"),
        (TONE, float("nan"), "not a sample rate"),
        (TONE, "16000", "not a sample rate"),
        (np.zeros((2, 3, 4)), RATE, "shape"),
        (np.append(TONE, np.inf), RATE, "infinite"),
        (b"RIFF", RATE, "not an array of samples"),
        ([[0.1, 0.2], [0.3]], RATE, "not an array of samples"),
        ((TONE, RATE), None, "not an array of samples"),
        (TONE + 1j, RATE, "not an array of samples"),
    ],
    ids=itertools.count(),
)
def test_a_bad_array_is_refused(audio, rate, cause, model):
    with pytest.raises(vymova.VymovaError, match=cause):
        model.recognizer().recognize(audio, rate)


@pytest.mark.parametrize("recipe", ["default", "words"])
@pytest.mark.parametrize("kind", ["speech", "tone", "square wave"])
def test_one_odd_example_gives_a_finite_model(kind, recipe, recordings, tmp_path):
    audio = recordings / "01.wav"
    if kind != "speech":
        write(audio, TONE if kind == "tone" else np.sign(TONE))
    retype(audio, "hum")
    model = vymova.train(audio, recipe=recipe)
    assert_finite(model)
    model.save(tmp_path / "model")
    assert vymova.load(tmp_path / "model").align(audio, "hum").text == "hum"


@pytest.mark.parametrize("recipe", ["default", "words"])
def test_odd_recordings_among_good_ones_give_a_finite_model(recipe, recordings):
    odd = {"hum": TONE, "quiz": np.full(RATE, 0.5), "jazz": np.sign(TONE)}
    for word, samples in odd.items():
        write(recordings / f"{word}.wav", samples)
        retype(recordings / f"{word}.wav", word)
    model = vymova.train(recordings, recipe=recipe)
    assert_finite(model)
    assert model.training.recordings >= 14  # a constant signal may count as silence


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("successes", range(3))
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model(
    step, successes, fault, model, model_folder, tmp_path, monkeypatch, contents
):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    sound = model.front_ends.sound
    other = replace(model, front_ends=FrontEnds(replace(sound, means=sound.means + 1)))
    calls, real = itertools.count(), getattr(Path, step)

    def failing(path, argument):
        if next(calls) < successes:
            return real(path, argument)
        if step == "write_bytes":
            real(path, argument[: len(argument) // 2])
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(Path, step, failing)
        with pytest.raises(vymova.VymovaError if isinstance(fault, OSError) else type(fault)):
            other.save(folder)
    assert contents(folder).items() >= contents(model_folder).items()
    np.testing.assert_array_equal(vymova.load(folder).front_ends.sound.means, sound.means)


@pytest.mark.parametrize("name", ["thesis.txt", "model.json", "data/01.wav"])
def test_saving_never_replaces_a_folder_that_is_not_a_model(name, model, tmp_path, contents):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b'{"format": "mine", "version": 1}')
    before = contents(tmp_path)
    with pytest.raises(vymova.VymovaError, match="not a model"):
        model.save(tmp_path)
    with pytest.raises(vymova.VymovaError, match="not a folder"):
        model.save(tmp_path / name)
    assert contents(tmp_path) == before


def test_align_replaces_only_its_own_unedited_files(model, clips, tmp_path):
    def align(clip):
        rows = [replace(clip, id=name) for name in ("ours", "edited", "theirs")]
        return vymova.align(rows, tmp_path, model=model)

    ours, edited, theirs = (tmp_path / f"{name}.TextGrid" for name in ("ours", "edited", "theirs"))
    theirs.write_text("a week's work")
    assert align(clips[0]).written == (ours, edited)
    first = ours.read_text()
    edited.write_text(first + "\n")

    report = align(clips[1])
    assert_named(report.problems, {str(edited): "kept", str(theirs): "kept"})
    assert ours.read_text() != first
    assert (edited.read_text(), theirs.read_text()) == (first + "\n", "a week's work")


def test_align_keeps_a_link_to_a_file_that_is_away(model, clips, tmp_path):
    (link := tmp_path / "clip.TextGrid").symlink_to(tmp_path / "unplugged disk")
    report = vymova.align([replace(clips[0], id="clip")], tmp_path, model=model)
    assert_named(report.problems, {str(link): "kept"})
    assert link.is_symlink()


def test_an_interrupted_alignment_can_be_redone(model, clips, tmp_path, monkeypatch):
    real = Path.replace

    def interrupted(path, target):
        real(path, target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            vymova.align([replace(clips[0], id="clip")], tmp_path, model=model)
    assert vymova.align([replace(clips[1], id="clip")], tmp_path, model=model).problems == ()


def test_ids_stay_inside_the_output_folder(model, clips, tmp_path):
    out = tmp_path / "one" / "two" / "out"
    ids = ["../a", "x/../../../b", "..\\c", str(tmp_path / "d"), "C:e", ".."]
    report = vymova.align([replace(clips[0], id=each) for each in ids], out, model=model)
    found = list(tmp_path.rglob("*.TextGrid"))
    assert sorted(found) == sorted(report.written)
    assert len(found) == len(ids)
    assert all(out in each.parents and not each.name.startswith(".") for each in found)


def test_ids_that_no_file_can_have_are_named(model, clips, tmp_path):
    ids = ["a", "../a", "long" * 100, "b"]
    report = vymova.align([replace(clips[0], id=each) for each in ids], tmp_path, model=model)
    assert [each.name for each in report.written] == ["a.TextGrid", "b.TextGrid"]
    same, long = report.problems
    assert "both lead here" in same.cause
    assert "cannot be written" in long.cause


def test_an_id_that_is_not_utf8_does_not_stop_the_rest(model, clips, tmp_path):
    result = model.align(clips[0].audio, clips[0].text)
    results = [replace(result, id=each) for each in ("caf\udce9", "plain")]
    assert AlignmentFolder(tmp_path, "ctm").write(results).written[-1] == tmp_path / "plain.ctm"
