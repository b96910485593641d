"""Pronouncing dictionaries in the CMU, Kaldi, HTK and MFA layouts or as tables, and word lists."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import VymovaError
from vymova.formats.files import read_text
from vymova.formats.table import split_rows

_Rows = list[tuple[int, list[str]]]  # each with its line number

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_DECIMAL = re.compile(r"(\d+[.,]\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+")
_MFA_NUMBERS = 4  # the pronunciation's probability, then three figures about pauses
_FIRST_CELL = re.compile(r'\s*(?:"[^"]*"|[^\s,;]*)([,;])')
_HEADING = re.compile(
    r"(words?|spelling|orthography|graphemes?)"
    r"( (pronunciations?|phones|phonemes|transcription|ipa|probability|count|frequency))+"
)


@dataclass(frozen=True)
class DictionaryLine:
    word: str
    phones: tuple[str, ...]
    """Empty in a word list."""
    probability: float = 1.0


def read_dictionary(path: Path) -> list[DictionaryLine]:
    """All the entries have phones, or none has."""
    rows = _rows(path)
    if not rows:
        raise VymovaError(path, "it has no words", "Write one word and its phones on each line")
    if all(len(fields) == 1 for _, fields in rows) or _are_counted_words(rows):
        return [DictionaryLine(fields[0], ()) for _, fields in rows]

    # "1" is also an X-SAMPA phone, so it counts as a probability only in a column of them.
    all_weighted = all(len(fields) > 2 and _is_number(fields[1]) for _, fields in rows)
    return [_entry(f"{path}, line {number}", fields, all_weighted) for number, fields in rows]


def _rows(path: Path) -> _Rows:
    lines = read_text(path).split("\n")
    rows = [(number, fields) for number, line in enumerate(lines, 1) if (fields := _fields(line))]
    delimiter = _delimiter([lines[number - 1] for number, _ in rows])
    if delimiter is None:
        return _without_heading(rows)
    entries = {number for number, _ in rows}
    lines = [line if number in entries else "" for number, line in enumerate(lines, 1)]
    rows = _without_heading([row for row in split_rows(path, lines, delimiter) if any(row[1])])
    _check_cells(path, rows, delimiter)
    return [(number, fields) for number, cells in rows if (fields := _fields(" ".join(cells)))]


def _delimiter(lines: list[str]) -> str | None:
    """What parts the cells, if these lines are a table."""
    for mark in ",;":
        if all((first := _FIRST_CELL.match(line)) and first[1] == mark for line in lines):
            return mark
    return "\t" if any("\t" in line or line[0] == '"' for line in lines) else None


def _without_heading(rows: _Rows) -> _Rows:
    return rows[1:] if rows and _HEADING.fullmatch(" ".join(rows[0][1]).lower().strip()) else rows


def _check_cells(path: Path, rows: _Rows, delimiter: str) -> None:
    """Refuse a row that breaks its table's pattern, since stray text would pass for phones."""
    half = len(rows) / 2
    words_apart = sum(len(row) > 1 and len(row[0].split()) == 1 for _, row in rows) > half
    weighted = sum(len(row) > 2 and bool(_DECIMAL.fullmatch(row[1])) for _, row in rows) > half
    for number, (word, *rest) in rows:
        where = f"{path}, line {number}"
        if words_apart and rest and len(_fields(word)) > 1:
            raise VymovaError(
                where,
                f"'{word}' is not one word",
                "Give each word its own line, or remove this one",
            )
        if weighted and any(rest[1:]) and rest[0] and not _is_number(rest[0]):
            raise _not_a_probability(where, rest[0])
        if delimiter != "\t" and sum(not _is_number(cell) for cell in rest if cell) > 1:
            raise VymovaError(
                where,
                f"'{delimiter}' parts more than a word from its phones",
                "Write one word on each line, and put spaces between its phones",
            )


def _are_counted_words(rows: _Rows) -> bool:
    """Whether this is a frequency list. A single digit could be a phone."""
    numbered = all(len(fields) == 2 and fields[1].isdigit() for _, fields in rows)
    return numbered and any(len(fields[1]) > 1 for _, fields in rows)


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
        raise _not_a_probability(where, rest[0])
    return DictionaryLine(word, tuple(rest[numbers:]), probability)


def _not_a_probability(where: str, typed: str) -> VymovaError:
    return VymovaError(where, f"'{typed}' is not a probability", "Give a number from 0 to 1")
