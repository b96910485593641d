"""A model as a folder: `model.json`, which names an arrays file and a lexicon file.

Those two carry their checksums in their names and are written first. Replacing `model.json` is
then the one step that switches from an old model to the new one.
"""

from __future__ import annotations

import re
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream
from vymova.arrays import Array
from vymova.automata.automaton import Automaton
from vymova.automata.unit_table import UnitTable
from vymova.corpus.reading import PathLike
from vymova.errors import VymovaError
from vymova.features.front_end import FrontEnd
from vymova.formats.files import (
    PARTIAL_SUFFIX,
    as_path,
    check_folder_can_be_written,
    checksum,
    is_clutter,
    write_whole,
)
from vymova.language.lexicon import Lexicon
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings, TrainingSummary
from vymova.recognition.soundness import find_flaw

FORMAT = "vymova-model"
VERSION = 1
_HEADER = "model.json"
_PART = re.compile(r"(arrays|lexicon)-[0-9a-f]{16}\.(safetensors|json)")
_DAMAGE = (OSError, ValueError, LookupError, msgspec.DecodeError, safetensors.SafetensorError)
_MIXTURE_ARRAYS = ("first_gaussian", "weights", "means", "variances")


class _Identity(msgspec.Struct):
    format: str
    version: int


class _StreamHeader(msgspec.Struct):
    name: str
    weight: float


class _Header(_Identity):
    arrays: str
    lexicon: str
    sample_rate: int
    units: tuple[str, ...]
    streams: list[_StreamHeader]
    search: SearchSettings
    training: TrainingSummary


def check_destination(folder: Path) -> None:
    """Refuse any folder that is neither new, nor empty, nor a model."""
    check_folder_can_be_written(folder)
    if folder.is_dir() and _version(folder) is None:
        names = (each.name for each in folder.iterdir())
        if not all(is_clutter(name) or _PART.fullmatch(name) for name in names):
            raise VymovaError(
                folder, "this folder has files and is not a model", "Choose a new or empty folder"
            )


def save(model: Model, folder: Path) -> None:
    check_destination(folder)
    if flaw := find_flaw(model):
        raise VymovaError(folder, f"the model is not sound ({flaw})", "Train it again")
    arrays = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in _arrays(model).items()})
    header = _Header(
        FORMAT,
        VERSION,
        _write_part(folder, "arrays", "safetensors", arrays),
        _write_part(folder, "lexicon", "json", msgspec.json.encode(model.lexicon)),
        model.front_end.rate,
        model.unit_names,
        [_StreamHeader(each.name, each.weight) for each in model.streams],
        model.search,
        model.training,
    )
    write_whole(folder / _HEADER, msgspec.json.format(msgspec.json.encode(header)) + b"\n")
    for path in folder.iterdir():
        ours = _PART.fullmatch(path.name) or path.name.endswith(PARTIAL_SUFFIX)
        if ours and path.name not in (header.arrays, header.lexicon):
            path.unlink(missing_ok=True)


def load(folder: PathLike) -> Model:
    """Open a model folder. No code in it is ever run."""
    folder = as_path(folder)
    version = _version(folder)
    if version is None:
        fix = "Give the folder that 'vymova train --out' wrote, before any recordings"
        if folder.is_file():
            raise VymovaError(folder, "this is a file, not a folder", fix)
        cause = f"it has no readable {_HEADER}" if folder.is_dir() else "there is no such folder"
        raise VymovaError(folder, cause, fix)
    if version > VERSION:
        raise VymovaError(folder, f"the model has the newer format {version}", "Upgrade vymova")
    try:
        header = msgspec.json.decode((folder / _HEADER).read_bytes(), type=_Header)
        arrays = safetensors.numpy.load(_read_part(folder, header.arrays))
        lexicon = msgspec.json.decode(_read_part(folder, header.lexicon), type=Lexicon)
        model = _model(header, arrays, lexicon)
        if flaw := find_flaw(model):
            raise ValueError(flaw)
    except _DAMAGE as error:
        raise VymovaError(
            folder, f"the model is damaged ({error})", "Copy it again, or train it again"
        ) from None
    return model


def _version(folder: Path) -> int | None:
    try:
        identity = msgspec.json.decode((folder / _HEADER).read_bytes(), type=_Identity)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    return identity.version if identity.format == FORMAT else None


def _write_part(folder: Path, stem: str, suffix: str, data: bytes) -> str:
    name = f"{stem}-{checksum(data)}.{suffix}"
    write_whole(folder / name, data)
    return name


def _read_part(folder: Path, name: str) -> bytes:
    if not _PART.fullmatch(name) or checksum(data := (folder / name).read_bytes()) not in name:
        raise ValueError(f"{name} does not match its checksum")
    return data


def _arrays(model: Model) -> dict[str, Array]:
    arrays: dict[str, Array] = {
        "front_end.means": model.front_end.means,
        "front_end.covariances": model.front_end.covariances,
        **{f"units.{name}": getattr(model.units.automata, name) for name in Automaton._fields},
        **{f"units.{name}": getattr(model.units, name) for name in UnitTable._fields[1:]},
    }
    for index, stream in enumerate(model.streams):
        arrays[f"stream{index}.dimensions"] = stream.dimensions
        for name in _MIXTURE_ARRAYS:
            arrays[f"stream{index}.{name}"] = getattr(stream.mixtures, name)
    return arrays


def _model(header: _Header, arrays: dict[str, Array], lexicon: Lexicon) -> Model:
    automata = Automaton(*(arrays[f"units.{name}"] for name in Automaton._fields))
    streams = tuple(
        Stream(
            each.name,
            arrays[f"stream{index}.dimensions"],
            Mixtures(*(arrays[f"stream{index}.{name}"] for name in _MIXTURE_ARRAYS)),
            each.weight,
        )
        for index, each in enumerate(header.streams)
    )
    return Model(
        FrontEnd(header.sample_rate, arrays["front_end.means"], arrays["front_end.covariances"]),
        streams,
        UnitTable(automata, *(arrays[f"units.{name}"] for name in UnitTable._fields[1:])),
        header.units,
        lexicon,
        header.search,
        header.training,
    )
