"""What recognition and alignment give back, and its forms as text."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace

from vymova.errors import VymovaError, suggest
from vymova.formats.files import as_path, write_whole

_UNSAID = ("streams", ()), ("score", None), ("phones", None), ("meaning", None), ("new", False)


@dataclass(frozen=True)
class StreamTimes:
    """When one stream passed through a unit."""

    stream: str
    start: float
    end: float
    lag_ms: float | None
    """How long after the model's first stream, which has `None`. Below 0 is a lead."""


@dataclass(frozen=True)
class Phone:
    phone: str
    start: float
    end: float
    streams: tuple[StreamTimes, ...] = ()
    """In an alignment by several streams, each one that was there."""
    score: float | None = None
    """Where phones are recognised: the mean log score of a frame, beside that frame's best."""


@dataclass(frozen=True)
class Word:
    word: str
    start: float
    end: float
    confidence: float | None
    """The chance that the word is right. `None` in an alignment."""
    phones: tuple[Phone, ...]
    new: bool = False
    """Whether the lexicon lacks it, so that it was spelled from its phones."""


@dataclass(frozen=True)
class Alternative:
    text: str
    score: float
    """The log value of the text's best path. It compares only within one recording."""
    phones: tuple[Phone, ...] | None = None
    """Where phones are recognised."""


@dataclass(frozen=True)
class Meaning:
    intent: str | None
    """The public rule's name, or what an `intent` tag says. `None` with no words."""
    slots: dict[str, str] = field(hash=False)


@dataclass(frozen=True)
class WordArc:
    source: int
    target: int
    word: str | None
    """`None` for a pause, or an arc that takes no time."""
    score: float
    """Its part of a path's score: the sound's and the language's together."""


@dataclass(frozen=True)
class WordLattice:
    """Paths lead from the first node to the last, and arcs always lead to a later one."""

    times: tuple[float, ...]
    """Of each node."""
    arcs: tuple[WordArc, ...]


@dataclass(frozen=True)
class Result:
    """The words of one recording. Times are seconds from the start of its file."""

    id: str
    text: str
    confidence: float | None
    """That of the least certain word; 0 with no words, and `None` in an alignment."""
    words: tuple[Word, ...]
    alternatives: tuple[Alternative, ...]
    """Distinct texts, best first, the winner included. Empty in an alignment."""
    start: float
    end: float
    lattice: WordLattice | None = None
    meaning: Meaning | None = None
    """Under a grammar."""

    def format(self, name: str) -> str:
        """The result as `tsv`, `jsonl`, `ctm`, `textgrid` or, if it has a lattice, `slf`."""
        if name not in FORMATS:
            raise VymovaError(name, "there is no such format", suggest(name, FORMATS))
        return FORMATS[name](self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result in the format that the suffix names, replacing any file there."""
        file = as_path(path)
        write_whole(file, encoded(self, file.suffix[1:].lower()))


def encoded(result: Result, format: str) -> bytes:
    # An id may come from a file name that is not UTF-8.
    return result.format(format).encode(errors="surrogateescape")


def _tsv(result: Result) -> str:
    return f"{result.id}\t{result.text}\n"


def _jsonl(result: Result) -> str:
    record = asdict(
        replace(result, lattice=None),
        dict_factory=lambda fields: dict(e for e in fields if e not in _UNSAID),
    )
    del record["start"], record["end"], record["lattice"]
    return json.dumps(record, ensure_ascii=False) + "\n"


def _ctm(result: Result) -> str:
    name = "_".join(result.id.split())  # spaces separate a CTM's fields
    return "".join(
        f"{name} 1 {each.start:.3f} {each.end - each.start:.3f} {each.word}"
        + ("\n" if each.confidence is None else f" {each.confidence:.3f}\n")
        for each in result.words
    )


def _textgrid(result: Result) -> str:
    from vymova.formats.textgrid import format_textgrid

    words = [(each.start, each.end, each.word) for each in result.words]
    phones = [(each.start, each.end, each.phone) for word in result.words for each in word.phones]
    tiers = defaultdict(list, {"words": words, "phones": phones})
    for word in result.words:
        spans = defaultdict(list)
        for phone in word.phones:
            for each in (times for times in phone.streams if times.start < times.end):
                spans[each.stream].append((each.start, each.end, phone.phone, each.lag_ms))
        for stream, own in spans.items():
            tiers[f"{stream} words"].append((own[0][0], own[-1][1], word.word))
            tiers[f"{stream} phones"] += [each[:3] for each in own]
            if lags := [
                (start, end, f"{round(lag)}") for start, end, _, lag in own if lag is not None
            ]:
                tiers[f"{stream} lag ms"] += lags
    return format_textgrid(tiers, result.start, result.end)


def _slf(result: Result) -> str:
    if result.lattice is None:
        raise VymovaError(result.id, "this result has no lattice", "Recognise with lattice=True")

    def escaped(text: str) -> str:
        return re.sub(r"""\\|\s|^['"]""", lambda found: "\\" + found[0], text)

    times, arcs = result.lattice.times, result.lattice.arcs
    lines = ["VERSION=1.0", f"UTTERANCE={escaped(result.id)}", f"N={len(times)} L={len(arcs)}"]
    lines += (f"I={number} t={time:.3f}" for number, time in enumerate(times))
    lines += (
        f"J={number} S={arc.source} E={arc.target} W={escaped(arc.word or '!NULL')} a={arc.score}"
        for number, arc in enumerate(arcs)
    )
    return "\n".join([*lines, ""])


FORMATS: dict[str, Callable[[Result], str]] = {
    "tsv": _tsv,
    "jsonl": _jsonl,
    "ctm": _ctm,
    "textgrid": _textgrid,
    "slf": _slf,
}
