"""The edits of a built lexicon, one on each line of a file that only grows."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from vymova.errors import VymovaError
from vymova.formats.mapped_arrays import DAMAGE
from vymova.language.entries import BY_RULES, Entry, Pronunciation, united
from vymova.language.lexicon import Lexicon
from vymova.language.pack import Language
from vymova.language.spelling import fold

JOURNAL = "edits.jsonl"


class Edit(msgspec.Struct):
    """Removals come first."""

    add: list[Entry] = []
    remove: list[str] = []
    rules: int = 0
    """The `rules_of` the lexicon at the time."""


def rules_of(lexicon: Lexicon) -> int:
    return zlib.crc32(lexicon.language.source.encode()) if lexicon.language else 0


def append_edit(folder: Path, edit: Edit) -> None:
    """One appended write, so that edits from two processes both count."""
    try:
        with (folder / JOURNAL).open("ab", buffering=0) as journal:
            # The first newline parts it from any line that a crash cut short.
            if journal.write(data := b"\n%s\n" % msgspec.json.encode(edit)) != len(data):
                raise OSError(0, "the disk is full")
    except OSError as error:
        cause = f"it cannot be written ({error.strerror})"
        raise VymovaError(folder, cause, "Copy it to a folder of your own") from None


def read_edits(folder: Path) -> Iterator[Edit]:
    path = folder / JOURNAL
    for number, line in enumerate(path.read_bytes().split(b"\n") if path.exists() else (), 1):
        try:
            yield msgspec.json.decode(line, type=Edit)
        except DAMAGE as error:
            if line.rstrip().endswith(b"}"):  # any other was cut short by a crash
                cause = f"this edit is damaged ({error})"
                raise VymovaError(f"{path}, line {number}", cause, "Delete the line") from None


def with_edits(built: Lexicon, folder: Path) -> Lexicon:
    entries: dict[str, Entry] = {}
    removed: set[str] = set()
    rules = rules_of(built)
    for edit in read_edits(folder):
        for name in edit.remove:
            entries.pop(name, None)
            removed.add(name)
        names = [fold(each.spelling) for each in edit.add]
        known = built.forms.look_up_all(names) if built.forms else [None] * len(names)
        for name, entry, before in zip(names, edit.add, known, strict=True):
            said = entry.pronunciations
            if built.language and edit.rules != rules:
                said = united(*(_by_other_rules(built.language, name, each) for each in said))
            old = entries.get(name) or (None if name in removed else before)
            entries[name] = Entry(
                (old or entry).spelling, united(old.pronunciations if old else (), said)
            )
    return replace(built, entries=entries, removed=frozenset(removed))


def _by_other_rules(language: Language, word: str, old: Pronunciation) -> tuple[Pronunciation, ...]:
    """What an earlier pack pronounced, with the same vowel stressed."""

    def stresses(phones: tuple[str, ...]) -> list[bool]:
        return [each in language.unstressed for each in phones if each in language.vowels]

    if old.stress != BY_RULES or not (every := language.pronounce(word)):
        return (old,)
    alike = [each for each in every if stresses(each) == stresses(old.units)]
    return tuple(old._replace(units=each) for each in alike or every)
