"""The stages of the default recipe, speakers in recognition, and `adapt`."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import vymova
from vymova.cli.commands import app
from vymova.recognition import scoring
from vymova.synthesis.voice import RATE
from vymova.training import stages
from vymova.training.recipe import STAGES


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def scores(model, utterances, jobs=1):
    found = model.recognizer().recognize_all(utterances, jobs=jobs)
    return {e.id: e.alternatives[0].score for e in found if isinstance(e, vymova.Result)}


@pytest.fixture(scope="module")
def voices(clips):
    own = [replace(each, speaker=each.id.partition("/")[0]) for each in clips]
    return [[each for each in own if each.speaker == name][:6] for name in ("voice09", "voice10")]


@pytest.fixture(scope="module")
def odd(clips, tmp_path_factory):
    """The held-out recordings through a bad microphone, played too fast."""
    folder, found = tmp_path_factory.mktemp("odd"), []
    for at, each in enumerate(clips):
        samples = np.convolve(soundfile.read(each.audio)[0], [1, 0, 0, 0, -0.9, 0, 0.5])
        soundfile.write(folder / f"{at}.wav", samples / 3, RATE * 5 // 4)
        found.append(replace(each, audio=folder / f"{at}.wav"))
    return found


def test_info_names_the_stages(model, model_folder):
    assert model.info()["training"]["stages"] == STAGES
    assert ", ".join(STAGES) in run("info", model_folder).stdout


def test_a_stage_that_is_worse_on_dev_is_not_kept(corpus, clips, monkeypatch, tmp_path):
    def spoiled(fitted, share, rate):
        network = taught(fitted, 0.1 * share, rate).network
        return replace(fitted, network=network._replace(blend=np.float32([0.01, -1])))

    taught = stages._taught
    monkeypatch.setattr(stages, "_taught", spoiled)
    (tmp_path / "two.toml").write_text('stages = ["durations", "network"]\nmax_gaussians = 2')
    model = vymova.train(corpus.train, lexicon=corpus.dictionary, recipe=tmp_path / "two.toml")
    assert (model.training.stages, model.training.dropped_stages) == (("durations",), ("network",))
    assert vymova.evaluate(model, clips).word_error_rate < 0.1


def test_a_recipe_cannot_name_an_unknown_stage(corpus, tmp_path):
    (tmp_path / "bad.toml").write_text('stages = ["triphone"]')
    with pytest.raises(vymova.VymovaError, match="triphones"):
        vymova.train(corpus.train, recipe=tmp_path / "bad.toml")


def test_a_speakers_clips_adapt_together_and_on_no_others(model, voices, tmp_path):
    first, second = voices
    together = scores(model, first)
    alone = scores(model, [replace(each, speaker=None) for each in first])
    assert sum(together.values()) > sum(alone.values())
    single = model.recognizer().recognize(first[0].audio).alternatives[0].score
    assert alone[first[0].id] == pytest.approx(single, abs=0.05)  # BLAS has more threads there
    lost = replace(first[0], id="lost", audio=tmp_path / "lost.wav")
    mixed = scores(model, [*second, lost, *reversed(first)], jobs=3)
    assert {name: mixed[name] for name in together} == together


def test_the_network_sees_across_blocks(model, clips, monkeypatch):
    whole = scores(model, clips[:1])
    monkeypatch.setattr(scoring, "_BLOCK_FRAMES", 17)
    assert scores(model, clips[:1]) == pytest.approx(whole, abs=0.1)


@pytest.mark.parametrize("which", ["model", "paired"])
def test_adapting_mends_a_strange_channel(which, odd, request, tmp_path):
    model = request.getfixturevalue(which)
    before = vymova.evaluate(model, odd[1::2]).errors
    vymova.adapt(model, odd[::2]).save(tmp_path)
    assert vymova.evaluate(vymova.load(tmp_path), odd[1::2]).errors < before / 2


def test_adapting_needs_no_transcripts(model, odd, caplog):
    adapted = vymova.adapt(model, [replace(each, text=None) for each in odd[::2]])
    assert "no transcripts" in caplog.text
    assert vymova.evaluate(adapted, odd[1::2]).errors < vymova.evaluate(model, odd[1::2]).errors


def test_the_command_sets_bad_recordings_aside(model_folder, corpus, tmp_path, contents, caplog):
    folder = shutil.copytree(corpus.test / "voice09", tmp_path / "voice")
    (folder / "02.wav").write_text("not sound")
    (folder / "03.txt").write_text("open the door " * 50)
    for jobs in (1, 2):
        done = run("adapt", model_folder, folder, "--out", tmp_path / f"{jobs}", "--jobs", jobs)
        assert done.exit_code == 0
    assert "02.wav" in caplog.text and "too short" in caplog.text
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert "Adapted on" in run("info", tmp_path / "1").stdout

    for each in folder.glob("*.txt"):
        each.unlink()
    assert run("adapt", tmp_path / "1", folder, "--out", tmp_path / "1").exit_code == 0


def test_adapting_on_nothing_usable_is_refused(model, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    with pytest.raises(vymova.VymovaError, match="no recording can be used"):
        vymova.adapt(model, tmp_path)


def test_telephone_sound_in_wide_files_is_set_aside_unless_it_is_nearly_all(recordings):
    def narrow(path):
        samples = soxr.resample(soundfile.read(path)[0], RATE, 8000)
        soundfile.write(path, soxr.resample(samples, 8000, RATE), RATE)

    files = sorted(recordings.glob("*.wav"))
    for each in files[:7]:
        narrow(each)
    problems = vymova.check(recordings).problems
    assert [each.where for each in problems] == list(map(str, files[:7]))
    assert "sample_rate = 8000" in problems[0].fix
    for each in files[7:]:
        narrow(each)
    assert not vymova.check(recordings).problems
