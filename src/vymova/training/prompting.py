"""What to record: from the top of a frequency list, all that brings a new triphone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count as counter

import numpy as np

from vymova.arrays import NONE, Doubles, Ints, ints, offsets_of
from vymova.errors import VymovaError
from vymova.formats.files import PathLike, as_path
from vymova.jit import kernel
from vymova.language.candidates import Candidates, read_candidates
from vymova.language.lexicon import speller
from vymova.language.lexicon_sources import given_lexicon
from vymova.language.rows import Rows, joined, symbol_type, taken
from vymova.search.pool import Pool, empty_pool, find_or_add

_FIRST_ROOM = 1 << 16
_HANDLING = 20  # what a prompt costs beyond its phones, in phones
_LOWERING = 0.8


@dataclass(frozen=True)
class Prompts:
    texts: tuple[str, ...]
    triphones: int
    """The different ones in `texts`. The pause counts as a neighbour at either end."""
    all_triphones: int
    """The different ones in all that was read."""
    coverage: float
    """Their share of running speech, in which a word counts as often as it is said."""


def prompts(
    words: PathLike | Iterable[PathLike],
    *,
    count: int | None = None,
    language: PathLike | None = None,
    lexicon: PathLike | None = None,
) -> Prompts:
    """Up to `count` words or sentences, of lists, built lexicons or texts, each taken in turn.

    `language` and `lexicon` pronounce them. With neither, letters count as phones.
    """
    if count is not None and (isinstance(count, bool) or not isinstance(count, int) or count < 1):
        raise VymovaError(f"count={count!r}", "it is out of range", "Give a whole number from 1")
    several = isinstance(words, Iterable) and not isinstance(words, str | bytes)
    paths = [as_path(each) for each in (words if several else [words])]  # type: ignore[union-attr]
    if not paths:
        raise VymovaError("the words", "none is given", "Name a list, a lexicon or a text")
    known = given_lexicon(lexicon, speller(language))
    parts = [each for path in paths for each in read_candidates(path, known)]
    parts = [each if each.is_ranked else _richest_first(each) for each in parts]
    numbers: dict[str, int] = defaultdict(counter().__next__)
    renamed = [ints([numbers[phone] for phone in each.phones]) for each in parts]
    said = joined(
        [
            Rows(each.said.first, new.astype(symbol_type(len(numbers)))[each.said.symbols])
            for each, new in zip(parts, renamed, strict=True)
        ]
    )
    firsts, totals = _triphones(said, np.concatenate([each.chances for each in parts]), ints([]))
    if not len(firsts):
        raise VymovaError(paths[0], "it has no words", "Add some")
    chosen = np.unique(firsts)[:count]
    starts = offsets_of([each.said.size for each in parts])
    sources = starts.searchsorted(chosen, "right") - 1
    texts = (
        parts[source].text(at)
        for source, at in zip(sources.tolist(), (chosen - starts[sources]).tolist(), strict=True)
    )
    covered = firsts <= chosen[-1]
    share = float(totals[covered].sum() / totals.sum())
    return Prompts(tuple(texts), int(covered.sum()), len(firsts), share)


def _richest_first(part: Candidates) -> Candidates:
    """Sentences have no frequencies. Those with the most new speech for their length lead."""
    numbers = np.empty(len(part.said.symbols), np.int32)
    _, totals = _triphones(part.said, part.chances, numbers)
    turns, gains = np.full(part.said.size, np.inf), np.full(part.said.size, np.inf)
    _take_turns(Rows(part.said.first, numbers), totals, np.zeros(len(totals)), gains, turns)
    order = np.argsort(turns, kind="stable")
    said, chances = taken(part.said, order), part.chances[order]
    return Candidates(lambda at: part.text(order.item(at)), said, part.phones, chances)


def _triphones(said: Rows, chances: Doubles, numbers: Ints) -> tuple[Ints, Doubles]:
    """For each different triphone, the first row that has it, and how often it is said.

    `numbers`, unless it is empty, gets the triphone at each place.
    """
    room = _FIRST_ROOM
    while True:
        known, firsts, totals = empty_pool(room), np.empty(room, np.int32), np.zeros(room)
        if _scan(said, chances, known, firsts, totals, numbers):
            return firsts[: known.size[0]], totals[: known.size[0]]
        room *= 8


@kernel
def _take_turns(rows: Rows, worth: Doubles, met: Doubles, gains: Doubles, turns: Doubles) -> None:
    """Nearly greedy: each scan takes the rows whose gain is near the best of the scan before."""
    least, turn, visit = np.inf, 0, 0
    while least > 0:
        best = 0.0
        for row in range(len(turns)):
            start, stop = rows.first[row], rows.first[row + 1]
            if gains[row] >= least:  # a gain only ever falls
                gains[row], visit = 0.0, visit + 1
                for at in range(start, stop):
                    if met[rows.symbols[at]] != visit:
                        gains[row] += worth[rows.symbols[at]] / (stop - start + _HANDLING)
                    met[rows.symbols[at]] = visit
            if gains[row] >= least:
                gains[row], turns[row], turn = 0.0, turn, turn + 1
                for at in range(start, stop):
                    worth[rows.symbols[at]] = 0.0
            best = max(best, gains[row])
        least = _LOWERING * best


@kernel
def _scan(
    said: Rows, chances: Doubles, known: Pool, firsts: Ints, totals: Doubles, numbers: Ints
) -> bool:
    """False if room ran out."""
    for row in range(len(chances)):
        left, stop = np.int64(NONE), said.first[row + 1]
        for at in range(said.first[row], stop):
            phone, size = np.int64(said.symbols[at]), known.size[0]
            right = np.int64(said.symbols[at + 1]) if at + 1 < stop else NONE
            number = find_or_add(known, left, phone, right, 0)  # type: ignore[arg-type]
            if number == NONE:
                return False
            if number == size:
                firsts[number] = row
            if len(numbers):
                numbers[at] = number
            totals[number] += chances[row]
            left = phone
    return True
