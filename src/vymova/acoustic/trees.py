"""Decision trees that tie the states of units in context, with questions found from the data.

After Young, Odell and Woodland, "Tree-based state tying for high accuracy acoustic modelling",
1994. A tree is kept as its leaves: each is a set of values for every field of a context.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from vymova.arrays import Doubles, Flags, Floats, Ints, ints
from vymova.automata.unit_table import ALONE, FIRST, INNER, LAST, PAUSE, PLACES

LEFT, UNIT, RIGHT, PLACE, POSITION = FIELDS = range(5)

Leaf: TypeAlias = tuple[Flags, ...]
"""For each field, which of its values belong to the leaf."""

_PRIOR_FRAMES = 10.0
_FEWEST_FRAMES = 40
_FRAMES_FOR_OWN_TREE = 15
_LEAST_GAIN = 150.0
_MOST_CLASSES = 48
_PLACE_QUESTIONS = (INNER,), (FIRST,), (LAST,), (ALONE,), (FIRST, ALONE), (LAST, ALONE)


class ContextSums(NamedTuple):
    contexts: Ints
    """Distinct contexts × `FIELDS`."""
    sums: Doubles
    """For each, the sums of `[x, x², 1]`."""

    @classmethod
    def of(cls, contexts: Ints, values: Floats) -> ContextSums:
        """From each frame's context and features."""
        keys = np.ravel_multi_index(tuple(contexts.T), contexts.max(axis=0) + 1)
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        terms = itertools.chain(values.T, (each * each for each in values.T), [None])
        return cls(contexts[first], np.column_stack([np.bincount(group, each) for each in terms]))


def grow_trees(heard: ContextSums, units: int, positions: int, most: int) -> list[Leaf]:
    """About `most` leaves, which cover every context of every unit but the pause.

    Each position in a unit has one tree. The split that gains the most likelihood comes first.
    """
    sizes = units, units, units, len(PLACES), positions
    usual = _variances(heard.sums.sum(axis=0), 0.0) / 2  # about that within a state
    heard_as = _by_unit(heard, units, positions)
    questions = {
        LEFT: _clusters(heard_as[:, -1], usual),
        RIGHT: _clusters(heard_as[:, 0], usual),
        PLACE: np.array([np.isin(PLACES, each) for each in _PLACE_QUESTIONS]),
    }
    order = itertools.count()
    waiting: list[tuple[float, int, int, int, Leaf, Ints]] = []

    def add(leaf: Leaf, rows: Ints) -> None:
        own = ContextSums(heard.contexts[rows], heard.sums[rows])
        gain, field, question = max(_best_questions(own, questions, usual), default=(0.0, 0, 0))
        heapq.heappush(waiting, (-gain, next(order), field, question, leaf, rows))

    hosts = _hosts(heard_as, usual)
    unit, position = heard.contexts[:, UNIT], heard.contexts[:, POSITION]
    for at, own in enumerate(hosts.T):
        for host in np.unique(own[1:]):
            root = [np.ones(size, bool) for size in sizes]
            root[UNIT], root[POSITION] = own == host, np.arange(positions) == at
            add(tuple(root), ints(np.flatnonzero(root[UNIT][unit] & (position == at))))
    while len(waiting) < most and -waiting[0][0] > _LEAST_GAIN:
        *_, field, question, leaf, rows = heapq.heappop(waiting)
        for answer in (questions[field][question], ~questions[field][question]):
            narrower = (*leaf[:field], leaf[field] & answer, *leaf[field + 1 :])
            add(narrower, rows[answer[heard.contexts[rows, field]]])
    leaves = [each[4] for each in waiting]
    return sorted(leaves, key=lambda each: (each[UNIT].argmax(), each[POSITION].argmax()))


