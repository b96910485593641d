"""One word with its pronunciations."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from vymova.language.spelling import STRESS, fold, marked

UnitKind: TypeAlias = Literal["phones", "letters", "words"]

PAUSE_NAME = "<pause>"
SILENT_PHONES = {"sil", "sp", "SIL", "pau"}
RAREST_PRONUNCIATION = 1e-4
BY_RULES = 255


class Pronunciation(NamedTuple):
    units: tuple[str, ...]
    probability: float = 1.0
    stress: int = 0
    """The `stress_place` of its dictionary line, or `BY_RULES`."""


class Entry(NamedTuple):
    spelling: str
    pronunciations: tuple[Pronunciation, ...]
    """Empty for a word that is heard as a pause, such as `<sil>`."""
    heard: int = 0
    """How often training had the word."""
    guessed: bool = False
    """Whether the pronunciation was inferred from a dictionary's other words."""


def stress_place(typed: str) -> int:
    """How many letters come before a word's first stress mark, or 0 if it has none."""
    with_marks = marked(typed)
    return 0 if with_marks == fold(typed) else min(with_marks.find(STRESS), BY_RULES - 1)


def united(*groups: tuple[Pronunciation, ...]) -> tuple[Pronunciation, ...]:
    found: dict[tuple[str, ...], Pronunciation] = {}
    for each in (each for group in groups for each in group):
        found.setdefault(each.units, each)
    return tuple(found.values())
