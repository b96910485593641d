"""Praat TextGrids."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from praatio.utilities import textgrid_io
from praatio.utilities.errors import PraatioException

from vymova.errors import VymovaError
from vymova.formats.files import read_text

Interval = tuple[float, float, str]


def read_interval_tiers(path: Path) -> list[tuple[str, list[Interval]]]:
    """The name and the labelled intervals of each interval tier that has any."""
    # The library counts lines as Praat writes them, and drops a last one that has no line end.
    lines = [f"{line}\n" for line in read_text(path).split("\n") if line.strip()]
    lines.insert(2, "\n")
    try:
        tiers = textgrid_io.parseTextgridStr("".join(lines), includeEmptyIntervals=True)["tiers"]
        labelled = [
            (tier["name"], [(float(a), float(b), text) for a, b, text in tier["entries"] if text])
            for tier in tiers
            if tier["class"] == "IntervalTier"
        ]
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise VymovaError(
            path, "it is not a TextGrid in text form", "Save it from Praat as a text file"
        ) from None
    return [(name, intervals) for name, intervals in labelled if intervals]


def format_textgrid(tiers: Mapping[str, Sequence[Interval]], start: float, end: float) -> str:
    """A long TextGrid in which the gaps between intervals are empty intervals."""
    span = {"xmin": start, "xmax": end}
    records = [
        {"class": "IntervalTier", "name": name, "entries": list(intervals), **span}
        for name, intervals in tiers.items()
    ]
    return str(textgrid_io.getTextgridAsStr({"tiers": records, **span}, "long_textgrid", True))