def _best_questions(
    node: ContextSums, questions: dict[int, Flags], usual: Doubles
) -> Iterator[tuple[float, int, int]]:
    """The gain, field and number of the best question about each field."""
    total = node.sums.sum(axis=0)
    if total[-1] < 2 * _FEWEST_FRAMES:
        return
    whole = _fit(total, usual)
    for field, asked in questions.items():
        answers = asked[:, node.contexts[:, field]]
        frames = answers @ node.sums[:, -1]
        allowed = np.flatnonzero(np.minimum(frames, total[-1] - frames) >= _FEWEST_FRAMES)
        if len(allowed):
            yes = answers[allowed] @ node.sums
            gains = (_fit(yes, usual) + _fit(total - yes, usual) - whole).round(3)
            # Of equal questions the last is the widest, which serves unseen contexts best.
            best = len(gains) - 1 - int(gains[::-1].argmax())
            yield float(gains[best]), field, int(allowed[best])


def _by_unit(heard: ContextSums, units: int, positions: int) -> Doubles:
    """Units × positions × terms. Every position of the pause has all its frames."""
    sums = np.zeros((units, positions, heard.sums.shape[1]))
    unit = heard.contexts[:, UNIT]
    np.add.at(sums, (unit, heard.contexts[:, POSITION] * (unit != PAUSE)), heard.sums)
    sums[PAUSE] = sums[PAUSE, 0]
    return sums


def _hosts(sums: Doubles, usual: Doubles) -> Ints:
    """Units × positions: whose tree serves. A rare unit takes that of the most similar one."""
    counts = sums[..., -1]
    means = sums[..., : len(usual)] / np.maximum(counts, 1)[..., None] / np.sqrt(usual)
    hosts = np.full(counts.shape, PAUSE, np.int32)
    common = counts[1:] >= np.clip(counts[1:].max(axis=0), 1, _FRAMES_FOR_OWN_TREE)
    for unit in range(1, len(sums)):
        distances = ((means[1:] - means[unit]) ** 2).sum(axis=2) @ (counts[unit] + 1e-3)
        distances[unit - 1] = -1
        hosts[unit] = 1 + np.where(common, distances[:, None], np.inf).argmin(axis=0)
    return hosts


def _clusters(sums: Doubles, usual: Doubles) -> Flags:
    """Sets × units: all that joining the most alike units forms, from `_MOST_CLASSES` sets on.

    Units count alike however common they are, or all the rare ones would be joined first.
    """
    means = sums[:, : len(usual)] / np.maximum(sums[:, -1:], 1)
    terms = means, means**2 + _variances(sums, usual), np.ones(len(sums))
    sums = 100 * _PRIOR_FRAMES * np.column_stack(terms)
    sets, alive = np.eye(len(sums), dtype=bool), np.ones(len(sums), bool)

    def losses(one: int) -> Doubles:
        lost = _fit(sums, usual) + _fit(sums[one], usual) - _fit(sums + sums[one], usual)
        return np.where(alive & (np.arange(len(sums)) != one), lost, np.inf)

    table = np.array([losses(each) for each in range(len(sums))])
    found = list(sets.copy())
    for left in range(len(sums) - 1, 1, -1):
        one, other = divmod(int(table.argmin()), len(table))
        sums[one] += sums[other]
        sets[one] |= sets[other]
        alive[other], table[other], table[:, other] = False, np.inf, np.inf
        table[one] = table[:, one] = losses(one)
        found = list(sets[alive]) if left >= _MOST_CLASSES else [*found, sets[one].copy()]
    return np.array(found)


def _variances(sums: Doubles, usual: Doubles | float) -> Doubles:
    size, counts = sums.shape[-1] // 2, sums[..., -1:]
    scatter = sums[..., size:-1] - sums[..., :size] ** 2 / np.maximum(counts, 1e-9)
    found: Doubles = (scatter + _PRIOR_FRAMES * usual) / (counts + _PRIOR_FRAMES)
    return np.maximum(found, 1e-6)


def _fit(sums: Doubles, usual: Doubles) -> Doubles:
    """The log likelihood of frames under their own Gaussian, but for a constant in each frame."""
    spread = np.log(_variances(sums, usual) / usual).sum(axis=-1)
    fits: Doubles = -0.5 * (sums[..., -1] + _PRIOR_FRAMES) * spread
    return fits
