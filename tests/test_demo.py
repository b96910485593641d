import shlex
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import vymova
from vymova.cli.commands import app
from vymova.synthesis.corpus import write_corpus
from vymova.synthesis.voice import RATE, Voice, speak


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return vymova.demo(tmp_path_factory.mktemp("demo"))


def test_a_seed_decides_every_byte(tmp_path, contents):
    def files(name, seed):
        write_corpus(tmp_path / name, training_voices=2, sentences_per_voice=1, seed=seed)
        return contents(tmp_path / name)

    assert files("first", 5) == files("again", 5) != files("other", 6)


def test_test_voices_are_not_in_training(corpus):
    trained, tested = ({each.name for each in f.iterdir()} for f in (corpus.train, corpus.test))
    assert len(tested) > 1
    assert not trained & tested


def test_sound_starts_and_stops_at_the_true_times():
    words = [("ah", ["AA"]), ("shh", ["SH"])]
    samples, truth = speak(words, Voice(noise=-80), np.random.default_rng(0), pause_chance=1)
    loud = np.flatnonzero(np.abs(samples) > 0.1 * np.abs(samples).max()) / RATE
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 0.05) + 1)
    found = [(each[0], each[-1]) for each in runs]
    np.testing.assert_allclose(found, [(each.start, each.end) for each in truth], atol=0.01)


def test_the_demo_recognises_and_aligns_unheard_voices(report):
    assert report.problems == ()
    assert report.evaluation.words > 100
    assert report.evaluation.word_error_rate < 0.05
    assert 0 < report.boundary_error < 0.02
    assert len(list(report.alignments.rglob("*.TextGrid"))) == report.evaluation.utterances


def test_the_report_is_true_of_the_files_left_behind(report):
    recognizer = vymova.load(report.model).recognizer()
    assert vymova.evaluate(recognizer, report.test) == report.evaluation
    assert len(report.examples) > 1
    for each in report.examples:
        assert (report.test / f"{each.id}.txt").read_text().strip() == each.said
        assert recognizer.recognize(report.test / f"{each.id}.wav").text == each.heard


def test_running_again_keeps_what_the_user_changed(report, tmp_path, contents):
    folder = shutil.copytree(report.model.parent, tmp_path / "demo")
    edited = ["dictionary.txt", "model/model.json", "train/voice01/01.wav", "test/voice09/01.txt"]
    edited.append("alignments/voice09/01.TextGrid")
    for name in [*edited, "notes.txt", "train/voice01/mine.wav", "model/notes.txt"]:
        (folder / name).write_text("mine")
    before = contents(folder)
    (folder / "commands.jsgf").unlink()

    again = vymova.demo(folder, jobs=1)

    after = contents(folder)
    del before[".vymova-demo"], after[".vymova-demo"]
    assert after == before
    assert {each.where for each in again.problems} == {str(folder / name) for name in edited}
    assert again.evaluation == report.evaluation


@pytest.mark.parametrize("name", ["thesis.txt", ".profile", ".vymova-written"])
def test_a_folder_with_other_files_is_refused(name, tmp_path, contents):
    (tmp_path / name).write_text("mine")
    with pytest.raises(vymova.VymovaError, match=r"not a demo.*new or empty") as refusal:
        vymova.demo(tmp_path)
    assert refusal.value.problem.where == str(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_file_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(vymova.VymovaError, match="not a folder"):
        vymova.demo(tmp_path / "file")


def test_every_printed_command_works_as_typed(tmp_path, monkeypatch, corpus):
    monkeypatch.chdir(tmp_path)
    shown = CliRunner().invoke(app, ["demo", "--", "-Olha's демо $1"], catch_exceptions=False)
    assert shown.exit_code == 0
    assert "synthetic" in shown.stdout

    shutil.copytree(corpus.test, "recordings")
    shutil.copy(next(corpus.test.rglob("*.wav")), "new-recording.wav")
    lines = [line for line in shown.stdout.splitlines() if line.startswith("  vymova ")]
    commands = [shlex.split(line)[1:] for line in lines]
    assert {each[0] for each in commands} == {"check", "train", "recognize", "align", "evaluate"}
    for arguments in commands:
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, (arguments, done.output)
