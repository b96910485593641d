"""Any mix of manifests, folders, audio files and utterances as one corpus."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from vymova.corpus.folder import read_folder, read_recording
from vymova.corpus.manifest import read_manifest
from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError, suggest
from vymova.formats.files import PathLike, as_path
from vymova.formats.suffixes import RECORDING_SUFFIXES

Source: TypeAlias = PathLike | Iterable[PathLike | Utterance]

_MANIFEST_SUFFIXES = (".tsv", ".csv", ".tab", ".txt")
_MANIFEST_NAMES = ("manifest.tsv", "manifest.csv")
_LAYOUTS = "Give a manifest (.tsv or .csv), or a folder of recordings with .txt transcripts"


def read_corpus(
    source: Source,
    *,
    split: str | None = None,
    default_split: str | None = None,
    also: Sequence[str] = (),
    transcribed: bool = True,
) -> Corpus:
    """The utterances of `split`, or of `default_split` where a source has splits, or all.

    The splits in `also` come too. With `transcribed`, an utterance needs a text.
    """
    chosen = split or default_split
    splits = [chosen.lower(), *also] if chosen else []
    given = [source] if isinstance(source, str) or not isinstance(source, Iterable) else source
    items = [each if isinstance(each, Utterance) else as_path(each) for each in given]
    utterances: dict[str, Utterance] = {}
    problems: list[Problem] = []
    for item in items:
        if isinstance(item, Utterance):
            wanted = not splits or item.split is None or item.split in splits
            part = Corpus((item,) if wanted else ())
        else:
            part = _read_path(item, splits, transcribed, strict=split is not None)
        problems += part.problems
        earlier = set(utterances) if len(part.utterances) > 1 else utterances
        for each in part.utterances:
            if each.id in earlier and not isinstance(item, Utterance):
                # Two sources may each have their own "01".
                place = item if item.is_dir() else item.parent
                each = replace(each, id=f"{place.resolve().name}/{each.id}")
            if (first := utterances.setdefault(each.id, each)) is not each:
                cause = f"its id '{each.id}' is also that of {first.where}"
                problems.append(Problem(each.where, cause, "Rename or remove one of them"))
    if not utterances and not problems:
        if others := {item.split or "" for item in items if isinstance(item, Utterance)}:
            fix = f"Give split. {suggest(splits[0], others)}"
            raise VymovaError("the corpus", f"no utterance has the split '{splits[0]}'", fix)
        raise VymovaError(
            ", ".join(map(str, items)) or "the corpus", "it has no recordings", _LAYOUTS
        )
    return Corpus(tuple(utterances.values()), tuple(problems))


def _read_path(path: Path, splits: list[str], transcribed: bool, strict: bool) -> Corpus:
    if path.is_dir():
        manifests = [each for each in map(path.joinpath, _MANIFEST_NAMES) if each.is_file()]
        if not manifests:
            if strict:
                raise VymovaError(path, "a folder has no splits", "Leave --split out")
            return read_folder(path, transcribed=transcribed)
        path = manifests[0]
    if path.suffix.lower() in _MANIFEST_SUFFIXES:
        return read_manifest(path, splits, transcribed=transcribed, strict=strict)
    if not transcribed:
        return Corpus((Utterance(path.stem, path),))
    if not path.exists():
        raise VymovaError(path, "there is no such file or folder", "Check the path")
    if path.suffix.lower() in RECORDING_SUFFIXES:
        return read_recording(path)
    raise VymovaError(path, "this is not a corpus", _LAYOUTS)
