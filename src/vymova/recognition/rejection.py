"""Whether a recording's best words are better than none.

Words are judged in stretches of a few seconds, and one good stretch keeps them all. So an unknown
word or some music never empties a long recording.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from vymova.arrays import Flags, Floats
from vymova.recognition.fits import Fits
from vymova.search.lattice import Span

_SPEECH_FRAMES = 100
_COMMAND_FRAMES = 300
_WORD_FRAMES = 30
_UNLIKE_A_PAUSE = 10.0
_CHANGE_SLOPE = 0.3
_LEFT_OVER_SLOPE = 4.0
_SHORT_ALLOWANCE = 0.5  # one short word from a new voice says little either way
_MOST_DOUBT = 0.85


def is_noise(words: Sequence[Span], shape_changes: Floats, least_change: float) -> bool:
    """Whether the loud frames of the words are mostly too steady for speech."""
    changes = shape_changes[_spoken(words, len(shape_changes))]
    changes = changes[~np.isnan(changes)]
    stretches = np.array_split(changes, max(1, len(changes) // _SPEECH_FRAMES))
    return not any(len(each) and np.median(each) >= least_change for each in stretches)


def is_other_speech(
    words: Sequence[Span],
    shares: Sequence[float],
    fits: Fits,
    lively: Flags,
    leeway: float,
    allowance: float,
) -> bool:
    """Whether the words only stand in for what was said.

    They then fit poorly, have rivals, and leave `lively` frames, which are like speech, to pauses.
    Misfits are divided by `leeway`, and `allowance` is taken off the doubt.
    """
    spoken = _spoken(words, len(lively))
    left_over = lively & ~spoken & (fits.pause_misfits > _UNLIKE_A_PAUSE)
    count = min(len(words), max(1, int(spoken.sum()) // _COMMAND_FRAMES))
    units, share = np.array([len(each.parts) for each in words]), np.array(shares)
    for own in np.array_split(np.arange(len(words)), count):
        before, after = own[0] - 1, own[-1] + 1
        near = slice(
            words[before].stop if before >= 0 else 0,
            words[after].start if after < len(words) else None,
        )
        frames, spare = int(spoken[near].sum()), int(left_over[near].sum())
        misfit = np.average(fits.misfits[own], weights=units[own]) / leeway
        doubt = (
            math.log(2 + misfit)
            - _CHANGE_SLOPE * math.log1p(fits.changes[near][spoken[near]].mean())
            + _LEFT_OVER_SLOPE * spare / (spare + frames)
            + (1 - share[own].mean())
            - allowance
        )
        if doubt <= _MOST_DOUBT + _SHORT_ALLOWANCE * math.sqrt(min(1, _WORD_FRAMES / frames)):
            return False
    return True


def _spoken(words: Sequence[Span], frames: int) -> Flags:
    spoken = np.zeros(frames, bool)
    for each in words:
        spoken[each.start : each.stop] = True
    return spoken
