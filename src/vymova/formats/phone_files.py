"""Phones that some recogniser heard, as CTM or JSON Lines; and transcripts for them by id."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from vymova.errors import VymovaError
from vymova.formats.files import read_text
from vymova.formats.table import read_table

_LONGEST_SECONDS = 1e7
_LARGEST_SCORE = 1e5
_CTM = "Write lines of id, channel, start, duration, phone and any score"
_JSON = 'Write lines like {"id": "a", "phones": [{"phone": "k", "start": 0.1, "end": 0.2}]}'


class HeardPhone(NamedTuple):
    """Seconds and the score are NaN if unknown."""

    name: str
    start: float
    end: float
    seconds: float
    score: float
    line: int


class PhoneList(NamedTuple):
    phones: list[HeardPhone]
    score: float


class _Phone(msgspec.Struct):
    phone: str
    start: float | None = None
    end: float | None = None
    duration: float | None = None
    score: float | None = None
    confidence: float | None = None


class _Part(msgspec.Struct):
    phones: list[_Phone | str] | str | None = None
    score: float = 0.0


class _Record(msgspec.Struct):
    id: str | int
    phones: list[_Phone | str] | str | None = None
    words: list[_Part] | None = None
    text: str | None = None
    alternatives: list[_Part] = []


def read_phones(path: Path) -> dict[str, list[PhoneList]]:
    """For each id, one sequence, or several with their log scores."""
    lines = [(at, e) for at, e in _lines(path) if not e.startswith((";;", "#"))]
    if not lines:
        raise VymovaError(path, "it has no phones", _CTM)
    found: dict[str, list[PhoneList]] = {}
    if lines[0][1].startswith(("{", "[")):
        for number, line in lines:
            name, lists = _json_line(f"{path}, line {number}", number, line)
            if found.setdefault(name, lists) is not lists:
                cause = f"the id '{name}' has come before"
                raise VymovaError(f"{path}, line {number}", cause, "Give each recording one line")
    else:
        channels: dict[str, str] = {}
        for number, line in lines:
            name, phone = _ctm_line(f"{path}, line {number}", number, line)
            if channels.setdefault(name, channel := line.split()[1]) != channel:
                cause = f"'{name}' has two channels, '{channels[name]}' and '{channel}'"
                raise VymovaError(f"{path}, line {number}", cause, "Give each channel its own id")
            found.setdefault(name, [PhoneList([], 0.0)])[0].phones.append(phone)
    return {
        name: [each._replace(phones=_with_ends(each.phones)) for each in lists]
        for name, lists in found.items()
    }


def read_texts(path: Path) -> dict[str, tuple[str, int]]:
    """Each id's text and line: from a table with `id` and `text`, or from lines of the two."""
    lines = list(_lines(path))
    rows = [(at, line.split()[0], " ".join(line.split()[1:])) for at, line in lines]
    if lines and {"id", "text"} <= set(re.findall(r"\w+", lines[0][1].lower())):
        table = read_table(path, ("id", "text"), {})
        if row := next((each for each in table if each.surplus), None):
            cause = "it has more cells than the header"
            raise VymovaError(f"{path}, line {row.line}", cause, "Put the text in quotes")
        rows = [
            (e.line, unicodedata.normalize("NFC", e.cells["id"]), e.cells["text"]) for e in table
        ]
    found: dict[str, tuple[str, int]] = {}
    for number, name, text in rows:
        if found.setdefault(name, (text, number))[1] != number:
            cause = f"the id '{name}' is also on line {found[name][1]}"
            raise VymovaError(f"{path}, line {number}", cause, "Give each recording one line")
    return found


def _with_ends(phones: list[HeardPhone]) -> list[HeardPhone]:
    """A phone with no end lasts until the next one starts. Times that are all 0 are unknown."""
    if not any(abs(each.seconds) > 0 for each in phones):
        phones = [
            e._replace(end=math.nan, seconds=math.nan) if e.seconds == 0 else e for e in phones
        ]
        if not any(abs(each.start) > 0 for each in phones):
            return [each._replace(start=math.nan) for each in phones]
    return [
        each._replace(end=after.start, seconds=after.start - each.start)
        if math.isnan(each.end) and math.isnan(each.seconds)
        else each
        for each, after in itertools.pairwise(phones)
    ] + phones[-1:]


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    text = unicodedata.normalize("NFC", read_text(path))
    return ((at, e.strip()) for at, e in enumerate(text.split("\n"), 1) if e.strip())


def _ctm_line(where: str, number: int, line: str) -> tuple[str, HeardPhone]:
    fields = line.split()
    if len(fields) not in (5, 6):
        raise VymovaError(where, f"it has {len(fields)} fields, not 5 or 6", _CTM)
    score = fields[5] if fields[5:] and fields[5].upper() not in ("NA", "<NA>") else None
    start, seconds = (_number(where, each) for each in fields[2:4])
    phone = _Phone(fields[4], start, duration=seconds, score=score and _number(where, score))  # type: ignore[arg-type]
    return fields[0], _checked(where, number, phone)


def _number(where: str, text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    raise VymovaError(where, f"'{text}' is not a number", _CTM)


def _json_line(where: str, number: int, line: str) -> tuple[str, list[PhoneList]]:
    try:
        record = msgspec.json.decode(line.replace("\xa0", " "), type=_Record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise VymovaError(where, f"it is not a record of phones ({error})", _JSON) from None

    def listed(given: list[_Phone | str] | str | None) -> list[HeardPhone]:
        phones = given.split() if isinstance(given, str) else given or []
        return [_checked(where, number, _Phone(e) if isinstance(e, str) else e) for e in phones]

    if rivals := [each for each in record.alternatives if each.phones is not None]:
        rivals.sort(key=lambda each: -each.score)
        return str(record.id), [PhoneList(listed(each.phones), each.score) for each in rivals]
    if record.phones is None and record.words and record.words[0].phones is not None:
        phones = [phone for word in record.words for phone in listed(word.phones)]
    elif record.phones is None and record.text is None:
        raise VymovaError(where, "it has no 'phones'", _JSON)
    else:
        phones = listed(record.text if record.phones is None else record.phones)
    return str(record.id), [PhoneList(phones, 0.0)]


def _checked(where: str, line: int, phone: _Phone) -> HeardPhone:
    start, end, seconds = (
        math.nan if each is None else each for each in (phone.start, phone.end, phone.duration)
    )
    score = phone.confidence if phone.score is None else phone.score
    if abs(start) > _LONGEST_SECONDS or abs(end) > _LONGEST_SECONDS or seconds > _LONGEST_SECONDS:
        raise VymovaError(where, f"the times of '{phone.phone}' are too large", "Give seconds")
    if abs(score or 0) > _LARGEST_SCORE:
        raise VymovaError(
            where, f"the score of '{phone.phone}' is too large", "Give a mean, or none"
        )
    start = end - seconds if phone.start is None else start
    end = start + seconds if phone.end is None else end
    seconds = end - start if phone.duration is None else seconds
    score = math.nan if score is None else score
    return HeardPhone(phone.phone.strip(), start, end, seconds, score, line)
