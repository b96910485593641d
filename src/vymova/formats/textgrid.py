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
    """The name and the labelled intervals of each interval tier."""
    try:
        return [
            (tier["name"], [(float(start), float(end), text) for start, end, text in entries])
            for tier in textgrid_io.parseTextgridStr(read_text(path))["tiers"]
            if tier["class"] == "IntervalTier" and (entries := tier["entries"])
        ]
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise VymovaError(
            path, "it is not a TextGrid in text form", "Save it from Praat as a text file"
        ) from None


def format_textgrid(tiers: Mapping[str, Sequence[Interval]], start: float, end: float) -> str:
    """A long TextGrid in which the gaps between intervals are empty intervals."""
    span = {"xmin": start, "xmax": end}
    records = [
        {"class": "IntervalTier", "name": name, "entries": list(intervals), **span}
        for name, intervals in tiers.items()
    ]
    return str(textgrid_io.getTextgridAsStr({"tiers": records, **span}, "long_textgrid", True))
