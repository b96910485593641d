"""Acoustic-phonetic models: how often each hidden phone was heard as a run of observed ones.

These plain counts are all that is stored. Phone 0 is the pause on both sides.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from vymova.language.entries import PAUSE_NAME

LONGEST_RUN = 3
MOST_PHONES = 300
LOG_DURATION, FIT = range(2)

_Amount = Annotated[float, Meta(ge=0, le=1e15)]
_Phone = Annotated[int, Meta(ge=0)]
_Names = Annotated[tuple[str, ...], Meta(min_length=2, max_length=MOST_PHONES)]
Moments = tuple[_Amount, Annotated[float, Meta(ge=-1e15, le=1e15)], _Amount]
"""How many values were known, their sum, and the sum of their squares."""

_LEAST_COUNT = 1.5
_SHOWN = 12


class Distortion(msgspec.Struct, frozen=True, array_like=True):
    hidden: _Phone
    run: Annotated[tuple[_Phone, ...], Meta(max_length=LONGEST_RUN)]
    after: dict[_Phone, _Amount]
    """Its count after each hidden phone. The pause stands for the start of a word."""
    moments: tuple[tuple[Moments, Moments], ...]
    """For each phone of the run: those of its log duration, and those of its fit."""

    @property
    def count(self) -> float:
        return sum(self.after.values())

    @property
    def is_kept(self) -> bool:
        """A long run that came once is purged. It still counts towards the unseen ones."""
        return len(self.run) < 2 or self.count >= _LEAST_COUNT


class Distortions(msgspec.Struct, frozen=True):
    hidden: _Names
    observed: _Names
    twins: tuple[tuple[_Phone, _Phone], ...]
    """Pairs of hidden phones that differ only in stress."""
    models: tuple[Distortion, ...] = ()

    def __post_init__(self) -> None:
        for names in (self.hidden, self.observed):
            if names[0] != PAUSE_NAME or len(set(names)) < len(names):
                raise ValueError("a list of phones must start with the pause and have each once")
        hidden = [phone for pair in self.twins for phone in pair]
        hidden += [phone for each in self.models for phone in (each.hidden, *each.after)]
        observed = [phone for each in self.models for phone in each.run]
        if max(hidden, default=0) >= len(self.hidden) or max([0, *observed]) >= len(self.observed):
            raise ValueError("a distortion names a phone that is not listed")
        if any(len(each.run) != len(each.moments) for each in self.models):
            raise ValueError("a distortion's durations do not match its phones")

    @property
    def error_rate(self) -> float:
        """The share of phones that were not heard as themselves."""
        total = sum(each.count for each in self.models if each.hidden)
        return sum(each.count for each in self._mistakes()) / max(total, 1)

    @property
    def regularity(self) -> float:
        """The share of phones that were heard in their commonest way, under whatever name."""
        commonest: dict[int, float] = {}
        for each in self.models:
            if each.hidden and any(each.run):
                commonest[each.hidden] = max(each.count, commonest.get(each.hidden, 0.0))
        return sum(commonest.values()) / max(sum(e.count for e in self.models if e.hidden), 1)

    def usual(self, measure: int) -> tuple[float, float] | None:
        """The mean and deviation of `LOG_DURATION` or `FIT`, if training had any. No pauses."""
        known = [
            moments[measure]
            for each in self.models
            for phone, moments in zip(each.run, each.moments, strict=True)
            if phone
        ]
        count, total, squares = (sum(each[at] for each in known) for at in range(3))
        if count < 1:
            return None
        return total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0.0))

    def info(self) -> dict[str, Any]:
        """The numbers of models, and the commonest mistakes with their shares of their phones."""
        totals = Counter[int]()
        for each in self.models:
            totals[each.hidden] += each.count  # type: ignore[assignment]
        mistakes = [
            {
                "said": self.hidden[each.hidden],
                "heard": [self.observed[phone] for phone in each.run],
                "count": round(each.count),
                "share": round(each.count / totals[each.hidden], 3),
            }
            for each in sorted(self._mistakes(), key=lambda each: -each.count)[:_SHOWN]
        ]
        return {
            "models": len(self.models),
            "kept": sum(each.is_kept for each in self.models),
            "commonest": mistakes,
        }

    def _mistakes(self) -> list[Distortion]:
        return [
            each
            for each in self.models
            if each.hidden
            and each.count
            and [self.observed[phone] for phone in each.run] != [self.hidden[each.hidden]]
        ]
