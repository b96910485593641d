"""All of a model's front ends, whose features stand side by side in each frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vymova.arrays import Doubles, Ints, offsets_of
from vymova.features.bands import BandFrontEnd, contrast
from vymova.features.front_end import Features, FrontEnd
from vymova.features.spectrum import BANDS, Spectrum
from vymova.features.telephone import without_empty_bands
from vymova.features.track_front_end import TrackFrontEnd
from vymova.features.tracks import Track


@dataclass(frozen=True)
class FrontEnds:
    """They are numbered in this order, from 0 for the whole sound."""

    sound: FrontEnd
    bands: tuple[BandFrontEnd, ...] = ()
    tracks: tuple[TrackFrontEnd, ...] = ()

    @cached_property
    def first_dimension(self) -> Ints:
        """Offsets of each front end's features."""
        bands, tracks = [each.size for each in self.bands], [each.size for each in self.tracks]
        return offsets_of([self.sound.size, *bands, *tracks])

    def owner(self, dimensions: Ints) -> int:
        """The number of the front end that makes these features. A stream with none has -1."""
        return int(np.searchsorted(self.first_dimension, dimensions.max(initial=-1), "right")) - 1

    def track(self, owner: int) -> TrackFrontEnd | None:
        return self.tracks[owner - len(self.bands) - 1] if owner > len(self.bands) else None

    def features(self, heard: Spectrum, tracks: Mapping[str, Track]) -> Features:
        narrow = heard.heard_bands < BANDS
        if heard.sound:  # training keeps no samples, and has judged its recordings' band itself
            heard = without_empty_bands(heard, self.sound.rate, self.sound.means[0])
        found = replace(self.sound.normalised(heard), narrow=narrow)
        if not (self.bands or self.tracks):
            return found
        bands = [each.features(heard) for each in self.bands]
        others = [each.features(tracks.get(each.source), len(heard.values)) for each in self.tracks]
        return replace(found, values=np.hstack([found.values, *bands, *others]))

    def contrasts(self, heard: Spectrum) -> Doubles:
        """Frames × the front ends that hear sound: see `contrast`."""
        ranges = [slice(None), *(slice(each.first, each.stop) for each in self.bands)]
        return np.column_stack([contrast(heard, self.sound.rate, each) for each in ranges])
