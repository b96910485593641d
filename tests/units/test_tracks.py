"""Tracks at any frame rate on the sound's clock, and the .npz files that hold them."""

import zipfile

import numpy as np
import pytest
import soundfile

from vymova.errors import VymovaError
from vymova.features.audio import read_sound
from vymova.features.tracks import track_beside
from vymova.formats.npz import ArrayFile

RATES = [25, 29.97, 100, 500]
MIDDLES = (np.arange(400) + 0.5) / 100


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    path = tmp_path_factory.mktemp("tracks") / "take.wav"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.1, 0.1, 4 * 8000), 8000)
    return path


def wave(times):
    return np.column_stack((np.sin(2 * np.pi * times), 3 * times))


def measured(rate, start=0.0, end=4.0):
    times = start + (np.arange(round((end - start) * rate)) + 0.5) / rate
    return np.column_stack((times, wave(times)))


def on_clock(audio, table, start=0.0, end=None, shift=0):
    sound = read_sound(audio, start, end)
    track = track_beside(sound, table, "coils", whole=not start and end is None)
    return track.on_clock(round(100 * sound.seconds), shift)


@pytest.mark.parametrize("shift", [0, 7, -7])
@pytest.mark.parametrize("rate", RATES)
def test_any_frame_rate_is_read_at_the_middle_of_each_frame(audio, rate, shift):
    values, missing = on_clock(audio, measured(rate), shift=shift)
    times = MIDDLES + shift / 100
    inside = (times > 0.02) & (times < 3.98)
    np.testing.assert_allclose(values[inside], wave(times[inside]), atol=0.01)
    assert not missing[(times > 0) & (times < 4)].any()
    assert missing[(times < -0.01) | (times > 4.01)].all()


def test_what_is_too_fast_for_the_frames_does_not_alias(audio):
    table = measured(500)
    table[:, 1] += np.cos(2 * np.pi * 100 * table[:, 0])
    values, _ = on_clock(audio, table)
    np.testing.assert_allclose(values[2:-2], wave(MIDDLES[2:-2]), atol=0.01)


@pytest.mark.parametrize("how", ["values", "one value", "infinity", "time too", "dropped"])
@pytest.mark.parametrize("rate", RATES)
def test_a_gap_is_missing_and_moves_nothing_else(audio, rate, how):
    table = measured(rate)
    gap = abs(table[:, 0] - 1.5) < 0.3
    if how == "dropped":
        table = table[~gap]
    else:
        columns = {"values": slice(1, None), "time too": slice(None)}.get(how, 2)
        table[gap, columns] = np.inf if how == "infinity" else np.nan
    values, missing = on_clock(audio, table)
    far = abs(MIDDLES - 1.5) > 0.34
    assert missing[abs(MIDDLES - 1.5) < 0.27].all() and not missing[far].any()
    np.testing.assert_allclose(values[far][2:-2], wave(MIDDLES[far][2:-2]), atol=0.01)
    assert np.isfinite(values).all()


@pytest.mark.parametrize("rate", [100, 500])
def test_frames_beside_a_gap_take_nothing_from_its_far_side(audio, rate):
    table = measured(rate)
    table[:, 1:] = table[:, :1] > 1.5
    table[abs(table[:, 0] - 1.5) < 0.3, 1:] = np.nan
    values, missing = on_clock(audio, table)
    np.testing.assert_allclose(values[~missing, 0], MIDDLES[~missing] > 1.5, atol=0.05)


def test_rows_of_nan_at_the_ends_count_towards_the_duration(audio):
    table = measured(25)
    table[:25] = table[-50:] = np.nan
    _, missing = on_clock(audio, table)
    np.testing.assert_array_equal(~missing, (MIDDLES > 1) & (MIDDLES < 2))
    with pytest.raises(VymovaError, match="rows of NaN"):
        on_clock(audio, table[25:-50])


@pytest.mark.parametrize("rows", [0, 1, 100])
def test_a_track_of_nothing_is_missing_throughout(audio, rows):
    assert on_clock(audio, np.full((rows, 3), np.nan))[1].all()


@pytest.mark.parametrize("array", ["of the file", "on the file's clock", "on its own clock"])
@pytest.mark.parametrize(("start", "end"), [(1.25, 3.0), (0.0, 2.0), (0.2, 2.0), (2.5, 4.0)])
def test_a_segment_takes_its_own_part(audio, array, start, end):
    table = measured(50) if array == "of the file" else measured(50, start, end)
    table[:, 0] -= start * (array == "on its own clock")
    values, missing = on_clock(audio, table, start, end)
    assert not missing.any()
    np.testing.assert_allclose(values[1:-1], wave(start + MIDDLES[1 : len(values) - 1]), atol=0.01)


