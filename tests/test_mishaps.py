"""Mistakes and hard cases that users meet: the result is right, or they are told why not."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import vymova
from vymova.cli import summaries
from vymova.cli.commands import app
from vymova.features import telephone
from vymova.features.audio import Sound
from vymova.features.spectrum import spectrum
from vymova.recognition import rejection
from vymova.recognition.soundness import find_flaw
from vymova.synthesis.voice import RATE


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def hiss(tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, RATE), RATE)
    return tmp_path / "hiss.wav"


def test_a_lesson_on_few_words_leaves_the_network_alone(model, clips):
    part, whole = (vymova.adapt(model, each).streams[0].network for each in (clips[:2], clips))
    assert np.array_equal(part.second, model.streams[0].network.second)
    assert not np.array_equal(whole.second, part.second)


def test_adapting_names_a_wrong_transcript_and_refuses_many(model, clips, caplog):
    own = clips[:10]
    shifted = [replace(each, text=own[at - 1].text) for at, each in enumerate(own)]
    vymova.adapt(model, [shifted[0], *own[1:]])
    assert [own[0].audio.name in each.message for each in caplog.records] == [True]
    with pytest.raises(vymova.VymovaError, match="of 10 transcripts do not fit"):
        vymova.adapt(model, shifted)


def test_a_blank_column_is_no_transcripts(model, clips, tmp_path, caplog):
    rows = "".join(f"{each.audio}\t \n" for each in clips[:3])
    (tmp_path / "blank.tsv").write_text(f"audio\ttext\n{rows}")
    assert vymova.adapt(model, tmp_path / "blank.tsv").training.adapted_seconds
    assert "no transcripts" in caplog.text


def test_a_missing_file_is_not_said_to_lack_transcripts(model, tmp_path, caplog):
    with pytest.raises(vymova.VymovaError):
        vymova.adapt(model, tmp_path / "lost.wav")
    assert "no transcripts" not in caplog.text


def test_a_short_length_is_not_rounded_to_nothing(tmp_path):
    assert "on 0.43 s" in summaries.adapting(0.43, tmp_path, 1)


def test_telephone_sound_in_a_wide_file_is_heard_as_in_a_narrow_one(model, clips, caplog):
    def features(samples, rate):
        return model.front_ends.features(spectrum(Sound("", np.float32(samples), rate), RATE), {})

    telephone._note.cache_clear()
    wide = soundfile.read(clips[0].audio)[0]
    features(wide, RATE)
    assert not caplog.text
    narrow = soxr.resample(wide, RATE, 8000)
    hidden = features(soxr.resample(narrow, 8000, RATE), RATE)
    assert abs(hidden.values - features(narrow, 8000).values).mean() < 0.01
    assert "nothing above 4000 Hz" in caplog.text


def test_a_model_of_telephone_sound_in_wide_files_takes_it_as_it_is(clips):
    samples = soxr.resample(soundfile.read(clips[0].audio, dtype="float32")[0], RATE, 8000)
    heard = spectrum(Sound("", soxr.resample(samples, 8000, RATE), RATE), RATE)
    usual = heard.values[heard.speech].mean(axis=0)
    assert telephone.without_empty_bands(heard, RATE, usual) is heard


def test_rejections_are_counted_on_standard_error(model_folder, hiss):
    hiss.with_suffix(".txt").write_text("open")
    for command in ("recognize", "evaluate"):
        assert "1 of 1 recording gave no words" in run(command, model_folder, hiss.parent).stderr
        forced = run(command, model_folder, hiss.parent, "--isolated", "--no-reject")
        assert "--no-reject" not in forced.stderr


def test_empty_transcripts_give_counts_and_no_rate(model_folder, clips, tmp_path):
    (tmp_path / "empty.tsv").write_text(f"audio\ttext\n{clips[0].audio}\t\n")
    printed = run("evaluate", model_folder, tmp_path / "empty.tsv").stdout
    assert "with nothing in the transcripts" in printed and "%" not in printed


def test_info_says_why_stages_were_left_out(model_folder, recordings, tmp_path):
    vymova.train(recordings).save(tmp_path / "small")
    assert "30 s of speech" in run("info", tmp_path / "small").stdout
    assert "30 s of speech" not in run("info", model_folder).stdout


def test_check_opens_the_encoder(recordings, tmp_path):
    with pytest.raises(vymova.VymovaError, match="lost"):
        run("check", recordings, "--encoder", tmp_path / "lost")


def test_half_precision_and_absurd_counts_are_flaws(model):
    stream, fitter = model.streams[0], model.voice_fitter
    network = stream.network._replace(second=np.float16(stream.network.second))
    mixtures = replace(stream.mixtures, weights=np.float16(stream.mixtures.weights))
    for changes in ({"network": network}, {"mixtures": mixtures}):
        assert find_flaw(replace(model, streams=(replace(stream, **changes),)))
    assert find_flaw(replace(model, state_counts=np.full(len(fitter.counts), 1e308)))


def test_a_model_of_few_voices_is_more_lenient(model, corpus, clips, monkeypatch):
    def kept(speakers):
        own = replace(model, training=msgspec.structs.replace(model.training, speakers=speakers))
        return bool(own.recognizer(grammar=corpus.grammar).recognize(clips[0].audio).text)

    verdicts = set()
    for bound in np.arange(-1.5, 1, 0.15):
        monkeypatch.setattr(rejection, "_MOST_DOUBT", bound)
        verdicts.add((kept(1), kept(50)))
    assert verdicts == {(False, False), (True, False), (True, True)}
