"""Tables as spreadsheets and scripts save them: cells between tabs, commas or semicolons."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import VymovaError, listing
from vymova.formats.files import read_text

_LINES_ABOVE_HEADER = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By lower-case column name."""
    surplus: bool
    """Whether the row has text beyond the header's last column."""


def read_table(path: Path, required: tuple[str, ...]) -> list[Row]:
    """The non-empty rows below the first line that names all the `required` columns."""
    lines = read_text(path).split("\n")
    above, delimiter, names = _find_header(path, lines, required)
    rows = []
    for line, cells in _split(path, lines[above + 1 :], delimiter, above + 2):
        cells = [cell.strip() for cell in cells]
        if any(cells) and [cell.lower() for cell in cells] != names:
            named = dict(zip(names, cells, strict=False))
            rows.append(Row(line, named, any(cells[len(names) :])))
    return rows


def _find_header(
    path: Path, lines: list[str], required: tuple[str, ...]
) -> tuple[int, str, list[str]]:
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in "\t,;":
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if all(name in names for name in required):
                if twice := {name for name in names if name and names.count(name) > 1}:
                    raise VymovaError(
                        f"{path}, line {above + 1}",
                        f"the header has {listing(sorted(twice))} more than once",
                        "Rename or remove the extra column",
                    )
                return above, delimiter, names
    raise VymovaError(
        path,
        f"no header line names the columns {listing(required)}",
        "Add one, with tabs, commas or semicolons between the names",
    )


def _split(
    path: Path, lines: list[str], delimiter: str, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t":
        # Here a quote is usually text, and must not swallow the rows below it.
        for line, text in enumerate(lines, first_line):
            yield line, [_unquoted(cell) for cell in text.split("\t")]
        return
    stream = io.StringIO("\n".join(each.rstrip() for each in lines))
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise VymovaError(
            f"{path}, line {line}",
            f"the quotes in this row do not pair up ({error})",
            "Put the whole cell in quotes and double those inside it, or save with tabs",
        ) from None


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell.strip())
    return match[1].replace('""', '"') if match else cell
