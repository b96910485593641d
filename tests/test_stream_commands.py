"""Streams and videos on the command line and in corpora."""

import json
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType

import av
import numpy as np
import pytest
import soundfile
from planted import SMALL
from test_commands import run

import vymova
from vymova.corpus.reading import read_corpus
from vymova.features import face_model as face_model_module
from vymova.features import lips
from vymova.features.video import require_extra


@pytest.fixture(autouse=True)
def no_download(monkeypatch, tmp_path):
    """Here and in child processes, a face model that was not given is a file that is not there."""
    monkeypatch.setenv("VYMOVA_FACE_MODEL", str(tmp_path / "absent.task"))
    monkeypatch.setattr(face_model_module, "_cached", lambda: pytest.fail("it would download"))


@pytest.fixture(scope="module")
def files(paired, tracks, clips, tmp_path_factory):
    """`model`, `coils.npz`, and `few.tsv`, which lists three test clips."""
    folder = tmp_path_factory.mktemp("streams")
    paired.save(folder / "model")
    np.savez(folder / "coils.npz", **tracks)
    rows = (f"{each.id}\t{each.audio}\t{each.text}\n" for each in clips[:3])
    (folder / "few.tsv").write_text("id\taudio\ttext\n" + "".join(rows))
    return folder


def test_training_from_files_gives_the_same_model(files, corpus, contents, tmp_path):
    (recipe := tmp_path / "small.toml").write_text(SMALL + "lag = 3")
    given = "--lexicon", corpus.dictionary, "--recipe", recipe, "--jobs", 1
    stream = f"coils={files / 'coils.npz'}"
    run("train", corpus.train, "--out", tmp_path / "model", "--stream", stream, *given)
    assert contents(tmp_path / "model") == contents(files / "model")
    shown = run("info", tmp_path / "model").stdout
    assert "Stream 'coils'" in shown and "at most 3 states, across units" in shown


def test_overrides_reach_the_search(files, paired, tracks):
    given = files / "model", files / "few.tsv", "--stream", f"coils={files / 'coils.npz'}"
    done = run("recognize", *given, "--weights", "sound=0,5,coils=2", "--lag", "none", "--nbest", 2)
    recognizer = paired.recognizer(weights={"sound": 0.5, "coils": 2}, lag="none")
    expected = recognizer.recognize_all(files / "few.tsv", nbest=2, streams={"coils": tracks})
    assert done.stdout == "".join(each.format("jsonl") for each in expected)
    assert not done.stderr


def test_alignments_are_written_with_the_lag_that_was_asked_for(files, paired, tmp_path):
    given = files / "model", files / "few.tsv", "--stream", f"coils={files / 'coils.npz'}"
    run("align", *given, "--lag", 0, "--format", "jsonl", "--out", tmp_path / "out")
    records = [json.loads(each.read_bytes()) for each in (tmp_path / "out").rglob("*.jsonl")]
    phones = [phone for each in records for word in each["words"] for phone in word["phones"]]
    usual = paired.info()["streams"][1]["usual_lag_ms"]
    assert len(records) == 3 and {each["streams"][1]["lag_ms"] for each in phones} == {usual}


def test_bad_arrays_are_named_and_the_rest_goes_on(files, clips, tracks, tmp_path):
    good, short, _ = (each.id for each in clips[:3])
    np.savez(path := tmp_path / "some.npz", **{good: tracks[good], short: tracks[short][:50]})
    given = files / "few.tsv", "--stream", f"coils={path}"
    done = run("recognize", files / "model", *given, status=1)
    assert done.stdout == "".join(f"{each.id}\t{each.text}\n" for each in clips[:3:2])
    assert f"{path}, array '{short}': it runs from 0.00 to 0.50 s" in done.stderr
    assert f"has no array for its id '{clips[2].id}'" in done.stderr
    report = run("check", *given, status=1).stdout
    assert "coils (1)" in report and f"array '{short}'" in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stream", "coils.npz"], "lips=lips.npz"),
        (["--weights", "coils=much"], "a number for each name"),
        (["--lag", "far"], "'far' is not a lag"),
        (["--stream", "coil=coils.npz"], "Use 'coils'"),
        (["--stream", "coils=lost.npz"], "lost.npz: it cannot be read"),
    ],
    ids=str,
)
def test_bad_options_stop_the_command(files, options, message):
    done = run("recognize", files / "model", files / "few.tsv", *options, status=2)
    assert message in done.stderr and not done.stdout


