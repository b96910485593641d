"""Checks on the dictionaries that callers key by the names of streams."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TypeVar

from vymova.errors import VymovaError, suggest

_Value = TypeVar("_Value")


def by_name(given: Mapping[str, _Value] | None, what: str) -> Mapping[str, _Value]:
    if given is not None and not isinstance(given, Mapping):
        raise VymovaError(what, "it is not a dictionary", "Pass one with a key for each stream")
    return given or {}


def check_names(given: Mapping[str, object] | None, known: Collection[str], what: str) -> None:
    for name in by_name(given, what):
        if name not in known:
            fix = suggest(str(name), known) if known else "Leave it out, or train a model with it"
            raise VymovaError(what, f"the model takes none for a stream '{name}'", fix)
