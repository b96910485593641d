"""Recognition with a second stream: it helps where the sound fails, and drops out where it does."""

import numpy as np
import pytest
import soundfile
from rapidfuzz.distance import Levenshtein

import vymova
from vymova.automata.product import transitions_of
from vymova.recognition import searches
from vymova.synthesis.voice import RATE


@pytest.fixture(scope="module")
def few(clips):
    return clips[::4]


@pytest.fixture(scope="module")
def error_rate(few, tracks):
    """A function of a recogniser, and of what to do to the samples and to the track."""

    def rate(recognizer, sound=lambda each: each, track=lambda each: each):
        errors = 0
        for clip in few:
            samples, streams = sound(samples_of(clip)), {"coils": track(tracks[clip.id].copy())}
            heard = recognizer.recognize(samples, RATE, streams=streams).text
            errors += Levenshtein.distance(heard.split(), clip.text.split())
        return errors / sum(len(each.text.split()) for each in few)

    return rate


def samples_of(clip):
    return soundfile.read(clip.audio)[0]


def drowned(samples):
    return samples / 20 + np.random.default_rng(0).normal(0, samples.std() / 4, len(samples))


def scrambled(table):
    table[:, 1:] = np.random.default_rng(0).normal(0, 3, table[:, 1:].shape)
    return table


def blanked(rows):
    def blank(table):
        table[rows, 1:] = np.nan
        return table

    return blank


@pytest.mark.parametrize("lag", [0, 1, "none"])
@pytest.mark.parametrize("grammar", [False, True], ids=["loop", "grammar"])
def test_new_voices_are_recognised_at_any_lag(paired, corpus, error_rate, lag, grammar):
    assert error_rate(paired.recognizer(lag=lag, grammar=corpus.grammar if grammar else None)) == 0


@pytest.mark.parametrize("sound", [drowned, np.zeros_like])
def test_the_other_stream_carries_a_clip_whose_sound_is_lost(paired, error_rate, sound):
    assert error_rate(paired.recognizer(weights={"coils": 0}), sound) > 0.5
    assert error_rate(paired.recognizer(), sound) < 0.1


@pytest.mark.parametrize(
    "track",
    [scrambled, blanked(slice(None)), blanked(slice(50, 110)), blanked(slice(None, None, 2))],
    ids=["noise", "all missing", "part missing", "every other missing"],
)
def test_the_sound_carries_a_clip_whose_track_is_lost(paired, error_rate, track):
    assert error_rate(paired.recognizer(), track=track) < 0.1


def test_a_stream_that_is_not_given_is_named_and_left_out(paired, few, caplog):
    assert paired.recognizer().recognize(few[0].audio).text == few[0].text
    assert str(few[0].audio) in caplog.text and "--stream coils=FILE.npz" in caplog.text


def test_silence_with_no_track_has_no_words(paired):
    assert paired.recognizer().recognize(np.zeros(RATE), RATE).text == ""


def test_a_missing_stream_hands_its_weight_to_the_other(paired, few, tracks):
    table = blanked(slice(50, 90))(tracks[few[0].id].copy())
    found = paired.read_out(few[0].audio, streams={"coils": table})
    gone = found.weights["coils"] == 0
    first = 50 - paired.info()["streams"][1]["usual_lag_ms"] // 10
    assert gone[first + 1 : first + 39].all() and gone.sum() <= 40
    np.testing.assert_allclose(sum(found.weights.values()), sum(paired.weights))
    for part in (found.features, found.scores, found.posteriors):
        np.testing.assert_array_equal(np.isnan(part["coils"]).any(axis=1), gone)
        assert np.isfinite(part["sound"]).all()


def test_weights_follow_reliability_frame_by_frame(paired, few, tracks):
    samples, table = samples_of(few[0]), tracks[few[0].id]

    def share(samples, table):
        weights = paired.read_out(samples, RATE, streams={"coils": table}).weights
        return weights["coils"] / sum(weights.values())

    noise = np.random.default_rng(0).normal(0, samples.std(), len(samples))
    by_level = [share(samples + each * noise, table).mean() for each in (0, 0.3, 1, 3)]
    assert by_level == sorted(by_level) and by_level[-1] > 2 * by_level[0]
    half, usual = len(table) // 2, share(samples, table)
    broken = share(samples, np.concatenate((table[:half], scrambled(table.copy())[half:])))
    assert broken[half + 10 :].mean() < usual[half + 10 :].mean() / 4
    assert broken[: half - 15].mean() > usual[: half - 15].mean() / 2


def test_posteriors_given_the_text_follow_the_true_phones(paired, corpus, few, tracks):
    clip = few[0]
    found = paired.read_out(clip.audio, text=clip.text, streams={"coils": tracks[clip.id]})
    phones = [each for word in corpus.truth[clip.id] for each in word.phones]
    for name, posteriors in found.posteriors.items():
        np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-3)
        states = paired.states(name)
        assert found.scores[name].shape == posteriors.shape == (len(posteriors), len(states))
        middles = [posteriors[int(50 * (each.start + each.end))].argmax() for each in phones]
        assert [states[each][0] for each in middles] == [each.phone for each in phones]


def test_the_table_of_scores_is_as_wide_as_the_sum_of_the_states(paired):
    table = paired.product.table(transitions_of(paired.units))
    assert table.width == sum(each["states"] for each in paired.info()["streams"])
    assert len(table.automata.columns) > table.width


def test_a_stream_that_weighs_nothing_has_no_say(paired, few, tracks, error_rate, caplog):
    recognizer, clip = paired.recognizer(weights={"coils": 0}), few[0]
    misled = recognizer.recognize(clip.audio, streams={"coils": scrambled(tracks[clip.id].copy())})
    assert misled == recognizer.recognize(clip.audio) and misled.text == clip.text
    assert not caplog.text
    assert error_rate(paired.recognizer(weights={"sound": 0}), lambda each: each[::-1]) < 0.1


