"""Lip features from a video."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from vymova.arrays import Floats
from vymova.errors import VymovaError
from vymova.features.face_model import face_model_path
from vymova.features.video import file_fault, require_extra

COLUMNS = 24


def lips_from_video(
    path: Path, start: float = 0.0, end: float | None = None, *, face_model: Path | None = None
) -> Floats:
    """A row for each frame whose middle lies from `start` to `end` seconds.

    It holds that time, on the clock of `read_sound`; the inner height, width and area of the
    lips; and 20 DCT coefficients of the mouth. Without a face, all but the time are NaN.
    """
    if fault := file_fault(path):
        raise fault
    require_extra(path, "reading lips", "av", "cv2")
    from vymova.features.face_networks import FaceNetworks
    from vymova.features.face_tracking import FaceTracker
    from vymova.features.lips_measures import appearance, geometry
    from vymova.features.video_pictures import read_pictures

    tracker, rows = None, []
    for picture in read_pictures(path, start, end):
        # Not sooner, so that a bad file causes no download.
        tracker = tracker or FaceTracker(FaceNetworks(face_model_path(face_model)))
        row = np.full(COLUMNS, np.nan, np.float32)
        row[0] = picture.time
        if (mesh := tracker.follow(picture)) is not None:
            row[1:] = *geometry(mesh), *appearance(picture.pixels, mesh)
        rows.append(row)
    if not rows:
        span = f"from {start:.2f} s " + ("on" if end is None else f"to {end:.2f} s")
        raise VymovaError(path, f"the video has no frames {span}", "Check 'start' and 'end'")
    return np.array(rows)
