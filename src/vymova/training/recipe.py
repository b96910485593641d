"""What to train: the built-in recipes, and TOML files that change them."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from vymova.errors import VymovaError, suggest
from vymova.features.audio import LOWEST_RATE
from vymova.features.spectrum import FRAME_RATE, HIGHEST_RATE
from vymova.formats.files import PathLike, as_path, read_text

_Rate = Annotated[int, Meta(ge=LOWEST_RATE, le=HIGHEST_RATE, multiple_of=FRAME_RATE)]
_AS_TYPED = str.maketrans("\xa0“”", ' ""')  # undoes a word processor's changes
_States = Annotated[int, Meta(ge=1, le=50)]
_Gaussians = Annotated[int, Meta(ge=1, le=256)]
_Stage = Literal["projection", "adaptation", "triphones", "network", "durations"]
STAGES: tuple[_Stage, ...] = get_args(_Stage)
_MOST_STREAMS = 8
_Settings = TypeVar("_Settings")
_CHOICES = {
    "stages": f"List any of {', '.join(STAGES)}",
    "split": 'Write "none", "cepstra", "bands" or "learned"',
    "training": 'Write "joint" or "apart"',
    "lag": 'Write a number of states, or "none"',
    "states": 'Write a number, or "dev"',
}


class StreamPlan(msgspec.Struct, frozen=True):
    source: str | None = None
    """The sound, or a track. By default, the one of the stream's own name."""
    features: Annotated[tuple[int, ...], Meta(min_length=1)] | None = None
    """Cepstra, of which 0 is the energy; or a track's columns, of which 0 is the time."""
    hertz: tuple[float, float] | None = None
    deltas: Annotated[int, Meta(ge=0, le=2)] | None = None
    project: Annotated[int, Meta(ge=0, le=100)] | None = None
    states: _States | Literal["dev"] | None = None
    unit_states: dict[str, _States] = {}
    max_gaussians: _Gaussians | None = None
    network: bool | None = None
    weight: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    """By default it is tuned."""


class Recipe(msgspec.Struct, frozen=True):
    name: str
    whole_words: bool | None = False
    """`None` leaves it to the corpus."""
    by_place: bool = False
    """Give a unit models of its own for the places in a word where it is common."""
    states: _States | None = None
    """For each unit. By default a phone or letter has 3, and a word as many as it lasts for."""
    max_gaussians: _Gaussians = 32
    stages: tuple[_Stage, ...] = ()
    """What follows the monophones. They run in the order of `STAGES`."""
    sample_rate: _Rate | None = None
    encoder: bool | str = False
    """Whether to hear through Whisper's encoder, or the folder that holds it."""
    streams: Annotated[dict[str, StreamPlan], Meta(max_length=_MOST_STREAMS)] = {}
    video: bool = False
    split: Literal["none", "cepstra", "bands", "learned"] = "none"
    bands: Annotated[int, Meta(ge=2, le=5)] = 2
    full_band: bool = True
    lag: Annotated[int, Meta(ge=0, le=1000)] | Literal["none"] | None = None
    across_units: bool = True
    training: Literal["joint", "apart"] = "joint"
    noise: bool = False
    reliability: bool = True
    levels: bool = False
    """Also train a post-processor, on what models trained without each fold hear in it."""


RECIPES = {
    each.name: each
    for each in (
        Recipe("default", by_place=True, stages=STAGES),
        Recipe("pretrained", by_place=True, stages=STAGES, encoder=True),
        Recipe("monophone"),
        Recipe("levels", by_place=True, stages=STAGES, levels=True),
        Recipe("words", whole_words=True, max_gaussians=8),
        Recipe("subbands", by_place=True, split="learned"),
        Recipe(
            "audiovisual", whole_words=None, by_place=True, max_gaussians=16, video=True, noise=True
        ),
    )
}


