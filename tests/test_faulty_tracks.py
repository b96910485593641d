"""Tracks as measuring really leaves them: with glitches, dead sensors and other names."""

import logging

import numpy as np
import pytest
import soundfile

import vymova
from vymova.features.video import picture_of


def changed(tracks, change):
    copies = {name: table.copy() for name, table in tracks.items()}
    for table in copies.values():
        change(table)
    return {"coils": copies}


def errors(model, clips, streams):
    return vymova.evaluate(model, clips[::4], streams=streams).errors


def at_rest(table):
    table[:, 1:] = np.random.default_rng(0).normal(0, 0.2, table[:, 1:].shape)


def zeros(table):
    table[:, 1:] = 0


def backwards(table):
    table[:, 1:] = table[::-1, 1:]


def coded_as_missing(table):
    table[30, 1:] = -9999


def dead_sensor(table):
    table[:, 3] = np.nan


@pytest.mark.parametrize("fault", [at_rest, zeros, backwards, coded_as_missing, dead_sensor])
def test_a_faulty_track_does_not_overrule_clean_sound(paired, clips, tracks, fault):
    assert errors(paired, clips, changed(tracks, fault)) == 0


@pytest.mark.parametrize("fault", [coded_as_missing, dead_sensor])
def test_training_gets_past_a_fault_in_every_track(train_small, clips, tracks, fault, caplog):
    streams = changed(tracks, fault)
    with caplog.at_level(logging.WARNING):
        model = train_small("", streams)
    assert errors(model.adjusted(weights={"sound": 0}), clips, streams) == 0
    assert ("Column 3 of 'coils'" in caplog.text) == (fault is dead_sensor)


@pytest.mark.parametrize(("fault", "cause"), [(zeros, "never change"), (dead_sensor, "column 3")])
def test_a_useless_track_is_named(paired, clips, tracks, fault, cause, caplog):
    vymova.evaluate(paired, clips[:1], streams=changed(tracks, fault))
    assert cause in caplog.text


def test_segments_find_their_files_track(paired, clips, tracks, tmp_path):
    rows, samples, tables, start = [], [], [], 0.0
    for clip in clips[:3]:
        own, rate = soundfile.read(clip.audio)
        end = start + len(own) / rate
        rows.append(
            vymova.Utterance(clip.id, tmp_path / "all.wav", clip.text, None, None, start, end)
        )
        tables.append(tracks[clip.id] + np.eye(tracks[clip.id].shape[1])[0] * start)
        samples.append(own)
        start = end
    soundfile.write(tmp_path / "all.wav", np.concatenate(samples), rate)
    alone = paired.recognizer(weights={"sound": 0})
    found = vymova.evaluate(alone, rows, streams={"coils": {"all": np.concatenate(tables)}})
    assert (found.utterances, found.errors) == (3, 0)


def test_many_streams_stay_in_step_unless_asked(train_small, tracks, caplog):
    model = train_small("", dict.fromkeys("abcd", tracks))
    assert model.info()["lag"] == 0
    assert "stay in step" in caplog.text
    with pytest.raises(vymova.VymovaError, match="smaller lag"):
        model.recognizer(lag="none")


def test_too_many_states_are_blamed_on_the_recipe(train_small, tracks):
    with pytest.raises(vymova.VymovaError, match="fewer states"):
        train_small("[streams.coils]\nstates = 50", {"coils": tracks})


def test_a_sound_file_finds_the_video_beside_it(tmp_path):
    import av

    with av.open(tmp_path / "a.MP4", "w", format="mp4") as film:
        stream = film.add_stream("mpeg4", rate=25, width=64, height=48)
        film.mux(stream.encode(av.VideoFrame(64, 48, "yuv420p")) + stream.encode())
    assert picture_of(tmp_path / "a.wav").samefile(tmp_path / "a.MP4")
    assert picture_of(tmp_path / "b.wav") is None
