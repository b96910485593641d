"""Alignments recover the lag that was planted in a second stream."""

import json
import pickle

import numpy as np
import pytest
import soundfile
from planted import phone_lags
from praatio import textgrid

FRAME_MS = 10


@pytest.fixture(scope="module")
def measure(corpus, clips, planted):
    """A function that gives each unit's measured lag and its planted one, in milliseconds."""

    def lags(model, lags_for):
        found, true = [], []
        for clip in clips[::3]:
            words = corpus.truth[clip.id]
            own = lags_for(len(words))
            result = model.align(clip.audio, clip.text, streams={"coils": planted(clip.id, own)})
            found += [each.streams[1].lag_ms for word in result.words for each in word.phones]
            true += list(1000 * phone_lags(words, own).mean(axis=1))
        return np.array(found), np.array(true)

    return lags


@pytest.fixture(scope="module")
def at_rest(paired, measure):
    """Each unit's measured lag where none is planted."""
    return measure(paired, lambda _: 0.0)[0]


@pytest.fixture(scope="module", params=[0.0, 0.08, -0.12])
def constant(request, corpus, paired, train_small, planted):
    """A lag, and a model that had it in all its training."""
    if not (lag := request.param):
        return lag, paired
    return lag, train_small("", {"coils": {name: planted(name, lag) for name in corpus.truth}})


def test_the_lag_between_two_planted_streams_is_within_a_frame(corpus, clips, planted, train_small):
    """With the default bounds, a constant lag from training, and a change that it never had."""

    def both(names, lags=lambda _: 0.0):
        late = {name: planted(name, 0.05 + lags(len(corpus.truth[name]))) for name in names}
        return {"coils": {name: planted(name) for name in names}, "late": late}

    model, errors = train_small("", both(corpus.truth)), []
    for clip in clips[::6]:
        words, change = corpus.truth[clip.id], CHANGES["ahead, then behind"]
        streams = {name: each[clip.id] for name, each in both([clip.id], change).items()}
        result = model.align(clip.audio, clip.text, streams=streams)
        times = [each.streams for word in result.words for each in word.phones]
        true = 1000 * phone_lags(words, 0.05 + change(len(words))).mean(axis=1)
        errors += list([late.lag_ms - coils.lag_ms for _, coils, late in times] - true)
    assert np.abs(errors).mean() <= FRAME_MS


def test_a_constant_lag_is_learnt(constant, measure, model, corpus, clips):
    """A model of the sound alone shows how far from the true times the sound's boundaries lie."""
    late = [
        1000 * (phone.start - true.start + phone.end - true.end) / 2
        for clip in clips[::3]
        for words in zip(
            model.align(clip.audio, clip.text).words, corpus.truth[clip.id], strict=True
        )
        for phone, true in zip(*(each.phones for each in words), strict=True)
    ]
    lag, trained = constant
    usual = trained.info()["streams"][1]["usual_lag_ms"]
    assert abs(usual + np.mean(late) - 1000 * lag) <= FRAME_MS / 2
    found, true = measure(trained, lambda _: lag)
    assert abs(found + np.mean(late) - true).mean() <= FRAME_MS