def test_only_the_ratio_of_the_weights_counts(paired):
    weights = paired.adjusted(weights={"sound": 30, "coils": 10}).weights
    assert weights == pytest.approx(np.array([0.75, 0.25]) * sum(paired.weights))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": {"coil": 1}}, "'coil'.*'coils'"),
        ({"weights": {"coils": -1}}, "cannot weigh -1"),
        ({"weights": {"coils": float("nan")}}, "cannot weigh nan"),
        ({"weights": {"coils": "1"}}, "cannot weigh '1'"),
        ({"weights": {"coils": 0, "sound": 0}}, "every stream would weigh 0"),
        ({"weights": [0.5, 0.5]}, "not a dictionary"),
        ({"lag": -1}, "not a lag"),
        ({"lag": 1.5}, "not a lag"),
    ],
    ids=str,
)
def test_bad_overrides_are_refused(paired, change, message):
    with pytest.raises(vymova.VymovaError, match=message):
        paired.recognizer(**change)


def test_a_lattice_gives_what_the_whole_grammar_gives(paired, corpus, few, planted, monkeypatch):
    whole = paired.recognizer(grammar=corpus.grammar)
    monkeypatch.setattr(searches, "_MOST_JOINTS", -1)
    by_lattice = paired.recognizer(grammar=corpus.grammar)
    assert whole._search._whole and not by_lattice._search._whole
    for clip in few[:4]:
        streams = {"coils": planted(clip.id, -0.04)}
        one, other = (
            e.recognize(clip.audio, nbest=3, streams=streams) for e in (whole, by_lattice)
        )
        assert one.text == other.text == clip.text
        assert [each.phones for each in one.words] == [each.phones for each in other.words]
        ours, theirs = ({e.text: e.score for e in each.alternatives} for each in (one, other))
        assert len(ours) == len(theirs) == 3 and len(common := ours.keys() & theirs.keys()) >= 2
        assert [ours[e] for e in common] == pytest.approx([theirs[e] for e in common])


def test_single_words_need_no_bound_on_the_lag(paired, corpus, few, tracks):
    """The track is 0.4 s late, so its word starts about when the sound's has ended."""
    recognizer = paired.recognizer(isolated=True, lag="none")
    assert isinstance(recognizer._search, searches.StreamByStream)
    for clip in few[:4]:
        word, samples, table = corpus.truth[clip.id][0], samples_of(clip), tracks[clip.id]
        stop = round(100 * word.end)
        rest = np.tile(samples[: RATE // 10], 4)
        samples = np.concatenate((samples[: stop * RATE // 100], rest))
        values = np.concatenate((np.tile(table[:10, 1:], (4, 1)), table[:stop, 1:]))
        late = np.column_stack(((np.arange(len(values)) + 0.5) / 100, values))
        result = recognizer.recognize(samples, RATE, streams={"coils": late}, nbest=3)
        assert result.text == word.word and len(result.alternatives) == 3


def oracle(model, words, frames):
    """Scores that know each frame's phone."""
    said = np.full(frames, model.unit_names[0], object)
    for phone in (each for word in words for each in word.phones):
        said[round(100 * phone.start) : round(100 * phone.end)] = phone.phone
    return np.where(said[:, None] == [unit for unit, _ in model.states()], 0.0, -30.0)


def test_a_users_scores_replace_a_stream_or_join_it(model, corpus, few):
    wider = model.with_stream("network", weight=20)
    for clip in few[:3]:
        noise = np.random.default_rng(0).normal(0, 0.1, len(samples_of(clip)))
        table = oracle(model, corpus.truth[clip.id], round(100 * len(noise) / RATE))
        assert model.recognizer().recognize(noise, RATE).text != clip.text
        for each, name in ((model, "sound"), (wider, "network")):
            assert each.recognizer().recognize(noise, RATE, scores={name: table}).text == clip.text
        table[:] = np.nan
        for scores in (None, {"network": table}):
            assert wider.recognizer().recognize(clip.audio, scores=scores).text == clip.text


def test_scores_that_were_read_out_give_the_same_result(model, few):
    recognizer, audio = model.recognizer(), few[0].audio
    scores = model.read_out(audio).scores
    again, usual = recognizer.recognize(audio, scores=scores), recognizer.recognize(audio)
    assert again.words == usual.words


def test_a_model_with_a_users_stream_can_be_saved(model, corpus, few, tmp_path):
    wider, clip = model.with_stream("network"), few[0]
    wider.save(tmp_path / "model")
    scores = {"network": oracle(model, corpus.truth[clip.id], len(samples_of(clip)) * 100 // RATE)}
    loaded = vymova.load(tmp_path / "model")
    assert loaded.align(clip.audio, clip.text, scores=scores) == wider.align(
        clip.audio, clip.text, scores=scores
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: {"sound": table.T}, "shape"),
        (lambda table: {"sound": table[::2]}, "100 rows a second"),
        (lambda table: {"sound": table - np.inf}, "infinite"),
        (lambda table: {"sound": table.astype(str)}, "not a table of numbers"),
        (lambda table: {"sonud": table}, "'sonud'.*'sound'"),
        (lambda table: table, "not a dictionary"),
    ],
)
def test_bad_scores_are_refused(model, few, spoil, message):
    table = model.read_out(few[0].audio).scores["sound"]
    with pytest.raises(vymova.VymovaError, match=message):
        model.recognizer().recognize(few[0].audio, scores=spoil(table))
