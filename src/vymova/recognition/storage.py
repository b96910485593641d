"""A model as a folder: `model.json`, which names an arrays file and the lexicon's files.

Those carry their checksums in their names and are written first. Replacing `model.json` is
then the one step that switches from an old model to the new one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.network import Network
from vymova.acoustic.streams import Stream
from vymova.arrays import Array
from vymova.automata.automaton import Automaton
from vymova.automata.product import Drift
from vymova.automata.unit_table import UnitTable
from vymova.errors import VymovaError
from vymova.features.bands import BandFrontEnd
from vymova.features.encoder import Encoder
from vymova.features.front_end import FrontEnd
from vymova.features.front_ends import FrontEnds
from vymova.features.track_front_end import TrackFrontEnd
from vymova.formats.files import (
    PARTIAL_SUFFIX,
    PathLike,
    as_path,
    check_own_folder,
    checksum,
    write_whole,
)
from vymova.formats.mapped_arrays import DAMAGE
from vymova.language.lexicon import Lexicon
from vymova.language.stored_lexicon import FORMS_FILE, Record, restore, store
from vymova.levels.distortions import Distortions
from vymova.recognition.confidence import Calibration
from vymova.recognition.model import Model
from vymova.recognition.settings import Reliability, SearchSettings, TrainingSummary
from vymova.recognition.soundness import find_flaw

FORMAT = "vymova-model"
VERSION = 3
_HEADER = "model.json"
_PART = re.compile(
    rf"(arrays|lexicon|distortions)-[0-9a-f]{{16}}\.(safetensors|json)|{FORMS_FILE.pattern}"
)
_DAMAGE = (*DAMAGE, safetensors.SafetensorError)
_MIXTURE_ARRAYS = ("first_gaussian", "weights", "means", "variances")
_SOUND_ARRAYS = ("means", "covariances")
_SOUND_OPTIONS = ("projection", "voice")
_ENCODER = "front_end.encoder."
_TRACK_ARRAYS = ("columns", "means", "deviations", "projection")


class Identity(msgspec.Struct):
    format: str
    version: int


class _StreamHeader(msgspec.Struct):
    name: str
    weight: float
    has_network: bool = False


class _TrackHeader(msgspec.Struct):
    source: str
    width: int
    by_clip: bool
    offset: int
    deltas: int


class _Header(Identity):
    arrays: str
    lexicon: str
    sample_rate: int
    units: tuple[str, ...]
    streams: list[_StreamHeader]
    search: SearchSettings
    training: TrainingSummary
    bands: list[tuple[int, int]] = []
    tracks: list[_TrackHeader] = []
    drift: Drift = Drift()
    reliability: Reliability | None = None
    aligning_lag: int | None = None
    calibration: Calibration = Calibration()
    distortions: str | None = None


def check_destination(folder: Path) -> None:
    """Refuse any folder that is neither new, nor empty, nor a model."""
    check_own_folder(folder, version_of(folder / _HEADER, FORMAT) is not None, _PART, "a model")


def save(model: Model, folder: Path) -> None:
    check_destination(folder)
    if flaw := find_flaw(model):
        raise VymovaError(folder, f"the model is not sound ({flaw})", "Train it again")
    arrays = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in _arrays(model).items()})
    lexicon = store(model.lexicon, folder)
    header = _Header(
        FORMAT,
        VERSION,
        _write_part(folder, "arrays", "safetensors", arrays),
        _write_part(folder, "lexicon", "json", msgspec.json.encode(lexicon)),
        model.front_ends.sound.rate,
        model.unit_names,
        [_StreamHeader(each.name, each.weight, bool(each.network)) for each in model.streams],
        model.search,
        model.training,
        [(each.first, each.stop) for each in model.front_ends.bands],
        msgspec.convert(model.front_ends.tracks, list[_TrackHeader], from_attributes=True),
        model.drift,
        model.reliability,
        model.aligning_lag,
        model.calibration,
    )
    if model.distortions:
        data = msgspec.json.encode(model.distortions)
        header.distortions = _write_part(folder, "distortions", "json", data)
    write_whole(folder / _HEADER, msgspec.json.format(msgspec.json.encode(header)) + b"\n")
    for path in folder.iterdir():
        ours = _PART.fullmatch(path.name) or path.name.endswith(PARTIAL_SUFFIX)
        if ours and path.name not in (
            header.arrays,
            header.lexicon,
            header.distortions,
            lexicon.forms,
        ):
            path.unlink(missing_ok=True)


def load(folder: PathLike) -> Model:
    """Open a model folder. No code in it is ever run."""
    folder = as_path(folder)
    version = version_of(folder / _HEADER, FORMAT)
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
        if version == 1:  # it had one stream, and kept the units beside it
            arrays = {re.sub(r"^units", "stream0.units", key): each for key, each in arrays.items()}
        record = msgspec.json.decode(_read_part(folder, header.lexicon), type=Record)
        model = _model(header, arrays, restore(record, folder))
        if header.distortions:
            data = _read_part(folder, header.distortions)
            model = replace(model, distortions=msgspec.json.decode(data, type=Distortions))
        if flaw := find_flaw(model):
            raise ValueError(flaw)
    except _DAMAGE as error:
        raise VymovaError(
            folder, f"the model is damaged ({error})", "Copy it again, or train it again"
        ) from None
    return model


def version_of(header: Path, format: str) -> int | None:
    try:
        identity = msgspec.json.decode(header.read_bytes(), type=Identity)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    return identity.version if identity.format == format else None


def _write_part(folder: Path, stem: str, suffix: str, data: bytes) -> str:
    name = f"{stem}-{checksum(data)}.{suffix}"
    write_whole(folder / name, data)
    return name


def _read_part(folder: Path, name: str) -> bytes:
    if not _PART.fullmatch(name) or checksum(data := (folder / name).read_bytes()) not in name:
        raise ValueError(f"{name} does not match its checksum")
    return data


def _arrays(model: Model) -> dict[str, Array]:
    front_ends = model.front_ends
    parts: list[tuple[str, object, Iterable[str]]] = [
        ("front_end", front_ends.sound, _SOUND_ARRAYS)
    ]
    optional = (("front_end", front_ends.sound, _SOUND_OPTIONS), ("model", model, ["state_counts"]))
    parts += [
        (key, e, [n for n in names if getattr(e, n) is not None]) for key, e, names in optional
    ]
    parts += [(f"band{at}", e.cepstra, _SOUND_ARRAYS) for at, e in enumerate(front_ends.bands)]
    parts += [(f"track{at}", each, _TRACK_ARRAYS) for at, each in enumerate(front_ends.tracks)]
    for at, (stream, table) in enumerate(zip(model.streams, model.units, strict=True)):
        parts += [
            (f"stream{at}", stream, ["dimensions"]),
            (f"stream{at}", stream.mixtures, _MIXTURE_ARRAYS),
            (f"stream{at}.network", stream.network, Network._fields if stream.network else ()),
            (f"stream{at}.units", table.automata, Automaton._fields),
            (f"stream{at}.units", table, UnitTable._fields[1:]),
        ]
    found = {f"{key}.{name}": getattr(part, name) for key, part, names in parts for name in names}
    if encoder := front_ends.sound.encoder:
        found |= {_ENCODER + name: each for name, each in encoder.arrays.items()}
    return found


def _model(header: _Header, arrays: dict[str, Array], lexicon: Lexicon) -> Model:
    def part(key: str, names: Iterable[str]) -> dict[str, Any]:
        return {name: arrays[f"{key}.{name}"] for name in names}

    def those_there(key: str, names: Iterable[str]) -> dict[str, Any]:
        return part(key, (name for name in names if f"{key}.{name}" in arrays))

    def cepstra(key: str) -> FrontEnd:
        given = part(key, _SOUND_ARRAYS) | those_there(key, _SOUND_OPTIONS)
        return FrontEnd(header.sample_rate, **given)

    encoder = {k.removeprefix(_ENCODER): e for k, e in arrays.items() if k.startswith(_ENCODER)}
    front_ends = FrontEnds(
        replace(cepstra("front_end"), encoder=Encoder.of(encoder) if encoder else None),
        tuple(BandFrontEnd(*each, cepstra(f"band{at}")) for at, each in enumerate(header.bands)),
        tuple(
            TrackFrontEnd(**msgspec.structs.asdict(each), **part(f"track{at}", _TRACK_ARRAYS))
            for at, each in enumerate(header.tracks)
        ),
    )
    streams, units = [], []
    for at, each in enumerate(header.streams):
        mixtures = Mixtures(**part(f"stream{at}", _MIXTURE_ARRAYS))
        key, network = f"stream{at}.network", None
        if each.has_network:  # format 2 has only its layers
            network = Network(**part(key, Network._fields[:4]) | those_there(key, Network._fields))
        dimensions = arrays[f"stream{at}.dimensions"]
        streams.append(Stream(each.name, dimensions, mixtures, each.weight, network))
        automata = Automaton(**part(f"stream{at}.units", Automaton._fields))
        units.append(UnitTable(automata, **part(f"stream{at}.units", UnitTable._fields[1:])))
    return Model(
        front_ends,
        tuple(streams),
        tuple(units),
        header.units,
        lexicon,
        header.search,
        header.training,
        header.drift,
        header.reliability,
        header.aligning_lag,
        arrays.get("model.state_counts"),
        header.calibration,
    )
