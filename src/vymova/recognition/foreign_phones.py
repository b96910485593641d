"""Another recogniser's phones as the lattice that level 2 reads."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from vymova.automata.unit_table import PAUSE
from vymova.errors import VymovaError, suggest
from vymova.features.spectrum import FRAME_RATE
from vymova.formats.phone_files import HeardPhone, PhoneList
from vymova.language.entries import PAUSE_NAME, SILENT_PHONES
from vymova.levels.heard import Heard
from vymova.recognition.searches import POSTERIOR_SCALE

_log = logging.getLogger(__name__)

_PAUSES = {PAUSE_NAME, "pau", "<sil>", "h#", *(each.lower() for each in SILENT_PHONES)}
_SHORTEST_GAP = 0.025
_ROUNDING = 0.0105
_LONGEST_MEDIAN = 5.0  # seconds
_MOST_RATIO = 5.0
_FEWEST_TIMED = 3
_FAR, _FAR_ACROSS_ZERO = 2.0, 0.25  # in standard deviations
_LEAST_DEVIATION = 0.05


def is_pause(name: str) -> bool:
    return name.lower() in _PAUSES


def heard_from(path: Path, lists: Sequence[PhoneList], numbers: Mapping[str, int]) -> Heard:
    """A pause stands at both ends and in each gap. With no times, every node is at frame 0."""
    sequences = [_sequence(path, each.phones, numbers) for each in lists]
    if len(sequences) == 1:
        return sequences[0]
    return Heard.rivals(sequences, [POSTERIOR_SCALE * each.score for each in lists])


def check_durations(where: str, heard: Heard, usual: tuple[float, float] | None) -> None:
    """`usual` has the mean and deviation of training's log frames."""
    frames = heard.frames[np.isfinite(heard.frames)]
    if usual is None or len(frames) < _FEWEST_TIMED:
        return
    median = max(float(np.median(frames)), 1.0)
    if abs(math.log(median) - usual[0]) > math.log(_MOST_RATIO):
        side = "longer" if math.log(median) > usual[0] else "shorter"
        cause = f"its phones last about {median / FRAME_RATE:.3g} s, far {side} than in training"
        raise VymovaError(where, cause, "Give times as in training, in seconds, or none")


def with_usable_scores(
    path: Path, recordings: dict[str, list[PhoneList]], usual: tuple[float, float] | None
) -> dict[str, list[PhoneList]]:
    """Phones' scores are dropped if they are unlike training's `usual` mean and deviation."""
    phones = (e for lists in recordings.values() for each in lists for e in each.phones)
    scores = [e.score for e in phones if not (math.isnan(e.score) or is_pause(e.name))]
    if usual is None or not scores:
        return recordings
    median, (mean, deviation) = float(np.median(scores)), usual
    most = _FAR_ACROSS_ZERO if median * mean < 0 else _FAR
    if abs(median - mean) <= most * max(deviation, _LEAST_DEVIATION):
        return recordings
    _log.warning(
        f"{path}: the phones' scores are ignored, as they lie around {median:.3g} "
        f"and those of training around {mean:.3g}."
    )
    return {
        name: [
            each._replace(phones=[e._replace(score=math.nan) for e in each.phones])
            for each in lists
        ]
        for name, lists in recordings.items()
    }


def _sequence(path: Path, phones: Sequence[HeardPhone], numbers: Mapping[str, int]) -> Heard:
    rows: list[tuple[int, float, float, float]] = [(PAUSE, 0.0, math.nan, math.nan)]
    now = 0.0
    for name, start, end, seconds, score, line in phones:
        if name not in numbers and not is_pause(name):
            known = [each for each in numbers if each != PAUSE_NAME]
            cause = f"the post-processor does not know the phone '{name}'"
            raise VymovaError(f"{path}, line {line}", cause, suggest(name, known))
        if start < now - _ROUNDING or end < start or seconds < 0 or end < now - _ROUNDING:
            fix = "List each recording's phones in time order, with no overlap"
            raise VymovaError(
                f"{path}, line {line}", f"the times of '{name}' are out of order", fix
            )
        if start > now + _SHORTEST_GAP and rows[-1][0] != PAUSE:
            rows.append((PAUSE, start, math.nan, math.nan))
        now = start if start > now else now
        rows[-1] = rows[-1][0], now, *rows[-1][2:]
        now = end if end > now else now
        if (unit := numbers.get(name, PAUSE)) != PAUSE:
            rows.append((unit, now, seconds, score))
        elif rows[-1][0] != PAUSE:
            rows.append((PAUSE, now, math.nan, math.nan))
    if rows[-1][0] != PAUSE:
        rows.append((PAUSE, now, math.nan, math.nan))
    units, ends, lengths, scores = np.array(rows).T
    if (
        len(known_lengths := lengths[np.isfinite(lengths)])
        and np.median(known_lengths) > _LONGEST_MEDIAN
    ):
        cause = f"the phones last about {np.median(known_lengths):,.0f} s each"
        raise VymovaError(f"{path}, line {phones[0].line}", cause, "Give seconds, not milliseconds")
    heard = Heard.sequence(units, np.rint(ends * FRAME_RATE), scores)
    return heard._replace(frames=(lengths * FRAME_RATE).astype(np.float32))
