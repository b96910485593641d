"""Turned rectangles of a picture. Points are complex numbers x + iy, in pixels from a corner."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from vymova.arrays import Array


@dataclass(frozen=True)
class View:
    centre: complex
    across: complex
    """From its left edge to its right edge."""

    @property
    def side(self) -> float:
        return abs(self.across)

    def cut(self, pixels: Array, width: int, height: int, most_samples: int = 1) -> Array:
        """Its image, black beyond the picture. More samples to a pixel's side curb aliasing."""
        samples = min(max(round(self.side / width), 1), most_samples)
        columns, rows = width * samples, height * samples
        step = self.across / columns
        # OpenCV counts from the middle of the first pixel.
        first = self.centre - step * complex(columns - 1, rows - 1) / 2 - (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(pixels, matrix, (columns, rows), flags=flags)
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)

    def place(self, points: Array) -> Array:
        """Points in the picture, from points in a square view that runs from 0 to 1 + i."""
        return self.centre + (points - (0.5 + 0.5j)) * self.across
