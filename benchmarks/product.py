"""vymova's commands, as a user types them."""

import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import BenchmarkError
from benchmarks.corpus import Corpus
from benchmarks.timing import Arguments, Command


def command(name: str, folder: Path, *arguments: str | Path) -> Command:
    script = Path(sys.executable).with_name("vymova")
    if not script.is_file():
        raise BenchmarkError(f"{script} is missing; start with `./run --group benchmarks`")
    return Command(f"vymova-{name}", [script, *arguments], folder)


def train(corpus: Corpus, model: Path, *options: str | Path, cores: int = 1) -> Command:
    arguments: Arguments = [corpus.manifest, *options, "--out", model, "--jobs", str(cores)]
    training = command(f"train-{model.name}", model.parent, "train", *arguments)
    return replace(training, cores=cores, fresh=[model])


def train_an4(corpus: Corpus, model: Path, cores: int = 1) -> Command:
    lexicon = corpus.folder / "an4.dic"
    return train(corpus, model, "--lexicon", lexicon, "--recipe", "monophone", cores=cores)


def recognize(corpus: Corpus, model: Path, *options: str | Path) -> Command:
    """Recognise the test split. The peers never reject an input, so neither may vymova."""
    arguments: Arguments = [corpus.manifest, "--split", "test", *options, "--no-reject"]
    return command("recognize", model.parent, "recognize", model, *arguments, "--jobs", "1")
