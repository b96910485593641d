"""The words in the file beside a recording: plain text, timed labels or a TextGrid."""

from __future__ import annotations

import re
from pathlib import Path

from vymova.errors import VymovaError, listing
from vymova.formats.files import read_text

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")  # in order of preference
_TIME = r"(\d+(?:[.,]\d+)?)"
_TIMED_LABEL = re.compile(rf"\s*{_TIME}\s+{_TIME}(\s.*|)")
_SILENCE_LABELS = {"sil", "sp", "pau"}


def read_transcript(audio: Path, beside: dict[str, Path]) -> str:
    """`beside` has the files of the same name as `audio`, by lower-case suffix."""
    suffix = next((each for each in TRANSCRIPT_SUFFIXES if each in beside), None)
    if suffix is None:
        raise VymovaError(
            audio, "it has no transcript", f"Write its words in {audio.stem}.txt beside it"
        )
    if suffix == ".textgrid":
        return _textgrid_text(beside[suffix])
    text = read_text(beside[suffix])
    labels = _timed_labels(text)
    return _spoken(labels) if labels else text


def _timed_labels(text: str) -> list[str]:
    """The labels of an HTK, TIMIT or Audacity file, which has a start and an end before each."""
    lines = [line for line in text.split("\n") if line.strip()]
    rows = [match.groups() for line in lines if (match := _TIMED_LABEL.fullmatch(line))]
    if not rows or len(rows) < len(lines):
        return []
    # A transcript may start with numbers too, but not with fractions or counts of samples.
    spans = [(float(a.replace(",", ".")), float(b.replace(",", "."))) for a, b, _ in rows]
    in_order = spans == sorted(spans) and all(start <= end for start, end in spans)
    precise = any(len(end) > 3 or not end.isdigit() for _, end, _ in rows)
    laid_out = len(rows) > 1 or "\t" in text or spans[0][0] == 0
    return [label.strip() for _, _, label in rows] if in_order and precise and laid_out else []


def _textgrid_text(path: Path) -> str:
    from vymova.formats.textgrid import read_interval_tiers

    tiers = read_interval_tiers(path)
    tiers = [tier for tier in tiers if tier[0].lower() in ("word", "words")] or tiers
    if len(tiers) > 1:
        raise VymovaError(
            path,
            f"any of the tiers {listing(name for name, _ in tiers)} could be the transcript",
            "Name the right one 'words'",
        )
    return _spoken([label for _, intervals in tiers for _, _, label in intervals])


def _spoken(labels: list[str]) -> str:
    return " ".join(label for label in labels if label and label not in _SILENCE_LABELS)
