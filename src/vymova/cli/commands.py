"""Results go to standard output, and messages to standard error.

The exit status is 0 when all was done, 1 when some inputs failed, and 2 when nothing could be done.
"""

from __future__ import annotations

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import vymova
from vymova.cli import next_steps, options, summaries
from vymova.errors import Problem, VymovaError, counted, suggest

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PRINTED_FORMATS = ("tsv", "jsonl", "ctm")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"vymova {version('vymova')}")
        raise Exit


@app.callback()
def _vymova(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train a speech recogniser and aligner from your own recordings, in any language."""


@app.command()
def demo(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="A new folder, or an earlier demo's.")
    ] = Path("vymova-demo"),
    jobs: options.Jobs = None,
) -> None:
    """Train, recognise and align synthetic speech, with no download."""
    _say("Making synthetic speech and training on it.")
    report = vymova.demo(folder, jobs=jobs)
    for problem in report.problems:
        _say(problem)
    print(summaries.demo(report), next_steps.after_demo(report), sep="\n\n", flush=True)


@app.command()
def check(
    corpus: options.Corpus,
    split: options.Split = None,
    lexicon: options.Dictionary = None,
    recipe: options.Recipe = "default",
    jobs: options.Jobs = None,
) -> None:
    """Find a corpus's problems before training."""
    report = vymova.check(corpus, split=split, lexicon=lexicon, recipe=recipe, jobs=jobs)
    print(summaries.corpus(report), flush=True)
    raise Exit(_status(report.recordings, len(report.problems)))


@app.command()
def train(
    corpus: Annotated[list[Path], Argument(metavar="CORPUS...", help=options.CORPUS_HELP)],
    out: Annotated[Path, Option(metavar="MODEL", help="A new folder, or a model to replace.")],
    split: options.Split = None,
    lexicon: options.Dictionary = None,
    recipe: options.Recipe = "default",
    jobs: options.Jobs = None,
) -> None:
    """Train a model from recordings and their transcripts.

    Where a manifest has splits, it trains on 'train' and tunes on 'dev'.
    """
    from vymova.recognition.storage import check_destination

    started = time.monotonic()
    check_destination(out)
    model = vymova.train(corpus, split=split, lexicon=lexicon, recipe=recipe, jobs=jobs)
    model.save(out)
    _say(summaries.training(model.training, out, time.monotonic() - started))


@app.command()
def recognize(
    model: options.ModelFolder,
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Audio files, folders or manifests.")
    ],
    split: options.Split = None,
    lexicon: options.Vocabulary = None,
    grammar: options.Grammar = None,
    isolated: options.Isolated = False,
    nbest: Annotated[
        int | None, Option(min=1, metavar="N", help="List up to N texts for each, as jsonl.")
    ] = None,
    no_reject: options.NoReject = False,
    format: Annotated[
        str | None, Option(metavar="|".join(_PRINTED_FORMATS), help="By default, tsv.")
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    """Print the words of each recording."""
    format = (format or ("jsonl" if nbest else "tsv")).lower()
    if format not in _PRINTED_FORMATS:
        raise VymovaError("--format", f"there is no '{format}'", suggest(format, _PRINTED_FORMATS))
    if nbest and format != "jsonl":
        raise VymovaError("--nbest", f"{format} has no place for a list", "Leave --format out")
    recognizer = vymova.load(model).recognizer(
        lexicon=lexicon, grammar=grammar, isolated=isolated, reject=not no_reject
    )
    done = failed = 0
    for outcome in recognizer.recognize_all(inputs, split=split, nbest=nbest or 1, jobs=jobs):
        if isinstance(outcome, Problem):
            _say(outcome)
            failed += 1
        else:
            print(outcome.format(format), end="", flush=True)
            done += 1
    raise Exit(_status(done, failed))


@app.command()
def align(
    paths: Annotated[list[Path], Argument(metavar="[MODEL] CORPUS", help=options.CORPUS_HELP)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the alignments.")],
    split: options.Split = None,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="Pronunciations to add to the model's.")
    ] = None,
    format: Annotated[str, Option(metavar="textgrid|ctm|jsonl")] = "textgrid",
    jobs: options.Jobs = None,
) -> None:
    """Write the times of each transcript's words and phones.

    With no MODEL, it first trains one on the corpus.
    """
    *models, corpus = paths
    if len(models) > 1:
        raise VymovaError("align", f"{len(paths)} paths were given", "Give a model and one corpus")
    model = vymova.load(models[0]) if models else None
    report = vymova.align(
        corpus, out, model=model, split=split, lexicon=lexicon, format=format.lower(), jobs=jobs
    )
    for problem in report.problems:
        _say(problem)
    done, failed = len(report.written), len(report.problems)
    _say(f"Wrote {counted(done, 'alignment')} in {out}{f'; {failed} failed' if failed else ''}.")
    raise Exit(_status(done, failed))


@app.command()
def evaluate(
    model: options.ModelFolder,
    corpus: options.Corpus,
    split: options.Split = None,
    lexicon: options.Vocabulary = None,
    grammar: options.Grammar = None,
    isolated: options.Isolated = False,
    no_reject: options.NoReject = False,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """Count word errors against the transcripts.

    Where a manifest has splits, it uses 'test'.
    """
    recognizer = vymova.load(model).recognizer(
        lexicon=lexicon, grammar=grammar, isolated=isolated, reject=not no_reject
    )
    found = vymova.evaluate(recognizer, corpus, split=split, jobs=jobs)
    for problem in found.problems:
        _say(problem)
    if found.utterances:
        record = {"word_error_rate": found.word_error_rate, "errors": found.errors, **asdict(found)}
        print(_as_json(record) if as_json else summaries.evaluation(found), flush=True)
    raise Exit(_status(found.utterances, len(found.problems)))


@app.command()
def info(model: options.ModelFolder, as_json: options.Json = False) -> None:
    """Describe a model."""
    facts = vymova.load(model).info()
    print(_as_json(facts) if as_json else summaries.model(facts), flush=True)


def _say(message: object) -> None:
    print(message, file=sys.stderr)


def _as_json(record: object) -> str:
    return json.dumps(record, ensure_ascii=False)


def _status(done: int, failed: int) -> int:
    return 2 if not done else 1 if failed else 0
