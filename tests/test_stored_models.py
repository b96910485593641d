"""A small model of each format version, trained on synthetic speech, and what it gave then."""

import json
from pathlib import Path

import pytest

import vymova
from vymova.recognition.storage import VERSION

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_model_gives_the_same_result(version):
    then = json.loads((STORED / f"model-{version}.jsonl").read_text("utf-8"))
    recognizer = vymova.load(STORED / f"model-{version}").recognizer()
    now = json.loads(recognizer.recognize(STORED / "clip.flac").format("jsonl"))
    assert now["text"] == then["text"]
    assert [word["phones"] for word in now["words"]] == [word["phones"] for word in then["words"]]
    assert now["alternatives"][0]["score"] == pytest.approx(then["alternatives"][0]["score"], abs=1)
