"""The kinds of value that an automaton may carry."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

V = TypeVar("V")


@dataclass(frozen=True, repr=False)
class Semiring(Generic[V]):
    """`times` joins the values along a path, and `plus` those of different paths.

    Both must be associative and commutative, and leave their arguments unchanged. `times` must
    distribute over `plus`, and give `zero` with `zero`. None of this is checked.
    """

    zero: V
    one: V
    plus: Callable[[V, V], V]
    times: Callable[[V, V], V]
    name: str = ""

    def sum(self, values: Iterable[V]) -> V:
        return reduce(self.plus, values, self.zero)

    def product(self, values: Iterable[V]) -> V:
        return reduce(self.times, values, self.one)

    def __repr__(self) -> str:
        return self.name or f"Semiring({self.zero!r}, {self.one!r}, {self.plus}, {self.times})"


def _log_add(first: float, second: float) -> float:
    low, high = sorted((first, second))
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


PROBABILITY: Semiring[float] = Semiring(0.0, 1.0, operator.add, operator.mul, "PROBABILITY")
LOG: Semiring[float] = Semiring(-math.inf, 0.0, _log_add, operator.add, "LOG")
"""Probabilities as natural logarithms, which do not underflow."""
TROPICAL: Semiring[float] = Semiring(-math.inf, 0.0, max, operator.add, "TROPICAL")
"""Logarithms too, but a sum keeps only the best path."""
BOOLEAN: Semiring[bool] = Semiring(False, True, operator.or_, operator.and_, "BOOLEAN")
COUNTING: Semiring[int] = Semiring(0, 1, operator.add, operator.mul, "COUNTING")
