"""Clips as the frames and units that Baum-Welch and tuning take."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from vymova.arrays import Floats
from vymova.features.front_end import Features
from vymova.features.front_ends import FrontEnds
from vymova.language.entries import Entry
from vymova.language.inventory import Inventory
from vymova.parallel import Executor, in_chunks
from vymova.recognition.hearing import features_of
from vymova.recognition.model import Model
from vymova.recognition.speakers import Speakers
from vymova.training.noise import DECIBEL_RANGES, Noises
from vymova.training.preparation import Clip
from vymova.training.shards import Example


class ExampleMaker:
    def __init__(
        self,
        front_ends: FrontEnds,
        inventory: Inventory,
        run: Executor,
        noises: Noises | None = None,
    ) -> None:
        self.front_ends, self.inventory, self.run, self._noises = front_ends, inventory, run, noises
        self._code = functools.cache(inventory.code)

    def examples(self, clips: Sequence[Clip]) -> list[Example]:
        """Less their digital silence, and less any clip that the units cannot say."""
        return [each for each in in_chunks(self.run, self._example, clips) if all(each.words)]

    def dev_features(
        self, model: Model, clips: Sequence[Clip], *, noisy: bool
    ) -> list[tuple[Sequence[Entry], Features]]:
        """With `noisy`, the clips take the levels of noise in turn."""

        def heard(index: int) -> tuple[Sequence[Entry], Features]:
            clip, spectrum = clips[index], clips[index].spectrum
            if noisy and self._noises:
                level = index % len(DECIBEL_RANGES)
                spectrum = self._noises.mixed(spectrum, clip.utterance.id, level)
            return clip.words, features_of(model, spectrum, clip.tracks)

        found = list(in_chunks(self.run, heard, range(len(clips))))
        if model.voice_fitter is None:
            return found
        own = {clip.utterance: each for clip, (_, each) in zip(clips, found, strict=True)}
        speakers = Speakers(model.voice_fitter, own, own.__getitem__)
        return list(
            self.run(
                lambda e: (e.words, speakers.adapted(e.utterance.speaker, own[e.utterance])), clips
            )
        )

    def _example(self, clip: Clip) -> Example:
        def audible(values: Floats) -> Floats:
            return values[~clip.spectrum.blank] if clip.spectrum.blank.any() else values

        noisy = []
        if self._noises:
            by_ear = FrontEnds(self.front_ends.sound, self.front_ends.bands)
            for level in range(len(DECIBEL_RANGES)):
                mixed = self._noises.mixed(clip.spectrum, clip.utterance.id, level)
                noisy.append(audible(by_ear.features(mixed, {}).values))
        values = audible(self.front_ends.features(clip.spectrum, clip.tracks).values)
        voice = clip.utterance.speaker or ""
        return Example(
            tuple(map(self._code, clip.words)), values, tuple(noisy), voice, clip.spectrum
        )
