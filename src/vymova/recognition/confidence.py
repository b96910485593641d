"""The chance that a recognised word is right.

It is a logistic function of the word's share of the lattice and of its fit. The slopes suit every
corpus and recipe that they were tried on, and each model learns its own offset on dev.
"""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
import numpy as np

from vymova.arrays import Doubles
from vymova.recognition.fits import Fits
from vymova.search.lattice import Span

_BASE = -0.6
_SHARE_SLOPE = 0.4
_MISFIT_SLOPE = -1.75
_CHANGE_SLOPE = 1.05  # states that are told apart sharply make a given misfit mean less
_IN_A_LOOP = -0.8  # any word may be inserted there, with no rival but the pause
_SEVERAL_STREAMS = 1.5  # each has a best state of its own, so even right words fall short
_UNSEEN_SHARE = 1e-3  # of rivals that the lattice may lack


class Calibration(msgspec.Struct, frozen=True):
    """What a model has learnt of when to trust itself."""

    offset: float = 0.0
    """Added to the log odds of every word."""
    least_change: float = 0.3
    """Sound whose spectrum changes shape more slowly is not speech. See `features.changes`."""


def log_odds(
    words: Sequence[Span], shares: Sequence[float], fits: Fits, *, streams: int, loop: bool
) -> Doubles:
    """Before the model's offset. In a `loop`, any word may follow any other."""
    share = np.array(shares)
    changes = np.array([fits.changes[each.start : each.stop].mean() for each in words])
    odds: Doubles = (
        _SHARE_SLOPE * np.log((share + _UNSEEN_SHARE) / (1 - share + _UNSEEN_SHARE))
        + _MISFIT_SLOPE * np.log1p(fits.misfits)
        + _CHANGE_SLOPE * np.log1p(changes)
    )
    return odds + _BASE + _IN_A_LOOP * loop + _SEVERAL_STREAMS * (streams > 1)


def chances(odds: Doubles) -> Doubles:
    found: Doubles = 1 / (1 + np.exp(-odds))
    return found
