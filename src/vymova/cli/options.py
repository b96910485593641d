"""The arguments and options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CORPUS_HELP = "A manifest (.tsv or .csv), or a folder of recordings with transcripts beside them."

Corpus = Annotated[Path, Argument(metavar="CORPUS", help=CORPUS_HELP)]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder that 'train' wrote.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Cores to use. By default, all of them.")
]
Split = Annotated[
    str | None, Option(metavar="NAME", help="Only the manifest's rows of this split.")
]
Recipe = Annotated[
    str,
    Option(metavar="NAME|FILE.toml", help="default, monophone, words (whole words), or a file."),
]
Dictionary = Annotated[
    Path | None,
    Option(metavar="FILE", help="A pronouncing dictionary. With none, the units are letters."),
]
Vocabulary = Annotated[
    Path | None,
    Option(metavar="FILE", help="A dictionary or word list to replace the model's vocabulary."),
]
Grammar = Annotated[
    Path | None, Option(metavar="FILE.jsgf", help="Allow only the sentences of this grammar.")
]
Isolated = Annotated[bool, Option("--isolated", help="Allow only one word in each recording.")]
NoReject = Annotated[
    bool,
    Option("--no-reject", help="With --grammar or --isolated, give words even for silence."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
