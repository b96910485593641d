"""Automata over any semiring and their product, written to be read. The kernels are held to it.

After P. Jourlin, "Handling disynchronization phenomena with HMM in connected speech", 1996.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, Generic

from vymova.automata.semirings import Semiring, V

State = Any
"""Anything hashable."""
Emission = Callable[[Any], V]


class WeightedAutomaton(Generic[V]):
    """States that each take one observation, with values in a semiring.

    The keys of `emissions` are the states. `transitions[source][target]` is the value of a step.
    A start, end or step that is left out has the semiring's zero.
    """

    def __init__(
        self,
        semiring: Semiring[V],
        *,
        start: Mapping[State, V],
        transitions: Mapping[State, Mapping[State, V]],
        end: Mapping[State, V],
        emissions: Mapping[State, Emission[V]],
    ) -> None:
        if not isinstance(semiring, Semiring):
            raise TypeError(f"expected a Semiring, not {semiring!r}")
        for state, emission in emissions.items():
            if not callable(emission):
                raise TypeError(f"the emission of {state!r} must be a function of the observation")
        for source, row in transitions.items():
            if not isinstance(row, Mapping):
                raise TypeError(f"the transitions from {source!r} must map each target to a value")
        for named in (start, end, transitions, *transitions.values()):
            for state in named:
                if state not in emissions:
                    raise ValueError(f"unknown state {state!r}: it has no emission")
        self.semiring = semiring
        self.start, self.end, self.emissions = dict(start), dict(end), dict(emissions)
        self.transitions = {state: dict(transitions.get(state, {})) for state in emissions}
        # Counted, since a tuple's shape cannot tell a product's state from a user's own.
        self.streams = 1

    @classmethod
    def chain(
        cls, semiring: Semiring[V], emissions: Iterable[Emission[V]], *, stay: V, move: V
    ) -> WeightedAutomaton[V]:
        """States 0, 1, 2... from left to right. Leaving the last one is a `move` too."""
        numbered = dict(enumerate(emissions))
        if not numbered:
            raise ValueError("a chain needs at least one emission")
        last = len(numbered) - 1
        steps = {state: {state: stay, state + 1: move} for state in range(last)}
        return cls(
            semiring,
            start={0: semiring.one},
            transitions={**steps, last: {last: stay}},
            end={last: move},
            emissions=numbered,
        )

    @property
    def states(self) -> tuple[State, ...]:
        return tuple(self.emissions)

    def path_value(self, states: Iterable[State], observations: Iterable[Any]) -> V:
        """The start, steps, emissions and end of one path, multiplied. An empty path has zero."""
        path, heard = self._checked(states, "state"), self._checked(observations, "observation")
        if len(path) != len(heard):
            raise ValueError(f"unequal lengths: {len(path)} states, {len(heard)} observations")
        for state in path:
            if state not in self.emissions:
                raise ValueError(f"unknown state {state!r}")
        zero = self.semiring.zero
        if not path:
            return zero
        steps = [self.transitions[source].get(target, zero) for source, target in pairwise(path)]
        emitted = [self.emissions[state](each) for state, each in zip(path, heard, strict=True)]
        ends = [self.start.get(path[0], zero), self.end.get(path[-1], zero)]
        return self.semiring.product(steps + emitted + ends)

    def total_value(self, observations: Iterable[Any]) -> V:
        """The sum of `path_value` over all paths, by the forward algorithm."""
        zero, plus, times = self.semiring.zero, self.semiring.plus, self.semiring.times
        arriving = self.start
        leaving: dict[State, V] = {}
        for observation in self._checked(observations, "observation"):
            leaving = {
                state: times(value, self.emissions[state](observation))
                for state, value in arriving.items()
            }
            arriving = {}
            for source, value in leaving.items():
                for target, step in self.transitions[source].items():
                    arriving[target] = plus(arriving.get(target, zero), times(value, step))
        return self.semiring.sum(
            times(value, self.end[state]) for state, value in leaving.items() if state in self.end
        )

    def __mul__(self, other: WeightedAutomaton[V]) -> WeightedAutomaton[V]:
        """Both automata in step. States and observations are flat tuples, one item a stream."""
        if not isinstance(other, WeightedAutomaton):
            return NotImplemented
        if other.semiring != self.semiring:
            raise ValueError(f"mixed semirings: {self.semiring} and {other.semiring}")
        times = self.semiring.times

        def paired(
            left: Mapping[State, Any], right: Mapping[State, Any], join: Callable[[Any, Any], Any]
        ) -> dict[State, Any]:
            return {
                self._spread(mine) + other._spread(theirs): join(left[mine], right[theirs])
                for mine in left
                for theirs in right
            }

        def both(left: Emission[V], right: Emission[V]) -> Emission[V]:
            return lambda heard: times(
                left(self._gathered(heard[: self.streams])),
                right(other._gathered(heard[self.streams :])),
            )

        product = WeightedAutomaton(
            self.semiring,
            start=paired(self.start, other.start, times),
            transitions=paired(
                self.transitions, other.transitions, lambda a, b: paired(a, b, times)
            ),
            end=paired(self.end, other.end, times),
            emissions=paired(self.emissions, other.emissions, both),
        )
        product.streams = self.streams + other.streams
        return product

    def restricted(self, keep: Callable[[State], bool]) -> WeightedAutomaton[V]:
        """Only the states that `keep` accepts. The paths that remain keep their values."""
        states = set(filter(keep, self.states))

        def kept(table: Mapping[State, Any]) -> dict[State, Any]:
            return {state: value for state, value in table.items() if state in states}

        part = WeightedAutomaton(
            self.semiring,
            start=kept(self.start),
            transitions={source: kept(row) for source, row in kept(self.transitions).items()},
            end=kept(self.end),
            emissions=kept(self.emissions),
        )
        part.streams = self.streams
        return part

    def __repr__(self) -> str:
        sizes = f"states={len(self.emissions)}, streams={self.streams}"
        return f"<WeightedAutomaton over {self.semiring}: {sizes}>"

    def _spread(self, state: State) -> tuple[Any, ...]:
        return (state,) if self.streams == 1 else tuple(state)

    def _gathered(self, parts: tuple[Any, ...]) -> Any:
        return parts[0] if self.streams == 1 else parts

    def _checked(self, items: Iterable[Any], kind: str) -> list[Any]:
        listed = list(items)
        for item in listed if self.streams > 1 else ():
            if not isinstance(item, tuple) or len(item) != self.streams:
                error = ValueError if isinstance(item, tuple) else TypeError
                raise error(
                    f"each {kind} must be a tuple of {self.streams}, one for each stream, "
                    f"not {item!r}"
                )
        return listed
