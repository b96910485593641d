"""Following the largest face through a video."""

from __future__ import annotations

import math

import numpy as np

from vymova.arrays import Array
from vymova.features.face_networks import FaceNetworks, view_around
from vymova.features.face_views import View
from vymova.features.video_pictures import Picture

_MOST_HALVINGS = 3
_SMALLEST_TILE = 200  # pixels; the detector sees faces down to about a sixth of its view
_TILE_STEP = 0.7
_TILES_PER_FRAME = 2
_RIVAL_SECONDS = 1.0
_RIVAL_RATIO = 1.25  # so that two faces of a size do not take turns
_WIDEST_SURE_VIEW = 4  # in views of a face: the detector is sure to see a larger one in this


class FaceTracker:
    """Give it the pictures of one video, in order."""

    def __init__(self, networks: FaceNetworks) -> None:
        self._networks = networks
        self._last: View | None = None
        self._is_lost = False
        self._searched = -math.inf
        self._tile = 0

    def follow(self, picture: Picture) -> Array | None:
        """The mesh of the face in this picture."""
        mesh = None
        if self._last and not self._is_lost:
            mesh = self._networks.mesh(picture.pixels, self._last)
        if mesh is None:
            if not self._is_lost or self._glimpse(picture):
                mesh = self._search(picture, 0.0)
        elif picture.time >= self._searched + _RIVAL_SECONDS:
            # Or a bystander who was taken while the speaker was away would be kept for good.
            rival = self._search(picture, _RIVAL_RATIO * view_around(mesh).side)
            mesh = mesh if rival is None else rival
        self._is_lost = mesh is None
        if mesh is not None:
            self._last = view_around(mesh)
        return mesh

    def _glimpse(self, picture: Picture) -> bool:
        """Whether a face is back. Tiles take turns, as all of them would be slow."""
        views, *finer = _tilings(picture)
        if tiles := [tile for tiling in finer for tile in tiling]:
            self._tile += _TILES_PER_FRAME
            views += [tiles[(self._tile + each) % len(tiles)] for each in range(_TILES_PER_FRAME)]
        if self._last:
            views.append(View(self._last.centre, 2 * self._last.side * picture.level))
        return self._largest(picture, views, 0.0) is not None

    def _search(self, picture: Picture, least: float) -> Array | None:
        """The largest face whose view is wider than `least`, from ever finer tiles."""
        self._searched = picture.time
        best = None
        for tiles in _tilings(picture):
            if (mesh := self._largest(picture, tiles, least)) is not None:
                best, least = mesh, view_around(mesh).side
            if tiles[0].side <= _WIDEST_SURE_VIEW * least:
                break
        return best

    def _largest(self, picture: Picture, views: list[View], least: float) -> Array | None:
        faces = [face for view in views for face in self._networks.detect(picture.pixels, view)]
        for face in sorted(faces, key=lambda each: -each.side):
            if face.side <= least:
                break
            mesh = self._networks.mesh(picture.pixels, face)
            if mesh is not None:  # once more, since the detector frames a face differently
                mesh = self._networks.mesh(picture.pixels, view_around(mesh))
            if mesh is not None and view_around(mesh).side > least:
                return mesh
        return None


def _tilings(picture: Picture) -> list[list[View]]:
    """The whole picture, then overlapping squares of half its length, a quarter and an eighth."""
    height, width = picture.pixels.shape[:2]
    sides = [max(width, height) / 2**halvings for halvings in range(_MOST_HALVINGS + 1)]
    return [
        [
            View(complex(x, y), side * picture.level)
            for y in _centres(height, side)
            for x in _centres(width, side)
        ]
        for side in sides
        if side == sides[0] or side >= _SMALLEST_TILE
    ]


def _centres(length: int, side: float) -> Array:
    spare = max(length - side, 0)
    return length / 2 + np.linspace(-spare, spare, math.ceil(spare / side / _TILE_STEP) + 1) / 2
