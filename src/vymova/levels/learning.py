"""Learning distortions: align what was heard with what was said, count, purge, and again."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from vymova.arrays import Doubles, ints
from vymova.automata.unit_table import PAUSE
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import word_chain
from vymova.levels.channel import Channel, channel_of
from vymova.levels.distortions import LONGEST_RUN, Distortion, Distortions
from vymova.levels.edges import measures
from vymova.levels.heard import Heard
from vymova.levels.matcher import USUAL, Matcher
from vymova.search.lexicon_tree import LexiconTree, lexicon_tree

_ROUNDS = 4
_EARLIER_SHARE = 0.3
_ALIGNING = USUAL._replace(beam=25.0)
_STRAY_COST = 3.0  # or the pause would take the blame for phones that words bring along
_EDIT_COST = 5.0
_NAMESAKE_SHARE = 0.5
_FIRST_SPREAD = 1.5  # in phones


class Lesson(NamedTuple):
    heard: Heard
    """One sequence."""
    words: Sequence[Sequence[Coded]]
    """The pronunciations of each word that was said."""
    weight: float = 1.0


def untrained(
    hidden: Sequence[str], observed: Sequence[str], unstressed: Mapping[str, str]
) -> Distortions:
    numbers = {name: number for number, name in enumerate(hidden)}
    pairs = [pair for pair in unstressed.items() if numbers.keys() >= set(pair)]
    twins = tuple((numbers[stressed], numbers[plain]) for stressed, plain in pairs)
    return Distortions(tuple(hidden), tuple(observed), twins)


def learn(start: Distortions, lessons: Sequence[Lesson]) -> Distortions:
    """Any models that `start` has keep a share of their counts."""
    return learn_and_tell(start, lessons)[0]


def learn_and_tell(start: Distortions, lessons: Sequence[Lesson]) -> tuple[Distortions, list[bool]]:
    """Also whether each lesson could be aligned."""
    trees = [lexicon_tree(word_chain(len(e.words)), flatten(e.words)) for e in lessons]
    earlier = _Counts()
    for each in start.models:
        earlier.add_model(each, _EARLIER_SHARE)
    learned = start if start.models else _first_guess(start, lessons)
    for done in range(_ROUNDS):
        channel = channel_of(learned)._replace(stress_cost=np.inf)
        # A context seen once would only confirm its own alignment.
        channel.contexts[:] = 0
        if not (done or start.models):
            channel.lengths[:] = _first_lengths(len(start.hidden), lessons)
        channel.stand_ins[1:, PAUSE] -= _STRAY_COST
        channel.lengths[2:, PAUSE] -= _STRAY_COST
        counts = _Counts()
        for each in earlier.models():
            counts.add_model(each, 1.0)
        aligned = [_count(counts, channel, *each) for each in zip(lessons, trees, strict=True)]
        learned = msgspec.structs.replace(start, models=counts.models())
    return learned, aligned


class _Counts:
    def __init__(self) -> None:
        self._after: dict[tuple[int, tuple[int, ...]], Counter[int]] = defaultdict(Counter)
        self._moments: dict[tuple[int, tuple[int, ...]], Doubles] = {}

    def add(
        self, hidden: int, run: Iterable[int], after: Mapping[int, float], moments: Doubles
    ) -> None:
        key = hidden, tuple(run)
        self._after[key].update(after)
        self._moments[key] = self._moments.get(key, 0.0) + moments

    def add_model(self, model: Distortion, share: float) -> None:
        after = {left: share * count for left, count in model.after.items()}
        self.add(model.hidden, model.run, after, share * np.reshape(model.moments, (-1, 2, 3)))

    def models(self) -> tuple[Distortion, ...]:
        return tuple(
            Distortion(
                *key,
                {left: round(count, 4) for left, count in sorted(self._after[key].items())},
                tuple((tuple(a), tuple(b)) for a, b in self._moments[key].round(4).tolist()),
            )
            for key in sorted(self._after)
        )


def _count(counts: _Counts, channel: Channel, lesson: Lesson, tree: LexiconTree) -> bool:
    """A recording with fewer phones than words has no alignment, and adds nothing."""
    if (found := Matcher(channel, tree).matches(lesson.heard, _ALIGNING)) is None:
        return False
    values, phones = measures(lesson.heard), lesson.heard.phones.tolist()
    moments = lesson.weight * np.nan_to_num(np.stack((values * 0 + 1, values, values**2), axis=-1))
    for said in found.best(1)[0].path:
        steps = zip((PAUSE, *said.units), said.units, said.nodes, said.nodes[1:], strict=False)
        for left, unit, first, stop in steps:
            counts.add(unit, phones[first:stop], {left: lesson.weight}, moments[first:stop])
    return True


def _first_lengths(size: int, lessons: Sequence[Lesson]) -> Doubles:
    """Log chances of runs by length, from how many more phones come where a hidden one is said."""
    said, surplus = np.zeros((len(lessons), size)), np.zeros(len(lessons))
    for at, (heard, words, _) in enumerate(lessons):
        np.add.at(said[at], ints([unit for word in words for unit in word[0].units]), 1)
        surplus[at] = np.count_nonzero(heard.phones) - said[at].sum()
    usual = 1 + np.linalg.solve(said.T @ said + np.eye(size), said.T @ surplus)
    lengths: Doubles = -_EDIT_COST * np.abs(np.arange(LONGEST_RUN + 1)[:, None] - usual)
    return lengths


def _first_guess(start: Distortions, lessons: Sequence[Lesson]) -> Distortions:
    """Phones that come at about the same place go together, as do those of one name."""
    together = np.zeros((len(start.hidden), len(start.observed)))
    for heard, words, _ in lessons:
        said = np.array([unit for word in words for unit in word[0].units], int)
        phones = heard.phones[heard.phones != PAUSE]
        places = (np.arange(len(phones)) + 0.5) * len(said) / max(len(phones), 1) - 0.5
        for shift in range(-2, 3) if len(said) else ():
            near = (np.rint(places).astype(int) + shift).clip(0, len(said) - 1)
            np.add.at(
                together, (said[near], phones), np.exp(-((near - places) ** 2) / _FIRST_SPREAD)
            )
    # What chance alone would put together says nothing.
    chance = np.outer(together.sum(axis=1), together.sum(axis=0)) / max(together.sum(), 1.0)
    counts, unknown = _Counts(), np.zeros((1, 2, 3))
    for hidden, observed in np.argwhere(together > chance).tolist():
        counts.add(hidden, [observed], {PAUSE: (together - chance).item(hidden, observed)}, unknown)
    for hidden, name in enumerate(start.hidden):
        if name in start.observed[1:]:
            count = _NAMESAKE_SHARE * together[hidden].sum().item()
            counts.add(hidden, [start.observed.index(name, 1)], {PAUSE: count}, unknown)
    counts.add(PAUSE, [PAUSE], {PAUSE: float(len(lessons))}, unknown)
    return msgspec.structs.replace(start, models=counts.models())
