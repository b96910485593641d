"""Which recordings tuning hears."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Sequence

from vymova.arrays import count_within
from vymova.training.preparation import Clip
from vymova.training.units import unit_names

_DEV_SHARE = 0.1
_MOST_DEV_SECONDS = 240.0
_FEWEST_DEV_CLIPS = 5
_SPEAKERS_FOR_WHOLE_VOICES = 20


def shuffled(clips: Sequence[Clip], by_speaker: bool = False) -> list[int]:
    """The clips' positions in an order that looks random, and is the same on every run."""
    names = [
        (each.utterance.speaker if by_speaker else None) or each.utterance.id for each in clips
    ]
    return sorted(
        range(len(clips)), key=lambda index: zlib.crc32(names[index].encode(errors="replace"))
    )


def choose_dev(clips: Sequence[Clip]) -> list[int]:
    """About a tenth of the clips, whole voices if there are many, leaving most of every unit."""
    units = [unit_names(each.words)[1:] for each in clips]
    spare = Counter(unit for each in units for unit in each)
    spare = Counter({unit: count // 3 for unit, count in spare.items()})
    voices = len({each.utterance.speaker for each in clips})
    seconds = min(_DEV_SHARE * sum(each.seconds for each in clips), _MOST_DEV_SECONDS)
    chosen = []
    for index in shuffled(clips, by_speaker=voices >= _SPEAKERS_FOR_WHOLE_VOICES):
        if seconds > 0 and all(spare[unit] for unit in units[index]):
            spare.subtract(units[index])
            seconds -= clips[index].seconds
            chosen.append(index)
    return chosen if len(chosen) >= _FEWEST_DEV_CLIPS else []


def limit_dev(clips: Sequence[Clip]) -> list[Clip]:
    order = shuffled(clips)
    count = count_within([clips[index].seconds for index in order], _MOST_DEV_SECONDS)
    return [clips[index] for index in order[:count]]
