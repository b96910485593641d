"""Each stream's own times in an alignment."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from vymova.arrays import Flags
from vymova.features.audio import Sound
from vymova.features.spectrum import FRAME_RATE
from vymova.recognition.decoding import seconds
from vymova.results import StreamTimes, Word
from vymova.search.lattice import Span
from vymova.search.stream_paths import StreamPath

if TYPE_CHECKING:
    from vymova.recognition.model import Model


def with_streams(
    words: tuple[Word, ...], path: StreamPath, model: Model, present: Flags, sound: Sound
) -> tuple[Word, ...]:
    """`present` is frames × streams. A stream has no times in a unit that it mostly missed."""
    offsets = [
        track.offset if (track := model.track_of(index)) else 0
        for index in range(len(model.streams))
    ]

    def units(index: int) -> Iterator[Span]:
        return (unit for word in path.best_words(index) for unit in word.parts)

    def times(index: int) -> Iterator[StreamTimes | None]:
        for (_, start, stop, _), first, lag in zip(
            units(index), units(0), path.lags(index), strict=True
        ):
            begins, ends = (seconds(each + offsets[index], sound) for each in (start, stop))
            lag_ms = round((lag + offsets[index] - offsets[0]) * 1000 / FRAME_RATE, 1) + 0.0
            own = StreamTimes(model.streams[index].name, begins, ends, lag_ms if index else None)
            heard = present[min(start, first.start) : max(stop, first.stop), [0, index]]
            yield own if heard.mean(axis=0).min() > 0.5 else None

    by_unit = zip(*map(times, range(len(model.streams))), strict=True)
    return tuple(
        replace(
            word,
            phones=tuple(
                replace(phone, streams=tuple(filter(None, next(by_unit)))) for phone in word.phones
            ),
        )
        for word in words
    )
