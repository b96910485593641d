"""The shape and look of the mouth in one picture."""

from __future__ import annotations

import cv2
import numpy as np

from vymova.arrays import Array
from vymova.features.face_networks import EYE_CORNERS
from vymova.features.face_views import View

_INNER_LOWER = (78, 95, 88, 178, 87, 14, 317, 402, 318, 324)
_INNER_UPPER = (308, 415, 310, 311, 312, 13, 82, 81, 80, 191)
_OUTER_EXTREMES = [0, 17, 61, 291]
_PATCH_WIDTH, _PATCH_HEIGHT = 64, 40
_LOWEST = tuple(np.array([(row, sum_ - row) for sum_ in range(1, 6) for row in range(sum_ + 1)]).T)


def geometry(mesh: Array) -> tuple[float, float, float]:
    """Inner height, width and area, in eye distances."""
    points = mesh / abs(_eye_line(mesh))
    height, width = np.abs(points[[13, 78]] - points[[14, 308]])
    contour = points[[*_INNER_LOWER, *_INNER_UPPER]]
    area = abs(np.vdot(contour, np.roll(contour, 1)).imag) / 2
    return height, width, area


def appearance(pixels: Array, mesh: Array) -> Array:
    """The lowest DCT coefficients of a grey patch over the mouth, without the constant."""
    view = View(mesh[_OUTER_EXTREMES].mean(), _eye_line(mesh))
    patch = view.cut(pixels, _PATCH_WIDTH, _PATCH_HEIGHT, most_samples=4)
    grey = cv2.cvtColor(patch.astype(np.float32) / 255, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.dct(grey)[_LOWEST])


def _eye_line(mesh: Array) -> complex:
    left, right = mesh[list(EYE_CORNERS)]
    return complex(right - left)