def test_a_manifest_names_each_recordings_video(tmp_path):
    manifest = tmp_path / "list.tsv"
    manifest.write_text("audio\tvideo\ttext\na.wav\tfilms\\a.mp4\tup\nb.wav\t\tup\n\tc.mp4\tup\n")
    found = [(each.audio, each.video) for each in read_corpus(manifest).utterances]
    assert found[:2] == [(tmp_path / "a.wav", tmp_path / "films/a.mp4"), (tmp_path / "b.wav", None)]
    assert found[2][0] == tmp_path / "c.mp4"


def test_a_manifest_may_have_videos_alone(tmp_path):
    (tmp_path / "list.tsv").write_text("video\ttext\nc.mp4\tup\n")
    (only,) = read_corpus(tmp_path / "list.tsv").utterances
    assert (only.id, only.audio) == ("c", tmp_path / "c.mp4")


def test_a_video_beside_a_sound_file_is_no_second_recording(tmp_path):
    for name in ("a.wav", "a.MP4", "b.wav", "c.mkv", "a.txt", "b.txt", "c.txt"):
        (tmp_path / name).write_text("up")
    corpus = read_corpus(tmp_path)
    found = [(e.id, e.audio.name) for e in corpus.utterances]
    assert found == [("a", "a.wav"), ("b", "b.wav"), ("c", "c.mkv")]
    assert not corpus.problems


def test_the_audiovisual_recipe_needs_a_picture(recordings):
    with pytest.raises(vymova.VymovaError, match=r"no video.*--stream lips=FILE\.npz"):
        vymova.train(recordings, recipe="audiovisual")


@pytest.fixture(scope="module")
def face_model():
    path = Path(os.environ.get("VYMOVA_DATA", ""), "face-models", "face_landmarker.task")
    if "VYMOVA_DATA" not in os.environ or not path.is_file():
        pytest.skip("VYMOVA_DATA does not name a folder with face-models/")
    return path


@pytest.fixture(scope="module")
def audiovisual(train_small, tracks):
    """Its stream `lips` has as many columns as a video gives."""
    wide = {
        name: np.pad(each, ((0, 0), (0, lips.COLUMNS - each.shape[1])))
        for name, each in tracks.items()
    }
    return train_small("[streams.lips]\nfeatures = [1, 2, 3]", {"lips": wide})


def grey_film(path, audio, *, with_sound=True):
    samples, rate = soundfile.read(audio, dtype="float32")
    with av.open(str(path), "w") as file:
        video = file.add_stream("mpeg4", rate=5)
        video.cctx.width = video.cctx.height = 64
        sound = with_sound and file.add_stream("flac", rate=rate, layout="mono")
        for _ in range(round(5 * len(samples) / rate)):
            pixels = np.full((64, 64, 3), 128, np.uint8)
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(video.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            file.mux(sound.encode(frame) + sound.encode())
    return path


def test_videos_with_no_face_or_no_sound_are_named(audiovisual, face_model, clips, tmp_path):
    clip, folder = clips[0], tmp_path / "films"
    folder.mkdir()
    audiovisual.save(tmp_path / "model")
    faceless = grey_film(folder / "faceless.mkv", clip.audio)
    mute = grey_film(folder / "mute.mkv", clip.audio, with_sound=False)
    beside = shutil.copy(mute, folder / "pair.mkv")
    shutil.copy(clip.audio, folder / "pair.wav")
    done = run("recognize", tmp_path / "model", folder, "--face-model", face_model, status=1)
    assert done.stdout == f"faceless\t{clip.text}\npair\t{clip.text}\n"
    for each in (faceless, beside):
        assert f"{each}: no face was found" in done.stderr
    (line,) = (each for each in done.stderr.splitlines() if str(mute) in each)
    assert "no sound" in line


def test_the_face_model_is_needed_only_for_a_video(audiovisual, clips, tmp_path):
    clip = clips[0]
    film = grey_film(tmp_path / "a.mkv", clip.audio)
    assert audiovisual.recognizer().recognize(clip.audio).text == clip.text
    assert audiovisual.recognizer(weights={"lips": 0}).recognize(film).text == clip.text
    with pytest.raises(vymova.VymovaError, match=r"absent\.task.*--face-model"):
        audiovisual.recognizer().recognize(film)


def test_a_library_that_another_thread_is_loading_counts_as_installed(monkeypatch):
    """While OpenCV loads, its name stands for a module with no spec."""
    monkeypatch.setitem(sys.modules, "cv2", ModuleType("cv2"))
    require_extra("a.mp4", "reading lips", "cv2")
