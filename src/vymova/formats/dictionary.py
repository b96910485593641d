"""Pronouncing dictionaries (CMU, Kaldi, HTK, MFA or tables), word lists and frequency lists.

One pattern picks the tidy lines out of each block, so that millions take seconds. The others are
read one by one, which would give the same for the tidy ones.
"""

from __future__ import annotations

import itertools
import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vymova.arrays import Doubles, Floats, Ints, ints
from vymova.errors import VymovaError
from vymova.formats.dictionary_layout import (
    COUNT,
    DECIMAL,
    GROUPED,
    Layout,
    Row,
    counted_fields,
    find_layout,
    is_number,
    looks_pronounced,
    read_rows,
)
from vymova.formats.files import blocks, read_text

MOST_CHARACTERS = 100
MOST_PHONES = 200

_BLOCK = 1 << 16
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_ANY_LINE = re.compile("^()()()(.*)", re.MULTILINE)
_MFA_NUMBERS = 4  # the pronunciation's probability, then three figures about pauses


@dataclass(frozen=True)
class Dictionary:
    """Columns, with an item for each entry in the file's order. A word may have many entries."""

    words: list[str]
    """As typed, with any stress marks and punctuation."""
    lines: Ints
    phones: list[str] | None = None
    """With a space between them. None for a word list or a frequency list."""
    probabilities: Floats | None = None
    """Of the pronunciations: 1 where a line gives none. None where `phones` is."""
    counts: Doubles | None = None
    """A frequency list's."""


def read_dictionary(path: Path) -> Dictionary:
    """All the entries have phones, or none has. Each word of a phrase in a list is an entry."""
    text = read_text(path)
    reader = _Reader(path, find_layout(path, text))
    waiting = list(blocks(text, _BLOCK))[::-1]
    del text  # so that the blocks give up their memory as the columns grow
    while waiting:
        reader.read(waiting.pop())
    return reader.finished()


