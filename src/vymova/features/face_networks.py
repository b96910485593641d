"""Google's two face networks, with the constants of MediaPipe's graphs around them."""

from __future__ import annotations

import zipfile
from pathlib import Path

import cv2
import numpy as np

from vymova.arrays import Array
from vymova.features.face_views import View

EYE_CORNERS = (33, 263)
MARGIN = 1.5
"""The side of the view that the mesh network expects, over the size of the face."""
_DETECTOR_SIDE = 128
_MESH_SIDE = 256
_ANCHORS = np.array(
    [
        complex(column + 0.5, row + 0.5) / cells
        for cells, boxes in ((16, 2), (8, 6))
        for row in range(cells)
        for column in range(cells)
        for _ in range(boxes)
    ]
)


class FaceNetworks:
    """For one thread only, as a network keeps its input."""

    def __init__(self, bundle: Path) -> None:
        cv2.setNumThreads(1)
        with zipfile.ZipFile(bundle) as members:
            self._detector, self._mesh = (
                cv2.dnn.readNetFromTFLite(np.frombuffer(members.read(name), np.uint8))
                for name in ("face_detector.tflite", "face_landmarks_detector.tflite")
            )

    def detect(self, pixels: Array, view: View) -> list[View]:
        """A view for the mesh network of each likely face within `view`."""
        image = view.cut(pixels, _DETECTOR_SIDE, _DETECTOR_SIDE, most_samples=2)
        self._detector.setInput(_planes(image) / 127.5 - 1)
        boxes, logits = self._detector.forward(["regressors", "classificators"])
        likely = np.flatnonzero(logits.ravel() > 0)
        likely = likely[np.argsort(-logits.ravel()[likely], kind="stable")]
        # Each box is a centre, a size, the two eyes and four more points.
        points = boxes[0, likely].view(np.complex64) / _DETECTOR_SIDE
        faces: list[View] = []
        for centre, (_, size, left, right) in zip(
            view.place(_ANCHORS[likely] + points[:, 0]), points[:, :4], strict=True
        ):
            if all(abs(centre - each.centre) > each.side / 4 for each in faces):
                turn = np.exp(1j * np.angle(right - left))
                faces.append(View(centre, MARGIN * size.real * turn * view.across))
        return faces

    def mesh(self, pixels: Array, view: View) -> Array | None:
        """The 478 points of the face that fills `view`, if one does."""
        self._mesh.setInput(_planes(view.cut(pixels, _MESH_SIDE, _MESH_SIDE)) / 255)
        points, presence = self._mesh.forward(["Identity", "Identity_1"])
        if presence.item() <= 0:  # a logit
            return None
        x, y, _ = points.reshape(-1, 3).T.astype(np.float64) / _MESH_SIDE
        return view.place(x + 1j * y)


def view_around(mesh: Array) -> View:
    """Where to look for this face in the next frame."""
    left, right = mesh[list(EYE_CORNERS)]
    turn = np.exp(1j * np.angle(right - left))
    # Measured along the face, so that it is the same however the picture is stored.
    upright = mesh / turn
    low = complex(upright.real.min(), upright.imag.min())
    size = complex(upright.real.max(), upright.imag.max()) - low
    return View((low + size / 2) * turn, MARGIN * max(size.real, size.imag) * turn)


def _planes(image: Array) -> Array:
    return np.array(cv2.split(image), np.float32)[None]
