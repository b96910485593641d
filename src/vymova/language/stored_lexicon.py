"""A lexicon in a folder: a JSON record, which may name a file of forms."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from vymova.arrays import Array
from vymova.formats.files import write_whole
from vymova.formats.mapped_arrays import as_bytes, map_arrays
from vymova.language.entries import Entry, UnitKind
from vymova.language.forms import Forms
from vymova.language.lexicon import Lexicon
from vymova.language.pack import parse_language
from vymova.language.rows import Rows

FORMS_FILE = re.compile(r"forms-[0-9a-f]{8}\.safetensors")
_ROWS = ("keys", "spellings", "said")
_ARRAYS = ("respelled", "chances", "words", "weights", "stresses", "by_word")
_LEARNED = "learned."


class Record(msgspec.Struct):
    kind: UnitKind
    entries: dict[str, Entry] = {}
    forms: str | None = None
    removed: list[str] = []
    language: str | None = None
    """The pack's text."""


def store(lexicon: Lexicon, folder: Path) -> Record:
    """Write the lexicon's forms, and give the record that is still to be written."""
    name = None
    if lexicon.forms:
        data = as_bytes(arrays := _arrays(lexicon.forms))
        write_whole(folder / (name := _name(arrays)), data)
    source = lexicon.language.source if lexicon.language else None
    return Record(lexicon.kind, lexicon.entries, name, sorted(lexicon.removed), source)


def restore(record: Record, folder: Path) -> Lexicon:
    """Raises one of `mapped_arrays.DAMAGE` if the files are not as they were written."""
    forms = None
    if (name := record.forms) is not None:
        # The checks read every page, so they get a mapping of their own, which then goes.
        if not FORMS_FILE.fullmatch(name) or name != _name(arrays := map_arrays(folder / name)):
            raise ValueError(f"{name} does not match its checksum")
        if not all(_checks(_forms(arrays))):
            raise ValueError(f"the arrays of {name} do not fit together")
        forms = _forms(map_arrays(folder / name))
    language = parse_language(record.language, folder) if record.language else None
    return Lexicon(record.kind, record.entries, forms, frozenset(record.removed), language)


def _name(arrays: Mapping[str, Array]) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return f"forms-{checksum:08x}.safetensors"


def _arrays(forms: Forms) -> dict[str, Array]:
    arrays = {name: getattr(forms, name) for name in _ARRAYS}
    for name in _ROWS:
        arrays[f"{name}.first"], arrays[f"{name}.symbols"] = getattr(forms, name)
    if not forms.weights.any():
        arrays["weights"] = forms.weights[:0]
    arrays["names"] = np.frombuffer(msgspec.json.encode((forms.alphabet, forms.phones)), np.uint8)
    learned = forms.guesser.arrays() if "guesser" in vars(forms) else forms.learned
    return arrays | {_LEARNED + name: each for name, each in learned.items()}


def _forms(arrays: Mapping[str, Array]) -> Forms:
    alphabet, phones = msgspec.json.decode(arrays["names"].data, type=tuple[str, tuple[str, ...]])
    fields = {name: arrays[name] for name in _ARRAYS}
    if not len(fields["weights"]):
        fields["weights"] = np.zeros(len(fields["words"]), np.float32)
    rows = {name: Rows(arrays[f"{name}.first"], arrays[f"{name}.symbols"]) for name in _ROWS}
    learned = {k.removeprefix(_LEARNED): v for k, v in arrays.items() if k.startswith(_LEARNED)}
    return Forms(alphabet=alphabet, phones=phones, learned=learned, **rows, **fields)  # type: ignore[arg-type]


def _checks(forms: Forms) -> Iterator[object]:
    """Kernels trust their indexes. Each check may rely on those before it."""
    for (first, symbols), limit, least in (
        (forms.keys, len(forms.alphabet), 0),
        (forms.spellings, 256, 0),
        (forms.said, len(forms.phones), 1),
    ):
        yield first.dtype == np.int32 and first.ndim == symbols.ndim == 1 and len(first)
        yield symbols.dtype.kind == "u" and (not len(symbols) or symbols.max() < limit)
        yield first[0] == 0 and first[-1] == len(symbols)
        yield (np.greater if least else np.greater_equal)(first[1:], first[:-1]).all()
    words, variants = len(forms), forms.said.size
    for array, size, limit in (
        (forms.respelled, forms.spellings.size, words),
        (forms.words, variants, words),
        (forms.by_word, variants, variants),
    ):
        yield array.dtype == np.int32 and array.shape == (size,)
        yield not size or array.view(np.uint32).max() < limit
    yield forms.stresses.shape == forms.weights.shape == (variants,)
    yield forms.chances.shape in ((0,), (words,))
    for weights in (forms.weights, forms.chances):
        yield weights.dtype == np.float32 and np.isfinite(weights.sum())
