"""What can go wrong with a user's input, worded so that they can mend it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Problem:
    """One bad input: where it is, what is wrong, and how to mend it."""

    where: str
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}. {self.fix}."


class VymovaError(Exception):
    """Bad input. The message names the place, the cause and the fix."""

    def __init__(self, where: object, cause: str, fix: str) -> None:
        super().__init__(where, cause, fix)
        self.problem = Problem(str(where), cause, fix)

    def __str__(self) -> str:
        return str(self.problem)


def suggest(typed: str, choices: Iterable[str]) -> str:
    """A fix for a name that is not among `choices`: the nearest one, or else all of them."""
    names = sorted(choices)
    if nearest := get_close_matches(typed, names, n=1):
        return f"Use '{nearest[0]}' if that is what you meant"
    return f"Choose from {listing(names, most=12)}"


def listing(names: Iterable[str], most: int = 8) -> str:
    """Quoted names, cut short after `most`."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
