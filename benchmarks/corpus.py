"""Manifests and transcripts, read without vymova so that the comparison does not rest on it."""

import csv
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import BenchmarkError

Transcripts = dict[str, str]  # utterance id to text


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    speaker: str
    text: str


@dataclass(frozen=True)
class Corpus:
    folder: Path

    def __post_init__(self) -> None:
        if not self.manifest.is_file():
            raise BenchmarkError(f"{self.manifest} is missing; check VYMOVA_DATA")

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.tsv"

    def split(self, name: str) -> list[Utterance]:
        with self.manifest.open(encoding="utf-8", newline="") as file:
            return [
                Utterance(row["id"], self.folder / row["audio"], row["speaker"], row["text"])
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
                if row["split"] == name
            ]


def parse_transcripts(text: str) -> Transcripts:
    """Read lines of an id, white space and any number of words."""
    rows = (line.split() for line in text.splitlines())
    return {row[0]: " ".join(row[1:]) for row in rows if row}


def write_transcripts(path: Path, transcripts: Transcripts) -> None:
    path.write_text("".join(f"{id}\t{text}\n" for id, text in transcripts.items()), "utf-8")
