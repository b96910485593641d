"""A search's best words to their confidences, or to nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vymova.features.front_end import Features
from vymova.recognition.confidence import chances, log_odds
from vymova.recognition.fits import measure_fits
from vymova.recognition.rejection import is_noise, is_other_speech
from vymova.recognition.searches import Blocks, Found

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_LIVELY = 1.15  # times the least change of speech
_LEAST_CLARITY = 0.25
_SEVERAL_STREAMS = 1.4  # times the misfit of one, for right words
_ONE_VOICE = 0.2  # a model of few voices fits a new one poorly
_ENCODER = 1.0  # its scores lie further apart, for right words and wrong


@dataclass(frozen=True)
class Judge:
    model: Model
    loop: bool
    """Whether any word may follow any other."""
    rejects_noise: bool
    rejects_other_speech: bool

    def confidences(self, found: Found, blocks: Blocks, features: Features) -> list[float] | None:
        """For each of the words, or `None` if they are rejected."""
        model, words, changes = self.model, found.words, features.shape_changes
        if not words:
            return []
        assert changes is not None
        least, streams = model.calibration.least_change, len(model.streams)
        # Lips or a user's scores may tell of words that the sound does not.
        tracks = [each for at, each in enumerate(model.streams) if model.track_of(at)]
        seen = any(np.isfinite(features.values[:, each.dimensions[:1]]).any() for each in tracks)
        by_ear = not (features.given or seen)
        if self.rejects_noise and by_ear and is_noise(words, changes, least):
            return None
        fits = measure_fits(model, blocks(), words)
        if self.rejects_other_speech:
            leeway = _SEVERAL_STREAMS if streams > 1 else 1.0
            leeway *= 1.0 if by_ear else self._noisiness(features)
            lively = changes > _LIVELY * least
            if is_other_speech(words, found.shares, fits, lively, leeway, self._allowance):
                return None
        odds = log_odds(words, found.shares, fits, streams=streams, loop=self.loop)
        return np.round(chances(odds + model.calibration.offset), 4).tolist()  # type: ignore[no-any-return]

    @property
    def _allowance(self) -> float:
        voices = max(self.model.training.speakers, 1)
        return _ONE_VOICE / voices + (_ENCODER if self.model.front_ends.sound.encoder else 0.0)

    def _noisiness(self, features: Features) -> float:
        """From 1 in clean sound. In noise, words that another stream gets right fit it poorly."""
        if self.model.reliability is None or features.contrasts is None:
            return 1.0
        clarity = features.contrasts[:, 0].mean() / self.model.reliability.usual_contrasts[0]
        return float(1 / np.clip(clarity, _LEAST_CLARITY, 1))
