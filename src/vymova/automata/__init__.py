"""Weighted automata, the algorithms on them, and the unit table.

The names here are the public algebra. Its modules need only the standard library.
"""

from vymova.automata.algebra import WeightedAutomaton
from vymova.automata.semirings import BOOLEAN, COUNTING, LOG, PROBABILITY, TROPICAL, Semiring

__all__ = ["BOOLEAN", "COUNTING", "LOG", "PROBABILITY", "TROPICAL", "Semiring", "WeightedAutomaton"]
