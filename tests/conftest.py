"""One synthetic corpus and one model for all tests. Tests change only their own copies."""

import shutil

import pytest
import soundfile
from planted import SMALL, coils

import vymova
from vymova.synthesis.corpus import write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), seed=1)


@pytest.fixture(scope="session")
def model(corpus):
    return vymova.train(corpus.train, lexicon=corpus.dictionary)


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model.save(folder)
    return folder


@pytest.fixture(scope="session")
def clips(corpus):
    """The held-out recordings, as utterances with their texts."""
    return [
        vymova.Utterance(name, audio, " ".join(each.word for each in words))
        for name, words in corpus.truth.items()
        if (audio := corpus.test / f"{name}.wav").exists()
    ]


@pytest.fixture
def recordings(corpus, tmp_path):
    """A copy of one training voice's folder: 01.wav and 01.txt to 12.wav and 12.txt."""
    return shutil.copytree(corpus.train / "voice04", tmp_path / "recordings")


@pytest.fixture(scope="session")
def contents():
    """A function that gives the bytes of every file below a folder, by relative name."""

    def read(folder):
        files = (each for each in folder.rglob("*") if each.is_file())
        return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}

    return read


@pytest.fixture(scope="session")
def planted(corpus):
    """A function from an id, and any lags in seconds, to that recording's second stream."""
    files = {
        each.relative_to(folder).with_suffix("").as_posix(): each
        for folder in (corpus.train, corpus.test)
        for each in folder.rglob("*.wav")
    }
    seconds = {name: soundfile.info(each).duration for name, each in files.items()}
    return lambda name, lags=0.0: coils(corpus.truth[name], seconds[name], lags)


@pytest.fixture(scope="session")
def tracks(corpus, planted):
    """The second stream of every recording, with no lag."""
    return {name: planted(name) for name in corpus.truth}


@pytest.fixture(scope="session")
def train_small(corpus, tmp_path_factory):
    """A function that trains with some lines added to a small recipe."""

    def train(lines="", streams=None, jobs=1):
        recipe = tmp_path_factory.mktemp("recipe") / "small.toml"
        recipe.write_text(SMALL + lines)
        return vymova.train(
            corpus.train, lexicon=corpus.dictionary, recipe=recipe, streams=streams, jobs=jobs
        )

    return train


@pytest.fixture(scope="session")
def paired(train_small, tracks):
    """A model of the sound and the stream `coils`, which may be three states apart."""
    return train_small("lag = 3", {"coils": tracks})
