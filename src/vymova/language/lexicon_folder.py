"""A built lexicon: a folder with the forms, and a journal of the edits made since."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import msgspec

from vymova.errors import VymovaError, counted, listing, suggest
from vymova.formats.files import PARTIAL_SUFFIX, PathLike, as_path, check_own_folder, write_whole
from vymova.formats.mapped_arrays import DAMAGE
from vymova.language.entries import SILENT_PHONES, Entry, Pronunciation, stress_place, united
from vymova.language.lexicon import Lexicon, speller
from vymova.language.spelling import bare, fold, tokens, without_stress
from vymova.language.stored_lexicon import FORMS_FILE, Record, restore, store

Paths: TypeAlias = "PathLike | Iterable[PathLike]"
Said: TypeAlias = dict[str, list[tuple[str, ...]]]

FORMAT = "vymova-lexicon"
VERSION = 1
_HEADER = "lexicon.json"
_JOURNAL = "edits.jsonl"
_log = logging.getLogger(__name__)


class _Identity(msgspec.Struct):
    format: str
    version: int


class _Header(_Identity):
    lexicon: Record


class _Edit(msgspec.Struct):
    add: list[Entry] = []
    remove: list[str] = []


class BuiltLexicon:
    """Get one from `vymova.build_lexicon` or `vymova.open_lexicon`. It serves as a path, too."""

    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        self.folder, self._built = folder, lexicon

    def __fspath__(self) -> str:
        return str(self.folder)

    def __len__(self) -> int:
        return len(self.edited())

    def __contains__(self, word: str) -> bool:
        return self.edited().listed_as_typed(word) is not None

    def __repr__(self) -> str:
        return f"<vymova.BuiltLexicon in {self.folder}>"

    def pronounce(self, word: str) -> list[tuple[str, ...]]:
        """The phones of each way to say a word, whether or not it is listed."""
        return pronunciations(self.edited(), word)

    def entries(self) -> Iterator[tuple[str, float, list[tuple[str, ...]]]]:
        """Each word's spelling, its log probability in a free loop, and its pronunciations."""
        from vymova.language.word_weights import word_weights

        weights = word_weights(lexicon := self.edited())[1:]
        for entry, weight in zip(lexicon, weights[weights > -float("inf")].tolist(), strict=True):
            yield entry.spelling, weight, [each.units for each in entry.pronunciations]

    def add(self, words: str | Iterable[str], phones: str | Sequence[str] | None = None) -> Said:
        """List words, or give them a further pronunciation by `phones` or by a stress mark.

        Gives the pronunciations that were added.
        """
        lexicon, typed = self.edited(), _words(words)
        if phones is None:
            entries = lexicon.entries_for(typed, self.folder)
            if guessed := [each.spelling for each in entries if each.guessed]:
                _log.warning(f"Guessed the phones of {listing(guessed)}.")
        elif len(typed) == 1:
            said = Pronunciation(self._checked(phones), 1.0, stress_place(typed[0]))
            entries = [Entry(bare(typed[0], "'."), (said,))]
        else:
            raise VymovaError(listing(typed), "phones are for one word", "Add each by itself")
        return self._add([Entry(without_stress(e.spelling), e.pronunciations) for e in entries])

    def add_file(self, path: PathLike) -> Said:
        """Add every word of a list or a dictionary."""
        from vymova.language.lexicon_builder import read_lexicon

        found = read_lexicon([as_path(path)], self.edited())
        for units in {each.units for entry in found for each in entry.pronunciations}:
            self._checked(units, path)
        return self._add(list(found))

    def remove(self, words: str | Iterable[str]) -> None:
        """Drop words with all their pronunciations. If one is not listed, none is dropped."""
        lexicon = self.edited()
        found = {word: lexicon.listed_as_typed(word) for word in _words(words)}
        if missing := [word for word, entry in found.items() if entry is None]:
            raise VymovaError(
                self.folder, f"it does not have {listing(missing)}", "Check the spelling"
            )
        self._note(_Edit(remove=[fold(each.spelling) for each in found.values() if each]))

    def edited(self) -> Lexicon:
        """As it is now, with the edits of other processes too."""
        built = self._built
        entries: dict[str, Entry] = {}
        removed: set[str] = set()
        for edit in _edits(self.folder):
            for name in edit.remove:
                entries.pop(name, None)
                removed.add(name)
            names = [fold(each.spelling) for each in edit.add]
            known = built.forms.look_up_all(names) if built.forms else [None] * len(names)
            for name, entry, before in zip(names, edit.add, known, strict=True):
                old = entries.get(name) or (None if name in removed else before) or entry
                entries[name] = Entry(
                    entry.spelling, united(old.pronunciations, entry.pronunciations)
                )
        return replace(built, entries=entries, removed=frozenset(removed))

    def _checked(self, phones: str | Sequence[str], where: object = None) -> tuple[str, ...]:
        names = phones.split() if isinstance(phones, str) else phones
        if not (units := tuple(each for each in names if each not in SILENT_PHONES)):
            raise VymovaError(
                where or self.folder, "no phones were given", "Put spaces between them"
            )
        built = self._built
        if built.language:
            known = {*built.language.phones, *(built.forms.phones if built.forms else ())}
            for phone in (each for each in units if each not in known):
                cause = f"{built.language.name} has no phone '{phone}'"
                raise VymovaError(where or self.folder, cause, suggest(phone, known))
        return units

    def _add(self, entries: list[Entry]) -> Said:
        self._note(_Edit(add=entries))
        return {entry.spelling: [e.units for e in entry.pronunciations] for entry in entries}

    def _note(self, edit: _Edit) -> None:
        """One appended write, so that edits from two processes both count."""
        try:
            with (self.folder / _JOURNAL).open("ab", buffering=0) as journal:
                # The first newline parts it from any line that a crash cut short.
                if journal.write(data := b"\n%s\n" % msgspec.json.encode(edit)) != len(data):
                    raise OSError(0, "the disk is full")
        except OSError as error:
            cause = f"it cannot be written ({error.strerror})"
            raise VymovaError(self.folder, cause, "Copy it to a folder of your own") from None


