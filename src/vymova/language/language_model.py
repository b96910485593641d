"""Word n-grams: built from text, read from ARPA files, and kept in a file that opens at once."""

from __future__ import annotations

import functools
import math
import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vymova.arrays import Floats, ints
from vymova.errors import VymovaError
from vymova.formats import arpa, files, mapped_arrays
from vymova.language import spelling
from vymova.language.arpa_ngrams import as_arpa, read_ngrams
from vymova.language.ngrams import EMPTY, MAX_ORDER, START, Ngrams, checked, estimate, step

UNKNOWN = "<unk>"
_VERSION = 1
_FACTS = "vymova_language_model"  # the array with the version, the order and the unknown symbol
_ARPA_NAMES = (".arpa", ".arpa.gz", ".arpa.xz", ".arpa.bz2")
_SENTENCE_MARK = re.compile("</?s>", re.I)
_LONGEST_WORD = 1000
_NEVER = -50  # ARPA files give such weights to what cannot be said


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """How likely each word is after the ones before it."""

    words: list[str] = field(repr=False)
    """Symbol k is `words[k - 1]`."""
    ngrams: Ngrams = field(repr=False)
    order: int
    unknown: int | None
    """The symbol of `<unk>`, which stands for all other words together."""

    def score(self, text: str) -> float:
        """The natural log of the chance of `text` as one sentence, its end included.

        A word that the model lacks counts as `<unk>`, or as impossible if it lacks that too.
        """
        state, total = START, 0.0
        for token in _tokens(text):
            symbol = self._symbols.get(token) or self._symbols.get(_key(token), self.unknown)
            if symbol is None:
                return -math.inf
            state, weight = step(self.ngrams, state, symbol)
            total += float(weight)
        return total + float(self.ngrams.final[state])

    def score_beside(self, words: Sequence[str], priors: Sequence[float]) -> float:
        """As `score`, but a word that the model lacks gets only a share of `<unk>`.

        Out of context it is then as likely as its prior says, and at most as the rarest word.
        """
        total = self.score(" ".join(words))
        for word, prior in zip(words, priors, strict=True):
            if self.unknown and word not in self._symbols and _key(word) not in self._symbols:
                total += min(prior, self._rarest) - self._unigrams.item(self.unknown - 1)
        return total

    def save(self, path: files.PathLike) -> None:
        """Write ARPA if the name ends in `.arpa`, compressed or not, and else vymova's format."""
        target = files.as_path(path)
        check_can_save(target)
        if target.name.lower().endswith(_ARPA_NAMES):
            data = arpa.arpa_bytes(as_arpa(self.words, self.ngrams, self.order))
        else:
            spelled = "".join(f"{word}\n" for word in self.words).encode()
            data = mapped_arrays.as_bytes(
                {
                    _FACTS: ints([_VERSION, self.order, self.unknown or 0]),
                    "spellings": np.frombuffer(spelled, np.uint8),
                    **self.ngrams._asdict(),
                }
            )
        files.write_whole(target, files.compressed(target, data))

    @property
    def _unigrams(self) -> Floats:
        return self.ngrams.weights[slice(*self.ngrams.first_arc[EMPTY : EMPTY + 2])]

    @functools.cached_property
    def _rarest(self) -> float:
        return float(self._unigrams.min(initial=0, where=self._unigrams > _NEVER))

    @functools.cached_property
    def _symbols(self) -> dict[str, int]:
        """By spelling, or else by key. Of words with one key, the likeliest has it."""
        rising = np.argsort(self._unigrams, kind="stable").tolist()
        by_key = {_key(self.words[index]): index + 1 for index in rising}
        return by_key | {word: symbol for symbol, word in enumerate(self.words, 1)}


def check_can_save(path: Path) -> None:
    """Fail before the work if a model may not be saved at `path`."""
    name = path.name.lower()
    if name.endswith((".gz", ".xz", ".bz2")) and not name.endswith(_ARPA_NAMES):
        raise VymovaError(
            path, "only ARPA files can be compressed", f"End the name in .arpa{path.suffix}"
        )
    files.check_folder_can_be_written(path.parent)
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    head = arpa.head_of(path) if path.is_file() else b""
    if not (_is_ours(head) or arpa.is_arpa(head)):
        raise VymovaError(
            path, "this exists and is not a language model", "Choose another name, or remove it"
        )


