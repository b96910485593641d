"""The commands for level 2 by itself."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import vymova
from vymova.cli import options
from vymova.cli.output import InOrderOfUse, say, status
from vymova.errors import Problem, counted


@click.group(cls=InOrderOfUse)
def postprocess() -> None:
    """Learn a recogniser's mistakes, and turn its phones into words."""


@postprocess.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True, metavar="PHONES TEXTS")
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new folder.")
@click.option(
    "--model",
    type=options.PATH,
    metavar="MODEL",
    help="Learn how this model mishears a corpus, which then stands for PHONES TEXTS.",
)
@options.split
@options.dictionary
@options.language
@options.tracks
@options.jobs
def train(
    paths: tuple[Path, ...],
    out: Path,
    model: Path | None,
    lexicon: Path | None,
    language: str | None,
    **of_recordings: Any,
) -> int:
    """Learn from heard phones and the true texts.

    PHONES is a CTM or JSON Lines file. TEXTS has an id and its words on each line, or is a
    manifest. With --model, DIR is a copy of the model that has the post-processor.
    """
    from vymova.formats.files import as_path
    from vymova.recognition import post_processor_folder, storage

    trained: vymova.Model | vymova.PostProcessor
    if model:
        if language:
            raise click.UsageError("A model has its own language. Leave --language out.")
        storage.check_destination(as_path(out))
        base = vymova.load(model)
        trained = vymova.add_post_processor(base, paths, lexicon=lexicon, **of_recordings)
    else:
        if len(paths) != 2:
            raise click.UsageError("Give a file of phones and one of texts, or else --model.")
        if any(given for name, given in of_recordings.items() if name != "jobs"):
            raise click.UsageError("--split, --stream and --face-model need --model.")
        post_processor_folder.check_destination(as_path(out))
        trained = vymova.train_post_processor(*paths, lexicon=lexicon, language=language)
    trained.save(out)
    say(f"Learned {counted(trained.info()['distortions']['kept'], 'model')}. They are in {out}.")
    return 0


@postprocess.command()
@click.argument("folder", type=options.PATH, metavar="DIR")
@click.argument("phones", type=options.PATH)
@options.vocabulary
@click.option(
    "--units",
    type=click.Choice(["words", "phones"], case_sensitive=False),
    default="words",
    help="Print the phones that were likely said, in place of words.",
)
@options.lists
def decode(
    folder: Path, phones: Path, nbest: int | None, format: str | None, **allowed: Any
) -> int:
    """Print the words of each recording in a CTM or JSON Lines file of phones.

    DIR is a post-processor, or a model that has one.
    """
    format = options.list_format(format, nbest)
    decoder = vymova.load_post_processor(folder).decoder(**allowed)
    done = failed = 0
    for outcome in decoder.decode_all(phones, nbest=nbest or 1):
        if isinstance(outcome, Problem):
            say(outcome)
            failed += 1
        else:
            print(outcome.format(format), end="", flush=True)
            done += 1
    return status(done, failed)
