"""The nearest phone by how phones are made, for dictionaries in IPA or ARPAbet."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# Places run from the lips to the glottis, voiceless before voiced, with - for a gap. Each manner
# has how open it is, and whether air leaves by the nose or by the side of the tongue.
_CONSONANTS = {
    (0.0, 0, 0): "p b  - -  - -  t d    - -    ʈ ɖ    c ɟ    k ɡ  q ɢ  ʡ -  ʔ -",
    (0.5, 0, 0): "- -  pf - - -  ts dz  tʃ dʒ  ʈʂ ɖʐ  tɕ dʑ  - -  - -  - -  - -",
    (1.0, 0, 0): "ɸ β  f v  θ ð  s z    ʃ ʒ    ʂ ʐ    ɕ ʑ    x ɣ  χ ʁ  ħ ʕ  h ɦ",
    (1.2, 0, 0): "ʍ -  - -  - -  - -    - -    - -    ç ʝ    - -  - -  - -  - -",
    (1.0, 0, 1): "- -  - -  - -  ɬ ɮ    - -    - -    - -    - -  - -  - -  - -",
    (1.0, 1, 0): "- m  - ɱ  - -  - n    - -    - ɳ    - ɲ    - ŋ  - ɴ  - -  - -",
    (1.8, 0, 0): "- ʙ  - -  - -  - r    - -    - -    - -    - -  - ʀ  - -  - -",
    (1.6, 0, 0): "- -  - ⱱ  - -  - ɾ    - -    - ɽ    - -    - -  - -  - -  - -",
    (2.2, 0, 1): "- -  - -  - -  - l    - ɫ    - ɭ    - ʎ    - ʟ  - -  - -  - -",
    (2.2, 0, 0): "- w  - ʋ  - -  - ɹ    - -    - ɻ    - j    - ɰ  - -  - -  - -",
}
# Heights run from close to open; then front, central and back, each unrounded before rounded.
_VOWELS = (
    "i y  ɨ ʉ  ɯ u",
    "ɪ ʏ  ᵻ -  - ʊ",
    "e ø  ɘ ɵ  ɤ o",
    "- -  ə -  - -",
    "ɛ œ  ɜ ɞ  ʌ ɔ",
    "æ -  ɐ -  - -",
    "- ɶ  a -  ɑ ɒ",
)
_SAME = {"g": "ɡ", "ɚ": "ə˞", "ɝ": "ɜ˞", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ɥ": "jʷ"}
_SAME |= {":": "ː", "'": "ʲ", "\u0361": "", "\u035c": ""}
_ARPABET = dict(
    pair.split(":")
    for pair in """AA:ɑ AE:æ AH:ʌ AO:ɔ AW:aʊ AX:ə AXR:ɚ AY:aɪ EH:ɛ ER:ɝ EY:eɪ IH:ɪ IX:ɨ IY:i OW:oʊ
    OY:ɔɪ UH:ʊ UW:u UX:ʉ B:b CH:tʃ D:d DH:ð DX:ɾ EL:l̩ EM:m̩ EN:n̩ F:f G:ɡ HH:h JH:dʒ K:k L:l M:m N:n
    NG:ŋ NX:ɾ̃ P:p Q:ʔ R:ɹ S:s SH:ʃ T:t TH:θ V:v W:w WH:ʍ Y:j Z:z ZH:ʒ""".split()  # noqa: SIM905
)
_GLIDES = {"j": "i", "w": "u", "ɰ": "ɯ"}
_ACROSS_KINDS, _GLIDE_TO_VOWEL, _PER_MARK = 20.0, 2.5, 0.1


class _Sound(NamedTuple):
    symbol: str
    is_vowel: bool
    features: tuple[float, ...]
    """Scaled so that the sum of their differences is a distance."""


class _Phone(NamedTuple):
    start: _Sound
    end: _Sound
    marks: frozenset[str]
    """Diacritics, stress and tone."""


def nearest_phone(phone: str, known: Sequence[str]) -> str | None:
    """The one of `known` that is made most like `phone`.

    None if the chart lacks `phone`, or all of `known`. Among equals the first wins.
    """
    # In lower case, y and r could be either notation: ARPAbet's vowels give it away.
    is_arpabet = any(re.fullmatch(r"([aeiu][hwy]|o[wy])\d?", each) for each in known)
    if (wanted := _parsed(phone, is_arpabet)) is None:
        return None
    distances = {
        name: _distance(wanted.start, other.start) * 0.7
        + _distance(wanted.end, other.end) * 0.3
        + _PER_MARK * len(wanted.marks ^ other.marks)
        for name in known
        if (other := _parsed(name, is_arpabet))
    }
    return min(distances, key=distances.__getitem__, default=None)


@functools.cache
def _chart() -> dict[str, _Sound]:
    sounds = []
    for (opening, nasal, lateral), row in _CONSONANTS.items():
        for at, symbol in enumerate(row.split()):
            features = 0.6 * (at // 2), 1.0 * (at % 2), 2 * opening, 4.0 * nasal, 1.0 * lateral
            sounds.append(_Sound(symbol, False, features))
    for height, row in enumerate(_VOWELS):
        for at, symbol in enumerate(row.split()):
            sounds.append(_Sound(symbol, True, (0.6 * height, 1.0 * (at // 2), 0.8 * (at % 2))))
    return {
        unicodedata.normalize("NFD", each.symbol): each for each in sounds if each.symbol != "-"
    }


def _parsed(name: str, is_arpabet: bool) -> _Phone | None:
    base = name.rstrip("0123456789")
    digits = name[len(base) :]
    # Read as IPA, "sh" or "ng" would be two consonants, which is seldom what is meant.
    is_digraph = len(base) > 1 and base[0] not in "aeiou"
    if base.upper() in _ARPABET and (is_arpabet or is_digraph or not base.islower()):
        base = _ARPABET[base.upper()]
    text = unicodedata.normalize("NFD", base.lower()).translate(str.maketrans(_SAME))
    chart, sounds, marks = _chart(), [], set(digits)
    while text:
        size = 2 if text[:2] in chart else 1
        symbol, text = text[:size], text[size:]
        if symbol in chart:
            sounds.append(chart[symbol])
        elif unicodedata.category(symbol) in {"Mn", "Lm", "Sk"}:
            marks.add(symbol)
        else:
            return None
    # Three letters are a triphthong, or else a name such as "sil" or "spn".
    if not sounds or (len(sounds) > 2 and not all(each.is_vowel for each in sounds)):
        return None
    return _Phone(sounds[0], sounds[-1], frozenset(marks))


def _distance(one: _Sound, other: _Sound) -> float:
    if one.is_vowel == other.is_vowel:
        return sum(abs(a - b) for a, b in zip(one.features, other.features, strict=True))
    consonant, vowel = (other, one) if one.is_vowel else (one, other)
    if consonant.symbol in _GLIDES:
        return _GLIDE_TO_VOWEL + _distance(_chart()[_GLIDES[consonant.symbol]], vowel)
    return _ACROSS_KINDS
