"""The examples in the documentation, run on the demo's files."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import vymova

ROOT = Path(__file__).parents[1]


def example(page, first_words):
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    [block] = [each for each in blocks if each.startswith(first_words)]
    return block


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_python_page(here, capsys):
    vymova.demo()
    exec(example("docs/python.md", "import"), {})
    assert float(capsys.readouterr().out.split()[-1]) < 0.05
    assert 'name = "phones"' in (here / "01.TextGrid").read_text("utf-8")


def test_the_grammar_and_the_recipe(here, corpus):
    (here / "home.jsgf").write_text(example("docs/files.md", "#JSGF"))
    (here / "small.toml").write_text(example("docs/files.md", "base"))
    model = vymova.train(corpus.train, recipe="small.toml")
    assert model.info()["unit_kind"] == "words"
    said = {name: " ".join(each.word for each in words) for name, words in corpus.truth.items()}
    name = next(name for name in reversed(said) if said[name] == "close the door")
    shutil.copy(next(corpus.test.parent.glob(f"*/{name}.wav")), "clip.wav")
    assert model.recognizer(grammar="home.jsgf").recognize("clip.wav").text == "close the door"


def test_the_streams_page(here, corpus, tracks, capsys):
    (here / "recordings").mkdir()
    said = {name: (corpus.train / f"{name}.txt") for name in tracks}
    texts = {name: each.read_text("utf-8") for name, each in said.items() if each.exists()}
    names = sorted(texts, key=lambda name: texts[name] != "close the door\n")[:40]
    for number, name in enumerate(names, 1):
        for suffix in (".wav", ".txt"):
            shutil.copy(corpus.train / f"{name}{suffix}", f"recordings/{number:02}{suffix}")
    np.savez("coils.npz", **{f"{at:02}": tracks[name] for at, name in enumerate(names, 1)})
    exec(example("docs/streams.md", "import"), {})
    assert capsys.readouterr().out.endswith("close the door\n")

    (here / "apart.toml").write_text(example("docs/streams.md", "base"))
    facts = vymova.train("recordings", recipe="apart.toml", streams={"coils": "coils.npz"}).info()
    assert [each["features"] for each in facts["streams"]] == [26, 6]


def test_the_lexicons_page(here, capsys):
    report = vymova.demo()
    (here / "sentences.txt").write_text("\n".join(each.said for each in report.examples))
    exec(example("docs/lexicons.md", "import"), {})
    assert capsys.readouterr().out.startswith("[('Z', 'EH', 'D')]")
    assert f" W={report.examples[0].said.split()[0]} " in (here / "01.slf").read_text("utf-8")
