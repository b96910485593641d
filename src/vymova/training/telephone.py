"""Recordings that have nothing above 4 kHz, whatever the rate of their files."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vymova.features.spectrum import Spectrum, band_centres

RATE = 8000

_DECIBEL = np.log(10) / 10
_BELOW, _ABOVE = (2900, 3500), 5000  # hertz
_EMPTY, _CLIFF = -16 * _DECIBEL, 25 * _DECIBEL
_CLICK_FRAMES = 3
_ENOUGH_WIDE_SHARE = 0.2


def out_of_place(spectra: Sequence[Spectrum], rate: int) -> list[bool]:
    """Which are of the telephone's band, among enough others to train on.

    Mixed in, they cost a third more errors on single words in the wide band.
    """
    narrow = [_is_narrow(each, rate) for each in spectra]
    frames = np.array([len(each.values) for each in spectra])
    enough = frames @ np.logical_not(narrow) >= _ENOUGH_WIDE_SHARE * frames.sum()
    return narrow if enough else [False] * len(narrow)


def _is_narrow(heard: Spectrum, rate: int) -> bool:
    """Even the loudest frames fall off a cliff."""
    centres = band_centres(rate)
    above, below = centres > _ABOVE, (centres > _BELOW[0]) & (centres < _BELOW[1])
    if not (above.any() and below.any()):
        return False
    at = max(len(heard.values) - 1 - _CLICK_FRAMES, 0)
    high, low = (np.sort(heard.values[:, each].max(axis=1))[at] for each in (above, below))
    return bool(high < min(_EMPTY, low - _CLIFF))