def build_lm(texts: files.PathLike | Iterable[files.PathLike], *, order: int = 3) -> LanguageModel:
    """Estimate a model from text files that have a sentence on each line."""
    if isinstance(order, bool) or not isinstance(order, int) or not 1 <= order <= MAX_ORDER:
        raise VymovaError(
            f"order {order!r}", "it is out of range", f"Give a whole number from 1 to {MAX_ORDER}"
        )
    paths = files.as_paths(texts)
    if not paths:
        raise VymovaError("the texts", "none is given", "Name a file with a sentence on each line")
    numbers = _Numbers()
    found, first = array("i"), [0]
    for path in paths:
        before, text = len(found), files.read_text(path)
        if arpa.is_arpa(text[:10_000].encode()):
            raise VymovaError(path, "it is a language model already", "Use it as it is")
        for number, line in enumerate(text.split("\n"), 1):
            if tokens := _tokens(line):
                if len(line) > _LONGEST_WORD and max(map(len, tokens)) > _LONGEST_WORD:
                    cause = f"it has a word of over {_LONGEST_WORD:,} characters"
                    raise VymovaError(f"{path}, line {number}", cause, "Put spaces between words")
                found.extend(map(numbers.__getitem__, tokens))
                first.append(len(found))
        if len(found) == before:
            raise VymovaError(path, "it has no words", "Give a text with a sentence on each line")
    words = sorted(numbers.of_keys)
    symbols = np.empty(len(words), np.int32)
    symbols[[numbers.of_keys[word] for word in words]] = np.arange(1, len(words) + 1)
    unknown = int(symbols[0])
    ngrams = estimate(symbols[np.asarray(found)], ints(first), order, unknown=unknown)
    return LanguageModel(words, ngrams, order, unknown)


class _Numbers(dict[str, int]):
    """Each token's word, numbered as first met. The key is worked out once for each token."""

    def __init__(self) -> None:
        self.of_keys = {UNKNOWN: 0}

    def __missing__(self, token: str) -> int:
        self[token] = number = self.of_keys.setdefault(_key(token), len(self.of_keys))
        return number


def load_lm(path: files.PathLike) -> LanguageModel:
    """Open an ARPA file, compressed or not, or a file that `LanguageModel.save` wrote."""
    source = files.as_path(path)
    head = arpa.head_of(source)
    if _is_ours(head):
        return _mapped(source)
    if not arpa.is_arpa(head):
        raise VymovaError(
            source,
            "it is neither an ARPA file, with a \\data\\ line, nor a language model of vymova's",
            "Make one from text with `vymova lm build`, or convert another tool's model to ARPA",
        )
    words, ngrams, order = read_ngrams(source)
    named = [word for word in words if word[0] == "<" and word.lower() == UNKNOWN]
    return LanguageModel(words, ngrams, order, words.index(max(named)) + 1 if named else None)


def _mapped(path: Path) -> LanguageModel:
    try:
        arrays = mapped_arrays.map_arrays(path)
        if arrays[_FACTS][0] > _VERSION:
            raise VymovaError(path, "a newer vymova wrote it", "Upgrade vymova")
        _, order, unknown = map(int, arrays[_FACTS])
        words = arrays["spellings"].tobytes().decode().split("\n")[:-1]
        if not (0 < order <= arpa.MOST_ORDERS and 0 <= unknown <= len(words) and all(words)):
            raise ValueError("its order or its words are out of range")
        return LanguageModel(words, checked(arrays, len(words)), order, unknown or None)
    except (*mapped_arrays.DAMAGE, TypeError, OverflowError):
        raise VymovaError(
            path, "it is damaged, cut short or compressed", "Copy, unpack or build it again"
        ) from None


def _is_ours(head: bytes) -> bool:
    return head[8:9] == b"{" and f'"{_FACTS}"'.encode() in head[:4096]


def _tokens(line: str) -> list[str]:
    return spelling.tokens(_SENTENCE_MARK.sub(" ", line) if "<" in line else line)


def _key(token: str) -> str:
    return UNKNOWN if "<" in token and token.lower() == UNKNOWN else spelling.key(token)
