import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import vymova
from vymova.features.front_ends import FrontEnds
from vymova.recognition.storage import VERSION


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


def refusal(folder):
    with pytest.raises(vymova.VymovaError) as caught:
        vymova.load(folder)
    assert caught.value.problem.where == str(folder)
    return caught.value.problem


def change_header(folder, changes):
    header = folder / "model.json"
    header.write_text(json.dumps(json.loads(header.read_bytes()) | changes))


def with_feature_mean(model, mean):
    return replace(model, front_ends=FrontEnds(replace(model.front_ends.sound, means=mean)))


def test_a_loaded_model_behaves_as_the_saved_one(model, folder, clips):
    loaded, clip = vymova.load(str(folder)), clips[0]
    assert loaded.info() == model.info()
    assert loaded.align(clip.audio, clip.text) == model.align(clip.audio, clip.text)
    results = [each.recognizer().recognize(clip.audio, nbest=3) for each in (loaded, model)]
    assert results[0] == results[1]


def test_a_loaded_model_saves_the_same_bytes(folder, tmp_path, contents):
    vymova.load(folder).save(tmp_path / "new" / "copy")
    assert contents(tmp_path / "new" / "copy") == contents(folder)
    assert {each.suffix for each in folder.iterdir()} == {".json", ".safetensors"}


def test_saving_over_a_model_drops_its_parts_and_keeps_the_users(model, folder, tmp_path, contents):
    (folder / "notes.txt").write_bytes(b"mine")
    other = with_feature_mean(model, model.front_ends.sound.means + 1)
    other.save(folder)
    other.save(tmp_path / "fresh")
    assert contents(folder) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


def test_a_model_with_nan_is_not_saved(model, model_folder, folder, contents):
    with pytest.raises(vymova.VymovaError, match="not sound"):
        with_feature_mean(model, model.front_ends.sound.means * np.nan).save(folder)
    assert contents(folder) == contents(model_folder)


@pytest.mark.parametrize("pattern", ["arrays-*", "lexicon-*", "model.json"])
@pytest.mark.parametrize("damage", ["lost", "emptied", "cut short", "one bit"])
def test_a_damaged_file_is_named(pattern, damage, folder):
    (path,) = folder.glob(pattern)
    data = path.read_bytes()
    if damage == "lost":
        path.unlink()
    else:
        flipped = data[:-2] + bytes([data[-2] ^ 1]) + data[-1:]
        path.write_bytes({"emptied": b"", "cut short": data[:-20], "one bit": flipped}[damage])
    assert path.name in refusal(folder).cause


@pytest.mark.parametrize(
    "changes",
    [
        {"sample_rate": 0},
        {"sample_rate": "16000"},
        {"units": ["", "AA"]},
        {"streams": []},
        {"search": {"beam": -1}},
        {"training": None},
        {"drift": {"lag": -1}},
        {"bands": [[0, 10]]},
        {"arrays": "../elsewhere.safetensors"},
    ],
    ids=str,
)
def test_a_header_that_does_not_fit_is_refused(changes, folder):
    change_header(folder, changes)
    assert "damaged" in refusal(folder).cause


def test_a_newer_model_asks_for_an_upgrade(folder):
    change_header(folder, {"version": VERSION + 1, "streams": "in some new form"})
    problem = refusal(folder)
    assert f"newer format {VERSION + 1}" in problem.cause
    assert "Upgrade" in problem.fix


def test_what_is_not_a_model_is_refused(folder, tmp_path):
    assert "no such folder" in refusal(tmp_path / "lost").cause
    assert "a file, not a folder" in refusal(folder / "model.json").cause
    change_header(folder, {"format": "another tool's"})
    assert "model.json" in refusal(folder).cause
