"""The commands for recordings and models. Each returns its exit status."""

from __future__ import annotations

import json
import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import vymova
from vymova.cli import language_commands, next_steps, options, postprocess_commands, summaries
from vymova.cli.output import InOrderOfUse, say, status
from vymova.errors import Problem, counted

_CORPUS_HELP = "CORPUS is a manifest (.tsv or .csv), or a folder of recordings with transcripts."


@click.group(cls=InOrderOfUse, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vymova", message="%(prog)s %(version)s")
def app() -> None:
    """Train a speech recogniser and aligner from your own recordings, in any language."""


@app.command()
@click.argument("folder", type=options.PATH, default="vymova-demo", metavar="[DIR]")
@options.jobs
def demo(folder: Path, jobs: int | None) -> int:
    """Train, recognise and align synthetic speech, with no download.

    DIR is a new folder or an earlier demo's. By default, vymova-demo.
    """
    say("Making synthetic speech and training on it.")
    report = vymova.demo(folder, jobs=jobs)
    say(*report.problems)
    print(summaries.demo(report), next_steps.after_demo(report), sep="\n\n", flush=True)
    return 0


@app.command(epilog=_CORPUS_HELP)
@options.corpus
@options.split
@options.dictionary
@options.language
@options.recipe
@options.encoder
@options.tracks
@options.jobs
def check(corpus: Path, **settings: Any) -> int:
    """Find a corpus's problems before training."""
    report = vymova.check(corpus, **settings)
    print(summaries.corpus(report), flush=True)
    return status(report.recordings, len(report.problems))


@app.command(epilog=_CORPUS_HELP)
@click.argument("corpus", type=options.PATH, nargs=-1, required=True)
@options.new_model
@options.split
@options.dictionary
@options.language
@options.recipe
@options.encoder
@options.tracks
@options.jobs
def train(corpus: tuple[Path, ...], out: Path, **settings: Any) -> int:
    """Train a model from recordings and their transcripts.

    Where a manifest has splits, it trains on 'train' and tunes on 'dev'.
    """
    started = time.monotonic()
    from vymova.formats.files import as_path
    from vymova.recognition.storage import check_destination

    check_destination(as_path(out))
    model = vymova.train(corpus, **settings)
    model.save(out)
    say(summaries.training(model.training, out, time.monotonic() - started))
    return 0


@app.command()
@options.model
@click.argument("inputs", type=options.PATH, nargs=-1, required=True, metavar="INPUT...")
@options.split
@options.recognizer
@click.option(
    "--units",
    type=click.Choice(["words", "syllables", "phones"], case_sensitive=False),
    default="words",
    help="Search syllables or free phones in place of words, and print phones.",
)
@options.lists
@click.option(
    "--lattices", type=options.PATH, metavar="DIR", help="Write word lattices there, as SLF."
)
@options.jobs
def recognize(
    model: Path,
    inputs: tuple[Path, ...],
    split: str | None,
    nbest: int | None,
    format: str | None,
    lattices: Path | None,
    streams: dict[str, str] | None,
    jobs: int | None,
    **allowed: Any,
) -> int:
    """Print the words of each recording.

    An INPUT is an audio or video file, a folder or a manifest.
    """
    format = options.list_format(format, nbest)
    from vymova.recognition.alignment_files import AlignmentFolder

    folder = AlignmentFolder(lattices, "slf") if lattices else None
    recognizer = vymova.load(model).recognizer(**allowed)
    done = failed = empty = 0
    for outcome in recognizer.recognize_all(
        inputs, split=split, nbest=nbest or 1, lattice=bool(lattices), streams=streams, jobs=jobs
    ):
        if isinstance(outcome, Problem):
            say(outcome)
            failed += 1
        else:
            print(outcome.format(format), end="", flush=True)
            done += 1
            empty += not outcome.text
            problems = folder.write([outcome]).problems if folder else ()
            say(*problems)
            failed += len(problems)
    if empty and allowed["reject"] and allowed["units"] == "words":
        say(summaries.rejections(empty, done))
    return status(done, failed)


@app.command(epilog=_CORPUS_HELP)
@click.argument("paths", type=options.PATH, nargs=-1, required=True, metavar="[MODEL] CORPUS")
@click.option(
    "--out", type=options.PATH, required=True, metavar="DIR", help="The folder for the alignments."
)
@options.split
@click.option(
    "--lexicon", type=options.PATH, metavar="FILE|DIR", help="Pronunciations to add to the model's."
)
@options.language
@click.option(
    "--format",
    type=click.Choice(["textgrid", "ctm", "jsonl"], case_sensitive=False),
    default="textgrid",
    help="By default, textgrid.",
)
@options.tracks
@options.overrides
@options.jobs
def align(paths: tuple[Path, ...], out: Path, **settings: Any) -> int:
    """Write the times of each transcript's words and phones.

    With no MODEL, it first trains one on the corpus.
    """
    *models, corpus = paths
    if len(models) > 1:
        raise click.UsageError(f"Give a model and one corpus, not {len(paths)} paths.")
    report = vymova.align(corpus, out, model=vymova.load(models[0]) if models else None, **settings)
    done, failed = len(report.written), len(report.problems)
    say(*report.problems)
    say(f"Wrote {counted(done, 'alignment')} in {out}{f'; {failed} failed' if failed else ''}.")
    return status(done, failed)


@app.command(epilog=_CORPUS_HELP)
@options.model
@options.corpus
@options.split
@options.recognizer
@click.option(
    "--nbest", type=options.COUNT, default=1, metavar="N", help="Also score the best of N texts."
)
@options.as_json
@options.jobs
def evaluate(
    model: Path,
    corpus: Path,
    split: str | None,
    nbest: int,
    streams: dict[str, str] | None,
    as_json: bool,
    jobs: int | None,
    **allowed: Any,
) -> int:
    """Count word, letter and phone errors against the transcripts.

    Where a manifest has splits, it uses 'test'.
    """
    recognizer = vymova.load(model).recognizer(**allowed)
    found = vymova.evaluate(
        recognizer, corpus, split=split, nbest=nbest, streams=streams, jobs=jobs
    )
    say(*found.problems)
    if found.utterances:
        record = {"word_error_rate": found.word_error_rate, "errors": found.errors, **asdict(found)}
        print(_as_json(record) if as_json else summaries.evaluation(found), flush=True)
    if found.empty_utterances and allowed["reject"]:
        say(summaries.rejections(found.empty_utterances, found.utterances))
    return status(found.utterances, len(found.problems))


@app.command(epilog=_CORPUS_HELP)
@options.model
@options.corpus
@options.new_model
@options.split
@click.option(
    "--lexicon", type=options.PATH, metavar="FILE|DIR", help="Pronunciations for the transcripts."
)
@options.jobs
def adapt(model: Path, corpus: Path, out: Path, **settings: Any) -> int:
    """Fit a model to a new voice or microphone.

    A few recordings do, best with their transcripts. Where a manifest has splits, it uses 'train'.
    """
    started = time.monotonic()
    from vymova.formats.files import as_path
    from vymova.recognition.storage import check_destination

    check_destination(as_path(out))
    adapted = vymova.adapt(old := vymova.load(model), corpus, **settings)
    adapted.save(out)
    heard = adapted.training.adapted_seconds - old.training.adapted_seconds
    say(summaries.adapting(heard, out, time.monotonic() - started))
    return 0


@app.command()
@options.model
@options.as_json
def info(model: Path, as_json: bool) -> int:
    """Describe a model or a post-processor."""
    from vymova.formats.files import as_path
    from vymova.recognition.post_processor_folder import HEADER

    alone = os.path.isfile(as_path(model) / HEADER)  # noqa: PTH113  (pathlib's fails on a long name)
    facts = (vymova.load_post_processor if alone else vymova.load)(model).info()
    summary = summaries.post_processor if alone else summaries.model
    print(_as_json(facts) if as_json else summary(facts), flush=True)
    return 0


for command in (language_commands.lexicon, language_commands.lm, language_commands.convert):
    app.add_command(command)
app.add_command(language_commands.prompts)
app.add_command(postprocess_commands.postprocess)


def _as_json(record: object) -> str:
    return json.dumps(record, ensure_ascii=False)
