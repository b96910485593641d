"""A corpus as a table with one row per utterance."""

from __future__ import annotations

import math
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import VymovaError, listing, suggest
from vymova.formats.table import Row, read_table

_FILE_COLUMNS = "audio", "video"


def read_manifest(
    path: Path, splits: Collection[str], *, transcribed: bool, strict: bool
) -> Corpus:
    """The rows of `splits`, the first of which must occur; with no `splits`, all rows.

    A manifest that names no split at all gives all its rows, unless `strict`.
    """
    rows = read_table(path, ("audio", "text") if transcribed else ("audio",), {"audio": "video"})
    present = {_split(row) for row in rows} - {""}
    if splits and (present or strict):
        if (wanted := next(iter(splits))) not in present:
            fix = f"Give --split. {suggest(wanted, present)}" if present else "Leave --split out"
            raise VymovaError(path, f"no row has the split '{wanted}'", fix)
        rows = [row for row in rows if _split(row) in splits or not _split(row)]

    utterances, problems = [], []
    for row in rows:
        where = f"{path}, line {row.line}"
        try:
            if splits and present and not _split(row):
                raise VymovaError(where, "the row has no split", f"Write one of {listing(present)}")
            utterances.append(_utterance(where, path.parent, row))
        except VymovaError as error:
            problems.append(error.problem)
    return Corpus(tuple(utterances), tuple(problems))


def _split(row: Row) -> str:
    return row.cells.get("split", "").lower()


def _utterance(where: str, folder: Path, row: Row) -> Utterance:
    cells = row.cells
    if row.surplus:
        raise VymovaError(
            where,
            "the row has more cells than the header",
            "Put a text with commas or semicolons in quotes, and take tabs out of it",
        )
    audio, video = (PurePosixPath(cells.get(key, "").replace("\\", "/")) for key in _FILE_COLUMNS)
    audio = audio if audio.name else video
    if not audio.name:
        raise VymovaError(where, "the row names no audio file", "Fill in its 'audio' cell")
    start, end = _seconds(where, cells.get("start")), _seconds(where, cells.get("end"))
    if end is not None and end <= (start or 0.0):
        raise VymovaError(where, "'end' is not after 'start'", "Give both in seconds")
    name = str(audio.parent / audio.stem) + ("" if start is None else f"_{round(start * 1000):08}")
    return Utterance(
        " ".join((cells.get("id") or name).split()),
        folder / audio,
        cells.get("text"),
        cells.get("speaker") or None,
        _split(row) or None,
        start or 0.0,
        end,
        folder / video if video.name else None,
    )


def _seconds(where: str, cell: str | None) -> float | None:
    if not cell:
        return None
    try:
        if 0 <= (seconds := float(cell.replace(",", "."))) < math.inf:
            return seconds
    except ValueError:
        pass
    raise VymovaError(where, f"'{cell}' is not a time", "Give seconds, such as 12.5")
