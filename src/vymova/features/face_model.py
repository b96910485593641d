"""Finding, fetching and checking Google's bundle of face models."""

from __future__ import annotations

import hashlib
import logging
import os
import threading
from pathlib import Path

from vymova.errors import VymovaError
from vymova.features.video import require_extra

ADDRESS = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/"
    "float16/1/face_landmarker.task"
)
SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
_NAME = "face_landmarker.task"
_fetching = threading.Lock()


def face_model_path(given: Path | None = None) -> Path:
    """The checked bundle: `given`, else VYMOVA_FACE_MODEL, else a copy that is fetched once."""
    named = given or os.environ.get("VYMOVA_FACE_MODEL")
    if not named:
        return _cached()
    path = Path(named)
    where = path if given else f"{path} (from VYMOVA_FACE_MODEL)"
    try:
        # OpenCV may crash on a damaged model, and another would give other lip features.
        if _is_bundle(path):
            return path
    except OSError as error:
        raise _failure(where, f"the face model cannot be read ({error.strerror})") from error
    raise _failure(where, f"it is not the published {_NAME}, as its checksum differs")


def _cached() -> Path:
    require_extra(_NAME, "fetching the face model", "pooch")
    import pooch

    path = Path(pooch.os_cache("vymova"), _NAME)
    with _fetching:
        try:
            if not (path.is_file() and _is_bundle(path)):
                logging.getLogger(__name__).warning(
                    "Downloading the face model (3.8 MB) from %s to %s", ADDRESS, path
                )
                pooch.get_logger().setLevel(logging.WARNING)  # or it announces this too
                pooch.retrieve(ADDRESS, f"sha256:{SHA256}", _NAME, path.parent)
        except OSError as error:  # which the errors of requests are too
            cause = f"the face model could not be downloaded ({type(error).__name__})"
            raise _failure(path, cause) from error
        except ValueError as error:
            raise _failure(path, "the downloaded face model has a wrong checksum") from error
    return path


def _is_bundle(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256


def _failure(where: object, cause: str) -> VymovaError:
    return VymovaError(where, cause, f"Fetch {ADDRESS} by hand, and name it with --face-model")
