"""What to train: the built-in recipes, and TOML files that change them."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from vymova.corpus.reading import PathLike
from vymova.errors import VymovaError, suggest
from vymova.features.audio import LOWEST_RATE
from vymova.features.spectrum import FRAME_RATE, HIGHEST_RATE
from vymova.formats.files import as_path, read_text

_Rate = Annotated[int, Meta(ge=LOWEST_RATE, le=HIGHEST_RATE, multiple_of=FRAME_RATE)]
_AS_TYPED = str.maketrans("\xa0“”", ' ""')  # undoes a word processor's changes


class Recipe(msgspec.Struct, frozen=True):
    name: str
    whole_words: bool = False
    by_place: bool = False
    """Give a unit models of its own for the places in a word where it is common."""
    states: Annotated[int, Meta(ge=1, le=50)] | None = None
    """For each unit. By default a phone or letter has 3, and a word as many as it lasts for."""
    max_gaussians: Annotated[int, Meta(ge=1, le=256)] = 32
    sample_rate: _Rate | None = None


RECIPES = {
    each.name: each
    for each in (
        Recipe("default", by_place=True),
        Recipe("monophone"),
        Recipe("words", whole_words=True, max_gaussians=8),
    )
}


def find_recipe(recipe: PathLike) -> Recipe:
    """A built-in recipe by name, or the one in a TOML file."""
    name = os.fspath(recipe)
    if name.lower().endswith(".toml"):
        return _read_recipe(as_path(name))
    return _built_in(name, "--recipe")


def _built_in(name: str, where: object) -> Recipe:
    if (name := name.strip().lower()) not in RECIPES:
        raise VymovaError(where, f"there is no recipe '{name}'", suggest(name, RECIPES))
    return RECIPES[name]


def _read_recipe(path: Path) -> Recipe:
    try:
        changes = tomllib.loads(read_text(path).translate(_AS_TYPED))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VymovaError(
            path, f"it is not TOML ({error})", 'Write lines like states = 3 or base = "words"'
        ) from None
    base = _built_in(str(changes.pop("base", "default")), path)
    keys = ["base", *Recipe.__struct_fields__]
    for key in changes:
        if key not in keys:
            raise VymovaError(path, f"there is no setting '{key}'", suggest(key, keys))
    settings = msgspec.to_builtins(base) | {"name": path.stem} | changes
    try:
        return msgspec.convert(settings, Recipe, strict=False)
    except msgspec.ValidationError as error:
        expected, _, place = str(error).partition(" - at `$.")
        key = place.rstrip("`")
        cause = f"'{key}' cannot be {settings.get(key)!r}"
        raise VymovaError(path, cause, expected.replace(" | null", "")) from None
