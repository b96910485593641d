"""Streams that join a sound which has been through the stages."""

import numpy as np
import pytest
import soundfile

import vymova
from vymova.training.recipe import STAGES, find_recipe

ALL = f"stages = {list(STAGES)}\n"


@pytest.fixture(scope="module")
def joined(corpus, tracks):
    return vymova.train(corpus.train, lexicon=corpus.dictionary, streams={"coils": tracks}, jobs=1)


def errors(model, clips, streams=None, **options):
    found = vymova.evaluate(model.recognizer(**options), clips[::3], streams=streams, jobs=1)
    return found.word_error.errors


def test_the_sound_is_as_it_would_be_alone(joined, model):
    assert joined.training.stages == model.training.stages == STAGES
    both, alone = joined.streams[0], model.streams[0]
    assert np.array_equal(both.mixtures.means, alone.mixtures.means)
    assert all(map(np.array_equal, both.network, alone.network))
    assert np.array_equal(joined.units[1].choice, model.units[0].choice)


def test_a_saved_model_recognises(joined, model, clips, tracks, tmp_path):
    joined.save(tmp_path)
    loaded, streams = vymova.load(tmp_path), {"coils": tracks}
    alone = errors(model, clips)
    assert errors(loaded, clips, streams) <= alone
    assert errors(loaded, clips, streams, lag=0) <= alone
    assert errors(loaded, clips, weights={"coils": 0}) <= alone + 1
    words = sum(len(each.text.split()) for each in clips[::3])
    assert errors(loaded, clips, streams, weights={"sound": 0}) < 0.3 * words


def test_a_planted_lag_is_measured(joined, clips, planted):
    def lag(seconds):
        found = [
            joined.align(each.audio, each.text, streams={"coils": planted(each.id, seconds)})
            for each in clips[:6]
        ]
        phones = [phone for each in found for word in each.words for phone in word.phones]
        return np.median([each.streams[1].lag_ms for each in phones])

    usual = lag(0.0)
    assert abs(usual) < 15
    assert [lag(0.04) - usual, lag(-0.04) - usual] == pytest.approx([40, -40], abs=10)


def test_only_the_sound_adapts_to_a_speaker(joined, model, clips, tracks):
    clip = clips[0]
    streams = {"coils": tracks[clip.id]}
    both = joined.read_out(clip.audio, streams=streams).features
    assert np.allclose(both["sound"], model.read_out(clip.audio).features["sound"], atol=1e-3)

    samples, rate = soundfile.read(clip.audio)
    samples[: rate // 10] = 0
    assert joined.align(samples, clip.text, rate, streams=streams).text == clip.text

    pooled = [vymova.Utterance(e.id, e.audio, e.text, speaker="one") for e in clips[:3]]
    for found in joined.align_all(pooled, streams={"coils": tracks}, jobs=1):
        assert len(found.words[0].phones[0].streams) == 2


def test_a_track_that_tells_nothing_gets_little_weight(train_small, joined, tracks):
    random = np.random.default_rng(0)
    noise = {
        name: np.column_stack((each[:, 0], random.normal(size=(len(each), 3))))
        for name, each in tracks.items()
    }
    assert train_small('stages = ["durations"]', {"coils": noise}).weights[1] < 0.05
    assert joined.weights[1] > 0.2


def test_adapt(joined, recordings, clips, tracks, tmp_path):
    adapted = vymova.adapt(joined, recordings, jobs=1)
    adapted.save(tmp_path / "adapted")
    assert adapted.front_ends.sound.voice is not None
    assert adapted.weights == joined.weights
    assert adapted.streams[1] is joined.streams[1]


def test_a_band_and_a_track_with_its_own_states(train_small, clips, tracks, tmp_path):
    lines = (
        'stages = ["projection", "adaptation"]\ntraining = "apart"\n'
        "[streams.low]\nhertz = [0, 2000]\n[streams.sound]\n[streams.coils]\nstates = 2"
    )
    model = train_small(lines, {"coils": tracks})
    model.save(tmp_path)
    assert [each.name for each in model.streams] == ["sound", "low", "coils"]
    assert errors(model, clips, {"coils": tracks}) <= 3


@pytest.mark.parametrize(
    ("lines", "message", "kept"),
    [
        ("noise = true", "'noise'.*noise = false", ()),
        ('split = "cepstra"', "'projection' cannot go with a split into cepstra", ()),
        ('split = "bands"\nfull_band = false', "bands alone", ()),
        ("[streams.low]\nhertz = [0, 2000]", "bands alone", ()),
        ("[streams.sound]\nfeatures = [1, 2]", r"'features' in \[streams.sound\]", ()),
        ("[streams.sound]\nweight = 0", "needs the whole sound", ()),
        ("[streams.coils]\nstates = 2", "'triphones'", ("projection", "adaptation", "network")),
    ],
)
def test_what_rules_stages_out(tmp_path, lines, message, kept):
    (path := tmp_path / "recipe.toml").write_text(ALL + lines)
    with pytest.raises(vymova.VymovaError, match=message):
        find_recipe(path)
    path.write_text(lines)
    assert find_recipe(path).stages == kept
