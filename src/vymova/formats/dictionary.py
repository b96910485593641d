"""Pronouncing dictionaries in the CMU, Kaldi, HTK and MFA layouts, and plain word lists."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import VymovaError
from vymova.formats.files import read_text

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_DECIMAL = re.compile(r"(\d+[.,]\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+")
_MFA_NUMBERS = 4  # the pronunciation's probability, then three figures about pauses


@dataclass(frozen=True)
class DictionaryLine:
    word: str
    phones: tuple[str, ...]
    """Empty in a word list."""
    probability: float = 1.0


def read_dictionary(path: Path) -> list[DictionaryLine]:
    """All the entries have phones, or none has."""
    rows = [
        (number, fields)
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if (fields := _fields(line))
    ]
    if not rows:
        raise VymovaError(path, "it has no words", "Write one word and its phones on each line")
    if all(len(fields) == 1 for _, fields in rows):
        return [DictionaryLine(fields[0], ()) for _, fields in rows]

    # "1" is also an X-SAMPA phone, so it counts as a probability only in a column of them.
    all_weighted = all(len(fields) > 2 and _is_number(fields[1]) for _, fields in rows)
    return [_entry(f"{path}, line {number}", fields, all_weighted) for number, fields in rows]


def _fields(line: str) -> list[str]:
    fields = line.split()
    if not fields or fields[0].startswith((";;", "##", "//")) or fields[0] == "#":
        return []
    if "#" in fields:
        del fields[fields.index("#") :]
    if len(fields) > 1 and fields[1][0] == "[" and fields[1][-1] == "]":
        del fields[1]  # HTK's output symbol
    return fields


def _is_number(field: str) -> bool:
    return field in ("0", "1") or _DECIMAL.fullmatch(field) is not None


def _entry(where: str, fields: list[str], all_weighted: bool) -> DictionaryLine:
    word, rest = _VARIANT.sub("", fields[0]), fields[1:]
    if word.startswith("\\"):
        word = word[1:]  # HTK escapes a leading quote
    numbers = 0
    if rest and _is_number(rest[0]):
        head = rest[:_MFA_NUMBERS]
        if len(rest) > _MFA_NUMBERS and all(map(_is_number, head)):
            numbers = _MFA_NUMBERS
        elif all_weighted or _DECIMAL.fullmatch(rest[0]):
            numbers = 1
    if len(rest) == numbers:
        raise VymovaError(
            where,
            f"'{word}' has no phones, though other lines have",
            "Add its phones, or give every line a single word",
        )
    probability = float(rest[0].replace(",", ".")) if numbers else 1.0
    if not 0 <= probability <= 1:
        raise VymovaError(where, f"{rest[0]} is not a probability", "Give a number from 0 to 1")
    return DictionaryLine(word, tuple(rest[numbers:]), probability)
