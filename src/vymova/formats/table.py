"""Tables as spreadsheets and scripts save them: cells between tabs, commas or semicolons."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import VymovaError, listing
from vymova.formats.files import read_text

_LINES_ABOVE_HEADER = 20
_LINES_IN_CELL = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By lower-case column name. Cells that the row lacks are empty."""
    surplus: bool
    """Whether the row has text beyond the header's last column."""


def read_table(path: Path, required: tuple[str, ...], stand_ins: Mapping[str, str]) -> list[Row]:
    """The non-empty rows below the first line that names each `required` column or its stand-in."""
    lines = read_text(path).split("\n")
    above, delimiter, names = _find_header(path, lines, required, stand_ins)
    rows = []
    for line, cells in split_rows(path, lines[above + 1 :], delimiter, above + 2, len(names)):
        cells += [""] * (len(names) - len(cells))
        if any(cells) and [cell.lower() for cell in cells] != names:
            named = dict(zip(names, cells, strict=False))
            rows.append(Row(line, named, any(cells[len(names) :])))
    return rows


def _find_header(
    path: Path, lines: list[str], required: tuple[str, ...], stand_ins: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    missing = list(required)
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in "\t,;":
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            lacks = [e for e in required if e not in names and stand_ins.get(e, e) not in names]
            missing = min(missing, lacks, key=len)
            if not missing:
                if twice := {name for name in names if name and names.count(name) > 1}:
                    raise VymovaError(
                        f"{path}, line {above + 1}",
                        f"the header has {listing(sorted(twice))} more than once",
                        "Rename or remove the extra column",
                    )
                return above, delimiter, names
    raise VymovaError(
        path,
        f"no column is headed {listing(missing)}" if any(map(str.strip, lines)) else "it is empty",
        f"Start with a line that names {listing(required)}, between tabs, commas or semicolons",
    )


def split_rows(
    path: Path, lines: list[str], delimiter: str, first_line: int = 1, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and trimmed cells. `width` is the number of columns, if known."""
    if delimiter == "\t":
        at = 0
        while at < len(lines):
            height = _height_of_row(lines, at, width)
            cells = "\n".join(lines[at : at + height]).split("\t")
            yield first_line + at, [_unquoted(cell).strip() for cell in cells]
            at += height
        return
    stream = io.StringIO("\n".join(each.rstrip() for each in lines))
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise VymovaError(
            f"{path}, line {line}",
            f"the quotes in this row do not pair up ({error})",
            "Put the whole cell in quotes and double those inside it, or save with tabs",
        ) from None


def _height_of_row(lines: list[str], first: int, width: int) -> int:
    """Between tabs a quote is usually text, so it joins lines only if they make one full row."""
    if lines[first].count('"') % 2:
        for height in range(2, _LINES_IN_CELL):
            cells = "\n".join(lines[first : first + height]).split("\t")
            if len(cells) == width and all(_QUOTED.fullmatch(x) for x in cells if "\n" in x):
                return height
    return 1


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell.strip())
    return match[1].replace('""', '"') if match else cell
