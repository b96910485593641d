"""Features from a track, such as lips or an articulograph's coils."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vymova.arrays import Doubles, Flags, Floats, Ints, count_within, ints
from vymova.errors import VymovaError
from vymova.features.discriminants import Scatter
from vymova.features.front_end import with_deltas
from vymova.features.tracks import Track

CONTEXT = (-4, 0, 4)
"""The frames that a projection sees."""
_FURTHEST_OFFSET = 30
_VARIANCE_PRIOR_FRAMES = 30
_USUAL_SPREAD = 0.6, 1.4  # within this, how much a clip moves says something about its words
_SAMPLE_VALUES = 6_000_000
# Further from the median than these lie only glitches, and codes for "missing" such as -9999.
_FURTHEST_VALUE = 30.0  # deviations
_FURTHEST_IN_TRAINING = 300.0  # spans of the middle 80%, as no deviation is known yet
_LARGEST_FEATURE = 100.0


@dataclass(frozen=True)
class TrackFrontEnd:
    source: str
    width: int
    """How many values each of the track's frames has."""
    columns: Ints
    means: Doubles
    deviations: Doubles
    by_clip: bool
    """Whether each clip's own mean, and any unusual scale, is removed, as new light calls for."""
    offset: int
    """The frames by which the track usually follows the sound. It is read that much later."""
    projection: Doubles
    """From the `CONTEXT` of a frame to its features. Empty if the columns serve as they are."""
    deltas: int

    @property
    def size(self) -> int:
        return (self.projection.shape[1] or len(self.columns)) * (1 + self.deltas)

    def features(self, track: Track | None, frames: int) -> Floats:
        """Frames × `size`, with rows of NaN where the track is missing."""
        if track is None:
            return np.full((frames, self.size), np.nan, np.float32)
        statics, missing = self._normalised(track, frames)
        if self.projection.size:
            statics = _in_context(statics) @ self.projection
        values = with_deltas(statics.astype(np.float32), self.deltas)
        values[missing] = np.nan
        return values

    def _normalised(self, track: Track, frames: int) -> tuple[Doubles, Flags]:
        check_width(track, self.width, "those in training")
        scaled = (track.values[:, self.columns] - self.means) / self.deviations
        scaled[_far_out(scaled, _FURTHEST_VALUE)] = np.nan
        values, missing = replace(track, values=scaled).on_clock(frames, self.offset)
        if self.by_clip and (count := np.count_nonzero(~missing)):
            values -= values[~missing].mean(axis=0)
            spread = np.square(values[~missing]).sum(axis=0) + _VARIANCE_PRIOR_FRAMES
            spread = np.sqrt(spread / (count + _VARIANCE_PRIOR_FRAMES))
            values *= spread.clip(*_USUAL_SPREAD) / spread
        return values.clip(-_LARGEST_FEATURE, _LARGEST_FEATURE), missing


def check_width(track: Track, width: int, whose: str) -> None:
    if track.values.shape[1] != width:
        raise VymovaError(
            track.name,
            f"it has {track.values.shape[1]} values after the time, and {whose} had {width}",
            "Give the same columns for every recording",
        )


def fit_track(
    source: str,
    aligned: Sequence[tuple[Track, Ints]],
    columns: Sequence[int],
    *,
    projected: int,
    deltas: int,
) -> TrackFrontEnd:
    """Each of `aligned` has a track, and the state of each of the sound's frames or else -1.

    With `projected` above 0, the settings are those that best tell the states apart.
    """
    sizes = [len(states) * len(columns) for _, states in aligned]
    aligned = aligned[: max(20, count_within(sizes, _SAMPLE_VALUES))]
    rows = np.concatenate([track.values[:, columns] for track, _ in aligned])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not (len(rows) and len(columns)):
        fix = "Choose its good columns with 'features' in a recipe"
        raise VymovaError(f"the stream '{source}'", "every frame has a NaN", fix)
    span = np.subtract(*np.quantile(rows, [0.9, 0.1], axis=0))
    rows = rows[~_far_out(rows / np.where(span > 0, span, np.inf), _FURTHEST_IN_TRAINING)]
    deviations = rows.std(axis=0)
    plain = TrackFrontEnd(
        source,
        aligned[0][0].values.shape[1],
        ints(columns),
        rows.mean(axis=0),
        np.where(deviations > 1e-9 * abs(rows).max(axis=0), deviations, 1.0),
        by_clip=False,
        offset=0,
        projection=np.empty((0, 0)),
        deltas=deltas,
    )
    if not projected:
        return plain
    states = np.concatenate([each for _, each in aligned])

    def each_clip(front_end: TrackFrontEnd) -> list[tuple[Doubles, Flags]]:
        return [front_end._normalised(track, len(labels)) for track, labels in aligned]

    def pooled(front_end: TrackFrontEnd, spliced: bool = False) -> tuple[Doubles, Flags]:
        each = each_clip(front_end)
        values = [_in_context(own) if spliced else own for own, _ in each]
        return np.concatenate(values), np.concatenate([missing for _, missing in each])

    def scatter(values: Doubles, missing: Flags, shift: int = 0) -> Scatter:
        at = np.flatnonzero((states >= 0) & ~np.roll(missing, -shift))
        if len(at) <= values.shape[1]:
            cause = f"only {len(at)} of its frames fall on speech"
            raise VymovaError(f"the stream '{source}'", cause, "Give it for more recordings")
        return Scatter.of(values.take(at + shift, axis=0, mode="wrap"), states[at])

    spreads = [own[~missing].std(axis=0) for own, missing in each_clip(plain) if not missing.all()]
    spread = np.median(spreads, axis=0) if spreads else 0.0
    centred = replace(
        plain, by_clip=True, deviations=plain.deviations * np.where(spread > 1e-3, spread, 1)
    )
    options = [(each, pooled(each)) for each in (plain, centred)]
    best, frames = max(options, key=lambda option: scatter(*option[1]).information)
    coarse = sorted(range(-_FURTHEST_OFFSET, _FURTHEST_OFFSET + 1, 3), key=abs)
    near = max(coarse, key=lambda shift: scatter(*frames, shift).information)
    fine = near, near - 1, near + 1
    best = replace(best, offset=max(fine, key=lambda shift: scatter(*frames, shift).information))
    size = min(projected, len(columns))
    return replace(best, projection=scatter(*pooled(best, spliced=True)).projection(size))


def _far_out(rows: Doubles, limit: float) -> Flags:
    whole = rows[~np.isnan(rows).any(axis=1)]
    middle = np.median(whole, axis=0) if len(whole) else 0.0
    return np.asarray((abs(rows - middle) > limit).any(axis=1))


def _in_context(values: Doubles) -> Doubles:
    rows = np.arange(len(values))[:, None] + CONTEXT
    return values.take(rows, axis=0, mode="clip").reshape(len(values), -1)
