"""Finding, fetching and reading the weights of Whisper's encoder."""

from __future__ import annotations

import logging
import os
from pathlib import Path

import numpy as np
import safetensors

from vymova.arrays import Array
from vymova.errors import VymovaError
from vymova.features.encoder import WINDOW
from vymova.features.video import is_installed
from vymova.features.whisper import POSITIONS, Whisper, layers_among, shapes
from vymova.formats.files import PathLike, as_path

PUBLISHED = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
WEIGHTS = "model.safetensors"
_DEPTH = 3 / 4  # the last layers serve Whisper's decoder, and tell phones apart less well
_BY_HAND = f"name a folder that has the {WEIGHTS} of {PUBLISHED} with --encoder"


def open_whisper(given: PathLike | None = None) -> Whisper:
    """From `given`, else VYMOVA_ENCODER, else a copy of `PUBLISHED` that is fetched once."""
    named = given or os.environ.get("VYMOVA_ENCODER")
    path = as_path(named) if named else _fetched()
    path = path / WEIGHTS if os.path.isdir(path) else path  # noqa: PTH112 (it never raises)
    where = f"{path} (from VYMOVA_ENCODER)" if named and not given else path
    fix = _BY_HAND[0].upper() + _BY_HAND[1:]
    if not os.path.isfile(path):  # noqa: PTH113
        raise VymovaError(where, "there is no such file or folder", fix)
    try:
        whisper = _read(path)
    except (OSError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise VymovaError(where, f"the encoder cannot be read ({error})", fix) from None
    if not whisper.is_sound(WINDOW):
        raise VymovaError(where, "these are not the weights of a Whisper model", fix)
    return whisper


def _read(path: Path) -> Whisper:
    """Only the layers and positions that are used."""
    with safetensors.safe_open(path, "numpy") as file:
        stored = (each.partition("encoder.") for each in file.keys())  # noqa: SIM118
        names = {own: before + mark + own for before, mark, own in stored if mark}
        wanted = names.keys() & shapes(0, 0, 0, round(_DEPTH * layers_among(names)))
        arrays = {name: file.get_tensor(names[name]) for name in sorted(wanted)}
    if np.ndim(arrays.get(POSITIONS, 0)):
        arrays[POSITIONS] = arrays[POSITIONS][:WINDOW]
    return Whisper({name: _compact(each) for name, each in arrays.items()})


def _compact(array: Array) -> Array:
    """The published weights have only half precision, though their file gives them more room."""
    with np.errstate(over="ignore"):
        half = array.astype(np.float16)
    return half if np.array_equal(half, array) else array


def _fetched() -> Path:
    if not is_installed("huggingface_hub"):
        cause = "fetching the encoder needs the extra 'pretrained'"
        raise VymovaError(PUBLISHED, cause, f"Install 'vymova[pretrained]', or {_BY_HAND}")
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(PUBLISHED, WEIGHTS, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # One request with no retries, so that a computer with no network is told at once.
        hub.get_hf_file_metadata(hub.hf_hub_url(PUBLISHED, WEIGHTS, revision=REVISION))
        logging.getLogger(__name__).warning(f"Downloading {PUBLISHED} (151 MB), this once.")
        return Path(hub.hf_hub_download(PUBLISHED, WEIGHTS, revision=REVISION))
    except Exception as error:  # the hub's releases differ in their HTTP library, and its errors
        cause = f"the encoder could not be downloaded ({type(error).__name__})"
        raise VymovaError(PUBLISHED, cause, f"Check the connection, or {_BY_HAND}") from error
