"""Typed text to words, and words to the keys by which they match."""

from __future__ import annotations

import functools
import re
import unicodedata

_ALIKE = str.maketrans({**dict.fromkeys("’ʼ‘`´′", "'"), **dict.fromkeys("‐‑", "-")})
_STRESS_MARK = re.compile("(?:(?<=[аеєиіоуыэюя])|(?<=[еі]\u0308))\u0301")  # on Cyrillic vowels
_JOINER = "\u200d"
_SPOKEN_SIGNS = "#%&@"  # punctuation to Unicode, but words to a reader
# Dashes and ellipses separate words even with no space, as does a comma between letters.
_BETWEEN_WORDS = re.compile(r"[\s\u200b—–…，。、！？]+|--+|\.\.+|(?<=[^\W\d])[,;!?](?=[^\W\d])")


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """`word` without what never tells words apart: case, composition, stress, the invisible."""
    if word.isascii():
        return word.lower().replace("`", "'")
    visible = "".join(char for char in word if unicodedata.category(char) != "Cf")
    folded = unicodedata.normalize("NFD", visible.translate(_ALIKE)).casefold()
    # Turkish İ folds to an i with a second dot.
    return unicodedata.normalize("NFC", _STRESS_MARK.sub("", folded.replace("i\u0307", "i")))


def tokens(text: str) -> list[str]:
    """The words of `text` as typed, still with the punctuation that touches them."""
    return [token for token in _BETWEEN_WORDS.split(text) if bare(token)]


@functools.lru_cache(maxsize=1 << 16)
def bare(token: str, keep: str = "") -> str:
    """`token` without the punctuation around it, other than the characters of `keep`."""
    kept = set(keep)
    word = token.strip("".join(c for c in token if _is_punctuation(c) and fold(c) not in kept))
    # A joiner after the last letter shapes it, as in Malayalam.
    return word + _JOINER if word and word + _JOINER in token else word


def key(token: str) -> str:
    """Two typed words are the same word when their keys are equal."""
    return fold(bare(token))


def letters(word: str) -> tuple[str, ...]:
    """The letters, marks and digits of a folded word. Hangul syllables come apart."""
    spelled = "".join(unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else c for c in word)
    return tuple(char for char in spelled if unicodedata.category(char)[0] in "LMN")


def _is_punctuation(char: str) -> bool:
    category = unicodedata.category(char)
    return (category[0] == "P" and char not in _SPOKEN_SIGNS) or char in "<>`´" or category == "Cf"
