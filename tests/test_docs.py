"""The examples in the documentation, run on the demo's files."""

import re
import shutil
from pathlib import Path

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
