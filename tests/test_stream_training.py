"""The ways to train several streams, and what a recipe's settings do to the model."""

from collections import Counter

import numpy as np
import pytest

import vymova


@pytest.fixture(scope="module")
def error_rate(corpus, clips, tracks):
    def rate(model, **overrides):
        streams = {"coils": tracks} if model.front_ends.tracks else None
        recognizer = model.recognizer(grammar=corpus.grammar, **overrides)
        found = vymova.evaluate(recognizer, clips[::4], streams=streams, jobs=1)
        assert not found.problems
        return found.word_error_rate

    return rate


@pytest.fixture(scope="module")
def same_after_loading(clips, tracks, contents, tmp_path_factory):
    def check(model):
        first, second = tmp_path_factory.mktemp("saved"), tmp_path_factory.mktemp("saved")
        model.save(first)
        (loaded := vymova.load(first)).save(second)
        assert loaded.info() == model.info() and contents(first) == contents(second)
        clip = clips[0]
        streams = {"coils": tracks[clip.id]} if model.front_ends.tracks else None
        one, other = (
            (
                each.align(clip.audio, clip.text, streams=streams),
                each.recognizer().recognize(clip.audio, streams=streams),
            )
            for each in (model, loaded)
        )
        assert one == other

    return check


def sizes(model, stream):
    return Counter(unit for unit, _ in model.states(stream))


def test_a_loaded_model_behaves_as_the_saved_one(paired, same_after_loading):
    same_after_loading(paired)
    same_after_loading(paired.adjusted(weights={"sound": 0}, lag="none"))


def test_the_model_does_not_depend_on_the_jobs(paired, train_small, tracks, contents, tmp_path):
    paired.save(tmp_path / "one")
    train_small("lag = 3", {"coils": tracks}, jobs=2).save(tmp_path / "two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_streams_trained_apart_do_not_feel_each_other(train_small, tracks, error_rate):
    narrow = {name: each[:, [0, 1, 1, 2]] for name, each in tracks.items()}
    apart, other = (train_small('training = "apart"', {"coils": e}) for e in (tracks, narrow))
    np.testing.assert_array_equal(apart.streams[0].mixtures.means, other.streams[0].mixtures.means)
    assert error_rate(apart) < 0.05 and error_rate(apart, weights={"sound": 0}) < 0.05


def test_each_stream_and_unit_may_have_its_own_states(
    train_small, tracks, error_rate, same_after_loading
):
    lines = "[streams.coils]\nstates = 2\nunit_states = { OW = 5, T = 1 }\nmax_gaussians = 1"
    model = train_small(lines, {"coils": tracks})
    units = model.info()["units"]
    assert {sizes(model, "sound")[each] for each in units} == {3}
    own = sizes(model, "coils")
    assert {each: own[each] for each in units} == dict.fromkeys(units, 2) | {"OW": 5, "T": 1}
    assert model.info()["streams"][1]["gaussians"] == own.total()
    assert error_rate(model) < 0.05
    same_after_loading(model)


def test_states_chosen_on_dev_follow_the_stream(train_small, tracks, error_rate):
    """A glide through each phone is better told in more states."""
    model = train_small('[streams.coils]\nstates = "dev"\nunit_states = {T = 2}', {"coils": tracks})
    own = sizes(model, "coils")
    counts = Counter(own[each] for each in model.info()["units"] if each != "T")
    assert own["T"] == 2 and counts[4] > counts[2] and set(counts) <= {2, 3, 4}
    assert error_rate(model) < 0.05


def test_a_stream_that_half_the_recordings_lack_is_trained(train_small, tracks, corpus, error_rate):
    some = {name: each.copy() for name, each in list(tracks.items())[::2]}
    for each in list(some.values())[::2]:
        each[40:70] = np.nan
    model = train_small("", {"coils": some})
    assert model.training.set_aside == 0
    assert error_rate(model, weights={"sound": 0}) < 0.1


def test_whole_words_take_three_streams(corpus, tracks, error_rate, tmp_path):
    (tmp_path / "three.toml").write_text(
        'base = "words"\nmax_gaussians = 1\nstates = 6\n'
        '[streams.front]\nsource = "coils"\nfeatures = [1, 2, 3]\nweight = 0.5\n'
        '[streams.back]\nsource = "coils"\nfeatures = [4, 5]\nproject = 0\nweight = 0.25\n'
        "[streams.sound]\nweight = 1\n"
    )
    model = vymova.train(
        corpus.train, recipe=tmp_path / "three.toml", streams={"coils": tracks}, jobs=1
    )
    facts = {each["name"]: each for each in model.info()["streams"]}
    assert {name: each["features"] for name, each in facts.items()} == {
        "sound": 39,
        "front": 6,
        "back": 6,
    }
    assert model.weights == pytest.approx(np.array([4, 2, 1]) / 7)
    assert error_rate(model) < 0.1


@pytest.mark.parametrize("split", ["cepstra", "bands", "learned"])
def test_the_sound_can_be_split(split, train_small, error_rate, same_after_loading):
    model = train_small(f'split = "{split}"' + "\nfull_band = false" * (split == "bands"))
    streams = model.info()["streams"]
    if split == "cepstra":
        assert [each["features"] for each in streams] == [12, 14]
        assert set(model.streams[0].dimensions).isdisjoint(model.streams[1].dimensions)
    else:
        (low, below), (above, high) = (each["hertz"] for each in streams[-2:])
        assert low < 200 < below < above < 1.25 * below and high > 6000
        assert len(streams) == 2 + (split == "learned")
    assert error_rate(model) < 0.1
    same_after_loading(model)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("[streams.coil]", "'coil' has nothing to read.*--stream coil="),
        ("[streams.coils]\nfeatures = [7]", "no feature 7.*1 to 6"),
        ("[streams.coils]\nfeatures = [0]", "no feature 0.*1 to 6"),
        ("[streams.coils]\nunit_states = { OWW = 2 }", "no unit 'OWW'.*'OW'"),
        ("[streams.low]\nhertz = [1000, 900]", "holds 0 mel bands"),
        ("[streams.coils]\nweight = 0\n[streams.sound]\nweight = 0", "every stream weighs 0"),
    ],
)
def test_a_recipe_that_does_not_fit_the_data_is_refused(train_small, tracks, lines, message):
    with pytest.raises(vymova.VymovaError, match=message):
        train_small(lines, {"coils": tracks})


def test_streams_that_cannot_serve_are_refused(train_small, tracks):
    for streams, message in [
        ({"sound": tracks}, "the recordings' own"),
        ({"coils": tracks["voice01/01"]}, "one array cannot serve a corpus"),
        ({"coils": {"other": tracks["voice01/01"]}}, "no array for any of the 96 recordings"),
    ]:
        with pytest.raises(vymova.VymovaError, match=message):
            train_small("", streams)
