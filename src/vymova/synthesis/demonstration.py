"""The whole path from recordings to results, on speech that needs no download."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import Problem, VymovaError
from vymova.formats.files import PathLike, as_path, check_folder_can_be_written
from vymova.formats.guarded_folder import GuardedFolder
from vymova.recognition.alignment_files import AlignmentFolder
from vymova.recognition.evaluation import Evaluation, evaluate
from vymova.recognition.settings import TrainingSummary
from vymova.results import Result
from vymova.synthesis.corpus import DICTIONARY, GRAMMAR, TEST, TRAIN, SyntheticCorpus, write_corpus
from vymova.training.trainer import train

_LEDGER = ".vymova-demo"  # also marks the folder as a demo's
_MODEL, _ALIGNMENTS = "model", "alignments"


@dataclass(frozen=True)
class DemoExample:
    id: str
    said: str
    heard: str


@dataclass(frozen=True)
class DemoReport:
    """What was measured on the held-out voices, and where the files are."""

    training: TrainingSummary
    examples: tuple[DemoExample, ...]
    """The first sentence of each held-out voice."""
    evaluation: Evaluation
    """In a free word loop, with no help from the grammar."""
    boundary_error: float
    """The mean distance in seconds from each phone's aligned start and end to its true ones."""
    seconds: float
    train: Path
    test: Path
    dictionary: Path
    grammar: Path
    model: Path
    alignments: Path
    problems: tuple[Problem, ...]
    """Files that were left as they were, most often because the user had changed them."""


def demo(folder: PathLike = "vymova-demo", *, jobs: int | None = None) -> DemoReport:
    """Synthesise speech, train on it, then recognise and align voices that training never heard.

    `folder` must be new, empty or an earlier demo's. Files added or edited there are kept.
    """
    started, folder = time.monotonic(), as_path(folder)
    check_folder_can_be_written(folder)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _LEDGER).is_file():
        raise VymovaError(
            folder, "this folder has files and is not a demo", "Choose a new or empty folder"
        )
    # The work is done elsewhere, so that a user's changes to an earlier demo cannot affect it.
    with tempfile.TemporaryDirectory(prefix="vymova-") as scratch:
        corpus = write_corpus(Path(scratch))
        model = train(corpus.train, lexicon=corpus.dictionary, jobs=jobs)
        model.save(Path(scratch, _MODEL))
        recognizer = model.recognizer()
        evaluation = evaluate(recognizer, corpus.test, jobs=jobs)
        aligned = list(model.align_all(corpus.test, jobs=jobs))
        examples = tuple(
            DemoExample(
                each.id, each.text, recognizer.recognize(corpus.test / f"{each.id}.wav").text
            )
            for each in aligned
            if isinstance(each, Result) and each.id.endswith("/01")
        )
        problems = tuple(_copy(Path(scratch), GuardedFolder(folder, _LEDGER)))
    problems += AlignmentFolder(folder / _ALIGNMENTS, "textgrid").write(aligned).problems
    return DemoReport(
        training=model.training,
        examples=examples,
        evaluation=evaluation,
        boundary_error=statistics.fmean(_boundary_errors(aligned, corpus)),
        seconds=time.monotonic() - started,
        train=folder / TRAIN,
        test=folder / TEST,
        dictionary=folder / DICTIONARY,
        grammar=folder / GRAMMAR,
        model=folder / _MODEL,
        alignments=folder / _ALIGNMENTS,
        problems=problems,
    )


def _copy(source: Path, target: GuardedFolder) -> Iterator[Problem]:
    # In order of name, a model's parts come before the header that switches to them.
    for path in sorted(each for each in source.rglob("*") if each.is_file()):
        if problem := target.write(path.relative_to(source).as_posix(), path.read_bytes()):
            yield problem


def _boundary_errors(
    aligned: Iterable[Result | Problem], corpus: SyntheticCorpus
) -> Iterator[float]:
    for result in aligned:
        if isinstance(result, Result):
            for word, true_word in zip(result.words, corpus.truth[result.id], strict=True):
                for phone, true in zip(word.phones, true_word.phones, strict=True):
                    yield from (abs(phone.start - true.start), abs(phone.end - true.end))
