"""Error rates with their margins, and how far confidences are from the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 2000
_BINS = 10


@dataclass(frozen=True)
class ErrorRate:
    errors: int
    total: int
    """Words, letters or phones in the transcripts."""
    rate: float
    interval: tuple[float, float] | None
    """95% of the rates that come of drawing the recordings again. `None` for only one."""


def error_rate(recordings: Sequence[tuple[int, int]]) -> ErrorRate:
    """From each recording's errors and total."""
    errors, total = (sum(each[at] for each in recordings) for at in range(2))
    interval = None
    if len(recordings) > 1:
        kinds, counts = np.unique(recordings, axis=0, return_counts=True)
        rng = np.random.default_rng(0)
        drawn = rng.multinomial(len(recordings), counts / len(recordings), _RESAMPLES) @ kinds
        low, high = np.quantile(drawn[:, 0] / np.maximum(drawn[:, 1], 1), [0.025, 0.975])
        interval = round(float(low), 6), round(float(high), 6)
    return ErrorRate(errors, total, errors / max(total, 1), interval)


def calibration_error(words: Sequence[tuple[float, bool]]) -> float | None:
    """From each word's confidence and whether it was right.

    The words fall into tenths by confidence. This is the mean distance, over words, between a
    tenth's confidence and its share of right words.
    """
    if not words:
        return None
    confidences, right = np.array(words).T
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return round(float(abs(np.bincount(bins, confidences - right)).sum()) / len(words), 6)
