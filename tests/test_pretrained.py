"""The recipe `pretrained`. All but the published model's test use a tiny random encoder."""

import math
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from planted import SMALL

import vymova
from vymova.features import encoder, whisper
from vymova.features.audio import sound_from_array
from vymova.features.encoder_files import WEIGHTS, open_whisper
from vymova.features.spectrum import spectrum


def random_weights(layers=3):
    rng = np.random.default_rng(0)

    def drawn(name, shape):
        if name.endswith("layer_norm.weight"):
            return np.ones(shape)
        mixes = len(shape) > 1 and name != whisper.POSITIONS
        small = "out_proj" in name or "fc2" in name
        scale = (0.05 if small else 1) / math.prod(shape[1:]) ** 0.5 if mixes else 0.001
        return rng.normal(0, scale, shape)

    shapes = whisper.shapes(80, 64, 1500, layers)
    return {f"model.encoder.{k}": drawn(k, each).astype(np.float32) for k, each in shapes.items()}


def sweep(seconds=1.5):
    time = np.arange(round(seconds * 16000)) / 16000
    hum = 0.05 * np.sin(2 * np.pi * 130 * time) * np.cos(2 * np.pi * 3 * time)
    return (0.1 * np.sin(2 * np.pi * (200 * time + 900 * time**2)) + hum).astype(np.float32)


def heard(samples):
    return spectrum(sound_from_array(samples, 16000), 16000)


def wrong(model, clips, **options):
    results = model.recognizer().recognize_all(clips, jobs=1, **options)
    return np.mean([found.text != each.text for found, each in zip(results, clips, strict=True)])


@pytest.fixture(autouse=True)
def no_named_encoder(monkeypatch):
    monkeypatch.delenv("VYMOVA_ENCODER", raising=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    safetensors.numpy.save_file(random_weights(), folder / WEIGHTS)
    return folder


@pytest.fixture(scope="module")
def encoding(corpus, folder, tmp_path_factory):
    """A model whose encoder's folder is gone."""
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("recipe") / "tiny")
    (recipe := copy.with_name("own.toml")).write_text('base = "pretrained"\nencoder = "tiny"')
    model = vymova.train(corpus.train, lexicon=corpus.dictionary, recipe=recipe, jobs=1)
    shutil.rmtree(copy)
    return model


# The numbers in the next two tests are those of transformers 5.27 for `sweep()`, with no padding.


def test_the_spectrum_is_the_published_one():
    mel = whisper.log_mel(sweep(), 80)
    expected = [[1.0002, 0.2866, -0.3649], [0.6685, 0.017, -0.899], [0.918, -0.349, -0.3547]]
    assert mel.shape == (150, 80)
    np.testing.assert_allclose(mel[np.ix_([0, 40, 149], [2, 20, 60])], expected, atol=3e-4)


def test_the_third_layer_is_the_published_one():
    try:
        published = open_whisper()
    except vymova.VymovaError as error:
        pytest.skip(str(error))
    states = published.states(whisper.log_mel(sweep(), 80))
    expected = [[-0.3488, 0.8983, 1.3117], [0.6658, -0.2223, 0.61], [0.7882, 0.6115, 0.5209]]
    assert states.shape == (75, 384)
    np.testing.assert_allclose(states[np.ix_([0, 30, 74], [0, 100, 383])], expected, atol=1e-3)


@pytest.mark.parametrize("frames", [1, 36, 80, 300, 301, 520, 521, 9999])
def test_windows_cover_each_frame_once(frames):
    windows = list(encoder._windows(frames))
    assert max(stop - start for start, stop, _ in windows) <= encoder.WINDOW
    covered = [frame for start, stop, kept in windows for frame in range(start, stop)[kept]]
    assert covered == list(range(frames))


@pytest.mark.parametrize("speed", [0.85, 1.0, 1.18])
def test_a_tone_keeps_its_times_in_a_long_recording(folder, speed):
    samples = np.zeros(20 * 16000, np.float32)
    samples[17 * 16000 : 18 * 16000] = np.sin(np.arange(16000) / 3)
    rows = encoder.encoded(open_whisper(folder), heard(samples), speed)
    values = encoder.on_clock(rows, np.arange(1650, 1850), speed)
    near, far = (np.linalg.norm(values - values[each], axis=1) for each in (100, 0))
    start, *_, stop = 1650 + np.flatnonzero(near < far)
    assert (start + stop + 1) / 2 == pytest.approx(1750, abs=1)
    assert stop - start == pytest.approx(100, abs=8)


