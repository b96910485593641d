"""Telephone sound in a corpus of wider sound."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vymova.features.spectrum import Spectrum
from vymova.features.telephone import is_narrow

_ENOUGH_WIDE_SHARE = 0.2


def out_of_place(spectra: Sequence[Spectrum], rate: int) -> list[bool]:
    """Which are of the telephone's band, among enough others to train on.

    Mixed in, they cost a third more errors on single words in the wide band.
    """
    narrow = [is_narrow(each, rate) for each in spectra]
    frames = np.array([len(each.values) for each in spectra])
    enough = frames @ np.logical_not(narrow) >= _ENOUGH_WIDE_SHARE * frames.sum()
    return narrow if enough else [False] * len(narrow)
