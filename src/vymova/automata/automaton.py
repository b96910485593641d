"""The weighted automaton that units and transcripts are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Doubles, Floats, Ints, ints, offsets_of, owners
from vymova.jit import helper, unsigned

NON_EMITTING = -1


class Automaton(NamedTuple):
    """States that each emit a frame, or nothing, joined by weighted arcs.

    Paths run from state 0 to the last state, and neither of these emits. An arc between two
    non-emitting states leads to the higher-numbered one.
    """

    columns: Ints
    """States × streams: the score column of each stream, or `NON_EMITTING` in all of them."""
    first_arc: Ints
    """Offsets of the arcs that leave each state."""
    targets: Ints
    weights: Doubles
    """Natural logarithms."""

    @property
    def sources(self) -> Ints:
        return owners(self.first_arc)


def from_arcs(
    columns: ArrayLike, sources: ArrayLike, targets: ArrayLike, weights: ArrayLike
) -> Automaton:
    """A checked automaton. Arcs from one state keep their order."""
    table, tails, heads = ints(columns), ints(sources), ints(targets)
    emits = table[:, 0] != NON_EMITTING
    if emits[0] or emits[-1]:
        raise ValueError("the first and last states must not emit")
    if np.any(~emits[tails] & ~emits[heads] & (heads <= tails)):
        raise ValueError("an arc between non-emitting states must lead to the higher one")
    order = np.argsort(tails, kind="stable")
    first_arc = offsets_of(np.bincount(tails, minlength=len(table)))
    return Automaton(table, first_arc, heads[order], np.asarray(weights, np.float64)[order])


def side_by_side(automata: Sequence[Automaton]) -> tuple[Automaton, Ints]:
    """Several automata in one set of arrays, and the offsets of their states."""
    starts = offsets_of([len(each.columns) for each in automata])
    joined = Automaton(
        np.concatenate([each.columns for each in automata]),
        offsets_of(np.concatenate([np.diff(each.first_arc) for each in automata])),
        np.concatenate([each.targets + starts[index] for index, each in enumerate(automata)]),
        np.concatenate([each.weights for each in automata]),
    )
    return joined, starts


@helper
def emits(automaton: Automaton, state: int) -> bool:
    return automaton.columns[state, 0] != NON_EMITTING  # type: ignore[no-any-return]


@helper
def emission(automaton: Automaton, state: int, scores: Floats) -> float:
    """A state's log score, from one frame's `scores`: the sum over its streams."""
    total = float(scores[unsigned(automaton.columns[state, 0])])
    stream = 1
    while stream < automaton.columns.shape[1]:  # a range would be unrolled at a loss
        total += scores[automaton.columns[state, stream]]
        stream += 1
    return total
