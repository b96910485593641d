"""What loudness alone says about pauses and speech, before there is any model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream
from vymova.arrays import Floats, ints
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.features.front_end import ENERGY
from vymova.training.shards import Example
from vymova.training.units import Acoustics

_COMMON_SHARE = 0.2
_SURELY_SPEECH = 0.6
_VOWEL_FRAMES = 4
_CONSONANT_FRAMES = 10


def first_acoustics(units: UnitTable, recordings: Sequence[Floats]) -> Acoustics:
    """The pause starts from quiet frames and all else from loud ones.

    With one start for both, long silences end up inside the first and last words.
    """
    frames = np.concatenate(recordings)
    loudness = np.concatenate([_loudness(each[:, ENERGY]) for each in recordings])
    quiet, loud = frames[loudness <= 0.2], frames[loudness >= 0.3]
    loud = loud if len(loud) else frames
    columns = units.width
    is_pause = np.isin(np.arange(columns), units.columns_of(PAUSE))[:, None]
    spread = np.maximum(frames.var(axis=0), 1e-3)
    mixtures = Mixtures(
        ints(np.arange(columns + 1)),
        np.ones(columns, np.float32),
        np.where(is_pause, quiet.mean(axis=0), loud.mean(axis=0)),
        np.maximum(np.where(is_pause, quiet.var(axis=0), loud.var(axis=0)), 0.1 * spread),
    )
    return Acoustics((Stream("sound", ints(np.arange(loud.shape[1])), mixtures),), (units,))


def cut_off_pauses(examples: Sequence[Example]) -> Iterator[Example]:
    """Make a pause of what precedes a common opening word, or follows a common closing one.

    Its outer unit would otherwise learn the breath beside it. Other words have examples enough
    to prevent that, and lose by a cut that may take a weak sound off them.
    """
    opening = Counter(each.words[0] for each in examples)
    closing = Counter(each.words[-1] for each in examples)
    common = _COMMON_SHARE * len(examples)
    for each in examples:
        start, stop = _loud_stretch(each.values)
        if opening[each.words[0]] < common or start < _CONSONANT_FRAMES:
            start = 0
        if closing[each.words[-1]] < common or stop > len(each.values) - _CONSONANT_FRAMES:
            stop = len(each.values)
        yield Example(each.words, each.values[start:stop])
        outside = each.values[:start], each.values[stop:]
        yield from (Example((), values) for values in outside if len(values))


def _loud_stretch(values: Floats) -> tuple[int, int]:
    loud = _loudness(values[:, ENERGY]) >= _SURELY_SPEECH
    vowels = np.flatnonzero(np.convolve(loud, np.ones(_VOWEL_FRAMES)) == _VOWEL_FRAMES)
    if not len(vowels):
        return 0, len(values)
    # Speech fades more slowly than it starts.
    return vowels[0] - _VOWEL_FRAMES - _CONSONANT_FRAMES, vowels[-1] + 2 * _CONSONANT_FRAMES


def _loudness(energy: Floats) -> Floats:
    """From about 0 in a recording's quietest frames to about 1 in its loudest."""
    low, high = np.sort(energy)[[len(energy) // 20, -1 - len(energy) // 20]]
    scaled: Floats = (energy - low) / max(high - low, 1e-6)
    return scaled
