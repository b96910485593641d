"""A small model of each format version, trained on synthetic speech, and what it gave then."""

import json
from pathlib import Path

import pytest

import vymova
from vymova.recognition.storage import VERSION

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_model_gives_the_same_result(version, saved_again, tmp_path):
    then = json.loads((STORED / f"model-{version}.jsonl").read_text("utf-8"))
    model = vymova.load(STORED / f"model-{version}")
    if saved_again:
        model.save(tmp_path)
        model = vymova.load(tmp_path)
    streams = {each.source: STORED / "clip.npz" for each in model.front_ends.tracks}
    result = model.recognizer().recognize(STORED / "clip.flac", streams=streams)
    now = json.loads(result.format("jsonl"))
    assert now["text"] == then["text"]
    assert [word["phones"] for word in now["words"]] == [word["phones"] for word in then["words"]]
    assert now["alternatives"][0]["score"] == pytest.approx(then["alternatives"][0]["score"], abs=1)