def test_loudness_and_an_offset_change_nothing(folder):
    tiny = open_whisper(folder)
    usual, faint = (encoder.encoded(tiny, heard(e)) for e in (sweep(), sweep() / 100 + 0.001))
    np.testing.assert_allclose(faint, usual, atol=0.02)


def test_the_model_folder_needs_no_encoder_and_no_extra(encoding, clips, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    encoding.save(tmp_path)
    opened = vymova.load(tmp_path)
    assert opened.info()["streams"][0]["encoder_layers"] == 2
    assert wrong(opened, clips) < 0.3
    first, second = (each.recognizer().recognize(clips[0].audio) for each in (encoding, opened))
    assert [each.phones for each in first.words] == [each.phones for each in second.words]
    # Matrix products round by their threads and the layout of their arrays.
    assert first.alternatives[0].score == pytest.approx(second.alternatives[0].score, abs=0.05)
    assert wrong(vymova.adapt(opened, clips[:6], jobs=1), clips[:6]) < 0.3


@pytest.mark.parametrize("samples", [np.zeros(8000), np.ones(1), np.ones(8000)])
def test_next_to_no_sound_is_heard(encoding, samples):
    assert np.isfinite(encoding.read_out(samples, 48000).features["sound"]).all()


def test_a_damaged_encoder_is_not_saved(encoding, tmp_path):
    sound = encoding.front_ends.sound
    arrays = sound.encoder.arrays | {"conv2.bias": np.zeros(3, np.float32)}
    sound = replace(sound, encoder=encoder.Encoder.of(arrays))
    with pytest.raises(vymova.VymovaError, match="bad encoder"):
        replace(encoding, front_ends=replace(encoding.front_ends, sound=sound)).save(tmp_path)


def test_a_track_beside_the_encoder(train_small, tracks, clips, folder, monkeypatch):
    monkeypatch.setenv("VYMOVA_ENCODER", str(folder))
    model = train_small("encoder = true", {"coils": tracks}, jobs=2)
    assert ["encoder_layers" in each for each in model.info()["streams"]] == [True, False]
    assert wrong(model, clips, streams={"coils": tracks}) < 0.3


def test_keys_for_cepstra_are_refused(recordings, folder, tmp_path):
    (tmp_path / "noisy.toml").write_text(f"{SMALL}noise = true")
    with pytest.raises(vymova.VymovaError, match="'noise' works on cepstra"):
        vymova.train(recordings, recipe=tmp_path / "noisy.toml", encoder=folder)


def test_without_the_extra(recordings, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(vymova.VymovaError, match=r"vymova\[pretrained\].*--encoder"):
        vymova.train(recordings, recipe="pretrained")


def test_without_a_network(monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "get_hf_file_metadata", unreachable)
    monkeypatch.setattr(hub, "hf_hub_download", unreachable)
    with pytest.raises(vymova.VymovaError, match=r"could not be downloaded.*--encoder"):
        open_whisper()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "cannot be read"),
        (safetensors.numpy.save(random_weights())[:-9], "cannot be read"),
        (safetensors.numpy.save({"encoder.other": np.zeros(3)}), "not the weights"),
        (safetensors.numpy.save({k: e * np.nan for k, e in random_weights().items()}), "not the"),
    ],
    ids=["absent", "pointer", "cut short", "another model", "NaN"],
)
def test_a_bad_folder_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / WEIGHTS).write_bytes(content)
    with pytest.raises(vymova.VymovaError, match=f"{WEIGHTS}: .*{cause}"):
        open_whisper(tmp_path)


def test_commands_are_kept_and_hiss_is_rejected_through_an_encoder(encoding, corpus, clips):
    recognizer = encoding.recognizer(grammar=corpus.grammar)
    assert all(each.text for each in recognizer.recognize_all(clips[:10], jobs=1))
    assert not recognizer.recognize(np.random.default_rng(0).normal(0, 0.1, 32000), 16000).text
