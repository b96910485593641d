"""Typed text to words, and words to the keys by which they match.

A stress mark is an acute on a Cyrillic vowel, a `+` before one, or a Latin `á` that stands in for
both in a Cyrillic word. A grave there is a secondary stress, except in the letters `ѐ` and `ѝ`.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import Counter

from vymova.formats.files import blocks

STRESS = "\u0301"

_ALIKE = str.maketrans(dict.fromkeys("’ʼ‘‛`´′‵＇", "'") | dict.fromkeys("‐‑‒−⁃﹣－", "-"))
_JOINER = "\u200d"
_SPOKEN_SIGNS = "#%&@"  # punctuation to Unicode, but words to a reader
# Dashes and ellipses separate words even with no space, as does a comma between letters.
_BETWEEN_WORDS = re.compile(
    r"[\s\u200b—–…，。、！？]+|--+|\.\.+|(?<=[^\W\d]|\u0301)[,;!?](?=[^\W\d])"
)

_VOWEL = "[аеєёиіїоуыэюяъәөүұАЕЄЁИІЇОУЫЭЮЯЪӘӨҮҰ]"
_ACUTE, _GRAVE = "[\u0301\u0341]", "[\u0300\u0340]"
_ON_VOWEL = f"(?:(?<={_VOWEL}.)|(?<={_VOWEL}\u0308.))"  # said of the mark just matched
_PLUS = re.compile(rf"\+({_VOWEL}\u0308?)(?!\u0306)")  # a breve makes й and ў
_SECONDARY = re.compile(f"{_GRAVE}{_ON_VOWEL}(?<![еиЕИ].)")
_PRIMARY = re.compile(f"{_ACUTE}{_ON_VOWEL}{_ACUTE}*")
_UNTIDY = re.compile(f"\u0301{_ON_VOWEL}(?:\u0301*(\u0308)|\u0301+)")

_CYRILLIC = "\u0400-\u04ff"
_NOT_PLAIN = re.compile("[^\u0400-\u045fҐґ\u0301\n '0-9-]")
_STRAY_ACUTE = re.compile(f"\u0301(?<!{_VOWEL}.)")
_SIGN = re.compile(rf"[^{_CYRILLIC}\u0301\n\w]|_")

_LATIN, _LOOK_ALIKE = "aceijopxyëïèbhkmt", "асеіјорхуёїѐвнкмт"
_TWINS = (
    dict(zip(_LATIN + _LATIN.upper(), _LOOK_ALIKE + _LOOK_ALIKE.upper(), strict=True))
    | {latin: twin + STRESS for latin, twin in zip("áéíóýḯÁÉÍÓÝḮ", "аеіоуїАЕІОУЇ", strict=True)}
    | {latin: twin + "\u0300" for latin, twin in zip("àìòỳÀÌÒỲ", "аіоуАІОУ", strict=True)}
    | dict.fromkeys("ʹʻʽꞌ", "'")  # letters in some Latin alphabets
)
_TO_CYRILLIC = str.maketrans(_TWINS)
_TWIN = re.compile(f"[{''.join(_TWINS)}]")
_CYRILLIC_LETTER = re.compile(f"[{_CYRILLIC}]")
_OTHER_LETTER = re.compile(rf"[^\W{_CYRILLIC}{''.join(_TWINS)}ʼ]")
# A hyphen ends it, as in "PC-версія".
_RUN_OF_LETTERS = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f'’+])+")
_STRESSED_TWIN = re.compile(
    rf"(?i)\+[aeioyëï]|[aeioyëï]\u0308?(?:{_ACUTE}|{_GRAVE})|[áéíóýḯàìòỳ]",
)

_BLOCK = 2048  # characters, so that one odd word takes few others the slow way


def _marked(text: str) -> str:
    if text.isascii():
        return text.lower().replace("`", "'")
    if _is_plain(text):
        return text.lower()
    for char in set(text):
        if unicodedata.category(char) == "Cf":
            text = text.replace(char, "")
        elif ord(char) in _ALIKE:
            text = text.replace(char, _ALIKE[ord(char)])
    # Turkish İ folds to an i with a second dot.
    text = unicodedata.normalize("NFD", text).casefold().replace("i\u0307", "i")
    text = _in_cyrillic_words(_TWIN, text)
    text = _SECONDARY.sub("", _PLUS.sub(rf"\1{STRESS}", text))
    return unicodedata.normalize("NFC", _UNTIDY.sub(rf"\1{STRESS}", text))


def _fold(text: str) -> str:
    if _is_plain(text):
        return text.replace(STRESS, "").lower()
    return _PRIMARY.sub("", _marked(text))


def _without_stress(text: str) -> str:
    if _is_plain(text):
        return text.replace(STRESS, "")
    text = _PLUS.sub(r"\1", _in_cyrillic_words(_STRESSED_TWIN, text))
    return _PRIMARY.sub("", _SECONDARY.sub("", text))


def _is_plain(text: str) -> bool:
    """Whether this is composed Cyrillic whose only marks are single acutes on vowels."""
    return not (_NOT_PLAIN.search(text) or _STRAY_ACUTE.search(text))


def _in_cyrillic_words(twins: re.Pattern[str], text: str) -> str:
    """`text` with these Latin look-alikes made Cyrillic, in words that have no other Latin."""

    def mended(match: re.Match[str]) -> str:
        word = match[0]
        if not twins.search(word) or _OTHER_LETTER.search(word) or not _has_cyrillic(word):
            return word
        return twins.sub(lambda twin: twin[0].translate(_TO_CYRILLIC), word)

    return _RUN_OF_LETTERS.sub(mended, text) if _has_cyrillic(text) and twins.search(text) else text


def _has_cyrillic(text: str) -> bool:
    return _CYRILLIC_LETTER.search(text) is not None


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """`word` without what never tells words apart: case, composition, stress, the invisible."""
    return _fold(word)


@functools.lru_cache(maxsize=1 << 16)
def marked(word: str) -> str:
    """`word` folded, but with `STRESS` after each vowel that had a stress mark."""
    return _marked(word)


@functools.lru_cache(maxsize=1 << 16)
def without_stress(word: str) -> str:
    """`word` as typed, less its stress marks."""
    return _without_stress(word)


def fold_lines(text: str) -> str:
    """`fold` of each line, for millions of them."""
    return "".join(map(_fold, blocks(text, _BLOCK)))


def marked_lines(text: str) -> str:
    """`marked` of each line, for millions of them."""
    return "".join(map(_marked, blocks(text, _BLOCK)))


def without_stress_lines(text: str) -> str:
    """`without_stress` of each line, for millions of them."""
    return "".join(map(_without_stress, blocks(text, _BLOCK)))


def tokens(text: str) -> list[str]:
    """The words of `text` as typed, still with the punctuation that touches them."""
    return [token for token in _BETWEEN_WORDS.split(text) if bare(token)]


def count_words(text: str) -> Counter[str]:
    """How often a running text has each word, as typed but bare."""
    spaced: Counter[str] = Counter()
    for block in blocks(text, 1 << 20):
        spaced.update(block.split())
    counts: Counter[str] = Counter()
    for typed, count in spaced.items():
        for word in [typed] if typed.isalpha() else map(bare, _BETWEEN_WORDS.split(typed)):
            counts[word] = counts.get(word, 0) + count
    del counts[""]
    return counts


@functools.lru_cache(maxsize=1 << 16)
def bare(token: str, keep: str = "") -> str:
    """`token` without the punctuation around it, other than the characters of `keep`."""
    kept = set(keep)
    word = token.strip("".join(c for c in _punctuation(token) if fold(c) not in kept))
    # A joiner after the last letter shapes it, as in Malayalam.
    return word + _JOINER if word and word + _JOINER in token else word


def bare_all(words: list[str]) -> list[str]:
    """`bare` of each word, for millions of them."""
    result: list[str] = []
    for start in range(0, len(words), _BLOCK):
        some = words[start : start + _BLOCK]
        signs = _punctuation("".join(some))
        result += map(bare, some) if _JOINER in signs else [word.strip(signs) for word in some]
    return result


def key(token: str) -> str:
    """Two typed words are the same word when their keys are equal."""
    return fold(bare(token))


def letters(word: str) -> tuple[str, ...]:
    """The letters, marks and digits of a folded word. Hangul syllables come apart."""
    spelled = "".join(unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else c for c in word)
    return tuple(char for char in spelled if unicodedata.category(char)[0] in "LMN")


def _punctuation(text: str) -> str:
    """Each punctuation mark and invisible character that `text` has."""
    return "".join(filter(_is_punctuation, set(_SIGN.findall(text))))


def _is_punctuation(char: str) -> bool:
    kind = unicodedata.category(char)
    return (kind[0] == "P" and char not in _SPOKEN_SIGNS) or char in "<>`´−" or kind == "Cf"
