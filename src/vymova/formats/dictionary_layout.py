"""Which layout a dictionary, word list or frequency list has, judged from a sample of its lines."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vymova.errors import VymovaError
from vymova.formats.table import split_rows

DECIMAL = re.compile(r"(?:\d+[.,]\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+")
GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,.'’]\d{3})+")
COUNT = re.compile(rf"\d+|{DECIMAL.pattern}|{GROUPED.pattern}")

_SAMPLE_LINES = 3000
_FIRST_CELL = re.compile(r'\s*(?!\d+(?:,\d+)+\s)(?:"[^"]*"|[^\s,;]*)([,;])')
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[ \xa0\u202f](?=\d{3}\b)")
_WORD = re.compile("words?|spelling|orthography|graphemes?")
_PROBABILITY = re.compile("probability")
_PHONES = re.compile("pronunciations?|phones|phonemes|transcription|ipa")
_FREQUENCY = re.compile("counts?|freq|frequency|occurrences")
_OTHER_NAME = re.compile(f"{_PROBABILITY.pattern}|{_PHONES.pattern}|{_FREQUENCY.pattern}|rank")
_LINES_ABOVE_HEADING = 20
# ARPAbet's stressed vowels, the IPA's own letters and X-SAMPA's signs.
_ONLY_A_PHONE = re.compile(r"^[A-Z]{2}[012]$|[\u0250-\u02b8\u02c8-\u02d1@{}\\]")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    fields: list[str]
    """What spaces part, less any comment."""


@dataclass(frozen=True)
class Layout:
    kind: Literal["words", "counts", "phones"]
    delimiter: str
    """What parts the cells of a table. Lines without it are parted by spaces."""
    heading: int = 0
    """The line that names the columns, if any. Entries start below it."""
    columns: tuple[int, ...] = ()
    """The cells to read, where a heading shows others or another order."""
    count_first: bool = False
    ranked: bool = False
    """Whether a running number starts each line of a frequency list."""
    grouped: bool = False
    """Whether commas and points in counts part thousands."""
    words_apart: bool = False
    """Whether the word has a cell to itself."""
    probability_cell: bool = False
    all_weighted: bool = False
    """`1` is also an X-SAMPA phone, so it counts as a probability only in a column of them."""


def find_layout(path: Path, text: str) -> Layout:
    lines = {number: line for number, line in _sample(text) if _fields(line)}
    layout = _from_heading(lines) or Layout("words", _delimiter(list(lines.values())))
    rows = []
    for number, line in lines.items():
        try:
            rows += read_rows(path, [line], layout, number)
        except VymovaError:
            continue  # its quotes may close on a later line; if not, it is refused in its turn
    if 2 * sum(len(row.fields) == 1 for row in rows) >= len(rows):
        return layout
    return _as_counts(layout, rows) or replace(
        layout,
        kind="phones",
        words_apart=_most(len(row.cells) > 1 and len(row.cells[0].split()) == 1 for row in rows),
        probability_cell=_most(
            len(row.cells) > 2 and DECIMAL.fullmatch(row.cells[1]) for row in rows
        ),
        all_weighted=all(len(row.fields) > 2 and is_number(row.fields[1]) for row in rows),
    )


def read_rows(path: Path, lines: list[str], layout: Layout, first_line: int) -> list[Row]:
    """The rows of `lines` that are entries."""
    numbered = enumerate(lines, first_line)
    kept = [line if number > layout.heading and _fields(line) else "" for number, line in numbered]
    rows = []
    for number, found in split_rows(path, kept, layout.delimiter, first_line):
        cells = [found[at] for at in layout.columns if at < len(found)] if layout.columns else found
        if fields := _fields(" ".join(cells)):
            rows.append(Row(number, cells, fields))
    return rows


def counted_fields(row: Row) -> list[str]:
    """The fields of a frequency list's row, with a count such as `12 500` kept whole."""
    if len(row.cells) == 1 or not any(map(_SPACE_IN_NUMBER.search, row.cells)):
        return row.fields
    return _fields(" ".join(_SPACE_IN_NUMBER.sub("", cell) for cell in row.cells))


def is_number(field: str) -> bool:
    return field in ("0", "1") or DECIMAL.fullmatch(field) is not None