def test_a_track_that_stops_within_a_segment_is_refused(audio):
    with pytest.raises(VymovaError, match=r"0\.00 to 3\.00 s.*2\.00 to 4\.00 s"):
        on_clock(audio, measured(25, end=3.0), 2.0, 4.0)


REFUSED = {
    "short": (measured(25, end=3.0), r"0\.00 to 3\.00 s.*take\.wav.*0\.00 to 4\.00 s"),
    "long": (measured(25, end=5.0), r"to 5\.00 s.*take\.wav"),
    "late": (measured(25, 1.0, 5.0), r"from 1\.00"),
    "milliseconds": (measured(25) * [1000, 1, 1], "times are seconds"),
    "transposed": (measured(25).T, "one row for each frame"),
    "transposed and wide": (measured(500).T, r"shape is \(3, 2000\)"),
    "no times": (measured(25)[:, 1:], "not a rising list of times"),
    "backwards": (measured(25)[::-1], "not a rising list of times"),
    "a time twice": (measured(25).repeat(2, axis=0), "not a rising list of times"),
    "only times": (measured(25)[:, :1], "shape"),
    "flat": (measured(25).ravel(), "shape"),
    "strings": (measured(25).astype(str), "not a table of numbers"),
    "objects": ([[0.0, object()]], "not a table of numbers"),
    "complex": (measured(25) + 1j, "not a table of numbers"),
    "ragged": ([[0.0, 1.0], [0.04]], "not a table of numbers"),
    "none": (None, "not a table of numbers"),
}


@pytest.mark.parametrize(("table", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_track_and_the_cause(audio, table, message):
    with pytest.raises(VymovaError, match=f"^coils: .*{message}"):
        on_clock(audio, table)


def test_the_users_array_is_left_as_it_was(audio):
    table = measured(25)
    table[3, 0] = np.nan
    before = table.copy()
    on_clock(audio, table, 1.0, 2.0)
    np.testing.assert_array_equal(table, before)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_file_gives_its_arrays_by_id(tmp_path, save):
    arrays = {"voice/01": measured(25), "мова.2": measured(30).astype(">f4")}
    save(tmp_path / "a.npz", **arrays)
    found = ArrayFile(tmp_path / "a.npz")
    assert list(found) == list(arrays) and "other" not in found
    for name, each in arrays.items():
        np.testing.assert_array_equal(found[name], each)


def test_pickled_objects_are_refused_and_the_rest_is_read(tmp_path):
    np.savez(tmp_path / "a.npz", good=measured(25), bad=np.array([{"a": 1}], object))
    found = ArrayFile(tmp_path / "a.npz")
    with pytest.raises(VymovaError, match=r"a\.npz, array 'bad': .*Python objects"):
        found["bad"]
    assert found["good"].shape == (100, 3)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damage_anywhere_is_refused_or_harmless(tmp_path, save):
    path, table = tmp_path / "a.npz", measured(2)
    save(path, one=table)
    data, refused = path.read_bytes(), 0
    for at in range(len(data)):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x15]) + data[at + 1 :])
        try:
            for each in ArrayFile(path).values():
                np.testing.assert_array_equal(each, table)
        except VymovaError as error:
            assert "a.npz" in str(error)
            refused += 1
    assert refused > len(data) / 2


def test_what_is_not_an_npz_file_is_refused(tmp_path):
    np.save(tmp_path / "one.npy", measured(25))
    np.savez(tmp_path / "cut.npz", one=measured(25))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:-30])
    (tmp_path / "empty.npz").touch()
    for name in ("one.npy", "cut.npz", "empty.npz"):
        with pytest.raises(VymovaError, match=f"{name}: it is not a whole .npz"):
            ArrayFile(tmp_path / name)
    for path in (tmp_path / "lost.npz", tmp_path):
        with pytest.raises(VymovaError, match="cannot be read"):
            ArrayFile(path)
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        archive.writestr("notes.txt", "These are words, and not an array.")
    with pytest.raises(VymovaError, match=r"notes\.txt"):
        ArrayFile(tmp_path / "notes.zip")["notes.txt"]
