"""The records that describe a corpus. They never hold audio."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from vymova.errors import Problem
from vymova.formats.files import as_path


@dataclass(frozen=True)
class Utterance:
    """A recording, or its part from `start` to `end` seconds, and what is said there."""

    id: str
    audio: Path
    text: str | None = None
    speaker: str | None = None
    split: str | None = None
    start: float = 0.0
    end: float | None = None
    video: Path | None = None
    """Its picture, on the same clock, where that is not in `audio` itself."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "audio", as_path(self.audio))
        if self.video is not None:
            object.__setattr__(self, "video", as_path(self.video))

    @property
    def where(self) -> str:
        """What to call it in a message."""
        if self.start or self.end is not None:
            return f"{self.audio} (from {self.start:g} s)"
        return str(self.audio)


@dataclass(frozen=True)
class Corpus:
    utterances: tuple[Utterance, ...]
    problems: tuple[Problem, ...] = ()
    """Rows and files that could not become utterances."""