def find_recipe(recipe: PathLike, encoder: PathLike | None = None) -> Recipe:
    """A built-in recipe by name, or the one in a TOML file."""
    name = os.fspath(recipe)
    is_file = name.lower().endswith(".toml")
    found = _read_recipe(as_path(name)) if is_file else _built_in(name, "--recipe")
    if encoder is None:
        return found
    return msgspec.structs.replace(found, encoder=str(as_path(encoder)))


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
    _check_keys(path, changes, ["base", *Recipe.__struct_fields__])
    streams = changes.pop("streams", {})
    if not isinstance(streams, dict) or not all(isinstance(e, dict) for e in streams.values()):
        raise VymovaError(
            path, "'streams' is not a table of tables", "Start each with [streams.NAME]"
        )
    for name, table in streams.items():
        _check_keys(f"{path}, [streams.{name}]", table, list(StreamPlan.__struct_fields__))
    plans = {
        name: _checked(f"{path}, [streams.{name}]", e, StreamPlan) for name, e in streams.items()
    }
    for name, plan in plans.items():
        is_sound = (plan.source or ("sound" if plan.hertz else name)) == "sound"
        if (plan.project if is_sound else plan.hertz) is not None:
            key, other = ("project", "a track") if is_sound else ("hertz", "the sound")
            raise VymovaError(f"{path}, [streams.{name}]", f"'{key}' is for {other}", "Remove it")
    if isinstance(folder := changes.get("encoder"), str):
        changes["encoder"] = str(path.parent / as_path(folder))
    settings = msgspec.to_builtins(base) | {"name": path.stem, "streams": plans} | changes
    recipe = _checked(path, settings, Recipe)
    for key in sorted(changes.keys() & {"bands", "full_band"}):
        if recipe.split not in ("bands", "learned"):
            raise VymovaError(path, f"'{key}' needs a split into bands", 'Add split = "learned"')
    if recipe.levels and recipe.whole_words is not False:
        raise VymovaError(path, "the levels need phones or letters, not whole words", "Remove one")
    for barred, what, fix in _against_stages(recipe):
        kept = tuple(each for each in recipe.stages if each not in barred)
        if kept != recipe.stages and "stages" in changes:
            stage = next(each for each in recipe.stages if each in barred)
            left = ", ".join(f'"{each}"' for each in kept)
            cause = f"the stage '{stage}' cannot go with {what}"
            raise VymovaError(path, cause, f"{fix}, or write stages = [{left}]")
        recipe = msgspec.structs.replace(recipe, stages=kept)
    return recipe


def _against_stages(recipe: Recipe) -> Iterator[tuple[tuple[_Stage, ...], str, str]]:
    """The stages that a setting rules out, that setting, and how to do without it."""
    if recipe.noise:
        yield STAGES, "'noise'", "Write noise = false"
    if recipe.split == "cepstra":
        yield STAGES, "a split into cepstra", 'Write split = "learned"'
    has_sound = recipe.full_band and recipe.split != "none"
    needs_sound = recipe.split != "none"
    for name, plan in recipe.streams.items():
        if plan.hertz:
            needs_sound = True
        elif (plan.source or name) == "sound":
            has_sound = True
            if name != "sound" or plan.weight == 0:
                what = f"[streams.{name}], as it needs the whole sound under the name 'sound'"
                yield STAGES, what, "Remove that table"
            for key in StreamPlan.__struct_fields__:
                if key not in ("source", "weight") and getattr(plan, key) not in (None, {}):
                    yield STAGES, f"'{key}' in [streams.{name}]", "Remove that key"
        if plan.states or plan.unit_states:
            yield ("triphones", "durations"), f"states of its own for '{name}'", "Remove them"
    if (needs_sound and not has_sound) or getattr(recipe.streams.get("sound"), "hertz", None):
        yield STAGES, "bands alone", "Keep the whole sound in an empty [streams.sound]"


def _check_keys(where: object, table: dict[str, Any], keys: list[str]) -> None:
    for key in table:
        if key not in keys:
            misplaced = key in ("base", *Recipe.__struct_fields__)
            fix = "Move it above the first [streams] line" if misplaced else suggest(key, keys)
            raise VymovaError(where, f"there is no setting '{key}'", fix)


def _checked(where: object, settings: dict[str, Any], kind: type[_Settings]) -> _Settings:
    try:
        return msgspec.convert(settings, kind, strict=False)
    except msgspec.ValidationError as error:
        expected, _, place = str(error).partition(" - at `$.")
        key = place.rstrip("`").partition("[")[0]
        fix = _CHOICES[key] if "enum" in expected else expected.replace(" | null", "")
        raise VymovaError(where, f"'{key}' cannot be {settings.get(key)!r}", fix) from None
