"""The arguments and options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

# Whether a path exists is left to the Python functions, which word that error themselves.
PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)

corpus = click.argument("corpus", type=PATH)
model = click.argument("model", type=PATH)
jobs = click.option("--jobs", type=COUNT, metavar="N", help="Cores to use. By default, all.")
split = click.option("--split", metavar="NAME", help="Only the manifest's rows of this split.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
recipe = click.option(
    "--recipe",
    default="default",
    metavar="NAME|FILE.toml",
    help="default, monophone, words (whole words), or a file.",
)
dictionary = click.option(
    "--lexicon",
    type=PATH,
    metavar="FILE",
    help="A pronouncing dictionary. With none, the units are letters.",
)


def recognizer(command: _Command) -> _Command:
    """The options that `Model.recognizer` takes, under the same names."""
    for option in (
        click.option(
            "--reject/--no-reject",
            default=True,
            help="--no-reject makes --grammar and --isolated give words even for silence.",
        ),
        click.option("--isolated", is_flag=True, help="Allow only one word in each recording."),
        click.option(
            "--grammar", type=PATH, metavar="FILE.jsgf", help="Allow only this grammar's sentences."
        ),
        click.option(
            "--lexicon",
            type=PATH,
            metavar="FILE",
            help="A dictionary or word list to replace the model's vocabulary.",
        ),
    ):
        command = option(command)
    return command
