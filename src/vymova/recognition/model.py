"""A trained model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from vymova.acoustic.streams import Stream
from vymova.arrays import Ints
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.corpus.reading import PathLike, Source
from vymova.errors import Problem
from vymova.features.front_end import FrontEnd
from vymova.formats.files import as_path
from vymova.language.inventory import Inventory
from vymova.language.lexicon import Lexicon
from vymova.recognition import aligner
from vymova.recognition.inputs import Audio, open_audio
from vymova.recognition.recognizer import Recognizer
from vymova.recognition.settings import SearchSettings, TrainingSummary
from vymova.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Get one from `vymova.train` or `vymova.load`. It never changes, so threads can share it."""

    front_end: FrontEnd
    streams: tuple[Stream, ...]
    units: UnitTable
    unit_names: tuple[str, ...]
    lexicon: Lexicon
    search: SearchSettings
    training: TrainingSummary

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.unit_names, stand_ins=self.lexicon.kind != "words")

    @cached_property
    def pause_columns(self) -> Ints:
        return self.units.columns_of(PAUSE)

    def recognizer(
        self,
        *,
        lexicon: PathLike | None = None,
        grammar: PathLike | None = None,
        isolated: bool = False,
        reject: bool = True,
    ) -> Recognizer:
        """A recogniser for any sequence of words, for one word, or for a JSGF grammar.

        `lexicon`, a dictionary or a word list, replaces the vocabulary. With `reject`, a
        recording that is best heard as one long pause gives no words, whatever the grammar asks.
        """
        return Recognizer(self, lexicon=lexicon, grammar=grammar, isolated=isolated, reject=reject)

    def align(
        self,
        audio: Audio,
        text: str,
        sample_rate: int | None = None,
        *,
        lexicon: PathLike | None = None,
    ) -> Result:
        """The times of the words of `text` in a file, or in samples at `sample_rate`.

        `lexicon` adds pronunciations to the model's, and comes before them.
        """
        name, sound = open_audio(audio, sample_rate)
        return aligner.Aligner(self, lexicon).align(name, sound, text)

    def align_all(
        self,
        corpus: Source,
        *,
        split: str | None = None,
        lexicon: PathLike | None = None,
        jobs: int | None = None,
    ) -> Iterator[Result | Problem]:
        """An alignment for each utterance of `corpus`, or what was wrong with it."""
        return aligner.Aligner(self, lexicon).align_all(corpus, split, jobs)

    def save(self, folder: PathLike) -> None:
        """Write the model to a new or empty folder, or over another model."""
        from vymova.recognition.storage import save

        save(self, as_path(folder))

    def info(self) -> dict[str, Any]:
        """What `vymova info` shows, as plain values."""
        return {
            "sample_rate": self.front_end.rate,
            "unit_kind": self.lexicon.kind,
            "units": list(self.unit_names[1:]),
            "words": sum(1 for each in self.lexicon.entries.values() if each.pronunciations),
            "streams": [
                {
                    "name": each.name,
                    "features": len(each.dimensions),
                    "states": len(each.mixtures),
                    "gaussians": len(each.mixtures.weights),
                    "weight": each.weight,
                }
                for each in self.streams
            ],
            "search": msgspec.to_builtins(self.search),
            "training": msgspec.to_builtins(self.training),
        }

    def __repr__(self) -> str:
        count, rate = len(self.unit_names) - 1, self.front_end.rate
        return f"<vymova.Model of {count} {self.lexicon.kind} at {rate} Hz>"
