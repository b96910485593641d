"""Fitting a model's confidences and its test for noise."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vymova.arrays import Doubles
from vymova.features.changes import shape_changes
from vymova.features.front_end import Features
from vymova.language.entries import Entry
from vymova.language.spelling import key
from vymova.parallel import Executor, in_chunks
from vymova.recognition.confidence import Calibration, chances, log_odds
from vymova.recognition.edits import paired
from vymova.recognition.fits import measure_fits
from vymova.recognition.model import Model
from vymova.recognition.scoring import repeatable_blocks
from vymova.recognition.searches import WithinUnits
from vymova.recognition.vocabulary import WordCoder
from vymova.training.preparation import Clip
from vymova.training.tuning import Dev, dev_lexicon

_MOST_CLIPS = 300
_STEADIEST_SHARE = 0.02
_MARGIN = 0.85
_OFFSETS = np.linspace(-3, 3, 121)
_OFFSET_DEVIATION = 0.5  # among models, so that a few dev words move it little


def calibrate(model: Model, clips: Sequence[Clip], dev: Dev, run: Executor) -> Calibration:
    """`model` must not have been trained on `dev`."""
    return Calibration(best_offset(*_dev_words(model, dev, run)), _least_change(clips))


def best_offset(odds: Doubles, right: Doubles) -> float:
    """The likeliest, from each word's log odds and whether it was right."""
    said = chances((odds + _OFFSETS[:, None]) * (2 * right - 1))
    likelihoods = np.log(said).sum(axis=1) - (_OFFSETS / _OFFSET_DEVIATION) ** 2 / 2
    return round(float(_OFFSETS[likelihoods.argmax()]), 2)


def _least_change(clips: Sequence[Clip]) -> float:
    """Lower than usual for a model of held vowels or whistles, which are as steady as noise."""
    sample = clips[:: 1 + len(clips) // _MOST_CLIPS]
    own = [np.nanmedian(shape_changes(e.spectrum)) for e in sample if e.spectrum.speech.any()]
    steadiest = float(np.quantile(own or 1.0, _STEADIEST_SHARE, method="lower"))
    return round(min(Calibration().least_change, _MARGIN * steadiest), 3)


def _dev_words(model: Model, dev: Dev, run: Executor) -> tuple[Doubles, Doubles]:
    """The log odds of each word heard in a free loop, and whether it is right."""
    if not dev:
        return np.zeros(0), np.zeros(0)
    loop = WordCoder(model, dev_lexicon(model, dev), "the dev set").free_vocabulary(isolated=False)
    search = WithinUnits(model, loop.automaton, loop.pronunciations, model.search.beam, 1.0)

    def judged(clip: tuple[Sequence[Entry], Features]) -> list[tuple[float, bool]]:
        blocks = repeatable_blocks(model, clip[1])
        if (found := search(blocks, 1)) is None or not found.words:
            return []
        fits = measure_fits(model, blocks(), found.words)
        odds = log_odds(found.words, found.shares, fits, streams=len(model.streams), loop=True)
        said = [key(each.spelling) for each in clip[0]]
        pairs = paired(said, [key(loop.spelling(each.label)) for each in found.words])
        right = (first == second for first, second in pairs if second is not None)
        return list(zip(odds.tolist(), right, strict=True))

    words = np.reshape([word for each in in_chunks(run, judged, dev) for word in each], (-1, 2))
    return words[:, 0], words[:, 1]
