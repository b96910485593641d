"""Teaching level 2 the mistakes of another recogniser."""

from __future__ import annotations

from vymova.errors import Problem, VymovaError
from vymova.formats.files import PathLike, as_path
from vymova.formats.phone_files import read_phones, read_texts
from vymova.language.entries import PAUSE_NAME
from vymova.language.lexicon import Lexicon, speller
from vymova.language.lexicon_sources import given_lexicon
from vymova.language.spelling import tokens
from vymova.recognition.foreign_phones import heard_from, is_pause
from vymova.recognition.post_processor import PostProcessor
from vymova.recognition.vocabulary import WordCoder
from vymova.training.mistakes import SEQUENCES, Recording, blank, learned_from, lessons_of

_MOST_PHONES_HEARD = 3000


def train_post_processor(
    phones: PathLike,
    texts: PathLike,
    *,
    lexicon: PathLike | None = None,
    language: PathLike | None = None,
) -> PostProcessor:
    """Learn a recogniser's mistakes from its `phones`, in CTM or JSON Lines, and the true `texts`.

    `texts` is a table with `id` and `text`, or has an id and its words on each line. Words are
    pronounced as in `train`, and the recogniser's phones need not have the same names.
    """
    path, words = as_path(phones), given_lexicon(lexicon, speller(language))
    recordings = read_phones(path)
    typed = {"_".join(name.split()): e for name, e in read_texts(as_path(texts)).items()}
    said = {name: typed.get("_".join(name.split())) for name in recordings}
    spoken = (word for each in said.values() if each for word in tokens(each[0]))
    words = words.with_words(spoken)
    hidden = _phones_of(words) - {PAUSE_NAME}
    names = {e.name for lists in recordings.values() for each in lists for e in each.phones}
    names = {each for each in names if each in hidden or not is_pause(each)}
    if 2 * len(names & hidden) > len(names):  # then it may also give those that it has not yet
        names |= hidden
    if not (names and hidden):
        cause = f"no recording has both phones here and words in {as_path(texts)}"
        raise VymovaError(path, cause, "Check that the ids are the same")
    start = blank(path, (PAUSE_NAME, *sorted(hidden)), (PAUSE_NAME, *sorted(names)), words)
    coder = WordCoder(PostProcessor(start, words), words)
    numbers = {name: number for number, name in enumerate(start.observed)}

    def lessons(name: str) -> Recording | Problem:
        if (text := said[name]) is None:
            return Problem(str(texts), f"it has no text for '{name}'", "Add a line with that id")
        try:
            heard = [heard_from(path, [each], numbers) for each in recordings[name][:SEQUENCES]]
            found = coder.pronounce(tokens(text[0]), f"{texts}, line {text[1]}")
        except VymovaError as error:
            return error.problem
        if len(heard[0].phones) > _MOST_PHONES_HEARD:
            cause = f"it has over {_MOST_PHONES_HEARD:,} phones"
            return Problem(f"{path}, '{name}'", cause, "Cut it into sentences")
        return Recording(f"{path}, '{name}'", lessons_of(heard, [coded for _, coded in found]))

    return PostProcessor(learned_from(start, map(lessons, recordings), path), words)


def _phones_of(lexicon: Lexicon) -> set[str]:
    entries = lexicon.entries.values()
    found = {unit for each in entries for said in each.pronunciations for unit in said.units}
    return found.union(*(each.phones for each in (lexicon.forms, lexicon.language) if each))
