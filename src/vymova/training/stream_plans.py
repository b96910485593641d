"""Which streams a recipe and a corpus call for."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError, listing
from vymova.features.video import picture_of
from vymova.recognition.track_sources import LIPS
from vymova.training.recipe import Recipe, StreamPlan

SOUND = "sound"


def stream_plans(
    recipe: Recipe, given: Collection[str], utterances: Sequence[Utterance]
) -> dict[str, StreamPlan]:
    """By name, each with its source, those of the sound first. `given` names the user's tracks.

    The streams of `recipe.split` are not among them, as they may depend on the data.
    """
    if SOUND in given:
        raise VymovaError("--stream", f"'{SOUND}' is the recordings' own", "Choose another name")
    plans = {
        name: replace(each, source=each.source or (SOUND if each.hertz else name))
        for name, each in recipe.streams.items()
    }
    sources = list(given)
    if recipe.video or any(each.source == LIPS for each in plans.values()):
        if LIPS not in given and any(each.video or picture_of(each.audio) for each in utterances):
            sources.append(LIPS)
        if not sources:
            raise VymovaError(
                f"the recipe '{recipe.name}'",
                "it needs lips, and the corpus has no video",
                f"Give videos, a manifest with a 'video' column, or --stream {LIPS}=FILE.npz",
            )
    named = {each.source for each in plans.values()}
    for name, each in plans.items():
        if each.source not in (SOUND, *sources):
            raise VymovaError(
                f"the recipe '{recipe.name}'",
                f"its stream '{name}' has nothing to read among {listing([SOUND, *sources])}",
                f'Give --stream {each.source}=FILE.npz, or write source = "{SOUND}"',
            )
    if SOUND not in named and recipe.split == "none":
        sources.append(SOUND)
    for name in sources:
        if name not in named:
            if name in plans:
                cause = f"its stream '{name}' has another source than --stream {name}"
                raise VymovaError(f"the recipe '{recipe.name}'", cause, "Rename one of them")
            plans[name] = StreamPlan(source=name)
    kept = {name: each for name, each in plans.items() if each.weight != 0}
    if not kept and recipe.split == "none":
        raise VymovaError(f"the recipe '{recipe.name}'", "every stream weighs 0", "Keep one")
    return dict(sorted(kept.items(), key=lambda item: item[1].source != SOUND))


def is_plain(plans: dict[str, StreamPlan], recipe: Recipe) -> bool:
    """Whether the model is just the usual one of the sound."""
    usual = plans == {SOUND: StreamPlan(source=SOUND)}
    return usual and recipe.split == "none" and not recipe.noise
