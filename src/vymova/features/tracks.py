"""Measurements made beside the sound, at any frame rate, and their place on its clock."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Array, Doubles, Flags, Floats
from vymova.errors import VymovaError
from vymova.features.audio import Sound
from vymova.features.spectrum import FRAME_RATE

MOST_VALUES = 1024
_SLACK_SECONDS = 0.3
_SLACK_SHARE = 0.02
_LONGEST_STEP = 2.5  # usual steps; rows further apart have dropped frames between them
_LAYOUT = "Give one row for each frame: its time in seconds, then its values"


@dataclass(frozen=True)
class Track:
    name: str
    """What to call it in a message."""
    times: Doubles
    """Of the middle of each frame, from the first sample of the sound."""
    values: Doubles
    """Frames × values. A row with any NaN is missing."""

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1 / FRAME_RATE

    @property
    def dead_columns(self) -> set[int]:
        return set(np.flatnonzero(np.isnan(self.values).all(axis=0)).tolist())

    @property
    def is_frozen(self) -> bool:
        return not (np.fmax.reduce(self.values) > np.fmin.reduce(self.values)).any()

    def on_clock(self, frames: int, shift: int = 0) -> tuple[Doubles, Flags]:
        """The values at each of the sound's frames plus `shift`, and which are missing.

        Missing frames are filled from their neighbours, so that slopes beside them make sense.
        """
        values, step = self.values, self.step
        known = ~np.isnan(values).any(axis=1)
        if not known.any():
            return np.zeros((frames, values.shape[1])), np.ones(frames, bool)
        times, values = self.times[known], values[known]
        wanted = (np.arange(frames) + 0.5 + shift) / FRAME_RATE
        reach = max(step / 2, 1 / FRAME_RATE) * 1.01
        position = np.interp(wanted, times, np.arange(len(times)))
        before = position.astype(int)
        after = np.minimum(before + 1, len(times) - 1)
        nearest = np.minimum(abs(wanted - times[before]), abs(times[after] - wanted))
        unbroken = np.diff(np.flatnonzero(known), append=-1)[before] == 1
        unbroken &= (times[after] - times[before] <= _LONGEST_STEP * step) & (wanted >= times[0])
        if step <= (half := 0.51 / FRAME_RATE):  # or fast frames would alias
            values = _means(values, *np.searchsorted(times, [times - half, times + half]))
        share = (position - before)[:, None]
        filled = values[before] * (1 - share) + values[after] * share
        return filled, ~unbroken & (nearest > reach)


def running_mean(values: Doubles | Floats, reach: int) -> Doubles:
    """Along the first axis, over `reach` rows on either side, or as many as there are."""
    rows = np.arange(len(values))
    return _means(values, np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values)))


def _means(values: Doubles | Floats, low: Array, high: Array) -> Doubles:
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=sums[1:])
    means: Doubles = ((sums[high] - sums[low]).T / (high - low)).T
    return means


def track_beside(sound: Sound, table: object, name: str, *, whole: bool) -> Track:
    """A checked track from frames × (1 + values). `whole` says that `sound` is all of its file."""
    rows = numbers(table, name, _LAYOUT)
    if rows.ndim != 2 or not 2 <= rows.shape[1] <= 1 + MOST_VALUES:
        fix = f"{_LAYOUT}, of which there may be {MOST_VALUES}"
        raise VymovaError(name, f"its shape is {rows.shape}", fix)
    times = rows[:, 0].astype(np.float64)
    timed = np.flatnonzero(np.isfinite(times))
    if not len(timed) or (len(timed) == 1 and np.isnan(rows[timed, 1:]).any()):
        return Track(name, np.zeros(1), np.full((1, rows.shape[1] - 1), np.nan))
    if len(timed) < 2:
        raise VymovaError(name, "it has one frame, not a rising list of times", _LAYOUT)
    if (steps := np.diff(times[timed]) / np.diff(timed)).min() <= 0:
        row = timed[np.argmax(steps <= 0) + 1]
        cause = f"its first column is not a rising list of times: row {row} has {times[row]:g}"
        raise VymovaError(name, cause, _LAYOUT)
    # A row that is NaN throughout still takes up its frame.
    steady = np.arange(len(times)) * (step := float(np.median(steps)))
    times = steady + np.interp(np.arange(len(times)), timed, (times - steady)[timed])

    first, last = times[0] - step / 2, times[-1] + step / 2
    slack = max(_SLACK_SECONDS, _SLACK_SHARE * sound.seconds)
    # A segment's own array may count from the start of the segment, or from that of the file.
    astray = {at: max(abs(first - at), abs(last - at - sound.seconds)) for at in (sound.start, 0.0)}
    origin = min(astray, key=astray.__getitem__)
    if astray[origin] > slack:
        origin = sound.start
        if whole or first > sound.start + slack or last < sound.end - slack:
            raise VymovaError(
                name,
                f"it runs from {max(first, 0):.2f} to {last:.2f} s, but the sound of {sound.name} "
                f"from {sound.start:.2f} to {sound.end:.2f} s",
                "Check that they belong together and that its times are seconds; "
                "fill what was not measured with rows of NaN",
            )
    times -= origin
    near = slice(*np.searchsorted(times, [-1 - step, sound.seconds + 1 + step]))
    # Copies, or each segment would keep the whole file's track alive.
    values = np.where(
        np.isfinite(rows[near, 1:]) & np.isfinite(rows[near, :1]), rows[near, 1:], np.nan
    )
    return Track(name, times[near].copy(), values.astype(np.float64))


def numbers(table: object, name: str, fix: str) -> Array:
    with contextlib.suppress(ValueError):  # rows of different lengths
        if (rows := np.asarray(table)).dtype.kind in "iuf":
            return rows
    raise VymovaError(name, "it is not a table of numbers", fix)
