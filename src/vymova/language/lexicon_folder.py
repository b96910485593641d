"""A built lexicon: a folder with the forms, and a journal of the edits made since."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import msgspec

from vymova.errors import VymovaError, counted, listing, suggest
from vymova.formats.dictionary import MOST_CHARACTERS, MOST_PHONES
from vymova.formats.files import (
    PARTIAL_SUFFIX,
    PathLike,
    as_path,
    as_paths,
    check_own_folder,
    write_whole,
)
from vymova.formats.mapped_arrays import DAMAGE
from vymova.language.entries import (
    BY_RULES,
    SILENT_PHONES,
    Entry,
    Pronunciation,
    stress_place,
)
from vymova.language.journal import JOURNAL, Edit, append_edit, read_edits, rules_of, with_edits
from vymova.language.lexicon import Lexicon, speller
from vymova.language.spelling import bare, fold, tokens, without_stress
from vymova.language.stored_lexicon import FORMS_FILE, Record, restore, store

Paths: TypeAlias = "PathLike | Iterable[PathLike]"
Said: TypeAlias = dict[str, list[tuple[str, ...]]]

FORMAT = "vymova-lexicon"
VERSION = 1
_HEADER = "lexicon.json"
_log = logging.getLogger(__name__)


class _Identity(msgspec.Struct):
    format: str
    version: int


class _Header(_Identity):
    lexicon: Record


class BuiltLexicon:
    """Get one from `vymova.build_lexicon` or `vymova.open_lexicon`. It serves as a path, too."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._header, self._built = _open(folder)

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
        """Drop words, or by a stress mark one pronunciation. If one is not listed, none goes."""
        lexicon = self.edited()
        found = {word: lexicon.listed_as_typed(word) for word in _words(words)}
        if missing := [word for word, entry in found.items() if entry is None]:
            raise VymovaError(
                self.folder, f"it does not have {listing(missing)}", "Check the spelling"
            )
        left: dict[str, Entry] = {}
        for entry in filter(None, found.values()):
            whole = left.get(key := fold(entry.spelling)) or lexicon.listed(key) or entry
            kept = tuple(each for each in whole.pronunciations if each not in entry.pronunciations)
            if kept and kept == whole.pronunciations and key not in left:
                cause = f"it has '{whole.spelling}' only with another stress"
                raise VymovaError(self.folder, cause, "Leave the mark out to remove it")
            left[key] = whole._replace(pronunciations=kept)
        rest = [each for each in left.values() if each.pronunciations]
        append_edit(self.folder, Edit(rest, list(left), rules_of(lexicon)))

    def edited(self) -> Lexicon:
        """As it is now, with what other processes did to it."""
        if _header_bytes(self.folder) != self._header:
            self._header, self._built = _open(self.folder)
        return with_edits(self._built, self.folder)

    def _checked(self, phones: str | Sequence[str], where: object = None) -> tuple[str, ...]:
        names = phones.split() if isinstance(phones, str) else phones
        if not (units := tuple(each for each in names if each not in SILENT_PHONES)):
            raise VymovaError(
                where or self.folder, "no phones were given", "Put spaces between them"
            )
        if len(units) > MOST_PHONES:
            raise VymovaError(
                where or self.folder, f"over {MOST_PHONES} phones were given", "Give one word's"
            )
        built = self._built
        if built.language:
            known = {*built.language.phones, *(built.forms.phones if built.forms else ())}
            for phone in (each for each in units if each not in known):
                cause = f"{built.language.name} has no phone '{phone}'"
                raise VymovaError(where or self.folder, cause, suggest(phone, known))
        return units

    def _add(self, entries: list[Entry]) -> Said:
        append_edit(self.folder, Edit(entries, rules=rules_of(self._built)))
        return {entry.spelling: [e.units for e in entry.pronunciations] for entry in entries}


def build_lexicon(
    words: Paths, out: PathLike, *, language: PathLike | None = None, text: Paths = ()
) -> BuiltLexicon:
    """Build from word lists and dictionaries. `text` gives frequencies, and further words."""
    from vymova.language.lexicon_builder import read_lexicon

    folder, paths, texts = as_path(out), as_paths(words), as_paths(text)
    if not (paths or texts):
        raise VymovaError(folder, "there are no words to build it from", "Give a list or a text")
    check_own_folder(folder, _version(folder) is not None, FORMS_FILE, "a lexicon")
    lexicon = read_lexicon(paths, speller(language), texts)
    if edits := sum(len(each.add) + len(each.remove) for each in read_edits(folder)):
        _check_edits_fit(folder, lexicon)
        _log.warning(
            f"Kept {counted(edits, 'earlier edit')}. To drop them, delete {folder / JOURNAL}."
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
    return BuiltLexicon(as_path(folder))


def _open(folder: Path) -> tuple[bytes, Lexicon]:
    if (version := _version(folder)) is None:
        cause = "it is not a built lexicon" if folder.exists() else "there is no such folder"
        raise VymovaError(folder, cause, "Give the folder that 'vymova lexicon build --out' wrote")
    if version > VERSION:
        raise VymovaError(folder, f"the lexicon has the newer format {version}", "Upgrade vymova")
    try:
        header = _header_bytes(folder)
        return header, restore(msgspec.json.decode(header, type=_Header).lexicon, folder)
    except DAMAGE as error:
        raise VymovaError(folder, f"the lexicon is damaged ({error})", "Build it again") from None


def pronunciations(lexicon: Lexicon, word: str) -> list[tuple[str, ...]]:
    if len(typed := _words(word)) > 1:
        raise VymovaError(f"'{word}'", "this is more than one word", "Give each by itself")
    found = lexicon.entries_for(typed, f"'{word}'")
    return [each.units for entry in found for each in entry.pronunciations]


def _header_bytes(folder: Path) -> bytes:
    path = folder / _HEADER
    return path.read_bytes() if path.is_file() else b""


def _version(folder: Path) -> int | None:
    try:
        identity = msgspec.json.decode(_header_bytes(folder), type=_Identity)
    except DAMAGE:
        return None
    return identity.version if identity.format == FORMAT else None


def _check_edits_fit(folder: Path, lexicon: Lexicon) -> None:
    known = {*(lexicon.language.phones if lexicon.language else ())}
    known.update(lexicon.forms.phones if lexicon.forms else ())
    added = (
        each for edit in read_edits(folder) for entry in edit.add for each in entry.pronunciations
    )
    by_hand = (each for each in added if each.stress != BY_RULES or not lexicon.language)
    units = [unit for each in by_hand for unit in each.units]
    if sum(unit not in known for unit in units) > len(units) / 2:
        raise VymovaError(
            folder,
            "words were added to it in other phones than the new lexicon has",
            f"Choose another folder, or delete {JOURNAL} there",
        )


def _words(given: str | Iterable[str]) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in texts):
        raise VymovaError(repr(given), "this is not text", "Give a word, or a list of words")
    if not (found := [word for text in texts for word in tokens(text)]):
        raise VymovaError(listing(texts) or "the list", "there is no word here", "Give a word")
    if max(map(len, found)) > MOST_CHARACTERS:
        cause = f"a word has over {MOST_CHARACTERS} characters"
        raise VymovaError(f"'{max(found, key=len)[:20]}…'", cause, "Put spaces between words")
    return found
