"""The arguments and options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from vymova.errors import VymovaError

_Command = TypeVar("_Command", bound=Callable[..., Any])

# Whether a path exists is left to the Python functions, which word that error themselves.
PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)

corpus = click.argument("corpus", type=PATH)
model = click.argument("model", type=PATH)
new_model = click.option(
    "--out",
    type=PATH,
    required=True,
    metavar="MODEL",
    help="A new folder, or a model to replace.",
)
jobs = click.option("--jobs", type=COUNT, metavar="N", help="Cores to use. By default, all.")
split = click.option("--split", metavar="NAME", help="Only the manifest's rows of this split.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
recipe = click.option(
    "--recipe",
    default="default",
    metavar="NAME|FILE.toml",
    help="default, monophone, words, subbands, audiovisual, levels, pretrained, or a file.",
)
encoder = click.option(
    "--encoder",
    type=PATH,
    metavar="PATH",
    help="A folder with Whisper's weights. By default, 'pretrained' downloads them once.",
)
dictionary = click.option(
    "--lexicon",
    type=PATH,
    metavar="FILE|DIR",
    help="A dictionary, word list or built lexicon. With no phones given, the units are letters.",
)
language = click.option(
    "--language", metavar="CODE|FILE", help="Pronounce by the rules of uk, ru or your own pack."
)


def recognizer(command: _Command) -> _Command:
    """The options that `Model.recognizer` takes, under the same names, and `streams`."""
    for option in (
        click.option(
            "--search",
            type=click.Choice(["direct", "levels"], case_sensitive=False),
            help="levels goes through the model's post-processor.",
        ),
        click.option(
            "--reject/--no-reject",
            default=True,
            help="--no-reject gives the nearest words even for noise or other speech.",
        ),
    ):
        command = option(command)
    return tracks(overrides(vocabulary(command)))


def lists(command: _Command) -> _Command:
    command = click.option(
        "--format",
        type=click.Choice(["tsv", "jsonl", "ctm"], case_sensitive=False),
        help="By default, tsv.",
    )(command)
    return click.option("--nbest", type=COUNT, metavar="N", help="List up to N texts, as jsonl.")(
        command
    )


def list_format(format: str | None, nbest: int | None) -> str:
    if nbest and format not in (None, "jsonl"):
        raise VymovaError("--nbest", f"{format} has no place for a list", "Leave --format out")
    return format or ("jsonl" if nbest else "tsv")


def vocabulary(command: _Command) -> _Command:
    """What may be said, and how widely it is searched."""
    for option in (
        click.option(
            "--beam-factor",
            type=float,
            default=1.0,
            metavar="X",
            help="Above 1, search more widely and slowly.",
        ),
        click.option("--isolated", is_flag=True, help="Allow only one word in each recording."),
        click.option(
            "--grammar", type=PATH, metavar="FILE.jsgf", help="Allow only this grammar's sentences."
        ),
        click.option("--lm", type=PATH, metavar="FILE", help="An n-gram model, ours or ARPA."),
        click.option(
            "--lexicon",
            type=PATH,
            metavar="FILE|DIR",
            help="A dictionary, word list or built lexicon to replace the model's vocabulary.",
        ),
    ):
        command = option(command)
    return command


def tracks(command: _Command) -> _Command:
    """Where the streams other than sound come from."""
    command = click.option(
        "--face-model",
        type=PATH,
        metavar="PATH",
        help="face_landmarker.task, for lips from video. By default it is downloaded once.",
    )(command)
    return click.option(
        "--stream",
        "streams",
        multiple=True,
        metavar="NAME=FILE.npz",
        callback=lambda _, __, given: _by_name(given, "lips=lips.npz") or None,
        help="Another stream, such as lips: for each id, frames × (time and values).",
    )(command)


def overrides(command: _Command) -> _Command:
    command = click.option(
        "--lag", metavar="N|none", help="How many states the streams may drift apart."
    )(command)
    return click.option(
        "--weights",
        multiple=True,
        metavar="NAME=W,...",
        callback=lambda _, __, given: _weights(given) or None,
        help="The streams' relative weights. 0 leaves one out.",
    )(command)


def _weights(given: tuple[str, ...]) -> dict[str, float]:
    example = "sound=0.7,lips=0.3"
    # A comma with no name after it is a decimal point.
    pairs = [
        pair for each in given for pair in re.split(r"[,; ]+(?=[^,; =]+ *=)", each.strip(",; "))
    ]
    try:
        return {name: float(e.replace(",", ".")) for name, e in _by_name(pairs, example).items()}
    except ValueError:
        raise click.BadParameter(f"Give a number for each name, as in {example}.") from None


def _by_name(pairs: Iterable[str], example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, _, value = (each.strip() for each in pair.partition("="))
        if not (name and value):
            raise click.BadParameter(f"'{pair}' is not a name and a value, as in {example}.")
        if name in found:
            raise click.BadParameter(f"'{name}' is given twice.")
        found[name] = value
    return found