class _Reader:
    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self.layout, self.pattern = path, layout, _line_pattern(layout)
        self.next_line = 1
        self.words: list[str] = []
        self.phones: list[str] = []
        self.lines, self.numbers = array("i"), array("d")
        self.lone_word: Row | None = None
        self.phrases = 0
        self.pronounced = array("i")

    def read(self, block: str) -> None:
        by_heading = self.layout.columns or self.next_line <= self.layout.heading
        found = (_ANY_LINE if by_heading else self.pattern).findall(block.removesuffix("\n"))
        words, numbers, phones, others = zip(*found, strict=True)
        if self.layout.count_first:
            words, numbers = numbers, words
        start = 0
        for tidy, run in itertools.groupby(words, bool):
            end, line = start + len(list(run)), self.next_line + start
            if tidy:
                self._add_tidy(line, words[start:end], numbers[start:end], phones[start:end])
            else:
                lines = list(others[start:end])
                for row in read_rows(self.path, lines, self.layout, line):
                    self._add_row(row)
            start = end
        self.next_line += len(found)

    def finished(self) -> Dictionary:
        if not self.words:
            fix = "Write one word and its phones on each line"
            raise VymovaError(self.path, "it has no words", fix)
        if self.lone_word and 2 * len(self.pronounced) > self.phrases:
            raise self._no_phones(self.lone_word, f", such as line {self.pronounced[0]}")
        lines, numbers = ints(self.lines), np.array(self.numbers)
        if self.layout.kind == "phones":
            return Dictionary(self.words, lines, self.phones, numbers.astype(np.float32))
        return Dictionary(self.words, lines, counts=numbers if self.numbers else None)

    def _add_tidy(
        self, line: int, words: Sequence[str], numbers: Sequence[str], phones: Sequence[str]
    ) -> None:
        self.words += words
        self.lines.extend(range(line, line + len(words)))
        if self.layout.kind == "words":
            self.lone_word = self.lone_word or Row(line, [words[0]], [words[0]])
        else:
            self.numbers.extend([float(number or 1) for number in numbers])
        if self.layout.kind == "phones":
            self.phones += phones

    def _add_row(self, row: Row) -> None:
        if self.layout.kind == "counts":
            words, count = self._counted(row)
            self.numbers.extend([count] * len(words))
        elif self.layout.kind == "phones":
            self._check_cells(row)
            word, phones, probability = self._pronounced(row)
            words = [word]
            self.phones.append(phones)
            self.numbers.append(probability)
        else:
            self._check_cells(row)
            words = _without_stray_signs(row.fields)
            if len(row.fields) == 1:
                self.lone_word = self.lone_word or row
            else:
                self.phrases += 1
                self.pronounced.extend([row.line] * looks_pronounced(row))
        for word in words:
            if len(word) > MOST_CHARACTERS:
                cause = f"'{word[:20]}…' has over {MOST_CHARACTERS} characters"
                raise self._error(row, cause, "Write one word on each line")
        self.words += words
        self.lines.extend([row.line] * len(words))

    def _counted(self, row: Row) -> tuple[list[str], float]:
        words = counted_fields(row)[self.layout.ranked :]
        typed = words.pop(0 if self.layout.count_first else -1) if words else ""
        if COUNT.fullmatch(typed):
            grouped = (
                GROUPED.fullmatch(typed) if self.layout.grouped else not DECIMAL.fullmatch(typed)
            )
            count = float(re.sub("[,.'’]", "", typed) if grouped else typed.replace(",", "."))
            if math.isfinite(count):
                return _without_stray_signs(words), count
        cause = f"'{' '.join(row.fields)[:MOST_CHARACTERS]}' has no count, though other lines have"
        raise self._error(row, cause, "Give it a number from 0 up, or remove the line")

    def _pronounced(self, row: Row) -> tuple[str, str, float]:
        rest, numbers = row.fields[1:], 0
        if rest and is_number(rest[0]):
            if len(rest) > _MFA_NUMBERS and all(map(is_number, rest[:_MFA_NUMBERS])):
                numbers = _MFA_NUMBERS
            elif self.layout.all_weighted or DECIMAL.fullmatch(rest[0]):
                numbers = 1
        if len(rest) == numbers:
            raise self._no_phones(row)
        if len(rest) - numbers > MOST_PHONES:
            cause = f"'{_headword(row)[:MOST_CHARACTERS]}' has over {MOST_PHONES} phones"
            raise self._error(row, cause, "Write one word and its phones on each line")
        probability = float(rest[0].replace(",", ".")) if numbers else 1.0
        if not 0 <= probability <= 1:
            raise self._not_a_probability(row, rest[0])
        return _headword(row), " ".join(rest[numbers:]), probability

    def _check_cells(self, row: Row) -> None:
        """Refuse a row that breaks its table's pattern, since stray text would pass for phones."""
        layout, (word, *rest) = self.layout, row.cells
        if layout.words_apart and rest and word.split()[1:] and word.split()[1][0] not in "[#":
            fix = "Give each word its own line, or remove this one"
            raise self._error(row, f"'{word}' is not one word", fix)
        if layout.probability_cell and any(rest[1:]) and rest[0] and not is_number(rest[0]):
            raise self._not_a_probability(row, rest[0])
        if layout.delimiter != "\t" and sum(not is_number(cell) for cell in rest if cell) > 1:
            raise self._error(
                row,
                f"'{layout.delimiter}' parts more than a word from its phones",
                "Write one word on each line, and put spaces between its phones",
            )

    def _no_phones(self, row: Row, example: str = "") -> VymovaError:
        cause = f"'{_headword(row)}' has no phones, though other lines have{example}"
        return self._error(row, cause, "Add its phones, or give every line a single word")

    def _not_a_probability(self, row: Row, typed: str) -> VymovaError:
        return self._error(row, f"'{typed}' is not a probability", "Give a number from 0 to 1")

    def _error(self, row: Row, cause: str, fix: str) -> VymovaError:
        return VymovaError(f"{self.path}, line {row.line}", cause, fix)


def _line_pattern(layout: Layout) -> re.Pattern[str]:
    """Matches any line: a tidy one as its word, number and phones, and any other as a whole."""
    mark = layout.delimiter
    gap = rf" *{mark} *" if mark != "\t" else r"(?:\t| ++)"
    char = rf'[^\s"#{mark}]'
    word = rf'(?!;;|//|\\)([^\s"#({mark}]{{1,{MOST_CHARACTERS}}}+)'
    if layout.kind == "words":
        tidy = f"{word}()()"
    elif layout.kind == "counts":
        decimals = "" if layout.grouped else r"(?:\.[0-9]+)?(?:e-[0-9]+)?"
        count, rank = f"([0-9]{{1,15}}{decimals})", f"[0-9]+{gap}" * layout.ranked
        tidy = f" *{count}{gap}{word}()" if layout.count_first else f"{rank}{word}{gap}{count}()"
    else:
        fraction = r"(0?\.[0-9]+|1\.0+|[01])"
        pauses = rf"(?:{gap}[0-9]+\.[0-9]+){{{_MFA_NUMBERS - 1}}}"
        number = f"{gap}{fraction}(?:{pauses})?" if layout.all_weighted else "()"
        phones = rf"(?![\d.\[])({char}++(?: {char}++){{0,{MOST_PHONES - 1}}}+)"
        tidy = rf"{word}(?:\(\d+\))?(?: +\[{char}*\])?{number}{gap}{phones}"
    return re.compile(rf"^(?:{tidy} *$|(.*))", re.MULTILINE)


def _headword(row: Row) -> str:
    return _VARIANT.sub("", row.fields[0]).removeprefix("\\")  # HTK escapes a leading quote


def _without_stray_signs(words: list[str]) -> list[str]:
    return [word for word in words if len(words) == 1 or any(map(str.isalnum, word))]
