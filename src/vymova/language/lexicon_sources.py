"""What `--lexicon` and `--language` name, as one lexicon."""

from __future__ import annotations

from dataclasses import replace

from vymova.errors import VymovaError
from vymova.formats.files import PathLike, as_path
from vymova.language.lexicon import Lexicon, speller
from vymova.language.lexicon_folder import BuiltLexicon, open_lexicon, pronunciations


def pronounce(
    word: str, *, lexicon: PathLike | None = None, language: PathLike | None = None
) -> list[tuple[str, ...]]:
    """The phones of each way to say a word, by a lexicon or dictionary and then by rules."""
    return pronunciations(given_lexicon(lexicon, speller(language)), word)


def given_lexicon(path: PathLike | None, behind: Lexicon) -> Lexicon:
    """A built lexicon, a dictionary or a word list, with `behind` for the words that it lacks."""
    from vymova.language.lexicon_builder import read_lexicon

    if path is None:
        return behind
    if not as_path(path).is_dir():
        return read_lexicon([as_path(path)], behind)
    found = (path if isinstance(path, BuiltLexicon) else open_lexicon(path)).edited()
    where, is_a_model = as_path(path), bool(behind.entries)
    if behind.kind == "words":
        shared = {key: each for key, each in behind.entries.items() if found.listed(key)}
        return Lexicon("words", shared)
    if found.kind == "letters" and behind.kind == "phones":
        cause = "it was built with no language, so it has letters where phones are needed"
        raise VymovaError(where, cause, "Build it again with --language or a dictionary")
    if found.language and behind.kind == "letters" and is_a_model:
        cause = f"it has {found.language.name} phones, and the model has letters"
        raise VymovaError(where, cause, "Train with this lexicon, or build it with no --language")
    ours, theirs = found.language, behind.language
    # A model can use a lexicon from an edited copy of its pack.
    if ours and theirs and (ours.name != theirs.name if is_a_model else ours != theirs):
        other = "the model's" if is_a_model else "--language"
        cause = f"it was built with other rules ({ours.name}) than {other}"
        raise VymovaError(where, cause, "Build it again with the same --language")
    language = ours or theirs
    return replace(found, language=language, behind=behind if behind.kind == found.kind else None)


def with_additions(lexicon: Lexicon, path: PathLike | None) -> Lexicon:
    """`lexicon`, with the pronunciations at `path` coming first."""
    if path is None:
        return lexicon
    given = given_lexicon(path, lexicon)
    if lexicon.kind != "phones":  # a dictionary may spell out "7" in letters
        given = replace(given, kind=lexicon.kind, language=None)
    return replace(given, behind=lexicon)
