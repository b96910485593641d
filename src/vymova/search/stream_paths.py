"""The best path through a word automaton's full product, and each stream's own times on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vymova.arrays import Doubles, Flags, Floats, Ints, offsets_of
from vymova.automata.product import LINK, Piece, Product
from vymova.automata.unit_table import PAUSE
from vymova.search.best_path import best_path
from vymova.search.lattice import Span
from vymova.search.paths import WIDENINGS


@dataclass(frozen=True)
class StreamPath:
    score: float
    pieces: list[Piece]
    """The units that were passed through, pauses too."""
    bounds: Ints
    """Streams × units and one more: the frames at which each stream enters them, then the end."""
    local: Ints
    """Frames × streams: the state in its unit, from 1."""
    product: Product

    @classmethod
    def joined(cls, parts: Sequence[StreamPath]) -> StreamPath:
        """The paths through consecutive stretches of a recording, as one."""
        starts = offsets_of([len(each.local) for each in parts])
        bounds = [each.bounds[:, 1:] + start for each, start in zip(parts, starts, strict=False)]
        return cls(
            sum(each.score for each in parts),
            [piece for each in parts for piece in each.pieces],
            np.hstack([parts[0].bounds[:, :1], *bounds]),
            np.concatenate([each.local for each in parts]),
            parts[0].product,
        )

    def best_words(self, stream: int = 0) -> list[Span]:
        """Each with its units. Pauses are left out."""
        bounds = self.bounds[stream].tolist()
        words: list[tuple[int, list[Span]]] = []
        for index, piece in enumerate(self.pieces):
            if piece.word != LINK:
                words.append((piece.word, []))
            words[-1][1].append(Span(piece.unit, bounds[index], bounds[index + 1]))
        return [
            Span(word, units[0].start, units[-1].stop, tuple(units))
            for word, units in words
            if word != PAUSE
        ]

    def lags(self, stream: int) -> list[float]:
        """For each unit but the pauses: by how many frames `stream` follows the first one.

        It is the mean over the first stream's changes of state at which the two may differ.
        """
        found = []
        for index, piece in enumerate(self.pieces):
            if piece.unit != PAUSE:
                first, own = self._changes(0, index), self._changes(stream, index)
                progress = np.linspace(0, len(own) - 1, len(first))
                gaps = np.interp(progress, np.arange(len(own)), own) - first
                free = gaps if self.product.across else gaps[1:-1]
                found.append(float(free.mean()) if len(free) else 0.0)
        return found

    def _changes(self, stream: int, index: int) -> Doubles:
        """When a stream reaches each state of a unit, and leaves the last."""
        start, stop = self.bounds[stream, index : index + 2]
        entry = self.product.tables[stream].first_state[self.pieces[index].automaton :]
        states = np.arange(1, entry[1] - entry[0])
        return np.asarray(start + np.searchsorted(self.local[start:stop, stream], states), float)


class ProductSearch:
    """Built once for some sentences. Threads can share it."""

    def __init__(self, product: Product, pieces: Sequence[Piece], transitions: Doubles) -> None:
        self._product, self._pieces = product, pieces
        self._graph = product.graph(pieces)
        self.automaton = self._graph.automaton(transitions)

    def best(self, blocks: Callable[[], Iterable[Floats]], beam: float) -> StreamPath | None:
        """The beam widens until a path survives it. `None` if no sentence fits at all."""
        tries = (best_path(self.automaton, blocks(), factor * beam) for factor in WIDENINGS)
        if (path := next(filter(None, tries), None)) is None:
            return None
        graph, states = self._graph, self.automaton.targets[path.arcs]
        # An arc into the next unit stands for two: one that leaves a unit, and one that enters.
        leaves, enters = np.split(graph.origins[path.arcs] >= 0, 2, axis=1)
        crosses: Flags = leaves & enters
        crosses[0] = True
        starts = np.nonzero(crosses.T)[1].reshape(crosses.shape[1], -1)
        return StreamPath(
            path.score,
            [self._pieces[each] for each in graph.pieces[states[starts[0]], 0].tolist()],
            np.column_stack((starts, np.full(len(starts), len(states)))),
            graph.local[states],
            self._product,
        )