def build_lexicon(
    words: Paths, out: PathLike, *, language: PathLike | None = None, text: Paths = ()
) -> BuiltLexicon:
    """Build from word lists and dictionaries. `text` gives frequencies, and further words."""
    from vymova.language.lexicon_builder import read_lexicon

    folder, paths, texts = as_path(out), _paths(words), _paths(text)
    if not (paths or texts):
        raise VymovaError(folder, "there are no words to build it from", "Give a list or a text")
    check_own_folder(folder, _version(folder) is not None, FORMS_FILE, "a lexicon")
    lexicon = read_lexicon(paths, speller(language), texts)
    if edits := sum(len(each.add) + len(each.remove) for each in _edits(folder)):
        _check_edits_fit(folder, lexicon)
        _log.warning(
            f"Kept {counted(edits, 'earlier edit')}. To drop them, delete {folder / _JOURNAL}."
        )
    if lexicon.kind == "phones" and not lexicon.language and lexicon.forms and len(lexicon):
        _ = lexicon.forms.guesser  # now, so that adding a word is quick
    record = store(lexicon, folder)
    write_whole(folder / _HEADER, msgspec.json.encode(_Header(FORMAT, VERSION, record)) + b"\n")
    for path in folder.iterdir():
        if FORMS_FILE.fullmatch(path.name) or path.name.endswith(PARTIAL_SUFFIX):
            with contextlib.suppress(OSError):  # Windows keeps a file that is mapped
                if path.name != record.forms:
                    path.unlink()
    return open_lexicon(folder)


def open_lexicon(folder: PathLike) -> BuiltLexicon:
    """Open a built lexicon. No code in it is ever run."""
    folder = as_path(folder)
    if (version := _version(folder)) is None:
        cause = "it is not a built lexicon" if folder.exists() else "there is no such folder"
        raise VymovaError(folder, cause, "Give the folder that 'vymova lexicon build --out' wrote")
    if version > VERSION:
        raise VymovaError(folder, f"the lexicon has the newer format {version}", "Upgrade vymova")
    try:
        header = msgspec.json.decode((folder / _HEADER).read_bytes(), type=_Header)
        return BuiltLexicon(folder, restore(header.lexicon, folder))
    except DAMAGE as error:
        raise VymovaError(folder, f"the lexicon is damaged ({error})", "Build it again") from None


def pronunciations(lexicon: Lexicon, word: str) -> list[tuple[str, ...]]:
    if len(typed := _words(word)) > 1:
        raise VymovaError(f"'{word}'", "this is more than one word", "Give each by itself")
    found = lexicon.entries_for(typed, f"'{word}'")
    return [each.units for entry in found for each in entry.pronunciations]


def _version(folder: Path) -> int | None:
    try:
        identity = msgspec.json.decode((folder / _HEADER).read_bytes(), type=_Identity)
    except DAMAGE:
        return None
    return identity.version if identity.format == FORMAT else None


def _edits(folder: Path) -> Iterator[_Edit]:
    path = folder / _JOURNAL
    for number, line in enumerate(path.read_bytes().split(b"\n") if path.exists() else (), 1):
        try:
            yield msgspec.json.decode(line, type=_Edit)
        except DAMAGE as error:
            if line.rstrip().endswith(b"]}"):  # any other was cut short by a crash
                cause = f"this edit is damaged ({error})"
                raise VymovaError(f"{path}, line {number}", cause, "Delete the line") from None


def _check_edits_fit(folder: Path, lexicon: Lexicon) -> None:
    known = {*(lexicon.language.phones if lexicon.language else ())}
    known.update(lexicon.forms.phones if lexicon.forms else ())
    added = (each for edit in _edits(folder) for entry in edit.add for each in entry.pronunciations)
    units = [unit for each in added for unit in each.units]
    if sum(unit not in known for unit in units) > len(units) / 2:
        raise VymovaError(
            folder,
            "words were added to it in other phones than the new lexicon has",
            f"Choose another folder, or delete {_JOURNAL} there",
        )


def _paths(given: Paths) -> list[Path]:
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return [as_path(each) for each in (given if many else [given])]  # type: ignore[union-attr]


def _words(given: str | Iterable[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    if not (found := [word for text in texts for word in tokens(text)]):
        raise VymovaError(listing(texts) or "the list", "there is no word here", "Give a word")
    return found
