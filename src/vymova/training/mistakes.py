"""Learning distortions from recordings, and telling the user what could not be learned."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vymova.errors import Problem, VymovaError, counted
from vymova.language.lexicon import Lexicon
from vymova.language.pronunciations import Coded
from vymova.levels.distortions import MOST_PHONES, Distortions
from vymova.levels.heard import Heard
from vymova.levels.learning import Lesson, learn_and_tell, untrained

_log = logging.getLogger(__name__)

SEQUENCES = 6
"""Of each recording, which share its weight."""
_LEAST_REGULARITY = 0.5


class Recording(NamedTuple):
    where: str
    lessons: list[Lesson]


def lessons_of(sequences: Sequence[Heard], words: Sequence[Sequence[Coded]]) -> list[Lesson]:
    return [Lesson(each, words, 1 / len(sequences)) for each in sequences if all(words)]


def learned_from(
    start: Distortions, outcomes: Iterable[Recording | Problem], where: object
) -> Distortions:
    """Each recording that adds nothing is named in a warning."""
    given = list(outcomes)
    lessons = [e for each in given if isinstance(each, Recording) for e in each.lessons]
    learned, aligned = learn_and_tell(start, lessons) if lessons else (start, [])
    fates = iter(aligned)
    for each in given:
        if isinstance(each, Problem):
            _log.warning(f"Set aside: {each}")
        elif not sum(next(fates) for _ in each.lessons):
            cause = "its phones cannot be aligned with its text"
            _log.warning(
                f"Set aside: {Problem(each.where, cause, 'Check that they belong together')}"
            )
    if not any(aligned):
        cause = f"there is nothing to learn from ({counted(len(given), 'recording')} set aside)"
        raise VymovaError(where, cause, "Mend the problems above")
    if learned.regularity < _LEAST_REGULARITY:
        _log.warning(
            f"{where}: the phones fit the texts poorly, as only {learned.regularity:.0%} were "
            "heard in their usual way. Check that each recording has its own text."
        )
    return learned


def blank(
    where: object, hidden: Sequence[str], observed: Sequence[str], lexicon: Lexicon
) -> Distortions:
    if (most := max(len(hidden), len(observed))) > MOST_PHONES:
        cause = f"there are {most:,} different phones, and a post-processor takes {MOST_PHONES}"
        raise VymovaError(where, cause, "Use phones or letters, without marks of place or tone")
    return untrained(hidden, observed, lexicon.language.unstressed if lexicon.language else {})
