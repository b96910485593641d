"""Adapting to each speaker of a corpus, from all the recordings that share one."""

from __future__ import annotations

import contextlib
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from vymova.acoustic.voices import MOST_FRAMES, VoiceFitter
from vymova.arrays import Floats, transformed
from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError
from vymova.features.front_end import Features


class Speakers:
    """Threads can share it. A speaker's transform is found when it is first needed."""

    def __init__(
        self,
        fitter: VoiceFitter,
        utterances: Iterable[Utterance],
        hear: Callable[[Utterance], Features],
    ) -> None:
        self._fitter, self._hear, self._size = fitter, hear, len(fitter.stream.dimensions)
        self._said: dict[str | None, list[Utterance]] = defaultdict(list)
        for each in utterances:
            if each.speaker:
                self._said[each.speaker].append(each)
        self._locks = {name: threading.Lock() for name, own in self._said.items() if len(own) > 1}
        self._transforms: dict[str | None, Floats] = {}

    def adapted(self, speaker: str | None, features: Features) -> Features:
        """A recording with no speaker, or the only one of its speaker, adapts on itself."""
        if (transform := self.pooled(speaker)) is None:
            transform = self._fitter.unsupervised(self._sound(features))
        sound, others = np.hsplit(features.values, [self._size])
        return replace(features, values=np.hstack([transformed(sound, transform), others]))

    def pooled(self, speaker: str | None) -> Floats | None:
        if speaker not in self._locks:
            return None
        with self._locks[speaker]:
            if speaker not in self._transforms:
                nothing = np.empty((0, self._size), np.float32)
                frames = np.concatenate([nothing, *self._sample(self._said[speaker])])
                self._transforms[speaker] = self._fitter.unsupervised(frames)
        return self._transforms[speaker]

    def _sound(self, features: Features) -> Floats:
        """Beside a track, digital silence is marked as missing and not as blank."""
        values = features.audible[:, : self._size]
        return values[~np.isnan(values[:, 0])]

    def _sample(self, utterances: list[Utterance]) -> Iterator[Floats]:
        """The same in whatever order the recordings were given."""
        frames = 0
        for each in sorted(utterances, key=lambda e: (zlib.crc32(ascii(e.id).encode()), e.id)):
            with contextlib.suppress(VymovaError):  # it is reported in its own turn
                values = self._sound(self._hear(each))
                if frames and frames + len(values) > MOST_FRAMES >= 2 * len(values):
                    return
                frames += len(values)
                yield values
            if frames >= MOST_FRAMES:
                return