def looks_pronounced(row: Row) -> bool:
    """Whether a row of several fields is more like a word and its phones than like a phrase."""
    word, *rest = row.fields
    if sum(map(bool, row.cells)) > 1 or any(map(_ONLY_A_PHONE.search, rest)):
        return True
    sizes = [sum(unicodedata.category(char) in ("Ll", "Lu", "Lo") for char in x) for x in rest]
    no_word = 1 in sizes or any(re.fullmatch("[^aeiouy]+", x.lower()) for x in rest if x.isascii())
    return len(rest) >= max(2, len(word) / 3) and max(sizes) <= 2 and no_word


def _sample(text: str) -> list[tuple[int, str]]:
    """The first lines and some from all over, since a sorted list starts with its oddities."""
    step = len(text) // _SAMPLE_LINES
    sample: list[tuple[int, str]] = []
    start, number = 0, 1
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        sample.append((number, text[start:end].rstrip("\n")))
        if len(sample) > _SAMPLE_LINES // 10:
            end = text.find("\n", max(end - 1, start + step)) + 1 or len(text)
        start, number = end, number + text.count("\n", start, end)
    return sample


def _from_heading(lines: dict[int, str]) -> Layout | None:
    """What a line near the top says, if it names the column of words and another."""
    for number, line in itertools.islice(lines.items(), _LINES_ABOVE_HEADING):
        mark = next((mark for mark in "\t,;" if mark in line), None)
        names = [name.strip().strip('"').lower() for name in line.split(mark)]
        word = _column(_WORD, names)
        if not word or not _column(_OTHER_NAME, names):
            continue
        if mark is None:  # spaces also part phones, so they cannot tell columns apart
            if all(_WORD.fullmatch(name) or _OTHER_NAME.fullmatch(name) for name in names):
                return Layout("words", "\t", number) if number == min(lines) else None
            continue
        phones = _column(_PHONES, names)
        numbers = _column(_PROBABILITY, names) or _column(_FREQUENCY, [] if phones else names)
        columns = word + numbers + phones
        in_order = columns == tuple(range(len(" ".join(names).split())))
        return Layout("words", mark, number, () if in_order else columns)
    return None


def _column(name: re.Pattern[str], names: list[str]) -> tuple[int, ...]:
    """The place of the first column with such a name, or nothing."""
    return tuple(at for at, each in enumerate(names) if name.fullmatch(each))[:1]


def _delimiter(lines: list[str]) -> str:
    firsts = [_FIRST_CELL.match(line) for line in lines]
    return next((mark for mark in ",;" if _most(x and x[1] == mark for x in firsts)), "\t")


def _as_counts(layout: Layout, rows: list[Row]) -> Layout | None:
    """The layout of a frequency list, if most rows are one word and a number."""
    table = [counted_fields(row) for row in rows]
    ranked = _most(len(x) == 3 and x[0].isdecimal() and x[2].isdecimal() for x in table)
    pairs = [fields[ranked:] for fields in table if len(fields) == 2 + ranked]
    last = [count for _, count in pairs if COUNT.fullmatch(count)]
    first = [count for count, _ in pairs if COUNT.fullmatch(count)]
    counts = max(last, first, key=len)
    # A single digit could be a phone, or a word whose one phone follows.
    plain = any(len(count) > 1 for count in counts) or (
        counts is first and any(len(word) > 1 for _, word in pairs)
    )
    if not plain or 2 * len(counts) <= sum(len(fields) > 1 for fields in table):
        return None
    grouped = all(GROUPED.fullmatch(count) or count.isdecimal() for count in counts)
    return replace(
        layout, kind="counts", count_first=counts is first, ranked=ranked, grouped=grouped
    )


def _most(findings: Iterable[object]) -> bool:
    votes = list(map(bool, findings))
    return 2 * sum(votes) > len(votes)


def _fields(line: str) -> list[str]:
    fields = line.split()
    if not fields or fields[0].startswith((";;", "##", "//")) or fields[0] == "#":
        return []
    if "#" in fields:
        del fields[fields.index("#") :]
    if len(fields) > 1 and fields[1][0] == "[" and fields[1][-1] == "]":
        del fields[1]  # HTK's output symbol
    return fields