CHANGES = {
    "20 behind": lambda _: 0.02,
    "20 ahead": lambda _: -0.02,
    "60 behind": lambda _: 0.06,
    "60 ahead": lambda _: -0.06,
    "by turns": lambda count: 0.025 * (-1) ** np.arange(count),
    "ahead, then behind": lambda count: np.where(np.arange(count) < count // 2, -0.04, 0.04),
}


@pytest.mark.parametrize("lags_for", CHANGES.values(), ids=CHANGES)
def test_a_lag_that_training_never_had_is_recovered(paired, measure, at_rest, lags_for):
    """Against the lags at rest, which hold any bias of the sound's own boundaries."""
    found, true = measure(paired, lags_for)
    assert abs(found - at_rest - true).mean() <= FRAME_MS / 2


def aligned(model, clip, table):
    return model.align(clip.audio, clip.text, streams={"coils": table})


@pytest.mark.parametrize("lag", [0.05, -0.05])
def test_streams_cross_between_words_at_their_own_times(paired, corpus, clips, planted, lag):
    errors, crossings = [], []
    for clip in clips[::6]:
        result = aligned(paired, clip, planted(clip.id, lag))
        for word, true in zip(result.words, corpus.truth[clip.id], strict=True):
            sound, coils = word.phones[0].streams
            assert (sound.stream, sound.start, sound.lag_ms) == ("sound", word.start, None)
            crossings.append((coils.start - sound.start) / lag > 0.4)
            pairs = zip(word.phones, true.phones, strict=True)
            errors += [found.streams[1].start - own.start - lag for found, own in pairs]
    assert 1000 * np.abs(errors).mean() <= FRAME_MS
    assert np.mean(crossings) > 0.8


@pytest.mark.parametrize("change", [{"lag": 0}, {"across_units": False}], ids=str)
def test_bound_streams_enter_each_unit_together(paired, clips, planted, change):
    usual = paired.info()["streams"][1]["usual_lag_ms"]
    result = aligned(paired.adjusted(**change), clips[0], planted(clips[0].id, 0.04))
    pairs = [each.streams for word in result.words for each in word.phones]
    assert {round(1000 * (coils.start - sound.start)) for sound, coils in pairs} == {usual}
    inside = np.mean([coils.lag_ms - usual for _, coils in pairs])
    assert inside == 0 if "lag" in change else inside > 5


def test_the_files_have_a_tier_for_each_stream(paired, clips, planted, tmp_path):
    clip = clips[0]
    result = aligned(paired, clip, planted(clip.id, 0.05))
    phones = [each for word in result.words for each in word.phones]
    result.save(tmp_path / "a.TextGrid")
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False)
    for at, name in enumerate(["sound", "coils"]):
        assert [each.label for each in grid.getTier(f"{name} words")] == clip.text.split()
        expected = [(each.streams[at].start, each.streams[at].end, each.phone) for each in phones]
        assert list(map(tuple, grid.getTier(f"{name} phones"))) == expected
    lags = [each.streams[1].lag_ms for each in phones]
    assert [int(each.label) for each in grid.getTier("coils lag ms")] == list(map(round, lags))
    assert "sound lag ms" not in grid.tierNames

    records = [e for word in json.loads(result.format("jsonl"))["words"] for e in word["phones"]]
    assert [each["streams"][1]["lag_ms"] for each in records] == lags
    assert [each["stream"] for each in records[0]["streams"]] == ["sound", "coils"]


def test_a_stream_has_no_times_where_it_is_missing(paired, corpus, clips, planted):
    clip = clips[0]
    table, cut = planted(clip.id), corpus.truth[clip.id][1].end
    table[table[:, 0] > cut, 1:] = np.nan
    result = aligned(paired, clip, table)
    earlier, later = (
        [len(each.streams) for word in words for each in word.phones]
        for words in (result.words[:2], result.words[2:])
    )
    assert set(earlier) == {2} and set(later) == {1}  # one unit lies on the edge of the gap
    for word, true in zip(result.words, corpus.truth[clip.id], strict=True):
        assert word.start == pytest.approx(true.start, abs=0.05)


def test_a_long_recording_is_aligned_as_its_sentences_are(paired, clips, planted):
    """It is cut into parts, whose times must come back on the whole's clock."""
    samples, tables, expected, start = [], [], [], 0.0
    for clip in clips:
        own, rate = soundfile.read(clip.audio)
        frames = len(own) * 100 // rate
        table = planted(clip.id, 0.04)[:frames]
        words = aligned(paired, clip, table).words
        expected += [
            (start + e.streams[1].start, e.streams[1].lag_ms) for w in words for e in w.phones
        ]
        samples.append(own[: frames * rate // 100])
        tables.append(table + np.eye(table.shape[1])[0] * start)
        start += frames / 100
    text, streams = " ".join(each.text for each in clips), {"coils": np.concatenate(tables)}
    words = paired.align(np.concatenate(samples), text, rate, streams=streams).words
    found = [(e.streams[1].start, e.streams[1].lag_ms) for word in words for e in word.phones]
    assert start > 40
    seconds, milliseconds = np.abs(np.subtract(found, expected)).mean(axis=0)
    assert seconds < 0.003
    assert milliseconds < FRAME_MS


def test_a_model_that_has_been_used_can_go_to_another_process(paired, clips, tracks):
    before = aligned(paired, clips[0], tracks[clips[0].id])
    assert aligned(pickle.loads(pickle.dumps(paired)), clips[0], tracks[clips[0].id]) == before
