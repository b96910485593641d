"""From counts of distortions to the log value of any run of observed phones for any hidden one.

A run that has no model of its own is one phone that stands for the hidden one, and others that
crept in. Durations and fits are in standard deviations from the usual ones of the observed phone.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Doubles, Floats, Ints, ints
from vymova.levels.distortions import LONGEST_RUN, Distortions

# How many made-up examples each estimate gets from the broader one behind it.
_FOR_PHONES = 8.0
_FOR_LENGTHS = 10.0
_FOR_RUNS = 30.0
_FOR_CONTEXTS = 15.0
_FOR_DENSITIES = 15.0
_TWINS_SHARE = 0.2
_USUAL_LENGTHS = np.array([0.06, 0.88, 0.05, 0.01])
_LEAST_VARIANCE = 1e-3
_STRESS_COST = 1.0
_BACKGROUND = 0.5
_NEAR_SHARE = 0.85


class Normals(NamedTuple):
    """The last axis has the log duration and the fit."""

    means: Doubles
    deviations: Doubles

    def at(self, index: object) -> Normals:
        return Normals(self.means[index], self.deviations[index])  # type: ignore[call-overload]

    def gains(self, values: Doubles) -> Doubles:
        """The log density over the standard one. Unknown values add nothing."""
        own = (values - self.means) / self.deviations
        both = (values**2 - own**2) / 2 - np.log(self.deviations)
        gains: Doubles = np.where(np.isnan(values), 0.0, both).sum(axis=-1)
        return gains


class Channel(NamedTuple):
    lengths: Doubles
    """Run length × hidden: the log chance of such a run that has no model. Row 0 is a deletion."""
    stand_ins: Doubles
    """Observed × hidden."""
    intruders: Doubles
    """For each observed phone."""
    background: Doubles
    """What is taken off for each observed phone, so that a lattice's paths compare fairly."""
    usual: Normals
    """For each observed phone, in their own units."""
    singles: Normals
    """Observed × hidden."""
    crowded: Normals
    """Of a phone in a longer run."""
    keys: Array
    """The longer runs with models of their own, sorted. The next three follow them."""
    hidden: Ints
    frequencies: Doubles
    normals: Normals
    """Models × places in the run."""
    contexts: Floats
    """What the hidden phone before adds. Rows: by hidden phone the unseen runs, the deletions
    and each observed phone alone; then the longer runs."""
    twins: Ints
    stress_cost: float


def run_keys(runs: Array, phones: int) -> Array:
    """One number for each row of observed phones, which is filled up with minus one."""
    keys: Array = (runs.astype(np.int64) + 1) @ (phones + 1) ** np.arange(LONGEST_RUN)
    return keys


def channel_of(distortions: Distortions) -> Channel:
    size, width, models = len(distortions.hidden), len(distortions.observed), distortions.models
    hidden, counts = ints([e.hidden for e in models]), np.array([e.count for e in models])
    runs = np.full((len(models), LONGEST_RUN), -1)
    moments = np.zeros((len(models), LONGEST_RUN, 2, 3))
    after = np.zeros((len(models), size))
    for at, each in enumerate(models):
        runs[at, : len(each.run)] = each.run
        moments[at, : len(each.run)] = np.reshape(each.moments, (-1, 2, 3))
        after[at, list(each.after)] = list(each.after.values())
    there = runs >= 0
    sizes = there.sum(axis=1)
    twins = ints(distortions.twins).reshape(-1, 2)
    twins = np.concatenate((twins, twins[:, ::-1]))

    seen = _sums((LONGEST_RUN + 1, size), (sizes, hidden), counts)
    overall = _shares(seen[:, 1:].sum(axis=1), _USUAL_LENGTHS, _FOR_LENGTHS)
    lengths = _shares(seen, overall[:, None], _FOR_LENGTHS)
    stand_ins, intruders, background = _phone_shares(distortions, hidden, runs, counts, twins)
    pieces = np.where(there, intruders[runs], 1.0)
    leading = np.where(there, stand_ins[runs, hidden[:, None]] / pieces, 0.0).max(axis=1)
    chances = lengths[sizes, hidden] * np.where(sizes > 0, leading * pieces.prod(axis=1), 1.0)
    chances /= np.maximum(sizes, 1)

    kept = np.flatnonzero((sizes > 1) & np.array([each.is_kept for each in models], bool))
    kept = kept[np.argsort(run_keys(runs[kept], width), kind="stable")]
    places = sizes[kept], hidden[kept]
    spare = _FOR_RUNS / (_FOR_RUNS + _sums(seen.shape, places, counts[kept]))
    own = lengths[places] * counts[kept] / _FOR_RUNS
    chances[kept] = spare[places] * (chances[kept] + own)
    lengths *= spare / np.maximum(np.arange(LONGEST_RUN + 1), 1)[:, None]

    usual = _normals(_sums((width, 2, 3), runs[there], moments[there]), None)
    standard = _standardised(moments, usual.at(runs))
    plain = Normals(np.zeros(2), np.ones(2))
    crowded = _normals(standard[sizes > 1].sum(axis=(0, 1)), plain)
    alone = sizes == 1
    singles = _sums((width, size, 2, 3), (runs[alone, 0], hidden[alone]), standard[alone, 0])
    right = (stand_ins == stand_ins.max(axis=0)).astype(int)
    kinds = _normals(_sums((2, 2, 3), right.ravel(), singles.reshape(-1, 2, 3)), plain)

    rows: Array = np.where(sizes < 2, (runs[:, 0] + 2) * size + hidden, hidden)
    rows[kept] = (width + 2) * size + np.arange(len(kept))
    owners: Array = np.append(np.tile(np.arange(size), width + 2), hidden[kept])
    met = _sums((size, size), hidden, after)
    lifts = np.where((rows >= size)[:, None], after / chances[:, None], 0.0)
    contexts = (_FOR_CONTEXTS + _sums((len(owners), size), rows, lifts)) / (
        _FOR_CONTEXTS + met[owners]
    )
    return Channel(
        np.log(lengths),
        np.log(stand_ins),
        np.log(intruders),
        _BACKGROUND * np.log(background),
        usual,
        _normals(singles, kinds.at(right)),
        crowded,
        run_keys(runs[kept], width),
        hidden[kept],
        np.log(chances[kept]),
        _normals(standard[kept], crowded),
        np.log(contexts).astype(np.float32),
        twins,
        _STRESS_COST,
    )


