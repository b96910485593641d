"""What a file of words holds, where a language can tell its phones from anything else."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from vymova.arrays import ints
from vymova.errors import VymovaError, listing
from vymova.formats.dictionary import Dictionary, read_dictionary
from vymova.language.entries import SILENT_PHONES
from vymova.language.pack import Language
from vymova.language.spelling import key, tokens

_LINES_SAMPLED = 1000


def read_words(path: Path, language: Language | None) -> Dictionary:
    found = read_dictionary(path)
    if language is None or found.phones is None:
        return found
    step = len(found.phones) // _LINES_SAMPLED + 1
    sample = [each.split() for each in found.phones[::step]]
    known = {*language.phones, *SILENT_PHONES}
    foreign = [[each for each in fields if each not in known] for fields in sample]
    if 4 * sum(map(len, foreign)) <= sum(map(len, sample)):
        return found
    if all(each.isdecimal() for each in found.phones):
        return Dictionary(found.words, found.lines, None, None, np.array(found.phones, float))
    alphabet = {*language.alphabet, "-"}
    written = [key(each) for fields in foreign for each in fields if set(key(each)) <= alphabet]
    if sum(len(each) > 2 for each in written) > sum(map(len, foreign)) / 2:  # phrases
        lines = [tokens(" ".join(each)) for each in zip(found.words, found.phones, strict=True)]
        numbers = ints(np.repeat(found.lines, [len(each) for each in lines]))
        return Dictionary([word for each in lines for word in each], numbers, None, None, None)
    at = next(at for at, each in enumerate(foreign) if each)
    raise VymovaError(
        f"{path}, line {found.lines[at * step]}",
        f"{listing(dict.fromkeys(foreign[at]), 3)} should be phones of {language.name}",
        "Give the words alone, or use the pack's phones, or leave --language out",
    )
