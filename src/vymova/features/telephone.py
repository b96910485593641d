"""Recordings that have nothing above 4 kHz, whatever the rate of their files."""

from __future__ import annotations

import functools
import logging
from dataclasses import replace

import numpy as np

from vymova.arrays import Doubles, Flags
from vymova.features.spectrum import Spectrum, band_centres, bands_below

TELEPHONE_RATE = 8000

_DECIBEL = np.log(10) / 10
_BELOW, _ABOVE = (2900, 3500), 5000  # hertz
_EMPTY, _CLIFF = -16 * _DECIBEL, 25 * _DECIBEL
_MEAN_CLIFF = 18 * _DECIBEL
_CLICK_FRAMES = 3


def is_narrow(heard: Spectrum, rate: int) -> bool:
    """Even the loudest frames fall off a cliff."""
    above, below = _sides(rate)
    if not (above.any() and below.any()):
        return False
    at = max(len(heard.values) - 1 - _CLICK_FRAMES, 0)
    high, low = (np.sort(heard.values[:, each].max(axis=1))[at] for each in (above, below))
    return bool(high < min(_EMPTY, low - _CLIFF))


def without_empty_bands(heard: Spectrum, rate: int, usual: Doubles) -> Spectrum:
    """As if from a file at the telephone's rate, where the `usual` speech of a model is wider."""
    if heard.heard_bands < len(usual) or not is_narrow(heard, rate):
        return heard
    above, below = _sides(rate)
    if usual[above].max() < usual[below].max() - _MEAN_CLIFF:
        return heard
    _note(rate)
    return replace(heard, heard_bands=bands_below(TELEPHONE_RATE / 2, rate))


@functools.cache
def _sides(rate: int) -> tuple[Flags, Flags]:
    centres = band_centres(rate)
    return centres > _ABOVE, (centres > _BELOW[0]) & (centres < _BELOW[1])


@functools.cache
def _note(rate: int) -> None:
    logging.getLogger(__name__).warning(
        f"Sound with nothing above {TELEPHONE_RATE // 2} Hz lacks the upper band of this {rate} Hz "
        "model, so expect more errors. For the best results, train on recordings like it."
    )
