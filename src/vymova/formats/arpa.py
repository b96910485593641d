"""ARPA files of n-grams, as SRILM, KenLM, IRSTLM and Sphinx write them."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from vymova.arrays import NONE
from vymova.errors import VymovaError, counted
from vymova.formats import arpa_lines, files
from vymova.formats.arpa_lines import LOG_TEN, Section, WordTable

MOST_NGRAMS = 500_000_000
MOST_ORDERS = 20
_BLOCK_BYTES = 1 << 20
_BLOCK_LINES = 1 << 16
_BOM, _NO_BREAK_SPACE = "\ufeff".encode(), "\u00a0".encode()
_DATA = re.compile(rb"(?:^|(?<=\r))[ \t]*\\data\\[ \t]*(?=[\r\n]|\xc2\xa0)", re.M | re.I)
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})", re.I)
_SPACES = re.compile(rb"\s+")


class Arpa(NamedTuple):
    words: list[str]
    """In the order of the unigrams, `<s>` and `</s>` among them."""
    sections: list[Section]


def is_arpa(head: bytes) -> bool:
    """Whether a file that starts with these bytes has a `\\data\\` line, in UTF-16 too."""
    return bool(_DATA.search(head.replace(b"\0", b"").lstrip(_BOM + b"\xff\xfe")))


def head_of(path: Path) -> bytes:
    with files.open_bytes(path) as stream:
        return stream.read(_BLOCK_BYTES)


def read_arpa(path: Path) -> Arpa:
    head = head_of(path)
    # A no-break space may be part of a word, unless an editor has put them in the header too.
    respaced = b"ngram" + _NO_BREAK_SPACE in head
    if b"\0" not in head and b"\n" in head and not respaced:
        try:
            with files.open_bytes(path) as stream:
                return _Reader(path, stream).read()
        except UnicodeDecodeError:
            pass
    data = files.read_text(path).encode()
    if b"ngram" + _NO_BREAK_SPACE in data[:_BLOCK_BYTES]:
        data = data.replace(_NO_BREAK_SPACE, b" ")
    return _Reader(path, io.BytesIO(data)).read()


class _Reader:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self.stream = path, stream
        self.at, self.line = 0, 1
        self.block = b""

    def read(self) -> Arpa:
        self._fill()
        self.block = self.block.removeprefix(_BOM)
        if not (data := _DATA.search(self.block)):
            raise VymovaError(self.path, "it has no \\data\\ line", "Give an ARPA file")
        self.at, self.line = data.start(), 1 + self.block.count(b"\n", 0, data.start())
        self._skip_line()
        counts = self._counts()
        sections: list[Section] = []
        for order, (count, line) in enumerate(counts, 1):
            self._expect(f"\\{order}-grams:")
            try:
                section = Section(
                    np.empty((count, order), np.int32),
                    np.empty(count, np.float32),
                    np.empty(count if order < len(counts) else 0, np.float32),
                    np.empty(count, np.int32),
                )
            except MemoryError:
                raise self._error("it does not fit in memory", "Prune the model", line) from None
            if order == 1:
                slots = np.full(2 << count.bit_length(), NONE, np.int32)
                self.table = WordTable(np.empty(0, np.uint8), np.zeros(count + 1, np.int32), slots)
            if (found := self._read_section(section)) < count:
                raise self._error(
                    f"it promises {counted(count, f'{order}-gram')}, but the file has {found:,}",
                    "Correct the count, or copy the file again if it is cut short",
                    line,
                )
            if order == 1:
                words = self.table.letters[: self.table.first[-1]].tobytes().decode().split("\n")
            sections.append(section)
        self._expect("\\end\\")
        return Arpa(words[:-1], sections)

    def _counts(self) -> list[tuple[int, int]]:
        """How many n-grams each order has, and the line that says so."""
        counts: list[tuple[int, int]] = []
        while not (text := self._peek()).startswith("\\") or not counts:
            found = _COUNT.fullmatch(text)
            if not found or int(found[1]) != len(counts) + 1:
                raise self._unexpected(f"ngram {len(counts) + 1}=COUNT")
            counts.append((int(found[2]), self.line))
            if len(counts) > MOST_ORDERS or sum(count for count, _ in counts) > MOST_NGRAMS:
                raise self._error(
                    f"the model has over {MOST_NGRAMS:,} n-grams or {MOST_ORDERS} orders",
                    "Prune it",
                )
            self._skip_line()
        return counts

    def _read_section(self, section: Section) -> int:
        order, row, reason = section.words.shape[1], 0, arpa_lines.BLOCK_END
        while reason == arpa_lines.BLOCK_END and self._fill():
            if order == 1 and len(self.table.letters) < self.table.first[row] + len(self.block):
                room = np.empty(len(self.table.letters) + len(self.block), np.uint8)
                self.table = self.table._replace(letters=np.append(self.table.letters, room))
            text = np.frombuffer(self.block, np.uint8)
            reason, self.at, self.line, row = arpa_lines.read_lines(
                text, self.at, self.line, self.table, section, row
            )
        if reason in (arpa_lines.BLOCK_END, arpa_lines.HEADING):
            return row
        field = _SPACES.split(self.block[self.at : self.at + 60])[0].decode(errors="replace")
        shape = f"Write a log10 probability, {counted(order, 'word')} and at most a back-off weight"
        problems = {
            arpa_lines.TOO_MANY: (
                f"the header promises only {counted(row, f'{order}-gram')}",
                "Correct the count after \\data\\",
            ),
            arpa_lines.WEIGHT: (f"'{field}' is not a log probability, which is 0 or less", shape),
            arpa_lines.BACKOFF: (f"'{field}' is not a back-off weight", shape),
            arpa_lines.FIELDS: ("it has too few or too many fields", shape),
            arpa_lines.NEW_WORD: (
                f"'{field}' is not among the 1-grams",
                "Add the word there, or correct this line",
            ),
            arpa_lines.REPEATED_WORD: (f"'{field}' is listed twice", "Remove one of the lines"),
        }
        raise self._error(*problems[reason])

    def _fill(self) -> bool:
        """Read on if the block of whole lines is used up. False at the end of the file."""
        if self.at == len(self.block):
            self.block, self.at = self.stream.read(_BLOCK_BYTES), 0
            rest = self.stream.readline(_BLOCK_BYTES)
            if len(rest) == _BLOCK_BYTES:
                line = self.line + self.block.count(b"\n")
                raise self._error("it is over a million bytes long", "Give an ARPA file", line)
            self.block += rest
            if self.block and not self.block.endswith(b"\n"):
                self.block += b"\n"
        return bool(self.block)

    def _peek(self) -> str:
        """The next line that is not blank, or nothing at the end of the file."""
        while self._fill():
            line = self.block[self.at : self.block.index(b"\n", self.at)]
            if text := line.decode(errors="replace").strip():
                return text
            self._skip_line()
        return ""

    def _skip_line(self) -> None:
        self.at, self.line = self.block.index(b"\n", self.at) + 1, self.line + 1

    def _expect(self, heading: str) -> None:
        if self._peek().lower() != heading:
            raise self._unexpected(heading)
        self._skip_line()

    def _unexpected(self, wanted: str) -> VymovaError:
        if text := self._peek():
            return self._error(f"'{text[:60]}' stands where '{wanted}' should", "Correct the line")
        return self._error(f"the file ends before '{wanted}'", "Copy it again", self.line - 1)

    def _error(self, cause: str, fix: str, line: int | None = None) -> VymovaError:
        return VymovaError(f"{self.path}, line {line or self.line}", cause, fix)


def arpa_bytes(arpa: Arpa) -> bytes:
    text = io.BytesIO()
    for part in _parts(arpa):
        text.write(part.encode())
    return text.getvalue()


def _parts(arpa: Arpa) -> Iterator[str]:
    words = np.array(arpa.words, object)
    yield "\\data\\\n"
    for order, section in enumerate(arpa.sections, 1):
        yield f"ngram {order}={len(section.weights)}\n"
    for order, section in enumerate(arpa.sections, 1):
        yield f"\n\\{order}-grams:\n"
        for start in range(0, len(section.weights), _BLOCK_LINES):
            rows = slice(start, start + _BLOCK_LINES)
            columns = [section.weights[rows] / LOG_TEN, *words[section.words[rows].T]]
            line = "%.7g\t" + " ".join(["%s"] * order)
            if order < len(arpa.sections):
                columns.append(section.backoffs[rows] / LOG_TEN)
                line += "\t%.7g"
            fields = zip(*(column.tolist() for column in columns), strict=True)
            yield "".join(map(f"{line}\n".__mod__, fields))
    yield "\n\\end\\\n"
