"""How fast the spectrum changes its shape. Speech never rests; hiss, hum, clicks and notes do."""

from __future__ import annotations

import numpy as np

from vymova.arrays import Floats, in_context
from vymova.features.spectrum import Spectrum

_TERMS = 6  # the outline of the spectrum, without its level or its harmonics
_EARLIER, _LATER = (-5, -4, -3, -2), (1, 2, 3, 4)


def shape_changes(heard: Spectrum) -> Floats:
    """For each frame, how far the outline moves in 60 ms. NaN where it is too quiet for speech."""
    bands = max(heard.heard_bands, 1)
    cosines = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(1, _TERMS + 1)) * np.pi / bands)
    outline = heard.values[:, :bands] @ (cosines / bands).astype(np.float32)
    earlier, later = (
        in_context(outline, each).reshape(len(outline), -1, _TERMS).mean(axis=1)
        for each in (_EARLIER, _LATER)
    )
    return np.where(heard.speech, np.linalg.norm(later - earlier, axis=1), np.float32(np.nan))