def edit_distance(distortions: Distortions, cost: float) -> Channel:
    """For comparison: nothing is learned, and each edit has the same cost."""
    blank = channel_of(Distortions(distortions.hidden, distortions.observed, ()))
    edits = np.array([[1], *np.zeros((LONGEST_RUN, 1))]) * np.ones(len(distortions.hidden))
    return blank._replace(
        lengths=-cost * edits,
        stand_ins=-cost * ~_same_names(distortions),
        intruders=np.full_like(blank.intruders, -cost),
        background=np.zeros_like(blank.background),
    )


def _same_names(distortions: Distortions) -> Array:
    same: Array = np.array(distortions.observed)[:, None] == np.array(distortions.hidden)
    same[0, 0] = True
    return same


def _phone_shares(
    distortions: Distortions, hidden: Ints, runs: Array, counts: Doubles, twins: Ints
) -> tuple[Doubles, Doubles, Doubles]:
    """How often each observed phone stands for each hidden one, creeps in, and comes at all."""
    same, there = _same_names(distortions), runs >= 0
    width, weights = len(same), counts[:, None] * there
    even = np.full(width, 1 / width)
    background = _shares(_sums((width,), runs, weights), even, width)
    alone = there.sum(axis=1) == 1
    singles = _sums(same.shape, (runs[alone, 0], hidden[alone]), counts[alone]) + same
    # In a longer run, the phone that most often stands alone for the hidden one does so here too.
    likeness = np.where(there, singles[runs, hidden[:, None]] + 1e-3, 0.0)
    leads = likeness / np.maximum(likeness.sum(axis=1, keepdims=True), 1e-3)
    seen = _sums(same.shape, (runs, hidden[:, None]), weights * leads)
    intruders = _shares(_sums((width,), runs, weights * (1 - leads)), background, width)
    # Phones that are both confused with a third are likely to be confused with each other.
    joint = seen + same
    joint[:, twins[:, 0]] += _TWINS_SHARE * joint[:, twins[:, 1]]
    forth, back = _shares(joint, even[:, None], 0.1), _shares(joint.T, 1 / same.shape[1], 0.1)
    near = forth @ back @ forth
    prior = _NEAR_SHARE * near + (1 - _NEAR_SHARE) * background[:, None]
    return _shares(seen + same, prior, _FOR_PHONES), intruders, background


def _sums(shape: tuple[int, ...], index: object, values: Doubles) -> Doubles:
    sums = np.zeros(shape)
    np.add.at(sums, index, values)  # type: ignore[arg-type]
    return sums


def _shares(counts: Doubles, prior: Doubles | float, examples: float) -> Doubles:
    shares: Doubles = (counts + examples * prior) / (counts.sum(axis=0) + examples)
    return shares


def _normals(moments: Doubles, prior: Normals | None) -> Normals:
    """With no `prior`, all the moments together serve as one."""
    if prior is None:
        count, total, squares = np.moveaxis(moments.sum(axis=0), -1, 0)
        means = total / np.maximum(count, 1)
        prior = Normals(means, np.sqrt(np.abs(squares / np.maximum(count, 1) - means**2)))
    count, total, squares = np.moveaxis(moments, -1, 0)
    count = count + _FOR_DENSITIES
    means = (total + _FOR_DENSITIES * prior.means) / count
    squares = (squares + _FOR_DENSITIES * (prior.means**2 + prior.deviations**2)) / count
    return Normals(means, np.sqrt(np.maximum(squares - means**2, _LEAST_VARIANCE)))


def _standardised(moments: Doubles, usual: Normals) -> Doubles:
    count, total, squares = np.moveaxis(moments, -1, 0)
    squares = squares - 2 * usual.means * total + count * usual.means**2
    total = total - count * usual.means
    return np.stack((count, total / usual.deviations, squares / usual.deviations**2), axis=-1)
